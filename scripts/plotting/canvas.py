"""A matplotlib figure that is drawn on in points, from the top left.

The figures are as much table as chart, and a page has over a hundred. Placing the marks directly
keeps text and marks aligned, and avoids the cost of an Axes for every panel.
"""

import io
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from PIL import Image, PngImagePlugin

from . import text_layout
from .markup import printable
from .style import INK, WHITE

WIDTH = 880
MARGIN = 22
PNG_PIXELS_PER_POINT = 2
MAKER = "cuquirks"  # in every figure, so that plot.py knows which files it may replace

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Link(NamedTuple):
    """A part of the figure that the page makes clickable."""

    box: Box
    target: str
    tip: str


class _TextLine(Text):
    """Skips matplotlib's layout, a third of the cost of a figure: the width is known already."""

    left_of_anchor = 0.0  # in points

    def draw(self, renderer: RendererBase) -> None:
        x, y = self.get_transform().transform(self.get_position())
        x -= renderer.points_to_pixels(self.left_of_anchor)
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        context = renderer.new_gc()
        context.set_foreground(self.get_color())
        renderer.draw_text(context, x, y, self.get_text(), self.get_fontproperties(), 0, mtext=self)
        context.restore()


class Canvas:
    def __init__(self, width: float = WIDTH) -> None:
        self.width = width
        self.y = float(MARGIN)  # where the next part starts; the figure ends below it
        self.title = ""
        self.links: list[Link] = []
        self._figure = Figure(dpi=72 * PNG_PIXELS_PER_POINT, facecolor=WHITE)
        self._to_inches = Affine2D()
        self._transform = self._to_inches + self._figure.dpi_scale_trans

    @property
    def right(self) -> float:
        return self.width - MARGIN

    @property
    def height(self) -> int:
        return round(self.y + MARGIN / 2)

    def text(
        self,
        at: Point,
        text: str,
        size: float = 11,
        colour: str = INK,
        *,
        bold: bool = False,
        align: str = "left",
        room: float = WIDTH * 2,
    ) -> float:
        """One line, centred vertically on `at` and cut to `room`. Returns its width."""
        text = text_layout.shorten(printable(text), room, size, bold)
        width = text_layout.width(text, size, bold)
        if text:
            artist = _TextLine(
                at[0],
                at[1] + 0.35 * size,
                text,
                color=colour,
                fontproperties=text_layout.font(size, bold),
                horizontalalignment=align,
            )
            artist.left_of_anchor = width * {"left": 0, "center": 0.5, "right": 1}[align]
            self._add(artist)
        return width

    def boxes(
        self, boxes: Iterable[Box], fill: str, *, alpha: float = 1, edge: str = "none"
    ) -> None:
        outlines = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, y0, x1, y1 in boxes]
        self.shapes(outlines, fill, alpha=alpha, edge=edge)

    def shapes(
        self,
        outlines: Sequence[Sequence[Point]],
        fill: str,
        *,
        alpha: float = 1,
        edge: str = "none",
    ) -> None:
        if outlines:
            parts = [Path([*outline, outline[0]], closed=True) for outline in outlines]
            path = Path.make_compound_path(*parts)
            self._add(PathPatch(path, fc=fill, ec=edge, lw=0.4, alpha=alpha))

    def lines(
        self,
        lines: Iterable[Sequence[Point]],
        colour: str,
        width: float = 1,
        *,
        dashed: bool = False,
        dotted: bool = False,
    ) -> None:
        if parts := [Path(line) for line in lines if len(line) > 1]:
            path = Path.make_compound_path(*parts)
            style = (0, (3, 2)) if dashed else (0, (1, 2)) if dotted else "solid"
            self._add(PathPatch(path, fill=False, ec=colour, lw=width, ls=style, joinstyle="round"))

    def dots(
        self,
        points: Sequence[Point],
        colour: str,
        size: float,
        *,
        marker: str = "o",
        hollow: bool = False,
        alpha: float = 1,
    ) -> None:
        if points:
            artist = Line2D(
                [x for x, _ in points],
                [y for _, y in points],
                linestyle="none",
                marker=marker,
                markersize=size,
                markerfacecolor=WHITE if hollow else colour,
                markeredgecolor=colour,
                markeredgewidth=1.2 if hollow else 0,
                alpha=alpha,
            )
            self._add(artist)

    def encode(self) -> tuple[bytes, bytes]:
        """The figure as SVG and as PNG. The same drawing gives the same bytes."""
        self._figure.set_size_inches(self.width / 72, self.height / 72)
        self._to_inches.clear().translate(0, -self.height).scale(1 / 72, -1 / 72)
        png, svg = io.BytesIO(), io.BytesIO()
        pixels = FigureCanvasAgg(self._figure)
        pixels.draw()
        # Without an alpha channel the file is smaller and sooner written.
        image = Image.frombuffer("RGBA", pixels.get_width_height(), pixels.buffer_rgba())
        mark = PngImagePlugin.PngInfo()
        mark.add_text("Software", MAKER)
        image.convert("RGB").save(png, "png", compress_level=2, pnginfo=mark)
        self._figure.set_gid(MAKER)
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "cuquirks"}):
            metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            self._figure.savefig(svg, format="svg", metadata=metadata)
        return svg.getvalue(), png.getvalue()

    def _add(self, artist: Text | PathPatch | Line2D) -> None:
        artist.set_transform(self._transform)
        artist.set_zorder(1)  # in the order of drawing
        artist.set_clip_on(False)
        self._figure.add_artist(artist)

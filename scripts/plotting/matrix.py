"""The verdict of every experiment on one machine, worst first."""

from . import headlines, parts, scales, style, text_layout
from .canvas import Box, Canvas, Link
from .contents import PlotContents
from .model import Run
from .parts import Key
from .scales import Scale

_ROW = 18
_BARS = (
    Key("box", style.HARMED, "present"),
    Key("box", style.UNHARMED, "absent: the ratio or the added time is under the threshold"),
    Key("box", style.UNCURED, "inconclusive"),
)


def draw(contents: PlotContents) -> Canvas:
    canvas, left = parts.table_canvas(contents)
    runs = [experiment.worst for experiment in contents.experiments]
    subtitle = f"{contents.machines[0].result['text']}  ·  {headlines.verdict_counts(runs)}"
    subtitle += ". Wrong data comes first, then what CUDA does not document, by the time it adds."
    parts.heading(canvas, "", headlines.overall_title(contents), subtitle)
    onset_x = canvas.right - parts.ADVICE_WIDTH - 118
    medians_title = "control → provoked"
    medians_x = (
        onset_x
        - max(
            text_layout.width(medians_title, 10.5, bold=True),
            *(text_layout.width(run["medians"], 10.5) for run in runs),
        )
        - 8
    )
    bars_x = left + (80 if any(run["verdict"] == "inconclusive" for run in runs) else 56)
    columns = {
        left: "verdict",
        bars_x: "slowdown (log)",
        medians_x: medians_title,
        onset_x: "onset",
    }
    for x, title in columns.items():
        canvas.text((x, canvas.y + 6), title, 10.5, style.MUTED, bold=True)
    parts.advice_heading(canvas, canvas.y + 6)
    canvas.y += 17
    top = canvas.y
    middles = parts.name_rows(canvas, contents.experiments, left, _ROW)
    largest = max([10, *(run["ratio"]["high"] for run in runs if run["ratio"])])
    scale = Scale(1, largest * 1.01, log=True)
    labels = [run["ratio"]["short"] for run in runs if run["ratio"]]
    label_width = max((text_layout.width(text, 10.5, bold=True) for text in labels), default=0)
    bars = Box(bars_x, top, medians_x - min(max(label_width + 14, 52), 80), canvas.y)
    parts.x_axis(canvas, bars, scale, scale.ticks(4), scales.times)
    for experiment, run, y in zip(contents.experiments, runs, middles, strict=True):
        parts.chip(canvas, left, y, run)
        box = Box(left, y - _ROW / 2, canvas.right, y + _ROW / 2)
        canvas.links.append(Link(box, experiment.slug, run["reason"]))
        if not run["medians"]:
            room = canvas.right - bars_x - 8
            canvas.text((bars_x + 4, y), run["reason"], 10.5, style.MUTED, room=room)
            continue
        ink = style.INK if run["verdict"] == "present" else style.MUTED
        _draw_bar(canvas, run, scale, bars, y)
        canvas.text((medians_x, y), run["medians"], 10.5, ink, room=onset_x - medians_x - 4)
        canvas.text((onset_x, y), run["onset"]["text"] if run["onset"] else "", 10.5, room=114)
    parts.advice(canvas, contents.experiments, middles)
    canvas.y += 22
    drawn = {_bar_colour(run) for run in runs if run["ratio"]}
    parts.legend(canvas, [key for key in _BARS if key.colour in drawn])
    return canvas


def _bar_colour(run: Run) -> str:
    return {"present": style.HARMED, "absent": style.UNHARMED}.get(run["verdict"], style.UNCURED)


def _draw_bar(canvas: Canvas, run: Run, scale: Scale, bars: Box, y: float) -> None:
    if not (ratio := run["ratio"]):
        return
    present = run["verdict"] == "present"
    end = max(scale.place(ratio["median"], bars.left, bars.right), bars.left + 1)
    canvas.boxes([Box(bars.left, y - 5, end, y + 5)], _bar_colour(run))
    ink = style.INK if present else style.MUTED
    canvas.text((end + 4, y), ratio["short"], 10.5, ink, bold=present)

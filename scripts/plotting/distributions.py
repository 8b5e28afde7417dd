"""The samples of control, provoked arm and cures: a row for each arm, a panel for each machine."""

from . import headlines, parts, scales, style, text_layout
from .canvas import MARGIN, Box, Canvas
from .contents import Experiment
from .model import Arm, Times
from .parts import Key, Panel
from .scales import Scale

_NAMES_RIGHT = 226
_ROW = 43
_ROW_OF_LATER_BANDS = 32
_TABLE_WIDTH = 268  # beside the panel of a lone machine
_GAP_ALPHA = 0.22
_MIDDLE_ALPHA = 0.45
_GOLDEN_RATIO = 0.618034  # its multiples scatter dots evenly, and alike each time


def has_samples(experiment: Experiment) -> bool:
    return any(arm["rounds"] for run in experiment.runs.values() for arm in run["arms"])


def draw(experiment: Experiment) -> Canvas:
    canvas = Canvas()
    title = headlines.experiment_title(experiment)
    parts.experiment_heading(canvas, experiment, title, headlines.experiment_subtitle(experiment))
    ordering = experiment.worst["counts_violations"]
    scale = Scale(0, 100) if ordering else _time_scale(experiment)
    alone = len(experiment.runs) == 1
    right = canvas.right - _TABLE_WIDTH * alone
    arms = experiment.arms
    measures = headlines.measures(experiment.runs.values())
    for number, band in enumerate(parts.bands(experiment, _NAMES_RIGHT, right)):
        if not alone:
            canvas.y += 12 * (number > 0)
            parts.band_heading(canvas, band)
        elif not ordering:
            _draw_table_row(canvas, right, canvas.y + 5, measures, head=True)
            canvas.y += 16
        row = _ROW_OF_LATER_BANDS if number else _ROW
        _name_rows(canvas, arms, row)
        for panel in band:
            area = Box(panel.left, canvas.y, panel.right, canvas.y + row * len(arms))
            ticks = scale.ticks(int((area.right - area.left) / 42))
            parts.x_axis(
                canvas, area, scale, ticks, scales.percent if ordering else scales.duration
            )
            _draw_panel(canvas, panel, area, scale, [arm["name"] for arm in arms], measures * alone)
        canvas.y += row * len(arms) + 22
    time_axis = parts.axis_title("time of one sample", scale)
    axis = "rounds with wrong data or order" if ordering else time_axis
    canvas.text(((_NAMES_RIGHT + right) / 2, canvas.y + 6), axis, 10.5, style.MUTED, align="center")
    canvas.y += 18
    parts.legend(canvas, _keys(experiment, "p99" in measures))
    return canvas


def _time_scale(experiment: Experiment) -> Scale:
    values = []
    for run in experiment.runs.values():
        values.append(run["threshold_us"] or 0)
        values += [dot for arm in run["arms"] if arm["times"] for dot in arm["times"]["dots"]]
    return Scale.around(values)


def _keys(experiment: Experiment, has_p99: bool) -> list[Key]:
    names = {
        style.UNHARMED: "control",
        style.HARMED: "provoked",
        style.CURED: "a cure that works",
        style.HELPED: "a cure that helps",
        style.UNCURED: "another cure",
    }
    arms = [arm for run in experiment.runs.values() for arm in run["arms"] if arm["rounds"]]
    drawn = set(map(style.arm_colour, arms))
    keys = [Key("box", colour, name) for colour, name in names.items() if colour in drawn]
    if experiment.worst["counts_violations"]:
        return keys
    some = any(arm["times"] and len(arm["times"]["dots"]) < arm["rounds"] for arm in arms)
    return [
        *keys,
        Key("o", style.MUTED, "a sample" + " (up to 50, with the slowest)" * some),
        Key("box", style.MUTED, "middle half", _MIDDLE_ALPHA),
        Key("line", style.INK, "median"),
        *[Key("hollow D", style.INK, "p99, from 100 samples or more")] * has_p99,
        Key("box", style.MUTED, "distance from the control's median", _GAP_ALPHA),
        Key("dashed", style.MUTED, "threshold for “present”"),
    ]


def _name_rows(canvas: Canvas, arms: list[Arm], row: float) -> None:
    tops = [canvas.y + row * i for i in range(len(arms))]
    canvas.boxes([Box(MARGIN - 4, y, canvas.right, y + row) for y in tops[::2]], style.STRIPE)
    room = _NAMES_RIGHT - MARGIN - 10
    for arm, top in zip(arms, tops, strict=True):
        lines = text_layout.wrap(arm["description"], room, 10, most=2) if row == _ROW else []
        y = top + row / 2 - 5.75 * len(lines)
        used = canvas.text((MARGIN, y), arm["name"], 11.5, bold=True, room=room - 50)
        canvas.text((MARGIN + used + 6, y + 0.5), arm["role"], 10, style.MUTED)
        for i, line in enumerate(lines):
            canvas.text((MARGIN, y + 12.5 + 11 * i), line, 10, style.MUTED)


def _draw_panel(
    canvas: Canvas, panel: Panel, area: Box, scale: Scale, names: list[str], table: list[str]
) -> None:
    """`table` names the columns of figures beside the panel of a lone machine."""
    alone = bool(table)
    row = (area.bottom - area.top) / len(names)
    arms = {arm["name"]: arm for arm in panel.run["arms"]}
    controls = [arm["times"] for arm in arms.values() if arm["role"] == "control" and arm["times"]]
    for i, name in enumerate(names):
        top, arm = area.top + row * i, arms.get(name)
        if not arm or not arm["rounds"]:
            why = (arm["remark"] or "no samples") if arm else "not run"
            room = (canvas.right if alone else area.right) - area.left - 6
            canvas.text((area.left + 4, top + row / 2), why, 10, style.MUTED, room=room)
            continue
        # Beside other machines there is no room for a table, so the figures go above the marks.
        strip = Box(area.left, top + (7 if alone else 16), area.right, top + row - 3 - 4 * alone)
        if times := arm["times"]:
            if threshold := panel.run["threshold_us"]:
                x = scale.place(threshold, area.left, area.right)
                line = [(x, top if alone else strip.top - 2), (x, top + row)]
                canvas.lines([line], style.MUTED, 1, dashed=True)
            usual = (controls[0] if controls else times)["median"]["us"]
            _draw_times(canvas, strip, scale, times, usual, style.arm_colour(arm))
        else:
            end = strip.left + (strip.right - strip.left) * arm["violations"] / arm["rounds"]
            canvas.boxes([strip._replace(right=max(end, strip.left + 2))], style.arm_colour(arm))
        if alone:
            _write_beside(canvas, arm, table, area.right, top + row / 2)
        else:
            _write_above(canvas, arm, area, top + 9)


def _draw_times(
    canvas: Canvas, strip: Box, scale: Scale, times: Times, usual: float, colour: str
) -> None:
    """A pale bar leads from the control's median, `usual`, to this arm's."""

    def place(us: float) -> float:
        return scale.place(us, strip.left, strip.right)

    height = strip.bottom - strip.top
    y = strip.top + height / 2
    median = place(times["median"]["us"])
    canvas.boxes([Box(place(usual), y - 3, median, y + 3)], colour, alpha=_GAP_ALPHA)
    left, right = min(place(times["p25"]), median - 2.5), max(place(times["p75"]), median + 2.5)
    canvas.boxes([Box(left, strip.top, right, strip.bottom)], colour, alpha=_MIDDLE_ALPHA)
    dots = [
        (round(place(us), 1), round(strip.top + 2 + (height - 4) * (i * _GOLDEN_RATIO % 1), 1))
        for i, us in enumerate(times["dots"], 1)
    ]
    canvas.dots(dots, colour, 3.4, alpha=0.75)
    canvas.lines([[(median, strip.top - 1), (median, strip.bottom + 1)]], style.INK, 1.4)
    if p99 := times["p99"]:
        canvas.dots([(place(p99["us"]), y)], style.INK, 3.6, marker="D", hollow=True)


def _headline_figure(arm: Arm) -> str:
    times = arm["times"]
    return times["median"]["text"] if times else f"{arm['violations']} of {arm['rounds']}"


def _draw_table_row(
    canvas: Canvas, left: float, y: float, cells: list[str], head: bool = False
) -> None:
    for i, cell in enumerate(cells):
        ink = style.MUTED if head or i else style.INK
        at = (left + 62 + 52 * i, y)
        canvas.text(at, cell, 10.5, ink, bold=head or i == 0, align="right", room=60 - 10 * (i > 0))


def _write_beside(canvas: Canvas, arm: Arm, measures: list[str], left: float, y: float) -> None:
    times = arm["times"]
    cells = headlines.measured(times, measures) if times else [_headline_figure(arm)]
    _draw_table_row(canvas, left, y, cells)
    word, _, rest = arm["remark"].partition(" ")
    if arm["onset"]:
        word, rest = arm["outcome"], f"until {arm['onset']['text'].removeprefix('≥ ')}"
        rest = rest if arm["onset"]["rising"] else f"unless {arm['onset']['text']}"
    x = left + 178
    lines = text_layout.wrap(rest, canvas.right - x, 10, most=2)
    y -= 5.5 * len(lines)
    canvas.text((x, y), word.rstrip(":"), 11, style.outcome_ink(arm), bold=True)
    for i, line in enumerate(lines, 1):
        canvas.text((x, y + 11 * i), line, 10, style.MUTED)


def _write_above(canvas: Canvas, arm: Arm, area: Box, y: float) -> None:
    canvas.text((area.left + 2, y), _headline_figure(arm), 10, bold=True)
    ink = style.outcome_ink(arm)
    canvas.text((area.right - 2, y), arm["outcome"], 10, ink, bold=True, align="right")

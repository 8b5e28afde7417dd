"""What waited for what: an experiment's traced passes, and the moments around a finding."""

from . import headlines, lanes, parts, scales, style
from .canvas import MARGIN, Box, Canvas
from .contents import Experiment, Machine, Trace
from .model import Arm, Finding, Run, Scene, TracedPass
from .scales import Scale

_NARROWEST_NAMES = 56
_WIDEST_NAMES = 200


def _passes(run: Run) -> list[tuple[Arm, TracedPass]]:
    """Control, provoked and the best cure; none unless the provoked arm was traced."""
    passes = run["evidence"]["passes"] if run["evidence"] else []
    traced = {each["name"]: each.copy() for each in passes}
    chosen = [
        (arm, traced[arm["name"]])
        for role in ("control", "provoked", "cure")
        for arm in run["arms"]
        if arm["role"] == role and arm["name"] in traced
        if role != "cure" or arm["name"] == run["best_cure_name"]
    ]
    provoked = next((each["scene"] for arm, each in chosen if arm["role"] == "provoked"), None)
    if not provoked or not provoked["events"]:
        return []
    for arm, each in chosen:
        each["scene"] = _decluttered(each["scene"], _length(provoked))
        if (arm["role"] == "control" or arm["outcome"] == "works") and not each["scene"]["wait"]:
            _mark_spared(each["scene"], provoked)
    return chosen


def _mark_spared(scene: Scene, provoked: Scene) -> None:
    """The work that is the victim in the provoked arm, where no other could be taken for it."""
    victims = {e["label"] for e in provoked["events"] if e["part"] == "victim" and e["on_gpu"]}
    alike = [event for event in scene["events"] if event["label"] in victims]
    if len(alike) == 1:
        alike[0]["part"] = "spared"


def _length(scene: Scene) -> float:
    return scene["wait"]["end"] - scene["wait"]["start"] if scene["wait"] else 0


def _decluttered(scene: Scene, provoked_wait: float) -> Scene:
    """Without the recorder's own work, or the mark of a wait that is slight beside the provoked."""
    wait = scene["wait"] if _length(scene) >= provoked_wait / 5 > 0 else None
    events = [event.copy() for event in scene["events"]]
    for event in events:
        event["part"] = event["part"] if wait else ""
    return {"events": [e for e in events if e["part"] or e["kind"] != "overhead"], "wait": wait}


def machines_to_draw(experiment: Experiment) -> list[Machine]:
    """The worst machine, and the worst of each other driver model that has the effect."""
    chosen: dict[str, Machine] = {}
    for machine in experiment.worst_first:
        run = experiment.runs[machine]
        if _passes(run) and (run["verdict"] == "present" or not chosen):
            chosen.setdefault(machine.driver_model, machine)
    return list(chosen.values())


def draw_evidence(experiment: Experiment, machine: Machine) -> Canvas:
    run = experiment.runs[machine]
    passes = _passes(run)
    canvas = Canvas()
    title = (run["evidence"] and run["evidence"]["sentence"]) or headlines.claim(run)
    subtitle = "One pass of each arm, traced with CUPTI after the timed samples."
    parts.heading(canvas, experiment.key, title.rstrip("."), subtitle, machine.result["text"])
    scale = _with_room_for_labels(0, max(traced["duration"] for _, traced in passes))
    left = _left_edge([traced["scene"] for _, traced in passes], scale)
    drawn: set[str] = set()
    for arm, traced in passes:
        y = canvas.y + 7
        canvas.boxes([Box(MARGIN, y - 6, MARGIN + 12, y + 6)], style.arm_colour(arm))
        name = f"{arm['role']}: {arm['name']}"
        x = MARGIN + 26 + canvas.text((MARGIN + 18, y), name, 12, bold=True, room=300)
        notes = [] if run["counts_violations"] else [f"a traced sample takes {traced['sample']}"]
        if traced["left_out"]:
            notes.append(f"{headlines.counted(traced['left_out'], 'event')} left out")
        used = canvas.text((canvas.right, y), "; ".join(notes), 10.5, style.MUTED, align="right")
        canvas.text((x, y), arm["description"], 11, style.MUTED, room=canvas.right - x - used - 12)
        canvas.y += 18
        drawn |= _draw_scene(canvas, traced["scene"], scale, left, traced is passes[-1][1])
    _finish(canvas, left, drawn, "time since the pass began")
    return canvas


def draw_finding(trace: Trace, finding: Finding) -> Canvas:
    canvas = Canvas()
    scene = finding["scene"]
    waits = headlines.counted(finding["count"], "wait")
    size = f"{finding['lost']} lost in {waits}"
    if gain := finding["recoverable"]:
        size = f"{waits}, {'' if gain == 'nothing' else 'up to '}{gain} to recover"
    title = f"{finding['title'] or finding['case']}: {size}"
    subject = f"{finding['case']} ({finding['confidence']})"
    source = f"{trace.diagnosis['file']}, {trace.diagnosis['source']}"
    subtitle = f"The worst: {finding['sentence']}."
    if finding["left_out"]:
        subtitle += f" Left out: {headlines.counted(finding['left_out'], 'shorter event')}."
    parts.heading(canvas, subject, title, subtitle, source)
    start, end = (scene["wait"]["start"], scene["wait"]["end"]) if scene["wait"] else (0.0, 0.0)
    # Hours into a trace, absolute times would make ticks too long to read.
    scene = _shifted(scene, start)
    length = max(end - start, 1)
    scale = _with_room_for_labels(-0.3 * length, 1.1 * length)
    left = _left_edge([scene], scale)
    drawn = _draw_scene(canvas, scene, scale, left, last=True)
    _finish(canvas, left, drawn, f"time since the wait began, {start / 1e6:.6f} s into the trace")
    return canvas


def _shifted(scene: Scene, origin: float) -> Scene:
    events = [event.copy() for event in scene["events"]]
    for event in events:
        event["issued"] -= origin
        event["start"] -= origin
        event["end"] -= origin
    if wait := scene["wait"] and scene["wait"].copy():
        wait["start"] -= origin
        wait["end"] -= origin
    return {"events": events, "wait": wait}


def _with_room_for_labels(start: float, end: float) -> Scale:
    """The victim mostly runs last, and is too short to hold its own name."""
    return Scale(start, start + max(end - start, 1) * 1.3)


def _left_edge(scenes: list[Scene], scale: Scale) -> float:
    widths = [lanes.names_width(list(lanes.arrange(scene, scale)[0])) for scene in scenes]
    return MARGIN + min(max(_NARROWEST_NAMES, *widths), _WIDEST_NAMES) + 10


def _draw_scene(canvas: Canvas, scene: Scene, scale: Scale, left: float, last: bool) -> set[str]:
    rows, hidden = lanes.arrange(scene, scale)
    area = Box(left, canvas.y, canvas.right, canvas.y + lanes.ROW * max(len(rows), 1))
    parts.x_axis(canvas, area, scale, scale.ticks(9), scales.duration if last else lambda _: "")
    drawn = lanes.draw(canvas, area, scale, rows, scene["wait"])
    if hidden:
        canvas.text((left - 12, area.bottom + 8), f"{hidden} more", 10, style.MUTED, align="right")
    canvas.y = area.bottom + (26 if last else 20 if hidden else 12)
    return drawn


def _finish(canvas: Canvas, left: float, drawn: set[str], axis: str) -> None:
    middle = (left + canvas.right) / 2
    canvas.text((middle, canvas.y + 2), axis, 10.5, style.MUTED, align="center")
    canvas.y += 14
    parts.legend(canvas, lanes.legend_keys(drawn))

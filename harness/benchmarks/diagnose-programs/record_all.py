#!/usr/bin/env python3
"""Records each program here in its slow and its mended form, for check.py. It needs a GPU.

    cmake --build build --target product diagnose_scenes diagnose_busy_scenes
    harness/benchmarks/diagnose-programs/record_all.py build OUT [NAME...]

OUT gets NAME.FORM.TRACER.json, and index.json with each one's wall time under that tracer. The
tracers are `cuquirks record` and, for PyTorch's programs, its profiler. About 50 processes are
alive at once, each with a CUDA context.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from turns import Child, finish  # noqa: E402

SCENES = ["legacy-stream-sync", "priority-no-preemption", "graph-overheads", "time-slicing"]
SCENES += ["tiny-device-copies", "no-room", "callback-wakeup", "round-trips", "narrow-rows"]
SCENES += ["cooperative-wait", "little-work", "one-thread"]
BUSY_SCENES = ["persistent", "full-streams", "shared-grids", "pipeline", "graph", "tf32-products"]
# JAX would take three quarters of the GPU's memory in each process.
ENVIRONMENT = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "OMP_NUM_THREADS": "4"}
START_SECONDS, TURN_SECONDS, EXIT_SECONDS = 120, 15, 30


def is_busy(name: str) -> bool:
    return name.endswith("_gpu_bound") or name in BUSY_SCENES


def planned_runs(names: list[str]) -> list[dict[str, Any]]:
    frameworks = ("torch_", "cupy_", "jax_", "numba_")
    programs = [
        path.stem for path in HERE.glob("programs/*.py") if path.name.startswith(frameworks)
    ]
    return [
        {"program": name, "form": form, "tracer": tracer, "trace": f"{name}.{form}.{tracer}.json"}
        for name in sorted(programs, reverse=True) + SCENES + BUSY_SCENES
        if not names or name in names
        for tracer in (["record", "profiler"] if name.startswith("torch_") else ["record"])
        for form in (["healthy"] if is_busy(name) else ["slow", "mended"])
    ]


def start(run: dict[str, Any], build: Path, out: Path) -> Child:
    name, trace = run["program"], out / run["trace"]
    built = build / "harness/benchmarks/diagnose-programs"
    if name in SCENES:
        command = [built / "diagnose_scenes", name, run["form"]]
    elif name in BUSY_SCENES:
        command = [built / "diagnose_busy_scenes", name]
    else:
        command = [sys.executable, HERE / f"programs/{name}.py", run["form"], "--take-turns"]
    if run["tracer"] == "profiler":
        return Child([*command, "--profile", trace], ENVIRONMENT)
    return Child([build / "bin/cuquirks", "record", "--out", trace, "--", *command], ENVIRONMENT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("build", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", help="only these programs or scenes")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    runs = planned_runs(options.names)
    began = time.monotonic()

    def keep(run: dict[str, Any], result: dict[str, Any]) -> None:
        run.update(result)
        print(f"{time.monotonic() - began:5.1f} s  {run['trace']}: {result}", flush=True)
        (options.out / "index.json").write_text(json.dumps(runs, indent=1) + "\n")

    in_python = [run for run in runs if run["program"] not in SCENES + BUSY_SCENES]
    children = [start(run, options.build, options.out) for run in in_python]
    try:
        for child in children:
            child.read(START_SECONDS)
        for run, child in zip(in_python, children, strict=True):
            keep(run, child.take_turn(TURN_SECONDS))
    finally:
        finish(children, EXIT_SECONDS)
    for run in runs[len(in_python) :]:
        scene = start(run, options.build, options.out)
        keep(run, scene.read(TURN_SECONDS))
        finish([scene], EXIT_SECONDS)
    return 1 if any("error" in run for run in runs) else 0


if __name__ == "__main__":
    sys.exit(main())

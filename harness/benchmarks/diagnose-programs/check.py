#!/usr/bin/env python3
"""Checks what diagnose says about the traces of record_all.py. It needs no GPU.

    harness/benchmarks/diagnose-programs/check.py build OUT [--range steps]

For a slow program, the first cause that diagnose names must be the one that the mending removes.
If that is a cause of idle time, its time must be within 25% of the gain under the same tracer. A
GPU-bound program must have no fault found.
"""

# The figures that docs/diagnose.md summarises, as milliseconds named / gained in whole traces:
#
#   program                 named first             record                  PyTorch's profiler
#   cupy_convergence_test   blocking-sync           14.5 / 12.4 (+16%)
#   cupy_no_pool            allocation              30.4 / 29.3 (+4%)
#   graph-overheads         api-call                17.0 / 7.9 (+116%)
#   jax_float_loss          blocking-sync           105.6 / 98.6 (+7%)
#   jax_host_noise          host-work               425.3 / 419.7 (+1%)
#   jax_no_jit              launch-bound            100.4 / 90.5 (+11%)
#   jax_recompiles          api-call                939.5 / 779.2 (+21%)
#   torch_data_loader       host-work               654.0 / 634.6 (+3%)     641.2 / 692.5 (-7%)
#   torch_empty_cache       allocation              41.1 / 46.3 (-11%)      32.2 / 42.2 (-24%)
#   torch_item              blocking-sync           33.1 / 22.9 (+44%)      33.0 / 26.6 (+24%)
#   torch_launch_blocking   blocking-sync           94.6 / 101.7 (-7%)      91.0 / 121.5 (-25%)
#   torch_pageable_batches  copy                    334.6 / 333.8 (+0%)     303.7 / 331.0 (-8%)
#   torch_small_kernels     launch-bound            47.2 / 41.1 (+15%)      88.4 / 88.2 (+0%)
#   torch_small_uploads     copy                    80.6 / 72.4 (+11%)      134.1 / 138.2 (-3%)
#   cupy_managed_memory     managed-memory-faults   491.2 / 239.4 (+105%)
#   cupy_ptx_jit            ptx-jit                 222.6 / 201.4 (+11%)
#   legacy-stream-sync      legacy-stream-sync      42.3 / 40.0 (+6%)
#   priority-no-preemption  priority-no-preemption  68.7 / 39.4 (+75%)
#   time-slicing            time-slicing            84.2 / 85.3 (-1%)
#
# A whole trace also holds up to three warm-up steps, which the gain leaves out. graph-overheads,
# jax_float_loss, jax_recompiles and torch_empty_cache are no blind tests, since diagnose was tuned
# on their traces. For graph-overheads, the finding and the cause api-call hold the same time, so
# both are accepted.

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
GAIN_TOLERANCE = 0.25


def first_named(report: Json) -> Json:
    """The largest cause of idle time or the largest finding, whichever the report leads with."""
    causes = [cause for gpu in report["idle"] for cause in gpu["causes"]]
    # A rule has its case's name, even before there is such a case.
    findings = [{"case": one["rule"], "us": one["recoverable_us"]} for one in report["findings"]]
    # A `stall` is a finding's own time, and on a tie the finding says more.
    candidates = findings + [cause for cause in causes if cause["cause"] != "stall"]
    return max(candidates, key=lambda one: one["us"], default={"us": 0})


def judge_slow(report: Json, slow: Json, mended: Json) -> tuple[bool, str]:
    notes = [kernel["note_kind"] for kernel in report["kernels"] if kernel["note_kind"]]
    if "note" in slow["expected"]:
        return slow["expected"]["note"] in notes, ", ".join(notes) or "no note"
    if "verdict" in slow["expected"]:
        return report["verdict"] == slow["expected"]["verdict"], report["verdict"]
    first = first_named(report)
    gain_ms, named_ms = slow["wall_ms"] - mended["wall_ms"], first["us"] / 1000
    right = any(first.get(key) == value for key, value in slow["expected"].items())
    close = "cause" not in slow["expected"] or abs(named_ms - gain_ms) <= GAIN_TOLERANCE * gain_ms
    name = ", ".join(filter(None, [first.get("cause"), first.get("case")])) or "nothing"
    text = f"{slow['wall_ms']:.0f} → {mended['wall_ms']:.0f} ms; {name}: {named_ms:.0f} ms"
    text += f" of a gain of {gain_ms:.0f}"
    if not right:
        text += f"; expected {' or '.join(slow['expected'].values())}"
    return right and close, text


def judge_healthy(report: Json) -> tuple[bool, str]:
    return report["verdict"] == "no-fault-found", report["verdict"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("build", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--range", help="for diagnose; JAX and Numba have no range")
    options = parser.parse_args()
    index = json.loads((options.out / "index.json").read_text())
    runs = {(run["program"], run["tracer"], run["form"]): run for run in index}

    failures = 0
    for (program, tracer, form), run in runs.items():
        if form == "mended":
            continue
        mended = runs.get((program, tracer, "mended"), run)
        if "wall_ms" not in run or "wall_ms" not in mended:
            passed, text = False, "it did not run"
        else:
            command = [
                options.build / "bin/cuquirks",
                "diagnose",
                options.out / run["trace"],
                "--json",
            ]
            if options.range and not program.startswith(("jax_", "numba_")):
                command += ["--range", options.range]
            report = json.loads(subprocess.check_output(command))
            passed, text = (
                judge_slow(report, run, mended) if form == "slow" else judge_healthy(report)
            )
        failures += not passed
        print(f"{'ok  ' if passed else 'FAIL'} {program:26} {tracer:9} {text}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

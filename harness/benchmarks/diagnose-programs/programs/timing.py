"""Runs and times one of the programs in this folder: `PROGRAM.py slow|mended [--profile FILE]`.

A program is a function that takes `mended`, sets itself up, and returns a function that runs a
number of steps. The timed steps lie in a range named "steps", except in JAX and Numba, which have
no NVTX functions. The result is a line of JSON.
"""

import argparse
import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

Steps = Callable[[int], None]
WARM_UP_STEPS = 3


class Torch:
    def __init__(self) -> None:
        import torch
        import torch._dynamo  # The first optimizer would import this, which takes seconds.

        self.torch = torch
        self.synchronize = torch.cuda.synchronize
        self.push, self.pop = torch.cuda.nvtx.range_push, torch.cuda.nvtx.range_pop
        torch.cuda.synchronize()
        torch.cuda.current_blas_handle()


class CuPy:
    def __init__(self) -> None:
        import cupy
        from cupy.cuda import nvtx

        self.synchronize = cupy.cuda.runtime.deviceSynchronize
        self.push, self.pop = nvtx.RangePush, nvtx.RangePop
        self.synchronize()


class Numba:
    def __init__(self) -> None:
        from numba import cuda

        self.synchronize = cuda.synchronize
        self.push = self.pop = lambda *_: None
        self.synchronize()


class Jax:
    def __init__(self) -> None:
        import jax

        self.push = self.pop = lambda *_: None
        jax.devices("gpu")

    def synchronize(self) -> None:
        """JAX waits for arrays and not for devices, so its programs wait themselves."""


@contextlib.contextmanager
def nvtx_range(framework: Any) -> Iterator[None]:
    framework.push("steps")
    yield
    framework.pop()


def timed_ms(run: Steps, steps: int, framework: Any) -> float:
    start = time.perf_counter()
    run(steps)
    framework.synchronize()
    return (time.perf_counter() - start) * 1000


def measure(
    framework_type: type, prepare: Callable[[bool], Steps], steps: int, **expected: str
) -> None:
    """`expected` is the `cause` of idle time or the `case` of the finding that mending removes."""
    parser = argparse.ArgumentParser()
    parser.add_argument("form", choices=["slow", "mended", "healthy"])
    parser.add_argument("--profile", metavar="FILE", help="write the trace of PyTorch's profiler")
    parser.add_argument("--take-turns", action="store_true", help="for record_all.py")
    options = parser.parse_args()

    framework = framework_type()
    if options.profile:
        profiler = framework.torch.profiler
        with profiler.profile():  # The profiler's first start is slow.
            framework.synchronize()
    if options.take_turns:
        print("{}", flush=True)
        if not sys.stdin.readline():
            return

    run = prepare(options.form == "mended")
    timed_ms(run, WARM_UP_STEPS, framework)
    if options.profile:
        with profiler.profile() as profile, profiler.record_function("steps"):
            wall_ms = timed_ms(run, steps, framework)
    else:
        with nvtx_range(framework):
            wall_ms = timed_ms(run, steps, framework)
    print(json.dumps({"wall_ms": wall_ms, "expected": expected}), flush=True)
    if options.take_turns:
        sys.stdin.readline()
    if options.profile:
        profile.export_chrome_trace(options.profile)

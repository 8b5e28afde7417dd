"""A kernel is given NumPy arrays, so Numba uploads and downloads both around each launch."""

import numpy as np
from numba import cuda
from timing import Numba, Steps, measure

SIZE = 1 << 20


@cuda.jit
def accumulate(total, values):
    i = cuda.grid(1)
    if i < total.size:
        total[i] += values[i]


def prepare(mended: bool) -> Steps:
    arrays = [np.ones(SIZE, dtype=np.float32) for _ in range(2)]
    if mended:
        arrays = [cuda.to_device(array) for array in arrays]

    def run(steps: int) -> None:
        for _ in range(steps):
            accumulate[SIZE // 256, 256](*arrays)

    return run


if __name__ == "__main__":
    measure(Numba, prepare, steps=20, cause="copy")

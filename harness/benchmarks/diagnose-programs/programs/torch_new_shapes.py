"""Each input has a new size, so cuDNN's benchmark mode tries its kernels again in every step."""

import itertools

import torch
from timing import Steps, Torch, measure


def prepare(mended: bool) -> Steps:
    torch.backends.cudnn.benchmark = not mended
    layer = torch.nn.Conv2d(32, 32, 3, padding=1, device="cuda")
    sizes = itertools.count(64, 4)

    def run(steps: int) -> None:
        with torch.no_grad():
            for size in itertools.islice(sizes, steps):
                layer(torch.ones(8, 32, size, size, device="cuda"))

    return run


if __name__ == "__main__":
    measure(Torch, prepare, steps=12, cause="api-call")

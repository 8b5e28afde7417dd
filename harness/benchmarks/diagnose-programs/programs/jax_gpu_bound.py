"""Diffusion on a large grid."""

import jax
import jax.numpy as jnp
from timing import Jax, Steps, measure

SIZE = 16384


def diffuse(grid: jax.Array) -> jax.Array:
    return sum(jnp.roll(grid, shift, axis) for shift in (-1, 1) for axis in (0, 1)) / 4


def prepare(_mended: bool) -> Steps:
    # Donating the grid would make XLA copy it in each step.
    step = jax.jit(diffuse)
    grid = jnp.ones((SIZE, SIZE))

    def run(steps: int) -> None:
        nonlocal grid
        for _ in range(steps):
            grid = step(grid)
        grid.block_until_ready()

    return run


if __name__ == "__main__":
    measure(Jax, prepare, steps=150)

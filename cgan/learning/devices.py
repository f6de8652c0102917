"""Chooses where to train."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cgan.base.errors import InputError


def pick_device(name: str) -> torch.device:
    """The device of that name. `auto` is CUDA where there is one, and else the CPU.

    Raises:
        InputError: If the name is unknown, or this machine has no such device.
    """
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device(name)
    kind, _, index = name.partition(":")
    index = index or "0"
    if kind != "cuda" or not index.isdecimal():
        raise InputError("must be auto, cpu, cuda or cuda:N", "device")
    if int(index) >= torch.cuda.device_count():
        raise InputError(f"torch finds no {name} on this machine", "device")
    return torch.device(name)


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Treat subnormal numbers as 0.

    Weights that decay towards 0 pass through them, and a CPU is many times slower on them.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)

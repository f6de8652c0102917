"""Chooses where to train."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cgan.base.errors import InputError


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (index or "0").isdecimal()):
        raise InputError("must be auto, cpu, cuda or cuda:N", "device")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no {name} on this machine", "device")
    return torch.device(name)


def use_cuda_graphs() -> bool:
    """Off unless asked for, until `benchmarks.gpu` has shown on a GPU that they pay."""
    return os.environ.get("CGAN_CUDA_GRAPHS") == "1"


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Weights that decay towards 0 pass through numbers on which a CPU is many times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)

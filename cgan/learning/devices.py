"""Chooses where to train."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cgan.base.errors import InputError

logger = logging.getLogger(__name__)


def pick_device(name: str) -> torch.device:
    """The device of that name, tried out. `auto` is CUDA where that works, and else the CPU.

    Raises:
        InputError: If the name is unknown, or this machine has no such device that works.
    """
    device = find_device(name)
    if not (fault := fault_of(device)):
        return device
    if name != "auto":
        raise InputError(f"torch cannot compute on {name}: {fault}", "device")
    logger.warning("training on the CPU, as torch cannot compute on the GPU: %s", fault)
    return torch.device("cpu")


def fault_of(device: torch.device) -> str | None:
    """Why a small product fails there: a GPU too old for this torch, or a fatal error before."""
    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def find_device(name: str) -> torch.device:
    """As `pick_device` without trying it out, which would hold GPU memory until the process ends."""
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

"""The held-out donors of numbers. Whoever tunes the learner should not read them.

Each is deterministic, and its declared ranges hold all its answers. Published procedures are
restated in simplified form and have not been checked against their sources: none is fit for real
use. After changing a donor, measure its peers again with `--peers`.
"""

from functools import cache

from benchmarks.held_out.outputs.donors import fitted, physics, procedures, tables
from benchmarks.held_out.outputs.donors.wrapping import OutputsDonor

_MAKERS = {
    make.__name__: make
    for module in (physics, procedures, tables, fitted)
    for make in module.DONORS
}

NAMES = list(_MAKERS)


@cache
def load(name: str) -> OutputsDonor:
    """The donor of this name. It is kept, as one has a model to fit first."""
    return _MAKERS[name]()

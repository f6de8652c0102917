"""The held-out donors, by the kind of decision that they make.

Each is deterministic and answers anywhere in its box. Published procedures are restated in
simplified form and have not been checked against their sources: none is fit for real use.
After changing a donor, measure its peers again with `--peers`.
"""

from functools import cache

from benchmarks.harness import Donor
from benchmarks.held_out.donors import grades, regions, rules, soft

_MAKERS_BY_KIND = {
    "rules": rules.DONORS,
    "regions": regions.DONORS,
    "grades": grades.DONORS,
    "soft": soft.DONORS,
}
_MAKERS = {make.__name__: make for makers in _MAKERS_BY_KIND.values() for make in makers}

NAMES = list(_MAKERS)
KINDS = {kind: [make.__name__ for make in makers] for kind, makers in _MAKERS_BY_KIND.items()}


@cache
def load(name: str) -> Donor:
    """The donor of this name. It is kept, as some have a model to fit first."""
    return _MAKERS[name]()

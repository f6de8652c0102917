"""Turns a function of one case, or a table of data, into the parts of a donor."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.harness import Donor
from cgan import Category, Real, Space
from cgan.base.arrays import Floats
from cgan.space import Feature


def hard_donor(
    name: str, features: Sequence[Feature], classes: Sequence[str], rule: Callable[..., str]
) -> Donor:
    """A donor that gives only a class. `rule` takes one case's values as keyword arguments."""
    space = Space(features)

    def decide(numbers: Floats) -> Floats:
        chosen = [classes.index(rule(**case)) for case in space.cases(numbers)]
        return np.eye(len(classes))[chosen]

    return Donor(name, space, list(classes), decide)


def yes_or_no(name: str) -> Category:
    return Category(name=name, values=("no", "yes"))


def observed_ranges(names: Sequence[str], rows: Floats) -> list[Real]:
    """A feature for each column, from its least value to its greatest."""
    return [
        Real(name=name.replace(" ", "_").replace("/", "_"), low=column.min(), high=column.max())
        for name, column in zip(names, rows.T, strict=True)
    ]

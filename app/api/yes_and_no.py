"""Findings keep a yes-or-no value as `true` or `false`. A reader is told "yes" or "no"."""

from collections.abc import Iterable
from itertools import product

from cgan.schema.named_outputs import NamedOutput
from cgan.space import Feature

WORDS = {"true": "yes", "false": "no"}
LINKS = (" is ", " = ", " ")  # Between a name and its value.


class YesAndNo:
    """Only the values of yes-or-no `columns` change: a category may have one called "true"."""

    def __init__(self, columns: Iterable[Feature | NamedOutput]) -> None:
        self._names = [column.name for column in columns if column.type == "boolean"]

    def value(self, name: str | None, value: str) -> str:
        return WORDS.get(value, value) if name in self._names else value

    def text(self, text: str) -> str:
        """As in "misses of alarm = yes", or "heater is no"."""
        for name, link, (kept, word) in product(self._names, LINKS, WORDS.items()):
            text = text.replace(name + link + kept, name + link + word)
        return text

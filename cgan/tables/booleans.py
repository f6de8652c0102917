"""Yes or no, as people and programs write it."""

from collections.abc import Iterable

from cgan.tables.cells import Cell, folded, text_of
from cgan.tables.choices import Canonical, canonical

TRUE_OR_FALSE = (
    ("true", "false"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
    ("verdadeiro", "falso"),
    ("vero", "falso"),
    ("waar", "onwaar"),
    ("prawda", "fałsz"),
    ("истина", "ложь"),
)
"""What a spreadsheet makes of its logical values, in its user's language."""
YES_OR_NO = (
    ("yes", "no"),
    ("ja", "nein"),
    ("ja", "nee"),
    ("ja", "nej"),
    ("oui", "non"),
    ("sí", "no"),
    ("sì", "no"),
    ("si", "no"),
    ("sim", "não"),
    ("tak", "nie"),
    ("да", "нет"),
    ("是", "否"),
    ("on", "off"),
    ("ein", "aus"),
    ("an", "aus"),
    ("aan", "uit"),
    ("☑", "☐"),
)
# An x is not here: it ticks a box as often as it crosses one out.
INITIALS = (("t", "f"), ("y", "n"), ("j", "n"))
PAIRS = (*TRUE_OR_FALSE, *YES_OR_NO, *INITIALS)

WORDS = tuple(word for pair in PAIRS for word in pair)
_MEANINGS: dict[Canonical, bool] = {
    canonical(word): meaning
    for pair in (*PAIRS, ("1", "0"))
    for word, meaning in zip(pair, (True, False), strict=True)
}


def parse_boolean(cell: Cell) -> bool | None:
    """None if the cell says neither yes nor no. An empty one says neither."""
    return _MEANINGS.get(canonical(text_of(cell)))


def are_booleans(cells: Iterable[Cell]) -> bool:
    """Whether they hold one word for yes, its opposite, and nothing else."""
    texts = {folded(text_of(cell)) for cell in set(cells)}
    return any(texts == set(pair) for pair in PAIRS)

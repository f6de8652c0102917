"""Names for the features and outputs of a table, which a job takes and which find their columns."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from cgan.schema.description import RESERVED_NAMES
from cgan.tables.cells import folded, free_names
from cgan.tables.titles import split_title
from cgan.tables.units import is_unit

MAX_LENGTH = 190  # It leaves room to tell two long names apart.


def as_name(text: str) -> str:
    """On one line, and cut short if need be."""
    plain = (" " if unicodedata.category(sign) in ("Cc", "Cs") else sign for sign in text)
    return " ".join("".join(plain).split())[:MAX_LENGTH].strip()


def column_names(titles: Sequence[str], given: Mapping[int, str]) -> list[str]:
    """A distinct name for each column: its title, without a unit unless only that tells it apart.

    Args:
        given: The user's names, by column.
    """
    parts = list(map(split_title, titles))
    uses = Counter(folded(part.name) for part in parts)
    names = []
    for column, (title, part) in enumerate(zip(titles, parts, strict=True)):
        drops_unit = is_unit(part.unit) and uses[folded(part.name)] == 1
        names.append(as_name(part.name if drops_unit else title) or f"column {column + 1}")
    free = free_names(names, taken={*RESERVED_NAMES, *given.values()})
    return [given.get(column, name) for column, name in enumerate(free)]

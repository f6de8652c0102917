"""Recognises a row of units or descriptions under the titles, as historians and loggers write."""

import re

from cgan.tables.cells import Row, folded, text_of
from cgan.tables.numbers import is_number
from cgan.tables.units import is_unit

UNIT_CAPTIONS = re.compile(
    r"(eng(ineering)?\.? ?)?(units?|uom)|einheit(en)?|unit[éeà]s?|unidad(es)?"
)
OTHER_CAPTIONS = re.compile(r"descript(ion|or)|beschreibung|data ?type|long name|comments?")
IN_BRACKETS = re.compile(r"[\[(]([^\[(]*)[\])]")
NAME = re.compile(r"(?![Dd]eg)[^\W\d]{4,}[ _(\[]|[A-Z]\d$")  # As "Yield %" and "T2" are.
MAX_CAPTION_LENGTH = 40


def is_only_a_unit(text: str) -> bool:
    """Anything in brackets is taken for one, unless it is a negative number."""
    if IN_BRACKETS.fullmatch(text):
        return not is_number(text)
    return is_unit(text) and not NAME.match(text)


def without_brackets(unit: str) -> str:
    in_brackets = IN_BRACKETS.fullmatch(unit)
    return in_brackets[1].strip() if in_brackets else unit


def says_units(row: Row) -> bool:
    """Whether its first cell is a caption such as `Units`."""
    return bool(UNIT_CAPTIONS.fullmatch(_caption(row)))


def numbers_the_columns(row: Row) -> bool:
    """Whether it is (1), (2) and so on, as under the titles of a printed table."""
    texts = list(filter(None, map(text_of, row)))
    return len(texts) > 1 and all(text == f"({n})" for n, text in enumerate(texts, 1))


def describes_columns(row: Row) -> bool:
    """Whether it has a caption such as `Units` or `Description`, or numbers the columns."""
    is_captioned = says_units(row) or bool(OTHER_CAPTIONS.fullmatch(_caption(row)))
    return is_captioned or numbers_the_columns(row)


def _caption(row: Row) -> str:
    return folded(text_of(row[0])[:MAX_CAPTION_LENGTH]).strip("#:[]() ") if row else ""

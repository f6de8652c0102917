"""Cells that a spreadsheet shows as they are."""

import csv
import io
import unicodedata
from collections.abc import Collection, Iterable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
LOOKALIKES = str.maketrans("_μ’‘“”–", " u''\"\"-", "\u200b\ufeff")


def as_text(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str) and value.lstrip("' ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def free_names(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """Column names that clash with no feature's."""

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    return [free(name) for name in names]


def text_of(cell: str | float) -> str:
    """What was typed: undoes `as_text`, and a spreadsheet's turning 2 into 2.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    text = cell.strip()
    return text[1:] if text[:1] == "'" and as_text(text[1:]) == text else text


def folded(text: str) -> str:
    """The same for spellings that a person would call the same."""
    plain = unicodedata.normalize("NFKC", text).casefold().translate(LOOKALIKES)
    return " ".join(plain.split())


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()

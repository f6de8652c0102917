"""What a column's title says: a name, a unit, or that it holds decisions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cgan.tables.cells import CAMEL_CASE_JOINT, folded

WITH_UNIT = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]", re.DOTALL)
MAX_TITLE_LENGTH = 300  # That pattern is slow on a long text.
DECISION_WORDS = re.compile(
    r"\b(labels?|decision|verdict|results?|outcome|disposition|judge?ment|diagnosis|pass.?fail"
    r"|décision|decisión|résultat|resultado|resultaat|resultat|risultato|esito|wynik|oordeel)\b"
    r"|(befund|ergebnis|urteil|entscheid|entscheidung|bewertung)\b|判定|结果|結果|результат"
)
# These may as well be inputs, as in a pressure class or a steel's grade.
AMBIGUOUS_WORDS = re.compile(
    r"\b(class|classe|clase|klasse|classification|target|quality|qualität|qc|status|state|grade"
    r"|rating|action|failure|fault|defect|defective|alarm|trip)\b"
)


class Title(NamedTuple):
    name: str
    unit: str
    """Empty if the title gives none."""


def split_title(title: str) -> Title:
    """The parts of a title such as `Depth (mm)` or `Depth [mm]`."""
    if match := WITH_UNIT.fullmatch(title[:MAX_TITLE_LENGTH]):
        return Title(name=match[1], unit=match[2].strip())
    return Title(name=title, unit="")


def columns_called(name: str, titles: Sequence[str]) -> list[int]:
    """The columns with this name: exactly, else ignoring case, else also ignoring a unit."""
    if exact := _indices_of(name.strip(), [title.strip() for title in titles]):
        return exact
    if in_any_case := _indices_of(folded(name), [folded(title) for title in titles]):
        return in_any_case
    return _indices_of(folded(name), [folded(split_title(title).name) for title in titles])


def is_decision_title(title: str) -> bool:
    return _has_word(DECISION_WORDS, title)


def may_be_decision_title(title: str) -> bool:
    return _has_word(AMBIGUOUS_WORDS, title)


def _indices_of(wanted: str, texts: list[str]) -> list[int]:
    return [index for index, text in enumerate(texts) if text == wanted]


def _has_word(words: re.Pattern[str], title: str) -> bool:
    return bool(words.search(folded(CAMEL_CASE_JOINT.sub(" ", title))))

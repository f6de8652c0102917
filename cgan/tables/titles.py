"""What a column's title says: a name, a unit, or that it holds decisions."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cgan.tables.cells import CAMEL_CASE_JOINT, folded
from cgan.tables.numbers import same_unit

WITH_UNIT = re.compile(r"(.*\S)\s*[(\[（]([^()\[\]（）]*)[)\]）]", re.DOTALL)
WORD_JOINT = re.compile(r"[.\-/]")
MAX_TITLE_LENGTH = 300  # That pattern is slow on a long text.
DECISION_WORDS = re.compile(
    r"\b(labels?|decision|verdict|results?|outcome|disposition|judge?ment|diagnosis|pass.?fail"
    r"|décision|decisión|résultat|resultado|resultaat|resultat|risultato|esito|wynik|oordeel)\b"
    r"|(befund|ergebnis|urteil|entscheid|entscheidung|bewertung)\b|判定|结果|結果|результат"
)
TARGET_TITLE = re.compile(r"(class|classe|clase|klasse|target|output|response|y) ?\d{0,2}")
FAULT_WORDS = re.compile(
    r"\b(quality|qualität|qc|fail(ures?|ed)?|faults?|faulty|defects?|defective|alarm|trip|anomaly"
    r"|pass(ed)?|ok|reject(ed)?|scrap|broken|fehler|ausschuss)\b"
)
# These may as well be inputs, as in a pressure class or a steel's grade.
CLASS_WORDS = re.compile(
    r"\b(class|classe|clase|klasse|classification|category|status|state|condition|grade|rating"
    r"|action|target)\b"
)
RESULT_WORDS = re.compile(
    r"\b(yield|strength|hardness|elongation|roughness|purity|conversion|efficiency|score|output"
    r"|consumption|life|lifetime|rul)\b"
)
CIRCUMSTANCE_TITLE = re.compile(
    r"(.* )?(year|month|week|weekday|day|hour|minute|season|shift|operator|inspector|id|name"
    r"|jahr|monat|schicht|prüfer)|(clock )?time|machine|line|site|plant|location|source|split|fold"
)
TITLE_WEIGHTS = ((DECISION_WORDS, 4.0), (FAULT_WORDS, 2.5), (CLASS_WORDS, 1.5), (RESULT_WORDS, 1.5))
TARGET_WEIGHT = 3.75


class Title(NamedTuple):
    name: str
    unit: str
    """Empty if the title gives none."""


def split_title(title: str) -> Title:
    """The parts of a title such as `Depth (mm)` or `Depth [mm]`."""
    if match := WITH_UNIT.fullmatch(title[:MAX_TITLE_LENGTH]):
        return Title(name=match[1], unit=match[2].strip())
    return Title(name=title, unit="")


def other_unit(title: str, wanted_unit: str) -> str:
    """The title's unit, if it is not the wanted one; else empty."""
    unit = split_title(title).unit
    return unit if unit and wanted_unit and not same_unit(unit, wanted_unit) else ""


def columns_called(name: str, titles: Sequence[str]) -> list[int]:
    """The columns with this name: exactly, else ignoring case, else also ignoring a unit."""
    exactly, in_any_case, without_unit = _lookups(tuple(titles))
    key = folded(name)
    return list(exactly.get(name.strip()) or in_any_case.get(key) or without_unit.get(key, []))


def is_decision_title(title: str) -> bool:
    return bool(DECISION_WORDS.search(folded(CAMEL_CASE_JOINT.sub(" ", title))))


def is_target_title(title: str, titles: Iterable[str]) -> bool:
    """Whether it is what a data set calls its target. Beside an `x`, a `y` may be a coordinate."""
    words = title_words(title)
    if not TARGET_TITLE.fullmatch(words):
        return False
    others = set(map(title_words, titles))
    return words != "y" or not {"x", "z"} & others


def names_classes(title: str) -> bool:
    """Whether it suggests that whole numbers under it are codes, and not amounts."""
    words = title_words(title)
    return any(pattern.search(words) for pattern in (DECISION_WORDS, FAULT_WORDS, CLASS_WORDS))


def names_a_circumstance(title: str) -> bool:
    """Whether it says when, where or by whom, which nobody decides."""
    return bool(CIRCUMSTANCE_TITLE.fullmatch(title_words(title)))


def names_a_result(title: str) -> bool:
    return bool(RESULT_WORDS.search(title_words(title)))


def title_weight(title: str, titles: Iterable[str]) -> float:
    """How strongly one of a table's `titles` speaks for a column of decisions, from 0 to 4."""
    if is_target_title(title, titles):
        return TARGET_WEIGHT
    words = title_words(title)
    return max((weight for pattern, weight in TITLE_WEIGHTS if pattern.search(words)), default=0)


def title_words(title: str) -> str:
    """Folded words with single spaces, without a unit: `Part.No (1)` and `partNo` give `part no`."""
    name = split_title(title).name[:MAX_TITLE_LENGTH]
    return folded(WORD_JOINT.sub(" ", CAMEL_CASE_JOINT.sub(" ", name)))


@lru_cache(maxsize=4)  # A wide table is searched once for each of its columns.
def _lookups(titles: tuple[str, ...]) -> list[dict[str, list[int]]]:
    lookups: list[dict[str, list[int]]] = [{}, {}, {}]
    for column, title in enumerate(titles):
        keys = (title.strip(), folded(title), folded(split_title(title).name))
        for lookup, key in zip(lookups, keys, strict=True):
            lookup.setdefault(key, []).append(column)
    return lookups

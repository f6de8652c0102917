"""Captions: the words that people write beside a row of totals or limits."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from cgan.tables.cells import CAMEL_CASE_JOINT, folded


def _words(text: str) -> frozenset[str]:
    return frozenset(folded(text).split())


TOTALS = _words(
    """total totals subtotal sum summe zwischensumme gesamt gesamtsumme gesamtergebnis ergebnis
    somme suma totale totaal 合計 合计 小計 小计"""
)
# Technical terms, which a case is unlikely to hold.
TERMS = TOTALS | _words(
    """avg stdev stddev dev deviation cpk lsl usl lcl ucl ltl utl mittelwert durchschnitt
    standardabweichung sollwert nennmaß grenzwert untergrenze obergrenze toleranzgrenze ugw ogw
    utg otg moyenne promedio gemiddelde 上限 下限"""
)
MAXIMA = _words("max maximum")
MINIMA = _words("min minimum")
# These are also names of people, levels of a setting, or remarks.
EVERYDAY_WORDS = (MAXIMA | MINIMA) | _words(
    """count mean average median std sd sigma range cp limit limits spec specification tolerance
    tol nominal target setpoint upper lower mittel soll toleranz grenze ot ut"""
)
KEYWORDS = TERMS | EVERYDAY_WORDS
# These may go with a keyword, as in "grand total".
QUALIFIERS = _words("grand overall standard control value high low hi lo obere untere wert")
IN_BRACKETS = re.compile(r"\([^()]*\)")
WORD = re.compile(r"\w+")
LETTERS = re.compile(r"[^\W\d_]{2,}")
WITHOUT_NUMBERS = bytes.maketrans(b"0123456789.,-:", b" " * 14)
MAX_LENGTH = 80


class CaptionKind(Enum):
    TERM = auto()
    """A technical term or several keywords, and nothing else, as `Grand total` or `USL`."""
    EVERYDAY = auto()
    """One keyword that a case may hold too, as `Max` or `Nominal`."""
    SUBTOTAL = auto()
    """A total among other words, as in `Line A total`, but also `total loss`."""
    MENTION = auto()
    """Any other keyword among other words, as in `Mean of line A`, but also `Max Weber`."""


def words_of(text: str) -> set[str]:
    """Its folded words, without those in brackets."""
    plain = IN_BRACKETS.sub(" ", CAMEL_CASE_JOINT.sub(" ", text[:MAX_LENGTH]))
    return set(WORD.findall(folded(plain)))


def with_keywords(texts: Sequence[str]) -> set[str]:
    """The texts that may have a keyword. They are searched all at once, as most have none."""
    pieces = " ".join(texts).encode(errors="replace").translate(WITHOUT_NUMBERS).split()
    words = set(LETTERS.findall(b" ".join(set(pieces)).decode()))
    found = {word for word in words if not words_of(word).isdisjoint(KEYWORDS)}
    if not found:
        return set()
    return {text for text in set(texts) if not found.isdisjoint(LETTERS.findall(text))}


def caption_kind(text: str) -> CaptionKind | None:
    """None if the text has no keyword."""
    words = words_of(text)
    if words.isdisjoint(KEYWORDS):
        return None
    if words <= KEYWORDS | QUALIFIERS:
        is_term = not words.isdisjoint(TERMS) or len(words) > 1
        return CaptionKind.TERM if is_term else CaptionKind.EVERYDAY
    return CaptionKind.SUBTOTAL if words & TOTALS else CaptionKind.MENTION

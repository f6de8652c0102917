"""Tells units from the other words that follow a name or a number."""

import re
from collections import Counter
from collections.abc import Sequence

from cgan.tables.cells import folded

SYMBOL = re.compile(
    r"[pnumcdhk]?(m|g|s|l|a|v|w|n|j|pa|hz|bar[ag]?|mol|ohms?|ω|wh|ah|nm|va|var|p|st|sv|gy|ev|t)"
    r"|g(pa|hz|w|wh|j)|°.{0,4}|deg(rees?)?\.? ?[cfk]?|[cfk]|celsius|fahrenheit|kelvin|rad"
    r"|h|hrs?|hours?|min(ute)?s?|sec(ond)?s?|d|days?|weeks?|months?|y(ea)?rs?"
    r"|in(ch(es)?)?|ft|feet|mil|lb[sf]?|oz|ton(ne)?s?|gal|cc|met(er|re)s?|lit(er|re)s?|grams?"
    r"|rpm|psi[ag]?|ksi|atm|torr|mmhg|mmh2o|inh2o|[gl]pm|s?cfm|[mkt]ph|hp|btu|k?cal|volts?|amps?"
    r"|pp[mbt]v?|db ?a?|ntu|lux|lx|hrc|hrb|hv|hb|brix|percent|pct|prozent|pcs|eur|usd|[$€£]"
)
POWER = re.compile(r"(?<=[a-z])\^?-?[123]$")
JOINT = re.compile(r"[/·*. ]+| per ")
NUMBER_AND_REST = re.compile(r"[<>≤≥]? ?[+\-−]?(?P<number>\d[\d.,]*+)(?P<space>\s*)(?P<rest>\D.*)")
MAX_LENGTH = 20
MAX_CODES = 10
USUAL = 0.9


def is_unit(text: str) -> bool:
    """`mm`, `wt%` and `mg/100 ml` are units; `inlet` and `in/out` are not."""
    if len(text) > MAX_LENGTH or not text.isprintable() or text == "in/out":
        return False
    plain = folded(text)
    if "%" in plain or "‰" in plain:
        return not plain[0].isdigit()  # As in `Acid (55%)`, which is a name.
    are_symbols = [bool(SYMBOL.fullmatch(POWER.sub("", part))) for part in JOINT.split(plain)]
    return any(are_symbols) if "/" in plain else all(are_symbols)


def unit_in_cells(texts: Sequence[str]) -> str:
    """The unit that follows the numbers of a column; empty if there is none."""
    if any(text.rstrip(")").endswith("%") for text in texts):
        return "%"
    matches = list(filter(None, map(NUMBER_AND_REST.fullmatch, texts)))
    units = Counter(match["rest"] for match in matches if is_unit(match["rest"]))
    if not units:
        return ""
    [(unit, _)] = units.most_common(1)
    with_unit = [match for match in matches if match["rest"] == unit]
    numbers = {match["number"] for match in with_unit}
    # The steels 304L and 316L are not so many litres.
    may_be_codes = (
        unit.isalpha()
        and len(unit) == 1
        and len(numbers) <= MAX_CODES
        and all(match["number"].isdecimal() and not match["space"] for match in with_unit)
    )
    # Among bare numbers, 1.2k is rather another size than 1.2 kelvin.
    is_usual = len(with_unit) > USUAL * len(texts) or (len(unit) > 1 and len(units) == 1)
    return unit if is_usual and not may_be_codes else ""

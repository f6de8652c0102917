"""Recognises a row of units or descriptions under the titles, as historians and loggers write."""

import re

from cgan.tables.cells import Row, folded, text_of

UNIT_CAPTIONS = re.compile(
    r"(eng(ineering)?\.? ?)?(units?|uom)|einheit(en)?|unit[éeà]s?|unidad(es)?"
)
OTHER_CAPTIONS = re.compile(r"descript(ion|or)|beschreibung|(data ?)?type|long name|comments?")
SYMBOLS = (
    r"[kmcdnuhg]?(m|g|l|s|pa|bar|n|nm|w|wh|v|a|ah|va|var|hz|j|ohms?|ω|mol|t|gy|sv)[23]?"
    r"|k|c|f|h|hrs?|min|sec|d|days?|deg ?[cfk]?|degrees?|rad|rpm|pp[mbt]|psi[ag]?|bar[ag]|atm|torr"
    r"|in|inch|ft|lbs?|lbf|kgf|gpm|cfm|db|lux|ntu|cp|cst|pct|percent|volts?|amps?|counts?|pcs|hrc|hv"
)
# Such as `mm`, `kg/h` or `1/min`; anything in brackets; or anything with a sign of a unit.
UNIT = re.compile(
    rf"(1/)?({SYMBOLS})([ /*·.^-]+(({SYMBOLS})|-?\d))*|[\[(].*[\])]|.{{0,4}}[%°‰].{{0,4}}"
)
MAX_UNIT_LENGTH = 40


def is_unit(text: str) -> bool:
    return len(text) <= MAX_UNIT_LENGTH and bool(UNIT.fullmatch(folded(text)))


def says_units(row: Row) -> bool:
    """Whether its first cell is a caption such as `Units`."""
    return bool(UNIT_CAPTIONS.fullmatch(_caption(row)))


def describes_columns(row: Row) -> bool:
    """Whether its first cell is a caption such as `Units` or `Description`."""
    return says_units(row) or bool(OTHER_CAPTIONS.fullmatch(_caption(row)))


def _caption(row: Row) -> str:
    return folded(text_of(row[0])[:MAX_UNIT_LENGTH]).strip("#:[]() ") if row else ""

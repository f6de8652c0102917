"""Finds the cells of a user's text file that a spreadsheet would run as formulas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from cgan.schema.outputs import Output
from cgan.space import Space
from cgan.tables.cells import FORMULA_STARTS, Cell
from cgan.tables.numbers import is_number, parse_number
from cgan.tables.reading.columns import units_of
from cgan.tables.reading.readings import Records
from cgan.tables.table import Table
from cgan.tables.titles import columns_called

HARMLESS_UNIT = re.compile(r"[\w°%/ ]+")  # In a formula, these could call or refer to nothing.
STARTS = re.escape("".join(FORMULA_STARTS))
# It passes over plain numbers and dashes, which nearly all such cells are.
MAY_RUN = re.compile(rf" *(?![+-][0-9]+([.,][0-9]*)?\Z|- *\Z)[{STARTS}]")


@dataclass(frozen=True)
class OwnFormulas:
    units: dict[int, str]
    """By column. A signed number may have its unit, as in `-3 mm`."""

    @classmethod
    def of(cls, table: Table, records: Records, space: Space, output: Output) -> Self:
        units = {}
        for name, unit in units_of([*space.features, *output.parts]).items():
            if not HARMLESS_UNIT.fullmatch(unit):
                continue
            if name in records.columns:
                units[records.columns[name]] = unit
            else:
                units.update(dict.fromkeys(columns_called(name, table.titles), unit))
        return cls(units)

    def columns_in(self, row: Sequence[Cell]) -> list[int]:
        return [
            column
            for column, cell in enumerate(row)
            if isinstance(cell, str)
            and MAY_RUN.match(cell)
            and not (is_number(cell) or parse_number(cell, self.units.get(column, "")))
        ]

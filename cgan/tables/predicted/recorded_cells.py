"""Reads a column as the recorded values of one output, even those that a clone cannot give."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cgan.base.errors import InputError
from cgan.schema.labels import OutputValues
from cgan.schema.named_outputs import BooleanOutput, NamedOutput, NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.space import Value
from cgan.tables.cells import Cell, evenly
from cgan.tables.number_columns import NumberColumn, settle_marks
from cgan.tables.reading.answers import LabelParser
from cgan.tables.reading.readings import Unreadable, parse_cells
from cgan.tables.reading.values import output_parser
from cgan.tables.sentinels import is_code_for

UNKNOWN = "(unknown to the clone)"  # In place of any such class.
SAMPLE_ROWS = 1000

RecordedValue = Value | Mapping[str, float]
"""The mapping is a tie of classes."""


@dataclass(frozen=True)
class CellReader:
    output: Output
    delimiter: str
    decimal: str | None
    """The mark that the user gave."""
    feature_marks: set[str]

    def values(
        self, part: NamedOutput, cells: list[Cell], strictly: bool = False
    ) -> list[RecordedValue | Unreadable | None]:
        """One for each cell; None for a gap.

        Args:
            strictly: Refuse an unknown class, and a number beyond the bounds. A score must not, as
                leaving them out would flatter the clone.
        """
        numbers = self._numbers(part, cells) if isinstance(part, NumberOutput) else None
        parse_value = output_parser(part, numbers)
        labels = (
            LabelParser(self.output, [], cells) if isinstance(self.output, ClassOutput) else None
        )

        def parse_strictly(cell: Cell) -> RecordedValue | None:
            if labels:
                label = labels.parse(cell, []).decision
                assert not isinstance(label, OutputValues)
                return label
            number = parse_value(cell)
            return None if math.isnan(number) else part.value(number)

        def parse(cell: Cell) -> RecordedValue | None:
            try:
                return parse_strictly(cell)
            except InputError:
                if strictly or isinstance(part, BooleanOutput):
                    raise
            if not isinstance(part, NumberOutput):
                return UNKNOWN
            assert numbers
            number = part.as_feature.number(numbers.number(cell))
            return None if is_code_for(part.as_feature, number) else number

        return parse_cells(parse, cells)

    def share_fitting(self, part: NamedOutput, cells: list[Cell]) -> float | None:
        """Of a sample of the values, those that the output can take; None if there are none."""
        filled = [cell for cell in cells if cell != ""]
        sample = filled[evenly(len(filled), SAMPLE_ROWS)]
        values = [one for one in self.values(part, sample, strictly=True) if one is not None]
        if not values:
            return None
        return sum(not isinstance(value, Unreadable) for value in values) / len(values)

    def _numbers(self, part: NumberOutput, cells: list[Cell]) -> NumberColumn:
        column = NumberColumn(cells, part.unit, "output")
        column.marks = column.marks or set(self.feature_marks)
        settle_marks([column], self.delimiter, self.decimal)
        return column

"""The columns that a prediction adds to a user's table, whatever its format."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cgan.base.arrays import Mask
from cgan.schema.named_outputs import DEFAULT_TOLERANCE, BooleanOutput, ChoiceOutput, NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.schema.prediction import Estimate
from cgan.tables.exports import IN_RANGE, NO_PREDICTION, PREDICTED, PREDICTION
from cgan.tables.table import Table

SPARE_DIGITS = 3  # Of a predicted number, beyond the first digit of its tolerance.
PLAIN_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}")  # A spreadsheet shows it just so.

Kind = Literal["text", "number", "flag"]


@dataclass(frozen=True)
class Column:
    title: str
    kind: Kind
    cells: list[str]
    """A number has a decimal point, and a flag is True or False. Empty for no value."""
    unit: str = ""


@dataclass(frozen=True)
class Added:
    columns: list[Column]
    row_numbers: list[int]
    """Of the rows of cases in the file, one for each of a column's cells."""
    headings: dict[int, list[str]]
    """By row number, the texts for the header, its repeats and a row of units."""

    @property
    def titles(self) -> list[str]:
        return [column.title for column in self.columns]


def added_columns(
    table: Table,
    output: Output,
    answered: Sequence[int],
    estimates: Sequence[Estimate],
    in_range: Mask,
    reasons: Mapping[int, str],
) -> Added:
    """Each output's decision with its probabilities or interval, and `in_range`.

    Args:
        answered: The numbers of the rows that `estimates` and `in_range` are of.
        reasons: By row number, why each other row has no prediction. Any adds a column for them.
    """
    columns = list(_decision_columns(output, estimates))
    columns.append(Column(IN_RANGE, "flag", list(map(str, in_range.tolist()))))
    if reasons:
        columns = [replace(one, cells=one.cells + [""] * len(reasons)) for one in columns]
        columns.insert(
            -1, Column(NO_PREDICTION, "text", [""] * len(answered) + [*reasons.values()])
        )
    titles = _free_titles((column.title for column in columns), table.titles)
    columns = [replace(one, title=title) for one, title in zip(columns, titles, strict=True)]
    return Added(columns, [*answered, *reasons], _headings(table, columns))


def _decision_columns(output: Output, estimates: Sequence[Estimate]) -> Iterator[Column]:
    """None has an output's own name, or an import would take the clone's values for the donor's."""
    for part, estimate in zip(output.parts, estimates, strict=True):
        title = PREDICTED + part.name
        if isinstance(part, NumberOutput):
            values = (estimate.numbers, *estimate.doubt.T)
            for suffix, numbers in zip(("", "_low", "_high"), values, strict=True):
                cells = [_number_text(number, part) for number in numbers.tolist()]
                yield Column(title + suffix, "number", cells, part.unit)
            continue
        is_lone = isinstance(output, ClassOutput)
        names = list(map(str, part.choices))
        cells = [names[place] for place in estimate.numbers.astype(int).tolist()]
        yield Column(PREDICTION if is_lone else title, _kind_of(part), cells)
        for name, probabilities in zip(part.classes, estimate.doubt.T, strict=True):
            event = name if is_lone else f"{part.name} = {name}"
            yield Column(f"p({event})", "number", [f"{p:.6f}" for p in probabilities.tolist()])


def _kind_of(output: ChoiceOutput) -> Kind:
    if isinstance(output, BooleanOutput):
        return "flag"
    return "number" if all(map(PLAIN_WHOLE_NUMBER.fullmatch, output.classes)) else "text"


def _number_text(number: float, output: NumberOutput) -> str:
    """Without an exponent, and without the digits that are far finer than anyone could use."""
    size = min(output.high - output.low, number if output.scale == "log" else math.inf)
    tolerance = output.tolerance or DEFAULT_TOLERANCE * size
    decimals = max(0, SPARE_DIGITS - math.floor(math.log10(tolerance)))
    if output.step:
        decimals = max(decimals, output.as_feature.decimals)
    return np.format_float_positional(round(number, decimals) + 0.0, trim="-")


def _free_titles(titles: Iterable[str], taken: Iterable[str]) -> Iterator[str]:
    """With underscores until each is new in any letter case, as a workbook's table demands."""
    seen = {title.casefold() for title in taken}
    for title in titles:
        while title.casefold() in seen:
            title += "_"
        seen.add(title.casefold())
        yield title


def _headings(table: Table, columns: list[Column]) -> dict[int, list[str]]:
    if not table.header_row:
        return {}
    rows = table.sheet.rows
    texts = {table.header_row: [column.title for column in columns]}
    if table.units_row:
        texts[table.units_row] = [column.unit for column in columns]
    return {
        number: cells
        for first, cells in texts.items()
        for number in range(first, len(rows) + 1)
        if rows[number - 1] == rows[first - 1]
    }

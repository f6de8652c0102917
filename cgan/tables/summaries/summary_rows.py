"""Finds the rows of a table that are not cases: totals, limits and footers.

A word alone is weak evidence, as an inspector may be called Max. So a row with a class is a case,
and a text that any case has is no caption.
"""

from collections.abc import Callable, Collection
from itertools import takewhile

from cgan.tables.cells import Cell, cell_at, is_missing, text_of
from cgan.tables.numbers import is_number
from cgan.tables.summaries.body import DIGIT, MAX_ROWS_AT_AN_END, Body
from cgan.tables.summaries.captions import CaptionKind
from cgan.tables.table import Table

MIN_ROWS = 3


def without_summaries(
    table: Table,
    label_column: int | None = None,
    is_class: Callable[[Cell], bool] = lambda _: False,
    named_values: Collection[str] = (),
) -> Table:
    """The table without such rows, and with a note that names them.

    Args:
        label_column: The column of decisions, if it is known.
        is_class: Whether a cell of that column names a class.
        named_values: A job's classes and the values of its categories, which are never captions.
    """
    if len(table.rows) < MIN_ROWS:
        return table
    body = Body(table, named_values)
    summaries = _summaries_at_the_ends(body)
    summaries |= _captioned_summaries(body, known=summaries)
    if label_column is not None:
        summaries = {
            index for index in summaries if not _has_decision(body, index, label_column, is_class)
        }
    texts_of_cases = {text for index, text in body.captions.items() if index not in summaries}
    summaries = {index for index in summaries if body.captions.get(index) not in texts_of_cases}
    kept = set(table.options.keep_rows)
    summaries = {index for index in summaries if body.row_numbers[index] not in kept}
    if not summaries or len(summaries) == len(table.rows):
        return table
    numbers = [body.row_numbers[index] for index in sorted(summaries)]
    return table.without_rows(numbers, "Left out as totals, limits or footers")


def _summaries_at_the_ends(body: Body) -> set[int]:
    # A legend under the table can be of any length.
    footers = list(takewhile(body.is_footer, reversed(range(len(body.rows)))))
    indices = range(len(body.rows) - len(footers))
    from_the_top = indices[:MAX_ROWS_AT_AN_END]
    from_the_bottom = indices[::-1][:MAX_ROWS_AT_AN_END]
    summaries = set(footers)
    for inwards in (from_the_top, from_the_bottom):
        suspects = list(takewhile(lambda index: _may_be_summary(body, index), inwards))
        not_footers = [index for index in suspects if not body.is_footer(index)]
        # Limits and statistics come together, as a minimum does with a maximum.
        if len(not_footers) > 1:
            summaries.update(suspects)
        else:
            summaries.update(index for index in suspects if _is_surely_summary(body, index))
    return summaries


def _captioned_summaries(body: Body, known: set[int]) -> set[int]:
    """Those anywhere else in the table, such as subtotals."""
    summaries = set()
    texts_of_cases = set()
    for index, text in body.captions.items():
        if index in known or text in texts_of_cases:
            continue
        if body.is_computed(index) or (body.caption_stands_out(index) and body.has_gap(index)):
            summaries.add(index)
        else:
            texts_of_cases.add(text)
    return summaries


def _may_be_summary(body: Body, index: int) -> bool:
    """For a row at either end of the table."""
    if body.caption_kind(index) in (CaptionKind.TERM, CaptionKind.EVERYDAY):
        is_unique = body.caption_counts[body.captions[index]] == 1
        if is_unique or body.caption_stands_out(index):
            return True
    if body.is_footer(index) or body.is_sparse_afterword(index):
        return True
    return _may_be_limit(body, index) or body.is_computed(index)


def _is_surely_summary(body: Body, index: int) -> bool:
    """For a row at either end of the table, with no other such row to back it up."""
    if body.caption_kind(index) is CaptionKind.TERM or body.caption_stands_out(index):
        return True
    return body.is_footer(index) or body.is_computed(index)


def _may_be_limit(body: Body, index: int) -> bool:
    """Whether it has a word in place of a serial number, a gap, and unusual numbers."""
    first = next((cell for cell in body.rows[index] if not is_missing(cell)), "")
    if not (first and body.stands_out(index, first) and body.has_gap(index)):
        return False
    # A word such as "max" needs one number outside the cases' range, and any other word all.
    distances = body.distances_outside(index)
    if first in body.kinds:
        return max(distances, default=0) > 0
    return min(distances, default=0) > 0


def _has_decision(
    body: Body, index: int, label_column: int, is_class: Callable[[Cell], bool]
) -> bool:
    """Whether a row that looks like a summary has a label, and so is a case after all."""
    label = cell_at(body.rows[index], label_column)
    if is_class(label):
        # But the maximum of the classes 0 and 1 is a class too.
        return not (is_number(label) and body.is_computed(index))
    # Any other word may be a rare class, but "7 fail" is a count.
    if is_missing(label) or DIGIT.search(text_of(label)) or label in body.kinds:
        return False
    if body.caption_kind(index) is CaptionKind.TERM:
        return False
    return not (body.is_footer(index) or body.is_computed(index))

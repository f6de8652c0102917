"""A table whose rows a clone has decided."""

from collections.abc import Callable

from cgan.base.arrays import Floats, Mask
from cgan.evidence.recorded import Clone
from cgan.messages.cases import Score
from cgan.messages.files import FileOptions
from cgan.tables.cells import rows_named
from cgan.tables.finding.cases import SKIPPED
from cgan.tables.predicted import files, scoring, text
from cgan.tables.predicted.added import added_columns
from cgan.tables.predicted.own_formulas import OwnFormulas
from cgan.tables.predicted.recorded import recorded_decisions
from cgan.tables.reading.bounds import onto_bounds
from cgan.tables.reading.columns import with_checked_columns
from cgan.tables.reading.equalities import before_rounding
from cgan.tables.reading.readings import Records
from cgan.tables.table import Table

Learnt = Callable[[Floats], Mask | None]
"""Which of these cases, [cases, features], the clone has learnt; None if that cannot be told."""


class PredictedFile:
    """Rows that are out of range, unanswered or not scored get notes in the records.

    Args:
        table: From `records.to_predict`.
        records: Likewise, and at least one.

    Attributes:
        unanswered: The numbers of the rows whose features could not be read.
    """

    def __init__(self, clone: Clone, table: Table, records: Records) -> None:
        self._clone = clone
        self._table = table
        self._records = records
        self._mark = text.decimal_mark(table, records.decimal_marks)
        self._formulas = OwnFormulas.of(table, records, clone.space, clone.output)

        space = clone.space
        self._as_imported, _ = before_rounding(space, onto_bounds(space, records.numbers)[0])
        is_within = space.contains(records.numbers)
        in_range = is_within | space.contains(self._as_imported)
        rounded = "Taken as in range, since only rounding breaks an equality or a bound"
        records.note_rows(rounded, in_range & ~is_within)
        records.note_rows("Out of range, so the prediction is a guess", ~in_range)

        self.unanswered = sorted(records.reasons)
        if self.unanswered:
            records.notes.append(f"No prediction for {rows_named(self.unanswered)}")
        reasons = {row: ": ".join(filter(None, reason)) for row, reason in records.reasons.items()}
        reasons |= {row: reason for row, reason in table.left_out.items() if reason == SKIPPED}
        estimates = clone.estimates(records.numbers)
        self._added = added_columns(
            table, clone.output, records.row_numbers, estimates, in_range, reasons
        )

    def as_it_came(self, data: bytes, name: str) -> files.Returned:
        """The uploaded file, which had this `data` and `name`, with the columns added."""
        return files.returned(data, name, self._table, self._added, self._mark, self._formulas)

    def as_csv(self) -> str:
        """Every row and cell, in standard quoting, so that none would run in a spreadsheet."""
        return text.as_csv(self._table, self._added, self._mark, self._formulas)

    def score(self, options: FileOptions, learnt: Learnt | None) -> Score | None:
        """The agreement with the file's recorded decisions; None if it has none.

        Args:
            learnt: None for someone who may not know which cases the clone has learnt.
        """
        clone = self._clone
        options = with_checked_columns(options, clone.space, clone.output)
        recorded = recorded_decisions(self._table, self._records, clone.output, options)
        if not recorded or not recorded.decisions:
            return None
        is_learnt = learnt(self._as_imported) if learnt else None
        return scoring.score(clone, self._records, recorded, is_learnt, is_withheld=not learnt)

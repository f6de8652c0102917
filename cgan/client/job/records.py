"""A job's past records."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cgan.client.encoding import (
    row_fields,
    upload,
    without_none,
)
from cgan.client.job.base import BaseJob
from cgan.messages.imports import Import, RemovedRows


class RecordCalls(BaseJob):
    def add_rows(self, cases: Iterable[Mapping[str, Any]], dry_run: bool = False) -> Import:
        """Give the job real cases. They cost no budget.

        Args:
            cases: A value for each feature. A case that also has a `label` key, or one for each
                output, is learnt from.
            dry_run: Only check them, and list what is wrong in the result's `problems`.

        Returns:
            Counts of the rows, a preview, and `notes` on what was chosen or changed.

        Raises:
            ServiceError: 422 if any row has a problem, unless in a dry run. Nothing is stored.
        """
        body = {"rows": [row_fields(case, self._output) for case in cases]}
        return Import(**self._json("POST", "/rows", body, params={"dry_run": dry_run}))

    def import_file(
        self,
        path: str | Path,
        dry_run: bool = False,
        hold_back: float | None = None,
        **options: Any,
    ) -> Import:
        """Give the job the real cases in a file. The result and errors are those of `add_rows`.

        Args:
            path: A CSV or XLSX file with a column for each feature and, optionally, for `label`
                or each output.
            dry_run: Only check the file.
            hold_back: The share of its cases, from 0 to 1, to keep for tests and not to learn.
            **options: How to read it: `columns`, `sheet`, `header_row`, `encoding`, `decimal`.
        """
        params = without_none(dry_run=dry_run, hold_back=hold_back)
        return Import(**self._json("POST", "/rows", params=params, **upload(path, options)))

    def remove_rows(self) -> int:
        """Remove every imported row, and return how many. The clone is trained afresh."""
        return RemovedRows(**self._json("DELETE", "/rows")).removed

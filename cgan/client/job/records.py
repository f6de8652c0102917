"""A job's past records: importing them, and what they say of the clone and the donor."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cgan.base.errors import ServiceError
from cgan.client.base import FILE_TIMEOUT
from cgan.client.encoding import path_segment, row_fields, without_none
from cgan.client.job.base import BaseJob
from cgan.client.uploads import upload
from cgan.messages.imports import Import, ImportInfo, RemovedRows
from cgan.messages.log import CheckReceipt, LogReport

DISAGREEMENTS_PER_REQUEST = 100


class BadRowsError(ServiceError):
    """An import was refused for some of its rows, and nothing was stored."""

    @property
    def result(self) -> Import:
        """As of a dry run: the `problems`, and in `widen` the change that would admit more rows."""
        return Import(**self.problem)


class RecordCalls(BaseJob):
    def add_rows(
        self,
        cases: Iterable[Mapping[str, Any]],
        dry_run: bool = False,
        *,
        hold_back: float | None = None,
        skip_bad: bool = False,
        replaces: str | None = None,
        name: str | None = None,
    ) -> Import:
        """Give the job real cases. They cost no budget.

        Args:
            cases: A value for each feature. A case that also has a `label` key, or one for each
                output, is learnt from.
            dry_run: Only check them, and list what is wrong in the result's `problems`.
            hold_back: The share of the cases, from 0 to 1, to score the clone on and not to learn.
            skip_bad: Store the rows that have no problem, and list the others.
            replaces: The id of an import that is removed in the same step.
            name: Under which `imports` lists this one.

        Returns:
            The import's `id`, counts of the rows, a preview, and `notes` on what was chosen.

        Raises:
            BadRowsError: If any row has a problem, unless in a dry run or with `skip_bad`.
        """
        body = {"rows": [row_fields(case, self._output) for case in cases]}
        params = without_none(hold_back=hold_back, skip_bad=skip_bad, replaces=replaces, name=name)
        return self._import(dry_run, params, body=body, timeout=FILE_TIMEOUT)

    def import_file(
        self,
        path: str | Path,
        dry_run: bool = False,
        hold_back: float | None = None,
        *,
        skip_bad: bool = False,
        replaces: str | None = None,
        name: str | None = None,
        **options: Any,
    ) -> Import:
        """Give the job the real cases in a file. The rest is as for `add_rows`.

        Args:
            path: A text table or a workbook, with a column for each feature and, optionally, for
                `label` or each output.
            **options: Fields of `FileOptions`, such as `columns`, `sheet` or `decimal`.

        Raises:
            ServiceError: 422 with `choices`, if the file can be read in several ways.
        """
        params = without_none(hold_back=hold_back, skip_bad=skip_bad, replaces=replaces, name=name)
        with upload(path, options) as form:
            return self._import(dry_run, params, **form)

    def imports(self) -> list[ImportInfo]:
        """The job's imports, with their counts of labelled, held-back and skipped rows."""
        return [ImportInfo(**one) for one in self._json("GET", "/imports")]

    def remove_import(self, import_id: str) -> int:
        """Remove one import's rows, and return how many. The clone forgets them."""
        return self._remove(f"/imports/{path_segment(import_id)}", repeatable=False)

    def remove_rows(self) -> int:
        """Remove every imported row, and return how many. The clone forgets them."""
        return self._remove("/rows", repeatable=True)

    def log(self, rows: int = 100) -> LogReport:
        """How the clone agrees with held-back recorded decisions, and where the donor does not.

        Args:
            rows: The most to list, in `donor.rows`, of those that the donor decides otherwise.
        """
        report = self._log_page(0, rows)
        listed = report.donor.rows
        while len(listed) < min(rows, report.donor.differing):
            if not (more := self._log_page(len(listed), rows - len(listed)).donor.rows):
                break
            listed += more
        return report

    def check_log(self, count: int = 50) -> CheckReceipt:
        """Put labelled rows, drawn at random, to the donor. It must then answer, as with `run`.

        Raises:
            ServiceError: 409 if the budget has no room, a test is running, or no row is left.
        """
        return CheckReceipt(**self._json("POST", "/log/checks", {"count": count}, repeatable=False))

    def _import(self, dry_run: bool, params: dict[str, object], **request: Any) -> Import:
        params |= {"dry_run": dry_run}
        try:
            # It may be retried: the same rows again add nothing, and a replaced import keeps its id.
            return Import(**self._json("POST", "/rows", params=params, **request))
        except ServiceError as error:
            if "preview" not in error.problem:
                raise
            details = (error.status, error.fields, error.choices, error.problem)
            raise BadRowsError(str(error), *details) from None

    def _remove(self, path: str, repeatable: bool) -> int:
        reply = self._json("DELETE", path, repeatable=repeatable, timeout=FILE_TIMEOUT)
        return RemovedRows(**reply).removed

    def _log_page(self, offset: int, rows: int) -> LogReport:
        params = {"offset": offset, "limit": min(rows, DISAGREEMENTS_PER_REQUEST)}
        return LogReport(**self._json("GET", "/log", params=params, timeout=FILE_TIMEOUT))

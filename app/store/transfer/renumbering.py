"""Serial ids are shared by all jobs of a database, so an arriving job's rows get new ones.

They keep their order, which is that of the ledger, the audit's draws and a test's cases.
"""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Column, Connection, Table, func, select

from app.store.core.copying import Page
from app.store.core.job_state import Cursors
from app.store.transfer import contents


class _Ids:
    """One table's ids as they were and as they are, both rising. Far smaller than a dict."""

    def __init__(self) -> None:
        self.old = array("q")
        self.new = array("q")

    def __contains__(self, old_id: int) -> bool:
        place = bisect_right(self.old, old_id)
        return place > 0 and self.old[place - 1] == old_id

    def latest_through(self, old_id: int) -> int:
        """The new id of this row or, if it is gone, of the last before it; 0 if there is none."""
        place = bisect_right(self.old, old_id)
        return self.new[place - 1] if place else 0


class Renumbering:
    def __init__(self) -> None:
        self._ids: dict[str, _Ids] = defaultdict(_Ids)

    def apply(self, writer: Connection, table: Table, page: Page) -> None:
        """Change a page that is about to be inserted, in the same transaction. Pages come in order."""
        references = contents.references(table)
        if (serial := table.autoincrement_column) is not None:
            ids = self._ids[table.name]
            ids.old.extend(row[serial.name] for row in page)
            ids.new.extend(_free_ids(writer, serial, len(page)))
            references[serial.name] = serial
        for name, target in references.items():
            if target is target.table.autoincrement_column:
                ids = self._ids[target.table.name]
                for row in page:
                    if row[name] is not None:
                        row[name] = ids.latest_through(row[name])

    def cursors(self, old: Cursors) -> Cursors:
        cases = self._ids["cases"]
        slips = tuple(cases.latest_through(one) for one in old.suspected_slips if one in cases)
        learnt_through = self._ids["training_examples"].latest_through(old.learnt_through)
        # Leases travel as lapsed, so nobody holds a query.
        return replace(old, learnt_through=learnt_through, suspected_slips=slips, holders=())


def _free_ids(writer: Connection, serial: Column[int], count: int) -> Sequence[int]:
    if writer.dialect.name == "postgresql":
        following = func.nextval(func.pg_get_serial_sequence(serial.table.name, serial.name))
        return sorted(writer.scalars(select(following).select_from(func.generate_series(1, count))))
    highest = writer.scalar(select(func.max(serial))) or 0  # SQLite has one writer at a time.
    return range(highest + 1, highest + 1 + count)

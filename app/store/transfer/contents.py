"""What belongs to a job, what of it travels, and where its rows name each other.

It follows from the tables and their foreign keys. Only what those do not show is listed here.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, Connection, Table

from app.store.core import copying
from app.store.core.copying import Page
from app.store.core.deletion import of_job
from app.store.core.tables import Base

JOBS = Base.metadata.tables["jobs"]

SECRET_TABLES = ("tokens", "sign_outs")
TABLES = [table for table in Base.metadata.sorted_tables if table.name not in SECRET_TABLES]
"""Each after those that it refers to."""

LOCAL_VALUES: dict[str, dict[str, Any]] = {
    "jobs": {"attempts": 0, "due_at": 0.0, "queued_at": 0.0, "opened_at": 0.0},
    "queries": {"holder": None},
    "release_orders": {"attempts": 0},
    # No worker's step has this number, so none takes a learner that it kept for this one.
    "checkpoints": {"step": 0},
}
"""What is put in place of the values that mean nothing on another installation."""

EXPIRY = "_until"
"""How the column of a lock's or a lease's end is named. All of them travel as lapsed."""
LONG_AGO = 1.0  # Not 0, which says that there is nothing for anyone to take over.

LOOSE_REFERENCES = {
    "answers": {"supersedes": "answers"},
    "training_examples": {"query_id": "queries"},
    "acceptance_cases": {"query_id": "queries"},
}
"""The columns that hold a row's id without a foreign key, and the table of that row."""


def references(table: Table) -> dict[str, Column[Any]]:
    """For each column that holds the id of another row, the column of that id."""
    declared = {key.parent.name: key.column for key in table.foreign_keys}
    loose = LOOSE_REFERENCES.get(table.name, {})
    return declared | {name: Base.metadata.tables[other].c.id for name, other in loose.items()}


def pages(reader: Connection, table: Table, job_id: str) -> Iterator[Page]:
    """The job's rows in this table, as they travel."""
    local = LOCAL_VALUES.get(table.name, {})
    expiries = [column.name for column in table.columns if column.name.endswith(EXPIRY)]
    for page in copying.pages(reader, table, of_job(table, job_id)):
        for row in page:
            row.update(local)
            for name in expiries:
                row[name] = min(row[name], LONG_AGO)
        yield page

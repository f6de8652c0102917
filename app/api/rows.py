"""Giving a job real cases."""

from app.api import guard
from app.api.context import TheDatabase
from app.store import jobs, rows
from cgan import labels
from cgan.errors import InputError
from cgan.messages.cases import Import, Rows

PREVIEW = 20

router = guard.router("rows", guard.TableRoute)


@router.post("/jobs/{job_id}/rows")
def add_rows(job_id: str, given: Rows, database: TheDatabase, dry_run: bool = False) -> Import:
    """Real cases, labelled or not. Questions are then kept near them."""
    with database.reading() as session:
        description = jobs.describe(jobs.get(session, job_id))
    space = description.space
    numbers = space.numbers(row.case for row in given.rows)
    for index, (row, inside) in enumerate(zip(given.rows, space.contains(numbers), strict=True)):
        if not inside:
            raise InputError("is out of bounds or breaks a constraint", "rows", index, "case")
        if row.label is not None:
            labels.probabilities(row.label, description.classes)
    added, found = (
        0,
        list(zip(space.cases(numbers), (row.label for row in given.rows), strict=True)),
    )
    if not dry_run:
        with database.writing() as session:
            added = rows.add(session, jobs.get(session, job_id, lock=True), found)
    return Import(rows=len(found), added=added, preview=given.rows[:PREVIEW], problems=[])

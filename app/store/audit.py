"""The audit: random cases that measure the clone, and that the learner never sees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from sqlalchemy import ColumnElement, and_, func, select, true

from app.store import cases, jobs, lessons
from app.store.database import Session
from app.store.tables import Case, Draw, Job, Query, RealRow
from cgan import space

SAME_CASE = 0.001  # Of each feature's range, as a file may have rounded the numbers.


@dataclass(frozen=True)
class Verdicts:
    """The donor's blind answers. Cases that it called impossible are outside the population."""

    cases: list[space.Case]
    labels: list[str]
    skipped: int


def drawn(session: Session, job: Job) -> tuple[int, int]:
    """How many draws there are, and how many of them have or await a class."""
    live = func.count().filter(Query.state.not_in(("skipped", "cancelled")))
    total, alive = session.execute(
        select(func.count(), live).join_from(Draw, Query).where(_present(job))
    ).one()
    return total, alive


def owed(job: Job, queries: int, alive: int) -> int:
    """The draws still due, once the job has this many answered and open queries."""
    share = 0 if job.census else job.description["audit_share"]
    return max(0, math.floor(share * (queries - job.test_labels) + 1e-9) - alive)


def verdicts(session: Session, job: Job, latest: int | None) -> Verdicts:
    """Of the `latest` draws; in a census, the first answer to every case, or else its record."""
    columns = (
        select(Case.values, Query.blind).join_from(Query, Case).where(Query.blind.is_not(None))
    )
    if person := job.description["clone_of"]:
        columns = columns.where(Query.author == person)
    if job.census:
        asked = columns.add_columns(Case.id).where(Query.job_id == job.id, Query.trains)
        found = {row.id: row[:2] for row in session.execute(asked.order_by(Query.rank.desc()))}
        given = select(Case.id, Case.values, RealRow.label).join_from(RealRow, Case)
        given = given.where(
            RealRow.job_id == job.id, RealRow.label.is_not(None), ~RealRow.held_back
        )
        recorded = {
            id_: (values, {"label": label}) for id_, values, label in session.execute(given)
        }
        rows = list((recorded | found).values())
    else:
        draws = columns.join(Draw).where(_present(job)).order_by(Draw.id.desc()).limit(latest)
        rows = [row[:2] for row in session.execute(draws)]
    answered = [(values, said["label"]) for values, said in rows if "label" in said]
    return Verdicts(
        [cases.named(job, values) for values, _ in answered],
        [label for _, label in answered],
        sum(said.get("skip", "impossible") != "impossible" for _, said in rows),
    )


def restart(session: Session, job: Job) -> None:
    """Begin a new audit, and void any step under way. Every answer stays."""
    job.audit += 1
    job.fence, job.claimed_until, job.attempts = job.fence + 1, 0, 0
    job.summary = job.summary | {"fidelity": None, "curve": []}
    for query in jobs.open_queries(session, job):
        if query.purpose == "audit":
            query.state = "cancelled"


def keep_independent(session: Session, job: Job, imported: Sequence[space.Case]) -> None:
    """Start afresh if the clone is about to learn the audit's own cases, as from an export."""
    statement = select(Case.values).join_from(Draw, Query).join(Case).where(_present(job))
    draws = [cases.named(job, values) for values in session.scalars(statement)]
    if not (draws and imported):
        return
    job_space = jobs.describe(job).space
    audited, given = (job_space.to_unit(job_space.numbers(some)) for some in (draws, imported))
    gaps, _ = KDTree(audited).query(given, p=math.inf, distance_upper_bound=SAME_CASE)
    if np.min(gaps) < SAME_CASE:
        restart(session, job)


def affords_census(session: Session, job: Job, size: int) -> bool:
    """Whether what is left of the budget covers every one of `size` cases not yet asked."""
    paid = and_(Query.job_id == job.id, Query.state.in_(("leased", "answered")))
    person = job.description["clone_of"]
    theirs = func.coalesce(Query.author, person) == person if person else true()
    distinct = func.count(Query.case_id.distinct()).filter(theirs, Query.purpose != "test")
    wasted = session.scalar(select(func.count() - distinct).where(paid))
    return bool(size + (wasted or 0) <= job.description["budget"])


def begin_census(session: Session, job: Job) -> None:
    """From now on every answer trains, so the draws can no longer speak for the clone."""
    job.census = True
    job.audit += 1
    for query in session.scalars(
        select(Query).where(Query.job_id == job.id, Query.purpose == "audit", ~Query.trains)
    ).all():
        if query.state == "ready":
            query.state = "cancelled"
        query.trains = True
        lessons.teach(session, job, query)


def _present(job: Job) -> ColumnElement[bool]:
    return and_(Draw.job_id == job.id, Draw.audit == job.audit)

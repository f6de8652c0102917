"""The audit: random cases that measure the clone. Each is asked afresh, and none is learnt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, func, or_, select, true

from app.store import cases, jobs, lessons
from app.store.database import Session
from app.store.tables import Case, Draw, Job, Query
from cgan import space
from cgan.evidence.census import Census, Response
from cgan.evidence.leakage import leaks
from cgan.schema.labels import Skip, likeliest


@dataclass(frozen=True)
class Verdicts:
    """The donor's blind answers. Cases that it called impossible are outside the population."""

    cases: list[space.Case]
    classes: list[list[str]]
    """For each case, those that agree with its answer: two if it was "between" them."""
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
    share = job.description["audit_share"]
    return max(0, math.floor(share * (queries - job.test_labels) + 1e-9) - alive)


def verdicts(session: Session, job: Job, latest: int | None = None) -> Verdicts:
    """Of the `latest` draws, newest first. One that was put off counts as skipped until it is answered."""
    statement = (
        select(Case.values, Query.blind)
        .join_from(Draw, Query)
        .join(Case)
        .where(
            _present(job), _the_donors(job), Query.blind.is_not(None) | (Query.postponements > 0)
        )
    )
    decided, classes, skipped = [], [], 0
    for values, said in session.execute(statement.order_by(Draw.id.desc()).limit(latest)):
        answer = lessons.as_evidence(said)
        if isinstance(answer, Skip):
            skipped += answer.reason != "impossible"
        else:
            decided.append(cases.named(job, values))
            classes.append(likeliest(answer))
    return Verdicts(decided, classes, skipped)


def census(session: Session, job: Job, job_space: space.Space) -> Census | None:
    """What the donor has said since the audit began, if the space's cases can be listed."""
    listing, weights = job_space.listing, job_space.listing_weights
    if listing is None or weights is None:
        return None
    replaceable = and_(Query.state == "ready", Query.trains)
    impossible = Query.blind["skip"].as_string() == "impossible"
    rows = session.execute(
        select(Case.values, Query.blind, Query.trains)
        .join_from(Query, Case)
        .where(Query.job_id == job.id, Query.state != "cancelled", ~replaceable, _the_donors(job))
        .where(or_(Query.audit == job.audit, impossible))
    ).all()
    numbers = job_space.numbers(cases.named(job, values) for values, _, _ in rows)
    responses = (
        Response(case, lessons.as_evidence(said) if said else None, trains)
        for case, (_, said, trains) in zip(numbers, rows, strict=True)
    )
    return Census(listing, weights, responses)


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
    if leaks(job_space, job_space.numbers(draws), job_space.numbers(imported)):
        restart(session, job)


def _present(job: Job) -> ColumnElement[bool]:
    return and_(Draw.job_id == job.id, Draw.audit == job.audit)


def _the_donors(job: Job) -> ColumnElement[bool]:
    """Queries whose answer, given or to come, is from someone who is cloned."""
    person = job.description["clone_of"]
    return func.coalesce(Query.author, Query.only_for, person) == person if person else true()

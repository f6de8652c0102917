"""Tests of releases: their fixed cases, the queries that ask them, and the donor's answers."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, and_, exists, func, insert, select, union, update

from app.store import cases, jobs
from app.store.database import Session, now
from app.store.errors import ConflictError, NotFoundError
from app.store.tables import Case, Job, Query, RealRow, Said, Trial, TrialCase, new_id
from cgan import space
from cgan.description import MAX_BUDGET
from cgan.errors import InputError
from cgan.evidence.verdict import Findings, Group
from cgan.messages.releases import TestInfo, TestPlan


def listed(session: Session, job: Job) -> list[TestInfo]:
    statement = select(Trial).where(Trial.job_id == job.id).order_by(Trial.number)
    return [info(trial) for trial in session.scalars(statement)]


def get(session: Session, job: Job, number: int) -> Trial:
    if not (trial := session.get(Trial, (job.id, number))):
        raise NotFoundError("there is no such test", "number")
    return trial


def info(trial: Trial) -> TestInfo:
    moment = datetime.fromtimestamp(trial.created_at, UTC)
    return TestInfo(**trial.plan, purpose=trial.purpose, created_at=moment, verdict=trial.verdict)


def next_number(session: Session, job: Job) -> int:
    if job.trial:
        raise ConflictError(f"test {job.trial} is still running; wait for it, or stop it")
    return 1 + (session.scalar(select(func.max(Trial.number)).where(Trial.job_id == job.id)) or 0)


def trained_digests(session: Session, job: Job) -> set[bytes]:
    """Of every case that any version of the clone may have learnt."""
    asked = select(Query.case_id).where(
        Query.job_id == job.id, Query.trains, Query.said.is_not(None)
    )
    given = select(RealRow.case_id).where(RealRow.job_id == job.id, ~RealRow.held_back)
    return set(session.scalars(select(Case.digest).where(Case.id.in_(union(asked, given)))))


def held_back(session: Session, job: Job) -> list[space.Case]:
    """The held-back rows that no test has used."""
    unused = ~exists().where(TrialCase.case_id == Case.id)
    statement = (
        select(Case.values)
        .join_from(RealRow, Case)
        .where(RealRow.job_id == job.id, RealRow.held_back, unused)
    )
    return [cases.named(job, values) for values in session.scalars(statement.order_by(RealRow.id))]


def start(
    session: Session,
    job: Job,
    plan: TestPlan,
    purpose: str,
    drawn: Sequence[tuple[Group, space.Case]],
) -> Trial:
    """A release's test raises the budget by its own size; a target's is paid from the budget."""
    if plan.number != next_number(session, job):
        raise ConflictError("another test began meanwhile; try again")
    if purpose == "release":
        if (budget := job.description["budget"] + len(drawn)) > MAX_BUDGET:
            raise InputError(f"would take the budget above {MAX_BUDGET:,}", "cases")
        job.description = job.description | {"budget": budget}
    trial = Trial(
        job_id=job.id,
        number=plan.number,
        purpose=purpose,
        plan=plan.model_dump(mode="json"),
        created_at=now(session),
    )
    session.add(trial)
    case_ids = cases.store(session, job, [case for _, case in drawn])
    records = [
        {"job_id": job.id, "trial": plan.number, "group": group, "case_id": id_}
        for (group, _), id_ in zip(drawn, case_ids, strict=True)
    ]
    session.connection().execute(insert(TrialCase), records)
    job.trial = plan.number
    jobs.want(session, job)
    return trial


def ask(session: Session, job: Job, most: int) -> bool:
    """Have up to `most` of the test's queries ready. Gives whether any is still to be answered."""
    waiting = jobs.open_queries(session, job)
    for query in waiting:
        if query.state == "ready" and query.purpose != "test":
            query.state = "cancelled"
    waiting = [query for query in waiting if query.state != "cancelled"]
    room = job.description["budget"] - job.answered - len(waiting)
    count = max(0, min(room, most - sum(query.state == "ready" for query in waiting)))
    unasked = select(TrialCase).where(_running(job), TrialCase.query_id.is_(None))
    entries = session.scalars(unasked.order_by(TrialCase.id).limit(count + 1)).all()
    for entry in entries[:count]:
        job.ranks, entry.query_id = job.ranks + 1, new_id()
        query = Query(id=entry.query_id, job_id=job.id, case_id=entry.case_id, rank=job.ranks)
        query.purpose, query.origin, query.trains, query.audit = "test", "test", False, job.audit
        session.add(query)
    others_may_free_room = bool(entries and waiting)
    return (
        bool(entries[:count]) or others_may_free_room or any(q.purpose == "test" for q in waiting)
    )


def answers(session: Session, job: Job) -> Iterable[tuple[Group, space.Case, Said | None]]:
    """Each of the running test's cases, with its blind answer if it has one."""
    statement = (
        select(TrialCase.group, Case.values, Query.blind)
        .join_from(TrialCase, Case)
        .outerjoin(Query, Query.id == TrialCase.query_id)
        .where(_running(job))
    )
    return [
        (group, cases.named(job, values), said)
        for group, values, said in session.execute(statement)
    ]


def stop(session: Session, job: Job) -> None:
    """Ask no more. The test stays on record, and its unanswered cases count as undecided."""
    session.execute(
        update(TrialCase).where(_running(job), TrialCase.query_id.is_(None)).values(query_id="")
    )
    for query in jobs.open_queries(session, job):
        if query.purpose == "test":
            query.state = "cancelled"
    jobs.want(session, job)


def conclude(session: Session, job: Job, findings: Findings) -> None:
    trial = get(session, job, job.trial or 0)
    trial.verdict, trial.findings, job.trial = (
        findings.verdict,
        findings.model_dump(mode="json"),
        None,
    )
    if trial.purpose == "release":
        planned: Mapping[str, int] = trial.plan["cases"]
        unspent = sum(planned.values()) - sum(
            group.agreement.of for group in findings.groups.values()
        )
        needed = job.answered + len(jobs.open_queries(session, job))
        job.description = job.description | {
            "budget": max(job.description["budget"] - unspent, needed, 1)
        }
    else:
        job.summary = job.summary | {"attempted_at": job.answered}
        job.reached_target = (
            findings.verdict == "pass"
            and job.description["target"] == trial.plan["criteria"]["least_agreement"]
        )
        for query in jobs.open_queries(session, job) if job.reached_target else ():
            query.state = "cancelled"
    jobs.want(session, job)


def _running(job: Job) -> ColumnElement[bool]:
    return and_(TrialCase.job_id == job.id, TrialCase.trial == job.trial)

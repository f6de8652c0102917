"""Tests of releases: their fixed cases, the queries that ask them, and the donor's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, and_, exists, func, insert, select, update

from app.store import cases, clones, history, jobs
from app.store.database import Session, now
from app.store.errors import ConflictError, NotFoundError
from app.store.tables import (
    OWNER,
    Answer,
    Case,
    Job,
    Query,
    RealRow,
    Said,
    Trial,
    TrialCase,
    new_id,
)
from cgan import space
from cgan.base.errors import InputError
from cgan.evidence.history import TestRecord
from cgan.evidence.scope import Scope
from cgan.evidence.verdict import Findings, Group, survives
from cgan.messages.releases import TestInfo, TestPlan
from cgan.schema.description import MAX_BUDGET

MAX_REASONS = 3  # In a headline; the report has all.


@dataclass(frozen=True)
class Draft:
    """A test that is planned and drawn, but not started."""

    plan: TestPlan
    scope: Scope
    revision: int
    drawn: Sequence[tuple[Group, space.Case]]


def listed(session: Session, job: Job) -> list[TestInfo]:
    statement = select(Trial).where(Trial.job_id == job.id).order_by(Trial.number)
    return [info(job, trial) for trial in session.scalars(statement)]


def get(session: Session, job: Job, number: int) -> Trial:
    if not (trial := session.get(Trial, (job.id, number))):
        raise NotFoundError("there is no such test", "number")
    return trial


def info(job: Job, trial: Trial) -> TestInfo:
    past = history.of(job)
    overtaken = [
        r for test in past.tests if test.number == trial.number for r in past.overtaken(test)
    ]
    return TestInfo(
        **trial.plan,
        purpose=trial.purpose,
        created_at=datetime.fromtimestamp(trial.created_at, UTC),
        ended_at=datetime.fromtimestamp(trial.ended_at, UTC) if trial.ended_at else None,
        verdict=trial.verdict,
        stopped=trial.stopped,
        withdrawn=trial.withdrawn,
        superseded=overtaken,
    )


def next_number(session: Session, job: Job) -> int:
    if job.trial:
        raise ConflictError(f"test {job.trial} is still running; wait for it, or stop it")
    return 1 + (session.scalar(select(func.max(Trial.number)).where(Trial.job_id == job.id)) or 0)


def held_back(session: Session, job: Job) -> list[space.Case]:
    """The held-back rows that the donor has not been asked in a test."""
    unused = ~exists().where(
        Query.case_id == Case.id, Query.purpose == "test", Query.said.is_not(None)
    )
    statement = (
        select(Case.values)
        .join_from(RealRow, Case)
        .where(RealRow.job_id == job.id, RealRow.held_back, unused)
    )
    return [cases.named(job, values) for values in session.scalars(statement.order_by(RealRow.id))]


def start(session: Session, job: Job, draft: Draft, purpose: str) -> None:
    """A release's test raises the budget by its own size; a target's is paid from the budget."""
    plan, drawn = draft.plan, draft.drawn
    if plan.number != next_number(session, job) or draft.revision != job.revision:
        raise ConflictError("the job changed, or another test began, meanwhile; try again")
    if purpose == "release":
        if job.description["budget"] + len(drawn) > MAX_BUDGET:
            raise InputError(f"would take the budget above {MAX_BUDGET:,}", "cases")
        _add_to_budget(job, len(drawn))
    trial = Trial(
        job_id=job.id,
        number=plan.number,
        purpose=purpose,
        plan=plan.model_dump(mode="json"),
        scope=draft.scope.model_dump(mode="json"),
        revision=job.revision,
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


def answers(session: Session, job: Job) -> list[tuple[Group, space.Case, Said | None]]:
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
    trial.verdict = findings.verdict
    trial.findings = findings.model_dump(mode="json")
    trial.ended_at = now(session)
    trial.stopped = any(said is None for _, _, said in answers(session, job))
    job.trial = None
    stands = trial.revision == job.revision and not trial.withdrawn
    if not trial.withdrawn:
        _record(session, job, trial, findings)
    if trial.purpose == "release":
        planned: Mapping[str, int] = trial.plan["cases"]
        spent = sum(group.agreement.of for group in findings.groups.values())
        needed = max(job.answered + len(jobs.open_queries(session, job)), 1)
        _add_to_budget(job, -min(sum(planned.values()) - spent, job.description["budget"] - needed))
    else:
        job.summary = job.summary | {"attempted_at": job.answered}
        same_target = job.description["target"] == trial.plan["criteria"]["least_agreement"]
        job.reached_target = findings.verdict == "pass" and same_target and stands
        for query in jobs.open_queries(session, job) if job.reached_target else ():
            query.state = "cancelled"
    jobs.want(session, job)


def corrections(session: Session, trial: Trial) -> int:
    """How many of its answers their labellers have changed since it ended."""
    changed = (
        select(func.count(Query.id.distinct()))
        .join_from(TrialCase, Query, Query.id == TrialCase.query_id)
        .join(Answer)
        .where(TrialCase.job_id == trial.job_id, TrialCase.trial == trial.number, Query.corrected)
        .where(Answer.counts, Answer.supersedes.is_not(None), Answer.author != OWNER)
        .where(Answer.created_at > trial.ended_at)
    )
    return session.scalar(changed) or 0


def reconsider(session: Session, job: Job, query_id: str) -> None:
    """After a correction: withdraw a pass that may have rested on the answers as they were."""
    entry = select(TrialCase.trial).where(
        TrialCase.job_id == job.id, TrialCase.query_id == query_id
    )
    if session.get_one(Query, query_id).purpose != "test":
        return
    trial = get(session, job, session.scalars(entry).one())
    if trial.verdict != "pass" or trial.withdrawn or trial.findings is None:
        return
    count = corrections(session, trial)
    if count and not survives(Findings(**trial.findings), trial.plan["alpha"], count):
        trial.withdrawn = "labellers have since corrected answers on which it may have rested"
        history.remove(job, trial.number)
        if trial.purpose == "target":
            job.reached_target = False


def _record(session: Session, job: Job, trial: Trial, findings: Findings) -> None:
    rate = findings.groups["uniform"].agreement
    if not rate.of:
        return
    test = TestRecord(
        number=trial.number,
        release=trial.plan["release"],
        verdict=findings.verdict,
        least_agreement=trial.plan["criteria"]["least_agreement"],
        agreeing=rate.count,
        cases=rate.of,
        remarks=[*findings.reasons, *findings.caveats][:MAX_REASONS],
        left_out=trial.plan.get("left_out", [])[:MAX_REASONS],
        version=clones.release(session, job, trial.plan["release"]).version,
        revision=trial.revision,
    )
    history.add(job, test)


def _add_to_budget(job: Job, answers: int) -> None:
    job.description = job.description | {"budget": job.description["budget"] + answers}
    job.test_budget = max(0, job.test_budget + answers)


def _running(job: Job) -> ColumnElement[bool]:
    return and_(TrialCase.job_id == job.id, TrialCase.trial == job.trial)

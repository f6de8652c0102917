"""Turns a step's questions and audit draws into queries, within the budget as it is now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from sqlalchemy import delete, exists, select

from app.store import cases, jobs, lessons
from app.store.database import Session, chunks
from app.store.tables import (
    OPEN,
    Case,
    Draw,
    Job,
    Lesson,
    Purpose,
    Query,
    RealRow,
    TrialCase,
    new_id,
)
from cgan import space


@dataclass(frozen=True)
class Batch:
    questions: Sequence[tuple[space.Case, str]] = field(default_factory=list)
    """Each with its origin."""
    draws: Sequence[space.Case] = field(default_factory=list)
    repeats: Sequence[space.Case] = field(default_factory=list)
    """Cases that are asked only to see whether the donor repeats itself."""

    def __bool__(self) -> bool:
        return bool(self.questions or self.draws or self.repeats)


def replaceable(waiting: list[Query]) -> list[Query]:
    """The learner's questions that were never leased. No audit case is ever replaced."""
    return [query for query in waiting if query.state == "ready" and query.trains]


def replace(session: Session, job: Job, batch: Batch) -> None:
    """Put the batch in place of the replaceable queries."""
    _discard(session, replaceable(jobs.open_queries(session, job)))
    waiting = jobs.open_queries(session, job)
    room = job.description["budget"] - job.answered - len(waiting)
    draws = cases.store(session, job, batch.draws)
    questions = cases.store(session, job, [case for case, _ in batch.questions])
    filler = _Filler(session, job, draws + questions, room)
    # Draws are taken in order until one does not fit: skipping the dear ones would bias them.
    for case_id in draws:
        if not filler.draw(case_id):
            break
    for case_id, (_, origin) in zip(questions, batch.questions, strict=True):
        filler.question(case_id, origin)
    for case_id in cases.store(session, job, batch.repeats):
        filler.add(case_id, "audit", "census")

    ready = [query for query in waiting if query.state == "ready"] + filler.queries
    Random(f"{job.description['seed']} {job.answered} {job.skips}").shuffle(ready)
    for query in ready:
        job.ranks += 1
        query.rank = job.ranks
    session.add_all(filler.queries)
    session.flush()
    session.add_all(Draw(job_id=job.id, audit=job.audit, query_id=id_) for id_ in filler.drawn)


def _discard(session: Session, queries: list[Query]) -> None:
    for chunk in chunks(queries):
        session.execute(delete(Query).where(Query.id.in_([query.id for query in chunk])))
        unused = [
            ~exists().where(table.case_id == Case.id)
            for table in (Query, RealRow, Lesson, TrialCase)
        ]
        session.execute(delete(Case).where(Case.id.in_([q.case_id for q in chunk]), *unused))


class _Filler:
    def __init__(self, session: Session, job: Job, case_ids: list[int], room: int) -> None:
        self.session, self.job, self.room = session, job, room
        self.queries: list[Query] = []
        self.drawn: list[str] = []
        self.earlier: dict[int, list[Query]] = defaultdict(list)
        same = select(Query).where(Query.case_id.in_(case_ids)).order_by(Query.rank)
        for query in session.scalars(same):
            if query.state != "cancelled" and query.purpose != "test":
                self.earlier[query.case_id].append(query)

    def draw(self, case_id: int) -> bool:
        query = self._called_impossible(case_id) or self.add(case_id, "audit", "audit")
        if query:
            self.drawn.append(query.id)
        return query is not None

    def question(self, case_id: int, origin: str) -> None:
        taught = [query for query in self.earlier[case_id] if lessons.teaches(self.job, query)]
        if origin == "census":
            taught = [query for query in taught if query.audit == self.job.audit]
        if origin == "repeat":
            if not any(query.state in OPEN for query in taught):
                self.add(case_id, "repeat", origin)
        elif taught:
            return  # Leased while the step ran.
        elif query := self._called_impossible(case_id):
            query.trains = True
            lessons.teach(self.session, self.job, query)
        else:
            self.add(case_id, "training", origin)

    def _called_impossible(self, case_id: int) -> Query | None:
        """Such a case is never asked again."""
        for query in self.earlier[case_id]:
            if query.said == {"skip": "impossible"} and lessons.is_donors(self.job, query):
                return query
        return None

    def add(self, case_id: int, purpose: Purpose, origin: str) -> Query | None:
        if len(self.queries) >= self.room:
            return None
        query = Query(
            id=new_id(),
            job_id=self.job.id,
            case_id=case_id,
            purpose=purpose,
            origin=origin,
            trains=purpose != "audit",
            audit=self.job.audit,
            state="ready",
        )
        self.queries.append(query)
        self.earlier[case_id].append(query)
        return query

"""Hands queries to donors."""

from sqlalchemy import select

from app.store import cases, checks, jobs
from app.store.database import Database, Session, now
from app.store.tables import Job, Offer, Query
from cgan.messages import labels as messages

LEASE_SECONDS = {"system": 30, "human": 600}


def lease(
    database: Database, job_id: str, author: str, request: messages.LeaseRequest
) -> tuple[messages.Lease, int]:
    """What can be leased right now, and the job's change counter as of then."""
    with database.reading() as session:  # Donors that find nothing take no lock.
        job = jobs.get(session, job_id)
        if job.state != "running" or not (
            _available(session, job, author, request, now(session))
            or checks.due(session, job, author)
        ):
            return messages.Lease(state=job.state, reason=job.reason, queries=[]), job.changes
    with database.writing() as session:
        job, moment, available = jobs.get(session, job_id, lock=True), now(session), []
        if job.state == "running":
            checks.add(session, job, author)
            available = _available(session, job, author, request, moment)
        queries, donor = available[: request.count], job.description["donor"]
        runs_low = any(q.state == "ready" for q in queries) and len(available) - len(queries) < 3
        _offer(session, queries, author, moment + (request.lease_seconds or LEASE_SECONDS[donor]))
        if runs_low and donor == "human":
            jobs.want(session, job)
        leased = [messages.Query(id=q.id, case=cases.named(job, q.case.values)) for q in queries]
        return messages.Lease(state=job.state, reason=job.reason, queries=leased), job.changes


def _available(
    session: Session, job: Job, author: str, request: messages.LeaseRequest, moment: float
) -> list[Query]:
    """The author's own, then expired leases, then new queries, then those just handed back."""

    def turn(query: Query) -> int | None:
        lapsed = query.leased_until <= moment
        # A check passes to others once its labeller has left, or the job could never end.
        if ((not lapsed and query.only_for) or job.description["clone_of"] or author) != author:
            return None
        if query.holder == author and request.resume:
            return 0
        if lapsed or (query.only_for and not query.holder and not query.postponements):
            return 1 if query.state == "leased" else 2
        return None if query.holder else 3

    turns = [(turn(query), query) for query in jobs.open_queries(session, job)]
    return [query for wanted in range(4) for place, query in turns if place == wanted]


def _offer(session: Session, queries: list[Query], author: str, until: float) -> None:
    ids = [query.id for query in queries]
    earlier = select(Offer).where(Offer.author == author, Offer.query_id.in_(ids))
    offers = {offer.query_id: offer for offer in session.scalars(earlier)}
    for query in queries:
        query.state, query.holder, query.leased_until = "leased", author, until
        offer = offers.get(query.id) or Offer(query_id=query.id, author=author)
        offer.postponed = False
        session.add(offer)

"""Hands queries to donors."""

from sqlalchemy import select

from app.store import cases, jobs
from app.store.database import Database, Session, now
from app.store.tables import Job, Offer, Query
from cgan import messages

LEASE_SECONDS = {"system": 30, "human": 600}


def lease(
    database: Database, job_id: str, author: str, request: messages.LeaseRequest
) -> tuple[messages.Lease, int]:
    """What can be leased right now, and the job's change counter as of then."""
    with database.reading() as session:  # Donors that find nothing take no lock.
        job = jobs.get(session, job_id)
        if not _available(session, job, now(session)):
            return messages.Lease(state=job.state, reason=job.reason, queries=[]), job.changes
    with database.writing() as session:
        job, moment = jobs.get(session, job_id, lock=True), now(session)
        available = _available(session, job, moment)
        queries, donor = available[: request.count], job.description["donor"]
        _offer(session, queries, author, moment + (request.lease_seconds or LEASE_SECONDS[donor]))
        if queries and donor == "human" and len(available) - len(queries) < 3:
            jobs.want(session, job)
        leased = [messages.Query(id=q.id, case=cases.named(job, q.case.values)) for q in queries]
        return messages.Lease(state=job.state, reason=job.reason, queries=leased), job.changes


def _available(session: Session, job: Job, moment: float) -> list[Query]:
    """Expired leases first, then new queries, then those handed back a moment ago."""
    if job.state != "running":
        return []
    free = [q for q in jobs.open_queries(session, job) if not q.holder or q.leased_until <= moment]
    return sorted(free, key=lambda query: (query.leased_until > moment, query.state == "ready"))


def _offer(session: Session, queries: list[Query], author: str, until: float) -> None:
    ids = [query.id for query in queries]
    earlier = select(Offer).where(Offer.author == author, Offer.query_id.in_(ids))
    offers = {offer.query_id: offer for offer in session.scalars(earlier)}
    for query in queries:
        query.state, query.holder, query.leased_until = "leased", author, until
        offer = offers.get(query.id) or Offer(query_id=query.id, author=author)
        offer.postponed = False
        session.add(offer)

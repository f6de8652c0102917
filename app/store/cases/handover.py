"""Passes the queries of an idle labeller to a colleague who has nothing else.

An open page renews its leases for ever, so they would never run out. A lease that was not renewed
is a promise, and is kept to its end.
"""

from collections.abc import Sequence

from sqlalchemy import select

from app.store.cases import holders, labeller_checks
from app.store.core.database import Session
from app.store.core.job_state import Holder
from app.store.core.tables import CaseJob, Offer, Query
from cgan.messages.labels import LeaseRequest
from cgan.situation.facts import IDLE_SECONDS


def idle_query(
    session: Session,
    job: CaseJob,
    open_queries: Sequence[Query],
    author: str,
    request: LeaseRequest,
    moment: float,
) -> Query | None:
    """One that may pass to this author. The last goes first, as its holder has the first on screen."""
    if not job.has_human_donor or job.description.clone_of not in (None, author):
        return None
    renewed = {
        (holder.name, query_id)
        for holder in job.cursors.holders
        if holder.name != author and moment - holder.since >= IDLE_SECONDS
        for query_id in holder.renewed
    }
    candidates = [query for query in open_queries if (query.holder, query.id) in renewed]
    if not candidates:
        return None
    activity = holders.Activity(session, job)
    # A page that only renews may be as idle as the holder's, so it gets nothing back that it lost.
    may_be_idle = request.resume and not request.present
    lost = _had_before(session, author, candidates) if may_be_idle else set()
    for query in reversed(candidates):
        holder_seen = activity.last_seen(str(query.holder))
        is_own_check = query.only_for == query.holder
        patience = labeller_checks.PATIENCE_SECONDS if is_own_check else IDLE_SECONDS
        has_answered_since = activity.answered_at.get(author, 0) > holder_seen
        if moment - holder_seen >= patience and (query.id not in lost or has_answered_since):
            return query
    return None


def record(
    job: CaseJob,
    author: str,
    held: Sequence[Query],
    given: Sequence[Query],
    request: LeaseRequest,
    moment: float,
) -> Holder:
    """The author's record after a lease, before which they `held` some queries."""
    earlier = holders.records(job).get(author)
    held_ids = {query.id for query in held}
    given_ids = {query.id for query in given}
    if earlier is None or not held:
        return Holder(author, since=moment)
    renewed = held_ids.intersection(earlier.renewed)
    if held_ids & given_ids:
        renewed |= given_ids
    # Only a renewal can come from a page that nobody is at.
    is_there = request.present or not request.resume
    return Holder(author, moment if is_there else earlier.since, tuple(sorted(renewed)))


def _had_before(session: Session, author: str, queries: Sequence[Query]) -> set[str]:
    """Without those that the author handed back."""
    ids = [query.id for query in queries]
    offers = Offer.author == author, Offer.query_id.in_(ids), ~Offer.postponed
    return set(session.scalars(select(Offer.query_id).where(*offers)))

"""Who holds a job's open queries, and how long each of them has been quiet."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import func, select

from app.store.cases.batches import LOG_CHECK
from app.store.core.database import Session
from app.store.core.job_state import Holder
from app.store.core.tables import OPEN, OWNER, CaseJob, LedgerEntry, Query
from cgan.situation.facts import IDLE_SECONDS, Holding, Questions

RECENT_ENTRIES = 500  # Of the ledger. Whoever has none among them has not answered lately.


class Activity:
    """When each donor last showed signs of life."""

    def __init__(self, session: Session, job: CaseJob) -> None:
        self._records = records(job)
        recent = (
            select(LedgerEntry.author, LedgerEntry.created_at, LedgerEntry.supersedes)
            .where(LedgerEntry.job_id == job.id)
            .order_by(LedgerEntry.id.desc())
            .limit(RECENT_ENTRIES)
            .subquery()
        )
        is_ruling = (recent.c.author == OWNER) & recent.c.supersedes.is_not(None)
        latest = (
            select(recent.c.author, func.max(recent.c.created_at))
            .where(~is_ruling)
            .group_by(recent.c.author)
        )
        self.answered_at: dict[str, float] = dict(session.execute(latest).all())

    def last_seen(self, name: str) -> float:
        """When they answered, began to hold queries, or were at their page; 0 if not known."""
        record = self._records.get(name)
        return max(self.answered_at.get(name, 0), record.since if record else 0)


def records(job: CaseJob) -> dict[str, Holder]:
    return {holder.name: holder for holder in job.cursors.holders}


def keep(job: CaseJob, holder: Holder, open_queries: Sequence[Query]) -> None:
    """Store this record, and drop those of donors who hold nothing any more."""
    holding = {query.holder for query in open_queries}
    kept = tuple(
        one for one in (records(job) | {holder.name: holder}).values() if one.name in holding
    )
    if kept != job.cursors.holders:
        job.cursors = replace(job.cursors, holders=kept)


def questions(session: Session, job: CaseJob, moment: float) -> Questions:
    is_open = Query.job_id == job.id, Query.state.in_(OPEN)
    counts = select(func.count(), func.count().filter(Query.origin == LOG_CHECK)).where(*is_open)
    count, log_checks = session.execute(counts).one()

    # A check is with its labeller from the start, also before it is leased.
    name = func.coalesce(Query.holder, Query.only_for)
    held = (
        select(name, func.count(), func.max(Query.leased_until))
        .where(*is_open, Query.leased_until > moment, name.is_not(None))
        .group_by(name)
        .order_by(name)
    )
    activity = Activity(session, job)
    renewing = {holder.name for holder in job.cursors.holders if holder.renewed}
    holdings = [
        Holding(
            name=holder,
            count=held_count,
            seconds_left=until - moment,
            quiet_seconds=moment - (activity.last_seen(holder) or moment),
            is_renewed=holder in renewing,
        )
        for holder, held_count, until in session.execute(held)
    ]

    person = job.outline.clone_of
    quiet = {
        author: moment - answered_at
        for author, answered_at in activity.answered_at.items()
        if person in (None, author)
    }
    at_work = {author for author, seconds in quiet.items() if seconds < IDLE_SECONDS}
    at_work |= {one.name for one in holdings if not one.is_idle and person in (None, one.name)}
    return Questions(
        free=count - sum(holding.count for holding in holdings),
        holdings=holdings,
        log_checks=log_checks,
        quiet_seconds=min(quiet.values(), default=None),
        at_work=at_work,
    )

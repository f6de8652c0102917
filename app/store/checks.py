"""Hidden checks of labellers: their own cases again, and cases that a colleague answered."""

from random import Random

from sqlalchemy import func, select

from app.store import budget
from app.store.database import Session, now
from app.store.tables import OWNER, Job, Query

OWN, SHARED = "self_check", "shared"
MIN_GAP = 8  # Answers between a case and its repeat, so that it is not simply remembered.
RECENT = 500
PATIENCE_SECONDS = 300


def due(session: Session, job: Job, author: str) -> tuple[Query, str] | None:
    """The query whose case this author should get next, and the kind of check, if one is due."""
    share = job.description["check_share"]
    if (
        job.description["donor"] != "human"
        or author == OWNER
        or job.trial
        or job.reached_target
        or not share
    ):
        return None
    counted = select(Query.origin, func.count()).where(
        Query.job_id == job.id, Query.only_for.is_not(None), Query.state != "cancelled"
    )
    made = dict(session.execute(counted.group_by(Query.origin)).all())
    if sum(made.values()) + 1 > share * job.answered:
        return None
    # An answer from before a change may be to a case that is forbidden now.
    answered = select(Query.id, Query.case_id, Query.author, Query.purpose).where(
        Query.job_id == job.id, Query.state == "answered", Query.audit == job.audit
    )
    latest = session.execute(answered.order_by(Query.rank.desc()).limit(RECENT)).all()
    checked = set(
        session.scalars(
            select(Query.case_id).where(Query.job_id == job.id, Query.only_for == author)
        )
    )
    own = [row for row in latest if row.author == author]
    seen, cloned = {row.case_id for row in own}, job.description["clone_of"]
    others = [r for r in latest if r.case_id not in seen and cloned in (None, author, r.author)]
    pools = {OWN: own[MIN_GAP:], SHARED: others}
    for kind in sorted(pools, key=lambda kind: made.get(kind, 0)):
        pool = [r.id for r in pools[kind] if r.purpose == "training" and r.case_id not in checked]
        if pool:
            return session.get_one(
                Query, Random(job.description["seed"] + job.answered).choice(pool)
            ), kind
    return None


def add(session: Session, job: Job, author: str) -> None:
    """Lease next a check in place of a ready question, if one is due."""
    if (found := due(session, job, author)) and budget.make_room(session, job):
        earlier, kind = found
        check = Query(job_id=job.id, case=earlier.case, purpose="repeat", origin=kind, trains=True)
        check.rank, check.audit, check.only_for = earlier.rank, job.audit, author
        # As if just handed back: it is never replaced, and it lapses if its labeller leaves.
        check.state, check.leased_until = "leased", now(session) + PATIENCE_SECONDS
        session.add(check)

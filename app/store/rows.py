"""Real cases that the owner gives a job."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from sqlalchemy import insert, select

from app.store import cases, jobs
from app.store.database import Session
from app.store.tables import Job, Lesson, RealRow
from cgan import space
from cgan.errors import InputError

MAX_ROWS = 500_000


def add(session: Session, job: Job, rows: Sequence[tuple[space.Case, str | None]]) -> int:
    """Give how many rows were new. A row counts as often as the fullest import had it."""
    case_ids = cases.store(session, job, [case for case, _ in rows])
    given = Counter(zip(case_ids, (label for _, label in rows), strict=True))
    stored = session.execute(select(RealRow.case_id, RealRow.label).where(RealRow.job_id == job.id))
    new = list((given - Counter((row.case_id, row.label) for row in stored)).elements())
    if job.rows + len(new) > MAX_ROWS:
        raise InputError(f"a job holds at most {MAX_ROWS:,} rows", "rows")
    if not new:
        return 0
    # Shuffled, as records are often sorted, and the learner scores itself on the later ones.
    Random(job.description["seed"]).shuffle(new)
    records = [{"job_id": job.id, "case_id": case_id, "label": label} for case_id, label in new]
    session.connection().execute(insert(RealRow), records)
    taught = [
        {"job_id": job.id, "case_id": case_id, "rank": rank, "said": label and {"label": label}}
        for rank, (case_id, label) in enumerate(new, job.ranks + 1)
    ]
    session.connection().execute(insert(Lesson), taught)
    job.rows += len(new)
    job.ranks += len(new)
    jobs.want(session, job)
    return len(new)

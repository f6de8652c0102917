"""Real cases that the owner gives a job."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from sqlalchemy import insert, select

from app.store import audit, cases, jobs
from app.store.database import Session
from app.store.tables import Job, Lesson, RealRow
from cgan import space
from cgan.errors import InputError

MAX_ROWS = 500_000


def add(
    session: Session, job: Job, rows: Sequence[tuple[space.Case, str | None]], hold_back: float
) -> int:
    """Give how many rows were new. A row counts as often as the fullest import had it."""
    case_ids = cases.store(session, job, [case for case, _ in rows])
    given = Counter(zip(case_ids, (label for _, label in rows), strict=True))
    stored = session.execute(
        select(RealRow.case_id, RealRow.label, RealRow.held_back).where(RealRow.job_id == job.id)
    ).all()
    new = list((given - Counter((row.case_id, row.label) for row in stored)).elements())
    if job.rows + len(new) > MAX_ROWS:
        raise InputError(f"a job holds at most {MAX_ROWS:,} rows", "rows")
    if not new:
        return 0
    # Shuffled, as records are often sorted, and the learner scores itself on the later ones.
    random = Random(job.description["seed"])
    random.shuffle(new)
    # All rows of one case fall on one side.
    held = {case_id: random.random() < hold_back for case_id, _ in new}
    held |= {row.case_id: row.held_back for row in stored}
    records = [
        {"job_id": job.id, "case_id": id_, "label": label, "held_back": held[id_]}
        for id_, label in new
    ]
    taught = [
        {"job_id": job.id, "case_id": id_, "rank": rank, "said": label and {"label": label}}
        for rank, (id_, label) in enumerate(new, job.ranks + 1)
        if not held[id_]
    ]
    for table, values in ((RealRow, records), (Lesson, taught)):
        if values:
            session.connection().execute(insert(table), values)
    learnt = {lesson["case_id"] for lesson in taught}
    audit.keep_independent(
        session, job, [case for (case, _), id_ in zip(rows, case_ids, strict=True) if id_ in learnt]
    )
    job.rows += len(new)
    job.ranks += len(new)
    jobs.want(session, job)
    return len(new)

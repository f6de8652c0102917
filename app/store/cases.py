"""Cases are stored once a job, however many queries and rows refer to them."""

import json
from collections.abc import Sequence
from hashlib import blake2b

from sqlalchemy import insert, select

from app.store.database import Session, chunks
from app.store.tables import Case, Job
from cgan import space


def store(session: Session, job: Job, cases: Sequence[space.Case]) -> list[int]:
    """The id of each case. Values must be as `Space.cases` gives them."""
    rows = [list(case.values()) for case in cases]
    digests = [digest(case) for case in cases]
    ids = _find(session, job, digests)
    new = {key: row for key, row in zip(digests, rows, strict=True) if key not in ids}
    if new:
        records = [{"job_id": job.id, "digest": d, "values": row} for d, row in new.items()]
        session.execute(insert(Case), records)
        ids |= _find(session, job, list(new))
    return [ids[key] for key in digests]


def digest(case: space.Case) -> bytes:
    return blake2b(json.dumps(list(case.values())).encode(), digest_size=16).digest()


def named(job: Job, values: Sequence[space.Value]) -> space.Case:
    return {f["name"]: value for f, value in zip(job.description["features"], values, strict=True)}


def _find(session: Session, job: Job, digests: Sequence[bytes]) -> dict[bytes, int]:
    known = select(Case.digest, Case.id).where(Case.job_id == job.id)
    return {
        row.digest: row.id
        for chunk in chunks(digests)
        for row in session.execute(known.where(Case.digest.in_(chunk)))
    }

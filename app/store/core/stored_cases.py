"""Cases are stored once a job, however many queries and rows refer to them."""

import json
from collections.abc import Sequence
from hashlib import blake2b

from sqlalchemy import insert, select

from app.store.core.database import Session, chunks
from app.store.core.tables import CaseJob, StoredCase
from cgan.space import Case, Value


def store(session: Session, job: CaseJob, cases: Sequence[Case]) -> list[int]:
    """The id of each case. Values must be as `Space.cases` gives them."""
    digests = [digest(case) for case in cases]
    ids = _find(session, job, digests)
    new = {key: case for key, case in zip(digests, cases, strict=True) if key not in ids}
    if new:
        records = [
            {"job_id": job.id, "digest": key, "values": list(case.values())}
            for key, case in new.items()
        ]
        session.execute(insert(StoredCase), records)
        ids |= _find(session, job, list(new))
    return [ids[key] for key in digests]


def digest(case: Case) -> bytes:
    """Stored with the case, so it must never change. A NaN is refused: null is None here."""
    text = json.dumps(list(case.values()), allow_nan=False)
    return blake2b(text.encode(), digest_size=16).digest()


def named(job: CaseJob, values: Sequence[Value | None]) -> Case:
    """A stored case's values by the names of the job's features."""
    return dict(zip(job.description.feature_names, values, strict=True))


def _find(session: Session, job: CaseJob, digests: Sequence[bytes]) -> dict[bytes, int]:
    known = select(StoredCase.digest, StoredCase.id).where(StoredCase.job_id == job.id)
    return {
        row.digest: row.id
        for chunk in chunks(digests)
        for row in session.execute(known.where(StoredCase.digest.in_(chunk)))
    }

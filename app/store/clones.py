"""What training leaves behind: the clone, the checkpoint, and a record of each round."""

import json
from typing import Any

import numpy as np
from sqlalchemy import delete, select

from app.store.database import Session
from app.store.errors import ConflictError, NotFoundError
from app.store.tables import Checkpoint, Clone, Job, Release, Round
from cgan.base.arrays import Floats
from cgan.messages import jobs as messages

CURVE_POINTS = 60


def version(job: Job) -> int:
    """0 until there is a clone."""
    return int((job.summary.get("clone") or {}).get("version", 0))


def stored(session: Session, job: Job, name: str | None) -> Clone | Release:
    """The named release, or else the latest clone. Their files are loaded only if read."""
    return release(session, job, name) if name else latest(session, job)


def latest(session: Session, job: Job) -> Clone:
    if not (clone := session.get(Clone, job.id)):
        raise ConflictError("this job has no clone yet; it needs at least one training label")
    return clone


def parameters(session: Session, job: Job) -> Floats:
    """Of the clone of a donor with memory."""
    return np.array(json.loads(latest(session, job).blueprint)["parameters"])


def release(session: Session, job: Job, name: str) -> Release:
    found = session.get(Release, (job.id, name)) if name.isprintable() else None
    if found is None:
        raise NotFoundError("there is no such release", "release")
    return found


def publish(
    session: Session, job: Job, files: tuple[bytes, bytes] | None, about: dict[str, Any]
) -> None:
    """Make this ONNX file and blueprint the job's clone. With none, it has no labels left."""
    session.execute(delete(Clone).where(Clone.job_id == job.id))
    number = job.summary.get("versions", 0) + 1
    if files:
        session.add(Clone(job_id=job.id, version=number, onnx=files[0], blueprint=files[1]))
    job.summary = job.summary | {"versions": number, "clone": files and {"version": number} | about}


def record(session: Session, job: Job, entry: messages.Round) -> None:
    session.merge(Round(job_id=job.id, version=entry.version, record=entry.model_dump()))
    curve = [point for point in job.summary.get("curve", []) if point["labels"] < entry.labels]
    if len(curve) >= CURVE_POINTS:
        gaps = [b["labels"] - a["labels"] for a, b in zip(curve, curve[2:], strict=False)]
        del curve[1 + gaps.index(min(gaps))]
    job.summary = job.summary | {
        "curve": [*curve, entry.model_dump(include={"labels", "fidelity"})]
    }


def rounds(session: Session, job: Job, after: int, limit: int) -> list[messages.Round]:
    statement = select(Round.record).where(Round.job_id == job.id, Round.version > after)
    records = session.scalars(statement.order_by(Round.version).limit(limit))
    return [messages.Round(**entry) for entry in records]


def checkpoint(session: Session, job: Job) -> Checkpoint | None:
    """Its `data` is loaded only if it is read."""
    return session.get(Checkpoint, job.id)


def save_checkpoint(session: Session, job: Job, data: bytes) -> None:
    session.merge(Checkpoint(job_id=job.id, step=job.fence, data=data))

"""What training leaves behind: the clone, the checkpoint, and a record of each round."""

from typing import Any

from sqlalchemy import delete, select

from app.store.database import Session
from app.store.errors import ConflictError
from app.store.tables import Checkpoint, Clone, Job, Round
from cgan.messages import jobs as messages

CURVE_POINTS = 60


def version(job: Job) -> int:
    """0 until there is a clone."""
    return int((job.summary.get("clone") or {}).get("version", 0))


def latest(job: Job) -> int:
    if not version(job):
        raise ConflictError("this job has no clone yet; it needs at least one training label")
    return version(job)


def onnx(session: Session, job: Job, number: int) -> bytes:
    return session.get_one(Clone, (job.id, number)).onnx


def publish(session: Session, job: Job, file: bytes | None, about: dict[str, Any]) -> None:
    """Make this the job's clone. With no `file`, there is nothing left to base one on."""
    session.execute(delete(Clone).where(Clone.job_id == job.id))
    number = job.summary.get("versions", 0) + 1
    if file:
        session.add(Clone(job_id=job.id, version=number, onnx=file))
    job.summary = job.summary | {"versions": number, "clone": file and {"version": number} | about}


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

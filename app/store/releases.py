"""Releases: clones frozen under a name, with the data that they learnt from."""

import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain

from sqlalchemy import select

from app.store import clones, jobs
from app.store.database import Session, now
from app.store.errors import ConflictError
from app.store.tables import Case, Clone, Job, Lesson, Release
from cgan.evidence import explanation
from cgan.export import storage
from cgan.export.runtime import CloneFile
from cgan.messages.releases import ReleaseInfo
from cgan.schema.labels import in_words
from cgan.tables.cells import csv_text, free_names


@dataclass(frozen=True)
class Draft:
    """What a release is made of, as read at one moment."""

    job: Job
    clone: Clone
    data: bytes

    def finish(self, name: str) -> Release:
        """Takes a second or two, so call it outside any transaction."""
        blueprint, summary = storage.load(self.clone.blueprint), self.job.summary
        about = {
            "trained_on": summary["clone"]["trained_on"],
            "classes": blueprint.classes,
            "unseen_classes": summary["unseen_classes"],
            "clone_of": self.job.description["clone_of"],
            "clone_sha256": sha256(self.clone.onnx).hexdigest(),
            "data_sha256": sha256(self.data).hexdigest(),
        }
        words = explanation.explain(blueprint, CloneFile(self.clone.onnx))
        return Release(
            job_id=self.job.id,
            name=name,
            version=self.clone.version,
            about=about,
            explanation=words.model_dump(mode="json"),
            onnx=self.clone.onnx,
            blueprint=self.clone.blueprint,
            data=zlib.compress(self.data),
        )


def draft(session: Session, job: Job) -> Draft:
    clone = clones.latest(session, job)
    if job.summary["basis"] != jobs.basis(job):
        raise ConflictError("the clone is being trained afresh after a change; try again shortly")
    names = [feature["name"] for feature in job.description["features"]]
    classes = job.description["classes"]
    learnt = (
        select(Case.values, Lesson.said)
        .join_from(Lesson, Case)
        .where(Lesson.job_id == job.id, Lesson.id <= job.summary["through"])
    )
    header = [*names, "label", *free_names((f"p({name})" for name in classes), names)]
    lessons = session.execute(learnt.order_by(Lesson.rank).execution_options(yield_per=1000))
    answers = (
        (values, said.get("probabilities", {said["label"]: 1}))
        for values, said in lessons
        if said and "label" in said
    )
    rows = (
        [*values, in_words(shares), *(shares.get(name, 0) for name in classes)]
        for values, shares in answers
    )
    session.refresh(clone, ["onnx", "blueprint"])
    return Draft(job, clone, csv_text(chain([header], rows)).encode())


def add(session: Session, job: Job, release: Release) -> None:
    if session.get(Release, (job.id, release.name)):
        raise ConflictError("is taken, and a release never changes", "name")
    release.created_at = now(session)
    session.add(release)
    job.changes += 1


def listed(session: Session, job: Job) -> list[ReleaseInfo]:
    statement = select(Release).where(Release.job_id == job.id).order_by(Release.created_at)
    return [info(release) for release in session.scalars(statement)]


def info(release: Release) -> ReleaseInfo:
    moment = datetime.fromtimestamp(release.created_at, UTC)
    return ReleaseInfo(
        name=release.name, created_at=moment, version=release.version, **release.about
    )


def data(release: Release) -> bytes:
    return zlib.decompress(release.data)

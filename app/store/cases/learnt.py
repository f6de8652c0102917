"""Which cases a clone has learnt a decision for. Only the owner may be told."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from sqlalchemy import select

from app.store.cases.clone import CaseClone
from app.store.core import clones, jobs, real_rows, stored_cases
from app.store.core.database import Database, Session
from app.store.core.tables import CaseJob, RealRow, StoredCase, TrainingExample
from app.store.releases import releases
from cgan.base.arrays import Floats, Mask
from cgan.schema.labels import Skip
from cgan.space import Feature, Space, Value
from cgan.space.features import Numeric
from cgan.tables.cells import as_text


def by_clone(database: Database, job_id: str, clone: CaseClone, numbers: Floats) -> Mask | None:
    """Of [cases, features]; None if the job has taken back examples that the clone may know."""
    space = clone.file.space
    if clone.release:
        with database.reading() as session:
            job = jobs.get(session, job_id, CaseJob)
            data = releases.data(clones.release(session, job, clone.release))
        written = set(written_cases(data, len(space.features)))
        return np.array([as_written(case.values()) in written for case in space.cases(numbers)])
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
        if clone.basis is None or clone.basis.withdrawals != job.withdrawals:
            return None
        digests = _learnt_digests(session, job)
    texts = stored_cases.texts(space, numbers)
    return np.array([stored_cases.digest_of_text(text) in digests for text in texts])


def written_cases(release_data: bytes, width: int) -> Iterator[tuple[str, ...]]:
    """The cases that a release has learnt, each as `as_written` gives it."""
    lines = io.TextIOWrapper(io.BytesIO(release_data), "utf-8", newline="")
    return (tuple(row[:width]) for row in csv.reader(lines))


def as_written(values: Iterable[Value | None]) -> tuple[str, ...]:
    return tuple("" if value is None else str(as_text(value)) for value in values)


def released_cases(release_data: bytes, space: Space) -> Floats:
    """[cases, features]: those that a release has learnt, as far as its `space` still has them."""
    readers = list(map(_cell_reader, space.features))
    rows = islice(written_cases(release_data, len(readers)), 1, None)  # Without the header.
    cells = (read(cell) for row in rows for read, cell in zip(readers, row, strict=True))
    numbers = np.fromiter(cells, float).reshape(-1, len(readers))
    return numbers[space.contains(numbers)]


def _cell_reader(feature: Feature) -> Callable[[str], float]:
    """The inverse of `as_written`, to the feature's number."""
    if isinstance(feature, Numeric):
        return lambda cell: float(cell or math.nan)
    places = {cell: place for place, cell in enumerate(as_written(feature.values))}
    return lambda cell: places.get(cell, math.inf) if cell else math.nan


def _learnt_digests(session: Session, job: CaseJob) -> set[bytes]:
    answers = (
        select(StoredCase.digest, TrainingExample.answer)
        .join_from(TrainingExample, StoredCase)
        .where(TrainingExample.job_id == job.id, TrainingExample.id <= job.cursors.learnt_through)
    )
    digests = {
        key for key, answer in session.execute(answers) if not isinstance(answer, Skip | None)
    }
    rows = real_rows.known_to_clone(job, StoredCase.digest).join(StoredCase)
    return digests.union(session.scalars(rows.where(RealRow.answer.is_not(None))))

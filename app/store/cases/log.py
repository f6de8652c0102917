"""Reads a job's labelled rows to score its clone on them, and says what the score is worth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, exists, func, select

from app.store.core import clones, real_rows
from app.store.core.database import Session
from app.store.core.tables import CaseJob, RealRow, RowBatch, StoredCase, TrainingExample
from cgan.base.arrays import Floats
from cgan.evidence.twins import FileRows
from cgan.schema.labels import Decision, OutputValues, top_class
from cgan.schema.outputs import Output
from cgan.space import Space, Value
from cgan.space.features import Choice

IS_LABELLED = RealRow.answer.is_not(None)
DIGEST_BYTES = 4  # By which a random part of the cases is chosen.
PAGE = 5000


class Recorded(NamedTuple):
    numbers: Floats
    """[rows, features]"""
    decisions: list[Decision]


def in_words(job: CaseJob) -> str:
    """The figure, or why there is none."""
    if score := clones.log_score(job):
        return score.words
    if not clones.is_up_to_date(job):
        return "The clone has yet to learn the latest imports and changes."
    if not job.rows:
        return "No rows are imported."
    if job.summary.clone is None:
        return "There is no clone yet: every imported row is unlabelled or held back."
    return (
        "Agreement with the log is not measured. That takes labelled rows that are held back, of "
        "cases that the clone has not learnt."
    )


def is_held_back(job: CaseJob) -> ColumnElement[bool]:
    return real_rows.role(job) == "held_back"


def held_back_count(session: Session, job: CaseJob) -> int:
    """Of the labelled rows."""
    return session.scalar(real_rows.held_back(job, func.count()).where(IS_LABELLED)) or 0


def learnt_count(session: Session, job: CaseJob) -> int:
    """The held-back, labelled rows whose case the donor has answered for training."""
    taught = select(TrainingExample.case_id).where(TrainingExample.job_id == job.id)
    rows = real_rows.held_back(job, func.count()).where(IS_LABELLED, RealRow.case_id.in_(taught))
    return session.scalar(rows) or 0


def unlearnt(session: Session, job: CaseJob, share: float) -> Recorded:
    """The held-back, labelled rows whose cases the clone has not learnt, or a `share` of them.

    A case's digest is as good as a random number, so that part is a fair one, and always the same.
    """
    is_taught = exists().where(TrainingExample.case_id == RealRow.case_id)
    statement = real_rows.held_back(job, StoredCase.values, RealRow.answer).join(StoredCase)
    if share < 1:
        limit = int(share * 256**DIGEST_BYTES).to_bytes(DIGEST_BYTES)
        statement = statement.where(StoredCase.job_id == job.id, StoredCase.digest < limit)
    rows = session.execute(statement.where(IS_LABELLED, ~is_taught)).all()
    numbers = _numbers(job.description.space, [row.values for row in rows])
    return Recorded(numbers, [row.answer for row in rows])


def file_rows(session: Session, job: CaseJob) -> FileRows:
    """Every labelled row, of which there must be one."""
    space, output = job.description.space, job.description.output
    place = RowBatch.id, func.coalesce(RealRow.row_number, RealRow.rank), is_held_back(job)
    statement = real_rows.of(job, StoredCase.values, RealRow.answer, *place).join(StoredCase)
    statement = statement.where(IS_LABELLED).order_by(RealRow.id)
    points, decisions, places = [], [], []
    for page in session.execute(statement.execution_options(yield_per=PAGE)).partitions():
        points.append(space.to_unit(_numbers(space, [row.values for row in page])))
        decisions.append(_decision_numbers(output, [row.answer for row in page]))
        places.append(np.array([tuple(row[2:]) for row in page], np.intp))
    files, lines, held_back = np.concatenate(places).T
    return FileRows(np.concatenate(points), np.concatenate(decisions), files, lines, held_back > 0)


def _numbers(space: Space, stored: Sequence[Sequence[Value | None]]) -> Floats:
    """As `Space.numbers`, without its checks, which stored cases have passed and which are slow."""
    table = np.array(stored, object).reshape(-1, len(space.features))
    for feature, column in zip(space.features, table.T, strict=True):
        if isinstance(feature, Choice):
            places = {name: place for place, name in enumerate(feature.values)}
            column[:] = [places.get(name) for name in column]
    return space.completed(table.astype(float))


def _decision_numbers(output: Output, decisions: Sequence[Decision]) -> Floats:
    """As `Output.numbers`, but each different decision is checked only once."""
    keys = [
        tuple(one.by_name.items()) if isinstance(one, OutputValues) else top_class(one)
        for one in decisions
    ]
    rows = {key: output.row(one) for key, one in dict(zip(keys, decisions, strict=True)).items()}
    return np.array([rows[key] for key in keys])

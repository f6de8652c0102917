"""Imports: giving real rows to a job, replacing them, and taking them away."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from sqlalchemy import delete, select

from app.store.cases import row_lock
from app.store.cases.given_rows import NO_ROWS, GivenRows
from app.store.cases.row_change import Outcome, RowChange
from app.store.core import scheduling
from app.store.core.database import Database, Session, as_datetime, now
from app.store.core.errors import NotFoundError
from app.store.core.tables import CaseJob, Release, RowBatch, RowImport
from cgan.messages.files import KeptOptions, RowProblem
from cgan.messages.imports import ImportInfo
from cgan.tables.reading.readings import MAX_PROBLEMS, Records


@dataclass(frozen=True)
class Request:
    """How rows are to be imported."""

    name: str
    is_json: bool
    """Such requests gather in one import for each name."""
    hold_back: float | None
    """The share of the cases that is kept for tests. With None, those that the job has stay on
    their side, and new ones are learnt; a replacement takes the share of what it replaces."""
    replaces: str | None
    skipped: int
    problems: Sequence[RowProblem]


@dataclass(frozen=True)
class Imported:
    id: str
    outcome: Outcome


def listed(session: Session, job: CaseJob) -> list[ImportInfo]:
    """Oldest first."""
    statement = select(RowImport).where(RowImport.job_id == job.id)
    return [
        ImportInfo(
            id=entry.id,
            name=entry.name,
            created_at=as_datetime(entry.created_at),
            rows=entry.rows,
            labelled=entry.labelled,
            held_back=entry.held_back,
            skipped=entry.skipped,
            problems=entry.problems,
        )
        for entry in session.scalars(statement.order_by(RowImport.created_at, RowImport.id))
    ]


def kept_options(session: Session, job: CaseJob, file: bytes) -> KeptOptions:
    """What the job remembers of reading files, as far as it holds for this one.

    A release's data has no codes for missing values. With `outputs` it looks like any other table,
    so it is known by its checksum.
    """
    kept = job.summary.file_options
    if not kept.missing:
        return kept
    is_its_data = Release.about["data_sha256"].as_string() == sha256(file).hexdigest()
    release = session.scalar(select(Release.name).where(is_its_data).limit(1))
    return kept if release is None else kept.model_copy(update={"missing": ()})


def get(session: Session, job: CaseJob, import_id: str, field: str = "import_id") -> RowImport:
    entry = session.get(RowImport, import_id) if import_id.isprintable() else None
    if entry is None or entry.job_id != job.id:
        raise NotFoundError("the job has no such import", field)
    return entry


def add(database: Database, job: CaseJob, records: Records, request: Request) -> Imported:
    """Store all of the rows, or none. A request that was sent before only becomes the newest."""
    given = GivenRows.of(records, job.description)
    digest = given.digest(salt=request.name if request.is_json else "")
    with row_lock.held(database, job.id) as lock:
        with lock.reading() as (session, job):
            replaced = None
            dropped: set[int] = set()
            if request.replaces is not None:
                replaced = get(session, job, request.replaces, "replaces")
                dropped = _batch_ids(session, replaced)
            twin = _twin(session, job, digest, replaced)
            if twin:
                dropped.add(twin.id)
            entry = replaced or _entry_to_join(session, job, request, twin)
        share = request.hold_back
        if share is None and replaced:
            share = replaced.hold_back
        change = RowChange(lock, given, dropped, share, request.hold_back is not None)
        is_idle = twin is not None and dropped == {twin.id} and change.outcome.changes_nothing
        if twin and is_idle:
            batch_id = twin.id
        else:
            change.stage_roles()
            batch_id = change.stage_rows(digest)

        with lock.writing() as (session, job):
            if not is_idle:
                change.commit(session, job)
            entry = get(session, job, entry.id) if entry else _new_entry(session, job, request)
            if replaced:
                _rename(entry, request, now(session))
            if replaced or not request.is_json:
                _empty(entry)
            if not (twin and entry.rows):  # Or they are counted already.
                _count_in(entry, given, change.outcome, request)
            if share is not None:
                entry.hold_back = share
            batch = session.get_one(RowBatch, batch_id)
            batch.import_id = entry.id
            batch.position = job.rows_fence
            kept = job.summary.file_options.after(records.options)
            job.summary = replace(job.summary, file_options=kept)
            job.changes += 1
    return Imported(entry.id, change.outcome)


def remove(database: Database, job_id: str, import_id: str) -> int:
    """Gives how many rows fewer the job has. What older imports said of its cases holds again."""
    with row_lock.held(database, job_id) as lock:
        with lock.reading() as (session, job):
            dropped = _batch_ids(session, get(session, job, import_id))
        change = RowChange(lock, NO_ROWS, dropped)
        change.stage_roles()
        with lock.writing() as (session, job):
            change.commit(session, job)
            session.delete(get(session, job, import_id))
    return change.outcome.removed


def remove_all(database: Database, job_id: str) -> int:
    """Gives how many rows there were. The clone is trained afresh without them."""
    with row_lock.held(database, job_id) as lock, lock.writing() as (session, job):
        count = job.rows
        if count:
            session.execute(delete(RowImport).where(RowImport.job_id == job.id))
            job.rows = 0
            job.rows_edition += 1
            job.withdrawals += 1
            scheduling.request_step(session, job)
    return count


def _batch_ids(session: Session, entry: RowImport) -> set[int]:
    return set(session.scalars(select(RowBatch.id).where(RowBatch.import_id == entry.id)))


def _twin(
    session: Session, job: CaseJob, digest: bytes, replaced: RowImport | None
) -> RowBatch | None:
    """An earlier request with the very same rows. A replacement touches no other import."""
    home = RowBatch.import_id == replaced.id if replaced else RowBatch.import_id.is_not(None)
    same = select(RowBatch).where(RowBatch.job_id == job.id, RowBatch.digest == digest, home)
    return session.scalars(same.order_by(RowBatch.position.desc())).first()


def _entry_to_join(
    session: Session, job: CaseJob, request: Request, twin: RowBatch | None
) -> RowImport | None:
    if twin:
        return session.get(RowImport, twin.import_id)
    if not request.is_json:
        return None
    named = RowImport.job_id == job.id, RowImport.is_json, RowImport.name == request.name
    return session.scalars(select(RowImport).where(*named).order_by(RowImport.created_at)).first()


def _new_entry(session: Session, job: CaseJob, request: Request) -> RowImport:
    entry = RowImport(job_id=job.id)
    _rename(entry, request, now(session))
    _empty(entry)
    session.add(entry)
    session.flush()
    return entry


def _rename(entry: RowImport, request: Request, moment: float) -> None:
    entry.name = request.name
    entry.is_json = request.is_json
    entry.created_at = moment


def _empty(entry: RowImport) -> None:
    entry.rows = entry.labelled = entry.held_back = entry.skipped = 0
    entry.problems = []


def _count_in(entry: RowImport, given: GivenRows, outcome: Outcome, request: Request) -> None:
    entry.rows += len(given.labels)
    entry.labelled += len(given.labels) - given.answers.count(None)
    entry.held_back += outcome.held_back
    entry.skipped += request.skipped
    entry.problems = [*entry.problems, *request.problems][:MAX_PROBLEMS]

"""Scores a round's clone on the job's held-back recorded decisions."""

from app.store.cases import log
from app.store.core import jobs
from app.store.core.database import Database
from app.store.core.tables import CaseJob
from cgan.evidence import recorded
from cgan.evidence.scores import LogScore
from cgan.evidence.twins import find_twins
from cgan.export.runtime import CloneFile

LIVE_ROWS = 2000  # While a donor answers, a round scores about this many rows.


def score(
    database: Database, job: CaseJob, onnx: bytes, is_new_clone: bool, ends_job: bool
) -> LogScore | None:
    """Of the very file that users get. All rows are scored after a change, and at the job's end.

    Args:
        job: As it was when the step began.
    """
    if not job.rows:
        return None
    previous = job.summary.log
    is_same_log = _is_same_log(job)
    had_nothing_to_score = job.summary.clone is not None and previous is None
    if had_nothing_to_score and is_same_log and job.clone_is_current:
        return None
    earlier = previous if is_same_log else None
    if earlier and not (is_new_clone or ends_job):
        return earlier

    with database.reading() as session:
        if jobs.get(session, job.id, CaseJob).rows_edition != job.rows_edition:
            return None  # The next step is due already.
        held_back = earlier.held_back if earlier else log.held_back_count(session, job)
        if not held_back:
            return None
        learnt = log.learnt_count(session, job)
        share = LIVE_ROWS / max(held_back - learnt, 1) if earlier and not ends_job else 1
        rows = log.unlearnt(session, job, share)
        if share < 1 and len(rows.decisions) < LIVE_ROWS / 2:  # A few cases have most of the rows.
            share = 1
            rows = log.unlearnt(session, job, share)
        file_rows = None if earlier else log.file_rows(session, job)

    output = job.description.output
    found = recorded.score(CloneFile(onnx), rows.numbers, rows.decisions, output)
    if found is None:
        return None
    twins = earlier.twins if earlier else None
    if file_rows:
        twins = find_twins(file_rows, output)
    return recorded.log_score(found, held_back, learnt, is_part=share < 1, twins=twins)


def _is_same_log(job: CaseJob) -> bool:
    """Whether the last round had these rows, under this description."""
    last = job.cursors.learnt_with
    if last is None:
        return False
    return last.rows_edition == job.rows_edition and last.basis.revision == job.revision

"""Real cases that the owner gives a job."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from sqlalchemy import delete, func, insert, select

from app.store.cases import audit
from app.store.core import scheduling, stored_cases
from app.store.core.database import Session, chunks
from app.store.core.errors import ConflictError
from app.store.core.tables import CaseJob, RealRow, Release, TrainingExample
from app.store.releases import releases
from cgan.base.errors import InputError
from cgan.schema.labels import Decision, OutputValues, top_class, value_in_words
from cgan.space import Case
from cgan.tables.cells import as_text

MAX_ROWS = 500_000
_DELETE_EXAMPLES = delete(TrainingExample).where(TrainingExample.query_id.is_(None))

RowLabel = Decision | None
GivenRow = tuple[Case, RowLabel]


@dataclass
class Outcome:
    """Counts of rows."""

    added: int = 0
    relabelled: int = 0
    kept_label: int = 0
    """They came without a label this time."""
    held_back: int = 0
    moved: int = 0
    """Stored earlier, and now held back instead of learnt, or the other way round."""


@dataclass(slots=True)
class _CaseRows:
    """The labels of one case's rows. They all fall on one side: learnt, or held back."""

    case: Case
    given: list[RowLabel] = field(default_factory=list)
    stored: list[RowLabel] = field(default_factory=list)
    was_held: bool = False
    held: bool = False


def add(
    session: Session, job: CaseJob, rows: Sequence[GivenRow], hold_back: float | None
) -> Outcome:
    """Add rows to those that the job has.

    Importing a file again adds nothing: a case has as many rows as any one import gave it. Where
    its labels differ from the stored ones, the new replace them.

    Args:
        hold_back: The share of these cases that is kept for tests. With None, those that the job
            has stay on their side, and new ones are learnt.
    """
    by_case = _gather(session, job, rows)
    if hold_back is not None:
        _hold_back(session, job, list(by_case.values()), hold_back)
    outcome = Outcome()
    rewritten: list[int] = []
    to_insert: list[tuple[int, RowLabel]] = []
    for case_id, one in by_case.items():
        merged = _merged(one.stored, one.given, outcome)
        unchanged = len(one.stored)
        changes_sides = one.held != one.was_held
        if one.stored and (changes_sides or merged[:unchanged] != one.stored):
            rewritten.append(case_id)
            unchanged = 0
        to_insert += [(case_id, label) for label in merged[unchanged:]]
        if changes_sides:
            outcome.moved += len(one.stored)
        if one.held:
            outcome.held_back += len(one.given)
    if job.rows + outcome.added > MAX_ROWS:
        raise InputError(f"a job holds at most {MAX_ROWS:,} rows", "rows")
    if to_insert:
        _delete(session, rewritten)
        if any(not by_case[case_id].was_held for case_id in rewritten):
            job.withdrawals += 1
        _insert(session, job, to_insert, by_case)
        job.rows += outcome.added
        scheduling.request_step(session, job)
    return outcome


def remove_all(session: Session, job: CaseJob) -> int:
    """Gives how many rows there were. The clone is trained afresh without them."""
    count = session.scalar(select(func.count()).where(RealRow.job_id == job.id)) or 0
    if count:
        session.execute(delete(RealRow).where(RealRow.job_id == job.id))
        session.execute(_DELETE_EXAMPLES.where(TrainingExample.job_id == job.id))
        job.rows = 0
        job.withdrawals += 1
        scheduling.request_step(session, job)
    return count


def _gather(session: Session, job: CaseJob, rows: Sequence[GivenRow]) -> dict[int, _CaseRows]:
    """The given rows by the ids of their cases, each with the rows that the job has of it."""
    output = job.description.output
    by_case: dict[int, _CaseRows] = {}
    case_ids = stored_cases.store(session, job, [case for case, _ in rows])
    for case_id, (case, label) in zip(case_ids, rows, strict=True):
        parsed = output.parse(label) if isinstance(label, Mapping) else label
        by_case.setdefault(case_id, _CaseRows(case)).given.append(parsed)
    columns = select(
        RealRow.case_id, RealRow.label, RealRow.probabilities, RealRow.outputs, RealRow.held_back
    )
    for row in session.execute(columns.where(RealRow.job_id == job.id).order_by(RealRow.id)):
        if one := by_case.get(row.case_id):
            label = OutputValues(row.outputs) if row.outputs else row.probabilities or row.label
            one.stored.append(label)
            one.held = one.was_held = row.held_back
    return by_case


def _merged(stored: list[RowLabel], given: list[RowLabel], outcome: Outcome) -> list[RowLabel]:
    """A case's stored rows, each mended by a given row that differs, and then the new rows."""
    if not stored:
        outcome.added += len(given)
        return given
    unmatched: dict[Hashable, list[int]] = defaultdict(list)
    for place, label in enumerate(stored):
        unmatched[_key(label)].append(place)
    differing = []
    for label in given:
        if equals := unmatched[_key(label)]:
            equals.pop()
        else:
            differing.append(label)
    # A label goes to a row that has none, before it replaces another.
    spare = [place for places in unmatched.values() for place in places]
    spare.sort(key=lambda place: stored[place] is None)
    merged = list(stored)
    for label in sorted(differing, key=lambda label: label is None):
        if not spare:
            merged.append(label)
            outcome.added += 1
        elif label is None:
            spare.pop()
            outcome.kept_label += 1
        else:
            merged[spare.pop()] = label
            outcome.relabelled += 1
    return merged


def _key(label: RowLabel) -> Hashable:
    """Equal for labels that differ only by rounding."""
    if isinstance(label, Mapping):
        return frozenset((name, round(share, 9)) for name, share in label.items())
    if isinstance(label, OutputValues):
        return frozenset((name, value_in_words(value)) for name, value in label.by_name.items())
    return label


def _hold_back(session: Session, job: CaseJob, given: list[_CaseRows], share: float) -> None:
    """Hold back this share of the cases, and move as few stored ones as that takes."""
    random = Random(f"{job.description.seed} {given[0].case}")
    # Rounded at random, so that the share also holds for rows that come one at a time.
    wanted = min(len(given), math.floor(share * len(given) + random.random()))
    released = _released_cases(session, job) if wanted else set()
    free = list(given)
    if released:
        free = [one for one in given if one.was_held or _as_written(one.case) not in released]
    if len(free) < wanted:
        raise ConflictError(
            f"cannot be met: a release has learnt {len(given) - len(free):,} of these "
            f"{len(given):,} cases, so they can no longer test it",
            "hold_back",
        )
    random.shuffle(free)
    # First those that were held back, then new ones, and last those that were learnt.
    free.sort(key=lambda one: (not one.was_held, bool(one.stored)))
    for place, one in enumerate(free):
        one.held = place < wanted


def _released_cases(session: Session, job: CaseJob) -> set[tuple[str, ...]]:
    """What the job's releases have learnt, even from rows that were removed since."""
    width = len(job.description.features)
    found: set[tuple[str, ...]] = set()
    for release in session.scalars(select(Release).where(Release.job_id == job.id)):
        lines = io.StringIO(releases.data(release).decode(), newline="")
        found.update(tuple(row[:width]) for row in csv.reader(lines))
    return found


def _as_written(case: Case) -> tuple[str, ...]:
    return tuple("" if value is None else str(as_text(value)) for value in case.values())


def _delete(session: Session, case_ids: Sequence[int]) -> None:
    for chunk in chunks(case_ids):
        session.execute(delete(RealRow).where(RealRow.case_id.in_(chunk)))
        session.execute(_DELETE_EXAMPLES.where(TrainingExample.case_id.in_(chunk)))


def _label_columns(label: RowLabel) -> dict[str, object]:
    return {
        "label": top_class(label) if isinstance(label, str | Mapping) else None,
        "probabilities": label if isinstance(label, Mapping) else None,
        "outputs": label.by_name if isinstance(label, OutputValues) else None,
    }


def _insert(
    session: Session, job: CaseJob, rows: list[tuple[int, RowLabel]], by_case: dict[int, _CaseRows]
) -> None:
    # Shuffled, as records are often sorted, and the learner scores itself on the later ones.
    Random(job.description.seed).shuffle(rows)
    real_rows = []
    examples = []
    learnt_cases = []
    for rank, (case_id, label) in enumerate(rows, start=job.ranks + 1):
        one = by_case[case_id]
        ids = {"job_id": job.id, "case_id": case_id}
        real_rows.append({**ids, **_label_columns(label), "held_back": one.held})
        if not one.held:
            examples.append({**ids, "rank": rank, "answer": label})
            learnt_cases.append(one.case)
    session.connection().execute(insert(RealRow), real_rows)
    if examples:
        session.connection().execute(insert(TrainingExample), examples)
    job.ranks += len(rows)
    audit.keep_independent(session, job, learnt_cases)

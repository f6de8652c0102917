"""Real cases that the owner gives a job."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from sqlalchemy import delete, func, insert, select

from app.store import audit, cases, jobs, releases
from app.store.answers import as_said
from app.store.database import Session, chunks
from app.store.errors import ConflictError
from app.store.tables import Job, Lesson, RealRow, Release, Said
from cgan import space
from cgan.base.errors import InputError
from cgan.tables.cells import as_text

MAX_ROWS = 500_000

GivenRow = tuple[space.Case, str | Mapping[str, float] | None]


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
    """The rows of one case. They all fall on one side: learnt, or held back."""

    case: space.Case
    given: list[Said | None] = field(default_factory=list)
    stored: list[Said | None] = field(default_factory=list)
    was_held: bool = False
    held: bool = False


def add(session: Session, job: Job, rows: Sequence[GivenRow], hold_back: float | None) -> Outcome:
    """A row counts as often as the fullest import had it, with the label that it was given last.

    `hold_back` is a share of these cases. With none, those that the job has stay on their side.
    """
    by_case = _gather(session, job, rows)
    if hold_back is not None:
        _hold_back(session, job, list(by_case.values()), hold_back)
    outcome = Outcome()
    rewritten: list[int] = []
    written: list[tuple[int, Said | None]] = []
    for case_id, one in by_case.items():
        merged = _merged(one.stored, one.given, outcome)
        moves = bool(one.stored) and one.held != one.was_held
        if moves or merged[: len(one.stored)] != one.stored:
            rewritten.append(case_id)
            written += [(case_id, said) for said in merged]
        else:
            written += [(case_id, said) for said in merged[len(one.stored) :]]
        outcome.moved += len(one.stored) if moves else 0
        outcome.held_back += len(one.given) if one.held else 0
    if job.rows + outcome.added > MAX_ROWS:
        raise InputError(f"a job holds at most {MAX_ROWS:,} rows", "rows")
    if written:
        _delete(session, rewritten)
        if any(not by_case[case_id].was_held for case_id in rewritten):
            job.withdrawals += 1
        _insert(session, job, written, by_case)
        job.rows += outcome.added
        jobs.want(session, job)
    return outcome


def remove_all(session: Session, job: Job) -> int:
    """Gives how many rows there were. The clone is trained afresh without them."""
    count = session.scalar(select(func.count()).where(RealRow.job_id == job.id)) or 0
    if count:
        session.execute(delete(RealRow).where(RealRow.job_id == job.id))
        session.execute(delete(Lesson).where(Lesson.job_id == job.id, Lesson.query_id.is_(None)))
        job.rows = 0
        job.withdrawals += 1
        jobs.want(session, job)
    return count


def _gather(session: Session, job: Job, rows: Sequence[GivenRow]) -> dict[int, _CaseRows]:
    classes = job.description["classes"]
    firm = {name: as_said(name, classes) for name in classes}
    by_case: dict[int, _CaseRows] = {}
    case_ids = cases.store(session, job, [case for case, _ in rows])
    for case_id, (case, answer) in zip(case_ids, rows, strict=True):
        said = as_said(answer, classes) if isinstance(answer, Mapping) else firm.get(answer)
        by_case.setdefault(case_id, _CaseRows(case)).given.append(said)
    columns = select(RealRow.case_id, RealRow.label, RealRow.probabilities, RealRow.held_back)
    for row in session.execute(columns.where(RealRow.job_id == job.id).order_by(RealRow.id)):
        if one := by_case.get(row.case_id):
            soft = {"label": row.label, "probabilities": row.probabilities}
            one.stored.append(soft if row.probabilities else firm.get(row.label))
            one.held = one.was_held = row.held_back
    return by_case


def _merged(
    stored: list[Said | None], given: list[Said | None], outcome: Outcome
) -> list[Said | None]:
    """A case's stored rows, each mended by a given row that differs, and then the new rows."""
    if not stored:
        outcome.added += len(given)
        return given
    unmatched: dict[object, list[int]] = defaultdict(list)
    for place, said in enumerate(stored):
        unmatched[_key(said)].append(place)
    differing = []
    for said in given:
        if equals := unmatched[_key(said)]:
            equals.pop()
        else:
            differing.append(said)
    # A label goes to a row that has none, before it replaces another.
    spare = [place for places in unmatched.values() for place in places]
    spare.sort(key=lambda place: stored[place] is None)
    merged = list(stored)
    for said in sorted(differing, key=lambda said: said is None):
        if not spare:
            merged.append(said)
            outcome.added += 1
        elif said:
            merged[spare.pop()] = said
            outcome.relabelled += 1
        else:
            spare.pop()
            outcome.kept_label += 1
    return merged


def _key(said: Said | None) -> object:
    if said and "probabilities" in said:
        return frozenset((name, round(p, 9)) for name, p in said["probabilities"].items())
    return said and said["label"]


def _hold_back(session: Session, job: Job, given: list[_CaseRows], share: float) -> None:
    """Hold back this share of the cases, and move as few stored ones as that takes."""
    random = Random(f"{job.description['seed']} {given[0].case}")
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
    free.sort(key=lambda one: (not one.was_held, bool(one.stored)))
    for place, one in enumerate(free):
        one.held = place < wanted


def _released_cases(session: Session, job: Job) -> set[tuple[str, ...]]:
    """What the job's releases have learnt, even from rows that were removed since."""
    width = len(job.description["features"])
    found: set[tuple[str, ...]] = set()
    for release in session.scalars(select(Release).where(Release.job_id == job.id)):
        lines = io.StringIO(releases.data(release).decode(), newline="")
        found.update(tuple(row[:width]) for row in csv.reader(lines))
    return found


def _as_written(case: space.Case) -> tuple[str, ...]:
    return tuple(str(as_text(value)) for value in case.values())


def _delete(session: Session, case_ids: Sequence[int]) -> None:
    for chunk in chunks(case_ids):
        session.execute(delete(RealRow).where(RealRow.case_id.in_(chunk)))
        session.execute(delete(Lesson).where(Lesson.case_id.in_(chunk), Lesson.query_id.is_(None)))


def _insert(
    session: Session, job: Job, rows: list[tuple[int, Said | None]], by_case: dict[int, _CaseRows]
) -> None:
    # Shuffled, as records are often sorted, and the learner scores itself on the later ones.
    Random(job.description["seed"]).shuffle(rows)
    records: list[dict[str, Any]] = []
    taught: list[dict[str, Any]] = []
    for rank, (case_id, said) in enumerate(rows, job.ranks + 1):
        held, ids = by_case[case_id].held, {"job_id": job.id, "case_id": case_id}
        answer = {key: (said or {}).get(key) for key in ("label", "probabilities")}
        records.append(ids | answer | {"held_back": held})
        if not held:
            taught.append(ids | {"rank": rank, "said": said})
    for table, values in ((RealRow, records), (Lesson, taught)):
        if values:
            session.connection().execute(insert(table), values)
    job.ranks += len(rows)
    audit.keep_independent(session, job, [by_case[lesson["case_id"]].case for lesson in taught])

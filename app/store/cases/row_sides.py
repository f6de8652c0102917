"""Which cases are held back. None that a release has learnt may come to test it."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from random import Random

from app.store.cases.learnt import as_written, written_cases
from app.store.cases.row_lock import RowLock
from app.store.cases.row_merging import CaseRows, RowLabel
from app.store.core import real_rows
from app.store.core.database import Session
from app.store.core.errors import ConflictError
from app.store.core.tables import CaseJob, RealRow, StoredCase
from app.store.releases import releases
from cgan.schema.labels import OutputValues, top_class
from cgan.schema.named_outputs import NumberOutput
from cgan.space import Value

ClassKey = tuple[str, Value]
"""An output's name and one of its values. The name is empty in a job with classes."""


def released_data(session: Session, job: CaseJob) -> set[str]:
    """The hashes of the files that the job's releases, made or ordered, have learnt."""
    return {release.about.data_sha256 for release in releases.frozen(session, job)}


class Sides:
    """Sets `held` on the cases of one change, by their digests."""

    def __init__(
        self, lock: RowLock, job: CaseJob, cases: Mapping[bytes, CaseRows], dropped: Collection[int]
    ) -> None:
        self._dropped = dropped
        self._lock = lock
        self._job = job
        self._cases = cases
        outputs = job.description.outputs
        self._choices = [part.name for part in outputs if not isinstance(part, NumberOutput)]

    def restore(self) -> None:
        """A case that loses its newest request goes back to where the one before left it."""
        for one in self._cases.values():
            if one.given or one.stored[-1].batch_id not in self._dropped:
                continue
            if kept := [row for row in one.stored if row.batch_id not in self._dropped]:
                one.held = kept[-1].held_back and self._may_test(one)

    def hold_back(self, share: float, is_demanded: bool) -> None:
        """Hold back this share of the given cases, and move as few stored ones as that takes.

        Unless all are to be held back, the last case of a class is left to be learnt.

        Raises:
            ConflictError: If the share `is_demanded`, and releases have learnt too many for it.
        """
        given = [one for one in self._cases.values() if one.given]
        random = Random(f"{self._job.description.seed} {given[0].text}")
        # Rounded at random, so that the share also holds for rows that come one at a time.
        wanted = min(len(given), math.floor(share * len(given) + random.random()))
        random.shuffle(given)
        # First those that were held back, then new ones, and last those that were learnt.
        given.sort(key=lambda one: (not one.was_held, bool(one.stored)))
        to_learn = Counter(
            name
            for one in self._cases.values()
            if one.given or not one.held
            for name in self._classes(one.labels)
        )
        held = 0
        released = 0
        for one in given:
            one.held = False
            if held == wanted:
                continue
            if not self._may_test(one):
                released += 1
                continue
            classes = self._classes(one.labels)
            last_of = (name for name in classes if to_learn[name] == 1)
            if share == 1 or all(name in self._learnt_elsewhere for name in last_of):
                one.held = True
                held += 1
                to_learn.subtract(classes)
        if is_demanded and len(given) - released < wanted:
            raise ConflictError(
                f"cannot be met: a release has learnt {released:,} of these "
                f"{len(given):,} cases, so they can no longer test it",
                "hold_back",
            )

    def _may_test(self, one: CaseRows) -> bool:
        if one.was_held or not self._released:
            return True
        return hash(as_written(json.loads(one.text))) not in self._released

    @cached_property
    def _released(self) -> set[int]:
        """Hashes of what the job's releases have learnt, even from rows that were removed since."""
        with self._lock.reading() as (session, job):
            files = [releases.data(release) for release in releases.frozen(session, job)]
        width = len(job.description.features)
        return {hash(case) for data in files for case in written_cases(data, width)}

    def _classes(self, labels: Iterable[RowLabel]) -> set[ClassKey]:
        found: set[ClassKey] = set()
        for label in labels:
            if isinstance(label, OutputValues):
                found.update((name, label.by_name[name]) for name in self._choices)
            elif label is not None:
                found.add(("", top_class(label)))
        return found

    @cached_property
    def _learnt_elsewhere(self) -> set[ClassKey]:
        """Those of the change's classes that are learnt from a case which it does not touch."""
        own = self._classes(label for one in self._cases.values() for label in one.labels)
        unseen = set(own)
        with self._lock.reading() as (session, job):
            learnt = real_rows.learnt(job, StoredCase.digest, RealRow.batch_id, RealRow.answer)
            with session.execute(learnt.join(StoredCase).execution_options(yield_per=200)) as rows:
                for row in rows:
                    if row.digest not in self._cases and row.batch_id not in self._dropped:
                        unseen -= self._classes([row.answer])
                    if not unseen:
                        break
        return own - unseen

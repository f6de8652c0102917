"""Keeps recent jobs' learners in memory, so that a round need not read every label."""

from collections import OrderedDict
from itertools import chain
from threading import Lock

import torch

from app.store import clones, jobs, lessons
from app.store.database import Database, Session
from app.store.tables import Job
from cgan.learning import Learner

MAX_LEARNERS = 32
MAX_CELLS = 20_000_000  # Labels times features, over all the learners kept.


class Lessons:
    """A job's learner as of its last step, and what it has yet to learn."""

    def __init__(self, session: Session, job: Job, kept: "Learners") -> None:
        self._job, self._kept = job, kept
        stored = clones.checkpoint(session, job)
        self._learner = kept.take(job, stored.step if stored else 0)
        self.new = lessons.ids(session, job, learnt=False)
        self._old = [] if self._learner else lessons.ids(session, job, learnt=True)
        learnt = [job.summary.get("through", 0)] if self._learner else self._old
        self.through = max([0, *learnt, *self.new])
        """The learner will know exactly the job's lessons up to this id."""
        self._checkpoint = stored.data if stored and not self._learner else None

    def learn(self, database: Database) -> Learner:
        job, description = self._job, jobs.describe(self._job)
        learner = self._learner or Learner(
            description.space,
            description.classes,
            clone=jobs.clone_options(job),
            human=description.donor == "human",
            seed=description.seed,
            device=self._kept.device,
        )
        learner.strategy = description.strategy
        # A clone that has passed its target's test stays as it was tested.
        learner.may_repeat = job.answered < description.budget or job.reached_target
        if not self._learner:
            learner.restore(self._checkpoint, lessons.labels(database, job, self._old))
        learner.learn(chain.from_iterable(lessons.labels(database, job, self.new)))
        return learner


class Learners:
    def __init__(self, device: torch.device) -> None:
        self.device, self._lock = device, Lock()
        self._kept: OrderedDict[str, tuple[object, Learner]] = OrderedDict()

    def take(self, job: Job, step: int) -> Learner | None:
        """It is gone from here until it is put back, so a failed step leaves nothing behind."""
        with self._lock:
            key, learner = self._kept.pop(job.id, (None, None))
        return learner if key == _key(job, step) else None

    def put(self, job: Job, step: int, learner: Learner) -> None:
        with self._lock:
            self._kept[job.id] = _key(job, step), learner
            while len(self._kept) > MAX_LEARNERS or (
                len(self._kept) > 1 and self._cells() > MAX_CELLS
            ):
                self._kept.popitem(last=False)

    def _cells(self) -> int:
        return sum(one.trained_on * len(one.space.features) for _, one in self._kept.values())


def _key(job: Job, step: int) -> object:
    return step, jobs.basis(job)

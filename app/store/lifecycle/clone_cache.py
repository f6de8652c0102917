"""Keeps the clones in use loaded. A version never changes, so nothing goes stale."""

from threading import Lock
from typing import cast

from cachetools import LRUCache, cached

from app.store.cases.clone import CaseClone
from app.store.core import clones, jobs
from app.store.core.database import Database
from app.store.core.job_kind import LoadedClone
from app.store.core.tables import CaseJob, Clone, Job, Release
from app.store.lifecycle.kinds import KINDS

SIZE = 16


class CloneCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._load = cached(LRUCache(SIZE), key=_key, lock=Lock())(_load)

    def get(self, job_id: str, release: str | None) -> LoadedClone:
        """The latest clone of a job of any kind, or the named release of a job of cases."""
        return self.of_cases(job_id, release) if release else self._get(job_id, None, Job)

    def of_cases(self, job_id: str, release: str | None) -> CaseClone:
        """As `get`, for the routes that only a job of cases has."""
        return cast(CaseClone, self._get(job_id, release, CaseJob))

    def _get(self, job_id: str, release: str | None, kind: type[Job]) -> LoadedClone:
        with self._database.reading() as session:
            job = jobs.get(session, job_id, kind)
            return self._load(job, clones.stored(session, job, release))


def _load(job: Job, stored: Clone | Release) -> LoadedClone:
    return KINDS[job.kind].load_clone(job, stored)


def _key(job: Job, stored: Clone | Release) -> tuple[str, str | int]:
    return job.id, stored.name if isinstance(stored, Release) else stored.version

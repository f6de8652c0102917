"""Keeps the clones in use loaded. A version never changes, so nothing goes stale."""

from collections import OrderedDict
from functools import cached_property
from threading import Lock

from app.store import clones, jobs
from app.store.database import Database
from app.store.errors import ConflictError
from app.store.tables import Release
from cgan.evidence.explanation import Explanation, explain
from cgan.export import storage
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights

SIZE = 16


class LoadedClone:
    def __init__(self, version: int, onnx: bytes, blueprint: bytes) -> None:
        self.version, self.onnx, self._blueprint = version, onnx, blueprint

    @cached_property
    def file(self) -> CloneFile:
        return CloneFile(self.onnx)

    @cached_property
    def blueprint(self) -> CloneWeights:
        try:
            return storage.load(self._blueprint)
        except storage.UnknownFormatError as error:  # The request is not at fault.
            raise ConflictError(error.message) from None

    @cached_property
    def explanation(self) -> Explanation:
        return explain(self.blueprint, self.file)


class CloneCache:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, Lock()
        self._loaded: OrderedDict[tuple[str, str | int], LoadedClone] = OrderedDict()

    def get(self, job_id: str, release: str | None) -> LoadedClone:
        """The named release, or else the job's latest clone."""
        with self._database.reading() as session:
            stored = clones.stored(session, jobs.get(session, job_id), release)
            key = job_id, release or stored.version
            clone = self._loaded.get(key) or LoadedClone(
                stored.version, stored.onnx, stored.blueprint
            )
        if isinstance(stored, Release):
            clone.explanation = Explanation(**stored.explanation)
        with self._lock:
            self._loaded[key] = clone
            self._loaded.move_to_end(key)
            if len(self._loaded) > SIZE:
                self._loaded.popitem(last=False)
        return clone

"""Keeps the clones in use loaded. A version never changes, so nothing goes stale."""

from collections import OrderedDict
from threading import Lock

from app.store import clones
from app.store.database import Session
from app.store.tables import Job
from cgan.export.runtime import CloneFile

SIZE = 16


class CloneCache:
    def __init__(self) -> None:
        self._loaded: OrderedDict[tuple[str, int], CloneFile] = OrderedDict()
        self._lock = Lock()

    def get(self, session: Session, job: Job, version: int) -> CloneFile:
        key = job.id, version
        clone = self._loaded.get(key) or CloneFile(clones.onnx(session, job, version))
        with self._lock:
            self._loaded[key] = clone
            self._loaded.move_to_end(key)
            if len(self._loaded) > SIZE:
                self._loaded.popitem(last=False)
        return clone

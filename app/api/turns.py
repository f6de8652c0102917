"""Makes one job's requests wait for each other on the event loop, where waiting costs nothing.

Threads, database connections and the interpreter are shared by all jobs. However many requests a
job has under way, only one of each kind uses them at a time.
"""

import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary


class Turns:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def of(self, job_id: str | None, *kind: str) -> asyncio.Lock:
        """Hold it for as long as the work takes. First come, first served."""
        return self._locks.setdefault((job_id, *kind), asyncio.Lock())

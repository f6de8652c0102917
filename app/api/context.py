"""What every route has at hand."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import Depends, Request

from app.api.watcher import Watcher
from app.store.core.database import Database
from app.store.lifecycle.clone_cache import CloneCache


@dataclass(frozen=True)
class Service:
    database: Database
    owner_token: str
    watcher: Watcher
    clones: CloneCache
    import_turns: WeakValueDictionary[str, asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )
    """By job."""


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _database(request: Request) -> Database:
    return (await _service(request)).database


TheService = Annotated[Service, Depends(_service)]
TheDatabase = Annotated[Database, Depends(_database)]

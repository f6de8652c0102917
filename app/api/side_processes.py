"""Serves heavy requests in other processes, so that this one's interpreter is free for leases.

A side process runs the same app, and gets a request whole: a route is written as any other. One
that finds much to do calls `move_aside`. Bodies go both ways in files, a piece at a time.

They run at the API's own priority, as one that stores labels holds SQLite's only write lock.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import bodies
from app.api.turns import Turns

LIGHT_BODY = 64 * bodies.KILOBYTE  # Parsed and checked in milliseconds, whatever is in it.
PIECE = 256 * bodies.KILOBYTE
PROCESSES = min(max(2, (os.cpu_count() or 1) // 2), 4)
SCOPE_KEYS = ("type", "http_version", "method", "scheme", "path", "query_string", "headers")

Handler = Callable[[Request], Awaitable[Response]]
AppGetter = Callable[[], ASGIApp]
"""Gives a side process its app, the same at each call. It must be picklable."""

_can_move: ContextVar[bool] = ContextVar("can move", default=False)


class _HeavyWorkError(Exception):
    pass


def move_aside() -> None:
    """End this request here, and begin it again in a side process. Call it before any write.

    It does nothing in a side process, or in an app that has none.
    """
    if _can_move.get():
        raise _HeavyWorkError


class _Head(NamedTuple):
    """Of a reply."""

    status: int
    headers: dict[str, str]


class SideProcesses:
    """Each is started when it is first needed, and again if it has died."""

    def __init__(self, get_app: AppGetter) -> None:
        self._get_app = get_app
        self._turns = Turns()
        # The last one used goes first: it has started, and has the clone loaded.
        self._idle: asyncio.LifoQueue[_SideProcess] = asyncio.LifoQueue()
        for _ in range(PROCESSES):
            self._idle.put_nowait(_SideProcess())

    async def serve(
        self, request: Request, start: bodies.Start, handle: Handler, role: str
    ) -> Response:
        """With `handle` if the request is light, or else in a side process.

        Args:
            start: Its body, or more than `LIGHT_BODY` of it.
            role: The caller's. Each role of a job has one side process at a time.
        """
        if len(start.content) <= LIGHT_BODY and "content-encoding" not in request.headers:
            before = _can_move.set(True)
            try:
                return await handle(start.put_back(request))
            except _HeavyWorkError:
                pass
            finally:
                _can_move.reset(before)
        return await self._serve_aside(start.put_back(request), role)

    @property
    def busy(self) -> int:
        return PROCESSES - self._idle.qsize()

    def close(self) -> None:
        """The API has no other children of `multiprocessing`."""
        for child in multiprocessing.active_children():
            child.kill()

    async def _serve_aside(self, request: Request, role: str) -> Response:
        job_id = request.path_params.get("job_id")
        scope = {key: request.scope[key] for key in SCOPE_KEYS}
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="cgan-")))
            with (folder / "request").open("wb") as body:
                async for piece in request.stream():
                    async with self._turns.of(job_id, "upload"):
                        await run_in_threadpool(body.write, piece)
            async with self._turns.of(job_id, role):
                if await request.is_disconnected():
                    raise ClientDisconnect
                head = await self._run(scope, folder)
            return _StoredReply(head, folder / "reply", cleanup.pop_all())

    async def _run(self, scope: Scope, folder: Path) -> _Head:
        process = await self._idle.get()
        try:
            return await asyncio.wrap_future(process.submit(self._get_app, scope, folder))
        except BrokenProcessPool:
            message = "the process that served this request died, perhaps for lack of memory"
            raise HTTPException(503, message, {"Retry-After": "1"}) from None
        finally:
            self._idle.put_nowait(process)


class _SideProcess:
    """A pool of one, as a death breaks a whole pool."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, get_app: AppGetter, scope: Scope, folder: Path) -> Future[_Head]:
        if self._pool:
            try:
                return self._pool.submit(_reply, get_app, scope, folder)
            except BrokenProcessPool:
                self._pool.shutdown(wait=False)
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)
        return self._pool.submit(_reply, get_app, scope, folder)


class _StoredReply(StreamingResponse):
    def __init__(self, head: _Head, body: Path, cleanup: ExitStack) -> None:
        file = cleanup.enter_context(body.open("rb"))
        pieces: Iterator[bytes] = iter(lambda: file.read(PIECE), b"")
        super().__init__(pieces, head.status, head.headers)
        self._cleanup = cleanup

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._cleanup:
            await super().__call__(scope, receive, send)


def _follow_parent() -> None:
    """In a side process: end with the API, however that ends, and not before."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _reply(get_app: AppGetter, scope: Scope, folder: Path) -> _Head:
    """In a side process: serve the request in the `folder`, and leave the reply's body there."""
    heads = []
    with (folder / "request").open("rb") as request, (folder / "reply").open("wb") as reply:
        pieces = iter(lambda: request.read(PIECE), b"")
        is_read = False

        async def receive() -> Message:
            nonlocal is_read
            if is_read:
                await asyncio.Event().wait()  # This client never disconnects.
            piece = next(pieces, b"")
            is_read = not piece
            return {"type": "http.request", "body": piece, "more_body": not is_read}

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = {
                    name.decode("latin-1"): value.decode("latin-1")
                    for name, value in message["headers"]
                }
                heads.append(_Head(message["status"], headers))
            else:
                reply.write(message.get("body", b""))

        async def serve() -> None:
            await get_app()(scope, receive, send)

        asyncio.run(serve())
    return heads[0]

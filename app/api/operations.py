"""Health, readiness and Prometheus metrics. They need no token, and name no job."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.context import TheService
from app.store import claims
from app.store.database import UNAVAILABLE, Database

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
router = APIRouter(tags=["operations"])
logger = logging.getLogger(__name__)


def install(app: FastAPI, database: Database) -> None:
    registry = app.state.metrics = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Jobs(database))
    seconds = Histogram(
        "cgan_request_seconds", "Time to reply", ["method", "route", "status"], registry=registry
    )
    app.add_middleware(_Timed, seconds)
    app.include_router(router)


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(service: TheService) -> dict[str, str]:
    """The database answers, and the process is not shutting down."""
    if service.watcher.closing:
        raise HTTPException(503, "shutting down")
    service.database.ping()
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


class _Jobs(Collector):
    """Read from the database, so every API process tells the same, workers included."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        rows = None
        with suppress(*UNAVAILABLE):
            rows = claims.overview(self._database)
        yield GaugeMetricFamily(
            "cgan_database_up", "Whether the database answers", rows is not None
        )
        for name, text in {
            "jobs": "Jobs",
            "jobs_waiting": "Jobs that wait for a worker",
            "jobs_training": "Jobs that a worker holds",
            "answers": "Answers in all jobs",
            "steps": "Steps that workers have begun",
        }.items():
            family = GaugeMetricFamily(f"cgan_{name}", text, labels=["pool", "state"])
            for row in rows or ():
                family.add_metric([row["pool"], row["state"]], float(row[name]))
            yield family


class _Timed:
    def __init__(self, app: ASGIApp, seconds: Histogram) -> None:
        self._app, self._seconds = app, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            if scope.get("method") in METHODS:
                route, seconds = (
                    getattr(scope.get("route"), "path", "other"),
                    time.perf_counter() - began,
                )
                self._seconds.labels(scope["method"], route, status).observe(seconds)
                told = {
                    "method": scope["method"],
                    "route": route,
                    "status": status,
                    "seconds": seconds,
                }
                logger.debug("%(method)s %(route)s %(status)s in %(seconds).3f s", told, extra=told)

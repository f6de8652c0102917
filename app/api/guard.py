"""Checks the token and the size of a request before its body is read."""

import secrets
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from app.api.problems import MEDIA_TYPE, Problem

MEGABYTE = 2**20
MAX_BODY = 8 * MEGABYTE
MAX_TABLE_BODY = 128 * MEGABYTE

_bearer = HTTPBearer(auto_error=False)


class GuardedRoute(APIRoute):
    limit = MAX_BODY

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            credentials = await _bearer(request)
            owner_token = request.app.state.service.owner_token.encode()
            if not (
                credentials
                and secrets.compare_digest(credentials.credentials.encode(), owner_token)
            ):
                raise HTTPException(
                    401,
                    "send a valid token as 'Authorization: Bearer ...'",
                    {"WWW-Authenticate": "Bearer"},
                )
            return await handle(_limited(request, self.limit))

        return guarded


class TableRoute(GuardedRoute):
    limit = MAX_TABLE_BODY


def router(tag: str, route_class: type[GuardedRoute] = GuardedRoute) -> APIRouter:
    problems = {"description": "A problem", "content": {MEDIA_TYPE: {}}, "model": Problem}
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=route_class,
        dependencies=[Depends(_bearer)],  # For the OpenAPI description.
        responses={"4XX": problems},
    )


def _limited(request: Request, limit: int) -> Request:
    refusal = HTTPException(413, f"the body is larger than {limit // MEGABYTE} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received = 0

    async def receive() -> Any:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise refusal
        return message

    return Request(request.scope, receive)

"""Checks the caller, the role and the size of a request before its body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from app.api import sessions
from app.api.context import Service
from app.api.problems import MEDIA_TYPE, Problem
from app.api.sessions import SESSION_HEADER, THE_OWNER, Caller
from cgan.messages.people import Role

MEGABYTE = 2**20
MAX_BODY = 8 * MEGABYTE
MAX_TABLE_BODY = 128 * MEGABYTE

_bearer = HTTPBearer(auto_error=False)


def open_to(*roles: Role) -> dict[str, Any]:
    """A route's `openapi_extra`. Without it, a route is the owner's alone."""
    return {"x-roles": list(roles)}


class GuardedRoute(APIRoute):
    limit = MAX_BODY

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        roles = (self.openapi_extra or {}).get("x-roles", ())

        async def guarded(request: Request) -> Response:
            caller = request.state.caller = await _identify(request)
            if caller is None:
                message = "send a valid token as 'Authorization: Bearer ...'"
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
            own_job = caller.job_id == request.path_params.get("job_id")
            if caller != THE_OWNER and not (own_job and caller.role in roles):
                raise HTTPException(403, f"this {caller.role}'s token does not allow that")
            return await handle(limited(request, self.limit))

        return guarded


class TableRoute(GuardedRoute):
    limit = MAX_TABLE_BODY


def router(
    tag: str, route_class: type[GuardedRoute] = GuardedRoute, prefix: str = "/v1"
) -> APIRouter:
    problems = {"description": "A problem", "content": {MEDIA_TYPE: {}}, "model": Problem}
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=route_class,
        dependencies=[Depends(_bearer)],  # For the OpenAPI description.
        responses={"4XX": problems},
    )


def require_own_page(request: Request) -> None:
    """Against forged requests: no other site can set this header, as there is no CORS."""
    elsewhere = request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
    if elsewhere or SESSION_HEADER not in request.headers:
        raise HTTPException(403, "a cookie is good only for requests from the service's own pages")


def limited(request: Request, limit: int) -> Request:
    """The request, with a body of at most `limit` bytes.

    FastAPI's `max_body_size` will not do: for a declared length it replaces any reply by a 413 in
    plain text, which is no problem reply and does not name the limit.
    """
    refusal = HTTPException(413, f"the body is larger than {limit / MEGABYTE:.3g} MB")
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


async def _identify(request: Request) -> Caller | None:
    service: Service = request.app.state.service
    if credentials := await _bearer(request):
        secret = credentials.credentials
        if sessions.is_owner_token(service.owner_token, secret):
            return THE_OWNER
    else:
        session = request.headers.get(SESSION_HEADER, THE_OWNER.session)
        if not (secret := request.cookies.get(sessions.cookie_name(request, session), "")):
            return None
        if request.method != "GET":
            require_own_page(request)
        if session == THE_OWNER.session:
            return await run_in_threadpool(
                sessions.owner, service.database, service.owner_token, secret
            )
        job_id = request.path_params.get("job_id")
        return await run_in_threadpool(sessions.link_holder, service.database, secret, job_id)
    return await run_in_threadpool(sessions.member, service.database, secret)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]

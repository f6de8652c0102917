"""Every error as an RFC 9457 problem that names the field."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from app.store.core import outages
from app.store.core.database import UNAVAILABLE
from app.store.core.errors import ConflictError, ForbiddenError, NotFoundError
from cgan.base.errors import MAX_ERRORS, InputError, InvalidFieldsError, UnclearError, explain_all
from cgan.messages.files import Choice, RowProblem

MEDIA_TYPE = "application/problem+json"
STATUSES = {NotFoundError: 404, ConflictError: 409, ForbiddenError: 403}
DISK_FULL = "the service's disk is full; try again when there is room"
logger = logging.getLogger(__name__)

PageMaker = Callable[[Request, int, list[str]], Response | None]
"""Given a problem's status and messages, the page to show instead, if a person is asking."""


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []
    choices: list[Choice] = []


def problem(
    status: int,
    errors: Sequence[InputError] | str,
    headers: Mapping[str, str] | None = None,
    extensions: Mapping[str, object] | None = None,
) -> Response:
    """A reply for errors in named fields, or for one message. `extensions` are more members."""
    listed = [] if isinstance(errors, str) else errors[:MAX_ERRORS]
    body: dict[str, object] = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": errors if isinstance(errors, str) else "; ".join(map(str, listed)),
        "errors": [
            {"field": error.field, "message": error.message} for error in listed if error.path
        ],
    }
    if choices := [error.choice for error in listed if isinstance(error, UnclearError)]:
        body["choices"] = [choice.model_dump() for choice in choices]
    # Escaped to ASCII, since a field's name can be text that has no UTF-8 form.
    return Response(json.dumps({**body, **(extensions or {})}), status, headers, MEDIA_TYPE)


def in_rows(found: Sequence[RowProblem], more: Mapping[str, Any] | None = None) -> Response:
    """A table's problems, by row and column."""
    errors = [InputError(one.message, one.place) for one in found]
    extensions = {"problems": [one.model_dump() for one in found], **(more or {})}
    return problem(422, errors, extensions=extensions)


def install(app: FastAPI, as_page: PageMaker) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        status, errors, headers = _classify(error)
        messages = [errors] if isinstance(errors, str) else [one.message for one in errors]
        if page := as_page(request, status, messages):
            return page
        extensions = {}
        if request.url.path.startswith("/v2"):  # The inference protocol's clients look for this.
            extensions["error"] = errors if isinstance(errors, str) else "; ".join(map(str, errors))
        return problem(status, errors, headers, extensions)

    for kind in (
        InputError,
        RequestValidationError,
        InvalidFieldsError,
        HTTPException,
        *UNAVAILABLE,
        OSError,
        Exception,
    ):
        app.add_exception_handler(kind, handle)


def _classify(error: Exception) -> tuple[int, list[InputError] | str, Mapping[str, str] | None]:
    """The status, the errors or message, and the headers of the reply."""
    match error:
        case InputError():
            return STATUSES.get(type(error), 422), [error], None
        case InvalidFieldsError():
            return 422, list(error.errors), None
        case RequestValidationError(body=bytes()):  # FastAPI did not take it for JSON.
            return 422, [InputError("this header must be application/json", "Content-Type")], None
        case RequestValidationError():
            return 422, explain_all(error.errors(), skip=1), None
        case HTTPException(__cause__=UnicodeDecodeError()):  # FastAPI's words name no cause.
            return 400, [InputError("must be JSON in UTF-8, and not compressed", "body")], None
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case _ if outages.is_outage(error):
            logger.warning("%s", outages.warning_for(error))
            if outages.is_disk_full(error):
                return 503, DISK_FULL, {"Retry-After": "5"}
            return 503, "the database is not available; try again", {"Retry-After": "1"}
        # The server logs only what no handler is for.
        case _ if isinstance(error, (*UNAVAILABLE, OSError)):
            logger.error("a request failed", exc_info=error)
    return 500, "the service failed; its log has the cause", None

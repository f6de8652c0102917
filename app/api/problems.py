"""Every error as an RFC 9457 problem that names the field."""

import json
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from app.store.database import UNAVAILABLE
from app.store.errors import ConflictError, ForbiddenError, NotFoundError
from cgan.errors import InputError, explain

MEDIA_TYPE = "application/problem+json"
MAX_ERRORS = 20
STATUSES = {NotFoundError: 404, ConflictError: 409, ForbiddenError: 403}
logger = logging.getLogger(__name__)


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []


def problem(
    status: int, errors: Sequence[InputError] | str, headers: Mapping[str, str] | None = None
) -> Response:
    listed = [] if isinstance(errors, str) else errors[:MAX_ERRORS]
    body = Problem.model_construct(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=errors if isinstance(errors, str) else "; ".join(map(str, listed)),
        errors=[
            FieldError.model_construct(field=e.field, message=e.message) for e in listed if e.path
        ],
    )
    # Escaped to ASCII, since a field's name can be text that has no UTF-8 form.
    return Response(json.dumps(body.model_dump()), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        match error:
            case InputError():
                return problem(STATUSES.get(type(error), 422), [error])
            case RequestValidationError():
                return problem(422, [explain(e, skip=1) for e in error.errors()[:MAX_ERRORS]])
            case ValidationError():
                return problem(422, [explain(e) for e in error.errors()[:MAX_ERRORS]])
            case HTTPException():
                return problem(error.status_code, error.detail, error.headers)
            case _ if isinstance(error, UNAVAILABLE):
                logger.warning("the database is away: %s", error)
                return problem(
                    503, "the database is not available; try again", {"Retry-After": "1"}
                )
        return problem(500, "the service failed; its log has the cause")

    for kind in (
        InputError,
        RequestValidationError,
        ValidationError,
        HTTPException,
        *UNAVAILABLE,
        Exception,
    ):
        app.add_exception_handler(kind, handle)

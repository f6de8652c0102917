"""The library's errors."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

from pydantic import ValidationError

MAX_ERRORS = 20
# The kinds of job, and the protocols of a donor's mapping.
ROOT_TAGS = (
    "<cases>",
    "<behaviour>",
    "python",
    "command",
    "onnx",
    "http",
    "opcua",
    "modbus",
    "mqtt",
)


class InputError(ValueError):
    """Says what is wrong, and at which field of the input."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.message, self.path = message, path

    def within(self, *path: str | int) -> Self:
        return type(self)(self.message, *path, *self.path)

    @property
    def field(self) -> str:
        return ".".join(map(str, self.path))

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.path else self.message


class ServiceError(Exception):
    """The service refused a request. `status` is None if it could not be reached."""

    def __init__(self, message: str, status: int | None = None, fields: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.status, self.fields = status, tuple(fields)


class FaultError(Exception):
    """The donor gave no usable answer. That is never read as a class."""


class InvalidFieldsError(ValueError):
    """All that is wrong with one input."""

    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__("; ".join(map(str, errors)))
        self.errors = errors


@contextmanager
def user_input() -> Iterator[None]:
    """What fails validation in here is the user's mistake. Elsewhere it is the service's."""
    try:
        yield
    except ValidationError as error:
        raise InvalidFieldsError([explain(one) for one in error.errors()[:MAX_ERRORS]]) from None


def explain(error: Mapping[str, Any], skip: int = 0) -> InputError:
    """One of pydantic's errors, in a user's terms. The first `skip` parts of its path are cut."""
    location, context = error["loc"][skip:], error.get("ctx") or {}
    if location and location[0] in ROOT_TAGS and (len(location) > 1 or error["type"] != "missing"):
        location = location[1:]
    # Pydantic puts the chosen variant's tag in the path, after these.
    path = [
        part
        for place, part in enumerate(location)
        if location[:place] not in (("strategy",), ("model",))
        and not (place > 1 and location[place - 2] in ("features", "stimuli", "observations"))
    ]
    if isinstance(cause := context.get("error"), InputError):
        return cause.within(*path)
    if error["type"] == "json_invalid":
        return InputError(f"is not JSON: {cause}", "body")
    if "discriminator" in context:
        tags = context.get("expected_tags")
        message = f"must be one of {tags}" if tags else "is missing"
        return InputError(message, *path, context["discriminator"].strip("'"))
    path = path or list(error["loc"][:skip])
    known = {"missing": "is missing", "extra_forbidden": "is not a known field"}
    return InputError(known.get(error["type"], error["msg"].removeprefix("Value error, ")), *path)

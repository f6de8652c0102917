"""The library's errors, and pydantic's errors in a user's terms."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from copy import copy
from itertools import islice
from typing import Any, Self

from pydantic import ValidationError

from cgan.base.plain_words import plain_words
from cgan.base.unclear import Choice

MAX_ERRORS = 20
_KEY_MARK = "[key]"  # Ends the path where a mapping's key is wrong, and not its value.


class InputError(ValueError):
    """Something that the user gave is wrong.

    Attributes:
        message: What is wrong, worded to follow the field's name, as in "must be a number".
        path: The keys and indices that lead to the field; empty for the input as a whole.
    """

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.message = message
        self.path = path

    def within(self, *path: str | int) -> Self:
        """The same error, for an input that lies at `path` in a larger one."""
        moved = copy(self)
        moved.path = (*path, *self.path)
        return moved

    @property
    def field(self) -> str:
        """The path as text, as in `features.0.high`."""
        return ".".join(map(str, self.path))

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.path else self.message


class UnclearError(InputError):
    """A file can be read in several ways, and the user must choose. The field is the option."""

    def __init__(self, message: str, choice: Choice) -> None:
        super().__init__(message, *choice.option.split(".", 1))
        self.args = (message, choice)  # For copying and pickling.
        self.choice = choice


class ServiceError(Exception):
    """The service refused a request, or could not be reached.

    Attributes:
        status: The HTTP status; None if there was no reply.
        fields: The fields of the request that the service found wrong, as in `labels.0.label`.
        choices: What was unclear in a file, and the answers to choose from.
        problem: The whole reply, if it was an RFC 9457 problem.
    """

    def __init__(
        self,
        message: str,
        status: int | None = None,
        fields: Sequence[str] = (),
        choices: Sequence[Choice] = (),
        problem: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.fields = tuple(fields)
        self.choices = tuple(choices)
        self.problem = problem or {}


class FaultError(Exception):
    """The donor gave no usable answer. That is never read as a class."""


class InvalidFieldsError(ValueError):
    """Several `InputError`s that were found in one input."""

    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__("; ".join(map(str, errors)))
        self.errors = errors


@contextmanager
def user_input() -> Iterator[None]:
    """Mark a block in which failed validation is the user's mistake, and not the service's.

    Raises:
        InvalidFieldsError: In place of pydantic's `ValidationError`.
    """
    try:
        yield
    except ValidationError as failure:
        raise InvalidFieldsError(explain_all(failure.errors())) from None


def explain(error: Mapping[str, Any], skip: int = 0) -> InputError:
    """Put one of pydantic's errors in a user's terms.

    Args:
        error: An item of `ValidationError.errors()`.
        skip: How many leading parts of its path to drop, such as FastAPI's "body". They are kept
            if nothing else is left.
    """
    path = [part for part in error["loc"][skip:] if part != _KEY_MARK]
    context = error.get("ctx") or {}
    cause = context.get("error")
    if isinstance(cause, InputError):
        return cause.within(*path)
    if error["type"] == "json_invalid":
        return InputError(f"is not JSON: {cause}", "body")
    if "discriminator" in context:
        path.append(context["discriminator"].strip("'"))
    return InputError(plain_words(error["type"], context), *(path or error["loc"][:skip]))


def explain_all(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> list[InputError]:
    """`explain` for the first `MAX_ERRORS`, without those that only follow from others."""
    own = (error for error in errors if not _is_short_of_valid_items(error))
    return [explain(error, skip) for error in islice(own, MAX_ERRORS)]


def _is_short_of_valid_items(error: Mapping[str, Any]) -> bool:
    """Pydantic counts only a list's valid items, so a list that is long enough can be too short."""
    if error["type"] != "too_short" or not isinstance(error["input"], Sized):
        return False
    return bool(len(error["input"]) >= error["ctx"]["min_length"])

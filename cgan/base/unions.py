"""Tagged unions whose errors name only the fields that the user wrote."""

from typing import Any

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError


def _validate_without_tag(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError as failure:
        errors = [_without_tag(error) for error in failure.errors()]
        raise ValidationError.from_exception_data(failure.title, errors) from None


def _without_tag(error: ErrorDetails) -> InitErrorDetails:
    # Only pydantic's built-in types of error can be rebuilt by name, so each becomes a custom one.
    context = error.get("ctx", {}) | {"message": error["msg"]}
    same_error = PydanticCustomError(error["type"], "{message}", context)
    return InitErrorDetails(type=same_error, loc=error["loc"][1:], input=error["input"])


HIDE_TAG = WrapValidator(_validate_without_tag)
"""Goes last in `Annotated[A | B, Field(discriminator=...), HIDE_TAG]`.

Pydantic puts the chosen variant's tag in the path of an error, as in `modbus.port`. With this, the
path is `port`, as in the user's file.
"""

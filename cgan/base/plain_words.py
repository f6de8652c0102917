"""Plain words for each of pydantic's types of error. They follow the name of a field."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

UNFORESEEN = "is not valid"

# The types of error that each message is for. Braces stand for items of the error's context.
_TYPES_BY_MESSAGE = {
    "is missing": ("missing", "union_tag_not_found"),
    "is not a known field": ("extra_forbidden", "invalid_key"),
    "must be text": ("string_type", "path_type"),
    "has a character that is not allowed": ("string_unicode",),
    "must be a number": ("float_type", "float_parsing"),
    "must be a finite number": ("finite_number",),
    "must be a whole number": ("int_type", "int_parsing", "int_from_float"),
    "is too large": ("int_parsing_size",),
    "must be true or false": ("bool_type", "bool_parsing"),
    "must be a list": ("list_type", "tuple_type", "set_type", "frozen_set_type"),
    "must hold named fields": ("dict_type", "mapping_type", "model_type", "model_attributes_type"),
    "is nested too deeply": ("recursion_loop", "recursion_depth_exceeded"),
    "must be above {gt}": ("greater_than",),
    "must be at least {ge}": ("greater_than_equal",),
    "must be below {lt}": ("less_than",),
    "must be at most {le}": ("less_than_equal",),
    "needs at least {min_length}": ("too_short",),
    "can have at most {max_length}": ("too_long",),
    "needs at least {min_length} characters": ("string_too_short",),
    "can have at most {max_length} characters": ("string_too_long",),
    "must be {expected}": ("literal_error", "enum"),
    "must be one of {expected_tags}": ("union_tag_invalid",),
    "{error}": ("value_error",),
}
_MESSAGES = {kind: message for message, kinds in _TYPES_BY_MESSAGE.items() for kind in kinds}


def plain_words(error_type: str, context: Mapping[str, Any]) -> str:
    """What is wrong, given the `type` and the `ctx` of one of pydantic's errors."""
    if error_type == "string_too_short" and context["min_length"] == 1:
        return "must not be empty"
    if error_type == "string_pattern_mismatch":
        only_excludes = context["pattern"].startswith("^[^")
        return _MESSAGES["string_unicode"] if only_excludes else "is not written as it must be"
    written = {name: _written(value) for name, value in context.items()}
    return _MESSAGES.get(error_type, UNFORESEEN).format_map(written)


def _written(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.12g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def refused_with(message: str) -> WrapValidator:
    """Goes last in `Annotated`, and gives this one message for whatever is wrong with the value.

    A pattern needs it to say what is allowed. A union without tags needs it because pydantic would
    report each variant's error, under the name of the variant's type.
    """

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(message) from None

    return WrapValidator(validate)

"""The names of a donor's classes."""

import json
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from cgan.base.model import Name, distinct

MAX_CLASSES = 256


def as_class_name(given: object) -> object:
    """A class that is written as a number, or as true or false, is named as JSON spells it."""
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    return json.dumps(given) if isinstance(given, int | float) else given


ClassName = Annotated[Name, BeforeValidator(as_class_name)]
Classes = Annotated[
    tuple[ClassName, ...], Field(min_length=2, max_length=MAX_CLASSES), AfterValidator(distinct)
]

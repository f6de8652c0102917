"""The base of everything that users write down: jobs, features, strategies, labels."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

_FORBIDDEN_CATEGORIES = ("Cc", "Cs")  # Unicode's control characters and surrogates.


class Model(BaseModel):
    """An immutable pydantic model that refuses unknown fields, NaN and infinity."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
    )


def is_absent(field: object) -> bool:
    """For `exclude_if`: a field that only some jobs have is left out of the others' replies."""
    return not field


def _one_line(text: str) -> str:
    if any(unicodedata.category(character) in _FORBIDDEN_CATEGORIES for character in text):
        raise ValueError("must be one line, without control characters")
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_one_line)]
Prose = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$", exclude_if=is_absent)]
"""The owner's words for a labeller. If there are none, the field is left out of replies."""


def require_distinct(names: Iterable[str]) -> None:
    """Raise `ValueError` if a name occurs twice."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"{repeated[0]!r} is listed twice")


def distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    """`require_distinct` in the form that pydantic's `AfterValidator` takes."""
    require_distinct(names)
    return names

"""What a file leaves open, as a question that an option answers."""

from pydantic import BaseModel, ConfigDict


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    value: str
    """What to send as the option."""
    words: str
    """What it means, for a person."""


class Choice(BaseModel):
    """To answer, send the same request with the option set. A list gets the value added."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    option: str
    """A field of the upload, such as `sheet`, or a key in one, such as `columns.label`."""
    question: str
    answers: list[Answer]
    taken: str | None = None
    """The answer that the reader went on with; null if it could not go on."""
    is_weak: bool = False
    """Whether little speaks for `taken`, or nearly as much for another answer."""

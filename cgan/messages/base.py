"""What all bodies share."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_CASES = 100_000
MAX_VALUES = 20_000_000  # In one request.

State = Literal["running", "paused", "finished", "failed"]
Id = Annotated[str, Field(max_length=64, pattern=r"^[A-Za-z0-9_-]+$")]


class Reply(BaseModel):
    """Unknown fields are ignored, so that a client outlives additions to the service."""

    model_config = ConfigDict(use_attribute_docstrings=True)

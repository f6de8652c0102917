"""Episodes of a donor with memory."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cgan.base.model import Model
from cgan.messages.base import Reply
from cgan.messages.labels import LeaseReply, LongPoll, Note
from cgan.space import Case


class EpisodeRequest(LongPoll):
    count: int = Field(default=1, ge=1, le=100)


class Episode(Reply):
    id: str
    stimulus: Case
    """Reset the donor, apply this, and post what is observed as step 0."""


class EpisodeLease(LeaseReply):
    episodes: list[Episode]


class Step(Model):
    step: int = Field(ge=0, le=2**31)
    observation: (
        Annotated[dict[str, Annotated[float, Field(ge=-1e15, le=1e15)]], Field(max_length=16)]
        | None
    ) = None
    skip: Literal["fault"] | None = None
    """Instead of an observation: the episode is void, and costs no budget."""
    note: Note | None = None

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.observation is None) == (self.skip is None):
            raise ValueError("give either observation or skip")
        return self


class NextStimulus(Reply):
    stimulus: Case | None
    """Null after the last step."""


class Trace(Reply):
    """A finished episode: each channel's values, step by step."""

    id: str
    purpose: str
    stimuli: dict[str, list[float]]
    donor: dict[str, list[float]]
    clone: dict[str, list[float]] | None

"""Tokens, labellers, and the review of their answers."""

from typing import Literal

from cgan.base.model import Model, Name
from cgan.evidence.labellers import LabellerAgreement
from cgan.messages.base import Reply
from cgan.messages.labels import GivenAnswer

Role = Literal["labeller", "viewer"]


class TokenRequest(Model):
    name: Name
    """The author of its answers. Tokens with the same name are the same person."""
    role: Role = "labeller"


class TokenInfo(Reply):
    id: str
    name: str
    role: Role
    revoked: bool


class NewToken(TokenInfo):
    token: str
    """Shown this once."""
    link: str
    """The path of the holder's personal page, token included."""


class Labellers(Reply):
    answers: dict[str, int]
    """How many each author gave."""
    with_themselves: list[LabellerAgreement]
    with_each_other: list[LabellerAgreement]


class ReviewItem(Reply):
    kind: Literal["dispute", "slip"]
    answers: list[GivenAnswer]
    """Every answer to the case; after a ruling, as their authors gave them."""
    ruling: str | None = None
    """The class that the case counts as since its review, if that is a single one."""


class Ruling(Model):
    label: str | None = None
    """The right class for the case; null lets the answers stand."""

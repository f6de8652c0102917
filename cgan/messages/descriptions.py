"""The description of either kind of job."""

from typing import Annotated

from pydantic import Discriminator, Tag, TypeAdapter

from cgan.base.unions import HIDE_TAG
from cgan.schema.description import Description
from cgan.turing.description import BehaviourDescription


def _kind(given: object) -> str:
    """A description that names no kind, or an unknown one, is checked as one of cases."""
    kind = given.get("kind") if isinstance(given, dict) else getattr(given, "kind", None)
    return "<behaviour>" if kind == "behaviour" else "<cases>"


AnyDescription = Annotated[
    Annotated[Description, Tag("<cases>")] | Annotated[BehaviourDescription, Tag("<behaviour>")],
    Discriminator(_kind),
    HIDE_TAG,
]
ANY_DESCRIPTION: TypeAdapter[Description | BehaviourDescription] = TypeAdapter(AnyDescription)

"""Puts in words what an import's `widen` changes in a job."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cgan.schema.description import Description
from cgan.space.features import listed


def changes_in_words(description: Description, widen: Mapping[str, Any]) -> Iterator[str]:
    """A line for each feature or output that changes, and one for the classes."""
    before = description.model_dump(mode="json")
    for field in ("features", "outputs"):
        by_name = {one["name"]: one for one in before.get(field) or ()}
        for wider in widen.get(field, ()):
            if gains := list(_gains(by_name[wider["name"]], wider)):
                yield f"{wider['name']}: {'; '.join(gains)}"
    if classes := _added(description.classes, widen.get("classes", ())):
        yield f"classes: also {classes}"


def _gains(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    if values := _added(old.get("values") or (), new.get("values") or ()):
        yield f"also {values}"
    elif _bounds(new) != _bounds(old):
        yield f"{_bounds(new)}, in place of {_bounds(old)}"
    if new.get("missing") and not old.get("missing"):
        yield "may be missing"


def _bounds(one: Mapping[str, Any]) -> str:
    if one.get("low") is None:
        return "its listed values"
    return f"{one['low']:.10g} to {one['high']:.10g}"


def _added(old: Sequence[object], new: Sequence[object]) -> str:
    return listed([str(value) for value in new if value not in old])

"""`CloneWeights` as bytes. Releases keep these for good, so every earlier format still loads.

A file is in the safetensors format. Its array `note` is JSON text, which gives the format and the
clone, with `{"array": name}` in the place of each of the clone's arrays.
"""

import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, JsonValue
from safetensors import SafetensorError

from cgan.base.arrays import Array
from cgan.base.errors import InputError
from cgan.export import format_1
from cgan.export.heads import ChoiceHead, Head
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import NamedOutputs
from cgan.schema.outputs import output_of
from cgan.schema.rules import Rule
from cgan.space.encoding import Scaling
from cgan.space.space import space_from_json

FORMAT = 6
DAMAGED = "the stored clone is damaged, or in an unknown format"


class UnknownFormatError(InputError):
    """The bytes are no clone that this version can read."""


class _Header(BaseModel):
    format: JsonValue


class _StoredSpace(BaseModel):
    features: list[JsonValue]
    constraints: list[str]


class _SharedParts(BaseModel):
    """What every format holds alike."""

    model_config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)

    space: _StoredSpace
    scaling: Scaling


class _Decisions(BaseModel):
    """What the clone decides, and how. It has either `classes` or `outputs`."""

    model_config = ConfigDict(allow_inf_nan=False)

    classes: tuple[str, ...]
    outputs: NamedOutputs = ()
    heads: tuple[Annotated[Head, Field(discriminator="kind")], ...]
    rules: tuple[Rule, ...] = ()
    is_small: bool = False


def _from_format_1(clone: dict[str, Any]) -> _Decisions:
    return _Decisions(classes=clone["classes"], heads=(ChoiceHead(format_1.members(clone)),))


def _from_members(clone: dict[str, Any]) -> _Decisions:
    head = {"kind": "choice", "members": clone["members"]}
    return _Decisions.model_validate({"classes": clone["classes"], "heads": [head]})


_READERS: dict[int, Callable[[dict[str, Any]], _Decisions]] = {
    1: _from_format_1,
    2: _from_members,
    3: _from_members,  # It has ramps and the softplus as well.
    4: _Decisions.model_validate,
    5: _Decisions.model_validate,  # It has warps as well.
    6: _Decisions.model_validate,  # It may be small, and have switches.
}


def dump(clone: CloneWeights) -> bytes:
    """The clone in the current format."""
    arrays: dict[str, Array] = {}

    def set_aside(array: Array) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(array)
        return {"array": name}

    outputs = () if clone.classes else clone.output.parts
    decisions = _Decisions(
        classes=clone.classes,
        outputs=outputs,
        heads=clone.heads,
        rules=clone.rules,
        is_small=clone.is_small,
    )
    parts = {
        "space": clone.space.described(),
        "scaling": vars(clone.scaling),
        **decisions.model_dump(),
    }
    note = json.dumps({"format": FORMAT, "clone": parts}, default=set_aside)
    return safetensors.numpy.save(arrays | {"note": np.frombuffer(note.encode(), np.uint8)})


def load(data: bytes) -> CloneWeights:
    """Read a clone in the current format or an earlier one.

    Raises:
        UnknownFormatError: If the format or a block is unknown, or the file is damaged.
    """
    try:
        arrays = safetensors.numpy.load(data)
        found = _Header.model_validate_json(arrays["note"].tobytes()).format
    except (SafetensorError, KeyError, ValueError) as error:
        raise UnknownFormatError(DAMAGED) from error
    if not isinstance(found, int) or found not in _READERS:
        raise UnknownFormatError(
            f"the clone is stored in format {found!r:.20}, but this version reads only "
            f"formats 1 to {max(_READERS)}; upgrade cloning-gan"
        )
    try:
        return _read(arrays, found)
    except (KeyError, TypeError, ValueError) as error:
        raise UnknownFormatError(DAMAGED) from error


def _read(arrays: Mapping[str, Array], stored_format: int) -> CloneWeights:
    def put_back(entry: dict[str, str]) -> object:
        return arrays[entry["array"]] if "array" in entry else entry

    clone = json.loads(arrays["note"].tobytes(), object_hook=put_back)["clone"]
    shared = _SharedParts.model_validate(clone)
    space = space_from_json(shared.space.features, shared.space.constraints)
    decisions = _READERS[stored_format](clone)
    output = output_of(decisions.classes or decisions.outputs)
    return CloneWeights(
        space, shared.scaling, output, decisions.heads, decisions.rules, decisions.is_small
    )

"""A blueprint as bytes: safetensors, with a JSON note. Releases keep these for good."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from cgan.base.errors import InputError
from cgan.export.forest import Forest
from cgan.export.weights import CloneWeights, KernelWeights, NetworkWeights
from cgan.space import Space
from cgan.space.encoding import Scaling
from cgan.space.signals import Signal
from cgan.space.space import space_from_json

FORMAT = 1


class UnknownFormatError(InputError):
    """The bytes are no blueprint that this version can read."""


def dump(clone: CloneWeights) -> bytes:
    arrays: dict[str, np.ndarray] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
            return {"array": name}
        if isinstance(value, Space):
            return value.described()
        assert is_dataclass(value)
        return {field.name: getattr(value, field.name) for field in fields(value)}

    note = json.dumps({"format": FORMAT, "clone": clone}, default=plain)
    return safetensors.numpy.save(arrays | {"note": np.frombuffer(note.encode(), np.uint8)})


def load(data: bytes) -> CloneWeights:
    try:
        arrays = safetensors.numpy.load(data)
        found = json.loads(arrays["note"].tobytes())["format"]
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise UnknownFormatError("the stored clone is damaged, or in an unknown format") from None
    if found != FORMAT:
        raise UnknownFormatError(
            f"the clone is stored in format {found!r:.20}, but this version reads only "
            f"format {FORMAT}; upgrade cloning-gan"
        )
    note = json.loads(
        arrays["note"].tobytes(), object_hook=lambda d: arrays[d["array"]] if "array" in d else d
    )
    parts, forest = note["clone"], note["clone"]["forest"]
    return CloneWeights(
        space_from_json(**parts["space"]),
        Scaling(**parts["scaling"]),
        tuple(parts["classes"]),
        tuple(parts["shares"]),
        NetworkWeights(**parts["networks"]),
        parts["kernel"] and KernelWeights(**parts["kernel"]),
        forest
        and Forest(**forest | {"signals": [Signal(*signal) for signal in forest["signals"]]}),
    )

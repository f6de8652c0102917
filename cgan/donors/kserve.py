"""The JSON of the Open Inference Protocol (KServe v2)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cgan.base.arrays import Array
from cgan.base.errors import InputError
from cgan.donors.feeds import Feed, InputTensor
from cgan.donors.mapping import Inputs

DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype(bool),
    "BYTES": np.dtype(object),
    **{f"FP{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"INT{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"UINT{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
DATATYPES = {dtype: datatype for datatype, dtype in DTYPES.items()}


def declared_inputs(metadata: object) -> list[InputTensor]:
    """Those in a model's metadata; none if the server does not say."""
    inputs = metadata.get("inputs") if isinstance(metadata, Mapping) else None
    return [_input_tensor(**given) for given in inputs or ()]


def request_inputs(feeds: Sequence[Feed], inputs: Inputs) -> list[dict[str, object]]:
    return [
        {
            "name": feed.tensor.name,
            "shape": list(feed.shape),
            "datatype": DATATYPES[feed.tensor.dtype],
            "data": list(map(or_null, feed.values(inputs))),
        }
        for feed in feeds
    ]


def reply_tensors(outputs: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    return {tensor.get("name", ""): _data(tensor) for tensor in outputs}


def as_array(values: object) -> Array:
    """A list that mixes numbers and names keeps each as it is."""
    array = np.array(values)
    return np.array(values, object) if array.dtype.kind == "U" else array


def or_null(value: object) -> object:
    """JSON has no NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value


def _input_tensor(name: str, datatype: str, shape: Sequence[int], **_: object) -> InputTensor:
    if datatype not in DTYPES:
        raise InputError(f"the model's input {name!r} takes {datatype}, which cannot be sent")
    return InputTensor(name, DTYPES[datatype], tuple(n if n > 0 else None for n in shape))


def _data(tensor: Mapping[str, Any]) -> Array:
    if tensor.get("datatype") == "FP32":
        return np.array(tensor["data"], np.float32)
    return as_array(tensor["data"])

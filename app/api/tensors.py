"""Cases and predictions as tensors of the Open Inference Protocol."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from cgan.base.arrays import Array, Floats, Mask
from cgan.base.errors import InputError
from cgan.export.runtime import CloneFile, doubt_names
from cgan.messages.base import MAX_CASES
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.space import Feature, Space
from cgan.space.features import MAX_MAGNITUDE, Numeric, has_formula, listed

MATRIX = "cases"
DATATYPES = {"real": "FP64", "integer": "INT64", "boolean": "BOOL"}


class InputTensor(BaseModel):
    """The whole of `cases`, or one feature by its name."""

    name: str
    shape: list[Annotated[int, Field(ge=0)]] = Field(min_length=1, max_length=2)
    datatype: Literal["FP64", "FP32", "INT64", "INT32", "BOOL", "BYTES"]
    data: list[Any]


class OutputTensor(NamedTuple):
    datatype: str
    values: Array


def numbers_of(inputs: Sequence[InputTensor], space: Space) -> Floats:
    """The cases, [cases, features]. Raises `InputError` if any is one that has no decision."""
    if len(inputs) == 1 and inputs[0].name == MATRIX and inputs[0].datatype != "BYTES":
        return _from_matrix(inputs[0], space)
    return _from_columns(inputs, space)


def output_tensors(file: CloneFile, numbers: Floats) -> dict[str, OutputTensor]:
    """By name: each output, then its interval or probabilities, and `in_range`."""
    estimates = file.estimates(numbers)
    tensors = {
        part.name: _values(part, estimate.numbers)
        for part, estimate in zip(file.output.parts, estimates, strict=True)
    }
    names = ["probabilities"] if file.classes else doubt_names(file.output)
    for name, part, estimate in zip(names, file.output.parts, estimates, strict=True):
        datatype = "FP64" if isinstance(part, NumberOutput) else "FP32"
        tensors.setdefault(name, OutputTensor(datatype, estimate.doubt))
    tensors.setdefault("in_range", OutputTensor("BOOL", file.space.contains(numbers)))
    return tensors


def _values(part: NamedOutput, numbers: Floats) -> OutputTensor:
    values = np.array([part.value(number) for number in numbers.tolist()], object)
    return OutputTensor(DATATYPES.get(part.type, "BYTES"), values)


def _from_matrix(given: InputTensor, space: Space) -> Floats:
    """As the ONNX file takes it; `null` will do for NaN, and `true` and `false` for 1 and 0."""
    width = len(space.features)
    try:
        numbers = np.array(given.data, float).reshape(given.shape[0], width)
    except (ValueError, TypeError, OverflowError):
        numbers = None
    if numbers is None or tuple(given.shape) != numbers.shape:
        raise InputError(f"must be [n, {width}], and fit the data", "inputs", 0, "shape")
    completed = space.completed(numbers)
    for feature, column in zip(space.features, completed.T, strict=True):
        if isinstance(feature, Numeric):
            fits = np.abs(column) <= MAX_MAGNITUDE
        else:
            fits = np.isin(column, range(feature.levels))
        if not (fits | (np.isnan(column) & _may_be_null(feature, space, completed))).all():
            raise InputError(f"has a value that {feature.name} cannot take", "inputs", 0, "data")
    if not space.decidable(numbers).all():
        raise InputError("has a case for which a formula has no result", "inputs", 0, "data")
    return numbers


def _may_be_null(feature: Feature, space: Space, completed: Floats) -> Mask | bool:
    if feature.when and not feature.missing and not has_formula(feature):
        return np.asarray(space.condition(feature.when).violation(completed) > 0)
    return feature.nullable


def _from_columns(inputs: Sequence[InputTensor], space: Space) -> Floats:
    """A tensor for each feature, with values as `predict` takes them."""
    count = inputs[0].shape[0]
    if count > MAX_CASES:
        raise InputError(f"must have at most {MAX_CASES:,} cases", "inputs", 0, "shape")
    columns: dict[str, list[object]] = {}
    for index, tensor in enumerate(inputs):
        if tensor.name not in space.names or tensor.name in columns:
            message = f"must be {MATRIX!r} alone, or each at most once of {listed(space.names)}"
            raise InputError(message, "inputs", index, "name")
        if tensor.shape not in ([count], [count, 1]) or len(tensor.data) != count:
            raise InputError(f"must be [{count}], and fit the data", "inputs", index, "shape")
        columns[tensor.name] = [_unnested(item) for item in tensor.data]
    rows = zip(*columns.values(), strict=True)
    return space.numbers(dict(zip(columns, row, strict=True)) for row in rows)


def _unnested(item: object) -> object:
    return item[0] if isinstance(item, list) and len(item) == 1 else item

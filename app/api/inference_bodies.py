"""The requests and replies of the Open Inference Protocol."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from cgan.base.model import is_absent
from cgan.schema.named_outputs import MAX_OUTPUTS
from cgan.space.space import MAX_FEATURES

MOST_TENSORS = 2 * MAX_OUTPUTS + 1

Datatype = Literal["FP64", "FP32", "INT64", "INT32", "BOOL", "BYTES"]


class _Body(BaseModel):
    """Unknown fields, such as the protocol's `parameters`, are ignored."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class InputTensor(_Body):
    """The whole of `cases`, or one feature by its name."""

    name: str
    shape: list[Annotated[int, Field(ge=0)]] = Field(min_length=1, max_length=2)
    """The number of cases, at most 100,000; and for `cases`, that of the features."""
    datatype: Datatype
    data: list[Any]
    """Row by row, flat or nested."""


class RequestedOutput(_Body):
    name: str


class Inference(_Body):
    id: str | None = None
    """The reply repeats it."""
    inputs: list[InputTensor] = Field(min_length=1, max_length=MAX_FEATURES)
    outputs: list[RequestedOutput] = Field(default=[], max_length=MOST_TENSORS)
    """By default, all of them."""


class TensorMetadata(_Body):
    name: str
    datatype: Datatype
    shape: list[int]
    """In a model's metadata, -1 stands for the number of cases."""


class OutputTensor(TensorMetadata):
    data: list[Any]
    """Flat, row by row."""


class InferenceReply(_Body):
    model_name: str
    model_version: str | None = Field(default=None, exclude_if=is_absent)
    """The release, unless the latest clone answered."""
    id: str | None = Field(default=None, exclude_if=lambda given: given is None)
    outputs: list[OutputTensor]


class ModelMetadata(_Body):
    name: str
    versions: list[str]
    """The job's releases."""
    platform: str = "onnx_onnxv1"
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelReadiness(_Body):
    name: str
    ready: bool


class ServerMetadata(_Body):
    name: str
    version: str
    extensions: list[str]

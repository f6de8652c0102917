"""The protocols that a mapping file can name. To add one, add its class to `AnyMapping`."""

from typing import Annotated, get_args

from pydantic import Field, TypeAdapter

from cgan.base.unions import HIDE_TAG
from cgan.donors.command import Command
from cgan.donors.endpoint import Endpoint
from cgan.donors.function import Function
from cgan.donors.modbus import Modbus
from cgan.donors.mqtt import Mqtt
from cgan.donors.onnx_model import OnnxModel
from cgan.donors.opcua import OpcUa

AnyMapping = Function | Command | OnnxModel | Endpoint | OpcUa | Modbus | Mqtt

MAPPING: TypeAdapter[AnyMapping] = TypeAdapter(
    Annotated[AnyMapping, Field(discriminator="protocol"), HIDE_TAG]
)
"""Validates the content of a mapping file."""


def protocol_names() -> list[str]:
    """Every value that a mapping's `protocol` may have."""
    names: list[str] = []
    for mapping in get_args(AnyMapping):
        names += get_args(mapping.model_fields["protocol"].annotation)
    return names

"""OPC UA."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

import numpy as np

from cgan.donors.mapping import Link, read_secret
from cgan.donors.number_types import BIT, NumberType
from cgan.donors.rounding import check_whole_numbers
from cgan.donors.tags import Tag, TagLink, TagMapping, to_int
from cgan.schema.named_outputs import NumberOutput
from cgan.space import Value

LOOP_MARGIN_SECONDS = 5  # So that a request times out before the event loop that runs it.
NUMBER_TYPES = {
    "Boolean": BIT,
    "SByte": NumberType("int8"),
    "Byte": NumberType("uint8"),
    "Int16": NumberType("int16"),
    "UInt16": NumberType("uint16"),
    "Int32": NumberType("int32"),
    "UInt32": NumberType("uint32"),
    "Int64": NumberType("int64"),
    "UInt64": NumberType("uint64"),
    "Float": NumberType("float32"),
    "Double": NumberType("float64"),
}


class Node(Tag):
    node: str
    """Its NodeId, as in `ns=2;s=Depth`."""

    def __str__(self) -> str:
        return self.node


class OpcUa(TagMapping[Node]):
    library_loggers = ("asyncua",)

    protocol: Literal["opcua"]
    url: str
    user: str | None = None
    password_env: str | None = None
    security: str | None = None
    """As in `Basic256Sha256,SignAndEncrypt,cert.der,key.pem`."""

    @contextmanager
    def open(self) -> Iterator[Link]:
        from asyncua.sync import Client, ThreadLoop

        with ThreadLoop(self.timeout + LOOP_MARGIN_SECONDS) as loop:
            client = Client(self.url, self.timeout, loop)
            self._set_credentials(client)
            client.connect()
            try:
                link = _Link(self, client)
                self._check_types(link)
                yield link
            finally:
                with suppress(Exception):  # The server may be gone already.
                    client.disconnect()

    def _check_types(self, link: "_Link") -> None:
        """Only the server knows the nodes' types, so `bind` cannot."""
        for feature, point in self.written_features:
            if number_type := NUMBER_TYPES.get(link.variant_type(point).name):
                number_type.check_input(feature, point)
            else:
                check_whole_numbers(feature, point)
        for part in self.job.parts:
            point = self.outputs[part.name]
            if isinstance(part, NumberOutput) and (
                number_type := NUMBER_TYPES.get(link.variant_type(point).name)
            ):
                number_type.check_output(part, point)

    def _set_credentials(self, client: Any) -> None:
        if self.user:
            client.set_user(self.user)
        if self.password_env:
            client.set_password(read_secret(self.password_env))
        if self.security:
            client.set_security_string(self.security)


class _Link(TagLink[Node]):
    def __init__(self, mapping: OpcUa, client: Any) -> None:
        super().__init__(mapping)
        self._client = client
        self._variant_types: dict[str, Any] = {}

    def variant_type(self, point: Node) -> Any:
        """The node's `ua.VariantType`. A server takes values of no other."""
        if point.node not in self._variant_types:
            node = self._client.get_node(point.node)
            self._variant_types[point.node] = node.read_data_type_as_variant_type()
        return self._variant_types[point.node]

    def write(self, point: Node, value: Value) -> None:
        from asyncua import ua

        variant_type = self.variant_type(point)
        variant = ua.Variant(_convert(value, variant_type.name), variant_type)
        # A bare DataValue has no time stamps, which many controllers refuse.
        self._client.get_node(point.node).write_value(ua.DataValue(variant))

    def read(self, point: Node) -> object:
        """Raises unless the value's status is Good."""
        variant = self._client.get_node(point.node).read_data_value().Value
        is_float32 = variant.VariantType.name == "Float"
        return np.float32(variant.Value) if is_float32 else variant.Value


def _convert(value: Value, type_name: str) -> Value:
    if type_name in ("Float", "Double"):
        return float(value)
    if type_name == "String":
        return str(value).lower() if isinstance(value, bool) else str(value)
    if type_name == "Boolean":
        return bool(to_int(value))
    return to_int(value)

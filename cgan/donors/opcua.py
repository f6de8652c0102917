"""OPC UA."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import PrivateAttr

from cgan.donors.mapping import Link, Point, read_secret
from cgan.donors.rounding import check_bit, check_float32, check_whole_numbers
from cgan.donors.tags import TagLink, TagMapping, to_int
from cgan.space import Feature, Value

LOOP_MARGIN_SECONDS = 5  # So that a request times out before the event loop that runs it.


class Node(Point):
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
    _features: Sequence[Feature] = PrivateAttr(default=())

    def bind(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().bind(features, outputs, classes)
        self._features = features  # Only the server knows the nodes' types, so `open` checks those.

    @contextmanager
    def open(self) -> Iterator[Link]:
        from asyncua.sync import Client, ThreadLoop

        with ThreadLoop(self.timeout + LOOP_MARGIN_SECONDS) as loop:
            client = Client(self.url, self.timeout, loop)
            self._set_credentials(client)
            client.connect()
            try:
                link = _Link(self, client)
                for feature in self._features:
                    point = self.inputs[feature.name]
                    _check_rounding(feature, point, link.variant_type(point).name)
                yield link
            finally:
                with suppress(Exception):  # The server may be gone already.
                    client.disconnect()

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
        return self._client.get_node(point.node).read_value()


def _check_rounding(feature: Feature, point: Node, type_name: str) -> None:
    if type_name == "Float":
        check_float32(feature, point)
    elif type_name == "Boolean":
        check_bit(feature, point)
    elif type_name != "Double":
        check_whole_numbers(feature, point)


def _convert(value: Value, type_name: str) -> Value:
    if type_name in ("Float", "Double"):
        return float(value)
    if type_name == "String":
        return str(value)
    if type_name == "Boolean":
        return bool(to_int(value))
    return to_int(value)

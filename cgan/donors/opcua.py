"""OPC UA."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import PrivateAttr

from cgan.donors.mapping import Link, Point, secret
from cgan.donors.rounding import check_bit, check_single_precision, check_whole_numbers
from cgan.donors.tags import TagLink, TagMapping, whole
from cgan.space import Feature, Value

CASTS = {
    "Float": float,
    "Double": float,
    "String": str,
    "Boolean": lambda value: bool(whole(value)),
}
CHECKS = {"Float": check_single_precision, "Boolean": check_bit}


class Node(Point):
    node: str
    """As in `ns=2;s=Depth`."""

    def __str__(self) -> str:
        return self.node


class OpcUa(TagMapping[Node]):
    protocol: Literal["opcua"]
    url: str
    user: str | None = None
    password_env: str | None = None
    security: str | None = None
    """As in `Basic256Sha256,SignAndEncrypt,cert.der,key.pem`."""
    _features: Sequence[Feature] = PrivateAttr(default=())

    def check(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().check(features, outputs, classes)
        self._features = features

    @contextmanager
    def open(self) -> Iterator[Link]:
        from asyncua.sync import Client, ThreadLoop

        with ThreadLoop(self.timeout + 5) as loop:
            client = Client(self.url, self.timeout, loop)
            if self.user:
                client.set_user(self.user)
            if self.password_env:
                client.set_password(secret(self.password_env))
            if self.security:
                client.set_security_string(self.security)
            client.connect()
            try:
                link = _Link(self, client)
                for feature in self._features:
                    point = self.inputs[feature.name]
                    if (kind := link.type_of(point).name) != "Double":
                        CHECKS.get(kind, check_whole_numbers)(feature, point)
                yield link
            finally:
                with suppress(Exception):  # The server may be gone already.
                    client.disconnect()


class _Link(TagLink[Node]):
    def __init__(self, mapping: OpcUa, client: Any) -> None:
        super().__init__(mapping)
        self._client = client
        self._types: dict[str, Any] = {}

    def type_of(self, point: Node) -> Any:
        """A server takes only a node's own variant type."""
        if point.node not in self._types:
            self._types[point.node] = self._client.get_node(
                point.node
            ).read_data_type_as_variant_type()
        return self._types[point.node]

    def write(self, point: Node, value: Value) -> None:
        from asyncua import ua

        kind = self.type_of(point)
        cast: Any = CASTS.get(kind.name, whole)
        # Without time stamps, which many controllers refuse.
        self._client.get_node(point.node).write_value(ua.DataValue(ua.Variant(cast(value), kind)))

    def read(self, point: Node) -> object:
        """Raises unless the value's status is Good."""
        return self._client.get_node(point.node).read_value()

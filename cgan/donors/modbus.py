"""Modbus TCP."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from cgan.base.errors import FaultError, InputError
from cgan.donors.mapping import LABEL, Link, Point
from cgan.donors.rounding import check_single_precision, check_whole_numbers, is_single
from cgan.donors.tags import TagLink, TagMapping, whole
from cgan.space import Feature, Value
from cgan.space.features import Choice

if TYPE_CHECKING:
    from pymodbus.client import ModbusTcpClient

BITS = ("coil", "discrete")


class Register(Point):
    address: int = Field(ge=0, le=65_535)
    """As sent on the wire, so 40001 is 0."""
    table: Literal["holding", "input", "coil", "discrete"] = "holding"
    type: Literal["uint16", "int16", "uint32", "int32", "float32", "float64"] = "uint16"

    @property
    def dtype(self) -> np.dtype[np.number]:
        return np.dtype(self.type).newbyteorder(">")

    @property
    def places(self) -> list[tuple[str, int]]:
        size = 1 if self.table in BITS else self.dtype.itemsize // 2
        return [(self.table, self.address + offset) for offset in range(size)]

    def holds(self, number: float) -> bool:
        if self.table in BITS:
            return number in (0, 1)
        return (
            self.dtype.kind == "f"
            or np.iinfo(self.type).min <= round(number) <= np.iinfo(self.type).max
        )

    def __str__(self) -> str:
        return f"{self.table} {self.address}" + f" ({self.type})" * (self.table not in BITS)


class Modbus(TagMapping[Register]):
    protocol: Literal["modbus"]
    host: str
    port: int = Field(default=502, ge=1, le=65_535)
    unit: int = Field(default=1, ge=0, le=255)
    word_order: Literal["big", "little"] = "big"

    def check(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().check(features, outputs, classes)
        if LABEL in outputs and not self.outputs[LABEL].codes:
            raise InputError("is missing", "outputs", LABEL, "codes")
        written = [point for point in (*self.inputs.values(), self.request, self.reset) if point]
        if any(point.table in ("input", "discrete") for point in written):
            raise InputError("only holding registers and coils can be written")
        every = [*written, *self.outputs.values(), *filter(None, [self.echo])]
        places = [place for point in every for place in point.places]
        if shared := [place for place in places if places.count(place) > 1]:
            raise InputError(
                "{} {} is used twice; a 32-bit value takes two registers".format(*shared[0])
            )
        if any(point and point.table in BITS for point in (self.request, self.echo)):
            raise InputError("request and echo must be registers, not bits")
        for feature in features:
            self._check_input(feature, self.inputs[feature.name])
        for name, point in self.outputs.items():
            for code in (point.codes or {}).values():
                if point.type == "float32" and not is_single(code):
                    raise InputError(f"{code} does not fit {point}", "outputs", name, "codes")

    def _check_input(self, feature: Feature, point: Register) -> None:
        if isinstance(feature, Choice) and not point.codes:
            raise InputError("is missing", "inputs", feature.name, "codes")
        extremes = feature.values if isinstance(feature, Choice) else (feature.low, feature.high)
        if beyond := [value for value in extremes if not point.holds(float(point.encode(value)))]:
            raise InputError(f"{beyond[0]!r} does not fit {point}", "inputs", feature.name)
        if point.table in BITS or point.dtype.kind != "f":
            check_whole_numbers(feature, point)
        elif point.type == "float32":
            check_single_precision(feature, point)

    @contextmanager
    def open(self) -> Iterator[Link]:
        from pymodbus.client import ModbusTcpClient

        with ModbusTcpClient(self.host, port=self.port, timeout=self.timeout, retries=0) as client:
            if not client.connected:
                raise FaultError(f"cannot connect to {self.host}:{self.port}")
            yield _Link(self, client)


class _Link(TagLink[Register]):
    def __init__(self, mapping: Modbus, client: "ModbusTcpClient") -> None:
        super().__init__(mapping)
        self._client, self._unit = client, mapping.unit
        self._order = 1 if mapping.word_order == "big" else -1

    def write(self, point: Register, value: Value) -> None:
        if point.table == "coil":
            reply = self._client.write_coil(point.address, bool(whole(value)), device_id=self._unit)
        else:
            number = np.array([value if point.dtype.kind == "f" else whole(value)], point.dtype)
            words = number.view(">u2")[:: self._order].tolist()
            reply = self._client.write_registers(point.address, words, device_id=self._unit)
        if reply.isError():
            raise FaultError(f"writing {point} gave Modbus exception {reply.exception_code}")

    def read(self, point: Register) -> object:
        read = {
            "holding": self._client.read_holding_registers,
            "input": self._client.read_input_registers,
            "coil": self._client.read_coils,
            "discrete": self._client.read_discrete_inputs,
        }[point.table]
        reply = read(point.address, count=len(point.places), device_id=self._unit)
        if reply.isError():
            raise FaultError(f"reading {point} gave Modbus exception {reply.exception_code}")
        if point.table in BITS:
            return int(reply.bits[0])
        return np.array(reply.registers[:: self._order], ">u2").view(point.dtype).item()

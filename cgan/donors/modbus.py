"""Modbus TCP."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from cgan.base.errors import FaultError, InputError
from cgan.donors.binding import Binding
from cgan.donors.mapping import MAX_PORT, Inputs, Link
from cgan.donors.number_types import BIT, NumberType
from cgan.donors.rounding import is_exact_in_float32
from cgan.donors.tags import Tag, TagLink, TagMapping, Write, to_int
from cgan.schema.named_outputs import CategoryOutput, NamedOutput, OrdinalOutput
from cgan.space import Feature, Value
from cgan.space.features import Choice

if TYPE_CHECKING:
    from pymodbus.client import ModbusTcpClient

WORD = np.dtype(">u2")  # One register, as it is on the wire.


class Register(Tag):
    """A value in one bit, or in one or more consecutive registers."""

    address: int = Field(ge=0, le=65_535)
    """As sent on the wire, so 40001 is 0."""
    table: Literal["holding", "input", "coil", "discrete"] = "holding"
    type: Literal["uint16", "int16", "uint32", "int32", "float32", "float64"] = "uint16"

    @property
    def dtype(self) -> np.dtype[np.number]:
        return np.dtype(self.type).newbyteorder(">")

    @property
    def is_bit(self) -> bool:
        return self.table in ("coil", "discrete")

    @property
    def is_float(self) -> bool:
        return not self.is_bit and self.dtype.kind == "f"

    @property
    def is_writable(self) -> bool:
        return self.table in ("holding", "coil")

    @property
    def addresses(self) -> range:
        """All that it occupies in its table."""
        size = 1 if self.is_bit else self.dtype.itemsize // WORD.itemsize
        return range(self.address, self.address + size)

    @property
    def number_type(self) -> NumberType:
        return BIT if self.is_bit else NumberType(self.type)

    def __str__(self) -> str:
        if self.is_bit:
            return f"{self.table} {self.address}"
        return f"{self.table} {self.address} ({self.type})"


class Modbus(TagMapping[Register]):
    library_loggers = ("pymodbus",)

    protocol: Literal["modbus"]
    host: str
    port: int = Field(default=502, ge=1, le=MAX_PORT)
    unit: int = Field(default=1, ge=0, le=255)
    word_order: Literal["big", "little"] = "big"
    """Of a value that takes several registers."""

    def bind(self, job: Binding) -> None:
        super().bind(job)
        self._check_addresses()
        for feature, point in self.written_features:
            _check_input(feature, point)
        for part in job.parts:
            _check_output(part, self.outputs[part.name])
        for name, point in self.outputs.items():
            _check_codes_are_exact(name, point)

    def writes(self, inputs: Inputs) -> Iterator[Write[Register]]:
        """Rounded here, so that a dry run shows what a register of whole numbers gets."""
        for point, value, meaning in super().writes(inputs):
            yield Write(point, value if point.is_float or point.is_bit else to_int(value), meaning)

    def _check_addresses(self) -> None:
        written = _present(*self.inputs.values(), self.request, self.reset)
        read = _present(*self.outputs.values(), self.echo)
        if not all(point.is_writable for point in written):
            raise InputError("only holding registers and coils can be written")
        uses: Counter[tuple[str, int]] = Counter()
        for point in written + read:
            uses.update((point.table, address) for address in point.addresses)
        for (table, address), count in uses.items():
            if count > 1:
                raise InputError(
                    f"{table} {address} is used twice; a 32-bit value takes two registers"
                )
        if any(point.is_bit for point in _present(self.request, self.echo)):
            raise InputError("request and echo must be registers, not bits")

    @contextmanager
    def open(self) -> Iterator[Link]:
        from pymodbus.client import ModbusTcpClient

        with ModbusTcpClient(self.host, port=self.port, timeout=self.timeout, retries=0) as client:
            if not client.connected:
                raise FaultError(f"cannot connect to {self.host}:{self.port}")
            yield _Link(self, client)


def _present(*points: Register | None) -> list[Register]:
    """Those that are given, and their flags."""
    return [tag for point in points if point is not None for tag in point.with_flag]


def _check_input(feature: Feature, point: Register) -> None:
    if isinstance(feature, Choice) and not point.codes:
        raise InputError("is missing", "inputs", feature.name, "codes")
    point.number_type.check_input(feature, point)


def _check_output(part: NamedOutput, point: Register) -> None:
    if isinstance(part, CategoryOutput | OrdinalOutput) and not point.codes:
        raise InputError("is missing", "outputs", part.name, "codes")
    point.number_type.check_output(part, point)


def _check_codes_are_exact(name: str, point: Register) -> None:
    if point.type != "float32" or not point.codes:
        return
    for code in point.codes.values():
        if not is_exact_in_float32(code):
            raise InputError(f"{code} does not fit {point}", "outputs", name, "codes")


def _require_success(reply: object, action: str) -> None:
    if code := getattr(reply, "exception_code", None):  # Its class is not public in pymodbus.
        raise FaultError(f"{action} gave Modbus exception {code}")


class _Link(TagLink[Register]):
    def __init__(self, mapping: Modbus, client: "ModbusTcpClient") -> None:
        super().__init__(mapping)
        self._client = client
        self._unit = mapping.unit
        self._word_order = mapping.word_order

    def write(self, point: Register, value: Value) -> None:
        if point.table == "coil":
            is_on = bool(to_int(value))
            reply = self._client.write_coil(point.address, is_on, device_id=self._unit)
        else:
            number = np.array([value if point.is_float else to_int(value)], point.dtype)
            words = self._in_word_order(number.view(WORD).tolist())
            reply = self._client.write_registers(point.address, words, device_id=self._unit)
        _require_success(reply, f"writing {point}")

    def read(self, point: Register) -> object:
        readers = {
            "holding": self._client.read_holding_registers,
            "input": self._client.read_input_registers,
            "coil": self._client.read_coils,
            "discrete": self._client.read_discrete_inputs,
        }
        read = readers[point.table]
        reply = read(point.address, count=len(point.addresses), device_id=self._unit)
        _require_success(reply, f"reading {point}")
        if point.is_bit:
            return int(reply.bits[0])
        words = np.array(self._in_word_order(reply.registers), WORD)
        number = words.view(point.dtype)[0]
        # A float32 keeps its type, so that it is later read as its shortest decimal.
        return number if point.type == "float32" else number.item()

    def _in_word_order(self, words: Sequence[int]) -> list[int]:
        """From the highest word first to the donor's order, or back."""
        return list(words if self._word_order == "big" else reversed(words))

"""A donor behind any protocol: paced, reconnected, and with every failure a fault."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, TypeAdapter

from cgan.base.errors import FaultError, InputError
from cgan.donors.command import Command
from cgan.donors.endpoint import Endpoint
from cgan.donors.function import Function
from cgan.donors.mapping import LABEL, DonorMapping, Link
from cgan.donors.modbus import Modbus
from cgan.donors.mqtt import Mqtt
from cgan.donors.onnx_model import OnnxModel
from cgan.donors.opcua import OpcUa
from cgan.messages.labels import Response
from cgan.schema.labels import Answer, Skip
from cgan.schema.outputs import CategoryOutput
from cgan.space import Feature, Value

AnyMapping = Function | Command | OnnxModel | Endpoint | OpcUa | Modbus | Mqtt
MAPPING: TypeAdapter[AnyMapping] = TypeAdapter(
    Annotated[AnyMapping, Field(discriminator="protocol")]
)
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 10.0
T = TypeVar("T")


class Connection:
    def __init__(
        self,
        mapping: DonorMapping[Any],
        features: Sequence[Feature],
        classes: Sequence[str] = (),
        observations: Sequence[str] = (),
        test_bench: bool = False,
    ) -> None:
        """Nothing is sent until the first case. Give `classes`, or `observations` for episodes."""
        mapping.check(features, observations or [LABEL], classes)
        if mapping.drives_equipment and not test_bench:
            raise InputError("this writes to equipment; confirm that it is a test bench")
        self._mapping, self._classes, self._observations = mapping, classes, observations
        self._stack, self._due, self._pause = ExitStack(), 0.0, FIRST_PAUSE
        self._link: Link | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link = None
        with suppress(Exception):
            self._stack.close()

    def decide(self, case: Mapping[str, Value]) -> Answer:
        try:
            return self._use(lambda link: self._answer(link.exchange(self._mapping.encode(case))))
        except FaultError as error:
            return Skip("fault", str(error))

    def reset(self) -> None:
        self._use(lambda link: link.reset())

    def step(self, stimulus: Mapping[str, Value]) -> dict[str, float]:
        """Raises `FaultError`, after which the episode is void."""
        return self._use(lambda link: self._observed(link.exchange(self._mapping.encode(stimulus))))

    def _use(self, action: Callable[[Link], T]) -> T:
        time.sleep(max(0, self._due - time.monotonic()))
        self._due = time.monotonic() + 1 / (self._mapping.rate or math.inf)
        try:
            self._link = self._link or self._stack.enter_context(self._mapping.open())
            result = action(self._link)
        except InputError:
            raise
        except ModuleNotFoundError as error:
            raise InputError(f"{error}; the plant protocols come with the extra [plant]") from None
        except Exception as error:  # Each protocol's library has errors of its own.
            self.__exit__()
            self._due, self._pause = self._due + self._pause, min(2 * self._pause, LONGEST_PAUSE)
            cause = (
                str(error) if isinstance(error, FaultError) else f"{type(error).__name__}: {error}"
            )
            raise FaultError(cause[:500]) from error
        self._pause = FIRST_PAUSE
        return result

    def _answer(self, reply: object) -> Answer:
        if isinstance(reply, Skip):
            return reply
        fields: dict[str, Any] = dict(reply) if isinstance(reply, Mapping) else {LABEL: reply}
        fields.pop("request", None)
        if fields.keys() <= set(self._classes) and LABEL not in fields:
            fields = {"probabilities": fields}
        try:
            if "skip" in fields:
                return Response(skip=fields["skip"]).answer
            given = fields.get("probabilities")
            answer = (
                {str(name): float(share) for name, share in given.items()}
                if given
                else str(self._mapping.decode(LABEL, fields[LABEL]))
            )
            CategoryOutput(tuple(self._classes)).encode(answer)
        except (KeyError, ValueError) as error:
            raise FaultError(f"the donor answered {reply!r:.200}: {error}") from None
        return answer

    def _observed(self, reply: object) -> dict[str, float]:
        fields: Mapping[str, Any] = (
            reply if isinstance(reply, Mapping) else {self._observations[0]: reply}
        )
        raw = {name: float(fields[name]) for name in self._observations}
        return {name: float(str(self._mapping.decode(name, value))) for name, value in raw.items()}

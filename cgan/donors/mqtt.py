"""MQTT: one JSON message out, and one back with the same request number."""

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Literal

from pydantic import Field

from cgan.base.errors import FaultError
from cgan.donors.mapping import DonorMapping, Link, Point, Values, parsed, secret


class Mqtt(DonorMapping[Point]):
    drives_equipment = True

    protocol: Literal["mqtt"]
    host: str
    port: int = Field(default=1883, ge=1, le=65_535)
    request_topic: str = Field(pattern=r"^[^#+]+$")
    reply_topic: str
    settle: float | None = Field(default=None, gt=0, le=3600)
    """For a donor that cannot echo: take its first message after this many seconds, or its last before."""
    user: str | None = None
    password_env: str | None = None
    tls: bool = False

    def writes(self, inputs: Values) -> Iterator[str]:
        yield f"{self.request_topic} <- {json.dumps({'request': 1, 'case': inputs})}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        client, subscribed = Client(CallbackAPIVersion.VERSION2), threading.Event()
        link = _Link(self, client)
        if self.user:
            client.username_pw_set(self.user, self.password_env and secret(self.password_env))
        if self.tls:
            client.tls_set()
        client.on_connect = lambda *_: client.subscribe(self.reply_topic, qos=1) and None
        client.on_subscribe = lambda *_: subscribed.set()
        # A retained message is an answer to some earlier case.
        client.on_message = lambda _, __, message: (
            None if message.retain else link.inbox.put(bytes(message.payload))
        )
        client.connect(self.host, self.port)
        client.loop_start()
        try:
            if not subscribed.wait(self.timeout):
                raise FaultError(f"the broker did not accept a subscription to {self.reply_topic}")
            yield link
        finally:
            client.disconnect()
            client.loop_stop()


class _Link:
    def __init__(self, mapping: Mqtt, client: Any) -> None:
        self._mapping, self._client = mapping, client
        self._number = secrets.randbelow(2**30)
        self.inbox: SimpleQueue[bytes] = SimpleQueue()

    def exchange(self, inputs: Values) -> object:
        return self._ask({"case": inputs})

    def reset(self) -> None:
        self._ask({"reset": True})

    def _ask(self, message: Values) -> object:
        mapping, self._number = self._mapping, self._number + 1
        self._drain()
        # At most once: a request that came twice would step a donor with memory twice.
        self._client.publish(mapping.request_topic, json.dumps({"request": self._number} | message))
        time.sleep(mapping.settle or 0)
        deadline, waiting = (
            time.monotonic() + mapping.timeout,
            self._drain()[-1:] if mapping.settle else [],
        )
        with suppress(Empty):
            while True:
                reply = parsed(
                    waiting.pop()
                    if waiting
                    else self.inbox.get(timeout=max(0, deadline - time.monotonic()))
                )
                if mapping.settle or (
                    isinstance(reply, dict) and reply.get("request") == self._number
                ):
                    return reply
        raise FaultError(f"no reply on {mapping.reply_topic} within {mapping.timeout:g} s")

    def _drain(self) -> list[bytes]:
        return [self.inbox.get() for _ in range(self.inbox.qsize())]

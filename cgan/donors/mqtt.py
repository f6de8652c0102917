"""MQTT: one JSON message out, and one back with the same request number."""

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cgan.base.errors import FaultError
from cgan.donors.mapping import MAX_PORT, MAX_SECONDS, DonorMapping, Inputs, Link, read_secret
from cgan.donors.points import JsonPoint
from cgan.donors.replies import parse_bytes

if TYPE_CHECKING:
    from paho.mqtt.client import Client, MQTTMessage


class Mqtt(DonorMapping[JsonPoint]):
    drives_equipment = True

    protocol: Literal["mqtt"]
    host: str
    port: int = Field(default=1883, ge=1, le=MAX_PORT)
    request_topic: str = Field(pattern=r"^[^#+]+$")
    reply_topic: str
    settle: float | None = Field(default=None, gt=0, le=MAX_SECONDS)
    """For a donor that cannot repeat the request number: the seconds to wait after a request.

    The reply is its last message in that time, or else its first one after.
    """
    user: str | None = None
    password_env: str | None = None
    tls: bool = False

    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        yield f"{self.request_topic} <- {json.dumps({'request': 1, 'case': inputs})}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        client = self._new_client()
        link = _Link(self, client)
        client.connect(self.host, self.port)
        client.loop_start()
        try:
            if not link.subscribed.wait(self.timeout):
                raise FaultError(f"the broker did not accept a subscription to {self.reply_topic}")
            yield link
        finally:
            client.disconnect()
            client.loop_stop()

    def _new_client(self) -> "Client":
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        client = Client(CallbackAPIVersion.VERSION2)
        if self.user:
            password = read_secret(self.password_env) if self.password_env else None
            client.username_pw_set(self.user, password)
        if self.tls:
            client.tls_set()
        return client


class _Link:
    def __init__(self, mapping: Mqtt, client: "Client") -> None:
        self._mapping = mapping
        self._client = client
        # A random start, so that a late reply to an earlier link does not match.
        self._request_number = secrets.randbelow(2**30)
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self.subscribed = threading.Event()
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._on_message

    def exchange(self, inputs: Inputs) -> object:
        return self._ask({"case": inputs})

    def reset(self) -> None:
        self._ask({"reset": True})

    def _on_connect(self, *_: object) -> None:
        self._client.subscribe(self._mapping.reply_topic, qos=1)

    def _on_subscribe(self, *_: object) -> None:
        self.subscribed.set()

    def _on_message(self, _client: object, _userdata: object, message: "MQTTMessage") -> None:
        if not message.retain:  # A retained message is an answer to some earlier case.
            self._inbox.put(bytes(message.payload))

    def _ask(self, message: dict[str, object]) -> object:
        mapping = self._mapping
        self._request_number += 1
        request = json.dumps({"request": self._request_number} | message)
        self._drain_inbox()
        # At most once (QoS 0): a request that came twice would step a donor with memory twice.
        self._client.publish(mapping.request_topic, request)
        try:
            if mapping.settle:
                return self._reply_after(mapping.settle)
            return self._reply_to(self._request_number)
        except Empty:
            cause = f"no reply on {mapping.reply_topic} within {mapping.timeout:g} s"
            raise FaultError(cause) from None

    def _reply_after(self, seconds: float) -> object:
        time.sleep(seconds)
        if arrived := self._drain_inbox():
            return parse_bytes(arrived[-1])
        return parse_bytes(self._inbox.get(timeout=self._mapping.timeout))

    def _reply_to(self, request_number: int) -> object:
        deadline = time.monotonic() + self._mapping.timeout
        while True:
            remaining = max(0, deadline - time.monotonic())
            reply = parse_bytes(self._inbox.get(timeout=remaining))
            if isinstance(reply, dict) and reply.get("request") == request_number:
                return reply

    def _drain_inbox(self) -> list[bytes]:
        return [self._inbox.get() for _ in range(self._inbox.qsize())]

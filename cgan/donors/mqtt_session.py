"""A connection to an MQTT broker, which raises whatever the broker refuses. It loads paho."""

import math
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, Literal, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from cgan.base.errors import FaultError, InputError
from cgan.donors.tls import untrusted

DENIALS = ("Not authorized", "Bad user name or password", "Banned")


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    timeout: float
    tls: ssl.SSLContext | None
    user: str | None
    password: str | None = field(repr=False)


class _Event(NamedTuple):
    kind: Literal["connected", "subscribed", "published", "message", "closed"]
    content: Any = None


class _NotGreetedError(FaultError):
    """As a broker that knows only an older version of MQTT may do, it turned the runner away."""


def connect(broker: Broker) -> "Session":
    """By MQTT 5 if the broker has it, as only that says when a message is denied."""
    with suppress(_NotGreetedError):
        return Session(broker, MQTTProtocolVersion.MQTTv5)
    return Session(broker, MQTTProtocolVersion.MQTTv311)


class Session:
    """A denial is an `InputError`, as trying again would not help. Other trouble is a `FaultError`."""

    def __init__(self, broker: Broker, version: MQTTProtocolVersion) -> None:
        self.had_listener = True
        """False if the broker said that nobody subscribes to the last request's topic."""
        self._broker = broker
        self._events: SimpleQueue[_Event] = SimpleQueue()
        self._client = self._new_client(version)
        try:
            self._connect()
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        self._client.disconnect()  # This also ends the client's thread.

    def subscribe(self, topic: str) -> None:
        self._client.subscribe(topic, qos=1)
        [reason] = self._await("subscribed")
        if reason.is_failure:
            raise InputError(f"the broker denies reading {topic} ({reason})", "reply_topic")

    def publish(self, topic: str, payload: bytes, may_repeat: bool) -> None:
        """Only for a message that may arrive twice (QoS 1) does a broker say that it denies it."""
        self.had_listener = True
        if may_repeat and self._client.protocol == MQTTProtocolVersion.MQTTv5:
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            # Or the broker might keep it for a device that is away, and drive that much later.
            properties.MessageExpiryInterval = math.ceil(self._broker.timeout) + 1
            self._client.publish(topic, payload, qos=1, properties=properties)
        else:
            self._client.publish(topic, payload, qos=0)

    def receive(self, deadline: float) -> bytes | None:
        """The next message; None if there is none by this `time.monotonic`."""
        while event := self._next_event(deadline):
            if event.kind == "closed":
                raise FaultError("the broker closed the connection")
            if event.kind == "published":
                self._check_receipt(event.content)
            if event.kind == "message":
                return bytes(event.content)
        return None

    def _new_client(self, version: MQTTProtocolVersion) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, protocol=version, reconnect_on_failure=False)
        client.connect_timeout = self._broker.timeout
        if self._broker.user:
            client.username_pw_set(self._broker.user, self._broker.password)
        if self._broker.tls:
            client.tls_set_context(self._broker.tls)
        put = self._events.put
        # Each of the first three gets its reason code last but one, before the properties.
        client.on_connect = lambda *given: put(_Event("connected", given[-2]))
        client.on_subscribe = lambda *given: put(_Event("subscribed", given[-2]))
        client.on_publish = lambda *given: put(_Event("published", given[-2]))
        client.on_disconnect = lambda *_: put(_Event("closed"))
        client.on_message = self._on_message
        return client

    def _on_message(self, _client: object, _userdata: object, message: MQTTMessage) -> None:
        if not message.retain:  # A retained message is an answer to some earlier case.
            self._events.put(_Event("message", message.payload))

    def _connect(self) -> None:
        broker = self._broker
        try:
            self._client.connect(broker.host, broker.port)
        except ssl.SSLCertVerificationError as error:
            raise untrusted(error) from None
        except OSError as error:
            manner = " with TLS" if broker.tls else ""
            message = f"cannot connect to {broker.host}:{broker.port}{manner}: {error}"
            raise FaultError(message) from None
        self._client.loop_start()
        self._check_greeting(self._next_event(time.monotonic() + broker.timeout))

    def _check_greeting(self, event: _Event | None) -> None:
        broker = self._broker
        if event is None:
            raise FaultError(f"the broker did not answer within {broker.timeout:g} s")
        if event.kind == "closed":
            need = "a `tls.certificate` that it trusts" if broker.tls else "`tls` on this port"
            raise _NotGreetedError(f"the broker hung up before the login; does it need {need}?")
        reason = event.content
        if reason == "Unsupported protocol version":
            raise _NotGreetedError("the broker has neither MQTT 5 nor 3.1.1")
        if reason in DENIALS:
            raise InputError(
                f"the broker refused the login ({reason}); check `user` and `password_env`"
            )
        if reason.is_failure:
            raise FaultError(f"the broker refused the connection ({reason})")

    def _check_receipt(self, reason: ReasonCode) -> None:
        if reason == "Not authorized":
            raise InputError(f"the broker denies writing to it ({reason})", "request_topic")
        if reason.is_failure:
            raise FaultError(f"the broker did not take the request ({reason})")
        self.had_listener = reason != "No matching subscribers"

    def _await(self, kind: str) -> Any:
        deadline = time.monotonic() + self._broker.timeout
        while event := self._next_event(deadline):
            if event.kind == kind:
                return event.content
            if event.kind == "closed":
                raise FaultError(f"the broker closed the connection before the runner was {kind}")
        raise FaultError(f"the runner was not {kind} within {self._broker.timeout:g} s")

    def _next_event(self, deadline: float) -> _Event | None:
        try:
            return self._events.get(timeout=max(0, deadline - time.monotonic()))
        except Empty:
            return None

"""The flange inspector as a device on MQTT."""

import json
import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cgan.inspection import inspect


def answer(client, _, message):
    asked = json.loads(message.payload)
    reply = {"request": asked["request"], "label": inspect(asked["case"])}
    client.publish("bench/inspector/reply", json.dumps(reply), retain=True)


client = Client(CallbackAPIVersion.VERSION2)
client.on_connect = lambda *_: client.subscribe("bench/inspector/request")
client.on_message = answer
client.connect_async("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 1883)
client.loop_forever(retry_first_connection=True)

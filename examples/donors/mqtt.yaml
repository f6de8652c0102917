# First: mosquitto, and python examples/donors/mqtt_device.py
protocol: mqtt
host: 127.0.0.1
port: 1883
request_topic: bench/inspector/request
reply_topic: bench/inspector/reply

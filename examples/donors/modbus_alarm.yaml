# For a job made from examples/alarm.yaml. First: python examples/donors/modbus_plc.py
protocol: modbus
host: 127.0.0.1
port: 5020
unit: 2
inputs:
  value: {address: 0, scale: 10}
  reset: {address: 1}
outputs:
  alarm: {address: 12}
reset: {address: 2}
request: {address: 10}
echo: {address: 11}

# For a job made from examples/boiler.yaml. First: python examples/donors/boiler_plc.py
protocol: modbus
host: 127.0.0.1
port: 5021
inputs:
  outdoor: {address: 0, type: int16, scale: 10}
  room: {address: 1, type: int16, scale: 10, missing: -32768}
  mode: {address: 2, codes: {comfort: 0, setback: 1, standby: 2}}
  tank: {address: 3, scale: 10}
  pressure: {address: 4, scale: 100}
  hot_water: {address: 80, table: coil}
outputs:
  supply: {address: 12, table: input, scale: 10}
  alarm: {address: 208, table: discrete}
request: {address: 10}
echo: {address: 11, table: input}

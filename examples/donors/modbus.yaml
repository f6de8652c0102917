# First: python examples/donors/modbus_plc.py
protocol: modbus
host: 127.0.0.1
port: 5020
inputs:
  depth: {address: 0, type: float32}
  length: {address: 2, scale: 10}
  pores: {address: 3}
  finish: {address: 4, codes: {rough: 0, ground: 1, polished: 2}}
  material: {address: 5, codes: {cast: 0, forged: 1}}
outputs:
  label: {address: 12, codes: {accept: 1, rework: 2, scrap: 3}}
request: {address: 10}
echo: {address: 11}
rate: 200

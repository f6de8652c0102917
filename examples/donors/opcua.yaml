# First: python examples/donors/opcua_plc.py
protocol: opcua
url: opc.tcp://127.0.0.1:4840
inputs:
  depth: {node: ns=2;s=depth}
  length: {node: ns=2;s=length}
  pores: {node: ns=2;s=pores}
  finish: {node: ns=2;s=finish}
  material: {node: ns=2;s=material}
outputs:
  label: {node: ns=2;s=decision, codes: {accept: 1, rework: 2, scrap: 3}}
request: {node: ns=2;s=request}
echo: {node: ns=2;s=echo}

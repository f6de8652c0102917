"""A short way to write ONNX graphs."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Operand = str | ArrayLike


class Graph:
    """`graph("Add", x, 1.0)` adds a node and gives its output's name. Arrays become constants."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, **attributes: int | list[int]) -> str:
        inputs = [x if isinstance(x, str) else self.constant(x) for x in operands]
        output = f"n{len(self.nodes)}"
        node = helper.make_node(operator, inputs, [output])
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        self.nodes.append(node)
        return output

    def constant(self, value: ArrayLike) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def output(self, name: str, x: str, kind: int, shape: list[str | int]) -> ValueInfoProto:
        self.nodes.append(helper.make_node("Identity", [x], [name]))
        return helper.make_tensor_value_info(name, kind, shape)

    def reshaped(self, x: str, *shape: int) -> str:
        return self("Reshape", x, np.array(shape, np.int64))

    def columns(self, matrix: str, columns: ArrayLike) -> str:
        return self("Gather", matrix, np.array(columns, np.int64), axis=1)

    def single(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.FLOAT)

    def double(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.DOUBLE)

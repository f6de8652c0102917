"""A short way to write ONNX graphs. Tensors go by their names, and a graph is `g` by custom."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Operand = str | ArrayLike


class Graph:
    """`g("Add", x, 1.0)` adds a node and gives its output's name. Arrays become constants."""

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

    def integers(self, values: ArrayLike) -> str:
        """A constant of int64, which ONNX wants for indices, axes and shapes."""
        return self.constant(np.array(values, np.int64))

    def output(self, name: str, x: str, dtype: int, shape: list[str | int]) -> ValueInfoProto:
        """Give `x` a public name, and describe it for the graph's list of outputs."""
        self.nodes.append(helper.make_node("Identity", [x], [name]))
        return helper.make_tensor_value_info(name, dtype, shape)

    def reshaped(self, x: str, *shape: int) -> str:
        return self("Reshape", x, self.integers(shape))

    def columns(self, matrix: str, columns: ArrayLike) -> str:
        return self("Gather", matrix, self.integers(columns), axis=1)

    def largest(self, matrix: str, count: int) -> str:
        """The `count` largest values of each row."""
        output = self("TopK", matrix, self.integers([count]), axis=1)
        self.nodes[-1].output.append(f"{output}_places")
        return output

    def float32(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.FLOAT)

    def float64(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.DOUBLE)

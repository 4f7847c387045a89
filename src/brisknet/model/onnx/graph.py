"""Writing an ONNX graph as arithmetic: `(values - centre) / scale` adds the nodes that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

OPSETS = {"": 20, "ai.onnx.ml": 2}
OUTPUTS = ("prediction", "probabilities")
TEXT = np.dtype(object)


@dataclass
class Graph:
    inputs: list[ValueInfoProto] = field(default_factory=list)
    outputs: list[ValueInfoProto] = field(default_factory=list)
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)
    names: set[str] = field(default_factory=lambda: set(OUTPUTS))

    def input(self, name: str, dtype: Any, shape: Sequence[int], meaning: str) -> "Value":
        """`shape` is that of one row."""
        while name in self.names:
            name = f"input_{name}"
        self.names.add(name)
        self.inputs.append(_declaration(name, np.dtype(dtype), shape, meaning))
        return Value(self, name, np.dtype(dtype))

    def output(self, name: str, value: "Value", shape: Sequence[int], meaning: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value.name], [name]))
        self.outputs.append(_declaration(name, value.dtype, shape, meaning))

    def constant(self, values: Any, dtype: Any = None) -> "Value":
        array, name = np.asarray(values, dtype), self.new_name()
        self.constants.append(numpy_helper.from_array(array, name))
        return Value(self, name, array.dtype)

    def new_name(self) -> str:
        name = f"brisknet/{len(self.names)}"
        self.names.add(name)
        return name


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Where it meets a number or an array, that takes its type."""

    graph: Graph
    name: str
    dtype: np.dtype

    def apply(self, operator: str, *others: Any, gives: Any = None, **attributes: Any) -> "Value":
        """An operator's first result, which is of this type unless it `gives` another."""
        inputs = [self.name, *(self.like(other).name for other in others)]
        results = [self.graph.new_name() for _ in range(2 if operator == "StringSplit" else 1)]
        self.graph.nodes.append(helper.make_node(operator, inputs, results, **attributes))
        return replace(self, name=results[0], dtype=np.dtype(gives or self.dtype))

    def like(self, other: Any) -> "Value":
        return other if isinstance(other, Value) else self.graph.constant(other, self.dtype)

    def cast(self, dtype: Any, **attributes: Any) -> "Value":
        if self.dtype == dtype:
            return self
        code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.apply("Cast", gives=dtype, to=code, **attributes)

    def clip(self, low: Any, high: Any) -> "Value":
        return self.apply("Max", low).apply("Min", high)

    def take(self, indices: Any, axis: int = 1) -> "Value":
        if not isinstance(indices, Value):
            indices = self.graph.constant(indices, np.int64)
        return self.apply("Gather", indices, axis=axis)

    def along(self, operator: str, axis: int, **attributes: Any) -> "Value":
        """For operators such as ReduceSum and Unsqueeze, which take their axes as a tensor."""
        return self.apply(operator, self.graph.constant([axis], np.int64), **attributes)

    def unless(self, condition: "Value", other: Any) -> "Value":
        return condition.apply("Where", self.like(other), self, gives=self.dtype)

    def __add__(self, other: Any) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.apply("Mul", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.apply("MatMul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.apply("Div", other)

    def __floordiv__(self, other: Any) -> "Value":
        return (self / other).apply("Floor")

    def __neg__(self) -> "Value":
        return self.apply("Neg")

    def __gt__(self, other: Any) -> "Value":
        return self.apply("Greater", other, gives=bool)


def side_by_side(matrices: Sequence[Value]) -> Value:
    return matrices[0].apply("Concat", *matrices[1:], axis=1)


def as_columns(vectors: Sequence[Value]) -> Value:
    return side_by_side([vector.along("Unsqueeze", 1) for vector in vectors])


def _declaration(name: str, dtype: np.dtype, shape: Sequence[int], meaning: str) -> ValueInfoProto:
    code = helper.np_dtype_to_tensor_dtype(dtype)
    return helper.make_tensor_value_info(name, code, ["rows", *shape], meaning)

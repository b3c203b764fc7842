"""Writes transformer.onnx: a two-layer decoder with seeded weights, as wordy as a tracing exporter would leave it.

usage: make_transformer.py OUT
"""

import sys
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper

VOCABULARY, POSITIONS, WIDTH, HEADS, LAYERS = 48, 32, 16, 2, 2


class Tracer:
    """Records nodes one by one, and never notices that it repeats itself."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def op(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        """Adds a node and returns the name of its result."""
        name = f"{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [f"{name}_out"], name, **attributes))
        return f"{name}_out"

    def constant(self, value: npt.ArrayLike, dtype: npt.DTypeLike = np.int64) -> str:
        """Adds a Constant node."""
        return self.op("Constant", value=numpy_helper.from_array(np.asarray(value, dtype)))

    def weight(self, *shape: int, mean: float = 0.0) -> str:
        """Adds an initializer."""
        values = self.random.normal(mean, 0.2, shape).astype(np.float32)
        self.weights.append(numpy_helper.from_array(values, f"weight_{len(self.weights)}"))
        return self.weights[-1].name

    def size(self, x: str, axis: int) -> str:
        """The scalar size of one axis."""
        return self.op("Gather", self.op("Shape", x), self.constant(axis), axis=0)

    def vector(self, *scalars: str) -> str:
        """A vector of scalars."""
        return self.op("Concat", *(self.op("Unsqueeze", scalar, self.constant([0])) for scalar in scalars), axis=0)

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        """A dense layer whose weight is stored transposed."""
        product = self.op("MatMul", x, self.op("Transpose", self.weight(outputs, inputs), perm=[1, 0]))
        return self.op("Add", product, self.weight(outputs))

    def norm(self, x: str) -> str:
        """Layer normalization."""
        return self.op("LayerNormalization", x, self.weight(WIDTH, mean=1.0), self.weight(WIDTH), axis=-1)

    def heads(self, x: str, perm: list[int]) -> str:
        """Projects x and splits it into heads."""
        y = self.linear(x, WIDTH, WIDTH)
        per_head = self.op("Div", self.size(y, 2), self.constant(HEADS))
        target = self.vector(self.size(y, 0), self.size(y, 1), self.constant(HEADS), per_head)
        return self.op("Transpose", self.op("Reshape", y, target), perm=perm)

    def attention(self, x: str) -> str:
        """Causal self-attention."""
        query, key, value = self.heads(x, [0, 2, 1, 3]), self.heads(x, [0, 2, 3, 1]), self.heads(x, [0, 2, 1, 3])
        scale = self.op("Sqrt", self.op("Cast", self.size(query, 3), to=TensorProto.FLOAT))
        scores = self.op("Div", self.op("MatMul", query, key), scale)
        steps = self.op("Range", self.constant(0), self.size(scores, 3), self.constant(1))
        allowed = self.op("LessOrEqual", steps, self.op("Unsqueeze", steps, self.constant([1])))
        masked = self.op("Where", allowed, scores, self.constant(-1e9, np.float32))
        shares = self.op("Dropout", self.op("Cast", self.op("Softmax", masked, axis=-1), to=TensorProto.FLOAT))
        mixed = self.op("Transpose", self.op("MatMul", shares, value), perm=[0, 2, 1, 3])
        target = self.vector(self.size(mixed, 0), self.size(mixed, 1), self.constant(WIDTH))
        return self.linear(self.op("Reshape", mixed, target), WIDTH, WIDTH)


def transformer() -> onnx.ModelProto:
    """The model: token ids of any batch size and of up to 32 positions, to logits."""
    t = Tracer()
    positions = t.op("Range", t.constant(0), t.size("tokens", 1), t.constant(1))
    words = t.op("Gather", t.weight(VOCABULARY, WIDTH), "tokens")
    x = t.op("Add", words, t.op("Gather", t.weight(POSITIONS, WIDTH), positions))
    for _ in range(LAYERS):
        x = t.op("Add", x, t.attention(t.norm(x)))
        x = t.op("Add", x, t.linear(t.op("Relu", t.linear(t.norm(x), WIDTH, 2 * WIDTH)), 2 * WIDTH, WIDTH))
    t.nodes.append(helper.make_node("Identity", [t.linear(t.norm(x), WIDTH, VOCABULARY)], ["logits"]))
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["batch", "length"])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", "length", VOCABULARY])
    graph = helper.make_graph(t.nodes, "transformer", [tokens], [logits], t.weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


if __name__ == "__main__":
    onnx.save(transformer(), sys.argv[1])

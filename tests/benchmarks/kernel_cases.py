"""The calls that kernels.py times."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

Array = NDArray[Any]


@dataclass
class Case:
    """One call of an ONNX operator. `numpy` does the same to the operands, where NumPy can."""

    name: str
    operator: str
    operands: list[Array]
    numpy: Callable[..., Any] | None
    attributes: dict[str, int | list[int]] = field(default_factory=dict)


def softmax(x: Array) -> Array:
    powers: Array = np.exp(x - x.max(-1, keepdims=True))
    powers /= powers.sum(-1, keepdims=True)
    return powers


def cases(side: int) -> Iterator[Case]:
    """The calls on tensors of `side * side` elements. `side` is a power of four."""
    random = np.random.default_rng(side)
    x, y = random.standard_normal((2, side, side), np.float32)
    positive = np.abs(x) + 0.5
    whole = (x * 1000).astype(np.int32)
    half = x.astype(np.float16)
    root = math.isqrt(side)

    yield Case("add", "Add", [x, y], np.add)
    yield Case("add row", "Add", [x, y[0]], np.add)
    yield Case("mul column", "Mul", [x, y[:, :1].copy()], np.multiply)
    yield Case("div scalar", "Div", [x, np.array(3, np.float32)], np.divide)
    yield Case("add i32", "Add", [whole, whole[::-1].copy()], np.add)
    yield Case("mul f16", "Mul", [half, half[::-1].copy()], np.multiply)
    yield Case("less", "Less", [x, y], np.less)
    yield Case("where", "Where", [x < y, x, y], np.where)

    yield Case("sqrt", "Sqrt", [positive], np.sqrt)
    yield Case("exp", "Exp", [x], np.exp)
    yield Case("log", "Log", [positive], np.log)
    yield Case("sin", "Sin", [x], np.sin)
    yield Case("tanh", "Tanh", [x], np.tanh)
    yield Case("erf", "Erf", [x], None)
    yield Case("sigmoid", "Sigmoid", [x], lambda a: 1 / (1 + np.exp(-a)))
    yield Case("pow", "Pow", [positive, y], np.power)
    yield Case("floor", "Floor", [x], np.floor)

    yield Case("cast f32 f16", "Cast", [x], lambda a: a.astype(np.float16), {"to": TensorProto.FLOAT16})
    yield Case("cast f16 f32", "Cast", [half], lambda a: a.astype(np.float32), {"to": TensorProto.FLOAT})
    yield Case("cast f32 i64", "Cast", [x], lambda a: a.astype(np.int64), {"to": TensorProto.INT64})
    small = whole.astype(np.int8)
    yield Case("cast i8 f32", "Cast", [small], lambda a: a.astype(np.float32), {"to": TensorProto.FLOAT})

    yield Case("transpose", "Transpose", [x], lambda a: a.T.copy())
    yield Case("transpose f16", "Transpose", [half], lambda a: a.T.copy())
    heads = x.reshape(root, root, side)
    yield Case("transpose heads", "Transpose", [heads], lambda a: a.transpose(1, 0, 2).copy(), {"perm": [1, 0, 2]})

    picks = random.integers(0, side, side)
    yield Case("gather rows", "Gather", [x, picks], lambda a, i: a.take(i, 0))
    yield Case("gather columns", "Gather", [x, picks], lambda a, i: a.take(i, 1), {"axis": 1})
    for axis, name in enumerate(("rows", "columns")):
        halves = [part.copy() for part in np.split(x, 2, axis)]
        join = functools.partial(lambda axis, *parts: np.concatenate(parts, axis), axis)
        yield Case(f"concat {name}", "Concat", halves, join, {"axis": axis})

    yield Case("sum all", "ReduceSum", [positive], lambda a: a.sum())
    yield Case("sum columns", "ReduceSum", [positive, np.array([0])], lambda a, _: a.sum(0))
    yield Case("mean rows", "ReduceMean", [x, np.array([1])], lambda a, _: a.mean(1))
    yield Case("max rows", "ReduceMax", [x, np.array([1])], lambda a, _: a.max(1))
    yield Case("softmax", "Softmax", [x], softmax)

    depth = min(side, 512)
    yield Case("matmul", "MatMul", [x[:, :depth].copy(), y[:depth]], np.matmul)
    yield Case("matmul vector", "MatMul", [x[:1], y], np.matmul)
    stack = (-1, min(side, 64), min(side, 64))
    yield Case("matmul batch", "MatMul", [x.reshape(stack), y.reshape(stack)], np.matmul)

    channels = max(1, min(64, side * side // 256))
    edge = min(128, math.isqrt(side * side // channels))
    images = x.reshape(-1, channels, edge, edge)
    filters = random.standard_normal((channels, channels, 3, 3), np.float32)
    padded: dict[str, int | list[int]] = {"pads": [1, 1, 1, 1]}
    yield Case("conv 3x3", "Conv", [images, filters], None, padded)
    yield Case("conv 1x1", "Conv", [images, filters[:, :, :1, :1].copy()], None)
    yield Case("conv depthwise", "Conv", [images, filters[:, :1].copy()], None, {**padded, "group": channels})

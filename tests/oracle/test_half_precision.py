"""onnxruntime rounds to float16 at places that depend on the graph's structure. They stay where they are."""

import numpy as np
import pytest
from harness import run
from onnx import TensorProto, helper
from rule_check import Graph, check, explained


def inexact(g, x):
    return g.Div(x, np.float16(0.7))


def normalized(g, x, scale=None):
    return g.LayerNormalization(x, scale or g.normal(16, dtype="e"), g.normal(16, dtype="e"))


def shape_reads_a_normalization(g, x):
    y = normalized(g, inexact(g, x))
    return [inexact(g, y), g.Gather(g.Shape(y), 1)], 4


def weights_pass_an_identity(g, x):
    return inexact(g, normalized(g, inexact(g, x), g.Identity(g.normal(16, dtype="e")))), 4


def reshapes_merge(g, x):
    return inexact(g, g.Reshape(g.Reshape(inexact(g, x), [-1]), [-1, 4])), 4


def transposes_cancel(g, x):
    return inexact(g, g.Transpose(g.Transpose(inexact(g, x)))), 4


def neutral_operand_parts_two_moves(g, x):
    return inexact(g, g.Transpose(g.Mul(g.Reshape(inexact(g, x), [-1, 4]), np.float16(1)))), 5


def scale_is_computed(g, x):
    return g.Mul(x, g.Sqrt(g.Sqrt(g.cast(g.Gather(g.Shape(g.Concat(x, x, axis=1)), 1), "e")))), 3


def scale_is_computed_partly_in_float32(g, x):
    root = g.Sqrt(np.float16(24))
    return g.Mul(x, g.Sqrt(g.cast(g.Div(np.float32(1), g.cast(root, "f")), "e"))), 6


def cast_stands_beside_a_cast_back(g, x):
    narrow = g.cast(g.Div(g.cast(x, "f"), np.float32(0.7)), "e")
    return inexact(g, g.cast(g.cast(narrow, "d"), "e")), 5


def cast_of_a_double_has_a_reader_that_rounds(g, x):
    narrow = g.cast(g.Div(g.cast(x, "d"), np.float64(0.7)), "e")
    return g.Add(inexact(g, narrow), g.Identity(narrow)), 6


def shape_stands_beside_a_cast_to_double(g, x):
    y = inexact(g, x)
    return [g.Neg(g.cast(y, "d")), g.Shape(y)], 4


def branch_is_spliced(g, x):
    y, kind = inexact(g, x), helper.make_tensor_type_proto(TensorProto.FLOAT16, None)
    branches = {key: g.region([], lambda: [(inexact(g, y), kind)]) for key in ("then_branch", "else_branch")}
    return inexact(g, g.If(np.bool_(True), **branches)), 7


def case(build):
    g = Graph(0, [17])
    x = g.input([8, 16], "e")
    return g, x, *build(g, x)


@pytest.mark.parametrize(
    "build",
    [
        shape_reads_a_normalization,
        weights_pass_an_identity,
        reshapes_merge,
        transposes_cancel,
        neutral_operand_parts_two_moves,
        scale_is_computed,
        scale_is_computed_partly_in_float32,
        cast_stands_beside_a_cast_back,
        cast_of_a_double_has_a_reader_that_rounds,
        shape_stands_beside_a_cast_to_double,
        branch_is_spliced,
    ],
)
def test_roundings_stay(build):
    g, x, results, most = case(build)
    assert check(g, results)[0].total() <= most
    model, feed = g.model(results), {x: g.normal(8, 16, dtype="e")}
    kept, free = explained(model)[0], explained(model, "--skip=keep-rounding")[0]
    assert np.array_equal(run(kept, feed)[0], run(model, feed)[0])
    assert not np.array_equal(run(free, feed)[0], run(model, feed)[0])
    assert explained(kept) == (kept, {})


def test_nothing_is_added_where_the_rounding_stays_anyway():
    def build(g, x):
        heads = g.Reshape(inexact(g, x), g.shape(g.size(x, 0), 4, 4))
        return inexact(g, g.Identity(g.Transpose(heads, perm=[1, 0, 2]))), {"Div": 2, "Reshape": 1, "Transpose": 1}

    g, _, result, left = case(build)
    assert check(g, result)[0] == left


def test_weights_and_exact_scalars_fold():
    def build(g, x):
        weights = g.Transpose(g.cast(g.normal(4, 16), "e"))
        return g.Mul(g.Add(x, g.Gather(weights, 0, axis=1)), g.Sqrt(np.float16(4))), {"Add": 1, "Mul": 1}

    g, _, result, left = case(build)
    assert check(g, result)[0] == left

"""Det, QLinearMatMul and QLinearConv."""

import numpy as np
import pytest
from composites import CLOSE, assert_folds_to, normals
from harness import assert_declines, assert_folds, inferred_shapes


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 5, 5), (2, 1, 9, 9), (0, 3, 3)])
def test_det(shape):
    x = normals(len(shape))(*shape)
    assert_folds("Det", [x], 11, **CLOSE)
    assert_folds_to([np.linalg.det(x.astype("d"))], "Det", [x.astype("d")], 22, rtol=1e-12)


def test_det_edges():
    assert_folds("Det", [np.array([[[0, 1], [1, 0]], [[0, 0], [0, 1]]], "f")], 11)
    assert_folds_to([np.float16(1)], "Det", [np.zeros((0, 0), "e")], 11)
    for x in (np.ones((2, 3), "f"), np.ones(2, "f"), np.full((2, 2), np.inf, "f")):
        assert_declines("Det", [x], 11)
    assert inferred_shapes("Det", [np.ones((4, 2, 2), "f")], 11) == [["d0_0"]]


def quantized(rng, shape, dtype, slices=(), same_zero=False):
    """Codes, scales and zero points. The codes are small enough that no processor's pairwise sums saturate."""
    low = -60 if dtype == np.int8 else 0
    zero = np.full(slices, 7) if same_zero else rng.integers(low, 60, slices)
    scale = rng.uniform(0.01, 0.03, slices)
    return [rng.integers(low, 60, shape).astype(dtype), np.asarray(scale, "f"), np.asarray(zero, dtype)]


TYPES = [(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)]


@pytest.mark.parametrize(("left", "right"), TYPES)
@pytest.mark.parametrize(
    ("a", "b", "columns"),
    [
        ((3, 4), (4, 5), ()),
        ((2, 3, 4), (4, 5), (5,)),
        ((4,), (2, 4, 3), ()),
        ((2, 3, 4), (4,), (1,)),
        ((0, 2), (2, 2), ()),
    ],
)
def test_quantized_product(left, right, a, b, columns):
    rng = np.random.default_rng(len(a))
    inputs = [*quantized(rng, a, left), *quantized(rng, b, right, columns), np.float32(0.01), left(11)]
    assert_folds("QLinearMatMul", inputs, 10)


@pytest.mark.parametrize(("left", "right"), TYPES)
@pytest.mark.parametrize("features", [(), (4,)])
@pytest.mark.parametrize("attributes", [{"group": 2, "pads": [1, 0, 2, 1]}, {"group": 2, "strides": [2, 1]}])
def test_quantized_convolution(left, right, features, attributes):
    rng = np.random.default_rng(1)
    inputs = [*quantized(rng, (2, 4, 5, 4), left), *quantized(rng, (4, 2, 2, 3), right, features, same_zero=True)]
    inputs += [np.float32(0.02), left(11), rng.integers(-999, 999, 4).astype(np.int32)]
    assert_folds("QLinearConv", inputs, 10, **attributes)


def test_quantized_ties_and_invalid_scales():
    one, zero = np.float32(1), np.uint8(0)
    inputs = [np.arange(8, dtype="B")[:, None], one, zero, np.ones((1, 1), "B"), one, zero, np.float32(2), np.uint8(3)]
    assert_folds("QLinearMatMul", inputs, 21)
    for i, value in (
        (6, np.float32(0)),
        (1, np.ones(3, "f")),
        (7, np.zeros(2, "B")),
        (2, np.int8(0)),
        (4, np.int32(1)),
    ):
        assert_declines("QLinearMatMul", [*inputs[:i], value, *inputs[i + 1 :]], 21)

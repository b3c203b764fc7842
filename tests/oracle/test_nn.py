"""Softmaxes, normalizations and pools against onnxruntime."""

import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, fold, inferred_shapes

HUGE = 2**63 - 1
CLOSE = {"rtol": 2e-5, "atol": 2e-6}
SOFTMAXES = ["Softmax", "LogSoftmax", "Hardmax"]
POOLS = ["MaxPool", "AveragePool", "LpPool"]


def normal(*shape, dtype=np.float32):
    return np.random.default_rng([len(shape), *shape]).standard_normal(shape).astype(dtype)


def row(*values, dtype=np.float32):
    """An image of one channel and one spatial axis."""
    return np.array([[values]], dtype)


@pytest.mark.parametrize("op", SOFTMAXES)
@pytest.mark.parametrize("opset", [7, 11, 13])
@pytest.mark.parametrize("attributes", [{}, {"axis": 0}, {"axis": -2}])
def test_softmax_axes(op, opset, attributes):
    assert_folds(op, [normal(2, 3, 4)], opset, **CLOSE, **attributes)


@pytest.mark.parametrize("op", SOFTMAXES)
@pytest.mark.parametrize("x", [row(1e4, 1e4, -1e4), row(-np.inf, 1), row(-np.inf, -np.inf), row(np.inf, 1), row()])
def test_softmax_edge_values(op, x):
    assert_folds(op, [x], 13, **CLOSE)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float16, 1e-3), (np.float64, 1e-14)])
def test_softmax_types(dtype, rtol):
    assert_folds("Softmax", [normal(3, 40, dtype=dtype)], 13, rtol=rtol)


@pytest.mark.parametrize("length", [15, 16, 37, 64])
@pytest.mark.parametrize("odd", [-90.0, -1e9, -np.inf, np.inf, np.nan])
def test_softmax_of_rows_with_an_odd_element(length, odd):
    x = np.random.default_rng(length).standard_normal((3, length), np.float32)
    x[0, 0] = x[2, -1] = odd
    with np.errstate(all="ignore"):
        powers = np.exp(np.float64(x) - x.max(-1, keepdims=True))
        want = np.float32(powers / powers.sum(-1, keepdims=True))
    got = fold("Softmax", [x], 13)
    assert got is not None or np.isnan(odd) or odd > 0
    if got is not None:
        assert_same(got[0], want, 1e-5, 1e-44)


@pytest.mark.parametrize(("axis", "scale"), [(-1, (5,)), (1, (3, 5)), (0, (2, 3, 5)), (1, (5,))])
def test_trailing_normalizations(axis, scale):
    x, weights = normal(2, 3, 5), normal(*scale)
    assert_folds("LayerNormalization", [x, weights, -weights], 17, 3, axis=axis, epsilon=0.1, **CLOSE)
    assert_folds("LayerNormalization", [x, weights], 17, axis=axis, **CLOSE)
    assert_folds("RMSNormalization", [x, weights], 23, axis=axis, **CLOSE)


@pytest.mark.parametrize(("op", "opset"), [("LayerNormalization", 17), ("RMSNormalization", 23)])
def test_float16_does_not_overflow_on_the_way(op, opset):
    (result,) = fold(op, [np.array([300, -300], np.float16), np.ones(2, np.float16)], opset)
    assert_same(result, np.array([1, -1], np.float16))


@pytest.mark.parametrize("value", [0, 1])
def test_layer_normalization_of_equal_values(value):
    assert_folds("LayerNormalization", [np.full((2, 8), value, np.float32), normal(8), normal(8)], 17)


@pytest.mark.parametrize("opset", [7, 9, 15])
@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4, 2), (0, 3, 2)])
def test_batch_normalization(opset, shape):
    scale, shift, mean, variance = normal(4, 3)
    assert_folds("BatchNormalization", [normal(*shape), scale, shift, mean, abs(variance)], opset, **CLOSE)


def test_batch_normalization_per_element():
    scale, shift, mean, variance = normal(4, 3, 2)
    assert_folds("BatchNormalization", [normal(2, 3, 2), scale, shift, mean, abs(variance)], 7, spatial=0, **CLOSE)


def test_channel_normalizations():
    x = normal(2, 6, 3, 4)
    assert_folds("InstanceNormalization", [x, *normal(2, 6)], 7, epsilon=0.01, **CLOSE)
    assert_folds("GroupNormalization", [x, *normal(2, 3)], 18, num_groups=3, **CLOSE)
    assert_folds("GroupNormalization", [x, *normal(2, 6)], 21, num_groups=3, **CLOSE)
    assert_folds("MeanVarianceNormalization", [x], 9, **CLOSE)
    assert_folds("MeanVarianceNormalization", [x], 13, axes=[2, 3], **CLOSE)


@pytest.mark.parametrize("size", [1, 3, 15])
def test_lrn(size):
    assert_folds("LRN", [normal(2, 5, 3, 2)], 13, size=size, alpha=0.5, beta=0.6, bias=2.0, **CLOSE)


@pytest.mark.parametrize("p", [1, 2])
def test_lp_normalization(p):
    assert_folds("LpNormalization", [normal(3, 4, 2, dtype=np.float64)], 7, p=p, axis=1, rtol=1e-14)
    assert_folds("LpNormalization", [row(0, -0.0)], 22, p=p)


WINDOWS = [
    {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 2, 1]},
    {"kernel_shape": [2, 2], "dilations": [2, 3], "pads": [1, 0, 0, 1]},
    {"kernel_shape": [2, 3], "strides": [2, 2], "auto_pad": "SAME_UPPER"},
    {"kernel_shape": [2, 3], "strides": [2, 2], "auto_pad": "SAME_LOWER"},
    {"kernel_shape": [3, 3], "auto_pad": "VALID"},
    {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1},
    {"kernel_shape": [2, 2], "strides": [2, 3], "pads": [1, 0, 1, 0], "ceil_mode": 1},
]


@pytest.mark.parametrize("window", WINDOWS)
def test_pools(window):
    x = [normal(2, 3, 7, 6)]
    assert_folds("MaxPool", x, 22, **window)
    assert_folds("MaxPool", x, 22, 2, **window)
    assert_folds("MaxPool", x, 22, 2, storage_order=1, **window)
    assert_folds("AveragePool", x, 22, **CLOSE, **window)
    assert_folds("AveragePool", x, 22, count_include_pad=1, **CLOSE, **window)
    assert_folds("LpPool", x, 22, p=3, **CLOSE, **window)
    assert None not in inferred_shapes("MaxPool", x, 22, 2, symbolic=False, **window)[1]
    assert inferred_shapes("AveragePool", x, 22, **window)[0][:2] == ["d0_0", "d0_1"]


@pytest.mark.parametrize("op", POOLS)
@pytest.mark.parametrize("opset", [7, 11])
@pytest.mark.parametrize("shape", [(1, 2, 5), (1, 2, 3, 4, 5), (0, 2, 5)])
def test_pools_of_other_ranks(op, opset, shape):
    assert_folds(op, [normal(*shape)], opset, kernel_shape=[2] * (len(shape) - 2), **CLOSE)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float16, np.float64])
def test_max_pool_takes_the_first_of_equals(dtype):
    assert_folds("MaxPool", [row(3, 3, 1, 7, 7, dtype=dtype)], 12, 2, kernel_shape=[2])


@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
@pytest.mark.parametrize("shape", [(2, 3, 5), (1, 2, 3, 4, 2)])
def test_global_pools(op, shape):
    assert_folds(op, [normal(*shape)], 13, **CLOSE)
    assert inferred_shapes(op, [normal(*shape)], 13) == [["d0_0", "d0_1"] + [1] * (len(shape) - 2)]


@pytest.mark.parametrize(
    ("size", "attributes"),
    [
        (1, {"strides": [2]}),
        (5, {"strides": [2], "pads": [1, 1], "ceil_mode": 1}),
        (5, {"strides": [2], "auto_pad": "VALID", "ceil_mode": 1}),
        (5, {"dilations": [2], "auto_pad": "SAME_UPPER"}),
    ],
)
def test_disputed_window_counts_stay_unknown(size, attributes):
    x = [normal(1, 1, size)]
    assert_declines("MaxPool", x, 12, kernel_shape=[2], **attributes)
    assert inferred_shapes("MaxPool", x, 12, symbolic=False, kernel_shape=[2], **attributes) == [[1, 1, None]]


@pytest.mark.parametrize(
    ("op", "operands", "opset", "outputs", "attributes"),
    [
        ("Softmax", [normal(3)], 11, 1, {}),
        ("Softmax", [normal()], 13, 1, {}),
        ("Hardmax", [row(1, np.nan)], 13, 1, {}),
        ("LayerNormalization", [row(10000, 10001), normal(2)], 17, 1, {}),
        ("LayerNormalization", [normal(2, 0), normal(0)], 17, 3, {}),
        ("LayerNormalization", [normal(1, 4), normal(3, 4)], 17, 1, {}),
        ("LayerNormalization", [normal(4, dtype=np.float64)] * 2, 17, 1, {}),
        ("RMSNormalization", [normal(4, dtype=np.float16), normal(4)], 23, 1, {}),
        ("BatchNormalization", [normal(2, 3), *abs(normal(4, 3))], 9, 5, {}),
        ("BatchNormalization", [normal(2, 3), *abs(normal(4, 2))], 15, 1, {}),
        ("GroupNormalization", [normal(1, 4, 2), *normal(2, 4)], 21, 1, {"num_groups": 3}),
        ("GroupNormalization", [normal(1, 4, 2), *normal(2, 4)], 21, 1, {"num_groups": 0}),
        ("MeanVarianceNormalization", [row(1, 1)], 13, 1, {"axes": [2]}),
        ("MeanVarianceNormalization", [row(1, 2)], 13, 1, {}),
        ("LRN", [normal(1, 2, 1, 1)], 13, 1, {"size": 0}),
        ("MaxPool", [row(1, np.nan)], 12, 1, {"kernel_shape": [2]}),
        ("MaxPool", [row(-np.inf, -np.inf)], 12, 1, {"kernel_shape": [2]}),
        ("MaxPool", [row(0, 0, dtype=np.uint8)], 12, 2, {"kernel_shape": [2]}),
        ("GlobalMaxPool", [row(-np.inf)], 13, 1, {}),
        ("GlobalAveragePool", [row()], 13, 1, {}),
        ("GlobalLpPool", [row(1)], 13, 1, {"p": 0}),
        ("AveragePool", [row(1)], 19, 1, {"kernel_shape": [2], "dilations": [2], "pads": [1, 1]}),
        (
            "AveragePool",
            [row(1, 2, 3, 4)],
            11,
            1,
            {"kernel_shape": [3], "strides": [2], "ceil_mode": 1, "count_include_pad": 1},
        ),
    ],
)
def test_declines(op, operands, opset, outputs, attributes):
    assert_declines(op, operands, opset, outputs, **attributes)


@pytest.mark.parametrize("op", POOLS)
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"kernel_shape": [0]},
        {"kernel_shape": [2, 2]},
        {"kernel_shape": [HUGE], "auto_pad": "SAME_UPPER"},
        {"kernel_shape": [2], "strides": [-1]},
        {"kernel_shape": [2], "strides": [HUGE], "ceil_mode": 1},
        {"kernel_shape": [2], "pads": [HUGE, 0]},
    ],
)
def test_hostile_windows(op, attributes):
    assert_declines(op, [normal(1, 1, 5)], 22, **attributes)


def test_symbolic_shapes():
    x, same = normal(2, 3, 4), ["d0_0", "d0_1", "d0_2"]
    statistic = ["d0_0", 1, 1]
    assert inferred_shapes("LayerNormalization", [x, normal(3, 4)], 17, 3, axis=1) == [same, statistic, statistic]
    assert inferred_shapes("BatchNormalization", [x, *abs(normal(4, 3))], 15, 3, training_mode=1) == [same, [3], [3]]
    assert inferred_shapes("MaxPool", [x], 12, kernel_shape=[3], pads=[1, 1]) == [same]

"""Casts and quantization against onnxruntime, and against ml_dtypes where that lacks a type."""

import math

import ml_dtypes as ml
import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, fold, inferred_shapes, one_node, run
from onnx import TensorProto, helper

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
FLOAT8S = [ml.float8_e4m3fn, ml.float8_e4m3fnuz, ml.float8_e5m2, ml.float8_e5m2fnuz]
NARROW = [np.float16, ml.bfloat16, *FLOAT8S, ml.float4_e2m1fn]
SUB_BYTE = [ml.int4, ml.uint4, ml.int2, ml.uint2]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def number(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def cast(x, dtype, **attributes):
    return fold("Cast", [x], 25, to=number(dtype), **attributes)[0]


def every_value(dtype):
    return np.arange(2 ** ml.finfo(dtype).bits).astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def rounding_edges(dtype):
    """Each finite value of a narrow float, each tie between two, and the floats next to the ties."""
    values = every_value(dtype).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    step = values[-1] - values[-2]
    padded = np.concatenate([[values[0] - step], values, [values[-1] + step]])
    ties = np.float32((padded[1:] + padded[:-1]) / 2)
    near = [np.nextafter(ties, np.float32(side)) for side in (-math.inf, math.inf)]
    return np.concatenate([values, ties, *near, [0, -0.0, 1e-45, 3e38, -3e38]]).astype(np.float32)


def assert_folds_to_narrow(op, inputs, opset, **attributes):
    """As `assert_folds`, for the result types that onnxruntime cannot hand to numpy."""
    model = one_node(op, inputs, opset, **attributes)
    model.graph.node.append(helper.make_node("Cast", ["out0"], ["wide"], to=TensorProto.FLOAT))
    model.graph.output[0].name = "wide"
    assert_same(fold(op, inputs, opset, **attributes)[0].astype(np.float32), run(model)[0])


def uniform(low, high, shape, dtype=np.float32):
    return np.asarray(np.random.default_rng(1).uniform(low, high, shape)).astype(dtype)


@pytest.mark.parametrize("source", [*INTEGERS, np.bool_])
def test_integers_wrap_and_round(source):
    x = np.int64([0, 1, -1, 127, 128, 256, -129, 65519, 65520, 2**24 + 1, 2**31, -(2**63), 2**63 - 1]).astype(source)
    for target in [*INTEGERS, np.bool_, np.float16, np.float32, np.float64]:
        assert_folds("Cast", [x], 9, to=number(target))


@pytest.mark.parametrize("source", [np.float16, np.float32, np.float64])
def test_floats_truncate(source):
    for target in INTEGERS:
        assert_folds("Cast", [np.array([0, -0.0, -0.9, 0.9, 2.5, 127.9], source)], 13, to=number(target))
    x = np.array([0, -0.0, 1e-7, 1e-40, 1e300, -math.inf, math.nan], source)
    for target in [np.bool_, np.float16, np.float32, np.float64]:
        assert_folds("Cast", [x], 7, to=number(target))


@pytest.mark.parametrize("target", INTEGERS)
def test_floats_are_declined_just_outside_the_range(target):
    low, past = float(np.iinfo(target).min), float(np.iinfo(target).max + 1)
    assert_folds("Cast", [np.float64([low, np.nextafter(past, 0)])], 13, to=number(target))
    for value in [past, min(low - 1, np.nextafter(low, -math.inf)), math.nan]:
        assert_declines("Cast", [np.float64([1, value])], 13, to=number(target))


@pytest.mark.parametrize("dtype", [*NARROW, ml.float8_e8m0fnu])
def test_every_narrow_float_is_decoded(dtype):
    assert_same(cast(every_value(dtype), np.float32), every_value(dtype).astype(np.float32))


@pytest.mark.parametrize("dtype", NARROW)
def test_narrow_floats_round_to_nearest_even(dtype):
    x = rounding_edges(dtype)
    if np.dtype(dtype).name == "float8_e5m2":
        # These round up to infinity, which onnxruntime makes NaN, so the cast stays.
        disputed = (np.abs(x) >= 61440) & (np.abs(x) < 65536)
        assert_declines("Cast", [x[disputed]], 25, to=number(dtype), saturate=0)
        x = x[~disputed]
    assert_same(cast(x, dtype, saturate=0), x.astype(dtype))


@pytest.mark.parametrize("dtype", FLOAT8S)
def test_saturation(dtype):
    x = np.concatenate([rounding_edges(dtype), np.float32([math.inf, -math.inf, math.nan])])
    assert_folds_to_narrow("Cast", [x], 24, to=number(dtype))
    agreed = x[(abs(x) < 61440) | (abs(x) >= 65536)]
    assert_folds_to_narrow("Cast", [agreed], 24, to=number(dtype), saturate=0)


def test_wide_values_are_rounded_once():
    assert_same(cast(np.float64([1 + 2**-11 + 2**-40, 2**-25 + 2**-70]), np.float16), np.float16([1 + 2**-10, 2**-24]))
    for source, top in [(np.int32, 30), (np.int64, 62), (np.uint64, 63)]:
        above_a_tie = np.array([2**top + 2 ** (top - 8) + 1], source)
        assert cast(above_a_tie, ml.bfloat16).astype(np.float64) == 2**top + 2 ** (top - 7)


@pytest.mark.parametrize(
    ("mode", "want"), [("up", [1, 2, 2, 2, 4]), ("down", [1, 1, 1, 1, 2]), ("nearest", [1, 1, 2, 2, 2])]
)
def test_powers_of_two(mode, want):
    got = cast(np.float32([1, 1.25, 1.5, 1.75, 2.5, 0, math.inf, math.nan]), ml.float8_e8m0fnu, round_mode=mode)
    assert_same(got.astype(np.float32), np.float32([*want, 2.0**-127, 2.0**127, math.nan]))


@pytest.mark.parametrize("dtype", SUB_BYTE)
def test_sub_byte_integers(dtype):
    x = np.arange(-20, 21, dtype=np.int32)
    assert_folds_to_narrow("Cast", [x], 25, to=number(dtype))
    assert_folds("Cast", [x.astype(dtype)], 25, to=TensorProto.INT64)
    assert_folds_to_narrow("Cast", [x.astype(np.float32)], 25, to=number(dtype))
    assert_folds_to_narrow("Cast", [np.float32([-(2**31), 2**24 - 3, 2**31 - 128])], 25, to=number(dtype))
    assert_declines("Cast", [np.float32(2**31)], 25, to=number(dtype))


@pytest.mark.parametrize("dtype", [np.float16, ml.bfloat16])
def test_narrow_ranges_are_computed_in_float(dtype):
    bounds = [np.array(value, dtype) for value in (0, 3072, 1)]
    assert_same(fold("Range", bounds, 27)[0], np.arange(3072, dtype=np.float32).astype(dtype))
    assert_declines("Range", bounds, 27, stash_type=0)


def test_four_bit_floats_have_no_nan():
    x = np.float32([math.nan, -math.nan, math.inf, 0.3])
    assert_same(cast(x, ml.float4_e2m1fn), x.astype(ml.float4_e2m1fn))


def test_cast_like_and_bit_cast():
    assert_folds("CastLike", [uniform(-9, 9, (2, 3)), np.zeros(0, np.int16)], 15)
    assert_folds("Cast", [np.zeros((2, 0), np.float32)], 13, to=TensorProto.INT8)
    codes = np.arange(16).astype(ml.uint4)
    for x, target in [(uniform(-9, 9, (2, 3)), np.int32), (np.uint8([0, 1]), np.bool_), (codes, ml.float4_e2m1fn)]:
        assert_same(fold("BitCast", [x], 26, to=number(target))[0], x.view(target))
    assert_same(fold("BitCast", [codes], 26, to=TensorProto.INT4)[0], np.arange(16).astype(ml.int4))


LAYOUTS = [
    (13, (), {}),
    (13, (1,), {"axis": 9}),
    (13, (7,), {}),
    (13, (2,), {"axis": -3}),
    (21, (2, 3, 4), {"block_size": 3}),
    (21, (2, 7, 2), {"axis": -1, "block_size": 2}),
    (21, (2, 1, 4), {"block_size": 100}),
]


@pytest.mark.parametrize(("opset", "shape", "attributes"), LAYOUTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, ml.int4, ml.uint4])
def test_quantization(dtype, opset, shape, attributes):
    opset = opset if dtype in (np.uint8, np.int8) else 21
    scale, zero_point = uniform(0.1, 2, shape), uniform(0, 7, shape, np.int8).astype(dtype)
    assert_folds_to_narrow("QuantizeLinear", [uniform(-90, 90, (2, 7, 4)), scale, zero_point], opset, **attributes)
    codes = uniform(-99, 99, (2, 7, 4), np.int8).astype(dtype)
    assert_folds("DequantizeLinear", [codes, scale, zero_point], opset, **attributes)


def test_quantization_edges():
    ties = np.float32([0.5, 1.5, 2.5, -0.5, -1.5, 2e9, -2e9])
    assert_folds("QuantizeLinear", [ties, np.float32(1), np.int8(1)], 10)
    assert_folds("QuantizeLinear", [ties, np.float32(1)], 10)
    assert_folds("QuantizeLinear", [ties, np.float32(1)], 21, output_dtype=TensorProto.INT8)
    assert_folds("QuantizeLinear", [np.float16([1, 7]), np.float16(0.5)], 19)
    assert fold("QuantizeLinear", [np.int32([7, -5, 2**31 - 1]), np.float32(2)], 19)[0].tolist() == [4, 0, 255]
    assert_folds("DequantizeLinear", [np.int32([2**31 - 1, -5]), np.float32(0.3)], 10)
    assert_folds("DequantizeLinear", [np.int8([127, -5]), np.float16(0.3)], 19)
    assert_folds("DequantizeLinear", [np.zeros((0, 2), np.int8), np.float32([1, 2])], 13)
    one_block = fold("DequantizeLinear", [np.int8([[1, 2]]), np.float32([[3]])], 21, block_size=2**63 - 1)
    assert_same(one_block[0], np.float32([[3, 6]]))


@pytest.mark.parametrize("dtype", FLOAT8S)
def test_float8_quantization(dtype):
    zero = np.zeros((), dtype)
    x = rounding_edges(dtype)
    assert_folds_to_narrow("QuantizeLinear", [x[x != 0], np.float32(2), zero], 19)
    assert_declines("QuantizeLinear", [np.float32(-0.0), np.float32(2), zero], 19)
    assert_declines("QuantizeLinear", [np.float32(1), np.float32(2), np.ones((), dtype)], 19)
    assert_folds("DequantizeLinear", [every_value(dtype), np.float32(0.3), zero], 19)


@pytest.mark.parametrize(("low", "high"), [(-3, 5), (1, 2), (-2, -1)])
def test_dynamic_quantization(low, high):
    assert_folds("DynamicQuantizeLinear", [uniform(low, high, (30, 40))], 11, outputs=3)


@pytest.mark.parametrize("values", [[], [0, 0], [1, math.nan], [1, math.inf]])
def test_dynamic_quantization_needs_a_range(values):
    assert_declines("DynamicQuantizeLinear", [np.float32(values)], 11, outputs=3)


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "attributes"),
    [
        ("Cast", [np.float32(1)], 21, {}),
        ("Cast", [np.float32(1)], 21, {"to": 99}),
        ("Cast", [np.float32(1)], 21, {"to": TensorProto.STRING}),
        ("Cast", [np.array(["one"], object)], 21, {"to": TensorProto.FLOAT}),
        ("Cast", [np.float32(1.5)], 21, {"to": TensorProto.INT4}),
        ("Cast", [np.float32(math.inf)], 21, {"to": TensorProto.FLOAT8E4M3FNUZ}),
        ("Cast", [np.float32(-1)], 25, {"to": TensorProto.FLOAT8E8M0}),
        ("Cast", [np.float32(1)], 25, {"to": TensorProto.FLOAT8E8M0, "round_mode": "even"}),
        ("Cast", [np.float32(61440)], 25, {"to": TensorProto.FLOAT8E5M2, "saturate": 0}),
        ("QuantizeLinear", [np.float16(1000), np.float16(1e-7)], 21, {}),
        ("BitCast", [np.float32(1)], 26, {"to": TensorProto.INT64}),
        ("BitCast", [np.uint8(2)], 26, {"to": TensorProto.BOOL}),
        ("QuantizeLinear", [np.float32(math.nan), np.float32(1)], 21, {}),
        ("QuantizeLinear", [np.float16(2000), np.float16(0.3), np.int16(0)], 21, {}),
        ("QuantizeLinear", [np.float32(1), np.float32(1), np.int8(0)], 21, {"output_dtype": TensorProto.UINT8}),
        ("DequantizeLinear", [np.int32(1), np.float32(1), np.int32(1)], 21, {}),
        ("DequantizeLinear", [np.int8([[1, 2]]), np.float32([1, 2, 3])], 21, {}),
        ("DequantizeLinear", [np.int8([[1, 2]]), np.float32([1, 2])], 21, {"axis": 2}),
        ("DequantizeLinear", [np.int8([[1, 2]]), np.float32([[1, 2]])], 21, {"block_size": 2}),
        ("DequantizeLinear", [np.int8([[1, 2]]), np.float32([[1, 2]])], 21, {"block_size": -1}),
    ],
)
def test_invalid_or_unspecified_calls_are_declined(op, inputs, opset, attributes):
    assert_declines(op, inputs, opset, **attributes)


def test_inferred_shapes():
    x, dims = uniform(-1, 1, (2, 3)), ["d0_0", "d0_1"]
    assert inferred_shapes("Cast", [x], 13, to=TensorProto.BOOL) == [dims]
    assert inferred_shapes("CastLike", [x, np.int8(0)], 15, dynamic=(0, 1)) == [dims]
    assert inferred_shapes("QuantizeLinear", [x, np.float32([1, 2, 3])], 13) == [dims]
    assert inferred_shapes("DequantizeLinear", [x.astype(np.int8), np.float16(1)], 19) == [dims]
    assert inferred_shapes("DynamicQuantizeLinear", [x], 11, outputs=3) == [dims, [], []]

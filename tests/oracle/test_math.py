"""The elementwise operators against onnxruntime."""

import math

import ml_dtypes
import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, fold, inferred_shapes, make_model, run, simplify
from onnx import ValueInfoProto, helper, numpy_helper

FLOATS = [np.float16, np.float32, np.float64]
SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
NAN, INF = math.nan, math.inf


def edges(dtype):
    """The special values of a type, and some ordinary ones."""
    if np.issubdtype(dtype, np.integer):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([0, 1, 2, 7, 100, high - 1, high, *([low, low + 1, -1, -7] if low else [])], dtype)
    limits = np.finfo(dtype)
    special = [0, limits.smallest_subnormal, limits.tiny, 1e-4, 0.5, 1, 1.5, 2.5, 3, 8, 88.5, 100, 1e4, limits.max, INF]
    ordinary = np.random.default_rng(0).uniform(0, 6, 20)
    positive = np.array([*special, *ordinary], dtype)
    return np.concatenate([positive, -positive, np.array([NAN], dtype)])


def pairs(dtype):
    return [edges(dtype)[:, None], edges(dtype)]


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS + SIGNED + UNSIGNED)
def test_arithmetic_and_comparisons_are_exact(dtype):
    for op in ["Add", "Sub", "Mul", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]:
        assert_folds(op, pairs(dtype), 21)
    assert_folds("Abs", [edges(dtype)], 21)
    if dtype not in UNSIGNED:
        assert_folds("Neg", [edges(dtype)], 21)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_division_roots_and_rounding_are_exact(dtype):
    assert_folds("Div", pairs(dtype), 13)
    assert_folds("Mod", pairs(dtype), 13, fmod=1)
    for op in ["Sqrt", "Reciprocal", "Floor", "Ceil", "Round", "Relu", "IsNaN", "IsInf"]:
        assert_folds(op, [edges(dtype)], 21)
    assert_folds("Sqrt", [abs(normal(2000, dtype=dtype))], 7)
    assert_folds("IsInf", [edges(dtype)], 21, detect_negative=0)
    assert_folds("IsInf", [edges(dtype)], 21, detect_positive=0)
    assert_same(fold("Sign", [edges(dtype)], 13)[0], np.sign(edges(dtype)))


@pytest.mark.parametrize("dtype", SIGNED + UNSIGNED)
def test_integer_operators(dtype):
    values = edges(dtype)
    divisors = values[(values != 0) & (values != -1)]
    assert_folds("Div", [values[:, None], divisors], 14)
    assert_folds("Mod", [values[:, None], divisors], 13)
    assert_folds(
        "Mod", [values.astype(np.int8).astype(dtype) % 100 - dtype(dtype in SIGNED) * 50, dtype(7)], 13, fmod=1
    )
    assert_same(fold("Sign", [values], 13)[0], np.sign(values))
    assert_same(fold("Min", pairs(dtype), 13)[0], np.minimum(*pairs(dtype)))
    assert_same(fold("Max", pairs(dtype), 13)[0], np.maximum(*pairs(dtype)))
    assert_same(fold("Clip", [values, None, dtype(7)], 13)[0], np.minimum(values, 7))
    for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]:
        assert_folds(op, pairs(dtype), 18)
    assert_folds("BitwiseNot", [values], 18)


@pytest.mark.parametrize("op", ["Div", "Mod"])
@pytest.mark.parametrize("size", [1, 100])
def test_divisions_that_trap_are_declined(op, size):
    for dtype in SIGNED:
        assert_declines(op, [np.full(size, np.iinfo(dtype).min, dtype), dtype(-1)], 14)
    for dtype in [np.int32, np.uint64]:
        assert_declines(op, [np.zeros(size, dtype), np.arange(size, dtype=dtype)[::-1]], 14)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint32, np.uint64])
@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
def test_shifts(dtype, direction):
    bits = np.iinfo(dtype).bits
    assert_folds("BitShift", [edges(dtype)[:, None], np.arange(bits, dtype=dtype)], 11, direction=direction)
    assert_declines("BitShift", [dtype(1), dtype(bits)], 11, direction=direction)


FUNCTIONS = {
    "Exp": np.exp,
    "Log": np.log,
    "Erf": np.vectorize(math.erf),
    **{name: getattr(np, name.lower()) for name in ["Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh"]},
    **{name: getattr(np, "arc" + name[1:]) for name in ["Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh"]},
    "Sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
    "Softplus": lambda x: np.logaddexp(0, x),
}


@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_are_accurate_on_edge_values(op):
    for dtype in FLOATS:
        x, limits = edges(dtype), np.finfo(dtype)
        with np.errstate(all="ignore"):
            want = FUNCTIONS[op](x.astype(np.float64)).astype(dtype)
        (got,) = fold(op, [x], 17)
        assert_same(got, want, 8 * limits.eps, limits.smallest_subnormal)
        assert_same(got[x == 0], want[x == 0])


@pytest.mark.parametrize(
    ("op", "opset", "attributes"),
    [
        *[(op, 7, {}) for op in ["LeakyRelu", "Elu", "Selu", "Sigmoid", "HardSigmoid", "Softplus", "Softsign"]],
        *[(op, 24, {}) for op in ["ThresholdedRelu", "Celu", "HardSwish", "Shrink", "Gelu", "Mish", "Swish"]],
        *[(op, 24, {"alpha": -1.5}) for op in ["LeakyRelu", "ThresholdedRelu", "Elu", "Swish"]],
        ("Celu", 12, {"alpha": 2.0}),
        ("Selu", 17, {"alpha": 2.0, "gamma": 0.5}),
        ("HardSigmoid", 17, {"alpha": 0.5, "beta": 0.25}),
        ("Shrink", 9, {"bias": 0.25, "lambd": 1.5}),
        ("Gelu", 20, {"approximate": "tanh"}),
    ],
)
def test_activations(op, opset, attributes):
    x = edges(np.float32)
    assert_folds(op, [x[abs(x) != np.finfo(np.float32).max]], opset, rtol=1e-5, atol=1e-6, **attributes)
    assert_folds(op, [np.float32([0, -0.0])], opset, rtol=1e-6 * (op == "Softplus"), **attributes)


def test_prelu():
    assert_folds("PRelu", [normal(2, 3, 40), normal(3, 1)], 7)
    assert_folds("PRelu", [np.float32([0, 0, NAN]), np.float32([1, -1, 1])], 16)
    assert_folds("PRelu", [np.int32([[-3, 4], [5, -6]]), np.int32([2, -1])], 16)


def test_powers():
    for dtype in FLOATS:
        assert_folds("Pow", pairs(dtype), 15, rtol=2 * np.finfo(dtype).eps)
    assert_folds("Pow", [edges(np.float32), np.float32(2)], 7)
    assert_folds("Pow", [np.float32([-1, -2, 0.5]), np.int64([2**24 + 1, 3, -2])], 12)
    assert_folds("Pow", [np.int64([3, -2, 0, -1]), np.int64([30, 5, 0, -3])], 12)
    assert_folds("Pow", [np.int32([4, 9]), np.float32(0.5)], 12)


def test_variadic_operators():
    operands = [normal(3, 1, 5), normal(4, 1), normal(5)]
    for op in ["Min", "Max", "Sum", "Mean"]:
        assert_folds(op, operands, 9)
        assert_folds(op, operands[:1], 7)
    for op in ["Min", "Max"]:
        assert_folds(op, [edges(np.float32)[:, None], np.float32([NAN, -INF, 1, INF])], 13)
    assert_same(fold("Mean", [np.float16(60000)] * 2, 13)[0], np.float16(60000))


def test_clip():
    for dtype in FLOATS:
        for low, high in [(0, 1), (2, -2), (None, 1), (-1, None), (None, None), (NAN, NAN)]:
            bounds = [None if bound is None else dtype(bound) for bound in (low, high)]
            assert_folds("Clip", [edges(dtype), *bounds], 13)
    assert_folds("Clip", [edges(np.float32)], 7, min=-1.0)
    assert_folds("Clip", [edges(np.float32)], 9, max=2.0)
    assert_folds("Clip", [np.float32(5), np.float32([0]), np.float32([1])], 11)


def test_logic_and_selection():
    flags = [np.array([[False], [True]]), np.arange(40) % 3 == 0]
    for op in ["And", "Or", "Xor", "Equal"]:
        assert_folds(op, flags, 13)
        assert_folds(op, [flags[0], flags[1][:2]], 13)
    assert_folds("Not", flags[1:], 7)
    for dtype in [np.uint8, np.float16, np.int32, np.float64]:
        assert_folds("Where", [flags[0], abs(edges(dtype)), edges(dtype)[::-1]], 16)
    words = np.array(["a", "", "a long string that is not stored inline"], object)
    assert_folds("Where", [flags[0], words, words[:1]], 9)
    assert_folds("Equal", [words[:, None], words], 19)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((), ()),
        ((0, 3), (1,)),
        ((2, 1), (0,)),
        ((1031,), ()),
        ((3, 700), (700,)),
        ((3, 700), (3, 1)),
        ((300, 3), (3,)),
        ((7, 1, 33), (5, 1)),
        ((2, 512), (2, 1)),
        ((200, 100), (100,)),
    ],
)
def test_broadcasting_across_chunks(left, right):
    for dtype in [np.float32, np.float16]:
        assert_folds("Sub", [normal(*left, dtype=dtype), normal(*right, dtype=dtype)], 7)


@pytest.mark.parametrize("shape", [[1], [2, 1, 1], [3, 40, 50]])
def test_operands_may_be_views(shape):
    constants = {"x": normal(50, 40), "row": normal(50), "shape": np.int64(shape)}
    nodes = [
        helper.make_node("Transpose", ["x"], ["turned"]),
        helper.make_node("Expand", ["row", "shape"], ["repeated"]),
        helper.make_node("Neg", ["repeated"], ["negated"]),
        helper.make_node("Div", ["turned", "negated"], ["y"]),
    ]
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    model = make_model(helper.make_graph(nodes, "views", [], [ValueInfoProto(name="y")], tensors), 13)
    after = simplify(model, "--fold-all")
    assert not after.graph.node
    assert_same(numpy_helper.to_array(after.graph.initializer[0]), run(model)[0])


def test_bfloat16_is_rounded_after_the_operator():
    a, b = normal(100, dtype=ml_dtypes.bfloat16), normal(3, 1, dtype=ml_dtypes.bfloat16)
    assert_same(fold("Mul", [a, b], 14)[0], a * b)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("Add", [normal(2), normal(3)], {}),
        ("Add", [np.float32(1), np.int32(1)], {}),
        ("Add", [np.True_, np.True_], {}),
        ("Sqrt", [np.int32(4)], {}),
        ("And", [np.int32(1), np.int32(1)], {}),
        ("Where", [np.int32(1), normal(2), normal(2)], {}),
        ("Where", [np.True_, np.float32(-0.0), np.float32(1)], {}),
        ("Where", [np.False_, normal(4), np.float32(-0.0)], {}),
        ("Max", [np.float32(0), np.float32(-0.0)], {}),
        ("Sum", [normal(2), None, normal(2)], {}),
        ("Mod", [normal(2), normal(2)], {}),
        ("Mod", [np.int64(2**62 + 1), np.int64(10)], {"fmod": 1}),
        ("Pow", [np.int64(3), np.int64(39)], {}),
        ("Pow", [np.int32(2), np.int32(31)], {}),
        ("Pow", [np.int32(2), np.int32(-1)], {}),
        ("Clip", [normal(2), normal(2)], {}),
        ("Clip", [normal(2)], {"min": 0.0}),
        ("BitShift", [np.uint8(1), np.uint8(1)], {}),
        ("Shrink", [np.int32(5)], {"bias": 1.5}),
        ("Celu", [normal(2)], {"alpha": 0.0}),
        ("Gelu", [normal(2)], {"approximate": "fast"}),
    ],
)
def test_invalid_or_unspecified_calls_are_declined(op, inputs, attributes):
    assert_declines(op, inputs, 21, **attributes)


def test_inferred_shapes():
    x = normal(2, 1, 4)
    assert inferred_shapes("Gelu", [x], 20) == [["d0_0", "d0_1", "d0_2"]]
    assert inferred_shapes("Less", [x, normal(3, 1)], 13) == [["d0_0", 3, "d0_2"]]
    assert inferred_shapes("Add", [x, normal(3, 4)], 13, dynamic=(0, 1)) == [["d0_0", None, None]]
    assert inferred_shapes("Where", [x > 0, normal(5, 1, 1, 1), normal(4)], 16) == [[5, "d0_0", "d0_1", 4]]
    assert inferred_shapes("Pow", [x, np.int64(2)], 15, symbolic=False) == [[2, 1, 4]]

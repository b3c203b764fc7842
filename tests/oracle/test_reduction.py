"""The reductions, running totals and rankings against onnxruntime."""

import numpy as np
import onnx
import pytest
from harness import assert_declines, assert_folds, assert_same, count_operators, fold, inferred_shapes, run, simplify

KINDS = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]
REDUCTIONS = [f"Reduce{kind}" for kind in KINDS]
NAN, INF = np.nan, np.inf


def floats(*shape, dtype=np.float32):
    return np.random.default_rng(1).uniform(0.5, 1.5, shape).astype(dtype)


def integers(*shape, dtype=np.int64):
    return np.random.default_rng(2).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_axes_as_attribute_and_as_operand(op):
    x = floats(2, 3, 1, 4)
    for opset, axes in (7, [1]), (11, [-1, 0]), (12, [2]):
        assert_folds(op, [x], opset, rtol=1e-5, axes=axes, keepdims=opset % 2)
    for axes in None, np.int64([]), np.int64([3, 1]), np.int64([0, 1]):
        assert_folds(op, [x, axes], 18, rtol=1e-5, keepdims=0)
    assert_folds(op, [x - 1], 18, rtol=1e-6, noop_with_empty_axes=1)
    assert_folds(op, [np.float32(2)], 13, rtol=1e-6)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_float_types(op):
    assert_folds(op, [floats(3, 5, dtype=np.float16)], 11, rtol=1e-3, axes=[1])
    assert_folds(op, [floats(70, 3, dtype=np.float64)], 11, rtol=1e-13, axes=[0])


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceL1", "ReduceSumSquare"])
def test_integers_wrap_around(op):
    assert_folds(op, [np.int32([[2**31 - 1, 5, -3], [-7, 2, 1]])], 11, axes=[1])
    assert_folds(op, [np.int64([[2**63 - 1, 2**53 + 1], [5, -9]])], 11, axes=[0])


def test_other_element_types():
    assert_folds("ReduceMean", [np.int32([[-7, 2], [7, 2]])], 13, axes=[1])
    for op in "ReduceMax", "ReduceMin":
        assert_folds(op, [integers(3, 4, dtype=np.int8)], 12, axes=[0])
        assert_folds(op, [integers(3, 4, dtype=np.uint8)], 12, axes=[1])
    assert_same(fold("ReduceMax", [np.uint64([1, 2**63 + 1])], 13)[0], np.uint64([2**63 + 1]))
    assert_same(fold("ReduceMin", [np.array([[True, False], [True, True]]), [1]], 20)[0], [[False], [True]])


@pytest.mark.parametrize("op", [op for op in REDUCTIONS if op != "ReduceMean"])
def test_empty_tensors(op):
    assert_folds(op, [floats(2, 0, 3), [1]], 18)
    assert_folds(op, [floats(2, 0, 3), [2]], 18, keepdims=0)


@pytest.mark.parametrize("op", REDUCTIONS[:-1])
def test_edge_values(op):
    x = np.float32([[-0.0, -0.0], [INF, 1], [-INF, INF], [1e-45, 1e-45], [3e38, 3e38]])
    rtol = 1e-6 if op == "ReduceLogSum" else 0
    assert_folds(op, [x, [1]], 18, rtol=rtol)


def test_long_sums_stay_accurate():
    x = np.full((1 << 19, 2), 0.1, np.float32)
    assert_same(fold("ReduceMean", [x, [0]], 18)[0], x[:1], rtol=2e-6)
    assert_same(fold("ReduceMean", [x], 18)[0], x[:1, :1], rtol=2e-6)
    assert_same(fold("ReduceL2", [np.float16([300, 400])], 18)[0], np.float16([500]))


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("ReduceMax", [np.float32([1, NAN])], {}),
        ("ReduceMin", [np.float32([0.0, -0.0])], {}),
        ("ReduceMax", [np.int32([])], {}),
        ("ReduceMean", [np.float32([])], {}),
        ("ReduceMean", [np.int32([2**31 - 1, 5])], {}),
        ("ReduceLogSum", [np.int32([1, 2])], {}),
        ("ReduceLogSumExp", [np.float32([INF, 1])], {}),
        ("ReduceSum", [floats(2), [1]], {}),
        ("ReduceSum", [floats(2), [0, 0]], {}),
        ("ReduceSum", [floats(2)], {"keepdims": 2}),
        ("ReduceSum", [floats(2, 0), [-1]], {}),
        ("ReduceSum", [floats(2, 0)], {"noop_with_empty_axes": 1}),
        ("ReduceSum", [np.array(["a"])], {}),
        ("ArgMax", [np.float32([1, NAN])], {}),
        ("ArgMax", [floats(0, 2)], {}),
        ("ArgMin", [floats(2)], {"axis": -(2**63)}),
        ("CumSum", [floats(2), np.int64(1)], {}),
        ("CumSum", [floats(2), np.int64([])], {}),
        ("TopK", [floats(2), [3]], {"outputs": 2}),
        ("TopK", [floats(2), [-1]], {"outputs": 2}),
        ("TopK", [floats(3), [2]], {"outputs": 2, "sorted": 0}),
    ],
)
def test_declined(op, inputs, attributes):
    assert_declines(op, inputs, 18, **attributes)


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int8, np.uint8])
def test_arg_extremes_break_ties(op, dtype):
    x = integers(3, 20, 2, dtype=dtype)
    assert_folds(op, [x], 7, axis=1)
    assert_folds(op, [x], 13, axis=-2, keepdims=0, select_last_index=1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_top_k(dtype):
    x = integers(3, 20, 2, dtype=dtype)
    for k, axis, largest in (5, 1, 1), (20, -2, 0), (1, 0, 0), (0, 2, 1):
        assert_folds("TopK", [x, [k]], 11, 2, axis=axis, largest=largest)


def test_top_k_keeps_zeros_and_old_opsets():
    x = np.float32([-0.0, -INF, 0.0, 1e-45, INF, -1e-45])
    assert_folds("TopK", [x], 9, 2, k=5)
    assert_folds("TopK", [x, [6]], 10, 2)


@pytest.mark.parametrize("exclusive", [0, 1])
@pytest.mark.parametrize("reverse", [0, 1])
def test_running_totals(exclusive, reverse):
    wrapping = np.int32([[2**31 - 1, 1, -5]])
    for x in floats(2, 5, 3), floats(2, 0), np.float32([[-0.0, -0.0]]), np.float16([[2048, 1, 1, 1]]), wrapping:
        assert_folds("CumSum", [x, np.int32(1)], 14, exclusive=exclusive, reverse=reverse)
    assert_folds("CumProd", [floats(4, 3), np.int64(-2)], 26, exclusive=exclusive, reverse=reverse)


def test_inference():
    x = floats(2, 3, 4)
    assert inferred_shapes("ReduceMean", [x], 13, axes=[-1]) == [["d0_0", "d0_1", 1]]
    assert inferred_shapes("ReduceSum", [x, [0, 2]], 13, keepdims=0) == [["d0_1"]]
    assert inferred_shapes("ReduceSum", [x], 13, noop_with_empty_axes=1) == [["d0_0", "d0_1", "d0_2"]]
    assert inferred_shapes("ReduceSum", [x, [1]], 13, dynamic=(1,), symbolic=False, keepdims=0) == [[None, None]]
    assert inferred_shapes("ReduceSum", [x, [1, 1]], 13, dynamic=(1,), symbolic=False, keepdims=0) == [None]
    assert inferred_shapes("ArgMax", [x], 13, axis=1, keepdims=0) == [["d0_0", "d0_2"]]
    assert inferred_shapes("TopK", [x, [2]], 11, 2) == [["d0_0", "d0_1", 2]] * 2
    assert inferred_shapes("TopK", [x, [2]], 11, 2, dynamic=(1,)) == [[2, 3, None]] * 2


@pytest.mark.parametrize(
    ("op", "values"),
    [("ReduceProd", "n, zero"), ("ReduceMin", "n, zero"), ("ReduceMax", "minus, zero"), ("ReduceSum", "n, minus")],
)
def test_tracked_elements(op, values):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 18]>
        g (float[n] x) => (int64[1] y) <int64[1] zero = {{0}}> {{
            n = Shape(x)
            minus = Sub(zero, n)
            both = Concat<axis = 0>({values})
            y = {op}(both)
        }}""")
    after = simplify(model)
    assert not count_operators(after)
    assert_same(run(after, {"x": floats(3)})[0], run(model, {"x": floats(3)})[0])


def test_integer_results_that_need_no_rounding():
    assert_folds("ReduceL2", [np.int32([[3, -4], [0, 0], [-5, 12]])], 13, axes=[1])
    assert_declines("ReduceL2", [np.int64([1 << 32, 0])], 13)
    assert_folds("Shrink", [np.int8([-128, -3, 1, 127])], 9, bias=2.0, lambd=1.5)
    assert_declines("Shrink", [np.uint8([1])], 9, bias=2.0)

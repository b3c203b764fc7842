"""Matrix products, convolutions and recurrent layers against onnxruntime."""

import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, fold, inferred_shapes

HUGE = 2**63 - 1


def whole(*shape, dtype=np.float32):
    """Small whole numbers, whose sums of products are exact in any order."""
    return np.random.default_rng([len(shape), *shape]).integers(1, 8, shape).astype(dtype)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((3,), (3,)),
        ((3,), (2, 3, 4)),
        ((2, 4, 3), (3,)),
        ((2, 1, 4, 3), (5, 3, 2)),
        ((2, 3, 4, 5), (2, 1, 5, 2)),
        ((70, 33), (33, 41)),
        ((1, 90), (90, 7)),
        ((2, 0), (0, 3)),
        ((0, 2, 3), (3, 4)),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_matmul(a, b, dtype):
    assert_folds("MatMul", [whole(*a, dtype=dtype), whole(*b, dtype=dtype)], 13)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32, np.uint64])
def test_matmul_wraps_around(dtype):
    big = np.full((2, 2), np.iinfo(dtype).max - 2, dtype)
    assert_folds("MatMul", [big, whole(2, 2, dtype=dtype)], 9)


@pytest.mark.parametrize("size", [1, 30])
@pytest.mark.parametrize("value", [-0.0, np.inf, np.nan, 1e-42])
def test_matmul_edge_values(size, value):
    assert_folds("MatMul", [np.full((size, size), value, np.float32), np.eye(size, dtype=np.float32)], 7)


def test_float16_products_are_rounded_once():
    a, b = np.array([[300, 300]], np.float16), np.array([[300], [-299]], np.float16)
    assert_same(fold("MatMul", [a, b], 13)[0], np.array([[300]], np.float16))


@pytest.mark.parametrize("c", [(), (4,), (2, 1), (2, 4)])
@pytest.mark.parametrize(("opset", "trans_a", "trans_b"), [(7, 0, 0), (9, 1, 0), (11, 0, 1), (13, 1, 1)])
def test_gemm(c, opset, trans_a, trans_b):
    a, b = whole(2, 3), whole(3, 4)
    operands = [a.T if trans_a else a, b.T if trans_b else b, whole(*c)]
    assert_folds("Gemm", operands, opset, alpha=0.5, beta=-2.0, transA=trans_a, transB=trans_b)


def test_gemm_without_c():
    assert_folds("Gemm", [whole(2, 3), whole(3, 4)], 11, beta=3.0)
    assert_folds("Gemm", [whole(2, 3), whole(3, 4), whole(4)], 11, beta=0.0)


WINDOWS = [
    ((2, 4, 7), (6, 2, 3), {"group": 2, "strides": [2], "pads": [2, 1]}),
    ((1, 3, 6, 5), (3, 1, 2, 3), {"group": 3, "dilations": [2, 1], "pads": [0, 4, 1, 0]}),
    ((1, 2, 4, 5, 3), (2, 2, 2, 3, 1), {"strides": [1, 2, 3], "kernel_shape": [2, 3, 1]}),
    ((1, 2, 7, 6), (2, 2, 2, 3), {"auto_pad": "SAME_UPPER", "strides": [2, 2]}),
    ((1, 2, 7, 6), (2, 2, 2, 3), {"auto_pad": "SAME_LOWER", "strides": [2, 2]}),
    ((1, 2, 7, 6), (2, 2, 3, 3), {"auto_pad": "VALID"}),
    ((2, 2, 5, 1), (4, 2, 1, 1), {}),
    ((1, 8, 90, 90), (2, 8, 3, 3), {"pads": [1, 1, 1, 1]}),
]


@pytest.mark.parametrize(("x", "w", "attributes"), WINDOWS)
def test_conv(x, w, attributes):
    operands = [whole(*x), whole(*w), whole(w[0])]
    assert_folds("Conv", operands, 7, **attributes)
    assert None not in inferred_shapes("Conv", operands, 22, symbolic=False, **attributes)[0]
    assert inferred_shapes("Conv", operands, 11, **attributes)[0][:2] == ["d0_0", w[0]]


@pytest.mark.parametrize(("x", "w", "attributes"), WINDOWS)
def test_conv_transpose(x, w, attributes):
    operands = [whole(x[0], w[0], *x[2:]), whole(*w), whole(x[1])]
    assert_folds("ConvTranspose", operands, 11, **attributes)
    assert inferred_shapes("ConvTranspose", operands, 11, **attributes)[0][:2] == ["d0_0", x[1]]


@pytest.mark.parametrize(("x", "w", "attributes"), WINDOWS[:-1])
def test_conv_integer(x, w, attributes):
    operands = [whole(*x, dtype=np.uint8), whole(*w, dtype=np.uint8), np.uint8(200), np.uint8(3)]
    assert_folds("ConvInteger", operands, 10, **attributes)


@pytest.mark.parametrize("attributes", [{"output_padding": [2]}, *({"output_shape": [n]} for n in (10, 11, 12, 13))])
def test_conv_transpose_result_size(attributes):
    assert_folds("ConvTranspose", [whole(1, 2, 4), whole(2, 3, 3)], 11, strides=[3], **attributes)


def test_conv_of_an_empty_batch():
    assert_folds("Conv", [whole(0, 2, 5), whole(3, 2, 2)], 11)


def test_matmul_integer():
    a, b = whole(2, 3, 4, dtype=np.uint8), whole(4, 3, dtype=np.int8)
    assert_folds("MatMulInteger", [a, b], 10)
    assert_folds("MatMulInteger", [a, b, np.uint8(250), np.array([-9, 0, 5], np.int8)], 10)
    rows = np.array([1, 20, 30], np.uint8)
    assert_same(fold("MatMulInteger", [a[0], b, rows], 10)[0], (a[0].astype(np.int32) - rows[:, None]) @ b)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(2, 3), (3, 4)]),
        ("ij,jk", [(2, 1), (3, 4)]),
        ("ij,jk->ki", [(2, 0), (0, 4)]),
        ("b h q d, b h k d -> b h q k", [(2, 3, 4, 5), (2, 3, 2, 5)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("ii", [(3, 3)]),
        ("ja...", [(2, 3, 4)]),
        ("...ij,...jk", [(2, 1, 2, 3), (1, 4, 3, 2)]),
        ("i,j,k->kij", [(2,), (3,), (4,)]),
        ("ab,bc,cd,bz->da", [(2, 3), (3, 4), (4, 5), (3, 2)]),
        ("aB,aB->Ba", [(2, 3), (2, 3)]),
        (",i->", [(), (3,)]),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_einsum(equation, shapes, dtype):
    operands = [whole(*shape, dtype=dtype) for shape in shapes]
    assert_same(fold("Einsum", operands, 12, equation=equation)[0], np.einsum(equation, *operands))
    assert inferred_shapes("Einsum", operands, 12, equation=equation)[0] is not None


@pytest.mark.parametrize("equation", ["", "i", "ijk", "ij,j", "ij->ii", "ij->k", "ii", "i.j", "......", "...->", "aB"])
def test_einsum_declines(equation):
    assert_declines("Einsum", [whole(2, 3)], 12, equation=equation)


@pytest.mark.parametrize(
    ("op", "operands", "opset", "attributes"),
    [
        ("MatMul", [whole(2, 3), whole(2, 3)], 13, {}),
        ("MatMul", [whole(), whole(1)], 13, {}),
        ("Gemm", [whole(1, 2), whole(2, 1), whole(3)], 13, {}),
        ("Gemm", [whole(1, 2), whole(2, 1), np.float32(np.nan)], 13, {"beta": 0.0}),
        ("Gemm", [whole(1, 0), whole(0, 1), whole(1)], 13, {"beta": 2.0}),
        ("Gemm", [whole(2, 2, dtype=np.int32)] * 2, 13, {"alpha": 0.5}),
        ("Conv", [whole(1, 1, 8), whole(1, 1, 1)], 11, {"auto_pad": "SAME_UPPER", "strides": [4]}),
        ("ConvTranspose", [whole(1, 1, 2), whole(1, 1, 1)], 11, {"auto_pad": "SAME_UPPER", "strides": [3]}),
        ("ConvTranspose", [whole(1, 1, 2), whole(1, 1, 3)], 10, {"output_shape": [4], "strides": [2]}),
        ("MatMulInteger", [whole(2, 2, dtype=np.uint8)] * 3, 10, {}),
    ],
)
def test_declines(op, operands, opset, attributes):
    assert_declines(op, operands, opset, **attributes)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize(
    "attributes",
    [
        {"strides": [0]},
        {"strides": [HUGE]},
        {"strides": [1, 1]},
        {"dilations": [HUGE]},
        {"pads": [1]},
        {"pads": [-1, 0]},
        {"pads": [HUGE, HUGE]},
        {"pads": [1, 1], "auto_pad": "VALID"},
        {"kernel_shape": [2]},
        {"group": 0},
        {"group": HUGE},
        {"auto_pad": "SAME"},
    ],
)
def test_hostile_windows(op, attributes):
    assert_declines(op, [whole(1, 2, 5), whole(2, 2, 3)], 11, **attributes)


def test_symbolic_products():
    assert inferred_shapes("MatMul", [whole(2, 3, 4), whole(4, 5)], 13) == [["d0_0", "d0_1", 5]]
    assert inferred_shapes("Gemm", [whole(4, 3), whole(5, 4)], 13, transA=1, transB=1) == [["d0_1", 5]]
    assert inferred_shapes("Conv", [whole(1, 2, 5), whole(4, 2, 3)], 11, pads=[1, 1]) == [["d0_0", 4, "d0_2"]]


def test_quantized_products_have_types():
    def operands(a, b):
        quantization = [np.float32(1), np.uint8(0)]
        return [whole(*a, dtype=np.uint8), *quantization, whole(*b, dtype=np.uint8), *quantization * 2]

    assert inferred_shapes("QLinearMatMul", operands((2, 3), (3, 4)), 10) == [["d0_0", 4]]
    assert inferred_shapes("QLinearConv", operands((1, 2, 5), (3, 2, 1)), 10) == [["d0_0", 3, "d0_2"]]


@pytest.mark.parametrize(("op", "gates", "outputs"), [("RNN", 1, 2), ("GRU", 3, 2), ("LSTM", 4, 3)])
@pytest.mark.parametrize(("opset", "direction", "count"), [(7, "reverse", 1), (14, "bidirectional", 2)])
def test_recurrent_layers_have_types(op, gates, outputs, opset, direction, count):
    operands = [whole(5, 3, 4), whole(count, gates * 6, 4), whole(count, gates * 6, 6)]
    shapes = inferred_shapes(op, operands, opset, outputs, hidden_size=6, direction=direction)
    assert shapes == [["d0_0", count, "d0_1", 6]] + [[count, "d0_1", 6]] * (outputs - 1)

"""Element types that ONNX allows and that few models use. Where onnxruntime has no kernel, NumPy is the oracle."""

import ml_dtypes as ml
import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, count_operators, fold, one_node, run, simplify
from onnx import TensorProto

FLOAT8 = [ml.float8_e4m3fn, ml.float8_e4m3fnuz, ml.float8_e5m2, ml.float8_e5m2fnuz]


def draw(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize(
    ("op", "shape", "more", "attributes"),
    [
        ("Col2Im", (2, 12, 6), [[3, 4], [2, 2]], {}),
        ("GridSample", (2, 3, 4, 5), [draw(2, 3, 2, 2) * 1.2], {}),
        ("GridSample", (2, 3, 4, 5), [draw(2, 3, 2, 2) * 1.2], {"mode": "nearest"}),
    ],
)
def test_linear_operators_treat_both_parts_of_complex_numbers_alike(dtype, op, shape, more, attributes):
    parts = draw(2, *shape)
    real, imaginary = (run(one_node(op, [part, *more], 22, **attributes))[0] for part in parts)
    got = fold(op, [(parts[0] + 1j * parts[1]).astype(dtype), *more], 22, **attributes)
    assert_same(got[0], (real + 1j * imaginary).astype(dtype), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64, np.bool_])
def test_samples_are_cast_to_integers(dtype):
    x = (draw(1, 2, 3, 4) * 60 + (0 if np.dtype(dtype).kind == "i" else 60)).astype(dtype)
    grid = draw(1, 2, 3, 2, seed=1) * 1.3
    for mode in ["nearest"] if dtype is np.bool_ else ["nearest", "linear"]:
        want = run(one_node("GridSample", [x.astype(np.float32), grid], 22, mode=mode))[0]
        assert_same(fold("GridSample", [x, grid], 22, mode=mode)[0], want.astype(dtype))


def test_doubtful_integer_samples_stay():
    grid = np.float32([[[[0.1, 0.3]]]])
    assert_declines("GridSample", [np.full((1, 1, 2, 2), 7, np.int32), grid], 22)
    assert_declines("GridSample", [np.full((1, 1, 2, 2), 2**24 + 1), grid], 22, mode="nearest")
    assert_declines("GridSample", [np.ones((1, 1, 2, 2), bool), grid], 22)
    overshooting = np.uint8([[[[0, 255, 255, 0]] * 4]])
    assert_declines("GridSample", [overshooting, grid], 22, mode="cubic")


@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
def test_windows_are_truncated_to_integers(op):
    for dtype in (TensorProto.UINT8, TensorProto.INT64):
        assert_folds(op, [np.array(9)], 17, output_datatype=dtype)
        assert_declines(op, [np.array(9)], 17, output_datatype=dtype, periodic=0)


def test_layer_normalization_rounds_each_step_to_its_stash_type():
    x, scale, bias = draw(5, 4) * 9, draw(4, seed=1), draw(4, seed=2)

    def mean(values):
        return values.astype(np.float32).mean(-1, keepdims=True).astype(ml.bfloat16)

    stashed = x.astype(ml.bfloat16)
    centred = stashed - mean(stashed)
    factor = ml.bfloat16(1) / np.sqrt(mean(centred * centred) + ml.bfloat16(0.25))
    wanted = [(centred * factor).astype(np.float32) * scale + bias, mean(stashed), factor]
    how = {"stash_type": TensorProto.BFLOAT16, "epsilon": 0.25}
    for got, want in zip(fold("LayerNormalization", [x, scale, bias], 17, 3, **how), wanted, strict=True):
        assert_same(got, want)
    # onnxruntime runs this call, and in float.
    model = one_node("LayerNormalization", [x, scale, bias], 17, **how)
    for unnamed in ([], ["", ""]):
        model.graph.node[0].output.extend(unnamed)
        assert count_operators(simplify(model, "--fold-all")) == {"LayerNormalization": 1}


def test_strings_are_not_zero_unless_empty():
    words = np.array([["", "0"], [" ", ""]], object)
    assert_same(fold("NonZero", [words], 13)[0], np.int64(np.nonzero(words)))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_complex_numbers_are_told_apart_but_not_sorted(axis):
    codes = np.int64([[3, 1, 3, 2], [0, 2, 0, 2], [3, 1, 3, 2]])
    table = np.complex64([1 + 1j, 1 - 1j, -1 + 1j, 0])
    how = {} if axis is None else {"axis": axis}
    distinct, *positions = run(one_node("Unique", [codes], 11, 4, sorted=0, **how))
    results = fold("Unique", [table[codes]], 11, 4, sorted=0, **how)
    for got, want in zip(results, [table[distinct], *positions], strict=True):
        assert_same(got, want)
    assert_declines("Unique", [table[codes]], 11, **how)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integer_norms_are_truncated(dtype):
    roots = np.arange(1, 4096, 5)
    # Each sum of squares lies just below, at or above a square.
    pairs = [np.stack([roots, other], -1) for other in (np.sqrt(2 * roots), 0 * roots, 0 * roots - 1)]
    assert_folds("ReduceL2", [np.concatenate(pairs).astype(dtype), [1]], 18)
    assert_declines("ReduceL2", [dtype([4096, 1])], 18)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [*((kind, kind, kind) for kind in FLOAT8), (np.int8, FLOAT8[0], np.uint8), (np.uint8, np.int8, FLOAT8[2])],
)
def test_quantized_products_of_8_bit_floats(left, right, result):
    a, b = np.abs(draw(2, 3, 4) * 9).astype(left), (draw(4, 5, seed=1) * 9).astype(right)
    scales = np.float32(0.5), np.float32([1, 0.25, 2, 4096, 0.125]), np.float32(2)
    zeros = np.array(2, left), np.array([0, 1, 0, -1, 2]).astype(right), np.array(1, result)
    real = (a.astype(float) - 2) * scales[0] @ ((b.astype(float) - zeros[1].astype(float)) * scales[1]) / scales[2]
    limits = np.iinfo(result) if result is np.uint8 else ml.finfo(result)
    want = np.clip((np.rint(real) if result is np.uint8 else real) + 1, float(limits.min), float(limits.max))
    inputs = [a, scales[0], zeros[0], b, scales[1], zeros[1], scales[2], zeros[2]]
    assert_same(fold("QLinearMatMul", inputs, 21)[0], want.astype(result))


def test_quantizing_by_an_integer_scale():
    x, scale, zero = np.arange(-300, 300, dtype=np.int32).reshape(-1, 3), np.int32([2, -3, 4]), np.int8([0, 5, -90])
    want = run(one_node("QuantizeLinear", [x.astype(np.float32), scale.astype(np.float32), zero], 21))[0]
    assert_same(fold("QuantizeLinear", [x, scale, zero], 21)[0], want)
    assert_same(fold("QuantizeLinear", [x.astype(np.float32), scale, zero], 23)[0], want)
    assert_declines("QuantizeLinear", [x, np.int32(0)], 21)
    # The quotient is just above 2.5, and as a float just that.
    assert_declines("QuantizeLinear", [np.int32([5 * 2**26 + 1]), np.int32(2**27)], 21)

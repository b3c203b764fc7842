"""DFT, STFT, the windows and MelWeightMatrix."""

import numpy as np
import pytest
from composites import HALF, assert_folds_to, normals
from harness import assert_declines, assert_folds, inferred_shapes

normal = normals(0)
# onnxruntime's transforms of float lose more than the last place.
NEAR = {"rtol": 1e-3, "atol": 2e-4}


def parts(z):
    return np.stack([z.real, z.imag], -1)


@pytest.mark.parametrize("seed", range(40))
def test_dft(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 10, rng.integers(2, 4)).tolist()
    width, inverse, onesided = [(1, 0, 0), (1, 0, 1), (1, 1, 0), (2, 0, 0), (2, 1, 0)][seed % 5]
    inputs = [normals(seed)(*shape, width), np.array(rng.integers(1, 17)) if rng.integers(2) else None]
    attributes = {"inverse": inverse, "onesided": onesided}
    opset, axis = 17 if seed & 1 else 20, int(rng.choice([0, 1, -2, -3]))
    if seed & 2 and opset == 17:
        attributes["axis"] = axis
    elif seed & 2:
        inputs.append(np.array(axis))
    assert_folds("DFT", inputs, opset, **NEAR, **attributes)


@pytest.mark.parametrize("length", [1, 2, 3, 97, 400, 1024, 65537])
def test_dft_has_double_precision_at_every_length(length):
    x = normals(length, np.float64)(1, length, 2)
    z = x[..., 0] + 1j * x[..., 1]
    assert_folds_to([parts(np.fft.fft(z))], "DFT", [x], 20, atol=1e-11)
    assert_folds_to([parts(np.fft.ifft(z))], "DFT", [x], 20, atol=1e-14, inverse=1)


def test_dft_of_float16_and_of_nothing():
    x = normals(1, np.float16)(2, 6, 1)
    assert_folds_to([parts(np.fft.fft(x[..., 0])).astype(np.float16)], "DFT", [x], 17, **HALF)
    assert_folds_to([np.zeros((0, 6, 2), np.float16)], "DFT", [x[:0]], 17)
    assert_folds_to([np.zeros((2, 3, 2), np.float16)], "DFT", [x[:, :0], np.array(3)], 17, atol=1e-9)


@pytest.mark.parametrize("onesided", [0, 1])
@pytest.mark.parametrize(("step", "length"), [(1, 4), (3, 5), (2**62, 6), (7, 20)])
@pytest.mark.parametrize("given", ["window", "length", "both"])
def test_stft(onesided, step, length, given):
    draw = normals(length)
    window, size = None if given == "length" else draw(length), None if given == "window" else np.array(length)
    assert_folds("STFT", [draw(2, 20, 1), np.array(step), window, size], 17, **NEAR, onesided=onesided)


@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
@pytest.mark.parametrize(("size", "periodic", "dtype"), [(1, 1, 1), (1, 0, 1), (2, 0, 11), (9, 0, 1), (400, 1, 11)])
def test_windows(op, size, periodic, dtype):
    assert_folds(op, [np.int32(size)], 17, atol=1e-6, periodic=periodic, output_datatype=dtype)


def mel(filters, length, rate, low, high):
    return [np.int64(filters), np.int64(length), np.int64(rate), np.float32(low), np.float32(high)]


@pytest.mark.parametrize("dtype", [1, 11])
@pytest.mark.parametrize("inputs", [mel(80, 400, 16000, 0, 8000), mel(5, 63, 8000, 120, 3000), mel(9, 4, 100, 1, 40)])
def test_mel_weight_matrix(inputs, dtype):
    assert_folds("MelWeightMatrix", inputs, 17, rtol=1e-6, output_datatype=dtype)


X = normal(2, 6, 1)


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "attributes"),
    [
        # onnxruntime and the specification differ on these.
        ("DFT", [normal(2, 6, 2)], 20, {"inverse": 1, "onesided": 1}),
        ("DFT", [normal(6, 1)], 20, {}),
        ("DFT", [X * np.inf], 20, {}),
        ("STFT", [normal(2, 6, 2), np.array(1), None, np.array(4)], 17, {"onesided": 0}),
        ("HannWindow", [np.array(4)], 17, {"output_datatype": 7}),
        # These are invalid.
        ("DFT", [normal(2, 6, 3)], 20, {}),
        ("DFT", [normal(2, 6, 2)], 20, {"onesided": 1}),
        ("DFT", [X, np.array(0)], 20, {}),
        ("DFT", [X[:, :0]], 20, {"onesided": 1}),
        ("DFT", [X, np.array(2**62)], 20, {}),
        ("DFT", [X, None, np.array(-1)], 20, {}),
        ("DFT", [X, None, np.array(0)], 17, {}),
        ("DFT", [X], 20, {"axis": 1}),
        ("STFT", [X, np.array(0), normal(4)], 17, {}),
        ("STFT", [X, np.array(1), normal(7)], 17, {}),
        ("STFT", [X, np.array(1), normal(0)], 17, {}),
        ("STFT", [X, np.array(1), normal(4), np.array(3)], 17, {}),
        ("STFT", [X, np.array(1)], 17, {}),
        ("HannWindow", [np.array(-1)], 17, {}),
        ("HannWindow", [np.array([2, 3])], 17, {}),
        ("HannWindow", [np.array(3)], 17, {"output_datatype": 8}),
        ("MelWeightMatrix", mel(4, 16, 100, 0, 90), 17, {}),
        ("MelWeightMatrix", mel(4, 16, 100, 40, 10), 17, {}),
        ("MelWeightMatrix", mel(4, 16, 100, np.nan, 10), 17, {}),
        ("MelWeightMatrix", mel(4, 16, 0, 0, 10), 17, {}),
    ],
)
def test_declines(op, inputs, opset, attributes):
    assert_declines(op, inputs, opset, **attributes)


def test_symbolic_shapes():
    assert inferred_shapes("DFT", [X], 17) == [["d0_0", "d0_1", 2]]
    assert inferred_shapes("DFT", [X, np.array(8)], 20, onesided=1) == [["d0_0", 5, 2]]
    assert inferred_shapes("DFT", [X, None, np.array(0)], 20, dynamic=(2,), onesided=1) == [[None, None, 2]]
    assert inferred_shapes("STFT", [X, np.array(2), normal(4)], 17) == [["d0_0", None, 3, 2]]
    assert inferred_shapes("HannWindow", [np.array(3)], 17) == [[None]]
    assert inferred_shapes("MelWeightMatrix", mel(4, 16, 100, 0, 40), 17) == [[9, None]]

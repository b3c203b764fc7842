"""Attention, RotaryEmbedding, LinearAttention, CausalConvWithState and TensorScatter."""

import numpy as np
import pytest
from composites import CLOSE, HALF, assert_folds_as_reference, assert_folds_to, normals
from harness import assert_declines, assert_folds, fold, inferred_shapes, one_node, run, simplify
from onnx.reference import ReferenceEvaluator

normal = normals(0)
Q, K, V = normal(1, 2, 2, 4), normal(1, 1, 3, 4), normal(1, 1, 3, 2)
HIDDEN_ROW = np.array([[True, False, True], [False] * 3])


def packed(x):
    return x.transpose(0, 2, 1, 3).reshape(x.shape[0], x.shape[2], -1)


@pytest.mark.parametrize("seed", range(80))
def test_attention(seed):
    rng = np.random.default_rng(seed)
    half = seed % 8 == 7
    draw = normals(seed, np.float16 if half else np.float32)
    batch, kv_heads, group, size, v_size, past = map(int, rng.integers(1, 4, 6))
    queries, keys = map(int, rng.integers(2, 5, 2))
    inputs = [draw(batch, kv_heads * group, queries, size), draw(batch, kv_heads, keys, size)]
    inputs += [draw(batch, kv_heads, keys, v_size), None, None, None]
    attributes = {"is_causal": int(rng.integers(2)), "qk_matmul_output_mode": int(rng.choice([0, 3]))}
    if rng.integers(2):
        inputs[:3] = map(packed, inputs[:3])
        attributes |= {"q_num_heads": kv_heads * group, "kv_num_heads": kv_heads}
    if rng.integers(2):
        attributes["scale"] = 0.3
    if seed % 3 == 0:
        inputs[4:] = draw(batch, kv_heads, past, size), draw(batch, kv_heads, past, v_size)
        keys += past
    elif seed % 3 == 1:
        inputs.append(rng.integers(1, keys + 1, batch))
    if kind := rng.integers(3):
        leading = [int(rng.choice([1, dim])) for dim in (batch, kv_heads * group)][rng.integers(3) :]
        inputs[3] = draw(*leading, queries, keys)
        if kind == 2:
            inputs[3] = (inputs[3] > 0) | (np.arange(keys) == 0)
    outputs = 1 if len(inputs) == 7 else 4
    opset = 24 if outputs == 1 else 23
    # onnxruntime cannot add every mask in float16 on every processor.
    widened = [x.astype("f") if x is not None and x.dtype == np.float16 else x for x in inputs]
    wanted = [y.astype(inputs[0].dtype) for y in run(one_node("Attention", widened, opset, outputs, **attributes))]
    assert_folds_to(wanted, "Attention", inputs, opset, **(HALF if half else CLOSE), **attributes)


@pytest.mark.parametrize(
    ("mask", "attributes"),
    [
        (None, {"softcap": 0.5}),
        (None, {"softcap": 0.5, "qk_matmul_output_mode": 2}),
        (None, {"softcap": -1.0, "qk_matmul_output_mode": 1}),
        (None, {"softmax_precision": 11}),
        (normal(2, 3), {"qk_matmul_output_mode": 2}),
        (np.where(HIDDEN_ROW, 0, np.finfo("f").min).astype("f"), {}),
    ],
)
def test_attention_stages(mask, attributes):
    assert_folds("Attention", [Q, K, V, mask], 23, 4, **CLOSE, **attributes)


@pytest.mark.parametrize(
    "mask", [normal(2, 2), normal(3), normal(1, 3), np.array([[True, False]] * 2), np.int8([[-3, 0, 2]])]
)
def test_masks_that_onnxruntime_refuses(mask):
    assert_folds_as_reference("Attention", [Q, K, V, mask], 24, **CLOSE)


def test_scores_that_float16_cannot_tell_apart():
    big = np.full((1, 1, 2, 4), 300, np.float16)
    assert_declines("Attention", [big, big, big], 23)
    assert_declines("Attention", [x.astype(np.float16) for x in (Q, K, V, np.where(HIDDEN_ROW, 0, -1e4))], 23)


@pytest.mark.parametrize("seed", range(16))
def test_rotary_embedding(seed):
    draw = normals(seed, np.float16 if seed % 5 == 4 else np.float32)
    attributes = {"interleaved": seed & 1, "rotary_embedding_dim": 4 if seed & 2 else 0}
    x, pairs = draw(2, 3, 5, 6), 2 if seed & 2 else 3
    if seed & 4:
        x, attributes["num_heads"] = packed(x), 3
    positions = np.random.default_rng(seed).integers(0, 7, (2, 5))
    tables = [*draw(2, 7, pairs), positions] if seed & 8 else [*draw(2, 2, 5, pairs)]
    assert_folds("RotaryEmbedding", [x, *tables], 23, **(HALF if seed % 5 == 4 else CLOSE), **attributes)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(
    ("length", "group", "wide", "dtype"), [(4, 1, 0, "f"), (3, 2, 1, "f"), (2, 3, 1, "e"), (0, 1, 1, "f")]
)
def test_linear_attention(rule, length, group, wide, dtype):
    draw = normals(length, dtype)
    inputs = [draw(2, length, 6 * group), draw(2, length, 6) / 2, draw(2, length, 8)]
    inputs.append(normals(1)(2, 2, 3, 4) if wide else None)
    inputs.append(-abs(draw(2, length, 6 if wide else 2)) if "gated" in rule else None)
    inputs.append(abs(draw(2, length, 2 if wide else 1)) if "delta" in rule else None)
    attributes = {"q_num_heads": 2 * group, "kv_num_heads": 2, "update_rule": rule, "scale": 0.5 * wide}
    assert_folds_as_reference("LinearAttention", inputs, 27, 2, **(CLOSE if dtype == "f" else HALF), **attributes)


@pytest.mark.parametrize(("length", "taps"), [(5, 3), (1, 4), (3, 1)])
@pytest.mark.parametrize(("full", "activation", "dtype"), [(0, "none", "f"), (1, "silu", "f"), (1, "swish", "e")])
def test_causal_convolution(length, taps, full, activation, dtype):
    draw = normals(length, dtype)
    inputs = [draw(2, 3, length), draw(3, 1, taps)] + [draw(3), draw(2, 3, taps - 1)] * full
    tolerance = CLOSE if dtype == "f" else HALF
    assert_folds_as_reference("CausalConvWithState", inputs, 27, 2, **tolerance, activation=activation)


def test_causal_convolution_of_nothing_keeps_its_state():
    x, state = normal(2, 3, 0), normal(2, 3, 2)
    assert_folds_to([x, state], "CausalConvWithState", [x, normal(3, 1, 3), None, state], 27)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64, np.bool_])
@pytest.mark.parametrize(
    ("axis", "length", "starts", "mode"),
    [(-2, 2, None, "linear"), (1, 2, [3, 0], "linear"), (3, 4, [3, 14], "circular"), (2, 0, [1, 1], "circular")],
)
def test_tensor_scatter(dtype, axis, length, starts, mode):
    cache, update = (normals(1)(2, 2, 5, 5, 5) * 9).astype(dtype)
    inputs = [cache, update.take(range(length), axis), starts and np.array(starts)]
    assert_folds("TensorScatter", inputs, 24, axis=axis, mode=mode)


def test_empty_results():
    assert fold("Attention", [Q[:, :, :0], K, V], 23)[0].shape == (1, 2, 0, 2)
    assert fold("RotaryEmbedding", [Q[:0], *normal(2, 0, 2, 2)], 23)[0].shape == (0, 2, 2, 4)


HEADS = {"q_num_heads": 2, "kv_num_heads": 2}
TOKENS = [*normal(3, 1, 2, 4)]


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "outputs", "attributes"),
    [
        # onnxruntime and the specification differ on these.
        ("Attention", [Q, K, V, HIDDEN_ROW], 23, 1, {}),
        ("Attention", [Q, K, V, np.where(HIDDEN_ROW, 0, -np.inf).astype("f")], 23, 1, {}),
        ("Attention", [Q, K, V, np.full((2, 3), np.finfo("f").min)], 23, 1, {"is_causal": 1}),
        ("Attention", [Q, K, V, None, None, None, np.array([0])], 24, 1, {}),
        ("Attention", [Q, K, V, normal(2, 3)], 23, 1, {"softcap": 1.0}),
        ("Attention", [Q, K, V], 23, 4, {"softcap": 1.0, "qk_matmul_output_mode": 1}),
        ("Attention", [Q, K, V], 23, 4, {"is_causal": 1, "qk_matmul_output_mode": 2}),
        ("Attention", [Q[:, :, :1], K, V], 23, 1, {"is_causal": 1}),
        ("Attention", [Q, K, V], 23, 1, {"softmax_precision": 10}),
        # These are invalid.
        ("Attention", [Q, K, V, None, None, None, np.array([4])], 24, 1, {}),
        ("Attention", [Q, K, V, None, None, None, np.array([2])], 23, 1, {}),
        ("Attention", [Q, K, V, None, K], 23, 1, {}),
        ("Attention", [Q, K, V, None, K, K], 23, 1, {}),
        ("Attention", [Q, K, V, normal(2, 4)], 24, 1, {}),
        ("Attention", [Q, K, V, normal(3, 3)], 24, 1, {}),
        ("Attention", [Q, K[:, :, :0], V[:, :, :0]], 23, 1, {}),
        ("Attention", [Q, K[:, :0], V[:, :0]], 23, 1, {}),
        ("Attention", [Q, K, V[:, :, :2]], 23, 1, {}),
        ("Attention", TOKENS, 23, 1, {}),
        ("Attention", TOKENS, 23, 1, {"q_num_heads": 3, "kv_num_heads": 3}),
        ("Attention", [Q, K, V], 23, 1, {"scale": -1.0}),
        ("RotaryEmbedding", [Q, *normal(2, 3, 2), np.array([[0, 3]])], 23, 1, {}),
        ("RotaryEmbedding", [Q, *normal(2, 3, 2), np.array([[0, -1]])], 23, 1, {}),
        ("RotaryEmbedding", [Q, *normal(2, 1, 2, 3)], 23, 1, {"rotary_embedding_dim": 6}),
        ("RotaryEmbedding", [Q, *normal(2, 1, 2, 1)], 23, 1, {}),
        ("RotaryEmbedding", [TOKENS[0], *normal(2, 1, 2, 2)], 23, 1, {}),
        ("LinearAttention", TOKENS, 27, 2, HEADS),
        ("LinearAttention", TOKENS, 27, 2, {"update_rule": "linear"}),
        ("LinearAttention", [*TOKENS, None, normal(1, 2, 3)], 27, 2, HEADS | {"update_rule": "gated"}),
        ("LinearAttention", [*TOKENS, normal(1, 2, 2, 3)], 27, 2, HEADS | {"update_rule": "linear"}),
        ("CausalConvWithState", [normal(1, 2, 3), normal(2, 1, 0)], 27, 2, {}),
        ("CausalConvWithState", [normal(1, 2, 3), normal(2, 1, 2), None, normal(1, 2, 2)], 27, 2, {}),
        ("TensorScatter", [K, K[:, :, :2], np.array([2])], 24, 1, {}),
        ("TensorScatter", [K, K, np.array([-1])], 24, 1, {"mode": "circular"}),
        ("TensorScatter", [K, K], 24, 1, {"axis": 0}),
        ("TensorScatter", [K, V], 24, 1, {}),
    ],
)
def test_declines(op, inputs, opset, outputs, attributes):
    assert_declines(op, inputs, opset, outputs, **attributes)


def test_softcap_after_a_mask_differs_in_onnxruntime():
    """When this fails, Attention can fold a softcap together with a mask."""
    model = one_node("Attention", [Q, K, V, normals(1)(2, 3)], 23, softcap=1.0)
    assert not np.allclose(run(model)[0], ReferenceEvaluator(model).run(None, {})[0], atol=1e-3)


def test_symbolic_shapes():
    assert inferred_shapes("Attention", [Q, K, V, None, K, V], 23, 4) == [
        [1, "d0_1", "d0_2", 2],
        [1, 1, 6, 4],
        [1, 1, 6, 2],
        [1, "d0_1", "d0_2", 6],
    ]
    assert inferred_shapes("Attention", TOKENS, 23, dynamic=(0, 1), **HEADS) == [[1, "d0_1", 4]]
    same = [[f"d0_{axis}" for axis in range(4)]]
    assert inferred_shapes("RotaryEmbedding", [Q, *normal(2, 1, 2, 2)], 23) == same
    assert inferred_shapes("TensorScatter", [K, K], 24) == same


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("y = ai.onnx.preview.FlexAttention(q, k, v)", ["b", 4, "n", 5]),
        ('y, s = LinearAttention<q_num_heads=4, kv_num_heads=2, update_rule="linear">(x, z, z)', ["b", "n", 12]),
        ("s, y = CausalConvWithState(x, w)", ["b", "n", 2]),
    ],
)
def test_symbolic_shapes_without_onnxruntime(call, shape):
    after = simplify(f"""<ir_version: 13, opset_import: ["" : 27, "ai.onnx.preview" : 1]>
        g (float[b,4,n,3] q, float[b,2,m,3] k, float[b,2,m,5] v, float[b,n,12] x, float[b,n,6] z, float[n,1,3] w)
        => (float[] out) {{ {call} out = Neg(y) }}""")
    (info,) = (info for info in after.graph.value_info if info.name == "y")
    assert [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim] == shape

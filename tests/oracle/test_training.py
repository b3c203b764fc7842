"""The losses, the optimizers, and BatchNormalization in training mode."""

import numpy as np
import pytest
from composites import CLOSE, HALF, assert_folds_to, normals
from harness import assert_declines, assert_folds, assert_same, inferred_shapes, one_node, run, simplify
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

NLL, SCE = "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"
TRAINING = "ai.onnx.preview.training"
normal = normals(0)


@pytest.mark.parametrize("op", [NLL, SCE])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("seed", range(8))
def test_losses(op, reduction, seed):
    draw, rng = normals(seed), np.random.default_rng(seed)
    rest = rng.integers(1, 4, seed % 3).tolist()
    labels = rng.integers(0, 4, [5, *rest])
    attributes = {"reduction": reduction}
    if seed & 1:
        labels[0] = attributes["ignore_index"] = int(rng.choice([-100, 2, 9]))
    inputs = [draw(5, 4, *rest), labels] + [abs(draw(4))] * (seed >> 1 & 1)
    assert_folds(op, inputs, 12 if seed & 4 else 22, 2 if op == SCE else 1, **CLOSE, **attributes)


@pytest.mark.parametrize("op", [NLL, SCE])
def test_loss_edges(op):
    scores, labels = normals(1)(3, 4), np.array([1, 1, 1])
    assert_folds(op, [scores, labels], 13, ignore_index=1)
    assert_folds(op, [scores, labels], 13, ignore_index=1, reduction="none")
    wanted = [run(one_node(op, [scores, labels], 13))[0].astype(np.float16)]
    assert_folds_to(wanted, op, [scores.astype(np.float16), labels.astype(np.int32)], 13, **HALF)
    assert_folds_to([np.float32(0)], op, [scores[:0], labels[:0]], 13, reduction="sum")


def test_an_ignored_infinity_does_not_count():
    assert_folds(NLL, [np.array([[-np.inf, 1], [2, 3]], "f"), np.array([0, 1])], 13, ignore_index=0)


@pytest.mark.parametrize("op", [NLL, SCE])
@pytest.mark.parametrize(
    ("inputs", "attributes"),
    [
        ([normal(2, 3), np.array([0, 3])], {}),
        ([normal(2, 3), np.array([0])], {}),
        ([normal(2, 3), normal(2)], {}),
        ([normal(2), np.array(0)], {}),
        ([normal(2, 0), np.array([0, 0])], {}),
        ([normal(0, 3), np.zeros(0, np.int64)], {}),
        ([normal(2, 3), np.array([0, 1]), normal(2)], {}),
        ([normal(2, 3), np.array([0, 1])], {"reduction": "max"}),
    ],
)
def test_losses_decline(op, inputs, attributes):
    assert_declines(op, inputs, 13, **attributes)


def test_symbolic_shapes():
    inputs = [normal(2, 3, 4), np.zeros((2, 4), np.int64)]
    assert inferred_shapes(NLL, inputs, 13, reduction="none") == [["d0_0", "d0_2"]]
    assert inferred_shapes(SCE, inputs, 13, 2) == [[], ["d0_0", "d0_1", "d0_2"]]


def optimizer(op, inputs, outputs, **attributes):
    model = one_node(op, inputs, 13, outputs, domain=TRAINING, **attributes)
    model.opset_import.append(helper.make_opsetid(TRAINING, 1))
    return model


MOMENTUM = {"alpha": 0.9, "beta": 0.3, "norm_coefficient": 0.01, "mode": "standard"}


@pytest.mark.parametrize(("count", "shapes", "dtype"), [(0, [(2, 3)], "d"), (3, [(4,), (), (0, 2)], "f")])
@pytest.mark.parametrize(
    ("op", "states", "attributes"),
    [
        ("Momentum", 1, MOMENTUM),
        ("Momentum", 1, MOMENTUM | {"mode": "nesterov"}),
        ("Adagrad", 1, {"decay_factor": 0.1, "epsilon": 0.01, "norm_coefficient": 0.2}),
        ("Adam", 2, {"alpha": 0.8, "beta": 0.7, "epsilon": 0.1, "norm_coefficient": 0.2, "norm_coefficient_post": 0.1}),
    ],
)
def test_optimizers(op, states, attributes, count, shapes, dtype):
    draw = normals(count, dtype)
    tensors = [abs(draw(*shape)) - (kind < 2) for kind in range(states + 2) for shape in shapes]
    inputs = [np.float32(0.1), np.int64(count), *(np.asarray(tensor, dtype) for tensor in tensors)]
    after = simplify(optimizer(op, inputs, (states + 1) * len(shapes), **attributes), "--fold-all")
    assert not after.graph.node
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in after.graph.initializer}
    for i in range(len(shapes)):
        alone = optimizer(op, inputs[:2] + inputs[2 + i :: len(shapes)], states + 1, **attributes)
        for kind, want in enumerate(ReferenceEvaluator(alone).run(None, {})):
            assert_same(values[f"out{kind * len(shapes) + i}"], np.asarray(want, dtype), **CLOSE)


@pytest.mark.parametrize(
    ("op", "tensors", "outputs", "attributes"),
    [
        ("Adam", [*normal(3, 2)], 2, {}),
        ("Adagrad", [*normal(3, 2)], 3, {}),
        ("Adagrad", [normal(2), normal(3), normal(2)], 2, {}),
        ("Adagrad", [normal(2), None, normal(2)], 2, {}),
        ("Momentum", [*normal(3, 2)], 2, MOMENTUM | {"mode": "other"}),
    ],
)
def test_optimizers_decline(op, tensors, outputs, attributes):
    model = optimizer(op, [np.float32(0.1), np.int64(1), *tensors], outputs, **attributes)
    assert simplify(model, "--fold-all").graph.node


@pytest.mark.parametrize(
    ("shape", "opset", "dtype"), [((4, 3), 14, "f"), ((2, 3, 4, 2), 15, "f"), ((2, 3, 5), 22, "d")]
)
def test_batch_normalization_in_training(shape, opset, dtype):
    draw = normals(opset, dtype)
    inputs = [draw(*shape), *abs(draw(4, 3))]
    assert_folds("BatchNormalization", inputs, opset, 3, **CLOSE, training_mode=1, momentum=0.7)
    assert_declines("BatchNormalization", [inputs[0][:0], *inputs[1:]], opset, 3, training_mode=1)
    inputs[1][0] = np.inf
    assert_declines("BatchNormalization", inputs, opset, 3, training_mode=1)

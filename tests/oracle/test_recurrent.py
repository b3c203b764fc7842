"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from composites import CLOSE, HALF, assert_folds_to, normals
from harness import assert_declines, assert_folds, one_node, run

# The gates, the activations of one direction, and the results.
LAYERS = {"RNN": (1, 1, 2), "GRU": (3, 2, 2), "LSTM": (4, 3, 3)}
PARAMETERS = {"Relu": 0, "Tanh": 0, "Sigmoid": 0, "Softsign": 0, "Softplus": 0, "LeakyRelu": 1, "Elu": 1}
PARAMETERS |= {"ThresholdedRelu": 1, "HardSigmoid": 2, "Affine": 2, "ScaledTanh": 2}


def operands(op, seed=0, ways=1, steps=4, batch=3, width=2, hidden=3):
    """All operands of a layer, with full sequence lengths."""
    draw, gates = normals(seed), LAYERS[op][0] * hidden
    inputs = [draw(steps, batch, width), draw(ways, gates, width) / 2, draw(ways, gates, hidden) / 2]
    inputs += [draw(ways, 2 * gates) / 2, np.full(batch, steps, np.int32), draw(ways, batch, hidden)]
    return inputs + [draw(ways, batch, hidden) / 4, draw(ways, 3 * hidden)] * (op == "LSTM")


@pytest.mark.parametrize("op", LAYERS)
@pytest.mark.parametrize("seed", range(36))
def test_layers(op, seed):
    rng = np.random.default_rng(seed)
    direction = ["forward", "reverse", "bidirectional"][seed % 3]
    steps, batch, width, hidden = map(int, rng.integers(1, 6, 4))
    inputs = operands(op, seed, 1 + seed % 3 // 2, steps, batch, width, hidden)
    inputs[3:] = [value if rng.integers(3) else None for value in inputs[3:]]
    if inputs[4] is not None:
        inputs[4] = rng.integers(any(state is not None for state in inputs[5:7]), steps + 1, batch).astype(np.int32)
    attributes = {"direction": direction, "hidden_size": hidden}
    if rng.integers(2):
        attributes["clip"] = 1.5 if op == "LSTM" else 0.5
    if op != "RNN":
        attributes["input_forget" if op == "LSTM" else "linear_before_reset"] = int(rng.integers(2))
    assert_folds(op, inputs, [7, 13, 14, 22][seed % 4], LAYERS[op][2], **CLOSE, **attributes)


@pytest.mark.parametrize(("op", "place"), [(op, place) for op in LAYERS for place in range(LAYERS[op][1])])
@pytest.mark.parametrize("name", PARAMETERS)
def test_activations(op, place, name):
    names = ["Tanh"] * LAYERS[op][1]
    names[place] = name
    attributes = dict(list({"activation_alpha": [0.3, 0.6], "activation_beta": [0.4, 0.2]}.items())[: PARAMETERS[name]])
    attributes |= {"activations": names * 2, "direction": "bidirectional", "hidden_size": 3}
    assert_folds(op, operands(op, ways=2, steps=2), 14, LAYERS[op][2], **CLOSE, **attributes)


def test_default_parameters():
    assert_folds(
        "LSTM", operands("LSTM"), 14, 3, **CLOSE, hidden_size=3, activations=["HardSigmoid", "Elu", "LeakyRelu"]
    )


@pytest.mark.parametrize("op", LAYERS)
def test_batch_first_layout_and_other_types(op):
    inputs = operands(op, ways=2)
    inputs[4][1] = 2
    attributes = {"direction": "bidirectional", "hidden_size": 3}
    wanted = run(one_node(op, inputs, 14, LAYERS[op][2], **attributes))
    swapped = [x.swapaxes(0, 1) if i in (0, 5, 6) else x for i, x in enumerate(inputs)]
    laid_out = [wanted[0].transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in wanted[1:])]
    assert_folds_to(laid_out, op, swapped, 14, **CLOSE, **attributes, layout=1)
    for dtype, tolerance in ((np.float16, HALF), (np.float64, CLOSE)):
        cast = [x if i == 4 else x.astype(dtype) for i, x in enumerate(inputs)]
        assert_folds_to([y.astype(dtype) for y in wanted], op, cast, 14, **tolerance, **attributes)


@pytest.mark.parametrize("op", LAYERS)
@pytest.mark.parametrize(
    ("changes", "attributes"),
    [
        ({4: np.array([1, 5, 1], np.int32)}, {}),
        ({4: np.array([1, -1, 1], np.int32)}, {}),
        ({4: np.array([1, 0, 1], np.int32)}, {}),
        ({0: np.full((4, 3, 2), np.inf, "f")}, {}),
        ({0: np.zeros((0, 3, 2), "f"), 4: None}, {}),
        ({0: np.zeros((4, 3, 5), "f")}, {}),
        ({3: np.zeros((1, 5), "f")}, {}),
        ({5: np.zeros((1, 2, 3), "f")}, {}),
        ({}, {"hidden_size": 4}),
        ({}, {"direction": "bidirectional"}),
        ({}, {"activations": ["Tanh"] * 5}),
        ({}, {"clip": -1.0}),
    ],
)
def test_declines(op, changes, attributes):
    assert_declines(op, [changes.get(i, x) for i, x in enumerate(operands(op))], 14, LAYERS[op][2], **attributes)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("RNN", {"activations": ["LeakyRelu"]}),
        ("RNN", {"activations": ["Gelu"]}),
        ("GRU", {"activations": ["Sigmoid", "ThresholdedRelu"]}),
        ("LSTM", {"clip": 0.05}),
    ],
)
def test_declines_what_runtimes_disagree_on(op, attributes):
    assert_declines(op, operands(op), 14, LAYERS[op][2], **attributes)


def test_softplus_that_overflows_in_onnxruntime():
    inputs = operands("RNN", steps=1)
    inputs[3] += 100
    assert_declines("RNN", inputs, 14, activations=["Softplus"])

"""ONNX's operator tests as folds: with the inputs as initializers, only the expected constants may be left.

Those with a sequence or an optional among their inputs or outputs cannot be put that way, and run in the interpreter.
"""

from harness import assert_same, count_operators, simplify
from interpreter import assert_same_value, interpret
from node_tests import RANDOM, node_tests, read_values
from onnx import numpy_helper

LEAST_FOLDED = 1600


def folded_outputs(model):
    """The arrays that the outputs fold to, or None if a call is left."""
    after = simplify(model, "--fold-all")
    assert list(after.graph.output) == list(model.graph.output)
    if count_operators(after).keys() - {"Identity"}:
        return None
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in after.graph.initializer}
    for node in after.graph.node:
        is_copy = node.op_type == "Identity"
        values[node.output[0]] = values[node.input[0]] if is_copy else numpy_helper.to_array(node.attribute[0].t)
    return [values[output.name] for output in after.graph.output]


def is_folded(test):
    outputs = folded_outputs(test.with_constants(range(len(test.inputs))))
    if outputs is None:
        return False
    for got, want in zip(outputs, test.outputs, strict=True):
        rtol = max(test.tolerance["rtol"], 2**-6 if want.dtype.name == "bfloat16" else 0)
        assert_same(got, want, rtol, test.tolerance["atol"])
    return True


def test_node_tests_fold_to_their_outputs():
    folded, left, wrong = [], [], {}
    for test in node_tests():
        if RANDOM.search(test.name) or not test.has_only_tensors():
            continue
        try:
            (folded if is_folded(test) else left).append(test.name)
        except AssertionError as error:
            wrong[test.name] = str(error)
    assert not wrong, str(wrong)
    assert len(folded) >= LEAST_FOLDED, f"not folded: {left}"


def test_sequences_and_optionals_run_in_the_interpreter():
    tests = [test for test in node_tests() if not test.has_only_tensors()]
    assert len(tests) == 29
    for test in tests:
        outputs = interpret(test.model, read_values(test.name, "input", test.model.graph.input))
        assert_same_value(outputs, read_values(test.name, "output", test.model.graph.output))

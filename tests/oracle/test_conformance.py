"""ONNX's operator tests as folds: with the inputs as initializers, only the expected constants may be left.

Those with a sequence or an optional among their inputs or outputs cannot be put that way, and run in the interpreter.
"""

import re

import pytest
from harness import assert_same, count_operators, run, simplify
from interpreter import assert_same_value, interpret
from node_tests import RANDOM, node_tests, read_values
from onnx import numpy_helper

LEAST_FOLDED = 1635
# So that several processes can share the work.
PARTS = 8
# onnxruntime fails these tests, so a fold would change what a model gives there.
DISPUTED = re.compile(
    "test_(attention_.*(qk_matmul_softcap|softcap_neginf_mask(_poison)?|qk_matmul_bias_.d_mask_causal)"
    "|resize_downsample_scales_.*_align_corners|dft_irfft.*|maxunpool_export_with_output_shape)$"
)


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


def assert_expected(outputs, test):
    for got, want in zip(outputs, test.outputs, strict=True):
        rtol = max(test.tolerance["rtol"], 2**-6 if want.dtype.name == "bfloat16" else 0)
        assert_same(got, want, rtol, test.tolerance["atol"])


def may_stay(test):
    return "image_decoder" in test.name or bool(DISPUTED.match(test.name))


def is_folded(test):
    outputs = folded_outputs(test.with_constants(range(len(test.inputs))))
    if outputs is None:
        return False
    assert_expected(outputs, test)
    return True


@pytest.mark.parametrize("part", range(PARTS))
def test_node_tests_fold_to_their_outputs(part):
    tests = [test for test in node_tests() if test.has_only_tensors() and not RANDOM.search(test.name)]
    assert sum(not may_stay(test) for test in tests) >= LEAST_FOLDED
    left, wrong = [], {}
    for test in tests[part::PARTS]:
        try:
            if not is_folded(test) and not may_stay(test):
                left.append(test.name)
        except AssertionError as error:
            wrong[test.name] = str(error)
    assert not wrong, str(wrong)
    assert not left, str(left)


def test_disputed_results_are_disputed():
    for test in node_tests():
        if DISPUTED.match(test.name):
            outputs = run(test.with_constants(range(len(test.inputs))))
            with pytest.raises(AssertionError):
                assert_expected(outputs, test)


def test_the_interpreter_follows_the_specification_of_attention():
    for test in node_tests():
        if DISPUTED.match(test.name) and "attention" in test.name:
            assert_expected(interpret(test.model, test.inputs), test)


def test_sequences_and_optionals_run_in_the_interpreter():
    tests = [test for test in node_tests() if not test.has_only_tensors()]
    assert len(tests) == 29
    for test in tests:
        outputs = interpret(test.model, read_values(test.name, "input", test.model.graph.input))
        assert_same_value(outputs, read_values(test.name, "output", test.model.graph.output))

"""Loops, sequences and optionals: the interpreter and the folder against onnxruntime."""

import itertools

import numpy as np
import onnx
import pytest
from harness import count_operators, run, simplify
from interpreter import Declined, assert_same_value, interpret
from onnx import numpy_helper

DATA = np.random.default_rng(0).integers(-9, 9, (2, 3, 4)).astype(np.float32)


def model_of(body, outputs, feed, opset=18):
    """The nodes in `body` as a model whose inputs have the names, types and ranks of the arrays in `feed`."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> g () => ({outputs}) {{ {body} }}')
    for name, value in feed.items():
        data_type = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, data_type, [None] * value.ndim))
    return model


def folded(model, feed, *flags):
    """What pleat-opt makes of the model when its inputs are constants."""
    constant = onnx.ModelProto.FromString(model.SerializeToString())
    del constant.graph.input[:]
    constant.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in feed.items())
    return simplify(constant, *flags)


def assert_runs(body, outputs, opset=18, **feed):
    """The interpreter gives onnxruntime's outputs, and if those are tensors, so does folding."""
    feed = {name: np.asarray(value) for name, value in feed.items()}
    model = model_of(body, outputs, feed, opset)
    want = run(model, feed)
    assert_same_value(interpret(model, feed.values()), want)
    if all(isinstance(value, np.ndarray) for value in want):
        after = folded(model, feed, "--fold-all")
        assert count_operators(after).keys() <= {"Identity"}
        assert_same_value(run(after), want)


def assert_fails(reason, body, outputs, opset=18, **feed):
    """The interpreter gives this reason, and folding leaves a call."""
    feed = {name: np.asarray(value) for name, value in feed.items()}
    model = model_of(body, outputs, feed, opset)
    with pytest.raises(Declined, match=reason):
        interpret(model, feed.values())
    assert count_operators(folded(model, feed)).keys() - {"Identity"}


DOUBLING = """(int64 i, bool c, float[] v) => (bool d, float[] w, float[] s) {
    w = Add (v, v)  s = Mul (v, x)  d = Less (i, last) }"""


@pytest.mark.parametrize(("operands", "last"), [("n, go", 9), ("n, go", 1), ('"", go', 2), ('n, ""', 9), ('n, ""', 3)])
def test_loop(operands, last):
    body = f"y, z = Loop ({operands}, x) <body = b {DOUBLING}>"
    assert_runs(body, "y, z", n=4, go=True, last=last, x=DATA)


@pytest.mark.parametrize(("count", "go"), [(0, True), (-3, True), (5, False)])
def test_loop_that_never_runs(count, go):
    body = (
        "y = Loop (n, go, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) { d = Not (c) w = Neg (v) }>"
    )
    assert_runs(body, "y", n=count, go=go, x=DATA)


def test_loop_without_a_condition_that_ends_early():
    feed = {"n": np.array(4), "last": np.array(1), "x": DATA}
    model = model_of(f'y, z = Loop (n, "", x) <body = b {DOUBLING}>', "y, z", feed)
    assert_same_value(interpret(model, feed.values()), run(model, feed))
    assert count_operators(folded(model, feed))["Loop"] == 1


@pytest.mark.parametrize("shape", ["", "[1]"])
def test_counter_and_condition_have_their_declared_ranks(shape):
    body = f"""y, z = Loop (n, go) <body = b (int64{shape} i, bool{shape} c) => (bool[] d, int64[] j, bool[] e) {{
        d = Identity (c)  j = Identity (i)  e = Not (c) }}>"""
    assert_runs(body, "y, z", n=3, go=np.full([1] if shape else [], True))


def test_nested_loops_that_grow_a_tensor_and_a_sequence():
    body = """empty = SequenceEmpty ()
        all = Loop (n, go, empty) <body = outer (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {
            grown = Loop (i, c, x) <body = inner (int64 j, bool e, float[] v) => (bool f, float[] w) {
                f = Identity (e)  less = Neg (x)  w = Concat <axis = 0> (v, less) }>
            copy = Identity (s)  t = SequenceInsert (copy, grown)  d = Identity (c) }>
        y = ConcatFromSequence <axis = 0> (all)  z = SequenceLength (all)"""
    assert_runs(body, "y, z", n=3, go=True, x=DATA[0, 0])


def test_stacked_values_must_keep_their_shape():
    body = """y, z = Loop (n, go, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w, float[] s) {
        d = Identity (c)  w = Concat <axis = 0> (v, v)  s = Neg (v) }>"""
    assert_fails("differ", body, "y, z", n=3, go=True, x=DATA)


def test_the_work_budget_ends_a_long_loop():
    feed = {"n": np.array(2**62), "go": np.array(True), "x": np.float32([1]), "size": np.array([2**25])}
    body = """y = Loop (n, go, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {
        d = Identity (c)  wide = Expand (v, size)  zero = Constant <value_ints = [0]> ()  w = Gather (wide, zero) }>"""
    assert count_operators(folded(model_of(body, "y", feed), feed))["Loop"] == 1


SUMMING = """<num_scan_inputs = 2, {}, body = b (float[] v, float[] p, float[] q) => (float[] w, float[] s) {{
    r = Sub (p, q)  t = Add (v, v)  w = Add (t, r)  s = Mul (w, p) }}>"""


@pytest.mark.parametrize(
    ("axis", "out_axis", "flips"), [(0, 0, (0, 0, 0)), (1, 2, (1, 0, 0)), (-1, -2, (0, 1, 1)), (2, -1, (1, 1, 1))]
)
def test_scan(axis, out_axis, flips):
    attributes = f"""scan_input_axes = [{axis}, {axis}], scan_output_axes = [{out_axis}],
        scan_input_directions = [{flips[0]}, {flips[1]}], scan_output_directions = [{flips[2]}]"""
    body = f"y, z = Scan {SUMMING.format(attributes)} (first, x, x2)"
    assert_runs(body, "y, z", first=DATA.take(0, axis), x=DATA, x2=DATA**2)


@pytest.mark.parametrize(("lengths", "flip"), list(itertools.product(['""', "lengths"], [0, 1])))
def test_scan_of_a_batch(lengths, flip):
    body = f"y, z = Scan {SUMMING.format(f'directions = [{flip}, 0]')} ({lengths}, first, x, x2)"
    assert_runs(body, "y, z", 8, lengths=[2, 3], first=DATA[:, 0], x=DATA, x2=DATA**2)


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ("scan_input_axes = [0]", "do not fit"),
        ("scan_input_axes = [0, 3]", "out of range"),
        ("scan_input_axes = [0, 1]", "differ in length"),
        ("scan_output_axes = [4]", "out of range"),
        ("scan_input_directions = [0, 2]", "do not fit"),
    ],
)
def test_invalid_scan(attributes, reason):
    body = f"y, z = Scan {SUMMING.format(attributes)} (first, x, x)"
    assert_fails(reason, body, "y, z", first=DATA[0], x=DATA)


def test_sequence_map():
    body = """s = SplitToSequence <axis = 2> (x, size)
        p, q = SequenceMap (s, s, size) <body = b (float[] u, float[] v, int64[] k) => (float[] w, int64[] j) {
            w = Mul (u, v)  n = Size (u)  j = Add (n, k) }>
        y = ConcatFromSequence <axis = -1> (p)  z = ConcatFromSequence <axis = 0, new_axis = 1> (q)"""
    assert_runs(body, "y, z", x=DATA, size=3)


@pytest.mark.parametrize(
    ("attributes", "sizes"),
    [("axis = 1", None), ("axis = -1, keepdims = 0", None), ("axis = 2", 3), ("axis = 0", 5), ("axis = 2", [1, 0, 3])],
)
def test_split_to_sequence(attributes, sizes):
    feed = {} if sizes is None else {"sizes": np.int32(sizes)}
    assert_runs(f"y = SplitToSequence <{attributes}> ({', '.join(['x', *feed])})", "y", x=DATA, **feed)


@pytest.mark.parametrize("sizes", [0, -1, [1, 2], [3, -1], [[2]]])
def test_invalid_split_to_sequence(sizes):
    assert_fails("sizes|pieces", "s = SplitToSequence (x, sizes) y = SequenceLength (s)", "y", x=DATA, sizes=sizes)


@pytest.mark.parametrize(
    ("call", "valid"),
    [
        ("SequenceAt (s, i)", range(-2, 2)),
        ("SequenceErase (s, i)", range(-2, 2)),
        ("SequenceInsert (s, x, i)", range(-2, 3)),
    ],
)
def test_positions(call, valid):
    for i in range(-3, 4):
        arguments = (f"s = SplitToSequence (x) y = {call}", "y")
        assert_runs(*arguments, x=DATA, i=i) if i in valid else assert_fails("position", *arguments, x=DATA, i=i)


def test_default_positions_are_the_back():
    body = "s = SplitToSequence (x) y = SequenceErase (s) z = SequenceInsert (s, x)"
    assert_runs(body, "y, z", x=np.array(["a", "bc", ""], object))


def test_empty_values_cannot_be_read():
    assert_fails("nothing to join", "s = SequenceEmpty () y = ConcatFromSequence <axis = 0> (s)", "y")
    assert_fails("position", "s = SequenceEmpty () y = SequenceErase (s)", "y")
    assert_fails("empty", "o = Optional <type = float[1]> () y = OptionalGetElement (o)", "y")


def test_optionals():
    body = """none = Optional <type = float[1]> ()  some = Optional (x)  a = Identity (none)  b = Identity (some)
        p = OptionalHasElement (a)  q = OptionalHasElement (b)  y = OptionalGetElement (b)"""
    assert_runs(body, "p, q, y", x=DATA)


def test_running_goes_on_where_folding_declines():
    # T5 casts the logarithm of 0 to an integer, and then discards it.
    body = """l = Log (x)  n = Cast <to = 7> (l)  zero = Sub (x, x)  small = LessOrEqual (x, zero)
        k = Cast <to = 7> (x)  y = Where (small, k, n)
        minus = Neg (zero)  m = Max (zero, minus)  w = Where (small, minus, m)  z = Abs (w)"""
    feed = {"x": np.float32([0, 1, 9, -2])}
    model = model_of(body, "y, z", feed)
    assert_same_value(interpret(model, feed.values()), run(model, feed))
    assert {"Cast", "Max"} <= count_operators(folded(model, feed)).keys()


def test_an_endless_loop_stays_even_without_budgets():
    body = """y = Loop ("", go, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {
        d = Identity (c)  w = Identity (v) }>  z = Neg (x)"""
    feed = {"go": np.array(True), "x": DATA}
    assert count_operators(folded(model_of(body, "y, z", feed), feed, "--fold-all")).keys() <= {"Loop", "Identity"}

"""The default pipeline on ONNX's own C++ IR, through the example embed_in_onnx, against onnxruntime."""

import subprocess
import tempfile
from pathlib import Path

import faithful
import numpy as np
import onnx
import pytest
import rule_check
import test_cases
import test_rules
from harness import PLEAT_OPT, ROOT, count_operators, run, simplify

PROGRAM = Path(PLEAT_OPT).parent / "examples/embed_in_onnx"
HEADER = '<ir_version: 8, opset_import: ["": 17, "test": 1]>\n'


def embedded(model, *words):
    """The model that comes out of onnx::Graph, and how often each rule fired."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        path.write_bytes(model.SerializeToString())
        done = subprocess.run([PROGRAM, path, path, *words], capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return onnx.load(path), {rule: int(count) for rule, count in map(str.split, done.stdout.splitlines())}


def checked(text, *feeds, words=()):
    before = onnx.parser.parse_model(HEADER + text)
    after = embedded(before, *words)[0]
    assert not faithful.fault(before, after, feeds, faithful.outputs(before, feeds), 0, 0)
    return after


# The importer of ONNX 1.12 drops overloads, the elements of 4-bit tensors and the types of sequences.
BEYOND_ONNX_GRAPH = {"function__overloads", "int4__odd_count_transposed", "loop-stacks-sequence"}
CASES = [case for case in test_cases.CASES if case.stem not in BEYOND_ONNX_GRAPH]
RULES = [case for case in test_rules.CASES if case[1] and case[0] not in BEYOND_ONNX_GRAPH]


@pytest.mark.parametrize("case", CASES, ids=lambda c: c.stem)
def test_case(case):
    before, rules = test_cases.read(case)
    after = embedded(before)[0]
    if case.stem == "valueinfo__wrong_dims_and_orphan":
        # Values that stay keep what the host says of them, which here the checker rejects in the original too.
        del after.graph.value_info[:]
    feeds = [] if rules["no_run"] else test_cases.make_feeds(before, rules)
    wanted = faithful.outputs(before, feeds) if feeds else []
    assert not faithful.fault(before, after, feeds, wanted, *((0, 0) if rules["exact"] else (1e-4, 1e-5)))
    if not before.functions and before.ir_version >= 4:
        assert not [op for line in rules["gone"] for op in line.split(",") if count_operators(after)[op]]


@pytest.mark.parametrize("case", RULES, ids=lambda c: f"{c[0]}:{c[2].__name__}")
def test_rule(case, monkeypatch):
    rule, _, build, opsets, _, _ = case
    monkeypatch.setattr(rule_check, "explained", lambda model, *_: embedded(model))
    for seed in range(2):
        g = rule_check.Graph(seed, opsets)
        assert rule in rule_check.check(g, build(g))[1]


def test_the_transformer_gets_as_small_as_from_a_file():
    before = onnx.load(ROOT / "examples/transformer.onnx")
    for node in before.graph.node:
        node.doc_string = f"about {node.name}"
    after = embedded(before)[0]
    assert count_operators(after) == count_operators(simplify(before))
    feeds = [{before.graph.input[0].name: np.arange(batch * 5).reshape(batch, 5)} for batch in (1, 3)]
    assert not faithful.fault(before, after, feeds, faithful.outputs(before, feeds), 1e-4, 1e-5)
    assert not faithful.broken_promise(before, after)
    assert all(node.doc_string for node in after.graph.node if node.op_type != "Constant")
    read = {name for node in after.graph.node for name in node.input}
    assert {tensor.name for tensor in after.graph.initializer} == read & {t.name for t in before.graph.initializer}


def test_captures_follow_what_replaces_them():
    after = checked(
        """g (float[4] x, bool c) => (float[2] y, float[4] z) <float[2] w = {1, 2}, float[2] u = {5, 7}> {
          a, b = Split(x)
          p, q = Split(x)
          v = Neg(w)
          y, dead = If(c) <
            then_branch = t () => (float[2] t1, float[2] t2) { s = Mul(q, v)  t1 = Add(s, u)  t2 = Abs(p) },
            else_branch = e () => (float[2] e1, float[2] e2) { e1 = Identity(a)  e2 = Neg(b) }>
          z = Identity(x)
        }""",
        *({"x": np.float32([1, 2, 3, 4]), "c": np.array(c)} for c in (True, False)),
    )
    assert count_operators(after) == {"Split": 1, "If": 1, "Mul": 1, "Add": 1, "Identity": 2}
    assert [tensor.name for tensor in after.graph.initializer] == ["u"]


def test_a_taken_branch_brings_its_subgraphs_and_outer_weights_along():
    after = checked(
        """g (float[2] x, bool c) => (float[2] y) <float[2] w = {1, 2}, bool yes = {1}> {
          r = If(yes) <
            then_branch = t () => (float[2] t1) {
              s = Add(x, w)
              t1 = If(c) <then_branch = a () => (float[2] a1) { a1 = Neg(s) },
                          else_branch = b () => (float[2] b1) { b1 = Mul(s, w) }> },
            else_branch = e () => (float[2] e1) { e1 = Abs(x) }>
          y = If(c) <then_branch = f () => (float[2] s) { s = Abs(r) },
                     else_branch = h () => (float[2] t1) { t1 = Relu(r) }>
        }""",
        *({"x": np.float32([-5, 2]), "c": np.array(c)} for c in (True, False)),
    )
    assert [node.op_type for node in after.graph.node] == ["Add", "If", "If"]


def test_an_unrolled_loop_copies_its_subgraphs():
    after = checked(
        """g (float[2] x, bool c) => (float[2] y) <int64 trips = {2}, bool go = {1}> {
          y = Loop(trips, go, x) <body = b (int64 i, bool on, float[2] v) => (bool again, float[2] next) {
            again = Identity(on)
            next = If(c) <then_branch = t () => (float[2] t1) { t1 = Mul(v, x) },
                          else_branch = e () => (float[2] e1) { e1 = Add(v, v) }> }>
        }""",
        *({"x": np.float32([-5, 2]), "c": np.array(c)} for c in (True, False)),
    )
    assert count_operators(after) == {"If": 2, "Mul": 2, "Add": 2}


def test_an_unknown_operator_keeps_its_attributes_when_it_leaves_a_branch():
    before = onnx.parser.parse_model(
        HEADER
        + """g (float[2] x) => (float[2] y) <bool yes = {1}> {
          y = If(yes) <then_branch = t () => (float[2] t1) { t1, t2 = test.Odd<size = 3>(x, , x) },
                       else_branch = e () => (float[2] e1) { e1 = Abs(x) }> }"""
    )
    odd = before.graph.node[0].attribute[0].g.node[0]
    odd.attribute.append(onnx.helper.make_attribute("tables", [onnx.numpy_helper.from_array(np.float32([1]))]))
    odd.name, odd.doc_string = "odd", "kept"
    (node,) = embedded(before)[0].graph.node
    assert (node.domain, node.attribute, node.input, node.doc_string) == ("test", odd.attribute, odd.input, "kept")
    assert (len(node.output), node.output[0]) == (2, "y")


def test_binding_and_selecting():
    before = onnx.parser.parse_model(
        HEADER
        + """g (float[n] x, float[1] w) => (float[n] y) <float[1] w = {3}> {
          s = Shape(x)  f = Cast<to = 1>(s)  k = Mul(f, w)  part = Mul(x, k)  y = Neg(part) }"""
    )
    after = embedded(before, "freeze", "n=2", "@part")[0]
    onnx.checker.check_model(after, full_check=True)
    assert [(v.name, v.type.tensor_type.shape.dim[0].dim_value) for v in after.graph.input] == [("x", 2)]
    assert count_operators(after) == {"Mul": 1}
    assert run(after, {"x": np.float32([1, 2])})[0].tolist() == [6, 12]

"""Each rewrite rule on random shapes and edge values, against onnxruntime. PLEAT_RULE_SEEDS multiplies the seeds."""

import os

import numpy as np
import onnx
import pytest
import rule_cases_arithmetic
import rule_cases_control
import rule_cases_layout
from faithful import count_operators
from harness import ROOT, pleat_opt, run
from rule_check import END, Graph, check, explained

CASES = [*rule_cases_layout.cases, *rule_cases_arithmetic.cases, *rule_cases_control.cases]
ROUNDS = int(os.environ.get("PLEAT_RULE_SEEDS", "1"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]}:{case[2].__name__}")
def test_rule(case):
    rule, must_fire, build, opsets, leaves, seeds = case
    for seed in range(seeds * ROUNDS):
        g = Graph(seed, opsets)
        left, fired = check(g, build(g))
        assert (rule in fired) == must_fire, (seed, fired, left)
        assert leaves is None or left.total() <= leaves, (seed, left)


def test_every_rule_is_tested_and_documented():
    listed = pleat_opt("--list").stdout.split("rules (for --skip):")[1].split("operators")[0].split()
    rules = set(listed) - {"inline", "fold", "cse", "dce"}
    assert rules == {case[0] for case in CASES if case[1]} | {"contrib-shapes", "keep-rounding"}
    manual = (ROOT / "docs/simplifications.md").read_text()
    assert not [rule for rule in rules if f"`{rule}`" not in manual]


@pytest.fixture
def g():
    return Graph(0, [18])


def test_skip(g):
    result = g.Relu(g.Relu(g.Neg(g.Neg(g.input(["n"])))))
    assert check(g, result, "--skip=clip-clip")[0] == {"Relu": 2}
    assert check(g, result, "--skip=clip-clip,double-negation")[0] == {"Relu": 2, "Neg": 2}


def test_keep(g):
    kept = g.Neg(g.Add(g.input(["n"]), g.Neg(np.float32(2))))
    model = g.model(g.Relu(g.Neg(kept)))
    assert [node.op_type for node in explained(model)[0].graph.node] == ["Add", "Relu"]
    nodes = explained(model, f"--keep={kept}")[0].graph.node
    assert [node.op_type for node in nodes] == ["Add", "Neg", "Neg", "Relu"]
    assert nodes[1].output == [kept]


def test_a_kept_value_shows_the_sign_of_zero(g):
    kept = g.Neg(g.Add(g.input(["n"]), np.float32(0)))
    result = g.Abs(kept)
    assert check(g, result)[0] == {"Neg": 1, "Abs": 1}
    assert check(g, result, f"--keep={kept}")[0] == {"Add": 1, "Neg": 1, "Abs": 1}


def test_a_double_is_rounded_twice_on_its_way_to_half(g):
    value = np.float64(1 + 2**-11 + 2**-30)
    assert value.astype("f").astype("e") != value.astype("e")
    assert check(g, g.cast(g.cast(g.input([2], "d"), "f"), "e"))[0] == {"Cast": 2}


def test_the_last_element_broadcasts_against_its_axis(g):
    x = g.input(["n", "m"])
    assert check(g, g.Reshape(g.Div(x, g.cut(x, 1, -1, END)), g.Shape(x)))[0] == {"Slice": 1, "Div": 1}


@pytest.mark.parametrize("op", ["FastGelu", "SkipLayerNormalization"])
def test_contrib_shapes(g, op):
    x = g.input(["n", 4])
    operands = [x] if op == "FastGelu" else [x, x, g.normal(4)]
    made = getattr(g, op)(*operands, domain="com.microsoft", outputs=len(operands))
    model = g.model(g.Neg(g.Reshape(made if op == "FastGelu" else made[0], g.Shape(x))))
    model.opset_import.add(domain="com.microsoft", version=1)
    after, feed = explained(model)[0], g.feed(0)
    assert [node.op_type for node in after.graph.node] == [op, "Neg"]
    np.testing.assert_array_equal(run(after, feed), run(model, feed))
    assert len(explained(model, "--skip=contrib-shapes")[0].graph.node) == 4


def test_a_branch_that_gives_another_output(g):
    value = g.Neg(np.float32(2))
    branches = {
        key: g.region([], lambda: [(value, rule_cases_control.FLOATS)]) for key in ("then_branch", "else_branch")
    }
    assert check(g, [value, g.If(g.input([], "?"), **branches)])[0] == {}


def test_a_loop_without_trips_that_gives_another_output(g):
    value = g.Neg(np.float32(2))
    assert check(g, [value, rule_cases_control.loop(g, 0, [value], lambda _, a: [g.Neg(a)])])[0] == {}


def test_a_result_of_a_branch_that_loses_its_reader_late(g):
    x = g.input(["n"])
    size = onnx.helper.make_tensor_type_proto(onnx.TensorProto.INT64, [])

    def branch(op):
        return g.region([], lambda: [(op(x), rule_cases_control.FLOATS), (g.Gather(g.Shape(x), 0), size)])

    given = g.size(x, 0)
    value, length = g.If(g.Less(given, [3]), then_branch=branch(g.Neg), else_branch=branch(g.Abs), outputs=2)
    assert "Gather" not in check(g, [value, g.Neg(g.Reshape(length, g.shape(-1)))])[0]


def test_branches_that_come_to_agree(g):
    x = g.input(["n"], "i4")
    copy, kind = g.Div(x, np.int32(1)), onnx.helper.make_tensor_type_proto(onnx.TensorProto.INT32, None)
    yes, no = g.region([], lambda: [(copy, kind)]), g.region([], lambda: [(x, kind)])
    assert "If" not in check(g, [copy, g.If(g.input([], "?"), then_branch=yes, else_branch=no)])[0]


def test_a_loop_of_which_only_an_unchanged_value_is_read(g):
    count, x = rule_cases_control.trips(g), g.input([2])
    last, _ = rule_cases_control.loop(g, count, [x], lambda _, a: [a, a], stacks=1)
    assert check(g, g.Neg(last))[0] == {"Neg": 1}


def test_a_size_in_a_branch_meets_a_twin_that_is_made_later(g):
    x, y, kind = g.input([2, "n"]), g.input(["n"]), onnx.helper.make_tensor_type_proto(onnx.TensorProto.INT64, None)
    condition = g.Less(g.size(g.Neg(x), 1), [3])
    yes, no = (
        g.region([], lambda: [(g.Neg(g.Gather(g.Shape(y), 0)), kind)]),
        g.region([], lambda: [(g.constant(1), kind)]),
    )
    assert check(g, g.If(condition, then_branch=yes, else_branch=no))[0]["Shape"] == 1


def test_slices_of_opset_10_do_not_take_the_name_of_their_axis():
    g = Graph(0, [10])
    x = g.input(["n"])
    whole = g.Concat(g.cut(x, 0, 0, 1), g.cut(x, 0, 1, END), axis=0)
    check(g, g.Neg(g.cut(g.Add(whole, whole), 0, -2, END, 2)))


def test_twins_of_which_one_knew_the_rank(g):
    x = g.Reshape(g.input([2, 3]), g.Gather([2, 3], g.Range(0, g.Size(g.input(["k"])), 1)))
    results = [g.Neg(g.Shape(x)), g.Abs(g.Shape(g.Transpose(x, perm=[0, 1])))]
    assert count_operators(explained(g.model(results))[0])["Shape"] == 1


def test_exact_leaves_the_weights(g):
    result = rule_cases_arithmetic.normalized(g, g.Conv(g.input(["n", 2, 3]), g.normal(4, 2, 1), np.zeros(4, "f")))
    assert check(g, result, "--exact") == ({"Conv": 1, "BatchNormalization": 1}, {})


def test_exact_lets_a_computed_zero_copy_a_size(g):
    x = g.input(["n", "m", "k"])
    model = g.model(g.Shape(g.Reshape(x, g.Gather(g.Shape(x), [1, 0, 2]))))
    feed = {x: np.zeros((0, 3, 0), "f")}
    assert run(model, feed)[0].tolist() == [3, 3, 0]
    assert run(explained(model, "--exact")[0], feed)[0].tolist() == [3, 3, 0]
    assert run(explained(model)[0], feed)[0].tolist() == [3, 0, 0]


def test_max_growth_and_explain(g, tmp_path):
    result = g.Add(g.input([1]), large := g.Expand(np.float32([1, 2]), [500, 2]))
    model = g.model([result, g.Neg(g.Concat(large, large, axis=0))])
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    said = pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--explain").stdout
    assert f"Expand '{large}': it would add" in said.replace('"', "'")
    assert "A budget kept" in said
    assert [node.op_type for node in explained(model, "--max-growth=100000")[0].graph.node] == ["Add"]


@pytest.mark.parametrize(
    ("facts", "sizes", "build"),
    [
        (["n<=8"], [0, 8], lambda g, x: g.cut(x, 0, 0, 8)),
        (["n>0", "n < 2"], [1], lambda g, x: g.Expand(x, [1, 2])),
        (["n>=1"], [1, 5], lambda g, x: g.Expand(x, g.shape(g.Max(g.size(x, 0), [1]), 2))),
        (["n%32==0"], [0, 64], lambda g, x: g.Pad(x, g.shape(0, 0, g.Mod(g.size(x, 0), [8]), 0))),
        (["n%2==1", "n%3==0"], [3, 9], lambda g, x: g.Pad(x, g.shape(0, 0, g.Sub(g.Mod(g.size(x, 0), [6]), [3]), 0))),
    ],
)
def test_assume(g, facts, sizes, build):
    x = g.input(["n", 2])
    model = g.model(g.Neg(build(g, x)))
    after, _ = explained(model, *(f"--assume={fact}" for fact in facts))
    assert [node.op_type for node in after.graph.node] == ["Neg"]
    assert after.graph.input == model.graph.input
    for size in sizes:
        feed = {x: g.normal(size, 2)}
        np.testing.assert_array_equal(run(after, feed), run(model, feed))
    if len(sizes) > 1:
        assert len(explained(model)[0].graph.node) > 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--skip=nothing"], "there is no rule"),
        (["--keep=nothing"], "there is no value"),
        (["--assume=other>=1"], "there is no symbol"),
        (["--assume=n>=4", "--assume=n<4"], "no size fits"),
        (["--assume=n%4==1", "--assume=n%2==0"], "no size fits"),
        (["--assume=n%4==4"], "no size fits"),
        (["--assume=n%0==0"], "the modulus"),
        *(([f"--assume={text}"], "takes a fact") for text in ["n", "n>=", "n=>1", "n>=-1", "n%2>0", "n>=m"]),
        (["--max-growth=-1"], "--max-growth"),
    ],
)
def test_bad_options(g, tmp_path, flags, message):
    (tmp_path / "in.onnx").write_bytes(g.model(g.Neg(g.input(["n"]))).SerializeToString())
    done = pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
    assert (done.returncode, message in done.stderr) == (1, True), done.stderr
    assert not (tmp_path / "out.onnx").exists()

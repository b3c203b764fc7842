"""Cases for the rules about Loop and If."""

import numpy as np
from onnx import TensorProto, helper
from rule_check import Cases

cases = Cases()
fires, refuses = cases.fires, cases.refuses
FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
TRUTH = helper.make_tensor_type_proto(TensorProto.BOOL, [])
SEQUENCE = helper.make_sequence_type_proto(FLOATS)


def loop(g, count, initial, step, stacks=0, kinds=None, counter=(), goes_on=lambda _, condition: condition):
    """`step(i, *carried)` gives the next values and then those to stack."""
    kinds = kinds or [FLOATS] * len(initial)

    def build(i, condition, *carried):
        return [(goes_on(i, condition), TRUTH), *zip(step(i, *carried), kinds + [FLOATS] * stacks, strict=True)]

    body = g.region([helper.make_tensor_type_proto(TensorProto.INT64, counter), TRUTH, *kinds], build)
    return g.Loop(count, np.bool_(True), *initial, body=body, outputs=len(initial) + stacks)


def trips(g):
    return g.Size(g.input(["k"]))


@fires("loop-unchanged-value", leaves=6)
def value_that_is_only_passed_on(g):
    a, b = loop(g, trips(g), [g.input(["n"]), g.input(["n"])], lambda _, a, b: [g.Mul(a, b), b])
    return g.Sub(a, b)


@refuses("loop-unchanged-value")
def values_that_swap(g):
    return loop(g, trips(g), [g.input(["n"]), g.input(["n"])], lambda _, a, b: [b, a])


@fires("loop-unused-result", leaves=5)
def values_that_nothing_reads(g):
    x = g.input(["n"])
    results = loop(g, trips(g), [x, x, x], lambda _, a, b, c: [g.Neg(a), g.Add(b, x), g.Mul(c, c), g.Abs(a)], stacks=1)
    return results[g.pick(0, 1, 2)]


@refuses("loop-unused-result")
def value_that_a_read_one_needs(g):
    x = g.input(["n"])
    return loop(g, trips(g), [x, x], lambda _, a, b: [g.Add(a, b), g.Mul(b, x)])[0]


def appended(g, item, position=()):
    x = g.input(["n", 3])

    def step(i, state, items):
        return [g.Neg(state), g.SequenceInsert(items, item(g.Mul(x, g.cast(i, "f")), state), *position)]

    return loop(g, trips(g), [x, g.SequenceEmpty()], step, kinds=[FLOATS, SEQUENCE])


@fires("loop-stacks-sequence", opsets=(17, 21), seeds=12)
def sequence_that_is_stacked(g):
    axis = g.pick(0, 1, 2, -1)
    state, items = appended(g, g.Add if axis == 0 else lambda ranked, _: ranked)
    return [g.ConcatFromSequence(items, axis=axis, new_axis=1), *g.pick([], [state])]


@refuses("loop-stacks-sequence", opsets=(17,), seeds=6)
def sequence_that_is_joined_or_prepended_to(g):
    position, new_axis = g.pick(((0,), 1), ((), 0))
    return g.ConcatFromSequence(appended(g, g.Add, position)[1], axis=0, new_axis=new_axis)


def branches(g, yes, no):
    regions = [g.region([], lambda side=side: [(value, FLOATS) for value in side()]) for side in (yes, no)]
    return g.If(g.input([], "?"), then_branch=regions[0], else_branch=regions[1], outputs=len(regions[0].output))


@fires("if-unused-result", leaves=4)
def results_that_are_unread_or_the_same(g):
    x = g.input(["n"])
    a, _, c = branches(g, lambda: [g.Neg(x), g.Abs(x), x], lambda: [g.Relu(x), g.Neg(x), x])
    return g.pick(lambda: g.Sub(a, c), lambda: a, lambda: g.Neg(c))()


@refuses("if-unused-result")
def branches_that_pass_on_different_values(g):
    a, b = g.input(["n"]), g.input(["n"])
    return branches(g, lambda: [a, b], lambda: [b, a])


@fires("loop-hoist")
def invariant_work(g):
    x, y = g.input(["n", 2]), g.input([2])
    return loop(g, trips(g), [x], lambda _, a: [g.Add(a, g.Mul(g.Sub(x, y), np.float32(3)))])


@refuses("loop-hoist", seeds=8)
def invariant_work_that_may_fail(g):
    x, y = g.input(["n"]), g.input(["m"])
    work = g.pick(lambda: g.Add(x, y), lambda: g.Gather(x, [1]), lambda: g.Reshape(x, [2]))
    return loop(g, trips(g), [x], lambda _, a: [g.Add(a, work())])


@fires("loop-unroll", seeds=12)
def short_loop(g):
    x, count = g.input(["n", 2]), g.pick(0, 1, 2, 4)
    stacks = min(count, g.pick(0, 1))

    def step(i, a, b):
        return [g.Add(b, g.cast(i, "f")), g.Mul(a, x), *[a] * stacks]

    return loop(g, count, [x, g.Neg(x)], step, stacks)


@refuses("loop-unroll", seeds=10)
def loop_that_is_long_or_may_stop_or_counts_in_lists(g):
    x = g.input([])
    count, more = g.pick((100, {}), (3, {"goes_on": lambda i, _: g.Less(g.cast(i, "f"), x)}), (2, {"counter": [1]}))
    return loop(g, count, [x], lambda i, a: [g.Add(a, g.cast(i, "f"))], **more)

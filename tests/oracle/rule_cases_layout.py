"""Cases for the rules about shapes and data movement."""

import numpy as np
from rule_check import END, Cases

cases = Cases()
fires, refuses = cases.fires, cases.refuses
ALL = (9, 11, 13, 18, 21)


def any_type(g):
    return g.pick("f", "d", "e", "i1", "u1", "i2", "i4", "i8", "?") if g.opset >= 13 else "f"


@fires("shape-from-input", leaves=2)
def sizes_of_an_inner_value(g):
    x = g.input(["n", 3, "m"])
    shape = g.Shape(g.Transpose(g.Exp(x), perm=[2, 0, 1]))
    return g.Gather(shape, g.pick(0, 1, [0], [1, 0], [0, 0, 2]))


@fires("shape-from-input", leaves=5)
def sizes_of_two_inputs(g):
    a, b = g.input(["n", 1]), g.input(["m"])
    return g.Shape(g.Exp(g.Abs(g.Neg(g.Exp(g.Add(g.Neg(a), b))))))


@fires("shape-shortcut", leaves=3)
def sizes_that_no_input_has(g):
    shape = g.Shape(g.NonZero(g.input(g.dims(2))))
    return g.Gather(g.Concat([7], shape, axis=0), g.pick(2, [-1], [2, 1]))


@fires("shape-shortcut", leaves=4)
def sizes_with_minus_one_replaced(g):
    sizes = g.shape(g.size(g.NonZero(g.input(["n"])), 1), 1, -1)
    return g.Where(g.Equal(sizes, [-1]), [1, 1, 1], sizes)


@fires("shape-window", opsets=(15, 21), leaves=2)
def part_of_a_shape(g):
    shape = g.Shape(g.NonZero(g.input(["n", "m"])))
    return g.pick(lambda: g.Gather(shape, [-1]), lambda: g.cut(shape, 0, 1, END))()


@fires("size-of-shape", leaves=1)
def product_of_a_shape(g):
    return g.ReduceProd(g.Shape(g.input(["n", *g.dims(2)])), keepdims=0)


@refuses("size-of-shape", opsets=(18,))
def product_of_part_of_a_shape(g):
    return g.ReduceProd(g.Shape(g.input(["n", "m", "k"]), start=1), keepdims=0)


@fires("expand-target", leaves=1)
def expand_to_own_sizes(g):
    x = g.input(["n", 1, "m"])
    return g.Expand(x, g.shape(*g.pick([], [2], [0]), g.size(x, 0), g.pick(0, 3), g.pick(1, g.size(x, 2))))


@refuses("expand-target")
def expand_to_a_size_that_may_differ(g):
    return g.Expand(g.input(["n", 1]), g.shape(g.size(g.input(["m"]), 0), 2))


@fires("reshape-target", leaves=1, seeds=12)
def reshape_to_own_sizes(g):
    x = g.input(["n", "m", 6], any_type(g))
    n, m = g.size(x, 0), g.size(x, 1)
    sizes = g.pick([n, m, 2, 3], [n, m, -1, 2], [n, -1, 3], [g.Mul(n, m), 6], [3, g.Mul(n, m), 2], [n, -1])
    return g.Reshape(x, g.shape(*sizes))


@refuses("reshape-target")
def reshape_whose_minus_one_would_fail_when_empty(g):
    x = g.input(["n", "m", 6])
    return g.Reshape(x, g.shape(g.size(x, 0), g.Mul(g.size(x, 1), [6])))


@fires("reshape-reshape", opsets=ALL, leaves=1, seeds=30)
def two_calls_that_keep_the_order(g):
    x = g.input(["n", 1, 6], any_type(g))
    first = g.pick(
        lambda: g.Reshape(x, [0, 1, 2, 3]),
        lambda: g.with_list("Unsqueeze", x, [3]),
        lambda: g.Transpose(g.with_list("Unsqueeze", x, [0]), perm=[1, 0, 3, 2]),
        lambda: g.Expand(x, [1, 1, 1, 1]),
        lambda: g.with_list("Unsqueeze", g.Gather(x, 0, axis=1), [1, 2]),
    )()
    return g.pick(
        lambda: g.Reshape(first, [-1]),
        lambda: g.Reshape(first, [-1, 3]),
        lambda: g.Flatten(first, axis=1),
        lambda: g.with_list("Unsqueeze", first, [4]),
    )()


@fires("reshape-reshape", opsets=(14, 18), leaves=3)
def computed_sizes_that_may_be_zero(g):
    x = g.input(["n", "m", 2])
    return g.Reshape(g.Reshape(x, [-1, 1, 1]), g.Gather(g.Shape(x), [1, 0, 2]), allowzero=1)


@refuses("reshape-reshape", opsets=(11, 13))
def zero_that_copies_an_inner_size(g):
    return g.Reshape(g.with_list("Unsqueeze", g.input(["n", "m", 3]), [0]), [3, 0, 0])


@fires("reshape-reshape", leaves=3)
def unsqueezes_of_unknown_rank(g):
    x = g.Squeeze(g.Abs(g.input([2, "n", 3])))
    g.feed = lambda _: {"v1": g.values([2, 2, 3], np.dtype("f"))}
    return g.with_list("Unsqueeze", g.with_list("Unsqueeze", x, g.pick([0], [2], [3, 1])), g.pick([0], [1], [0, 4]))


@fires("gather-reshape", leaves=1)
def squeezed_gather(g):
    picked = g.Gather(g.input(["n", 4, "m"]), [g.pick(-1, 2)], axis=1)
    return g.with_list(g.pick("Squeeze", "Unsqueeze"), picked, [1])


@refuses("gather-reshape")
def gather_merged_with_another_axis(g):
    return g.Reshape(g.Gather(g.input([2, 4, 3]), [0, 2], axis=1), [3, 2, 2])


@fires("reshape-into-constant", leaves=1)
def integer_arithmetic_that_gains_axes(g):
    operands = [g.input(g.pick([], ["n", 2]), "i8"), g.pick(3, [5, 2])][:: g.pick(1, -1)]
    return g.with_list("Unsqueeze", g.pick(g.Add, g.Sub, g.Mul)(*operands), g.pick([0], [0, 1]))


@refuses("reshape-into-constant")
def arithmetic_that_gains_an_inner_axis(g):
    return g.with_list("Unsqueeze", g.Add(g.input(["n", 2], "i8"), 3), [1])


@fires("reshape-sink", leaves=2)
def reshapes_around_arithmetic(g):
    x = g.Reshape(g.input(["n", 6]), [-1, 3])
    step = g.pick(g.Neg, lambda a: g.Sub(np.float32(2), a), lambda a: g.Clip(a, "", np.float32(1)))
    return g.Reshape(step(x), g.pick([-1, 6], [-1], [2, -1]))


@refuses("reshape-sink")
def reshapes_around_a_broadcast(g):
    return g.Reshape(g.Add(g.Reshape(g.input(["n", 6]), [-1, 3]), g.normal(3)), [-1, 6])


@fires("reduce-reshape", opsets=(11, 13), leaves=1)
def reduction_whose_axis_returns_or_goes(g):
    keep = g.pick(0, 1)
    reduced = g.pick(g.ReduceMax, g.ReduceMin)(g.input(["n", 3, "m"], "i4"), axes=[1], keepdims=keep)
    return g.with_list("Squeeze" if keep else "Unsqueeze", reduced, [1])


@refuses("reduce-reshape", opsets=(11, 13))
def reduction_that_gains_another_axis(g):
    return g.with_list("Unsqueeze", g.ReduceMax(g.input([2, 3, 4], "i4"), axes=[1], keepdims=0), [2])


@fires("transpose-identity", leaves=1)
def identity_permutation(g):
    return g.Neg(g.Transpose(g.input(g.dims(3)), perm=[0, 1, 2]))


@fires("transpose-transpose", leaves=1)
def two_transposes(g):
    x = g.Transpose(g.input(["n", 2, "m", 3], any_type(g)), perm=g.pick([1, 2, 0, 3], [3, 0, 2, 1]))
    return g.Transpose(x, **g.pick({}, {"perm": [1, 0, 3, 2]}, {"perm": [2, 0, 1, 3]}))


@fires("reshape-transpose-reshape", leaves=2)
def blocks_of_the_operand(g):
    moved = g.Transpose(g.Reshape(g.input([2, 3, "n", 5]), [6, 1, -1]), perm=g.pick([2, 0, 1], [1, 2, 0]))
    return g.Reshape(moved, g.pick([-1, 2], [-1], [15, -1]))


@fires("reshape-transpose-reshape", leaves=2)
def blocks_of_the_result(g):
    moved = g.Transpose(g.Reshape(g.input([4, "n", 15]), [5, -1, 4]), perm=[1, 0, 2])
    return g.Reshape(moved, g.pick([-1, 3, 5, 4], [-1, 5, 2, 2], [1, -1, 5, 4, 1]))


@refuses("reshape-transpose-reshape")
def axes_that_straddle_blocks(g):
    return g.Reshape(g.Transpose(g.Reshape(g.input([2, 3, "n"]), [3, 2, -1]), perm=[1, 0, 2]), [3, 2, -1])


@fires("transpose-reshape-transpose", leaves=2)
def transposes_around_a_reshape(g):
    joined = g.Reshape(g.Transpose(g.input([2, "n", 3, 5]), perm=g.pick([1, 0, 2, 3], [1, 2, 0, 3])), [-1, 6, 5])
    return g.Transpose(joined, perm=g.pick([0, 2, 1], [2, 1, 0], [1, 0, 2]))


@refuses("transpose-reshape-transpose", seeds=2)
def transpose_that_runtimes_fuse_with_a_product(g):
    g.tolerance = 1e-5
    joined = g.Reshape(g.Transpose(g.input(["n", 3, 2, 5]), perm=[0, 2, 1, 3]), [-1, 3, 5])
    return g.MatMul(g.input([4, 5]), g.Transpose(joined, perm=[0, 2, 1]))


@fires("transpose-sink", leaves=5)
def transposes_around_arithmetic(g):
    order = g.pick([1, 2, 0], [2, 0, 1], [0, 2, 1])
    dims = ["n", 2, 3]
    a, b = (g.Transpose(g.input(dims), perm=order) for _ in range(2))
    shape = [1 if dims[axis] == "n" else dims[axis] for axis in order][g.pick(0, 1, 2) :]
    inner = g.Sub(g.Mul(g.Relu(a), g.normal(*shape)), g.Clip(b, np.float32(-1), np.float32(2)))
    return g.Transpose(inner, perm=np.argsort(order).tolist())


@refuses("transpose-sink")
def transposes_around_a_value_that_is_also_read(g):
    inner = g.Relu(g.Transpose(g.input(["n", 3])))
    return [inner, g.Transpose(inner)]


@fires("transpose-both", leaves=2)
def arithmetic_on_two_transposes(g):
    a, b = (g.Transpose(g.input(dims), perm=[2, 0, 1]) for dims in (["n", 2, 3], ["n", g.pick(1, 2), 3]))
    return g.pick(g.Add, g.Sub, g.Mul, g.Div)(a, b)


@fires("slice-whole", opsets=(11, 18), leaves=1)
def slice_of_everything(g):
    x = g.input(["n", 3])
    n = g.size(x, 0)
    return g.Neg(g.cut(x, *g.pick((0, 0, END), (1, -5, 3), (0, 0, n), (0, g.Neg(n), END))))


@refuses("slice-whole")
def slice_that_only_keeps_the_shape(g):
    return g.cut(g.input(["n", 3]), *g.pick((1, -1, -END, -1), (0, 0, 2)))


@fires("slice-slice", opsets=ALL, leaves=1, seeds=30)
def two_slices(g):
    x = g.input(["n", 19, 18])
    for _ in range(2):
        axis = g.pick(0, 1, 1, -1)
        bounds = (g.pick(1, 2), g.pick(3, 5, END)) if axis == 0 else (g.pick(1, 2), g.pick(9, 12, -1, END))
        x = g.cut(x, axis, *bounds, g.pick(1, 2, 3))
    return x


@refuses("slice-slice")
def slices_from_the_back_of_an_unknown_size(g):
    return g.cut(g.cut(g.input(["n", 2]), 0, 1, -1), 0, g.pick(0, -2), 1)


@fires("slice-concat", leaves=1)
def slice_of_one_part(g):
    joined = g.Concat(g.input(["n", 2]), g.input(["n", 2]), g.input(["n", 3]), axis=-1)
    return g.Neg(g.cut(joined, 1, *g.pick((0, 2), (2, 4), (-3, END))))


@refuses("slice-concat")
def slice_across_a_seam(g):
    return g.cut(g.Concat(g.input(["n", 2]), g.input(["n", 2]), axis=1), 1, 1, 3)


@fires("slices-to-split", opsets=ALL, leaves=1, seeds=10)
def slices_that_tile_an_axis(g):
    x = g.input(["n", 7], any_type(g))
    bounds = g.pick([(0, 3), (3, END)], [(-2, 7), (0, -2)], [(2, 3), (0, 2), (3, 9)])
    return [g.cut(x, g.pick(1, -1), *each) for each in bounds]


@refuses("slices-to-split")
def slices_that_leave_a_gap(g):
    x = g.input(["n", 7])
    return [g.cut(x, 1, 0, 3), g.cut(x, 1, *g.pick((4, 7), (3, 6), (2, 7), (3, 7, 2)))]


@fires("gathers-to-split", leaves=4)
def gathers_that_are_reshaped(g):
    x = g.input(["n", 3, 4])
    return [g.Reshape(g.Gather(x, index, axis=-2), [-1, 2]) for index in g.pick([0, 1, 2], [-1, 0, 1])]


@fires("split-whole", leaves=1)
def split_into_one(g):
    return g.Neg(g.with_list("Split", g.input(["n", 3]), [3], key="split", axis=1))


@fires("split-concat", leaves=1)
def split_at_the_seams(g):
    joined = g.Concat(g.input(["n", 3]), g.input(["n", 1]), axis=-1)
    return g.Sub(*g.with_list("Split", joined, [3, 1], key="split", axis=1, outputs=2))


@refuses("split-concat")
def split_elsewhere(g):
    joined = g.Concat(g.input(["n", 3]), g.input(["n", 1]), axis=-1)
    return g.Sub(*g.with_list("Split", joined, [1, 3], key="split", axis=1, outputs=2))


@fires("concat-split", leaves=1)
def all_pieces_in_order(g):
    pieces = g.with_list("Split", g.input(["n", 5]), [2, 1, 2], key="split", axis=1, outputs=3)
    other = g.input(["n", 1])
    return g.Concat(*g.pick([], [other]), *pieces, *g.pick([], [other], pieces), axis=-1)


@refuses("concat-split")
def pieces_along_another_axis_or_out_of_order(g):
    a, b = g.with_list("Split", g.input(["n", 4]), [2, 2], key="split", axis=1, outputs=2)
    return g.pick(lambda: g.Concat(a, b, axis=0), lambda: g.Concat(b, a, axis=1))()


@fires("concat-concat", leaves=1)
def nested_concats(g):
    a, b, c = (g.input([2, dim]) for dim in g.dims(3))
    return g.Concat(c, g.Concat(a, b, axis=-1), a, axis=1)


@refuses("concat-concat")
def concats_along_two_axes(g):
    return g.Concat(g.Concat(g.input([2, 1]), g.input([2, 1]), axis=1), g.input([2, 2]), axis=0)


@fires("gather-whole", leaves=1)
def gather_of_everything(g):
    return g.Neg(g.Gather(g.input(["n", 3]), [0, 1, 2], axis=1))


@refuses("gather-whole")
def gather_that_permutes(g):
    return g.Gather(g.input(["n", 3]), [0, 2, 1], axis=1)


@fires("gather-gather", leaves=1)
def two_gathers(g):
    inner = g.Gather(g.input(["n", 4, 2]), [3, -4, 1], axis=1)
    return g.Gather(inner, g.pick(-1, [2, 0], [[0, 1], [1, -2]]), axis=-2)


@fires("pieces-to-gather", leaves=1)
def roll(g):
    x, shift = g.input(["n", 5, "m", 16], any_type(g)), g.pick(1, 2, -1)
    return g.Concat(g.cut(x, 1, shift, END), g.cut(x, 1, 0, shift), axis=1)


@refuses("pieces-to-gather")
def roll_of_single_elements(g):
    x = g.input(["n", 5])
    return g.Concat(g.cut(x, 1, 2, END), g.cut(x, 1, 0, 2), axis=1)


def repeated(g, axis):
    x = g.input(["n", 2, "m", 16], any_type(g))
    n, m = g.size(x, 0), g.size(x, 2)
    wide = g.Expand(g.with_list("Unsqueeze", x, [axis]), g.shape(n, *([2, 3] if axis == 2 else [3, 2]), m, 16))
    return g.Reshape(wide, g.shape(n, 6, m, 16), allowzero=1)


@fires("repeat-to-gather", opsets=(14, 18), leaves=1)
def each_head_repeated(g):
    return repeated(g, 2)


@refuses("repeat-to-gather", opsets=(18,))
def all_heads_tiled(g):
    return repeated(g, 1)


def positions(g, x, axis, start=0):
    return g.Range(start, g.Add(g.Gather(g.Shape(x), axis), start), 1)


def grid(g, x, swapped):
    rows = g.Expand(g.Reshape(positions(g, x, 0), [-1, 1]), g.Shape(x))
    columns = g.Expand(positions(g, x, 1), g.Shape(x))
    both = [g.with_list("Unsqueeze", each, [-1]) for each in (rows, columns)]
    return g.Concat(*both[:: -1 if swapped else 1], axis=-1)


@fires("scatter-whole", leaves=1, seeds=12)
def scatter_over_everything(g):
    form = g.pick(0, 1, 2)
    x, updates = (g.input([3 if form == 0 else "n", "m"]) for _ in range(2))
    if form == 2:
        return g.Neg(g.ScatterND(x, grid(g, x, False), updates))
    indices = [[0], [1], [2]] if form == 0 else g.with_list("Unsqueeze", positions(g, x, 0), [1])
    return g.Neg(g.ScatterND(x, indices, updates))


@refuses("scatter-whole", opsets=(18,), seeds=10)
def scatter_that_moves_or_adds(g):
    x, updates = g.input(["n", "n"]), g.input(["n", "n"])
    return g.pick(
        lambda: g.ScatterND(x, grid(g, x, True), updates),
        lambda: g.ScatterND(x, grid(g, x, False), updates, reduction="add"),
        lambda: g.ScatterND(x, g.with_list("Unsqueeze", positions(g, x, 0, -1), [1]), updates),
    )()


def pad(g, x, widths, value=0.0, **more):
    if g.opset < 11:
        return g.Pad(x, pads=widths, value=value, **more)
    return g.Pad(x, widths, np.float32(value), **more)


@fires("pad-nothing", opsets=ALL, leaves=1)
def pad_by_zeros(g):
    return g.Neg(pad(g, g.input(g.dims(2)), [0] * 4, mode=g.pick("constant", "edge")))


@refuses("pad-nothing")
def pad_that_shifts(g):
    return pad(g, g.input([3]), [1, -1])


@fires("pad-pad", opsets=ALL, leaves=1)
def two_pads(g):
    value = g.pick(0.0, 2.5, -np.inf)
    return pad(g, pad(g, g.input(g.dims(2)), [1, 0, 2, 1], value), [0, 2, 1, 0], value)


@refuses("pad-pad", seeds=8)
def pads_that_differ(g):
    first, more = g.pick(([1, 1], {"value": -0.0}), ([-1, 0], {}), ([1, 1], {"mode": "edge"}))
    return pad(g, pad(g, g.input([3]), first, **more), [1, 1])


@fires("flatten-to-reshape", opsets=ALL, leaves=1)
def lone_flatten(g):
    dims, axis = g.pick((["n", 2, 3], 1), (["n", "m", 3], 0), (["n", 2, 3], 2), ([2, "n", "m"], 1))
    return g.Flatten(g.input(dims), axis=axis)


@refuses("flatten-to-reshape")
def flatten_whose_rows_may_be_none(g):
    return g.Flatten(g.input(["n", "m", 3]), axis=1)


@fires("reshape-sink", leaves=3)
def reshape_of_a_scaled_constant(g):
    return g.Reshape(g.Neg(g.Floor(g.Div(g.normal(6), g.input([])))), g.pick([1, -1, 1], [2, 3]))

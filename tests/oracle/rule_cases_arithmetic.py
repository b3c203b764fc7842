"""Cases for the rules about elementwise operators, products and convolutions."""

import numpy as np
from onnx import numpy_helper
from rule_cases_layout import ALL, pad
from rule_check import Cases

cases = Cases()
fires, refuses = cases.fires, cases.refuses


def filled(g, shape, value):
    return g.ConstantOfShape(shape, value=numpy_helper.from_array(np.asarray([value])))


@fires("neutral-operand", opsets=(14, 21), leaves=1, seeds=24)
def neutral_constants(g):
    dtype = g.pick("f", "d", "e", "i4", "i8")
    op, value = g.pick((g.Mul, 1), (g.Div, 1), (g.Add, -0.0), (g.Sub, 0))
    return g.Neg(op(g.input(g.dims(2), dtype), np.full(g.pick((), (1,), (1, 1)), value).astype(dtype)))


@fires("neutral-operand", leaves=1)
def neutral_truth_values(g):
    op, value = g.pick((g.And, True), (g.Or, False))
    return g.Not(op(*[g.input(g.dims(2), "?"), np.bool_(value)][:: g.pick(1, -1)]))


@refuses("neutral-operand", seeds=20)
def constants_that_only_look_neutral(g):
    x = g.input(["n", 2])
    return g.pick(
        lambda: g.Add(x, np.float32(0)),
        lambda: g.Sub(x, np.float32(-0.0)),
        lambda: g.Sub(np.float32(0), x),
        lambda: g.Div(np.float32(1), x),
        lambda: g.Mul(x, np.float32(1 + 2**-23)),
        lambda: g.Mul(x, np.ones((1, 1, 1), "f")),
    )()


def hiding(g, x, dtype="f"):
    """Calls whose results do not depend on the signs of the zeros of `x`."""
    number = g.constant(g.pick(0, 3), dtype)
    for _ in range(g.pick(0, 1, 2)):
        x = g.pick(g.Neg, g.Relu, g.Sqrt, g.Transpose, lambda a: g.Mul(a, a), lambda a: g.Div(a, np.array(2, dtype)))(x)
    return g.pick(
        g.Abs,
        g.Exp,
        lambda a: g.Add(number, a),
        lambda a: g.Sub(number, a),
        lambda a: g.cast(a, "?"),
        lambda a: g.Pow(a, np.array(2, dtype)),
    )(x)


@fires("neutral-operand", leaves=1)
def vector_of_ones(g):
    return g.Neg(g.Mul(g.input(["n", 3]), np.ones(3, "f")))


@refuses("neutral-operand")
def scale_of_a_normalization(g):
    x = g.input(["n", 3])
    return g.Mul(g.Div(x, g.Sqrt(g.input(["n", 1]))), np.ones(3, "f"))


@fires("add-zero", opsets=(13, 18), seeds=30)
def zero_whose_sign_is_hidden(g):
    dtype = g.pick("f", "d")
    op, zero = g.pick((g.Add, 0.0), (g.Sub, -0.0))
    return hiding(g, op(g.input(["n", 20], dtype), np.full(g.pick((), (20,)), zero, dtype)), dtype)


@fires("add-zero", opsets=(17,), leaves=3, seeds=4)
def zero_bias_before_a_normalization(g):
    x = g.input(["n", 4])
    return g.LayerNormalization(g.Add(x, g.Add(g.Neg(x), np.zeros(4, "f"))), g.normal(4), np.zeros(4, "f"))


@refuses("add-zero", opsets=(18,), seeds=30)
def zero_whose_sign_shows(g):
    x = g.Add(g.input([4, 20]), np.zeros(g.pick((), (20,)), "f"))
    return g.pick(
        lambda: [g.Abs(x), g.Neg(x)],
        lambda: g.Exp(g.Div(np.float32(1), x)),
        lambda: g.Exp(g.Reciprocal(g.Mul(x, np.float32(2)))),
        lambda: g.Exp(g.Pow(x, np.float32(-1))),
        lambda: g.Add(x, np.float32([-0.0] * 19 + [1])),
        lambda: g.Sub(x, np.float32([0] * 19 + [1])),
        lambda: g.LayerNormalization(x, np.ones(20, "f")),
    )()


@refuses("add-zero")
def shift_of_a_normalization(g):
    scaled = g.Mul(g.Div(g.input(["n", 3]), g.input(["n", 1])), g.normal(3))
    return g.Abs(g.Add(scaled, np.zeros(3, "f")))


@fires("double-negation", leaves=1)
def negated_twice(g):
    dtype = g.pick("f", "i4", "?")
    op = g.Not if dtype == "?" else g.Neg
    return op(op(op(g.input(g.dims(2), dtype))))


@fires("lone-operand", leaves=1)
def one_operand(g):
    return g.Neg(g.pick(g.Sum, g.Min, g.Max)(g.input(g.dims(2))))


@fires("where-constant", leaves=1)
def constant_condition(g):
    return g.Neg(g.Where(np.full(g.pick((), (3,)), g.pick(True, False)), *(g.input(["n", 3], "i8") for _ in "ab")))


@fires("where-constant")
def constant_condition_on_floats(g):
    return hiding(g, g.Where(np.bool_(g.pick(True, False)), g.input([4, 5]), g.input([4, 5])))


@refuses("where-constant")
def condition_whose_other_side_broadcasts(g):
    return g.Where(np.bool_(True), g.input([1, 3], "i8"), g.input(["n", 3], "i8"))


@fires("cast-cast", opsets=(13, 21), leaves=1, seeds=20)
def cast_through_a_wider_type(g):
    chain = g.pick(
        "e f e", "f d e", "i4 i8 i2", "u1 i2 f", "? f i8", "i2 f i4", "i4 d f", "u4 i8 u1", "f d ?", "? u1 ?"
    )
    first, *rest = chain.split()
    return g.cast(g.cast(g.input(g.dims(2), first), rest[0]), rest[1])


@refuses("cast-cast", opsets=(18,), seeds=16)
def cast_through_a_type_that_loses(g):
    first, *rest = g.pick("f e f", "i4 f d", "i1 u2 i4", "i8 i4 i8", "i4 ? i4", "d f e", "u4 i4 i8", "i2 e f").split()
    return g.cast(g.cast(g.input([3, 4], first), rest[0]), rest[1])


@fires("cast-cast", opsets=(18,), leaves=1, seeds=12)
def cast_that_loses_only_what_the_next_loses(g):
    first, *rest = g.pick(
        "i4 f e", "i8 f e", "i8 d e", "u4 f e", "i8 i4 i2", "i4 u2 i1", "i1 u1 i1", "i8 u4 i4"
    ).split()
    return g.cast(g.cast(g.input([3, 4], first), rest[0]), rest[1])


@fires("cast-fill", leaves=2)
def cast_of_a_fill(g):
    value = g.pick(np.float32(2.5), np.int64(3), np.bool_(True))
    return g.cast(filled(g, g.Shape(g.input(["n", "m"])), value), g.pick("d", "i4", "e"))


@fires("absorb-expand", opsets=(13, 18), leaves=1, seeds=16)
def expand_before_a_broadcast(g):
    op, dtype = g.pick((g.Add, "f"), (g.Div, "f"), (g.Less, "f"), (g.Min, "i4"), (g.Sub, "i8"), (g.Xor, "?"))
    x = g.input(["n", "m", 2], dtype)
    narrow = g.input(g.pick([], ["m", 1], ["n", 1, 2]), dtype)
    wide = g.pick(lambda: g.Expand(narrow, g.Shape(x)), lambda: filled(g, g.Shape(x), np.ones((), dtype)))()
    return op(*[x, wide][:: g.pick(1, -1)])


@fires("absorb-expand", opsets=(13, 18))
def expanded_mask(g):
    x = g.input(["n", "m", 4])
    return hiding(g, g.Where(g.Expand(g.input(["m", 1], "?"), g.Shape(x)), np.float32(g.pick(-0.0, -9)), x))


@refuses("absorb-expand")
def expand_that_the_other_side_may_lack(g):
    return g.Add(g.Expand(g.input([1]), g.Shape(g.input(["n"]))), g.input([g.pick("m", 1)]))


def limited(g, x, dtype):
    def bound(*values):
        return np.array(g.pick(*values), dtype)

    low, high = bound(-2, 0, 1, 3), bound(-1, 1, 2, 6)
    if g.opset < 11:
        return g.Clip(x, **g.pick({"min": float(low)}, {"max": float(high)}, {"min": float(low), "max": 4.0}))
    return g.pick(
        lambda: g.Clip(x, low, high),
        lambda: g.Clip(x, low),
        lambda: g.Clip(x, "", high),
        lambda: g.Max(*[x, bound(-2, 1, 3)][:: g.pick(1, -1)]),
        lambda: g.Min(x, high),
    )()


@fires("clip-clip", opsets=ALL, leaves=1, seeds=40)
def two_limits(g):
    dtype = g.pick("f", "d", "e", "i4", "i8") if g.opset >= 13 else "f"
    return limited(g, limited(g, g.input(["n", 20], dtype), dtype), dtype)


@fires("clip-clip", leaves=1)
def relu_and_clip(g):
    steps = [g.Relu, g.pick(g.Relu, lambda x: g.Clip(x, np.float32(g.pick(-1, -0.0, 2)), np.float32(6)))]
    first, second = steps[:: g.pick(1, -1)]
    return second(first(g.input(["n", 20])))


@fires("clip-clip", leaves=1, seeds=16)
def bound_of_zero_that_is_kept_or_never_reached(g):
    op, sign = g.pick((g.Max, 1), (g.Min, -1))
    first, second = np.float32([g.pick(0.0, -0.0), g.pick(sign, -sign)])[:: g.pick(1, -1)]
    return op(op(g.input(["n", 20]), first), second)


@fires("clip-clip")
def bound_of_zero_whose_sign_is_hidden(g):
    return hiding(g, g.Min(g.Max(g.input(["n", 20]), np.float32(0)), np.float32(6)))


@fires("min-min", opsets=(13, 18), leaves=1)
def two_tensors_of_bounds(g):
    op, dtype = g.pick(g.Min, g.Max), g.pick("f", "i8")
    first, second = np.array([1, -2, 3], dtype), np.array(g.pick([2, -3, 1], [[1, 1, 1], [4, -1, 2]], 2), dtype)
    return op(*[op(g.input(["n", 1, 3], dtype), first), second][:: g.pick(1, -1)])


@refuses("min-min", opsets=(18,), seeds=8)
def tensors_of_bounds_with_zero_or_nan_or_other_axes(g):
    return g.Max(
        g.Max(g.input([3, 3]), np.float32([-1, -2, 3])), np.float32(g.pick([0, 1, 1], [np.nan, 1, 1], [[1], [2], [3]]))
    )


@refuses("clip-clip", seeds=12)
def limits_where_zero_or_nan_decides(g):
    x = g.input([20])
    return g.pick(
        lambda: g.Min(g.Max(x, np.float32(0)), np.float32(6)),
        lambda: g.Relu(g.Clip(x, np.float32(-2), np.float32(-1))),
        lambda: g.Min(g.Min(x, np.float32(np.nan)), np.float32(1)),
        lambda: g.Min(g.Min(x, np.ones((1, 1), "f")), np.float32(0.5)),
    )()


@fires("transpose-into-gemm", leaves=1)
def product_of_transposes(g):
    g.tolerance = 1e-5
    a, b = g.Transpose(g.input([3, "n"])), g.input([3, "m"])
    return g.pick(lambda: g.MatMul(a, b), lambda: g.Gemm(a, g.Transpose(b), g.normal(1), transB=1, alpha=2.0))()


@fires("add-into-gemm", opsets=ALL, leaves=1)
def product_and_sum(g):
    g.tolerance = 1e-5
    product = g.MatMul(g.input(["n", 3]), g.input([3, 4]))
    return g.Add(*[product, g.input(g.pick([], [4], ["n", 1], ["n", 4]))][:: g.pick(1, -1)])


@refuses("add-into-gemm", seeds=8)
def sum_that_widens_the_product(g):
    return g.Add(g.MatMul(g.input(["n", 1]), g.input([1, 4])), g.input(g.pick(["m", 4], [1, "n", 4])))


@fires("reshape-around-matmul", opsets=(14, 18), leaves=1)
def rows_flattened_for_a_product(g):
    g.tolerance = 1e-5
    x = g.input(["n", 2, 3])
    return g.Reshape(g.MatMul(g.Reshape(x, [-1, 3]), g.input([3, 4])), [-1, 2, 4])


@fires("reshape-around-matmul", leaves=1)
def stacks_flattened_for_a_product(g):
    g.tolerance = 1e-5
    a, b = g.Reshape(g.input(["n", 2, 3, 4]), [-1, 3, 4]), g.Reshape(g.input(["n", 2, 4, 5]), [-1, 4, 5])
    return g.Reshape(g.MatMul(a, b), [-1, 2, 3, 5])


@fires("reshape-around-matmul", opsets=(11, 14, 18), leaves=5)
def attention_on_flattened_heads(g):
    g.tolerance = 1e-5
    query, key, value = (g.Reshape(g.input(["n", 2, 3, 4]), [-1, 3, 4]) for _ in "qkv")
    scores = g.Mul(g.MatMul(query, g.Transpose(key, perm=[0, 2, 1])), g.normal(*g.pick([], [3], [3, 3])))
    return g.Reshape(g.MatMul(g.Softmax(scores, axis=g.pick(2, -1)), value), [-1, 2, 3, 4])


@refuses("reshape-around-matmul", opsets=(11, 18), seeds=6)
def softmax_across_the_stack(g):
    g.tolerance = 1e-5
    more = g.pick({"axis": 0}, {"axis": 1}, {} if g.opset < 13 else {"axis": -3})
    return g.Reshape(g.Softmax(g.Reshape(g.input([2, 2, 3, 4]), [4, 3, 4]), **more), [2, 2, 3, 4])


@refuses("reshape-around-matmul")
def stacks_that_pair_up_differently(g):
    g.tolerance = 1e-5
    a, b = g.Reshape(g.input([2, 1, 3, 3]), [1, 2, 3, 3]), g.Reshape(g.input([1, 2, 3, 3]), [2, 1, 3, 3])
    return g.Reshape(g.MatMul(a, b), [2, 2, 3, 3])


@fires("pad-into-conv", opsets=ALL, leaves=1, seeds=15)
def padded_convolution(g):
    g.tolerance = 1e-5
    own = g.pick(
        {}, {"pads": [1, 0, 0, 1]}, {"auto_pad": "VALID"}, {"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}
    )
    x = pad(g, g.input(["n", 2, 3 if "auto_pad" in own else "m", 4]), [0, 0, 1, 2, 0, 0, 3, 0])
    return g.Conv(x, g.normal(2, 2, 2, 3), strides=[g.pick(1, 2), 1], **own)


@fires("pad-into-conv", leaves=1)
def padded_integer_convolution(g):
    x = g.Pad(g.input(["n", 1, 3, 3], "u1"), [0, 0, 1, 0, 0, 0, 1, 2])
    return g.ConvInteger(x, np.uint8([[[[1, 2], [3, 4]]]]), *g.pick([], [np.uint8(0)]))


@refuses("pad-into-conv", seeds=12)
def borders_that_a_convolution_cannot_make(g):
    g.tolerance = 1e-5
    around, ones = [0, 0, 1, 1, 0, 0, 1, 1], np.ones((1, 2, 2, 2))
    return g.pick(
        lambda: g.Conv(pad(g, g.input([1, 2, 3, 3]), around, 1.0), np.float32(ones)),
        lambda: g.Conv(pad(g, g.input([1, 2, 3, 3]), around, mode="edge"), np.float32(ones)),
        lambda: g.Conv(pad(g, g.input([1, 1, 3, 3]), [0, 1, 1, 1, 0, 0, 1, 1]), np.float32(ones)),
        lambda: g.ConvInteger(g.Pad(g.input([1, 2, 3, 3], "u1"), around), np.uint8(ones), np.uint8(3)),
    )()


@fires("explicit-pads", opsets=ALL, leaves=1, seeds=15)
def automatic_padding(g):
    g.tolerance = 1e-5
    x, mode = g.input(["n", 2, "m", g.pick(4, 5)]), g.pick("VALID", "SAME_UPPER", "SAME_LOWER")
    return g.Conv(x, g.normal(2, 2, 2, g.pick(2, 3)), strides=[1, g.pick(1, 2)], auto_pad=mode)


@refuses("explicit-pads")
def padding_that_depends_on_the_size(g):
    return g.Conv(g.input([1, 1, "n"]), np.ones((1, 1, 2), "f"), strides=[2], auto_pad="SAME_UPPER")


def layer(g, bias=None, dtype="f"):
    """A layer with 4 channels, and its rank."""
    g.tolerance = 1e-4 if dtype == "f" else 3e-2
    bias = g.pick([], [g.normal(4, dtype=dtype)]) if bias is None else [bias]
    group, flip = g.pick(1, 2), g.pick(0, 1)
    kind = g.pick("Conv", "ConvTranspose", "Gemm")
    if kind == "Gemm":
        weights = g.normal(*[3, 4][:: 1 - 2 * flip], dtype=dtype)
        bias = bias if bias or g.opset >= 11 else [g.normal(1, dtype=dtype)]
        return g.Gemm(g.input(["n", 3], dtype), weights, *bias, transB=flip, alpha=0.5, beta=g.pick(1.0, 2.0)), 2
    shape = (4, 6 // group, 2) if kind == "Conv" else (6, 4 // group, 2)
    return getattr(g, kind)(g.input(["n", 6, 5], dtype), g.normal(*shape, dtype=dtype), *bias, group=group), 3


def channel_constant(g, rank):
    return g.normal(*g.pick([], [4, 1][: rank - 1], [1, 4, 1][:rank]))


def normalized(g, x, dtype="f"):
    return g.BatchNormalization(x, *(g.normal(4, dtype=dtype) for _ in "abc"), abs(g.normal(4, dtype=dtype)) + 1)


@fires("mul-into-weights", opsets=ALL, leaves=1, seeds=15)
def scaled_layer(g):
    x, rank = layer(g)
    return g.Mul(*[x, channel_constant(g, rank)][:: g.pick(1, -1)])


@refuses("mul-into-weights", seeds=8)
def scale_that_is_not_per_channel_or_not_finite(g):
    g.tolerance = 1e-4
    x = g.Conv(g.input([1, 2, 4]), g.normal(4, 2, 1))
    return g.Mul(x, g.pick(g.normal(4), g.normal(4, 1, 1), np.float32(np.inf), np.float32(1e38)))


@fires("add-into-bias", opsets=ALL, leaves=1, seeds=15)
def shifted_layer(g):
    x, rank = layer(g, g.normal(4))
    return g.Add(x, channel_constant(g, rank))


@fires("batch-norm-into-weights", opsets=ALL, leaves=1, seeds=20)
def normalized_layer(g):
    dtype = g.pick("f", "f", "e") if g.opset >= 13 else "f"
    return normalized(g, layer(g, dtype=dtype)[0], dtype)


@refuses("batch-norm-into-weights")
def layer_that_is_also_read(g):
    x, _ = layer(g)
    return [x, normalized(g, x)]


@refuses("batch-norm-into-weights", seeds=2)
def large_weights_that_another_layer_reads(g):
    g.tolerance = 1e-3
    weights = g.constant(g.normal(4, 200, 2))
    return [normalized(g, g.Conv(g.input([1, 200, 3]), weights)), g.Conv(g.input([1, 200, 3]), weights)]


@fires("zero-bias", leaves=1)
def layer_with_zero_bias(g):
    return layer(g, np.zeros(4, "f"))[0]


@fires("zero-bias", leaves=1, seeds=2)
def quantized_convolution_with_zero_bias(g):
    scale, zero = np.float32(0.5), np.uint8(3)
    weights = np.uint8([[[[1, 5]]], [[[4, 2]]]])
    return g.QLinearConv(g.input([1, 1, 2, 3], "u1"), scale, zero, weights, scale, zero, scale, zero, np.int32([0, 0]))

"""Shape arithmetic: what pleat proves about values that are computed from symbolic sizes."""

import itertools

import numpy as np
import onnx
import pytest
from harness import assert_same, run, simplify

CONSTANTS = {"zero": 0, "one": 1, "two": 2, "minus_one": -1, "minus_two": -2}


def program(body):
    """A model whose statements `body` compute the size `r` from `n` and `m`, the sizes of its input."""
    constants = ", ".join(f"int64[1] {name} = {{{value}}}" for name, value in CONSTANTS.items())
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21]>
        g (float[N, M] x) => (float[?] y) <{constants}> {{
            n = Shape<end = 1>(x)
            m = Shape<start = 1>(x)
            {body.replace(";", " ")}
            filled = ConstantOfShape(r)
            y = Neg(filled)
        }}""")


def tracked(body):
    """The size or name that is inferred for `r`, or None. It is checked against real runs, as is the folded model."""
    model = program(body)
    (info,) = (info for info in simplify(model, "--passes=dce").graph.value_info if info.name == "filled")
    (dim,) = info.type.tensor_type.shape.dim
    claim = getattr(dim, kind) if (kind := dim.WhichOneof("value")) else None
    after = simplify(model)
    for n, m in itertools.product([0, 1, 3], [0, 2]):
        feed = {"x": np.zeros((n, m), np.float32)}
        (want,) = run(model, feed)
        assert_same(run(after, feed)[0], want)
        assert claim is None or {"N": n, "M": m}.get(claim, claim) == len(want)
    return claim


@pytest.mark.parametrize(
    ("body", "want"),
    [
        ("c = Equal(n, minus_one); r = Where(c, one, n)", "N"),
        ("c = Equal(n, m); r = Where(c, n, n)", "N"),
        ("c = Equal(n, m); r = Where(c, one, two)", None),
        ("a = Add(n, m); r = Sub(a, n)", "M"),
        ("a = Mul(n, two); r = Div(a, two)", "N"),
        ("a = Mul(n, minus_two); b = Sub(a, one); r = Div(b, minus_two)", "N"),
        ("a = Mul(n, two); b = Sub(a, one); c = Div(b, two); r = Add(c, one)", None),
        ("a = Mul(n, two); b = Add(a, one); r = Mod(b, two)", 1),
        ("a = Mul(n, minus_two); b = Sub(a, one); r = Mod(b, two)", 1),
        ("a = Mul(n, minus_two); b = Sub(a, one); c = Mod<fmod = 1>(b, two); r = Add(c, one)", 0),
        ("a = Mul(n, two); b = Sub(a, one); c = Mod<fmod = 1>(b, two); r = Add(c, one)", None),
        ("a = Neg(n); r = Abs(a)", "N"),
        ("a = Sub(n, one); r = Abs(a)", None),
        ("a = Add(n, one); r = Min(a, n, a)", "N"),
        ("r = Max(minus_one, m)", "M"),
        ("r = Clip(n, zero)", "N"),
        ("r = Clip(n, two, one)", 1),
        ("a = Cast<to = 13>(n); r = CastLike(a, m)", "N"),
        ("a = Cast<to = 2>(n); r = Cast<to = 7>(a)", None),
        ("a = Cast<to = 1>(n); r = Cast<to = 7>(a)", None),
    ],
)
def test_sizes(body, want):
    assert tracked(body) == want


@pytest.mark.parametrize(
    ("body", "want"),
    [
        ("c = Less(n, zero)", 0),
        ("c = LessOrEqual(n, zero)", None),
        ("c = LessOrEqual(n, n)", 1),
        ("c = Greater(n, minus_one)", 1),
        ("c = Greater(n, zero)", None),
        ("c = GreaterOrEqual(n, zero)", 1),
        ("c = Equal(n, n)", 1),
        ("c = Cast<to = 9>(n)", None),
        ("a = Add(n, two); c = Cast<to = 9>(a)", 1),
        ("a = Less(n, zero); c = Not(a)", 1),
        ("a = Less(n, zero); b = Less(n, m); c = And(b, a)", 0),
        ("a = Less(n, zero); b = Less(n, m); c = Or(b, a)", None),
        ("a = Equal(n, n); b = Less(n, m); c = Or(b, a)", 1),
        ("a = Equal(n, n); b = Less(n, m); c = And(b, a)", None),
        ("a = Equal(n, n); b = Equal(m, m); c = Xor(b, a)", 0),
    ],
)
def test_conditions(body, want):
    assert tracked(body + "; r = Cast<to = 7>(c)") == want

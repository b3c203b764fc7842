"""What is simplified from types and tracked values alone, with onnxruntime as the judge of each result."""

import numpy as np
import pytest
from harness import assert_folds, simplified_operators

CONSTANTS = """int64 s0 = {0}, int64 s1 = {1}, int64 s2 = {2}, int64 last = {-1}, int64[1] v0 = {0}, int64[1] v1 = {1},
  int64[1] v2 = {2}, int64[1] back = {-1}, int64[1] far = {9}, int64[2] sizes = {1, 4}, int64[2] tail = {-1, 1},
  bool no = {0}, bool yes = {1}, float zero = {0.0}, float half = {0.5}, float[0,5,3] none = {}, int32 like = {0}"""

# Each entry: the body over `x: float[n,5,3]`, the type of its result `y`, and the operators that must be left.
CASES = {
    "P3 Identity": ("a = Identity (x)  y = Neg (a)", "float[n,5,3]", "Neg"),
    "F15 an input that is a result is copied": ("a = Identity (x)  y = Identity (a)", "float[n,5,3]", "Identity"),
    "F15 a result takes over its alias": ("a = Neg (x)  y = Identity (a)", "float[n,5,3]", "Neg"),
    "F8 Constant": (
        "a = Constant <value_ints = [1, 2]> ()  b = Constant <value_int = 3> ()  y = Add (a, b)",
        "int64[2]",
        "",
    ),
    "P4 Shape of static axes": ("y = Shape <start = -2, end = 9> (x)", "int64[2]", ""),
    "P4 Shape of a dynamic axis": ("y = Shape (x)", "int64[3]", "Shape"),
    "P5 Size": ("a = ReduceSum (x, v0)  y = Size (a)", "int64", ""),
    "P6 Gather": ("s = Shape (x)  y = Gather (s, tail)", "int64[2]", ""),
    "P6 Gather of a scalar": ("s = Shape (x)  y = Gather (s, last)", "int64", ""),
    "P7 Abs": ("s = Shape (x)  y = Abs (s)", "int64[3]", "Shape"),
    "P8 Reshape": ("s = Shape (x)  a = Reshape (x, s)  y = Neg (a)", "float[n,5,3]", "Neg"),
    "P8 Expand": ("s = Shape (x)  a = Expand (x, s)  y = Neg (a)", "float[n,5,3]", "Neg"),
    "P9 Cast": ("a = Cast <to = 1> (x)  y = Neg (a)", "float[n,5,3]", "Neg"),
    "P10 CastLike": ("a = CastLike (x, half)  y = CastLike (a, like)", "int32[n,5,3]", "Cast"),
    "P11 Concat of one": ("a = Concat <axis = 0> (none, x, none)  y = Neg (a)", "float[n,5,3]", "Neg"),
    "P11 Concat of shapes": (
        "s = Shape (x)  t = Concat <axis = 0> (v2, s)  y = Gather (t, tail)  ",
        "int64[2]",
        "Shape Gather",
    ),
    "P11 Concat of static parts": (
        "s = Shape (x)  t = Concat <axis = 0> (s, v2)  y = Gather (t, tail)",
        "int64[2]",
        "",
    ),
    "P12 Dropout": ("a = Dropout (x, half, no)  b = Dropout (a, zero, yes)  y = Neg (b)", "float[n,5,3]", "Neg"),
    "P12 Dropout's mask": ("a, y = Dropout (x)", "bool[n,5,3]", "Shape ConstantOfShape"),
    "P13 If": (
        """s = Shape (x)  d = Gather (s, s1)  c = Equal (d, s2)
           y = If (c) <then_branch = t () => (float[n,5,3] p) { p = Exp (x) },
                       else_branch = e () => (float[n,5,3] q) <float k = {3.0}> { q = Mul (x, k) }>""",
        "float[n,5,3]",
        "Mul",
    ),
    "P14 P15 SequenceAt": (
        "a = Neg (x)  l = SequenceConstruct (x, a)  y = SequenceAt (l, last)",
        "float[n,5,3]",
        "Neg",
    ),
    "P16 ConcatFromSequence": (
        "a = Neg (x)  l = SequenceConstruct (x, a)  y = ConcatFromSequence <axis = -1, new_axis = 1> (l)",
        "float[n,5,3,2]",
        "Neg Unsqueeze Unsqueeze Concat",
    ),
    "P17 sizes": ("l = SplitToSequence <axis = 1> (x, sizes)  y = SequenceAt (l, s1)", "float[n,4,3]", "Split"),
    "P17 a chunk size": ("l = SplitToSequence <axis = 1> (x, s2)  y = SequenceAt (l, last)", "float[n,1,3]", "Split"),
    "P17 keepdims": (
        "l = SplitToSequence <axis = 2, keepdims = 0> (x)  y = SequenceAt (l, s1)",
        "float[n,5]",
        "Split Squeeze",
    ),
    "P18 Add": ("s = Shape <end = 1> (x)  a = Add (s, v2)  y = Sub (a, s)", "int64[1]", ""),
    "P18 a sum may be negative": (
        "s = Shape <end = 1> (x)  a = Add (s, back)  y = Abs (a)",
        "int64[1]",
        "Shape Add Abs",
    ),
    "P19 Squeeze and Reshape": (
        "s = Shape <end = 1> (x)  a = Squeeze (s)  b = Reshape (a, back)  y = Equal (b, s)",
        "bool[1]",
        "",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_partial_evaluation(name):
    body, result, left = CASES[name]
    text = f'<ir_version: 10, opset_import: ["" : 21]> g (float[n,5,3] x) => ({result} y) <{CONSTANTS}> {{ {body} }}'
    feeds = [{"x": np.random.default_rng(n).normal(size=(n, 5, 3)).astype(np.float32)} for n in (0, 1, 4)]
    assert sorted(simplified_operators(text, *feeds).elements()) == sorted(left.split())


def test_p6_an_index_out_of_range_stays():
    text = f"""<ir_version: 10, opset_import: ["" : 21]>
      g (float[2] x) => (int64[1] y) <{CONSTANTS}> {{ s = Shape (x)  y = Gather (s, far) }}"""
    assert simplified_operators(text) == {"Gather": 1}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("bounds", [(0, 100, 0.1), (5, -3, -0.7), (1, 1, 2)])
def test_a_range_of_reals_adds_up_as_onnxruntime_does(bounds, dtype):
    start, limit, step = bounds
    assert_folds("Range", [dtype(start), dtype(limit + step / 2), dtype(step)], 11)

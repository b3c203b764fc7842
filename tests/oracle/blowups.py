"""Files of at most 1 KiB that would take an exponential amount of time or memory if they were expanded."""

from itertools import pairwise

import onnx
from onnx import helper

NAMES = "abcdefghijklmnopqrstuvwzABCDEFGHIJKLMNOPQRSTUVWXYZ"
ONE = "float[2] a = {1, 2}"
BODY = "b (int64 i, bool c, {kind} v) => (bool c, {kind} w)"


def model(body, constants="", functions="", inputs="float[2] x"):
    """A graph whose result is `y`, without the fields that say nothing."""
    head = '<ir_version: 10, opset_import: ["": 21]>'
    parsed = onnx.parser.parse_model(f"{head} g ({inputs}) => (y) <{constants}> {{ {body} }} {functions}")
    if functions:
        parsed.opset_import.append(helper.make_opsetid("l", 1))
    del parsed.graph.value_info[:]
    for node in [*parsed.graph.node, *(node for function in parsed.functions for node in function.node)]:
        if not node.domain:
            node.ClearField("domain")
    return parsed.SerializeToString()


def chain(step, length, last="Identity"):
    """`step` on `a`, then on its result, and so on. It writes `{y}`, reads `{x}`, and may use `{x}1` and the like."""
    steps = [step.format(x=x, y=y) for x, y in pairwise(NAMES[: length + 1])]
    return " ".join([*steps, f"y = {last} ({NAMES[length]})"])


def functions(leaf, depth):
    """`l.a` calls `l.b` three times, which calls `l.c` three times, and so on."""
    head = '<domain: "l", opset_import: ["{}": {}]> {} (x) => (y)'
    callers = [
        head.format("l", 1, outer) + f" {{ p = l.{inner} (x) q = l.{inner} (p) y = l.{inner} (q) }}"
        for outer, inner in pairwise(NAMES[: depth + 1])
    ]
    return " ".join([*callers, head.format("", 21, NAMES[depth]) + f" {{ {leaf} }}"])


def loop(step, start="a", kind="", result="y"):
    return f'{result} = Loop (n, "", {start}) <body = {BODY.format(kind=kind)} {{ {step} }}>'


def nested_loops(start, depth):
    step = "w = Sin (v)"
    for _ in range(depth - 1):
        step = loop(step, "v", result="w")
    return loop(step, start)


DOUBLE = "{y} = Concat <axis = 0> ({x}, {x}, {x}, {x})"
OUTER = "{x}1 = Unsqueeze ({x}, y1) {x}2 = Add ({x}, {x}1) {y} = Reshape ({x}2, y2)"
SIZES = "{x}1 = Mul ({x}, {x}) {x}2 = Div ({x}1, y1) {y} = Add ({x}2, {x})"
PIECES = "p = ConcatFromSequence <axis = 0> (v) q = Concat <axis = 0> (p, p) w = SplitToSequence (q)"
TRIPS = "int64 n = {60}"


def models():
    yield "functions", model("y = l.a (x)", "", functions("y = Sin (x)", 13))
    yield "functions_on_constants", model("y = l.a (a)", ONE, functions("y = Sin (x)", 13))
    yield "functions_that_double", model("y = l.a (a)", ONE, functions(DOUBLE.format(x="x", y="y"), 4))
    yield "functions_that_nest_types", model("y = l.a (x)", "", functions("y = Optional (x)", 9))
    for trips in [2, 8, 2**40]:
        yield f"loops_of_{trips}", model(nested_loops("x", 9), f"int64 n = {{{trips}}}")
        yield f"loops_of_{trips}_on_constants", model(nested_loops("a", 9), f"{ONE}, int64 n = {{{trips}}}")
    yield "concat", model(chain(DOUBLE, 20), ONE)
    yield "concat_of_input", model("a = Neg (x) " + chain(DOUBLE, 20))
    yield "concat_and_sum", model(chain(DOUBLE, 20, "ReduceSum"), ONE)
    yield (
        "concat_of_unknown_size",
        model("a = Compress (y1, y2) " + chain(DOUBLE, 20), "float[2] y1 = {1, 2}, bool[1] y2 = {1}"),
    )
    yield "concat_in_loop", model(loop(DOUBLE.format(x="v", y="w")), f"{ONE}, {TRIPS}")
    yield "tile", model(chain("{y} = Tile ({x}, y2)", 40), ONE + ", int64[1] y2 = {2}")
    yield "tile_and_sum", model(chain("{y} = Tile ({x}, y2)", 40, "ReduceSum"), ONE + ", int64[1] y2 = {2}")
    yield "outer_sums", model(chain(OUTER, 5), ONE + ", int64[1] y1 = {1}, int64[1] y2 = {-1}")
    yield "gather", model(chain("{y} = Gather ({x}, {x})", 8), "int64[2, 2] a = {0, 1, 1, 0}")
    yield "resize", model(chain('{y} = Resize ({x}, "", y2)', 30), ONE + ", float[1] y2 = {2}")
    yield "fill", model("y = ConstantOfShape (s)", f"int64[1] s = {{{2**40}}}")
    yield "range", model("y = Range (a, b, a)", f"int64 a = {{1}}, int64 b = {{{2**40}}}")
    yield "strings", model(chain("{y} = StringConcat ({x}, {x})", 36), 'string[1] a = {"ab"}')
    yield "strings_in_loop", model(loop("w = StringConcat (v, v)"), f'string[1] a = {{"ab"}}, {TRIPS}')
    yield (
        "strings_repeated",
        model(
            chain("{y} = StringConcat ({x}, {x})", 9, "Identity").replace("y = Identity (j)", "y = Tile (j, y2)"),
            f'string[1] a = {{"{"ab" * 100}"}}, int64[1] y2 = {{{2**20}}}',
        ),
    )
    yield (
        "sequences_in_loop",
        model(f"s = SplitToSequence (a) {loop(PIECES, 's', result='t')} y = SequenceLength (t)", f"{ONE}, {TRIPS}"),
    )
    yield (
        "sequences",
        model(
            chain("{x}1 = SequenceConstruct ({x}, {x}, {x}, {x}) {y} = ConcatFromSequence <axis = 0> ({x}1)", 12), ONE
        ),
    )
    yield (
        "sizes",
        model("a = Shape (x) y1 = Shape (y2) " + chain(SIZES, 14, "ConstantOfShape"), inputs="float[n] x, float[m] y2"),
    )
    for name, pattern in [("backtracking", "(a*)*(a*)*b"), ("repeats", "(((a{99}){99}){99}){99}")]:
        yield (
            f"regex_{name}",
            model(f'y = RegexFullMatch <pattern = "{pattern}"> (a)', f'string[1] a = {{"{"a" * 99}"}}'),
        )
    letters = NAMES[:40]
    yield "einsum", model(f'y = Einsum <equation = "{",".join(letters)}"> ({", ".join("a" * len(letters))})', ONE)


def program(body, functions=""):
    return f"pleat 1\n{functions}\npublic fn @main(%x: f32[n]) {{ {body} }}".encode()


def bindings(first, step, length):
    """Like `chain`. In `step`, `%` is the value before and `$` is `%x`."""
    steps = [f"%{y}=" + step.replace("%", "%" + x) for x, y in pairwise(NAMES[: length + 1])]
    return " ".join([f"%a={first}", *steps, f"return %{NAMES[length]}"]).replace("$", "%x")


def callers(step, leaf, depth, kind="f32[n]"):
    heads = [f"fn @{name}(%x:{kind})" for name in NAMES[: depth + 1]]
    bodies = [step.replace("@", "@" + name) for name in NAMES[1 : depth + 1]]
    return "\n".join(f"{head}{{return {body}}}" for head, body in zip(heads, [*bodies, leaf], strict=True))


def programs():
    yield "functions", program("return @a(%x)", callers("@(@(@(%x)))", "Sin(%x)", 22))
    yield "functions_that_double", program("return @a(%x)", callers("@(@(%x))", "Concat<axis=0>(%x,%x)", 22))
    yield "functions_of_tuples", program("return @a(%x)", callers("(@(%x),@(%x))", "%x", 22))
    yield "functions_of_any_tuples", program("return @a(%x)", callers("@(@(%x))", "(%x,%x)", 9, "Any"))
    yield "functions_that_nest_tuples", program("return @a(%x)", callers("@(@(@(%x)))", "(%x,)", 12, "Any"))
    yield "closures", program(bindings("fn($:Any){return Sin($)}", "fn($:Any){return %(%(%($)))}", 24) + "(%x)")
    yield "recursion", program("return @a(%x)", "fn @a(%x: f32[n]) -> f32[n] { return @a(@a(%x)) }")
    yield "recursion_of_closures", program("return @a(%x)", "fn @a(%f: Any) -> Any { return @a(fn() { return %f }) }")
    yield "nested_input", f"pleat 1 public fn @main(%x: {'Sequence(' * 60}f32[1]{')' * 60}) {{ return %x }}".encode()
    yield "tuples", program(bindings("%x", "(%,%,%)", 48))
    yield "tuples_of_constants", program(bindings("f32[]{1}", "(%,%,%)", 48))
    yield "tuples_in_branches", program(bindings("%x", "if bool[]{true}{return(%,%,%)}else{return(%,%,%)}", 16))
    yield "function_types", program(bindings("%x", "fn(){return %,%,%}", 36))
    yield "concat", program(bindings("f32[2]{1,2}", "Concat<axis=0>(%,%)", 36))
    yield "strings", program(bindings('string[]{"ab"}', "StringConcat(%,%)", 36))
    yield "sizes", program(bindings("Shape(%x)", "Max(Mul(%,%),Add(%,%))", 28))
    yield "products", program("return shape(" + "*".join(f"(n/{i}+n%{i})" for i in range(2, 60)) + ")")
    yield "results", program("_=unchecked Split(%x)#131072 " * 30 + "return %x")
    for name, large in [("numbers", f"f32[{2**32}]{{all 1}}"), ("strings", f'string[{2**44}]{{all "ab"}}')]:
        yield f"repeated_{name}", program(f"return {large}, {large}")
    yield "repeated_and_summed", program(f"return ReduceSum(f32[{2**44}]{{all 1}})")
    nest = "".join(f"for {name}: 99 {{" for name in NAMES[:9]) + "B[0] = B[0] * A[0] + 1" + "}" * 9
    yield (
        "kernel",
        program(
            "return pleat::call_kernel[f32[1]](@k, (f32[1]{1},))",
            f"kernel @k(A: f32[1], B: f32[1]) {{ B[0] = 0 {nest} }}",
        ),
    )


FILES = {f"{name}.onnx": content for name, content in models()} | {
    f"{name}.pleat": content for name, content in programs()
}

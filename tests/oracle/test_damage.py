"""A damaged file, or one past a stated limit, gets an error that names the cause."""

import onnx
import pytest
from harness import count_operators, pleat_opt, simplify

HEAD = '<ir_version: 10, opset_import: ["": 21, "l": 1]>'
FUNCTION = '<domain: "l", opset_import: ["": 21]> f (x) => (y) {{ {} }}'
BRANCHES = "y = If (c) <then_branch = t () => (p) {{ {} }}, else_branch = e () => (q) {{ q = Neg (x) }}>"
# A field of five bytes, of which there is one.
CUT_SHORT = b"\x0a\x05x"


def model(body="y = Add (x, w)", rest=""):
    graph = f"g (float[2] x, bool c) => (float[2] y) <float[2] w = {{1, 2}}> {{ {body} }}"
    return onnx.parser.parse_model(f"{HEAD} {graph} {rest}")


@pytest.fixture
def refusal(tmp_path):
    """The message for a model or the bytes of a file. Nothing may be written."""

    def run(content, name="in.onnx"):
        source = tmp_path / name
        source.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
        done = pleat_opt(source, "-o", tmp_path / "out.onnx")
        assert done.returncode == 1 and list(tmp_path.iterdir()) == [source], done.stderr
        assert name != "in.onnx" or f"cannot read {source}" in done.stderr
        return done.stderr

    return run


def field(number, content):
    """The encoding of a field that holds bytes."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    return varint(number << 3 | 2) + varint(len(content)) + content


def nested(path, content):
    for number in reversed(path):
        content = field(number, content)
    return content


def with_graph_fields(base, fields):
    graph = base.graph.SerializeToString()
    base.ClearField("graph")
    return base.SerializeToString() + field(7, graph + fields)


@pytest.mark.parametrize(
    ("body", "rest", "cause"),
    [
        ("y = Neg (y)", "", 'a cycle through "y"'),
        (BRANCHES.format("p = Neg (z)") + " z = Neg (y)", "", 'a cycle through "y"'),
        (BRANCHES.format("p = Neg (r) r = Neg (p)"), "", 'a cycle through "p"'),
        (BRANCHES.format("p = Neg (q)"), "", '"q", which nothing defines'),
        (BRANCHES.format("p = Neg (x) p = Abs (x)"), "", '"p" is defined twice'),
        ("x = Neg (w) y = Neg (x)", "", '"x" is defined twice'),
        ("w = Neg (x) y = Neg (w)", "", '"w" is defined twice'),
        ("y, y = Split <num_outputs = 2> (x)", "", '"y" is defined twice'),
        ("y = l.f (x)", FUNCTION.format("y = Neg (w)"), '"w", which nothing defines'),
        ("y = l.f (x)", FUNCTION.format("y = Neg (z) z = Neg (y)"), 'a cycle through "y"'),
        ("y = l.f (x)", FUNCTION.format("y = Neg (x)") * 2, '"l::f" is defined twice'),
    ],
)
def test_names(refusal, body, rest, cause):
    assert cause in refusal(model(body, rest))


@pytest.mark.parametrize(("part", "name"), [("input", "x"), ("initializer", "w")])
def test_a_repeated_input_or_initializer(refusal, part, name):
    damaged = model()
    getattr(damaged.graph, part).append(getattr(damaged.graph, part)[0])
    assert f'"{name}" is defined twice' in refusal(damaged)


@pytest.mark.parametrize("kind", [onnx.AttributeProto.INTS, onnx.AttributeProto.GRAPHS])
def test_a_graph_in_an_attribute_of_another_type(refusal, kind):
    damaged = model(BRANCHES.format("p = Neg (w)"))
    damaged.graph.node[0].attribute[0].type = kind
    assert '"then_branch" holds a graph' in refusal(damaged)


def test_an_attribute_without_a_type_is_read_the_same_way_again(tmp_path):
    branch = onnx.parser.parse_graph("t () => (p) { p = Neg (w) }").SerializeToString()
    node = field(2, b"z") + field(4, b"Unknown") + field(5, field(1, b"a") + field(14, b"\x05") + field(6, branch))
    (path := tmp_path / "m.onnx").write_bytes(with_graph_fields(model(), field(1, node)))
    assert [pleat_opt(path, "-o", path).returncode for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "value", [field(5, b"\x08\x00\x10\x01") + b"\xa0\x01\x04", b"\xa0\x01\x02"], ids=["tensor", "int"]
)
def test_a_damaged_tensor_beside_the_value_of_an_attribute(refusal, value):
    node = field(2, b"z") + field(4, b"Unknown") + field(5, field(1, b"a") + field(5, CUT_SHORT) + value)
    assert "truncated" in refusal(with_graph_fields(model(), field(1, node)))


def test_a_recursive_call_with_too_few_results_goes_through_text(tmp_path):
    function = '<domain: "l", opset_import: ["": 21, "l": 1]> f (x) => (y, z) { y = l.f (x) z = Neg (x) }'
    onnx.save(model("y, z = l.f (x)", function), tmp_path / "in.onnx")
    for source, target in [("in.onnx", "m.pleat"), ("m.pleat", "out.onnx")]:
        done = pleat_opt(tmp_path / source, "-o", tmp_path / target)
        assert done.returncode == 0, done.stderr


def test_nodes_are_sorted_in_subgraphs_and_functions_and_by_what_subgraphs_read():
    body = BRANCHES.format("p = Exp (r) r = Abs (late)") + " late = l.f (x)"
    after = simplify(model(body, FUNCTION.format("y = Sin (z) z = Cos (x)")), "--passes=none")
    onnx.checker.check_model(after)
    assert count_operators(after).total() == 7


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        ({"dims": [2**32, 2**32]}, "too large"),
        ({"dims": [2**62, 4, 0]}, "too large"),
        ({"dims": [-1]}, "negative"),
        ({"dims": [1] * 65, "float_data": [1]}, "more than 64 axes"),
        ({"dims": [3], "float_data": [1, 2]}, "8 bytes of data, but f32[3] needs 12"),
        ({"dims": [1], "raw_data": bytes(5)}, "5 bytes of data, but f32[1] needs 4"),
        ({"dims": [2**40]}, "0 bytes of data"),
        ({"dims": [3], "data_type": 7, "int64_data": [1]}, "i64[3] needs 24"),
        ({"dims": [3], "data_type": 22, "raw_data": b"x"}, "i4[3] needs 2"),
        ({"dims": [2**40], "data_type": 8, "string_data": [b"x"]}, "do not fill the shape"),
    ],
)
@pytest.mark.parametrize("place", ["initializer", "attribute"])
def test_sizes(refusal, tensor, cause, place):
    damaged = model("y = Constant <value = float {1}> ()")
    slot = damaged.graph.initializer[0] if place == "initializer" else damaged.graph.node[0].attribute[0].t
    slot.CopyFrom(onnx.TensorProto(**{"name": "w", "data_type": 1} | tensor))
    message = refusal(damaged)
    assert cause in message and 'tensor "w"' in message


@pytest.mark.parametrize(
    "fields",
    [
        field(16, CUT_SHORT),
        field(1, field(2, b"z") + field(9, CUT_SHORT)),
        field(5, b"\x08\x00\x10\x01" + field(8, b"z") + field(16, CUT_SHORT)),
        field(11, field(1, b"z") + field(4, CUT_SHORT)),
        field(12, field(1, b"x") + field(2, CUT_SHORT)),
        field(13, field(1, b"y") + nested([2, 1, 2], CUT_SHORT)),
    ],
    ids=["graph", "node", "tensor", "input", "output", "value_info"],
)
def test_damage_in_metadata_or_a_declared_type_is_blamed_on_the_input(refusal, fields):
    assert "truncated" in refusal(with_graph_fields(model(), fields))


@pytest.mark.parametrize(
    "deep",
    [
        lambda depth: with_graph_fields(model(), nested([1, 5, 6] * depth, b"")),
        lambda depth: with_graph_fields(model(), field(11, field(1, b"z") + nested([2] + [4, 1] * depth, b""))),
        lambda depth: model().SerializeToString() + nested([20, 1] + [1, 5, 6] * (depth - 1), b""),
        lambda depth: model().SerializeToString() + nested([25, 11], b"\xa0\x01\x05" + nested([6, 1, 5] * depth, b"")),
    ],
    ids=["subgraphs", "types", "training", "default_attribute"],
)
def test_nesting(refusal, deep, tmp_path):
    for depth in [101, 3000]:
        assert "nested more than 100 deep" in refusal(deep(depth))
    (tmp_path / "in.onnx").write_bytes(deep(100))
    assert pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx").returncode == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fn @f(%x: " + "Optional(" * 101 + "Any" + ")" * 101 + ") { return %x }", "nested too deeply"),
        ("fn @f(%x: (" + "((Any,),)," * 600 + ")) { return %x }", "too many parts"),
        (f"fn @f() {{ return f32[{2**33}]{{all 0}} }}", "too large a tensor"),
        ("fn @f(%x: f32[" + "1," * 65 + "]) { return %x }", "at most 64 axes"),
        ("public fn @f(%x: f32[2,2]) { return Neg(Softmax^11(%x)) }", "Softmax has version 11"),
        ("public fn @f(%x: f32[2]) { return @f(%x) }", "cannot call the main graph"),
        (
            "pinned fn @g() { return } pinned fn @pleat.local::g() { return } public fn @f() { return }",
            "both be called",
        ),
        ("public impure fn @f() { %y = unchecked a::B()#2 return %y[2] }", "no value like"),
        ('module !1 public fn @f() { return f32[]{1} } !1 = {ir_version="0"}', "ir_version"),
        ('module !1 public fn @f() { return f32[]{1} } !1 = {raw="\\x08\\x00"}', "raw bytes"),
        ('public fn @f() { %y = f32[]{1} !1 return %y } !1 = {tensor="\\x10\\x01"}', "raw bytes"),
        ('public impure fn @f() { %y = unchecked a::B<v=opaque "\\x2a\\x02\\x10\\x01">() return %y }', "raw bytes"),
    ],
)
def test_text(refusal, text, cause):
    assert cause in refusal(f"pleat 1\n{text}".encode(), "in.pleat")


def test_a_git_lfs_pointer_given_as_text(refusal):
    assert "Git LFS" in refusal(b"version https://git-lfs.github.com/spec/v1\n", "in.pleat")


@pytest.mark.parametrize("step", ["(%v{},)", "Optional(%v{})", "fn() {{ return %v{} }}"])
def test_a_long_chain_of_nested_values_is_written_and_read_back(step, tmp_path):
    body = " ".join(f"%v{i + 1} = {step.format(i)}" for i in range(3000))
    (path := tmp_path / "m.pleat").write_text(f"pleat 1 public fn @main(%v0: f32[1]) {{ {body} return %v3000 }}")
    for _ in range(2):
        done = pleat_opt(path, "-o", path)
        assert done.returncode == 0, done.stderr
    assert path.stat().st_size < 3000 * 1000


@pytest.mark.parametrize(
    "source",
    [
        "Split<num_outputs=2>(f32[2]{1,2})#2",
        "Split<num_outputs=2>(%x)#2",
        "Neg(Expand(f32[]{1}, i64[1]{9999}))",
        "Loop<body=region(%i: i64[], %c: bool[]) { return %c, %i, %i }>(Size(%x), _)#2",
    ],
)
def test_a_field_that_a_call_does_not_have_is_left_alone(source, tmp_path):
    text = f"""pleat 1 public fn @main(%x: f32[4]) {{
        %all = {source}  %part = unchecked %all[4000000]  return Concat<axis=0>(%part, %part), ReduceSum(%part) }}"""
    (path := tmp_path / "m.pleat").write_text(text)
    done = pleat_opt(path, "-o", path)
    assert done.returncode == 0, done.stderr
    assert "[4000000]" in path.read_text()


@pytest.mark.parametrize("stated", ["f32[]", "f32[2]"])
def test_a_stated_rank_that_does_not_fit_the_pads(stated, tmp_path):
    text = f"pleat 1 public fn @main(%x: f32[*]) {{ %y: {stated} = Pad(%x, i64[4]{{all 0}}) return %y }}"
    (path := tmp_path / "m.pleat").write_text(text)
    assert pleat_opt(path, "-o", path).returncode == 0
    assert "Pad(" in path.read_text()

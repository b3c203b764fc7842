"""Reading and writing .onnx files: whatever pleat does not rewrite comes out as it went in."""

import os

import numpy as np
import onnx
import pytest
from harness import assert_same, count_operators, make_model, one_node, pleat_opt, run, simplify
from onnx import TensorProto, helper, numpy_helper

ELEMENT_TYPES = [number for number in TensorProto.DataType.values() if number != TensorProto.UNDEFINED]
WEIGHT = np.arange(2048, dtype=np.float32).reshape(32, 64)


def parse(body, head='ir_version: 10, opset_import: ["" : 21]'):
    return onnx.parser.parse_model(f"<{head}> {body}")


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("number", ELEMENT_TYPES, ids=TensorProto.DataType.Name)
def test_every_element_type_is_held_and_written_back(number, raw):
    values = (np.arange(15) * 7 % 5 % 2 + (number == TensorProto.FLOAT8E8M0)).reshape(3, 5)
    values = values.astype(str) if number == TensorProto.STRING else values
    values = values.astype(helper.tensor_dtype_to_np_dtype(number))
    model = one_node("Transpose", [values], 25)
    if not raw:
        model.graph.initializer[0].CopyFrom(helper.make_tensor("in0", number, values.shape, values.ravel().tolist()))
    assert simplify(model, "--passes=none") == model
    (folded,) = simplify(model).graph.initializer
    assert folded.data_type == number
    assert numpy_helper.to_array(folded).tolist() == values.T.tolist()


def annotate(message, label):
    message.doc_string = f"about {label}"
    message.metadata_props.add(key=label, value="é\n\0")
    # Field 1000, which no version of ONNX has.
    message.MergeFromString(b"\xc2\x3e\x03new")


def test_doc_strings_metadata_and_unknown_fields_stay_at_every_level():
    model = parse(
        """g (float[n] x, bool c) => (float[n] y) <float[1] w = {2.0}, float[n] a> {
             a = Mul (x, w)
             y = If (c) <then_branch = t () => (float[n] p) { p = LeakyRelu <alpha = 0.5> (a) },
                         else_branch = e () => (float[n] q) { q = local.Twice (a) }>
           }
           <domain: "local", opset_import: ["" : 21, "other" : 1]> Twice (v) => (r) { r = other.Twice (v) }""",
        'ir_version: 10, opset_import: ["" : 21, "local" : 1, "other" : 1]',
    )

    def parts(model):
        graph = model.graph
        branch = graph.node[1].attribute[0].g
        values = [*graph.input, *graph.output, *graph.initializer, graph.value_info[0]]
        return [model, graph, *values, *graph.node, branch, *branch.node, *branch.output]

    for i, part in enumerate([*parts(model), *model.functions, *model.functions[0].node]):
        annotate(part, str(i))
    model.graph.node[1].attribute[0].doc_string = "a branch"
    assert simplify(model, "--passes=none") == model
    after = simplify(model)
    assert after.graph.node[1].attribute[0].doc_string == "a branch"
    for old, new in zip(parts(model), parts(after), strict=True):
        assert (new.doc_string, new.metadata_props) == (old.doc_string, old.metadata_props)
        assert new.SerializeToString().endswith(b"\xc2\x3e\x03new")


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 7), (4, 9), (6, 11), (8, 17), (10, 21), (13, 27)])
def test_versions_are_kept_and_fold(ir_version, opset):
    body = """g (float[1] x) => (float[1] y) {
      a = Constant <value = float[1] {3.0}> ()  b = Neg (a)  y = Add (x, b) }"""
    after = simplify(parse(body, f'ir_version: {ir_version}, opset_import: ["" : {opset}]'))
    onnx.checker.check_model(after, full_check=True)
    assert (after.ir_version, after.opset_import[0].version, count_operators(after)) == (ir_version, opset, {"Add": 1})


def test_ir3_constants_inside_a_loop_body_do_not_become_its_inputs():
    model = parse(
        """g (float[1] x, int64 n, bool c) => (float[1] y) {
             y = Loop (n, c, x) <body = b (int64 i, bool go, float[1] v) => (bool again, float[1] w) {
               k = Constant <value = float[1] {3.0}> ()  m = Neg (k)  w = Add (v, m)  again = Identity (go) }> }""",
        'ir_version: 3, opset_import: ["" : 9]',
    )
    after = simplify(model)
    onnx.checker.check_model(after, full_check=True)
    assert [value.name for value in after.graph.node[0].attribute[0].g.input] == ["i", "go", "v"]
    feed = {"x": np.ones(1, np.float32), "n": np.array(2), "c": np.array(True)}
    assert_same(run(after, feed)[0], np.float32([-5]))


def test_a_newer_opset_passes_through():
    model = parse(
        "g () => (float[1] y) <float[1] w = {2.0}> { y = Neg (w) }", 'ir_version: 14, opset_import: ["" : 40]'
    )
    assert simplify(model) == model


def test_nodes_out_of_order_are_sorted():
    after = simplify(parse("g (float[1] x) => (float[1] y) { y = Exp (b)  b = Abs (a)  a = Neg (x) }"))
    assert [node.op_type for node in after.graph.node] == ["Neg", "Abs", "Exp"]


def test_a_sparse_initializer_stays_sparse():
    model = parse("g (float[4] x) => (float[4] y) { m = Neg (w)  y = Add (x, m) }")
    values, indices = numpy_helper.from_array(np.float32([5]), "w"), numpy_helper.from_array(np.int64([2]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    after = simplify(model)
    assert after.graph.sparse_initializer == model.graph.sparse_initializer
    assert_same(run(after, {"x": np.ones(4, np.float32)})[0], np.float32([1, 1, -4, 1]))


def save_with_data(folder):
    nodes = [helper.make_node("Transpose", ["w"], ["t"]), helper.make_node("MatMul", ["t", "x"], ["p"])]
    nodes.append(helper.make_node("Add", ["p", "v"], ["y"]))
    x, y = (helper.make_tensor_value_info(name, 1, [rows, 64]) for name, rows in [("x", 32), ("y", 64)])
    weights = [numpy_helper.from_array(WEIGHT, "w"), numpy_helper.from_array(np.tile(WEIGHT, (2, 1)), "v")]
    folder.mkdir()
    model = make_model(helper.make_graph(nodes, "g", [x], [y], weights), 21)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="weights.bin")
    return folder / "model.onnx"


@pytest.mark.parametrize("target", ["in/model.onnx", "in/other.onnx", "out.onnx"])
def test_external_data_is_folded_and_stays_external(tmp_path, target):
    source = save_with_data(tmp_path / "in")
    data = (tmp_path / "in/weights.bin").read_bytes()
    assert pleat_opt(source, "-o", tmp_path / target).returncode == 0
    assert (tmp_path / target).stat().st_size < 1000
    assert (tmp_path / "in/weights.bin").read_bytes() == data
    after = onnx.load(tmp_path / target)
    assert count_operators(after) == {"Gemm": 1}
    assert_same(
        run(after, {"x": np.eye(32, 64, dtype=np.float32)})[0][:, :32], WEIGHT.T + np.tile(WEIGHT, (2, 1))[:, :32]
    )


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("location", "absent.bin", "No such file"),
        ("location", "../beside.bin", "not inside the model's folder"),
        ("location", "link.bin", "not inside the model's folder"),
        ("location", "sub/../../beside.bin", "not inside the model's folder"),
        ("location", "up/beside.bin", "not inside the model's folder"),
        ("location", "../in2/weights.bin", "not inside the model's folder"),
        ("location", "up/in2/weights.bin", "not inside the model's folder"),
        ("location", "{folder}/beside.bin", "not inside the model's folder"),
        ("location", "weights.bin\0", "not inside the model's folder"),
        ("location", "pipe", "not a regular file"),
        ("location", ".", "a folder"),
        ("location", "pointer", "Git LFS"),
        ("offset", "99999999", "past the end"),
        ("offset", str(2**63 - 1), "past the end"),
        ("offset", str(2**64), "not a size"),
        ("length", "-1", "not a size"),
        ("length", "12", "needs 8192"),
    ],
)
def test_bad_external_data_is_named(tmp_path, key, value, cause):
    source = save_with_data(tmp_path / "in")
    (tmp_path / "beside.bin").write_bytes(bytes(30000))
    (tmp_path / "in/link.bin").symlink_to("../beside.bin")
    (tmp_path / "in/up").symlink_to("..")
    (tmp_path / "in/pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    os.mkfifo(tmp_path / "in/pipe")
    save_with_data(tmp_path / "in2")
    value = value.format(folder=tmp_path)
    model = onnx.load(source, load_external_data=False)
    next(entry for entry in model.graph.initializer[0].external_data if entry.key == key).value = value
    source.write_bytes(model.SerializeToString())
    done = pleat_opt(source, "-o", tmp_path / "out.onnx")
    assert done.returncode == 1 and cause in done.stderr and '"w"' in done.stderr


def test_the_hugging_face_cache_works_and_its_links_cannot_lead_further(tmp_path):
    save_with_data(tmp_path / "blobs")
    (snapshot := tmp_path / "snapshots/revision/onnx").mkdir(parents=True)
    for name, digest in [("model.onnx", "0a1b"), ("weights.bin", "2c3d")]:
        (tmp_path / "blobs" / name).rename(tmp_path / "blobs" / digest)
        (snapshot / name).symlink_to(f"../../../blobs/{digest}")
    assert pleat_opt(snapshot / "model.onnx", "-o", tmp_path / "out.onnx").returncode == 0
    (tmp_path / "blobs/2c3d").rename(tmp_path / "outside")
    (tmp_path / "blobs/2c3d").symlink_to("../outside")
    assert "not inside the model's folder" in pleat_opt(snapshot / "model.onnx", "-o", tmp_path / "out.onnx").stderr
    assert count_operators(onnx.load(tmp_path / "out.onnx")) == {"Gemm": 1}


def test_a_second_run_keeps_the_order_of_value_info():
    model = parse(
        """g (float[n] x) => (float[n] y) <float[n] a, float[1] k, float[n] b, float[1] w = {2.0}> {
             a = Sin (x)
             k = Constant <value = float[1] {3.0}> ()
             b = Pow (a, k)
             y = Sub (w, b)
           }"""
    )
    once = simplify(model)
    assert {"a", "k", "b"} <= {info.name for info in once.graph.value_info}
    assert simplify(once) == once

"""Models on their way through the .pleat text format, and as Graphviz files."""

import subprocess
import xml.etree.ElementTree as xml

import faithful
import numpy as np
import onnx
import pytest
from harness import ROOT, pleat_opt, run
from onnx import helper, numpy_helper
from test_cases import CASES, make_feeds, read


def convert(source, target, *flags):
    done = pleat_opt(source, "-o", target, *flags)
    assert done.returncode == 0, done.stderr
    return target


def through_text(model, folder, *flags):
    """The model after a trip through text, where the first leg has `flags`. The text must print as it reads."""
    onnx.save(model, folder / "in.onnx")
    text = convert(folder / "in.onnx", folder / "a.pleat", *flags)
    assert convert(text, folder / "b.pleat", "--passes=none").read_bytes() == text.read_bytes()
    return onnx.load(convert(text, folder / "out.onnx", "--passes=none"))


@pytest.mark.parametrize("flags", [("--passes=none",), ()], ids=["as_read", "simplified"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_case_keeps_its_results_and_metadata(case, flags, tmp_path):
    before, rules = read(case)
    after = through_text(before, tmp_path, *flags)
    assert not faithful.broken_promise(before, after)
    feeds = [] if rules["no_run"] else make_feeds(before, rules)
    wanted = faithful.outputs(before, feeds) if feeds else []
    assert not faithful.fault(before, after, feeds, wanted, *((1e-4, 1e-5) if not flags else (0, 0)))


def test_what_the_ir_does_not_hold_survives(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "custom": 1, "local": 1], producer_name: "me", model_version: 3>
        g (float[batch, -1] x, float[2] w = {1, 2}) => (float["2 * batch", ?] y, float[2] z)
          <float[batch, 7] t, float[2] k = {3, 4}> {
          t = custom.Op(x, k, sparse)
          unread, h = LSTM<hidden_size=1>(t, t, t)
          y = local.F<a=2.0>(h)
          z = Identity(w)
        }
        <domain: "local", opset_import: ["": 18]>
        F<a, unused>(p) => (q) { q = LeakyRelu<alpha: float = @a>(p) }
    """)
    graph = model.graph
    graph.node[1].output[0] = ""
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    graph.input.append(helper.make_value_info("m", helper.make_map_type_proto(7, helper.make_tensor_type_proto(1, []))))
    values, indices = numpy_helper.from_array(np.float32([5]), "sparse"), numpy_helper.from_array(np.int64([1]))
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    graph.node[0].attribute.append(helper.make_attribute("many", [values, indices]))
    for tensor in graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    items = [
        model,
        graph,
        *model.functions,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.initializer,
        *graph.value_info,
    ]
    for i, item in enumerate(items):
        item.doc_string = f'line "{i}"\nand 名前'
        item.metadata_props.add(key="a key", value=str(i))
    after = through_text(model, tmp_path, "--passes=none")
    for node in [*graph.node, *model.functions[0].node]:
        if not node.domain:
            node.ClearField("domain")
    assert after == model


def test_external_weights_move_into_the_text(tmp_path):
    model = onnx.load(ROOT / "examples/transformer.onnx")
    feed = {"tokens": np.int64([[1, 2, 3]])}
    wanted = run(model, feed)
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    text = convert(tmp_path / "in.onnx", tmp_path / "model.pleat", "--passes=none")
    (tmp_path / "weights").unlink()
    np.testing.assert_array_equal(run(onnx.load(convert(text, tmp_path / "out.onnx", "--passes=none")), feed), wanted)


def test_a_written_program_becomes_a_model(tmp_path):
    source = tmp_path / "typed.PLEAT"
    source.write_bytes(
        """\ufeffpleat 1
        fn @leaky(%x: Any) defaults(slope=0.5) { return LeakyRelu<alpha=$slope:float>(%x), Softmax<axis=$axis:int>(%x) }
        public fn @main(%größe: f32[n,2]) {
        \t%a, %b = @leaky<axis=1>(%größe)
        \treturn Add(%a, %b) as "sum", %größe as "same"
        }""".replace("\n", "\r\n").encode()
    )
    for passes in ("none", "default"):
        model = onnx.load(convert(source, tmp_path / "out.onnx", f"--passes={passes}"))
        total, same = faithful.session(model).run(["sum", "same"], {"größe": np.float32([[-2, -2]])})
        assert (total.tolist(), same.tolist(), len(model.functions)) == ([[-0.5, -0.5]], [[-2, -2]], passes == "none")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return Neg(%y)", "in.pleat:3:14: %y is not defined"),
        ("return pleat::shape_of(%x)", "ONNX has no operator like"),
    ],
)
def test_a_program_that_cannot_be_converted_leaves_no_file(tmp_path, body, cause):
    (tmp_path / "in.pleat").write_text(f"pleat 1\npublic fn @main(%x: f32[n]) {{\n  {body}\n}}\n")
    done = pleat_opt(tmp_path / "in.pleat", "-o", tmp_path / "out.onnx")
    assert done.returncode == 1 and cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.pleat"]


def test_graphviz_draws_names_as_they_are(tmp_path):
    names = ['a"]; evil [label="', "<b>&amp;</b>", "back\\Nslash\\", "名前"]
    inputs = [helper.make_tensor_value_info(name, 1, ["n"]) for name in names]
    graph = helper.make_graph([helper.make_node("Sum", names, ["y"])], "g", inputs, [onnx.ValueInfoProto(name="y")])
    onnx.save(helper.make_model(graph), tmp_path / "in.onnx")
    picture = xml.fromstring(
        subprocess.check_output(["dot", "-Tsvg", convert(tmp_path / "in.onnx", tmp_path / "g.dot")])
    )
    boxes = [[text.text for text in node.findall("{*}text")] for node in picture.findall(".//{*}g[@class='node']")]
    shown = [name.replace("\\", "\\\\").replace('"', '\\"') for name in names]
    assert sorted(boxes) == sorted([title, "f32[n]"] for title in [*shown, "Sum", "return"])


def test_an_unread_output_keeps_its_name(tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[4] x, int64[1] k) => (float[?] y) { y, places = TopK(x, k) }""")
    assert through_text(model, tmp_path).graph.node[0].output == ["y", "places"]

"""Writes the inputs that the fuzzers start from. usage: seeds.py FOLDER [--all], with tests/oracle on PYTHONPATH

They are made from the project's tests and docs. --all adds calls from ONNX's operator tests, and each model as text.
"""

import io
import re
import sys
from pathlib import Path

import numpy as np
import onnx
from harness import ROOT, pleat_opt
from node_tests import model_of, sample_calls
from onnx import helper, numpy_helper
from random_graphs import random_case
from rule_check import Graph
from test_rules import CASES

LARGEST = 4096
WEIGHTS = np.arange(64, dtype=np.float32)


def rare_fields():
    """A model with the parts of the format that the other seeds lack."""
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "other": 1]>
        g (float[4] x, map(int64, float[]) m, optional(seq(float[n])) o) => (float[4] y) <float[4] a> {
          a = Add (far, sparse)  b = Neg (far)  y = other.Op (a, b, x, m, o) }""")
    graph = model.graph
    far = graph.initializer.add(name="far", data_type=1, dims=[4], data_location=1)
    for key, value in [("location", "weights.bin"), ("offset", "16"), ("length", "16")]:
        far.external_data.add(key=key, value=value)
    values, indices = numpy_helper.from_array(np.float32([5]), "sparse"), numpy_helper.from_array(np.int64([2]))
    sparse = helper.make_sparse_tensor(values, indices, [4])
    graph.sparse_initializer.append(sparse)
    inner = onnx.parser.parse_graph("inner (float[4] v) => (float[4] w) { w = Mul (v, x) }")
    kinds = {"t": far, "ts": [far], "gs": [inner, inner], "s": sparse, "tp": graph.input[2].type, "fs": [0.5]}
    graph.node[2].attribute.extend(helper.make_attribute(*item) for item in kinds.items())
    graph.node[1].device_configurations.add(configuration_id="c")
    graph.quantization_annotation.add(tensor_name="a").quant_parameter_tensor_names.add(key="SCALE", value="far")
    for part in (model, graph, graph.node[0], graph.input[0], far):
        part.doc_string = "about"
        part.metadata_props.add(key="key", value="value")
    yield model
    model.training_info.add(initialization=inner, algorithm=inner)
    yield model


def models(everything):
    for path in sorted((ROOT / "tests/oracle/cases").glob("*.onnxtxt")):
        yield onnx.parser.parse_model(path.read_text())
    for _, _, build, opsets, _, _ in CASES:
        graph = Graph(0, opsets)
        yield graph.model(build(graph))
    yield from (random_case(seed)[0] for seed in range(20))
    yield from rare_fields()
    for calls in sample_calls().values() if everything else []:
        small = [model for call in calls if (model := model_of([call])).ByteSize() < LARGEST // 2]
        yield from small[:: len(small) // 2 + 1]


def programs():
    """The raw strings of the C++ tests that hold functions, the programs in the docs, and some that no model gives."""
    yield b"""pleat 1
        module !1
        fn @second(%t: Any) { return %t[1] }
        public impure fn @main(%x: f32[4]) {
          %a = Split<num_outputs=2>(f32[2]{1,2})#2
          %b = unchecked a::B^2<v=opaque "\\x18\\x01">(%x, f32[99]{all 1})#2 !1
          %c = unchecked %a[1]
          %d = f32[]{unavailable} !2
          return Concat<axis=0>(%c, @second(%a), %b[0]), %d as "d" !1
        }
        !1 = {raw="\\xf8\\x01\\x01", type="f32[n]", doc="about", ir_version="9"}
        !2 = {tensor="\\x10\\x63"}"""
    for path in sorted([*ROOT.glob("tests/unit/*.cpp"), *ROOT.glob("examples/*.cpp"), *ROOT.glob("docs/*.md")]):
        source = path.read_text()
        texts = re.findall(r'R"\((.*?)\)"(?=[,;)])', source, re.DOTALL) + re.findall(
            r'"((?:public )?fn @[^"]*})"', source
        )
        for text in texts + re.findall(r"```pleat\n(.*?)```", source, re.DOTALL):
            if re.search("(fn|kernel) @", text):
                yield (text if text.startswith("pleat 1") else "pleat 1\n" + text).encode()


def arrays():
    for i, dtype in enumerate(["?", "i1", "<u2", ">i4", "<i8", "<f2", "<f4", ">f8", "<c8", ">c16", "S3", "<U2", ">U1"]):
        for shape in [(), (0, 2), (2, 3)]:
            file = io.BytesIO()
            array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype, order="CF"[i % 2])
            np.lib.format.write_array(file, array, (i % 3 + 1, 0))
            yield file.getvalue()


def write(folder, inputs):
    folder.mkdir(parents=True, exist_ok=True)
    for i, content in enumerate(inputs):
        if len(content) <= LARGEST:
            (folder / str(i)).write_bytes(content)


def main(folder, everything):
    write(folder / "onnx", (model.SerializeToString() for model in models(everything)))
    (folder / "weights.bin").write_bytes(WEIGHTS.tobytes())
    texts = list(programs())
    for path in sorted((folder / "onnx").iterdir()) if everything else []:
        if pleat_opt(path, "-o", folder / "last.pleat", "--passes=none").returncode == 0:
            texts.append((folder / "last.pleat").read_bytes())
    write(folder / "text", texts)
    write(folder / "npy", arrays())


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--all" in sys.argv)

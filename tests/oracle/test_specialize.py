"""The options that change a model's inputs and outputs, and the inlining of its local functions."""

import faithful
import numpy as np
import onnx
import pytest
from harness import assert_same, count_operators, pleat_opt, run, simplify
from onnx import numpy_helper
from test_cases import CASES, make_feeds, pairs, read
from test_command import error_of

MODEL = """
    <ir_version: 10, opset_import: ["": 18]>
    g (float[batch, length] x, float[length] scale, float[1] bias = {3}) => (float[batch, length] y, int64[2] size) {
      twice = Add(scale, scale)
      scaled = Mul(x, twice)
      minus = Neg(bias)
      y = Add(scaled, minus)
      size = Shape(x)
    }"""
FEED = {"x": np.float32([[1, 2, 3]]), "scale": np.float32([4, 5, 6])}
WANTED = run(onnx.parser.parse_model(MODEL), FEED)


def shapes(values):
    return {v.name: [dim.dim_param or dim.dim_value for dim in v.type.tensor_type.shape.dim] for v in values}


def assert_runs_as_before(model):
    onnx.checker.check_model(model, full_check=True)
    for got, want in zip(
        run(model, {v.name: FEED[v.name] for v in model.graph.input if v.name in FEED}), WANTED, strict=True
    ):
        assert_same(got, want)


@pytest.mark.parametrize("flags", [["--dim", "batch=1", "--dim=length=3"], ["--dim", "batch=1,length=3"]])
def test_dims_are_fixed_in_inputs_and_outputs(flags):
    after = simplify(MODEL, *flags)
    assert shapes([*after.graph.input, *after.graph.output]) == {
        "x": [1, 3],
        "scale": [3],
        "bias": [1],
        "y": [1, 3],
        "size": [2],
    }
    assert "Shape" not in count_operators(after)
    assert_runs_as_before(after)


@pytest.mark.parametrize("name", ["a=b.npy", "scale.pb"])
def test_a_bound_input_leaves_the_signature_and_fixes_its_dims(tmp_path, name):
    path = tmp_path / name
    np.save(path, FEED["scale"]) if path.suffix == ".npy" else onnx.save_tensor(
        numpy_helper.from_array(FEED["scale"]), path
    )
    after = simplify(MODEL, "--bind", f"scale={path}")
    assert shapes(after.graph.input) == {"x": ["batch", 3], "bias": [1]}
    assert shapes(after.graph.output)["y"] == ["batch", 3]
    assert count_operators(after)["Add"] == 1
    assert_runs_as_before(after)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "<u2", ">i4", "<i8", ">u8", "<f2", ">f4", "<f8", ">c8", "<c16", "<U4", ">U4", "S4"]
)
def test_npy_files_of_every_type_and_layout(tmp_path, dtype, order):
    array = np.asarray((np.arange(24).reshape(2, 3, 4) * 5).astype(dtype), order=order)
    if "U" in dtype:
        array[0, 0, :2] = ["", "é名😀"]
    plain = np.ascontiguousarray(
        array.astype(str).astype(object) if array.dtype.kind in "SU" else array.astype(array.dtype.newbyteorder("="))
    )
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, array, (1, 0) if order == "C" else (3, 0))
    name = onnx.TensorProto.DataType.Name(numpy_helper.from_array(plain).data_type).lower()
    model = f'<ir_version: 10, opset_import: ["": 18]> g ({name}[2,n,4] x) => ({name}[2,n,4] y) {{ y = Identity(x) }}'
    (constant,) = simplify(model, f"--bind=x={tmp_path / 'x.npy'}").graph.initializer
    assert_same(numpy_helper.to_array(constant), plain)


def test_defaults_are_frozen_only_on_request():
    assert "Neg" in count_operators(simplify(MODEL))
    after = simplify(MODEL, "--freeze-defaults")
    assert "Neg" not in count_operators(after) and list(shapes(after.graph.input)) == ["x", "scale"]
    assert_runs_as_before(after)


@pytest.mark.parametrize("count", [2, 20])
def test_many_defaults_are_mentioned(tmp_path, count):
    names = [f"w{i}" for i in range(count)]
    inputs = ", ".join(f"float[1] {name} = {{1}}" for name in names)
    text = f'<ir_version: 10, opset_import: ["": 18]> g ({inputs}) => (float[1] y) {{ y = Sum({", ".join(names)}) }}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    arguments = [tmp_path / "in.onnx", "-o", tmp_path / "out.onnx"]
    assert ("--freeze-defaults" in pleat_opt(*arguments).stdout) == (count == 20)
    assert "--freeze-defaults" not in pleat_opt(*arguments, "--freeze-defaults").stdout


def test_outputs_are_chosen_among_results_and_inner_values():
    after = simplify(MODEL, "--outputs", "size,twice")
    onnx.checker.check_model(after, full_check=True)
    assert shapes(after.graph.output) == {"size": [2], "twice": ["length"]}
    assert count_operators(after) == {"Shape": 1, "Add": 1}
    assert [result.tolist() for result in run(after, FEED)] == [[1, 3], [8, 10, 12]]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--dim=bach=1", 'no symbol "bach"; there are "batch", "length"'),
        ("--dim=batch", "NAME=SIZE"),
        ("--dim=batch=1.5", "NAME=SIZE"),
        ("--dim=batch=-1", "cannot have"),
        ("--dim=batch=1,batch=2", "given twice"),
        ("--bind=scael={}/three.npy", 'no parameter "scael"; there are "x", "scale", "bias"'),
        ("--bind=scale", "NAME=FILE"),
        ("--bind=scale={}/missing.npy", "No such file"),
        ("--bind=scale={}/cut.npy", "does not have the size"),
        ("--bind=scale={}/objects.npy", "elements are not"),
        ("--bind=scale={}/in.onnx", "neither a .npy nor a .pb"),
        ("--bind=scale={}/double.npy", "f64[3]"),
        ("--dim=length=4 --bind=scale={}/three.npy", "f32[4]"),
        ("--outputs=z", 'no value "z"; there are "y", "size"'),
        ("--outputs=y,y", "given twice"),
    ],
)
def test_a_wrong_request_gets_one_line_and_no_file(tmp_path, flags, cause):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "in.onnx")
    for name, array in [("three", FEED["scale"]), ("double", np.zeros(3)), ("objects", np.array([None]))]:
        np.save(tmp_path / name, array)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "three.npy").read_bytes()[:-1])
    assert cause in error_of(
        pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags.format(tmp_path).split())
    )
    assert not (tmp_path / "out.onnx").exists()


def test_a_size_on_which_the_model_cannot_run_is_refused(tmp_path):
    text = '<ir_version: 10, opset_import: ["": 18]> g (float[n] x, float[3] w) => (float[3] y) { y = Add(x, w) }'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    assert 'cannot run: Add "y"' in error_of(pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--dim=n=2"))


@pytest.mark.parametrize(
    "case",
    [
        "attribute_default_and_absent",
        "attribute_refs_nested",
        "dim_names_are_per_call",
        "omitted_optional_inputs",
        "overloads",
    ],
)
def test_local_functions_are_inlined(case):
    before, rules = read(next(path for path in CASES if path.stem == f"function__{case}"))
    feeds = [] if rules["no_run"] else make_feeds(before, rules)
    after = simplify(before, "--passes=inline")
    assert before.functions and not after.functions
    assert not faithful.fault(before, after, feeds, faithful.outputs(before, feeds), 0, 0)
    assert all(count_operators(after)[op] >= int(least) for op, least in pairs(rules["keeps"]).items())

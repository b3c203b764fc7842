"""Runs pleat-opt on small models and compares what it writes with onnxruntime. PLEAT_OPT names the command."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from faithful import count_operators, fault, session
from faithful import outputs as run_all
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
PLEAT_OPT = os.environ.get("PLEAT_OPT", str(ROOT / "build/pleat-opt"))


def pleat_opt(*arguments, **options):
    """Runs the command and returns the finished process."""
    command = [PLEAT_OPT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)


def simplify(model, *flags):
    """The model that pleat-opt writes for `model`, which may be ONNX text."""
    if isinstance(model, str):
        model = onnx.parser.parse_model(model)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        path.write_bytes(model.SerializeToString())
        done = pleat_opt(path, "-o", path, *flags)
        assert done.returncode == 0, done.stderr
        return onnx.load(path)


def run(model, feed=None):
    """The outputs of onnxruntime with its optimizations off."""
    return session(model).run(None, feed or {})


def simplified_operators(model, *feeds, flags=(), rtol=0.0, atol=0.0):
    """The operators that pleat-opt leaves of `model`, which may be ONNX text. The results must stay on all feeds."""
    before = onnx.parser.parse_model(model) if isinstance(model, str) else model
    after = simplify(before, *flags)
    assert not fault(before, after, list(feeds), run_all(before, list(feeds)), rtol, atol)
    return count_operators(after)


def assert_same(got, want, rtol=0.0, atol=0.0):
    """Same type, shape and values. Without a tolerance the sign of zero counts too."""
    got, want = np.asarray(got), np.asarray(want)
    if want.dtype.kind in "OU":
        assert (got.shape, got.tolist()) == (want.shape, want.tolist())
        return
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype.kind in "iub":
        np.testing.assert_array_equal(got, want)
        return
    wide = np.complex128 if want.dtype.kind == "c" else np.float64
    got, want = got.astype(wide), want.astype(wide)
    np.testing.assert_allclose(got, want, rtol, atol, equal_nan=True)
    if rtol == atol == 0 and wide is np.float64:
        np.testing.assert_array_equal(np.signbit(got) & ~np.isnan(got), np.signbit(want) & ~np.isnan(want))


def make_model(graph, opset):
    """A model of one graph, in the newest IR version that onnxruntime reads."""
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=13)


def one_node(op, inputs, opset, outputs=1, dynamic=(), symbolic=False, **attributes):
    """A model of one call. `inputs` are arrays, or None where omitted; all are constants but those in `dynamic`.

    The outputs are `out0`, `out1`, ... and declare no type. With `symbolic`, each dim of an input is a name.
    """
    names = ["" if value is None else f"in{i}" for i, value in enumerate(inputs)]
    graph = helper.make_graph([], "one_node", [], [onnx.ValueInfoProto(name=f"out{i}") for i in range(outputs)])
    graph.node.append(helper.make_node(op, names, [output.name for output in graph.output], **attributes))
    for i, value in enumerate(inputs):
        if value is None:
            continue
        tensor = numpy_helper.from_array(np.asarray(value), names[i])
        if i in dynamic:
            dims = [f"d{i}_{axis}" for axis in range(len(tensor.dims))] if symbolic else tensor.dims
            graph.input.append(helper.make_tensor_value_info(names[i], tensor.data_type, dims))
        else:
            graph.initializer.append(tensor)
    return make_model(graph, opset)


def fold(op, inputs, opset, outputs=1, **attributes):
    """The arrays that one call on constants folds to, or None if pleat leaves the call."""
    after = simplify(one_node(op, inputs, opset, outputs, **attributes), "--fold-all")
    if after.graph.node:
        return None
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in after.graph.initializer}
    return [values[output.name] for output in after.graph.output]


def assert_folds(op, inputs, opset, outputs=1, rtol=0.0, atol=0.0, **attributes):
    """One call on constants folds to what onnxruntime computes."""
    got = fold(op, inputs, opset, outputs, **attributes)
    assert got is not None, f"{op} was not folded"
    for result, want in zip(got, run(one_node(op, inputs, opset, outputs, **attributes)), strict=True):
        assert_same(result, want, rtol, atol)


def assert_declines(op, inputs, opset, outputs=1, **attributes):
    """One call on constants is left as it is."""
    assert fold(op, inputs, opset, outputs, **attributes) is None, f"{op} was folded"


def inferred_shapes(op, inputs, opset, outputs=1, dynamic=(0,), symbolic=True, **attributes):
    """What pleat infers for each result when the inputs in `dynamic` are not constant.

    A shape is a list of sizes, names (`d0_1` is axis 1 of input 0) and None; or None if even the rank is unknown.
    Each is checked against the real result in onnxruntime before it is returned.
    """
    model = one_node(op, inputs, opset, outputs, dynamic, symbolic, **attributes)
    feed = {f"in{i}": np.asarray(inputs[i]) for i in dynamic}
    real = run(model, feed)
    # Only the values inside a graph get value_info, so an unknown operator reads the results.
    results = [output.name for output in model.graph.output]
    model.graph.node.append(helper.make_node("Sink", results, ["sunk"], domain="test"))
    model.opset_import.append(helper.make_opsetid("test", 1))
    del model.graph.output[:]
    model.graph.output.add(name="sunk")
    types = {info.name: info.type.tensor_type for info in simplify(model, "--passes=dce").graph.value_info}
    sizes = {f"d{i}_{axis}": size for i in dynamic for axis, size in enumerate(np.shape(inputs[i]))}
    shapes = []
    for name, array in zip(results, real, strict=True):
        assert name in types, f"{op}: no element type was inferred"
        assert helper.tensor_dtype_to_np_dtype(types[name].elem_type) == array.dtype
        dims = [getattr(dim, kind) if (kind := dim.WhichOneof("value")) else None for dim in types[name].shape.dim]
        dims = [None if str(dim).startswith("?") else dim for dim in dims]
        shapes.append(dims if types[name].HasField("shape") else None)
        if shapes[-1] is not None:
            claimed = [
                size if dim is None else sizes.get(dim, dim) for dim, size in zip(dims, array.shape, strict=True)
            ]
            assert claimed == list(array.shape), f"{op}: inferred {dims} for {array.shape}"
    return shapes

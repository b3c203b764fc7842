"""The types that pleat infers for ONNX's operator tests, against those of their real outputs."""

import re

import pytest
from harness import count_operators, simplify
from node_tests import node_tests
from onnx import helper

# The values of floating-point operands decide the shapes of their results.
SHAPED_BY_FLOATS = {"OneHot", "Range", "Resize", "Upsample"}
# Only running them gives the shapes of their results.
SHAPED_BY_DATA = {
    *("Compress", "ImageDecoder", "Loop", "NonMaxSuppression", "NonZero"),
    *("StringNormalizer", "StringSplit", "Unique"),
}
# These compute a size from floats, which are not tracked; hold a Scan; or are a constant, which gets no value_info.
# onnxruntime gives the inverse of a one-sided DFT another shape than the specification does.
LEFT_OPEN = re.compile("(affine_grid|window|linear_attention).*_expanded|test_scan|test_constant$|irfft")


def shaping_inputs(test):
    """The positions of the inputs that hold integers, or floats that decide a shape."""
    floats_too = count_operators(test.model).keys() & SHAPED_BY_FLOATS
    return [i for i, value in enumerate(test.inputs) if value is not None and (floats_too or value.dtype.kind in "iu")]


def name_dims(model, test):
    """Gives each axis of each tensor input a name of its own, and returns the sizes by name."""
    arrays = {value.name: array for value, array in zip(test.model.graph.input, test.inputs, strict=True)}
    sizes = {}
    for i, value in enumerate(model.graph.input):
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            dim.dim_param = f"d{i}_{axis}"
            sizes[dim.dim_param] = arrays[value.name].shape[axis]
    return sizes


def inferred_types(model):
    """The tensor type of each output, or None. Only inner values get value_info, so an unknown operator reads them."""
    results = [output.name for output in model.graph.output]
    model.graph.node.append(helper.make_node("Sink", results, ["sunk"], domain="test"))
    model.opset_import.append(helper.make_opsetid("test", 1))
    del model.graph.output[:], model.graph.value_info[:]
    model.graph.output.add(name="sunk")
    # value_info is left out where it would make the file much larger.
    model.doc_string = " " * 20 * model.ByteSize()
    types = {info.name: info.type.tensor_type for info in simplify(model, "--passes=dce").graph.value_info}
    return [types.get(name) for name in results]


def verdict(inferred, real, sizes):
    if inferred is None:
        return "incomplete"
    if helper.tensor_dtype_to_np_dtype(inferred.elem_type) != real.dtype:
        return "wrong"
    if not inferred.HasField("shape"):
        return "incomplete"
    dims = [dim.dim_value if dim.HasField("dim_value") else sizes.get(dim.dim_param) for dim in inferred.shape.dim]
    if len(dims) != real.ndim or any(dim not in (None, size) for dim, size in zip(dims, real.shape, strict=True)):
        return "wrong"
    return "incomplete" if None in dims else "complete"


def verdicts(test, model, sizes):
    pairs = zip(inferred_types(model), test.outputs, strict=True)
    return {verdict(inferred, real, sizes) for inferred, real in pairs if real is not None}


def test_static_dims_give_complete_types():
    faults = {}
    for test in node_tests():
        found = verdicts(test, test.with_constants(shaping_inputs(test)), {}) - {"complete"}
        if (
            count_operators(test.model).keys() & SHAPED_BY_DATA
            or not test.has_only_tensors()
            or LEFT_OPEN.search(test.name)
        ):
            found -= {"incomplete"}
        if found:
            faults[test.name] = found
    assert not faults, str(faults)


@pytest.mark.parametrize("constant_shapes", [False, True])
def test_symbolic_dims_are_never_wrong(constant_shapes):
    found = {}
    for test in node_tests():
        constants = shaping_inputs(test) if constant_shapes else []
        if constants or not constant_shapes:
            model = test.with_constants(constants)
            found[test.name] = verdicts(test, model, name_dims(model, test))
    assert [name for name, all_found in found.items() if "wrong" in all_found] == []
    assert sum(all_found == {"complete"} for all_found in found.values()) > len(found) / 4

"""Every operator at the older opsets, against onnxruntime, on random variants of ONNX's operator tests.

PLEAT_SEED picks other variants.
"""

import os
import random
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context

import numpy as np
import onnx
import pytest
from harness import assert_declines, assert_same, run, simplify
from node_tests import model_of, sample_calls
from onnx import numpy_helper

SEED = os.environ.get("PLEAT_SEED", "1")
CALLS_PER_OPERATOR = 16
EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1e-30, 20.0, -100.0, np.inf, -np.inf, np.nan]
# Their floating-point operands after the first are sizes, scales or places, which stay as they are.
STEERED = {"MaxRoiPool", "OneHot", "Range", "Resize", "RoiAlign", "Upsample"}
# onnxruntime gives 1 for Erf of NaN, and lets a slope that is not finite spoil the elements that PRelu only copies.
FINITE_ONLY = {"Erf", "PRelu"}
MAY_STAY = {"GRU", "LSTM", "Loop", "QLinearConv", "QLinearMatMul", "RNN", "Scan"}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def schema_at(op, opset):
    return onnx.defs.get_schema(op, opset) if onnx.defs.has(op, opset) else None


def moved_to(call, opset):
    """The call as of `opset`: operands that were attributes then become such, and newer arguments are left out."""
    new, old = schema_at(call.op, call.opset), schema_at(call.op, opset)
    attributes = {name: value for name, value in call.attributes.items() if name in old.attributes}
    operands = list(call.operands)
    if len(old.inputs) < len(new.inputs):
        named = {formal.name: value for formal, value in zip(new.inputs, operands, strict=False) if value is not None}
        operands = [operands[0], *(named.get(formal.name) for formal in old.inputs[1:])]
        for name, value in named.items():
            name = {"K": "k", "constant_value": "value"}.get(name, name)
            if name in old.attributes:
                kind = old.attributes[name].type.name
                values = value.astype(float if "FLOAT" in kind else int).ravel().tolist()
                attributes[name] = values if kind.endswith("S") else values[0]
    if call.op == "Resize" and opset == 11:
        operands = [np.float32([]) if value is None else value for value in operands]
    if call.op == "GridSample" and attributes.get("mode") in (b"linear", b"cubic"):
        attributes["mode"] = b"bi" + attributes["mode"]
    return replace(
        call, opset=opset, operands=operands, attributes=attributes, results=min(call.results, old.max_output)
    )


def with_other_attribute(call, rng):
    """One attribute gets a value from another test, or one near its own."""
    declared = schema_at(call.op, call.opset).attributes
    if not declared:
        return call
    name = rng.choice(sorted(declared))
    value = rng.choice(sample_calls()[call.op]).attributes.get(name)
    if name.endswith(("size", "group")):
        value = rng.randint(1, 3)
    elif declared[name].type.name == "INT" and name != "to":
        value = rng.choice([0, 1, (value or 0) + rng.choice([-1, 1])])
    elif declared[name].type.name == "FLOAT":
        value = rng.choice([0.25, 0.7, 1.5])
    elif name in ("dilations", "pads", "strides") and value:
        value = [rng.randint(1, 3) - (name == "pads") for _ in value]
    return call if value is None else replace(call, attributes={**call.attributes, name: value})


def with_other_operands(call, rng):
    """Equal sizes stay equal. Integers keep their values, which may be indices; floats get new ones."""
    sizes = {size: rng.choice([size, size, rng.randint(1, 7)]) for size in range(2, 33)}
    numbers = np.random.default_rng(rng.getrandbits(32))
    edges = rng.choice([None, EDGES[:-3], None if call.op in FINITE_ONLY else EDGES])
    operands = []
    for i, value in enumerate(call.operands):
        is_list = value is not None and value.dtype == np.int64 and value.ndim < 2
        if value is not None and not is_list and not (call.op in STEERED and (i > 0 or value.ndim == 0)):
            value = np.resize(value, [sizes.get(size, size) for size in value.shape])
            if value.dtype.kind == "f":
                fresh = numbers.normal(size=value.shape)
                fresh = abs(fresh) if (value >= 0).all() and rng.random() < 0.7 else fresh
                if edges:
                    fresh = np.where(numbers.random(value.shape) < 0.2, numbers.choice(edges, value.shape), fresh)
                value = np.asarray(fresh).astype(value.dtype)
        operands.append(value)
    return replace(call, operands=operands)


def runtime_results(call):
    """What onnxruntime computes; None if ONNX's checks or onnxruntime refuse the call."""
    model = model_of([call])
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        return run(model)
    except Exception:
        return None


@cache
def worker():
    return ProcessPoolExecutor(1, get_context("spawn"))


def guarded_results(call):
    """`runtime_results` in another process, because some invalid calls crash onnxruntime."""
    try:
        return worker().submit(runtime_results, call).result()
    except BrokenProcessPool:
        worker.cache_clear()
        return None


def runnable_variants(op, opset):
    rng = random.Random(f"{SEED} {op} {opset}")
    samples = [moved_to(call, opset) for call in sample_calls()[op]]
    runnable = [(call, results) for call in samples if (results := guarded_results(call))]
    yield from runnable
    for i in range(CALLS_PER_OPERATOR if runnable else 0):
        call = rng.choice(runnable)[0]
        call = with_other_operands(with_other_attribute(call, rng) if i % 2 == 1 else call, rng)
        if results := guarded_results(call):
            yield call, results


def assert_close(got, want):
    """Sums may cancel, so the tolerance follows the largest result."""
    if want.dtype.kind != "f":
        return assert_same(got, want)
    rtol = 4e-3 if want.dtype == np.float16 else 1e-3
    assert_same(got, want, rtol, rtol / 100 * float(np.abs(want[np.isfinite(want)]).max(initial=1)))


@pytest.mark.parametrize("opset", [7, 9, 11, 13, 17])
def test_folds_agree_with_onnxruntime(opset):
    ops = [op for op, calls in sample_calls().items() if not calls[0].domain and schema_at(op, opset)]
    cases = [case for op in ops for case in runnable_variants(op, opset)]
    after = simplify(model_of([call for call, _ in cases]), "--fold-all")
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in after.graph.initializer}
    for node in after.graph.node:
        if node.op_type == "Identity" and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]]

    folded, wrong = set(), []
    for i, (call, results) in enumerate(cases):
        for k, want in enumerate(results):
            if (got := values.get(f"c{i}_out{k}")) is not None:
                folded.add(call.op)
                try:
                    assert_close(got, want)
                except AssertionError as error:
                    wrong.append(f"{call.op} {call.attributes}, result {k}: {error}\n{call.operands}")
    assert not wrong, "\n\n".join(wrong)
    assert {call.op for call, _ in cases} - folded <= MAY_STAY
    assert len(folded) > 0.8 * len(ops)


def test_instance_normalization_with_an_infinite_scale():
    assert_declines("InstanceNormalization", [np.float32([[[1, 2, 4]]]), np.float32([np.inf]), np.float32([0])], 13)


@pytest.mark.parametrize("attributes", [{"output_padding": [1]}, {"output_shape": [5]}])
def test_conv_transpose_lengthened_by_a_stride(attributes):
    assert_declines("ConvTranspose", [np.float32([[[1, 2, 4]]]), np.float32([[[1, 3]]])], 13, **attributes)

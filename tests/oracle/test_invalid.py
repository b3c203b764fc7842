"""Calls from ONNX's operator tests with damaged operands and attributes must not crash or hang pleat-opt.

PLEAT_SEED picks other mutations.
"""

import os
import random
from collections import defaultdict
from dataclasses import replace

import ml_dtypes as ml
import numpy as np
import onnx
import pytest
from harness import assert_declines, count_operators, pleat_opt, simplify
from node_tests import model_of, sample_calls
from onnx import AttributeProto, helper

SEED = os.environ.get("PLEAT_SEED", "1")
CALLS_PER_OPERATOR = 150
DTYPES = [np.float32, np.float64, np.float16, np.int64, np.int32, np.uint64, np.uint8, np.int8, np.bool_]
DTYPES += [np.complex64, object, ml.bfloat16, ml.float8_e4m3fn, ml.float8_e8m0fnu, ml.int4]
# As a size, each is either small or refused, so that folding without a budget ends.
INTEGERS = [0, 0, 1, -1, 2, -2, 3, 7, -9, 2**62, 2**63 - 1, -(2**63)]
LARGE_SIZES = [2**16, 2**31 - 1, -(2**31), 2**32, 2**47]
FLOATS = [0.0, -0.0, 0.5, -1.0, 1e-40, 3e38, -3e38, np.inf, -np.inf, np.nan]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Mutator:
    def __init__(self, seed, integers):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.integers = integers

    def mutated(self, call):
        call = replace(call, operands=list(call.operands), attributes=dict(call.attributes))
        changes = [self.change_operand] * 4 + [self.change_attribute] * 3 + [self.change_size, self.change_types]
        for _ in range(self.pick([1, 1, 2, 3])):
            self.pick([*changes, self.change_arity])(call)
        return call

    def change_operand(self, call):
        if given := [i for i, value in enumerate(call.operands) if value is not None]:
            i = self.pick(given)
            change = self.pick([self.reshaped, self.with_extremes, self.with_extremes, self.retyped])
            call.operands[i] = change(call.operands[i])

    def change_size(self, call):
        """Changes one size wherever it occurs, so that the shapes may still fit together."""
        sizes = [size for value in call.operands if value is not None for size in value.shape]
        change = {self.pick(sizes or [1]): self.pick([0, 0, 1, 2])}
        for i, value in enumerate(call.operands):
            if value is not None:
                call.operands[i] = self.resized(value, [change.get(size, size) for size in value.shape])

    def change_types(self, call):
        dtype = self.pick(DTYPES)
        for i, value in reversed(list(enumerate(call.operands))):
            if value is not None and call.operands[0] is not None and value.dtype == call.operands[0].dtype:
                call.operands[i] = self.retyped(value, dtype)

    def change_arity(self, call):
        if self.random.random() < 0.3 or not call.operands:
            call.results = self.pick([1, 2, 3, 5])
            return
        i = self.random.randrange(len(call.operands))
        call.operands[i : i + 1] = self.pick([[], [None], [call.operands[i]] * 2])

    def change_attribute(self, call):
        declared = onnx.defs.get_schema(call.op, call.opset, call.domain).attributes
        if not declared:
            return self.change_operand(call)
        name = self.pick(sorted(declared))
        old = call.attributes.pop(name, None)
        kind = self.pick([int(declared[name].type)] * 8 + [AttributeProto.INT, None])
        if kind == AttributeProto.INT:
            call.attributes[name] = self.pick(self.integers)
        elif kind == AttributeProto.FLOAT:
            call.attributes[name] = self.pick(FLOATS)
        elif kind == AttributeProto.INTS:
            values = np.int64(old if isinstance(old, list) else [1] * self.pick([1, 2, 4]))
            call.attributes[name] = self.pick([self.with_extremes] * 3 + [self.reshaped])(values).ravel().tolist()
        elif kind == AttributeProto.STRING:
            seen = [other.attributes.get(name, b"") for other in sample_calls()[call.op]]
            call.attributes[name] = bytes(self.pick([self.pick(seen), self.shuffled(self.pick(seen)), b"\xff"]))
        elif isinstance(old, list):
            call.attributes[name] = self.pick([old[1:], old * 2])

    def shuffled(self, text):
        return self.random.sample(text, len(text))

    def reshaped(self, value):
        shape = list(value.shape)
        axis = self.random.randrange(len(shape) + 1)
        shape[axis : axis + self.pick([0, 1, 1, 9])] = self.pick([[], [0], [1], [2], [5]])
        return self.resized(value, shape)

    def resized(self, value, shape):
        return np.resize(value if value.size else self.retyped(np.ones(1), value.dtype), shape)

    def with_extremes(self, value):
        value = value.copy()
        if value.size and value.dtype != object:
            extreme = np.array(self.pick(self.integers if value.dtype.kind in "iu" else FLOATS)).astype(value.dtype)
            value.flat[self.pick([self.random.randrange(value.size), slice(None)])] = extreme
        return value

    def retyped(self, value, dtype=None):
        dtype = np.dtype(dtype or self.pick(DTYPES))
        if dtype.kind == "O":
            return np.full(value.shape, self.pick(["", "1", "a b"]), object)
        return (np.ones(value.shape) if value.dtype.kind in "Oc" else value.astype(np.float64)).astype(dtype)

    def hide_operands(self, graph):
        """Turns some initializers into inputs, of which more or less is known."""
        for i in reversed(range(len(graph.initializer))):
            if self.random.random() < 0.4:
                tensor = graph.initializer.pop(i)
                dims = [self.pick([size, size, "n", None, abs(self.pick(self.integers) // 2)]) for size in tensor.dims]
                dtype = self.pick([tensor.data_type] * 5 + [0])
                graph.input.append(helper.make_tensor_value_info(tensor.name, dtype, self.pick([dims, dims, None])))


def mutated_batches(mutator):
    """Lists of calls of one domain and opset. Some are moved to an older or newer opset."""
    batches = defaultdict(list)
    for calls in sample_calls().values():
        for _ in range(CALLS_PER_OPERATOR):
            call = mutator.mutated(mutator.pick(calls))
            if not call.domain and mutator.random.random() < 0.2:
                call.opset = mutator.random.randint(7, 27)
            batches[call.domain, call.opset].append(call)
    return [calls[i : i + 250] for calls in batches.values() for i in range(0, len(calls), 250)]


@pytest.mark.parametrize("mode", ["budget", "fold-all", "inputs"])
def test_mutated_calls_are_survived(mode, tmp_path):
    def failure(calls):
        model = model_of(calls)
        if mode == "inputs":
            Mutator(SEED, INTEGERS + LARGE_SIZES).hide_operands(model.graph)
        onnx.save(model, tmp_path / "in.onnx")
        flags = ["--fold-all"] if mode == "fold-all" else []
        done = pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *flags)
        if done.returncode == 0 and not done.stderr:
            return None
        halves = [calls[: len(calls) // 2], calls[len(calls) // 2 :]] if len(calls) > 1 else []
        narrowed = next(filter(None, map(failure, halves)), None)
        return (
            narrowed or f"status {done.returncode}: {done.stderr[:800]}\n{calls[0] if len(calls) == 1 else len(calls)}"
        )

    mutator = Mutator(SEED + mode, INTEGERS if mode == "fold-all" else INTEGERS + LARGE_SIZES)
    failures = list(filter(None, map(failure, mutated_batches(mutator))))
    assert not failures, "\n\n".join(failures)


def test_range_of_mixed_types():
    assert_declines("Range", [np.float32(1), np.float32(5), np.complex64(2)], 11)


def test_empty_integers_with_a_huge_axis():
    model = f"""<ir_version: 10, opset_import: ["": 18]>
        g (int32[0, 4, {2**61}] x) => (int32[0, 4, {2**61}] y) {{ y = BitwiseXor(x, x) }}"""
    assert count_operators(simplify(model)).keys() <= {"BitwiseXor"}

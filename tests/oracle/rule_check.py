"""Builds small random models for one rewrite rule, and checks them before and after against onnxruntime."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
from faithful import broken_promise, count_operators, fault, session
from harness import pleat_opt
from onnx import helper, numpy_helper

END = 2**63 - 1
FLOAT_EDGES = [0.0, -0.0, 1.0, -1.0, 6.0, np.inf, -np.inf, np.nan, 1e-40, 3e38]
FEEDS = 8


def type_number(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    """`g.Add(a, b)` adds a node and gives the name of its result. An operand that is no name becomes a constant."""

    def __init__(self, seed, opsets):
        self.random = np.random.default_rng(seed)
        self.opset = opsets[seed % len(opsets)]
        self.inputs, self.nodes, self.weights, self.count = {}, [], [], 0
        # With a tolerance, inputs are finite and small.
        self.tolerance = 0.0

    def pick(self, *items):
        return items[self.random.integers(len(items))]

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def dims(self, rank):
        """Sizes, and names that take the sizes from 0 to 3."""
        return [self.pick(1, 2, 3, "n", "m", "k") for _ in range(rank)]

    def input(self, dims, dtype="f"):
        self.inputs[name := self.name()] = (list(dims), np.dtype(dtype))
        return name

    def constant(self, value, dtype=None):
        self.weights.append(numpy_helper.from_array(np.asarray(value, dtype), self.name()))
        return self.weights[-1].name

    def normal(self, *shape, dtype="f"):
        return self.random.normal(size=shape).astype(dtype)

    def __getattr__(self, op):
        def add(*operands, outputs=1, **attributes):
            names = [each if isinstance(each, str) else self.constant(each) for each in operands]
            results = [self.name() for _ in range(outputs)]
            self.nodes.append(helper.make_node(op, names, results, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def with_list(self, op, x, values, key="axes", **more):
        """A call whose list was an attribute before opset 13."""
        call = getattr(self, op)
        return call(x, **{key: values}, **more) if self.opset < 13 else call(x, np.int64(values), **more)

    def cut(self, x, axis, start, end, step=1):
        if self.opset < 10:
            return self.Slice(x, starts=[start], ends=[end], axes=[axis])
        return self.Slice(x, *(each if isinstance(each, str) else [each] for each in (start, end, axis, step)))

    def size(self, x, axis):
        """One size of `x` as a list, the way exporters compute it."""
        return self.with_list("Unsqueeze", self.Gather(self.Shape(x), axis), [0])

    def shape(self, *sizes):
        return self.Concat(*(each if isinstance(each, str) else [each] for each in sizes), axis=0)

    def cast(self, x, dtype):
        return self.Cast(x, to=type_number(dtype))

    def region(self, parameters, build):
        """A subgraph. `parameters` are type protos, and `build` gives pairs of a result and its type."""
        outer, self.nodes = self.nodes, []
        names = [self.name() for _ in parameters]
        results = [helper.make_value_info(self.Identity(value), kind) for value, kind in build(*names)]
        nodes, self.nodes = self.nodes, outer
        return helper.make_graph(nodes, self.name(), list(map(helper.make_value_info, names, parameters)), results)

    def values(self, shape, dtype):
        if dtype.kind == "b":
            return self.random.random(shape) < 0.5
        plain = self.random.integers(-8, 9, shape) / (2 if dtype.kind == "f" else 1)
        if self.tolerance:
            return np.asarray(plain).astype(dtype)
        edges = FLOAT_EDGES if dtype.kind == "f" else [np.iinfo(dtype).min, np.iinfo(dtype).max, 0]
        with np.errstate(all="ignore"):
            special = self.random.choice(np.array(edges, np.float64 if dtype.kind == "f" else dtype), shape)
            plain = np.asarray(plain if dtype.kind == "f" else np.int64(plain)).astype(dtype)
            return np.where(self.random.random(shape) < 0.4, np.asarray(special).astype(dtype), plain)

    def feed(self, index):
        """The first feed has no dim of 0 or 1."""
        sizes = {name: int(self.random.integers(0, 4)) if index else 2 for name in "nmk"}
        return {
            name: np.asarray(self.values([sizes.get(dim, dim) for dim in dims], dtype))
            for name, (dims, dtype) in self.inputs.items()
        }

    def model(self, results):
        inputs = [
            helper.make_tensor_value_info(k, type_number(dtype), dims) for k, (dims, dtype) in self.inputs.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in ([results] if isinstance(results, str) else results)]
        graph = helper.make_graph(self.nodes, "rule", inputs, outputs, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


def explained(model, *flags):
    """The simplified model, and how often each rule fired."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        path.write_bytes(model.SerializeToString())
        done = pleat_opt(path, "-o", path, "--explain", *flags)
        assert done.returncode == 0, done.stderr
        assert "limit on rewrites" not in done.stdout
        return onnx.load(path), {k: int(n) for k, n in re.findall(r"^  ([a-z-]+) +(\d+)$", done.stdout, re.MULTILINE)}


def check(g, results, *flags):
    """Asserts that the simplified model is a drop-in and a fixpoint. Gives its operators and the rules that fired."""
    before = g.model(results)
    original, feeds, wanted, errors = session(before), [], [], []
    for feed in map(g.feed, range(FEEDS)):
        try:
            wanted.append(original.run(None, feed))
            feeds.append(feed)
        except Exception as error:
            errors.append(error)
    assert feeds, errors[0]
    for output, value in zip(before.graph.output, wanted[0], strict=True):
        output.type.CopyFrom(helper.make_tensor_type_proto(type_number(value.dtype), [None] * value.ndim))
    after, fired = explained(before, *flags)
    problem = fault(before, after, feeds, wanted, g.tolerance, g.tolerance) or broken_promise(before, after)
    assert not problem, f"{problem}\n{onnx.printer.to_text(before)}\n{onnx.printer.to_text(after)}"
    assert after.ByteSize() <= 1.05 * before.ByteSize() + 1024 or "--max-growth" in flags
    assert not explained(after, *flags)[1].keys() - {"fold", "cse", "dce"}, "a second run rewrote more"
    return count_operators(after), fired


class Cases(list):
    """Registers functions from a `Graph` to its results, each with the rule that must fire on it, or must not."""

    def fires(self, rule, opsets=(11, 13, 18, 21), leaves=None, seeds=8):
        """`leaves` is the most nodes that may be left."""
        return lambda build: self.append((rule, True, build, opsets, leaves, seeds))

    def refuses(self, rule, opsets=(11, 18), seeds=4):
        return lambda build: self.append((rule, False, build, opsets, None, seeds))

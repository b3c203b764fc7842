"""Builds a random ONNX graph. It keeps each value on the first feed, so that new nodes fit their operands."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = [7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 18, 19, 21, 23]
SHAPES = {"x": ("n", 4), "y": ("n", "m", 4), "z": ("m",), "i": ("n", 4), "b": ("m", 1)}
# The graph is built for the first sizes. It need not run on the others.
SIZES = [(2, 3), (1, 1), (4, 4), (0, 2), (3, 0), (5, 1)]
EDGES = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, np.inf, -np.inf, np.nan, 1e-40, 6e4]


def type_number(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def declared(name, value):
    return helper.make_tensor_value_info(name, type_number(value.dtype), [None] * value.ndim)


class Builder:
    """A step that does not fit its operands or the opset raises ValueError or IndexError."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.opset = self.pick(OPSETS)
        real, whole = self.pick("fffffeed" if self.opset >= 13 else "f"), self.pick(["i8", "i8", "i4"])
        dtypes = dict(zip(SHAPES, [real, real, self.pick([real, "f"]), whole, "?"], strict=True))
        self.feeds = [
            {name: self.tensor([{"n": n, "m": m}.get(d, d) for d in SHAPES[name]], dtypes[name]) for name in SHAPES}
            for n, m in SIZES
        ]
        self.values = dict(self.feeds[0])
        self.nodes, self.weights, self.functions, self.count = [], [], [], 0
        # Values that no further step may read, and the one that the next step should.
        self.hidden, self.forced = set(), None
        # Results that are no output although nothing reads them.
        self.unread = set()
        # Values that depend on the elements of an input. They never fold, so they may be inexact.
        self.data = set(self.values)
        # The graph has an operator into whose weights constants may be merged.
        self.has_layers = False
        self.depth = 0

    def pick(self, items):
        items = list(items)
        return items[int(self.random.random() * len(items))]

    def chance(self, probability):
        return self.random.random() < probability

    def needs(self, opset):
        if self.opset < opset:
            raise ValueError("not in this opset")

    def tensor(self, shape, dtype):
        dtype = np.dtype(dtype)
        plain = self.random.integers(-4, 5, shape)
        if dtype.kind == "b":
            return plain > 0
        edges = np.array(EDGES if dtype.kind == "f" else [np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        plain = (plain / 2 if dtype.kind == "f" else plain).astype(dtype)
        return np.where(self.random.random(shape) < 0.15, edges[self.random.integers(len(edges), size=shape)], plain)

    def name(self, value):
        self.count += 1
        self.values[f"v{self.count}"] = np.asarray(value)
        return f"v{self.count}"

    def constant(self, value, dtype=np.int64):
        """An initializer of the main graph, or a Constant node."""
        name = self.name(np.asarray(value, dtype))
        tensor = numpy_helper.from_array(self.values[name], name)
        if self.opset >= 9 and self.chance(0.2):
            self.nodes.append(helper.make_node("Constant", [], [name], value=tensor))
        else:
            self.weights.append(tensor)
        return name

    def call(self, op, inputs, results, **attributes):
        """A node with results of these values."""
        if any(np.size(value) > 2000 or np.ndim(value) > 5 for value in results):
            raise ValueError("too large")
        names = [self.name(value) for value in results]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        if op not in ("Shape", "Size", "If", "Loop") and (
            self.data.issuperset(inputs[1:]) if op == "Where" else inputs[0] in self.data
        ):
            self.data.update(names)
        return names

    def op(self, op, inputs, compute, **attributes):
        return self.call(op, inputs, [compute(*(self.values[name] for name in inputs))], **attributes)[0]

    def with_axes(self, op, x, axes, compute, since=13, **attributes):
        if self.opset < since:
            return self.op(op, [x], compute, axes=axes, **attributes)
        return self.op(op, [x, self.constant(axes)], lambda a, _: compute(a), **attributes)

    def cast(self, x, dtype):
        return self.op("Cast", [x], lambda a: a.astype(dtype), to=type_number(dtype))

    def value(self, kinds="fi", test=lambda _: True, among=None):
        """Mostly a recent one, so that chains form."""
        names = [name for name, value in self.values.items() if value.dtype.kind in kinds and test(value)]
        names = [name for name in names if name not in self.hidden and (among is None or name in among)]
        forced, self.forced = self.forced, None
        if forced in names:
            return forced
        return self.pick(names[-4:] if self.chance(0.6) else names)

    def axis(self, x):
        rank = self.values[x].ndim
        return self.pick(range(-rank if self.opset >= 11 else 0, rank))

    def partner(self, x):
        dtype = self.values[x].dtype
        if self.chance(0.5):
            return self.value("fib", lambda other: other.dtype == dtype)
        shape = [self.pick([1, size]) for size in self.values[x].shape[self.pick(range(4)) :]]
        fill = self.pick([0.0, *EDGES[:9]] if dtype.kind == "f" else [-1, 0, 1, 2, 3])
        return self.constant(np.full(shape, fill) if self.chance(0.8) else self.random.integers(-2, 3, shape), dtype)

    def size(self, wanted):
        """A list of one integer that is `wanted` on the first feed."""
        fits = [name for name, value in self.values.items() if value.dtype.kind == "f" and wanted in value.shape]
        fits = [name for name in fits if name not in self.hidden]
        if not fits or self.chance(0.3):
            return self.constant([wanted])
        x = self.pick(fits)
        axis = self.pick(i for i, size in enumerate(self.values[x].shape) if size == wanted)
        scalar = self.op("Gather", [self.op("Shape", [x], lambda a: np.int64(a.shape)), self.constant(axis)], np.take)
        return self.with_axes("Unsqueeze", scalar, [0], lambda a: a[None])

    def shape(self, sizes):
        return self.op("Concat", [self.size(size) for size in sizes], lambda *parts: np.concatenate(parts), axis=0)

    def cut(self, x, axis, start, end, step=1):
        """A Slice whose bounds are integers or the names of lists."""
        first, last = (int(self.values[each][0]) if isinstance(each, str) else each for each in (start, end))
        taken = np.take(self.values[x], np.arange(self.values[x].shape[axis])[first:last:step], axis)
        if self.opset < 10:
            self.needs(10 if step != 1 else 7)
            return self.call("Slice", [x], [taken], starts=[first], ends=[last], axes=[axis])[0]
        lists = [each if isinstance(each, str) else self.constant([each]) for each in (start, end, axis, step)]
        return self.call("Slice", [x, *lists], [taken])[0]

    def attempt(self, step):
        """Runs a step, and takes back its nodes if it does not fit."""
        nodes, weights, count = self.nodes, len(self.weights), self.count
        length, depth = len(nodes), self.depth
        try:
            step()
        except (ValueError, IndexError):
            self.nodes, self.depth = nodes, depth
            del nodes[length:], self.weights[weights:]
            self.hide_since(count)

    def hide_since(self, count):
        self.hidden.update(f"v{i + 1}" for i in range(count, self.count))

    def region(self, parameters, build):
        """A subgraph with parameters of these values, and the values of the results that `build` names."""
        outer, count, self.nodes = self.nodes, self.count, []
        self.depth += 1
        names = [self.name(value) for value in parameters]
        results = [self.op("Identity", [name], np.copy) for name in build(*names)]
        inputs, outputs = ([declared(name, self.values[name]) for name in each] for each in (names, results))
        graph = helper.make_graph(self.nodes, f"region{self.count}", inputs, outputs)
        self.nodes = outer
        self.depth -= 1
        self.hide_since(count)
        return graph, [self.values[name] for name in results]

    def model(self):
        read = set()

        def note_reads(nodes):
            for node in nodes:
                read.update(node.input)
                for attribute in node.attribute:
                    note_reads(attribute.g.node)

        note_reads(self.nodes)
        done = read | self.unread
        made = [name for node in self.nodes for name in node.output if name not in self.hidden or name not in done]
        outputs = [declared(name, self.values[name]) for name in made if name not in read or self.chance(0.05)]
        inputs = [helper.make_tensor_value_info(k, type_number(self.values[k].dtype), SHAPES[k]) for k in SHAPES]
        weights = [tensor for tensor in self.weights if tensor.name in read]
        # Before IR version 4, each initializer is listed as an input.
        is_old = self.opset < 9
        inputs += [helper.make_tensor_value_info(each.name, each.data_type, each.dims) for each in weights if is_old]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, weights)
        opsets = [helper.make_opsetid("", self.opset), *[helper.make_opsetid("local", 1)] * bool(self.functions)]
        return onnx.ModelProto(
            ir_version=3 if is_old else 10, graph=graph, opset_import=opsets, functions=self.functions
        )

"""Seeded random ONNX graphs over inputs with dynamic dims, rich in shape arithmetic and data movement."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

INPUTS = {"x": ("n", 4), "y": ("n", "m", 4), "z": ("m",)}
# The graph is built for the first sizes. It need not run on the others.
SIZES = [(2, 3), (1, 1), (4, 4), (0, 2), (3, 0), (5, 1)]
EDGES = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, np.inf, np.nan]


def feeds(seed):
    random = np.random.default_rng(seed)

    def tensor(dims, sizes):
        values = random.integers(-4, 5, [sizes.get(dim, dim) for dim in dims]) / 2
        return np.where(random.random(values.shape) < 0.1, random.choice(EDGES, values.shape), values).astype("f")

    return [{name: tensor(dims, {"n": n, "m": m}) for name, dims in INPUTS.items()} for n, m in SIZES]


class Generator:
    """Keeps the value that each name has on the first feed, so that each new node fits its operands."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.opset = int(self.random.choice([11, 13, 15, 18, 21]))
        self.values = dict(feeds(seed)[0])
        self.nodes, self.weights, self.count = [], [], 0
        # Values that no further step may read, and the one that the next step should.
        self.hidden, self.forced = set(), None

    def pick(self, items):
        items = list(items)
        return items[self.random.integers(len(items))]

    def name(self, value):
        self.count += 1
        self.values[f"v{self.count}"] = np.asarray(value)
        return f"v{self.count}"

    def constant(self, value, dtype=np.int64):
        name = self.name(np.asarray(value, dtype))
        self.weights.append(numpy_helper.from_array(self.values[name], name))
        return name

    def op(self, op, inputs, compute, **attributes):
        value = np.asarray(compute(*(self.values[name] for name in inputs)))
        if value.size > 2000 or value.ndim > 5:
            raise ValueError("too large")
        self.nodes.append(helper.make_node(op, inputs, [self.name(value)], **attributes))
        return self.nodes[-1].output[0]

    def with_axes(self, op, x, axes, compute, **attributes):
        if self.opset < 13:
            return self.op(op, [x], compute, axes=axes, **attributes)
        return self.op(op, [x, self.constant(axes)], lambda a, _: compute(a), **attributes)

    def value(self, kinds="fi", test=lambda _: True):
        """Mostly a recent one, so that chains form."""
        names = [name for name, value in self.values.items() if value.dtype.kind in kinds and test(value)]
        names = [name for name in names if name not in self.hidden]
        forced, self.forced = self.forced, None
        if forced in names:
            return forced
        return self.pick(names[-4:] if self.random.random() < 0.6 else names)

    def axis(self, x):
        return int(self.random.integers(-self.values[x].ndim, self.values[x].ndim))

    def partner(self, x):
        dtype = self.values[x].dtype
        if self.random.random() < 0.5:
            return self.value("fib", lambda other: other.dtype == dtype)
        shape = [self.pick([1, size]) for size in self.values[x].shape[self.random.integers(4) :]]
        return self.constant(np.full(shape, self.pick(EDGES if dtype.kind == "f" else [-1, 0, 1, 2, 3])), dtype)

    def size(self, wanted):
        """A list of one integer that is `wanted` on the first feed."""
        fits = [name for name, value in self.values.items() if value.dtype.kind == "f" and wanted in value.shape]
        if not fits or self.random.random() < 0.3:
            return self.constant([wanted])
        x = self.pick(fits)
        axis = self.pick(i for i, size in enumerate(self.values[x].shape) if size == wanted)
        scalar = self.op("Gather", [self.op("Shape", [x], lambda a: np.int64(a.shape)), self.constant(axis)], np.take)
        return self.with_axes("Unsqueeze", scalar, [0], lambda a: a[None])

    def shape(self, sizes):
        return self.op("Concat", [self.size(size) for size in sizes], lambda *parts: np.concatenate(parts), axis=0)

    def step_unary(self):
        op, compute = self.pick({"Neg": np.negative, "Abs": np.abs, "Identity": np.copy}.items())
        self.op(op, [self.value()], compute)

    def step_activation(self):
        x = self.value("f")
        low, high = (self.constant(self.pick([-1, 0, 0.5, 2]), np.float32) for _ in range(2))
        self.pick(
            [lambda: self.op("Relu", [x], lambda a: np.maximum(a, 0)), lambda: self.op("Clip", [x, low, high], np.clip)]
        )()

    def step_binary(self):
        x = self.value()
        choices = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Less": np.less, "Equal": np.equal}
        if self.opset >= 13 and self.values[x].dtype.kind == "i":
            choices |= {"Min": np.minimum, "Max": np.maximum}
        op, compute = self.pick(choices.items())
        self.op(op, [x, self.partner(x)][:: self.pick([1, -1])], compute)

    def step_divide(self):
        x, divisor = self.value("i"), self.constant(self.pick([1, 2, 3, -2]))
        op, compute = self.pick({"Div": lambda a, b: np.fix(a / b).astype(np.int64), "Mod": np.mod}.items())
        self.op(op, [x, divisor], compute)

    def step_where(self):
        x = self.value()
        self.op("Where", [self.value("b"), x, self.partner(x)], np.where)

    def step_cast(self):
        x = self.value("ib")
        dtype = self.pick([np.float32, np.int64, np.bool_])
        self.op("Cast", [x], lambda a: a.astype(dtype), to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def step_shape(self):
        op, compute = self.pick({"Shape": lambda a: np.int64(a.shape), "Size": lambda a: np.int64(a.size)}.items())
        self.op(op, [self.value("f")], compute)

    def step_reshape(self):
        x = self.value()
        old = list(self.values[x].shape)
        cut = self.random.integers(len(old) + 1)
        sizes = self.pick([[*old[:cut], -1], [-1, *old[cut:]], [*old[:cut], 1, *old[cut:]], old[::-1]])
        self.op("Reshape", [x, self.shape(sizes)], np.reshape)

    def step_expand(self):
        x = self.value()
        sizes = [self.pick([1, 2, 3]) if size == 1 else self.pick([1, size]) for size in self.values[x].shape]
        target = self.shape([2] * self.pick([0, 0, 1]) + sizes)
        self.op("Expand", [x, target], lambda a, shape: a * np.ones(shape, a.dtype))

    def step_fill(self):
        fill = self.pick([np.float32([1]), np.int64([1])])
        sizes = self.shape(self.random.integers(1, 5, self.pick([1, 2])))
        self.op("ConstantOfShape", [sizes], lambda shape: np.full(shape, fill[0]), value=numpy_helper.from_array(fill))

    def step_range(self):
        limit = self.value("i", lambda value: value.ndim == 0)
        self.op("Range", [self.constant(self.pick([0, 1, 5])), limit, self.constant(self.pick([1, 2, -1]))], np.arange)

    def step_transpose(self):
        x = self.value(test=lambda value: value.ndim > 1)
        order = self.random.permutation(self.values[x].ndim).tolist()
        self.op("Transpose", [x], lambda a: a.transpose(order), perm=order)

    def step_squeeze(self):
        x = self.value()
        axis = self.axis(x) if self.values[x].ndim else 0
        op, compute = self.pick({"Squeeze": np.squeeze, "Unsqueeze": np.expand_dims}.items())
        self.with_axes(op, x, [axis], lambda a: compute(a, axis))

    def step_slice(self):
        x = self.value()
        axis, step = self.axis(x), self.pick([1, 1, 1, 2, -1])
        start = self.size(self.pick([0, 0, 1, 2, -1, -2]))
        end = self.size(self.pick([1, 2, 3, 4, -1, 2**63 - 1 if step > 0 else -(2**63)]))

        def compute(a, first, last, *_):
            return np.take(a, np.arange(a.shape[axis])[int(first[0]) : int(last[0]) : step], axis)

        self.op("Slice", [x, start, end, self.constant([axis]), self.constant([step])], compute)

    def step_gather(self):
        x = self.value()
        axis = self.axis(x)
        indices = self.constant(self.random.integers(-2, 2, self.pick([(), (1,), (2,)])))
        self.op("Gather", [x, indices], lambda a, i: np.take(a, i, axis), axis=axis)

    def step_concat(self):
        x = self.value()
        axis = self.axis(x)
        self.op("Concat", [x, self.pick([x, self.partner(x)])], lambda *parts: np.concatenate(parts, axis), axis=axis)

    def step_split(self):
        x = self.value()
        axis = self.axis(x)
        pieces = [self.name(piece) for piece in np.split(self.values[x], 2, axis)]
        count = {"num_outputs": 2} if self.opset >= 18 else {}
        self.nodes.append(helper.make_node("Split", [x], pieces, axis=axis, **count))
        if self.random.random() < 0.5:
            self.op("Concat", pieces[:: self.pick([1, -1])], lambda *parts: np.concatenate(parts, axis), axis=axis)

    def step_pad(self):
        x = self.value("f", lambda value: value.ndim > 0)
        pads = self.constant(self.random.integers(0, 2, 2 * self.values[x].ndim) * self.pick([0, 1, 1]))
        self.op("Pad", [x, pads], lambda a, p: np.pad(a, p.reshape(2, -1).T))

    def step_if(self):
        x = self.value("f")
        condition = self.op("Less", [self.size(self.pick([2, 3, 4])), self.size(3)], np.less)
        branches = {}
        for key, op in [("then_branch", self.pick(["Identity", "Neg"])), ("else_branch", "Abs")]:
            result = onnx.ValueInfoProto(name=f"{key}{self.count}")
            branches[key] = helper.make_graph([helper.make_node(op, [x], [result.name])], key, [], [result])
        self.op("If", [condition], lambda _: self.values[x], **branches)

    def step_flatten(self):
        x = self.value(test=lambda value: value.ndim > 0)
        axis = int(self.random.integers(self.values[x].ndim + 1))
        self.op("Flatten", [x], lambda a: a.reshape(int(np.prod(a.shape[:axis])), -1), axis=axis)

    def step_constant_reshape(self):
        x = self.value()
        old = self.values[x].shape
        kept = int(self.random.integers(len(old) + 1))
        tail = self.pick([[-1], [-1, 2], [2, -1], [-1, 2, 2], [1, -1], [-1, 4], [-1, 1]])
        self.op("Reshape", [x, self.constant([0] * kept + tail)], lambda a, _: a.reshape(*old[:kept], *tail))

    def step_tiling_slices(self):
        x = self.value()
        axis, seam = self.axis(x), self.pick([1, 2, -1])

        def piece(start, end):
            bounds = [self.constant([each]) for each in (start, end, axis)]
            return self.op("Slice", [x, *bounds], lambda a, *_: np.take(a, np.arange(a.shape[axis])[start:end], axis))

        pieces = [piece(0, seam), piece(seam, 2**63 - 1)][:: self.pick([1, -1])]
        if self.random.random() < 0.5:
            self.op("Concat", pieces, lambda *parts: np.concatenate(parts, axis), axis=axis)

    def step_cast_and_back(self):
        x = self.value("fib")
        own = self.values[x].dtype
        for dtype in [self.pick([np.float64] if own.kind == "f" else [np.int32, np.int8, np.bool_]), own]:
            to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            x = self.op("Cast", [x], lambda a, dtype=dtype: a.astype(dtype), to=to)
            if dtype != own:
                self.hidden.add(x)

    def step_chain(self):
        """Steps that rules merge, each on the result of the last."""
        moves = "transpose transpose constant_reshape reshape squeeze unary binary slice gather expand activation"
        for _ in range(self.pick([2, 3, 4])):
            self.forced = list(self.values)[-1]
            getattr(self, f"step_{self.pick(moves.split())}")()

    def model(self, steps):
        choices = [getattr(self, name) for name in dir(self) if name.startswith("step_")] + [self.step_chain] * 5
        for _ in range(steps):
            try:
                with np.errstate(all="ignore"):
                    self.pick(choices)()
            except (ValueError, IndexError):
                continue
        made = [name for node in self.nodes for name in node.output]
        read = {name for node in self.nodes for name in node.input}
        outputs = []
        for name in made:
            if name not in read or self.random.random() < 0.05:
                dtype = helper.np_dtype_to_tensor_dtype(self.values[name].dtype)
                outputs.append(helper.make_tensor_value_info(name, dtype, [None] * self.values[name].ndim))
        inputs = [helper.make_tensor_value_info(name, 1, dims) for name, dims in INPUTS.items()]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


def random_model(seed):
    return Generator(seed).model(steps=4 + seed % 14)

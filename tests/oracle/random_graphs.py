"""Seeded random ONNX graphs: dynamic dims, control flow, mixed types, edge values and opsets from 7 on."""

import numpy as np
from graph_builder import Builder
from onnx import helper, numpy_helper

END = 2**63 - 1


class Arithmetic(Builder):
    def number(self):
        """Before opset 9, most operators take only floats."""
        return self.value("fi" if self.opset >= 9 else "f")

    def step_unary(self):
        op, compute = self.pick({"Neg": np.negative, "Abs": np.abs, "Identity": np.copy}.items())
        self.op(op, [self.number()], compute)

    def step_inexact(self):
        """These show the sign of a zero or hide it, and round in float16."""
        x = self.value("f", lambda value: value.ndim > 0, self.data)
        number = self.constant(self.pick([1, 3, 0.7]), self.values[x].dtype)
        self.pick(
            [
                lambda: self.op("Div", [number, x], np.divide),
                lambda: self.op("Div", [x, number], np.divide),
                lambda: self.op("Mul", [x, number], np.multiply),
                lambda: self.op("Sqrt", [x], np.sqrt),
                lambda: self.op("Softmax", [x], np.copy, axis=self.values[x].ndim - 1),
            ]
        )()
        self.hidden.add(number)

    def step_limit(self):
        x = self.value("f")
        for _ in range(self.pick([1, 2])):
            low, high = self.pick([-1, 0, -0.0, 0.5, 2]), self.pick([-1, 0, 0.5, 2])
            op = self.pick(["Relu", "Clip", "Min", "Max"] if self.opset >= 8 else ["Relu", "Clip"])
            if op == "Clip" and self.opset < 11:
                x = self.op(op, [x], np.copy, min=float(low), max=float(high))
                continue
            bounds = {"Relu": [], "Clip": [low, high]}.get(op, [low])
            x = self.op(op, [x, *(self.constant(each, self.values[x].dtype) for each in bounds)], lambda a, *_: a)

    def step_binary(self):
        x = self.number()
        choices = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Less": np.less}
        if self.opset >= 12:
            choices |= {"Equal": np.equal, "Min": np.minimum, "Max": np.maximum}
        op, compute = self.pick([*choices.items(), ("Add", np.add)])
        self.op(op, [x, self.partner(x)][:: self.pick([1, -1])], compute)

    def step_logic(self):
        x = self.value("b")
        op, compute = self.pick({"And": np.logical_and, "Or": np.logical_or, "Not": np.logical_not}.items())
        self.op(op, [x] if op == "Not" else [x, self.partner(x)], compute)

    def step_divide(self):
        x = self.value("i")
        op, compute = self.pick({"Div": lambda a, b: (a - np.fmod(a, b)) // b, "Mod": np.mod}.items())
        self.needs(10 if op == "Mod" else 7)
        self.op(op, [x, self.constant(self.pick([1, 2, 3, -2]), self.values[x].dtype)], compute)

    def step_where(self):
        self.needs(9)
        x = self.value()
        condition = self.value("b") if self.chance(0.8) else self.constant(self.chance(0.5), bool)
        self.op("Where", [condition, x, self.partner(x)], np.where)

    def step_cast(self):
        """No float becomes an integer: that is undefined out of range."""
        x = self.value("fib")
        for last in [False] * self.pick([0, 1, 1, 2]) + [True]:
            is_float = self.values[x].dtype.kind == "f"
            reals = ["f", "e", "d"] if self.opset >= 13 or not last else ["f"]
            x = self.cast(
                x, self.pick([*reals, "?"] + ([] if is_float else ["i8", "i4"] + ["i1", "u1", "u4"] * (not last)))
            )
            if not last:
                self.hidden.add(x)

    def step_reduce(self):
        """On an empty tensor, onnxruntime ignores an axis that counts from the back."""
        x = self.value("f", lambda value: value.ndim > 0, self.data)
        op, axis, keep = self.pick(["ReduceSum", "ReduceMax"]), self.axis(x) % self.values[x].ndim, self.pick([0, 1])
        since = 13 if op == "ReduceSum" else 18
        self.with_axes(op, x, [axis], lambda a: a.sum(axis, keepdims=bool(keep)), since, keepdims=keep)

    def step_product(self):
        x = self.value("f", lambda value: value.ndim > 1, self.data)
        self.has_layers = True
        weights = self.constant(self.random.integers(1, 4, (self.values[x].shape[-1], 2)), self.values[x].dtype)
        self.forced = self.op("MatMul", [x, weights], np.matmul)
        self.hidden.add(weights)
        self.step_binary()

    def step_convolution(self):
        """Without channels, onnxruntime's Conv never returns."""
        x = self.value("f", lambda v: v.ndim == 3 and v.dtype == "f" and v.size > 0 and v.shape[2] > 1, self.data)
        self.has_layers = True
        if self.chance(0.5):
            x = self.pad(x, [0, 0, 1, 0, 0, self.pick([0, 1])])
        (batch, channels, size), mode = self.values[x].shape, self.pick(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
        weights, stride = self.constant(self.random.integers(1, 4, (2, channels, 2)), "f"), self.pick([1, 2])
        length = -(-(size - (not mode.startswith("SAME"))) // stride)
        self.call("Conv", [x, weights], [np.ones((batch, 2, length), "f")], auto_pad=mode, strides=[stride])

    def pad(self, x, widths):
        padded = np.pad(self.values[x], np.reshape(widths, (2, -1)).T)
        if self.opset < 11:
            return self.call("Pad", [x], [padded], pads=widths)[0]
        return self.call("Pad", [x, self.constant(widths)], [padded])[0]


class Layout(Arithmetic):
    def step_shape(self):
        op, compute = self.pick({"Shape": lambda a: np.int64(a.shape), "Size": lambda a: np.int64(a.size)}.items())
        self.op(op, [self.value("f", lambda value: op == "Shape" or value.dtype != "e")], compute)

    def step_reshape(self):
        x = self.value()
        old = list(self.values[x].shape)
        cut = self.pick(range(len(old) + 1))
        sizes = self.pick([[*old[:cut], -1], [-1, *old[cut:]], [*old[:cut], 1, *old[cut:]], old[::-1]])
        more = {"allowzero": 1} if self.opset >= 14 and -1 not in sizes and self.chance(0.3) else {}
        self.op("Reshape", [x, self.shape(sizes)], np.reshape, **more)

    def step_constant_reshape(self):
        x = self.value()
        old = self.values[x].shape
        kept = self.pick(range(len(old) + 1))
        tail = self.pick([[-1], [-1, 2], [2, -1], [-1, 2, 2], [1, -1], [-1, 4], [-1, 1]])
        self.op("Reshape", [x, self.constant([0] * kept + tail)], lambda a, _: a.reshape(*old[:kept], *tail))

    def step_flatten(self):
        x = self.value("fi" if self.opset >= 9 else "f", lambda value: value.ndim > 0)
        axis = self.pick(range(self.values[x].ndim + 1))
        self.op("Flatten", [x], lambda a: a.reshape(int(np.prod(a.shape[:axis])), -1), axis=axis)

    def step_expand(self):
        self.needs(8)
        x = self.value()
        sizes = [self.pick([1, 2, 3]) if size == 1 else self.pick([1, size]) for size in self.values[x].shape]
        target = self.shape([2] * self.pick([0, 0, 1]) + sizes)
        self.op("Expand", [x, target], lambda a, shape: a * np.ones(shape, a.dtype))

    def step_fill(self):
        self.needs(9)
        fill = np.array([self.pick([0, 1])], self.pick([self.values["x"].dtype, "i8"]))
        sizes = self.shape(self.random.integers(1, 5, self.pick([1, 2])))
        self.op("ConstantOfShape", [sizes], lambda shape: np.full(shape, fill[0]), value=numpy_helper.from_array(fill))

    def step_range(self):
        self.needs(11)
        limit = self.value("i", lambda value: value.ndim == 0 and value.dtype == "i8", self.sizes())
        self.op("Range", [self.constant(self.pick([0, 1, 5])), limit, self.constant(self.pick([1, 2, -1]))], np.arange)

    def sizes(self):
        """The values that are small whatever the inputs hold."""
        return {name for node in self.nodes if node.op_type == "Size" for name in node.output} | {
            node.output[0] for node in self.nodes if node.op_type == "Gather" and node.input[0] in self.shapes()
        }

    def shapes(self):
        return {node.output[0] for node in self.nodes if node.op_type == "Shape"}

    def step_transpose(self):
        x = self.value(test=lambda value: value.ndim > 1)
        order = self.random.permutation(self.values[x].ndim).tolist()
        self.op("Transpose", [x], lambda a: a.transpose(order), perm=order)

    def step_squeeze(self):
        x = self.value()
        axis = self.axis(x) if self.values[x].ndim else 0
        choices = [("Unsqueeze", np.expand_dims), ("Squeeze", np.squeeze)]
        op, compute = self.pick(choices[: 1 + self.values[x].ndim])
        self.with_axes(op, x, [axis], lambda a: compute(a, axis))

    def step_slice(self):
        x = self.value()
        axis, step = self.axis(x), self.pick([1, 1, 1, 2, -1])
        bounds = self.pick([0, 0, 1, 2, -1, -2]), self.pick([1, 2, 3, 4, -1, *[END if step > 0 else -END - 1] * 2])
        self.cut(x, axis, *(map(self.size, bounds) if self.opset >= 10 else bounds), step)

    def step_tiling_slices(self):
        x = self.value()
        axis, seam = self.axis(x), self.pick([1, 2, -1])
        pieces = [self.cut(x, axis, 0, seam), self.cut(x, axis, seam, END)][:: self.pick([1, -1])]
        if self.chance(0.5):
            self.op("Concat", pieces, lambda *parts: np.concatenate(parts, axis), axis=axis)

    def step_gather(self):
        x = self.value()
        axis = self.axis(x)
        indices = self.constant(self.random.integers(-2 if self.opset >= 11 else 0, 2, self.pick([(), (1,), (2,)])))
        self.op("Gather", [x, indices], lambda a, i: np.take(a, i, axis), axis=axis)

    def step_concat(self):
        x = self.value()
        axis = self.axis(x)
        # onnxruntime joins empty tensors whose shapes do not fit, which the test can see only in the main graph.
        self.op(
            "Concat",
            [x, self.pick([x, self.partner(x)]) if self.depth == 0 else x],
            lambda *parts: np.concatenate(parts, axis),
            axis=axis,
        )

    def step_split(self):
        x = self.value()
        axis = self.axis(x)
        count = {"num_outputs": 2} if self.opset >= 18 else {}
        pieces = self.call("Split", [x], np.split(self.values[x], 2, axis), axis=axis, **count)
        if self.chance(0.5):
            self.op("Concat", pieces[:: self.pick([1, -1])], lambda *parts: np.concatenate(parts, axis), axis=axis)

    def step_pad(self):
        x = self.value("f", lambda value: value.ndim > 0)
        self.pad(x, (self.random.integers(0, 2, 2 * self.values[x].ndim) * self.pick([0, 1, 1])).tolist())

    def step_stacked_product(self):
        """A product of matrices that are stacked in one axis, between reshapes from and to two."""
        self.has_layers = True
        x = self.op("Reshape", ["y", self.constant([0, 0, 2, 2])], lambda a, _: a.reshape(*a.shape[:2], 2, 2))
        flat = [self.op("Reshape", [x, self.constant([-1, 2, 2])], np.reshape) for _ in "ab"]
        if self.chance(0.5):
            flat[1] = self.op("Transpose", [flat[1]], lambda a: a.swapaxes(1, 2), perm=[0, 2, 1])
        self.forced = self.op("MatMul", flat, np.matmul)
        self.pick([self.step_inexact, self.step_binary, self.step_unary])()
        self.op("Reshape", [f"v{self.count}", self.op("Shape", [x], lambda a: np.int64(a.shape))], np.reshape)

    def step_chain(self):
        """Steps that rules merge, each on the result of the last."""
        moves = (
            "transpose transpose constant_reshape reshape squeeze unary binary binary slice gather expand limit inexact"
        )
        for _ in range(self.pick([2, 3, 4])):
            self.forced = f"v{self.count}"
            self.attempt(getattr(self, f"step_{self.pick(moves.split())}"))


class Generator(Layout):
    """Adds control flow, sequences and local functions."""

    def steps(self, count):
        for _ in range(count):
            self.attempt(getattr(self, self.pick(STEPS)))

    def like(self, x):
        """After a few steps, a recent value of the type and shape of `x`."""
        self.forced = x
        self.steps(self.pick([0, 1, 2, 3]) if self.depth < 3 else 0)
        model = self.values[x]
        fits = [k for k, v in self.values.items() if v.dtype == model.dtype and v.shape == model.shape]
        return self.pick([name for name in fits if name not in self.hidden][-2:])

    def condition(self):
        self.needs(9)
        if self.chance(0.3):
            return self.constant(self.chance(0.5), bool)
        if self.chance(0.3):
            first = self.op("Gather", ["z", self.constant(0)], np.take)
            return self.op("Less", [first, self.constant(0, self.values["z"].dtype)], np.less)
        return self.op("Less", [self.size(self.pick([2, 3, 4])), self.size(3)], np.less)

    def step_if(self):
        condition, given = self.condition(), [self.value() for _ in range(self.pick([1, 1, 2]))]
        (yes, values), (no, others) = (self.region([], lambda: [self.like(x) for x in given]) for _ in "ab")
        taken = values if self.values[condition].all() else others
        self.call("If", [condition], taken, then_branch=yes, else_branch=no)

    def step_loop(self):
        """One that stacks makes a trip. Without one, onnxruntime guesses the shape of the stack."""
        self.needs(11)
        carried, stacks = [self.value("f") for _ in range(self.pick([1, 2]))], int(self.chance(0.4))
        count = self.pick([0, 1, 2, 3])
        trips = self.with_axes("Squeeze", self.size(count), [0], lambda a: a[0])
        if stacks:
            trips, count = self.op("Add", [trips, self.constant(1)], np.add), count + 1

        def body(counter, goes_on, *values):
            self.hidden.add(goes_on)
            if self.chance(0.2):
                goes_on = self.op("Less", [counter, self.constant(count - 1)], np.less)
            results = [self.like(value) for value in values]
            return [goes_on, *results, *results[:stacks]]

        graph, (_, *values) = self.region([np.int64(0), np.True_, *(self.values[x] for x in carried)], body)
        values[len(carried) :] = [np.stack([value] * count) for value in values[len(carried) :]]
        results = self.call("Loop", [trips, self.constant(True, bool), *carried], values, body=graph)
        self.drop_some(results)

    def drop_some(self, results):
        """May leave one of several results unread."""
        if len(results) > 1 and self.chance(0.5):
            self.unread.add(dropped := self.pick(results))
            self.hidden.add(dropped)

    def step_scan(self):
        self.needs(11)
        x, state = self.value("f", lambda value: value.ndim > 1 and len(value) > 0), self.value("f")
        parameters = [self.values[state], self.values[x][0]]

        def body(state, row):
            # A row is written in place, and the zero that onnxruntime's Max picks depends on the address.
            return [self.like(state), self.op("Neg", [self.like(row)], np.negative)]

        graph, (last, row) = self.region(parameters, body)
        rows = np.stack([row] * len(self.values[x]))
        self.drop_some(self.call("Scan", [state, x], [last, rows], body=graph, num_scan_inputs=1))

    def step_sequence(self):
        self.needs(11)
        x = self.value("f", lambda value: value.ndim > 0)
        items = [x, self.like(x) if self.depth == 0 else self.op("Neg", [x], np.negative)]
        (sequence,) = self.call("SequenceConstruct", items, [0])
        self.hidden.add(sequence)
        if self.chance(0.5):
            self.call("SequenceAt", [sequence, self.constant(self.pick([0, 1, -1]))], [self.values[x]])
        else:
            stacks = self.pick([0, 1])
            joined = (np.stack if stacks else np.concatenate)([self.values[each] for each in items])
            self.call("ConcatFromSequence", [sequence], [joined], axis=0, new_axis=stacks)

    def step_function(self):
        self.needs(13)
        x, name = self.value("f"), f"F{self.count}"
        first, second = self.pick(["Neg", "Identity", "Abs"]), self.pick(["Add", "Mul", "Sub"])
        body = [helper.make_node(first, ["a"], ["c"]), helper.make_node(second, ["c", "b"], ["d"])]
        self.op(name, [x, self.partner(x)], np.add, domain="local")
        opsets = [helper.make_opsetid("", self.opset)]
        self.functions.append(helper.make_function("local", name, ["a", "b"], ["d"], body, opsets))


STEPS = [name for name in dir(Generator) if name.startswith("step_")] + ["step_chain"] * 6 + ["step_binary"] * 2


def random_case(seed):
    """A model, its feeds, and the options under which its results must stay bit for bit."""
    with np.errstate(all="ignore"):
        generator = Generator(seed)
        while not generator.nodes:
            generator.steps(4 + seed % 12)
    return generator.model(), generator.feeds, ["--exact"] * (generator.has_layers or seed % 4 == 0)

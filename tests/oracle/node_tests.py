"""The operator tests that come with the onnx package, and single calls taken from them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from harness import count_operators, pleat_opt
from onnx import helper, numpy_helper

FOLDER = Path(onnx.__file__).parent / "backend/test/data/node"
RANDOM = re.compile("bernoulli|random|training_dropout(?!_zero_ratio)")


@dataclass
class NodeTest:
    """A model with its data. An input or output that is no tensor is None."""

    name: str
    model: onnx.ModelProto
    inputs: list
    outputs: list
    tolerance: dict

    def has_only_tensors(self):
        return all(value is not None for value in (*self.inputs, *self.outputs))

    def with_constants(self, positions):
        """A copy of the model in which the inputs at `positions` are initializers."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.ir_version = max(model.ir_version, 4)
        for i in sorted(positions, reverse=True):
            model.graph.initializer.append(numpy_helper.from_array(self.inputs[i], model.graph.input.pop(i).name))
        return model


@cache
def known_operators():
    """The names that `pleat-opt --list` prints, without their domains."""
    names = pleat_opt("--list").stdout.partition("operators (")[2].partition(":")[2].split()
    return frozenset(name.rpartition(":")[2] for name in names)


def read_values(test, kind, declarations):
    """A test's inputs or outputs. A sequence is a list, and an optional is its content or None."""
    readers = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }
    values = []
    for i, declaration in enumerate(declarations):
        message, convert = readers[declaration.type.WhichOneof("value")]
        values.append(convert(message.FromString((FOLDER / test / f"test_data_set_0/{kind}_{i}.pb").read_bytes())))
    return values


def read_test(folder):
    def arrays(kind, declarations):
        pairs = zip(read_values(folder.name, kind, declarations), declarations, strict=True)
        return [value if declaration.type.HasField("tensor_type") else None for value, declaration in pairs]

    model, limits = onnx.load(folder / "model.onnx"), folder / "data.json"
    stated = json.loads(limits.read_text()) if limits.exists() else {}
    tolerance = {"rtol": stated.get("rtol", 1e-3), "atol": stated.get("atol", 1e-6)}
    inputs, outputs = arrays("input", model.graph.input), arrays("output", model.graph.output)
    return NodeTest(folder.name, model, inputs, outputs, tolerance)


@cache
def node_tests():
    """The tests whose operators pleat knows."""
    tests = map(read_test, sorted(FOLDER.iterdir()))
    return [test for test in tests if count_operators(test.model).keys() <= known_operators()]


@dataclass
class Call:
    """One operator on arrays; None stands for an omitted operand."""

    op: str
    opset: int
    operands: list
    attributes: dict = field(default_factory=dict)
    results: int = 1
    domain: str = ""

    def add_to(self, graph, prefix):
        """Appends the call on initializers, with its results as outputs. All its names start with `prefix`."""
        names = ["" if value is None else f"{prefix}in{i}" for i, value in enumerate(self.operands)]
        results = [f"{prefix}out{i}" for i in range(self.results)]
        node = graph.node.add(op_type=self.op, domain=self.domain, input=names, output=results)
        for name, value in self.attributes.items():
            kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        for name, value in zip(names, self.operands, strict=True):
            if name:
                graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)


def model_of(calls):
    """One model of `calls`, which share their domain and opset. The names of call 3 start with `c3_`."""
    opsets = {"": 21, calls[0].domain: calls[0].opset}
    model = onnx.ModelProto(ir_version=13, opset_import=[helper.make_opsetid(*entry) for entry in opsets.items()])
    model.graph.name = "calls"
    for i, call in enumerate(calls):
        call.add_to(model.graph, f"c{i}_")
    return model


@cache
def sample_calls():
    """For each operator, valid calls: those of the tests of one node, and one for each that has no test."""
    images = np.arange(60, dtype=np.float32).reshape(1, 2, 5, 6)
    calls = defaultdict(list)
    calls["GlobalLpPool"].append(Call("GlobalLpPool", 22, [images], {"p": 3}))
    calls["MaxRoiPool"].append(
        Call("MaxRoiPool", 22, [images, np.float32([[0, 1, 0, 4, 3]])], {"pooled_shape": [2, 3]})
    )
    for test in node_tests():
        graph = test.model.graph
        if len(graph.node) != 1 or not test.has_only_tensors() or RANDOM.search(test.name):
            continue
        node = graph.node[0]
        values = {value.name: array for value, array in zip(graph.input, test.inputs, strict=True)}
        opset = next(entry.version for entry in test.model.opset_import if entry.domain == node.domain)
        attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        operands = [values.get(name) for name in node.input]
        calls[node.op_type].append(Call(node.op_type, opset, operands, attributes, len(node.output), node.domain))
    return dict(sorted(calls.items()))

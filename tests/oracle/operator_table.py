"""Writes the table in docs/operators.md, by evaluating each operator in each type that ONNX allows for it."""

import copy
import itertools
from collections import defaultdict

import numpy as np
import onnx
from harness import ROOT, simplify
from interpreter import Declined, assert_same_value, interpret, run_program
from node_tests import Call, model_of, sample_calls
from onnx import helper, numpy_helper

PAGE = ROOT / "docs/operators.md"
HEADER = "| operator | opsets | evaluated | allowed by ONNX, but not evaluated |\n|---|---|---|---|\n"
# By their numbers in ONNX, from 1 on.
NAMES = "f32 u8 i8 u16 i16 i32 i64 string bool f16 f64 u32 u64 c64 c128 bf16 f8e4m3fn f8e4m3fnuz f8e5m2 f8e5m2fnuz"
NAMES = dict(enumerate(f"{NAMES} u4 i4 f4e2m1 f8e8m0 u2 i2".split(), 1))
GROUPS = {
    "all": set(NAMES.values()),
    "float": {"f16", "bf16", "f32", "f64"},
    "int": {"i8", "i16", "i32", "i64"},
    "uint": {"u8", "u16", "u32", "u64"},
    "complex": {"c64", "c128"},
    "f8": {"f8e4m3fn", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz"},
}
TYPE_ATTRIBUTES = ("to", "dtype", "output_datatype", "output_dtype")
PRECISIONS = ("precision", "stash_type")
# What ONNX's operator tests have no call for.
NGRAMS = {"mode": "TF", "min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0}
NGRAMS |= {"ngram_counts": [0], "ngram_indexes": [0]}
TABLES = [numpy_helper.from_array(np.ones(1, kind)) for kind in ("f4", "f8", "i2", "i4", "i8")]
TABLES.append(numpy_helper.from_array(np.array(["1"], object)))
MORE_SAMPLES = [
    Call("DFT", 20, [np.ones((1, 4, 1), np.float32), np.array(4)]),
    Call("TfIdfVectorizer", 9, [np.ones(2, np.int64)], NGRAMS | {"pool_strings": ["1"]}),
    *(
        Call(
            "LabelEncoder",
            4,
            [np.ones(1)],
            dict.fromkeys(("keys_tensor", "values_tensor", "default_tensor"), t),
            1,
            "ai.onnx.ml",
        )
        for t in TABLES
    ),
]

# Hands `x` through each operator that has a body, or works on sequences or optionals.
CARRIER = """<ir_version: 13, opset_import: ["" : 25]> g (x) => (y) <int64 one = {1}, int64 zero = {0}, bool go = {1}> {
    none = SequenceEmpty <dtype = TYPE> ()  a = SequenceInsert (none, x)  b = SequenceAt (a, zero)
    c = SequenceConstruct (b, b)  d = SequenceErase (c)  n = SequenceLength (d)
    e = SequenceMap (d) <body = each (p) => (q) { q = Identity (p) }>
    f = ConcatFromSequence <axis = 0> (e)  g = SplitToSequence (f)  h = ConcatFromSequence <axis = 0> (g)
    i = Optional (h)  has = OptionalHasElement (i)  j = OptionalGetElement (i)
    k = If (has) <then_branch = yes () => (r) { r = Identity (j) }, else_branch = no () => (s) { s = Identity (x) }>
    l = Loop (n, go, k) <body = loop (turn, on, t) => (more, u) { more = Identity (on)  u = Identity (t) }>
    y = Scan (l) <num_scan_inputs = 1, body = scan (v) => (w) { w = Identity (v) }> }"""


def versions():
    """The first and last opset of each operator that pleat knows, by domain and name. `If` is part of the IR."""
    found = {}
    for line in run_program("--operators").decode().splitlines():
        domain, name, first, last = line.split(",")
        old = found.get((domain, name), (int(first), int(last)))
        found[domain, name] = (min(old[0], int(first)), max(old[1], int(last)))
    found["", "If"] = found["", "Loop"]
    return {key: span for key, span in sorted(found.items()) if key[0] != "pleat"}


def allowed_types(schema):
    """The element types that each type parameter allows, with that of the first operand or else result first."""
    allowed = {}
    for constraint in schema.type_constraints:
        words = {text.rstrip(")").rpartition("(")[2].upper() for text in constraint.allowed_type_strs}
        allowed[constraint.type_param_str] = {onnx.TensorProto.DataType.Value(word) for word in words}
    used = dict.fromkeys(formal.type_str for formal in (*schema.inputs, *schema.outputs))
    return {name: allowed[name] for name in used if name in allowed}


def retyped(array, number, ones=False):
    dtype = helper.tensor_dtype_to_np_dtype(number)
    if array.dtype == dtype and not ones:
        return array
    values = np.ones(array.shape) if ones or array.dtype.kind in "OUc" else array.astype(np.float64)
    with np.errstate(all="ignore"):
        return values.astype(int).astype(str).astype(object) if dtype.kind == "O" else values.astype(dtype)


def samples_of(name):
    """Valid calls that have elements to compute, the smallest first."""
    calls = [*sample_calls().get(name, []), *(call for call in MORE_SAMPLES if call.op == name)]
    filled = [call for call in calls if not call.operands or np.size(call.operands[0])]
    return sorted(filled, key=lambda call: sum(np.size(x) for x in call.operands))[:40]


def with_operands_in(call, schema, parameter, number, together, ones):
    """The operands, with those of the type parameter retyped; if `together`, also the others that had their type."""
    formals = [schema.inputs[min(i, len(schema.inputs) - 1)].type_str for i in range(len(call.operands))]
    given = [(x, formal) for x, formal in zip(call.operands, formals, strict=True) if x is not None]
    own = [x for x, formal in given if formal == parameter]
    leader = (own or call.operands or [None])[0]
    followers = {formal for x, formal in given if together and x.dtype == leader.dtype}
    changed = {parameter} | {formal for formal in followers if number in allowed_types(schema).get(formal, ())}
    operands = zip(call.operands, formals, strict=True)
    return [retyped(x, number, ones) if x is not None and formal in changed else x for x, formal in operands], bool(own)


def candidates(schema, parameter, number):
    """Calls in which the type parameter has the type `number`, each with the result to confirm that by, if one must.

    Some are invalid, or have values that are declined.
    """
    typed = [name for name in TYPE_ATTRIBUTES if name in schema.attributes][:1]
    settings = [
        {},
        *({name: value} for name in (*typed, *PRECISIONS) if name in schema.attributes for value in (number, 1)),
    ]
    if schema.name.startswith("Constant"):
        settings = [{"value": numpy_helper.from_array(retyped(np.ones(1), number))}]
    for sample, setting, together, ones in itertools.product(
        samples_of(schema.name), settings, (True, False), (False, True)
    ):
        call = copy.copy(sample)
        call.opset, call.attributes = max(call.opset, schema.since_version), call.attributes | setting
        call.operands, is_operand = with_operands_in(call, schema, parameter, number, together, ones)
        results = [i for i, formal in enumerate(schema.outputs[: call.results]) if formal.type_str == parameter]
        if is_operand or results:
            yield call, None if is_operand else results[0]


def result_types(calls: list[Call]):
    """For each call, the element types of the constants that it folds to; None if it stays."""
    after = simplify(model_of(calls), "--fold-all")
    types = {tensor.name: tensor.data_type for tensor in after.graph.initializer}
    for node in after.graph.node:
        if node.op_type == "Constant":
            types[node.output[0]] = node.attribute[0].t.data_type
        elif node.op_type == "Identity" and node.input[0] in types:
            types[node.output[0]] = types[node.input[0]]
    found = [[types.get(f"c{i}_out{k}") for k in range(call.results)] for i, call in enumerate(calls)]
    return [None if None in results else results for results in found]


def folding_keys(schemas):
    """The triples of operator, type parameter and type for which some call folds."""
    pending = {
        (schema.name, parameter, number): candidates(schema, parameter, number)
        for schema in schemas
        for parameter, numbers in allowed_types(schema).items()
        for number in numbers
    }
    folded = set()
    for tries in (1, 4, 20, None):
        batches = defaultdict(list)
        for key, calls in pending.items():
            for call, result in itertools.islice(calls, 0 if key in folded else tries):
                batches[call.domain, call.opset].append((key, call, result))
        for batch in batches.values():
            for (key, _, result), types in zip(batch, result_types([call for _, call, _ in batch]), strict=True):
                if types and (result is None or types[result] == key[2]):
                    folded.add(key)
    return folded


def is_carried(number):
    x = retyped(np.float32([1, 2]), number)
    try:
        assert_same_value(interpret(onnx.parser.parse_model(CARRIER.replace("TYPE", str(number))), [x]), [x])
    except Declined:
        return False
    return True


def spelled(numbers):
    names, words = {NAMES[number] for number in numbers}, []
    for group, members in GROUPS.items():
        if members <= names:
            words.append(group)
            names -= members
    return " ".join(words + sorted(names))


def cell(types_by_parameter):
    """The types of each parameter. The parameters are named only if they differ."""
    parameters = defaultdict(list)
    for name, numbers in types_by_parameter.items():
        parameters[spelled(numbers)].append(name)
    if len(parameters) == 1:
        return next(iter(parameters))
    return "; ".join(f"{', '.join(names)}: {text}" for text, names in parameters.items() if text)


def table():
    spans = versions()
    schemas = {key: onnx.defs.get_schema(key[1], min(span[1], 1000), key[0]) for key, span in spans.items()}
    carriers = {node.op_type for node in onnx.parser.parse_model(CARRIER.replace("TYPE", "1")).graph.node}
    carried = set(filter(is_carried, NAMES))
    folded = folding_keys([schema for schema in schemas.values() if schema.name not in carriers])
    rows = []
    for (domain, name), schema in schemas.items():
        allowed = allowed_types(schema)
        shown = {key: types for key, types in allowed.items() if len(types) > 1} or dict([*allowed.items()][:1])
        done = {
            key: types & carried if name in carriers else {number for number in types if (name, key, number) in folded}
            for key, types in shown.items()
        }
        if not shown:
            done = {"": {helper.np_dtype_to_tensor_dtype(sample_calls()[name][0].operands[0].dtype)}}
        cells = [cell(done), cell({key: types - done[key] for key, types in shown.items()})]
        first, last = spans[domain, name]
        opsets = f"{first}-{last}" if first < last < 1000 else f"{first}{'+' * (last >= 1000)}"
        title = f"{domain}::{name}".removeprefix("::")
        rows.append(f"| {title} | {opsets} | {cells[0] or 'inference only'} | {cells[0] and cells[1]} |\n")
    return HEADER + "".join(rows)


def page():
    """The page with a fresh table, which is its last part."""
    return PAGE.read_text().partition(HEADER)[0] + table()


if __name__ == "__main__":
    PAGE.write_text(page())

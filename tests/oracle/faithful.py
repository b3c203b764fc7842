"""What makes an optimized model a faithful one: the ONNX checker and unoptimized onnxruntime decide."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import onnx
import onnxruntime as ort

Feed = dict[str, np.ndarray]
ort.set_default_logger_severity(4)


def count_operators(model: onnx.ModelProto) -> Counter[str]:
    """Operators other than Constant, counted through subgraphs and functions."""

    def walk(nodes: Iterable[onnx.NodeProto]) -> Iterable[str]:
        for node in nodes:
            yield node.op_type
            for attribute in node.attribute:
                for graph in (attribute.g, *attribute.graphs):
                    yield from walk(graph.node)

    return Counter(op for body in (model.graph, *model.functions) for op in walk(body.node) if op != "Constant")


def interface(model: onnx.ModelProto, ir_version: int) -> list[list[tuple[str, int]]]:
    weights = {t.name for t in model.graph.initializer} if ir_version < 4 else set()
    return [
        [(v.name, v.type.tensor_type.elem_type) for v in values]
        for values in ([v for v in model.graph.input if v.name not in weights], model.graph.output)
    ]


def metadata(model: onnx.ModelProto) -> tuple:
    return (
        model.doc_string,
        model.domain,
        model.model_version,
        model.graph.name,
        {p.key: p.value for p in model.metadata_props},
    )


def broken_promise(before: onnx.ModelProto, after: onnx.ModelProto) -> str:
    """What pleat-opt promises beyond equal results. Peers are not held to it."""

    def opsets(model: onnx.ModelProto) -> set[tuple[str, int]]:
        return {(o.domain, o.version) for body in (model, *model.functions) for o in body.opset_import}

    def notes(item) -> tuple:
        return item.doc_string, {p.key: p.value for p in item.metadata_props}

    def boundary(model: onnx.ModelProto) -> list:
        weights = {t.name for t in model.graph.initializer} if before.ir_version < 4 else set()
        return [(v.type, notes(v)) for v in model.graph.input if v.name not in weights] + [
            (v.type, notes(v)) for v in model.graph.output
        ]

    if before.ir_version != after.ir_version or opsets(after) - opsets(before):
        return "opset or IR version changed"
    if boundary(before) != boundary(after) or notes(before.graph) != notes(after.graph):
        return "declared shapes or graph metadata changed"
    old = {(n.op_type, *n.input, *n.output): n for n in before.graph.node if n.op_type != "Constant"}
    named = {(n.name, n.op_type, *n.input) for n in old.values() if n.name}
    values = {name for n in before.graph.node for name in n.output}
    for node in after.graph.node:
        twin = old.get((node.op_type, *node.input, *node.output))
        if twin and (twin.name, notes(twin)) != (node.name, notes(node)):
            return f"node {twin.name} lost its name or metadata"
        if (node.name, node.op_type, *node.input) in named and not values.issuperset(filter(None, node.output)):
            return f"result of {node.name} renamed"
    return ""


def session(model: onnx.ModelProto) -> ort.InferenceSession:
    """onnxruntime with its optimizations off."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def outputs(model: onnx.ModelProto, feeds: list[Feed]) -> list[list]:
    runner = session(model)
    return [runner.run(None, feed) for feed in feeds]


def difference(want: np.ndarray, got: np.ndarray, rtol: float, atol: float) -> str:
    """Empty if they agree. With no tolerance, the sign of zero counts too."""
    if want.shape != got.shape or want.dtype != got.dtype:
        return f"{want.dtype}{list(want.shape)} became {got.dtype}{list(got.shape)}"
    if want.dtype.kind in "iubOU":
        same = want == got
    else:
        wide = np.complex128 if want.dtype.kind == "c" else np.float64
        want, got = want.astype(wide), got.astype(wide)
        same = np.isclose(got, want, rtol, atol, equal_nan=True)
        if rtol == atol == 0:
            same &= np.isnan(want) | (np.signbit(want) == np.signbit(got))
    return "" if np.all(same) else f"{want[~same].flat[0]} became {got[~same].flat[0]}"


def fault(
    before: onnx.ModelProto, after: onnx.ModelProto, feeds: list[Feed], wanted: list[list], rtol: float, atol: float
) -> str:
    """The first way in which `after` is not a drop-in for `before`, or an empty string."""
    try:
        onnx.checker.check_model(after, full_check=True)
    except Exception as error:
        return f"invalid: {' '.join(str(error).split())[:120]}"
    if interface(before, before.ir_version) != interface(after, before.ir_version):
        return "inputs or outputs changed"
    if metadata(before) != metadata(after):
        return "metadata changed"
    try:
        results = outputs(after, feeds) if feeds else []
    except Exception as error:
        return f"does not run: {' '.join(str(error).split())[:160]}"
    for wants, gots in zip(wanted, results, strict=True):
        for output, want, got in zip(before.graph.output, wants, gots, strict=True):
            if text := difference(np.asarray(want), np.asarray(got), rtol, atol):
                return f"wrong {output.name}: {text}"
    return ""

"""Random graphs give the same results in onnxruntime before and after. PLEAT_GRAPHS sets how many."""

import os

import numpy as np
import onnx
import pytest
from faithful import broken_promise, difference
from harness import count_operators, run, session, simplify
from random_graphs import feeds, random_model

BATCH = 50


def results(runner, feed):
    try:
        return runner.run(None, feed)
    except Exception:
        return None


def is_promised(model, feed):
    """False where onnxruntime joins empty tensors whose shapes do not fit, or a computed 0 copies a size."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output]
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = feed | dict(zip(names, run(exposed, feed), strict=True))
    values |= {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for node in model.graph.node:
        operands, result = [values[name] for name in node.input], values[node.output[0]]
        if node.op_type == "Concat" and len({tuple(np.delete(v.shape, node.attribute[0].i)) for v in operands}) > 1:
            return False
        if node.op_type == "Reshape" and result.size == 0 and np.any((operands[1] == 0) & np.greater(result.shape, 0)):
            return False
    return True


def compare(seed):
    """The number of feeds on which the original runs."""
    before = random_model(seed)
    after = simplify(before)
    assert not broken_promise(before, after), seed
    assert after.ByteSize() <= 1.05 * before.ByteSize() + 1024, seed
    assert count_operators(simplify(after)) == count_operators(after), seed
    try:
        onnx.checker.check_model(before, full_check=True)
        original = session(before)
    except Exception:
        return 0
    runs = [(feed, wanted) for feed in feeds(seed) if (wanted := results(original, feed))]
    # Once its shapes are constants, the checker too may see that a model can never run.
    onnx.checker.check_model(after, full_check=bool(runs))
    if not runs:
        return 0
    simplified = session(after)
    for feed, wanted in runs:
        got = results(simplified, feed)
        faults = [difference(*pair, 0, 0) for pair in zip(wanted, got, strict=True)] if got else ["it fails"]
        at = [f"{output.name}: {fault}" for output, fault in zip(before.graph.output, faults, strict=False) if fault]
        assert not at or not is_promised(before, feed), f"seed {seed} on {feed['y'].shape}: {at}"
    return len(runs)


@pytest.mark.parametrize("first", range(0, int(os.environ.get("PLEAT_GRAPHS", "500")), BATCH))
def test_random_graphs(first):
    assert sum(compare(seed) for seed in range(first, first + BATCH)) > 2 * BATCH

"""Random graphs give the same bits in onnxruntime before and after. PLEAT_GRAPHS sets how many."""

import itertools
import os

import numpy as np
import onnx
import pytest
from faithful import broken_promise, count_operators, difference
from harness import run, session, simplify
from random_graphs import random_case

BATCH = 50


def results(runner, feed):
    try:
        return runner.run(None, feed)
    except Exception:
        return None


def is_promised(model, feed, flags):
    """False where onnxruntime joins empty tensors whose shapes do not fit, or a computed 0 copies a size."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output]
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = feed | dict(zip(names, run(exposed, feed), strict=True))
    values |= {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    joined = {node.input[0] for node in model.graph.node if node.op_type == "ConcatFromSequence"}
    for node in model.graph.node:
        operands, result = [values[name] for name in node.input], values[node.output[0]]
        if node.op_type == "Concat" and len({tuple(np.delete(v.shape, node.attribute[0].i)) for v in operands}) > 1:
            return False
        if node.op_type == "SequenceConstruct" and len({v.shape for v in operands}) > 1 and node.output[0] in joined:
            return False
        is_licensed = node.op_type == "Reshape" and "--exact" not in flags and result.size == 0
        if is_licensed and np.any((operands[1] == 0) & np.greater(result.shape, 0)):
            return False
    return True


def compare(seed):
    """False if the graph is not valid, or runs on none of its feeds."""
    before, feeds, flags = random_case(seed)
    after = simplify(before, *flags)
    assert not broken_promise(before, after), seed
    assert after.ByteSize() <= 1.05 * before.ByteSize() + 1024, seed
    assert count_operators(simplify(after, *flags)) == count_operators(after), f"seed {seed}: a second run did more"
    try:
        onnx.checker.check_model(before, full_check=True)
        original = session(before)
    except Exception:
        return False
    runs = [(feed, wanted) for feed in feeds if (wanted := results(original, feed))]
    # Once its shapes are constants, the checker too may see that a model can never run.
    onnx.checker.check_model(after, full_check=bool(runs))
    if not runs:
        return False
    simplified = session(after)
    for feed, wanted in runs:
        got = results(simplified, feed)
        faults = [difference(*pair, 0, 0) for pair in zip(wanted, got, strict=True)] if got else ["it fails"]
        at = [f"{output.name}: {fault}" for output, fault in zip(before.graph.output, faults, strict=False) if fault]
        assert not at or not is_promised(before, feed, flags), f"seed {seed} on {feed['y'].shape}: {at}"
    return True


@pytest.mark.parametrize("batch", range(int(os.environ.get("PLEAT_GRAPHS", "500")) // BATCH))
def test_random_graphs(batch):
    valid = filter(compare, range(2 * BATCH * batch, 2 * BATCH * (batch + 1)))
    assert len(list(itertools.islice(valid, BATCH))) == BATCH

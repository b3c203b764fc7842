"""What the tests of composite operators share: seeded operands, and oracles other than onnxruntime."""

import numpy as np
from harness import assert_same, fold, one_node
from onnx.reference import ReferenceEvaluator

CLOSE = {"rtol": 1e-4, "atol": 1e-5}
HALF = {"rtol": 1e-2, "atol": 1e-2}


def normals(seed, dtype=np.float32):
    """A function from sizes to a seeded array."""
    generator = np.random.default_rng(seed)
    return lambda *shape: np.asarray(generator.standard_normal(shape)).astype(dtype)


def assert_folds_to(wanted, op, inputs, opset, rtol=0.0, atol=0.0, **attributes):
    """One call on constants folds to the arrays in `wanted`."""
    got = fold(op, inputs, opset, len(wanted), **attributes)
    assert got is not None, f"{op} was not folded"
    for result, want in zip(got, wanted, strict=True):
        assert_same(result, want, rtol, atol)


def assert_folds_as_reference(op, inputs, opset, outputs=1, rtol=0.0, atol=0.0, **attributes):
    """One call on constants folds to what ONNX's reference computes."""
    wanted = ReferenceEvaluator(one_node(op, inputs, opset, outputs, **attributes)).run(None, {})
    assert_folds_to(wanted, op, inputs, opset, rtol, atol, **attributes)

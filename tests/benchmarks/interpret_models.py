"""Runs a folder of models in pleat's interpreter, on each of their feeds, and compares the outputs with onnxruntime's.

It needs the program `interpret`, which tests/run builds. The exit status is 1 if a model fails or differs.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))
import faithful
from interpreter import Declined, interpret

RTOL = 1e-3
# As a share of the largest output.
ATOL = 3e-4


def verdict(source: Path) -> tuple[bool, str]:
    model = onnx.load(source)
    feeds = [dict(np.load(path)) for path in sorted(source.parent.glob(f"{source.stem}.feed*.npz"))]
    if not feeds:
        return False, "it has no feeds"
    largest = 0.0
    for feed, wanted in zip(feeds, faithful.outputs(model, feeds), strict=True):
        try:
            results = interpret(source, [feed[value.name] for value in model.graph.input if value.name in feed])
        except Declined as error:
            return False, str(error)
        for output, want, got in zip(model.graph.output, wanted, results, strict=True):
            scale = float(np.abs(want).max(initial=1e-30))
            if text := faithful.difference(want, got, RTOL, ATOL * scale):
                return False, f"{output.name}: {text}"
            largest = max(largest, float(np.abs(np.float64(want) - got).max(initial=0)) / scale)
    return True, f"{len(feeds)} feeds, largest difference {largest:.1e} of the largest output"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of models, or one model")
    models = parser.parse_args().models
    passed = []
    for source in sorted(models.glob("*.onnx")) if models.is_dir() else [models]:
        agrees, text = verdict(source)
        passed.append(agrees)
        print(f"{source.stem:16} {'agrees' if agrees else 'FAILS'}: {text}", flush=True)
    print(f"models: {sum(passed)} agree, {len(passed) - sum(passed)} fail")
    return int(not passed or not all(passed))


if __name__ == "__main__":
    sys.exit(main())

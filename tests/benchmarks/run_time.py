"""Compares the run time of models before and after pleat-opt, in onnxruntime with all its optimizations on."""

import argparse
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort


def optimized(path: Path, scratch: Path) -> tuple[ort.InferenceSession, Counter[str]]:
    """A session on one thread, and the operators of onnxruntime's own that it has fused the model into."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.optimized_model_filepath = str(scratch / "fused.onnx")
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    nodes = onnx.load(options.optimized_model_filepath).graph.node
    return session, Counter(node.op_type for node in nodes if node.domain or "Norm" in node.op_type)


def compare(source: Path, command: str, runs: int, scratch: Path) -> None:
    subprocess.run([command, source, "-o", scratch / "out.onnx"], check=True, capture_output=True)
    sessions, fused = zip(*(optimized(path, scratch) for path in (source, scratch / "out.onnx")), strict=True)
    feed = dict(np.load(source.with_suffix(".feed0.npz")))
    best = [float("inf")] * 2
    for _ in range(runs):
        for i, session in enumerate(sessions):
            start = time.thread_time()
            session.run(None, feed)
            best[i] = min(best[i], time.thread_time() - start)
    print(
        f"{source.stem:16} {best[0] * 1e3:9.3f} ms {best[1] * 1e3:9.3f} ms {best[1] / best[0]:5.2f}x"
        f"  fusions lost {dict(fused[0] - fused[1])} gained {dict(fused[1] - fused[0])}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of models with their feeds, or one model")
    parser.add_argument("command", help="pleat-opt")
    parser.add_argument("--runs", type=int, default=15, help="the least CPU time of this many runs counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for source in sorted(args.models.glob("*.onnx")) if args.models.is_dir() else [args.models]:
            compare(source, args.command, args.runs, Path(scratch))


if __name__ == "__main__":
    main()

"""Runs one optimizer on one file, in a process of its own, and reports its time and memory.

A tool is a peer's name, or a command line that takes `IN -o OUT` (pleat-opt, with any flags).
A peer's time covers load, optimize and save, but not Python's start or its imports.
A command's time is its whole process.
"""

import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Step = Callable[[str, str], object]


def in_memory(optimize: Callable) -> Step:
    import onnx

    return lambda source, target: onnx.save(optimize(onnx.load(source)), target)


def load_onnxscript() -> Step:
    import onnx_ir
    import onnxscript.optimizer

    return lambda source, target: onnx_ir.save(onnxscript.optimizer.optimize(onnx_ir.load(source)), target)


def load_onnxslim() -> Step:
    import onnxslim

    return in_memory(onnxslim.slim)


def load_onnxsim() -> Step:
    import onnxsim

    return in_memory(lambda model: onnxsim.simplify(model)[0])


def load_onnxoptimizer() -> Step:
    import onnxoptimizer

    return in_memory(onnxoptimizer.optimize)


def load_ort() -> Step:
    import onnxruntime as ort

    def step(source: str, target: str) -> None:
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = target
        options.log_severity_level = 4
        options.add_session_config_entry("session.disable_prepacking", "1")
        ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])

    return step


PEERS: dict[str, Callable[[], Step]] = {
    "onnxscript": load_onnxscript,
    "onnxslim": load_onnxslim,
    "onnxsim": load_onnxsim,
    "onnxoptimizer": load_onnxoptimizer,
    "ort": load_ort,
    "copy": lambda: shutil.copyfile,  # the floor for time, and a check of the measuring itself
}


STOPPED = "stopped"


@dataclass
class Run:
    seconds: float
    peak_mib: float
    error: str


def run(tool: str, source: Path, target: Path, limit_s: float = 600) -> Run:
    """A peer is stopped once it has worked for `limit_s`."""
    peer = tool in PEERS
    usage = target.with_suffix(".usage")
    command = (
        [sys.executable, __file__, tool, source, target, str(limit_s)]
        if peer
        else [*shlex.split(tool), source, "-o", target]
    )

    def attempt(*wrapper):
        for old in target.parent.glob(f"{target.name}*"):
            old.unlink()
        start = time.perf_counter()
        done = subprocess.run([*wrapper, *command], capture_output=True, text=True, errors="replace")
        return done, time.perf_counter() - start

    done, seconds = attempt("/usr/bin/time", "-f%M", "-o", usage)
    peak = int(usage.read_text().split()[-1]) / 1024
    if done.returncode == 128 + signal.SIGALRM:
        return Run(limit_s, peak, STOPPED)
    if done.returncode or not target.exists():
        return Run(seconds, peak, f"exit {done.returncode}: {done.stderr.strip()[-160:]!r}")
    # The program that measures memory takes as long to start as a small model takes to simplify.
    return Run(float(done.stdout.split()[-1]) if peer else attempt()[1], peak, "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    os.chdir(Path(sys.argv[3]).parent)
    peer_step = PEERS[sys.argv[1]]()
    signal.setitimer(signal.ITIMER_REAL, float(sys.argv[4]))
    began = time.perf_counter()
    peer_step(sys.argv[2], sys.argv[3])
    print(time.perf_counter() - began)

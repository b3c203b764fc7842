"""Times pleat's kernels against NumPy and onnxruntime, one thread each, and checks that the results agree.

A ratio is the time of the faster of the two divided by pleat's, so above 1 pleat is ahead. Times are the least of
several rounds, in CPU time of the thread. NumPy and onnxruntime are called from Python, and pleat from C++.
"""

import os

# BLAS reads these when NumPy is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import functools
import re
import subprocess
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import IO, Any

import numpy as np
import onnxruntime as ort  # type: ignore[import-untyped]
from kernel_cases import Array, Case, cases
from onnx import helper

OPSET = 18
SIDES = {"16": 4, "4K": 64, "64K": 256, "1M": 1024, "16M": 4096}
ROUNDS = 5
ROUND_SECONDS = 0.002

# Gives the seconds that a number of runs take.
Timer = Callable[[int], float]


class Pleat:
    """Talks to the timing loop of kernels.cpp, which describes the messages."""

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self.requests = requests
        self.answers = answers

    def start(self, case: Case) -> bytes:
        """Sets up a call and returns the bytes of its result."""
        self.send(case.operator, OPSET, len(case.attributes), len(case.operands))
        for name, value in case.attributes.items():
            self.send(name, *(("int", value) if isinstance(value, int) else ("ints", len(value), *value)))
        for operand in case.operands:
            self.send(helper.np_dtype_to_tensor_dtype(operand.dtype), operand.ndim, *operand.shape)
            self.requests.write(operand.data)
        return self.answers.read(int(self.answer()))

    def time(self, runs: int) -> float:
        self.send(runs)
        return float(self.answer())

    def finish(self) -> None:
        self.send(0)

    def send(self, *words: object) -> None:
        self.requests.write(" ".join(map(str, words)).encode() + b"\n")

    def answer(self) -> bytes:
        self.requests.flush()
        line = self.answers.readline()
        if not line:
            raise SystemExit("The timing loop ended early.")
        return line


def onnxruntime_call(case: Case) -> Callable[[], Any]:
    feed = {f"x{i}": operand for i, operand in enumerate(case.operands)}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(operand.dtype), operand.shape)
        for name, operand in feed.items()
    ]
    node = helper.make_node(case.operator, list(feed), ["y"])
    node.attribute.extend(helper.make_attribute(name, value) for name, value in case.attributes.items())
    graph = helper.make_graph([node], case.name, inputs, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=9)
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return functools.partial(session.run, ["y"], feed)


def python_timer(call: Callable[[], Any]) -> Timer:
    return timeit.Timer(call, timer=time.thread_time).timeit


def least_seconds(timers: dict[str, Timer]) -> dict[str, float]:
    """The time of one run for each timer. They take turns, so that a busy moment slows all alike."""
    runs = dict.fromkeys(timers, 1)
    for name, timer in timers.items():
        while timer(runs[name]) < ROUND_SECONDS:
            runs[name] *= 4
    rounds = [{name: timer(runs[name]) / runs[name] for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: min(times[name] for times in rounds) for name in timers}


def check(case: Case, result: bytes, expected: Array) -> None:
    sample = slice(None, None, expected.size // 100_000 * 2 + 1)
    got = np.frombuffer(result, expected.dtype).reshape(expected.shape)
    np.testing.assert_allclose(got.ravel()[sample], expected.ravel()[sample], rtol=2e-3, atol=2e-4, err_msg=case.name)


def measure(pleat: Pleat, case: Case) -> dict[str, float]:
    runtime = onnxruntime_call(case)
    check(case, pleat.start(case), runtime()[0])
    timers: dict[str, Timer] = {"pleat": pleat.time, "onnxruntime": python_timer(runtime)}
    if case.numpy:
        timers["numpy"] = python_timer(functools.partial(case.numpy, *case.operands))
    seconds = least_seconds(timers)
    pleat.finish()
    return seconds


def report(pleat: Pleat, sizes: list[str], pattern: str) -> None:
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    columns = ("pleat", "numpy", "onnxruntime")
    print(f"{'microseconds':<22}{''.join(f'{name:>13}' for name in columns)}{'ratio':>8}")
    for size in sizes:
        for case in cases(SIDES[size]):
            if not re.search(pattern, case.name):
                continue
            seconds = measure(pleat, case)
            ratio = min(value for name, value in seconds.items() if name != "pleat") / seconds["pleat"]
            ratios[size][case.name] = ratio
            cells = "".join(f"{seconds[name] * 1e6:13.2f}" if name in seconds else f"{'-':>13}" for name in columns)
            print(f"{case.name:<18}{size:>4}{cells}{ratio:8.2f}", flush=True)
    for size, by_name in ratios.items():
        name, worst = min(by_name.items(), key=lambda item: item[1])
        print(f"{size:>4} elements: geometric mean {geometric_mean(by_name.values()):.2f}, worst {worst:.2f} ({name})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the names of the cases")
    parser.add_argument("--sizes", nargs="+", choices=SIDES, default=list(SIDES), help="numbers of elements")
    parser.add_argument("--program", default=Path(__file__).resolve().parents[2] / "build/kernel-benchmark")
    arguments = parser.parse_args()
    with subprocess.Popen([arguments.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        report(Pleat(process.stdin, process.stdout), arguments.sizes, arguments.filter)


if __name__ == "__main__":
    main()

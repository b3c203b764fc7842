"""Large models: limits on memory and stack, threads, and what pleat-opt shows while it works."""

import os
import pty
import resource
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
from harness import PLEAT_OPT, ROOT, assert_same, count_operators, make_model, pleat_opt
from onnx import helper, numpy_helper

sys.path.insert(0, str(ROOT / "tests/benchmarks"))
from large_graphs import SHAPES

MIB = 2**20
SCALE = 0.37


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def save_scaled_weights(path, weights, scale_first, **options):
    """A model that returns each weight transposed and scaled."""
    graph = helper.make_graph([], "g", [], [], [numpy_helper.from_array(weights[0].dtype.type(SCALE)[...], "s")])
    for i, weight in enumerate(weights):
        graph.initializer.append(numpy_helper.from_array(weight, f"w{i}"))
        steps = [("Mul", ["s"]), ("Transpose", [])][:: 1 if scale_first else -1]
        for (operator, more), source, target in zip(steps, "wt", "ty", strict=True):
            graph.node.append(helper.make_node(operator, [f"{source}{i}", *more], [f"{target}{i}"]))
        graph.output.add(name=f"y{i}")
    onnx.save(make_model(graph, 21), path, **options)


def assert_scaled(path, weights):
    after = onnx.load(path)
    assert not after.graph.node
    folded = {tensor.name: tensor for tensor in after.graph.initializer}
    for i, weight in enumerate(weights):
        got, want = numpy_helper.to_array(folded[f"y{i}"]), weight.T * weight.dtype.type(SCALE)
        assert np.array_equal(got, want)
        assert_same(got[:2], want[:2])


@pytest.mark.parametrize("scale_first", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_weight_larger_than_the_memory_limit_is_folded(tmp_path, dtype, scale_first):
    rows = 96 * MIB // 4099 // np.dtype(dtype).itemsize
    weights = [np.random.default_rng(0).random((rows, 4099), np.float32).astype(dtype)]
    save_scaled_weights(tmp_path / "in.onnx", weights, scale_first, save_as_external_data=True)
    limit = limited(resource.RLIMIT_DATA, 64 * MIB)
    done = pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--threads=2", preexec_fn=limit)
    assert done.returncode == 0, done.stderr
    assert_scaled(tmp_path / "out.onnx", weights)


@pytest.mark.parametrize("external", [True, False])
def test_any_number_of_threads_writes_the_same_bytes(tmp_path, external):
    random = np.random.default_rng(1)
    shapes = [(1500, 1001), (3,), (70, 50, 300), (1, 900_001), (33, 35), (2000, 1000)]
    weights = [random.random(shape, np.float32) for shape in shapes]
    save_scaled_weights(tmp_path / "in.onnx", weights, True, save_as_external_data=external)
    written = []
    for threads in (1, 2, 7):
        folder = tmp_path / str(threads)
        folder.mkdir()
        assert pleat_opt(tmp_path / "in.onnx", "-o", folder / "out.onnx", "--threads", threads).returncode == 0
        written.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert written[0] == written[1] == written[2]
    assert_scaled(tmp_path / "7/out.onnx", weights)


SIZE = 24_000
NODES_LEFT = {
    "chain": SIZE,
    "folding chain": 1,
    "many users": SIZE,
    "wide Concat": SIZE,
    "equal constants": SIZE // 2,
    "nearly equal constants": SIZE // 2,
    "functions": SIZE // 4 * 3,
    "subgraphs": SIZE,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_long_graph_needs_no_deep_stack(tmp_path, shape):
    path = tmp_path / "model.onnx"
    path.write_bytes(SHAPES[shape](SIZE))
    done = pleat_opt(path, "-o", path, preexec_fn=limited(resource.RLIMIT_STACK, MIB // 4))
    assert done.returncode == 0, done.stderr
    onnx.checker.check_model(path)
    assert count_operators(onnx.load(path)).total() == NODES_LEFT[shape]


def test_stats_gives_the_time_of_each_phase(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(SHAPES["chain"](1000))
    rows = [line.rsplit(maxsplit=2) for line in pleat_opt(path, "-o", path, "--stats").stdout.splitlines()]
    times = {row[0]: float(row[1]) for row in rows if row[-1] == "ms"}
    assert list(times) == ["reading", "specializing", "simplifying", "writing", "in all"]
    assert 0 < times["reading"] + times["simplifying"] + times["writing"] <= times["in all"] + 0.2


@pytest.mark.parametrize("on_terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal_only(tmp_path, on_terminal):
    (tmp_path / "in.onnx").write_bytes(SHAPES["chain"](10))
    # Writing to a pipe lasts until it is read.
    os.mkfifo(tmp_path / "out.onnx")
    screen, errors = pty.openpty() if on_terminal else os.pipe()
    command = [PLEAT_OPT, tmp_path / "in.onnx", "-o", tmp_path / "out.onnx"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as process:
        os.close(errors)
        shown = b""
        while on_terminal and b"writing, " not in shown:
            shown += os.read(screen, 100)
        time.sleep(0 if on_terminal else 1)
        assert len(onnx.load_from_string((tmp_path / "out.onnx").read_bytes()).graph.node) == 10
    assert process.returncode == 0
    assert on_terminal or not os.read(screen, 100)
    os.close(screen)

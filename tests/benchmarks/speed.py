"""Checks pleat's targets for speed and scale. The exit status is 1 if one is missed."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import large_graphs
import models
import numpy as np
import onnx
import tools

ROOT = Path(__file__).resolve().parents[2]
COMMAND = str(ROOT / "build/pleat-opt")
RIVALS = ["ort", "onnxsim", "onnxslim", "onnxscript"]


def verdict(holds, target):
    print(f"{'meets' if holds else 'MISSES'} {target}\n", flush=True)
    return holds


def draw(times, path):
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "pleat"}
    figure, axes = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    for column, (label, marker) in enumerate(
        [("pleat-opt", "o"), ("the fastest peer", "s"), ("copying the file", "|")]
    ):
        axes.plot([row[column] * 1e3 for row in times.values()], list(times), marker, label=label, markersize=8)
    axes.set(xscale="log", xlabel="milliseconds from file to file")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def race(options, scratch):
    """From file to file, beside the fastest faithful peer and a copy."""
    times = {}
    for source in sorted(options.models.resolve().glob("*.onnx")):
        rows = models.measure(source, [COMMAND, "copy", *RIVALS], 5, scratch, race=True)
        if rows[COMMAND]["fault"]:
            return verdict(False, f"a faithful result for {source.name}")
        if faithful := [rows[name]["seconds"] for name in RIVALS if not rows[name]["fault"]]:
            times[source.stem] = (rows[COMMAND]["seconds"], min(faithful), rows["copy"]["seconds"])
    print("| Model | pleat-opt, ms | fastest peer, ms | copy, ms | peer / pleat-opt | pleat-opt / copy |")
    for name, (ours, peer, copy) in times.items():
        cells = [ours * 1e3, peer * 1e3, copy * 1e3, peer / ours, ours / copy]
        print(f"| {name} |", *(f"{cell:.1f} |" for cell in cells))
    leads = [peer / ours for ours, peer, _ in times.values()]
    floor = statistics.geometric_mean(ours / copy for ours, _, copy in times.values())
    mean = statistics.geometric_mean(leads)
    print(f"geometric means: {mean:.1f}x as fast as the fastest peer (least {min(leads):.1f}x), {floor:.1f}x a copy")
    if options.chart:
        draw(times, options.chart)
    return verdict(mean >= 10 and min(leads) >= 3, "10x as a mean, and 3x on each")


def scale(_options, scratch):
    """From 100,000 to 1,000,000 nodes, on a stack of 1 MiB."""
    holds = True
    print("| Graph | 1,000,000 nodes, s | time grows | memory grows | bytes a node |")
    for name, make in large_graphs.SHAPES.items():
        sources = [scratch / "small.onnx", scratch / "large.onnx"]
        for source, size in zip(sources, (100_000, 1_000_000), strict=True):
            source.write_bytes(make(size))
        tool = f"prlimit --stack={2**20} {COMMAND}"
        rounds = [[tools.run(tool, source, scratch / "out.onnx") for source in sources] for _ in range(2)]
        if errors := [run.error for runs in rounds for run in runs if run.error]:
            return verdict(False, f"a result for {name}: {errors[0]}")
        small, large = (min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True))
        time, memory = large.seconds / small.seconds, large.peak_mib / small.peak_mib
        per_node = large.peak_mib * 2**20 / 1_000_000
        print(f"| {name} | {large.seconds:.2f} | {time:.1f} | {memory:.1f} | {per_node:.0f} |", flush=True)
        holds &= max(time, memory) <= 13 and per_node <= 500
    return verdict(holds, "13x, and 500 bytes a node")


def weights(_options, scratch):
    """Folding 6 GiB of weights, each transposed and scaled, with 1 GiB of memory."""
    shapes = [(32768, 16384), *[(8192, 4096)] * 32]
    random = np.random.default_rng(0)
    graph = onnx.helper.make_graph([], "g", [], [], [onnx.numpy_helper.from_array(np.float32(0.37)[...], "s")])
    with (scratch / "in.data").open("wb") as data:
        for i, (rows, columns) in enumerate(shapes):
            tensor = graph.initializer.add(name=f"w{i}", data_type=1, dims=(rows, columns), data_location=1)
            tensor.external_data.add(key="location", value="in.data")
            tensor.external_data.add(key="offset", value=str(data.tell()))
            for _ in range(rows // 1024):
                random.random((1024, columns), np.float32).tofile(data)
            graph.node.append(onnx.helper.make_node("Transpose", [f"w{i}"], [f"t{i}"]))
            graph.node.append(onnx.helper.make_node("Mul", [f"t{i}", "s"], [f"y{i}"]))
            graph.output.add(name=f"y{i}")
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 21)]), scratch / "in.onnx")
    copy = tools.run("copy", scratch / "in.data", scratch / "out.onnx")
    ours = tools.run(f"prlimit --data={2**30} {COMMAND}", scratch / "in.onnx", scratch / "out.onnx")
    if ours.error:
        return verdict(False, f"a result: {ours.error}")
    print(f"{ours.seconds:.1f} s, {ours.seconds / copy.seconds:.1f}x a copy")

    def mapped(tensor):
        place = {entry.key: entry.value for entry in tensor.external_data}
        return np.memmap(scratch / place["location"], np.float32, "r", int(place["offset"]), tuple(tensor.dims))

    after = onnx.load(scratch / "out.onnx", load_external_data=False).graph
    folded = {tensor.name: tensor for tensor in after.initializer}
    return verdict(
        not after.node
        and all(
            np.array_equal(mapped(folded[f"y{i}"])[:, ::97], mapped(tensor)[::97].T * np.float32(0.37))
            for i, tensor in enumerate(graph.initializer[1:])
        ),
        "all folded, and equal to NumPy in every 97th column",
    )


def entry_points(_options, scratch):
    """Each public entry point, in nanoseconds a node."""
    subprocess.run(["ninja", "-C", ROOT / "build", "entry-point-benchmark"], check=True)
    files = {
        shape: scratch / f"{shape}.onnx" for shape in ("chain", "nearly equal constants", "functions", "subgraphs")
    }
    for shape, file in files.items():
        file.write_bytes(large_graphs.SHAPES[shape](100_000))
    return subprocess.run([ROOT / "build/entry-point-benchmark", *files.values()]).returncode == 0


PARTS = {part.__name__: part for part in (race, scale, weights, entry_points)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of models with their feeds")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument("--chart", type=Path, help="draw the race into this file")
    options = parser.parse_args()
    results = []
    for name in options.only:
        print(PARTS[name].__doc__, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            results.append(PARTS[name](options, Path(scratch)))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

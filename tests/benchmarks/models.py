"""Runs tools side by side on a folder of models: faithfulness, size, time, memory."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tools

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))
import faithful

Row = dict[str, Any]


def constant_computations(model: onnx.ModelProto) -> int:
    """The nodes of the main graph that read nothing but initializers."""
    weights = {t.name for t in model.graph.initializer} - {v.name for v in model.graph.input} | {""}
    return sum(weights.issuperset(node.input) for node in model.graph.node if node.op_type != "Constant")


def measure(source: Path, names: list[str], runs: int, scratch: Path, race: bool = False) -> dict[str, Row]:
    """In a race, an optimizing peer is stopped at 1.5 times the time of the fastest faithful one before it."""
    before = onnx.load(source)
    feeds = [dict(np.load(f)) for f in sorted(source.parent.glob(f"{source.stem}.feed*.npz"))]
    wanted = faithful.outputs(before, feeds)
    scale = max(float(np.abs(w).max(initial=0)) for ws in wanted for w in ws)
    rows = {}
    limit = 600.0
    for tool in names:
        target = scratch / "out.onnx"
        tries = [tools.run(tool, source, target, limit)]
        while len(tries) < runs and tries[0].seconds < 5 and not tries[0].error:
            tries.append(tools.run(tool, source, target))
        row: Row = {
            "seconds": statistics.median(t.seconds for t in tries),
            "peak_mib": tries[-1].peak_mib,
            "fault": tries[-1].error,
            "nodes": 0,
            "bytes": 0,
            "constant": 0,
        }
        if not row["fault"]:
            after = onnx.load(target)
            row |= {
                "nodes": faithful.count_operators(after).total(),
                "bytes": after.ByteSize(),
                "constant": constant_computations(after),
                "fault": faithful.fault(before, after, feeds, wanted, 1e-3, 3e-4 * scale),
            }
            if tool not in tools.PEERS:
                row["fault"] = row["fault"] or faithful.broken_promise(before, after)
        print(
            f"{source.stem:16} {Path(tool.split()[0]).name:12} {row['nodes']:6} nodes ({row['constant']:3} constant)"
            f" {row['bytes'] / 2**20:7.1f} MiB"
            f" {row['seconds']:8.3f} s {row['peak_mib']:6.0f} MiB peak  {row['fault']}",
            flush=True,
        )
        rows[tool] = row
        if race and tool in tools.PEERS and tool != "copy" and not row["fault"]:
            limit = min(limit, 1.5 * row["seconds"])
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of models, or one model")
    parser.add_argument("tools", nargs="+", help=f"commands, or peers: {', '.join(tools.PEERS)}")
    parser.add_argument("--runs", type=int, default=3, help="median of this many, for runs under 5 s")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    args = parser.parse_args()
    models = args.models.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        table = {
            source.stem: measure(source, args.tools, args.runs, Path(scratch))
            for source in (sorted(models.glob("*.onnx")) if models.is_dir() else [models])
        }
    if args.json:
        args.json.write_text(json.dumps(table, indent=1) + "\n")
    first = args.tools[0]
    for peer in args.tools[1:]:
        pairs = [
            (rows[first], rows[peer]) for rows in table.values() if not rows[first]["fault"] and not rows[peer]["fault"]
        ]
        for key in ("seconds", "nodes") if pairs else ():
            ratios = [theirs[key] / ours[key] for ours, theirs in pairs]
            print(
                f"{peer} / {Path(first).name}, {key}: geometric mean {statistics.geometric_mean(ratios):.2f},"
                f" least {min(ratios):.2f}, over {len(ratios)} models"
            )
    failed = sum(bool(rows[args.tools[0]]["fault"]) for rows in table.values())
    print(f"models: {len(table) - failed} passed, {failed} failed")  # of the first tool
    return int(failed > 0 or not table)


if __name__ == "__main__":
    sys.exit(main())

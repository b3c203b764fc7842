"""Small models that optimizers tend to get wrong.

A case is ONNX text under comment lines: a sentence on what must hold, then any of
  dims: n=1 | n=4    sizes to try          feed: x=[1,2]    flat values of an input
  keeps: Op=2        must still be there   gone: Op,Op      must be removed
  max_bytes: N       cap on the output     exact            bit-equal     no_run   structure only
"""

from collections import defaultdict
from pathlib import Path

import faithful
import numpy as np
import onnx
import pytest
from harness import simplify

CASES = sorted((Path(__file__).parent / "cases").glob("*.onnxtxt"))
Rules = dict[str, list[str]]


def pairs(items: list[str]) -> dict[str, str]:
    return dict(item.strip().split("=") for item in items)


def make_feeds(model: onnx.ModelProto, rules: Rules) -> list[faithful.Feed]:
    random = np.random.default_rng(1)
    defaults = {t.name for t in model.graph.initializer}
    given = pairs(rules["feed"])
    feeds = []
    for sizes in [pairs(s.split(",")) for line in rules["dims"] for s in line.split("|")] or [{}]:
        feed = {}
        for value in model.graph.input:
            tensor = value.type.tensor_type
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            shape = [
                int(sizes[d.dim_param]) if d.dim_param else d.dim_value if d.HasField("dim_value") else -1
                for d in tensor.shape.dim
            ]
            if value.name in given:
                parse = float if dtype.kind == "f" else int
                flat = np.array([parse(v) for v in given[value.name].strip("[]").split(",")])
                feed[value.name] = flat.astype(dtype).reshape(shape)
            elif value.name not in defaults:
                data = random.normal(size=shape) if dtype.kind == "f" else random.integers(0, 2, size=shape)
                feed[value.name] = np.asarray(data).astype(dtype)
        feeds.append(feed)
        if defaults & feed.keys():
            feeds.append({name: data for name, data in feed.items() if name not in defaults})
    return feeds


def read(case):
    text = case.read_text(encoding="utf-8")
    rules: Rules = defaultdict(list)
    for line in text.splitlines():
        if line.startswith("# "):
            key, _, value = line[2:].partition(": ")
            rules[key].append(value)
    return onnx.parser.parse_model(text), rules


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case):
    before, rules = read(case)
    after = simplify(before)
    assert all(after.ByteSize() <= int(cap) for cap in rules["max_bytes"])
    assert not faithful.broken_promise(before, after)
    feeds = [] if rules["no_run"] else make_feeds(before, rules)
    wanted = faithful.outputs(before, feeds) if feeds else []
    assert not faithful.fault(before, after, feeds, wanted, *((0, 0) if rules["exact"] else (1e-4, 1e-5)))
    operators = faithful.count_operators(after)
    assert not [op for op, least in pairs(rules["keeps"]).items() if operators[op] < int(least)]
    assert not [op for line in rules["gone"] for op in line.split(",") if operators[op]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_round_trip(case):
    before, rules = read(case)
    after = simplify(before, "--passes=none")
    # Names that hide others are made unique, and value_info that is provably wrong is corrected.
    assert after == before or case.stem.startswith(("scope__", "valueinfo__"))
    assert faithful.count_operators(after) == faithful.count_operators(before)
    feeds = [] if rules["no_run"] or after == before else make_feeds(before, rules)
    assert not faithful.fault(before, after, feeds, faithful.outputs(before, feeds) if feeds else [], 0, 0)

"""A small file that would expand exponentially is refused or left alone, and never runs out of memory."""

import resource

import onnx
import pytest
from blowups import FILES, ONE, model
from harness import count_operators, pleat_opt


def limit_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**27, 2**27))


@pytest.mark.parametrize("flags", [[], ["--fold-all"], ["--check"]], ids=["default", "fold-all", "check"])
@pytest.mark.parametrize("name", FILES)
def test_a_blowup_is_contained(name, flags, tmp_path):
    source, target = tmp_path / name, tmp_path / f"out_{name}"
    source.write_bytes(FILES[name])
    assert len(FILES[name]) <= 1024
    done = pleat_opt(source, "-o", target, *flags, preexec_fn=limit_resources)
    if done.returncode != 0:
        assert done.returncode == 1
        assert done.stderr.startswith(
            (f"pleat-opt: {source}:", "pleat-opt: --check could not run", "pleat-opt: --check cannot")
        ), done.stderr
    elif "--fold-all" not in flags:
        assert target.stat().st_size < 2**20
    target.unlink(missing_ok=True)


def test_fold_all_still_makes_a_large_tensor_from_small_ones(tmp_path):
    body = "t = Tile (a, s) n = Neg (t) y = ReduceMin (n)"
    (tmp_path / "in.onnx").write_bytes(model(body, f"{ONE}, int64[1] s = {{{2**23}}}"))
    assert pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--fold-all").returncode == 0
    assert not count_operators(onnx.load(tmp_path / "out.onnx"))

"""pleat-opt as its users meet it: arguments, messages, and files that are whole or not there."""

import resource
import runpy
import shutil

import numpy as np
import onnx
import pytest
from harness import ROOT, count_operators, pleat_opt, simplified_operators

EXAMPLE = ROOT / "examples/transformer.onnx"


def error_of(done):
    """The one line that a failed run printed."""
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def test_the_example_is_what_its_script_writes():
    assert runpy.run_path(str(ROOT / "examples/make_transformer.py"))["transformer"]() == onnx.load(EXAMPLE)


def test_the_example_shrinks_and_keeps_its_results():
    model = onnx.load(EXAMPLE)
    feeds = [{"tokens": np.random.default_rng(0).integers(0, 48, shape)} for shape in [(1, 1), (3, 7), (2, 32)]]
    assert simplified_operators(model, *feeds, rtol=1e-5, atol=1e-6).total() < 0.7 * count_operators(model).total()


def test_the_table_counts_what_the_files_hold(tmp_path):
    out = tmp_path / "out.onnx"
    rows = {line[:22].strip(): line[22:].split() for line in pleat_opt(EXAMPLE, "-o", out).stdout.splitlines()}
    assert rows["all nodes"] == [str(count_operators(onnx.load(path)).total()) for path in (EXAMPLE, out)]
    assert rows["bytes"] == [str(path.stat().st_size) for path in (EXAMPLE, out)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"hello, world\n", "not an ONNX model"),
        (b"PK\x03\x04" + bytes(100), "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (EXAMPLE.read_bytes()[:5000], "truncated"),
        (EXAMPLE.read_bytes()[:-6], "truncated"),
    ],
    ids=["missing", "empty", "text", "zip", "lfs", "cut", "cut_at_a_field"],
)
def test_a_bad_file_gets_one_line_and_leaves_nothing(tmp_path, content, cause):
    source = tmp_path / "in.onnx"
    if content is not None:
        source.write_bytes(content)
    message = error_of(pleat_opt(source, "-o", tmp_path / "out.onnx"))
    assert "in.onnx" in message and cause in message
    assert {path.name for path in tmp_path.iterdir()} <= {"in.onnx"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("y = Add (x, ghost)", '"ghost", which nothing defines'),
        ("a = Neg (y) y = Neg (a)", "cycle"),
        ("y = Neg (x) y = Abs (x)", '"y" is defined twice'),
        ("a = Neg (x)", 'nothing defines the output "y"'),
    ],
)
def test_a_broken_graph_is_named(tmp_path, body, cause):
    text = f'<ir_version: 8, opset_import: ["" : 18]> g (float[1] x) => (float[1] y) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    assert cause in error_of(pleat_opt(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx"))


def test_bad_arguments(tmp_path):
    out = tmp_path / "out.onnx"
    assert "fold, " in error_of(pleat_opt(EXAMPLE, "-o", out, "--passes=fold,flod"))
    assert "--output" in error_of(pleat_opt(EXAMPLE))
    assert "folder" in error_of(pleat_opt(EXAMPLE, "-o", tmp_path))
    assert "No such file" in error_of(pleat_opt(EXAMPLE, "-o", tmp_path / "absent/out.onnx"))
    assert not list(tmp_path.iterdir())


def test_help_and_list():
    assert "--fold-all" in pleat_opt("--help").stdout
    assert {"fold", "cse", "dce", "none", "MatMul", "If"} <= set(pleat_opt("--list").stdout.split())


def test_writing_in_place_gives_the_same_bytes(tmp_path):
    model = shutil.copy(EXAMPLE, tmp_path / "a model é.onnx")
    assert pleat_opt(EXAMPLE, "-o", tmp_path / "out.onnx").returncode == pleat_opt(model, "-o", model).returncode == 0
    assert model.read_bytes() == (tmp_path / "out.onnx").read_bytes()


def test_a_failed_write_keeps_the_input(tmp_path):
    model = shutil.copy(EXAMPLE, tmp_path / "model.onnx")
    done = pleat_opt(model, "-o", model, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "cannot write" in error_of(done)
    assert list(tmp_path.iterdir()) == [model]
    assert model.read_bytes() == EXAMPLE.read_bytes()

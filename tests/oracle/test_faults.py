"""Whatever goes wrong while writing, the input and any earlier output stay whole."""

import ctypes
import os
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from harness import PLEAT_OPT, make_model, pleat_opt
from onnx import helper, numpy_helper

# The system calls that change a file or a folder.
CHANGES = "/^(open|creat|p?write|copy_file|sendfile|f?truncate|fallocate|link|rename|unlink|f?chmod|close)"


def save_model(path, value, location=None, count=40_000):
    """A model whose result is `-value`, `count` times."""
    weight = numpy_helper.from_array(np.full(count, value, np.float32), "w")
    graph = helper.make_graph(
        [helper.make_node("Neg", ["w"], ["y"])], "g", [], [onnx.ValueInfoProto(name="y")], [weight]
    )
    onnx.save(make_model(graph, 21), path, save_as_external_data=bool(location), location=location)
    return path


def result_of(path):
    (weight,) = onnx.load(path).graph.initializer
    (value,) = set(numpy_helper.to_array(weight))
    return value if weight.name == "y" else -value


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def restore(folder, files):
    shutil.rmtree(folder)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)


@pytest.fixture
def folder(tmp_path):
    """Holds the model `a.onnx` with its data, and `b.*` as an earlier run might have left them."""
    (made := tmp_path / "models").mkdir()
    save_model(made / "a.onnx", 1, "a.onnx.data")
    save_model(made / "b.onnx", 2, "b.onnx.data")
    save_model(made / "whole.onnx", 3)
    for name in ["b.pleat", "b.dot"]:
        (made / name).write_text("earlier")
    return made


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize(
    ("source", "target"),
    [("a.onnx", name) for name in ["a.onnx", "b.onnx", "new.onnx", "b.pleat", "b.dot"]]
    + [("whole.onnx", "whole.onnx"), ("large.onnx", "large.onnx")],
)
def test_a_fault_at_each_system_call(folder, source, target, fault):
    def traced(*options):
        command = ["strace", "-f", "-o", log, f"--trace={CHANGES}", *options, PLEAT_OPT, source, "-o", target]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False)

    if source == "large.onnx":
        # Several threads write a file of this size.
        save_model(folder / source, 4, "large.onnx.data", 1_200_000)
    log = folder.parent / "calls"
    before = contents(folder)
    if "ptrace" in traced().stderr.lower():
        pytest.skip("this machine does not let a process trace its child")
    after = contents(folder)
    assert after[target] != before.get(target)
    assert all(after[name] == before[name] for name in before if name != target)
    data = {name: content for name, content in after.items() if name.endswith(".data")}
    lines = log.read_text().splitlines()
    first = next(i for i, line in enumerate(lines) if source in line)
    seen, outcomes = Counter(), set()
    for i, call in enumerate(re.match(r"\d+ +(\w*)", line)[1] for line in lines):
        seen[call] += 1
        if i < first or not call:
            continue
        restore(folder, before)
        done = traced(f"--inject={call}:{fault}:when={seen[call]}")
        now = contents(folder)
        if fault == "signal=KILL" and call.startswith("rename"):
            # No system call gives a file without a name the place of another.
            now = {name: content for name, content in now.items() if not name.endswith(".tmp")}
        is_new = now.get(target) == after[target]
        outcomes.add(is_new)
        # A new data file may be there before its model is.
        assert now in ([after] if is_new else [before, before | data]), lines[i]
        if fault != "signal=KILL":
            assert done.returncode == (0 if is_new else 1) and (is_new or "No space left" in done.stderr), lines[i]
    assert outcomes == {False, True}


def obey_permissions():
    """Takes from root the capability to write anywhere."""
    drop_capability, override_permissions = 24, 1
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


@pytest.mark.parametrize("target", ["a.onnx", "b.onnx", "new.onnx", "b.pleat", "b.dot"])
def test_an_unwritable_folder(folder, target):
    before = contents(folder)
    folder.chmod(0o555)
    done = pleat_opt(folder / "a.onnx", "-o", folder / target, preexec_fn=obey_permissions)
    folder.chmod(0o755)
    assert done.returncode == 1 and f"{target}: Permission denied" in done.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("location", ["weights.bin", "weights.pleat", "out.onnx"])
def test_the_data_file_of_the_input_is_refused_as_the_output(tmp_path, location):
    source = save_model(tmp_path / "in.onnx", 1, location)
    done = pleat_opt(source, "-o", tmp_path / location)
    assert done.returncode == 1 and "a data file of the input" in done.stderr
    assert result_of(source) == -1


def test_a_renamed_model_keeps_its_data_file(folder):
    (folder / "b.onnx").rename(folder / "backup.onnx")
    for _ in range(2):
        assert pleat_opt(folder / "a.onnx", "-o", folder / "b.onnx").returncode == 0
    assert [result_of(folder / name) for name in ["a.onnx", "b.onnx", "backup.onnx"]] == [-1, -1, -2]
    assert sorted(path.name for path in folder.glob("b.onnx*")) == ["b.onnx", "b.onnx.1.data", "b.onnx.data"]


def test_writers_that_race_for_one_name_keep_their_own_data(tmp_path):
    sources = [save_model(tmp_path / f"{i}.onnx", i, f"{i}.bin") for i in range(1, 9)]
    with ThreadPoolExecutor(len(sources)) as pool:
        runs = list(pool.map(lambda source: pleat_opt(source, "-o", tmp_path / "out.onnx"), sources))
    for i, done in enumerate(runs, 1):
        assert set(np.fromfile(re.search("weights are in (.*)\\.\n", done.stdout)[1], np.float32)) == {-i}


def test_writing_over_a_link_leaves_the_store_alone(folder, tmp_path):
    before = contents(folder)
    for name in ["a.onnx", "a.onnx.data"]:
        (tmp_path / name).symlink_to(folder / name)
    assert pleat_opt(tmp_path / "a.onnx", "-o", tmp_path / "a.onnx").returncode == 0
    assert contents(folder) == before
    assert result_of(tmp_path / "a.onnx") == -1


def test_a_pipe_or_a_descriptor_gets_the_weights_too(folder, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with (tmp_path / "piped.onnx").open("wb") as file, subprocess.Popen(["timeout", "60", "cat", pipe], stdout=file):
        assert pleat_opt(folder / "a.onnx", "-o", pipe).returncode == 0
    with (tmp_path / "direct.onnx").open("wb") as file:
        assert pleat_opt(folder / "a.onnx", "-o", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()]).returncode == 0
    assert result_of(tmp_path / "piped.onnx") == result_of(tmp_path / "direct.onnx") == -1
    assert not list(tmp_path.glob("*.data"))


def test_a_replaced_file_keeps_its_permissions(folder):
    (folder / "b.onnx").chmod(0o400)
    assert pleat_opt(folder / "a.onnx", "-o", folder / "b.onnx", preexec_fn=obey_permissions).returncode == 0
    assert (folder / "b.onnx").stat().st_mode & 0o777 == 0o400

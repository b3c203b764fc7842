"""pleat's interpreter, through the program `interpret` that is built beside pleat-opt."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from harness import PLEAT_OPT, assert_same
from onnx import numpy_helper

PROGRAM = Path(PLEAT_OPT).with_name("interpret")


class Declined(Exception):
    """The interpreter gave no results, and says why."""


def run_program(*arguments):
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, timeout=1200, check=False)
    if done.returncode == 1 and done.stderr.startswith(b"interpret: "):
        raise Declined(done.stderr.decode().strip())
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def words_for(value, folder):
    if value is None:
        return ["(", ")"]
    if isinstance(value, list):
        return ["[", *(word for item in value for word in words_for(item, folder)), "]"]
    path = folder / f"{len(list(folder.iterdir()))}.pb"
    onnx.save_tensor(numpy_helper.from_array(np.asarray(value)), path)
    return [path]


def read_values(stream):
    values = []
    while (words := stream.readline().split()) not in ([], [b"]"], [b")"]):
        if words[0] in (b"[", b"("):
            items = read_values(stream)
            values.append(items if words[0] == b"[" else next(iter(items), None))
            continue
        data_type, size, *dims = map(int, words)
        data = stream.read(size)
        is_text = data_type == onnx.TensorProto.STRING
        content = {"string_data": data.split(b"\0")[:-1]} if is_text else {"raw_data": data}
        values.append(numpy_helper.to_array(onnx.TensorProto(data_type=data_type, dims=dims, **content)))
    return values


def interpret(model, inputs=()):
    """The outputs of a model or its file. A sequence is a list, and an optional is its content or None."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, folder / "model.onnx")
            model = folder / "model.onnx"
        words = [word for value in inputs for word in words_for(value, folder)]
        return read_values(io.BytesIO(run_program(model, *words)))


def assert_same_value(got, want):
    """The same arrays, in the same lists."""
    assert (isinstance(got, list), got is None) == (isinstance(want, list), want is None)
    if isinstance(want, list):
        for got_item, want_item in zip(got, want, strict=True):
            assert_same_value(got_item, want_item)
    elif want is not None:
        assert_same(got, want)

"""Times folding a module of 100 distinct small kernels, in pleat and in TVM, and checks that the results agree.

Run it with a Python that has TVM (built with LLVM), after building the target loop-benchmark. Times are CPU time, the
least of three runs. Each run of pleat is a new process.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tvm
from tvm import relax, te

KERNELS = 100


def kernel(number, size):
    """The output's rank, the block in pleat's text, and the same as a TVM compute. The constant makes each distinct."""
    c = 1 + number / 8
    square = (size, size)

    def summed(shape, term):
        k = te.reduce_axis((0, size), "k")
        if len(shape) == 1:
            return te.compute(shape, lambda i: te.sum(term(i, k), axis=k))
        return te.compute(shape, lambda i, j: te.sum(term(i, j, k), axis=k))

    grid = f"i: {size}, j: {size}"
    return [
        (2, f"({grid}) {{ C[i,j] = A[i,j] * {c} + B[i,j] }}",
         lambda a, b: te.compute(square, lambda i, j: a[i, j] * c + b[i, j])),
        (2, f"({grid}) {{ C[i,j] = A[j,i] - B[0,j] * {c} }}",
         lambda a, b: te.compute(square, lambda i, j: a[j, i] - b[0, j] * c)),
        (2, f"({grid}) {{ C[i,j] = exp(A[i,j] / {c}) * B[i,j] }}",
         lambda a, b: te.compute(square, lambda i, j: te.exp(a[i, j] / c) * b[i, j])),
        (1, f"(i: {size}, reduce k: {size}) {{ init {{ C[i] = 0 }} C[i] = C[i] + (A[i,k] * {c} + B[i,k]) }}",
         lambda a, b: summed((size,), lambda i, k: a[i, k] * c + b[i, k])),
        (2, f"({grid}, reduce k: {size}) {{ init {{ C[i,j] = 0 }} C[i,j] = C[i,j] + A[i,k] * B[k,j] * {c} }}",
         lambda a, b: summed(square, lambda i, j, k: a[i, k] * b[k, j] * c)),
    ][number % 5]  # fmt: skip


def modules():
    """The same module for TVM, and as pleat's text."""
    random = np.random.default_rng(0)
    builder = relax.BlockBuilder()
    kernels, calls, results = [], [], []
    with builder.function("main", []):
        for number in range(KERNELS):
            size = 4 + number % 13
            rank, block, compute = kernel(number, size)
            inputs = [random.integers(-8, 8, (size, size)).astype(np.float32) / 4 for _ in range(2)]
            results.append(builder.emit_te(compute, *map(relax.const, inputs)))
            matrix, output = f"f32[{size},{size}]", f"f32[{','.join([str(size)] * rank)}]"
            kernels.append(f"kernel @k{number}(A: {matrix}, B: {matrix}, C: {output}) {{ block {block} }}")
            constants = ", ".join(f"{matrix}{{{','.join(map(str, each.flat))}}}" for each in inputs)
            calls.append(f"pleat::call_kernel[{output}](@k{number}, ({constants}))")
        builder.emit_func_output(results)
    return builder.get(), "\n".join(["pleat 1", *kernels, "public fn @main() { return", ",\n".join(calls), "}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="build/loop-benchmark")
    program = parser.parse_args().program
    module, text = modules()
    if len(module.functions) != KERNELS + 1:
        raise SystemExit("the kernels are not distinct")
    theirs, ours = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernels.pleat"
        path.write_text(text)
        for _ in range(3):
            start = time.process_time()
            folded = relax.transform.FoldConstant()(module)
            theirs.append(time.process_time() - start)
            times, *lines = subprocess.check_output([program, path], text=True).splitlines()
            ours.append(tuple(map(float, times.split())))
    body = folded["main"].body
    result = body.blocks[-1].bindings[-1].value if body.blocks else body.body
    for line, constant in zip(lines, result.fields, strict=True):
        actual = np.array(line.split(), dtype=np.float32)
        np.testing.assert_allclose(actual, constant.value.numpy().ravel(), rtol=1e-5, atol=1e-5)
    parse, fold = map(min, zip(*ours, strict=True))
    print(f"TVM {tvm.__version__} FoldConstant: {min(theirs) * 1e3:.0f} ms")
    print(f"pleat fold and dce: {fold * 1e3:.2f} ms, {min(theirs) / fold:.0f} times faster")
    print(f"with parsing the text: {(parse + fold) * 1e3:.2f} ms, {min(theirs) / (parse + fold):.0f} times faster")


if __name__ == "__main__":
    main()

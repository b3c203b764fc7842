"""Times pleat's passes beside TVM's on the same programs, and at two sizes of a call chain."""

import argparse
import functools
import json
import multiprocessing
import resource
import signal
import subprocess
import tempfile
import time
import timeit
from pathlib import Path

from programs import WIDTH, call_chain, large_program, to_text


def pleat_seconds(driver, functions, mode="time"):
    with tempfile.NamedTemporaryFile("w", suffix=".pleat") as file:
        file.write(to_text(functions))
        file.flush()
        return json.loads(subprocess.check_output([driver, mode, file.name]))


def least_seconds(action, patience):
    """The least processor time of as many runs as fit in a second; None if one takes more than `patience`."""

    def measure(pipe):
        resource.setrlimit(resource.RLIMIT_CPU, (patience, patience))
        times = []
        while sum(times) < 1:
            start = time.thread_time()  # under a limit, the clock of the whole process is coarse
            action()
            times.append(time.thread_time() - start)
        pipe.send(min(times))

    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=measure, args=[sender])
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL), "TVM failed"
    return receiver.recv() if child.exitcode == 0 else None


def beside_tvm(driver, sizes, patience):
    import numpy as np
    from relax_programs import relax, to_relax

    passes = {
        "fold": relax.transform.FoldConstant(),
        "inline": relax.transform.InlinePrivateFunctions(),
        "bind": relax.transform.BindParams("main", {"w": np.ones(WIDTH, np.float32)}),
        "dce": relax.transform.DeadCodeElimination(),
        "verify": relax.analysis.well_formed,
    }
    print(f"{'bindings':>9} {'pass':8} {'pleat ms':>10} {'TVM ms':>10} {'ratio':>7}")
    for size in sizes:
        functions = large_program(size)
        ours, module = pleat_seconds(driver, functions), to_relax(functions)
        for name, action in passes.items():
            measured = least_seconds(functools.partial(action, module), patience)
            theirs, bound = (measured, " ") if measured is not None else (patience, ">")
            figures = f"{ours[name] * 1e3:10.3f} {bound}{theirs * 1e3:9.1f} {bound}{theirs / ours[name]:6.1f}"
            print(f"{size:9} {name:8} {figures}", flush=True)


def command_seconds(command, functions):
    """The least time of pleat-opt from one .pleat file to another."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "in.pleat"
        source.write_text(to_text(functions))
        arguments = [command, source, "-o", source.with_stem("out")]
        return min(
            timeit.repeat(lambda: subprocess.run(arguments, check=True, capture_output=True), number=1, repeat=7)
        )


def scaling(driver, command, sizes):
    for deep in (True, False):
        chains = [call_chain(size, deep) for size in sizes]
        warm = [pleat_seconds(driver, chain) | {"pleat-opt": command_seconds(command, chain)} for chain in chains]
        cold = [pleat_seconds(driver, chain, "time-cold") for chain in chains]
        for caches, times in (("warm", warm), ("cold", cold)):
            for size, small, large in zip(sizes, times, times[1:], strict=False):
                ratios = ", ".join(f"{name} {large[name] / small[name]:.1f}" for name in small)
                print(
                    f"{'deep' if deep else 'wide'}, {caches}, {size} functions to the next size: {ratios}", flush=True
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["tvm", "scaling"])
    parser.add_argument("--driver", default="build/pass-benchmark")
    parser.add_argument("--command", default="build/pleat-opt")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--patience", type=int, default=10, help="seconds after which a pass of TVM is stopped")
    options = parser.parse_args()
    if options.benchmark == "tvm":
        beside_tvm(options.driver, options.sizes, options.patience)
    else:
        scaling(options.driver, options.command, options.sizes)

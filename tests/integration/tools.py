"""What the tests of other people's builds share. tests/integration/run sets the variables."""

import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["PLEAT_BUILD"]).resolve()
NEWEST = Path(os.environ["PLEAT_NEWEST"]).resolve()

GCC = ["g++"]
CLANG = ["clang++-19"]
LIBCXX = ["-stdlib=libc++"]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
HEADERS = [f"-I{ROOT}/include"]
SINGLE_HEADERS = [f"-I{ROOT}/single_include"]
DEBIAN_LIBRARIES = ["-isystem", "/usr/include/eigen3"]
NEWEST_LIBRARIES = [f"-isystem{NEWEST}/include", f"-isystem{NEWEST}/include/eigen3", f"-include{HERE}/newest.hpp"]


def attempt(*command, **options):
    """Runs a command, and returns its exit status and all that it printed."""
    environment = os.environ | {"LC_ALL": "C"} | {key: str(value) for key, value in options.pop("env", {}).items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(list(map(str, command)), text=True, timeout=3000, env=environment, **pipes, **options)
    return done.returncode, done.stdout


def run(*command, **options):
    """Runs a command that must succeed, and returns all that it printed."""
    status, output = attempt(*command, **options)
    assert status == 0, output[-12000:]
    return output


def copy_sources(target):
    """Copies the checkout, without what is built or hidden."""
    shutil.copytree(ROOT, target, ignore=lambda folder, names: [n for n in names if is_left_out(Path(folder), n)])
    return target


def is_left_out(folder, name):
    return name.startswith(".") or (folder == ROOT and name.startswith("build"))

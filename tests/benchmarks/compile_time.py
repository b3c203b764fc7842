"""Prints what typical files cost to compile, as multiples of one that includes only the standard library, Hana and
Eigen. The measure is the compiler's CPU time at -O2. The exit status is 1 if a file misses its target."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
MOST_GIGABYTES = 2.5

BASELINE = """
#include <bits/stdc++.h>
#include <boost/hana.hpp>
#include <Eigen/Core>
"""

FIVE_OPERATORS = """
#include <pleat/pleat.hpp>
namespace pl = pleat;
namespace ox = pleat::onnx;
int main() {
  pl::Context context{pl::operators<ox::Add, ox::Mul, ox::Relu, ox::Reshape, ox::Transpose>};
  pl::Module module{context};
  pl::Builder b{module, "main"};
  const pl::NodeId x = b.parameter("x", context.types().tensor(pl::DType::f32, {2}));
  const pl::NodeId c = b.constant(pl::Tensor::vector<float>({1, -2}));
  b.finish({b.call(ox::Mul{}, {x, b.call(ox::Relu{}, {b.call(ox::Add{}, {c, c})})})});
  return pl::fixpoint(pl::fold | pl::cse | pl::dce)(module).converged ? 0 : 1;
}
"""

PIPELINE = """
#include <pleat/onnx.hpp>
namespace pl = pleat;
int main(int, char** argv) {
  pl::Context context{pl::onnx::operators};
  pl::Module module = pl::onnx::load(context, argv[1]);
  (pl::bind_dims({{"batch", 1}}) | pl::onnx::simplify())(module);
  pl::onnx::save(module, argv[2]);
}
"""

SEPARATE = "#define PLEAT_SEPARATE_COMPILATION\n"

WHOLE_SET = """
pleat::OperatorTable all_operators() { return pleat::onnx::operators; }
"""

# The source of each file, and the multiple that it may cost.
FILES = {
    "unused": ("#include <pleat/pleat.hpp>\n", 2.5),
    "five operators": (FIVE_OPERATORS, 7.0),
    "separate unused": (SEPARATE + "#include <pleat/pleat.hpp>\n", 2.5),
    "separate five": (SEPARATE + FIVE_OPERATORS, 7.0),
    "separate pipeline": (SEPARATE + PIPELINE, 4.0),
    "whole set": ("#include <pleat/pleat.hpp>" + WHOLE_SET, 40.0),
    "whole set alone": ("#include <pleat/ops/operators.hpp>" + WHOLE_SET, 40.0),
}


@dataclass(order=True)
class Cost:
    seconds: float
    gigabytes: float


def compile_cost(command: list[str], source: str) -> Cost:
    with subprocess.Popen([*command, "-c", "-x", "c++", "-", "-o", os.devnull], stdin=subprocess.PIPE) as compiler:
        assert compiler.stdin
        compiler.stdin.write(source.encode())
        compiler.stdin.close()
        _, status, usage = os.wait4(compiler.pid, 0)
    if status != 0:
        raise SystemExit("A file did not compile.")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help=f"a regular expression for: {', '.join(FILES)}")
    parser.add_argument("--compiler", default="g++ -isystem /usr/include/eigen3", help="the command, with any flags")
    arguments = parser.parse_args()
    command = [*shlex.split(arguments.compiler), "-std=c++20", "-O2", f"-I{INCLUDE}"]
    baseline = min(compile_cost(command, BASELINE) for _ in range(3))
    print(f"{'baseline':<20}{baseline.seconds:6.1f} s{baseline.gigabytes:6.2f} GB", flush=True)
    missed = False
    for name, (source, target) in FILES.items():
        if not re.search(arguments.filter, name):
            continue
        cost = compile_cost(command, source)
        ratio = cost.seconds / baseline.seconds
        misses = ratio > target or cost.gigabytes > MOST_GIGABYTES
        missed |= misses
        verdict = f"{'misses' if misses else 'meets'} {target:g}x and {MOST_GIGABYTES} GB"
        print(f"{name:<20}{cost.seconds:6.1f} s{cost.gigabytes:6.2f} GB{ratio:6.1f}x  {verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

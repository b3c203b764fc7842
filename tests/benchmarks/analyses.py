"""Asks pleat and TVM the same questions about random programs and types, and counts where they differ."""

import argparse
import itertools
import json
import subprocess
import tempfile
from collections import Counter

import tvm
import tvm_ffi
from programs import VariedProgram, to_text
from relax_programs import relax, to_relax

analysis = relax.analysis


def ask_pleat(driver, mode, text):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        return json.loads(subprocess.check_output([driver, mode, file.name]))


def names(items):
    return [item.name if hasattr(item, "name") else item.name_hint for item in items]


def fully_cleaned(function):
    while not tvm_ffi.structural_equal(cleaned := analysis.remove_all_unused(function), function):
        function = cleaned
    return function


def facts_of(function):
    own = {*names(function.params), *map(str, analysis.name_to_binding(function).keys())}
    return {
        "A8 computable, in the function's own blocks": sorted(
            own & {*names(analysis.computable_at_compile_time(function))}
        ),
        "D5 left, when TVM's pass is repeated": names(analysis.bound_vars(fully_cleaned(function))),
        "A1 bound": names(analysis.bound_vars(function)),
        "A1 free in the body": names(analysis.free_vars(function.body)),
        "A1 all": names(analysis.all_vars(function)),
        "A2 globals": names(analysis.all_global_vars(function)),
        "A2 used": sorted(names(analysis.used_vars(function.body))),
        "A3 values": sorted(names(analysis.get_var2val(function).keys())),
        "A4 names": sorted(map(str, analysis.name_to_binding(function).keys())),
        "A7 impure": analysis.contains_impure_call(function),
        "A8 computable": sorted(names(analysis.computable_at_compile_time(function))),
        "S5 defined": sorted(names(analysis.defined_symbolic_vars(function))),
        "S5 free in the body": sorted(names(analysis.free_symbolic_vars(function.body))),
        "D5 left": names(analysis.bound_vars(analysis.remove_all_unused(function))),
    }


def program_answers(driver, seed):
    functions = VariedProgram(seed).functions
    ours, module = ask_pleat(driver, "analyze", to_text(functions, True)), to_relax(functions, True)
    yield "W", seed, True, analysis.check_well_formed(module)
    groups = analysis.detect_recursion(module)
    yield "A6 groups", seed, sorted(map(sorted, ours["groups"])), sorted(sorted(names(group)) for group in groups)
    for f in functions:
        for question, theirs in facts_of(module[f.name]).items():
            yield question, f"{seed} @{f.name}", ours[f.name][question.split(",")[0]], theirs
        for block, users in zip(
            [block for block in module[f.name].body.blocks if isinstance(block, relax.DataflowBlock)],
            ours[f.name]["A5 users"],
            strict=False,
        ):
            theirs = {key.name: names(value) for key, value in analysis.udchain(block).items()}
            yield "A5 users", f"{seed} @{f.name}", users, theirs


def sample_types():
    n, m = (tvm.tirx.Var(name, "int64") for name in "nm")
    sizes = {"n": n, "m": m, "2": 2, "3": 3, "2*n+2": 2 * n + 2, "2*(n+1)": 2 * (n + 1)}
    types = {"Any": relax.AnyType(), "Shape[*]": relax.ShapeType(), "Shape[?]": relax.ShapeType(ndim=1)}
    types |= {f"Prim({short})": tvm.ir.PrimType(dtype) for short, dtype in [("i64", "int64"), ("f32", "float32")]}
    types |= {f"Shape[{text}]": relax.ShapeType([size]) for text, size in sizes.items()}
    for short, dtype in [("f32", "float32"), ("i32", "int32"), ("?", None)]:
        types |= {
            f"{short}[{dims}]": relax.TensorType(None, dtype, ndim=rank)
            for dims, rank in [("*", -1), ("?", 1), ("?,?", 2)]
        }
        types |= {f"{short}[{text}]": relax.TensorType([size], dtype) for text, size in sizes.items()}
        types |= {f"{short}[n,{size}]": relax.TensorType([n, size], dtype) for size in (2, 3)}
    parts = {text: types[text] for text in ("Any", "f32[2]", "f32[?]", "f32[*]", "Shape[2]")}
    for (a, x), (b, y) in itertools.product(parts.items(), repeat=2):
        types[f"({a}, {b})"] = relax.TupleType([x, y])
        types[f"({a}) -> {b}"] = relax.FuncType([x], y)
        types[f"impure ({a}) -> {b}"] = relax.FuncType([x], y, False)
    return types | {
        f"(*) -> {text}": relax.FuncType.opaque_func(ret=result, purity=True) for text, result in parts.items()
    }


def type_answers(driver):
    types = sample_types()
    ours = ask_pleat(driver, "types", "\n".join(types))
    texts = list(types)
    for i, (a, x) in enumerate(types.items()):
        yield "S2", a, ours["symbols"][i], names(analysis.tir_vars_in_type(x))
        yield "S3", a, ours["definable"][i], names(analysis.definable_tir_vars_in_type(x))
        yield "S4", a, ours["nonnegative"][i], len(analysis.collect_non_negative_expressions(x))
        erased = analysis.erase_to_well_defined(x, {}, {})
        yield "T3", a, True, types[texts[ours["erased"][i]]] == erased
        for j, (b, y) in enumerate(types.items()):
            yield "T4", f"{a} against {b}", ours["coverage"][i][j], int(analysis.type_base_check(x, y))
            if (joined := ours["joins"][i][j]) >= 0:
                theirs = analysis.type_lca(x, y)
                passes = [
                    analysis.type_base_check(*pair) == 3
                    for pair in itertools.permutations([types[texts[joined]], theirs])
                ]
                mixed = "->" in a and "->" in b and a.startswith("impure") != b.startswith("impure")
                yield (
                    "T7, pure with impure" if mixed else "T7",
                    f"{a} with {b}",
                    texts[joined],
                    texts[joined] if all(passes) else str(theirs),
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="build/pass-benchmark")
    parser.add_argument("--programs", type=int, default=200)
    parser.add_argument("--examples", type=int, default=2, help="differences to show for each question")
    options = parser.parse_args()
    asked, differing = Counter(), Counter()
    programs = (program_answers(options.driver, seed) for seed in range(options.programs))
    for question, subject, ours, theirs in itertools.chain(type_answers(options.driver), *programs):
        asked[question] += 1
        differing[question] += ours != theirs
        if ours != theirs and differing[question] <= options.examples:
            print(f"{question}, {subject}:\n  pleat {ours}\n  TVM   {theirs}")
    for question in sorted(asked):
        print(f"{question:45} {differing[question]:5} of {asked[question]} differ")

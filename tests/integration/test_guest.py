"""pleat compiles without a warning under other compilers, flags and libraries, and leaves a host's names alone."""

import re

import onnx
import pytest
from tools import (
    CLANG,
    DEBIAN_LIBRARIES,
    GCC,
    HEADERS,
    HERE,
    LIBCXX,
    NEWEST_LIBRARIES,
    ROOT,
    SINGLE_HEADERS,
    WARNINGS,
    attempt,
    run,
)

BESIDE_ONNX = ["-DBESIDE_ONNX", "-DONNX_NAMESPACE=onnx", "-DONNX_ML=1"]
BARE = ["-fno-exceptions", "-fno-rtti"]
ALL_HEADERS = sorted((ROOT / "include").rglob("*.hpp"))

# tests/run adds g++ as C++20 with Debian's libraries, and test_single_header.py adds libc++ as C++23 with the newest.
SETTINGS = {
    "gcc-20-bare": [*GCC, "-std=c++20", *BARE, "-DPLEAT_WARN_SHADOW", *SINGLE_HEADERS, *DEBIAN_LIBRARIES],
    "gcc-23-newest-beside-onnx": [*GCC, "-std=c++23", "-march=native", *BESIDE_ONNX, *HEADERS, *NEWEST_LIBRARIES],
    "clang-20-beside-onnx": [*CLANG, "-std=c++20", "-fno-rtti", *BESIDE_ONNX, *SINGLE_HEADERS, *DEBIAN_LIBRARIES],
    "clang-23-newest-bare": [*CLANG, "-std=c++23", "-march=native", *BARE, *HEADERS, *NEWEST_LIBRARIES],
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_all_of_pleat_compiles_without_a_warning(setting):
    assert run(*SETTINGS[setting], *WARNINGS, "-fsyntax-only", HERE / "whole.cpp") == ""


def test_two_files_link_and_run_without_exceptions(tmp_path):
    (second := tmp_path / "second.cpp").write_text("#include <pleat/pleat.hpp>\n")
    compiler = [*CLANG, *LIBCXX, "-std=c++20", *BARE, *WARNINGS, *HEADERS, *DEBIAN_LIBRARIES]
    run(*compiler, HERE / "no_exceptions.cpp", second, "-o", tmp_path / "host")
    status, output = attempt(tmp_path / "host")
    assert status == 3, output
    assert re.search(r"f32\[\]\{-2.0\}.*refused: text:1:.*handled: there is no symbol", output, re.DOTALL)


def test_one_file_compiles_the_large_parts_for_the_others(tmp_path):
    (once := tmp_path / "pleat.cpp").write_text("#define PLEAT_IMPLEMENTATION\n#include <pleat/onnx.hpp>\n")
    compiler = [*CLANG, "-std=c++20", "-DPLEAT_SEPARATE_COMPILATION", *WARNINGS, *SINGLE_HEADERS, *DEBIAN_LIBRARIES]
    run(*compiler, "-c", once, "-o", tmp_path / "pleat.o")
    # It uses the most of the interface.
    run(*compiler, "-c", HERE / "whole.cpp", "-o", tmp_path / "whole.o")
    symbols = run("nm", "--demangle", "--defined-only", tmp_path / "whole.o")
    assert "pleat::Rewriter::" in symbols
    assert not re.search(r"Folder|ModuleParser|Machine::|evaluate_as|rewrites::", symbols)
    objects = [tmp_path / "pleat.o", tmp_path / "whole.o"]
    run(*compiler, ROOT / "examples/simplify_onnx.cpp", *objects, "-o", tmp_path / "simplify")
    run(tmp_path / "simplify", ROOT / "examples/transformer.onnx", tmp_path / "small.onnx")
    before, after = (onnx.load(path).graph for path in (ROOT / "examples/transformer.onnx", tmp_path / "small.onnx"))
    assert 0 < len(after.node) < len(before.node)


def compile_each_alone(headers, folder):
    """Clang parses each header of a module once, and shows it only what it includes. Compiling each would take ages."""
    parts = "".join(f'module part{i} {{ header "{path}" export * }}\n' for i, path in enumerate(headers))
    (module_map := folder / "module.modulemap").write_text(f"module all {{\n{parts}}}\n")
    # Other libraries' headers do not all bear being parsed twice, so they come first.
    foreign = {name for path in headers for name in re.findall(r"#include (<.*>)", path.read_text())}
    (first := folder / "first.hpp").write_text(
        "".join(f"#if __has_include({name})\n#include {name}\n#endif\n" for name in sorted(foreign))
    )
    modules = [
        f"-include{first}",
        "-fmodules",
        "-fno-implicit-modules",
        "-fno-implicit-module-maps",
        "-fmodule-name=all",
    ]
    modules += ["-Xclang", "-emit-module", "-Xclang", "-fmodules-local-submodule-visibility"]
    output = ["-c", "-x", "c++", module_map, "-o", folder / "all.pcm"]
    return attempt(*CLANG, "-std=c++20", *WARNINGS, *HEADERS, *DEBIAN_LIBRARIES, *modules, *output)


def test_each_header_compiles_alone(tmp_path):
    status, output = compile_each_alone(ALL_HEADERS, tmp_path)
    assert status == 0, output


@pytest.mark.parametrize("include", ["", '#include "pleat/ir/ids.hpp"'])
def test_a_missing_include_would_be_noticed(tmp_path, include):
    (last := tmp_path / "last.hpp").write_text(f"#pragma once\n{include}\ninline pleat::NodeId node;\n")
    headers = [ROOT / "include/pleat/support/id.hpp", ROOT / "include/pleat/ir/ids.hpp", last]
    status, output = compile_each_alone(headers, tmp_path)
    assert (status == 0) == bool(include), output


def test_each_macro_has_the_prefix():
    files = [*ALL_HEADERS, *(ROOT / "single_include").rglob("*.hpp")]
    macros = {name for path in files for name in re.findall(r"(?m)^\s*#\s*(?:define|undef)\s+(\w+)", path.read_text())}
    assert "PLEAT_BEGIN_HEADER" in macros
    assert not [name for name in macros if not name.startswith("PLEAT_")]


def test_each_header_that_users_include_guards_against_their_names():
    families = re.findall(r'#include "(pleat/ops/\w+.hpp)"', (ROOT / "include/pleat/ops/operators.hpp").read_text())
    entries = [*(ROOT / "include/pleat").glob("*.hpp"), *(ROOT / "include" / name for name in families)]
    assert not [path for path in entries if not path.read_text().endswith("\nPLEAT_END_HEADER\n")]

"""The single headers are fresh, and the tests and examples pass when they are built against them."""

import shutil
import sys

from tools import CLANG, GCC, LIBCXX, NEWEST, NEWEST_LIBRARIES, ROOT, WARNINGS, attempt, copy_sources, run


def test_meson_builds_and_passes_all_with_libcxx_and_the_newest_libraries(tmp_path):
    """One build serves for all of these, because it is the longest. Each header is replaced by the single one."""
    sources = copy_sources(tmp_path / "pleat")
    for header in (sources / "include").rglob("*.hpp"):
        header.write_text("#include <pleat/onnx.hpp>\n")
    shutil.copytree(ROOT / "single_include/pleat", sources / "include/pleat", dirs_exist_ok=True)
    flags = ["-std=c++23", *LIBCXX, "-march=native", "-pthread", "-D_FILE_OFFSET_BITS=64", *NEWEST_LIBRARIES]
    # Most of each file's time would go to the header.
    precompile = ["-fpch-instantiate-templates", "-xc++-header", sources / "include/pleat/onnx.hpp"]
    run(*CLANG, *flags, *WARNINGS, *precompile, "-o", tmp_path / "onnx.pch")
    flags = " ".join([*flags, f"-Xclang=-include-pch -Xclang={tmp_path}/onnx.pch"])
    options = ["-Dcpp_std=none", "-Dwerror=true", "-Doptimization=0", "-Db_staticpic=false"]
    options += ["-Dunity=on", "-Dunity_size=100"]
    environment = {"CXX": CLANG[0], "CXXFLAGS": flags, "PKG_CONFIG_PATH": NEWEST / "share/pkgconfig"}
    run("meson", "setup", *options, tmp_path / "build", sources, env=environment)
    run("meson", "compile", "-C", tmp_path / "build", "-j2")
    passed = run("meson", "test", "-C", tmp_path / "build", "--print-errorlogs")
    examples = [path.stem for path in (ROOT / "examples").glob("*.cpp")]
    assert not [name for name in ["unit", "pleat-opt", "embed_in_toy", *examples] if f" {name} " not in passed], passed


def test_they_are_fresh():
    run(sys.executable, ROOT / "single_include/generate.py", "--check")


def test_the_generator(tmp_path):
    """On a small library with a conditional include, whose headers then change."""
    (library := tmp_path / "include/pleat").mkdir(parents=True)
    (single := tmp_path / "single_include").mkdir()
    generate = [sys.executable, shutil.copy(ROOT / "single_include/generate.py", single)]
    headers = {
        "part": "constexpr int part = 1;",
        "pleat": '#ifdef EARLY\n#include "pleat/part.hpp"\nconstexpr int early = part;\n#endif\n#include "part.hpp"',
        "onnx": "#include <pleat/pleat.hpp>\nconstexpr int files = part;",
    }
    for name, text in headers.items():
        (library / f"{name}.hpp").write_text(f"#pragma once\n{text}\n")
    assert "stale" in attempt(*generate, "--check")[1]
    run(*generate)
    run(*generate, "--check")
    for names in (["pleat"], ["onnx"], ["pleat", "onnx"], ["onnx", "pleat"]):
        code = "".join(f"#include <pleat/{name}.hpp>\n" for name in names)
        code += f"static_assert({'files' if 'onnx' in names else 'part'} == 1);"
        for macro in ("-DEARLY", "-UEARLY"):
            run(*GCC, "-fsyntax-only", macro, f"-I{single}", "-xc++", "-", input=code)
    (library / "part.hpp").write_text("constexpr int part = 2;\n")
    assert "stale" in attempt(*generate, "--check")[1]
    (library / "new.hpp").write_text("")
    assert "includes" in attempt(*generate)[1]

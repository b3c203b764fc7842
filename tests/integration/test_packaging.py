"""A small project for each way of getting pleat is built outside the checkout, and simplifies a model."""

import re
import shutil
import tarfile

import numpy as np
import onnx
import onnxruntime
import pytest
from tools import BUILD, HERE, ROOT, attempt, copy_sources, run

VERSION = re.search(r"project\(pleat VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
MODEL = """<ir_version: 8, opset_import: ["": 18]>
g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { v = Neg(w)  u = Neg(x)  y = Add(x, v) }"""


@pytest.fixture
def project(request, tmp_path):
    """A copy of the consumer that the test is named after."""
    folder = shutil.copytree(HERE / "consumers" / request.node.name.removeprefix("test_"), tmp_path / "consumer")
    shutil.copy(HERE / "consumers/simplify.cpp", folder)
    return folder


def assert_simplifies(folder, *command):
    onnx.save(onnx.parser.parse_model(MODEL), folder / "in.onnx")
    (folder / "out.onnx").unlink(missing_ok=True)
    run(*command, folder / "out.onnx", folder / "in.onnx")
    assert [node.op_type for node in onnx.load(folder / "out.onnx").graph.node] == ["Add"]
    result = onnxruntime.InferenceSession(folder / "out.onnx").run(None, {"x": np.float32([10, 20])})
    assert result[0].tolist() == [9, 18]


def assert_works_with_cmake(project, *options):
    run("cmake", "-G", "Ninja", "-S", project, "-B", project / "build", *options)
    run("cmake", "--build", project / "build")
    assert_simplifies(project, project / "build/simplify")
    assert [path.name for path in (project / "build").rglob("*.o")] == ["simplify.cpp.o"]
    run("cmake", "--install", project / "build", "--prefix", project / "installed")
    assert not (project / "installed").exists()


def test_find_package(project, tmp_path):
    sources = copy_sources(tmp_path / "pleat")
    run("cmake", "-S", sources, "-B", sources / "build", "-DPLEAT_BUILD_EXAMPLES=OFF")
    run("cmake", "--install", sources / "build", "--prefix", tmp_path / "first")
    shutil.rmtree(sources)
    prefix = f"-DCMAKE_PREFIX_PATH={(tmp_path / 'first').rename(tmp_path / 'moved')}"
    assert_works_with_cmake(project, prefix, f"-DWANTED={VERSION.rpartition('.')[0]}")
    status, output = attempt("cmake", "-S", project, "-B", project / "newer", prefix, "-DWANTED=99.0")
    assert status != 0 and f"version: {VERSION}" in output


def test_add_subdirectory(project):
    copy_sources(project / "pleat")
    assert_works_with_cmake(project)


def test_fetch_content(project, tmp_path):
    git = ["git", "-C", copy_sources(tmp_path / "pleat"), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", "release"]):
        run(*git, *step)
    assert_works_with_cmake(project, f"-DURL={(tmp_path / 'pleat').as_uri()}")


def test_meson(project):
    copy_sources(project / "subprojects/pleat")
    assert re.search(rf"Dependency pleat .*found: YES {VERSION}", run("meson", "setup", "build", cwd=project))
    run("meson", "compile", "-C", project / "build")
    assert_simplifies(project, project / "build/simplify")
    assert [path.name for path in (project / "build").rglob("*.o")] == ["simplify.cpp.o"]


def test_pkg_config(project, tmp_path):
    """From the archive that CPack makes, which also holds the command."""
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "packed", cwd=tmp_path)
    (archive,) = (tmp_path / "packed").glob(f"pleat-{VERSION}-*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path / "unpacked")
    (prefix,) = (tmp_path / "unpacked").iterdir()
    assert_simplifies(project, prefix / "bin/pleat-opt", "-o")
    assert (prefix / "share/cmake/pleat/pleat-config.cmake").is_file()
    environment = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    assert run("pkg-config", "--modversion", "pleat", env=environment).strip() == VERSION
    run("make", "-C", project, env=environment)
    assert_simplifies(project, project / "simplify")

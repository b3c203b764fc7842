"""A wrong signature or an incomplete visitor gives one short compile error that says what is missing."""

import re

import pytest
from tools import CLANG, DEBIAN_LIBRARIES, GCC, HEADERS, HERE, attempt

SOURCE = HERE / "mistakes.cpp"


@pytest.mark.parametrize(
    "compiler", [[*GCC, "-fno-diagnostics-show-caret"], [*CLANG, "-fno-caret-diagnostics"]], ids=["gcc", "clang"]
)
def test_each_mistake_gives_one_short_error(compiler):
    _, output = attempt(*compiler, "-std=c++20", "-fsyntax-only", *HEADERS, *DEBIAN_LIBRARIES, SOURCE)
    errors = [line for line in output.splitlines() if " error: " in line]
    wanted = re.findall(r"// error: (.*)", SOURCE.read_text())
    assert [sum(words in error for error in errors) for words in wanted] == [1] * len(wanted), output
    assert len(errors) == len(wanted), output
    assert all(names in output for names in re.findall(r"// names: (.*)", SOURCE.read_text())), output
    notes = re.split(r".* error: .*\n", re.sub(r"(In file included| +) from .*\n", "", output))
    assert max(between.count("\n") for between in notes) <= 12, output

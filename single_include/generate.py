#!/usr/bin/env python3
"""Writes pleat/pleat.hpp and pleat/onnx.hpp beside this script, from the headers in include/.

usage: single_include/generate.py [--check]    With --check it writes nothing, and fails if they are stale.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent / "include"
ROOTS = ["pleat/pleat.hpp", "pleat/onnx.hpp"]
BANNER = "// Generated from include/ by single_include/generate.py. Do not edit. pleat is under the MIT license."
DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*(.*)")


def own_header(argument: str, includer: Path) -> Path | None:
    """The file that an #include names, unless it is another library's."""
    name = re.match(r'"([^"]+)"|<(pleat/[^>]+)>', argument)
    if not name:
        return None
    for folder in (includer.parent, INCLUDE) if name[1] else (INCLUDE,):
        if (path := folder / (name[1] or name[2])).is_file():
            return path.resolve()
    sys.exit(f"{includer}: there is no header {name[0]}")


def expand(header: Path, certain: set[Path], reached: set[Path]) -> Iterator[str]:
    """The lines of a header, with those that it includes in place. `certain` has the ones that are always there by now.

    Each stands in a guard of its own. So both files can be included together, and a header that first occurs under an
    #if can occur again.
    """
    certain.add(header)
    reached.add(header)
    guard = (
        "PLEAT_INCLUDED_"
        + re.sub(r"\W", "_", header.relative_to(INCLUDE / "pleat").as_posix().replace("/", "_DIR_")).upper()
    )
    yield f"#ifndef {guard}\n#define {guard}"
    branches = [certain]
    for line in header.read_text(encoding="utf-8").splitlines():
        directive, argument = found.groups() if (found := DIRECTIVE.match(line)) else ("", "")
        if directive.startswith(("el", "endif")):
            branches.pop()
        if directive.startswith(("if", "el")):
            branches.append(set(branches[-1]))
        if directive == "include" and (included := own_header(argument, header)):
            if included not in branches[-1]:
                yield from expand(included, branches[-1], reached)
        elif directive != "pragma" or not argument.startswith("once"):
            yield line
    yield f"#endif  // {guard}"


def main(arguments: list[str]) -> None:
    if arguments not in ([], ["--check"]):
        sys.exit(__doc__)
    reached: set[Path] = set()
    texts = {HERE / root: "\n".join([BANNER, *expand(INCLUDE / root, set(), reached), ""]) for root in ROOTS}
    if missed := sorted(set(INCLUDE.rglob("*.[hi]pp")) - reached):
        sys.exit(f"neither of {ROOTS} includes {', '.join(map(str, missed))}")
    for path, text in texts.items():
        if not arguments:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text.encode())
        elif not path.is_file() or path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is stale; run single_include/generate.py")


if __name__ == "__main__":
    main(sys.argv[1:])

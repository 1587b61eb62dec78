"""Checks that the embedding guide's code is the examples' code, and that two examples stay short.

A comment such as `<!-- examples/collatz.cpp -->` precedes each block. Within a block, a line of
`// ...` stands for any number of lines.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?:<!-- (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


def unindented(text: str) -> str:
    return "".join(f"\n{line.strip()}" for line in text.strip().splitlines()) + "\n"


def problems() -> list[str]:
    found = []
    quoted = set()
    for name, language, code in BLOCK.findall((ROOT / "docs/embedding.md").read_text()):
        if not name:
            if language in ("c", "cpp"):
                found.append(f"this block names no example:\n{code}")
            continue
        quoted.add(name)
        rest = unindented((ROOT / name).read_text())
        for part in code.split("// ...\n"):
            _, match, rest = rest.partition(unindented(part))
            if not match:
                found.append(f"{name} does not have:\n{part}")
                break
            rest = "\n" + rest
    for name in ("examples/average.c", "examples/collatz.cpp"):
        if len((ROOT / name).read_text().splitlines()) >= 80:
            found.append(f"{name} has 80 lines or more")
        if name not in quoted:
            found.append(f"the guide quotes nothing from {name}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)

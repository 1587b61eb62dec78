"""Checks that no folder includes, by any path, a folder that includes it."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["ir", "backend", "passes", "jit", "interp", "runtime", "tools", "examples"]


def included_folders() -> dict[str, set[str]]:
    graph: dict[str, set[str]] = defaultdict(set)
    for folder in FOLDERS:
        for path in [*ROOT.glob(f"{folder}/**/*.h"), *ROOT.glob(f"{folder}/**/*.cpp")]:
            own = str(path.parent.relative_to(ROOT))
            graph[own] |= set(re.findall(r'#include "(.+)/[^/]+"', path.read_text())) - {own}
    return graph


if __name__ == "__main__":
    try:
        graphlib.TopologicalSorter(included_folders()).prepare()
    except graphlib.CycleError as error:
        sys.exit(f"error: each of these is included by the next: {', '.join(error.args[1])}")

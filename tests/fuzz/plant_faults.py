"""Shows the fuzzer's power: plants one fault at a time in a copy of the compiler, and expects
weir_fuzz to catch each. With --check it only makes sure that every fault can still be planted.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
MOST_PROGRAMS = 3000


class Fault(NamedTuple):
    description: str
    file: str
    right: str
    wrong: str


FAULTS = [
    Fault("Facts for elision outlive a safepoint", "passes/barriers/elide_barriers.cpp",
          "return facts_.clear();", "return;"),
    Fault("A coalesced region spans a safepoint", "passes/coalesce/areas.cpp",
          "facts.isExcluded |= model_.maySafepoint(function_[id]);", ""),
    Fault("The SATB cursor is not written back before a trap", "passes/coalesce/batch_barriers.cpp",
          "moves || isCheck(node.op) ||", "moves ||"),
    Fault("A stack map omits spilled references", "backend/emit_calls.cpp",
          "if (root.isInSlot)", "if (root.isInSlot && root.reg != Register::None)"),
    Fault("Two references never alias", "passes/simplify/known_memory.cpp",
          "if (a.object != b.object) {", "if (a.object != b.object) return false;\nif (false) {"),
    Fault("A store that a trap would show is dropped", "passes/simplify/known_memory.cpp",
          "node.isChecked() || isCheck(node.op) ||", ""),
    Fault("A mirrored comparison keeps its condition", "ir/graph/peepholes.cpp",
          "mirrored(node_.condition())", "node_.condition()"),
    Fault("A fast loop tests only its first index", "passes/loops/loop_guards.cpp",
          "require(condition, last, widened(limit));", ""),
    Fault("A fast loop overlooks an index that wraps", "passes/loops/loop_guards.cpp",
          "if (!isUnsigned(condition))", "if (isEquality(condition))"),
    Fault("A jump table misses its last case", "passes/expand/lower_switch.cpp",
          "Condition::Ule, index", "Condition::Ult, index"),
    Fault("A field in the upper half of a word is not zeroed",
          "passes/expand/lower_initialisation.cpp",
          "if (!low && !high) continue;", "if (!low) continue;"),
    Fault("A call that catches is inlined", "passes/simplify/inline_calls.cpp",
          "!call.catches() &&", "call.op == Op::Call &&"),
    Fault("A replaced object's small field is not truncated", "passes/simplify/replace_scalars.cpp",
          "if (!kSmallIntegers.contains(storage))", "if (storage != Type::Void)"),
    Fault("A threaded jump takes the other edge", "passes/simplify/thread_jumps.cpp",
          "successors[outcome].region, cloner.argumentsOf(merge, outcome)",
          "successors[1 - outcome].region, cloner.argumentsOf(merge, 1 - outcome)"),
]


def fuzz(build: Path) -> str:
    """Gives the first line of the first failure, or an empty string."""
    subprocess.run(["cmake", "--build", build, "--target", "weir_fuzz"], check=True,
                   stdout=subprocess.DEVNULL)
    run = subprocess.run(
        [build / "bin/weir_fuzz", f"--count={MOST_PROGRAMS}", "--failures=1", "--shrink-seconds=0",
         f"--out={build}"], capture_output=True, text=True, errors="replace", check=False)
    found = re.search(r"^seed \d+: .*", run.stdout, re.MULTILINE)
    return found.group()[:110] if found else ""


def plant_all(faults: list[Fault], folder: Path, cmake_options: list[str]) -> bool:
    listed = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True)
    for name in listed.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    build = folder / "build"
    subprocess.run(["cmake", "-S", folder, "-B", build, "-G", "Ninja", *cmake_options], check=True,
                   stdout=subprocess.DEVNULL)
    missed = 0
    for fault in faults:
        path = folder / fault.file
        text = path.read_text()
        path.write_text(text.replace(fault.right, fault.wrong))
        failure = fuzz(build)
        path.write_text(text)
        missed += not failure
        print(f"{fault.description}\n  {failure or 'MISSED'}", flush=True)
    return missed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to CMake.")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--only", default="", help="a pattern for the descriptions")
    parser.add_argument("--folder", type=Path, default=ROOT / "build-planted")
    options, cmake_options = parser.parse_known_args()
    stale = [fault for fault in FAULTS if (ROOT / fault.file).read_text().count(fault.right) != 1]
    for fault in stale:
        print(f"{fault.file}: error: expected one '{fault.right}'", file=sys.stderr)
    if stale:
        return 1
    faults = [fault for fault in FAULTS if re.search(options.only, fault.description)]
    return 0 if options.check or plant_all(faults, options.folder, cmake_options) else 1


if __name__ == "__main__":
    sys.exit(main())

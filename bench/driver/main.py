#!/usr/bin/python3
"""Races Weir against its peers, and writes tables, JSON and plots. See docs/benchmarks.md."""

import argparse
import dataclasses
import json
import os
import platform
import re
import signal
import sys
from pathlib import Path

import compiling
import heap
import plots
import run_time
from race import Failure
from report import Table, format_verdicts
from setting import Setting, create_setting

SUITES = [run_time.kernels, run_time.collections, run_time.numeric, run_time.barriers,
          compiling.against_llvm, compiling.against_c2, compiling.code, heap.fills,
          heap.full_collection]


def describe(setting: Setting) -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return (f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
            f"{' '.join(platform.libc_ver())}, "
            f"JDK {' and '.join(jdk.version for jdk in setting.jdks)}, "
            f"{'quick' if setting.is_quick else 'full'} mode. Means are geometric.\n")


def run(setting: Setting, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    parts = [describe(setting)]
    print(parts[0], flush=True)
    tables: list[Table] = []
    for suite in SUITES:
        for table in suite(setting):
            tables.append(table)
            parts.append(table.markdown())
            print(parts[-1], flush=True)
    if not tables:
        raise Failure(f"no row matches '{setting.pattern}'")
    if any(table.verdicts for table in tables):
        parts.append(format_verdicts(tables))
        print(parts[-1])
    (folder / "report.md").write_text("\n".join(["# Benchmarks\n", *parts]))
    (folder / "report.json").write_text(json.dumps(
        {"setting": parts[0].strip(), "tables": [dataclasses.asdict(table) for table in tables]},
        indent=1) + "\n")
    for table in tables:
        plots.draw(table, folder)
    print(f"The report and the plots are in {folder}/.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filter", nargs="?", default="",
                        help="a regular expression for SUITE/ROW or SUITE/SET")
    parser.add_argument("--quick", action="store_true", help="fewer layouts and rounds")
    parser.add_argument("--jdk", action="append", default=[], type=Path, metavar="HOME",
                        help="a JDK to race besides the build's; may be repeated")
    parser.add_argument("--sizes", type=Path, metavar="FILE", help="as for fill_bench")
    parser.add_argument("--build", type=Path, default="build", metavar="FOLDER")
    parser.add_argument("--output", type=Path, metavar="FOLDER", help="default: BUILD/report")
    options = parser.parse_args()
    # Unwinding ends the contenders, which would otherwise stay stopped for good.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        run(create_setting(options.build, options.jdk, options.quick, options.filter,
                           options.sizes), options.output or options.build / "report")
    except re.error as error:
        sys.exit(f"error: the filter is no regular expression: {error}")
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

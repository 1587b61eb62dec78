"""Builds and runs the examples outside the checkout, in each way that a user can get Weir."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ("average.c", "collatz.cpp", "collector.cpp")
MOST_BYTES = 3_000_000

FETCHING_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Fetching LANGUAGES C CXX)
include(FetchContent)
FetchContent_Declare(Weir GIT_REPOSITORY "{url}" GIT_TAG {commit})
FetchContent_MakeAvailable(Weir)
enable_testing()
add_subdirectory(examples)
"""

C_ONLY_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(COnly LANGUAGES C)
find_package(Weir REQUIRED)
enable_testing()
foreach(library weir weir_static)
  add_executable(with_${library} examples/average.c)
  target_link_libraries(with_${library} PRIVATE Weir::${library})
  add_test(NAME ${library} COMMAND with_${library})
endforeach()
"""


def run(*command: str | Path, **environment: str) -> str:
    result = subprocess.run(
        command, env=os.environ | environment, text=True, capture_output=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"failed: {shlex.join(map(str, command))}\n{result.stdout}{result.stderr}")
    return result.stdout


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(problem)


def only(folder: Path, pattern: str) -> Path:
    matches = list(folder.rglob(pattern))
    require(len(matches) == 1, f"expected one {pattern} in {folder}, found {len(matches)}")
    return matches[0]


def build_and_test(source: Path, *definitions: str) -> None:
    build = source / "out"
    run("cmake", "-G", "Ninja", "-S", source, "-B", build, *definitions)
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    run("ctest", "--test-dir", build, "--no-tests=error", "--output-on-failure")


def check_headers(prefix: Path) -> None:
    for header in (prefix / "include").rglob("*.h"):
        for name in re.findall(r'#include [<"](.*)[>"]', header.read_text()):
            is_known = "/" not in name or name.startswith("absl/")
            require(is_known or (prefix / "include" / name).exists(), f"{header} includes {name}")


def check_symbols(prefix: Path) -> None:
    """Each library shows all of the C API, and nothing that is not the API's."""
    headers = "".join(path.read_text() for path in (prefix / "include/weir/c").glob("*.h"))
    declared = set(re.findall(r"^WEIR_C_API [^(]*\b(weir_\w+)\(", headers, re.MULTILINE))
    classes = "Builder|Code|Engine|Model|Module|UnlinkedCode"
    public = re.compile(rf"weir::(jit::(({classes})::|[a-z]\w+[[(])|typeNamed?\()")
    for library, table in (("libweir.so", "--dynamic"), ("libweir.a", "--extern-only")):
        listing = run("nm", table, "--defined-only", "--demangle", "-j", only(prefix, library))
        shown = set(listing.splitlines())
        require(declared and declared <= shown, f"{library} lacks {declared - shown}")
        strays = sorted(name for name in shown - declared if not public.match(name))
        require(not strays, f"{library} shows " + "\n".join(strays))


def check_pkg_config(prefix: Path, work: Path) -> None:
    def flags(*options: str) -> list[str]:
        folder = only(prefix, "weir.pc").parent
        return shlex.split(
            run("pkg-config", "--cflags", "--libs", *options, "weir", PKG_CONFIG_PATH=str(folder))
        )

    program = work / "program"
    for name in EXAMPLES:
        compiler = ("cc", "-std=c99") if name.endswith(".c") else ("c++", "-std=c++20")
        run(*compiler, work / "examples" / name, "-o", program, *flags())
        run(program, LD_LIBRARY_PATH=str(only(prefix, "libweir.so").parent))
    static = ["-l:libweir.a" if flag == "-lweir" else flag for flag in flags("--static")]
    run("cc", work / "examples/average.c", "-o", program, *static)
    run(program)


def check_optdriver(prefix: Path, work: Path) -> None:
    source = work / "answer.weir"
    source.write_text("func @main() -> i32 {\n  return 42\n}\n")
    require(run(prefix / "bin/optdriver", "run", source) == "42\n", "optdriver is wrong")


def check_installed(build: Path, work: Path) -> None:
    run("cmake", "--install", build, "--prefix", work / "first")
    prefix = (work / "first").rename(work / "moved")
    check_headers(prefix)
    check_symbols(prefix)
    check_optdriver(prefix, work)
    check_pkg_config(prefix, work)
    search = f"-DCMAKE_PREFIX_PATH={prefix}"
    for library in ("weir", "weir_static"):
        build_and_test(work / "examples", search, f"-DWEIR_EXAMPLES_LIBRARY=Weir::{library}")
    (work / "CMakeLists.txt").write_text(C_ONLY_PROJECT)
    build_and_test(work, search)


def check_deb(build: Path, work: Path) -> None:
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", work / "deb")
    (package,) = (work / "deb").glob("*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    require("libfmt" in needs and "llvm" not in needs, f"the package depends on {needs}")
    run("dpkg-deb", "--extract", package, work / "root")
    check_optdriver(work / "root/usr", work)
    build_and_test(work / "examples", f"-DCMAKE_PREFIX_PATH={work / 'root/usr'}")


def check_size(build: Path, work: Path) -> None:
    run("cmake", "--install", build, "--strip", "--prefix", work / "prefix")
    size = only(work / "prefix", "libweir.so").stat().st_size
    print(f"the stripped shared library has {size:,} bytes")
    require(size < MOST_BYTES, f"the limit is {MOST_BYTES:,}")


def check_fetch(_: Path, work: Path) -> None:
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    (work / "CMakeLists.txt").write_text(FETCHING_PROJECT.format(url=ROOT.as_uri(), commit=commit))
    build_and_test(work)


def main() -> None:
    checks = {
        "installed": check_installed,
        "deb": check_deb,
        "size": check_size,
        "fetch": check_fetch,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="Weir's build folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="weir-package-") as folder:
        work = Path(folder)
        (work / "examples").mkdir()
        for name in (*EXAMPLES, "CMakeLists.txt"):
            shutil.copy(ROOT / "examples" / name, work / "examples")
        checks[arguments.check](arguments.build.resolve(), work)
    print(f"{arguments.check}: passed")


if __name__ == "__main__":
    main()

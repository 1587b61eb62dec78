"""Configures lit. RUN lines are bash, and may use FileCheck, not, count and split-file, and:

%optdriver [run|bench]   optdriver with --verify
%exits N COMMAND...      fails unless the command exits with status N
%mutant NAME             prints the test without the lines that end in "; -NAME", and with the
                         lines that start with "; +NAME" uncommented
%rejects NAME FLAGS...   the barrier checker must reject that mutant, as the prefix NAME says
%cases                   the folder of programs with known results
%kernels                 the folder of benchmark kernels, given the feature `kernels`
%cc                      the C compiler, with Weir's headers
%browser                 Chromium, with no window and no network

The features are each back end that was built, by name; the host, as in host-x86_64; "native",
unless an emulator runs optdriver; "perf", if the kernel lets perf record; and "asan", under
AddressSanitizer, whose own addresses leave no room for a shifted heap or a cap on memory.
"""

import os
import shlex
import subprocess
from typing import Any

import lit.formats

config: Any = globals()["config"]

config.name = "Weir"
config.test_format = lit.formats.ShTest(execute_external=True)
config.available_features.update([f"host-{config.host}", *config.backends])
if config.kernel_folder:
    config.available_features.add("kernels")
if config.sanitized:
    config.available_features.add("asan")
config.suffixes = [".weir", ".test"]
config.excludes = ["cases", "Inputs"]  # The unit tests run the cases, in every configuration.
config.environment["PATH"] = os.pathsep.join([*config.tool_folders, config.environment["PATH"]])

with open("/proc/cpuinfo", encoding="utf-8") as cpu_info:
    config.available_features.update({"bmi2"} & set(cpu_info.read().split()))

if not config.emulator:
    config.available_features.add("native")
probe = "perf record -N -e cpu-clock:u -o /dev/null true"
if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode == 0:
    config.available_features.add("perf")

browser = (
    "timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    " --disable-background-networking --disable-component-update"
)
if os.geteuid() == 0:  # Chromium's sandbox refuses to start as root.
    browser += " --no-sandbox"


def source_path(name: str) -> str:
    return shlex.quote(os.path.join(config.test_source_root, name))


config.substitutions += [
    (
        r"%rejects (\S+)(.*)",
        r"%mutant \1 | %exits 2 %optdriver - --passes=\2 2>&1 | FileCheck %s --check-prefix=\1",
    ),
    (r"%mutant (\S+)", r"sed -e '/; -\1$/s/.*//' -e 's/; +\1 //' %s"),
    (r"%optdriver( run| bench|)", r"timeout 120 optdriver\1 --verify"),
    ("%exits", source_path("exits.sh")),
    ("%cc", f"{shlex.quote(config.c_compiler)} -I{source_path('../../include')}"),
    ("%browser", browser),
    ("%kernels", shlex.quote(config.kernel_folder)),
    ("%cases", source_path("cases")),
]

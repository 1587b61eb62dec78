"""What a run has to work with: the build, the JDKs and the Java programs."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from race import Contender, Failure, output_of

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"

# With the collector running, HotSpot needs the room. Elsewhere only the best round counts.
LARGE_HEAP = "1g"
HEAP = "256m"

# The kernels that the targets were set for. The others show whether the gains carry over.
TUNED = "tuned"

# Only C2, compiling in the foreground, with polls in counted loops as Weir has them.
C2 = [
    "-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-TieredCompilation", "-Xbatch", "-XX:+UseCountedLoopSafepoints",
    "-XX:LoopStripMiningIter=1000", "-XX:+UseShenandoahGC", "-XX:ConcGCThreads=1",
    "-XX:ParallelGCThreads=2", "-XX:+AlwaysPreTouch",
    "-XX:+UseTransparentHugePages", "-XX:-UsePerfData", "-Xlog:disable",
    "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,kernels.*::kernel",
    "-XX:CompileCommand=dontinline,*::batch",
    # C2 would find it too large, once it has barriers.
    "-XX:CompileCommand=inline,kernels.TreeSplay::lift",
]
NO_BARRIERS = ["-XX:ShenandoahGCMode=passive"]
ALWAYS_COLLECTING = ["-XX:ShenandoahGCHeuristics=aggressive"]


@dataclass(frozen=True)
class Program:
    """A workload. Its class comment may have a line `Sets: A B`."""

    name: str
    java_class: str
    sets: list[str]


@dataclass(frozen=True)
class Jdk:
    home: Path
    classes: Path

    @cached_property
    def version(self) -> str:
        found = re.search(r'^JAVA_VERSION="(.+)"', (self.home / "release").read_text(), re.M)
        if not found:
            raise Failure(f"{self.home}/release gives no JAVA_VERSION")
        return found[1]

    @property
    def release(self) -> int:
        return int(re.split(r"\D", self.version)[0])

    @property
    def name(self) -> str:
        return f"JDK {self.release}"

    @property
    def java(self) -> str:
        return str(self.home / "bin/java")

    def command(self, main: str, flags: list[str], heap: str = HEAP) -> list[str]:
        unsafe = ["--sun-misc-unsafe-memory-access=allow"] if self.release >= 23 else []
        return [self.java, *C2, *flags, *unsafe, f"-Xms{heap}", f"-Xmx{heap}",
                "-cp", str(self.classes), f"hotspot.{main}"]

    @cached_property
    def state_offset(self) -> int:
        return int(output_of(self.command("GcState", ALWAYS_COLLECTING)))

    def contender(self, state: str) -> Contender:
        """The state is none (no barriers), idle, marking, evacuation or running."""
        phase = "any" if state in ("none", "running") else state
        flags = {"none": NO_BARRIERS, "marking": ALWAYS_COLLECTING,
                 "evacuation": ALWAYS_COLLECTING}.get(state, [])
        offset = 0 if phase == "any" else self.state_offset
        command = self.command("Runner", flags, LARGE_HEAP if state == "running" else HEAP)
        return Contender(f"{self.name} {state}",
                         lambda seed: [*command, str(seed), phase, str(offset)])


@dataclass(frozen=True)
class Setting:
    build: Path
    jdks: list[Jdk]  # The oldest first.
    is_quick: bool = False
    pattern: str = ""
    fill_sizes: Path | None = None

    def tool(self, name: str) -> str:
        return str(self.build / "bin" / name)

    def wants(self, suite: str, *names: str) -> bool:
        return any(re.search(self.pattern, f"{suite}/{name}") for name in names)

    def programs(self, suite: str, package: str) -> list[Program]:
        """Those in a package that the filter chooses, by name or by set."""
        chosen = []
        for path in sorted((PROGRAMS / package).glob("*.java")):
            source = path.read_text()
            name = re.sub(r"(?<=.)([A-Z])", r"_\1", path.stem).lower()
            sets = " ".join(re.findall(r"\* Sets: (.*)", source)).split()
            if "extends Workload" in source and self.wants(suite, name, *sets):
                chosen.append(Program(name, f"{package}.{path.stem}", sets))
        return chosen

    def runner(self, *flags: str) -> list[str]:
        return [self.tool("workload_runner"), *flags]

    def weir(self, name: str, *flags: str) -> Contender:
        return Contender(name, lambda seed: self.runner("--mode=serve", f"--seed={seed}", *flags))


def create_setting(build: Path, homes: list[Path], is_quick: bool = False, pattern: str = "",
                   fill_sizes: Path | None = None) -> Setting:
    """The build's own JDK always takes part. Of two with one release, the later named does."""
    found = re.search(r"^WEIR_JDK:\w+=(.+)", (build / "CMakeCache.txt").read_text(), re.M)
    if not found:
        raise Failure(f"{build} was configured without a JDK")
    jdks = [Jdk(home, build / "bench/programs/classes") for home in [Path(found[1]), *homes]]
    by_release = {jdk.release: jdk for jdk in jdks}
    return Setting(build, [by_release[release] for release in sorted(by_release)], is_quick,
                   pattern, fill_sizes)

"""The suites for fills and for the full collection."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from race import output_of, require_agreement
from report import Column, Plot, Table, ratio_column
from setting import PROGRAMS, Jdk, Setting

SHAPES = ["lists", "interleaved", "trees", "mixed", "random"]
WORKERS = 2


def fills(setting: Setting) -> Iterator[Table]:
    """fill_bench races its own contenders."""
    against_hotspot = setting.wants("fills", "hotspot")
    if not against_hotspot and not setting.wants("fills", "memset"):
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "times.json"
        output_of([setting.tool("fill_bench"), f"--json={path}",
                   *([f"--sizes={setting.fill_sizes}"] if setting.fill_sizes else []),
                   *(f"--java={jdk.java}" for jdk in setting.jdks if against_hotspot)])
        rows = json.loads(path.read_text())

    memset = Table("Fills of bytes: times as fast as glibc's `memset`", [
        Column("`memset`, ns"), ratio_column("Control"), ratio_column("Stub"),
        ratio_column("Compiled")], Plot("fills", "Times as fast as memset", ["Stub", "Compiled"]))
    hotspot = Table("A compiled loop of fills, against HotSpot at its best setting", [
        Column("Weir, ns"), Column("HotSpot, ns"), ratio_column("Times as fast")])
    for row in rows:
        name, times = row["name"], row["ns"]
        if "HotSpot" in times:
            hotspot.add(name, [times["Weir"], times["HotSpot"], times["HotSpot"] / times["Weir"]])
            continue
        base = times["memset, ns"]
        kind = "long" if name.endswith("iB") else "repeated" if "repeated" in name else "mixed"
        memset.add(name, [base, *(base / times[key] for key in ["control", "stub", "compiled"])],
                   [kind])
    for kind, least in [("repeated", 1), ("mixed", 1.25), ("long", 0.95)]:
        memset.expect(f"Fills of {kind} lengths, worst row against `memset`", "Stub", kind,
                      least=least, of_each=True)
    yield memset
    if against_hotspot:
        hotspot.expect("Fills, against HotSpot", "Times as fast", least=2)
        yield hotspot


def parallel_gc(jdk: Jdk, shape: str, live: int) -> list[object]:
    """Eden holds the whole graph, so it keeps the order it was allocated in, as in Weir."""
    young = 2 * live
    return [
        jdk.java, "-XX:+UseParallelGC", f"-XX:ParallelGCThreads={WORKERS}",
        "-XX:-UseDynamicNumberOfGCThreads", f"-Xms{2 * young}m", f"-Xmx{2 * young}m",
        f"-Xmn{young}m", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages",
        # JDK 25 never scavenges first, and no longer knows the flag.
        "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-ScavengeBeforeFullGC",
        PROGRAMS.parent / "gc/FullCollection.java", shape, live, 1,
    ]


def full_collection(setting: Setting) -> Iterator[Table]:
    live, rounds = (100, 1) if setting.is_quick else (500, 3)
    faster = "Against the faster"
    table = Table(f"The pause of a full collection of {live} MiB, against ParallelGC", [
        Column("Weir, ms", 0), *(Column(f"{jdk.name}, ms", 0) for jdk in setting.jdks),
        ratio_column(faster)], Plot("full-collection", "Times as fast as ParallelGC", [faster]))
    for shape in SHAPES:
        if not setting.wants("full-collection", shape):
            continue
        commands: dict[str, list[object]] = {
            "Weir": [setting.tool("gc_bench"), "full", f"--shape={shape}", f"--live={live}",
                     f"--workers={WORKERS}", "--rounds=1"],
            **{jdk.name: parallel_gc(jdk, shape, live) for jdk in setting.jdks}}
        pauses = table.samples[shape] = {name: [] for name in commands}
        for _ in range(rounds):
            results = {name: json.loads(output_of(command).splitlines()[-1])
                       for name, command in commands.items()}
            require_agreement(shape, {name: each["checksum"] for name, each in results.items()})
            for name, result in results.items():
                pauses[name].append(result["pause_ms"])
        weir, *peers = (statistics.median(times) for times in pauses.values())
        table.add(shape, [weir, *peers, min(peers) / weir])
    if table.rows:
        table.expect("Full collection, against the faster ParallelGC", faster, least=2)
        yield table

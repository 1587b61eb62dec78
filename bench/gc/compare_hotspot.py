#!/usr/bin/env python3
"""Races Weir's full collection against HotSpot's ParallelGC on the same object graphs."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

SHAPES = ["lists", "interleaved", "trees", "mixed", "random"]
PEER = Path(__file__).with_name("FullCollection.java")


def hotspot_command(java: str, shape: str, live: int, workers: int) -> list[str]:
    """Eden holds the whole graph, so it keeps the order it was allocated in, as in Weir."""
    young = max(2 * live, 64)
    return [
        java, "-XX:+UseParallelGC", f"-XX:ParallelGCThreads={workers}",
        "-XX:-UseDynamicNumberOfGCThreads", f"-Xms{2 * young}m", f"-Xmx{2 * young}m",
        f"-Xmn{young}m", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages",
        # JDK 25 never scavenges first, and no longer knows the flag.
        "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-ScavengeBeforeFullGC",
        str(PEER), shape, str(live), "1",
    ]


def race(commands: list[list[str]], rounds: int) -> list[float]:
    """Gives each command's median pause, over processes that take turns."""
    pauses: list[list[float]] = [[] for _ in commands]
    checksums = set()
    for _ in range(rounds):
        for command, times in zip(commands, pauses):
            output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            result = json.loads(output.splitlines()[-1])
            times.append(result["pause_ms"])
            checksums.add(result["checksum"])
    if len(checksums) != 1:
        sys.exit(f"error: the contenders' graphs differ: checksums {sorted(checksums)}")
    return [statistics.median(times) for times in pauses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gc-bench", default="build/bin/gc_bench")
    parser.add_argument("--java", action="append", help="a java launcher; may be repeated")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="may be repeated")
    parser.add_argument("--live", type=int, default=500, help="the graph's size, in MiB")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    javas = options.java or ["java"]

    print("pause in ms: shape, Weir, " + ", ".join(javas) + ", faster peer / Weir")
    for shape in options.shape or SHAPES:
        weir = [options.gc_bench, "full", f"--shape={shape}", f"--live={options.live}",
                f"--workers={options.workers}", "--rounds=1"]
        peers = [hotspot_command(java, shape, options.live, options.workers) for java in javas]
        pauses = race([weir, *peers], options.rounds)
        columns = "".join(f"{pause:9.1f}" for pause in pauses)
        print(f"{shape:<12}{columns}{min(pauses[1:]) / pauses[0]:8.2f}x", flush=True)


if __name__ == "__main__":
    main()

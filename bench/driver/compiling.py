"""The suites that measure the compiler, and the size of its code."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterator, Sequence

from race import Failure, output_of, require_agreement
from report import Column, Plot, Table, ratio_column
from setting import TUNED, Program, Setting

GENERATED = [*(f"mixed-{size}" for size in (40, 100, 300, 1000, 5000)),
             *(f"plain-{size}" for size in (40, 300, 5000))]


def least_by_class(command: Sequence[object], programs: list[Program]) -> dict[str, list[float]]:
    """Runs a command that prints lines of a class and its figures. Gives the least of each."""
    lines = defaultdict(list)
    for line in output_of([*command, *(program.java_class for program in programs)]).splitlines():
        name, *figures = line.split()
        lines[name].append([float(figure) for figure in figures])
    for program in programs:
        if program.java_class not in lines:
            raise Failure(f"{command[0]} gave no figures for {program.java_class}")
    return {program.name: [min(column) for column in zip(*lines[program.java_class])]
            for program in programs}


def against_llvm(setting: Setting) -> Iterator[Table]:
    names = [name for name in [*GENERATED, "kernels"] if setting.wants("compile/llvm", name)]
    if not names:
        return
    pattern = f"^({'|'.join(names)})$"
    memory = dict(map(str.split, output_of([setting.tool("compile_memory"), pattern]).splitlines()))
    table = Table("Compiling: times as fast as LLVM, peak memory, and the speed of text", [
        Column("Weir, µs per instruction"), ratio_column("Against O0", 1),
        ratio_column("Against O2", 1), ratio_column("Bytes per instruction", 0),
        ratio_column("Parse, MB/s", 0), ratio_column("Print, MB/s", 0),
    ], Plot("compile-time", "Times as fast as LLVM", ["Against O0", "Against O2"]))
    for line in output_of([setting.tool("compile_bench"), "--json", f"--filter={pattern}",
                           f"--rounds={2 if setting.is_quick else 7}"]).splitlines():
        row = json.loads(line)
        table.add(row["name"], [row["weir"] / row["instructions"], row["O0"] / row["weir"],
                                row["O2"] / row["weir"], float(memory[row["name"]]), row["parse"],
                                row["print"]])
    table.expect("Compile time, against LLVM O2", "Against O2", least=50)
    table.expect("Compile time, against LLVM O0", "Against O0", least=1)
    table.expect("Compiler's peak bytes per instruction", "Bytes per instruction", most=1024)
    table.expect("Parsing, MB/s", "Parse, MB/s", least=50)
    table.expect("Printing, MB/s", "Print, MB/s", least=50)
    yield table


def against_c2(setting: Setting) -> Iterator[Table]:
    programs = setting.programs("compile/c2", "kernels")
    if not programs:
        return
    weir = least_by_class(setting.runner("--mode=compile"), programs)
    copies = 4 if setting.is_quick else 12
    peers = [least_by_class([*jdk.command("CompileTimes", []), copies, 10_000], programs)
             for jdk in setting.jdks]
    table = Table("Compiling the kernels: times as fast as the faster C2", [
        Column("Weir, µs", 0), Column("Building its IR, µs", 0),
        *(Column(f"{jdk.name}, µs", 0) for jdk in setting.jdks),
        ratio_column("From IR", 1), ratio_column("From bytecode", 1)])
    for program in programs:
        building, compiling = (time / 1000 for time in weir[program.name][:2])
        times = [peer[program.name][0] / 1000 for peer in peers]
        table.add(program.name, [compiling, building, *times, min(times) / compiling,
                                 min(times) / (building + compiling)], program.sets)
    table.expect("Compile time of the kernels from IR, against the faster C2", "From IR", TUNED,
                 least=20)
    yield table


def code(setting: Setting) -> Iterator[Table]:
    programs = setting.programs("code", "kernels")
    if not programs:
        return
    variants = {"none": "--gc=none", "separate": "--barriers=separate",
                "coalesced": "--barriers=coalesced"}
    common = ["--gc-state=idle", "--hot=100"]

    separate, coalesced = (
        least_by_class(setting.runner("--mode=compile", *common, variants[name]), programs)
        for name in ["separate", "coalesced"])
    sizes = Table(f"Bytes of {platform.machine()} code, and that over separate barriers", [
        Column("Hot", 0), Column("Total", 0), ratio_column("Hot, over separate"),
        ratio_column("Total, over separate")])
    for program in programs:
        hot, total = coalesced[program.name][2:]
        separate_hot, separate_total = separate[program.name][2:]
        sizes.add(program.name, [hot, total, hot / separate_hot, total / separate_total])
    yield sizes

    if platform.machine() == "aarch64":
        return  # Only the simulator counts, and it is not used for the host's own code.
    counts = {name: least_by_class(
        setting.runner("--mode=count", "--target=aarch64", *common, flag), programs)
        for name, flag in variants.items()}
    executed = Table("Simulated AArch64: instructions executed per operation, while idle", [
        *(Column(name.capitalize(), 1) for name in variants), ratio_column("Separate over none"),
        ratio_column("Coalesced over none")])
    for program in programs:
        require_agreement(program.name,
                          {name: int(count[program.name][1]) for name, count in counts.items()})
        base, *others = (count[program.name][0] for count in counts.values())
        executed.add(program.name, [base, *others, *(other / base for other in others)])
    yield executed

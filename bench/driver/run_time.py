"""The suites that time compiled code."""

import statistics
from collections.abc import Iterator

from race import Contender, Effort, Times, race, ratio, spread
from report import Column, Plot, Table, Verdict, ratio_column
from setting import HEAP, LARGE_HEAP, TUNED, Program, Setting

SPREAD = Column("Control, %", 1)
SAME_HEAP = f"--heap={HEAP}"
ACTIVE_PHASES = ["marking", "evacuation"]


def short_rounds(setting: Setting, warming_batches: int) -> Effort:
    layouts, turns = (3, 3) if setting.is_quick else (11, 6)
    return Effort(layouts, warming_batches, turns, rounds=4, round_nanoseconds=150e3)


def race_together(contenders: list[Contender], programs: list[Program],
                  effort: Effort) -> list[tuple[Program, Times]]:
    times = race(contenders, [program.java_class for program in programs], effort)
    return [(program, times[program.java_class]) for program in programs]


def against_jdks(setting: Setting, title: str, state: str, results: list[tuple[Program, Times]],
                 twin: str) -> Table:
    """The control is a second process like the contender called `twin`."""
    names = [jdk.name for jdk in setting.jdks]
    table = Table(title, [
        Column("Weir, ns"), *(Column(f"{name}, ns") for name in names),
        *(ratio_column(f"Against {name}") for name in names),
        ratio_column("Against the faster"), SPREAD,
    ], Plot(f"hotspot-{state}", "Times as fast as C2 with Shenandoah",
            [f"Against {name}" for name in names]))
    for program, times in results:
        weir = times[f"Weir {state}"]
        peers = [times[f"{name} {state}"] for name in names]
        ratios = [ratio(peer, weir) for peer in peers]
        medians = [statistics.median(each) for each in [weir, *peers]]
        table.add(program.name, [*medians, *ratios, min(ratios),
                                 100 * spread(times[twin], times["control"])], program.sets)
        table.samples[program.name] = times
    return table


def kernels(setting: Setting) -> Iterator[Table]:
    programs = setting.programs("kernels", "kernels")
    if not programs:
        return
    phases = ["idle", *ACTIVE_PHASES]
    results = race_together([
        setting.weir("Weir none", SAME_HEAP, "--gc=none", "--gc-state=idle"),
        setting.weir("control", SAME_HEAP, "--gc-state=idle"),
        *(setting.weir(f"Weir {phase}", SAME_HEAP, f"--gc-state={phase}") for phase in phases),
        *(jdk.contender(state) for jdk in setting.jdks for state in ["none", *phases]),
    ], programs, short_rounds(setting, warming_batches=10_000))

    names = ["Weir", *(jdk.name for jdk in setting.jdks)]
    overhead = Table("Kernels: idle time over that with no barriers",
                     [ratio_column(name, 3) for name in names],
                     Plot("idle-overhead", "Time with idle barriers over time with none", names))
    for program, times in results:
        overhead.add(program.name, [ratio(times[f"{name} idle"], times[f"{name} none"])
                                    for name in names], program.sets)
    overhead.expect("Idle kernels, time over `--gc=none`", "Weir", TUNED, most=1.02)

    idle, marking, evacuation = (
        against_jdks(setting, f"Kernels against HotSpot: {phase}", phase, results, "Weir idle")
        for phase in phases)
    faster = "Against the faster"
    idle.expect("Idle kernels, against the faster JDK", faster, TUNED, least=1.15)
    idle.expect("The same, for the fresh kernels", faster, "fresh", least=1.15)
    slower = [row.name for row in idle.rows
              if row.cells[faster] * (1 + row.cells[SPREAD.heading] / 100) < 1]
    idle.verdicts.append(Verdict("Idle kernels that are slower beyond the control", "none",
                                 ", ".join(slower) or "none", not slower))
    if any(jdk.release == 25 for jdk in setting.jdks):
        idle.expect("Idle barrier-bound kernels, against JDK 25", "Against JDK 25",
                    "barrier-bound", least=2)
    marking.expect("Marking, store-dense kernels, against the faster JDK", faster, "store-dense",
                   least=2)
    evacuation.expect("Evacuation, against the faster JDK", faster, TUNED, least=1)
    yield from (overhead, idle, marking, evacuation)


def barriers(setting: Setting) -> Iterator[Table]:
    """Coalesced barriers against separate ones, in each phase that a model has."""
    models = {"shenandoah": [*ACTIVE_PHASES, "update-refs"],
              "brooks": [*ACTIVE_PHASES, "update-refs"], "g1": ["marking"]}
    for model, phases in models.items():
        programs = setting.programs(f"barriers/{model}", "kernels")
        if not programs:
            continue
        common = ["--heap=32m", "--hot=1000"]
        results = race_together([
            setting.weir("none", *common, "--gc=none", "--gc-state=idle"),
            setting.weir("control", *common, f"--gc={model}", "--gc-state=idle"),
            *(setting.weir(f"{mode} {phase}", *common, f"--gc={model}", f"--gc-state={phase}",
                           f"--barriers={mode}")
              for mode in ["separate", "coalesced"] for phase in ["idle", *phases]),
        ], programs, short_rounds(setting, warming_batches=2400))
        table = Table(
            f"Barriers of `{model}`: idle time over none, and the speed-up from coalescing",
            [ratio_column("Idle, separate", 3), ratio_column("Idle, coalesced", 3),
             *(ratio_column(phase.capitalize()) for phase in phases), SPREAD])
        for program, times in results:
            table.add(program.name, [
                ratio(times["separate idle"], times["none"]),
                ratio(times["coalesced idle"], times["none"]),
                *(ratio(times[f"separate {phase}"], times[f"coalesced {phase}"])
                  for phase in phases),
                100 * spread(times["coalesced idle"], times["control"])], program.sets)
            table.samples[program.name] = times
        if "evacuation" in phases:
            table.expect(f"Marking, store-dense kernels, `{model}` against separate barriers",
                         "Marking", "store-dense", least=1.5)
        yield table


def collections(setting: Setting) -> Iterator[Table]:
    """Every round counts, and there are enough of them for cycles of the collector."""
    programs = setting.programs("collections", "collections")
    if not programs:
        return
    layouts, turns = (3, 2) if setting.is_quick else (7, 8)
    effort = Effort(layouts, 6000, turns, 1, round_nanoseconds=80e6, summary=statistics.fmean)
    contenders = [*(setting.weir(name, f"--heap={LARGE_HEAP}")
                    for name in ["Weir running", "control"]),
                  *(jdk.contender("running") for jdk in setting.jdks)]
    # Each has processes of its own, since they would share the profiles of java.util.
    results = [race_together(contenders, [program], effort)[0] for program in programs]
    table = against_jdks(setting, "Collections and trees, with the collector running", "running",
                         results, "Weir running")
    table.expect("Collections and trees, against the faster JDK", "Against the faster", least=1)
    yield table


def numeric(setting: Setting) -> Iterator[Table]:
    programs = setting.programs("numeric", "numeric")
    if not programs:
        return
    common = ["--gc=none", "--gc-state=idle", "--heap=16m", "--hot=500"]
    inputs = ["lowered", "optimised"]
    results = race_together([
        setting.weir("Weir", *common), setting.weir("control", *common),
        *(setting.weir(name, *common, f"--llvm={name}") for name in inputs),
    ], programs, short_rounds(setting, warming_batches=1200))
    heading = "Time over LLVM's"
    table = Table("Barrier-free code against LLVM O2 without vectorisation", [
        Column("Weir, ns"), Column("LLVM, ns"), Column("LLVM after Weir's passes, ns"),
        ratio_column(heading), SPREAD,
    ], Plot("llvm-run-time", "Weir's time over that of LLVM O2", [heading]))
    for program, times in results:
        table.add(program.name, [
            *(statistics.median(times[name]) for name in ["Weir", *inputs]),
            max(ratio(times["Weir"], times[name]) for name in inputs),
            100 * spread(times["Weir"], times["control"])], program.sets)
        table.samples[program.name] = times
    table.expect("Barrier-free code, time over LLVM O2's", heading, most=1.1)
    yield table

"""Times the same workloads in several processes, which take turns.

A contender is a process that answers each line of its input with a JSON list of integers:

    warm CLASS BATCHES          [hash of the results, operations in a batch]
    time CLASS BATCHES ROUNDS   [hash of the results, nanoseconds of each round that counts...]
    digest CLASS                [hash of the workload's state]

All get the same requests, so the first numbers of their replies must be equal. A process is stopped
between its turns, and so its collector neither disturbs another nor gets time for free.

Where code and objects happen to lie can change a short kernel's time by half. So a race has several
layouts, each with new processes, other padding and another order of workloads.
"""

import json
import random
import signal
import statistics
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

# A HotSpot round may meet the wrong phase, so a layout goes on until each contender has a time.
MOST_EXTRA_TURNS = 20


class Failure(Exception):
    """Ends the run, with a message."""


@dataclass(frozen=True)
class Contender:
    name: str
    command: Callable[[int], list[str]]  # Given a seed. The workloads' classes are appended.


@dataclass(frozen=True)
class Effort:
    layouts: int
    warming_batches: int
    turns: int
    rounds: int  # In a turn.
    round_nanoseconds: float  # For the fastest contender.
    summary: Callable[[list[float]], float] = min  # Of a layout's rounds.


# By contender: the nanoseconds of an operation, in each layout.
Times = dict[str, list[float]]


def output_of(command: Sequence[object]) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"status {done.returncode} from: {' '.join(words)}")
    return done.stdout


def require_agreement(what: str, results: dict[str, int]) -> None:
    if len(set(results.values())) != 1:
        raise Failure(f"the results of '{what}' differ: {results}")


class Field:
    """The processes of one layout."""

    def __init__(self, stack: ExitStack, commands: dict[str, list[str]]) -> None:
        self.processes: dict[str, subprocess.Popen[str]] = {}
        for name, command in commands.items():
            self.processes[name] = stack.enter_context(subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
            stack.callback(self.processes[name].kill)
            self.processes[name].send_signal(signal.SIGSTOP)

    def ask(self, request: str) -> dict[str, list[int]]:
        """Gives each reply without its hash."""
        order = random.sample(list(self.processes), len(self.processes))
        replies = {name: self.ask_one(name, request) for name in order}
        require_agreement(request, {name: reply[0] for name, reply in replies.items()})
        return {name: reply[1:] for name, reply in replies.items()}

    def ask_one(self, name: str, request: str) -> list[int]:
        process = self.processes[name]
        assert process.stdin and process.stdout
        line = ""
        try:
            print(request, file=process.stdin, flush=True)
            process.send_signal(signal.SIGCONT)
            line = process.stdout.readline()
            process.send_signal(signal.SIGSTOP)
            return list(json.loads(line))
        except (BrokenPipeError, json.JSONDecodeError) as error:
            raise Failure(f"{name} answered '{request}' with {line!r}") from error


def time_workload(field: Field, name: str, operations: int, effort: Effort) -> dict[str, float]:
    trial_batches = 16
    trials = [time for times in field.ask(f"time {name} {trial_batches} 3").values()
              for time in times]
    batches = max(1, round(effort.round_nanoseconds * trial_batches / min(trials)))
    rounds: dict[str, list[float]] = {contender: [] for contender in field.processes}
    for turn in range(1, effort.turns + MOST_EXTRA_TURNS):
        for contender, times in field.ask(f"time {name} {batches} {effort.rounds}").items():
            rounds[contender] += [time / batches / operations for time in times]
        if turn >= effort.turns and all(rounds.values()):
            field.ask(f"digest {name}")
            return {contender: effort.summary(times) for contender, times in rounds.items()}
    late = [contender for contender, times in rounds.items() if not times]
    raise Failure(f"no round of {name} stayed in its phase on {', '.join(late)}")


def race(contenders: Sequence[Contender], classes: list[str], effort: Effort) -> dict[str, Times]:
    """Gives the times of each class. They all share a process."""
    results: dict[str, Times] = {name: {each.name: [] for each in contenders} for name in classes}
    for _ in range(effort.layouts):
        order = random.sample(classes, len(classes))
        with ExitStack() as stack:
            field = Field(stack, {each.name: each.command(random.getrandbits(31)) + order
                                  for each in contenders})
            warmed = {name: field.ask(f"warm {name} {effort.warming_batches}") for name in order}
            for name, replies in warmed.items():
                operations = replies[contenders[0].name][0]
                for contender, time in time_workload(field, name, operations, effort).items():
                    results[name][contender].append(time)
    return results


def ratio(times: list[float], baseline: list[float]) -> float:
    """The median of the layouts' ratios, which a drift in the machine's speed does not change."""
    return statistics.median(time / base for time, base in zip(times, baseline, strict=True))


def spread(times: list[float], control: list[float]) -> float:
    """For the same code twice: the relative difference that three layouts in four stay within."""
    differences = sorted(max(a / b, b / a) - 1 for a, b in zip(times, control, strict=True))
    return differences[(3 * len(differences) - 1) // 4]

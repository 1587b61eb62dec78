"""Tables of figures, and how they stand against the targets."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from race import Times

ALL = "all"


@dataclass(frozen=True)
class Column:
    heading: str
    decimals: int = 2
    has_mean: bool = False


def ratio_column(heading: str, decimals: int = 2) -> Column:
    return Column(heading, decimals, has_mean=True)


@dataclass(frozen=True)
class Row:
    name: str
    cells: dict[str, float]  # By heading.
    sets: list[str]


@dataclass(frozen=True)
class Verdict:
    measure: str
    target: str
    measured: str
    is_met: bool


@dataclass(frozen=True)
class Plot:
    """Bars of some columns of ratios, on either side of 1."""

    file_stem: str
    axis_label: str
    headings: list[str]


@dataclass
class Table:
    title: str
    columns: list[Column]
    plot: Plot | None = None
    rows: list[Row] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    samples: dict[str, Times] = field(default_factory=dict)  # By row.

    def add(self, name: str, values: Sequence[float], sets: Sequence[str] = ()) -> None:
        cells = {column.heading: value for column, value in zip(self.columns, values, strict=True)}
        self.rows.append(Row(name, cells, [ALL, *sets]))

    def values(self, heading: str, set_name: str = ALL) -> list[float]:
        return [row.cells[heading] for row in self.rows if set_name in row.sets]

    def mean(self, heading: str, set_name: str = ALL) -> float:
        return statistics.geometric_mean(self.values(heading, set_name))

    def expect(self, measure: str, heading: str, set_name: str = ALL, *, least: float = 0,
               most: float = math.inf, of_each: bool = False) -> None:
        """Judges a set's geometric mean, or its worst row, unless the filter has left it empty."""
        values = self.values(heading, set_name)
        if not values:
            return
        worst = min(values) if least else max(values)
        value = worst if of_each else self.mean(heading, set_name)
        column = next(column for column in self.columns if column.heading == heading)
        target = f"at least {least:g}" if least else f"at most {most:g}"
        self.verdicts.append(
            Verdict(measure, target, f"{value:.{column.decimals}f}", least <= value <= most))

    def markdown(self) -> str:
        lines = [["", *(column.heading for column in self.columns)]]
        for row in self.rows:
            lines.append([row.name, *(f"{row.cells[column.heading]:.{column.decimals}f}"
                                      for column in self.columns)])
        if len(self.rows) > 1 and any(column.has_mean for column in self.columns):
            for name in dict.fromkeys(name for row in self.rows for name in row.sets):
                lines.append([f"**Mean, {name}**", *(
                    f"{self.mean(column.heading, name):.{column.decimals}f}"
                    if column.has_mean else "" for column in self.columns)])
        return format_table(self.title, lines)


def format_table(title: str, lines: list[list[str]]) -> str:
    """Markdown that also lines up in a terminal. The first line has the headings."""
    widths = [max(3, *map(len, cells)) for cells in zip(*lines)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    text = f"## {title}\n\n"
    for first, *others in [lines[0], rule, *lines[1:]]:
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        text += f"| {' | '.join(cells)} |\n"
    return text


def format_verdicts(tables: list[Table]) -> str:
    return format_table("Targets", [["Measure", "Target", "Measured", "Met"], *(
        [verdict.measure, verdict.target, verdict.measured, "yes" if verdict.is_met else "NO"]
        for table in tables for verdict in table.verdicts)])

"""Draws a table's ratios as SVG."""

import math
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from report import Table

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]
TICKS = [0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10, 20, 50, 100, 200]
WIDE_TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200]


def draw(table: Table, folder: Path) -> None:
    """The scale is logarithmic, so that a loss looks as large as the same gain."""
    plot = table.plot
    if plot is None:
        return
    names = [*(row.name for row in table.rows), "geometric mean"]
    thickness = 0.8 / len(plot.headings)
    figure = Figure(figsize=(7.5, 1.3 + len(names) * (0.1 + 0.13 * len(plot.headings))),
                    layout="constrained")
    axes = figure.subplots()
    least, most = 1.0, 1.0
    for index, heading in enumerate(plot.headings):
        values = [*table.values(heading), table.mean(heading)]
        least, most = min(least, *values), max(most, *values)
        places = [row - 0.4 + (index + 0.5) * thickness for row in range(len(names))]
        bars = axes.barh(places, [value - 1 for value in values], thickness, left=1, label=heading,
                         color=COLOURS[index % len(COLOURS)])
        axes.bar_label(bars, [f"{value:.2f}" for value in values], padding=2, fontsize=7)
    margin = math.exp(0.1 * math.log(most / least) + 0.01)
    ticks = WIDE_TICKS if most / least > 12 else TICKS
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.set_xlim(least / margin, most * margin)
    axes.minorticks_off()
    axes.set_xlabel(plot.axis_label)
    axes.set_yticks(range(len(names)), names)
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(table.title.replace("`", ""), fontsize=11)
    if len(plot.headings) > 1:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": plot.file_stem}):
        figure.savefig(folder / f"{plot.file_stem}.svg", metadata={"Date": None})

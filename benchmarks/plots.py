"""Claims solved against time, and time against size, with a panel for each family."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil
from pathlib import Path
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.solvers.outcome import CAP, Outcome, Runs

COLOURS = {"reasoner": "C0", "recoverall": "C1", "dosearch": "C2", "ananke": "C3"}


def write_plots(families: dict[str, Runs], folder: Path) -> None:
    # These claims stop at limits of their own, so their times say nothing of speed.
    families = {family: runs for family, runs in families.items() if family != "deadline"}
    write_panels(families, draw_solved, folder / "solved.png")
    sized = {
        family: runs
        for family, runs in families.items()
        if len({outcome.claim["size"] for outcome in runs["reasoner"]}) > 1
    }
    write_panels(sized, draw_growth, folder / "size.png")


def write_panels(
    families: dict[str, Runs], draw: Callable[[Axes, str, list[Outcome]], None], path: Path
) -> None:
    if not families:
        return
    columns = min(3, len(families))
    rows = ceil(len(families) / columns)
    figure = Figure(figsize=(4.2 * columns, 3.2 * rows), layout="constrained")
    for place, (family, runs) in enumerate(families.items(), start=1):
        axes = figure.add_subplot(rows, columns, place, title=family)
        for solver, outcomes in runs.items():
            draw(axes, solver, outcomes)
        axes.legend()
    figure.savefig(path, dpi=120)


def draw_solved(axes: Axes, solver: str, outcomes: list[Outcome]) -> None:
    seconds = sorted(outcome.seconds for outcome in outcomes if outcome.decided)
    shares = [100 * count / len(outcomes) for count in range(len(seconds) + 1)]
    axes.step([*seconds, CAP], shares, where="pre", label=solver, color=COLOURS[solver])
    axes.set(xscale="log", xlabel="seconds a claim", ylabel="% decided", ylim=(0, 103))


def draw_growth(axes: Axes, solver: str, outcomes: list[Outcome]) -> None:
    """A dot for each decided claim, and a line through the medians."""
    points = [(outcome.claim["size"], outcome.seconds) for outcome in outcomes if outcome.decided]
    sizes = sorted({size for size, _ in points})
    medians = [median(seconds for at, seconds in points if at == size) for size in sizes]
    axes.plot(*zip(*points, strict=True), ".", alpha=0.3, color=COLOURS[solver])
    axes.plot(sizes, medians, label=solver, color=COLOURS[solver])
    axes.set(xscale="log", yscale="log", xlabel="variables", ylabel="seconds")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())

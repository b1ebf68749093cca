"""Draws what calibrate_soil found."""

import numpy as np
from matplotlib.figure import Figure

import fuse_example.soil as soil
from fuse_example.calibrate_soil import DAY, FIRST_GUESS, SENSOR_CELLS, Experiment, Hydraulics, simulate


def plot_fit(path: str, experiment: Experiment, fit: Hydraulics, losses: list[float]) -> None:
    """Shows the series of the wettest plot, and the fall of the misfit."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    series, progress = figure.subplots(1, 2, width_ratios=[2.4, 1])
    days = np.arange(1, len(experiment.rain) + 1) * experiment.dt / DAY
    guessed, fitted = (simulate(case, experiment.rain, experiment.dt)[:, -1] for case in (FIRST_GUESS, fit))
    for index, cell in enumerate(SENSOR_CELLS):
        color = f"C{index}"
        depth = 100 * (1 - (cell + 0.5) / soil.cells)
        series.plot(days, experiment.observed[:, -1, cell], ".", color=color, markersize=2, alpha=0.4)
        series.plot(days, guessed[:, cell], "--", color=color, linewidth=0.8)
        series.plot(days, fitted[:, cell], color=color, label=f"{depth:.1f} cm deep")
    series.set(xlabel="day", ylabel="water content")
    series.set_title("Readings (dots), first guess (dashed) and fit (solid)", fontsize=10)
    series.legend(frameon=False, fontsize=9, ncols=3, loc="lower right")
    progress.semilogy(range(1, len(losses) + 1), losses, "k.-")
    progress.set(xlabel="evaluation of the gradient", ylabel="misfit")
    progress.set_title("The noise alone gives about 1", fontsize=10)
    figure.savefig(path, dpi=90)

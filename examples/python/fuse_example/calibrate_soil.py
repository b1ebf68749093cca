"""Recovers a soil's hydraulic parameters from noisy series of its moisture, with SciPy's L-BFGS."""

import argparse
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import fuse_example.soil as soil

Array = NDArray[np.float64]

DAY = 86_400.0
# Cells count from the bottom, so these lie 7.5, 22.5 and 47.5 cm deep.
SENSOR_CELLS = [18, 15, 10]
# The rain on each plot during a storm, in metres per second.
STORMS = np.array([25.0, 60.0]) / 1000 / DAY
START_MOISTURE = 0.22


class Hydraulics(NamedTuple):
    """The parameters of van Genuchten and Mualem, in metres and seconds."""

    alpha: float
    n: float
    K_s: float


LOAM = Hydraulics(alpha=3.6, n=1.56, K_s=2.89e-6)
FIRST_GUESS = Hydraulics(alpha=2.0, n=2.0, K_s=8e-6)
# K_s must stay above the heaviest rain, since the model lets no water pond.
LOWEST = Hydraulics(alpha=1.0, n=1.3, K_s=1.5e-6)
HIGHEST = Hydraulics(alpha=8.0, n=2.5, K_s=2e-5)


@dataclass(frozen=True)
class Experiment:
    """The series are indexed by the step and the plot, and `observed` also by the cell."""

    dt: float
    rain: Array
    observed: Array
    noise: float


def simulate(hydraulics: Hydraulics, rain: Array, dt: float) -> Array:
    """Returns the moisture after each step."""
    theta = np.full((len(STORMS), soil.cells), START_MOISTURE)
    drained = np.zeros(len(STORMS))
    series = []
    for rain_now in rain:
        soil.step(theta, drained, rain_now, hydraulics, dt)
        series.append(theta.copy())
    return np.array(series)


def make_experiment(days: int, steps_per_day: int, noise: float, seed: int) -> Experiment:
    """It rains on a loam for two days out of five, and the sensors add Gaussian noise."""
    dt = DAY / steps_per_day
    day = np.arange(days * steps_per_day) // steps_per_day
    rain = np.outer(day % 5 < 2, STORMS)
    truth = simulate(LOAM, rain, dt)
    return Experiment(dt, rain, truth + np.random.default_rng(seed).normal(0, noise, truth.shape), noise)


def misfit(hydraulics: Hydraulics, experiment: Experiment) -> tuple[float, Array]:
    """Returns the mean squared error at the sensors, in units of the noise's variance, and its gradient."""
    readings = experiment.rain.size * len(SENSOR_CELLS)
    weights = np.zeros((len(STORMS), soil.cells))
    weights[:, SENSOR_CELLS] = 1 / (experiment.noise * np.sqrt(readings))
    start = np.full_like(weights, START_MOISTURE)
    loss, gradient = soil.misfit(
        start, weights, experiment.rain, experiment.observed, hydraulics, experiment.dt
    )
    return loss, np.array(gradient)


def calibrate(experiment: Experiment) -> tuple[Hydraulics, list[float]]:
    """Returns the best fit, and the misfit at each evaluation. Logarithms give the unknowns one scale."""
    losses = []

    def objective(logarithms: Array) -> tuple[float, Array]:
        values = np.exp(logarithms)
        loss, gradient = misfit(Hydraulics(*values), experiment)
        losses.append(loss)
        return loss, gradient * values

    bounds = list(zip(np.log(LOWEST), np.log(HIGHEST), strict=True))
    found = minimize(objective, np.log(FIRST_GUESS), jac=True, method="L-BFGS-B", bounds=bounds)
    if not found.success:
        raise RuntimeError(f"L-BFGS did not converge: {found.message}")
    return Hydraulics(*np.exp(found.x)), losses


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--days", type=int, default=10, help="the length of the series")
    parser.add_argument("--steps-per-day", type=int, default=48, help="implicit steps, each with a reading")
    parser.add_argument("--noise", type=float, default=0.005, help="the standard deviation of a reading")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the noise")
    parser.add_argument("--plot", metavar="FILE", help="also draw the fit, which needs Matplotlib")
    flags = parser.parse_args()
    for name in ("days", "steps_per_day", "noise"):
        if not 0 < getattr(flags, name) < np.inf:
            parser.error(f"--{name.replace('_', '-')} must be positive and finite")
    if flags.seed < 0:
        parser.error("--seed cannot be negative")
    if flags.plot:
        # Importing this now reports a missing Matplotlib before the work, and not after it.
        from fuse_example.plot_fit import plot_fit

    experiment = make_experiment(flags.days, flags.steps_per_day, flags.noise, flags.seed)
    started = time.perf_counter()
    fit, losses = calibrate(experiment)
    seconds = time.perf_counter() - started
    print(f"{len(losses)} gradients through {len(experiment.rain)} implicit steps took {seconds:.1f} s.")
    print(f"{'':8}{'guess':>12}{'fit':>12}{'truth':>12}")
    cases = (FIRST_GUESS, fit, LOAM)
    for name, *values in zip(Hydraulics._fields, *cases, strict=True):
        print(f"{name:8}" + "".join(f"{value:12.4g}" for value in values))
    print(f"{'misfit':8}" + "".join(f"{misfit(case, experiment)[0]:12.4f}" for case in cases))
    if flags.plot:
        plot_fit(flags.plot, experiment, fit, losses)


if __name__ == "__main__":
    main()

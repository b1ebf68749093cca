"""The soil's step in place, the gradient through many steps, and the calibration."""

import sys
from concurrent.futures import ThreadPoolExecutor

import fuse_example.soil as soil
import numpy as np
import pytest
from fuse_example.calibrate_soil import (
    FIRST_GUESS,
    LOAM,
    SENSOR_CELLS,
    Experiment,
    Hydraulics,
    calibrate,
    make_experiment,
    misfit,
    simulate,
)


def test_a_step_keeps_the_budget_and_writes_only_its_own_part_of_an_array() -> None:
    whole = np.full((soil.cells + 2, 5), 0.25)
    theta = whole[-2:0:-1, 1:4].T
    drained, rain, dt = np.zeros(3), np.array([0, 2e-7, 6e-7]), 3600
    soil.step(theta, drained, rain, LOAM, dt)
    np.testing.assert_allclose(theta.mean(axis=1) - 0.25 + drained, rain * dt, atol=1e-15)
    assert theta[2, -1] > 0.255
    theta[:] = 0.25
    assert np.all(whole == 0.25)


def plain_misfit(hydraulics: Hydraulics, experiment: Experiment) -> float:
    errors = simulate(hydraulics, experiment.rain, experiment.dt) - experiment.observed
    return float(np.mean((errors[..., SENSOR_CELLS] / experiment.noise) ** 2))


def test_the_gradient_matches_central_differences() -> None:
    experiment = make_experiment(days=3, steps_per_day=7, noise=0.005, seed=1)
    loss, gradient = misfit(FIRST_GUESS, experiment)
    assert loss == pytest.approx(plain_misfit(FIRST_GUESS, experiment), rel=1e-12)
    for index, change in enumerate(np.diag(FIRST_GUESS) * 1e-5):
        above, below = (
            plain_misfit(Hydraulics(*(FIRST_GUESS + step)), experiment) for step in (change, -change)
        )
        assert gradient[index] == pytest.approx((above - below) / (2 * change[index]), rel=1e-6)


def test_other_threads_run_during_a_call() -> None:
    experiment = make_experiment(days=3, steps_per_day=7, noise=0.005, seed=1)
    start = np.full((2, soil.cells), 0.25)
    arguments = (start, start, experiment.rain, experiment.observed, LOAM, experiment.dt)
    interval = sys.getswitchinterval()
    # The worker now keeps Python's lock until it gives that up itself, or has finished.
    sys.setswitchinterval(100)
    try:
        with ThreadPoolExecutor(1) as pool:
            calls = pool.submit(lambda: [soil.misfit(*arguments) for _ in range(3)])
            ran_meanwhile = calls.running()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile and calls.exception() is None


def test_the_calibration_recovers_the_loam() -> None:
    experiment = make_experiment(days=4, steps_per_day=4, noise=1e-4, seed=1)
    fit, losses = calibrate(experiment)
    np.testing.assert_allclose(fit, LOAM, rtol=0.02)
    assert losses[-1] <= plain_misfit(LOAM, experiment)


def test_series_of_the_wrong_shape_are_refused() -> None:
    start = np.full((2, soil.cells), 0.25)
    with pytest.raises(ValueError, match="'observed' must have the shape"):
        soil.misfit(start, start, np.zeros((4, 2)), np.zeros((3, 2, soil.cells)), LOAM, 600)

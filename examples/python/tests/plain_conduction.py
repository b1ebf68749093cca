"""The step of conduction in plain NumPy, and inputs for it."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

DT = 2e-3


def make_inputs(columns: int = 3, cells: int = 5) -> list[Array]:
    random = np.random.default_rng(1)
    return [random.uniform(1, 2, shape) for shape in [(columns, cells), (columns, cells + 1), (columns,)]]


def plain_conduct(T: Array, kappa: Array, heating: Array) -> Array:
    dz = 1 / T.shape[1]
    downward = np.zeros(kappa.shape)
    downward[:, 1:-1] = kappa[:, 1:-1] * np.diff(T) / dz
    downward[:, -1] = heating
    T_new: Array = T + DT * np.diff(downward) / dz
    return T_new

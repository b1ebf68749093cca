"""Times the driven qubit's ensemble in Diffrax, with the same allowed error as fuse's benchmark.

Needs jax and diffrax. With no flags, it runs the most promising combinations of solver and matrix form.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import sparse

# An array of JAX or of NumPy, neither of which the linter has installed.
Array: TypeAlias = Any
# Gives L rho and Lt rho for one member.
Products: TypeAlias = Callable[[Array], tuple[Array, Array]]
# Gives the final states and the step counts, from each member's frequency and tolerance.
Ensemble: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]

REFERENCE = Path(__file__).resolve().parents[2] / "tests" / "reference" / "ensemble.txt"
ALLOWED_ERROR = 1e-8
# The tolerances to try go from loose to tight, 12% apart.
TOLERANCES = np.geomspace(1e-7, 5e-11, 67)
SOLVERS = ("Tsit5", "Dopri5", "Dopri8")
FORMS = ("dense", "dense_real", "gather", "bcoo")
PROMISING = (("Dopri8", "dense"), ("Dopri8", "dense_real"), ("Dopri8", "gather"), ("Tsit5", "dense"))


@dataclass(frozen=True)
class Problem:
    L: Array
    Lt: Array
    rho0: Array
    amplitude: float
    end: float
    frequencies: Array
    final_states: Array


def read_problem(path: Path) -> Problem:
    records = {}
    for line in path.read_text().splitlines():
        if line and not line.startswith("#"):
            name, rank, *rest = line.split()
            records[name] = np.array(rest[int(rank) :], dtype=float)

    def values(name: str) -> Array:
        return records[f"{name}_re"] + 1j * records[f"{name}_im"]

    size = len(values("rho0"))

    def matrix(name: str) -> Array:
        dense = np.zeros((size, size), dtype=complex)
        dense[records[f"{name}_row"].astype(int), records[f"{name}_col"].astype(int)] = values(name)
        return dense

    return Problem(
        L=matrix("L"),
        Lt=matrix("Lt"),
        rho0=values("rho0"),
        amplitude=float(records["A"][0]),
        end=float(records["t_end"][0]),
        frequencies=records["w"],
        final_states=values("rho").reshape(-1, size),
    )


def stacked_products(stacked: Array) -> Products:
    """Computes both products at once, which vmap turns into a single product of matrices."""

    def products(rho: Array) -> tuple[Array, Array]:
        both = stacked @ rho
        return both[: len(rho)], both[len(rho) :]

    return products


def gathered_product(matrix: Array) -> Callable[[Array], Array]:
    """Pads the rows to one length, so that XLA can fuse the product with what surrounds it."""
    longest = np.count_nonzero(matrix, axis=1).max()
    columns = np.argsort(matrix == 0, axis=1, kind="stable")[:, :longest]
    values = np.take_along_axis(matrix, columns, axis=1)
    return lambda rho: sum(values[:, place] * rho[columns[:, place]] for place in range(longest))


def make_products(problem: Problem, form: str) -> Products:
    matrices = (problem.L, problem.Lt)
    if form == "gather":
        undriven, driven = map(gathered_product, matrices)
        return lambda rho: (undriven(rho), driven(rho))
    if form == "dense_real":
        blocks = [np.block([[each.real, -each.imag], [each.imag, each.real]]) for each in matrices]
        return stacked_products(jnp.vstack(blocks))
    stacked = jnp.vstack(matrices)
    return stacked_products(sparse.BCOO.fromdense(stacked) if form == "bcoo" else stacked)


def make_ensemble(problem: Problem, solver: str, form: str) -> Ensemble:
    products = make_products(problem, form)
    split = form == "dense_real"
    size = len(problem.rho0)
    rho0 = jnp.concatenate([problem.rho0.real, problem.rho0.imag]) if split else jnp.asarray(problem.rho0)

    def tendency(t: Array, rho: Array, w: Array) -> Array:
        undriven, driven = products(rho)
        return undriven + problem.amplitude * jnp.sin(w * t) * driven

    def member(w: Array, tolerance: Array) -> tuple[Array, Array]:
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(tendency),
            getattr(diffrax, solver)(),
            t0=0.0,
            t1=problem.end,
            dt0=None,
            y0=rho0,
            args=w,
            stepsize_controller=diffrax.PIDController(rtol=tolerance, atol=tolerance),
            # This gives plain loops, which keep nothing for reverse derivatives.
            adjoint=diffrax.ForwardMode(),
            max_steps=100_000,
            throw=False,  # A member that fails shows in the error.
        )
        rho = solution.ys[-1]
        return rho[:size] + 1j * rho[size:] if split else rho, solution.stats["num_steps"]

    ensemble: Ensemble = jax.jit(jax.vmap(member))
    return ensemble


def loosest_tolerance(problem: Problem, ensemble: Ensemble, members: int) -> float:
    """Tries every tolerance on the reference members, in one call."""
    count = len(problem.frequencies)
    trials = count * len(TOLERANCES)
    # The trials are repeated up to the size of the timed call, which then needs no compilation of its own.
    size = max(trials, members)
    frequencies = np.resize(problem.frequencies, size)
    tolerances = np.resize(np.repeat(TOLERANCES, count), size)
    states, _ = ensemble(jnp.asarray(frequencies), jnp.asarray(tolerances))
    errors = np.abs(np.asarray(states)[:trials].reshape(len(TOLERANCES), count, -1) - problem.final_states)
    passing = TOLERANCES[errors.max(axis=(1, 2)) < ALLOWED_ERROR]
    if len(passing) == 0:
        sys.exit(f"no tolerance gives an error below {ALLOWED_ERROR}")
    return float(passing[0])


def measure(problem: Problem, solver: str, form: str, members: int, repeats: int) -> None:
    ensemble = make_ensemble(problem, solver, form)
    tolerance = loosest_tolerance(problem, ensemble, members)
    frequencies = jnp.asarray(np.linspace(problem.frequencies[0], problem.frequencies[-1], members))
    tolerances = jnp.asarray(np.full(members, tolerance))
    states, steps = jax.block_until_ready(ensemble(frequencies, tolerances))
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        jax.block_until_ready(ensemble(frequencies, tolerances))
        seconds.append(time.perf_counter() - start)

    stride = (members - 1) // (len(problem.frequencies) - 1)
    error = np.abs(np.asarray(states)[::stride] - problem.final_states).max()
    counts = np.asarray(steps)
    print(
        f"{solver:8}{form:12}{tolerance:10.2e}{error:10.2e}{counts.mean():12.0f}{counts.max():12}"
        f"{min(seconds):10.4f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", nargs="+", choices=SOLVERS, help="all of them, if only --form is given")
    parser.add_argument("--form", nargs="+", choices=FORMS, help="all of them, if only --solver is given")
    parser.add_argument("--members", type=int, default=10_000, help="one more than a multiple of 9")
    parser.add_argument("--repeats", type=int, default=2, help="timed calls, of which the fastest counts")
    arguments = parser.parse_args()
    problem = read_problem(REFERENCE)
    gaps = len(problem.frequencies) - 1
    if arguments.members <= 1 or (arguments.members - 1) % gaps != 0:
        parser.error(
            f"--members must be one more than a multiple of {gaps}, to include the reference members"
        )
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")

    jax.config.update("jax_enable_x64", True)
    # Diffrax calls complex states experimental, but the results are checked here.
    warnings.filterwarnings("ignore", message="Complex dtype support")
    combinations = list(PROMISING)
    if arguments.solver or arguments.form:
        combinations = [
            (solver, form) for solver in arguments.solver or SOLVERS for form in arguments.form or FORMS
        ]
    print(
        f"{arguments.members} members on {jax.devices()[0].device_kind}, "
        f"JAX {jax.__version__}, Diffrax {diffrax.__version__}"
    )
    print(f"{'solver':8}{'form':12}{'tolerance':>10}{'error':>10}  mean steps  most steps{'seconds':>10}")
    for solver, form in combinations:
        measure(problem, solver, form, arguments.members, arguments.repeats)


if __name__ == "__main__":
    main()

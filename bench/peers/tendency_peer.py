"""The implicit tendency for array libraries: its inputs and formulas, and how a peer is checked and timed."""

import argparse
import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

# An array of NumPy or of a peer, none of which the linter has installed.
Array: TypeAlias = Any
Arrays: TypeAlias = dict[str, Array]
# Gives the tendencies of rho, rho_e, uh and u3.
Tendency: TypeAlias = Callable[[Arrays], Sequence[Array]]

# These constants are those of examples/atmosphere/air.hpp and mountain_world.hpp.
R = 8.3144598 / 0.02897
CV = R / 0.28571428571 - R
T_0 = 273.16
GRAVITY = 9.81
SPONGE_BOTTOM = 15_000.0
SPONGE_RATE = 1.0
TOP = 30_000.0
LEVELS = 63
QUARTER_WAVE = math.pi / 2 / (TOP - SPONGE_BOTTOM)

PRECISIONS = {"f64": "float64", "f32": "float32"}
TOLERANCES = {"f64": 1e-12, "f32": 1e-4}
# The axis of the levels, in each memory order.
ORDERS = {"levels_contiguous": 1, "columns_contiguous": 0}
GEOMETRIES = ("factored", "per_point")
SAMPLED_COLUMNS = 1000


@dataclass(frozen=True)
class Peer:
    version: str
    device: str
    # The module with NumPy's functions.
    xp: ModuleType
    compile: Callable[[Tendency], Tendency]
    to_device: Callable[[Array], Array]
    to_host: Callable[[Array], Array]
    wait: Callable[[Sequence[Array]], object]


def make_factors(columns: int) -> Arrays:
    """Makes the geometry of rough terrain, as arrays of shape (columns, 1) and (1, levels)."""
    noise = partial(np.random.default_rng(1).uniform, -1, 1, (columns, 1))
    dz = TOP / LEVELS
    faces = np.linspace(0, TOP, LEVELS + 1)[None, :]
    centers = faces[:, 1:] - dz / 2
    ground = 1500 * (1 + noise())
    squeeze = 1 - ground / TOP
    metric = 3.6e-11 * (1 + 0.2 * noise())
    return {
        "ground": ground,
        "column_jacobian": squeeze / metric,
        "column_g11": metric,
        "column_g12": 0.3 * metric * noise(),
        "column_g22": 1.1 * metric,
        "column_g13": 500 * metric * noise(),
        "column_g23": 500 * metric * noise(),
        "column_g33": 1 / squeeze**2,
        "column_g33_slope": 1e-5 * (1 + noise()),
        "center_height": centers,
        "face_height": faces,
        "center_decay": 1 - centers / TOP,
        "face_decay": 1 - faces / TOP,
        "center_thickness": np.full_like(centers, dz),
        "face_thickness": np.full_like(faces, dz),
        "level_g13": (1 - centers / TOP) / dz,
        "level_g33": np.full_like(faces, 1 / dz**2),
        "level_g33_slope": ((1 - faces / TOP) / dz) ** 2,
    }


def expand(x: Arrays) -> Arrays:
    """Computes the geometry from its factors, as bench/tendency/hand_written_arrays.hpp does."""
    return {
        "z_c": x["center_height"] + x["center_decay"] * x["ground"],
        "z_f": x["face_height"] + x["face_decay"] * x["ground"],
        "J_c": x["column_jacobian"] * x["center_thickness"],
        "J_f": x["column_jacobian"] * x["face_thickness"],
        "g11": x["column_g11"],
        "g12": x["column_g12"],
        "g22": x["column_g22"],
        "g13": x["column_g13"] * x["level_g13"],
        "g23": x["column_g23"] * x["level_g13"],
        "g33": x["column_g33"] * x["level_g33"] + x["column_g33_slope"] * x["level_g33_slope"],
    }


def at_every_point(factors: Arrays) -> Arrays:
    terms = expand(factors)
    return terms | {name: np.repeat(terms[name], LEVELS, axis=1) for name in ("g11", "g12", "g22")}


def make_state(z: Array) -> Arrays:
    """Makes a state near hydrostatic balance at 250 K, with noise in every variable."""
    noise = partial(np.random.default_rng(2).uniform, -1, 1)
    rho = 1.2 * np.exp(-z / 7300) * (1 + 0.01 * noise(z.shape))
    return {
        "rho": rho,
        "rho_e": rho * (CV * (250 + 20 * noise(z.shape) - T_0) - R * T_0 + GRAVITY * z),
        "u1": 3e6 * noise(z.shape),
        "u2": 3e6 * noise(z.shape),
        "u3": TOP / LEVELS * noise((len(z), LEVELS + 1)),
    }


def make_tendency(xp: ModuleType, axis: int, factored: bool) -> Tendency:
    """Returns the function that a peer compiles, for arrays whose levels lie along `axis`."""

    def cut(x: Array, start: int | None, stop: int | None) -> Array:
        return x[start:stop] if axis == 0 else x[:, start:stop]

    def mean(x: Array) -> Array:
        return 0.5 * (cut(x, 1, None) + cut(x, None, -1))

    def difference(x: Array) -> Array:
        return cut(x, 1, None) - cut(x, None, -1)

    def repeat_ends(x: Array) -> Array:
        return xp.concatenate([cut(x, None, 1), x, cut(x, -1, None)], axis)

    def add_zero_ends(x: Array) -> Array:
        zero = xp.zeros_like(cut(x, None, 1))
        return xp.concatenate([zero, x, zero], axis)

    def tendency(x: Arrays) -> Sequence[Array]:
        rho, u1, u2, u3 = x["rho"], x["u1"], x["u2"], x["u3"]
        grid = expand(x) if factored else x
        J, z = grid["J_c"], grid["z_c"]
        uh3 = grid["g13"] * u1 + grid["g23"] * u2
        horizontal = grid["g11"] * u1 * u1 + 2 * grid["g12"] * u1 * u2 + grid["g22"] * u2 * u2
        K = 0.5 * (horizontal + mean(grid["g33"] * u3 * u3)) + uh3 * mean(u3)
        e = x["rho_e"] / rho
        RT = R * (T_0 + (e - K - GRAVITY * z + R * T_0) * (1 / CV))
        flux = mean(repeat_ends(rho * J * uh3)) + mean(repeat_ends(rho * J)) * grid["g33"] * u3
        force = -difference(rho * RT) / mean(rho) - GRAVITY * difference(z)
        wave = xp.sin(xp.clip(grid["z_f"] - SPONGE_BOTTOM, 0, None) * QUARTER_WAVE)
        return (
            -difference(grid["J_f"] * flux / mean(repeat_ends(J))) / J,
            -difference(add_zero_ends(cut(flux, 1, -1) * mean(e + RT))) / J,
            # Both components share one array, so that a compiler need not copy one zero to the other.
            xp.zeros_like(xp.stack([u1, u2])),
            add_zero_ends(force) - SPONGE_RATE * wave * wave * u3,
        )

    return tendency


def make_imbalance(xp: ModuleType, axis: int, factored: bool) -> Callable[[Arrays, Arrays], Array]:
    """Returns the loss of examples/atmosphere/imbalance.hpp, as a function of the state and the geometry."""
    tendency = make_tendency(xp, axis, factored)

    def imbalance(state: Arrays, geometry: Arrays) -> Array:
        rho, rho_e, _, u3 = tendency(state | geometry)
        squares = xp.moveaxis(1e-3 * u3, axis, 0) ** 2
        return xp.sum((1e2 * rho) ** 2 + (1e-3 * rho_e) ** 2) + xp.sum(squares[1:] + squares[:-1]) / 2

    return imbalance


def expected_tendency(x: Arrays) -> list[tuple[Array, float]]:
    """Returns each output and the scale of its errors, by the formulas of bench/tendency/plain_loop.cpp."""
    rho, u1, u2, u3, J, z = (x[name] for name in ("rho", "u1", "u2", "u3", "J_c", "z_c"))
    uh3 = x["g13"] * u1 + x["g23"] * u2
    vertical = x["g33"] * u3**2 / 2
    K = x["g11"] * u1**2 + 2 * x["g12"] * u1 * u2 + x["g22"] * u2**2
    K = (K + vertical[:, :-1] + vertical[:, 1:] + uh3 * (u3[:, :-1] + u3[:, 1:])) / 2
    T = T_0 + (x["rho_e"] / rho - K - GRAVITY * z + R * T_0) / CV
    p, h = rho * R * T, x["rho_e"] / rho + R * T

    # The cells below and above each face.
    a, b = np.maximum(np.arange(LEVELS + 1) - 1, 0), np.minimum(np.arange(LEVELS + 1), LEVELS - 1)
    below, above = (rho * J)[:, a], (rho * J)[:, b]
    U = (below * uh3[:, a] + above * uh3[:, b]) / (below + above) + x["g33"] * u3
    mass = x["J_f"] * (below + above) / (J[:, a] + J[:, b]) * U
    energy = np.where(a == b, 0, (below + above) * U * (h[:, a] + h[:, b]) / 4)
    gravity = GRAVITY * (z[:, b] - z[:, a])
    rise = x["z_f"] - SPONGE_BOTTOM
    damping = np.where(rise > 0, SPONGE_RATE * np.sin(QUARTER_WAVE * rise) ** 2, 0)
    rho_t, rho_e_t = -np.diff(mass) / J, -np.diff(energy) / J
    u3_t = -2 * (p[:, b] - p[:, a]) / (rho[:, a] + rho[:, b]) - gravity - damping * u3
    return [
        (rho_t, np.abs(rho_t).max()),
        (rho_e_t, np.abs(rho_e_t).max()),
        (np.zeros((2, *rho.shape)), 1),
        (u3_t, gravity.max()),  # The pressure gradient nearly cancels gravity, so that sets the scale.
    ]


@dataclass(frozen=True)
class Case:
    precision: str
    geometry: str
    order: str
    run: Callable[[], Sequence[Array]]
    error: float


def prepare_cases(peer: Peer, options: argparse.Namespace) -> list[Case]:
    """Compiles each case, and ends the program if one gives a wrong result."""
    factors = make_factors(options.columns)
    per_point = at_every_point(factors)
    state = make_state(per_point["z_c"])
    sample = np.linspace(0, options.columns - 1, min(options.columns, SAMPLED_COLUMNS)).astype(int)
    expected = expected_tendency({name: x[sample] for name, x in (state | per_point).items()})

    cases = []
    for precision, geometry, order in product(options.precision, options.geometry, options.order):
        axis, factored = ORDERS[order], geometry == "factored"
        inputs = {
            name: peer.to_device(np.array(x if axis == 1 else x.T, PRECISIONS[precision], order="C"))
            for name, x in (state | (factors if factored else per_point)).items()
        }
        run = partial(peer.compile(make_tendency(peer.xp, axis, factored)), inputs)
        errors = []
        for output, (values, scale) in zip(map(peer.to_host, run()), expected, strict=True):
            if output.dtype != PRECISIONS[precision]:
                sys.exit(f"{precision}, {geometry}, {order}: the result is in {output.dtype}")
            by_column = output if axis == 1 else output.swapaxes(-1, -2)
            errors.append(np.abs(by_column[..., sample, :] - values).max() / scale)
        error = float(np.max(errors))
        if not error <= TOLERANCES[precision]:
            sys.exit(f"{precision}, {geometry}, {order}: wrong result, off by {error:.1e}")
        cases.append(Case(precision, geometry, order, run, error))
    return cases


def time_case(peer: Peer, case: Case, calls: int, repetitions: int) -> float:
    """Returns the median seconds of a call. Calls run back to back, and the host waits only for the last."""

    def batch() -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            case.run()
        peer.wait(case.run())
        return (time.perf_counter() - start) / calls

    batch()  # This batch warms the allocator and the device's clocks
    return statistics.median(batch() for _ in range(repetitions))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser(
    description: str | None, precisions: Sequence[str] = tuple(PRECISIONS)
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="where to run")
    parser.add_argument("--columns", type=positive, default=86_400, help=f"of {LEVELS} levels each")
    for name, choices in (("precision", precisions), ("geometry", GEOMETRIES), ("order", ORDERS)):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices), help="to try")
    parser.add_argument("--calls", type=positive, default=100, help="in each timed batch")
    parser.add_argument("--repetitions", type=positive, default=5, help="batches, of which the median counts")
    parser.add_argument(
        "--pause", action="store_true", help="once compiled, print 'ready' and wait for a line of input"
    )
    return parser


def report_missing(reason: str) -> None:
    print(json.dumps({"missing": reason}))


def report_times(peer: Peer, options: argparse.Namespace) -> None:
    cases = prepare_cases(peer, options)
    if options.pause:
        print("ready", flush=True)
        if not sys.stdin.readline():
            sys.exit("the input ended before the timing began")
    results = [
        {
            "precision": case.precision,
            "geometry": case.geometry,
            "order": case.order,
            "error": case.error,
            "seconds": time_case(peer, case, options.calls, options.repetitions),
        }
        for case in cases
    ]
    report = {"version": peer.version, "device": peer.device, "columns": options.columns, "cases": results}
    print(json.dumps(report))

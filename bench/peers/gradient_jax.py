"""Checks and times jax.value_and_grad of the tendency's imbalance in double, and prints JSON. Needs jax."""

import json
import sys
from functools import partial
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from tendency_jax import make_peer
from tendency_peer import (
    ORDERS,
    Array,
    Arrays,
    Case,
    at_every_point,
    make_factors,
    make_imbalance,
    make_parser,
    make_state,
    report_missing,
    time_case,
)

TOLERANCE = 1e-6


def slope_error(state: Arrays, geometry: Arrays, gradient: Arrays, axis: int, factored: bool) -> float:
    """Compares the gradient with NumPy's centred difference, in the direction of the state itself."""
    loss, step = make_imbalance(np, axis, factored), 1e-6
    above, below = (loss({name: x * (1 + h) for name, x in state.items()}, geometry) for h in (step, -step))
    slope = sum(np.vdot(gradient[name], x) for name, x in state.items())
    return float(abs((above - below) / (2 * step) / slope - 1))


def main() -> None:
    options = make_parser(__doc__, precisions=["f64"]).parse_args()
    peer = make_peer(options.device)
    if peer is None:
        return report_missing("it finds no GPU")
    factors = make_factors(options.columns)
    per_point = at_every_point(factors)
    results = []
    for geometry, order in product(options.geometry, options.order):
        axis, factored = ORDERS[order], geometry == "factored"
        inputs: list[Array] = [
            {name: np.array(x if axis == 1 else x.T, order="C") for name, x in part.items()}
            for part in (make_state(per_point["z_c"]), factors if factored else per_point)
        ]
        run = partial(
            jax.jit(jax.value_and_grad(make_imbalance(jnp, axis, factored))), *peer.to_device(inputs)
        )
        error = slope_error(inputs[0], inputs[1], run()[1], axis, factored)
        if not error <= TOLERANCE:
            sys.exit(f"{geometry}, {order}: wrong gradient, off by {error:.1e}")
        seconds = time_case(
            peer, Case("f64", geometry, order, run, error), options.calls, options.repetitions
        )
        results.append({"geometry": geometry, "order": order, "error": error, "seconds": seconds})
    print(
        json.dumps(
            {"version": peer.version, "device": peer.device, "columns": options.columns, "cases": results}
        )
    )


if __name__ == "__main__":
    main()

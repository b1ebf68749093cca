"""Prints tests/reference/tendency_gradient.txt, which is jax.grad of the peer's imbalance. Needs jax."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from tendency_peer import Arrays, make_imbalance

SOURCE = Path(__file__).parents[2] / "tests" / "reference" / "implicit_tendency_terrain.txt"
STATE = {"rho": "rho_c", "rho_e": "rhoe_c", "u1": "u1_c", "u2": "u2_c", "u3": "u3_f"}
GEOMETRY = (
    {name: name for name in ("z_c", "z_f", "J_c", "J_f")}
    | {name: f"{name}_c" for name in ("g11", "g12", "g22", "g13", "g23")}
    | {"g33": "g33_f"}
)


def read_records(path: Path) -> Arrays:
    """Returns the records that have two dimensions, in the shape (columns, levels)."""
    records = {}
    for line in path.read_text().splitlines():
        name, rank, *numbers = line.split()
        if name != "#" and rank == "2":
            levels, columns, *values = numbers
            records[name] = np.array(values, float).reshape(int(columns), int(levels))
    return records


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    records = read_records(SOURCE)
    state, geometry = ({name: records[record] for name, record in part.items()} for part in (STATE, GEOMETRY))
    loss, gradient = jax.value_and_grad(make_imbalance(jnp, axis=1, factored=False))(state, geometry)
    print(f"# The loss of examples/atmosphere/imbalance.hpp and its gradient, at the state of {SOURCE.name}.")
    print(f"# JAX {jax.__version__} computed them in double, by bench/peers/{Path(__file__).name}.")
    print(f"loss 1 1 {float(loss)!r}")
    for name, record in STATE.items():
        columns, levels = gradient[name].shape
        print(f"by_{record} 2 {levels} {columns}", *np.asarray(gradient[name]).ravel().tolist())


if __name__ == "__main__":
    main()

"""Checks and times the implicit tendency under jax.jit, and prints JSON. Needs jax."""

import os

import jax
import jax.numpy as jnp
import numpy as np
from tendency_peer import Peer, make_parser, report_missing, report_times


def make_peer(platform: str) -> Peer | None:
    """Returns None if JAX has no such device."""
    # This leaves memory for the other peers. JAX still keeps and reuses what it has allocated.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax.config.update("jax_enable_x64", True)
    try:
        device = jax.devices(platform)[0]
    except RuntimeError:
        return None
    return Peer(
        version=jax.__version__,
        device=device.device_kind,
        xp=jnp,
        compile=jax.jit,
        to_device=lambda x: jax.device_put(x, device),
        to_host=np.asarray,
        wait=jax.block_until_ready,
    )


def main() -> None:
    options = make_parser(__doc__).parse_args()
    peer = make_peer(options.device)
    if peer is None:
        return report_missing("it finds no GPU")
    report_times(peer, options)


if __name__ == "__main__":
    main()

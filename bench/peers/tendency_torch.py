"""Checks and times the implicit tendency under torch.compile, and prints JSON. Needs torch and numpy."""

from functools import partial

import torch
from tendency_peer import Peer, make_parser, report_missing, report_times


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--mode", default="default", help="of torch.compile, such as max-autotune-no-cudagraphs"
    )
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    if on_gpu and not torch.cuda.is_available():
        return report_missing("it finds no GPU")
    torch.set_grad_enabled(False)

    peer = Peer(
        version=torch.__version__,
        device=torch.cuda.get_device_name() if on_gpu else "cpu",
        xp=torch,
        # With fullgraph, what cannot be compiled is an error, and never runs slowly instead.
        compile=partial(torch.compile, fullgraph=True, dynamic=False, mode=options.mode),
        to_device=lambda x: torch.from_numpy(x).to(options.device),
        to_host=lambda x: x.cpu().numpy(),
        wait=lambda _: torch.cuda.synchronize() if on_gpu else None,
    )
    report_times(peer, options)


if __name__ == "__main__":
    main()

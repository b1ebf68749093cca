#!/usr/bin/env python3
"""Plots the two tables that `learned_mixing` prints, from standard input, as a PNG. Needs matplotlib."""

import argparse
import re
import sys
from pathlib import Path

from matplotlib.figure import Figure


def columns_of(text: str, width: int) -> list[tuple[float, ...]]:
    """Gives the columns of those lines that hold `width` numbers and nothing else."""
    lines = [line.split() for line in text.splitlines() if re.fullmatch(r"[-+.e\d ]+", line)]
    return list(zip(*([float(word) for word in line] for line in lines if len(line) == width), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the PNG to write")
    picture = parser.parse_args().picture
    text = sys.stdin.read()
    history, curves = columns_of(text, 2), columns_of(text, 3)
    if not history or not curves:
        sys.exit("the input is not what learned_mixing prints")
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.semilogy(*history)
    left.set(xlabel="Epoch", ylabel="Loss", title="Training")
    right.plot(curves[0], curves[1], color="black", label="true")
    right.plot(curves[0], curves[2], "o", label="learned")
    right.set(
        xlabel="Richardson number", ylabel="Share of the neutral mixing", title="The stability function"
    )
    right.legend()
    try:
        figure.savefig(picture, dpi=100)
    except OSError as error:
        sys.exit(f"cannot write {picture}: {error}")
    print(f"wrote {picture}")


if __name__ == "__main__":
    main()

"""Times the tendency beside its peers, and regenerates the table and the chart of docs/performance.md."""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from measure import describe_machine, measure_fuse_bench, measure_peers
from results import Results, read_results
from table import make_table, replace_table, rows_losing_gpu_figures, split_page

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "images" / "tendency.svg"
RESULTS = ROOT / os.environ.get("FUSE_BUILD_DIR", "build") / "tendency.json"


def say(text: str) -> None:
    print(f"fuse: {text}", file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__, allow_abbrev=False)
    parser.add_argument("--bench", type=Path, metavar="PATH", help="a ready fuse_bench (default: build one)")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--measure-only", type=Path, metavar="FILE", help="write the results, and not the docs")
    part.add_argument("--from", type=Path, metavar="FILE", dest="source", help="only render these results")
    parser.add_argument("--allow-blanks", action="store_true", help="even if the docs lose figures of a GPU")
    arguments = parser.parse_args()
    if bool(arguments.bench) == bool(arguments.source):
        parser.error("give either --bench or --from")
    if arguments.bench and not (arguments.bench.is_file() and os.access(arguments.bench, os.X_OK)):
        parser.error(f"there is no program {arguments.bench}")
    return arguments


def measure(bench: Path, path: Path) -> Results:
    """Writes the file after each part, so that a run that is cut short keeps what it has."""
    results = describe_machine()
    results.write(path)
    say("running fuse_bench")
    measure_fuse_bench(results, bench)
    results.write(path)
    if results.gpu:
        say("compiling and running the peers")
        measure_peers(results)
        results.write(path)
    say(f"wrote {path}")
    return results


def check_rendering() -> None:
    if not find_spec("matplotlib"):
        raise ValueError("the chart needs matplotlib; install it, or use --measure-only")
    split_page(PAGE.read_text(encoding="utf-8"))


def render(results: Results, table: str, allow_blanks: bool) -> None:
    from chart import make_chart  # Measuring needs no matplotlib.

    page = PAGE.read_text(encoding="utf-8")
    if not allow_blanks and (rows := rows_losing_gpu_figures(page, table)):
        raise ValueError(
            f"left the docs alone, since they would lose the GPU's figures for {'; '.join(rows)}. "
            "To replace them all the same, add --allow-blanks"
        )
    chart = make_chart(results)
    CHART.parent.mkdir(exist_ok=True)
    CHART.write_text(chart, encoding="utf-8")
    PAGE.write_text(replace_table(page, table), encoding="utf-8")
    say(f"wrote {PAGE} and {CHART}")


def main() -> None:
    arguments = parse_arguments()
    if not arguments.measure_only:
        check_rendering()
    if arguments.source:
        results = read_results(arguments.source)
    else:
        results = measure(arguments.bench, arguments.measure_only or RESULTS)
    table = make_table(results)
    print(table, flush=True)
    if results.failures and not arguments.source:
        raise ValueError("some cases failed, so the docs are as they were")
    if not arguments.measure_only:
        render(results, table, arguments.allow_blanks)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"fuse: {error}")

"""Makes the table of the tendency's times, and puts it between its markers in a Markdown page."""

import textwrap

from results import ALL_THREADS, GPU_SETTINGS, ONE_THREAD, PEERS, PER_POINT, Results, format_time

START = "<!-- tendency table -->"
END = "<!-- end of tendency table -->"
SETTINGS = (*GPU_SETTINGS.values(), ONE_THREAD, ALL_THREADS)
VARIANTS = (
    *("fused", "fused_flat", "unfused", "hand_written", *PEERS, "eigen", "floor"),
    *(name + PER_POINT for name in ("fused", "unfused", "hand_written", *PEERS, "eigen", "floor")),
    "fused_fortran_order",
)
LABELS = {
    "floor": "`floor` (10 arrays)",
    "floor" + PER_POINT: f"`floor{PER_POINT}` (20 arrays)",
    **PEERS,
    **{peer + PER_POINT: f"{name}, per point" for peer, name in PEERS.items()},
}


def describe_run(results: Results) -> str:
    gpu = f"{results.gpu} (driver {results.gpu_driver}) and " if results.gpu else ""
    text = f"Measured by `scripts/benchmark` on {results.date}, on {gpu}{results.cpu}."
    if results.versions:
        peers = " and ".join(f"{PEERS[peer]} {version}" for peer, version in results.versions.items())
        text += f" For {peers}, the better of two memory orders counts."
    for title, notes in (("Not measured", results.missing), ("Failed", results.failures)):
        if notes:
            text += f" {title}: {'; '.join(notes)}."
    return textwrap.fill(text, width=120, break_on_hyphens=False)


def make_table(results: Results) -> str:
    rows = [["Variant", *map(results.heading, SETTINGS)], ["---", *("--:" for _ in SETTINGS)]]
    for variant in VARIANTS:
        times = {setting: results.best(setting, variant) for setting in SETTINGS}
        cells = [format_time(setting, seconds) if seconds else "" for setting, seconds in times.items()]
        if any(cells):
            rows.append([LABELS.get(variant, f"`{variant}`"), *cells])
    lines = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in rows)
    return "\n".join(lines) + "\n\n" + describe_run(results)


def split_page(page: str) -> tuple[str, str, str]:
    """Returns the text before, between and after the markers."""
    before, _, rest = page.partition(START)
    table, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"the page needs the lines {START} and {END}, in that order")
    return before, table, after


def replace_table(page: str, table: str) -> str:
    before, _, after = split_page(page)
    return f"{before}{START}\n\n{table}\n\n{END}{after}"


def gpu_figures(table: str) -> set[tuple[str, int]]:
    """Returns the row's label and the column's number for each figure from a GPU."""
    rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines() if line.startswith("|"))
    return {(row[1], column) for row in rows for column, cell in enumerate(row) if cell.endswith("µs")}


def rows_losing_gpu_figures(page: str, table: str) -> list[str]:
    return sorted({label for label, _ in gpu_figures(split_page(page)[1]) - gpu_figures(table)})

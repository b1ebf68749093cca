#!/usr/bin/env python3
"""Plots the surface pressure and the lowest temperature of one day of a run, as a PNG.

The file needs `ps` in Pa and `ta` in K on latitudes and longitudes, as from `baroclinic_wave --output`.
Needs xarray, matplotlib, and netCDF4 or scipy.
"""

import argparse
import sys
from pathlib import Path

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

SECONDS_PER_DAY = 86_400


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the NetCDF file")
    parser.add_argument("--day", type=float, help="plot the record nearest to this day (default: the last)")
    parser.add_argument(
        "--latitudes",
        type=float,
        nargs=2,
        default=(-90, 90),
        metavar=("SOUTH", "NORTH"),
        help="the range to show, in degrees north (default: -90 90)",
    )
    parser.add_argument("--output", type=Path, help="the picture (default: the file's name with .png)")
    return parser.parse_args()


def select(data: xr.Dataset, day: float | None, south: float, north: float) -> xr.Dataset:
    """Gives one record at the lowest level, with the first longitude again at 360 degrees."""
    for name in ("ps", "ta"):
        if name not in data:
            raise ValueError(f"it has no variable '{name}'")
        if not {"time", "lat", "lon"} <= set(data[name].dims):
            raise ValueError(f"'{name}' is not on times, latitudes and longitudes")
    if data.sizes["time"] == 0:
        raise ValueError("it has no records yet")
    days = data["time"].to_numpy() / SECONDS_PER_DAY
    wanted = days[-1] if day is None else day
    if not days[0] - 0.5 <= wanted <= days[-1] + 0.5:
        raise ValueError(f"it has days {days[0]:g} to {days[-1]:g}, but not {wanted:g}")
    record = data[["ps", "ta"]].isel(time=int(abs(days - wanted).argmin()), z=0, missing_dims="ignore")
    record = record.sel(lat=slice(south, north))
    if record.sizes["lat"] < 2:
        raise ValueError(f"it has fewer than two latitudes from {south:g} to {north:g}")
    closed: xr.Dataset = record.isel(lon=[*range(record.sizes["lon"]), 0])
    return closed.assign_coords(lon=[*record["lon"].to_numpy(), 360.0])


def latitude_label(degrees: float, _position: int) -> str:
    return f"{abs(degrees):g}°{'N' if degrees > 0 else 'S' if degrees < 0 else ''}"


def draw_panel(axes: Axes, values: xr.DataArray, title: str, units: str, colours: str) -> None:
    filled = axes.contourf(values["lon"], values["lat"], values, levels=16, cmap=colours)
    axes.contour(filled, colors="black", linewidths=0.25, alpha=0.6)
    bar = axes.inset_axes((1.015, 0, 0.015, 1))
    axes.figure.colorbar(filled, cax=bar, label=units, ticks=MaxNLocator(5), format="%g")
    axes.set_title(title, loc="left")
    axes.xaxis.set_major_locator(MultipleLocator(60))
    axes.xaxis.set_major_formatter("{x:g}°E")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 1.5, 3, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(latitude_label))


def draw(record: xr.Dataset) -> Figure:
    span = float(record["lat"].max() - record["lat"].min())
    figure = Figure(figsize=(10, 1 + 2 * max(1.5, 8.5 * span / 360)), layout="constrained")
    upper, lower = figure.subplots(2, 1, sharex=True)
    day = float(record["time"]) / SECONDS_PER_DAY
    height = f" at {float(record['z']):.0f} m" if "z" in record.coords else ""
    draw_panel(upper, record["ps"] / 100, f"Surface pressure, day {day:g}", "hPa", "viridis")
    draw_panel(lower, record["ta"], f"Temperature{height}", "K", "RdYlBu_r")
    return figure


def main() -> None:
    arguments = parse_arguments()
    picture = arguments.output or arguments.file.with_suffix(".png")
    try:
        # Days count from the start of the run, whatever its calendar.
        with xr.open_dataset(arguments.file, decode_times=False) as data:
            draw(select(data, arguments.day, *arguments.latitudes)).savefig(picture, dpi=120)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot plot {arguments.file}: {error}")
    print(f"wrote {picture}")


if __name__ == "__main__":
    main()

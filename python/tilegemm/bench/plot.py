"""Draws the sweep suite from the CSV file of a comparison."""

import csv

from matplotlib.figure import Figure

from tilegemm.bench.cases import SWEEP_LINES, SWEEP_SIZES, sweep_line

_ARMS = (("cublas_us", "cuBLAS", "tab:gray"), ("tilegemm_us", "tilegemm", "tab:blue"))
# Each panel is named for its line: the size that varies, and M.
_PANELS = [["n1", "n16", "n4096", "m4096"], ["k1", "k16", "k4096", "legend"]]


def plot_sweep(table: str, picture: str) -> None:
    with open(table, newline="") as file:
        rows = {
            (int(row["m"]), int(row["n"]), int(row["k"])): row
            for row in csv.DictReader(file)
            if row.get("suite") == "sweep" and row.get("speed") and not row["pins"]
        }
    if not rows:
        raise ValueError(f"{table} has no times of the sweep; write it with --suite sweep")

    figure = Figure(figsize=(12, 5.5), layout="constrained")
    figure.suptitle(f"bf16 x @ w.t() on an {next(iter(rows.values()))['gpu']}; other sizes 4096")
    panels = figure.subplot_mosaic(_PANELS)  # type: ignore[arg-type]
    for size, m in SWEEP_LINES:
        shapes = [(case.m, case.n, case.k) for case in sweep_line(size, m)]
        points = [rows[shape] for shape in shapes if shape in rows]
        axes = panels[f"{size}{m}"]
        for key, label, colour in _ARMS:
            sizes, times = [int(row[size]) for row in points], [float(row[key]) for row in points]
            axes.plot(sizes, times, ".-", label=label, color=colour)
        axes.set(xlabel=size.upper(), ylabel="µs", ylim=(0, None), xticks=SWEEP_SIZES[::8])
        axes.set_title("" if size == "m" else f"M = {m}")
    panels["legend"].axis("off")
    panels["legend"].legend(*axes.get_legend_handles_labels(), loc="center", frameon=False)
    figure.savefig(picture)

"""Draws pictures from the CSV file of a comparison."""

from typing import NamedTuple

from matplotlib.figure import Figure

from tilegemm.bench.cases import SWEEP_LINES, SWEEP_SIZES, sweep_line
from tilegemm.bench.table import Row, read_table

_TICKS = (0.1, 0.2, 0.3, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 3, 5, 10, 20)
# Each panel is named for its line: the size that varies, and M.
_PANELS = [["n1", "n16", "n4096", "m4096"], ["k1", "k16", "k4096", "legend"]]


class _Method(NamedTuple):
    peer: str
    label: str


_IN_MODEL = _Method("cuBLAS, tuned", "in a model, beside a tuned cuBLAS")
_BACK_TO_BACK = _Method("cuBLAS", "back to back, beside PyTorch's call")


def _method_of(row: Row) -> _Method:
    """A file with only one column of speeds is from a version that timed only back to back."""
    return _IN_MODEL if "back_to_back_speed" in row else _BACK_TO_BACK


def _read_unpinned(table: str, columns: tuple[str, ...], suite: str) -> list[Row]:
    advice = f"write it with --suite {suite}"
    rows = read_table(table, ("gpu", "suite", "pins", "speed", *columns), advice)
    return [row for row in rows if row["speed"] and not row["pins"]]


def plot_overview(table: str, picture: str) -> None:
    rows = _read_unpinned(table, (), "llama")
    rows = [row for row in rows if row["suite"].lower() not in ("sweep", "older")]
    if not rows:
        raise ValueError(f"{table} has no times beside cuBLAS's; write it with --suite llama")
    suites = list(dict.fromkeys(row["suite"].lower() for row in rows))
    figure = Figure(figsize=(9, 1.4 + 0.4 * len(suites)), layout="constrained")
    axes = figure.subplots()
    all_speeds = [1.0]
    for key, method, shift, size, colour in (
        ("speed", _method_of(rows[0]), 0, 12, "tab:blue"),
        ("back_to_back_speed", _BACK_TO_BACK, 0.35, 5, "tab:orange"),
    ):
        if timed := [row for row in rows if row.get(key)]:
            speeds = [row.number(key) for row in timed]
            places = [suites.index(row["suite"].lower()) + shift for row in timed]
            axes.plot(speeds, places, "|", markersize=size, color=colour, label=method.label)
            all_speeds += speeds
    axes.axvline(1, color="tab:gray", linewidth=1)
    axes.set_xscale("log")
    ticks = [tick for tick in _TICKS if min(all_speeds) / 1.1 <= tick <= 1.1 * max(all_speeds)]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_yticks(range(len(suites)), suites)
    axes.minorticks_off()
    axes.set_ylim(len(suites) - 0.3, -0.5)
    axes.set(title=f"Each case on an {rows[0]['gpu']}", xlabel="The peer's time over ours")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(picture)


def plot_sweep(table: str, picture: str) -> None:
    rows = {
        tuple(map(row.number, "mnk")): row
        for row in _read_unpinned(table, (*"mnk", "cublas_us", "tilegemm_us"), "sweep")
        if row["suite"].lower() == "sweep"
    }
    if not rows:
        raise ValueError(f"{table} has no times of the sweep; write it with --suite sweep")

    figure = Figure(figsize=(12, 5.5), layout="constrained")
    first = next(iter(rows.values()))
    method = _method_of(first)
    figure.suptitle(f"bf16 x @ w.t() on an {first['gpu']}, {method.label}; other sizes 4096")
    arms = ("cublas_us", method.peer, "tab:gray"), ("tilegemm_us", "tilegemm", "tab:blue")
    panels = figure.subplot_mosaic(_PANELS)  # type: ignore[arg-type]
    for size, m in SWEEP_LINES:
        shapes = [(case.m, case.n, case.k) for case in sweep_line(size, m)]
        points = [rows[shape] for shape in shapes if shape in rows]
        axes = panels[f"{size}{m}"]
        for key, label, colour in arms:
            sizes, times = ([row.number(name) for row in points] for name in (size, key))
            axes.plot(sizes, times, ".-", label=label, color=colour)
        top = 1.05 * axes.get_ylim()[1]  # A flat line would otherwise touch the frame.
        axes.set(xlabel=size.upper(), ylabel="µs", ylim=(0, top), xticks=SWEEP_SIZES[::8])
        axes.set_title("" if size == "m" else f"M = {m}")
    panels["legend"].axis("off")
    panels["legend"].legend(*axes.get_legend_handles_labels(), loc="center", frameon=False)
    figure.savefig(picture)

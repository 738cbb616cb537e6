"""gemm-fit, on the checked-in timings and on some made from the model's own predictions."""

import csv
import re

import pytest

import tilegemm
from support import commands

HEADER = ["dtype", "layout", "m", "n", "k", "sm_count", "config", "measured_us"]


def timing(m, factor=1, target="h100", config=None):
    """A row that took `factor` times as long as predicted."""
    plan = tilegemm.plan(m, 4096, 4096, dtype="f16", layout="nt", target=target, config=config)
    return ["f16", "nt", m, 4096, 4096, 132, plan["config"], factor * plan["predicted_us"]]


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    return path


def figures(name, done):
    found = re.search(rf"{name} (?:goes )?from ([\d.]+) to ([\d.]+)", done.stderr)
    return float(found[1]), float(found[2])


def constants(text):
    return {name: float(value) for name, value in re.findall(r"COST\((\w+), ([\d.e+]+)\)", text)}


def present_constants():
    return constants((commands.ROOT / "include/tilegemm/Planner/CostConstants.def").read_text())


def test_fit_explains_slower_timings_and_skips_a_failed_candidate(tmp_path):
    rows = [timing(m, 1.3) for m in (16, 256, 4096)]
    path = write(tmp_path / "timings.csv", [*rows, [*rows[0][:-1], ""]])
    done = commands.run("gemm-fit", "--target", "h100", path)
    assert "timings.csv:5: it has no measured_us" in done.stderr
    before, after = figures("3 cases: the loss", done)
    assert after < 0.5 * before


def test_fit_comes_to_pick_the_candidate_that_was_faster(tmp_path):
    first, second = (timing(256, config=f"split_k={parts}") for parts in (1, 2))
    first[-1], second[-1] = second[-1], first[-1]
    done = commands.run("gemm-fit", "--target=h100", write(tmp_path / "t.csv", [first, second]))
    before, after = figures("speed", done)
    assert before < after == 1


@pytest.mark.parametrize(
    ("delimiter", "encoding", "ending"),
    [(",", "utf-8-sig", "\r\n"), (";", "utf-8", "\n"), ("\t", "utf-8", "\r")],
)
def test_timings_are_read_as_a_spreadsheet_saves_them(tmp_path, delimiter, encoding, ending):
    row = timing(16, 1.3)
    clean = commands.run("gemm-fit", "--target=h100", write(tmp_path / "clean.csv", [row]))
    row[5] = "0132"
    if delimiter == ";":
        row[-1] = str(row[-1]).replace(".", ",")
    rows = [[f" {field} ".upper() for field in fields] for fields in (HEADER, row, [""] * len(row))]
    with (tmp_path / "saved.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=ending).writerows(rows)
    saved = commands.run("gemm-fit", "--target=h100", tmp_path / "saved.csv")
    assert (saved.stdout, saved.stderr) == (clean.stdout, clean.stderr)


@pytest.mark.parametrize(
    ("header", "encoding", "message"),
    [
        (HEADER[:-1], "utf-8", "t.csv has no column 'measured_us'; its first line must name"),
        (HEADER, "utf-16", "t.csv is in UTF-16; save it as UTF-8"),
    ],
)
def test_unreadable_timings_are_refused_with_the_cause(tmp_path, header, encoding, message):
    (tmp_path / "t.csv").write_text(",".join(header), encoding=encoding)
    done = commands.attempt("gemm-fit", "--target=h100", tmp_path / "t.csv")
    assert done.returncode == 1
    assert message in done.stderr


def test_held_constants_keep_their_values(tmp_path):
    path = write(tmp_path / "t.csv", [timing(16, 1.3)])
    done = commands.run("gemm-fit", "--target=h100", "--hold=memoryShare,portRate", path)
    fitted, present = constants(done.stdout), present_constants()
    moved = {name for name in present if fitted[name] != present[name]}
    assert "launch" in moved
    assert not moved & {"memoryShare", "portRate"}


@pytest.mark.parametrize(("weight", "is_slower"), [(10, True), (0.1, False)])
def test_files_take_the_target_and_weight_before_them(tmp_path, weight, is_slower):
    fast = write(tmp_path / "fast.csv", [timing(16, 0.8, "h100")])
    slow = write(tmp_path / "slow.csv", [timing(16, 1.2, "h200")])
    present = present_constants()
    held = ",".join(set(present) - {"launch"})
    files = ["--target=h100", fast, "--target=h200", f"--weight={weight}", slow]
    fitted = constants(commands.run("gemm-fit", f"--hold={held}", *files).stdout)
    assert (fitted["launch"] > present["launch"]) == is_slower


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--hold=speed", "'speed', which is not in"), ("--weight=0", "must be more than 0")],
)
def test_bad_flag_is_refused(tmp_path, flag, message):
    done = commands.attempt("gemm-fit", "--target=h100", flag, write(tmp_path / "t.csv", []))
    assert done.returncode == 1
    assert message in done.stderr


def test_flag_after_the_last_file_is_refused(tmp_path):
    done = commands.attempt(
        "gemm-fit", "--target=h100", write(tmp_path / "t.csv", []), "--weight=2"
    )
    assert "go before the files" in done.stderr


@pytest.mark.parametrize(("device", "mean", "worst"), [("h200", 0.98, 0.65), ("h100", 0.97, 0.82)])
def test_picks_lose_little_against_the_checked_in_timings(device, mean, worst):
    path = commands.ROOT / f"tools/gemm-fit/timings/{device}.csv"
    done = commands.run("gemm-fit", "--judge", f"--target={device}", path)
    assert "skipping" not in done.stderr
    speeds = re.search(r"is ([\d.]+) on average, and ([\d.]+) at worst", done.stdout)
    assert float(speeds[1]) >= mean, done.stderr
    assert float(speeds[2]) >= worst, done.stderr


def test_the_kernels_that_calls_run_lose_little_on_unseen_shapes():
    path = commands.ROOT / "tools/gemm-fit/timings/h100.csv"
    report = commands.run("gemm-fit", "--judge", "--target=h100", path).stdout
    found = re.search(r"(\d+) have a time .* is ([\d.]+) on average, and ([\d.]+) at worst", report)
    assert int(found[1]) == 80, "calls run other kernels now; time the candidates again"
    assert float(found[2]) >= 0.94, report
    assert float(found[3]) >= 0.78, report


def test_judging_shows_a_pick_that_was_slower(tmp_path):
    first, second = (timing(256, config=f"split_k={parts}") for parts in (1, 2))
    first[-1], second[-1] = (20, 10) if first[-1] < second[-1] else (10, 20)
    path = write(tmp_path / "t.csv", [first, second])
    done = commands.run("gemm-fit", "--judge", "--target=h100", path)
    assert "0.500 on average" in done.stdout
    assert "256x4096x4096 on 132 SMs" in done.stderr


def test_no_share_of_a_peak_is_more_than_the_peak():
    shares = {name: value for name, value in present_constants().items() if name.endswith("Share")}
    assert "memoryShare" in shares
    assert max(shares.values()) <= 1

"""gemm-fit, on timings made from the model's own predictions."""

import csv
import re

import tilegemm
from support import commands


def test_fit_explains_slower_timings_and_skips_a_failed_candidate(tmp_path):
    path = tmp_path / "timings.csv"
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["dtype", "layout", "m", "n", "k", "sm_count", "config", "measured_us"])
        for m in 16, 256, 4096:
            plan = tilegemm.plan(m, 4096, 4096, dtype="f16", layout="nt", target="h100")
            row = ["f16", "nt", m, 4096, 4096, 132, plan["config"]]
            table.writerow([*row, 1.3 * plan["predicted_us"]])
        table.writerow([*row, ""])

    done = commands.run("gemm-fit", "--target", "h100", path)
    assert "timings.csv:5: it has no measured_us" in done.stderr
    before, after = re.search(r"3 cases: the loss goes from (\S+) to (\S+),", done.stderr).groups()
    assert float(after) < 0.5 * float(before)
    assert "TILEGEMM_COST(memoryShare, " in done.stdout

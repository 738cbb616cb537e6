"""What the emulator adds to a plain run: bank conflicts, its limit, and finding faults."""

import re
import time

import numpy as np
import pytest

import tilegemm
from support import commands
from support.backends import MAIN_LOOPS


def main_loop_conflicts(*arguments):
    report = commands.run("gemm-run", *arguments, "--emulate", "--check").stdout
    return int(re.search(r"bank conflicts: (\d+) in the main loop", report)[1]), report


@pytest.mark.parametrize("target", MAIN_LOOPS)
@pytest.mark.parametrize(
    ("dtype", "layout"),
    [("f16", "nn"), ("f16", "nt"), ("f16", "tn"), ("s8", "nt"), ("tf32", "nt"), ("e4m3", "nt")],
)
def test_default_main_loop_has_no_bank_conflicts(target, dtype, layout):
    # The kernel that a large problem gets, on a small one.
    large = tilegemm.plan(4096, 4096, 4096, dtype=dtype, layout=layout, target=target)
    problem = ["--shape", "256x256x256", "--dtype", dtype, "--layout", layout, "--target", target]
    conflicts, report = main_loop_conflicts(*problem, "--config", large["config"])
    assert conflicts == 0, report


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize("layout", ["nt", "tn"])
def test_wide_types_have_no_bank_conflicts(dtype, layout):
    test_default_main_loop_has_no_bank_conflicts("sm_90a", dtype, layout)


def test_large_problem_is_refused_at_once():
    a = np.empty((8192, 8192), np.float16)
    started = time.process_time()
    with pytest.raises(
        ValueError, match=r"too large to emulate.*limit is 4294967296.*emulate_limit"
    ):
        tilegemm.matmul(a, a, emulate=True)
    assert time.process_time() - started < 0.5


def test_limit_can_be_moved():
    a = np.ones((64, 64), np.float16)
    assert (tilegemm.matmul(a, a, emulate=True, emulate_limit=64**3) == 64).all()
    with pytest.raises(ValueError, match=f"limit is {64**3 - 1}"):
        tilegemm.matmul(a, a, emulate=True, emulate_limit=64**3 - 1)


def complaint_about(folder, target, shape, pattern, replacement):
    """Saves a kernel that passes, edits each match of `pattern`, and returns why it then fails."""
    kernel = folder / "kernel.mlir"
    problem = ["--shape", shape, "--dtype", "f16", "--layout", "nt", "--target", target]
    config = "tile=64x64x64,schedule=data_parallel,swap=0"
    commands.run("gemm-compile", *problem, "--config", config, "--emit", "mlir", "-o", kernel)
    commands.run("gemm-run", kernel, "--emulate", "--check")

    broken, edits = re.subn(pattern, replacement, kernel.read_text())
    assert edits, f"{kernel} has no '{pattern}'"
    kernel.write_text(broken)
    result = commands.attempt("gemm-run", kernel, "--emulate", "--check")
    assert result.returncode == 1, result.stdout + result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("target", "wait", "complaint"),
    [
        ("sm_80", r"nvvm\.cp\.async\.wait\.group .*", "check failed"),
        ("sm_90a", r"gemm\.mbarrier_wait .*", r"in block \d+, thread \d+"),
    ],
)
def test_missing_wait_is_caught(tmp_path, target, wait, complaint):
    assert re.search(complaint, complaint_about(tmp_path, target, "128x128x1024", wait, ""))


@pytest.mark.parametrize(
    ("target", "right", "wrong"),
    [("sm_80", "arith.xori", "arith.ori"), ("sm_90a", "swizzle_bytes = 128", "swizzle_bytes = 0")],
)
def test_wrong_swizzle_is_caught(tmp_path, target, right, wrong):
    assert "check failed" in complaint_about(tmp_path, target, "128x128x1024", right, wrong)


@pytest.mark.parametrize("op", ["gemm.ld_global", "gemm.st_global"])
def test_missing_mask_is_caught(tmp_path, op):
    def unmask(match):
        always = f"%always{match.start()}"
        return f"{always} = arith.constant true\n{match[1]} if {always}"

    masked = rf"(?m)^(.*{op} .*) if %[\w#.$-]+"
    complaint = complaint_about(tmp_path, "sm_75", "100x72x200", masked, unmask)
    assert re.search(rf"mlir:\d+:\d+: '{op}' in block \d+, thread \d+: out of bounds", complaint)

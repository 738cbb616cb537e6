"""`gemm-run --self-test`, whose report an owner of a new GPU sends in."""

import re
import shlex

import pytest

from support import commands
from tilegemm import _native


def rows_of(report):
    """The result of each target, atom, inputs and main loop."""
    rows = [re.split(" {2,}| (?=ok|FAILED)", line, maxsplit=4) for line in report.splitlines()]
    return {tuple(row[:4]): row[4] for row in rows if row[0].startswith("sm_")}


def test_every_atom_passes_in_every_main_loop():
    report = commands.run("gemm-run", "--self-test", "--emulate", "--target=sm_120f").stdout
    rows = rows_of(report)
    assert set(rows.values()) == {"ok"}
    assert f"all {len(rows)} kernels passed" in report
    names = {name for _, name, *_ in _native.atoms() if "nN" not in name}
    for loop in "multistage", "warp_specialized":
        # The 4-bit integer atoms ended with sm_89, and m16n8k4 is Hopper's alone.
        wanted = names - {"vector", "vector_mma", "m16n8k64", "m8n8k32", "m16n8k4"}
        assert {atom for _, atom, _, own in rows if own == loop} == wanted
    assert ("sm_120f", "vector", "f32 into f32", "direct") in rows


def test_tcgen05_is_among_them():
    rows = rows_of(commands.run("gemm-run", "--self-test", "--emulate", "--target=sm_100a").stdout)
    assert rows["sm_100a", "m128nNk32", "s8 into s32", "warp_specialized"] == "ok"
    assert rows["sm_100a", "m128nNk16", "bf16 into f32, pairs", "warp_specialized"] == "ok"
    for atom, inputs in ("m128nNk64_nv", "nvfp4"), ("m128nNk32_mx", "mxfp8, tiled, pairs"):
        assert rows["sm_100a", atom, inputs, "warp_specialized"] == "ok"


def test_a_kernel_that_takes_too_long_is_reported_with_its_command():
    flags = "--self-test", "--emulate", "--target=sm_75", "--timeout=0.001"
    result = commands.attempt("gemm-run", *flags)
    rows = rows_of(result.stdout)
    assert set(rows.values()) == {"FAILED: no result after 0.001 s"}
    assert (result.returncode, f"{len(rows)} of {len(rows)} kernels" in result.stderr) == (1, True)
    command = next(line for line in result.stdout.splitlines() if line.startswith("gemm-run "))
    assert "check passed" in commands.run(*shlex.split(command)).stdout


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--self-test --emulate --shape 8x8x8", "chooses its own products; drop --shape"),
        ("--self-test --emulate in.mlir", "chooses its own products; drop in.mlir"),
        ("--self-test --emulate --timeout 0", "--timeout is 0; it must be from"),
        ("--self-test --emulate --target sm_1", "unknown target"),
        ("--shape 8x8x8 --emulate --timeout 5", "only for --self-test"),
    ],
)
def test_bad_flags(flags, complaint):
    result = commands.attempt("gemm-run", *flags.split())
    assert (result.returncode, complaint in result.stderr) == (1, True), result.stderr


@pytest.mark.usefixtures("mock_gpu")
def test_a_target_that_the_gpu_cannot_run_is_refused():
    result = commands.attempt("gemm-run", "--self-test", "--target=sm_120f")
    assert "is sm_90 and cannot run sm_120f" in result.stderr


@pytest.mark.gpu
@pytest.mark.alone
def test_on_the_gpu():
    rows = rows_of(commands.run("gemm-run", "--self-test").stdout)
    assert rows
    assert all(re.match(r"ok, [\d.]+ us", result) for result in rows.values())

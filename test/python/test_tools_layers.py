"""gemm-compile and gemm-run on products with indices, counts, layers, a norm and aux."""

import itertools
import re

import pytest

from support import commands
from support.backends import MAIN_LOOPS

PRODUCTS = commands.ROOT / "test/fuzz/products"
SMALL = "--shape 96x144x160 --dtype bf16"
# Each of its matrices is a view of the rows, or the columns, that indices name.
SELECTED = """
!m = memref<?x?xf16, strided<[?, 1]>>
!i = memref<1x?xi32>
!sums = !gemm.tile<64x64xf32>
!step = !gemm.shared<64x64xf16>
gemm.kernel @selected(%x: !m {PROMISES}, %w: !m {PROMISES}, %y: !m {PROMISES},
                      %of_x: !i, %of_w: !i, %of_y: !i) {
  %a = gemm.index_select %x[%of_x] along DIM0 : !m[!i] to !m
  %b = gemm.index_select %w[%of_w] along DIM1 : !m[!i] to !m
  %c = gemm.index_select %y[%of_y] along DIM2 : !m[!i] to !m
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.dim %c, %c0 : !m
  %n = memref.dim %c, %c1 : !m
  %depth = memref.dim %a, %c1 : !m
  gemm.for_each_work (%row, %col, %k_begin, %k_end) in (%m, %n, %depth) tile [64, 64, 64] {
    %zeros = gemm.splat %zero : !sums
    %partial = scf.for %k = %k_begin to %k_end step %c64 iter_args(%sums = %zeros) -> !sums {
      %lhs = gemm.copy %a[%row, %k] : !m -> !step
      %rhs = gemm.copy %b[%k, %col] : !m -> !step
      %next = gemm.dot %lhs, %rhs, %sums : !step, !step -> !sums
      scf.yield %next : !sums
    }
    gemm.combine %partial : !sums {
    ^bb0(%total: !sums):
      gemm.store %total, %c[%row, %col] : !sums, !m
    }
  }
}
""".replace("PROMISES", "gemm.align = 16, gemm.extent_align = 16")


def assert_passes(*flags):
    text = commands.run("gemm-run", "--emulate", "--check", *flags).stdout
    assert re.search(r"check passed: ([1-9]\d*) of \1 elements", text), text


def refusal(tool, *flags):
    done = commands.attempt(tool, *flags)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("sm_75", "--batch 2 --activation geglu_tanh --with aux,norm"),
        ("sm_80", "--activation geglu --with norm --integers"),
        ("sm_80", "--activation swiglu_oai --bias column --alpha 3"),
        ("sm_80", "--m-groups 4 --with counts,layers,c_rows --beta 0.5 --dynamic"),
        ("sm_90a", "--layout nt --activation swiglu_oai --alpha 3 --with aux --dynamic"),
        (
            "sm_90a",
            "--m-groups 4 --activation swiglu --with a_rows,c_rows,layers,aux,norm,residual",
        ),
        ("sm_90a", "--m-groups 3 --weights mxfp4 --activation swiglu_oai --with a_rows"),
    ],
)
def test_flags(target, flags):
    assert_passes("--target", target, *SMALL.split(), *flags.split())


@pytest.mark.parametrize("alpha", [1, 4])
def test_check_allows_for_a_gate_in_its_negative_tail(alpha):
    assert_passes("--shape=256x512x64", "--activation=geglu", f"--alpha={alpha}")


@pytest.mark.parametrize("target", MAIN_LOOPS)
@pytest.mark.parametrize("name", ["indices", "norm"])
def test_sources(target, name):
    assert_passes(PRODUCTS / f"{name}.mlir", "--target", target)


@pytest.mark.parametrize("dims", list(itertools.product("01", repeat=3)), ids="".join)
def test_a_hand_written_product_of_views(tmp_path, dims):
    """It is planned as a product, and so takes the schedules that no random kernel does."""
    path = tmp_path / "selected.mlir"
    path.write_text(re.sub(r"DIM(\d)", lambda match: dims[int(match[1])], SELECTED))
    schedules = ["stream_k", "ping_pong", "cluster_split_k,split_k=2", "split_k,split_k=2"]
    schedule = schedules[int("".join(dims), 2) % len(schedules)]
    flags = [path, "--shape=136x104x200", "--sm-count=4"]
    assert_passes(*flags, "--target=sm_90a", f"--config=schedule={schedule}")
    assert_passes(*flags, "--target=sm_80", "--config=schedule=stream_k")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--with rows", "--with has 'rows'; use any of a_rows,"),
        ("--with counts", "counts are only for groups of rows"),
        ("--with a_rows --batch 2", "row indices are only for one product or"),
        ("--with counts --m-groups 5", "an equal share of 96 rows"),
        ("--with counts --m-groups 2 --offsets 1,2", "--offsets is not for groups with counts"),
    ],
)
def test_refusals(flags, words):
    assert words in refusal("gemm-run", "--emulate", *SMALL.split(), *flags.split())


@pytest.mark.usefixtures("mock_gpu")
def test_timing(tmp_path):
    assert "bench: " in commands.run("gemm-run", PRODUCTS / "indices.mlir", "--bench").stdout
    for operand in "a_rows", "norm", "aux":
        flags = *SMALL.split(), "--with", operand, "--tune", "--tune-count=1"
        assert "tune: saved" in commands.run("gemm-run", *flags, "--tuning", tmp_path / "t").stdout


def test_explain_names_the_neighbours():
    done = commands.run("gemm-compile", *SMALL.split(), "--with=a_rows,norm,c_rows", "--explain")
    assert "by bf16, with A gathered and an RMS norm of A and C scattered, on" in done.stdout


def test_indices_of_no_rows_leave_the_matrices_their_own_alignment():
    flags = "--shape=0x33x24 --with=a_rows,c_rows --dynamic --emulate --check"
    assert "check passed" in commands.run("gemm-run", *flags.split()).stdout


def test_a_norm_makes_no_remark():
    assert commands.run("gemm-compile", PRODUCTS / "norm.mlir").stderr == ""


@pytest.mark.parametrize("name", ["indices", "norm"])
def test_host_code(tmp_path, name):
    """The function launches its product twice, and both share one kernel."""
    source = (PRODUCTS / f"{name}.mlir").read_text()
    path = tmp_path / "twice.mlir"
    path.write_text(re.sub(r"(?s)  gemm\.\w*matmul.*\n  }\n", r"\g<0>\g<0>", source))
    host = commands.run("gemm-compile", path, "--emit=host", "--target=sm_80").stdout
    assert host.count(f"call void @{name}_kernel(") == 2
    assert host.count("call void @tilegemm_host_launch_v2") == 1
    commands.run("gemm-run", path, "--emulate", "--target=sm_80")

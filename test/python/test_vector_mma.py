"""The atom vector_mma, which streams a matrix past a few vectors on tensor cores."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilegemm
from support import commands
from support.layers import Layer
from support.matrices import FOUR_BIT, INTEGERS, Matrix, View, small_integers
from support.packed import ALIGNED_ROWS, K_MAJOR, Packed, all_values
from support.product_ops import launch

ATOM = "atom=vector_mma"
CODES = ("s4", "u4", "s8", "u8", "e2m1", "e4m3", "e5m2")
each_target = pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
on_hopper = pytest.mark.parametrize("target", ["sm_90a"])


def run_of(codes):
    return 32 if codes in FOUR_BIT else 16


@st.composite
def packed_products(draw, target):
    codes, is_gated = draw(st.sampled_from(CODES)), draw(st.booleans())
    tile = (
        draw(st.sampled_from([1, 2, 8, 16])),
        32 if is_gated else draw(st.sampled_from([16, 32])),
        4 * run_of(codes) * draw(st.sampled_from([1, 2, 3])),
    )
    group_size = draw(st.sampled_from([g for g in (0, 16, 32, 64, 512) if tile[2] % 3 or g < 64]))
    schedules = ["schedule=data_parallel", "schedule=persistent", "schedule=stream_k", "split_k=3"]
    pins = f"tile={'x'.join(map(str, tile))}", f"stages={draw(st.integers(1, 3))}"
    return Packed(
        (
            draw(st.integers(1, 20)),
            draw(st.integers(1, 70)),
            run_of(codes) * draw(st.integers(1, 50)),
        ),
        target,
        dtype=draw(st.sampled_from(["f16", "bf16"])),
        codes=codes,
        scale=draw(st.sampled_from([None, "f16", "bf16", "f32", "e4m3", "e8m0"])),
        has_zero=codes in INTEGERS and draw(st.booleans()),
        group_size=group_size,
        interleaved=draw(st.booleans()),
        is_gated=is_gated,
        batch=draw(st.sampled_from([None, None, 2])),
        groups=draw(st.sampled_from([ALIGNED_ROWS, View("t"), View(step=2)])),
        config=",".join([ATOM, *pins, draw(st.sampled_from(schedules))]),
        sm_count=draw(st.sampled_from([None, 2, 7])),
        seed=draw(st.integers(0, 1000)),
    )


@pytest.mark.kernel
@each_target
@given(data=st.data())
def test_any_weights_and_plan(backend, target, data):
    data.draw(packed_products(target)).check(backend)


@pytest.mark.kernel
@on_hopper
@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("codes", CODES)
def test_every_code_meets_its_own_element(backend, target, codes, interleaved):
    values = all_values(codes)
    values = values[np.isfinite(values)]
    product = Packed((32, len(values), 32), target, "f16", codes, None, False, 16, interleaved)
    rolled = np.array([np.roll(values, k) for k in range(32)])
    replace(product, config=ATOM).check(backend, a=np.eye(32), codes=rolled)


@pytest.mark.kernel
@pytest.mark.sanitize
@on_hopper
@pytest.mark.parametrize("is_gated", [False, True])
@pytest.mark.parametrize("offsets", [None, (1, 1, 4, 5)], ids=str)
def test_edges_of_every_matrix(backend, target, offsets, is_gated):
    config = f"{ATOM},tile=8x32x256,stages=2"
    product = Packed((7, 67, 1312), target, "f16", "u4", "f16", True, 16, config=config)
    replace(product, offsets=offsets, is_gated=is_gated).check(backend)


@pytest.mark.kernel
@on_hopper
@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize(
    ("shape", "epilogue", "config"),
    [
        ((1, 40, 8), {"bias": "column", "activation": "gelu"}, ""),
        ((13, 200, 520), {"bias": "element", "beta": 0.5}, "tile=16x64x32,stages=4"),
        ((5, 144, 520), {"activation": "swiglu"}, "schedule=cluster_split_k,split_k=2"),
        ((16, 144, 264), {"activation": "swiglu", "bias": "column"}, "tile=16x64x64"),
        ((90, 3, 776), {"scale_a": "row"}, "swap=0"),
    ],
)
def test_plain_operands_and_epilogues(backend, target, dtype, shape, epilogue, config):
    views = {"a": ALIGNED_ROWS, "b": K_MAJOR}
    config = f"{ATOM},{config}".strip(",")
    Layer(shape, target, dtype, out_dtype="f32", config=config, **views, **epilogue).check(backend)


@pytest.mark.kernel
@pytest.mark.sanitize
@on_hopper
@pytest.mark.parametrize("m", [1, 5, 16])
@pytest.mark.parametrize("weights", ["bf16", "s4", "e4m3"])
def test_norm(backend, target, weights, m):
    rng, k = np.random.default_rng(0), 1056
    # The rows' sizes differ, so that a norm from another row would show.
    a = Matrix("bf16", (m, k), values=small_integers(rng, "bf16", (m, k)) * 4.0 ** np.c_[:m])
    b = Matrix(weights, (k, 40), K_MAJOR, small_integers(rng, weights, (k, 40)))
    weight, c = Matrix("bf16", (k,), values=rng.choice([0.5, -1, 2], k)), Matrix("f32", (m, 40))
    options = {"target": target, "config": ATOM}
    launch(backend, a, b, c, norm_weight=weight, norm_epsilon=0.25, options=options)
    x = a.values()
    roots = np.sqrt(np.mean(x * x, axis=1, keepdims=True) + 0.25)
    np.testing.assert_allclose(c.values(), x * weight.values() @ b.values() / roots, rtol=2e-6)


@pytest.mark.kernel
@pytest.mark.sanitize
@on_hopper
def test_selected_rows(backend, target):
    rng, a_rows, c_rows = np.random.default_rng(0), [3, -1, 0, 3, 4], [4, 0, 1, 9, 2]
    a = Matrix("f16", (4, 296), values=small_integers(rng, "f16", (4, 296)))
    b = Matrix("f16", (2, 296, 40), K_MAJOR, small_integers(rng, "f16", (2, 296, 40)))
    c = Matrix("f32", (5, 40))
    indices = {"by": [2, 5], "a_rows": a_rows, "c_rows": c_rows}
    indices = {name: Matrix("s32", (len(own),), values=own) for name, own in indices.items()}
    launch(backend, a, b, c, **indices, options={"target": target, "config": ATOM})
    expected = np.full((5, 40), np.nan)
    expected[[0, 2]] = 0
    expected[4], expected[1] = a.values()[3] @ b.values()[0], a.values()[0] @ b.values()[1]
    np.testing.assert_array_equal(c.values(), expected)


@pytest.mark.parametrize(
    ("changes", "config", "message"),
    [
        ({"interleaved": False, "b": View()}, "", "needs K-major operands"),
        ({"shape": (4, 64, 264), "interleaved": False}, "", "whole, aligned runs"),
        ({}, "tile=3x32x128", "takes 1, 2, 4, 8 or 16 vectors"),
        ({}, "tile=8x32x256,warps=1x4", "its K must be 128 for each"),
        ({}, "stages=5", "at most 4 stages"),
        ({"target": "sm_75", "dtype": "f16"}, "", "sm_75 has no atom 'vector_mma'"),
    ],
)
def test_what_it_cannot_take(changes, config, message):
    product = replace(Packed((4, 64, 256), "sm_90a"), **changes)
    source, config = product.source(product.arguments()[0]), f"{ATOM},{config}".strip(",")
    with pytest.raises(ValueError, match=message):
        tilegemm.compile(source, config=config, target=product.target, emulate=True)


def test_a_norm_does_not_hide_the_cause():
    flags = "--shape=4x64x512", "--layout=nn", "--dtype=bf16", "--with=norm", f"--config={ATOM}"
    assert "needs K-major operands" in commands.attempt("gemm-compile", *flags).stderr


def test_a_hand_written_kernel_is_refused():
    """Its copies read whole steps, past a K that the atom would stop at."""
    source = """
    !sums = !gemm.tile<16x8xf32>
    !b = memref<128x8xf16, strided<[1, 128]>>
    gemm.kernel @f(%a: memref<40x128xf16>, %b: !b, %c: memref<40x8xf32>) {
      %m = arith.constant 40 : index
      %n = arith.constant 8 : index
      %depth = arith.constant 72 : index
      %step = arith.constant 64 : index
      %zero = arith.constant 0.0 : f32
      gemm.for_each_work (%row, %col, %begin, %end) in (%m, %n, %depth) tile [16, 8, 64] {
        %zeros = gemm.splat %zero : !sums
        %total = scf.for %k = %begin to %end step %step iter_args(%sums = %zeros) -> !sums {
          %lhs = gemm.copy %a[%row, %k] : memref<40x128xf16> -> !gemm.shared<16x64xf16>
          %rhs = gemm.copy %b[%k, %col] {unspecified_past = 1 : i32} : !b -> !gemm.shared<64x8xf16>
          %next = gemm.dot %lhs, %rhs, %sums
              : !gemm.shared<16x64xf16>, !gemm.shared<64x8xf16> -> !sums
          scf.yield %next : !sums
        }
        gemm.store %total, %c[%row, %col] : !sums, memref<40x8xf32>
      }
    }"""
    with pytest.raises(ValueError, match="does not suit the atom vector_mma"):
        tilegemm.compile(source, config=ATOM, target="sm_80", emulate=True)


def test_its_tile_level_kernel_compiles_again(tmp_path):
    product, path = Packed((4, 4096, 1024), "sm_90a"), tmp_path / "product.mlir"
    path.write_text(product.source(product.arguments()[0]))
    passes = "-gemm-attach-target=target=sm_90a", "-gemm-select-config", "-gemm-lower-to-tiles"
    path.write_text(commands.run("gemm-opt", path, *passes).stdout)
    assert '"atom": "vector_mma"' in commands.run("gemm-compile", path, "--emit=plan").stdout

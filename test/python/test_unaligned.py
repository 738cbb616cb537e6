"""The vector kernels, and operands and results at any alignment.

Every matrix lies among NaNs, so a neighbour that leaks into a sum makes it wrong.
"""

from dataclasses import replace

import pytest

from support.backends import MAIN_LOOPS
from support.matrices import INPUT_TYPES, View
from support.products import Product

pytestmark = pytest.mark.kernel

LOADS = ("direct", "realign", "repack")
ALIGNED = View(aligned=True)


def tiled(load="direct", depth=64):
    """One small kernel, whatever the planner would choose."""
    return f"tile=64x64x{depth},warps=4,stages=2,split_k=1,swap=0,load_a={load},load_b={load}"


def vector(load):
    return f"atom=vector,load_a={load},load_b={load}"


@pytest.mark.parametrize("target", ["sm_75"])
@pytest.mark.parametrize("dtype", INPUT_TYPES)
@pytest.mark.parametrize("order", "nt")
@pytest.mark.parametrize("shape", [(1, 67, 301), (67, 1, 301)], ids=["gevm", "gemv"])
def test_vector_atom_takes_every_type(backend, target, dtype, order, shape):
    config = f"{vector('realign')},swap={int(shape[0] == 1)}"
    Product(shape, target, dtype, config=config).with_layout(order * 2).check(backend)


@pytest.mark.parametrize("target", MAIN_LOOPS)
@pytest.mark.parametrize("load", LOADS)
def test_each_load_at_every_offset(backend, target, load):
    for offset in range(8):
        a, b = View(offset=offset, padding=2), View(offset=7 - offset, padding=4)
        Product((67, 69, 131), target, a=a, b=b, config=tiled(load)).check(backend)


@pytest.mark.parametrize("target", ["sm_80"])
@pytest.mark.parametrize("load", ["direct", "realign"])
@pytest.mark.parametrize("order", "nt")
def test_vector_atom_at_every_offset(backend, target, load, order):
    for offset in range(8):
        a, b = View(offset=7 - offset), View(order, offset=offset, padding=2)
        Product((1, 131, 515), target, a=a, b=b, config=vector(load)).check(backend)


@pytest.mark.parametrize("target", ["sm_80"])
@pytest.mark.parametrize(
    ("dtype", "order", "tile", "warps"),
    [
        pytest.param("f16", "t", "1x32x256", 4, id="two-along-k"),
        pytest.param("f16", "t", "2x32x256", 2, id="four-along-k"),
        pytest.param("s8", "t", "1x64x256", 4, id="bytes-along-k"),
        pytest.param("f16", "n", "1x64x64", 2, id="one-along-n"),
        pytest.param("f16", "n", "2x256x32", 4, id="two-along-n"),
        pytest.param("s4", "n", "1x128x64", 4, id="nibbles-along-n"),
    ],
)
def test_rotated_lines_may_end_anywhere_in_a_chunk(backend, target, dtype, order, tile, warps):
    config = f"{vector('realign')},tile={tile},warps={warps},split_k=1,swap=1"
    sizes = [(n, k) for n in range(127, 137) for k in (512, 380 + n)]
    for n, k in (1, 512), (3, 513), *sizes:
        length = n if order == "n" else k
        odd = View(order, offset=2 * (n % 4), padding=1 + length % 2)
        even = View(order, padding=(2 - length) % 4, guard=0)
        for b in odd, replace(odd, guard=0), even:
            Product((2, n, k), target, dtype, b=b, config=config).check(backend)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("target", "shape", "layout", "config"),
    [
        pytest.param("sm_80", (67, 69, 131), "nn", tiled("realign"), id="realign"),
        pytest.param("sm_90a", (67, 69, 131), "nn", tiled("realign"), id="producer"),
        pytest.param("sm_80", (67, 69, 131), "nn", tiled("repack"), id="repack"),
        pytest.param("sm_80", (1, 131, 515), "nn", vector("realign"), id="vector-along-n"),
        pytest.param(
            "sm_80",
            (1, 131, 512),
            "nn",
            f"{vector('realign')},tile=1x64x64,warps=2",
            id="last-rows",
        ),
        pytest.param("sm_90a", (1, 131, 515), "nt", f"{vector('realign')},pdl=1", id="dependent"),
    ],
)
def test_matrices_that_end_with_their_buffers(backend, target, shape, layout, config):
    for offset in 0, 3:
        bare = View(offset=offset, guard=0)
        product = Product(shape, target, a=bare, b=bare, out=bare, config=config)
        product.with_layout(layout).check(backend)


@pytest.mark.parametrize("target", ["sm_80"])
@pytest.mark.parametrize(
    ("shape", "config"),
    [
        pytest.param((67, 69, 131), tiled("realign"), id="realign"),
        pytest.param((67, 69, 131), tiled("repack"), id="repack"),
        pytest.param((1, 131, 515), vector("realign"), id="vector"),
    ],
)
def test_bytes_that_start_at_an_odd_address(backend, target, shape, config):
    for offset in 1, 9, 15:
        bare = View(offset=offset, guard=0)
        product = Product(shape, target, "s8", a=bare, b=bare, config=config)
        product.with_layout("nt").check(backend)


@pytest.mark.parametrize("order", "nt")
@pytest.mark.parametrize(
    ("target", "dtype", "out_dtype"),
    [
        ("sm_80", "f16", "f16"),
        ("sm_80", "f16", "bf16"),
        ("sm_80", "f16", "f32"),
        ("sm_80", "f16", "f64"),
        ("sm_80", "s8", "s32"),
        ("sm_90a", "f16", "f16"),
        ("sm_90a", "f16", "f32"),
    ],
)
def test_result_with_an_odd_stride(backend, target, dtype, out_dtype, order):
    product = Product((67, 131, 64), target, dtype, out_dtype=out_dtype, config=tiled())
    product = replace(product, a=ALIGNED, b=replace(ALIGNED, order="t"))
    for offset, padding in (0, 0), (1, 2), (7, 4):
        replace(product, out=View(order, offset=offset, padding=padding)).check(backend)


@pytest.mark.parametrize(
    ("target", "dtype", "out_dtype", "tile"),
    [
        pytest.param("sm_90a", "f16", "f16", "64x104x64", id="short-last-piece"),
        pytest.param("sm_90a", "f16", "f16", "64x48x64", id="six-chunks"),
        pytest.param("sm_90a", "f16", "e4m3", "64x192x64", id="bytes"),
        pytest.param("sm_80", "f16", "e4m3", "128x64x64", id="more-ends-than-lanes"),
        pytest.param("sm_75", "s8", "s32", "64x128x64", id="eight-rows"),
    ],
)
def test_odd_result_may_end_anywhere_in_a_chunk(backend, target, dtype, out_dtype, tile):
    config = f"tile={tile},warps=4x1,stages=2,split_k=1,swap=0"
    a, b = ALIGNED, replace(ALIGNED, order="t")
    for n in 1, 2, 7, *range(191, 211):
        out = View(offset=1, padding=1 + n % 2)
        product = Product((35, n, 16), target, dtype, a=a, b=b, out=out, config=config)
        replace(product, out_dtype=out_dtype).check(backend)


@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize("m", [1, 64])
def test_alignment_belongs_to_each_call(backend, target, m):
    """Only the views differ, so a kernel cached by shape and type would fault."""
    views = ALIGNED, replace(ALIGNED, offset=1), replace(ALIGNED, padding=1), ALIGNED
    for view in views:
        Product((m, 64, 128), target, a=view, b=view, out=view).check(backend)


@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize(("dtype", "depth"), [("e4m3", 128), ("s8", 128), ("tf32", 32)])
@pytest.mark.parametrize("layout", ["nn", "tn", "tt"])
def test_repack_gives_wgmma_lines_along_k(backend, target, dtype, depth, layout):
    config = f"atom=wgmma,{tiled('repack', depth)}"
    product = Product((80, 67, 144), target, dtype, out_dtype="f32", config=config)
    product.with_layout(layout).check(backend)


def test_repack_widens_mixed_floats_to_tf32(backend):
    config = "atom=m16n8k8,load_a=realign,load_b=repack"
    Product((36, 11, 12), "sm_80", "f16", b_dtype="bf16", config=config).check(backend)

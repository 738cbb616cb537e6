"""Inputs that have broken other matmul compilers. Those that need a GPU are in test_gpu.py."""

import re
from dataclasses import replace

import numpy as np
import pytest

import tilegemm
from support.backends import MAIN_LOOPS, TARGETS
from support.matrices import DENSE, Matrix, View
from support.products import Product

kernel = pytest.mark.kernel
ALIGNED = View(aligned=True)
SPLITS = [
    *((target, "schedule=split_k,split_k=3") for target in TARGETS),
    *((target, "schedule=stream_k") for target in TARGETS),
    ("sm_90a", "schedule=cluster_split_k,split_k=3"),
]


@kernel
@pytest.mark.parametrize("target", ["sm_86"])
def test_tile_k_that_only_a_smaller_atom_divides(backend, target):
    product = Product((64, 64, 24), target, config="tile=64x64x24")
    assert (product.check(backend, 1, 1) == 24).all()


@kernel
@pytest.mark.parametrize("target", ["sm_80"])
@pytest.mark.parametrize(("layout", "tile"), [("nt", "8x8x2048"), ("nn", "8x256x64")])
def test_sums_of_many_vectors_and_warps_fit_in_shared_memory(backend, target, layout, tile):
    config = f"atom=vector,tile={tile},warps=8,swap=1"
    Product((7, 256, 2100), target, config=config).with_layout(layout).check(backend)


@kernel
@pytest.mark.parametrize("target", ["sm_90a"])
def test_tma_panels_beside_an_operand_that_threads_copy(backend, target):
    """ptxas 13.0 miscompiles these copies unless an elected thread starts them."""
    config = "atom=wgmma,tile=160x256x16,warps=1x8,swap=1,load_a=direct,load_b=direct"
    Product((328, 520, 5), target, config=config).with_layout("tt").check(backend)


@pytest.mark.parametrize(("dtype", "tile_k", "atom"), [("s8", 8, "8x8x16"), ("s4", 16, "8x8x32")])
def test_tile_k_that_no_atom_divides_is_refused(dtype, tile_k, atom):
    with pytest.raises(ValueError, match=f"not a multiple of the atom, which is {atom}"):
        tilegemm.plan(64, 64, 64, dtype=dtype, target="sm_75", config=f"tile=64x64x{tile_k}")


def test_warps_that_do_not_divide_the_tile_are_refused(target):
    with pytest.raises(ValueError, match=r"warps does not divide.*warps=\w+ would be legal"):
        tilegemm.plan(16, 104, 32, dtype="f16", target=target, config="tile=16x104x32,warps=12")


@pytest.mark.parametrize(("target", "limit"), [("sm_75", 65536), ("sm_86", 101376)])
def test_config_that_exceeds_shared_memory_is_refused(target, limit):
    config = "tile=128x256x64,stages=4"
    with pytest.raises(ValueError, match=f"limit on {target} is {limit}") as refusal:
        tilegemm.plan(4096, 4096, 4096, dtype="f16", target=target, config=config)
    assert int(re.search(r"needs (\d+) bytes", str(refusal.value))[1]) >= 4 * 384 * 64 * 2


@kernel
@pytest.mark.parametrize("split", [1, 4])
def test_integer_sums_wrap(backend, target, split):
    k = 2**17 + 128
    product = Product((16, 16, k), target, "s8", b=View("t"), config=f"split_k={split}")
    assert (product.check(backend, -128, -128) == k * 2**14 - 2**32).all()


@kernel
def test_strides_are_not_taken_from_the_shape(backend, target):
    a, b, out = Product((2, 2, 2), target, a=View(padding=2)).matrices(b=np.eye(2))
    a.buffer[a.first : a.first + 8] = np.arange(1, 9)
    backend.matmul(a, b, out, target=target)
    assert out.values().tolist() == [[1, 2], [5, 6]]


@kernel
@pytest.mark.parametrize("layout", ["nn", "nt", "tn", "tt"])
def test_transposes(backend, target, layout):
    Product((64, 16, 16), target).with_layout(layout).check(backend)


@kernel
@pytest.mark.parametrize("layout", ["nn", "nt"])
def test_few_rows_of_integers(backend, target, layout):
    for m in 17, 1:
        Product((m, 16, 16), target, "s8").with_layout(layout).check(backend)


@kernel
@pytest.mark.parametrize(("shape", "layout"), [((64, 1, 32), "nt"), ((1, 64, 64), "nn")])
def test_vectors(backend, target, shape, layout):
    product = Product(shape, target).with_layout(layout)
    assert (product.check(backend, 1, 1) == shape[2]).all()
    product.check(backend)


@kernel
@pytest.mark.parametrize("operand", ["a", "b", "out"])
def test_odd_views(backend, target, operand):
    for view in View(offset=1), View(padding=1):
        Product((40, 48, 72), target, **{operand: view}).check(backend)


@kernel
@pytest.mark.parametrize("layout", ["nt", "tn"])
def test_nan_past_each_line_stays_out_of_the_result(backend, target, layout):
    product = Product((35, 43, 77), target, a=ALIGNED, b=ALIGNED, out=ALIGNED)
    product.with_layout(layout).check(backend)


@kernel
@pytest.mark.parametrize("split", [1, 2])
def test_old_contents_of_the_result_are_ignored(backend, target, split):
    assert (Product((1, 4, 4), target, config=f"split_k={split}").check(backend, 1, 1) == 4).all()


@kernel
def test_fp8_keeps_its_bits_over_a_long_k(backend, target):
    product = Product((64, 64, 8192), target, "e5m2", b=View("t"), config="split_k=1")
    assert (product.check(backend, 1 / 32, 3) == 768).all()


@kernel
@pytest.mark.parametrize("view", [DENSE, View(offset=1)], ids=["aligned", "odd"])
def test_tf32_rounds_to_nearest(backend, target, view):
    product = Product((16, 8, 8), target, "tf32", a=view, b=View("t"))
    *_, out = product.run(backend, 1 + 3 * 2**-12, np.eye(8))
    assert (out.values() == 1 + 2**-10).all()


def test_row_stride_past_32_bit_offsets(target):
    """Pages that nothing touches take no memory."""
    a = np.ndarray((3, 16), np.int8, np.zeros(2**31 + 16, np.int8), strides=(2**30, 1))
    out = np.ndarray((3, 16), np.int32, np.zeros(2**32 + 64, np.int8), strides=(2**31, 4))
    rng = np.random.default_rng(0)
    a[...], b = rng.integers(-128, 128, (3, 16)), rng.integers(-128, 128, (16, 16), np.int8).T
    tilegemm.matmul(a, b, out=out, target=target, emulate=True)
    np.testing.assert_array_equal(out, a.astype(np.int64) @ b)


@kernel
def test_empty_sizes(backend, target):
    assert (Product((20, 24, 0), target).check(backend) == 0).all()
    for shape in (0, 8, 8), (8, 0, 8), (0, 0, 0):
        Product(shape, target).run(backend)


@kernel
@pytest.mark.parametrize(("target", "config"), [row for row in SPLITS if row[0] in MAIN_LOOPS])
def test_split_of_an_empty_k(backend, target, config):
    assert (Product((20, 24, 0), target, config=config, sm_count=4).check(backend) == 0).all()


@kernel
@pytest.mark.parametrize(("target", "config"), SPLITS)
def test_split_sums_repeat_bit_for_bit(backend, target, config):
    rng = np.random.default_rng(0)
    config += ",tile=64x64x64"
    product = Product((64, 128, 2048), target, out_dtype="f32", config=config, sm_count=7)
    inputs = rng.standard_normal((64, 2048)), rng.standard_normal((2048, 128))
    a, b, first = product.run(backend, *inputs)
    np.testing.assert_allclose(first.values(), a.values() @ b.values(), atol=5e-3)
    for seed in range(1, backend.repeats):
        out = Matrix("f32", (64, 128))
        backend.matmul(a, b, out, seed=seed, **product.keywords)
        assert out.array.tobytes() == first.array.tobytes()


@kernel
@pytest.mark.sanitize
@pytest.mark.parametrize("target", MAIN_LOOPS)
@pytest.mark.parametrize(
    ("shape", "config"), [((72, 136, 200), "split_k=1"), ((67, 131, 1099), "schedule=stream_k")]
)
def test_matrices_that_fill_their_allocations(backend, target, shape, config):
    bare = View(guard=0)
    product = Product(shape, target, a=bare, b=replace(bare, order="t"), out=bare)
    replace(product, config=config, sm_count=5).check(backend)


@kernel
@pytest.mark.sanitize
@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize("n", [328, 329])
def test_tiles_in_turn_share_one_result_buffer(backend, target, n):
    config = "tile=256x160x64,warps=8x1,stages=4,schedule=persistent,cluster=1x1,swap=0"
    product = Product((264, n, 72), target, a=ALIGNED, b=replace(ALIGNED, order="t"))
    replace(product, config=config, sm_count=2).check(backend)


@kernel
@pytest.mark.sanitize
@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize("k", [0, 64, 384, 1000], ids=["empty", "step", "two_laps", "long"])
def test_teams_keep_their_turns(backend, target, k):
    config = "tile=64x64x64,stages=3,schedule=ping_pong,swap=0"
    product = Product((200, 329, k), target, a=ALIGNED, b=replace(ALIGNED, order="t"))
    replace(product, config=config, sm_count=5).check(backend)


@kernel
@pytest.mark.sanitize
@pytest.mark.parametrize("target", ["sm_90a"])
def test_part_of_k_that_begins_past_its_end(backend, target):
    config = "atom=vector,tile=4x3x512,schedule=cluster_split_k,split_k=8,pdl=1"
    bare = View(guard=0)
    Product((16, 3, 600), target, a=bare, b=bare, config=config).check(backend)

"""Any product, on any target and with any legal config, is exactly NumPy's.

To search further: pytest test/python/test_properties.py --examples=200 --hypothesis-seed=1
"""

from dataclasses import replace

import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st

from support.backends import TARGETS
from support.layers import ACTIVATIONS, MICROSCALES, Layer
from support.matrices import FP8, INPUT_TYPES, INTEGERS, View
from support.products import Product

pytestmark = pytest.mark.kernel

TCGEN05 = ("sm_100f", "sm_100a")
# The targets that share a kind of main loop.
FAMILIES = {
    "sm_75": ("sm_75",),
    "sm_80": tuple(target for target in TARGETS if target not in ("sm_75", "sm_90a", *TCGEN05)),
    "sm_90a": ("sm_90a",),
    "sm_100f": TCGEN05,
}
# Where TMA may feed mma.sync.
TMA_RINGS = ("sm_90a", "sm_120f")
SCHEDULES = ("data_parallel", "persistent", "split_k", "stream_k")
TF32 = {"dtype": "tf32", "b_dtype": "tf32", "out_dtype": "f32"}
MIXED_TYPES = (("s8", "u8"), ("u4", "s4"), ("s4", "s8"), FP8, ("e5m2", "f16"), ("bf16", "f16"))

# Hypothesis favours small numbers, and each example costs a compilation. So it supplies a seeded
# generator, and every example is a full draw from the distributions below.
randoms = st.randoms(use_true_random=True)


def draw_size(rng, most):
    """Often tiny, or next to a multiple of a tile."""
    edge = 32 * rng.randint(1, most // 32)
    anywhere = rng.randint(1, most)
    return rng.choice([rng.randint(1, 16), edge, edge + rng.choice([-1, 1]), anywhere, anywhere])


def draw_view(rng, *, awkward, written=False):
    order = rng.choice("nt")
    if not awkward or rng.random() < 0.25:
        return View(order, aligned=True, padding=rng.choice([0, 32]))
    return View(
        order,
        offset=rng.choice([0, 0, 1, 2, 4, 7]),
        step=rng.choice([1, 1, 1, 1, 1, 2, 3]),
        padding=rng.choice([0, 0, 1, 2, 5]),
        direction=rng.choice([1] * 8 + [-1, 1 if written else 0]),
    )


def draw_types(rng):
    if rng.random() < 0.15:
        a, b = rng.sample(rng.choice(MIXED_TYPES), 2)
    else:
        a = b = rng.choice(["f16", "bf16", *INPUT_TYPES])
    results = ["s32", "s32", "f32", "f64"] if a in INTEGERS else ["f16", "bf16", "f32", "f64"]
    return {
        "dtype": a,
        "b_dtype": b,
        "acc_dtype": rng.choice([None, None, "f16"]) if a == b == "f16" else None,
        "out_dtype": rng.choice(results),
    }


def draw_product(rng, backend, family, shape, *, awkward):
    return Product(
        shape,
        rng.choice([target for target in FAMILIES[family] if backend.runs(target)]),
        **draw_types(rng),
        a=draw_view(rng, awkward=awkward),
        b=draw_view(rng, awkward=awkward),
        out=draw_view(rng, awkward=awkward, written=True),
        seed=rng.getrandbits(32),
    )


def check_some_candidate(rng, backend, product, *pins):
    """Tries the planner's own tiles mostly, and otherwise one that may overhang the problem."""
    pins = [*pins, f"swap={rng.randint(0, 1)}"]
    if rng.random() < 0.4:
        pins.append(f"stages={rng.choice([2, 3, 5])}")
    if rng.random() < 0.2:
        pins.append(f"tile={rng.choice(['64x64', '128x64', '64x192', '128x128'])}x64")
    if product.target == "sm_90a":
        pins.append(f"pdl={rng.randint(0, 1)}")
    try:
        candidates = replace(product, config=",".join(pins)).candidates()
    except ValueError as error:
        reasons = "cannot work", "has no atom", "can be read in two ways"
        assume(not any(reason in str(error) for reason in reasons))
        raise
    product = replace(product, config=rng.choice(candidates))
    note(repr(product))
    product.check(backend)


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("awkward", [False, True], ids=["aligned", "awkward"])
@given(rng=randoms)
def test_planner_serves_any_product(backend, target, awkward, rng):
    shape = draw_size(rng, 300), draw_size(rng, 300), draw_size(rng, 600)
    product = draw_product(rng, backend, target, shape, awkward=awkward)
    note(repr(product))
    product.check(backend)


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("schedule", SCHEDULES)
@given(rng=randoms)
def test_any_config_of_a_schedule(backend, target, schedule, rng):
    # Few SMs and a long K, so that blocks take many turns and share tiles.
    k = rng.randint(500, 1300) if schedule == "stream_k" else draw_size(rng, 700)
    shape = draw_size(rng, 260), draw_size(rng, 260), k
    product = draw_product(rng, backend, target, shape, awkward=rng.random() < 0.4)
    pins = [f"schedule={schedule}"]
    if schedule == "split_k":
        pins.append(f"split_k={rng.choice([2, 3, 4, 7])}")
    if target == "sm_90a" and rng.random() < 0.15:
        pins.append("atom=mma")
    check_some_candidate(
        rng, backend, replace(product, sm_count=rng.choice([1, 2, 3, 5, 7])), *pins
    )


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("load", ["direct", "realign", "repack"])
@given(rng=randoms)
def test_any_way_to_load_awkward_operands(backend, target, load, rng):
    shape = draw_size(rng, 200), draw_size(rng, 200), draw_size(rng, 400)
    product = draw_product(rng, backend, target, shape, awkward=True)
    loads = rng.sample([load, rng.choice([load, "direct", "realign", "repack"])], 2)
    product = replace(product, sm_count=rng.choice([None, 3]))
    check_some_candidate(rng, backend, product, f"load_a={loads[0]}", f"load_b={loads[1]}")


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("swap", [0, 1], ids=["gemv", "gevm"])
@pytest.mark.parametrize("awkward", [False, True], ids=["aligned", "awkward"])
@given(rng=randoms)
def test_any_vector_kernel(backend, target, swap, awkward, rng):
    outputs, vectors = draw_size(rng, 300), rng.choice([1, rng.randint(2, 8)])
    shape = (vectors, outputs) if swap else (outputs, vectors)
    product = draw_product(rng, backend, target, (*shape, draw_size(rng, 1500)), awkward=awkward)
    product = replace(product, sm_count=rng.choice([None, 2, 5]), config=f"atom=vector,swap={swap}")
    product = replace(product, config=rng.choice(product.candidates()))
    note(repr(product))
    product.check(backend)


@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize("atom", ["wgmma", "mma"])
@given(rng=randoms)
def test_any_split_across_a_cluster(backend, target, atom, rng):
    shape = draw_size(rng, 160), draw_size(rng, 160), draw_size(rng, 1200)
    product = draw_product(rng, backend, target, shape, awkward=rng.random() < 0.3)
    split = f"split_k={rng.choice([2, 3, 4, 8])}"
    check_some_candidate(rng, backend, product, "schedule=cluster_split_k", split, f"atom={atom}")


@pytest.mark.parametrize("target", ["sm_90a"])
@given(rng=randoms)
def test_any_multicast_cluster(backend, target, rng):
    shape = rng.randint(60, 400), rng.randint(60, 400), draw_size(rng, 500)
    product = draw_product(rng, backend, target, shape, awkward=False)
    cluster = rng.choice(["2x1", "1x2", "4x1", "1x4", "2x2", "4x2", "2x4"])
    sm_counts = [8, 17] if cluster in ("4x2", "2x4") else [4, 5, 8]
    product = replace(product, sm_count=rng.choice(sm_counts))
    schedule = rng.choice(["persistent", "ping_pong", "data_parallel"])
    check_some_candidate(rng, backend, product, f"cluster={cluster}", f"schedule={schedule}")


def draw_groups(rng, layer, form):
    if form == "batch":
        shared = rng.sample([rng.choice("ab"), "bias", "scale_a", "scale_b"], rng.randint(0, 2))
        return replace(layer, form=form, groups=rng.randint(2, 4), shared=tuple(shared))
    if form == "list":
        unit = 32 if layer.a.aligned else 1
        sizes = [rng.choice([0, *[draw_size(rng, 130)] * 9]) for _ in range(3 * rng.randint(1, 5))]
        shapes = zip(sizes[::3], sizes[1::3], sizes[2::3], strict=True)
        return replace(layer, form=form, groups=[(m, n + -n % unit, 4 * k) for m, n, k in shapes])
    if form == "dense":
        return layer
    total = layer.shape[0 if form == "rows" else 2]
    ends = [rng.choice([0, total, *[rng.randint(0, total)] * 6]) for _ in range(rng.randint(1, 6))]
    return replace(layer, form=form, groups=sorted(ends + rng.sample(ends, 1)))


def draw_epilogue(rng, layer, *, blocks):
    def draw_scale(line, block):
        is_narrow = layer.dtype in (*FP8, *INTEGERS)
        has_blocks = blocks and layer.b_dtype in (*FP8, *INTEGERS)
        return rng.choice([None, "tensor", line, *[block] * 6 * has_blocks]) if is_narrow else None

    results = ["f16", "bf16", "f32", "f64", *FP8, "s8", "u8"] if "f64" not in layer.dtype else []
    layer = replace(
        layer,
        out_dtype=rng.choice([layer.out_dtype] * 8 + results),
        acc_dtype=None,
        alpha=rng.choice([1.0, 0.25, 2.0**-6]),
        activation=rng.choice(list(ACTIVATIONS)),
        bias=rng.choice([None, "column", "column", "row", "element", "tensor"]),
        bias_dtype=rng.choice(["f32", "f16", "bf16", "s32"]),
        scale_a=draw_scale("row", "1x128"),
        scale_b=draw_scale("column", "128x128"),
        inputs=draw_view(rng, awkward=rng.random() < 0.5),
        fast_accum=rng.random() < 0.3,
    )
    if layer.activation != "swiglu":
        return replace(layer, beta=rng.choice([0.0, 0.0, 1.0, -2.0]))

    def even(m, n, k):
        return m, n + -n % (256 if layer.scale_b == "128x128" else 4), k

    groups = [even(*shape) for shape in layer.groups] if layer.form == "list" else layer.groups
    return replace(layer, shape=even(*layer.shape), groups=groups)


def draw_layer(rng, backend, target, form, schedule):
    k = rng.randint(500, 1100) if schedule == "stream_k" else draw_size(rng, 500)
    shape = draw_size(rng, 200), draw_size(rng, 200), k
    product = draw_product(rng, backend, target, shape, awkward=rng.random() < 0.3)
    layer = Layer(**vars(product) | {"sm_count": rng.choice([2, 3, 5, 8])})
    return draw_groups(rng, layer, form)


def pins_of(rng, target, schedule):
    if schedule == "split_k" and target == "sm_90a" and rng.random() < 0.5:
        return ["schedule=cluster_split_k", "split_k=2"]
    atoms = ["atom=vector"] * (rng.random() < 0.12)
    return [f"schedule={schedule}", *["split_k=3"] * (schedule == "split_k"), *atoms]


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("form", ["batch", "rows", "k", "list"])
@given(rng=randoms)
def test_any_groups(backend, target, form, rng):
    schedule = rng.choice([*SCHEDULES, "stream_k"])
    layer = draw_layer(rng, backend, target, form, schedule)
    assume(form != "list" or any(m * n for m, n, _ in layer.groups))
    check_some_candidate(rng, backend, layer, *pins_of(rng, target, schedule))


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("blocks", [False, True], ids=["epilogue", "block_scales"])
@given(rng=randoms)
def test_any_fused_layer(backend, target, schedule, blocks, rng):
    form = rng.choice(["dense", "dense", "batch", "rows", "list", *["k"] * (not blocks)])
    layer = draw_layer(rng, backend, target, form, schedule)
    assume(form != "list" or any(m * n for m, n, _ in layer.groups))
    if blocks:
        dtype = rng.choice([*FP8, "e4m3", "s8"])
        layer = replace(layer, dtype=dtype, b_dtype=dtype, out_dtype=rng.choice(["bf16", "f32"]))
    layer = draw_epilogue(rng, layer, blocks=blocks)
    check_some_candidate(rng, backend, layer, *pins_of(rng, target, schedule))


@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize("form", ["dense", "batch", "rows"])
@pytest.mark.parametrize("blocks", [False, True], ids=["epilogue", "block_scales"])
@given(rng=randoms)
def test_any_layer_by_two_teams(backend, target, form, blocks, rng):
    layer = replace(draw_layer(rng, backend, target, form, "ping_pong"), sm_count=rng.randint(1, 3))
    if blocks:
        layer = replace(layer, dtype="e4m3", b_dtype="e4m3", out_dtype="bf16")
    layer = draw_epilogue(rng, layer, blocks=blocks)
    check_some_candidate(rng, backend, layer, "schedule=ping_pong")


def draw_microscales(rng, layer):
    codes = [rng.choice(["e2m1", *FP8]) for _ in "ab"] if rng.random() < 0.5 else ["e2m1"] * 2
    # A gate would cut tiled scales of B within a chunk.
    tileable = MICROSCALES[: 1 if layer.activation == "swiglu" else 2]
    return replace(
        layer,
        dtype=codes[0],
        b_dtype=codes[1],
        out_dtype=layer.out_dtype.replace("s32", "f32"),
        microscales=rng.choice(["e8m0", "e4m3"]) if codes == ["e2m1"] * 2 else "e8m0",
        microscale_views=tuple(draw_view(rng, awkward=rng.random() < 0.4) for _ in "ab"),
        tiled=tuple(name for name in tileable if rng.random() < 0.5),
    )


def check_any_candidate(rng, backend, layer):
    try:
        layer = replace(layer, config=rng.choice(layer.candidates()))
    except ValueError as error:
        assume("can be read in two ways" not in str(error))
        raise
    note(repr(layer))
    layer.check(backend)


@pytest.mark.parametrize("target", ["sm_100f"])
@pytest.mark.parametrize("form", ["dense", "batch", "rows", "k", "list"])
@given(rng=randoms)
def test_any_layer_by_pairs_of_blocks(backend, target, form, rng):
    schedule = rng.choice(["persistent", "data_parallel"])
    layer = draw_layer(rng, backend, target, form, schedule)
    assume(form != "list" or any(m * n for m, n, _ in layer.groups))
    layer = draw_epilogue(rng, layer, blocks=False)
    if form != "k" and rng.random() < 0.4:
        layer = draw_microscales(rng, layer)
    elif layer.dtype in ("f32", "f64", *INTEGERS):
        is_integer = layer.dtype in INTEGERS and backend.runs("sm_100a")
        layer = replace(layer, target="sm_100a") if is_integer else replace(layer, **TF32)
    swap = layer.activation == "swiglu" or rng.random() < 0.5
    pins = f"swap={int(swap)},cluster={'1x2' if swap else '2x1'},schedule={schedule},atom=tcgen05"
    check_any_candidate(rng, backend, replace(layer, config=pins))


@pytest.mark.parametrize("target", TMA_RINGS)
@pytest.mark.parametrize("schedule", SCHEDULES)
@given(rng=randoms)
def test_any_layer_by_a_tma_ring_around_mma_sync(backend, target, schedule, rng):
    form = rng.choice(["dense", "dense", "batch", "rows", "list", "k"])
    layer = replace(draw_layer(rng, backend, "sm_80", form, schedule), target=target)
    assume(form != "list" or any(m * n for m, n, _ in layer.groups))
    layer = draw_epilogue(rng, layer, blocks=form != "k")
    pins = [f"schedule={schedule}", *["split_k=3"] * (schedule == "split_k")]
    check_some_candidate(rng, backend, layer, *pins, "atom=mma", "main_loop=warp_specialized")


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_100f", *TMA_RINGS])
@pytest.mark.parametrize("form", ["dense", "batch", "rows", "list"])
@given(rng=randoms)
def test_any_microscaled_layer(backend, target, form, rng):
    schedule = rng.choice(SCHEDULES)
    layer = draw_layer(rng, backend, "sm_80", form, schedule)
    assume(form != "list" or any(m * n for m, n, _ in layer.groups))
    layer = draw_epilogue(rng, replace(layer, dtype="e4m3", out_dtype="f32"), blocks=False)
    layer = draw_microscales(rng, replace(layer, target=target))
    pins = [f"schedule={schedule}", *["split_k=3"] * (schedule == "split_k")]
    if target in TCGEN05:
        pins.append("atom=tcgen05")
    if target in TMA_RINGS:
        pins.append(f"main_loop={rng.choice(['multistage', 'warp_specialized'])}")
    check_any_candidate(rng, backend, replace(layer, config=",".join(pins)))

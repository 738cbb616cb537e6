"""Products of MXFP8, MXFP4 and NVFP4, whose operands both have a scale for each block along K."""

import json
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import tilegemm
from support import commands
from support.atoms import each_scaled_atom
from support.layers import MICROSCALE_BLOCKS, MICROSCALES, Layer
from support.matrices import DTYPES, Matrix, View

FORMATS = {"mxfp8": ("e4m3", "e8m0"), "mxfp4": ("e2m1", "e8m0"), "nvfp4": ("e2m1", "e4m3")}
each_format = pytest.mark.parametrize("name", FORMATS)
# One that dequantises, and those whose atoms apply the scales.
each_way = pytest.mark.parametrize("target", ["sm_80", "sm_100f", "sm_120f"])
TILED_B = np.ones((512, 1), DTYPES["e8m0"])


def layer_of(name, target, shape=(72, 80, 512), **fields):
    codes, scales = FORMATS[name]
    layer = Layer(shape, target, codes, out_dtype="f32", b=View("t"), microscales=scales)
    return replace(layer, **fields)


def ones(name, m=16, n=16, k=128):
    codes, scales = (DTYPES[dtype] for dtype in FORMATS[name])
    blocks = k // MICROSCALE_BLOCKS[FORMATS[name][1]]
    return {
        "a": np.ones((m, k), codes),
        "b": np.ones((n, k), codes).T,
        "microscale_a": np.ones((m, blocks), scales),
        "microscale_b": np.ones((n, blocks), scales).T,
        "emulate": True,
    }


@pytest.mark.kernel
@each_scaled_atom
def test_scaled_atom_is_exact(backend, target, atom):
    for loop in ["warp_specialized"] + ["multistage"] * (not atom.is_tcgen05):
        config = f"atom={atom.name},main_loop={loop},split_k=1"
        fields = {"dtype": atom.a, "b_dtype": atom.b, "microscales": atom.scale, "config": config}
        layer_of("mxfp8", target, (136, 80, 1024), **fields).check(backend)


@pytest.mark.kernel
@each_format
def test_every_target_has_every_format(backend, target, name):
    layer_of(name, target).check(backend)


@pytest.mark.kernel
@each_way
@pytest.mark.parametrize(
    ("a", "b", "scale"),
    [
        ("e4m3", "e2m1", "e8m0"),
        ("e2m1", "e5m2", "e8m0"),
        ("e2m1", "e2m1", "e8m0"),
        ("e2m1", "e2m1", "e4m3"),
    ],
)
def test_every_code_and_many_scales(backend, target, a, b, scale):
    """Each row of A has one code that is not zero, so each result is a single product."""
    rng, (m, n, k), block = np.random.default_rng(0), (256, 64, 256), MICROSCALE_BLOCKS[scale]

    def draw(dtype, shape, low=0, high=256):
        high = 16 if dtype == "e2m1" else high
        values = rng.integers(low, high, shape, np.uint8).view(DTYPES[dtype]).astype(np.float64)
        return np.nan_to_num(values, posinf=0, neginf=0)

    limits = (87, 168) if scale == "e8m0" else (0, 127)
    lhs, rhs = draw(a, (m, k)) * np.eye(k), draw(b, (k, n))
    of_a, of_b = draw(scale, (m, k // block), *limits), draw(scale, (k // block, n), *limits)
    out = Matrix("f32", (m, n))
    backend.matmul(
        Matrix(a, (m, k), values=lhs),
        Matrix(b, (k, n), View("t"), rhs),
        out,
        microscale_a=Matrix(scale, of_a.shape, values=of_a),
        microscale_b=Matrix(scale, of_b.shape, View("t"), of_b),
        target=target,
    )
    exact = (lhs * of_a.repeat(block, 1)) @ (rhs * of_b.repeat(block, 0))
    np.testing.assert_array_equal(out.values(), exact)


@pytest.mark.kernel
@each_way
@each_format
def test_gated_experts_with_a_scale_for_each(backend, target, name):
    groups = {"form": "rows", "groups": [0, 33, 34, 90], "scale_b": "tensor", "bias": "column"}
    layer_of(name, target, (100, 96, 352), activation="swiglu", **groups).check(backend)


@each_way
@each_format
def test_a_scale_that_is_nan_spoils_only_its_row(target, name):
    arguments = ones(name)
    arguments["microscale_a"][3, 1] = np.nan
    result = tilegemm.matmul(**arguments, target=target)
    assert result.dtype == ml_dtypes.bfloat16
    expected = np.where(np.arange(16)[:, None] == 3, np.nan, np.full((16, 16), 128))
    np.testing.assert_array_equal(result.astype(np.float64), expected)


@pytest.mark.parametrize("target", ["sm_100f", "sm_120f"])
def test_the_emulator_refuses_a_negative_scale(target):
    arguments = ones("nvfp4")
    arguments["microscale_b"][2, 5] = -1
    with pytest.raises(RuntimeError, match="an e4m3 microscale is negative"):
        tilegemm.matmul(**arguments, target=target)


@pytest.mark.kernel
@each_format
@pytest.mark.parametrize("target", ["sm_100f"])
@pytest.mark.parametrize("tiled", [(), MICROSCALES], ids=["plain", "tiled"])
@pytest.mark.parametrize(
    ("tile", "blocks"), [("128x256", 1), ("256x128", 1), ("128x256", 2), ("128x144", 1)]
)
def test_scales_take_many_turns_in_tensor_memory(backend, target, name, tiled, tile, blocks):
    """Only the last tile leaves room for two buffers of accumulators."""
    tile += "x128" if name == "mxfp8" else "x256"
    config = f"tile={tile},swap=0,cluster={blocks}x1,schedule=persistent,stages=2"
    layer = layer_of(name, target, (264, 296, 672), tiled=tiled, config=config, sm_count=blocks)
    layer.check(backend)


@pytest.mark.kernel
@pytest.mark.parametrize("target", ["sm_75", "sm_90a", "sm_100f", "sm_120f"])
@pytest.mark.parametrize(
    "fields",
    [
        {"form": "batch", "groups": 2, "shape": (1, 136, 96), "shared": ("b", "microscale_b")},
        {"form": "rows", "groups": [0, 33, 34, 170], "activation": "swiglu"},
        {"form": "list", "groups": [(130, 32, 160), (5, 64, 0), (16, 160, 352)]},
    ],
    ids=lambda fields: fields["form"],
)
def test_tiled_scales_in_groups(backend, target, fields):
    layer = layer_of("nvfp4", target, (180, 256, 160), tiled=MICROSCALES)
    replace(layer, **fields).check(backend)


def test_tiled_scales_beside_counts():
    arguments = ones("mxfp8", m=128)
    stacks = {k: np.stack([v, v]) for k, v in arguments.items() if k != "emulate"}
    stacks["microscale_a"][1, 40] = 2
    stacks["microscale_a"] = tilegemm.tile_microscales(stacks["microscale_a"])
    out = tilegemm.grouped_matmul(**stacks, counts=np.int32([41, 41]), emulate=True)
    assert out[:, 39:41, 0].tolist() == [[128, 128], [128, 256]]
    stacks["a"] = stacks["a"][:, :100].copy()
    with pytest.raises(ValueError, match="tile the rows of all members as one matrix"):
        tilegemm.grouped_matmul(**stacks, counts=np.int32([41, 41]), emulate=True)


def test_pytorch_tiles_scales_as_numpy_does(torch):
    scales = np.random.default_rng(0).integers(0, 256, (2, 130, 6), np.uint8)
    tiled = tilegemm.tile_microscales(torch.from_numpy(scales).view(torch.float8_e8m0fnu))
    assert (tiled.dtype, tiled.shape) == (torch.float8_e8m0fnu, (2, 2, 1024))
    np.testing.assert_array_equal(tiled.view(torch.uint8), tilegemm.tile_microscales(scales))


@pytest.mark.parametrize(
    ("scales", "complaint"),
    [
        (np.ones((4, 4), np.float32), "holds float32; expected e8m0, e4m3 or their bytes"),
        (np.ones(4, np.uint8), "expected a matrix, or a batch of them"),
        ([[1]], "expected a PyTorch tensor or a NumPy array"),
    ],
)
def test_scales_that_cannot_be_tiled(scales, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        tilegemm.tile_microscales(scales)


def test_counts_leave_the_scales_of_b_in_their_layers():
    """Here they have the shape of A's first two dimensions."""
    arguments = ones("mxfp8", m=4)
    stacks = {k: np.stack([v, v]) for k, v in arguments.items() if k != "emulate"}
    stacks["microscale_b"][1] = 2
    out = np.zeros((2, 4, 16), np.float32)
    tilegemm.grouped_matmul(**stacks, counts=np.int32([4, 1]), out=out, emulate=True)
    assert out[..., 0].tolist() == [[128] * 4, [256, 0, 0, 0]]


@pytest.mark.kernel
@pytest.mark.parametrize("name", ["mxfp4", "nvfp4"])
@pytest.mark.parametrize("rows", [1, 24])
def test_pytorchs_pairs_of_codes(torch, matmul, device, name, rows):
    """The codes and scales of a saved form are those that a product takes."""
    torch.manual_seed(0)
    x, w = (tilegemm.quantize(torch.randn(n, 256, device=device), name) for n in (rows, 40))
    of_x, of_w = x.state_dict(), w.state_dict()
    scale = torch.float8_e8m0fnu if name == "mxfp4" else torch.float8_e4m3fn
    result = matmul(
        of_x["codes"].view(torch.float4_e2m1fn_x2),
        of_w["codes"].view(torch.float4_e2m1fn_x2).t(),
        microscale_a=of_x["scales"].view(scale),
        microscale_b=of_w["scales"].view(scale).t(),
        scale_a=of_x.get("row_scales"),
        scale_b=of_w.get("row_scales"),
        out_dtype="f32",
    )
    exact = x.dequantize().double() @ w.dequantize().double().t()
    torch.testing.assert_close(result.double(), exact, rtol=0, atol=1e-3)


def test_pairs_of_codes_must_be_contiguous(torch):
    pairs = torch.zeros(16, 128, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)[:, ::2]
    with pytest.raises(ValueError, match="a holds pairs of e2m1 and has the strides"):
        tilegemm.matmul(pairs, pairs.t(), emulate=True)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"microscale_b": None}, "both microscale_a and microscale_b, or neither"),
        ({"microscale_b": np.ones((4, 16), np.uint8)}, "microscale_b u8; expected e8m0 in both"),
        ({"microscale_a": np.ones((16, 8), DTYPES["e8m0"])}, r"microscale_a .* must be 16x4"),
        ({"microscale_b": np.ones((16, 4), DTYPES["e8m0"])}, r"microscale_b .* must be 4x16"),
        ({"microscale_b": np.ones((1, 512), DTYPES["e8m0"])}, "tiled scales must be 512x1"),
        ({"microscale_a": 1.0}, "expected a tensor, with a scale for each block"),
        ({"a": np.ones((16, 128), np.float16)}, "A holds f16; beside microscales of e8m0"),
        (ones("nvfp4") | {"b": np.ones((128, 16), DTYPES["e4m3"])}, "B holds e4m3.*expected e2m1"),
        ({"microscale_a": np.ones((2, 512), DTYPES["e8m0"])}, r"microscale_a .* must be 1x512"),
        ({"microscale_b": TILED_B, "activation": "swiglu"}, "must be a multiple of 256"),
        ({"microscale_b": TILED_B, "activation": "swiglu_oai"}, "cannot be tiled; pass plain"),
        ({"config": "tile=256x256x128", "target": "sm_100f"}, "the scales of 2 stages need 544"),
        ({"acc_dtype": "f64"}, "with microscales sums in f32"),
        (ones("mxfp8", k=256) | {"scale_a": np.ones((16, 2), np.float32)}, "cannot be combined"),
        ({"config": "tile=64x64x64"}, "its K must be a multiple of 128"),
        ({"config": "load_a=repack"}, "loaded only as direct"),
        ({"config": "atom=wgmma"}, "sm_90a has no atom 'wgmma'"),
        ({"config": "atom=m16n8k32_mx", "target": "sm_120"}, "sm_120 has no atom"),
    ],
)
def test_bad_arguments(changes, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        tilegemm.matmul(**ones("mxfp8") | changes)


def plan_of(name, target, *flags):
    problem = "--shape=4096x4096x4096", f"--microscaled={name}", f"--target={target}"
    return json.loads(commands.run("gemm-compile", *problem, *flags, "--emit=plan").stdout)


@pytest.mark.parametrize(
    ("name", "atom"), [("mxfp8", "m16n8k32_mx"), ("mxfp4", "m16n8k64_mx"), ("nvfp4", "m16n8k64_nv")]
)
def test_scaled_atoms_are_opted_into(name, atom):
    for target in "sm_120f", "sm_120a":
        plan = plan_of(name, target)
        assert (plan["atom"], "fallback" in plan) == (atom, False)
        assert plan_of(name, target, "--config", plan["config"])["config"] == plan["config"]
    assert "the target sm_120f has instructions for it" in plan_of(name, "rtx5090")["fallback"]
    assert "the target sm_100f has instructions for it" in plan_of(name, "b200")["fallback"]
    assert plan_of(name, "sm_100f")["atom"] == atom.replace("m16n8", "m128nN")
    assert "sm_120f" not in plan_of(name, "h100")["fallback"]


@each_way
@pytest.mark.parametrize(
    "flags",
    [
        "--microscaled nvfp4 --scales tensor --layout tn",
        "--microscaled mxfp8 --b-dtype e2m1 --m-groups 3 --activation swiglu_oai --with a_rows",
        "--microscaled mxfp8-tiled --m-groups 3 --with a_rows --dynamic",
    ],
)
def test_the_tools_check_them(target, flags):
    problem = "--shape=50x48x352", f"--target={target}", *flags.split()
    assert "check passed" in commands.run("gemm-run", *problem, "--emulate", "--check").stdout


@each_format
def test_the_main_loop_has_no_bank_conflicts(name):
    config = plan_of(name, "sm_120f")["config"]
    problem = "--shape=256x256x512", f"--microscaled={name}", "--target=sm_120f"
    report = commands.run("gemm-run", *problem, "--config", config, "--emulate", "--integers")
    assert "bank conflicts: 0 in the main loop" in report.stdout

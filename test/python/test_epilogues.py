"""Epilogues and scales at their edges. test_properties.py draws the ordinary cases."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import tilegemm
from support.backends import MAIN_LOOPS
from support.layers import Layer
from support.matrices import DTYPES, FP8, Matrix, View
from tilegemm import _native

kernel = pytest.mark.kernel
on_each_main_loop = pytest.mark.parametrize("target", MAIN_LOOPS)
WEIGHTS = View("t")


@kernel
@on_each_main_loop
@pytest.mark.parametrize("split", [1, 2])
def test_beta_of_zero_never_reads_the_result(backend, target, split):
    layer = Layer((1, 4, 4), target, alpha=2.0, config=f"split_k={split}")
    arguments = layer.arguments()
    arguments["a"].array[...] = arguments["b"].array[...] = 1
    assert np.isnan(arguments["out"].array).all()
    assert (layer.check(backend, arguments)[0] == 8).all()


@kernel
@on_each_main_loop
def test_empty_k_leaves_beta_times_the_result(backend, target):
    Layer((9, 24, 0), target, beta=-2.0, bias="column").check(backend)


@kernel
@pytest.mark.sanitize
def test_row_scales_at_a_ragged_edge(backend, target):
    layer = Layer((257, 128, 128), target, "e4m3", b=WEIGHTS, scale_a="row", scale_b="column")
    # Nothing follows the scales, so the sanitizer sees a read past them, as the emulator does.
    replace(layer, inputs=View(guard=0)).check(backend)


@kernel
@pytest.mark.sanitize
@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize("dtype", ["e4m3", "s8"])
def test_block_scales_at_ragged_edges(backend, target, dtype):
    layer = Layer((65, 136, 272), target, dtype, out_dtype="f32", b=WEIGHTS)
    replace(layer, scale_a="1x128", scale_b="128x128", inputs=View(guard=0)).check(backend)


@kernel
@on_each_main_loop
@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({}, id="fp8"),
        pytest.param({"config": "load_b=direct"}, id="widened"),
        pytest.param({"dtype": "bf16", "b_dtype": "s8", "scale_a": "1x128"}, id="both"),
        pytest.param({"shape": (24, 512, 272), "activation": "swiglu"}, id="swiglu"),
        pytest.param({"form": "rows", "groups": [9, 60], "b_dtype": "s4"}, id="groups"),
    ],
)
def test_block_scales_beside_16_bits(backend, target, fields):
    layer = Layer((65, 264, 400), target, "f16", "e4m3", out_dtype="f32", b=WEIGHTS)
    replace(layer, scale_b="128x128", **fields).check(backend)


@kernel
@pytest.mark.sanitize
@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"scale_a": "row", "scale_b": "tensor"}, id="rows"),
        pytest.param({}, id="blocks"),
        pytest.param({"scale_dtypes": ("f32", "bf16"), "b": View("t", offset=1)}, id="unaligned"),
        pytest.param({"shape": (24, 512, 272), "activation": "swiglu"}, id="swiglu"),
        pytest.param({"form": "rows", "groups": [9, 60], "dtype": "s8"}, id="groups"),
    ],
)
def test_scales_of_16_bits(backend, target, fields):
    layer = Layer((65, 264, 400), target, "e4m3", out_dtype="f32", b=WEIGHTS)
    scales = {"scale_a": "1x128", "scale_b": "128x128", "scale_dtypes": ("bf16", "f16")}
    replace(layer, inputs=View(offset=1, guard=0), **scales | fields).check(backend)


@kernel
@on_each_main_loop
@pytest.mark.parametrize("bias", ["column", "element"])
def test_bias_at_an_odd_offset(backend, target, bias):
    odd = View(offset=1, padding=1)
    Layer((40, 72, 32), target, bias=bias, bias_dtype="f16", inputs=odd).check(backend)


def stored(backend, target, dtype, values):
    """What a kernel stores for these f32 values, which it gets as its bias."""
    values = np.resize(values, (-(-len(values) // 32), 32))
    a, b = Matrix("f16", (len(values), 16), values=0), Matrix("f16", (16, 32), values=0)
    out, bias = Matrix(dtype, values.shape), Matrix("f32", values.shape, values=values)
    backend.matmul(a, b, out, bias=bias, target=target)
    assert not out.damaged_guards()
    return out.values().ravel()


@kernel
@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize("dtype", FP8)
def test_fp8_results_round_to_even_and_saturate(backend, target, dtype):
    codes = np.arange(128, dtype=np.uint8).view(DTYPES[dtype]).astype(np.float32)
    exact = codes[np.isfinite(codes)]
    lower, upper, most = exact[:-1], exact[1:], exact[-1]
    ties = (lower + upper) / 2
    pairs = [
        (exact, exact),
        (ties, np.where(np.arange(len(ties)) % 2, upper, lower)),
        (np.nextafter(ties, lower), lower),
        (np.nextafter(ties, upper), upper),
        ([most * 1.04, most * 1.2, 1e30, np.inf, np.nan], [most] * 4 + [np.nan]),
    ]
    given, expected = (np.concatenate(side) for side in zip(*pairs, strict=True))
    actual = stored(backend, target, dtype, [*given, *-given])
    np.testing.assert_array_equal(actual[: 2 * len(given)], [*expected, *-expected])


@kernel
@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        ("s8", [0, 2, 2, 0, -2, 126, 127, 127, 127, -128, -128, 127, -128, 127, -128, 0]),
        ("u8", [0, 2, 2, 0, 0, 126, 128, 254, 255, 0, 0, 255, 0, 255, 0, 0]),
    ],
    ids=["s8", "u8"],
)
def test_integer_results_round_to_even_and_saturate(backend, target, dtype, expected):
    ties = [0.5, 1.5, 2.5, -0.5, -1.5, 126.5, 127.5, 254.5, 255.5, -127.5, -128.5]
    actual = stored(backend, target, dtype, [*ties, 1e10, -1e10, np.inf, -np.inf, np.nan])
    assert actual[:16].tolist() == expected


@kernel
@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
def test_integer_sums_saturate_without_an_epilogue(backend, target):
    arguments = (layer := Layer((16, 16, 32), target, "s8", out_dtype="s8", b=WEIGHTS)).arguments()
    arguments["a"].array[...] = np.arange(-8, 8)[:, None]
    arguments["b"].array[...] = 1
    (out,) = layer.check(backend, arguments)
    assert out[:, 0].tolist() == [-128] * 5 + [-96, -64, -32, 0, 32, 64, 96] + [127] * 4


@kernel
@pytest.mark.parametrize("activation", [None, "relu"])
def test_integer_terms_saturate_only_once(matmul, device, torch, activation):
    torch.manual_seed(0)
    a, w = (torch.randint(-128, 128, (48, 64), dtype=torch.int8) for _ in range(2))
    edges = torch.tensor([-(2**31), -(2**31) + 9999, -5, 5, 2**31 - 9999, 2**31 - 1]).int()
    bias, residual = edges.repeat(8), edges[torch.randint(6, (48, 48))]
    exact = a.long() @ w.long().t() + bias
    exact = (exact.relu() if activation else exact) + residual
    a, w, bias, residual = (own.to(device) for own in (a, w, bias, residual))
    found = matmul(a, w.t(), bias=bias, residual=residual, activation=activation)
    assert found.cpu().equal(exact.clamp(-(2**31), 2**31 - 1).int())


@pytest.mark.gpu
@pytest.mark.parametrize("target", ["sm_90a"])
def test_fp8_sums_are_promoted_unless_they_may_be_fast(gpu, target):
    """The emulator's tensor cores lose no bits."""

    def total(fast_accum):
        a, b = Matrix("e5m2", (64, 8192), values=2**-9), Matrix("e5m2", (8192, 64), WEIGHTS, 1)
        a.array[:, :128] = 256
        out = Matrix("f32", (64, 64))
        config = "atom=wgmma,split_k=1,schedule=data_parallel"
        gpu.matmul(a, b, out, fast_accum=fast_accum, target=target, config=config)
        return np.unique(out.values()).item()

    assert total(fast_accum=False) == 2**15 + 15.75
    assert 2**15 <= total(fast_accum=True) < 2**15 + 15.75


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def test_alpha_and_beta_are_taken_at_run_time():
    a, out = ones(8, 8), ones(8, 8)
    tilegemm.matmul(a, a, out=out, alpha=2, beta=3, target="sm_80", emulate=True)
    before = _native.compiled_kernels()
    tilegemm.matmul(a, a, out=out, alpha=-1, beta=0.5, scale_a=4, target="sm_80", emulate=True)
    assert _native.compiled_kernels() == before
    assert (out == -32 + 19 / 2).all()


E4M3 = ml_dtypes.float8_e4m3fn
BAD_ARGUMENTS = [
    (
        {"scale_a": ones(7)},
        ValueError,
        "scale_a is 7x1; expected one of 1x1 for the tensor, 8x1 for each row, 8x3 for blocks",
    ),
    (
        {"scale_b": ones(2, 3)},
        ValueError,
        "scale_b is 2x3; expected one of 1x1 for the tensor, 1x130 for each column, 3x2 for blocks",
    ),
    ({"scale_a": ones(8, dtype=np.int8)}, ValueError, "scale_a holds s8; scales are f32, f16 or"),
    ({"bias": ones(130, dtype=np.int64)}, ValueError, "bias holds s64"),
    ({"scale_a": "2"}, TypeError, "scale_a is a str"),
    (
        {"a": ones(8, 300), "b": ones(300, 130), "scale_a": ones(8, 3)},
        ValueError,
        "block scaling is for inputs of at most 8 bits, not f32",
    ),
    (
        {"scale_a": ones(8, 3), "acc_dtype": "f16"},
        ValueError,
        "needs an accumulator of f32 or s32, not f16",
    ),
    ({"scale_a": ones(8, 3), "config": "atom=vector"}, ValueError, "vector takes neither"),
    ({"bias": ones(8)}, ValueError, "bias is 1x8; expected one of 1x130 for each column, 8x1 for"),
    ({"bias": ones(130, dtype=ml_dtypes.int4)}, ValueError, "bias holds s4"),
    ({"bias": 1.0}, TypeError, "bias is a number; expected a tensor"),
    ({"alpha": ones(1)}, TypeError, "alpha is .*; expected a number"),
    ({"beta": 1}, ValueError, "beta is 1.0, but there is no out"),
    ({"activation": "tanh"}, ValueError, "unknown activation 'tanh'; the activations are"),
    ({"activation": max}, TypeError, "activation is .*; expected a string"),
    ({"activation": "swiglu", "b": ones(300, 9, dtype=E4M3)}, ValueError, "an even count"),
    ({"activation": "swiglu", "beta": 1, "out": ones(8, 65)}, ValueError, "leave beta at 0"),
    ({"activation": "swiglu", "scale_b": ones(3, 2)}, ValueError, "must be a multiple of 256"),
    ({"fast_accum": "yes"}, TypeError, "fast_accum is 'yes'; expected True or False"),
]


@pytest.mark.parametrize(
    ("arguments", "error", "message"), BAD_ARGUMENTS, ids=[row[2][:40] for row in BAD_ARGUMENTS]
)
def test_bad_argument(arguments, error, message):
    good = {"a": ones(8, 300, dtype=E4M3), "b": ones(300, 130, dtype=E4M3), "emulate": True}
    with pytest.raises(error, match=message):
        tilegemm.matmul(**good | arguments)


def test_result_may_not_be_its_own_bias():
    out = ones(8, 8)
    with pytest.raises(ValueError, match="is written, but overlaps bias"):
        tilegemm.matmul(ones(8, 8), ones(8, 8), out=out, bias=out, emulate=True)


def test_groups_along_k_take_no_scales_by_blocks():
    a, offsets = ones(8, 256, dtype=E4M3), np.array([100, 200, 256], np.int32)
    with pytest.raises(ValueError, match="groups along K may cut the scales' blocks"):
        tilegemm.grouped_matmul(a, a.T, offsets, scale_a=ones(8, 2), emulate=True)

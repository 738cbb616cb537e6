"""Norms, residuals, second results, quantised activations and indices, from Python."""

import functools
import gc
import re

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F

import tilegemm
from support.activations import ACTIVATIONS
from support.backends import MAIN_LOOPS
from tilegemm import _alternating
from tilegemm.torch import linear

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]
each_main_loop = pytest.mark.parametrize("target", MAIN_LOOPS)
BF16, FP8 = torch.bfloat16, torch.float8_e4m3fn


@pytest.fixture
def normal(device):
    return lambda *shape, dtype=BF16: torch.randn(shape, device=device).to(dtype)


@pytest.fixture
def poison(device):
    return lambda *shape, dtype=BF16: torch.full(shape, torch.nan, dtype=dtype, device=device)


def wide(tensor):
    is_quantized = isinstance(tensor, tilegemm.QuantizedTensor)
    return (tensor.dequantize() if is_quantized else tensor).detach().double()


def normed(x, weight, epsilon):
    return F.rms_norm(wide(x), weight.shape, wide(weight), epsilon)


def assert_near(actual, expected, share=2.0**-6):
    """Within a share of each element, and of the typical one."""
    assert actual.shape == expected.shape
    typical = expected.square().mean().sqrt().item()
    torch.testing.assert_close(wide(actual), expected.detach(), rtol=share, atol=share * typical)


def weights_in(format, weight, **keywords):
    return weight if format is None else tilegemm.quantize(weight, format, **keywords)


@each_main_loop
@pytest.mark.parametrize("activation", ["geglu", "geglu_tanh", "swiglu_oai"])
def test_gated_activations_keep_their_sums(matmul, normal, poison, target, activation):
    # The sums reach past the limits of swiglu_oai.
    x, w, bias, aux = normal(21, 64), normal(144, 64), normal(144), poison(21, 144)
    y = matmul(x, w.t(), bias=bias, activation=activation, aux=aux, target=target)
    sums = wide(x) @ wide(w).T + wide(bias)
    assert_near(aux, sums, 2.0**-8)
    assert_near(y, ACTIVATIONS[activation](sums), 2.0**-8)


def test_swiglu_oai_gives_the_values_of_gpt_oss(matmul, device):
    sums = torch.tensor([[8.0, -9, 1, 2]], device=device)
    y = matmul(sums, torch.eye(4, device=device), activation=" SwiGLU-oai")
    assert y.flatten().tolist() == pytest.approx([-41.99972, 2.537387], rel=1e-6)


@pytest.mark.parametrize(
    ("format", "keywords"), [("mxfp4", {}), ("int4", {"zero_point": True}), ("fp8", {})]
)
def test_alternating_rows_of_quantised_weights(grouped_matmul, normal, device, format, keywords):
    x, w = normal(30, 256), tilegemm.quantize(normal(2, 80, 256) / 4, format, **keywords)
    ends, bias = torch.tensor([11, 30], device=device), normal(2, 1, 80)
    sums = wide(x) @ wide(w).mT + wide(bias)
    expected = ACTIVATIONS["swiglu_oai"](torch.cat([sums[0, :11], sums[1, 11:]]))
    for _ in range(2):
        assert_near(grouped_matmul(x, w.mT, ends, bias=bias, activation="swiglu_oai"), expected)
    del w
    gc.collect()
    assert not _alternating._halves


@each_main_loop
@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("m", [1, 70])
def test_residual_follows_the_activation(matmul, normal, target, in_place, m):
    x, w, r = normal(2, m, 96), normal(144, 96) / 8, normal(2, m, 72)
    expected = ACTIVATIONS["swiglu"](wide(x) @ wide(w).T) + wide(r)
    out = r if in_place else None
    y = matmul(x, w.t(), activation="swiglu", residual=r, out=out, target=target)
    assert_near(y, expected, 2.0**-8)


def test_residual_may_repeat_a_row(matmul, normal):
    x, w, r = normal(3, 1, 96), normal(96, 40), normal(40, dtype=torch.float32).expand(3, 1, 40)
    assert_near(matmul(x, w, residual=r), wide(x) @ wide(w) + wide(r), 2.0**-8)


def test_lists_take_residuals_and_aux(grouped_matmul, normal, poison):
    a, b = [normal(5, 32), normal(70, 48)], [normal(32, 24), normal(48, 40)]
    r, aux = [normal(5, 24), normal(70, 40)], [poison(5, 24), poison(70, 40)]
    results = grouped_matmul(a, b, activation="relu", residual=r, aux=aux)
    for i in range(2):
        assert_near(aux[i], wide(a[i]) @ wide(b[i]), 2.0**-8)
        assert_near(results[i], (wide(a[i]) @ wide(b[i])).relu() + wide(r[i]), 2.0**-8)


@each_main_loop
@pytest.mark.parametrize("format", [None, "int4", "nvfp4"])
@pytest.mark.parametrize("tokens", [1, 16, 17])
@pytest.mark.sanitize
def test_mlp_takes_two_launches_up_to_16_tokens(matmul, normal, launches, target, format, tokens):
    x, weight = normal(tokens, 256) * 30, normal(256)
    gate_up, down = (weights_in(format, normal(*shape) / 16) for shape in [(256, 256), (256, 128)])
    hidden = matmul(x, gate_up.t(), rms_norm=(weight, 1e-5), activation="swiglu", target=target)
    y = matmul(hidden, down.t(), residual=x / 30, target=target)
    assert launches == ["launch"] * (tokens > 16) + ["matmul"] * 2
    expected = ACTIVATIONS["swiglu"](normed(x, weight, 1e-5) @ wide(gate_up).T)
    assert_near(hidden, expected, 2.0**-5)
    assert_near(y, wide(hidden) @ wide(down).T + wide(x / 30))


@pytest.mark.parametrize(
    ("dtype", "share"), [(torch.float16, 2.0**-8), (torch.float32, 1e-5), (torch.float64, 1e-13)]
)
@pytest.mark.parametrize("k", [37, 2056])
def test_norm_of_other_types(matmul, normal, dtype, share, k):
    # The rows cannot be one matrix, and in f16 their products with the weight would overflow.
    x = (normal(2, 6, k, dtype=dtype) * 10_000)[:, 1:4]
    weight, w = normal(k, dtype=dtype) * 8, normal(k, 24, dtype=dtype)
    assert_near(matmul(x, w, rms_norm=(weight, 0.5)), normed(x, weight, 0.5) @ wide(w), share)


def test_norm_with_a_pinned_config(matmul, normal):
    x, weight, w = normal(4, 512), normal(512, dtype=torch.float32), normal(512, 64)
    y = matmul(x, w, rms_norm=(weight, 1e-6), config="split_k=2")
    assert_near(y, normed(x, weight, 1e-6) @ wide(w))


def test_norm_of_nothing(matmul, normal):
    assert matmul(normal(0, 64), normal(64, 8), rms_norm=(normal(64), 1e-6)).shape == (0, 8)
    for rows in 2, 20:
        y = matmul(normal(rows, 0), normal(0, 8), rms_norm=(normal(0), 1e-6))
        assert y.count_nonzero() == 0


def test_numpy_arrays_take_a_norm():
    rng = np.random.default_rng(0)
    x, w, weight = (rng.standard_normal(shape) for shape in [(20, 64), (64, 8), (64,)])
    x, w, weight = (each.astype(ml_dtypes.bfloat16) for each in (x, w, weight))
    y = tilegemm.matmul(x, w, rms_norm=(weight, 1e-6), emulate=True)
    x, w, weight, y = (torch.from_numpy(each.astype(np.float64)) for each in (x, w, weight, y))
    assert_near(y, normed(x, weight, 1e-6) @ w)


def dequantized(codes, scales):
    width = 128 if scales.shape[-1] > 1 else codes.shape[-1]
    return wide(codes) * wide(scales).repeat_interleave(width, -1)[..., : codes.shape[-1]]


@each_main_loop
@pytest.mark.parametrize(("dtype", "greatest"), [(FP8, 448), (torch.int8, 127)])
@pytest.mark.parametrize(("per", "k"), [("row", 1100), ("block", 300)])
@pytest.mark.sanitize
def test_quantize_rows(normal, device, target, dtype, greatest, per, k):
    x = normal(2, 35, k) * 10.0 ** torch.arange(-17, 18, device=device)[:, None].to(BF16)
    x[0, 0] = 0
    codes, scales = tilegemm.quantize_rows(
        x, dtype, per=per, target=target, emulate=device == "cpu"
    )
    blocks = wide(x).abs().split(128 if per == "block" else k, -1)
    peaks = torch.stack([block.amax(-1) for block in blocks], -1)
    torch.testing.assert_close(wide(scales), peaks / greatest, rtol=1e-6, atol=2.0**-126)
    # No other code is nearer, but for the rounding of a quotient in f32.
    steps = dequantized(torch.ones_like(x), scales)
    nearest = (wide(x) / steps).to(FP8) if dtype is FP8 else (wide(x) / steps).round()
    error = (wide(codes) - wide(x) / steps).abs()
    assert (error <= (wide(nearest) - wide(x) / steps).abs() + 1e-4).all()


@pytest.mark.parametrize("dtype", [FP8, torch.int8])
@pytest.mark.parametrize("per", ["row", "block"])
def test_mlp_of_8_bits_needs_no_other_kernel(matmul, normal, dtype, per):
    x, weight = normal(20, 256), normal(256)
    gate_up, down = (normal(512, 256) * 20).to(dtype), (normal(256, 256) * 20).to(dtype)
    codes, scales = matmul(
        x,
        gate_up.t(),
        rms_norm=(weight, 1e-6),
        quantize_a=per,
        scale_b=1 / 320,
        activation="swiglu",
        out_dtype=dtype,
        quantize_out=per,
    )
    assert (codes.dtype, scales.shape) == (dtype, (20, 1 if per == "row" else 2))
    expected = ACTIVATIONS["swiglu"](normed(x, weight, 1e-6) @ wide(gate_up).T / 320)
    assert (dequantized(codes, scales) - expected).norm() < 0.06 * expected.norm()
    y = matmul(codes, down.t(), scale_a=scales, scale_b=1 / 320, residual=x)
    assert_near(y, dequantized(codes, scales) @ wide(down).T / 320 + wide(x))


def test_quantized_a_keeps_its_type_in_the_result(matmul, normal):
    x, w = normal(5, 128, dtype=torch.float16), normal(128, 16).to(FP8)
    assert matmul(x, w, quantize_a="row").dtype == torch.float16


@each_main_loop
@pytest.mark.parametrize("format", [None, "int4"])
def test_groups_gather_scatter_and_name_layers(
    grouped_matmul, normal, poison, device, target, format
):
    x, w, bias = normal(9, 128), weights_in(format, normal(3, 40, 128)), normal(3, 1, 40)
    indices = functools.partial(torch.tensor, device=device)
    a_rows, out_rows = indices([8, 0, 0, 3, 5, 9]), indices([7, 2, -1, 0, 4, 1], dtype=torch.int32)
    out, scale = poison(8, 40), normal(6, 1, dtype=torch.float32)
    grouped_matmul(
        *(x, w.mT, indices([3, 4, 5, 6])),
        layers=indices([2, 3, 0, 2]),
        a_rows=a_rows,
        out_rows=out_rows,
        scale_a=scale,
        bias=bias,
        out=out,
        target=target,
    )
    rows = F.pad(wide(x), (0, 0, 0, 1))[a_rows] * wide(scale)
    sums = rows @ wide(w).mT + wide(bias)
    assert_near(out[[7, 2, 4, 1]], sums[[2, 2, 0, 2], [0, 1, 4, 5]])
    assert out[[0, 3, 5, 6]].isnan().all()


@each_main_loop
def test_counts_of_live_rows(grouped_matmul, normal, poison, device, target):
    x, w, out = normal(3, 70, 256).to(FP8), normal(3, 128, 256).to(FP8), poison(3, 70, 128)
    of_x, of_w = normal(3, 70, 2, dtype=torch.float32), normal(3, 1, 1, dtype=torch.float32)
    counts = torch.tensor([65, 0, 3], device=device)
    grouped_matmul(x, w.mT, counts=counts, scale_a=of_x, scale_b=of_w, out=out, target=target)
    live = torch.arange(70, device=device) < counts[:, None]
    assert_near(out[live], (dequantized(x, of_x) @ wide(w).mT * wide(of_w))[live])
    assert out[~live].isnan().all()


def test_refusals(matmul, grouped_matmul, normal, device):
    x, w, stack = normal(4, 64), normal(64, 16), normal(2, 64, 16)
    pair, rows = torch.tensor([2, 4], device=device), torch.arange(4, device=device)

    def refused(message, call, *arguments, **keywords):
        with pytest.raises((TypeError, ValueError), match=re.escape(message)):
            call(*arguments, **keywords)

    for message, keywords in {
        "expected a pair, (weight, eps)": {"rms_norm": normal(64)},
        "rms_norm[0] has shape (16,); expected (K,)": {"rms_norm": (normal(16), 1e-6)},
        "rms_norm[1] is -1.0": {"rms_norm": (normal(64), -1)},
        "residual has shape (16,); expected (4, 16)": {"residual": normal(16)},
        "aux has shape (4, 8); expected (4, 16)": {"aux": normal(4, 8), "activation": "geglu"},
        "aux holds f32; expected bf16": {"aux": normal(4, 16, dtype=torch.float32)},
        "is written, but overlaps": {"aux": x[:, :16]},
        "b holds bf16; with quantize_a": {"quantize_a": "row"},
        "quantize_out is 'tensor'; expected 'row' or 'block'": {"quantize_out": "tensor"},
        "out_dtype is f16; with quantize_out": {"quantize_out": "row", "out_dtype": "f16"},
    }.items():
        refused(message, matmul, x, w, **keywords)
    for message, keywords in {
        "a_rows holds bf16; expected int32 or int64": {"a_rows": normal(4)},
        "out is None; with out_rows": {"out_rows": rows},
        "must be 1x4": {"out_rows": rows[:3], "out": normal(9, 16)},
        "must be 1x2": {"layers": rows},
        "their offsets or their counts": {"counts": pair},
    }.items():
        refused(message, grouped_matmul, x, stack, pair, **keywords)
    refused("row indices are only for", grouped_matmul, x, w, pair, a_rows=rows)
    refused("expected (G, M, K)", grouped_matmul, x, stack, counts=pair)
    refused(
        "must follow the last one's", grouped_matmul, normal(2, 5, 64)[:, :4], stack, counts=pair
    )


def reference_layer(x, w, bias, weight, r, activation):
    return ACTIVATIONS[activation](F.linear(F.rms_norm(x, (64,), weight, 1e-5), w, bias)) + r


def our_layer(x, w, bias, weight, r, activation):
    return linear(x, w, bias, activation=activation, rms_norm=(weight, 1e-5), residual=r)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_of_a_layer_multiply_only_twice(normal, launches, activation):
    width = ACTIVATIONS[activation](torch.zeros(32)).numel()
    shapes = (2, 5, 64), (32, 64), (32,), (64,), (2, 5, width)
    inputs = [normal(*shape, dtype=torch.float64).requires_grad_() for shape in shapes]
    ours, theirs = our_layer(*inputs, activation), reference_layer(*inputs, activation)
    grad = torch.randn_like(theirs)
    launches.clear()
    grads = torch.autograd.grad(ours, inputs, grad, create_graph=True)
    assert len(launches) == 2
    expected = torch.autograd.grad(theirs, inputs, grad, create_graph=True)
    torch.testing.assert_close([ours, *grads], [theirs, *expected])
    second = [torch.autograd.grad(own[0].square().sum(), inputs[:2]) for own in (grads, expected)]
    torch.testing.assert_close(*second)


@pytest.mark.parametrize("format", [None, "int4"])
@pytest.mark.parametrize("trains", [False, True])
def test_compiled_layer(normal, launches, format, trains):
    x, w = normal(3, 64).requires_grad_(trains), weights_in(format, normal(32, 64) / 8)
    others = normal(32), normal(64), normal(3, 16)
    y = torch.compile(our_layer, fullgraph=True, backend="aot_eager")(x, w, *others, "swiglu")
    assert launches == ["matmul"]
    exact = wide(x).requires_grad_()
    expected = reference_layer(exact, wide(w), *map(wide, others), "swiglu")
    assert_near(y, expected, 2.0**-5)
    if trains:
        y.add_(1).sum().backward()
        assert_near(x.grad, torch.autograd.grad(expected.sum(), exact)[0], 2.0**-4)

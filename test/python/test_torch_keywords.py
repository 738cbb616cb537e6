"""Scales, fp8, pins and grouped activations in `tilegemm.torch`, and `tilegemm.matmul` compiled."""

import json

import pytest
import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

import tilegemm
from support.activations import ACTIVATIONS
from support.gradients import ENDS, assert_agree, assert_near, grouped_reference, offsets_of, random
from tilegemm.torch import grouped_matmul, linear, matmul, moe

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

E4M3 = torch.float8_e4m3fn


def scales(*shape):
    return random(*shape, dtype=torch.float32).abs() + 0.5


def compiled(function):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")


@pytest.mark.parametrize("compiles", [False, True])
def test_fp8_with_scales_of_rows(compiles):
    x, w, bias = random(2, 20, 32, dtype=E4M3), random(48, 32, dtype=E4M3), random(48)
    of_x, of_w = scales(2, 20, 1), scales(48, 1)

    def layer(x, of_x):
        return linear(x, w, bias, input_scale=of_x, weight_scale=of_w, out_dtype=torch.float16)

    with torch.autocast(x.device.type, torch.float16):
        y = (compiled(layer) if compiles else layer)(x, of_x)
    assert y.dtype == torch.float16
    assert_near(y, F.linear(x.double() * of_x, w.double() * of_w, bias.double()))


def test_gradient_passes_through_fp8_weights_with_block_scales():
    w, blocks = random(160, 144, dtype=E4M3), scales(2, 2)
    exact = w.double() * blocks.repeat_interleave(128, 0).repeat_interleave(128, 1)[:160, :144]
    assert_agree(
        lambda x: linear(x, w, input_scale=0.5, weight_scale=blocks),
        lambda x: F.linear(x / 2, exact),
        random(24, 144, grad=True),
    )


def test_gradients_of_scaled_operands():
    rows, columns = scales(40), scales(48)
    assert_agree(
        lambda a, b: matmul(a, b, scale_a=rows, scale_b=columns),
        lambda a, b: (a * rows[:, None]) @ (b * columns),
        *(random(*shape, grad=True) for shape in [(40, 32), (32, 48)]),
    )


@pytest.mark.parametrize(
    ("shapes", "activation"),
    [([(40, 32), (3, 32, 48), (3, 48)], "swiglu"), ([(32, 40), (40, 48), (48,)], "gelu")],
)
def test_grouped_bias_and_activation(shapes, activation):
    def theirs(a, b, bias):
        if b.dim() == 3:
            bias = grouped_reference(torch.ones_like(a[:, :1]), bias[:, None])
        return ACTIVATIONS[activation](grouped_reference(a, b) + bias)

    assert_agree(
        lambda a, b, bias: grouped_matmul(a, b, offsets_of(ENDS), bias=bias, activation=activation),
        theirs,
        *(random(*shape, grad=True) for shape in shapes),
    )


def test_grouped_fp8_weights_with_a_scale_for_each_column():
    b, columns = random(3, 32, 48, dtype=E4M3), scales(3, 1, 48)
    assert_agree(
        lambda a: grouped_matmul(a, b, offsets_of(ENDS), scale_b=columns),
        lambda a: grouped_reference(a, b.double() * columns),
        random(40, 32, grad=True),
    )


@pytest.mark.parametrize("compiles", [False, True])
def test_pins_reach_the_planner(compiles, tmp_path):
    a, b = random(40, 32), random(32, 48)
    path = tmp_path / "tuning.json"
    path.write_text(json.dumps("no table"))

    def run(**pins):
        return (compiled if compiles else lambda f: f)(lambda a: matmul(a, b, **pins))(a)

    assert_near(run(config="tile=64x64x64"), a.double() @ b.double())
    with pytest.raises(ValueError, match="tile"):
        run(config="tile=3x3x3")
    with pytest.raises(ValueError, match=r"tuning\.json"):
        run(tuning=path)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x, w: matmul(x, w.mT), [(2, 20, 32), (48, 32)]),
        (lambda x, w: matmul(x.mT, w), [(32, 40), (32, 48)]),
        (lambda x, w: linear(x, w.mT), [(40, 32), (32, 48)]),
        (lambda x, w: linear(x, w.mT, activation="gelu"), [(40, 32), (32, 48)]),
        (lambda x, w: grouped_matmul(x, w.mT, offsets_of(ENDS)), [(40, 32), (3, 48, 32)]),
    ],
)
def test_gradient_has_the_layout_of_its_tensor(function, shapes):
    tensors = [random(*shape, grad=True) for shape in shapes]
    result = function(*tensors)
    grads = torch.autograd.grad(result, tensors, torch.randn_like(result))
    assert [own.stride() for own in grads] == [own.stride() for own in tensors]


def test_transposed_operands_get_the_right_gradients():
    assert_agree(
        lambda x, w: grouped_matmul(x, w.mT, offsets_of(ENDS)),
        lambda x, w: grouped_reference(x, w.mT),
        *(random(*shape, grad=True) for shape in [(40, 32), (3, 48, 32)]),
    )
    tensors = [random(*shape, grad=True) for shape in [(32, 40), (48, 32)]]
    assert_agree(lambda a, b: matmul(a.mT, b.mT), lambda a, b: a.mT @ b.mT, *tensors)


def test_flops_are_counted():
    def flops(function, *shapes):
        tensors = [torch.empty(shape, device="meta", requires_grad=True) for shape in shapes]
        with FlopCounterMode(display=False) as counter:
            function(*tensors).sum().backward()
        return counter.get_total_flops()

    indices = torch.empty(40, 2, dtype=torch.int32, device="meta")
    passes = 3 * 2 * 40 * 32 * 48
    assert flops(F.linear, (40, 32), (48, 32)) == passes
    assert flops(linear, (2, 20, 32), (48, 32)) == passes
    assert flops(lambda x, w: linear(x, w, activation="swiglu"), (40, 32), (48, 32)) == passes
    assert flops(lambda a, b: grouped_matmul(a, b, indices[:3, 0]), (40, 32), (3, 32, 48)) == passes
    shapes = (40, 32), (3, 32, 32), (3, 32, 16), (40, 2)
    assert flops(lambda x, up, down, w: moe(x, up, down, indices, w), *shapes) == 2 * passes


def test_refusals():
    x, w = random(40, 32, grad=True), random(32, 48, dtype=E4M3)
    stack, ends = random(3, 32, 48), offsets_of(ENDS)
    refused = [
        (lambda: matmul(x, w.clone().requires_grad_()), TypeError, "8 bits cannot hold a grad"),
        (lambda: matmul(x, w, scale_b=scales(1).requires_grad_()), ValueError, "scales get none"),
        (lambda: matmul(x, w, scale_b="1"), TypeError, "scale_b is a str"),
        (lambda: matmul(x, w, config=3), TypeError, "config is 3"),
        (lambda: grouped_matmul(x, stack, ends, bias=x[0]), ValueError, r"expected \(G, N\)"),
        (lambda: grouped_matmul(x, stack, ends, activation="tanh"), ValueError, "is 'tanh'"),
        (lambda: grouped_matmul(x, stack, ends, scale_b=scales(3)), ValueError, "three dimensions"),
    ]
    for call, error, message in refused:
        with pytest.raises(error, match=message):
            call()


def test_fp8_mlp_of_tilegemm_matmul_is_one_graph(device):
    up, down = random(64, 32, dtype=E4M3), random(32, 32, dtype=E4M3)
    norm, of_up = scales(32), scales(64)
    where = {"emulate": device == "cpu"}

    def mlp(x):
        keywords = {"rms_norm": (norm, 1e-6), "quantize_a": "row", "quantize_out": "row"}
        codes, rows = tilegemm.matmul(
            x, up.t(), scale_b=of_up, activation="swiglu", **keywords, **where
        )
        return tilegemm.matmul(codes, down.t(), scale_a=rows, scale_b=0.5, residual=x, **where)

    graph = compiled(mlp)
    x = random(16, 32, dtype=torch.bfloat16)
    assert graph(x).equal(mlp(x))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert graph(x[:12].clone()).equal(mlp(x[:12]))


def test_compiled_calls_write_their_arguments(device):
    a, b, stack = random(40, 32), random(32, 48), random(3, 32, 48)
    ends, layers = offsets_of(ENDS), offsets_of([2, 0, 1])
    where = {"emulate": device == "cpu"}

    def step(out, aux, rows):
        tilegemm.grouped_matmul(a, stack, ends, layers=layers, out=rows, **where)
        return tilegemm.matmul(a, b, out=out, beta=2.0, aux=aux, activation="relu", **where)

    start = [random(40, 48) for _ in range(3)]
    found, expected = [each.clone() for each in start], [each.clone() for each in start]
    assert compiled(step)(*found).equal(step(*expected))
    assert all(map(torch.equal, found, expected))
    assert not any(map(torch.equal, found, start))


def test_compiled_call_refuses_to_drop_a_gradient(device):
    x = random(40, 32, grad=True)
    function = torch.compile(
        lambda x: tilegemm.matmul(x, x.t(), emulate=device == "cpu"), backend="eager"
    )
    with pytest.raises(ValueError, match="requires grad"):
        function(x)

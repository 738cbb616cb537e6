"""`torch.compile(backend="tilegemm")`, against PyTorch's own operators in f64.

Inductor takes seconds for each kernel of its own. So most tests run only our pass, on the graph
that Inductor would get, and then interpret that graph.
"""

import copy
import functools
import logging

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import tilegemm
from support.gradients import assert_agree, assert_near, grouped_reference, here, offsets_of, random
from support.rewritten import Rewritten
from tilegemm.torch import QuantizedLinear

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

BF16, F32, E4M3 = torch.bfloat16, torch.float32, torch.float8_e4m3fn


@pytest.fixture(autouse=True)
def _with_nothing_compiled(caplog):
    torch.compiler.reset()
    caplog.set_level(logging.INFO, "tilegemm")
    yield
    refusals = [own for own in caplog.get_records("call") if own.name == "tilegemm"]
    assert not refusals, "the compiler refused a fused kernel"


def infer(function, *tensors, tolerance=4e-3, **keywords):
    """Checks the results, and returns the rewritten function."""
    rewritten = Rewritten(function, **keywords)
    exact = function(*(own.double() if own.is_floating_point() else own for own in tensors))
    found, plain = rewritten(*tensors), function(*tensors)
    for own, wanted, like in zip(*map(as_tuple, (found, exact, plain)), strict=True):
        assert own.dtype == like.dtype
        assert_near(own, wanted, tolerance)
    return rewritten


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def rms_norm(x, weight):
    """As `transformers` writes it."""
    wide = x.to(torch.promote_types(x.dtype, F32))
    return weight * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def mlp(x, norm, gate, up, down):
    normal = rms_norm(x, norm)
    return x + F.linear(F.silu(F.linear(normal, gate)) * F.linear(normal, up), down)


def mlp_tensors(*rows, **keywords):
    shapes = (*rows, 64), (64,), (96, 64), (96, 64), (64, 96)
    return [random(*shape, dtype=BF16, **keywords) for shape in shapes]


FORMULAS = {
    "arithmetic": lambda y, z: torch.sub(y, z, alpha=2) / (z.abs() + 1) + (1 - y) ** 2 - y**3 / 7,
    "activations": lambda y, z: F.gelu(y) + F.gelu(z * y, approximate="tanh") + y.sigmoid().relu(),
    "powers": lambda y, z: (y.abs() + 1).log().sqrt() + (y / 4).exp() * (y * y + 1).rsqrt() ** 1.5,
    "choices": lambda y, z: (
        torch.where((z > 0) & ~(y <= -9) | (y == 99), y.clamp(-1, 2), y.maximum(z))
        + y.masked_fill(z < -0.25, 0.3) * (z != 0)
    ),
    "angles": lambda y, z: y.sin() * z.cos() + torch.atan2(y, z.abs() + 1) + F.softplus(y),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_pointwise_ops_join_the_product(name):
    def function(x, w, z):
        return FORMULAS[name](x @ w, z)

    tensors = (random(*shape, dtype=F32) for shape in [(2, 20, 32), (32, 48), (2, 20, 48)])
    assert infer(function, *tensors, tolerance=1e-5).graphs == [["_fused"]]


def test_inputs_that_broadcast():
    def function(x, w, bias, column, one, mask, transposed):
        y = torch.addmm(bias, x, w, alpha=0.5, beta=2)
        return torch.where(mask, y * column, one) + transposed.t()

    shapes = (40, 32), (32, 48), (48,), (40, 1), ()
    tensors = *(random(*shape) for shape in shapes), random(40, 48) > 0, random(48, 40)
    assert infer(function, *tensors).graphs == [["_fused"]]


@pytest.mark.parametrize("step", [0, 8])
def test_rows_that_overlap(step):
    def function(signal, w, z):
        x = signal.unfold(0, 32, step)[:40] if step else signal[:32].expand(40, 32)
        return (x @ w).relu() * z.as_strided((40, 48), (step, 1))

    assert infer(function, random(352), random(32, 48), random(360)).graphs == [["_fused"]]


@pytest.mark.parametrize(
    ("epilogue", "ops"),
    [
        # It would double what is written, and the reduction's kernel can do it for nothing.
        (lambda y, z: y.float().amax(-1), ["_plain", "convert_element_type", "amax"]),
        # No kernel repeats a matrix along the batch.
        (lambda y, z: y + z[0], ["_plain", "add"]),
        (lambda y, z: y.transpose(1, 2) * 2, ["_plain", "mul"]),
        (lambda y, z: y * y.amax(), ["_plain", "amax", "mul"]),
        (lambda y, z: torch.div(y * 0 + z, 0.25, rounding_mode="floor"), ["_plain", "mul"]),
    ],
)
def test_what_is_left_to_inductor(epilogue, ops):
    def function(x, w, z):
        return epilogue(x @ w, z).to(x.dtype)

    graph = infer(function, random(2, 20, 32), random(32, 48), random(2, 20, 48)).graphs[0]
    assert graph[: len(ops)] == ops


def test_a_value_that_others_need_is_stored_too():
    def function(x, w):
        y = x @ w
        return y, y.tanh()

    rewritten = infer(function, random(2, 20, 32), random(32, 48))
    assert (rewritten.graphs, rewritten.kernels[0].results) == ([["_fused"]], 2)


@pytest.mark.parametrize("norm", [rms_norm, lambda x, w: F.rms_norm(x, w.shape, w, 1e-6)])
def test_decoding_mlp_takes_two_kernels(norm, monkeypatch):
    monkeypatch.setitem(globals(), "rms_norm", norm)
    rewritten = infer(mlp, *mlp_tensors(2, 3), tolerance=2e-2)
    assert rewritten.graphs == [["_fused", "_fused"]]
    assert rewritten.kernels[0].roles == ["a", "b", "up", "norm_weight"]


@pytest.mark.parametrize(
    "norm",
    [
        lambda x, w: w * x * torch.rsqrt(x.pow(2).mean(0, keepdim=True) + 1e-6),
        lambda x, w: w * (x * torch.rsqrt(x.pow(4).mean(-1, keepdim=True) + 1e-6)),
        lambda x, w: w * (x * torch.rsqrt(x.flip(0).pow(2).mean(-1, keepdim=True) + 1e-6)),
    ],
)
def test_other_norms_stay(norm):
    x, weight, gate, _, _ = mlp_tensors(6)
    rewritten = infer(lambda x, n, w: F.linear(norm(x, n), w), x, weight, gate, tolerance=2e-2)
    assert rewritten.graphs[0][-1] == "_plain"


def test_gate_and_up_in_one_weight():
    def function(x, w, bias):
        gate, up = F.linear(x, w, bias).chunk(2, -1)
        return F.silu(gate) * up

    rewritten = infer(function, random(2, 20, 32), random(96, 32), random(96))
    assert rewritten.graphs == [["_fused"]]


def test_gate_and_up_stay_apart_if_only_one_is_stored():
    def function(x, gate, up):
        y = x @ gate
        return y, y * (x @ up)

    rewritten = infer(function, random(40, 32), random(32, 48), random(32, 48))
    assert rewritten.graphs == [["_plain", "_fused"]]


def test_training_fuses_forward_and_backward():
    rewritten = Rewritten(mlp)
    assert_agree(rewritten, mlp, *mlp_tensors(2, 20, grad=True), tolerance=3e-2)
    forward, _, backward = rewritten.graphs
    assert (forward.count("_fused"), forward.count("_plain")) == (2, 0)
    assert "mm" not in backward
    # The first keeps the gate and the up. After two without gradients, the fifth gives theirs.
    assert [own.results for own in rewritten.kernels[:5]] == [3, 1, 1, 1, 2]


def test_one_graph_serves_every_size():
    def function(x, w):
        return F.linear(x, w) + x

    w = random(64, 64, grad=True)
    torch._dynamo.mark_static(w)
    rewritten = Rewritten(function, dynamic=True)
    assert_agree(rewritten, function, random(2, 12, 64, grad=True), w)
    assert rewritten.kernels[0].shapes[0] == [None, 64]
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_agree(rewritten, function, random(3, 7, 64, grad=True), w)


def test_fp8_mlp_quantises_in_its_epilogue():
    x, up, down = (random(*shape, dtype=E4M3) for shape in [(32, 32), (48, 32), (32, 48)])
    rows, columns = (random(*shape, dtype=F32).abs() + 0.5 for shape in [(32, 1), (1, 48)])
    one = torch.tensor(0.25, device=here())

    def function(x):
        hidden = torch._scaled_mm(x, up.t(), rows, columns, out_dtype=BF16).relu()
        codes = (hidden / one).clamp(-448, 448).to(E4M3)
        return codes, torch._scaled_mm(codes, down.t(), one, one, out_dtype=BF16)

    rewritten = Rewritten(function)
    codes, y = rewritten(x)
    assert rewritten.graphs == [["_fused", "_plain"]]
    assert_near(codes, (x.double() * rows @ (up.double().t() * columns)).relu() * 4, 2**-4)
    assert_near(y, codes.double() @ down.double().t() / 16)


def test_int8_product_takes_its_scales():
    a, b = (torch.randint(-128, 128, (32, 32), dtype=torch.int8, device=here()) for _ in "ab")
    rewritten, scales = Rewritten(lambda s: (torch._int_mm(a, b) * s).half()), random(32, dtype=F32)
    assert_near(rewritten(scales / 64), a.double() @ b.double() * scales / 64)
    assert rewritten.graphs == [["_fused"]]


def test_batches_and_groups_are_plain_products():
    def function(a, b, bias):
        return torch.baddbmm(bias, a, b, alpha=0.5, beta=2), a @ b

    tensors = random(3, 40, 32), random(3, 32, 48), random(48)
    assert infer(function, *tensors).graphs == [["_plain"] * 2]
    a, b, ends = random(40, 32, dtype=BF16), random(3, 32, 48, dtype=BF16), [8, 8, 40]
    rewritten = Rewritten(torch._grouped_mm)
    exact = grouped_reference(a.double(), b.double(), ends)
    assert_near(rewritten(a, b, offsets_of(ends)), exact)
    assert rewritten.graphs == [["_plain"]]


@pytest.mark.parametrize(
    ("format", "keywords"),
    [("int4", {"group_size": 32, "zero_point": True}), ("mxfp4", {}), ("fp8", {})],
)
def test_quantised_layers_are_fused_too(format, keywords):
    x, norm, *dense = mlp_tensors(4)
    weights = [tilegemm.quantize(own, format, **keywords) for own in dense]
    gate, up, down = map(QuantizedLinear, weights)
    rewritten = Rewritten(
        lambda x: x + down(F.silu(gate(normal := rms_norm(x, norm))) * up(normal))
    )
    exact = mlp(x.double(), norm.double(), *(own.dequantize().double() for own in weights))
    assert_near(rewritten(x), exact, 2e-2)
    assert rewritten.graphs == [["_fused", "_fused"]]


def test_casts_round_if_inductor_is_told_to_keep_them():
    def function(x, w):
        y = x @ w
        return y - y.to(BF16).float()

    x, w = random(40, 32, dtype=F32), random(32, 48, dtype=F32)
    with torch._inductor.config.patch(emulate_precision_casts=True):
        error = Rewritten(function)(x, w)
    assert 2**-11 < error.norm() / (x @ w).norm() < 2**-8


def test_inductor_runs_both_operators_and_the_users_pass(tmp_path, launches):
    seen = []
    # With nothing but products, Inductor has no kernel of its own to compile.
    function = torch.compile(
        lambda x, w, v: (x @ w).relu() @ v.t(),
        backend="tilegemm",
        options={"post_grad_custom_pre_pass": seen.append, "target": "sm_80"},
    )
    x, w, v = random(40, 32), random(32, 48), random(24, 48)
    assert_near(function(x, w, v), (x.double() @ w.double()).relu() @ v.double().t())
    assert (len(seen), launches) == (1, ["launch"])
    with pytest.raises(Exception, match=r"missing\.json"):
        torch.compile(torch.mm, backend="tilegemm", options={"tuning": tmp_path / "missing.json"})(
            x, w
        )


def test_a_declined_product_goes_to_pytorch(monkeypatch):
    monkeypatch.setattr(tilegemm._native, "torch_multiply", lambda *_: "a reason")
    with pytest.warns(UserWarning, match="leaves mm to PyTorch: a reason"):
        infer(functools.partial(torch.addmm, beta=2), random(48), random(40, 32), random(32, 48))


@pytest.mark.gpu
def test_one_row_stays_a_product_under_max_autotune(launches):
    function = torch.compile(
        lambda x, w: (x @ w).relu(), backend="tilegemm", mode="max-autotune-no-cudagraphs"
    )
    x, w = random(1, 256), random(256, 512)
    assert_near(function(x, w), (x.double() @ w.double()).relu())
    assert launches == ["launch"]


@pytest.mark.gpu
@pytest.mark.timeout(300)
@pytest.mark.parametrize("keywords", [{"mode": "reduce-overhead"}, {"dynamic": True}], ids=str)
def test_training_a_transformer_layer(keywords):
    stock = nn.TransformerEncoderLayer(64, 2, 128, 0.0, "gelu", batch_first=True, device="cuda")
    model = copy.deepcopy(stock)
    compiled = torch.compile(model, backend="tilegemm", fullgraph=True, **keywords)
    stock.double()
    for step in range(4):  # CUDA graphs warm up, record, and then replay.
        x, grad = (random(2, 24 + 8 * step * ("dynamic" in keywords), 64, dtype=F32) for _ in "xg")
        model.zero_grad(), stock.zero_grad()
        with torch.autocast("cuda", torch.float16):
            y = compiled(x)
        expected = stock(x.double())
        assert_near(y, expected)
        y.backward(grad), expected.backward(grad.double())
        for own, wanted in zip(model.parameters(), stock.parameters(), strict=True):
            assert_near(own.grad, wanted.grad, 1e-2)

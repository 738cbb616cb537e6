"""Mixtures of experts, beside a loop over tokens in f64."""

import functools
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import torch

import tilegemm
import tilegemm.torch
from support import commands
from support.activations import ACTIVATIONS
from support.backends import MAIN_LOOPS
from tilegemm import QuantizedTensor, _kernels, _native, _routing, _torch_ops
from tilegemm._describe import operands_of
from tilegemm._options import Emulation, Options
from tilegemm._product import GATED

pytestmark = pytest.mark.kernel
each_main_loop = pytest.mark.parametrize("target", MAIN_LOOPS)
BF16, F64 = torch.bfloat16, torch.float64
FLOATS = ("x", "gate_up", "down", "expert_weights", "gate_up_bias", "down_bias")


@pytest.fixture(autouse=True)
def _on_poisoned_memory(monkeypatch, torch_on_the_backend):
    """Each new tensor of floats starts as NaN, and one of integers as a row that exists."""

    def poisoned(make):
        def make_poisoned(*arguments, **keywords):
            tensor = make(*arguments, **keywords)
            if tensor.dtype == torch.uint8 or torch._guards.active_fake_mode():
                return tensor
            return tensor.fill_(torch.nan if tensor.is_floating_point() else 1)

        return make_poisoned

    monkeypatch.setattr(torch.Tensor, "new_empty", poisoned(torch.Tensor.new_empty))
    monkeypatch.setattr(torch, "empty_like", poisoned(torch.empty_like))


@pytest.fixture
def moe(device):
    return functools.partial(tilegemm.moe, emulate=device == "cpu")


@pytest.fixture
def block(device):
    """Makes the arguments of `moe`. With `foreign`, some ids are, and their weights are NaN."""

    def make(tokens, top=2, experts=5, width=64, inner=32, dtype=BF16, bias=False, foreign=False):
        def normal(*shape, scale=1.0):
            return (torch.randn(shape, device=device, dtype=F64) * scale).to(dtype)

        # Ids may repeat within a token.
        ids = torch.randint(max(experts, 1), (tokens, top), device=device)
        weights = torch.rand(tokens, top, device=device) + 0.25
        if foreign:
            ids[ids == 1] = 0  # So this expert has no tokens.
            outside = torch.tensor([-1, experts, 2**32, -(2**40)], device=device)
            places = ids.view(-1)[1::3]
            places.copy_(outside.repeat(len(places))[: len(places)])
            weights.view(-1)[1::3] = torch.nan
        given = {
            "x": normal(tokens, width),
            "gate_up": normal(experts, 2 * inner, width, scale=2 * max(width, 1) ** -0.5),
            "down": normal(experts, width, inner, scale=max(inner, 1) ** -0.5),
            "expert_ids": ids,
            "expert_weights": weights.double() if dtype is F64 else weights,
        }
        biases = {"gate_up_bias": normal(experts, 2 * inner), "down_bias": normal(experts, width)}
        return given | biases if bias else given

    return make


@pytest.fixture
def launches(monkeypatch):
    """The name of each launch so far."""
    seen, launch, matmul = [], _kernels.launch, _native.matmul
    monkeypatch.setattr(_kernels, "launch", lambda *a, **k: (seen.append(a[0]), launch(*a, **k)))
    monkeypatch.setattr(_native, "matmul", lambda *a: (seen.append("product"), matmul(*a)))
    return seen


def wide(tensor):
    tensor = tensor.dequantize() if isinstance(tensor, QuantizedTensor) else tensor
    return tensor.detach().double() if tensor.is_floating_point() else tensor


def by_tokens(
    x, gate_up, down, expert_ids, expert_weights, activation, gate_up_bias=None, down_bias=None
):
    results = []
    for token, ids, weights in zip(x, expert_ids.tolist(), expert_weights, strict=True):
        total = torch.zeros_like(token)
        for expert, weight in zip(ids, weights, strict=True):
            if 0 <= expert < len(down):
                sums = gate_up[expert] @ token
                sums = sums if gate_up_bias is None else sums + gate_up_bias[expert]
                own = down[expert] @ ACTIVATIONS[activation](sums)
                total = total + weight * (own if down_bias is None else own + down_bias[expert])
        results.append(total)
    return torch.stack(results) if results else torch.zeros_like(x)


def exact(given, activation="swiglu"):
    return by_tokens(**{name: wide(own) for name, own in given.items()}, activation=activation)


def assert_near(actual, expected, share=2.0**-5):
    """Within a share of each element, and of the typical one that is not zero."""
    assert actual.shape == expected.shape
    typical = (expected.square().sum() / expected.count_nonzero().clamp(min=1)).sqrt().item()
    torch.testing.assert_close(wide(actual), expected.detach(), rtol=share, atol=share * typical)


def quantized(given, format, **keywords):
    stacks = {name: given[name] for name in ("gate_up", "down")}
    return given | {k: tilegemm.quantize(own, format, **keywords) for k, own in stacks.items()}


def in_act_order(weights):
    """Random int4 weights of this shape, in GPTQ's form with groups of 32 that are scattered."""
    (experts, n, k), device = weights.shape, weights.device
    codes = torch.randint(-(2**31), 2**31, (experts, k // 8, n), device=device).int()
    scales = (torch.rand(experts, k // 32, n, device=device) + 0.5).half() / 32
    groups = torch.rand(experts, k, device=device).argsort().int() // 32
    return QuantizedTensor.from_gptq(codes, None, scales, groups, sym=True)


@each_main_loop
@pytest.mark.parametrize("tokens", [1, 37])
@pytest.mark.sanitize
def test_each_main_loop(moe, block, launches, target, tokens):
    given = block(tokens, top=4, bias=True, foreign=True)
    y = moe(**given, target=target)
    assert launches == ["sort_slots"] * (tokens > 1) + ["product", "product", "sum_slots"]
    assert y.dtype == BF16
    assert_near(y, exact(given))


@pytest.mark.parametrize(("top", "is_strided"), [(2, False), (2, True), (1, True)])
@pytest.mark.parametrize("kind", [torch.int32, torch.int64])
def test_few_tokens_are_not_sorted(moe, block, launches, kind, top, is_strided):
    given = block(3, top, experts=24, foreign=True)
    given["expert_ids"] = ids = given["expert_ids"].clamp(-9, 99).to(kind)
    if is_strided:
        given["expert_ids"] = ids.repeat_interleave(2, 1)[:, ::2]
    assert_near(moe(**given), exact(given))
    assert "sort_slots" not in launches


@pytest.mark.parametrize("tokens", [1, 3])
def test_views(moe, block, tokens):
    given = block(tokens, experts=24, bias=True)
    views = {name: own.mT.contiguous().mT for name, own in given.items()}
    # A router that sorts its logits gives such a view.
    views["expert_ids"] = given["expert_ids"].repeat(1, 3)[:, :2]
    assert_near(moe(**views), exact(given))


@each_main_loop
@pytest.mark.parametrize(("tokens", "top"), [(5, 3), (683, 3), (1100, 8)])
@pytest.mark.sanitize
def test_sort_gives_each_slot_a_row_of_its_expert(block, device, target, tokens, top):
    ids = block(tokens, top, experts=3, width=0, foreign=True)["expert_ids"]
    emulation = Emulation() if device == "cpu" else None
    options = Options(target=target, emulation=emulation)
    operands = operands_of({"ids": ids}, device == "cpu")
    _, (ends, of_rows, rows) = _routing.sort(operands.read("ids", ids), 3, operands, options)
    keys = ids.t().flatten()
    is_own = (keys >= 0) & (keys < 3)
    assert ends.tolist() == keys.where(is_own, 3).bincount(minlength=4).cumsum(0).tolist()
    assert (rows[~is_own] == -1).all()
    assert sorted(rows[is_own].tolist()) == [*range(ends[2])]
    assert torch.searchsorted(ends, rows[is_own], right=True).equal(keys[is_own])
    of_slots = torch.arange(tokens, device=device).repeat(top)
    assert of_rows[rows[is_own]].tolist() == of_slots[is_own].tolist()
    assert sorted(of_rows[ends[2] :].tolist()) == sorted(of_slots[~is_own].tolist())


@pytest.mark.parametrize(
    ("dtype", "share"), [(torch.float16, 2.0**-8), (torch.float32, 1e-5), (F64, 1e-13)]
)
def test_other_types_and_odd_sizes(moe, block, dtype, share):
    given = block(19, top=11, experts=3, width=259, inner=21, dtype=dtype, bias=True, foreign=True)
    assert_near(moe(**given, activation="geglu"), exact(given, "geglu"), share)


@pytest.mark.parametrize("empty", ["tokens", "top", "experts", "width", "inner"])
def test_sizes_of_zero(block, empty):
    given = block(**{"tokens": 4, "dtype": F64, "bias": True, empty: 0})
    check_gradients(given, share=1e-12)


def test_no_id_is_ours(moe, block):
    given = block(20, bias=True)
    given["expert_ids"] += 5
    assert moe(**given).count_nonzero() == 0


def test_experts_are_added_in_the_order_of_the_choices(moe, block, device):
    given = block(6, top=3, experts=3, dtype=torch.float32, bias=True)
    given["down"].zero_()
    given["down_bias"][:] = torch.tensor([2.0**30, -(2.0**30), 1], device=device)[:, None]
    given["expert_weights"].fill_(1)
    given["expert_ids"] = torch.tensor([[0, 1, 2], [2, 1, 0]], device=device).repeat(3, 1)
    assert moe(**given)[:, 0].tolist() == [1, 0] * 3


def test_bits_do_not_depend_on_the_order_of_blocks(moe, block):
    given = block(70, top=3)
    assert moe(**given, emulate_seed=1).equal(moe(**given, emulate_seed=2))


@pytest.mark.parametrize("tokens", [1, 9])
@pytest.mark.parametrize(
    ("format", "keywords"),
    [
        ("int4", {"group_size": 32, "zero_point": True}),
        ("int8", {}),
        ("fp8", {"group_size": 128}),
        ("mxfp4", {}),
        ("nvfp4", {}),
    ],
)
def test_quantised_experts(moe, block, tokens, format, keywords):
    given = block(tokens, 3, experts=3, width=256, inner=128, bias=True, foreign=True)
    given = quantized(given, format, **keywords)
    assert_near(moe(**given), exact(given))


def test_plain_fp8_experts(moe, block):
    given = block(9)
    given |= {name: given[name].to(torch.float8_e4m3fn) for name in ("gate_up", "down")}
    assert_near(moe(**given), exact(given))


@pytest.mark.parametrize("tokens", [1, 9])
def test_experts_in_act_order(moe, block, tokens):
    given = block(tokens, 3, experts=3, width=192, inner=64, foreign=True)
    given |= {name: in_act_order(given[name]) for name in ("gate_up", "down")}
    assert "act_order" in repr(given["down"])
    assert_near(moe(**given), exact(given))


@pytest.mark.parametrize("format", [None, "mxfp4"])
def test_gpt_oss_against_transformers(moe, block, device, format):
    models = pytest.importorskip("transformers.models.gpt_oss.modeling_gpt_oss")
    given = block(9, experts=3, width=96, inner=96, bias=True)
    given["x"] *= 3  # Many sums then pass the limit.
    given = quantized(given, format) if format else given
    config = models.GptOssConfig(hidden_size=96, intermediate_size=96, num_local_experts=3)
    theirs = models.GptOssExperts(config).to(device, F64)
    theirs.load_state_dict(
        {f"{name}_proj": wide(given[name]).mT for name in ("gate_up", "down")}
        | {f"{name}_proj_bias": wide(given[f"{name}_bias"]) for name in ("gate_up", "down")}
    )
    expected = theirs(wide(given["x"]), given["expert_ids"], wide(given["expert_weights"]))
    assert_near(moe(**given, activation="swiglu_oai"), expected)


@pytest.mark.parametrize("tokens", [1, 9])
def test_numpy_arrays(block, tokens):
    given = {name: own.cpu() for name, own in block(tokens, width=128, bias=True).items()}
    # The router's weights come in NumPy's own f64.
    arrays = {name: wide(own).numpy() for name, own in given.items()}
    arrays |= {k: arrays[k].astype(ml_dtypes.bfloat16) for k in given if given[k].dtype is BF16}
    arrays["gate_up"] = tilegemm.quantize(arrays["gate_up"], "int4")
    y = tilegemm.moe(**arrays, emulate=True)
    assert y.dtype == ml_dtypes.bfloat16
    given["gate_up"] = arrays["gate_up"].to("cpu")
    assert_near(torch.from_numpy(y.astype(np.float64)), exact(given))


@pytest.mark.parametrize("way", ["tilegemm", "direct", "recorded"])
def test_refusals_name_the_argument(moe, block, way):
    given = block(4, bias=True)
    given["x"].requires_grad_(way == "recorded")
    call = moe if way == "tilegemm" else tilegemm.torch.moe
    x, gate_up, down, ids, weights, gate_up_bias, down_bias = given.values()
    many = {
        "x": x[:1].expand(2**22 + 1, -1),
        "expert_ids": ids[:1].expand(2**22 + 1, -1),
        "expert_weights": weights[:1].expand(2**22 + 1, -1),
    }
    for message, change in [
        ("x has shape (1, 4, 64); expected (T, H)", {"x": x[None]}),
        ("gate_up has shape (5, 63, 64); expected (G, 2I, H)", {"gate_up": gate_up[:, 1:]}),
        ("gate_up has shape (64, 64)", {"gate_up": tilegemm.quantize(gate_up[0], "int8")}),
        ("down has shape (5, 32, 64); expected (5, 64, 32)", {"down": down.mT}),
        ("expert_ids has shape (3, 2); expected (T, top)", {"expert_ids": ids[1:]}),
        ("expert_weights has shape (4, 1); expected (4, 2)", {"expert_weights": weights[:, 1:]}),
        ("gate_up_bias has shape (64,); expected (5, 64)", {"gate_up_bias": gate_up_bias[0]}),
        ("down_bias has shape (4, 64); expected (5, 64)", {"down_bias": down_bias[1:]}),
        ("expert_ids holds f32; expected s32 or s64", {"expert_ids": weights}),
        ("expert_ids has dtype torch.int16; expected int32", {"expert_ids": ids.short()}),
        ("expert_weights holds s64; expected f16 or", {"expert_weights": ids}),
        ("expert_weights is", {"expert_weights": None}),
        ("down h", {"down": down.half()}),
        ("down is a transposed view", {"down": tilegemm.quantize(down.mT, "int8").mT}),
        ("activation is 'relu'; expected a gated one", {"activation": "relu"}),
        ("activation is None", {"activation": None}),
        ("expert_ids has 8388610 elements; expected at most 8388608", many),
    ]:
        with pytest.raises((TypeError, ValueError), match=f"^{re.escape(message)}"):
            call(**given | change)


def gradients(function, given, grad, names, **keywords):
    leaves = {name: given[name].detach().requires_grad_() for name in names}
    y = function(**given | leaves, **keywords)
    if not y.requires_grad:
        return [y, *map(torch.zeros_like, leaves.values())]
    return [y, *torch.autograd.grad(y, [*leaves.values()], grad.to(y), materialize_grads=True)]


def check_gradients(given, function=tilegemm.torch.moe, names=FLOATS, share=2.0**-4, **keywords):
    names = [name for name in names if isinstance(given.get(name), torch.Tensor)]
    keywords.setdefault("activation", "swiglu")
    grad = torch.randn_like(given["x"]).to(BF16)
    ours = gradients(function, given, grad, names, **keywords)
    in_f64 = {name: wide(own) for name, own in given.items()}
    theirs = gradients(by_tokens, in_f64, grad, names, **keywords)
    for actual, expected in zip(ours, theirs, strict=True):
        assert_near(actual, expected, share)
    return ours


@pytest.mark.parametrize("activation", GATED)
@pytest.mark.sanitize
def test_gradients(block, activation):
    given = block(21, 3, width=24, inner=136, dtype=F64, bias=True, foreign=True)
    given["x"] *= 3  # Many sums then pass the limit of swiglu_oai.
    check_gradients(given, activation=activation, share=1e-12)


@pytest.mark.parametrize(("tokens", "width", "inner"), [(1, 64, 32), (37, 64, 32), (7, 35, 19)])
def test_gradients_in_16_bits(block, launches, tokens, width, inner):
    given = block(tokens, 4, width=width, inner=inner, foreign=True)
    check_gradients(given)
    assert launches.count("product") == 2 + 4


def test_gradients_repeat_their_bits_and_keep_their_strides(block):
    given = block(37, 4, bias=True, foreign=True)
    given |= {name: given[name].mT.contiguous().mT for name in FLOATS}
    runs = []
    for _ in range(2):
        torch.manual_seed(1)
        runs.append(check_gradients(given))
    assert all(map(torch.equal, *runs))
    assert [own.stride() for own in runs[0][1:]] == [given[name].stride() for name in FLOATS]


@pytest.mark.parametrize("name", FLOATS)
def test_gradient_of_one_argument(block, name):
    check_gradients(block(37, 4, bias=True), names=[name])


@pytest.mark.parametrize("format", ["int4", "nvfp4", "act-order"])
def test_gradients_beside_quantised_experts(block, format):
    given = block(9, 3, experts=3, width=256, inner=128, bias=True, foreign=True)
    if format == "act-order":
        given |= {name: in_act_order(given[name]) for name in ("gate_up", "down")}
    check_gradients(given if format == "act-order" else quantized(given, format))


def test_second_gradients_are_refused(block):
    given = block(4)
    x = given["x"].requires_grad_()
    (grad,) = torch.autograd.grad(tilegemm.torch.moe(**given).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="_moe_backward"):
        grad.sum().backward()


def test_autocast(block, device):
    def cast(**given):
        with torch.autocast(device, BF16):
            return tilegemm.torch.moe(**given)

    given = block(37, 4, bias=True)
    y, *grads = check_gradients(given | {name: given[name].float() for name in FLOATS}, cast)
    assert (y.dtype, {grad.dtype for grad in grads}) == (BF16, {torch.float32})


@pytest.mark.parametrize("format", [None, "int4"])
def test_compiled_for_any_number_of_tokens(monkeypatch, block, device, format):
    monkeypatch.undo()  # The poison would be traced.
    monkeypatch.setattr(_torch_ops, "device_type", device)
    torch._dynamo.reset()
    compiled = torch.compile(tilegemm.torch.moe, fullgraph=True, dynamic=True, backend="aot_eager")
    for tokens in 9, 37:
        given = block(tokens, 3, experts=4, width=256, inner=128, bias=True)
        given = quantized(given, format) if format else given
        with torch.compiler.set_stance("default" if tokens == 9 else "fail_on_recompile"):
            check_gradients(given, compiled)
    with torch.no_grad():
        assert_near(compiled(**given), exact(given))


@pytest.mark.parametrize("activation", ["geglu", "swiglu_oai"])
def test_small_kernels_do_not_spill(monkeypatch, tmp_path, block, activation):
    sources, compile = {}, _kernels._compile

    def note(kernel, signature, constants, *others):
        sources[kernel, signature, constants] = _kernels.source_of(
            kernel, signature, dict(constants)
        )
        return compile(kernel, signature, constants, *others)

    monkeypatch.setattr(_kernels, "_compile", note)
    monkeypatch.setattr(_native, "launch", lambda *_: None)
    monkeypatch.setattr(_native, "matmul", lambda *_: None)
    given = block(32 if activation == "geglu" else 512, top=8)
    gradients(tilegemm.torch.moe, given, given["x"], ["x"], activation=activation)
    assert {kernel for kernel, *_ in sources} == {"sort_slots", "sum_slots", "gate_gradients"}
    source, ptx = tmp_path / "kernel.mlir", tmp_path / "kernel.ptx"
    for (kernel, *_), text in sources.items():
        source.write_text(text)
        for target in "sm_80", "sm_90a":
            commands.run("gemm-compile", source, "--target", target, "--emit", "ptx", "-o", ptx)
            log = commands.run("ptxas", "-v", f"-arch={target}", ptx, "-o", tmp_path / "k").stderr
            assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", log)) == {"0"}, log
            if kernel == "sum_slots" and len(given["x"]) > 64:
                assert "ld.global.v4" in ptx.read_text()


ON_MOCK = """
import ctypes, types, tilegemm._constants as constants, tilegemm._options as options
gpu, default = types.SimpleNamespace(device=0, stream=0), options.Options()
first, second = (constants.Integers([7, -1, 9]).read(gpu, default) for _ in range(2))
assert first == second
assert (ctypes.c_int32 * 3).from_address(first["address"])[:] == [7, -1, 9]
"""


@pytest.mark.usefixtures("mock_gpu")
def test_a_constant_is_copied_to_the_gpu_once():
    subprocess.run([sys.executable, "-c", ON_MOCK], check=True)


@pytest.mark.gpu
@pytest.mark.parametrize(("tokens", "top"), [(1, 7), (2, 3), (300, 4)])
def test_graph_follows_the_router(block, tokens, top):
    given, graph = block(tokens, top, experts=32, bias=True), torch.cuda.CUDAGraph()
    # Even the first call may be captured, and what it keeps must serve before any replay.
    with torch.cuda.graph(graph):
        y = tilegemm.moe(**given)
    assert_near(tilegemm.moe(**given), exact(given))
    for foreign in False, True:
        for name, own in block(tokens, top, experts=32, bias=True, foreign=foreign).items():
            given[name].copy_(own)
        graph.replay()
        assert_near(y, exact(given))


@pytest.mark.gpu
@pytest.mark.parametrize("tokens", [1, 300])
def test_inductor_with_graphs(monkeypatch, block, tokens):
    monkeypatch.undo()
    compiled = torch.compile(tilegemm.torch.moe, fullgraph=True, mode="reduce-overhead")
    for _ in range(3):
        given = block(tokens, 5, experts=32, bias=True, foreign=True)
        torch.compiler.cudagraph_mark_step_begin()
        check_gradients(given, compiled)
        with torch.no_grad():
            assert_near(compiled(**given), exact(given))

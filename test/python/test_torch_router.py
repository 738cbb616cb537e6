"""The backend's kernel for a router's `topk`, against PyTorch's own operators in f64."""

import math
import re

import pytest
import torch

from support import commands
from support.gradients import assert_near, here, random
from support.rewritten import Rewritten
from tilegemm import _kernels, _native

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

F16, BF16, F32 = torch.float16, torch.bfloat16, torch.float32


@pytest.fixture(autouse=True)
def _with_nothing_compiled():
    torch.compiler.reset()


def greatest(x, top):
    """Of equals, the first comes first."""
    values, indices = x.sort(dim=-1, descending=True, stable=True)
    return values[:, :top], indices[:, :top]


def route(logits, top=8, normalizes=True):
    """As `transformers` writes it for Qwen3 and Mixtral."""
    weights, ids = logits.softmax(-1, dtype=torch.promote_types(logits.dtype, F32)).topk(top)
    if normalizes:
        weights /= weights.sum(-1, keepdim=True)
    return weights.to(logits.dtype), ids


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("tokens", "experts", "top", "dtype"),
    [(1, 1, 1, F32), (33, 8, 8, BF16), (17, 60, 4, F16), (5, 128, 8, BF16), (2, 384, 16, F32)],
)
def test_choices_are_exact(tokens, experts, top, dtype):
    x = random(tokens, experts, dtype=dtype)
    rewritten = Rewritten(lambda x: x.topk(top))
    for found, wanted in zip(rewritten(x), greatest(x, top), strict=True):
        torch.testing.assert_close(found, wanted, rtol=0, atol=0)
    assert rewritten.graphs == [["_top_k"]]


def test_ties_infinities_and_nans():
    special = torch.tensor([math.nan, -math.nan, math.inf, -math.inf, 1e-42, -1e-42, 0, -0.0, -2])
    x = special[torch.randint(9, (40, 11), generator=torch.Generator().manual_seed(0))]
    x[0], x[1] = -math.inf, math.nan
    # A view, whose elements are not neighbours.
    found = Rewritten(lambda x: x.t().topk(9, 1))(x.t().contiguous().to(here()))
    for own, wanted in zip(found, greatest(x, 9), strict=True):
        torch.testing.assert_close(own.cpu(), wanted, rtol=0, atol=0, equal_nan=True)


def test_logits_that_a_softmax_makes_equal_are_tied():
    """A backward pass may choose again, from a softmax of Inductor's."""
    logits = torch.tensor([[0.0, -300, -200, -150]], device=here())
    assert Rewritten(lambda x: route(x, 3))(logits)[1].tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("scale", [1e-39, 1e38])
def test_sums_at_the_ends_of_the_range(scale):
    rewritten = Rewritten(lambda x: (v := x.topk(2)[0]) / v.sum(1, True))
    found = rewritten(torch.tensor([[0.5, 1.5, 0.25]], device=here()) * scale)
    torch.testing.assert_close(found.cpu(), torch.tensor([[0.75, 0.25]]))
    assert rewritten.graphs == [["_top_k"]]


@pytest.mark.parametrize("normalizes", [False, True])
@pytest.mark.parametrize(("dtype", "tolerance"), [(BF16, 4e-3), (F32, 1e-6)])
def test_a_whole_router_is_one_kernel(normalizes, dtype, tolerance):
    rewritten = Rewritten(lambda x: route(x, 4, normalizes), dynamic=None)
    for tokens in 3, 20, 37:
        logits = random(tokens, 60, dtype=dtype) * 4 + 100 * (dtype is F32)
        weights, ids = rewritten(logits)
        assert weights.dtype == dtype
        assert_near(weights, route(logits.double(), 4, normalizes)[0], tolerance)
        assert torch.equal(ids, greatest(logits, 4)[1])
    assert rewritten.graphs == [["_top_k"]] * 2


SOFTMAX = ["amax", "sub", "exp", "sum", "div"]


@pytest.mark.parametrize(
    ("function", "ops"),
    [
        (lambda x: [(p := x.softmax(1)), p.topk(2)[0]], [*SOFTMAX, "_top_k"]),
        (lambda x: [x.softmax(0).topk(2)[0]], [*SOFTMAX, "_top_k"]),
        (lambda x: [(v := x.topk(2)[0]), v / v.sum(1, True)], ["_top_k", "sum", "div"]),
        (lambda x: [(v := x.exp().topk(2)[0]) / v.sum(0, True)], ["exp", "_top_k", "sum", "div"]),
        (lambda x: [x.softmax(1).topk(2)[1], x + 1], ["_top_k", "add"]),
        (
            lambda x: [(s := (v := x.topk(2)[0]).sum(1, True)), v / s],
            ["_top_k", "sum", "div"],
        ),
        (
            lambda x: [(d := x - x.amax(1, True)), ((p := d.exp()) / p.sum(1, True)).topk(2)[0]],
            [*SOFTMAX, "_top_k"],
        ),
        (
            lambda x: [((p := (1 - x).exp()) / p.sum(1, True)).topk(2)[0]],
            [*SOFTMAX[1:], "_top_k"],
        ),
        (lambda x: [torch.div(1.0, x).topk(2)[0]], ["div", "_top_k"]),
        (lambda x: [x.topk(2, 0)[0]], ["topk"]),
        (lambda x: [x.topk(2, largest=False)[0]], ["topk"]),
        (lambda x: [x.topk(17)[0]], ["topk"]),
        (lambda x: [x.view(1, -1).topk(2)[0]], ["topk"]),
        (lambda x: [x.double().topk(2)[0]], ["convert_element_type", "topk"]),
    ],
)
def test_what_is_left_to_inductor(function, ops):
    x, rewritten = random(20, 32, dtype=F32), Rewritten(function)
    torch.testing.assert_close(rewritten(x), function(x))
    assert rewritten.graphs == [ops]


def test_gradients_pass_through_the_choices():
    logits, grad = random(20, 32, dtype=F32).requires_grad_(), random(20, 8, dtype=F32)
    rewritten, exact = Rewritten(route), logits.detach().double().requires_grad_()
    rewritten(logits)[0].backward(grad), route(exact)[0].backward(grad.double())
    assert_near(logits.grad, exact.grad, 1e-5)
    assert "_top_k" in rewritten.graphs[0]


def test_inductor_runs_it(launches):
    function = torch.compile(route, backend="tilegemm", dynamic=False)
    for tokens in 32, 0:
        logits = random(tokens, 128, dtype=BF16)
        weights, ids = function(logits)
        torch.testing.assert_close(weights, route(logits)[0])
        assert torch.equal(ids, greatest(logits, 8)[1])
    assert launches[0] == "launch"


@pytest.mark.parametrize("experts", [8, 128, 512])
def test_the_kernel_does_not_spill(monkeypatch, tmp_path, experts):
    source, ptx = tmp_path / "kernel.mlir", tmp_path / "kernel.ptx"

    def write(kernel, signature, constants, *_):
        source.write_text(_kernels.source_of(kernel, signature, dict(constants)))

    monkeypatch.setattr(_kernels, "_compile", write)
    monkeypatch.setattr(_native, "launch", lambda *_: None)
    Rewritten(route)(random(32, experts, dtype=BF16))
    for target in "sm_75", "sm_90a", "sm_120f":
        commands.run("gemm-compile", source, "--target", target, "--emit", "ptx", "-o", ptx)
        log = commands.run("ptxas", "-v", f"-arch={target}", ptx, "-o", tmp_path / "k").stderr
        assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", log)) == {"0"}, log

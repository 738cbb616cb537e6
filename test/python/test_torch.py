"""`tilegemm.torch`, against PyTorch's own operators in f64."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from support.activations import ACTIVATIONS
from support.gradients import (
    ENDS,
    assert_agree,
    assert_near,
    grouped_reference,
    here,
    offsets_of,
    random,
)
from tilegemm import _torch_ops
from tilegemm.torch import Linear, grouped_matmul, linear, matmul, replace_linear

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

GROUPED_SHAPES = [[(40, 32), (3, 32, 48)], [(32, 40), (40, 48)]]


def mlp():
    return nn.Sequential(nn.Linear(32, 48), nn.GELU(), nn.Linear(48, 32, bias=False)).to(here())


@pytest.mark.parametrize(
    "shapes",
    [
        [(40, 32), (32, 48)],
        [(2, 20, 32), (32, 48)],
        [(40, 32), (3, 32, 48)],
        [(2, 1, 40, 32), (3, 32, 48)],
        [(0, 32), (32, 48)],
    ],
    ids=str,
)
def test_matmul(shapes):
    assert_agree(matmul, torch.matmul, *(random(*shape, grad=True) for shape in shapes))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_linear(activation):
    assert_agree(
        lambda *tensors: linear(*tensors, activation=activation),
        lambda *tensors: ACTIVATIONS[activation](F.linear(*tensors)),
        *(random(*shape, grad=True) for shape in [(2, 20, 32), (48, 32), (48,)]),
    )


@pytest.mark.parametrize(
    "view", [lambda x: x[0, 0], lambda x: x[:, -1], lambda x: x.transpose(0, 1), lambda x: x[:0]]
)
def test_linear_of_a_view(view):
    assert_agree(
        lambda x, w: linear(view(x), w),
        lambda x, w: F.linear(view(x), w),
        *(random(*shape, grad=True) for shape in [(2, 20, 32), (48, 32)]),
    )


@pytest.mark.parametrize("shapes", GROUPED_SHAPES, ids=str)
def test_grouped_matmul(shapes):
    assert_agree(
        lambda a, b: grouped_matmul(a, b, offsets_of(ENDS)),
        grouped_reference,
        *(random(*shape, grad=True) for shape in shapes),
    )


def test_offsets_of_64_bits():
    assert_agree(
        lambda a, b: grouped_matmul(a, b, offsets_of(ENDS).long()),
        grouped_reference,
        *(random(*shape, grad=True) for shape in GROUPED_SHAPES[0]),
    )


def test_second_derivative():
    def gradient(function):
        def of(x, w):
            return torch.autograd.grad(function(x, w).sum(), x, create_graph=True)[0]

        return torch.enable_grad()(of)

    assert_agree(
        gradient(lambda x, w: linear(x, w, activation="swiglu")),
        gradient(lambda x, w: ACTIVATIONS["swiglu"](F.linear(x, w))),
        *(random(*shape, grad=True) for shape in [(40, 32), (48, 32)]),
        tolerance=1e-2,
    )


@pytest.mark.parametrize(
    ("name", "shapes", "others"),
    [
        ("matmul", [(40, 32), (3, 32, 48)], []),
        ("linear", [(2, 20, 32), (48, 32), (48,)], ["swiglu"]),
        ("linear", [(40, 32), (48, 32)], [None, "relu"]),
        *(("grouped_matmul", shapes, [ENDS]) for shapes in GROUPED_SHAPES),
    ],
)
def test_opcheck(name, shapes, others):
    tensors = [random(*shape, grad=True) for shape in shapes]
    others = [offsets_of(other) if other is ENDS else other for other in others]
    operator = getattr(torch.ops.tilegemm, name).default
    results = torch.library.opcheck(operator, (*tensors, *others), atol=1e-2, rtol=1e-2)
    assert set(results.values()) == {"SUCCESS"}


def test_one_compiled_graph_serves_every_size():
    def ours(x, w, bias, experts, square, offsets):
        hidden = linear(x, w, bias, activation="gelu")
        return matmul(grouped_matmul(hidden, experts, offsets), square)

    def theirs(x, w, bias, experts, square):
        return grouped_reference(F.gelu(F.linear(x, w, bias)), experts) @ square

    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager")
    weights = [random(*shape, grad=True) for shape in [(48, 32), (48,), (3, 48, 32), (32, 48)]]

    def check(rows):
        x = random(rows, 32, grad=True)
        assert_agree(lambda *tensors: compiled(*tensors, offsets_of(ENDS)), theirs, x, *weights)

    check(40)
    with torch.compiler.set_stance("fail_on_recompile"):
        check(56)


@pytest.mark.gpu
def test_inductor_with_cuda_graphs():
    # With no other operator, Inductor has no Triton kernel to spend seconds on.
    stock = nn.Sequential(nn.Linear(32, 48), nn.Linear(48, 32)).to(here(), torch.float16)
    model = replace_linear(copy.deepcopy(stock))
    options = {"triton.cudagraphs": True, "triton.cudagraph_or_error": True, "compile_threads": 1}
    compiled = torch.compile(model, fullgraph=True, options=options)
    stock.double()
    with torch.no_grad():
        for _ in range(4):  # It warms up, records, and then replays.
            x = random(2, 20, 32)
            assert_near(compiled(x), stock(x.double()))


@pytest.mark.parametrize("compiles", [False, True])
def test_autocast(compiles):
    stock, x = mlp(), random(2, 20, 32, dtype=torch.float32)
    model = replace_linear(copy.deepcopy(stock))
    run = torch.compile(model, fullgraph=True, backend="aot_eager") if compiles else model
    with torch.autocast(here(), torch.float16):
        y = run(x)
        with torch.no_grad():
            assert run(x).dtype == y.dtype == torch.float16
    expected = stock.double()(x.double())
    assert_near(y, expected)
    y.sum().backward()
    expected.sum().backward()
    for own, wanted in zip(model.parameters(), stock.parameters(), strict=True):
        assert own.grad.dtype == torch.float32
        assert_near(own.grad, wanted.grad)


def test_f32_follows_pytorchs_precision():
    # tf32 has 10 bits after the point.
    x = torch.full((64, 64), 1 + 2**-12, device=here())
    identity = torch.eye(64, device=here())
    assert linear(x, identity).equal(x)
    torch.set_float32_matmul_precision("high")
    try:
        assert (linear(x, identity) == 1).all()
        assert (matmul(x, identity) == 1).all()
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.gpu
def test_graph_of_a_training_step_follows_its_inputs():
    x, w, offsets = random(40, 32), random(3, 32, 48, grad=True), offsets_of(ENDS)

    def step(multiply, x, w, ends):
        y = multiply(x, w, ends)
        return y.detach(), *torch.autograd.grad(y, w, y.detach())

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step(grouped_matmul, x, w, offsets)
    with torch.cuda.graph(graph, stream=stream):
        results = step(grouped_matmul, x, w, offsets)
    for ends in [1, 20, 40], ENDS:
        x.copy_(random(40, 32))
        offsets.copy_(offsets_of(ends))
        graph.replay()
        expected = step(grouped_reference, x.double(), w.detach().double().requires_grad_(), ends)
        for found, wanted in zip(results, expected, strict=True):
            assert_near(found, wanted)


def test_replace_linear_keeps_all_but_the_class():
    class Own(nn.Linear):
        pass

    model = mlp().append(Own(32, 32, device=here())).half()
    reference, parameters, calls = copy.deepcopy(model).double(), list(model.parameters()), []
    model[0].register_forward_hook(lambda *_: calls.append(1))
    with pytest.warns(UserWarning, match="leaves 25% of the model's matrices to PyTorch, in Own;"):
        assert replace_linear(model) is model
    assert [type(layer) for layer in model] == [Linear, nn.GELU, Linear, Own]
    assert all(x is y for x, y in zip(model.parameters(), parameters, strict=True))
    assert model.state_dict().keys() == reference.state_dict().keys()
    x = random(40, 32)
    assert_near(model[:3](x), reference[:3](x.double()))
    assert calls == [1]


def test_only_unobserved_calls_skip_the_dispatcher(monkeypatch):
    from torch.fx.experimental.proxy_tensor import make_fx

    layer, x = Linear(32, 48, device=here(), dtype=torch.float16), random(40, 32)
    with torch.no_grad():
        assert "tilegemm.linear" in make_fx(layer)(x).code
        assert "tilegemm.linear" in torch.export.export(layer, (x,)).graph_module.code
        batch = random(2, 40, 32)
        expected = F.linear(batch.double(), layer.weight.double(), layer.bias.double())
        assert_near(torch.vmap(layer)(batch), expected)
        assert_near(torch.fx.symbolic_trace(layer)(batch), expected)
        monkeypatch.setattr("tilegemm._torch_ops.linear", None)
        assert_near(layer(batch), expected)


def test_meta_tensors_give_a_shape():
    assert Linear(32, 48, device="meta")(torch.empty(5, 32, device="meta")).shape == (5, 48)


def test_host_tensors_are_refused(monkeypatch):
    monkeypatch.setattr(_torch_ops, "device_type", "cuda")
    with pytest.raises(ValueError, match="input is in host memory"):
        linear(torch.ones(40, 32), torch.ones(48, 32))


def test_arguments_that_are_refused():
    x, w = random(40, 32), random(48, 32)
    refused = [
        (lambda: linear(x, w.float()), TypeError, "weight has dtype torch.float32; expected"),
        (lambda: linear(x.char(), w.char()), TypeError, "input has dtype torch.int8; expected"),
        (lambda: linear(x, w.mT), ValueError, r"weight has shape \(32, 48\); expected"),
        (lambda: linear(x, w, x[0]), ValueError, r"bias has shape \(32,\); expected \(48,\)"),
        (lambda: linear(x, w, activation="tanh"), ValueError, "activation is 'tanh'; expected"),
        (lambda: linear(x, w[:3], activation="swiglu"), ValueError, "expected an even count"),
        (lambda: matmul(x, [1.0]), TypeError, "b is a list; expected a torch.Tensor"),
        (lambda: matmul(x, w.mT.to_sparse()), TypeError, "b is sparse or nested"),
        (lambda: matmul(x, w), ValueError, "expected two matrices"),
        (lambda: grouped_matmul(x, w.mT, offsets_of([9]).short()), TypeError, "offsets has dtype"),
        (lambda: torch.func.jvp(matmul, (x, w.mT), (x, w.mT)), NotImplementedError, "a has a tang"),
    ]
    for call, error, message in refused:
        with pytest.raises(error, match=message):
            call()

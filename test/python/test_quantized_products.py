"""Products with a `QuantizedTensor`, against those of the checkpoint's values in f64."""

import pickle

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F

import tilegemm
from support import checkpoints
from support.checkpoints import KINDS
from tilegemm._inspect import Inspector

pytestmark = pytest.mark.kernel

F16, BF16 = torch.float16, torch.bfloat16
TARGETS = ["sm_75", "sm_86", "sm_90a"]
# One group is empty, and the last 3 of 24 rows are in none.
ENDS = [5, 5, 21]


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture
def run(device):
    """Calls `matmul` or `grouped_matmul` on the backend, into a poisoned result of f32."""

    def call(a, b, offsets=None, **keywords):
        rows = a.shape[:1] if offsets is not None else (a @ a.new_zeros(b.shape)).shape[:-1]
        width = b.shape[-1] // (2 if keywords.get("activation") == "swiglu" else 1)
        out = torch.full((*rows, width), torch.nan, device=device)
        keywords = {"out": out, "emulate": device == "cpu"} | keywords
        if offsets is None:
            return tilegemm.matmul(a, b, **keywords)
        return tilegemm.grouped_matmul(a, b, torch.tensor(offsets, device=device), **keywords)

    return call


@pytest.fixture
def normal(device):
    return lambda *shape, dtype=F16: torch.randn(shape).to(device, dtype)


def values_of(layer, device):
    return torch.from_numpy(layer.values).to(device, torch.float64)


def grouped(a, b):
    rows = [a[start:end] @ own for start, end, own in zip([0, *ENDS], ENDS, b, strict=False)]
    return F.pad(torch.cat(rows), (0, 0, 0, len(a) - ENDS[-1]))


def assert_product(found, a, b, multiply=torch.matmul):
    """Each weight is rounded twice to the type of `a`. Those errors add up as a random walk."""
    exact, spread = multiply(a.double(), b), multiply(a.double() ** 2, b**2).sqrt()
    assert found.shape == exact.shape
    assert ((found - exact).abs() <= 3 * torch.finfo(a.dtype).eps * spread).all()


@pytest.mark.parametrize("dtype", [F16, BF16], ids=str)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", KINDS)
def test_dense(kind, target, dtype, run, normal, device):
    layer, x = KINDS[kind]((136, 288)), normal(5, 288, dtype=dtype)
    assert_product(run(x, layer.load(device).t(), target=target), x, values_of(layer, device).T)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        ("gptq-act-order", F16),
        ("compressed-8-bit-channel", BF16),
        ("fp8-block", F16),
        ("mxfp4", BF16),
        ("nvfp4", F16),
    ],
    ids=str,
)
def test_groups(kind, target, dtype, run, normal, device):
    layer, x = KINDS[kind]((3, 40, 160)), normal(24, 160, dtype=dtype)
    found = run(x, layer.load(device).mT, ENDS, target=target)
    assert_product(found, x, values_of(layer, device).mT, grouped)


@pytest.mark.parametrize(
    ("layer", "rows"),
    [
        pytest.param(checkpoints.compressed_tensors((13, 45)), 3, marks=pytest.mark.sanitize),
        pytest.param(checkpoints.fp8((131, 135), "block"), 70, marks=pytest.mark.sanitize),
        (checkpoints.gptq((8, 7392), 128), 1),
        (checkpoints.mxfp4((9, 2880)), 2),
        (checkpoints.nvfp4((1, 48)), 1),
        (checkpoints.awq((8, 64)), 0),
        (checkpoints.compressed_tensors((0, 64)), 2),
        (checkpoints.compressed_tensors((8, 0)), 2),
    ],
    ids=lambda each: str(each.values.shape) if hasattr(each, "values") else each,
)
def test_odd_sizes(layer, rows, run, normal, device):
    weights, values = layer.load(device), values_of(layer, device)
    x, y = normal(rows, weights.shape[1]), normal(rows, weights.shape[0])
    assert_product(run(x, weights.t()), x, values.T)
    assert_product(run(y, weights), y, values)


@pytest.mark.parametrize("kind", ["gptq-act-order", "nvfp4"])
def test_batches(kind, run, normal, device):
    layer = KINDS[kind]((3, 16, 128))
    weights, values = layer.load(device).mT, values_of(layer, device).mT
    for x in normal(3, 4, 128), normal(4, 128), normal(2, 1, 4, 128):
        assert_product(run(x, weights), x, values)
    assert_product(run(x, weights[1]), x, values[1])


def test_a_list_of_several_kinds(normal, device):
    layers = [
        checkpoints.gptq((16, 128), act_order=True),
        checkpoints.nvfp4((8, 48)),
        checkpoints.gptq((24, 64)),
        checkpoints.gptq((8, 72)),
    ]
    weights, values = (
        [each.load(device) for each in layers],
        [values_of(each, device) for each in layers],
    )
    for b, exact in ([w.t() for w in weights], [v.T for v in values]), (weights, values):
        a = [normal(2 + i, own.shape[0]) for i, own in enumerate(b)]
        results = tilegemm.grouped_matmul(a, b, out_dtype="f32", emulate=device == "cpu")
        for case in zip(results, a, exact, strict=True):
            assert_product(*case)


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param("gptq-act-order", marks=pytest.mark.sanitize),
        "gptq-channel",
        "fp8-block",
        "mxfp4",
        "nvfp4",
    ],
)
def test_summing_over_n(kind, run, normal, device):
    layer, y = KINDS[kind]((3, 40, 288)), normal(24, 40)
    weights, values = layer.load(device), values_of(layer, device)
    assert_product(run(y, weights[2]), y, values[2])
    assert_product(run(y, weights, ENDS), y, values, grouped)


def test_summing_over_n_with_wide_groups(run, normal, device):
    layer, y = checkpoints.gptq((8, 640), 256), normal(3, 8, dtype=BF16)
    assert_product(run(y, layer.load(device)), y, values_of(layer, device))


@pytest.mark.parametrize("kind", ["awq", "nvfp4"])
def test_epilogues(kind, run, normal, device):
    layer, x = KINDS[kind]((48, 128)), normal(7, 128)
    weights, sums = layer.load(device).t(), x.double() @ values_of(layer, device).T
    bias, of_rows, old = normal(48), normal(7, 1, dtype=torch.float32), normal(7, 48)

    def assert_near(found, expected):
        assert (found - expected).norm() <= 2e-3 * expected.norm()

    gate, up = (sums + bias).chunk(2, -1)
    assert_near(run(x, weights, bias=bias, activation="swiglu"), F.silu(gate) * up)
    keywords = {"alpha": 0.5, "beta": 2.0, "scale_a": of_rows, "scale_b": 3, "activation": "gelu"}
    expected = F.gelu(1.5 * of_rows * sums + 2 * old)
    assert_near(run(x, weights, out=old, **keywords), expected)


@pytest.mark.parametrize(
    ("make", "size", "input_size"),
    [
        (lambda size: checkpoints.compressed_tensors((16, 128), size=size), 2.0**-24, 2.0**12),
        (lambda size: checkpoints.compressed_tensors((16, 128), size=size), 2.0**20, 2.0**-12),
        (lambda size: checkpoints.compressed_tensors((16, 128), dtype="f2", size=size), 1e5, 1e-3),
        (lambda size: checkpoints.fp8((16, 256), "block", size=size), 2.0**-16, 2.0**8),
        (lambda size: checkpoints.fp8((16, 256), "block", size=size), 2.0**18, 2.0**-12),
        (lambda size: checkpoints.mxfp4((16, 128), exponents=(size - 3, size)), -28, 2.0**13),
        (lambda size: checkpoints.mxfp4((16, 128), exponents=(size - 3, size)), 20, 2.0**-13),
        (lambda size: checkpoints.nvfp4((16, 128), size=size), 2.0**-20, 2.0**12),
        (lambda size: checkpoints.nvfp4((16, 128), size=size), 2.0**18, 2.0**-12),
    ],
)
def test_weights_that_f16_cannot_hold(make, size, input_size, run, normal, device):
    layer = make(size)
    weights, values = layer.load(device), values_of(layer, device)
    x, y = (normal(4, width) * input_size for width in weights.shape[::-1])
    assert_product(run(x, weights.t()), x, values.T)
    assert_product(run(y, weights), y, values)


def test_the_same_bits_at_each_run(backend, run, normal, device):
    weights, x = checkpoints.awq((64, 1024)).load(device).t(), normal(4, 1024)
    first = run(x, weights, config="split_k=4")
    for seed in range(1, backend.repeats):
        assert run(x, weights, config="split_k=4", emulate_seed=seed).equal(first)


def test_both_types_multiply_by_the_same_scales(run, normal, device):
    weight = torch.randint(-1, 2, (16, 256), device=device) * normal(16, 1, dtype=torch.float32)
    # Only the code 1 is sure to give a product that both types hold.
    weight[:, ::128] = 7 * weight.abs().amax(1, keepdim=True)
    weights = tilegemm.quantize(weight, "int4").t()
    x = torch.eye(256, device=device)[1:9]
    for dtype in F16, BF16:
        assert run(x.to(dtype), weights).equal(weights.dequantize()[1:9])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_numpy(dtype):
    layer, rng = KINDS["gptq-act-order"]((3, 16, 128)), np.random.default_rng(0)
    weights, ends = layer.load(), np.array(ENDS)
    for b, values in (weights.mT, layer.values.swapaxes(1, 2)), (weights, layer.values):
        a = rng.standard_normal((24, b.shape[1])).astype(dtype)
        found = tilegemm.grouped_matmul(a, b, ends, emulate=True)
        assert found.dtype == dtype
        exact = grouped(torch.from_numpy(a.astype("f8")), torch.from_numpy(values).double()).numpy()
        assert np.linalg.norm(found - exact) <= ml_dtypes.finfo(dtype).eps * np.linalg.norm(exact)


def test_the_emulator_takes_no_mix_of_frameworks():
    weights = checkpoints.awq((8, 64)).load().t()
    with pytest.raises(TypeError, match=r"a is a torch\.Tensor, but b was made from a numpy"):
        tilegemm.matmul(torch.ones(4, 64, dtype=F16), weights, emulate=True)


def test_inspection(run, normal, device):
    layer, x = KINDS["gptq-act-order"]((256, 1024)), normal(4, 1024)
    weights = layer.load(device).t()
    inspector = Inspector(x, weights, out=normal(4, 256), emulate=device == "cpu")
    assert "load_b=packed" in inspector.pick()
    assert len(pickle.dumps(inspector.loader())) < 2000
    assert_product(run(x, weights, config=inspector.pick()), x, values_of(layer, device).T)


@pytest.mark.gpu
def test_own_workspace_in_a_graph(run, normal):
    layer, x = KINDS["gptq-act-order"]((256, 1024)), normal(4, 1024)
    weights, keywords = layer.load("cuda").t(), {"config": "schedule=split_k,split_k=4"}
    size = tilegemm.workspace_bytes(x, weights, out_dtype="f32", **keywords)
    assert size > 0
    keywords["workspace"] = torch.zeros(size, dtype=torch.uint8, device="cuda")
    out, graph = run(x, weights, **keywords), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tilegemm.matmul(x, weights, out=out, **keywords)
    x.copy_(normal(4, 1024))
    graph.replay()
    assert_product(out, x, values_of(layer, "cuda").T)


@pytest.mark.gpu
def test_weights_on_the_host_are_refused(normal):
    for where in None, "cpu":
        with pytest.raises(ValueError, match="b is in host memory"):
            tilegemm.matmul(normal(4, 64), checkpoints.awq((8, 64)).load(where).t())


@pytest.mark.parametrize("kind", ["awq", "gptq-act-order"])
def test_arguments_that_are_refused(kind, normal, device):
    stack, x = KINDS[kind]((3, 16, 128)).load(device), normal(4, 128)
    w, ends = stack[0], torch.tensor([2, 4], device=device)
    dense, groups = tilegemm.matmul, tilegemm.grouped_matmul
    refused = [
        (dense, (x.float(), w.t()), {}, TypeError, "a holds f32; expected f16 or bf16"),
        (dense, (x[:, :16].float(), w), {}, TypeError, "a holds f32; expected f16 or bf16"),
        (dense, (w, x.t()), {}, TypeError, "a is quantised, which only b may be"),
        (dense, (x, w.t()), {"scale_b": x[0, :16]}, TypeError, "scale_b is a tensor, but b"),
        (dense, (x, w), {}, ValueError, r"a has shape \(4, 128\) and b has shape \(16, 128\)"),
        (dense, (x[:, 1:], w.t()), {}, ValueError, r"a has shape \(4, 127\)"),
        (dense, (normal(2, 4, 128), stack.mT), {}, ValueError, "batch dimensions"),
        (groups, (x, stack.mT, ends), {}, ValueError, r"offsets has shape \(2,\)"),
        (groups, (x, w.t(), ends), {}, ValueError, "with offsets, expected a stack"),
        (groups, (x, stack.mT), {}, TypeError, "two tensors and their offsets"),
        (groups, ([x], w.t()), {}, TypeError, "a is a list, but b is one QuantizedTensor"),
        (groups, ([x, x], [x.t(), w.t()]), {}, TypeError, r"b\[0\] is a torch.Tensor"),
        (groups, ([x, x], [w.t(), w]), {}, ValueError, r"b\[0\] and b\[1\] is transposed"),
        (groups, ([x], [w.t(), w.t()]), {}, ValueError, "b has 2 matrices; expected 1"),
        (groups, ([w], [x]), {}, TypeError, r"a\[0\] is quantised"),
    ]
    for function, arguments, keywords, error, message in refused:
        with pytest.raises(error, match=message):
            function(*arguments, emulate=device == "cpu", **keywords)


@pytest.mark.kernel
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("atom", ["mma", "wgmma", "vector_mma"])
def test_each_nvfp4_code_is_exact_with_each_scale(torch, device, matmul, dtype, atom):
    """The kernel works with 1/128 of each weight, which must lose none of the least."""
    magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], dtype=torch.float64)
    scales = torch.arange(128).clamp(max=126).to(torch.uint8).view(torch.float8_e4m3fn)[:, None]
    pairs = torch.tensor([2 * i | (2 * i + 1) << 4 for i in range(8)], dtype=torch.uint8)
    w = tilegemm.QuantizedTensor.from_nvfp4(
        pairs.repeat(128, 8).to(device), scales.repeat(1, 8).to(device), 1.0
    )
    x = torch.eye(16, 128, dtype=getattr(torch, dtype), device=device)
    y = matmul(x, w.t(), out_dtype="f32", config=f"atom={atom}")
    assert (
        y.cpu().double().equal(torch.cat([magnitudes, -magnitudes])[:, None] * scales.double().t())
    )

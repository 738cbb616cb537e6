"""`tilegemm.torch.enable`. Without a GPU it serves PyTorch's operators for CPU tensors."""

import copy
import subprocess
import sys
import threading
import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import tilegemm.torch
from support.gradients import assert_near, here, offsets_of, random
from tilegemm.torch import enable

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

E4M3, F32 = torch.float8_e4m3fn, torch.float32


@pytest.fixture(autouse=True)
def _disabled_afterwards():
    yield
    tilegemm.torch.disable()


def served(name, function, *arguments, **keywords):
    with enable() as scope:
        result = function(*arguments, **keywords)
    assert scope.report() == tilegemm.torch.Report({name: 1}, {})
    return result


def poison(*shape, dtype=torch.float16):
    return torch.full(shape, torch.nan, dtype=dtype, device=here())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, F32, torch.float64], ids=str)
def test_mm(dtype):
    a, b = random(40, 32, dtype=dtype), random(48, 32, dtype=dtype).t()
    result = served("mm", torch.mm, a, b)
    assert (result.dtype, result.stride()) == (dtype, (48, 1))
    assert_near(result, a.double() @ b.double(), 4 * torch.finfo(dtype).eps)


@pytest.mark.parametrize(("name", "batch"), [("mm", ()), ("bmm", (3,))])
def test_out(name, batch):
    a, b, out = random(*batch, 40, 32), random(*batch, 32, 48), poison(*batch, 48, 40).mT
    assert served(name, getattr(torch, name), a, b, out=out) is out
    assert_near(out, a.double() @ b.double())


@pytest.mark.parametrize(("m", "n", "k"), [(0, 48, 32), (40, 0, 32), (40, 48, 0)])
def test_empty_sizes(m, n, k):
    a, b, bias = random(m, k), random(k, n), random(n)
    for name, arguments in ("mm", (a, b)), ("addmm", (bias, a, b)):
        found, expected = served(name, getattr(torch, name), *arguments), a @ b
        assert found.stride() == expected.stride()
        assert found.equal(expected + bias * (name == "addmm"))


@pytest.mark.parametrize(
    ("name", "addend", "factors"),
    [
        ("addmm", (48,), {}),
        ("addmm", (), {"alpha": 2}),
        ("addmm", (40, 1), {"beta": 0.5, "alpha": -1.5}),
        ("baddbmm", (3, 1, 48), {}),
        ("baddbmm", (40, 48), {"beta": 2}),
    ],
)
def test_addends(name, addend, factors):
    batch = (3,) * (name == "baddbmm")
    tensors = random(*addend), random(*batch, 40, 32), random(*batch, 32, 48)
    function = getattr(torch, name)
    expected = function(*(each.double() for each in tensors), **factors)
    assert_near(served(name, function, *tensors, **factors), expected)
    out = poison(*expected.shape)
    served(name, function, *tensors, **factors, out=out)
    assert_near(out, expected)
    total = tensors[0].expand(expected.shape).clone()
    served(name, getattr(total, f"{name}_"), *tensors[1:], **factors)
    assert_near(total, expected)


def test_beta_of_zero_ignores_the_addend():
    a, b = random(40, 32), random(32, 48)
    assert_near(served("addmm", torch.addmm, poison(48), a, b, beta=0), a.double() @ b.double())


def test_int_mm():
    a, b = (torch.randint(-128, 128, (32, 32), dtype=torch.int8, device=here()) for _ in "ab")
    assert served("_int_mm", torch._int_mm, a, b).equal((a.double() @ b.double()).int())


@pytest.mark.parametrize("shapes", [[(), (1,)], [(32, 1), (1, 128)], [(32, 2), (2, 1)]], ids=str)
def test_scaled_mm(shapes):
    a, b, bias = random(32, 256, dtype=E4M3), random(128, 256, dtype=E4M3).t(), random(128)
    of_a, of_b = (random(*shape, dtype=F32).abs() + 0.5 for shape in shapes)
    keywords = {"bias": bias, "out_dtype": torch.float16}
    result = served("_scaled_mm", torch._scaled_mm, a, b, of_a, of_b, **keywords)
    if shapes[0] == (32, 2):
        of_a, of_b = of_a.repeat_interleave(128, 1), of_b.repeat_interleave(128, 0)
    assert_near(result, (a.double() * of_a) @ (b.double() * of_b) + bias)


@pytest.mark.parametrize(
    "shapes",
    [
        [(40, 32), (3, 32, 48)],
        [(32, 40), (40, 48)],
        [(3, 48, 32), (32, 40)],
        [(3, 48, 32), (3, 32, 40)],
    ],
    ids=str,
)
def test_grouped_mm(shapes):
    a, b = (random(*shape, dtype=torch.bfloat16) for shape in shapes)
    offsets = None if a.dim() == b.dim() == 3 else offsets_of([8, 8, 40])
    on_host = None if offsets is None else offsets.cpu()
    expected = torch._grouped_mm(a.float().cpu(), b.float().cpu(), on_host).to(here())
    assert_near(served("_grouped_mm", torch._grouped_mm, a, b, offsets), expected.double())


def test_grouped_mm_pads_its_rows_as_pytorch_does():
    a, b = random(40, 32, dtype=torch.bfloat16), random(3, 20, 32, dtype=torch.bfloat16).mT
    arguments = a, b, offsets_of([8, 8, 40])
    expected = torch._grouped_mm(*(each.cpu() for each in arguments))
    assert served("_grouped_mm", torch._grouped_mm, *arguments).stride() == expected.stride()


def test_f32_follows_pytorchs_precision():
    # tf32 has 10 bits after the point.
    x, identity = torch.full((64, 64), 1 + 2**-12, device=here()), torch.eye(64, device=here())
    with enable():
        assert (x @ identity).equal(x)
        torch.set_float32_matmul_precision("high")
        try:
            assert (x @ identity == 1).all()
            assert (F.linear(x, identity, x[0] * 0) == 1).all()
            torch.backends.cuda.matmul.fp32_precision = "ieee"
            assert (x @ identity).equal(x)
        finally:
            torch.set_float32_matmul_precision("highest")


def test_what_no_kernel_takes_goes_to_pytorch():
    z, x = torch.randn(8, 8, dtype=torch.complex64, device=here()), random(32, 32, dtype=E4M3)
    one = torch.ones((), device=here())

    def calls():
        yield z @ z
        yield torch.addmm(z, z, z, alpha=1j)
        yield torch.mm(x.half(), x.half(), out=poison(0))
        yield torch._scaled_mm(x, x.t(), one, one, None, one * 2, E4M3, True).float()

    expected = list(calls())
    with enable() as scope:
        assert all(map(torch.equal, calls(), expected))
    assert scope.report().declined == {
        ("mm", "no kernel takes this dtype"): 1,
        ("addmm", "alpha is not a real number"): 1,
        ("mm", "out has to be resized"): 1,
        ("_scaled_mm", "it has a scale_result"): 1,
    }
    assert "1  left to PyTorch: out has to be resized" in str(scope.report())


def test_errors_are_pytorchs_own_and_leak_nothing():
    a, b = random(40, 32), random(32, 48)
    mistakes = [
        lambda a: torch.mm(a, a),
        lambda a: torch.mm(a, b.float()),
        lambda a: torch.mm(a, b, out=poison(40, 48, dtype=F32)),
        lambda a: torch.mm(a[None], b),
        lambda a: torch.bmm(a[None], b.expand(2, 32, 48)),
        lambda a: torch.addmm(a[0], a, b),
        lambda a: torch.addmm(b[0].float(), a, b),
        lambda a: b[:1].clone().addmm_(a, b),
        lambda a: torch._int_mm(a, b),
        lambda a: torch._grouped_mm(a, b[None], offsets_of([8, 40])),
    ]

    def errors():
        for mistake in mistakes:
            with pytest.raises((RuntimeError, ValueError, IndexError)) as error:
                mistake(a)
            yield error.type, str(error.value)

    expected = list(errors())
    with enable() as scope:
        assert list(errors()) == expected
    assert not scope.report().served
    assert a._use_count() == 1


def test_tensors_are_freed():
    a, b = random(40, 32), random(32, 48)
    with enable():
        results = [a @ b, torch.addmm(b[0], a, b), torch.mm(a, b, out=poison(40, 48))]
    references = [weakref.ref(each.untyped_storage()) for each in (a, b, *results)]
    del a, b, results
    assert [each() for each in references] == [None] * 5


def test_training_with_autocast():
    stock = nn.Sequential(nn.Linear(32, 48), nn.GELU(), nn.Linear(48, 32, bias=False)).to(here())
    model, x = copy.deepcopy(stock), random(2, 20, 32, dtype=F32)
    with enable() as scope:
        with torch.autocast(here(), torch.float16):
            y = model(x)
        y.square().sum().backward()
    assert scope.report() == tilegemm.torch.Report({"addmm": 1, "mm": 4}, {})
    stock.double()(x.double()).square().sum().backward()
    for own, wanted in zip(model.parameters(), stock.parameters(), strict=True):
        assert_near(own.grad, wanted.grad)


def test_dtensor(one_rank):
    from torch.distributed.tensor import DTensor, Shard

    a, b = random(40, 32), random(32, 48)
    sharded = (DTensor.from_local(each, one_rank, [Shard(i)]) for i, each in [(1, a), (0, b)])
    assert_near(served("mm", torch.mm, *sharded).full_tensor(), a.double() @ b.double())


def test_no_python_runs_in_a_call():
    a, b, frames = random(40, 32), random(32, 48), []
    with enable() as scope:
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
        torch.addmm(b[0], a, b), torch.mm(a, b)
        sys.setprofile(None)
    assert scope.report().served == {"addmm": 1, "mm": 1}
    assert not frames


def test_scopes_nest_and_cover_all_threads():
    a, b = random(40, 32), random(32, 48)
    before = tilegemm.torch.report().served.get("mm", 0)
    outer = enable()
    with enable(target="sm_80") as inner:
        thread = threading.Thread(target=torch.mm, args=(a, b))
        thread.start()
        thread.join()
    torch.mm(a, b)
    tilegemm.torch.disable()
    torch.mm(a, b), torch.addmm(b[0], a, b)
    assert (inner.report().served, outer.report().served) == ({"mm": 1}, {"mm": 2})
    assert tilegemm.torch.report().served["mm"] == before + 2


def test_options_reach_the_engine():
    a, b = random(40, 32), random(32, 48)
    with enable():
        torch.mm(a, b)
        before = tilegemm._native.compiled_kernels()
        with enable(sm_count=7):
            torch.mm(a, b)
    assert tilegemm._native.compiled_kernels() == before + 1


def test_bad_options_are_refused_at_once(tmp_path):
    with pytest.raises(ValueError, match=r"missing\.json"):
        enable(tuning=tmp_path / "missing.json")
    with pytest.raises(ValueError, match="sm_1"):
        enable(target="sm_1")
    assert not tilegemm.torch.is_enabled()


def test_cuda_kernels_are_replaced_in_silence_and_restored():
    names = "mm mm.out mm.dtype mm.dtype_out bmm bmm.out bmm.dtype bmm.dtype_out _int_mm"
    names += " _int_mm.out _scaled_mm _scaled_mm.out _grouped_mm addmm addmm_ baddbmm.dtype"
    script = f"""
import torch, tilegemm.torch
def tables():
    return [torch._C._dispatch_dump("aten::" + name) for name in {names.split()}]
before = tables()
with tilegemm.torch.enable():
    assert all("CUDA (inactive)" in table for table in tables())
assert tables() == before
# The process may also end while they are in place.
tilegemm.torch.enable()
"""
    if not torch.backends.cuda.is_built():
        pytest.skip("needs a build of PyTorch for CUDA")
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")


@pytest.mark.gpu
def test_wider_results():
    a, b, bias = random(3, 40, 32), random(3, 32, 48), random(48)
    exact = a.double() @ b.double()
    assert_near(served("bmm", torch.bmm, a, b, F32), exact, 1e-6)
    assert_near(served("mm", torch.mm, a[0], b[0], F32), exact[0], 1e-6)
    assert_near(served("addmm", torch.addmm, bias, a[0], b[0], F32), exact[0] + bias, 1e-6)


@pytest.mark.gpu
def test_graph_on_a_side_stream_with_scratch_memory():
    # So long a K is split, which needs a workspace.
    a, b, graph = random(16, 16384), random(16384, 64), torch.cuda.CUDAGraph()
    with enable() as scope, torch.cuda.graph(graph):
        results = a @ b, torch.addmm(b[0], a, b)
    assert not scope.report().declined
    a.copy_(random(16, 16384))
    graph.replay()
    assert_near(results[0], a.double() @ b.double())
    assert_near(results[1], a.double() @ b.double() + b[0])


@pytest.mark.gpu
def test_running_out_of_memory_raises_pytorchs_error():
    column = random(2**20, 8)
    with enable():
        with pytest.raises(torch.OutOfMemoryError):
            column @ column.t()
        with pytest.raises(torch.OutOfMemoryError):
            torch.addmm(column[0, :1], column, column.t())

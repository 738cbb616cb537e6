"""With batch_invariant, a row's bits depend neither on the other rows nor on their number."""

import json

import numpy as np
import pytest
import torch

import tilegemm
import tilegemm.torch
from support import commands
from support.backends import MAIN_LOOPS

pytestmark = pytest.mark.usefixtures("torch_on_the_backend")

BF16, E4M3 = torch.bfloat16, torch.float8_e4m3fn


@pytest.fixture
def rows(device):
    """The counts of rows, the most last. The emulator takes one from each region of sizes."""
    if device == "cpu":
        return 1, 5, 40, 260
    return *range(1, 513), 513, 777, 1024, 1537, 2048, 4095, 4096, 9000


@pytest.fixture
def sizes(device):
    """N and K. Without the keyword, few rows would split this K."""
    return (32, 1024) if device == "cpu" else (1024, 4096)


@pytest.fixture
def normal(device):
    return lambda *shape, dtype=BF16: torch.randn(shape, device=device).to(dtype)


def differing(multiply, rows):
    """The counts whose rows, taken from the end, have other bits than they have among all."""
    most = rows[-1]
    whole = multiply(slice(0, most))
    assert whole.float().isfinite().all()
    assert whole.float().std() > 0
    return [m for m in rows[:-1] if not multiply(slice(most - m, most)).equal(whole[most - m :])]


@pytest.mark.kernel
def test_without_it_the_bits_depend_on_the_count_of_rows(matmul, normal, rows, sizes):
    n, k = sizes
    x, w = normal(rows[-1], k), normal(n, k)
    assert differing(lambda own: matmul(x[own], w.t(), out_dtype="f32"), rows)


@pytest.mark.kernel
@pytest.mark.parametrize("target", [*MAIN_LOOPS, "sm_100f"])
def test_dense(matmul, normal, rows, sizes, target):
    n, k = sizes
    x, w = normal(rows[-1], k, dtype=torch.float16), normal(n, k, dtype=torch.float16)
    keywords = {"out_dtype": "f32", "target": target, "batch_invariant": True}
    assert not differing(lambda own: matmul(x[own], w.t(), **keywords), rows)
    exact = x.double() @ w.double().t()
    torch.testing.assert_close(matmul(x, w.t(), **keywords).double(), exact, rtol=0, atol=0.01)


@pytest.mark.kernel
@pytest.mark.parametrize(
    "kind", ["unaligned", "tf32", "fp8", "fp8_blocks", "bf16_by_fp8", "int4", "nvfp4", "layer"]
)
def test_each_kind_of_product(matmul, normal, rows, sizes, kind):
    (n, k), most = sizes, rows[-1]
    x, w = normal(most, k), normal(n, k)
    keywords, of_rows = {"out_dtype": "f32", "batch_invariant": True}, {}
    if kind == "unaligned":
        x, w = x[:, 1:], w[1:, 1:]
    elif kind == "tf32":
        # Only one row of a transposed A can be copied by TMA, and half of these are ties.
        x = normal(k, most, dtype=torch.float32).view(torch.int32) & ~0xFFF
        x, w, keywords["tf32"] = x.view(torch.float32).t(), w.float(), True
    elif kind in ("fp8", "fp8_blocks"):
        x, w, blocks = x.to(E4M3), w.to(E4M3), k // 128 if kind == "fp8_blocks" else 1
        of_rows["scale_a"] = normal(most, blocks, dtype=torch.float32)
        keywords["scale_b"] = normal(blocks, -(-n // 128) if blocks > 1 else n, dtype=torch.float32)
    elif kind == "bf16_by_fp8":
        w = w.to(E4M3)
    elif kind == "layer":
        keywords |= {"rms_norm": (normal(k), 1e-6), "bias": normal(n), "activation": "swiglu"}
        of_rows["residual"] = normal(most, n // 2)
    else:
        w = tilegemm.quantize(w, kind)

    def multiply(own):
        a = x[own].contiguous() if kind == "tf32" and own.start == most - 1 else x[own]
        return matmul(a, w.t(), **keywords, **{name: v[own] for name, v in of_rows.items()})

    assert not differing(multiply, rows)


@pytest.mark.kernel
def test_a_group_has_the_bits_of_the_same_rows_alone(
    matmul, grouped_matmul, normal, device, rows, sizes
):
    n, k = sizes
    x, w = normal(rows[-1], k), normal(3, n, k)
    keywords = {"out_dtype": "f32", "batch_invariant": True}
    alone = matmul(x, w[1].t(), **keywords)
    for m in rows[:-1]:
        offsets = torch.tensor([m // 3, m, m], device=device)
        assert grouped_matmul(x[:m], w.mT, offsets, **keywords)[m // 3 :].equal(alone[m // 3 : m])


@pytest.mark.kernel
@pytest.mark.parametrize("weights", ["bf16", "mxfp4"])
def test_moe(normal, device, rows, weights):
    experts, hidden, inner = (16, 512, 32) if device == "cpu" else (32, 2048, 768)
    rows = (1, 2, 70) if device == "cpu" else rows
    stacks = normal(experts, 2 * inner, hidden) / 16, normal(experts, hidden, inner)
    if weights != "bf16":
        stacks = [tilegemm.quantize(own, weights) for own in stacks]
    x = normal(rows[-1], hidden)
    factors, ids = normal(rows[-1], experts, dtype=torch.float32).topk(2)

    def multiply(own):
        return tilegemm.torch.moe(x[own], *stacks, ids[own], factors[own], batch_invariant=True)

    assert not differing(multiply, rows)
    keywords = {"batch_invariant": True, "emulate": device == "cpu"}
    assert tilegemm.moe(x[:2], *stacks, ids[:2], factors[:2], **keywords).equal(multiply(slice(2)))


@pytest.mark.kernel
def test_enable_makes_pytorchs_layers_and_ours_invariant(normal, device, rows, sizes):
    n, k = 5 * sizes[0], sizes[1] // 4
    x, plain = normal(rows[-1], k, dtype=torch.float32), torch.nn.Linear(k, n, device=device)
    ours = tilegemm.torch.replace_linear(torch.nn.Linear(k, n, device=device))
    with torch.no_grad():
        assert differing(lambda own: ours(x[own]), rows)
        with tilegemm.torch.enable(batch_invariant=True):
            assert not differing(lambda own: plain(x[own]), rows)
            assert not differing(lambda own: tilegemm.torch.linear(x[own], ours.weight), rows)
            # The last token of each sequence, which is contiguous only if there is one.
            ours, sequences = ours.bfloat16(), normal(3, 2, k)
            assert ours(sequences[:1, -1:]).equal(ours(sequences[:, -1:])[:1])
        ours, linear = ours.float(), tilegemm.torch.linear
        assert not differing(lambda own: linear(x[own], ours.weight, batch_invariant=True), rows)


@pytest.mark.parametrize("gpu_name", ["t4", "a100", "l4", "h100"])
@pytest.mark.parametrize("dtype", ["f16", "e4m3"])
def test_every_m_has_one_atom_one_orientation_and_all_of_k(gpu_name, dtype):
    def order(m):
        plan = tilegemm.plan(m, 96, 8192, dtype=dtype, target=gpu_name, batch_invariant=True)
        is_whole = plan["schedule"] in ("data_parallel", "persistent", "ping_pong")
        # fp8's instructions sum each step apart.
        return plan["atom"], plan["swap"], is_whole, plan["atom"].endswith("32") and plan["tile"][2]

    ((_, _, is_whole, _),) = {order(m) for m in (1, 2, 8, 9, 64, 300, 4096, 100_000)}
    assert is_whole


@pytest.mark.parametrize(
    "config", ["split_k=2", "schedule=stream_k", "swap=1", "atom=mma", "tile=64x64x64"]
)
def test_pin_of_another_order_is_refused(config):
    with pytest.raises(ValueError, match="another order than batch_invariant"):
        tilegemm.plan(8, 64, 512, dtype="e4m3", target="h100", config=config, batch_invariant=True)


def test_a_fused_norm_is_refused():
    flags = "--shape", "4x64x512", "--dtype", "bf16", "--with", "norm", "--batch-invariant"
    assert "normalise A first" in commands.attempt("gemm-compile", *flags).stderr


@pytest.mark.usefixtures("mock_gpu")
def test_it_is_tuned_apart(tmp_path):
    flags = "--shape", "8x64x4096", "--tune", "--tune-count", 1, "--tuning", tmp_path / "tuned"
    commands.run("gemm-run", *flags)
    commands.run("gemm-run", *flags, "--batch-invariant")
    entries = json.loads((tmp_path / "tuned").read_text())["entries"]
    assert [entry.get("features") for entry in entries] == [None, "batch_invariant"]


@pytest.mark.kernel
def test_the_backend_takes_it_from_enable_and_not_from_its_cache(normal, rows, sizes):
    n, k = 5 * sizes[0], sizes[1] // 4
    x, w = (normal(own, k, dtype=torch.float32) for own in (rows[-1], n))

    def differing_when_compiled():
        torch.compiler.reset()
        compiled = torch.compile(lambda x: x @ w.t(), backend="tilegemm", dynamic=True)
        return differing(lambda own: compiled(x[own]), rows)

    assert differing_when_compiled()
    with tilegemm.torch.enable(batch_invariant=True):
        assert not differing_when_compiled()


def test_tuned_config_of_another_order_is_passed_over(tmp_path):
    x, w = np.zeros((8, 512), np.float16), np.zeros((64, 512), np.float16)
    traits = {"type": "f16", "major": "row_major", "align_bits": 128, "extent_bits": 128}
    entry = {"shape": "8x64x512", "a": traits, "b": traits | {"major": "column_major"}}
    entry |= {"c": traits, "accumulator": "f32", "arch": "sm_90a", "sm_count": 132}
    entry |= {"config": "tile=64x64x64,split_k=2", "measured_us": 1}
    (path := tmp_path / "tuned.json").write_text(json.dumps({"version": 1, "entries": [entry]}))
    assert tilegemm.explain(x, w.T, tuning=path)["split_k"] == 2
    assert tilegemm.explain(x, w.T, tuning=path, batch_invariant=True)["split_k"] == 1


def test_the_tools_take_it():
    flags = "--shape", "4x64x8192", "--dtype", "f16", "--target", "h100", "--emit", "plan"
    assert '"kind": "gevm"' in commands.run("gemm-compile", *flags).stdout
    assert '"kind": "mma"' in commands.run("gemm-compile", *flags, "--batch-invariant").stdout

"""One kernel serves calls that split K into different numbers of parts."""

import pytest
import torch

import tilegemm
from tilegemm import _native

pytestmark = pytest.mark.kernel

SHAPES = [(24, n, k) for n in (128, 384) for k in (384, 640, 896, 1536, 2816, 4096)]


def small_integers(device, *shape):
    return torch.randint(-3, 4, shape, device=device).half()


@pytest.mark.sanitize
@pytest.mark.parametrize("weights", ["f16", "int4"])
@pytest.mark.parametrize("schedule", ["cluster_split_k", "split_k"])
def test_each_number_of_parts_is_exact(matmul, backend, device, schedule, weights):
    if not backend.runs("sm_90a"):
        pytest.skip("needs clusters")
    torch.manual_seed(0)
    keywords = {"target": "sm_90a", "config": f"atom=wgmma,schedule={schedule}"}
    before, configs = _native.compiled_kernels(), set()
    for m, n, k in SHAPES:
        a, w = small_integers(device, m, k), small_integers(device, n, k)
        b = w
        if weights == "int4":
            # Each group's scale is then one.
            w[:, ::32] = 7
            b = tilegemm.quantize(w, "int4")
            assert b.dequantize().equal(w)
        out = torch.full((m, n), torch.nan, device=device)
        matmul(a, b.t(), out=out, **keywords)
        assert out.double().equal(a.double() @ w.double().t()), (m, n, k)
        configs.add(tilegemm.explain(a, b.t(), out=out, **keywords)["config"])
    assert _native.compiled_kernels() - before < len(configs)

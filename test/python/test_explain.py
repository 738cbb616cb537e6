"""`explain` tells what a call runs, and `tune` changes that."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import tilegemm
from support import commands
from tilegemm import _native


def arrays(m, n, k):
    return np.zeros((m, k), np.float16), np.zeros((n, k), np.float16).T


def test_it_has_the_keys_of_a_plan_and_prints_the_reasons():
    before = _native.compiled_kernels()
    explained = tilegemm.explain(*arrays(601, 4096, 4096), target="h100")
    assert _native.compiled_kernels() == before
    plan = tilegemm.plan(601, 4096, 4096, dtype="f16", layout="nt", target="h100")
    assert explained.keys() == plan.keys() | {"chosen_by", "kernel"}
    assert explained["chosen_by"] == "family"
    rows = [explained, *explained["runners_up"]]
    assert plan["config"] in [row["config"] for row in rows[:2]]
    assert f"Chosen: {explained['config']}\nIt is the fastest of the kernels" in str(explained)
    tile = "x".join(map(str, explained["tile"]))
    assert explained["kernel"] == f"tilegemm_mma_f16_f16_f16_{tile}_{explained['schedule']}"


@pytest.mark.kernel
@pytest.mark.parametrize("shape", [(3, 40, 512), (70, 33, 96), (1, 300, 64)], ids=str)
def test_its_config_is_that_of_the_kernel_that_runs(matmul, device, shape):
    m, n, k = shape
    a, b = (torch.randn(size, device=device).half() for size in [(m, k), (k, n)])
    explained = tilegemm.explain(a, b, out_dtype="f32")
    usual = matmul(a, b, out_dtype="f32")
    assert matmul(a, b, out_dtype="f32", config=explained["config"]).equal(usual)
    assert tilegemm.explain(a, b, config=explained["config"])["chosen_by"] == "config"


def test_it_takes_every_kind_of_call_and_writes_nothing():
    x, w = np.ones((40, 256), np.float16), np.ones((3, 64, 256), np.float16)
    out = np.full((40, 32), np.nan, np.float16)
    keywords = {"activation": "swiglu", "rms_norm": (x[0], 1e-6), "out": out}
    gated = tilegemm.explain(x, tilegemm.quantize(w[0], "int4").t(), **keywords)
    assert gated["weights"]["group_size"] == 128
    assert gated["kernel"].startswith("tilegemm_gated_")
    assert np.isnan(out).all()
    grouped = tilegemm.explain(x, w.swapaxes(1, 2), np.array([5, 5, 40], np.int32))
    assert grouped["groups"] == {"kind": "m", "count": 3}
    assert tilegemm.explain([x, x], [w[0].T, w[1].T])["groups"]["kind"] == "list"
    # The rehearsal is over.
    assert (tilegemm.matmul(x, w[0].T, emulate=True) == 256).all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tilegemm.explain(*arrays(0, 8, 8)), ValueError, "result is empty"),
        (
            lambda: tilegemm.explain(*arrays(8, 8, 8), config="cluster=4x4"),
            ValueError,
            "cannot work",
        ),
        (lambda: tilegemm.explain(*arrays(8, 8, 8), size=1), TypeError, "size"),
        (lambda: tilegemm.tune(*arrays(8, 8, 8), tuning="t"), ValueError, "tensors on a GPU"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


# The mock's kernels take a microsecond for each block.
TUNE_ON_THE_MOCK = """
import ctypes, json, math, sys, tilegemm
from support.dlpack import ForeignTensor
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxPushCurrent_v2(context)
def tensor(dtype, *shape):
    address = ctypes.c_uint64()
    assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(4 * math.prod(shape))) == 0
    strides = [math.prod(shape[i + 1 :]) for i in range(len(shape))]
    return ForeignTensor(address.value, dtype, shape, strides)
x, w, out = tensor("f16", 512, 1024), tensor("f16", 1024, 512), tensor("f16", 512, 512)
calls = [
    ((x, w), {"out": out}),
    ((x, w), {"out": out, "bias": tensor("f16", 512)}),
    ((x, tensor("f16", 4, 1024, 512), tensor("s32", 4)), {"out": out}),
]
for given, keywords in calls:
    keywords["tuning"] = sys.argv[1]
    # After the first, the engine has read the file already.
    usual = tilegemm.explain(*given, **keywords) if keywords is not calls[0][1] else None
    found = tilegemm.tune(*given, count=3, **keywords)
    print(json.dumps([usual, found, tilegemm.explain(*given, **keywords)]))
"""


@pytest.mark.usefixtures("mock_gpu")
def test_tune_stores_the_fastest_for_that_call_alone(tmp_path):
    path = tmp_path / "tuned.json"
    environment = os.environ | {"PYTHONPATH": str(commands.ROOT / "test/python")}
    command = [sys.executable, "-c", TUNE_ON_THE_MOCK, path]
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    for usual, found, tuned in map(json.loads, lines):
        assert usual is None or usual["chosen_by"] == "family"
        assert (tuned["chosen_by"], tuned["config"]) == ("tuning", found["config"])
        assert found["measured_us"] == min(own["measured_us"] for own in found["candidates"])
        assert usual is None or usual["config"] in [own["config"] for own in found["candidates"]]
    stored = json.loads(path.read_text())
    assert stored["version"] == 2
    features = {entry.get("features") for entry in stored["entries"]}
    assert features == {None, "input=f16:column", "m_groups=4"}


@pytest.mark.gpu
def test_tune_on_the_gpu_keeps_the_tensors(tmp_path):
    x, w = (torch.randint(-1, 2, (n, 1024), device="cuda").bfloat16() for n in (48, 512))
    weights, out = tilegemm.quantize(w, "int4"), torch.ones(48, 512, device="cuda")
    keywords = {"out": out, "beta": 1.0, "tuning": tmp_path / "tuned.json"}
    found = tilegemm.tune(x, weights.t(), count=4, **keywords)
    assert (out == 1).all()
    assert 0.5 < found["measured_us"] < 100
    assert tilegemm.explain(x, weights.t(), **keywords)["config"] == found["config"]
    expected = x.double() @ weights.dequantize().bfloat16().double().t() + 1
    result = tilegemm.matmul(x, weights.t(), **keywords)
    torch.testing.assert_close(result.double(), expected, rtol=0, atol=0.1)


@pytest.mark.gpu
@pytest.mark.alone
def test_a_profiler_shows_the_name():
    a = torch.ones(256, 256, dtype=torch.bfloat16, device="cuda")
    with torch.profiler.profile() as profile:
        tilegemm.matmul(a, a)
        torch.cuda.synchronize()
    assert tilegemm.explain(a, a)["kernel"] in {event.name for event in profile.events()}

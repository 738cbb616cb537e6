"""The planner's choices for named devices. None of this needs a GPU or compiles a kernel."""

import csv
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tilegemm
from tilegemm import _native
from tilegemm._inspect import Inspector


def plan(m, n, k, target, dtype="bf16", **keywords):
    return tilegemm.plan(m, n, k, dtype=dtype, layout="nt", target=target, **keywords)


def is_legal(*arguments, **keywords):
    try:
        plan(*arguments, **keywords)
    except ValueError:
        return False
    return True


def test_groups_of_one_row_are_all_read_and_get_a_plan_of_their_own():
    shapes = (6, 1408), (6, 2048, 1408), (6, 2048)
    x, w, y = (np.empty(shape, np.float16) for shape in shapes)
    ends = np.arange(1, 7, dtype=np.int32)
    call = Inspector(x, w.swapaxes(1, 2), ends, out=y, target="h100", emulate=True)
    best, microseconds = next(iter(call.candidates().items()))
    assert call.pick() == best
    assert microseconds > w.nbytes / 3.35e6


def test_plan_reports_the_pins():
    config = "tile=128x64x32,stages=3,schedule=data_parallel"
    report = plan(256, 4096, 4096, "A10", config=config)
    assert report["target"]["arch"] == "sm_86"
    assert report["target"]["sm_count"] == 72
    assert (report["kind"], report["atom"]) == ("mma", "m16n8k16")
    assert (report["tile"], report["stages"], report["split_k"]) == ([128, 64, 32], 3, 1)
    assert (report["schedule"], report["blocks"]) == ("data_parallel", 2 * 64)
    assert report["shared_bytes"] >= 3 * (128 + 64) * 32 * 2
    assert report["predicted_us"] > 4096 * 4096 * 2 / 600e3


@pytest.mark.parametrize(("device", "arch"), _native.devices())
def test_every_device_has_a_plausible_plan(device, arch):
    report = plan(4096, 4096, 4096, device, "f16")
    kind = "fma" if device.startswith(("gtx", "t1000")) else "mma"
    assert (report["kind"], report["target"]["arch"]) == (kind, arch)
    # A figure in the wrong unit or column lands far outside.
    assert (5 if kind == "mma" else 1) < 2 * 4096**3 / report["predicted_us"] / 1e6 < 10_000


@pytest.mark.parametrize(("arch", "device"), _native.archs())
def test_architecture_is_planned_as_its_typical_device(arch, device):
    own, typical = plan(512, 512, 512, arch), plan(512, 512, 512, device)
    # A device's name stands for the portable architecture, which has fewer plans.
    if arch != typical["target"]["arch"]:
        own = plan(512, 512, 512, arch, config=typical["config"])
        own, typical = ([r["predicted_us"], r["target"]["sm_count"]] for r in (own, typical))
    assert own == typical


@pytest.mark.parametrize(
    ("device", "peak"), [("t4", 0.25), ("a10", 0.49), ("a100", 19.5), ("h100", 67)]
)
def test_f64_is_predicted_near_the_devices_peak(device, peak):
    tflops = 2 * 4096**3 / plan(4096, 4096, 4096, device, "f64")["predicted_us"] / 1e6
    assert peak / 2 < tflops < 1.05 * peak


@pytest.mark.parametrize(
    "config", ["atom=m8n8k4", "tile=64x8x16,warps=8x1", "tile=32x32x8,warps=16"]
)
def test_hoppers_older_f64_atom_can_be_pinned(config):
    assert plan(512, 512, 512, "h100", "f64", config=config)["config"].startswith("atom=m8n8k4")


def test_plan_reports_the_room_for_a_repack():
    def room(config):
        return plan(100, 300, 1001, "h100", config=config)["repacked_bytes"]

    assert room("load_a=repack,load_b=realign") == 100 * 1024 * 2
    assert room("load_a=realign,load_b=repack,swap=1") == 300 * 1024 * 2
    assert room("load_a=direct,load_b=direct") == 0


@pytest.mark.parametrize(
    ("target", "dtype", "atom"),
    [
        ("sm_75", "f16", "m16n8k8"),
        ("sm_75", "bf16", "fma"),
        ("sm_75", "e4m3", "m16n8k8"),
        ("sm_75", "u8", "m8n8k16"),
        ("sm_75", "s4", "m8n8k32"),
        ("sm_80", "f32", "fma"),
        ("sm_80", "tf32", "m16n8k8"),
        ("sm_80", "f64", "m8n8k4"),
        ("sm_86", "e5m2", "m16n8k16"),
        ("sm_86", "u4", "m16n8k64"),
        ("sm_89", "e4m3", "m16n8k32"),
        ("sm_90a", "f64", "m16n8k4"),
        ("sm_100", "f64", "m8n8k4"),
        ("sm_120", "bf16", "m16n8k16"),
    ],
)
def test_atom_selection(target, dtype, atom):
    assert plan(512, 512, 512, target, dtype)["atom"] == atom


@pytest.mark.parametrize("tile_k", [32, 64])
def test_model_ranks_splits_as_measured_on_an_a10(tile_k):
    lines = (Path(__file__).parent / "data/split-k-a10.csv").read_text().splitlines()
    verdicts = {}
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        shape = tuple(int(row[size]) for size in "mnk")
        measured = [float(row[f"ms_{side}"]) for side in "ab"]
        if max(measured) < 1.05 * min(measured):
            continue
        configs = [f"tile={row['tile']}x{tile_k},split_k={row[f'split_{side}']}" for side in "ab"]
        predicted = [plan(*shape, "a10", config=config)["predicted_us"] for config in configs]
        verdicts[shape] = (predicted[0] < predicted[1]) == (measured[0] < measured[1])
    wrong = [shape for shape, right in verdicts.items() if not right]
    assert len(verdicts) > 10
    assert len(wrong) <= 0.2 * len(verdicts), wrong


@pytest.mark.parametrize("tile_k", [32, 64])
def test_a10_is_not_planned_as_an_a100(tile_k):
    assert plan(256, 4096, 4096, "a10", config=f"tile=128x128x{tile_k}")["split_k"] != 3


def test_plan_follows_the_sm_count():
    def blocks(sm_count):
        report = plan(256, 1024, 16384, "sm_86", sm_count=sm_count, config="tile=128x128x32")
        assert report["target"]["sm_count"] == sm_count
        return report["blocks"]

    assert blocks(16) < blocks(64)


@pytest.mark.parametrize("sm_count", [58, 72])
@pytest.mark.parametrize("m", [16, 512, 8192])
def test_sms_are_left_free(sm_count, m):
    assert plan(m, 4096, 4096, "h100", sm_count=sm_count)["blocks"] <= sm_count


@pytest.mark.parametrize("device", ["h100", "h200"])
def test_a_few_idle_sms_cost_little_while_memory_is_the_limit(device):
    """In a model, an H200 takes 31.3 us for the first and 31.1 us for the second."""
    idle, busy = (
        plan(64, 14336, 4096, device, config=f"tile=64x{n}x128,split_k=1,swap=0")
        for n in (128, 112)
    )
    assert (idle["blocks"], busy["blocks"]) == (112, 128)
    assert idle["predicted_us"] == pytest.approx(busy["predicted_us"], rel=0.02)


def test_half_of_the_sms_cannot_keep_fast_memory_busy():
    """An H200 takes 33.5 us for the first, which is 1.08 times the second."""
    idle, busy = (
        plan(64, 14336, 4096, "h200", config=f"tile=64x{n}x128,split_k=1,swap=0,cluster=1")
        for n in (224, 112)
    )
    assert (idle["blocks"], busy["blocks"]) == (64, 128)
    assert 1.05 < idle["predicted_us"] / busy["predicted_us"] < 1.15


@pytest.mark.parametrize(
    ("shape", "layout"), [((1024, 1024, 8192), "tn"), ((1000,) * 3, "nn"), ((16, 4096, 4096), "nn")]
)
def test_no_producer_transposes_tf32(shape, layout):
    best = tilegemm.plan(*shape, dtype="tf32", layout=layout, target="h100")
    across_k = {best["load_b"], best["load_a"] if layout == "tn" else "repack"}
    assert best["atom"] == "m16n8k8" or across_k == {"repack"}


def test_scales_by_blocks_cost_time_in_each_step():
    a, b = np.empty((4096, 2048), ml_dtypes.float8_e4m3fn), np.empty((2048, 7168), np.uint8, "F")
    b, out = b.view(a.dtype), np.empty((4096, 7168), ml_dtypes.bfloat16)

    def time(**scales):
        config = "tile=128x128x128,split_k=1"
        inspector = Inspector(a, b, out=out, emulate=True, target="h100", config=config, **scales)
        return min(inspector.candidates().values())

    blocks = {"scale_a": np.ones((4096, 16), np.float32), "scale_b": np.ones((16, 56), np.float32)}
    assert time(**blocks) > 1.2 * time()


def test_deep_and_tiny_problem_gets_a_small_tile_and_a_split():
    report = plan(64, 16, 8192, "h20", "e4m3")
    assert report["tile"][0] <= 64
    assert report["tile"][1] <= 16
    assert report["split_k"] > 1 or report["schedule"] == "stream_k"


@pytest.mark.parametrize("dtype", ["f16", "s8"])
@pytest.mark.parametrize(
    "shape", [(1, 4096), (4096, 8), (16, 16), (20, 20), (17, 1000), (64, 16), (100, 40)], ids=str
)
def test_tile_is_no_larger_than_the_problem_needs(target, dtype, shape):
    report = plan(*shape, 2048, target, dtype)
    for axis, size in enumerate(shape):
        for smaller in range(size + -size % 8, report["tile"][axis], 8):
            tile = [*report["tile"][:axis], smaller, *report["tile"][axis + 1 :]]
            config = f"atom={report['atom']},tile={'x'.join(map(str, tile))}"
            assert not is_legal(*shape, 2048, target, dtype, config=config), report["tile"]


@pytest.mark.parametrize("device", ["t4", "a10", "h100"])
def test_four_layers_share_at_most_48_kernels_for_every_m(device):
    picks = set()
    for n, k in (4096, 4096), (1024, 14336), (14336, 4096), (6144, 4096):
        x, w, y = (np.empty(shape, np.float16) for shape in [(8192, k), (n, k), (8192, n)])
        for m in {_native.representative_rows(m) for m in range(1, 8193)}:
            config = Inspector(x[:m], w.T, out=y[:m], target=device, emulate=True).pick()
            # The number of parts is the launch's, not the kernel's.
            picks.add(re.sub(r"split_k=\d+", "", config))
    assert 4 < len(picks) <= 48


@pytest.mark.parametrize(
    ("target", "config", "reason"),
    [
        ("sm_86", "cluster=2x1", "sm_86 has no clusters"),
        ("sm_86", "pdl=1", "no programmatic dependent launch"),
        ("h100", "stages=1", "at least 2 stages"),
        ("h100", "cluster=4x4", "at most 8 blocks"),
        ("h100", "schedule=stream_k,split_k=2", "needs a split_k of 1"),
        ("h100", "tile=256x128x128,stages=8", "bytes of shared memory"),
    ],
)
def test_refusal_names_the_rule_that_the_pin_breaks(target, config, reason):
    with pytest.raises(ValueError, match=reason):
        plan(1024, 1024, 1024, target, config=config)


def test_one_sm_fewer_changes_the_prediction_little():
    config = "tile=128x256x64,cluster=1,schedule=persistent"
    fewer, every = (plan(4096, 4096, 4096, "h100", sm_count=n, config=config) for n in (131, 132))
    assert fewer["predicted_us"] == pytest.approx(every["predicted_us"], rel=0.01)


def test_dtype_may_be_a_frameworks():
    assert plan(64, 64, 64, "a100", ml_dtypes.bfloat16) == plan(64, 64, 64, "a100", "bf16")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"m": -1}, ValueError, "m is -1"),
        ({"n": 2**31}, ValueError, "expected 0 to 2147418112"),
        ({"k": "64"}, TypeError, "k is '64'; expected an integer"),
        ({"layout": "rc"}, ValueError, "unknown layout 'rc'; use nn, nt, tn or tt"),
        ({"dtype": "f8"}, ValueError, "dtype is 'f8'; expected one of"),
        ({"dtype": "f32", "b_dtype": "s8"}, TypeError, "cannot multiply f32 by s8"),
        (
            {"config": "cluster=2x1"},
            ValueError,
            "sm_80 has no clusters; cluster=1x1 would be legal",
        ),
    ],
)
def test_bad_argument(arguments, error, message):
    with pytest.raises(error, match=message):
        tilegemm.plan(**{"m": 64, "n": 64, "k": 64, "dtype": "f16", "target": "a100"} | arguments)

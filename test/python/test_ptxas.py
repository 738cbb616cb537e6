"""Our PTX assembles for its own target, so it has no instruction that the target lacks."""

import random
import re

import numpy as np
import pytest

import tilegemm
from support import commands
from support.atoms import each_atom, each_scaled_atom
from support.backends import MAIN_LOOPS
from support.layers import MICROSCALE_BLOCKS
from support.machine_code import overwritten_operands
from support.matrices import INPUT_TYPES, INTEGERS
from tilegemm._weights import Weights


def assemble(folder, target, shape, dtype, layout, config="", flags="", spills=0):
    """Returns the PTX, once ptxas has taken it with no warning, and at most `spills` bytes."""
    ptx = folder / "kernel.ptx"
    problem = ["--shape", shape, "--dtype", dtype, "--layout", layout, "--target", target]
    pins = ["--config", config] if config else []
    commands.run("gemm-compile", *problem, *pins, *flags.split(), "--emit", "ptx", "-o", ptx)
    log = commands.run("ptxas", "-v", f"-arch={target}", ptx, "-o", folder / "kernel.cubin").stderr
    assert max(map(int, re.findall(r"(\d+) bytes (?:stack frame|spill)", log))) <= spills, log
    assert not re.search("warning|performance", log, re.IGNORECASE), log
    text = ptx.read_text()
    assert re.search(rf"^\.target {target}\b", text, re.MULTILINE)
    # The emulator has no registers, and a GPU shows such a race only now and then.
    if re.search(r"wgmma\.mma_async.*}, {", text):
        code = commands.run("nvdisasm", "-c", folder / "kernel.cubin").stdout
        assert not overwritten_operands(code)
    return text


def expected_multiply(target, dtype):
    if dtype == "f32" or (target == "sm_75" and dtype in ("bf16", "tf32", "f64")):
        return "fma.rn"
    if target in ("sm_100f", "sm_100a") and dtype != "f64":
        return "mma.sync" if dtype in INTEGERS and target == "sm_100f" else "tcgen05.mma"
    return "wgmma.mma_async" if target == "sm_90a" and dtype != "f64" else "mma.sync"


@pytest.mark.parametrize("dtype", INPUT_TYPES)
def test_every_type_on_every_target(tmp_path, target, dtype):
    ptx = assemble(tmp_path, target, "4096x4096x4096", dtype, "nt")
    assert expected_multiply(target, dtype) in ptx


@each_atom
def test_every_atom(tmp_path, target, atom):
    flags = f"--b-dtype {atom.b} --acc-dtype {atom.accumulator}"
    ptx = assemble(tmp_path, target, "64x64x256", atom.a, "nt", f"atom={atom.name}", flags)
    # The shape of a tcgen05.mma is in its descriptor.
    name = "tcgen05.mma" if atom.is_tcgen05 else atom.name.replace("N", "[0-9]+")
    assert re.search(rf"\b{name}\.", ptx)


@pytest.mark.parametrize("target", MAIN_LOOPS)
@pytest.mark.parametrize(
    ("shape", "dtype", "layout", "config"),
    [
        ("4096x4096x4096", "f16", "tn", ""),
        ("4096x4096x4096", "s8", "nn", ""),
        ("4095x4095x4095", "f16", "nt", ""),
        ("4096x4096x4096", "s4", "tn", "load_a=repack,load_b=repack"),
        ("16x4096x4096", "f16", "nt", ""),
        ("256x256x16384", "f16", "nt", "schedule=split_k"),
        ("2176x2176x8192", "f16", "nt", "schedule=stream_k"),
    ],
)
def test_other_layouts_and_schedules(tmp_path, target, shape, dtype, layout, config):
    assemble(tmp_path, target, shape, dtype, layout, config)


@pytest.mark.parametrize(
    ("target", "shape", "dtype", "layout", "flags"),
    [
        pytest.param("sm_86", "1536x2560x1280", "s4", "nt", "", id="few-constant-steps"),
        pytest.param("sm_89", "256x9216x256", "s4", "nn", "", id="transposed-nibbles"),
        pytest.param(
            "sm_100", "960x4864x1088", "s4", "nt", "--m-groups 8 --dynamic", id="widened-nibbles"
        ),
        pytest.param("sm_90a", "376x2296x1064", "s4", "tn", "--batch 8", id="producer-transposes"),
        pytest.param("sm_90a", "552x3264x9184", "s4", "nt", "--batch 8", id="producer-widens"),
        pytest.param(
            "sm_75", "256x2304x1536", "e4m3", "tn", "--scales block --dynamic", id="block-scales"
        ),
        pytest.param(
            "sm_90a", "4096x4096x4096", "s8", "nt", "--activation gelu --dynamic", id="f64-epilogue"
        ),
        pytest.param("sm_90a", "8448x4800x1024", "s8", "nt", "--bias row --dynamic", id="s32-bias"),
        pytest.param("sm_120f", "3840x4096x1088", "s8", "nt", "--activation relu", id="s32-relu"),
        pytest.param("sm_120f", "3876x9405x135", "f16", "nt", "--bias row --batch 4", id="odd-n"),
        pytest.param("sm_100f", "4096x4096x4096", "bf16", "nt", "", id="tcgen05"),
        pytest.param(
            "sm_100f", "4096x1536x7168", "tf32", "nt", "--activation swiglu", id="tcgen05-gate"
        ),
        pytest.param(
            "sm_100a", "4096x2880x2048", "bf16", "nt", "--beta 1 --dynamic", id="tcgen05-issuer"
        ),
        pytest.param(
            "sm_100f", "8192x4096x7168", "bf16", "nt", "--batch 4 --dynamic", id="tcgen05-sizes"
        ),
        pytest.param("sm_100f", "8872x673x1528", "tf32", "nt", "--dynamic", id="tcgen05-dynamic"),
        pytest.param(
            "sm_100f", "2560x1056x4096", "tf32", "nn", "--activation gelu", id="tcgen05-map"
        ),
        pytest.param("sm_100a", "8192x10240x2304", "s8", "nt", "--bias row", id="tcgen05-f64"),
        pytest.param(
            "sm_100f",
            "8192x3136x1280",
            "bf16",
            "tn",
            "--m-groups 32 --with a_rows --dynamic",
            id="tcgen05-gather",
        ),
    ],
)
def test_plans_near_the_register_limit(tmp_path, target, shape, dtype, layout, flags):
    assemble(tmp_path, target, shape, dtype, layout, flags=flags)


@pytest.mark.parametrize(
    "weights", ["int4", "int4 --zero-point --group-size 32", "int8", "fp8", "mxfp4", "nvfp4"]
)
@pytest.mark.parametrize(
    ("target", "shape", "dtype"),
    [
        ("sm_75", "16x4096x4096", "f16"),
        ("sm_86", "512x8192x7392", "bf16"),
        ("sm_90a", "8x4096x4096", "f16"),
        ("sm_90a", "16x4096x14336", "f16"),
        ("sm_90a", "4096x5760x2880", "bf16"),
    ],
)
def test_quantised_weights(tmp_path, target, shape, dtype, weights):
    """If ptxas had to wait for each wgmma, it would say so in a note on performance."""
    ptx = assemble(tmp_path, target, shape, dtype, "nt", flags=f"--dynamic --weights {weights}")
    may_stream = int(shape.split("x")[0]) <= 16 and target != "sm_75"
    assert expected_multiply(target, dtype) in ptx or (may_stream and "mma.sync" in ptx)


@pytest.mark.parametrize("rows", [64, 4096])
def test_quantised_experts(tmp_path, target, rows):
    flags = "--dynamic --weights mxfp4 --m-groups 32 --bias column --activation swiglu"
    assemble(tmp_path, target, f"{rows}x5760x2880", "f16", "nt", flags=flags)


@pytest.mark.parametrize(
    ("target", "shape", "dtype", "flags"),
    [
        ("sm_80", "256x4096x14336", "f16", "int4 --zero-point --group-size 32 --bias column"),
        ("sm_89", "4096x28672x4096", "bf16", "int4 --zero-point"),
        (
            "sm_90a",
            "1024x10944x2048",
            "f16",
            "int4 --zero-point --group-size 32 --activation swiglu",
        ),
        ("sm_90a", "256x4096x14336", "bf16", "mxfp4 --m-groups 32 --activation swiglu"),
        ("sm_90a", "256x10944x2048", "bf16", "int4 --m-groups 32 --activation swiglu"),
    ],
)
def test_quantised_plans_near_the_register_limit(tmp_path, target, shape, dtype, flags):
    assemble(tmp_path, target, shape, dtype, "nt", flags=f"--dynamic --weights {flags}")


@pytest.mark.parametrize("activation", ["relu", "swiglu"])
@pytest.mark.parametrize("tile", ["40x256x64", "96x256x64", "16x256x128"])
def test_no_step_writes_the_registers_of_a_wgmma_in_flight(tmp_path, tile, activation):
    flags = f"--dynamic --weights int4 --zero-point --group-size 32 --activation {activation}"
    config = f"tile={tile},warps=1x8,schedule=persistent"
    ptx = assemble(tmp_path, "sm_90a", "256x4096x4096", "f16", "nt", config, flags)
    assert re.search(r"wgmma\.mma_async.*}, {", ptx)


@pytest.mark.parametrize(("pending", "faults"), [(0, []), (1, ["LDS.64 R10, [R0]"])])
def test_such_a_write_is_found(pending, faults):
    lines = [
        "LDS.64 R10, [R0]",
        "HGMMA.64x8x16.F32 R24, R8, gdesc[UR4], R24, gsb0",
        f"WARPGROUP.DEPBAR.LE gsb0, 0x{pending}",
        "@P0 BRA `(.L_x_0)",
    ]
    code = ".L_x_0:\n" + "".join(f"  /*0010*/  {line} ;\n" for line in lines)
    assert overwritten_operands(code) == faults


def unset_int4(n, k):
    codes, scales = np.empty((n, k // 2), np.uint8), np.empty((k // 128, n), np.float16)
    return tilegemm.QuantizedTensor(Weights("int4", "s4", k, 128, codes, scales, None, None, None))


@pytest.mark.parametrize(
    ("weights", "flags", "n", "spills"),
    [
        pytest.param(unset_int4, "--weights int4", 4096, 0, id="int4"),
        pytest.param(lambda n, k: np.empty((n, k), np.float16), "", 4096, 0, id="layers"),
        # The fastest kernel for a vocabulary spills a few addresses while it stores.
        pytest.param(lambda n, k: np.empty((n, k), np.float16), "", 4095, 96, id="odd-n"),
    ],
)
def test_kernels_that_calls_with_many_rows_share(tmp_path, weights, flags, n, spills):
    """A family may hold a plan that is the best for no shape, and so is in no other test."""
    draw, configs = random.Random(0), set()
    for _ in range(400):
        m, k = round(2 ** draw.uniform(7.1, 12)), 512 * draw.randint(2, 24)
        w = weights(n + 512 * draw.randint(-6, 24), k)
        call = np.empty((m, k), np.float16), w.T
        configs.add(tilegemm.explain(*call, target="h100", emulate_limit=2**60)["config"])
    assert len(configs) >= 5
    for config in configs:
        shape = f"4096x{n}x4096"
        assemble(tmp_path, "sm_90a", shape, "f16", "nt", config, f"--dynamic {flags}", spills)


def test_a_plan_that_risks_spills_can_be_pinned():
    config = "--config=tile=128x256x32,warps=2x4"
    flags = "--shape=4096x4096x4096", "--target=sm_75", "--bias=column", "--emit=plan"
    assert "tile=128x256x32" in commands.run("gemm-compile", *flags, config).stdout


@pytest.mark.parametrize("shape", ["2048x14336x4096", "2048x50257x768"])
def test_two_teams(tmp_path, shape):
    assemble(tmp_path, "sm_90a", shape, "bf16", "nt", "schedule=ping_pong")


LIST = "1024x1024x1024,256x4096x512,2048x512x2048"


@pytest.mark.parametrize(
    ("shape", "dtype", "layout", "flags"),
    [
        pytest.param("4096x14336x4096", "bf16", "nt", "--m-groups 8", id="m-groups"),
        pytest.param("1536x2048x8192", "f16", "tn", "--k-groups 32", id="k-groups"),
        pytest.param(LIST, "f16", "nt", "", id="list"),
        pytest.param("4096x4096x4096", "f16", "nt", "--bias column --activation gelu", id="gelu"),
        pytest.param("4096x4096x4096", "f16", "nt", "--alpha 2 --beta 1", id="residual"),
        pytest.param("512x28672x4096", "f16", "nt", "--activation swiglu", id="swiglu"),
        pytest.param("4096x7168x2048", "e4m3", "nt", "--scales block", id="block-scales"),
    ],
)
def test_groups_and_epilogues(tmp_path, target, shape, dtype, layout, flags):
    assemble(tmp_path, target, shape, dtype, layout, flags=f"--dynamic {flags}")


@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize(
    ("shape", "dtype", "flags"),
    [
        ("1024x1024x128", "bf16", "--batch 32"),
        ("256x1536x2048", "bf16", "--m-groups 128 --activation swiglu"),
        ("4096x4096x7168", "e4m3", "--m-groups 32 --scales block"),
        ("4096x4096x4096", "e4m3", "--scales row --fast-accum --out-dtype e4m3"),
        ("4096x4096x4096", "s8", "--scales row --bias column"),
    ],
)
def test_other_layers(tmp_path, target, shape, dtype, flags):
    assemble(tmp_path, target, shape, dtype, "nt", flags=f"--dynamic {flags}")


EXPERTS = "--m-groups 128 --activation swiglu"
GPT_OSS = "--m-groups 32 --weights mxfp4 --bias column --activation swiglu_oai"


@pytest.mark.parametrize("target", ["sm_80", "sm_90a"])
@pytest.mark.parametrize(
    ("shape", "dtype", "flags"),
    [
        ("256x1536x2048", "bf16", f"{EXPERTS} --with a_rows"),
        ("32768x1536x2048", "bf16", f"{EXPERTS} --with a_rows"),
        ("32768x1536x2048", "bf16", f"{EXPERTS} --with a_rows,aux"),
        ("32768x2048x768", "bf16", "--m-groups 128 --bias row --with c_rows"),
        ("8x1536x2048", "bf16", "--m-groups 8 --activation geglu --with a_rows,counts,layers"),
        ("4096x4096x7168", "e4m3", "--m-groups 32 --scales block --with a_rows,c_rows"),
        ("16384x5760x2880", "bf16", f"{GPT_OSS} --with a_rows"),
        ("8192x4096x2048", "bf16", "--weights mxfp4 --with a_rows"),
        ("8192x1536x2048", "bf16", f"{GPT_OSS.replace('mxfp4', 'int4')} --with a_rows"),
        ("16x28672x4096", "bf16", "--activation swiglu --with norm"),
        ("16x6144x4096", "bf16", "--weights int4 --with norm"),
        ("512x6144x4096", "bf16", "--with norm,residual"),
        ("4096x28672x4096", "bf16", "--activation swiglu --with aux"),
        ("4096x16384x4096", "bf16", "--bias column --activation gelu --with aux,residual"),
    ],
)
def test_neighbours(tmp_path, target, shape, dtype, flags):
    assemble(tmp_path, target, shape, dtype, "nt", flags=f"--dynamic {flags}")


@each_scaled_atom
def test_every_scaled_atom(tmp_path, target, atom):
    name = "nvfp4" if atom.scale == "e4m3" else "mxfp8"
    flags = f"--microscaled {name} --b-dtype {atom.b}"
    ptx = assemble(tmp_path, target, "64x64x256", atom.a, "nt", f"atom={atom.name},swap=0", flags)
    if atom.is_tcgen05:
        assert f"block_scale.block{MICROSCALE_BLOCKS[atom.scale]}" in ptx
    else:
        assert re.search(rf"block_scale\S*\.{atom.a}\.{atom.b}\.f32\.u{atom.scale} ", ptx)


@pytest.mark.parametrize("target", ["sm_86", "sm_90a", "sm_100f", "sm_120f"])
@pytest.mark.parametrize(
    ("name", "dtype"), [("mxfp8", "e4m3"), ("mxfp4", "e2m1"), ("nvfp4", "e2m1")]
)
@pytest.mark.parametrize(
    ("shape", "flags"),
    [
        ("4096x4096x4096", ""),
        ("16x14336x4096", "--dynamic"),
        ("4096x5760x2880", "--dynamic --m-groups 32 --bias column --activation swiglu"),
    ],
)
def test_microscales(tmp_path, target, name, dtype, shape, flags):
    ptx = assemble(tmp_path, target, shape, dtype, "nt", flags=f"--microscaled {name} {flags}")
    assert ("block_scale" in ptx) == target.endswith("f")


@pytest.mark.parametrize("target", ["sm_100f", "sm_100a", "sm_120f"])
@pytest.mark.parametrize("flags", ["", "--dynamic --m-groups 32 --activation swiglu"])
def test_tiled_scales(tmp_path, target, flags):
    flags = f"--microscaled nvfp4-tiled {flags}"
    ptx = assemble(tmp_path, target, "8192x4096x4096", "e2m1", "nt", flags=flags)
    # Groups may start within a chunk, so threads copy the scales of their rows.
    assert ("cp.async.ca" in ptx) == (target == "sm_120f" or "groups" in flags)


@pytest.mark.parametrize("target", ["sm_100f", "sm_100a"])
@pytest.mark.parametrize(("dtype", "flags"), [("bf16", ""), ("e2m1", "--microscaled nvfp4")])
def test_pairs_of_blocks(tmp_path, target, dtype, flags):
    ptx = assemble(tmp_path, target, "4096x4096x4096", dtype, "nt", "swap=0,cluster=2x1", flags)
    assert set(re.findall(r"cta_group::(\d)", ptx)) == {"2"}
    # The first block's tensor cores read the stage that the second has filled.
    assert "fence.release.sync_restrict::shared::cta.cluster" in ptx
    assert "mbarrier.try_wait.parity.acquire.cluster" in ptx


@pytest.mark.parametrize("target", ["sm_120f", "sm_120a"])
def test_tma_names_only_the_blocks_own_memory(tmp_path, target):
    """For a copy to shared::cluster, ptxas calls a routine of the driver, which takes gigabytes."""
    ptx = assemble(tmp_path, target, "4096x4096x4096", "bf16", "nt", "main_loop=warp_specialized")
    assert "cp.async.bulk.tensor.2d.shared::cta.global" in ptx
    assert "shared::cluster" not in ptx


@pytest.mark.parametrize(
    ("target", "shape", "dtype", "layout", "flags"),
    [
        ("sm_100f", "3308x9152x96", "s8", "nt", "--alpha 2 --beta 1"),
        ("sm_100f", "973x2528x160", "s8", "tt", "--alpha 2 --beta 1 --dynamic"),
        ("sm_120f", "5732x2871x167", "bf16", "nt", "--batch 4"),
        ("sm_120f", "11x535x2549", "s8", "nt", "--scales row --dynamic"),
        ("sm_120f", "7x47x240", "s8", "tn", "--m-groups 8 --dynamic"),
        ("sm_120f", "8x41x4519", "s8", "tn", "--batch 4 --dynamic"),
        ("sm_100a", "3394x256x9120", "tf32", "tt", "--bias column --dynamic"),
        ("sm_100a", "5x497x48", "f32", "nn", "--with residual --dynamic"),
        ("sm_120f", "5584x5808x96", "e4m3", "tt", "--alpha 2 --beta 1 --dynamic"),
        ("sm_100f", "5536x6144x20", "f32", "nt", "--bias column --dynamic"),
        ("sm_120f", "2592x615x16", "f32", "tt", "--batch 4 --alpha 2 --beta 1"),
        ("sm_100", "10368x1696x37", "bf16", "nn", "--bias column"),
        ("sm_120a", "11136x8480x10512", "f64", "tn", "--bias column --dynamic"),
        ("sm_120a", "3632x5657x3568", "e5m2", "nt", "--with residual"),
        ("sm_120f", "414x2256x1008", "e4m3", "nt", "--scales block --batch 4 --dynamic"),
        ("sm_120a", "11522x6x1", "s8", "tt", "--batch 4 --dynamic"),
        ("sm_120a", "11522x7x1", "s8", "tt", "--dynamic"),
        ("sm_120a", "6x16x16", "f32", "nt", "--dynamic"),
        ("sm_100a", "16x6x964", "e4m3", "tn", ""),
        ("sm_120a", "128x7x6767", "e5m2", "tn", "--m-groups 8 --dynamic"),
        ("sm_120f", "1675x8x208", "u8", "tt", "--batch 4"),
        ("sm_100f", "5288x1109x384", "f32", "tt", "--batch 4"),
        ("sm_100a", "3280x1009x16", "f32", "tn", "--dynamic"),
        ("sm_100a", "3696x736x9468", "s8", "tt", "--m-groups 8 --dynamic"),
    ],
)
def test_blackwell_plans_near_the_register_limit(tmp_path, target, shape, dtype, layout, flags):
    assemble(tmp_path, target, shape, dtype, layout, flags=flags)

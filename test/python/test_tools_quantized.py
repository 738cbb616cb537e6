"""Quantised weights in gemm-compile and gemm-run, and in the bundles that they write."""

import itertools
import json
import re
import shlex
from pathlib import Path

import pytest

from support import c_api, commands
from support.backends import MAIN_LOOPS, Emulator

GATED = commands.ROOT / "test/fuzz/products/weights.mlir"
SMALL = "--shape 16x64x256 --target sm_80"
PRODUCTS = [
    "--shape 17x72x288 --weights int4",
    "--shape 17x72x288 --weights ' INT4 ' --zero-point --group-size 32 --dtype bf16",
    "--shape 5x71x101 --weights int4 --zero-point --group-size -1 --bias column --beta 1",
    "--shape 17x72x160 --weights int8 --zero-point --group-size 64 --layout nn --integers",
    "--shape 9x48x64 --weights Int8 --batch 3 --alpha 0.5 --activation silu",
    "--shape 17x72x288 --weights fp8 --group-size 128 --scales row --dtype bf16",
    "--shape 9x40x96,20x16x64 --weights MXFP4 --integers",
    "--shape 40x80x96 --weights nvfp4 --m-groups 3 --activation swiglu --bias column --dynamic",
    "--shape 9x40x? --weights mxfp4 --weight-order interleaved --dtype bf16",
    "--shape 17x72x100 --b-dtype s4",
    "--shape 17x72x96 --dtype bf16 --b-dtype e2m1 --layout nt",
    "--shape 17x72x96 --dtype s8 --b-dtype f16 --integers",
]
HOST_CODE = """
!x = memref<8x64xf16>
!w = memref<64x32xi8, strided<[1, 64]>>
!y = memref<8x32xf16>
!scales = memref<2x32xf8E8M0FNU>
func.func @twice(%x: !x, %w: !w, %y: !y, %z: !y, %scales: !scales) {
  gemm.matmul %x, %w into %y weight_scale(%scales : !scales) {group_size = 32 : i32, interleaved}
      : !x, !w into !y
  gemm.matmul %x, %w into %z : !x, !w into !y
  return
}
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output(command):
    return commands.run(*shlex.split(command)).stdout


def refusal(command):
    done = commands.attempt(*shlex.split(command))
    assert done.returncode == 1
    return done.stderr


def plan(flags):
    return json.loads(output(f"gemm-compile {flags} --emit plan"))


def check(backend, flags):
    report = output(f"gemm-run {flags} --check" + " --emulate" * isinstance(backend, Emulator))
    assert re.search(r"check passed: ([1-9]\d*) of \1 elements", report)
    return report


@pytest.mark.kernel
@pytest.mark.parametrize(("flags", "target"), list(zip(PRODUCTS, itertools.cycle(MAIN_LOOPS))))
def test_checks_what_the_flags_describe(backend, flags, target):
    report = check(backend, f"{flags} --target {target}")
    assert ("all exact" in report) == ("--integers" in flags)


@pytest.mark.kernel
@pytest.mark.parametrize("target", MAIN_LOOPS)
def test_checks_a_gated_source(backend, target):
    check(backend, f"{GATED} --target {target}")


@pytest.mark.kernel
def test_checks_experts_in_a_source(backend):
    Path("experts.mlir").write_text("""
    !x = memref<?x96xbf16>
    !w = memref<3x96x?xi8>
    !y = memref<?x?xf32>
    !zeros = memref<3x1x40xi8>
    func.func @experts(%x: !x, %w: !w, %y: !y, %ends: memref<3xi32>, %zeros: !zeros) {
      gemm.grouped_matmul %x, %w into %y by(%ends : memref<3xi32>) weight_zero(%zeros : !zeros)
          : !x, !w into !y
      return
    }""")
    assert "running 224x40x96 in 3 groups" in check(backend, "experts.mlir")


def test_checks_a_product_that_has_become_tiles():
    passes = "--gemm-select-atom --gemm-select-config --gemm-lower-to-tiles"
    output(f"gemm-opt {GATED} --gemm-attach-target=target=sm_80 {passes} -o tiles.mlir")
    check(Emulator(), "tiles.mlir")


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["int4", "int4 --zero-point", "int8", "fp8", "mxfp4", "nvfp4"])
@pytest.mark.parametrize("shape", ["1x4096x4096", "300x2880x7392"])
def test_checks_and_times_a_layer_on_the_gpu(shape, name):
    report = output(f"gemm-run --shape {shape} --dtype bf16 --weights {name} --check --bench")
    assert "check passed" in report
    assert 0.5 < float(re.search(r"bench: (\S+) us", report)[1]) < 10000


@pytest.mark.usefixtures("mock_gpu")
def test_weights_are_timed_and_can_fail_their_check():
    command = "gemm-run --shape 16x512x512 --weights nvfp4"
    assert "bench: " in output(f"{command} --bench")
    assert "elements compared are wrong" in refusal(f"{command} --check")


@pytest.mark.parametrize(
    ("flags", "weights"),
    [
        ("int4", {"group_size": 128, "scale": "bf16"}),
        ("int4 --group-size 032 --zero-point", {"group_size": 32, "scale": "bf16", "zero": "u8"}),
        *((f"int4 --group-size {size}", {"group_size": 0}) for size in (-1, 0, 256)),
        ("int8 --zero-point", {"group_size": 0, "zero": "u8"}),
        ("fp8", {"group_size": 0}),
        ("mx-fp4 --group-size 32", {"group_size": 32, "scale": "e8m0"}),
        ("nvfp4", {"group_size": 16, "scale": "e4m3"}),
    ],
)
def test_plan_tells_what_a_format_stands_for(flags, weights):
    chosen = plan(f"{SMALL} --weights {flags}")
    assert chosen["weights"] == weights | {"interleaved": True}
    assert (chosen["load_b"], chosen["swap"]) == ("packed", True)


@pytest.mark.parametrize(
    "flags",
    [
        "--shape 16x64x256 --weight-order Natural",
        "--shape 16x64x256 --layout nn",
        "--shape 16x64x240",
        "--shape 16x64x?",
        "--shape 16x64x256,16x64x240",
    ],
)
def test_natural_order(flags):
    assert not plan(f"{flags} --weights int4 --target sm_80")["weights"]["interleaved"]


def test_explain_tells_the_groups():
    table = output(f"gemm-compile {SMALL} --weights int4 --zero-point --explain")
    assert "f16 by u4 (interleaved; bf16 scales and zeros for groups of 128), on sm_80" in table
    assert "weights" not in plan(SMALL)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--weights nf4", "--weights is 'nf4'; use one of int4, int8, fp8, mxfp4, nvfp4"),
        ("--group-size 128", "--group-size is for quantised weights; add --weights"),
        ("--zero-point", "--zero-point is for quantised weights"),
        ("--weight-order natural", "--weight-order is for quantised weights"),
        ("--weights int4 --group-size 48", "--group-size is 48; it must be a power of two"),
        ("--weights int4 --group-size 4294967424", "it must be a power of two"),
        ("--weights mxfp4 --group-size -1", "mxfp4 has groups of 32"),
        ("--weights fp8 --zero-point", "--zero-point is for int4 and int8, not fp8"),
        ("--weights int4 --b-dtype s4", "drop --b-dtype"),
        ("--weights int4 --dtype int4", "--dtype is s4, but beside --weights it is that of A"),
        ("--weights int4 --k-groups 2", "--k-groups would cut the groups"),
        ("--weights fp8 --scales block", "give --group-size 128"),
        ("--weights int4 --weight-order fast", "use one of natural, interleaved"),
        ("--weights int4 --weight-order interleaved --layout nn", "use --layout nt"),
        (
            "--weights int4 --weight-order interleaved --shape 8x8x48",
            "multiple of 32, and it is 48",
        ),
        ("--weights int4 --config load_b=direct", "must be loaded as packed"),
        (f"--weights int4 {GATED}", "--weights does not apply to a file"),
    ],
)
def test_flags_that_conflict(flags, message):
    shape = "" if "--shape" in flags else "--shape 16x64x256"
    assert message in refusal(f"gemm-run --emulate {shape} {flags}")


@pytest.mark.usefixtures("mock_gpu")
def test_a_plain_pairs_entry_does_not_serve_quantised_weights():
    problem = "--shape 16x512x512 --dtype bf16 --layout nt --tuning t.json"
    output(f"gemm-run {problem} --b-dtype s8 --tune --tune-count 2")
    (entry,) = json.loads(Path("t.json").read_text())["entries"]
    tuned = plan(f"{problem} --target native --b-dtype s8")
    assert (tuned["config"], tuned["load_b"], tuned["candidates"]) == (entry["config"], "packed", 1)
    for other in "--b-dtype u8", "--weights int8 --group-size 64 --weight-order natural":
        assert plan(f"{problem} --target native {other}")["candidates"] > 1


def test_host_code_takes_codes_of_8_bits():
    Path("host.mlir").write_text(HOST_CODE)
    assert "@tilegemm_host_launch_v2" in output("gemm-compile host.mlir --emit host --target sm_80")
    assert "with 2 kernels" in output("gemm-run host.mlir --emulate --target sm_80")


@pytest.mark.parametrize("codes", ["i4", "f4E2M1FN"])
def test_host_code_takes_codes_of_4_bits(codes):
    Path("host.mlir").write_text(HOST_CODE.replace("i8", codes))
    assert "with 2 kernels" in output("gemm-run host.mlir --emulate --target sm_80")


needs_library = pytest.mark.skipif(not c_api.LIBRARY.exists(), reason=f"needs {c_api.LIBRARY}")


def draw_weights(torch, name, n, k):
    """Codes of N x K, the arguments that follow C, and the weights of K x N, which are exact."""
    torch.manual_seed(0)
    codes = torch.randint(16, (n, k), dtype=torch.uint8)
    exponents = torch.randint(-2, 1, (k // 32, n))
    scales = (2.0**exponents).repeat_interleave(32, 0).double()
    if name == "mxfp4":
        magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
        values = torch.cat([magnitudes, -magnitudes])[codes.t().long()]
        return codes, [c_api.Bytes((exponents + 127).byte().cuda(), "e8m0")], values * scales
    zeros = torch.randint(16, exponents.shape, dtype=torch.uint8)
    values = codes.t().double() - zeros.repeat_interleave(32, 0)
    return codes, [(2.0**exponents).bfloat16().cuda(), zeros.cuda()], values * scales


@pytest.mark.gpu
@needs_library
@pytest.mark.parametrize(("name", "code_type"), [("int4 --zero-point", "u4"), ("mxfp4", "e2m1")])
def test_bundle_on_the_gpu(torch, tmp_path, name, code_type):
    n, k = 528, 2880
    flags = f"--shape ?x{n}x{k} --weights {name} --group-size 32 --dtype bf16 --out-dtype f32"
    output(f"gemm-compile {flags} --target native --emit bundle -o weights.tgb")
    launch = c_api.load(tmp_path / "weights.tgb")
    codes, parameters, weights = draw_weights(torch, name, n, k)
    packed = (codes[:, 0::2] | codes[:, 1::2] << 4).contiguous()
    c_api.interleave(c_api.Bytes(packed.t(), code_type))
    w = c_api.Bytes(packed.cuda().t(), code_type)
    for m in 1, 7, 16, 50, 300, 9000:
        x = torch.randint(-1, 2, (m, k), device="cuda").bfloat16()
        y = torch.full((m, n), torch.nan, device="cuda")
        launch(x, w, y, *parameters)
        assert y.double().equal(x.double() @ weights.cuda()), m

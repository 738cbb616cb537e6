"""gemm-compile and gemm-run, as a user runs them."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support import commands
from support.backends import MAIN_LOOPS
from support.matrices import INPUT_TYPES
from tilegemm import _native

SMALL = "--shape 64x64x64 --target sm_80"
TILE_KERNEL = (commands.ROOT / "examples/tile_kernel.mlir").read_text()
LINEAR = """
func.func @linear(%x: memref<?x64xf16>, %w: memref<64x40xf16, strided<[1, 72], offset: 3>>,
                  %y: memref<?x40xf32>) {
  gemm.matmul %x, %w into %y {config = #gemm.config<"tile=32x32x32">}
      : memref<?x64xf16>, memref<64x40xf16, strided<[1, 72], offset: 3>> into memref<?x40xf32>
  return
}
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("linear.mlir").write_text(LINEAR)


def run(command, status=0, stdout=subprocess.PIPE, stdin=""):
    tool, *arguments = shlex.split(command)
    done = subprocess.run(
        [commands.find(tool), *arguments],
        input=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert done.returncode == status, done.stderr
    assert "tilegemm crashed" not in done.stderr, done.stderr
    return done


def refusal(command):
    return run(command, status=1).stderr


def plan(arguments):
    return json.loads(run(f"gemm-compile {arguments} --emit plan").stdout)


@pytest.mark.parametrize("tool", ["gemm-compile", "gemm-run"])
def test_help_lists_only_our_flags(tool):
    text = run(f"{tool} --help").stdout
    assert "--b-dtype" in text
    assert {name for name, _ in _native.archs() + _native.devices()} <= set(text.split())
    assert len(re.findall(r"^  -", text, re.MULTILINE)) < 50
    assert run(f"{tool} --version").stdout.startswith("tilegemm ")


def test_plan_gives_a_config_that_reproduces_it():
    problem = "--shape 16x4096x4096 --dtype bf16 --layout nt --target H100 --sm-count 100"
    chosen = plan(problem)
    assert chosen["target"] == {"arch": "sm_90a", "sm_count": 100}
    assert (chosen["kind"], chosen["atom"], chosen["swap"]) == ("mma", "m64nNk16", True)
    assert chosen["tile"][0] <= 16 < chosen["tile"][1]
    parts = [us for name, us in chosen["estimate"].items() if name.endswith("_us")]
    assert sum(parts) == pytest.approx(chosen["predicted_us"], abs=0.01)
    for candidate in chosen, chosen["runners_up"][-1]:
        pinned = plan(f"{problem} --config {candidate['config']}")
        assert pinned["candidates"] == 1
        assert (pinned["config"], pinned["blocks"]) == (candidate["config"], candidate["blocks"])


@pytest.mark.parametrize("shape", ["0x64x64", "64x0x64", "64x64x0"])
def test_plan_of_an_empty_problem(shape):
    assert (plan(f"--shape {shape} --target a10")["blocks"] > 0) == shape.endswith("x0")


def test_explain_shows_the_winner_and_why_others_are_illegal():
    problem = "--shape 4096x4096x4096 --target t4"
    table, chosen = run(f"gemm-compile {problem} --explain").stdout, plan(problem)
    assert f"Chosen: {chosen['config']}" in table
    assert chosen["rejected"][0]["reason"] in table
    both = run(f"gemm-compile {problem} --explain --emit plan")
    assert (json.loads(both.stdout), both.stderr) == (chosen, table)


def test_flags_pin_over_a_file():
    assert plan("linear.mlir --target a10")["tile"] == [32, 32, 32]
    assert plan("linear.mlir --target a10 --config tile=64x32x32")["tile"] == [64, 32, 32]


@pytest.mark.parametrize(
    ("emit", "expected"),
    [("mlir", "gemm.mma_sync"), ("llvm", "nvptx64"), ("ptx", ".target sm_86")],
)
def test_emits_each_text_from_standard_input(emit, expected):
    assert expected in run(f"gemm-compile - --target a10 --emit {emit}", stdin=LINEAR).stdout


def test_emits_a_cubin():
    run(f"gemm-compile {SMALL} --emit cubin -o out.cubin --ptxas {commands.find('ptxas')}")
    assert Path("out.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize("emit", ["plan", "ptx"])
def test_remarks_go_to_standard_error(emit):
    done = run(f"gemm-compile {SMALL} --dtype e4m3 --emit {emit}")
    assert re.search("remark: .*widened exactly to f16", done.stderr)
    assert "remark" not in done.stdout


@pytest.mark.parametrize("tool", ["gemm-compile", "gemm-run --emulate"])
@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("", "give an .mlir file, or a problem"),
        ("--shape 64x64", "write MxNxK"),
        ("--shape 64x64x99999999999999999999", "write MxNxK"),
        (f"{SMALL} --frobnicate", "Unknown command line argument"),
        (f"{SMALL} --b-dtype f17", "--b-dtype: unknown type 'f17'"),
        (f"{SMALL} --dtype s8 --b-dtype f32", "both must be floats or both integers"),
        (f"{SMALL} --dtype bf16 --acc-dtype f16", "use f32"),
        (f"{SMALL} --layout xy", "use nn, nt, tn or tt"),
        (f"{SMALL} --sm-count 0", "must be from 1"),
        (f"{SMALL} --config stages", "write name=value"),
        (f"{SMALL} --config tile=64x64x20", "cannot work on sm_80"),
        (f"{SMALL} --tuning absent.json", "cannot read the tuning file 'absent.json'"),
        (f"{SMALL} --tuning linear.mlir", "is damaged"),
        ("--shape 64x64x64 --target sm_70", "unknown target 'sm_70'"),
        (f"{SMALL} --batch 0", "--batch is 0; it must be from 1"),
        (f"{SMALL} --batch 2 --m-groups 2", "give only one of"),
        ("--shape 8x8x8,8x8", "'8x8' is not a shape"),
        ("--shape 8x8x8,?x8x8", "give a number for each '?'"),
        (f"{SMALL} --bias diagonal", "use one of column, row, element"),
        (f"{SMALL} --activation tanh", "unknown activation 'tanh'"),
        (f"{SMALL} --activation swiglu --beta 1", "leave beta at 0"),
        ("--shape 8x9x8 --activation swiglu", "must be even"),
        (f"{SMALL} --scales block", "for inputs of at most 8 bits"),
        (f"{SMALL} --scales block --dtype s8 --k-groups 2", "may cut the scales' blocks"),
        ("linear.mlir --bias row", "--bias does not apply to a file"),
        ("absent.mlir", "cannot read 'absent.mlir'"),
        (".", "cannot read '.'"),
        ("linear.mlir --dtype bf16", "--dtype does not apply to a file"),
    ],
)
def test_bad_input_is_refused_with_its_reason(tool, arguments, reason):
    assert reason in refusal(f"{tool} {arguments}")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (f"gemm-compile {SMALL} --emit sass", "Cannot find option named 'sass'"),
        (f"gemm-compile {SMALL} --emit plan -o absent/out", "cannot write 'absent/out'"),
        (f"gemm-compile {SMALL} --emit plan -o /dev/full", "No space left"),
        (f"gemm-compile {SMALL} --emit cubin --ptxas ./absent", "cannot run ./absent"),
        ("gemm-compile linear.mlir --shape 8x40x64", "either a file or --shape"),
        ("gemm-run linear.mlir --shape 8x48x64 --emulate", "is for ?x40x64"),
        ("gemm-compile linear.mlir --batch 2", "either a file or --batch"),
        ("gemm-run linear.mlir --batch 2 --emulate", "a batch, but linear.mlir is for one product"),
        (f"gemm-run {SMALL} --offsets 64 --emulate", "--offsets needs groups"),
        (f"gemm-run {SMALL} --m-groups 2 --offsets 9,8 --emulate", "'8' where it needs 9 to 64"),
        (f"gemm-run {SMALL} --k-groups 2 --offsets 9,65 --emulate", "'65' where it needs 9 to 64"),
        (f"gemm-run {SMALL} --k-groups 2 --offsets 9 --emulate", "the groups number both 1 and 2"),
        (f"gemm-run {SMALL} --device 999", "add --emulate"),
        (f"gemm-run {SMALL} --emulate --bench", "--bench needs a GPU"),
        (f"gemm-run {SMALL} --emulate --emulate-limit 1000", "the limit is 1000"),
        ("gemm-run --shape 100000x100000x100000 --emulate", "too large to emulate"),
    ],
)
def test_bad_request_is_refused_with_its_reason(command, reason):
    assert reason in refusal(command)


def test_error_in_a_file_names_its_place_and_spares_the_output():
    Path("bad.mlir").write_text(LINEAR.replace("into %y", "into %z"))
    Path("out.ptx").write_text("earlier")
    assert re.search(r"error: bad\.mlir:4:\d+: ", refusal("gemm-compile bad.mlir -o out.ptx"))
    assert Path("out.ptx").read_text() == "earlier"


def test_closed_pipe_is_no_signal():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        assert "Broken pipe" in run(f"gemm-compile {SMALL} --explain", 1, stdout=pipe).stderr


@pytest.mark.parametrize("dtype", INPUT_TYPES)
def test_checks_every_type(dtype):
    report = run(f"gemm-run --shape 33x40x96 --dtype {dtype} --target sm_89 --emulate --check")
    assert "check passed: 1320 of 1320 elements" in report.stdout


@pytest.mark.parametrize("target", MAIN_LOOPS)
def test_checks_a_file_with_a_dynamic_size(target):
    report = run(f"gemm-run linear.mlir --shape 50x?x? --target {target} --emulate --integers")
    assert f"running 50x40x64 for {target} on the emulator" in report.stdout
    assert "2000 of 2000 elements compared, all exact" in report.stdout


@pytest.mark.parametrize(
    ("flags", "said", "groups"),
    [
        ("--shape 64x64x64 --batch 5", "64x64x64 in a batch of 5", ("batch", 5)),
        ("--shape ?x64x64 --m-groups 3", "4096x64x64 in 3 groups along M", ("m", 3)),
        ("--shape 64x64x64 --k-groups 1", "64x64x64 in 1 group along K", ("k", 1)),
        ("--shape 64x64x64,64x64x64", "a list that is like 2 of 64x64x64", ("list", 2)),
    ],
)
def test_plan_says_what_the_groups_are(flags, said, groups):
    assert tuple(plan(flags)["groups"].values()) == groups
    assert run(f"gemm-compile {flags} --explain").stdout.startswith(f"{said}, f16 by f16")


LAYERS = [
    "--shape 33x40x48 --batch 3 --alpha 0.5 --beta -2 --bias row",
    "--shape 150x40x48 --m-groups 5 --bias column --activation gelu",
    "--shape 32x16x16 --m-groups 4 --offsets '0, 5,5,16' --bias Element --beta 1 --dynamic",
    "--shape 40x24x300 --k-groups 4 --layout tn --dtype s8 --scales row --activation relu",
    "--shape 33x40x48,0x8x8,5x7x0,70x9x131 --activation silu --bias column --beta 1",
    "--shape 70x256x300 --m-groups 3 --dtype e4m3 --layout nt --scales block --activation swiglu",
    "--shape ?x?x64 --dtype s8 --layout nt --alpha 0.002 --out-dtype s8 --activation gelu_tanh",
    "--shape 40x48x512 --dtype e5m2 --scales tensor --fast-accum --alpha 400 --out-dtype e4m3",
]


@pytest.mark.parametrize(("flags", "target"), list(zip(LAYERS, MAIN_LOOPS[1:] * 4, strict=True)))
def test_checks_a_layer(flags, target):
    report = run(f"gemm-run {flags} --target {target} --emulate --check").stdout
    assert re.search(r"check passed: (\d+) of \1 elements", report)


@pytest.mark.gpu
@pytest.mark.parametrize("flags", LAYERS)
def test_checks_and_times_a_layer_on_the_gpu(flags):
    report = run(f"gemm-run {flags} --check --bench").stdout
    assert "check passed" in report
    assert 0.5 < float(re.search(r"bench: (\S+) us", report)[1]) < 1000


@pytest.mark.usefixtures("mock_gpu")
@pytest.mark.parametrize("flags", LAYERS[:5])
def test_layer_is_timed_and_can_fail_its_check(flags):
    assert "bench: " in run(f"gemm-run {flags} --bench").stdout
    assert "elements compared are wrong" in refusal(f"gemm-run {flags} --check")


@pytest.mark.usefixtures("mock_gpu")
@pytest.mark.parametrize(
    ("flags", "features"),
    [
        ("--batch 2", "batch=2"),
        ("--m-groups 4", "m_groups=4"),
        ("--bias row", "input=f16:row"),
        ("--activation swiglu", "gate"),
        ("--dtype e4m3 --fast-accum", "fast_accum"),
        ("--weights int4 --group-size 32", "group_size=32,weight_scale=bf16,interleaved"),
    ],
)
def test_any_product_is_tuned_apart_from_the_bare_one(flags, features):
    problem = "--shape 64x64x64"
    run(f"gemm-run {problem} {flags} --tune --tune-count 2 --tuning t.json")
    (entry,) = json.loads(Path("t.json").read_text())["entries"]
    assert entry["features"] == features
    assert plan(f"{problem} {flags} --tuning t.json")["candidates"] == 1
    assert plan(f"{problem} --tuning t.json")["candidates"] > 1


LISTS = """
!list = memref<?x?x?xi8, strided<[?, ?, 1]>, #gemm.list>
!rows = memref<?x?x1xi32, strided<[?, 1, 1]>, #gemm.list>
!sums = memref<?x?x?xi32, strided<[?, ?, 1]>, #gemm.list>
func.func @lists(%a: !list, %b: !list, %c: !sums, %rows: !rows, %mask: i32) {
  gemm.grouped_matmul %a, %b into %c with(%c, %rows, %mask : !sums, !rows, i32)
      : !list, !list into !sums {
  ^bb0(%sum: i32, %old: i32, %row: i32, %bits: i32):
    %less = arith.subi %sum, %row : i32
    %mixed = arith.xori %less, %bits : i32
    %result = arith.muli %mixed, %old : i32
    gemm.yield %result : i32
  }
  return
}
"""
EXAMPLES = commands.ROOT / "examples"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (f"{EXAMPLES}/epilogue.mlir --shape 50x?x?", "50x384x512 for"),
        (f"{EXAMPLES}/experts.mlir --offsets 0,5,5,16,90,90,91,99", "224x256x256 in 8 groups"),
        ("- --shape 9x40x33,70x8x64", "a list of 2 for"),
        ("-", "a list of 3 for"),
    ],
    ids=["epilogue", "experts", "list", "default-list"],
)
def test_checks_a_region(arguments, said):
    report = run(f"gemm-run {arguments} --target sm_80 --emulate --check", stdin=LISTS).stdout
    assert f"running {said}" in report
    assert "check passed" in report


def test_region_is_checked_at_the_tile_level_but_not_below():
    passes = "--gemm-attach-target=target=sm_80 --gemm-select-atom --gemm-select-config"
    run(f"gemm-opt {EXAMPLES}/experts.mlir {passes} --gemm-lower-to-tiles -o tiles.mlir")
    assert "check passed" in run("gemm-run tiles.mlir --shape 50x?x? --emulate --check").stdout
    run("gemm-compile tiles.mlir --emit mlir -o threads.mlir")
    assert "check its source" in refusal("gemm-run threads.mlir --emulate --check")


def test_lowered_source_runs_only_as_it_is():
    run(f"gemm-compile {SMALL} --emit mlir -o lowered.mlir")
    assert "check passed" in run("gemm-run lowered.mlir --emulate --check").stdout
    assert "sm_80" in refusal("gemm-compile lowered.mlir --target sm_75")
    assert "drop --config" in refusal("gemm-compile lowered.mlir --config stages=2")


def test_emulator_refuses_the_nvvm_level():
    run("gemm-opt linear.mlir --gemm-to-nvvm=target=sm_80 -o nvvm.mlir")
    reason = refusal("gemm-run nvvm.mlir --emulate")
    assert re.search(r"error: nvvm\.mlir:\d+:\d+: the kernel is at the NVVM level", reason)


@pytest.mark.parametrize(
    "tool",
    ["gemm-compile", "gemm-compile --emit plan", "gemm-compile --explain", "gemm-run --emulate"],
)
@pytest.mark.parametrize(
    ("source", "reason"),
    [
        pytest.param(f"module {{ module {{ {LINEAR} }} }}", "is in a nested module", id="nested"),
        pytest.param(TILE_KERNEL.replace("128", "100"), "has a tile of 100x100x32", id="tile"),
        pytest.param(TILE_KERNEL.replace("x32xf16", "x32xf32"), "the config needs", id="layout"),
        pytest.param(
            LINEAR.replace("{config", "{atom = #gemm.atom<m16n8k8, f16, f16, f16>, config"),
            "is not the atom for f16 by f16 summed in f32",
            id="atom",
        ),
    ],
)
def test_bad_source_is_refused_whatever_is_asked_of_it(tool, source, reason):
    Path("bad.mlir").write_text(source)
    assert reason in refusal(f"{tool} bad.mlir --target sm_80 --config atom=mma")


def test_flag_pins_over_a_files_atom():
    atom = "{atom = #gemm.atom<m16n8k8, f16, f16, f32>, config"
    Path("atom.mlir").write_text(LINEAR.replace("{config", atom))
    assert "m16n8k8" in run("gemm-compile atom.mlir --target sm_80").stdout
    assert "m16n8k16" in run("gemm-compile atom.mlir --target sm_80 --config atom=m16n8k16").stdout


def checking(*body):
    """The command that checks the example kernel, with `body` as its map from %x to %y."""
    Path("map.mlir").write_text(re.sub(r"%y = arith\.maximumf.*", "\n".join(body), TILE_KERNEL))
    return "gemm-run map.mlir --target sm_80 --emulate --check"


DIVIDE = (
    "%whole = arith.fptosi %x : f32 to i32",
    "%hundred = arith.constant 100 : i32",
    "%ratio = arith.divsi %hundred, %whole : i32",
)


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(["%y = math.sqrt %x : f32"], id="nan"),
        pytest.param(["%s = math.absf %x : f32", "%y = math.sqrt %s : f32"], id="turns-at-zero"),
        pytest.param(["%y = math.fma %x, %x, %x : f32"], id="fma"),
        pytest.param(
            [
                "%short = arith.truncf %x : f32 to bf16",
                "%size = math.absf %short : bf16",
                "%root = math.sqrt %size : bf16",
                "%y = arith.extf %root : bf16 to f32",
            ],
            id="bf16-sqrt",
        ),
        pytest.param(
            [
                *DIVIDE,
                "%none = arith.constant 0 : i32",
                "%defined = arith.cmpi ne, %whole, %none : i32",
                "%guarded = arith.select %defined, %ratio, %none : i32",
                "%y = arith.sitofp %guarded : i32 to f32",
            ],
            id="guarded-division",
        ),
    ],
)
def test_checks_a_map(body):
    assert "check passed" in run(checking(*body)).stdout


def test_check_names_the_op_that_has_no_result():
    reason = refusal(checking(*DIVIDE, "%y = arith.sitofp %ratio : i32 to f32"))
    assert re.search(r"map\.mlir:\d+:\d+: 'arith.divsi' op has no defined result", reason)
    assert "for (100 : i32, 0 : i32)" in reason


def test_checks_a_map_that_depends_on_the_position():
    body = "%at = arith.index_cast %row : index to i32", "%y = arith.sitofp %at : i32 to f32"
    assert "all exact" in run(checking(*body)).stdout


def test_falls_back_to_the_emulator_and_says_so():
    done = run(f"gemm-run {SMALL} --device 999 --emulate-without-gpu --check")
    assert "emulating, since" in done.stderr
    assert "on the emulator" in done.stdout


@pytest.mark.usefixtures("mock_gpu")
def test_kernel_that_writes_nothing_fails_the_check_and_is_not_saved():
    reason = refusal("gemm-run --shape 256x256x256 --check --tune --tune-count 1")
    assert "65536 of the 65536 elements compared are wrong; C[0,0] is -nan" in reason
    assert not Path("tilegemm-tuning.json").exists()


@pytest.mark.usefixtures("mock_gpu")
def test_tuning_saves_the_fastest_for_the_compiler():
    problem = "--shape 512x512x1024 --dtype bf16 --layout nt"
    untuned = plan(problem)
    candidates = [untuned, *untuned["runners_up"]]
    fastest = min(candidates, key=lambda candidate: candidate["blocks"])
    report = run(f"gemm-run {problem} --tune --tune-count 10 --bench --tuning t.json").stdout
    assert all(candidate["config"] in report for candidate in candidates)
    # The mock takes as long after a neighbour as without, once the neighbour is subtracted.
    assert f"bench: {fastest['blocks']:.2f} us" in report
    assert f"in a model; back to back: {fastest['blocks']:.2f} us" in report

    run("gemm-run --shape 256x256x256 --tune --tune-count 1 --tuning t.json")
    assert len(json.loads(Path("t.json").read_text())["entries"]) == 2
    tuned = plan(f"{problem} --tuning t.json")
    assert (tuned["candidates"], tuned["blocks"]) == (1, fastest["blocks"])


@pytest.mark.gpu
def test_tunes_checks_and_times_on_the_gpu():
    report = run("gemm-run --shape 1000x1000x1000 --tune --tune-count 4 --check --bench").stdout
    assert "check passed" in report
    assert 1 < float(re.search(r"bench: (\S+) us", report)[1]) < 1000
    assert Path("tilegemm-tuning.json").exists()

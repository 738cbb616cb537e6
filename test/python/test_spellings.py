"""Types, shapes, targets, numbers and tuning files, as people write them."""

import json

import ml_dtypes
import numpy as np
import pytest

import tilegemm
from support import commands
from tilegemm import _native


def tool_plan(*flags, shape="256x512x1024"):
    done = commands.run("gemm-compile", "--shape", shape, *flags, "--emit", "plan")
    return json.loads(done.stdout)


def python_plan(dtype="f16", target="a10", **keywords):
    return tilegemm.plan(256, 512, 1024, dtype=dtype, target=target, **keywords)


TYPES = {
    "f16": ["float16", "fp16", "half", " FP16 ", "torch.float16"],
    "bf16": ["bfloat16", "BFloat16"],
    "f32": ["float32", "fp32"],
    "tf32": ["TensorFloat-32"],
    "f64": ["double", "np.float64"],
    "e4m3": ["fp8", "float8_e4m3fn", "fp8_e4m3", "f8E4M3FN"],
    "e5m2": ["float8_e5m2", "fp8_e5m2"],
    "s8": ["int8", "i8"],
    "u8": ["uint8"],
    "s4": ["int4"],
    "u4": ["uint4"],
}


@pytest.mark.parametrize(("name", "spellings"), TYPES.items(), ids=TYPES)
def test_tools_and_python_take_the_same_names_of_types(name, spellings):
    def source(dtype):
        flags = "--shape=16x8x32", "--target=a10", f"--dtype={dtype}", "--emit=mlir"
        return commands.run("gemm-compile", *flags).stdout

    expected = source(name)
    for spelling in spellings:
        assert source(spelling) == expected
        assert python_plan(spelling) == python_plan(name)


def test_every_flag_and_keyword_for_a_type_takes_them():
    expected = python_plan(b_dtype="e4m3", acc_dtype="f16", out_dtype="f32")
    assert python_plan(b_dtype="fp8", acc_dtype="half", out_dtype="fp32") == expected
    flags = "--target=a10", "--b-dtype=fp8", "--acc-dtype=half", "--out-dtype=fp32"
    assert tool_plan(*flags) == expected
    ones = np.ones((2, 2), np.float32)
    assert tilegemm.matmul(ones, ones, out_dtype="half", emulate=True).dtype == np.float16


@pytest.mark.parametrize(
    "dtype", ["float", "int", "", "torch.", "\udcff", float, ml_dtypes.float8_e4m3], ids=ascii
)
def test_an_ambiguous_or_foreign_type_is_refused(dtype):
    with pytest.raises((TypeError, ValueError), match="expected one of f16"):
        python_plan(dtype)


@pytest.mark.parametrize("shape", ["256,512,1024", "256, 512, 1024", "256\u00d7512\u00d71024"])
def test_shape(shape):
    assert tool_plan("--target=a10", shape=shape) == python_plan()


@pytest.mark.parametrize("shape", ["256,512", "8,8,8,8,8,8"])
def test_a_shape_has_three_sizes(shape):
    assert f"'{shape}' is not a shape" in commands.attempt("gemm-compile", "--shape", shape).stderr


@pytest.mark.parametrize(
    ("spelling", "device"),
    [
        ("NVIDIA H100 80GB HBM3", "h100"),
        ("NVIDIA H100 PCIe", "h100-pcie"),
        ("H100-SXM5-80GB", "h100"),
        ("NVIDIA GH200 144G HBM3e", "gh200"),
        ("NVIDIA A100-SXM4-80GB", "a100"),
        ("NVIDIA A100-PCIE-40GB", "a100-40gb"),
        ("Tesla T4", "t4"),
        ("NVIDIA A10G", "a10g"),
        ("NVIDIA GeForce RTX 2080 Ti", "rtx2080ti"),
        ("NVIDIA GeForce RTX 4090 Laptop GPU", "rtx4090-laptop"),
        ("NVIDIA RTX 6000 Ada Generation", "rtx6000-ada"),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtxpro6000"),
        ("4090", "rtx4090"),
        ("A6000", "rtxa6000"),
        ("DGX Spark", "gb10"),
        ("Jetson AGX Orin", "agx-orin"),
        ("9.0", "h100"),
        ("9.0a", "h100"),
        ("sm90", "h100"),
        ("compute_86", "a10"),
        ("12.0", "rtx5090"),
        ("sm_87", "agx-orin"),
        ("sm_103", "b300"),
        ("sm_110", "thor"),
        ("sm_121", "gb10"),
    ],
)
def test_target(spelling, device):
    assert tool_plan("--target", spelling) == python_plan(target=device)
    assert python_plan(target=spelling) == python_plan(target=device)


@pytest.mark.parametrize(
    ("spelling", "arch"),
    [
        ("sm100f", "sm_100f"),
        ("b200", "sm_100"),
        ("12.0f", "sm_120f"),
        ("compute_120a", "sm_120a"),
        ("gb10", "sm_120"),
        ("12.0", "sm_120"),
    ],
)
def test_only_its_name_opts_into_an_architecture(spelling, arch):
    assert python_plan(target=spelling)["target"]["arch"] == arch


def test_no_device_is_taken_for_another():
    def attached(name):
        flag = f"--gemm-attach-target=target={name}"
        return commands.run("gemm-opt", commands.ROOT / "examples/matmul.mlir", flag).stdout

    for one, other in ("a10", "a10g"), ("l4", "l40"), ("l40", "l40s"), ("h20", "h200"):
        assert attached(one) != attached(other)
    assert len({name.replace("-", "") for name, _ in _native.devices()}) == len(_native.devices())


@pytest.mark.parametrize(
    "name", ["sm_103a", "sm_110f", "sm_121a", "sm_90f", "sm_80a", "7.0", "NVIDIA", "Tesla V100"]
)
def test_unknown_target(name):
    with pytest.raises(ValueError, match=f"unknown target '{name}'"):
        python_plan(target=name)


def test_a_mig_slice_is_not_taken_for_its_whole_device():
    with pytest.raises(ValueError, match="is a MIG slice"):
        python_plan(target="NVIDIA H100 80GB HBM3 MIG 1g.10gb")


def test_a_bundles_targets_may_have_spaces(tmp_path):
    def bundle(targets):
        flags = "--shape=16x8x16", "--emit=bundle", "-o", tmp_path / "b.tgb"
        commands.run("gemm-compile", "--target", targets, *flags)
        return (tmp_path / "b.tgb").read_bytes()

    assert bundle("Tesla T4, NVIDIA A10") == bundle("t4,a10") == bundle("t4 a10")


@pytest.mark.parametrize(("target", "gpu"), [("sm_87", "sm_87"), ("thor", "sm_110")])
def test_a_cubin_is_for_the_named_gpu(tmp_path, target, gpu):
    flags = "--shape=16x8x16", "--emit=cubin", "--ptxas", commands.find("ptxas")
    commands.run("gemm-compile", "--target", target, *flags, "-o", tmp_path / "k.cubin")
    assert f"-arch {gpu}".encode() in (tmp_path / "k.cubin").read_bytes()


@pytest.mark.parametrize(("text", "count"), [("010", 10), ("08", 8), (" +10 ", 10), ("0x10", 16)])
def test_integer_flags_are_decimal(text, count):
    assert tool_plan("--target=a10", "--sm-count", text)["target"]["sm_count"] == count
    for flag in "--batch", "--m-groups", "--k-groups":
        assert tool_plan("--target=a10", flag, text)["groups"]["count"] == count


def test_gemm_runs_integer_flags_are_decimal():
    flags = "--shape=010x10x1", "--target=a10", "--emulate", "--seed=08", "--tune-count=09"
    done = commands.attempt("gemm-run", *flags, "--emulate-limit=010")
    assert "10x10x1 is too large to emulate" in done.stderr
    assert "the limit is 10." in done.stderr


def test_config_values_are_decimal():
    plan = python_plan(config="tile=064x064x032,split_k=010")
    assert (plan["tile"], plan["split_k"]) == ([64, 64, 32], 10)


MATRIX = {"type": "f16", "major": "row_major", "align_bits": 128, "extent_bits": 128}
ENTRY = {"shape": "256x512x1024", "a": MATRIX, "b": MATRIX, "c": MATRIX, "accumulator": "f32"}
ENTRY |= {"arch": "sm_90a", "sm_count": 132, "config": "tile=192x24x64", "measured_us": 1.0}
TUNED = [192, 24, 64]


def tuning_file(folder, *entries, encoding="utf-8"):
    path = folder / "tuning.json"
    text = json.dumps({"version": 1, "entries": entries}, indent=2)
    path.write_text(text, encoding=encoding, newline="\r\n")
    return path


@pytest.mark.parametrize(
    "entry",
    [
        ENTRY | {"arch": "sm_90"},
        ENTRY | {"arch": "SM_90A"},
        ENTRY | {"arch": " 9.0 "},
        ENTRY | {"arch": "H100"},
        ENTRY | {"shape": "256, 512, 1024", "accumulator": "Float32"},
        ENTRY | {"a": MATRIX | {"type": "half", "major": "Row-Major"}},
        {key.upper(): value for key, value in ENTRY.items()},
    ],
)
def test_tuning_entry_is_used(tmp_path, entry):
    path = tuning_file(tmp_path, entry, encoding="utf-8-sig")
    assert python_plan(target="h100", tuning=path)["tile"] == TUNED


@pytest.mark.parametrize("order", [1, -1])
def test_the_entry_that_was_tuned_wins_over_another_spelling(tmp_path, order):
    entries = [ENTRY, ENTRY | {"arch": "sm_90", "config": "tile=64x64x64"}]
    path = tuning_file(tmp_path, *entries[::order])
    assert python_plan(target="h100", tuning=path)["tile"] == TUNED


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"arch": "hopper"}, "its arch is 'hopper', not one of sm_75"),
        ({"sm_count": 0}, "the SM count is 0"),
        ({"b": MATRIX | {"align_bits": 256}}, "it has an align_bits or extent_bits of 256"),
        ({"accumulator": "s32"}, "cannot sum f16 by f16 in s32"),
    ],
)
def test_an_entry_that_matches_no_call_gets_a_warning(tmp_path, fields, cause):
    path = tuning_file(tmp_path, ENTRY | fields, ENTRY)
    flags = "--shape=256x512x1024", "--target=h100", "--emit=plan", "--tuning", path
    done = commands.run("gemm-compile", *flags)
    assert done.stderr.count("warning") == 1
    assert f"matches no call: {cause}" in done.stderr
    assert json.loads(done.stdout)["tile"] == TUNED


def test_a_tuning_file_in_utf16_is_named_as_such(tmp_path):
    with pytest.raises(ValueError, match="is in UTF-16; save it as UTF-8"):
        python_plan(tuning=tuning_file(tmp_path, ENTRY, encoding="utf-16"))

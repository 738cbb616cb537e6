"""The suite `models`, on tiny models. Nothing is compiled or captured."""

import csv
import io
import itertools

import pytest
import torch

pytest.importorskip("transformers")

from tilegemm.bench import compare_models, models
from tilegemm.bench.__main__ import make_parser, select_cases, select_layers, select_workloads
from tilegemm.bench.cases import WORKLOADS
from tilegemm.bench.report import CsvReport, Gpu

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

TINY = {"num_hidden_layers": 1, "hidden_size": 32, "intermediate_size": 32, "vocab_size": 32}
TINY |= {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
CHANGES = {
    "vit": {"image_size": 32, "num_labels": 32},
    "mixture": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32},
}


@pytest.fixture
def run(monkeypatch):
    """Runs one workload, and gives its row and the backends that it asked for."""
    configs = {name: own | TINY | CHANGES.get(name, {}) for name, own in models.CONFIGS.items()}
    sizes = {"CONFIGS": configs, "IMAGES": 2, "SEQUENCES": 1, "LENGTH": 8, "PROMPT": 8}
    for name, own in sizes.items():
        monkeypatch.setattr(models, name, own)
    for name, own in {"ROUNDS": 1, "STEPS": 1, "_captured": lambda step: step}.items():
        monkeypatch.setattr(compare_models, name, own)
    for name in "synchronize", "reset_peak_memory_stats", "max_memory_allocated":
        monkeypatch.setattr(torch.cuda, name, lambda: 10**6)
    backends, build = [], models.build
    monkeypatch.setattr(torch, "compile", lambda own, backend, **_: backends.append(backend) or own)

    def without_warm_up(name):
        workload = build(name)
        workload.warm_up_steps = 0
        return workload

    monkeypatch.setattr(models, "build", without_warm_up)

    def run(name):
        file = io.StringIO()
        is_right = compare_models.compare_models([name], CsvReport(file, Gpu("a GPU", 1, 1, 1)))
        (row,) = csv.DictReader(io.StringIO(file.getvalue()))
        assert is_right == (not row["error"])
        return row, backends

    return run


@pytest.mark.parametrize(
    "name",
    [
        *("eager_vit", "compiled_lora", "compiled_lengths", "eager_mixture"),
        *("decode_qwen3_32", "decode_mixture_1", "decode_llama8b_int4", "prefill_llama8b"),
    ],
)
def test_workload(run, name):
    row, backends = run(name)
    assert (row["workload"], row["error"]) == (name, "")
    assert backends == ([] if name.startswith("eager") else ["inductor", "tilegemm"])
    assert 0 < float(row["tilegemm_logits_error"]) < 0.1
    assert float(row["tilegemm_ms"]) > 0


def test_wrong_logits_fail(run, monkeypatch):
    def spoil(model, is_ours, **_):
        return lambda words, **keywords: model(words.roll(int(is_ours), 1), **keywords)

    monkeypatch.setattr(models, "_compiled", spoil)
    assert "the logits are further" in run("prefill_llama8b")[0]["error"]


def test_no_length_comes_twice():
    theirs, ours = (list(itertools.islice(models._lengths(own), 100)) for own in (False, True))
    assert len({*theirs, *ours}) == 200
    assert {abs(x - y) for x, y in zip(theirs, ours, strict=True)} == {1}


@pytest.mark.parametrize(
    ("words", "names"),
    [(["--suite", "models"], list(WORKLOADS)), (["--workload", "Eager-ViT"], ["eager_vit"])],
)
def test_the_suite_runs_alone_and_only_if_named(words, names):
    arguments = make_parser().parse_args(words)
    assert select_workloads(arguments) == names
    assert select_cases(arguments) == select_layers(arguments) == []
    assert select_workloads(make_parser().parse_args([])) == []


def test_a_host_that_slows_down_between_rounds_leaves_the_speed_alone():
    theirs = compare_models._Outcome(rounds_ms=[22, 22, 33])
    ours = compare_models._Outcome(rounds_ms=[20, 30, 30])
    assert compare_models._speed(theirs, ours) == pytest.approx(1.1)

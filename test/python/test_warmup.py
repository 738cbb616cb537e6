"""No request stalls: `warmup` compiles ahead, and the disk cache keeps machine code."""

import os
import subprocess
import sys

import pytest
import torch
from torch import nn

import tilegemm
import tilegemm.torch
from support import commands
from tilegemm import _kernels, _native

pytestmark = pytest.mark.usefixtures("torch_on_the_backend")


def compiled_by(call):
    def count():
        return _native.compiled_kernels() + _kernels._compile.cache_info().misses

    before = count()
    with torch.no_grad():
        call()
    return count() - before


def counts(device, most):
    return (1, 2, 7, 9, 33, most) if device == "cpu" else range(1, most + 1)


@pytest.mark.kernel
@pytest.mark.parametrize("way", ["enable", "replace_linear"])
def test_no_request_compiles_after_it(device, way):
    width, most = (64, 70) if device == "cpu" else (1024, 2100)
    weight = tilegemm.quantize(torch.randn(width, width, device=device).half(), "int8")
    model = nn.Sequential(nn.Linear(width, 2 * width), nn.Linear(2 * width, width, bias=False))
    model.append(tilegemm.torch.QuantizedLinear(weight)).to(device, torch.float16)
    x = torch.randn(1, most, width, device=device).half()
    # A count of SMs that no other test has, so that none has compiled these kernels.
    scope = tilegemm.torch.enable(sm_count=29) if way == "enable" else None
    try:
        if not scope:
            tilegemm.torch.replace_linear(model)
        compiled = tilegemm.torch.warmup(model, most)
        assert compiled > 0 or not scope
        assert tilegemm.torch.warmup(model, most) == 0
        assert compiled_by(lambda: [model(x[:, :m]) for m in counts(device, most)]) == 0
    finally:
        tilegemm.torch.disable()


@pytest.mark.kernel
def test_experts_of_transformers(device):
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 32, "hidden_size": 64, "moe_intermediate_size": 32, "head_dim": 32}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 2, "num_hidden_layers": 1}
    config = transformers.Qwen3MoeConfig(**sizes, num_experts=16, num_experts_per_tok=2)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    tilegemm.torch.replace_linear(model.to(device))
    most = 72 if device == "cpu" else 1200
    tokens = torch.randint(32, (1, most), device=device)
    # Under this, the router's products are ours too.
    with tilegemm.torch.enable(sm_count=31):
        tilegemm.torch.warmup(model, most)
        mixture, x = model.model.layers[0].mlp, model.model.embed_tokens(tokens)
        assert compiled_by(lambda: [mixture(x[:, :m]) for m in counts(device, most - 5)]) == 0


@pytest.mark.parametrize(
    ("model", "tokens", "error", "message"),
    [
        (None, 8, TypeError, "expected a torch.nn.Module"),
        (nn.Linear(8, 8), 0, ValueError, "max_tokens is 0"),
        (nn.Linear(8, 8, device="meta"), 8, ValueError, "move it there before warmup"),
    ],
    ids=["model", "tokens", "device"],
)
def test_refusals(model, tokens, error, message):
    with pytest.raises(error, match=message):
        tilegemm.torch.warmup(model, tokens)


ON_THE_MOCK = """
import tilegemm
from support.dlpack import ForeignTensor
a, b, c = (ForeignTensor(i << 20, "f16", (64, 64), (64, 1)) for i in (1, 2, 3))
tilegemm.matmul(a, b, out=c)
"""


@pytest.mark.usefixtures("mock_gpu")
def test_a_warm_process_runs_neither_ptxas_nor_the_drivers_compiler(tmp_path):
    ptxas, log = tmp_path / "ptxas", tmp_path / "log"
    ptxas.write_text(f"#!/bin/sh\necho ran >>'{log}'\nexec '{commands.find('ptxas')}' \"$@\"\n")
    ptxas.chmod(0o755)

    def works(ptxas="", **refusals):
        environment = os.environ | refusals | {"PYTHONPATH": str(commands.ROOT / "test/python")}
        environment |= {"TILEGEMM_CACHE_DIR": str(tmp_path), "TILEGEMM_PTXAS": str(ptxas)}
        command = [sys.executable, "-c", ON_THE_MOCK]
        return subprocess.run(command, env=environment, check=False).returncode == 0

    assert works(ptxas, MOCK_REFUSES_PTX="1")
    assert works(ptxas, MOCK_REFUSES_PTX="1")
    assert log.read_text() == "ran\n"
    # As when ptxas is newer than the driver, is turned off, or fails.
    assert works(ptxas, MOCK_REFUSES_CUBINS="1")
    assert not works(MOCK_REFUSES_PTX="1")
    assert works()
    assert works("/bin/false")

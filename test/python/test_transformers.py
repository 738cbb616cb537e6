"""`tilegemm.transformers`, on small models and on checkpoints that the formats' own tools write."""

import copy
import json
import subprocess
import sys

import pytest
import torch

transformers = pytest.importorskip("transformers")

from safetensors.torch import load_file, save_file  # noqa: E402

from support import commands  # noqa: E402
from support.gradients import assert_near, here, random  # noqa: E402
from tilegemm import _pretrained  # noqa: E402
from tilegemm.torch import QuantizedLinear, replace_linear  # noqa: E402
from tilegemm.transformers import from_pretrained  # noqa: E402

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]

SIZES = {"vocab_size": 32, "hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 1}
SIZES |= {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 64}
EXPERTS = {
    "qwen3_moe": {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 64},
    "mixtral": {"num_local_experts": 3, "num_experts_per_tok": 2},
    "gpt_oss": {"num_local_experts": 3, "num_experts_per_tok": 2},
}


def small_model(kind, **changes):
    config = transformers.AutoConfig.for_model(kind, **SIZES, **EXPERTS.get(kind, {}), **changes)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float16)
    # So that every layer and every bias shows in the logits.
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) / 12
    return model.eval()


def small_tokenizer():
    from tokenizers import Tokenizer, models

    words = Tokenizer(models.WordLevel({"a": 0}, "a"))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words)


def tokens():
    return torch.arange(6, device=here())[None]


def in_f32(model):
    """`transformers` computes its norms and its routers in f32 whatever the type."""
    reference = copy.deepcopy(model).to(here(), torch.float32)
    reference.set_experts_implementation("eager")
    return reference


@torch.no_grad()
def assert_loads_as(folder, reference, layers):
    model = from_pretrained(folder, device=here(), dtype=torch.float16)
    assert sum(isinstance(own, QuantizedLinear) for own in model.modules()) == layers
    assert_near(model(tokens()).logits, reference(tokens()).logits.double(), 1e-2)
    return model


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("qwen3_moe", {}), ("gpt_oss", {}), ("qwen3_moe", {"hidden_act": "relu"})],
    ids=str,
)
def test_experts_train(kind, changes, launches):
    model = small_model(kind, **changes).to(here())
    reference = in_f32(model)
    model.set_experts_implementation("tilegemm")
    found, expected = (own(tokens(), labels=tokens()) for own in (model, reference))
    assert launches.count("matmul") == 2
    assert_near(found.logits, expected.logits.double(), 1e-2)
    found.loss.backward(), expected.loss.backward()
    for own, wanted in zip(*(m.model.layers[0].mlp.parameters() for m in (model, reference))):  # noqa: B905
        assert_near(own.grad, wanted.grad.double(), 2e-2)


@pytest.mark.filterwarnings("error:replace_linear")
@pytest.mark.parametrize(("kind", "products"), [("gpt2", 5), ("qwen3_moe", 7)])
@torch.no_grad()
def test_replace_linear_serves_the_whole_model(kind, products, launches):
    model = small_model(kind).to(here())
    expected = in_f32(model)(tokens()).logits.double()
    assert_near(replace_linear(model)(tokens()).logits, expected, 1e-2)
    assert launches.count("matmul") == products


@pytest.mark.parametrize("format", ["auto_gptq", "auto_awq"])
def test_checkpoint_of_auto_round(format, tmp_path):
    auto_round = pytest.importorskip("auto_round")
    options = {"iters": 0, "disable_opt_rtn": True, "device_map": "cpu", "group_size": 32}
    tool = auto_round.AutoRound(small_model("qwen3_moe"), small_tokenizer(), sym=False, **options)
    reference = copy.deepcopy(tool.quantize()[0]).to(here(), torch.float32)
    tool.save_quantized(str(tmp_path), format=format)
    assert_loads_as(next(tmp_path.rglob("config.json")).parent, reference, 6)


@pytest.mark.parametrize("preset", ["W4A16_ASYM", "W8A8", "FP8_BLOCK", "NVFP4A16", "MXFP4A16"])
def test_checkpoint_of_compressed_tensors(preset, tmp_path):
    tool = pytest.importorskip("compressed_tensors")
    model = small_model("llama", attention_bias=True, tie_word_embeddings=True)
    reference = in_f32(model)
    scheme = tool.quantization.preset_name_to_scheme(preset, ["Linear"])
    config = tool.QuantizationConfig(config_groups={"all": scheme}, ignore=["lm_head"])
    tool.quantization.apply_quantization_config(model, config, show_progress=False)
    for name, own in model.named_parameters():
        if name.endswith("weight_global_scale"):
            own.data.fill_(3)
        elif name.endswith("weight_scale"):
            own.data.copy_(2.0 ** -torch.randint(4, 7, own.shape))
        elif name.endswith("weight_zero_point") and not scheme.weights.symmetric:
            own.data.random_(-2, 3)
    compressor = tool.ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    model.save_pretrained(tmp_path, max_shard_size="50KB")
    compressor.update_config(tmp_path)
    compressor.decompress_model(model)
    reference.load_state_dict(model.state_dict(), strict=False)
    assert_loads_as(tmp_path, reference, 7)


@pytest.mark.parametrize(("kind", "layers"), [("llama", 7), ("mixtral", 6)])
def test_fp8_checkpoint_of_transformers(kind, layers, tmp_path, monkeypatch):
    from transformers.quantizers.quantizer_finegrained_fp8 import FineGrainedFP8HfQuantizer

    # It asks for a GPU, which only its products need.
    monkeypatch.setattr(FineGrainedFP8HfQuantizer, "validate_environment", lambda *_, **__: None)
    model, fp8 = small_model(kind), transformers.FineGrainedFP8Config()
    # So that each block has a scale of its own.
    for own in (each for each in model.parameters() if each.dim() == 3):
        own.data[:, :128] *= torch.tensor([0.5, 1.5, 2])[:, None, None]
    reference = in_f32(model)
    model.save_pretrained(tmp_path / "plain")
    model = type(model).from_pretrained(tmp_path / "plain", quantization_config=fp8)
    model.save_pretrained(tmp_path / "fp8")
    state = model.state_dict()
    for key in [own for own in state if own.endswith("_scale_inv")]:
        scales = state.pop(key).repeat_interleave(128, -1).repeat_interleave(128, -2)
        weight = key.removesuffix("_scale_inv")
        state[weight] = state[weight].float() * scales
    reference.load_state_dict(state)
    assert_loads_as(tmp_path / "fp8", reference, layers)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_checkpoint_of_modelopt(tmp_path):
    pytest.importorskip("modelopt")
    from modelopt.torch import export, quantization

    model = small_model("llama", architectures=["LlamaForCausalLM"])
    reference = in_f32(model)
    quantization.quantize(model, quantization.FP8_DEFAULT_CFG, lambda own: own(tokens().cpu()))
    for name, own in model.named_modules():
        if name.endswith("_proj"):
            reference.get_submodule(name).weight.data.copy_(own.weight_quantizer(own.weight))
    export.export_hf_checkpoint(model, export_dir=tmp_path)
    assert_loads_as(tmp_path, reference, 7)


def rewrite(folder, change, **quantization):
    """Applies `change` to the tensors of a checkpoint."""
    tensors = load_file(folder / "model.safetensors")
    change(tensors)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"quantization_config": quantization}))


def to_fp8(tensors):
    for key in [own for own in tensors if "_proj" in own or "experts" in own]:
        scale = tensors[key].float().abs().max() / 448
        tensors[key] = (tensors[key] / scale).to(torch.float8_e4m3fn)
        tensors[f"{key}_scale_inv"] = scale


def test_fp8_experts_under_their_old_names_generate(tmp_path):
    model = small_model("mixtral")
    model.generation_config.max_new_tokens = 2
    model.save_pretrained(tmp_path)
    assert any(
        "block_sparse_moe.experts.0.w3" in own for own in load_file(tmp_path / "model.safetensors")
    )
    rewrite(tmp_path, to_fp8, quant_method="fp8")
    state = load_file(tmp_path / "model.safetensors")
    for key in [own for own in state if own.endswith("_scale_inv")]:
        weight = key.removesuffix("_scale_inv")
        state[weight] = state[weight].float() * state.pop(key)
    reference = in_f32(type(model).from_pretrained(None, config=model.config, state_dict=state))
    ours = assert_loads_as(tmp_path, reference, 6)
    assert ours.generate(tokens()).equal(reference.generate(tokens(), max_new_tokens=2))


def test_mxfp4_experts_of_gpt_oss(tmp_path):
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors

    model = small_model("gpt_oss")
    model.save_pretrained(tmp_path)
    reference = in_f32(model)

    def to_mxfp4(tensors):
        for key in [own for own in tensors if own.endswith(("gate_up_proj", "down_proj"))]:
            count, k, n = tensors.pop(key).shape
            blocks = torch.randint(256, (count, n, k // 32, 16), dtype=torch.uint8)
            scales = torch.randint(120, 124, blocks.shape[:-1], dtype=torch.uint8)
            tensors |= {f"{key}_blocks": blocks, f"{key}_scales": scales}
            reference.get_parameter(key).data.copy_(convert_moe_packed_tensors(blocks, scales))

    rewrite(tmp_path, to_mxfp4, quant_method="mxfp4")
    ours = assert_loads_as(tmp_path, reference, 2).model.layers[0].mlp.experts
    choices = torch.tensor([[0, 2], [1, 2]], device=here())
    arguments = random(2, 128), choices, random(2, 2)
    with torch.no_grad():
        compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
        assert compiled(*arguments).equal(ours(*arguments))


def test_layers_in_forms_that_those_tools_do_not_write():
    def read(**layer):
        return _pretrained.read_weights(layer, (8, 64), {}).dequantize()

    # ModelOpt multiplies by the factor. Each byte holds the codes of 0.5 and 1.
    codes, threes = torch.full((8, 32), 0x21, dtype=torch.uint8), torch.full((8, 4), 3.0)
    scales = {"weight_scale": threes.to(torch.float8_e4m3fn), "weight_scale_2": torch.tensor(4.0)}
    assert read(weight=codes, **scales).equal(torch.tensor([6.0, 12.0]).repeat(8, 32))
    # Older releases of compressed-tensors had act-order. Each field holds 1, plus 8.
    words, groups = torch.full((8, 32), 0x99, dtype=torch.uint8), torch.randperm(64).int() // 32
    scale = torch.rand(8, 2).half()
    found = read(weight_packed=words.view(torch.int32), weight_scale=scale, weight_g_idx=groups)
    assert found.equal(scale[:, groups].float())
    signed, zeros = torch.randint(-128, 128, (8, 64), dtype=torch.int8), torch.zeros(8, 1).char()
    found = read(weight=signed, weight_scale=torch.tensor([0.5]), weight_zero_point=zeros)
    assert found.equal(signed / 2)


LAYER = "model.layers.0.mlp.up_proj"


@pytest.mark.parametrize(
    ("change", "quantization", "message"),
    [
        (dict, {}, "has no quantization_config"),
        (dict, {"quant_method": "bitsandbytes"}, "quant_method is 'bitsandbytes'; expected"),
        (dict, {"quant_method": "awq", "version": "gemv"}, "AWQ's version is 'gemv'"),
        (lambda own: own.pop("model.norm.weight"), None, "lacks model.norm.weight"),
        (lambda own: own.pop(f"{LAYER}.weight_scale_inv"), None, "in no known format"),
        (lambda own: own.pop(f"{LAYER}.weight"), None, "up_proj: it has no tensor 'weight'"),
        (
            lambda own: own.update({f"{LAYER}.pre_quant_scale": torch.ones(128)}),
            None,
            "up_proj: tilegemm cannot apply its pre_quant_scale",
        ),
        (
            lambda own: own.update({"model.other.qweight": torch.ones(1)}),
            None,
            "LlamaForCausalLM has no layer for model.other",
        ),
    ],
)
def test_checkpoints_that_are_refused(change, quantization, message, tmp_path):
    small_model("llama").save_pretrained(tmp_path)
    rewrite(tmp_path, to_fp8)
    rewrite(tmp_path, change, **({"quant_method": "fp8"} if quantization is None else quantization))
    with pytest.raises(ValueError, match=message):
        from_pretrained(tmp_path, device=here())


@pytest.mark.gpu
@pytest.mark.timeout(300)
def test_llama_example(tmp_path):
    small_model("llama").save_pretrained(tmp_path)
    small_tokenizer().save_pretrained(tmp_path)
    command = [sys.executable, commands.ROOT / "examples/llama.py", "--model", tmp_path]
    output = subprocess.check_output([*command, "--tokens", "4"], cwd=tmp_path, text=True)
    assert "tilegemm, compiled  logits differ" in output
    assert output.count("ms for each token") == 2

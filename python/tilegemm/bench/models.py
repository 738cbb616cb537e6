"""The workloads of the suite `models`: models of `transformers`, with random weights."""

import contextlib
import copy
import functools
import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import tilegemm
import tilegemm.torch
import tilegemm.transformers
from tilegemm import _torch_ops


def _decoder(layers: int, hidden: int, inner: int, heads: int, kv: int, words: int) -> Any:
    sizes = {"num_hidden_layers": layers, "hidden_size": hidden, "intermediate_size": inner}
    return sizes | {"num_attention_heads": heads, "num_key_value_heads": kv, "vocab_size": words}


_QWEN3 = {"model_type": "qwen3", "head_dim": 128}
_MIXTURE = {"model_type": "qwen3_moe", "head_dim": 128, "norm_topk_prob": True}
_MIXTURE |= {"num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768}
# A model that keeps a share of its layers keeps that share of its vocabulary.
CONFIGS: dict[str, dict[str, Any]] = {
    "vit": {"model_type": "vit", "num_labels": 1000},
    "llama": {"model_type": "llama"} | _decoder(6, 1024, 2816, 16, 16, 32000),
    "llama8b": {"model_type": "llama"} | _decoder(8, 4096, 14336, 32, 8, 32064),
    "qwen3": _QWEN3 | _decoder(28, 1024, 3072, 16, 8, 151936),
    "mixture": _MIXTURE | _decoder(4, 2048, 6144, 32, 4, 12672),
}
IMAGES, SEQUENCES, LENGTH, PROMPT, CONTEXT = 32, 4, 1024, 2048, 256
_LORA_RANK = 16
# cuDNN takes over 100 ms to plan its attention for a new length, which would hide our own cost.
_PLANLESS_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Arm(NamedTuple):
    """One way to run a workload."""

    # Gives tensors to compare with the reference's, by their names.
    check: Callable[[], dict[str, Tensor]]
    step: Callable[[], object]
    # Both run inside it.
    context: Callable[[], Any] = contextlib.nullcontext


@dataclass
class Workload:
    theirs: Arm
    ours: Arm
    expected: dict[str, Tensor]
    is_captured: bool = False
    warm_up_steps: int = 3
    # Rounding may send a token to another expert, which changes its logits by this much.
    noise: float = 0


class _Lora(nn.Module):  # type: ignore[misc]
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, _LORA_RANK, False, base.weight.device)
        self.up = nn.Linear(_LORA_RANK, base.out_features, False, base.weight.device)

    def forward(self, x: Tensor) -> Tensor:
        return self.base(x) + self.up(self.down(x)) / 8


def _attend_to_cache(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, **keywords: Any
) -> tuple[Tensor, None]:
    """Each step takes the last place of a full cache, so a graph can be replayed without end."""
    module.keys[:, :, -1:], module.values[:, :, -1:] = key, value
    result = functional.scaled_dot_product_attention(
        query, module.keys, module.values, scale=keywords.get("scaling"), enable_gqa=True
    )
    return result.transpose(1, 2).contiguous(), None


transformers.AttentionInterface.register("full_cache", _attend_to_cache)


def _build(name: str, dtype: Any, attention: str = "sdpa") -> Any:
    torch.compiler.reset()
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**CONFIGS[name])
    kind = "AutoModelForImageClassification" if name == "vit" else "AutoModelForCausalLM"
    with torch.device(_torch_ops.device_type):
        model = getattr(transformers, kind).from_config(
            config, dtype=dtype, attn_implementation=attention
        )
    model.config.use_cache = False
    return model


def _words(model: Any, *shape: int) -> Tensor:
    return torch.randint(model.config.vocab_size, shape, device=model.device)


def _replace_projections(model: Any, replace: Callable[[nn.Linear], nn.Module]) -> None:
    for name, layer in list(model.named_modules()):
        if name.endswith("_proj"):
            model.set_submodule(name, replace(layer))


def _in_f32(model: Any) -> Any:
    reference = copy.deepcopy(model).float()
    reference.set_experts_implementation("eager")
    return reference


def _context(model: Any, is_ours: bool, is_eager: bool) -> Callable[[], Any]:
    @contextlib.contextmanager
    def context() -> Iterator[Any]:
        model.set_experts_implementation("tilegemm" if is_ours else "grouped_mm")
        with tilegemm.torch.enable() if is_ours and is_eager else contextlib.nullcontext() as scope:
            yield scope

    has_experts = hasattr(model.config, "num_experts")
    plain = tilegemm.torch.enable if is_ours and is_eager else contextlib.nullcontext
    return context if has_experts else plain


def _compiled(model: Any, is_ours: bool, **keywords: Any) -> Any:
    return torch.compile(model, backend="tilegemm" if is_ours else "inductor", **keywords)


def _lengths(is_ours: bool) -> Iterator[int]:
    """The arms get neighbouring lengths, so that neither finds what the other has planned."""
    draws = random.Random(0)
    evens = draws.sample(range(LENGTH // 4, LENGTH, 2), 3 * LENGTH // 8)
    return itertools.cycle([even + ((draws.random() < 0.5) ^ is_ours) for even in evens])


def _training(name: str, compiles: bool, has_lora: bool = False, varies: bool = False) -> Workload:
    is_mixture = name == "mixture"
    # The experts of transformers do not follow autocast.
    model = _build(name, torch.bfloat16 if is_mixture else torch.float32)
    if has_lora:
        _replace_projections(model.requires_grad_(False), _Lora)
    if name == "vit":
        side = model.config.image_size
        inputs = torch.randn(IMAGES, 3, side, side, device=model.device)
        labels = torch.randint(model.config.num_labels, (IMAGES,), device=model.device)
    else:
        inputs = labels = _words(model, SEQUENCES, LENGTH)

    def run(own: Any, function: Any, length: int | None = None) -> Any:
        own.zero_grad()
        batch = (inputs, labels) if length is None else (inputs[:, :length].contiguous(),) * 2
        with (
            torch.autocast(model.device.type, torch.bfloat16, own is model and not is_mixture),
            sdpa_kernel(_PLANLESS_ATTENTION) if varies else contextlib.nullcontext(),
        ):
            result = function(batch[0], labels=batch[1])
        result.loss.backward()
        return result

    def check(own: Any, function: Any) -> dict[str, Tensor]:
        result = run(own, function)
        # A sample, since all of a mixture's would take gigabytes.
        grads = [each.grad.flatten()[::61] for each in own.parameters() if each.requires_grad]
        found = {"loss": result.loss, "logits": result.logits, "gradients": torch.cat(grads)}
        return {key: each.detach().cpu() for key, each in found.items()}

    reference = _in_f32(model)
    expected = check(reference, reference)
    # Without a rate the weights stay as they are, so both arms can share them.
    trained = [each for each in model.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=0, fused=True)

    def arm(is_ours: bool) -> Arm:
        function = _compiled(model, is_ours, dynamic=varies) if compiles else model
        lengths = _lengths(is_ours) if varies else itertools.repeat(None)

        def step() -> None:
            run(model, function, next(lengths))
            optimizer.step()

        return Arm(lambda: check(model, function), step, _context(model, is_ours, not compiles))

    steps = 24 if varies else 3
    return Workload(arm(False), arm(True), expected, warm_up_steps=steps, noise=is_mixture / 10)


def _inference(name: str, batch: int, length: int = 1, weights: str | None = None) -> Workload:
    model = _build(name, torch.bfloat16, "full_cache" if length == 1 else "sdpa")
    model.eval().requires_grad_(False)
    config, packed = model.config, model
    for layer in model.model.layers if length == 1 else ():
        shape = batch, config.num_key_value_heads, CONTEXT, config.head_dim
        for cache in "keys", "values":
            layer.self_attn.register_buffer(cache, torch.randn(shape).to(model.device, model.dtype))
    if weights is not None:
        packed = copy.deepcopy(model)
        _replace_projections(
            packed,
            lambda own: tilegemm.torch.QuantizedLinear(tilegemm.quantize(own.weight, weights)),
        )
        for key, layer in packed.named_modules():
            if isinstance(layer, tilegemm.torch.QuantizedLinear):
                model.get_submodule(key).weight.copy_(layer.weight.dequantize())
    words = _words(model, batch, length)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(function: Any) -> Tensor:
        return function(words, logits_to_keep=1).logits

    def arm(is_ours: bool) -> Arm:
        function = _compiled(packed if is_ours else model, is_ours, dynamic=False)
        own = functools.partial(step, function)
        return Arm(lambda: {"logits": own().cpu()}, own, _context(model, is_ours, False))

    expected = {"logits": step(_in_f32(model)).cpu()}
    return Workload(arm(False), arm(True), expected, True, noise=(name == "mixture") / 10)


def build(name: str) -> Workload:
    """Takes one of `cases.WORKLOADS`."""
    kind, model, *variant = name.split("_")
    if kind in ("eager", "compiled"):
        size = "llama" if model in ("lora", "lengths") else model
        return _training(size, kind == "compiled", model == "lora", model == "lengths")
    if kind == "prefill":
        return _inference(model, 1, PROMPT)
    if variant == ["int4"]:
        return _inference(model, 1, weights="int4")
    return _inference(model, int(variant[0]))

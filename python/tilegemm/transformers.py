"""Hugging Face's `transformers` on tilegemm.

Importing this registers the experts implementation "tilegemm".
"""

import contextlib
import os
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers import PreTrainedModel, activations, pytorch_utils
from transformers.integrations import moe as _stock

import tilegemm.torch
from tilegemm import _pretrained, _pretrained_model
from tilegemm._options import Path
from tilegemm._torch_activations import OAI_LIMIT, OAI_SLOPE

__all__ = ["from_pretrained"]

# The gated activation that each name of an activation in a config stands for.
_GATES = {
    "silu": "swiglu",
    "swish": "swiglu",
    "gelu": "geglu",
    "gelu_new": "geglu_tanh",
    "gelu_pytorch_tanh": "geglu_tanh",
}
_GATES_BY_CLASS = {type(activations.ACT2FN[name]): gate for name, gate in _GATES.items()}


class Conv1D(pytorch_utils.Conv1D):  # type: ignore[misc]
    """The linear layer of GPT-2, whose weight has the shape (K, N)."""

    def forward(self, x: Tensor) -> Tensor:
        return tilegemm.torch._linear_of_any(x, self.weight.t(), self.bias)


def from_pretrained(
    name: Path,
    *,
    model_class: Any = transformers.AutoModelForCausalLM,
    device: Any = "cuda",
    dtype: torch.dtype | None = None,
    revision: str | None = None,
    **keywords: Any,
) -> Any:
    """Loads a GPTQ, AWQ, compressed-tensors, fp8 or MXFP4 checkpoint, whose weights stay packed.

    Args:
        name: A model on the Hugging Face hub, or a folder.
        model_class: A class of models, or an `AutoModel` class.
        dtype: That of the activations, float16 or bfloat16. By default the checkpoint's.
        keywords: For the class's own `from_pretrained`, such as `attn_implementation`.

    Raises:
        ValueError: The checkpoint is not quantised, or not in a form that a kernel takes.
    """
    name, halves = os.fspath(name), (torch.float16, torch.bfloat16)
    if dtype not in (None, *halves):
        raise ValueError(f"dtype is {dtype!r}; expected torch.float16 or torch.bfloat16")
    config = transformers.AutoConfig.from_pretrained(name, revision=revision)
    owners = [
        own for own in (config, config.get_text_config()) if hasattr(own, "quantization_config")
    ]
    if not owners or not (quantization := owners[0].quantization_config):
        raise ValueError(
            f"{name} has no quantization_config; load it with transformers, "
            "and call tilegemm.torch.enable()"
        )
    _pretrained.check_method(quantization)
    for own in owners:
        vars(own).pop("quantization_config", None)
    tensors = _pretrained.read_tensors(name, {"revision": revision})
    loader = _pretrained_model.Loader(tensors, quantization, device)
    if loader.has_layer("lm_head"):
        config.tie_word_embeddings = False
    # An AutoModel class insists on reading the files itself.
    if hasattr(model_class, "_model_mapping"):
        model_class = model_class._model_mapping[type(config)]
    model, outcome = model_class.from_pretrained(
        None,
        config=config,
        state_dict=loader.tensors,
        dtype=dtype or (config.dtype if config.dtype in halves else torch.bfloat16),
        quantization_config=_pretrained_model.Config(loader),
        output_loading_info=True,
        **keywords,
    )
    if missing := sorted(outcome["missing_keys"]):
        raise ValueError(f"{name} lacks {', '.join(missing[:3])}, which the model needs")
    if model.can_generate():
        with contextlib.suppress(OSError):
            load = transformers.GenerationConfig.from_pretrained
            model.generation_config = load(name, revision=revision)
    _serve_experts(model)
    return model.to(device)


def experts_forward(
    self: nn.Module, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor
) -> Tensor:
    """The forward pass of a module of experts, as `ALL_EXPERTS_FUNCTIONS` takes it."""
    activation = _gated_activation(self)
    if activation is None or getattr(self, "has_post_expert_norm", False):
        return _any_experts(self, hidden_states, top_k_index, top_k_weights)
    gate_up, gate_up_bias = _projection(self, "gate_up_proj")
    down, down_bias = _projection(self, "down_proj")
    result = tilegemm.torch.moe(
        hidden_states,
        gate_up,
        down,
        top_k_index,
        top_k_weights,
        activation=activation,
        gate_up_bias=gate_up_bias,
        down_bias=down_bias,
    )
    return result.to(hidden_states.dtype)


def _gated_activation(experts: nn.Module) -> str | None:
    """The name of what `experts` does between its products, if a kernel has that."""
    if not experts.has_gate:
        return None
    if type(experts)._apply_gate is _stock._default_apply_gate:
        return _GATES_BY_CLASS.get(type(experts.act_fn))
    is_oai = experts.config.model_type == "gpt_oss"
    if is_oai and (experts.alpha, experts.limit) == (OAI_SLOPE, OAI_LIMIT):
        return "swiglu_oai"
    return None


def _projection(experts: nn.Module, name: str) -> tuple[Any, Tensor | None]:
    """Its weights in the shape (G, N, K), and its bias."""
    weights = getattr(experts, name)
    bias = getattr(experts, f"{name}_bias") if experts.has_bias else None
    if isinstance(weights, _pretrained_model.QuantizedStack):
        return weights.weight, bias
    return weights.mT if experts.is_transposed else weights, bias


def _any_experts(experts: nn.Module, x: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
    """Two grouped products, with the module's own code between and after them."""
    first, first_bias = _projection(experts, "gate_up_proj" if experts.has_gate else "up_proj")
    down, down_bias = _projection(experts, "down_proj")
    # An id past the last is that of another rank's expert. It sorts past the last offset.
    sorted_ids, order = ids.flatten().sort()
    every_id = torch.arange(len(down), device=ids.device, dtype=ids.dtype)
    offsets = torch.searchsorted(sorted_ids, every_id, right=True, out_int32=True)
    rows = x[order // ids.shape[1]]
    rows = tilegemm.torch.grouped_matmul(rows, first.mT, offsets, bias=first_bias)
    rows = experts._apply_gate(rows) if experts.has_gate else experts.act_fn(rows)
    rows = tilegemm.torch.grouped_matmul(rows, down.mT, offsets, bias=down_bias)
    if getattr(experts, "has_post_expert_norm", False):
        rows = experts._apply_post_expert_norm(rows, sorted_ids.clamp(max=len(down) - 1))
    choices = rows[order.argsort()].unflatten(0, ids.shape)
    return (choices * weights.where(ids < len(down), 0)[..., None]).sum(1).to(x.dtype)


def _serve_experts(model: nn.Module) -> set[nn.Module]:
    """Has the model's experts call `experts_forward`, and returns those that do."""
    experts = {layer for layer in model.modules() if hasattr(layer, "is_concatenated")}
    # Those that transformers has quantised need its own code.
    stacks = [own.down_proj for own in experts if isinstance(own.down_proj, Tensor)]
    if not experts or any(own.dtype.itemsize == 1 for own in stacks):
        return set()
    for part in model.modules():
        if isinstance(part, PreTrainedModel):
            part.set_experts_implementation("tilegemm")
    return {layer for layer in experts if layer.config._experts_implementation == "tilegemm"}


_REPLACEMENTS: dict[type, type] = {pytorch_utils.Conv1D: Conv1D}
_stock.ExpertsInterface.register("tilegemm", experts_forward)

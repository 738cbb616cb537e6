"""Compiles a model's kernels before its first request."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor, nn

from tilegemm import _native, _torch_ops
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch_quantized import take_apart
from tilegemm._torch_replace import WITHOUT_PRODUCTS
from tilegemm._types import is_a

_Linear = Callable[[Tensor, Any, Tensor | None], Tensor]

MOST_TOKENS = 2**22
# A mixture of experts has other ways for a few tokens, some for each count of them.
_EACH_UP_TO = 64


def warm_up(model: nn.Module, max_tokens: int, quantized: _Linear, plain: _Linear) -> int:
    layers: dict[Hashable, Callable[[], None]] = {}
    dtype = _activation_type(model)
    for layer in model.modules():
        if (weight := _weight_of(layer)) is not None:
            _check_loaded(layer, weight)
            bias = getattr(layer, "bias", None)
            linear, own = (
                (plain, weight.dtype) if isinstance(weight, Tensor) else (quantized, dtype)
            )
            call = functools.partial(_call_linear, linear, weight, bias, own, max_tokens)
            layers.setdefault((_describe(weight), _describe(bias)), call)
        elif _are_our_experts(layer):
            stacks = (getattr(part, "weight", None) for part in layer.children())
            key = type(layer).__name__, tuple(map(_describe, (*layer.parameters(), *stacks)))
            layers.setdefault(key, functools.partial(_call_experts, layer, dtype, max_tokens))

    def call_all() -> None:
        with torch.no_grad():
            for call in layers.values():
                call()

    before = _native.compiled_kernels()
    _native.compile_ahead(call_all)
    return _native.compiled_kernels() - before


def _weight_of(layer: nn.Module) -> Any:
    """That of a linear layer, in the shape (N, K)."""
    if is_a("transformers.pytorch_utils", "Conv1D", layer):
        return layer.weight.t()
    weight = getattr(layer, "weight", None)
    # A router, for one, is no nn.Linear, but multiplies as one does.
    is_matrix = isinstance(weight, Tensor | QuantizedTensor) and weight.ndim == 2
    return weight if is_matrix and not isinstance(layer, WITHOUT_PRODUCTS) else None


def _are_our_experts(layer: nn.Module) -> bool:
    return hasattr(layer, "is_concatenated") and layer.config._experts_implementation == "tilegemm"


def _check_loaded(layer: nn.Module, weight: Any) -> None:
    if nn.parameter.is_lazy(weight) or weight.device.type != _torch_ops.device_type:
        raise ValueError(
            f"a {type(layer).__name__} of the model has no weight on a GPU; "
            "load the model and move it there before warmup"
        )


def _activation_type(model: nn.Module) -> torch.dtype:
    """Quantised layers do not tell theirs, so it is that of the model's other parameters."""
    halves = torch.float16, torch.bfloat16
    return next((own.dtype for own in model.parameters() if own.dtype in halves), torch.bfloat16)


def _describe(tensor: Any) -> Hashable:
    """Layers that agree in this need the same kernels."""
    if isinstance(tensor, QuantizedTensor):
        return tuple(map(_describe, take_apart(tensor)))
    if isinstance(tensor, Tensor):
        return tensor.shape, tensor.stride(), tensor.dtype, tensor.device
    return repr(tensor)


def _token_counts(max_tokens: int, rows_each: int = 1) -> list[int]:
    """One for each M that the planner tells apart. The allocator can reuse memory in this order."""
    counts, rows = {max_tokens, *range(1, min(max_tokens, _EACH_UP_TO))}, 0
    while (rows := _native.representative_rows(rows + 1)) < max_tokens * rows_each:
        counts.add(max(rows // rows_each, 1))
    return sorted(counts, reverse=True)


def _call_linear(
    linear: _Linear, weight: Any, bias: Tensor | None, dtype: Any, max_tokens: int
) -> None:
    x = torch.empty(max_tokens, weight.shape[1], dtype=dtype, device=weight.device)
    for tokens in _token_counts(max_tokens):
        linear(x[:tokens], weight, bias)


def _call_experts(experts: nn.Module, dtype: torch.dtype, max_tokens: int) -> None:
    config, down = experts.config, experts.down_proj
    stack = down if isinstance(down, Tensor) else down.weight
    top = getattr(config, "num_experts_per_tok", None) or config.top_k_experts
    dtype = stack.dtype if isinstance(stack, Tensor) else dtype
    x = torch.zeros(max_tokens, config.hidden_size, dtype=dtype, device=stack.device)
    ids = torch.zeros(max_tokens, top, dtype=torch.int64, device=stack.device)
    # The other kernels also depend on whether the count of choices is aligned.
    counts = _token_counts(max_tokens, top)
    counts = sorted({*counts, *(tokens - 1 for tokens in counts)} - {0}, reverse=True)
    # Routers give their weights in either type.
    for weights in x.new_zeros(ids.shape), x.new_zeros(ids.shape, dtype=torch.float32):
        for tokens in counts:
            experts.forward(x[:tokens], ids[:tokens], weights[:tokens])

"""Products that work with autograd, autocast, `torch.compile` and CUDA graphs."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad

from tilegemm import (
    _torch_layer,
    _torch_moe,
    _torch_ops,
    _torch_product,
    _torch_quantized,
    _torch_replace,
    _torch_warmup,
)
from tilegemm._moe import Experts, parse_activation
from tilegemm._options import Path, integer, text
from tilegemm._prologue import parse_norm
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch_enable import Enabled, Report, disable, enable, is_enabled, report
from tilegemm._types import describe_class

__all__ = [
    "Enabled",
    "Linear",
    "QuantizedLinear",
    "Report",
    "disable",
    "enable",
    "grouped_matmul",
    "linear",
    "matmul",
    "moe",
    "replace_linear",
    "report",
    "warmup",
]

_Model = TypeVar("_Model", bound=nn.Module)
_PLAIN = (Tensor, nn.Parameter)
# The keywords that take nothing but a tensor.
_TENSORS = ("bias", "residual", "offsets")


def matmul(
    a: Tensor,
    b: Tensor | QuantizedTensor,
    *,
    scale_a: Tensor | float | None = None,
    scale_b: Tensor | float | None = None,
    out_dtype: torch.dtype | None = None,
    fast_accum: bool | None = None,
    batch_invariant: bool = False,
    config: str | None = None,
    tuning: Path | None = None,
) -> Tensor:
    """Returns `a @ b`, for two matrices or for batches of them that broadcast.

    The keywords are those of `tilegemm.matmul`. Scales and operands of 8 bits get no gradient.
    The backward pass follows `tuning`, but not `config`.
    """
    is_plain = scale_a is scale_b is out_dtype is fast_accum is None and not batch_invariant
    if is_plain and config is tuning is None and _are_wide(a, b):
        if _is_unobserved(a, b):
            return _torch_ops.run_matmul(a, b)
        return _torch_ops.matmul(_prepare("a", a), _prepare("b", b))
    keywords = {"scale_a": scale_a, "scale_b": scale_b, "out_dtype": out_dtype}
    return _product(a, b, keywords | _pins(fast_accum, batch_invariant, config, tuning))


def linear(
    input: Tensor,
    weight: Tensor | QuantizedTensor,
    bias: Tensor | None = None,
    *,
    activation: str | None = None,
    rms_norm: tuple[Tensor, float] | None = None,
    residual: Tensor | None = None,
    input_scale: Tensor | float | None = None,
    weight_scale: Tensor | float | None = None,
    out_dtype: torch.dtype | None = None,
    fast_accum: bool | None = None,
    batch_invariant: bool = False,
    config: str | None = None,
    tuning: Path | None = None,
) -> Tensor:
    """Returns `activation(input @ weight.T + bias) + residual`, from one kernel.

    The last five keywords are those of `matmul`.

    Args:
        input: Of shape (..., K).
        weight: Of shape (N, K). If it is quantised, it gets no gradient.
        bias: Of shape (N,).
        activation: "relu", "gelu", "gelu_tanh" or "silu"; or "swiglu", "geglu", "geglu_tanh" or
            "swiglu_oai", which take half of the columns as gates, and so give N / 2.
        rms_norm: A weight of shape (K,) and an epsilon, by which the input is normalised first.
            With many rows, or a gradient, that is a kernel of its own.
        residual: Of the result's shape.
        input_scale: One element, (..., 1) for each row, or (..., ceil(K / 128)) for each block.
        weight_scale: One element, (N,) or (N, 1) for each row, or one for each block of 128 x 128.
    """
    activation = _parse_activation(activation)
    is_plain = (
        input_scale is weight_scale is out_dtype is fast_accum is None and not batch_invariant
    )
    if is_plain and rms_norm is residual is config is tuning is None and _are_wide(input, weight):
        tensors = (input, weight) if bias is None else (input, weight, bias)
        if _is_unobserved(*tensors):
            return _torch_ops.run_linear(input, weight, bias, activation)
        # The gradient of any other activation needs the sums, which this operator does not keep.
        if activation in (None, "relu") or not _torch_product.is_recorded(*tensors):
            input, weight = _prepare("input", input), _prepare("weight", weight)
            bias = None if bias is None else _prepare("bias", bias)
            if activation is None and _is_eager(*tensors):
                return _EagerLinear.apply(input, weight, bias)
            return _torch_ops.linear(input, weight, bias, activation)
    keywords = {"bias": bias, "activation": activation, "residual": residual}
    keywords |= {"scale_a": input_scale, "scale_b": weight_scale, "out_dtype": out_dtype}
    keywords |= _pins(fast_accum, batch_invariant, config, tuning)
    keywords["rms_norm"] = None if rms_norm is None else parse_norm(rms_norm)
    input, weight, keywords, is_direct = _prepare_all("input", input, "weight", weight, keywords)
    _torch_layer.check(input, weight, keywords)
    return _torch_layer.multiply(input, weight, keywords, is_direct)


def grouped_matmul(
    a: Tensor,
    b: Tensor | QuantizedTensor,
    offsets: Tensor,
    *,
    bias: Tensor | None = None,
    activation: str | None = None,
    scale_a: Tensor | float | None = None,
    scale_b: Tensor | float | None = None,
    out_dtype: torch.dtype | None = None,
    fast_accum: bool | None = None,
    batch_invariant: bool = False,
    config: str | None = None,
    tuning: Path | None = None,
) -> Tensor:
    """Multiplies groups of different sizes in one launch. The other keywords are as for `matmul`.

    | a | b | result | A group has |
    | --- | --- | --- | --- |
    | T x K | G x K x N | T x N | the rows of `a` up to its offset |
    | M x T | T x N | G x M x N | the columns of `a` and the rows of `b` up to its offset |

    Args:
        offsets: G int32s or int64s on the GPU, the end of each group along T. What lies past the
            last is in no group: its rows of the result and its gradients are zero.
        bias: Of shape (G, N), or (N,) for all groups.
        activation: As for `linear`.
    """
    is_plain = scale_a is scale_b is out_dtype is fast_accum is None and not batch_invariant
    if is_plain and bias is activation is config is tuning is None and _are_wide(a, b):
        if _is_unobserved(a, b, offsets):
            return _torch_ops.run_grouped_matmul(a, b, offsets)
        a, b, offsets = _prepare("a", a), _prepare("b", b), _prepare("offsets", offsets)
        return _torch_ops.grouped_matmul(a, b, offsets)
    _check_tensor("offsets", offsets)
    activation = _parse_activation(activation)
    _torch_ops.check_activation(activation)
    if bias is not None:
        _check_tensor("bias", bias)
        if bias.shape not in (b.shape[-1:], (*offsets.shape, b.shape[-1])):
            raise ValueError(f"bias has shape {tuple(bias.shape)}; expected (G, N) or (N,)")
        # A stack cannot be taken for anything else, whatever the sizes are.
        bias = bias.reshape(-1, 1, bias.shape[-1])
    keywords = {"offsets": offsets, "bias": bias, "activation": activation}
    keywords |= {"scale_a": scale_a, "scale_b": scale_b, "out_dtype": out_dtype}
    return _product(a, b, keywords | _pins(fast_accum, batch_invariant, config, tuning))


def moe(
    x: Tensor,
    gate_up: Tensor | QuantizedTensor,
    down: Tensor | QuantizedTensor,
    expert_ids: Tensor,
    expert_weights: Tensor,
    *,
    activation: str = "swiglu",
    gate_up_bias: Tensor | None = None,
    down_bias: Tensor | None = None,
    batch_invariant: bool = False,
) -> Tensor:
    """Returns for each token the weighted sum of its experts' MLPs, as `tilegemm.moe` does.

    Every float tensor gets a gradient, which cannot be differentiated again.

    Args:
        x: Of shape (T, H).
        gate_up: Of shape (G, 2I, H). If it is quantised, it gets no gradient.
        down: Of shape (G, H, I), likewise.
        expert_ids: (T, top) int32s or int64s. An id outside 0 to G - 1 adds nothing.
        expert_weights: Of shape (T, top), in any float type. Autocast leaves them as they are.
        activation: "swiglu", "geglu", "geglu_tanh" or "swiglu_oai".
        gate_up_bias: Of shape (G, 2I).
        down_bias: Of shape (G, H).
        batch_invariant: As for `tilegemm.matmul`.
    """
    activation = parse_activation(activation)
    stacks = {"gate_up": gate_up, "down": down}
    biases = {"gate_up_bias": gate_up_bias, "down_bias": down_bias}
    # These share one type.
    alike = {"x": x}
    alike.update({name: own for name, own in stacks.items() if type(own) is not QuantizedTensor})
    alike.update({name: own for name, own in biases.items() if own is not None})
    given = Experts(x, gate_up, down, expert_ids, expert_weights, gate_up_bias, down_bias)
    is_direct = _is_unobserved(expert_ids, expert_weights, *alike.values())
    if not is_direct:
        _check_tensor("expert_ids", expert_ids)
        _check_tensor("expert_weights", expert_weights)
        cast = {name: _prepare(name, own) for name, own in alike.items()}
        given = Experts(*[cast.get(name, getattr(given, name)) for name in Experts._fields])
    _torch_moe.check_types(given)
    return (_torch_moe.run if is_direct else _torch_moe.dispatch)(
        given, activation, batch_invariant
    )


class Linear(nn.Linear):  # type: ignore[misc]
    """`torch.nn.Linear`, with the same arguments, parameters and state dict."""

    def forward(self, input: Tensor) -> Tensor:
        if torch.jit.is_scripting():
            return torch.ops.tilegemm.linear(input, self.weight, self.bias, None)
        else:  # noqa: RET505, since TorchScript skips only a branch.
            return _linear_of_any(input, self.weight, self.bias)


class QuantizedLinear(nn.Module):  # type: ignore[misc]
    """A linear layer whose weight is a `QuantizedTensor` of the shape (N, K).

    The weight follows the layer to another device, but no cast changes it. In the state dict it
    is the entries of its own, each under "weight.".
    """

    _DIMENSIONS: tuple[str, ...] = "N", "K"

    def __init__(self, weight: QuantizedTensor, bias: Tensor | None = None) -> None:
        super().__init__()
        if not isinstance(weight, QuantizedTensor):
            raise TypeError(f"weight is {describe_class(weight)}; expected a QuantizedTensor")
        if weight.ndim != len(self._DIMENSIONS):
            expected = ", ".join(self._DIMENSIONS)
            raise ValueError(f"weight has shape {weight.shape}; expected ({expected})")
        if not isinstance(bias, Tensor | None):
            raise TypeError(f"bias is {describe_class(bias)}; expected a tensor of (N,), or None")
        self.out_features, self.in_features = weight.shape[-2:]
        self.weight = weight.to(weight.device)
        if bias is not None and not isinstance(bias, nn.Parameter):
            bias = nn.Parameter(bias)
        self.register_parameter("bias", bias)

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return (
            f"in_features={self.in_features}, out_features={self.out_features}, "
            f"bias={self.bias is not None}, format={self.weight.format!r}, "
            f"group_size={self.weight.group_size}"
        )

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        # `fn` may cast as well, so it only gets to show where it puts a tensor.
        device = fn(torch.empty(0, device=self.weight.device)).device
        if self.weight.device.type == "meta":
            unset = self.weight._weights.map(lambda own: torch.zeros_like(own, device=device))
            self.weight = QuantizedTensor(unset, self.weight._is_transposed)
        self.weight = self.weight.to(device)
        return super()._apply(fn, recurse)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        for name, tensor in self.weight.state_dict().items():
            destination[f"{prefix}weight.{name}"] = tensor
        super()._save_to_state_dict(destination, prefix, keep_vars)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        start = f"{prefix}weight."
        own = {key[len(start) :]: each for key, each in state_dict.items() if key.startswith(start)}
        if not own:
            missing_keys.append(f"{start}codes")
        else:
            try:
                self._load_weight(own, local_metadata.get("assign_to_params_buffers", False))
            except (TypeError, ValueError) as error:
                error_msgs.append(f"{prefix}weight: {error}")
        others = {key: each for key, each in state_dict.items() if not key.startswith(start)}
        super()._load_from_state_dict(
            others, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs
        )

    def _load_weight(self, state: dict[str, Tensor], keeps_device: bool) -> None:
        device = self.weight.device
        if not keeps_device and device.type != "meta":
            state = {name: tensor.to(device) for name, tensor in state.items()}
        weight = QuantizedTensor.from_state_dict(state)
        if weight.shape != self.weight.shape:
            raise ValueError(f"shape is {weight.shape}; expected {self.weight.shape}, the layer's")
        self.weight = weight


def replace_linear(model: _Model) -> _Model:
    """Turns each `torch.nn.Linear` of `model` into a `Linear`, in place, and returns `model`.

    A layer stays the same object, so it keeps its hooks, tied weights and optimizer state. The
    `Conv1D` layers and the experts of `transformers` are served too. Subclasses compute in their
    own way and are left. A warning names the modules whose matrices stay with PyTorch.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model is {describe_class(model)}; expected a torch.nn.Module")
    _torch_replace.replace(model, Linear)
    return model


def warmup(model: nn.Module, max_tokens: int) -> int:
    """Compiles, in parallel, the kernels of the model's forward pass for up to `max_tokens`.

    Call it under the `enable` and the autocast that requests will have. It covers linear layers,
    plain or quantised, and the experts of `transformers`, and returns the count of new kernels.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model is {describe_class(model)}; expected a torch.nn.Module")
    max_tokens = integer("max_tokens", max_tokens, 1, _torch_warmup.MOST_TOKENS)
    return _torch_warmup.warm_up(model, max_tokens, linear, _linear_of_any)


def _linear_of_any(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Nested, sharded and quantised tensors bring their own rules for PyTorch's function."""
    # Once it is served too, that function takes the host less time. But it rounds before it adds
    # the bias to a batch that is not contiguous.
    is_served = is_enabled() and not _torch_ops.is_batch_invariant
    if is_served or _torch_replace.has_own_rules(input) or _torch_replace.has_own_rules(weight):
        return nn.functional.linear(input, weight, bias)
    return linear(input, weight, bias)


# So that torch.fx can trace a model that calls these.
torch.fx.wrap("linear")
torch.fx.wrap("_linear_of_any")


class _EagerLinear(torch.autograd.Function):  # type: ignore[misc]
    """A layer that only autograd observes. The operator would more than double the host's time."""

    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(input if ctx.needs_input_grad[1] else None, weight)
        return _torch_ops.run_linear(input, weight, bias, None)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        def multiply(a: Tensor, b: Tensor, offsets: Tensor | None) -> Tensor:
            return (_torch_ops.run_matmul if _is_unobserved(a, b) else _torch_ops.matmul)(a, b)

        input, weight = ctx.saved_tensors
        return _torch_ops.linear_gradients(multiply, grad, input, weight, ctx.needs_input_grad)


def _parse_activation(activation: str | None) -> str | None:
    return None if activation is None else text("activation", activation, "gelu").strip().lower()


def _pins(
    fast_accum: bool | None, batch_invariant: bool, config: str | None, tuning: Path | None
) -> dict[str, Any]:
    if config is not None:
        text("config", config, "tile=128x128x64,stages=3")
    return {
        "fast_accum": fast_accum,
        "batch_invariant": batch_invariant or None,
        "config": config,
        "tuning": tuning,
    }


def _are_wide(a: Any, b: Any) -> bool:
    """Whether these may be tensors of one type, of more than 8 bits."""
    return (
        isinstance(a, Tensor) and isinstance(b, Tensor) and 1 < a.dtype.itemsize <= b.dtype.itemsize
    )


def _product(a: Tensor, b: Tensor | QuantizedTensor, keywords: dict[str, Any]) -> Tensor:
    a, b, keywords, is_direct = _prepare_all("a", a, "b", b, keywords)
    _torch_quantized.check_operands("a", a, "b", b, keywords)
    return (_torch_product.run if is_direct else _torch_product.dispatch)(a, b, **keywords)


def _prepare_all(
    lhs: str, a: Tensor, rhs: str, b: Tensor | QuantizedTensor, given: dict[str, Any]
) -> tuple[Tensor, Tensor | QuantizedTensor, dict[str, Any], bool]:
    """The operands, the keywords that are not None, and whether to skip the dispatcher."""
    keywords = {name: own for name, own in given.items() if own is not None}
    tensors = {lhs: a} if isinstance(b, QuantizedTensor) else {lhs: a, rhs: b}
    tensors |= {name: own for name, own in keywords.items() if name in _TENSORS}
    tensors |= {name: own for name, own in keywords.items() if isinstance(own, Tensor)}
    if "rms_norm" in keywords:
        tensors["rms_norm[0]"] = keywords["rms_norm"][0]
    if _is_unobserved(*tensors.values()):
        return a, b, keywords, True
    # A kernel takes the others in any float type, so autocast need not round them.
    for argument, tensor in tensors.items():
        _check_tensor(argument, tensor)
    if "bias" in keywords:
        keywords["bias"] = _prepare("bias", keywords["bias"])
    b = b if isinstance(b, QuantizedTensor) else _prepare(rhs, b)
    return _prepare(lhs, a), b, keywords, False


def _is_served(tensor: Tensor) -> bool:
    # `tensor.device` would build an object.
    is_served: bool = tensor.is_cuda if _torch_ops.device_type == "cuda" else tensor.is_cpu
    return is_served


def _is_unobserved(*tensors: Any) -> bool:
    """Whether the dispatcher would do nothing but call the kernel, at several times its cost."""
    if not _is_eager(*tensors) or torch.is_autocast_enabled(_torch_ops.device_type):
        return False
    return not _torch_product.is_recorded(*tensors)


def _is_eager(*tensors: Any) -> bool:
    """Whether nothing but autograd and autocast could act on a call."""
    if torch.compiler.is_compiling():
        return False
    for tensor in tensors:
        if type(tensor) not in _PLAIN or not _is_served(tensor):
            return False
    return not (
        forward_ad._current_level >= 0
        or torch._C._is_torch_function_mode_enabled()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
        or torch.autograd.profiler._is_profiler_enabled
    )


def _check_tensor(argument: str, tensor: Tensor) -> None:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{argument} is {describe_class(tensor)}; expected a torch.Tensor")
    # A custom operator would drop the tangent without a word.
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None:
        raise NotImplementedError(
            f"{argument} has a tangent, but tilegemm has no forward-mode gradients; use backward()"
        )


def _prepare(argument: str, tensor: Tensor) -> Tensor:
    """Casts as autocast does for `torch.mm`. An operator's own rule could name only one type."""
    _check_tensor(argument, tensor)
    is_eligible = tensor.dtype in (torch.float16, torch.bfloat16, torch.float32)
    if is_eligible and _is_served(tensor) and torch.is_autocast_enabled(_torch_ops.device_type):
        return tensor.to(torch.get_autocast_dtype(_torch_ops.device_type))
    return tensor

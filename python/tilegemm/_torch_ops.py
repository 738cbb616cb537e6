"""The operators in `torch.ops.tilegemm`.

Each has a function that checks its arguments and allocates its result, which is also its fake
implementation; one that launches it; and a gradient that is made of these operators.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils import flop_counter

from tilegemm import _matmul, _native
from tilegemm._describe import describe_matmul
from tilegemm._options import Emulation, Options, kernel_options
from tilegemm._product import GATED, Product
from tilegemm._torch import DTYPES, HostTorchOperands, TorchOperands
from tilegemm._torch_activations import activation_backward
from tilegemm._torch_gradients import Like, Multiply, as_matrix, of_lhs, of_rhs

_FLOATS = {name: DTYPES[name] for name in ("f16", "bf16", "f32", "f64")}
_ACTIVATIONS = (None, "relu", "gelu", "gelu_tanh", "silu", *GATED)

# Whether `enable(batch_invariant=True)` is in force, which these operators follow too.
is_batch_invariant = False
# Tests set this to "cpu", and the emulator then runs the kernels.
device_type = "cuda"


def check_alike(argument: str, first: Tensor, **others: Tensor | None) -> None:
    if first.dtype not in _FLOATS.values():
        raise TypeError(
            f"{argument} has dtype {first.dtype}; expected float16, bfloat16, float32 or float64 "
            "(or fp8, or 8-bit integers with a scale or an out_dtype)"
        )
    for name, other in others.items():
        if other is not None and other.dtype != first.dtype:
            raise TypeError(
                f"{name} has dtype {other.dtype}; expected {first.dtype}, that of {argument}"
            )
        if other is not None and other.device != first.device:
            raise ValueError(
                f"{name} is on {other.device}; expected {first.device}, where {argument} is"
            )


def _allows_tf32(tensor: Tensor) -> bool:
    return tensor.dtype is torch.float32 and torch.backends.cuda.matmul.fp32_precision == "tf32"


@functools.cache
def _options(device: str, tf32: bool, batch_invariant: bool) -> Options:
    emulation = Emulation() if device == "cpu" else None
    return kernel_options(tf32, emulation=emulation, batch_invariant=batch_invariant)


def options_for(first: Tensor, batch_invariant: bool = False) -> Options:
    return _options(device_type, _allows_tf32(first), batch_invariant or is_batch_invariant)


def keywords(first: Tensor) -> dict[str, Any]:
    own = {"tf32": _allows_tf32(first), "emulate": device_type == "cpu"}
    return own | {"batch_invariant": True} if is_batch_invariant else own


def register_flops(operator: str, formula: Callable[..., int]) -> None:
    """For `FlopCounterMode`. The formula gets shapes in place of tensors, and `out_shape`."""
    flop_counter.register_flop_formula(getattr(torch.ops.tilegemm, operator))(formula)


def count_flops(a: tuple[int, ...], is_grouped: bool, result: tuple[int, ...]) -> int:
    # Groups along K share it among their results.
    return 2 * a[-1] * math.prod(result[-2:] if is_grouped else result)


def multiply(a: Tensor, b: Tensor, offsets: Tensor | None) -> Tensor:
    return matmul(a, b) if offsets is None else grouped_matmul(a, b, offsets)


def _save_inputs(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _product_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b, offsets = (*ctx.saved_tensors, None)[:3]
    needs_a, needs_b, *others = ctx.needs_input_grad
    grad = grad.contiguous()
    return (
        of_lhs(multiply, grad, b, offsets, Like.of(a)) if needs_a else None,
        of_rhs(multiply, grad, a, offsets, Like.of(b)) if needs_b else None,
        *(None for _ in others),
    )


def matmul_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    if len(a) < 2 or len(b) < 2 or a[-1] != b[-2]:
        raise ValueError(
            f"a has shape {tuple(a)} and b has shape {tuple(b)}; "
            "expected two matrices, (M, K) and (K, N), or batches of them"
        )
    leading = a[:-2] if len(b) == 2 else torch.broadcast_shapes(a[:-2], b[:-2])
    return *leading, a[-2], b[-1]


def _empty_matmul(a: Tensor, b: Tensor) -> Tensor:
    check_alike("a", a, b=b)
    return a.new_empty(matmul_shape(a.shape, b.shape))


def run_matmul(a: Tensor, b: Tensor) -> Tensor:
    check_alike("a", a, b=b)
    return _matmul.matmul(a, b, **keywords(a))


matmul = torch.library.custom_op("tilegemm::matmul", run_matmul, mutates_args=())
matmul.register_fake(_empty_matmul)
matmul.register_autograd(_product_backward, setup_context=_save_inputs)
register_flops("matmul", lambda a, b, out_shape: count_flops(a, False, out_shape))


def check_activation(activation: str | None) -> None:
    if activation not in _ACTIVATIONS:
        names = ", ".join(map(repr, _ACTIVATIONS))
        raise ValueError(f"activation is {activation!r}; expected one of {names}")


def linear_width(
    input: tuple[int, ...], weight: tuple[int, ...], bias: Tensor | None, activation: str | None
) -> int:
    """Checks a layer whose input and weight have these shapes, and gives its result's columns."""
    if not input or len(weight) != 2 or input[-1] != weight[1]:
        raise ValueError(
            f"input has shape {tuple(input)} and weight has shape {tuple(weight)}; "
            "expected (..., K) and (N, K)"
        )
    n = weight[0]
    if bias is not None and bias.shape != (n,):
        raise ValueError(f"bias has shape {tuple(bias.shape)}; expected ({n},)")
    check_activation(activation)
    if activation in GATED and n % 2:
        raise ValueError(
            f"weight has {n} rows; {activation} halves them, so expected an even count"
        )
    return n // 2 if activation in GATED else n


def _empty_linear(
    input: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None
) -> Tensor:
    check_alike("input", input, weight=weight, bias=bias)
    width = linear_width(input.shape, weight.shape, bias, activation)
    return input.new_empty((*input.shape[:-1], width))


def run_linear(
    input: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None
) -> Tensor:
    operands = (HostTorchOperands if device_type == "cpu" else TorchOperands)("input", input)
    a, b = operands.read("input", input), operands.read("weight", weight)
    kind = a["element_type"]
    # Reading a tensor checks its device, so only the types are left to check.
    if (
        kind not in _FLOATS
        or b["element_type"] != kind
        or (bias is not None and bias.dtype is not _FLOATS[kind])
    ):
        check_alike("input", input, weight=weight, bias=bias)
    width = linear_width(a["shape"], b["shape"], bias, activation)
    # weight.t() would cost a microsecond.
    n, k = b["shape"]
    b["shape"], b["strides"] = (k, n), b["strides"][::-1]
    options = _options(device_type, kind == "f32" and _allows_tf32(input), is_batch_invariant)
    product = Product(options, activation)
    if bias is not None:
        product.auxiliaries["bias"] = bias
    rank = len(a["shape"])
    if rank == 2 or (rank > 2 and input.is_contiguous()):
        out = describe_matmul(product, operands, a, b, None)
    else:
        # One product of all rows is faster than a batch, even if they have to be copied.
        rows, out = as_matrix(input), input.new_empty((*input.shape[:-1], width))
        describe_matmul(product, operands, operands.read("input", rows), b, as_matrix(out))
    _native.matmul(product, operands)
    return out


def _save_linear(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    *tensors, ctx.activation = inputs
    ctx.save_for_backward(*tensors, output if ctx.activation == "relu" else None)


def _linear_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    input, weight, bias, output = ctx.saved_tensors
    if ctx.activation == "relu":
        grad = torch.ops.aten.threshold_backward(grad, output, 0)
    elif ctx.activation is not None:
        # The fused kernel never stored the sums.
        grad = activation_backward(ctx.activation, grad, linear(input, weight, bias, None))
    return *linear_gradients(multiply, grad, input, weight, ctx.needs_input_grad), None


def linear_gradients(
    multiply: Multiply, grad: Tensor, input: Tensor, weight: Tensor, needs: tuple[bool, ...]
) -> tuple[Tensor | None, ...]:
    """Those of the input, the weight and the bias. Only that of the weight needs `input`."""
    rows = as_matrix(grad).contiguous()
    of_input = of_weight = None
    if needs[0]:
        of_input = multiply(rows, weight, None)
        of_input = of_input if grad.dim() == 2 else of_input.view(*grad.shape[:-1], weight.shape[1])
    if needs[1] and Like.of(weight).is_transposed:
        of_weight = multiply(as_matrix(input).mT, rows, None).mT
    elif needs[1]:
        of_weight = multiply(rows.mT, as_matrix(input), None)
    return of_input, of_weight, rows.sum(0) if needs[2] else None


def _count_linear_flops(input: Any, weight: Any, *others: Any, out_shape: Any) -> int:
    return count_flops(input, False, (*input[:-1], weight[0]))


linear = torch.library.custom_op("tilegemm::linear", run_linear, mutates_args=())
linear.register_fake(_empty_linear)
linear.register_autograd(_linear_backward, setup_context=_save_linear)
register_flops("linear", _count_linear_flops)


def grouped_shape(a: tuple[int, ...], b: tuple[int, ...], offsets: Tensor) -> tuple[int, ...]:
    if offsets.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"offsets has dtype {offsets.dtype}; expected int32 or int64")
    if len(a) == 2 and offsets.dim() == 1:
        if len(b) == 3 and b[0] == offsets.shape[0] and b[1] == a[1]:
            return a[0], b[2]
        if len(b) == 2 and b[0] == a[1]:
            return offsets.shape[0], a[0], b[1]
    raise ValueError(
        f"a has shape {tuple(a)}, b has shape {tuple(b)} and offsets has shape "
        f"{tuple(offsets.shape)}; expected (T, K), (G, K, N) and (G,), or (M, T), (T, N) and (G,)"
    )


def _empty_grouped(a: Tensor, b: Tensor, offsets: Tensor) -> Tensor:
    check_alike("a", a, b=b)
    return a.new_empty(grouped_shape(a.shape, b.shape, offsets))


def run_grouped_matmul(a: Tensor, b: Tensor, offsets: Tensor) -> Tensor:
    check_alike("a", a, b=b)
    return _matmul.grouped_matmul(a, b, offsets, **keywords(a))


grouped_matmul = torch.library.custom_op(
    "tilegemm::grouped_matmul", run_grouped_matmul, mutates_args=()
)
grouped_matmul.register_fake(_empty_grouped)
grouped_matmul.register_autograd(_product_backward, setup_context=_save_inputs)
register_flops("grouped_matmul", lambda a, *others, out_shape: count_flops(a, True, out_shape))

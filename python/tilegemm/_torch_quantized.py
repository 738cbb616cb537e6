"""Quantised weights in PyTorch's operators.

An operator takes only tensors and scalars, so the weights pass through it in pieces.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from tilegemm import _matmul, _native, _torch_ops
from tilegemm._describe import describe_matmul
from tilegemm._product import Product
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch import HostTorchOperands, TorchOperands
from tilegemm._weights import Weights

_HALVES = torch.float16, torch.bfloat16
# The pieces of weights, with their types in an operator's schema.
_ARRAYS = {"codes": "Tensor"} | dict.fromkeys(("scales", "zeros", "row_scales", "order"), "Tensor?")
_FACTS = {
    "format": "str",
    "code_type": "str",
    "k": "SymInt",
    "group_size": "SymInt",
    "is_transposed": "bool",
}
ARRAYS, PIECES = len(_ARRAYS), len(_ARRAYS) + len(_FACTS)


def check(argument: str, a: Tensor, name: str, b: QuantizedTensor, bias: Tensor | None) -> None:
    if a.dtype not in _HALVES:
        raise TypeError(
            f"{argument} has dtype {a.dtype}; expected float16 or bfloat16, since {name} is "
            "quantised. Cast it, or use autocast"
        )
    if bias is not None:
        _torch_ops.check_alike(argument, a, bias=bias)
    codes = b._weights.codes
    if not isinstance(codes, Tensor):
        raise TypeError(f"{name} holds NumPy's arrays; pass {name}.to('{a.device}')")
    if codes.device != a.device:
        raise ValueError(f"{name} is on {codes.device}; expected {a.device}, where {argument} is")


def check_operands(
    argument: str, a: Tensor, name: str, b: Tensor | QuantizedTensor, keywords: dict[str, Any]
) -> None:
    """Those of 8 bits are left to `tilegemm.matmul`, unless they are integers without a meaning."""
    if isinstance(b, QuantizedTensor):
        check(argument, a, name, b, keywords.get("bias"))
        return
    has_meaning = a.is_floating_point() or keywords.keys() & {"scale_a", "scale_b", "out_dtype"}
    if 1 not in (a.dtype.itemsize, b.dtype.itemsize) or not has_meaning:
        _torch_ops.check_alike(argument, a, **{name: b}, bias=keywords.get("bias"))


def run_linear(
    a: Tensor, b: QuantizedTensor, bias: Tensor | None, activation: str | None
) -> Tensor:
    """Takes arguments that have passed `check`. `b` has the shape (K, N)."""
    emulate, weights = _torch_ops.device_type == "cpu", b._weights
    if weights.order is not None or not b._is_transposed:
        return _matmul.matmul(a, b, bias=bias, activation=activation, **_torch_ops.keywords(a))
    # The usual layer need not pay for the keywords of `matmul`, or for reading the codes again.
    operands = (HostTorchOperands if emulate else TorchOperands)("input", a)
    product = Product(_torch_ops.options_for(a), activation)
    product.weights = (weights,)
    if bias is not None:
        product.auxiliaries["bias"] = bias
    out = describe_matmul(product, operands, operands.read("input", a), weights.tensors["b"], None)
    _native.matmul(product, operands)
    return out


def take_apart(weights: Tensor | QuantizedTensor) -> tuple[Any, ...]:
    """The arguments that `schema_of` lists. Plain weights are the first, and have no format."""
    if not isinstance(weights, QuantizedTensor):
        return weights, None, None, None, None, "", "", 0, 0, False
    own = weights._weights
    return *own.arrays, own.format, own.code_type, own.k, own.group_size, weights._is_transposed


def put_together(pieces: Sequence[Any]) -> Any:
    *arrays, format, code_type, k, group_size, is_transposed = pieces
    if not format:
        return arrays[0]
    return QuantizedTensor(Weights(format, code_type, k, group_size, *arrays), is_transposed)


def schema_of(name: str) -> str:
    return ", ".join(f"{kind} {name}_{piece}" for piece, kind in (_ARRAYS | _FACTS).items())

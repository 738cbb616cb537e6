"""The gradients of a product's operands, as other products.

Each has its operand's layout where a kernel can write that, since autograd would otherwise copy
a parameter's gradient.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tilegemm._native import SCALE_BLOCK

# It takes A, B, and any offsets of their groups.
Multiply = Callable[[Tensor, Any, Tensor | None], Tensor]


class Like(NamedTuple):
    """What a gradient has in common with its tensor, which need not be kept for that."""

    shape: tuple[int, ...]
    dtype: Any
    is_transposed: bool

    @staticmethod
    def of(tensor: Tensor) -> "Like":
        is_transposed = tensor.dim() > 1 and tensor.stride(-2) == 1 and tensor.stride(-1) != 1
        return Like(tensor.shape, tensor.dtype, bool(is_transposed))


def as_matrix(tensor: Tensor) -> Tensor:
    if tensor.dim() == 2:
        return tensor
    return tensor.reshape(math.prod(tensor.shape[:-1]), tensor.shape[-1])


def of_lhs(multiply: Multiply, grad: Tensor, b: Any, offsets: Tensor | None, like: Like) -> Tensor:
    # No kernel takes groups of columns, so with offsets the form decides.
    flips = like.is_transposed if offsets is None else b.ndim == 2
    if flips and isinstance(b, Tensor):
        return multiply(b, grad.mT, offsets).mT.sum_to_size(like.shape)
    return multiply(grad, b.mT, offsets).sum_to_size(like.shape)


def of_rhs(
    multiply: Multiply, grad: Tensor, a: Tensor, offsets: Tensor | None, like: Like
) -> Tensor:
    if offsets is None and len(like.shape) == 2:  # The sum over the batch is part of the product.
        a, grad = as_matrix(a), as_matrix(grad)
    if like.is_transposed and (offsets is None or len(like.shape) == 3):
        return multiply(grad.mT, a, offsets).mT.sum_to_size(like.shape)
    return multiply(a.mT, grad, offsets).sum_to_size(like.shape)


def of_bias(multiply: Multiply, grad: Tensor, offsets: Tensor | None, like: Like) -> Tensor:
    if offsets is not None and grad.dim() == 2:
        grad = multiply(grad.new_ones(1, grad.shape[0]), grad, offsets)
    return grad.sum_to_size(like.shape)


def scaled(matrix: Any, scale: Tensor | None, dtype: Any, is_lhs: bool = False) -> Any:
    """`matrix` times a scale that has passed `check_differentiable`. Quantised weights pass."""
    if not isinstance(matrix, Tensor):
        return matrix
    if scale is None:
        return matrix.to(dtype)
    if scale.dim() < 2:
        scale = scale.reshape((-1, 1) if is_lhs else (1, -1))
    for dim in -2, -1:
        if scale.shape[dim] not in (1, matrix.shape[dim]):
            scale = scale.repeat_interleave(SCALE_BLOCK, dim).narrow(dim, 0, matrix.shape[dim])
    wide = torch.promote_types(dtype, torch.float32)
    return (matrix.to(wide) * scale).to(dtype)


def check_differentiable(a: Tensor, b: Any, keywords: dict[str, Any]) -> None:
    for name, operand in ("a", a), ("b", b):
        if isinstance(operand, Tensor) and operand.requires_grad and operand.dtype.itemsize == 1:
            raise TypeError(
                f"{name} has dtype {operand.dtype} and requires grad, but 8 bits cannot hold a "
                f"gradient; pass {name}.detach()"
            )
        scale = keywords.get(f"scale_{name}")
        if not isinstance(scale, Tensor):
            continue
        if scale.requires_grad:
            raise ValueError(f"the scale of {name} requires grad, but scales get none; detach it")
        if keywords.get("offsets") is not None and scale.numel() != 1:
            _check_grouped_scale(name, scale, a, b)


def _check_grouped_scale(name: str, scale: Tensor, a: Tensor, b: Any) -> None:
    """Groups take more shapes than broadcasting can tell apart."""
    is_of_rows = scale.dim() < 3 and scale.shape[0] == a.shape[0]
    if b.ndim != 3 or not (is_of_rows if name == "a" else scale.dim() == 3):
        raise ValueError(
            f"scale_{name} has shape {tuple(scale.shape)}; with a gradient, expected one element, "
            "or for groups of rows a scale_a with T rows and a scale_b of three dimensions"
        )

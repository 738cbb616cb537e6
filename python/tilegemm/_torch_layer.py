"""A linear layer with a norm, a residual, scales, pins or quantised weights."""

from typing import Any

import torch
from torch import Tensor

from tilegemm import _torch_ops, _torch_product, _torch_quantized
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch_gradients import as_matrix
from tilegemm._torch_product import is_recorded


def check(input: Tensor, weight: Tensor | QuantizedTensor, keywords: dict[str, Any]) -> None:
    """`keywords` are those of `tilegemm.matmul` that are not None."""
    bias, residual = keywords.get("bias"), keywords.get("residual")
    _torch_quantized.check_operands("input", input, "weight", weight, keywords)
    width = _torch_ops.linear_width(input.shape, weight.shape, bias, keywords.get("activation"))
    shape = (*input.shape[:-1], width)
    if "rms_norm" in keywords and (own := keywords["rms_norm"][0].shape) != input.shape[-1:]:
        raise ValueError(f"rms_norm[0] has shape {tuple(own)}; expected ({input.shape[-1]},)")
    if residual is not None and residual.shape != shape:
        raise ValueError(f"residual has shape {tuple(residual.shape)}; expected {shape}")


def multiply(
    input: Tensor, weight: Tensor | QuantizedTensor, keywords: dict[str, Any], is_direct: bool
) -> Tensor:
    """Takes arguments that have passed `check`."""
    # One product of all rows is faster than a batch, even if they have to be copied.
    rows = as_matrix(input)
    if "residual" in keywords:
        keywords["residual"] = as_matrix(keywords["residual"])
    scale_a, scale_b = keywords.get("scale_a"), keywords.get("scale_b")
    if isinstance(scale_a, Tensor) and scale_a.dim() > 1:
        keywords["scale_a"] = as_matrix(scale_a)
    if isinstance(scale_b, Tensor) and scale_b.dim() > 1:
        keywords["scale_b"] = scale_b.mT
    if not is_direct:
        out = _dispatch(rows, weight.mT, keywords)
    elif isinstance(weight, QuantizedTensor) and keywords.keys() <= {"bias", "activation"}:
        bias, activation = keywords.get("bias"), keywords.get("activation")
        out = _torch_quantized.run_linear(rows, weight.mT, bias, activation)
    else:
        out = _torch_product.run(rows, weight.mT, **keywords)
    return out if input.dim() == 2 else out.view(*input.shape[:-1], out.shape[-1])


def _dispatch(rows: Tensor, b: Tensor | QuantizedTensor, keywords: dict[str, Any]) -> Tensor:
    norm = keywords.get("rms_norm")
    if norm is not None and is_recorded(rows, b, *norm, *keywords.values()):
        # The weight's gradient needs the normalised rows in memory anyway.
        weight, epsilon = keywords.pop("rms_norm")
        normal = torch.nn.functional.rms_norm(rows, weight.shape, eps=epsilon)
        rows = (normal * weight).to(rows.dtype)
    return _torch_product.dispatch(rows, b, **keywords)

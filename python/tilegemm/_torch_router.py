"""Replaces a router's `topk`, with the softmax before it and the division after, by one kernel.

PyTorch takes four kernels for that, of which two are made for long rows. In decoding they last
several times as long as the router's product.
"""

import json
import logging
from operator import getitem
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, Node

from tilegemm import _kernels, _torch_fused, _torch_ops
from tilegemm._describe import operands_of
from tilegemm._torch_graph import arguments_of, call, erase, only_user, static, value
from tilegemm._torch_pointwise import CAST, FLOATS, dtype_of

aten = torch.ops.aten
_log = logging.getLogger("tilegemm")
# The kernel holds whole rows in registers, and takes a step for each choice.
_MOST_EXPERTS, _MOST_CHOICES = 512, 16
_COLUMNS_OF_A_WARP, _MOST_WARPS = 32, 8


def run_top_k(
    x: Tensor, top: int, dtype: Any, takes_softmax: bool, normalizes: bool, keywords: str
) -> list[Tensor]:
    values, indices = results = _empty_top_k(x, top, dtype)
    options = _torch_fused.options_of(keywords)
    operands = operands_of({"x": x}, options.emulation is not None)
    tensors = {"x": x, "values": values, "indices": indices.view(torch.int32)}
    width = max(_COLUMNS_OF_A_WARP, 1 << (x.shape[1] - 1).bit_length())
    _kernels.launch(
        "top_k",
        {name: operands.read(name, own) for name, own in tensors.items()},
        operands,
        options,
        top=top,
        width=width,
        warps=min(width // _COLUMNS_OF_A_WARP, _MOST_WARPS),
        takes_softmax=int(takes_softmax),
        normalizes=int(normalizes),
    )
    return results


def _empty_top_k(x: Tensor, top: int, dtype: Any, *others: Any) -> list[Tensor]:
    return [x.new_empty(x.shape[0], top, dtype=own) for own in (dtype, torch.int64)]


top_k = _torch_fused.define(
    "_top_k",
    "(Tensor x, int top, ScalarType dtype, bool takes_softmax, bool normalizes, str keywords) "
    "-> Tensor[]",
    run_top_k,
    _empty_top_k,
)


def rewrite(graph: Graph, keywords: dict[str, Any]) -> None:
    for node in graph.find_nodes(op="call_function", target=aten.topk.default):
        if _is_of_a_router(node):
            _replace(node, json.dumps(keywords | _torch_ops.keywords(value(node.args[0]))))


def _is_of_a_router(node: Node) -> bool:
    given = arguments_of(node)
    x, top = value(given["self"]), given["k"]
    return (
        x.device.type == _torch_ops.device_type
        and x.dtype in FLOATS
        and x.dim() == 2
        and (static(x.shape[1]) or _MOST_EXPERTS + 1) <= _MOST_EXPERTS
        and isinstance(top, int)
        and 1 <= top <= _MOST_CHOICES
        and given.get("dim", -1) in (-1, 1)
        and given.get("largest", True)
    )


def _replace(node: Node, keywords: str) -> None:
    scores, top = node.args[:2]
    logits = _input_of_softmax(scores)
    parts = {user.args[1]: user for user in node.users}
    if len(parts) < len(node.users):
        return
    quotient, dtype = None, dtype_of(scores)
    if 0 in parts:
        quotient = next((own for own in parts[0].users if _dividend(own) is parts[0]), None)
        parts[0] = quotient or parts[0]
        cast = only_user(parts[0])
        if cast is not None and cast.target is CAST and dtype_of(cast) in FLOATS:
            parts[0], dtype = cast, dtype_of(cast)
    facts = top, dtype, logits is not None, quotient is not None, keywords
    with node.graph.inserting_before(node):
        results = call(top_k, logits or scores, *facts)
        for index, part in parts.items():
            part.replace_all_uses_with(call(getitem, results, index))
    _log.debug("one kernel has %s%s", node, " and its softmax" * (logits is not None))
    for part in parts.values():
        erase(part)


def _reduced_operand(node: Any, combination: Any, reduction: Any) -> Node | None:
    """The `x` of f32 for which `node` is `combination(x, reduction(x))` along each row."""
    if getattr(node, "target", None) is not combination or node.kwargs:
        return None
    x, reduced = node.args
    if getattr(reduced, "target", None) is not reduction or reduced.kwargs:
        return None
    is_along_rows = reduced.args in [(x, [dim], True) for dim in (-1, 1)]
    is_private = only_user(reduced) is node
    return x if is_along_rows and is_private and dtype_of(x) is torch.float32 else None


def _dividend(quotient: Node) -> Node | None:
    """The `x` for which `quotient` is `x / sum(x)`, if nothing else uses it."""
    x = _reduced_operand(quotient, aten.div.Tensor, aten.sum.dim_IntList)
    return x if x is not None and len(x.users) == 2 else None


def _input_of_softmax(scores: Node) -> Node | None:
    """The logits, if `scores` is their softmax and only the `topk` needs it."""
    powers = _dividend(scores) if only_user(scores) else None
    if powers is None or powers.target is not aten.exp.default or not only_user(powers.args[0]):
        return None
    logits = _reduced_operand(powers.args[0], aten.sub.Tensor, aten.amax.default)
    is_widened = logits and logits.target is CAST and dtype_of(logits.args[0]) in FLOATS
    return logits.args[0] if logits and is_widened else logits

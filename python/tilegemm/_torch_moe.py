"""The operators for a mixture of experts and for its gradients.

For a backward pass, the first also returns the sums before the activation, and the sort's results.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from tilegemm import _kernels, _matmul, _moe, _routing, _torch_ops, _torch_quantized
from tilegemm._describe import operands_of
from tilegemm._moe import Experts
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch_activations import OAI_LIMIT, OAI_SLOPE
from tilegemm._torch_product import is_recorded
from tilegemm._torch_quantized import ARRAYS, PIECES, put_together, schema_of, take_apart

_TANH_SLOPE = 2 * math.sqrt(2 / math.pi)
# Each activation in the terms of kernels/gate_gradients.mlir: linear, cubic, limit and shift.
_GATES = {
    "swiglu": (1.0, 0.0, math.inf, 0.0),
    "geglu": (0.0, 0.0, math.inf, 0.0),
    "geglu_tanh": (_TANH_SLOPE, 0.044715 * _TANH_SLOPE, math.inf, 0.0),
    "swiglu_oai": (OAI_SLOPE, 0.0, OAI_LIMIT, 1.0),
}
# The operators start with the arguments that are always tensors, and end with the weights' pieces.
_PLAIN = (
    "Tensor x, Tensor expert_ids, Tensor expert_weights, Tensor? gate_up_bias, Tensor? down_bias"
)
_WEIGHTS = f"{schema_of('gate_up')}, {schema_of('down')}"
_KEPT = "sums", "ends", "tokens", "rows"


def check_types(given: Experts) -> None:
    for name in "gate_up", "down":
        if isinstance(weights := getattr(given, name), QuantizedTensor):
            _torch_quantized.check("x", given.x, name, weights, None)
    alike = {
        name: own
        for name in ("gate_up", "down", "gate_up_bias", "down_bias")
        if isinstance(own := getattr(given, name), Tensor)
    }
    _torch_ops.check_alike("x", given.x, **alike)


def run(given: Experts, activation: str, batch_invariant: bool) -> Tensor:
    """Takes arguments that have passed `check_types`."""
    return _moe.run(given, activation, _torch_ops.options_for(given.x, batch_invariant))[0]


def dispatch(given: Experts, activation: str, batch_invariant: bool) -> Tensor:
    """As `run`, where autograd and the compiler can see it."""
    shapes = zip(given._fields, given, strict=True)
    _moe.check_shapes({name: tuple(own.shape) for name, own in shapes if own is not None})
    x, gate_up, down, *others = given
    pieces = *take_apart(gate_up), *take_apart(down)
    return _forward(x, *others, activation, is_recorded(*given), batch_invariant, *pieces)[0]


def _experts(plain: Sequence[Any], pieces: Sequence[Any]) -> Experts:
    x, *others = plain
    return Experts(x, put_together(pieces[:PIECES]), put_together(pieces[PIECES:]), *others)


def _empty_kept(given: Experts, is_kept: bool) -> list[Tensor]:
    experts, width, _ = given.gate_up.shape
    slots = given.expert_ids.numel() if is_kept else 0
    sizes = experts + 1 if is_kept else 0, slots, slots
    indices = [given.x.new_empty(size, dtype=torch.int32) for size in sizes]
    return [given.x.new_empty(slots, width), *indices]


def _run_forward(*arguments: Any) -> tuple[Tensor, ...]:
    given = _experts(arguments[:5], arguments[8:])
    activation, is_kept, batch_invariant = arguments[5:8]
    sums, *unset = _empty_kept(given, is_kept)
    options = _torch_ops.options_for(given.x, batch_invariant)
    out, indices = _moe.run(given, activation, options, sums if is_kept else None)
    return out, sums, *(indices if is_kept and indices else unset)


def _empty_forward(*arguments: Any) -> tuple[Tensor, ...]:
    given = _experts(arguments[:5], arguments[8:])
    return given.x.new_empty(given.x.shape), *_empty_kept(given, arguments[6])


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.activation, gate_up, down = inputs[5], inputs[8 : 8 + PIECES], inputs[8 + PIECES :]
    ctx.facts = gate_up[ARRAYS:], down[ARRAYS:]
    ctx.mark_non_differentiable(*output[1:])
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*output[1:], *inputs[:5], *gate_up[:ARRAYS], *down[:ARRAYS])


def _gradients(ctx: Any, grad: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
    grads: list[Tensor | None] = [None] * len(ctx.needs_input_grad)
    if grad is None:
        return tuple(grads)
    # Where the fields of `Experts` are among the operator's arguments.
    places = 0, 8, 8 + PIECES, 1, 2, 3, 4
    needs = [ctx.needs_input_grad[place] for place in places]
    saved = ctx.saved_tensors
    gate_up, down = saved[-2 * ARRAYS : -ARRAYS], saved[-ARRAYS:]
    pieces = *gate_up, *ctx.facts[0], *down, *ctx.facts[1]
    results = iter(_backward(grad, *saved[: -2 * ARRAYS], ctx.activation, needs, *pieces))
    for place, is_needed in zip(places, needs, strict=True):
        grads[place] = next(results) if is_needed else None
    return tuple(grads)


def _empty_gradients(grad: Tensor, *arguments: Any) -> list[Tensor]:
    """Each has the strides of its argument, so that autograd need not copy it."""
    given, needs = _experts(arguments[4:9], arguments[11:]), arguments[10]
    return [torch.empty_like(own) for own, is_needed in zip(given, needs, strict=True) if is_needed]


def _run_backward(grad: Tensor, *arguments: Any) -> list[Tensor]:
    given, (activation, needs) = _experts(arguments[4:9], arguments[11:]), arguments[9:11]
    results = _empty_gradients(grad, *arguments)
    if 0 in (given.expert_ids.numel(), *given.down.shape[:2]):
        return [own.zero_() for own in results]
    each = iter(results)
    into = Experts(*(next(each) if is_needed else None for is_needed in needs))
    _fill_gradients(given, activation, grad.contiguous(), *arguments[:4], into=into)
    return results


def _fill_gradients(
    given: Experts,
    activation: str,
    grad: Tensor,
    sums: Tensor,
    ends: Tensor,
    tokens: Tensor,
    rows: Tensor,
    *,
    into: Experts,
) -> None:
    """Rows past the last group may hold anything, since no product takes them."""
    experts, ends = len(given.down), ends[:-1]
    ids, weights = given.expert_ids, given.expert_weights
    layers = torch.arange(experts, dtype=torch.int32, device=grad.device)
    operands = operands_of({"grad": grad}, _torch_ops.device_type == "cpu")
    options, keywords = _torch_ops.options_for(grad), _torch_ops.keywords(grad)

    def read(**tensors: Tensor) -> dict[str, Any]:
        return {name: operands.read(name, tensor) for name, tensor in tensors.items()}

    def multiply(a: Tensor, b: Any, **others: Any) -> Tensor:
        return _matmul.grouped_matmul(a, b, ends, **others, **keywords)

    def halves(tensor: Tensor) -> Any:
        is_alternating = activation == "swiglu_oai"
        return tensor.unflatten(1, (-1, 2)).unbind(2) if is_alternating else tensor.chunk(2, 1)

    # The router's weights apply to the narrow side of the second product, whose results are then
    # not needed again.
    hidden_grad = multiply(grad, given.down, a_rows=tokens, layers=layers)
    sums_grad, weighted = torch.empty_like(sums), torch.empty_like(hidden_grad)
    by_slots = weights.t().reshape(-1, 1)
    real = torch.promote_types(torch.promote_types(grad.dtype, weights.dtype), torch.float32)
    weights_grad = grad.new_empty(by_slots.shape, dtype=real)
    (gate, up), (gate_grad, up_grad) = halves(sums), halves(sums_grad)
    _kernels.launch(
        "gate_gradients",
        read(grad=hidden_grad, gate=gate, up=up, weights=by_slots, rows=rows)
        | read(gate_grad=gate_grad, up_grad=up_grad, weighted=weighted, weights_grad=weights_grad)
        | dict(zip(("linear", "cubic", "limit", "shift"), _GATES[activation], strict=True)),
        operands,
        options,
        is_normal=int(activation == "geglu"),
    )
    del hidden_grad

    if into.expert_weights is not None:
        total = weights_grad.view(weights.shape[::-1]).t()
        if given.down_bias is not None:
            wide = torch.promote_types(grad.dtype, torch.float32)
            of_biases = _matmul.matmul(grad, given.down_bias.t(), out_dtype=wide, **keywords)
            own = ids.clamp(0, experts - 1)
            total = total + of_biases.gather(1, own.long()).where(own == ids, 0)
        into.expert_weights.copy_(total)
    if into.down is not None or into.down_bias is not None:
        # Groups along K take no indices.
        sorted_grad = grad.index_select(0, tokens)
        if into.down is not None:
            multiply(sorted_grad.t(), weighted, out=into.down)
        if into.down_bias is not None:
            # The last element takes the slots whose row is -1.
            by_rows = grad.new_zeros(len(rows) + 1)
            by_rows[rows] = by_slots[:, 0].to(grad.dtype)
            multiply(by_rows[None, :-1], sorted_grad, out=into.down_bias[:, None])
        del sorted_grad
    if into.gate_up is not None:
        multiply(sums_grad.t(), given.x.index_select(0, tokens), out=into.gate_up)
    if into.gate_up_bias is not None:
        multiply(grad.new_ones(1, len(rows)), sums_grad, out=into.gate_up_bias[:, None])
    if into.x is not None:
        of_rows, ones = multiply(sums_grad, given.gate_up, layers=layers), grad.new_ones(ids.shape)
        tensors = read(x=of_rows, rows=rows, ids=ids, weights=ones, out=into.x)
        _routing.sum_slots(**tensors, experts=experts, operands=operands, options=options)


_forward = torch.library.custom_op(
    "tilegemm::_moe",
    _run_forward,
    mutates_args=(),
    schema=f"({_PLAIN}, str activation, bool is_kept, bool batch_invariant, {_WEIGHTS}) "
    f"-> (Tensor{', Tensor' * len(_KEPT)})",
)
_forward.register_fake(_empty_forward)
_forward.register_autograd(_gradients, setup_context=_save)

_backward = torch.library.custom_op(
    "tilegemm::_moe_backward",
    _run_backward,
    mutates_args=(),
    schema=f"(Tensor grad, Tensor {', Tensor '.join(_KEPT)}, {_PLAIN}, str activation, "
    f"bool[] needs, {_WEIGHTS}) -> Tensor[]",
)
_backward.register_fake(_empty_gradients)


def _count_flops(x: Any, expert_ids: Any, *others: Any, out_shape: Any) -> int:
    """Each choice meets 3 I rows of H weights. The first piece of `gate_up` has 2 I rows."""
    return 3 * int(math.prod(expert_ids) * x[1] * others[-2 * PIECES][1])


def _count_backward_flops(*arguments: Any, out_shape: Any) -> int:
    needs_x, needs_gate_up, needs_down, *_ = arguments[11]
    third = _count_flops(*arguments[5:], out_shape=None) // 3
    return third * int(1 + 2 * needs_x + 2 * needs_gate_up + needs_down)


_torch_ops.register_flops("_moe", _count_flops)
_torch_ops.register_flops("_moe_backward", _count_backward_flops)

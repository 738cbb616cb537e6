"""The operator for `tilegemm.matmul` and `grouped_matmul` with any of their keywords.

It changes no argument: `out` and `aux` only say what its two results start from. The second result
is the sums before the activation, or the scales of a quantised result, or else empty.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from tilegemm import _matmul, _native, _torch_gradients, _torch_ops
from tilegemm._arrays import ceil_div
from tilegemm._product import activation_name, result_width
from tilegemm._prologue import parse_norm
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch import DTYPES
from tilegemm._torch_activations import activation_backward
from tilegemm._torch_quantized import ARRAYS, put_together, schema_of, take_apart
from tilegemm._types import INDICES, describe_class, parse_dtype

_SCALES = "scale_a", "scale_b"
_TENSORS = ("out", "aux", "bias", "residual", "norm_weight", *_SCALES, *INDICES)
_TEXTS = "out_dtype acc_dtype activation quantize_a quantize_out target config tuning".split()  # noqa: SIM905
# The arguments between A and the pieces of B, with their types in the schema. None is the default.
_KEYWORDS = (
    dict.fromkeys(_TENSORS, "Tensor?")
    | dict.fromkeys(_TEXTS, "str?")
    | dict.fromkeys(("alpha", "beta", "factor", "epsilon"), "float?")
    | dict.fromkeys(("tf32", "fast_accum", "batch_invariant", "emulate", "keeps_sums"), "bool?")
    | dict.fromkeys(("sm_count", "emulate_seed", "emulate_limit"), "int?")
)
_PLACES = {name: place for place, name in enumerate(("a", *_KEYWORDS, "b"))}
# With these, some rows of the results are not written.
_PARTIAL = {"counts", "layers", "out_rows"}


def is_recorded(*tensors: Any) -> bool:
    return bool(torch.is_grad_enabled()) and any(
        isinstance(each, Tensor) and each.requires_grad for each in tensors
    )


def run(a: Tensor, b: Tensor | QuantizedTensor, **keywords: Any) -> Any:
    """Launches a product of `tilegemm.torch`, without the dispatcher."""
    multiply = _matmul.grouped_matmul if keywords.keys() & INDICES else _matmul.matmul
    return multiply(a, b, **(_torch_ops.keywords(a) | keywords))


def dispatch(a: Tensor, b: Tensor | QuantizedTensor, **keywords: Any) -> Tensor:
    """As `run`, where autograd and the compiler can see it."""
    if is_recorded(a, b, *keywords.values()):
        _torch_gradients.check_differentiable(a, b, keywords)
        keywords["keeps_sums"] = keywords.get("activation") is not None
    return _call(a, b, keywords)[0]


def trace(arguments: dict[str, Any]) -> Any:
    """Stands for `tilegemm.matmul` or `grouped_matmul` in a graph. It takes all their arguments."""
    keywords = {name: given for name, given in arguments.items() if given is not None}
    # The framework's allocator serves as well.
    keywords.pop("workspace", None)
    norm = keywords.get("rms_norm", ())
    if is_recorded(*keywords.values(), *norm):
        raise ValueError(
            "an argument requires grad, which this call does not record; "
            "use tilegemm.torch, detach it or call it under torch.no_grad()"
        )
    result, second = _call(keywords.pop("a"), keywords.pop("b"), keywords)
    if "aux" in keywords:
        keywords["aux"].copy_(second)
    if "quantize_out" in keywords:
        return result, second
    return keywords["out"].copy_(result) if "out" in keywords else result


def _call(a: Tensor, b: Any, keywords: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """Gives the keywords the types that a schema has."""
    given = {name: own for name, own in keywords.items() if own is not None}
    if "rms_norm" in given:
        given["norm_weight"], given["epsilon"] = parse_norm(given.pop("rms_norm"))
    for name in _SCALES:
        if isinstance(given.get(name), (int, float)):
            given["factor"] = given.get("factor", 1.0) * given.pop(name)
    for name in _TENSORS:
        if name in given and not isinstance(given[name], Tensor):
            raise TypeError(f"{name} is {describe_class(given[name])}; expected a torch.Tensor")
    for name in "out_dtype", "acc_dtype", "tuning":
        if name in given:
            given[name] = str(given[name])
    for name in given:
        assert name in _KEYWORDS, f"the operator lacks the keyword {name}"
    results: tuple[Tensor, Tensor] = _operator(
        a, *[given.get(name) for name in _KEYWORDS], *take_apart(b)
    )
    return results


def parse(arguments: Sequence[Any]) -> tuple[Any, dict[str, Any]]:
    """B and the keywords that are not None, from the operator's arguments after A."""
    pairs = zip(_KEYWORDS, arguments, strict=False)
    keywords = {name: given for name, given in pairs if given is not None}
    return put_together(arguments[len(_KEYWORDS) :]), keywords


def _run_operator(a: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    b, keywords = parse(arguments)
    is_partial = bool(_PARTIAL & keywords.keys())
    if keywords.pop("keeps_sums", False):
        keywords["aux"] = _empty_results(a, *arguments)[1]
    elif "aux" in keywords:
        keywords["aux"] = _stand_in(keywords["aux"], is_partial)
    if "out" in keywords:
        keywords["out"] = _stand_in(keywords["out"], is_partial or bool(keywords.get("beta")))
    if "norm_weight" in keywords:
        keywords["rms_norm"] = keywords.pop("norm_weight"), keywords.pop("epsilon")
    if "factor" in keywords:
        keywords["scale_b" if "scale_a" in keywords else "scale_a"] = keywords.pop("factor")
    result = run(a, b, **keywords)
    if "quantize_out" in keywords:
        return result[0], result[1]
    return result, keywords["aux"] if "aux" in keywords else result.new_empty(0)


def _stand_in(tensor: Tensor, is_read: bool) -> Tensor:
    make = torch.clone if is_read else torch.empty_like
    return make(tensor, memory_format=torch.contiguous_format)


def _empty_results(a: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    b, keywords = parse(arguments)
    *rows, n = _shape_of_sums(a.shape, b.shape, keywords)
    width = result_width(n, keywords.get("activation"))
    result = a.new_empty((*rows, width), dtype=_result_type(a, b, keywords))
    if "quantize_out" in keywords:
        by_blocks = keywords["quantize_out"].strip().lower() == "block"
        blocks = ceil_div(width, _native.SCALE_BLOCK) if by_blocks else 1
        return result, a.new_empty((*rows, blocks), dtype=torch.float32)
    has_sums = "aux" in keywords or keywords.get("keeps_sums")
    return result, result.new_empty((*rows, n) if has_sums else 0)


def _shape_of_sums(
    a: tuple[int, ...], b: tuple[int, ...], keywords: dict[str, Any]
) -> tuple[int, ...]:
    if "layers" in keywords:
        b = (keywords["layers"].shape[0], *b[1:])
    if "offsets" not in keywords:
        return _torch_ops.matmul_shape(a, b)
    shape = _torch_ops.grouped_shape(a, b, keywords["offsets"])
    with_rows = keywords.get("out" if "out_rows" in keywords else "a_rows")
    return shape if with_rows is None else (with_rows.shape[0], *shape[1:])


def _result_type(a: Tensor, b: Tensor | QuantizedTensor, keywords: dict[str, Any]) -> Any:
    if "out" in keywords:
        return keywords["out"].dtype
    if "out_dtype" in keywords:
        return DTYPES[parse_dtype("out_dtype", keywords["out_dtype"])]
    if "quantize_out" in keywords:
        return DTYPES["e4m3"]
    if "quantize_a" in keywords or isinstance(b, QuantizedTensor):
        return a.dtype
    accumulator = keywords.get("acc_dtype") and parse_dtype("acc_dtype", keywords["acc_dtype"])
    name = _native.result_type(
        parse_dtype("a", a.dtype), parse_dtype("b", b.dtype), accumulator, None
    )
    return DTYPES["bf16" if name == "s32" and keywords.keys() & {"factor", *_SCALES} else name]


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    a, (b, keywords), pieces = inputs[0], parse(inputs[1:]), inputs[_PLACES["b"] :]
    ctx.activation, ctx.facts = activation_name(keywords.get("activation")), pieces[ARRAYS:]
    ctx.factor, ctx.tuning = keywords.get("factor"), keywords.get("tuning")
    ctx.likes = {
        name: _torch_gradients.Like.of(tensor)
        for name, tensor in (keywords | {"a": a, "b": b}).items()
        if isinstance(tensor, Tensor) and tensor.requires_grad
    }
    ctx.set_materialize_grads(False)
    others = [keywords.get(name) for name in ("offsets", *_SCALES)]
    # Only the gradient of B needs A.
    ctx.save_for_backward(a if "b" in ctx.likes else None, output[1], *others, *pieces[:ARRAYS])


def _backward(ctx: Any, grad: Tensor | None, grad_sums: Tensor | None) -> tuple[Tensor | None, ...]:
    a, sums, offsets, scale_a, scale_b, *arrays = ctx.saved_tensors
    total = grad
    if ctx.activation is not None:
        through = None if grad is None else activation_backward(ctx.activation, grad, sums)
        # The sums have a gradient of their own only in a second backward pass.
        total = (
            through if grad_sums is None else grad_sums if through is None else through + grad_sums
        )
    grads: list[Tensor | None] = [None] * len(ctx.needs_input_grad)
    if total is None:
        return tuple(grads)
    needed = {name: like for name, like in ctx.likes.items() if ctx.needs_input_grad[_PLACES[name]]}
    multiply = functools.partial(_multiply, tuning=ctx.tuning)
    if "residual" in needed:
        grads[_PLACES["residual"]] = grad
    if "bias" in needed:
        grads[_PLACES["bias"]] = _torch_gradients.of_bias(multiply, total, offsets, needed["bias"])
    total = total.contiguous() if ctx.factor is None else total * ctx.factor
    scaled = _torch_gradients.scaled
    if like := needed.get("a"):
        b = scaled(put_together([*arrays, *ctx.facts]), scale_b, like.dtype)
        own = _torch_gradients.of_lhs(multiply, total.to(like.dtype), b, offsets, like)
        grads[_PLACES["a"]] = scaled(own, scale_a, like.dtype, is_lhs=True)
    if like := needed.get("b"):
        a = scaled(a, scale_a, like.dtype, is_lhs=True)
        own = _torch_gradients.of_rhs(multiply, total.to(like.dtype), a, offsets, like)
        grads[_PLACES["b"]] = scaled(own, scale_b, like.dtype)
    return tuple(grads)


def _multiply(a: Tensor, b: Any, offsets: Tensor | None, tuning: str | None) -> Tensor:
    if tuning is None and isinstance(b, Tensor):
        return _torch_ops.multiply(a, b, offsets)
    return dispatch(a, b, offsets=offsets, tuning=tuning)


def _count_flops(a: tuple[int, ...], *arguments: Any, out_shape: Any) -> int:
    keywords = dict(zip(_KEYWORDS, arguments, strict=False))
    halves = 2 // result_width(2, keywords["activation"])
    return halves * _torch_ops.count_flops(a, keywords["offsets"] is not None, out_shape[0])


_operator = torch.library.custom_op(
    "tilegemm::_product",
    _run_operator,
    mutates_args=(),
    schema=f"(Tensor a, {', '.join(f'{kind} {name}' for name, kind in _KEYWORDS.items())}, "
    f"{schema_of('b')}) -> (Tensor, Tensor)",
)
_operator.register_fake(_empty_results)
_operator.register_autograd(_backward, setup_context=_save)
_torch_ops.register_flops("_product", _count_flops)

"""A mixture of experts, from the router's choices to the weighted sum."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tilegemm import _kernels, _native, _routing
from tilegemm._describe import operands_of
from tilegemm._operands import Operands, allocate
from tilegemm._options import Options, emulation_options, kernel_options, text
from tilegemm._product import GATED, Product, activation_name, check_activations
from tilegemm._quantized import QuantizedTensor
from tilegemm._routing import Routing
from tilegemm._types import Tensor, strides_of

_HALVES = ("f16", "bf16")
_FLOATS = (*_HALVES, "f32", "f64")
_FP8 = ("e4m3", "e5m2")


class Experts(NamedTuple):
    """The arguments of `moe`."""

    x: Any
    gate_up: Any
    down: Any
    expert_ids: Any
    expert_weights: Any
    gate_up_bias: Any
    down_bias: Any


def moe(
    x: Any,
    gate_up: Any,
    down: Any,
    expert_ids: Any,
    expert_weights: Any,
    *,
    activation: str = "swiglu",
    gate_up_bias: Any = None,
    down_bias: Any = None,
    tf32: bool = False,
    batch_invariant: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    emulate: bool = False,
    emulate_seed: int = 0,
    emulate_limit: int | None = None,
) -> Any:
    """Returns for each token the weighted sum of its experts' MLPs, in the shape and type of `x`.

    The host never reads the router's choices, so a captured graph follows them. The last seven
    keywords are those of `matmul`.

    Args:
        x: The tokens, (T, H), of f16, bf16, f32 or f64.
        gate_up: (G, 2I, H), of the type of `x`. Beside f16 or bf16 it may also be fp8, or a
            `QuantizedTensor`.
        down: (G, H, I), likewise.
        expert_ids: (T, top), of int32 or int64. An id outside 0 to G - 1 adds nothing.
        expert_weights: (T, top), of any type that `x` may have.
        activation: "swiglu", "geglu", "geglu_tanh" or "swiglu_oai".
        gate_up_bias: (G, 2I).
        down_bias: (G, H). It is added before the router's weight applies.

    Raises:
        TypeError, ValueError: An argument is not accepted.
        RuntimeError: The driver failed, or the emulator found a fault in a kernel.
    """
    emulation = emulation_options(emulate_seed, emulate_limit) if emulate else None
    options = kernel_options(
        tf32, target=target, sm_count=sm_count, emulation=emulation, batch_invariant=batch_invariant
    )
    given = Experts(x, gate_up, down, expert_ids, expert_weights, gate_up_bias, down_bias)
    return run(given, parse_activation(activation), options)[0]


def parse_activation(activation: str) -> str:
    name = activation_name(text("activation", activation, "swiglu"))
    if name not in GATED:
        names = ", ".join(map(repr, GATED))
        raise ValueError(f"activation is {activation!r}; expected a gated one: {names}")
    return name


def check_shapes(shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Takes those of the arguments that were given, by their names."""

    def refuse(name: str, expected: object) -> ValueError:
        return ValueError(f"{name} has shape {tuple(shapes[name])}; expected {expected}")

    x, gate_up, ids = shapes["x"], shapes["gate_up"], shapes["expert_ids"]
    if len(x) != 2:
        raise refuse("x", "(T, H)")
    tokens, width = x
    if len(gate_up) != 3 or gate_up[1] % 2 or gate_up[2] != width:
        raise refuse("gate_up", f"(G, 2I, H), where x has H = {width}")
    if len(ids) != 2 or ids[0] != tokens:
        raise refuse("expert_ids", f"(T, top), where x has T = {tokens}")
    experts, sums, _ = gate_up
    for name, expected in (
        ("down", (experts, width, sums // 2)),
        ("expert_weights", ids),
        ("gate_up_bias", (experts, sums)),
        ("down_bias", (experts, width)),
    ):
        if shapes.get(name, expected) != expected:
            raise refuse(name, tuple(expected))


def run(
    given: Experts, activation: str, options: Options, sums: Any = None
) -> tuple[Any, list[Any]]:
    """Returns the result, and the tensors of `_routing.sort` if the slots were sorted.

    They always are if there are any and `sums` is given. That has a row for each, and gets the
    values before the activation.
    """
    operands, tensors = _read(given, options)
    x, ids = tensors["x"], tensors["expert_ids"]
    experts, width, inner = tensors["down"]["shape"]
    slots, kind = ids["shape"][0] * ids["shape"][1], x["element_type"]
    if slots > _routing.MOST_SLOTS:
        raise ValueError(
            f"expert_ids has {slots} elements; expected at most {_routing.MOST_SLOTS}, "
            "so pass the tokens in several calls"
        )
    out, of_out = allocate(operands, tuple(x["shape"]), kind)
    # A framework's tensor must live until its last launch.
    _results, results = allocate(operands, (slots, width), kind)
    held: list[Any] = []
    # With nothing to multiply, the sum leaves out every slot, whatever its row.
    rows = results | {"shape": (0,), "element_type": "s32"}
    if slots and experts:
        routing = None if sums is not None else _routing.unsorted(ids, experts, operands, options)
        if routing is None:
            routing, held = _routing.sort(ids, experts, operands, options)
        rows = routing.rows
        _hidden, hidden = allocate(operands, (slots, inner), kind)
        first, second = Product(options, activation), Product(options)
        first.tensors = {"a": x, "a_rows": routing.tokens, "out": hidden}
        second.tensors = {"a": hidden, "out": results}
        if sums is not None:
            first.tensors["aux"] = operands.write("sums", sums)
        _multiply(first, "gate_up", given.gate_up, tensors, routing, operands)
        _multiply(second, "down", given.down, tensors, routing, operands)
    weights = tensors["expert_weights"]
    _routing.sum_slots(results, rows, ids, weights, experts, of_out, operands, options)
    operands.finish()
    return out, held


def _read(given: Experts, options: Options) -> tuple[Operands, dict[str, Tensor]]:
    """Reads and checks each argument. Of quantised weights, only the shape is meaningful."""
    arrays = {
        name: own
        for name, own in zip(given._fields, given, strict=True)
        if own is not None or not name.endswith("bias")
    }
    quantized = {}
    for name in "gate_up", "down":
        if isinstance(weights := arrays[name], QuantizedTensor):
            if weights._is_transposed:
                raise ValueError(
                    f"{name} is a transposed view; quantise it in the shape that moe takes"
                )
            arrays[name], quantized[name] = weights._weights.codes, weights.shape
    operands = operands_of(arrays, options.emulation is not None)
    tensors = {name: operands.read(name, own) for name, own in arrays.items()}
    for name, shape in quantized.items():
        check_activations("x", tensors["x"])
        tensors[name] |= {"shape": shape, "element_type": tensors["x"]["element_type"]}

    kind = tensors["x"]["element_type"]
    multiplied = (kind, *_FP8) if kind in _HALVES else (kind,)
    kinds = {"expert_ids": ("s32", "s64"), "gate_up": multiplied, "down": multiplied}
    for name, tensor in tensors.items():
        if tensor["element_type"] not in (expected := kinds.get(name, _FLOATS)):
            raise TypeError(
                f"{name} holds {tensor['element_type']}; expected {' or '.join(expected)}"
            )
    check_shapes({name: tensor["shape"] for name, tensor in tensors.items()})
    return operands, tensors


def _multiply(
    product: Product,
    name: str,
    weights: Any,
    tensors: dict[str, Tensor],
    routing: Routing,
    operands: Operands,
) -> None:
    """Adds the groups, and the weights and the bias of this name, to `product` and launches it."""
    own: dict[str, Any] = product.tensors
    own["offsets"], own["layers"] = routing.ends, routing.layers
    if bias := tensors.get(f"{name}_bias"):
        (experts, n), (pitch, step) = bias["shape"], strides_of(bias)
        own["bias"] = bias | {"shape": (experts, 1, n), "strides": (pitch, 0, step)}
    if not isinstance(weights, QuantizedTensor):
        b = tensors[name]
        (experts, n, k), (layer, pitch, step) = b["shape"], strides_of(b)
        own["b"] = b | {"shape": (experts, k, n), "strides": (layer, step, pitch)}
    else:
        product.weights = (weights._weights,)
        product.read_weights(own["a"])
        if (order := weights._weights.order) is not None:
            _ordered, a = allocate(
                operands, (own["out"]["shape"][0], order.shape[-1]), own["a"]["element_type"]
            )
            arguments: dict[str, Tensor | float] = {
                "x": own["a"],
                "orders": operands.read(name, order),
                "ids": tensors["expert_ids"],
                "rows": routing.rows,
                "y": a,
                "by_tokens": int(own.pop("a_rows", None) is not None),
            }
            _kernels.launch("order_columns", arguments, operands, product.options)
            own["a"] = a
    _native.matmul(product, operands)

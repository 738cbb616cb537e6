"""Finds products, and the norms before them, in the graph of ATen ops that Inductor lowers."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch._inductor import lowering
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tilegemm import _prologue, _torch_ops, _torch_product
from tilegemm._quantized import QuantizedTensor
from tilegemm._torch_pointwise import CAST, FLOATS, STORED_ONLY, dtype_of

aten = torch.ops.aten
RESHAPES = aten.reshape.default, aten.view.default
# The operator that serves each, as the native module names it.
_OPERATORS = {aten.mm: "mm", aten.addmm: "mm", aten.bmm: "bmm", aten.baddbmm: "bmm"}
_OPERATORS |= {own: own.__name__ for own in (aten._int_mm, aten._scaled_mm, aten._grouped_mm)}


@dataclass
class Product:
    """`alpha * (scale_a * a) @ (scale_b * b) + beta * addend`."""

    # The node that gives the result.
    node: Node
    operator: str
    a: Node
    # The codes, if the weights are quantised.
    b: Node
    # Those of the whole tensors, of rows and columns, or of blocks.
    scales: list[Node] = field(default_factory=list)
    offsets: Node | None = None
    addend: Node | None = None
    alpha: float = 1
    beta: float = 1
    fast_accum: bool = False
    # It holds fake tensors, and `parameters` has the nodes of its scales and zeros.
    weights: QuantizedTensor | None = None
    parameters: dict[str, Node] = field(default_factory=dict)


def value(node: Node) -> Any:
    return node.meta["val"]


def static(size: Any) -> int | None:
    """The size, unless it is dynamic."""
    known: int | None = size if isinstance(size, int) else size.node.maybe_as_int()
    return known


def same(x: Any, y: Any) -> bool:
    return bool(statically_known_true(x == y))


def arguments_of(node: Node) -> dict[str, Any]:
    """Those that it was given, by their names in its operator's schema."""
    names = (own.name for own in node.target._schema.arguments)
    return dict(zip(names, node.args, strict=False), **node.kwargs)


def call(target: Any, *arguments: Any) -> Node:
    """Adds a node at the graph's insertion point, with its fake value."""
    values = torch.fx.map_arg(arguments, value)
    first = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
    node = first.graph.call_function(target, arguments)
    with torch._guards.detect_fake_mode(values):
        node.meta["val"] = target(*values)
    return node


def erase(node: Node) -> None:
    """Erases it if it is unused, and then whatever only it used."""
    pending = [node]
    while pending:
        own = pending.pop()
        if own.op == "call_function" and not (own.users or own._erased or own.is_impure()):
            pending += own.all_input_nodes
            own.graph.erase_node(own)


def is_view(node: Node) -> bool:
    return node.target in (*RESHAPES, operator.getitem) or getattr(node.target, "is_view", False)


def only_user(node: Node) -> Node | None:
    return next(iter(node.users)) if len(node.users) == 1 else None


def real_users(node: Node) -> Iterator[Node]:
    """The users of its elements, past any views."""
    for user in node.users:
        if is_view(user):
            yield from real_users(user)
        elif user.op == "output" or isinstance(user.meta.get("val"), torch.Tensor | list | tuple):
            yield user


def reads_memory(user: Node) -> bool:
    """Whether Inductor has to store what `user` takes, and cannot compute it in its kernel."""
    return (
        user.op == "output"
        or user.target in lowering.fallbacks
        or getattr(user.target, "namespace", None) not in ("aten", "prims")
        or getattr(user.target, "overloadpacket", None) in (*_OPERATORS, aten.convolution)
    )


def product_of(node: Node) -> Product | None:
    """The product that `node` gives, if a kernel takes its types."""
    if dtype_of(node) is None or value(node).device.type != _torch_ops.device_type:
        return None
    if node.target is operator.getitem:
        return _quantized_product(node)
    name = _OPERATORS.get(getattr(node.target, "overloadpacket", None))
    if name is None:
        return None
    given = arguments_of(node)
    tensors = [own for own in node.args if isinstance(own, Node)]
    if node.target.overloadpacket in (aten.addmm, aten.baddbmm):
        product = Product(node, name, tensors[1], tensors[2], addend=tensors[0])
        product.alpha, product.beta = given.get("alpha", 1), given.get("beta", 1)
    else:
        product = Product(node, name, tensors[0], tensors[1], addend=given.get("bias"))
    if name == "_scaled_mm":
        product.scales, product.fast_accum = tensors[2:4], given.get("use_fast_accum", False)
        return product if given.get("scale_result") is None and _takes_scales(product) else None
    if name == "_grouped_mm":
        product.offsets = given.get("offs")
        product.operator = "bmm" if product.offsets is None else name
    kinds = (torch.int8,) if name == "_int_mm" else (*FLOATS, torch.float64)
    has_numbers = all(isinstance(own, int | float) for own in (product.alpha, product.beta))
    return product if has_numbers and dtype_of(product.a) in kinds else None


def _takes_scales(product: Product) -> bool:
    operands = all(dtype_of(own) in STORED_ONLY for own in (product.a, product.b))
    return operands and all(dtype_of(own) is torch.float32 for own in product.scales)


def _quantized_product(result: Node) -> Product | None:
    node, index = result.args
    if node.target is not torch.ops.tilegemm._product.default or index != 0:
        return None
    a, *arguments = node.args
    b, keywords = _torch_product.parse(torch.fx.map_arg(arguments, value))
    is_bare = keywords.keys() <= {"bias", "keeps_sums"} and not keywords.get("keeps_sums")
    if not (is_bare and isinstance(b, QuantizedTensor) and b.ndim == value(a).dim() == 2):
        return None
    if not b._is_transposed or b._weights.order is not None:
        return None
    if any(own.users for own in node.users if own is not result):
        return None
    nodes = {id(value(own)): own for own in node.all_input_nodes}
    codes, scales, zeros, row_scales, _ = (nodes.get(id(own)) for own in b._weights.arrays)
    product = Product(result, "mm", a, codes, addend=nodes.get(id(keywords.get("bias"))), weights=b)
    product.scales = [] if row_scales is None else [row_scales]
    parameters = {"weight_scale": scales, "weight_zero": zeros}
    product.parameters = {role: own for role, own in parameters.items() if own is not None}
    return product


def origin(node: Node) -> tuple[Any, ...]:
    """Equal for two matrices that are the same casts and reshapes of one tensor."""
    casts: list[Any] = []
    while node.target in (*RESHAPES, CAST):
        casts += node.args[1:] if node.target is CAST else []
        node = node.args[0]
    return node, *casts


def siblings(product: Product) -> Iterator[Product]:
    """The later products that could be the `up` of this one."""
    pending = [origin(product.a)[0]]
    while pending:
        for user in pending.pop().users:
            if user.target in (*RESHAPES, CAST, torch.ops.tilegemm._product.default):
                pending.append(user)
            elif user > product.node and (other := product_of(user)) and _match(product, other):
                yield other


def _match(gate: Product, up: Product) -> bool:
    def kind(product: Product) -> Any:
        tensors = [value(own) for own in (product.b, *product.parameters.values())]
        weights = product.weights and (product.weights._weights.code_type, product.weights.shape)
        layouts = [(own.dtype, [*map(static, (*own.shape, *own.stride()))]) for own in tensors]
        return product.operator, product.fast_accum, origin(product.a), weights, layouts

    return bool(kind(gate) == kind(up))


@dataclass
class Norm:
    x: Node
    weight: Node
    epsilon: float


def norm_before(product: Product) -> Norm | None:
    """The RMSNorm that gives A, if the product's kernel can take its place."""
    rows, k = value(product.a).shape
    if (static(rows) or _prologue._MOST_FUSED_ROWS + 1) > _prologue._MOST_FUSED_ROWS:
        return None
    result = product.a
    while result.target in RESHAPES:
        result = result.args[0]
    if dtype_of(result) is not torch.bfloat16 or not same(value(result).shape[-1], k):
        return None
    # Otherwise its own kernel would run all the same.
    for user in real_users(result):
        if not any(product_of(own) for own in (user, *user.users) if own is user or is_view(own)):
            return None
    for normal, weight in _factors(result):
        weight = _uncast(weight)
        if dtype_of(weight) not in FLOATS or [*map(static, value(weight).shape)] != [static(k)]:
            continue
        for x, root in _factors(normal):
            x = _uncast(x)
            epsilon = _epsilon_of(_uncast(root), x)
            if epsilon is not None and dtype_of(x) is torch.bfloat16:
                return Norm(x, weight, epsilon) if same(value(x).numel(), rows * k) else None
    return None


def _uncast(node: Node) -> Node:
    """Goes back through casts that lose at most a rounding to bf16, but not past a bf16 source."""
    kinds = torch.bfloat16, torch.float32
    while node.target is CAST and dtype_of(node) in kinds and dtype_of(node.args[0]) in kinds:
        node = node.args[0]
        if dtype_of(node) is torch.bfloat16:
            break
    return node


def _factors(node: Node) -> list[tuple[Node, Node]]:
    """Those of a product of two tensors, in both orders."""
    while node.target is CAST and dtype_of(node) in (torch.bfloat16, torch.float32):
        node = node.args[0]
    if node.target is not aten.mul.Tensor or not all(isinstance(own, Node) for own in node.args):
        return []
    return [node.args, node.args[::-1]]


def _epsilon_of(root: Node, x: Node) -> float | None:
    """The epsilon with which `root` is 1 / sqrt(mean(x²) + epsilon) along the last dimension."""
    if root.target is not aten.rsqrt.default:
        return None
    total = root.args[0]
    if total.target not in (aten.add.Tensor, aten.add.Scalar) or total.kwargs:
        return None
    mean, epsilon = total.args
    if not isinstance(epsilon, float) or epsilon < 0 or mean.target is not aten.mean.dim:
        return None
    squares, dims, *keeps_dim = mean.args
    if list(dims or ()) not in ([-1], [value(x).dim() - 1]) or keeps_dim != [True]:
        return None
    is_power = squares.target is aten.pow.Tensor_Scalar and squares.args[1] == 2
    factors = squares.args[:1] if is_power else [own for own, _ in _factors(squares)]
    return epsilon if factors and all(_uncast(own) is x for own in factors) else None

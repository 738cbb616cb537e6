"""Replaces the products of a graph, and what joins them, by tilegemm's operators."""

import json
import logging
import operator
from dataclasses import replace
from typing import Any

import torch
from torch._inductor import config
from torch._inductor.pattern_matcher import is_mutation_op
from torch.fx import Graph, Node

from tilegemm import _torch_fused, _torch_graph, _torch_ops, _torch_router
from tilegemm._torch_epilogue import Epilogue, Search
from tilegemm._torch_fused import Fused
from tilegemm._torch_graph import (
    RESHAPES,
    Norm,
    Product,
    call,
    erase,
    only_user,
    reads_memory,
    real_users,
    static,
    value,
)
from tilegemm._torch_pointwise import CAST, FLOATS, Body, Operand, Value, constant_of, dtype_of
from tilegemm._types import parse_dtype
from tilegemm._weights import Weights

aten = torch.ops.aten
_log = logging.getLogger("tilegemm")


def rewrite(graph: Graph, keywords: dict[str, Any]) -> None:
    """`keywords` are those of `kernel_options` that the user gave."""
    mutations = [node for node in graph.nodes if is_mutation_op(node)]
    for node in list(graph.nodes):
        product = None if node._erased or not node.users else _torch_graph.product_of(node)
        if product is None:
            continue
        own = keywords | _torch_ops.keywords(value(product.a)) | {"fast_accum": product.fast_accum}
        options = json.dumps(own)
        fusions = _fusions(product, mutations, own) if _can_fuse(product) else []
        if not any(fusion.apply(options) for fusion in fusions) and product.weights is None:
            _make_plain(product, options)
    _torch_router.rewrite(graph, keywords)


def _make_plain(product: Product, options: str) -> None:
    result, (user, *others) = product.node, product.node.users
    # Under autocast, this is how a weight's gradient ends.
    is_widened = user.target is CAST and dtype_of(user) is torch.float32 and not others
    if is_widened and dtype_of(result) in FLOATS and all(map(reads_memory, real_users(user))):
        result = user
    given = product.a, product.b, *product.scales, product.offsets, product.addend
    tensors = [own for own in given if own is not None]
    facts = dtype_of(result), product.operator, options, float(product.alpha), float(product.beta)
    with result.graph.inserting_before(product.node):
        result.replace_all_uses_with(call(_torch_fused.plain, tensors, *facts))
    _log.debug("%s is a plain product", product.node)
    erase(result)


def _can_fuse(product: Product) -> bool:
    """A kernel with a region is planned as it is compiled, which takes a known N and K."""
    if product.operator in ("bmm", "_grouped_mm") or dtype_of(product.a) is torch.float64:
        return False
    m, k, n = map(static, (*value(product.a).shape, value(product.node).shape[1]))
    # Block scales are no inputs of the region.
    has_blocks = product.weights is None and any(
        value(scale).dim() == 2 and [*map(static, value(scale).shape)] not in ([1, 1], sizes)
        for scale, sizes in zip(product.scales, ([m, 1], [1, n]), strict=False)
    )
    return m != 0 and bool(k) and (n or 0) > 1 and not has_blocks


def _fusions(product: Product, mutations: list[Node], keywords: dict[str, Any]) -> list["_Fusion"]:
    """Those that pay, with the best first."""
    # Only a few rows take their norm in, and they then round otherwise than many do.
    norm = None if keywords.get("batch_invariant") else _torch_graph.norm_before(product)
    pairs = [([product, up], [product.node, up.node]) for up in _torch_graph.siblings(product)]
    if halves := _halves(product):
        pairs.append(([product], halves))
    found = []
    for products, sums in [*pairs, ([product], [product.node])]:
        fusion = _Fusion(products, sums, norm, mutations)
        found += [fusion] if fusion.pays() else []
    return found


def _halves(product: Product) -> list[Node]:
    """The gate and the up of a product that holds both, and whose only use is to be split."""
    node = product.node
    while (split := only_user(node)) is not None and split.target in RESHAPES:
        node = split
    if split is None or product.weights is not None or product.scales:
        return []
    if split.target not in (aten.split.Tensor, aten.split_with_sizes.default):
        return []
    halves = sorted(split.users, key=lambda own: own.args[1])
    widths = [static(own.shape[-1]) for own in value(split)]
    is_even = widths == [value(product.node).shape[1] / 2] * 2 and len(halves) == 2
    is_by_rows = static(value(node).shape[-1]) == static(value(product.node).shape[1])
    has_whole_addend = product.addend is None or value(product.addend).dim() == 1
    return halves if is_even and is_by_rows and has_whole_addend else []


class _Fusion:
    """One kernel for one or two products. A single product with two sums is split in halves."""

    def __init__(
        self, products: list[Product], sums: list[Node], norm: Norm | None, mutations: list[Node]
    ) -> None:
        self._products, self._sums, self._norm = products, sums, norm
        operands = [products[0].a] if norm is None else [norm.x, norm.weight]
        for own in products:
            given = own.b, own.addend, *own.scales, *own.parameters.values()
            operands += [each for each in given if each is not None]
        self._search = Search(sums, operands, mutations)
        self._epilogue = self._search.best()
        self._m = static(value(products[0].a).shape[0])
        self._k, self._n = static(value(products[0].a).shape[1]), static(value(sums[0]).shape[-1])
        # For each tensor, its role, its node and its shape.
        self._tensors: list[tuple[str, Node, list[int | None]]] = []

    def pays(self) -> bool:
        if self._epilogue is None:
            return False
        others = [own for own in self._epilogue.members if own not in self._sums]
        # A plain product can store another type too.
        is_plain = all(own.target is CAST and dtype_of(own) is torch.float32 for own in others)
        return self._norm is not None or not is_plain

    def apply(self, options: str) -> bool:
        """Whether the compiler takes the kernel. If not, the graph stays as it was."""
        epilogue = self._epilogue
        assert epilogue is not None
        stored = list(dict.fromkeys(map(self._search.unshaped, epilogue.results)))[::-1]
        with epilogue.place.graph.inserting_before(epilogue.place.next):
            kernel = self._describe(epilogue, stored, options)
            nodes = [node for _, node, _ in self._tensors]
            try:
                kernel.compile(kernel.describe(_expected_layouts(nodes)))
            except ValueError as error:
                _log.info("%s is not fused with %s: %s", self._sums, epilogue.members, error)
                for node in nodes:
                    erase(node)
                return False
            results = call(_torch_fused.fused, nodes, str(kernel))
            matrices = [call(operator.getitem, results, i) for i in range(len(stored))]
            for node in epilogue.results:
                matrix = matrices[stored.index(self._search.unshaped(node))]
                sizes = self._sizes_of(node)
                new = matrix if sizes is None else call(aten.reshape.default, matrix, sizes)
                node.replace_all_uses_with(new, lambda user: user not in epilogue.members)
        _log.debug("one kernel has %s%s", "a norm and " * bool(self._norm), epilogue.members)
        for node in reversed(epilogue.members):
            erase(node)
        return True

    def _sizes_of(self, node: Node) -> list[Any] | None:
        """Those of the latest reshape on the way from the product, which may be nodes."""
        assert self._epilogue is not None
        while node.target not in RESHAPES:
            if node is self._products[0].node or node is self._products[-1].node:
                return None
            operands = node.all_input_nodes
            if dtype_of(node) is not None and node not in self._sums:
                operands = [own for own in operands if own in self._epilogue.members]
                operands = [own for own in operands if value(own).dim() == value(node).dim()]
            node = operands[0]
        return [*node.args[1][:-1], self._n]

    def _describe(self, epilogue: Epilogue, stored: list[Node], options: str) -> Fused:
        first = self._products[0]
        dtype = dtype_of(stored[0])
        a = first.a if self._norm is None else self._norm.x
        self._add("a", a, [self._m, self._k])
        halves = self._products
        if len(self._sums) > len(halves):
            halves = [self._half(first, 0), self._half(first, 1)]
        packed = {}
        for half, b, suffix in zip(halves, ("b", "up"), ("", "_up"), strict=False):
            if half.weights is None:
                self._add(b, half.b, [self._k, self._n])
                continue
            tensors = _without_memory(half.weights._weights).tensors
            for name, node in ({"b": half.b} | half.parameters).items():
                role = b if name == "b" else name + suffix
                self._tensors.append((role, node, [*map(static, tensors[name]["shape"])]))
                strides = [int(own) for own in tensors[name]["strides"]]
                packed[role] = tensors[name]["element_type"], strides
        if self._norm is not None:
            self._tensors.append(("norm_weight", self._norm.weight, [self._k]))
        region = self._region(halves, stored, Body(may_approximate=dtype.itemsize <= 2))
        return Fused(
            roles=[role for role, _, _ in self._tensors],
            shapes=[shape for _, _, shape in self._tensors],
            region=region,
            result_type=parse_dtype("a result", dtype),
            results=len(stored),
            options=options,
            epsilon=None if self._norm is None else self._norm.epsilon,
            packed=packed,
            attributes="" if first.weights is None else _attributes(first.weights._weights),
        )

    def _half(self, product: Product, index: int) -> Product:
        assert self._n is not None
        span = index * self._n, (index + 1) * self._n
        addend = product.addend
        if addend is not None and static(value(addend).shape[0]) != 1:
            addend = call(aten.slice.Tensor, addend, 0, *span)
        return replace(product, b=call(aten.slice.Tensor, product.b, 1, *span), addend=addend)

    def _add(self, role: str, node: Node, shape: list[int | None]) -> None:
        if value(node).dim() != 2 or static(value(node).shape[1]) != shape[1]:
            node = call(aten.reshape.default, node, [-1, shape[1]])
        self._tensors.append((role, node, shape))

    def _region(self, halves: list[Product], stored: list[Node], body: Body) -> str:
        sum_type = torch.int32 if halves[0].operator == "_int_mm" else torch.float32
        sums = [body.take(sum_type) for _ in halves]
        values: dict[Node, Operand] = {}

        def load(node: Node) -> Value:
            has_rows, has_columns = self._search.axes_of(node) or (True, True)
            self._add("with", node, [self._m if has_rows else 1, self._n if has_columns else 1])
            return body.take(dtype_of(node))

        def as_stored(node: Node, exact: Value) -> Value:
            return body.rounded(exact, dtype_of(node)) if config.emulate_precision_casts else exact

        def value_of(node: Node) -> Operand:
            if node not in values:
                if (constant := constant_of(node)) is not None:
                    values[node] = constant
                elif self._search.is_input(node):
                    values[node] = load(node)
                elif node.target in (*RESHAPES, aten.expand.default):
                    values[node] = value_of(node.args[0])
                else:
                    values[node] = as_stored(node, body.translate(node, value_of))
            return values[node]

        for node, half, total in zip(self._sums, halves, sums, strict=True):
            for scale in half.scales:
                total = body.apply("arith.mulf", total, load(scale))
            total = Value(body.real(body.times(total, half.alpha)))
            if half.addend is not None and half.beta != 0:
                total = body.apply("arith.addf", total, body.times(load(half.addend), half.beta))
            values[node] = as_stored(node, total)
        return body.finish([Value(body.real(value_of(node))) for node in stored])


def _attributes(weights: Weights) -> str:
    group_size, is_interleaved = weights.packing
    attributes = [f"group_size = {group_size} : i32"] if group_size else []
    return ", ".join(attributes + ["interleaved"] * is_interleaved)


def _without_memory(weights: Weights) -> Weights:
    """Unlike fake tensors, those of the meta device have an address to describe."""
    with torch.utils._python_dispatch._disable_current_modes():
        return weights.map(
            lambda own: torch.empty(_hints(own.shape), dtype=own.dtype, device="meta")
        )


def _expected_layouts(nodes: list[Node]) -> list[tuple[Any, ...]]:
    """What `Fused.describe` will most likely get, so that the kernel compiled now is the one."""
    tensors = [value(node) for node in nodes]
    offsets = _hints([own.storage_offset() * own.itemsize for own in tensors])
    layouts = [
        (own.dtype, _hints(own.stride()), at) for own, at in zip(tensors, offsets, strict=True)
    ]
    return [_hints(tensors[0].shape), *layouts]


def _hints(sizes: Any) -> tuple[int, ...]:
    """Their values in the call that is being compiled. One that depends on data has none."""
    hints = (own if isinstance(own, int) else own.node.hint for own in sizes)
    return tuple(4096 if own is None else int(own) for own in hints)

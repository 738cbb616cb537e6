"""Chooses the pointwise ops that join a product as its epilogue.

The region grows through the product's users in the graph's order. Each step gives a candidate, and
the one that leaves the least traffic to memory wins. For `gelu(x @ w).sum()`, with 16 bits:

| Region | Bytes for each element |
| --- | --- |
| none | 4: the product is written, and read again |
| the cast to f32 with which GELU starts | 8 |
| all of GELU | 4, which is no better, since Inductor puts GELU into the sum's kernel |

If another product takes the result, all of GELU costs 0, as that has to be written anyway.
"""

import heapq
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node

from tilegemm._torch_graph import RESHAPES, is_view, reads_memory, real_users, same, value
from tilegemm._torch_pointwise import CAST, FLOATS, STORED_ONLY, constant_of, dtype_of, is_supported

aten = torch.ops.aten
# More would cost the accumulators their registers.
_MOST_MATRICES = 3
_MOST_MEMBERS = 40
_MOST_DEPTH = 16


@dataclass
class Epilogue:
    """The nodes that depend on the sums, those that are stored, and the tensors that are read."""

    members: list[Node]
    results: list[Node]
    inputs: list[Node]
    # The kernel has to follow this node, and precede every other user of the results.
    place: Node
    cost: float


class Search:
    def __init__(self, sums: list[Node], operands: list[Node], mutations: list[Node]) -> None:
        """`sums` has the product's one or two results, and `operands` all that it reads."""
        self._sums, self._operands, self._mutations = sums, operands, mutations
        self._like = value(sums[0])
        self._members = dict.fromkeys(sums)
        self._leaves: dict[Node, list[Node] | None] = {}

    def axes_of(self, node: Node) -> tuple[bool, bool] | None:
        """Whether it varies along M and along N, if a kernel can broadcast it to the result."""
        own, n = value(node), self._like.shape[-1]
        if own.device != self._like.device:
            return None
        has_columns = own.dim() > 0 and same(own.shape[-1], n)
        if not (has_columns or own.dim() == 0 or same(own.shape[-1], 1)):
            return None
        width = n if has_columns else 1
        if same(own.numel(), width):
            return False, has_columns
        return (True, has_columns) if same(own.numel() * n, self._like.numel() * width) else None

    def is_input(self, node: Node) -> bool:
        """Whether the region loads `node`, and does not compute it."""
        return node not in self._members and self._leaves.get(node) == [node]

    def best(self) -> Epilogue | None:
        """The cheapest candidate. Two sums must meet in it, or else there is none."""
        best = self._candidate([]) if len(self._sums) == 1 else None
        sources = {own: {own} for own in self._sums}
        pending = sorted({user for own in self._sums for user in own.users})
        seen, inputs, have_met = set(pending), dict[Node, None](), len(self._sums) == 1
        while pending and len(self._members) < _MOST_MEMBERS:
            node = heapq.heappop(pending)
            leaves = self._leaves_of_member(node)
            if leaves is None:
                continue
            self._members[node] = None
            inputs |= dict.fromkeys(leaves)
            sources[node] = {each for own in node.all_input_nodes for each in sources.get(own, ())}
            have_met |= len(sources[node]) > 1
            for user in node.users.keys() - seen:
                seen.add(user)
                heapq.heappush(pending, user)
            candidate = self._candidate(list(inputs)) if have_met else None
            if candidate and (best is None or candidate.cost < best.cost):
                best = candidate
        return best

    def _has_result_shape(self, node: Node) -> bool:
        own = value(node)
        is_alike = own.dim() > 0 and same(own.shape[-1], self._like.shape[-1])
        return is_alike and same(own.numel(), self._like.numel())

    def _leaves_of_member(self, node: Node) -> list[Node] | None:
        """What the region has to load if it takes `node`, or None if it cannot."""
        if not (node.target in RESHAPES or is_supported(node)) or not self._has_result_shape(node):
            return None
        if node.target in RESHAPES:
            return [] if node.args[0] in self._members else None
        members = [own for own in node.all_input_nodes if own in self._members]
        # A result takes its shape from a member.
        if not any(value(own).dim() == value(node).dim() for own in members):
            return None
        return self._leaves_of_operands(node, 0)

    def _leaves_of_operands(self, node: Node, depth: int) -> list[Node] | None:
        operands = node.args[:1] if is_view(node) else node.all_input_nodes
        each = [self._leaves_of(own, depth + 1) for own in operands]
        if any(own is None for own in each):
            return None
        return list(dict.fromkeys(leaf for own in each for leaf in own or ()))

    def _leaves_of(self, node: Node, depth: int) -> list[Node] | None:
        if node in self._members:
            return []
        if node not in self._leaves:
            self._leaves[node] = self._find_leaves(node, depth)
        return self._leaves[node]

    def _find_leaves(self, node: Node, depth: int) -> list[Node] | None:
        """An operand that Inductor would never store is computed in the region too."""
        if constant_of(node) is not None:
            return []
        if self.axes_of(node) is None:
            return None
        if node.target in RESHAPES:
            is_transparent = self._has_result_shape(node) and self._has_result_shape(node.args[0])
        else:
            is_transparent = node.target is aten.expand.default or (
                is_supported(node) and not any(map(reads_memory, real_users(node)))
            )
        # A formula for a whole row is cheaper once than for each element.
        is_cheap = self._has_result_shape(node) or node.target is CAST
        if is_transparent and is_cheap and depth < _MOST_DEPTH:
            leaves = self._leaves_of_operands(node, depth)
            if leaves is not None and (len(leaves) <= 1 or len(node.users) == 1):
                return leaves
        return [node] if dtype_of(node) in (*FLOATS, torch.bool) else None

    def _candidate(self, inputs: list[Node]) -> Epilogue | None:
        outside = {own: own.users.keys() - self._members.keys() for own in self._members}
        stored: dict[Node, list[Node]] = {}
        for own in self._members:
            if outside[own]:
                stored.setdefault(self.unshaped(own), []).append(own)
        results = [own for group in stored.values() for own in group]
        kinds = {dtype_of(own) for own in stored}
        matrices = [own for own in inputs if self.axes_of(own) == (True, True)]
        is_bare = len(self._members) == 1
        if not is_bare and (
            len(kinds) != 1
            or not kinds <= {*FLOATS, *STORED_ONLY}
            or len(stored) not in (1, len(self._sums) + 1)
            or len(matrices) > _MOST_MATRICES
        ):
            return None
        sizes = [size for own in self._members if own.target in RESHAPES for size in own.args[1]]
        place = max([*self._operands, *inputs, self._sums[0], *filter(_is_node, sizes)])
        if any(not place < user for users in outside.values() for user in users):
            return None
        # The kernel takes over what these nodes read, at another time.
        taken = [*self._members, *(own for own in self._leaves if self._leaves[own] != [own])]
        first, last = min(taken), max(taken)
        if any(first < own < last for own in self._mutations):
            return None
        cost = sum(2 * value(own).itemsize for own in matrices if not _is_in_memory(own))
        for own, group in stored.items():
            users = [user for each in group for user in _past_views(outside[each])]
            cost += _traffic(own, users)
        return Epilogue(list(self._members), results, inputs, place, cost)

    def unshaped(self, node: Node) -> Node:
        while node.target in RESHAPES and node not in self._sums:
            node = node.args[0]
        return node


def _is_node(given: Any) -> bool:
    return isinstance(given, Node)


def _past_views(users: set[Node]) -> list[Node]:
    return [each for own in users for each in (real_users(own) if is_view(own) else [own])]


def _traffic(result: Node, users: list[Node]) -> int:
    """The bytes for each element that storing `result` adds."""
    is_stored_anyway = any(map(reads_memory, users)) or (
        len(users) > 1 and result.target is not CAST and not _feeds_one_formula(users)
    )
    is_read_by_inductor = not all(map(reads_memory, users))
    return int(value(result).itemsize * ((not is_stored_anyway) + is_read_by_inductor))


def _feeds_one_formula(users: list[Node]) -> bool:
    """Whether `users` seem to share a kernel, as the two of x in x * sigmoid(x) do."""
    reached = [min(users)]
    for node in reached:
        if len(reached) < _MOST_DEPTH and is_supported(node):
            reached += [own for own in node.users if own not in reached and is_supported(own)]
    return set(users) <= set(reached)


def _is_in_memory(node: Node) -> bool:
    while is_view(node):
        node = node.args[0]
    if node.op != "call_function" or reads_memory(node):
        return True
    return any(map(reads_memory, real_users(node))) or len(node.users) > 1

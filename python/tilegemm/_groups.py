"""The forms of a grouped product."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any

from tilegemm import _native
from tilegemm._microscales import CHUNK_ROWS
from tilegemm._operands import Operands
from tilegemm._product import (
    Product,
    check_activations,
    check_shapes,
    read_auxiliary,
    result_width,
)
from tilegemm._types import INDICES, Tensor, describe_class, merge_rows

# These may have an element or a row for each group.
_BY_GROUPS = ("scale_a", "scale_b", "bias")
_VECTORS = {
    "offsets": "(G,), the end of each group",
    "counts": "(G,), the live rows of each member",
    "layers": "(G,), the layer of b for each group",
    "a_rows": "(T,), the row of a for each row of the product",
    "out_rows": "(T,), the row of out for each row of the product",
}


def is_list(value: object) -> bool:
    # PyTorch 2.9 cannot trace a union of types.
    return isinstance(value, (list, tuple))


def describe_offsets(
    product: Product, operands: Operands, a: Any, b: Any, offsets: Any, out: Any
) -> Any:
    """Returns the tensor that holds the result: `out`, or a new one."""
    lhs, rhs = _read_multiplicands(product, operands, a, b)
    indices = _read_indices(product, operands, {"offsets": offsets})
    a_shape, b_shape = tuple(lhs["shape"]), tuple(rhs["shape"])
    (groups,) = count = tuple(indices["offsets"]["shape"])
    layers = b_shape[0] if "layers" in indices and b_shape else groups
    shape: tuple[int, ...]
    if len(a_shape) == 2 and b_shape[:-1] == (layers, a_shape[1]):
        rows = total = indices.get("a_rows", lhs)["shape"][0]
        cuts_k, shape = False, (rows,)
    elif len(a_shape) == 2 and b_shape[:-1] == a_shape[1:]:
        rows, total = a_shape
        cuts_k, shape = True, (groups, rows)
    else:
        raise ValueError(
            f"a has shape {a_shape}, b has shape {b_shape} and offsets has shape {count}; "
            "expected (T, K), (G, K, N) and (G,), or (M, T), (T, N) and (G,)"
        )
    _check_visible_offsets(offsets, total)
    product.tensors |= {"a": lhs, "b": rhs} | indices
    for name, given in product.auxiliaries.items():
        if name in INDICES:
            continue
        line = rows if name == "scale_a" else b_shape[-1]
        tensor = read_auxiliary(operands, name, given)
        if name in _BY_GROUPS:
            _refuse_ambiguous(name, tuple(tensor["shape"]), layers, rows, b_shape[-2:])
            _warn_if_ambiguous(name, tuple(tensor["shape"]), layers, line)
            tensor = _by_groups(name, tensor, cuts_k, layers, line)
        product.tensors[name] = tensor
    shape = *shape, result_width(b_shape[-1], product.activation)
    if "out_rows" in indices:
        shape = _scattered_shape(product, operands, out, shape)
    check_shapes(product.tensors, shape, b_shape[-1])
    product.tensors["out"], out = product.result(operands, "out", out, shape, lhs, rhs)
    return out


def describe_counts(product: Product, operands: Operands, a: Any, b: Any, out: Any) -> Any:
    """Returns the tensor that holds the result. The engine takes all rows as one matrix."""
    lhs, rhs = _read_multiplicands(product, operands, a, b)
    indices = _read_indices(product, operands, {})
    a_shape, b_shape = tuple(lhs["shape"]), tuple(rhs["shape"])
    (groups,) = count = tuple(indices["counts"]["shape"])
    layers = b_shape[0] if "layers" in indices and b_shape else groups
    if len(a_shape) != 3 or a_shape[0] != groups or b_shape[:-1] != (layers, a_shape[2]):
        raise ValueError(
            f"a has shape {a_shape}, b has shape {b_shape} and counts has shape {count}; "
            "expected (G, M, K), (G, K, N) and (G,)"
        )
    for name in {"a_rows", "out_rows"} & indices.keys():
        raise TypeError(f"{name} is given beside counts; row indices need offsets")
    tensors = {
        name: read_auxiliary(operands, name, given)
        for name, given in product.auxiliaries.items()
        if name not in INDICES
    }
    shape = *a_shape[:2], result_width(b_shape[-1], product.activation)
    check_shapes(tensors, shape, b_shape[-1])
    tensors["out"], out = product.result(operands, "out", out, shape, lhs, rhs)
    for name, tensor in (tensors | {"a": lhs}).items():
        own = tuple(tensor["shape"])
        if name == "microscale_a" and len(own) == 3 and own[2] > a_shape[2]:
            tensor = _merge_tiled(tensor, a_shape[1])
        elif name not in ("scale_b", "microscale_b") and len(own) == 3 and own[:2] == a_shape[:2]:
            is_by_layers = name == "bias" and own[1] == 1
            tensor = tensor if is_by_layers else _merge_members(name, tensor)
        elif name in _BY_GROUPS and 1 < len(own) < 3 and own[0] > 1:
            raise ValueError(
                f"{name} has shape {own}; with counts, expected three dimensions, "
                "or one that all members share"
            )
        product.tensors[name] = tensor
    product.tensors |= {"b": rhs} | indices
    return out


def _merge_members(name: str, tensor: Tensor) -> Tensor:
    merged = merge_rows(tensor)
    if merged is None:
        raise ValueError(
            f"{name} has the strides {tuple(tensor['strides'])}; with counts, each member's rows "
            "must follow the last one's, as in a contiguous tensor"
        )
    return merged


def _merge_tiled(microscales: Tensor, rows: int) -> Tensor:
    """For those of members that have so many rows. Only tiled ones outnumber their codes."""
    if rows % CHUNK_ROWS:
        raise ValueError(
            f"microscale_a is tiled for each member, whose {rows} rows must then be a multiple of "
            f"{CHUNK_ROWS}; tile the rows of all members as one matrix"
        )
    return _merge_members("microscale_a", microscales)


def _read_multiplicands(
    product: Product, operands: Operands, a: Any, b: Any
) -> tuple[Tensor, Tensor]:
    lhs, rhs = operands.read("a", a), operands.read("b", b)
    return lhs, product.read_weights(lhs) if product.weights else rhs


def _read_indices(product: Product, operands: Operands, given: dict[str, Any]) -> dict[str, Tensor]:
    indices = {}
    for name, vector in (given | product.auxiliaries).items():
        if name not in INDICES:
            continue
        own = indices[name] = operands.read(name, vector)
        if own["element_type"] not in ("s32", "s64"):
            raise TypeError(f"{name} holds {own['element_type']}; expected int32 or int64")
        if len(own["shape"]) != 1:
            raise ValueError(f"{name} has shape {tuple(own['shape'])}; expected {_VECTORS[name]}")
    return indices


def _scattered_shape(
    product: Product, operands: Operands, out: Any, shape: tuple[int, ...]
) -> tuple[int, ...]:
    """That of a result whose rows have indices, so that it may have any number of them."""
    if out is None:
        raise TypeError("out is None; with out_rows, expected the tensor whose rows they name")
    if "residual" in product.auxiliaries:
        raise TypeError("residual is given beside out_rows; to add to out, pass beta=1")
    return *operands.read("out", out)["shape"][:1], shape[-1]


def _check_visible_offsets(offsets: Any, total: int) -> None:
    """Reading them from the GPU would wait for it."""
    if not hasattr(offsets, "__array_interface__"):
        return
    ends = offsets.tolist()
    for index, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        if not start <= end <= total:
            raise ValueError(
                f"offsets[{index}] is {end}; expected {start} to {total}, "
                "since offsets never decrease or pass the end"
            )


def _refuse_ambiguous(
    name: str, shape: tuple[int, ...], groups: int, rows: int, b_shape: tuple[int, ...]
) -> None:
    """A matrix of G rows may be one that all groups share, or hold a row for each group."""
    if groups == 1 or shape not in ((groups, 1), (groups, b_shape[1])):
        return
    blocks = tuple(-(-size // _native.SCALE_BLOCK) for size in b_shape)
    if (name == "bias" and rows == groups) or (name == "scale_b" and shape == blocks):
        raise ValueError(
            f"{name} has shape {shape}, which can be read in two ways at these sizes; pass "
            f"{(groups, 1, shape[1])} for a row for each group, or {(1, *shape)} to share it"
        )


def _warn_if_ambiguous(name: str, shape: tuple[int, ...], groups: int, line: int) -> None:
    """A vector of G is for the rows or the columns if there are G of those too."""
    is_of_rows = name == "scale_a"
    is_vector = shape == (groups,) or (is_of_rows and shape == (groups, 1))
    if is_vector and groups == line > 1:
        noun, own = ("row", (1, line, 1)) if is_of_rows else ("column", (1, 1, line))
        warnings.warn(
            f"{name} has shape {shape}, and there are {groups} groups and {line} {noun}s, so it is "
            f"read as a value for each {noun}; pass the shape {own} to mean that, or "
            f"{(groups, 1, 1)} for a value for each group",
            stacklevel=6,
        )


def _by_groups(name: str, tensor: Tensor, cuts_k: bool, groups: int, line: int) -> Tensor:
    """Makes a stack of a vector or a matrix that has an element or a row for each group."""
    shape = tuple(tensor["shape"])
    if shape == (groups,) and groups != line:
        return _with_unit_dimension(_with_unit_dimension(tensor, 1), 1)
    if name == "scale_a":
        # Groups of rows share one A, so there (G, T) can only be its block scales.
        has_rows = shape == (groups, line) and cuts_k
        is_stack = has_rows or (shape == (groups, 1) and groups != line)
        return _with_unit_dimension(tensor, 2) if is_stack and shape != (1, 1) else tensor
    return _with_unit_dimension(tensor, 1) if shape in ((groups, line), (groups, 1)) else tensor


def _with_unit_dimension(tensor: Tensor, place: int) -> Tensor:
    shape, strides = tensor["shape"], tensor["strides"]
    return tensor | {
        "shape": (*shape[:place], 1, *shape[place:]),
        "strides": (*strides[:place], 0, *strides[place:]),
    }


def describe_lists(
    product: Product, operands: Operands, a: Sequence[Any], b: Any, out: Any
) -> list[Any]:
    """Returns the tensors that hold the results: those of `out`, or new ones."""
    lists: dict[str, list[Tensor]] = {}
    for name, given in ({"a": a, "b": b} | product.auxiliaries).items():
        if name in INDICES:
            raise TypeError(f"{name} is given, but a is a list; expected tensors and offsets")
        if name in _BY_GROUPS and not is_list(given):
            lists[name] = [operands.read(name, given)] * len(a)
        else:
            members = _members(name, given, len(a))
            lists[name] = [
                read_auxiliary(operands, name, each, f"[{i}]") for i, each in enumerate(members)
            ]
        for i, member in enumerate(lists[name]):
            if member["element_type"] != lists[name][0]["element_type"]:
                raise TypeError(
                    f"{name}[{i}] holds {member['element_type']}; "
                    f"expected {lists[name][0]['element_type']}, as in {name}[0]"
                )
    if product.weights:
        check_activations("a[0]", lists["a"][0])
        lists["b"] = [weights.tensors["b"] for weights in product.weights]

    outs = [None] * len(a) if out is None else list(_members("out", out, len(a)))
    lists["out"] = []
    for i, (lhs, rhs) in enumerate(zip(lists["a"], lists["b"], strict=True)):
        a_shape, b_shape = tuple(lhs["shape"]), tuple(rhs["shape"])
        if len(a_shape) != 2 or len(b_shape) != 2 or a_shape[1] != b_shape[0]:
            raise ValueError(
                f"a[{i}] has shape {a_shape} and b[{i}] has shape {b_shape}; "
                "expected two matrices, (M, K) and (K, N)"
            )
        shape = a_shape[0], result_width(b_shape[1], product.activation)
        result, outs[i] = product.result(operands, f"out[{i}]", outs[i], shape, lhs, rhs)
        lists["out"].append(result)
    product.tensors |= lists
    return outs


def launches_of(product: Product) -> list[Product]:
    """A list of quantised weights takes a launch for each kind of them."""
    if not product.weights or product.packing is not None:
        return [product]
    kinds: dict[object, list[int]] = {}
    for i, weights in enumerate(product.weights):
        types = tuple((name, own["element_type"]) for name, own in weights.tensors.items())
        kinds.setdefault((weights.packing, types), []).append(i)
    lists: dict[str, Any] = product.tensors
    launches = []
    for members in kinds.values():
        launch, first = copy.copy(product), product.weights[members[0]]
        launch.packing = first.packing
        launch.tensors = {name: [own[i] for i in members] for name, own in lists.items()}
        for name in first.tensors:
            launch.tensors[name] = [product.weights[i].tensors[name] for i in members]
        launches.append(launch)
    return launches


def _members(name: str, given: Any, count: int) -> Sequence[Any]:
    if not is_list(given):
        raise TypeError(f"{name} is {describe_class(given)}; expected a list, since a is one")
    if len(given) != count:
        raise ValueError(f"{name} has {len(given)} matrices; expected {count}, as many as a")
    members: Sequence[Any] = given
    return members

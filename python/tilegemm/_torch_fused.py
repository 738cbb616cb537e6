"""The operators that take the place of products in a compiled graph.

Inductor caches the code that calls them, so their arguments say all about the kernel.
"""

import functools
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from tilegemm import _native, _types
from tilegemm._options import Emulation, Options, kernel_options
from tilegemm._torch import DTYPES, HostTorchOperands, TorchOperands
from tilegemm._types import BITS, SHORT_NAMES

aten = torch.ops.aten
_WIDEST_ACCESS = 16
_MLIR_TYPES = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "e8m0": "f8E8M0FNU", "e2m1": "f4E2M1FN"}
_MLIR_TYPES |= {"s4": "i4", "u4": "ui4", "s8": "i8", "u8": "ui8"}
_RESULTS = "c", "aux", "aux_up"


@functools.cache
def options_of(keywords: str) -> Options:
    """From JSON with the keywords of `kernel_options`, and "emulate"."""
    given = json.loads(keywords)
    return kernel_options(emulation=Emulation() if given.pop("emulate") else None, **given)


def multiply(
    *tensors: Tensor, operator: str, options: str, alpha: float, beta: float, out: Tensor
) -> None:
    """A product without a region. `tensors` are A, B, any scales or offsets, and any addend."""
    reason = _native.torch_multiply(operator, options_of(options), alpha, beta, out, *tensors)
    if reason is None:
        return
    warnings.warn(f"tilegemm leaves {operator} to PyTorch: {reason}", stacklevel=1)
    if operator == "_scaled_mm":
        out.copy_(aten._scaled_mm(*tensors, out_dtype=out.dtype))
    elif operator in ("mm", "bmm") and len(tensors) == 3:
        adding = aten.addmm if operator == "mm" else aten.baddbmm
        out.copy_(adding(tensors[2], *tensors[:2], alpha=alpha, beta=beta))
    else:
        out.copy_(getattr(aten, operator)(*tensors))


def plain_shape(shapes: Sequence[Sequence[Any]], operator: str) -> list[Any]:
    a, b, *others = shapes
    if operator != "_grouped_mm":
        return [*a[:-1], b[-1]]
    return [*(others[0] if len(a) == len(b) else ()), a[-2], b[-1]]


def _empty_plain(tensors: list[Tensor], dtype: Any, operator: str, *others: Any) -> Tensor:
    return tensors[0].new_empty(plain_shape([own.shape for own in tensors], operator), dtype=dtype)


def _run_plain(
    tensors: list[Tensor], dtype: Any, operator: str, options: str, alpha: float, beta: float
) -> Tensor:
    out = _empty_plain(tensors, dtype, operator)
    multiply(*tensors, operator=operator, options=options, alpha=alpha, beta=beta, out=out)
    return out


@dataclass(frozen=True)
class Fused:
    """A `gemm.matmul` with a region, but for the layouts of its tensors."""

    # For each tensor, its operand's name in the op, or "with".
    roles: list[str]
    # For each tensor, its sizes as the op sees them. None stands for a dynamic M.
    shapes: list[list[int | None]]
    region: str
    result_type: str
    results: int
    options: str
    epsilon: float | None = None
    # The arrays of quantised weights are given as they are stored. By the role, these are the
    # element type and the strides with which the op reads one.
    packed: dict[str, tuple[str, list[int]]] | None = None
    attributes: str = ""

    @staticmethod
    @functools.cache
    def parse(text: str) -> "Fused":
        return Fused(**json.loads(text))

    def __str__(self) -> str:
        return json.dumps(vars(self))

    @property
    def width(self) -> int | None:
        return self.shapes[1][1]

    def describe(self, layouts: Sequence[tuple[Any, ...]]) -> list[_types.Tensor]:
        """The tensors and then the results, from each tensor's dtype, strides and address."""
        rows, *layouts = layouts
        described: list[_types.Tensor] = []
        for role, sizes, (dtype, strides, address) in zip(
            self.roles, self.shapes, layouts, strict=True
        ):
            kind = SHORT_NAMES[str(dtype).removeprefix("torch.").replace("bool", "uint8")]
            kind, strides = (self.packed or {}).get(role, (kind, strides))
            shape: Any = tuple(rows[0] if size is None else size for size in sizes)
            described.append(
                {"address": address, "element_type": kind, "shape": shape, "strides": (*strides,)}
            )
        result: Any = {"address": 0, "element_type": self.result_type}
        result |= {"shape": (rows[0], self.width), "strides": (self.width, 1)}
        return described + [result] * self.results

    def compile(self, tensors: list[_types.Tensor]) -> object:
        options = options_of(self.options)
        return _native.compile(self._source(tensors, options), replace(options, tuning=""))

    def _source(self, tensors: list[_types.Tensor], options: Options) -> str:
        roles = [*self.roles, *_RESULTS[: self.results]]
        shapes = self.shapes + [[self.shapes[0][0], self.width]] * self.results
        types = [_memref(own, shape) for own, shape in zip(tensors, shapes, strict=True)]
        # The halves of a gated product move alike, so they promise the same.
        firsts = ["b" if role == "up" else role.removesuffix("_up") for role in roles]
        promises = [
            _promise([own for own, other in zip(tensors, firsts, strict=True) if other == first])
            if first != "with"
            else _promise([tensor])
            for tensor, first in zip(tensors, firsts, strict=True)
        ]
        parameters = [f"%t{i}: {kind} {promises[i]}" for i, kind in enumerate(types)]
        clauses = []
        for role in dict.fromkeys(own for own in roles if own not in ("a", "b", "c")):
            places = [i for i, own in enumerate(roles) if own == role]
            names, kinds = ", ".join(f"%t{i}" for i in places), ", ".join(types[i] for i in places)
            clauses.append(f"{role}({names} : {kinds})")
        if self.epsilon is not None:
            parameters.append("%epsilon: f32")
            clauses.append("norm_epsilon(%epsilon)")
        flags = [name for name in ("tf32", "fast_accum") if getattr(options, name)]
        c = roles.index("c")
        return (
            f"func.func @fused({', '.join(parameters)}) {{\n"
            f"gemm.matmul %t0, %t1 into %t{c} {' '.join(clauses)} "
            f"{{{', '.join(filter(None, [*flags, self.attributes]))}}} "
            f": {types[0]}, {types[1]} into {types[c]} {{\n{self.region}\n}}\nreturn\n}}"
        )


def _contiguous_dim(tensor: _types.Tensor) -> int | None:
    pairs = list(zip(tensor["shape"], tensor["strides"], strict=True))
    dims = [dim for dim in reversed(range(len(pairs))) if pairs[dim][1] == 1]
    return next((dim for dim in dims if pairs[dim][0] > 1), dims[0] if dims else None)


def _memref(tensor: _types.Tensor, shape: list[int | None]) -> str:
    sizes = "".join(f"{'?' if size is None else size}x" for size in shape)
    strides = ["1" if dim == _contiguous_dim(tensor) else "?" for dim in range(len(shape))]
    kind = _MLIR_TYPES.get(tensor["element_type"], tensor["element_type"])
    return f"memref<{sizes}{kind}, strided<[{', '.join(strides)}]>>"


def _promise(tensors: list[_types.Tensor]) -> str:
    """The alignment that all of `tensors` have, as an argument's attributes."""
    start = extent = 8 * _WIDEST_ACCESS
    for tensor in tensors:
        bits, contiguous = BITS[tensor["element_type"]], _contiguous_dim(tensor)
        start = _lowest_bit(start | 8 * tensor["address"])
        for dim, (size, stride) in enumerate(zip(tensor["shape"], tensor["strides"], strict=True)):
            if dim == contiguous:
                extent = _lowest_bit(extent | bits * size)
            elif size > 1:
                # Lines that overlap, as after `expand` or `unfold`, count as unaligned.
                overlaps = contiguous is not None and stride < tensor["shape"][contiguous]
                start = _lowest_bit(start | bits * (1 if overlaps else stride))
    known = {"gemm.align": start, "gemm.extent_align": extent}
    return f"{{{', '.join(f'{name} = {bits // 8}' for name, bits in known.items() if bits >= 8)}}}"


def _lowest_bit(number: int) -> int:
    return number & -number


@functools.lru_cache(maxsize=4096)
def _prepare(text: str, *layouts: tuple[Any, ...]) -> tuple[Any, ...]:
    """All of a launch that does not depend on the addresses."""
    fused = Fused.parse(text)
    tensors = fused.describe(layouts)
    scalars = [] if fused.epsilon is None else [fused.epsilon]
    options = options_of(fused.options)
    operands = TorchOperands if options.emulation is None else HostTorchOperands
    return fused.compile(tensors), tensors, scalars, options, operands


def run_fused(tensors: list[Tensor], text: str) -> list[Tensor]:
    a = tensors[0]
    addresses = [own.data_ptr() for own in tensors]
    layouts = [
        (own.dtype, own.stride(), address % _WIDEST_ACCESS)
        for own, address in zip(tensors, addresses, strict=True)
    ]
    kernel, described, scalars, options, operands_for = _prepare(text, a.shape, *layouts)
    operands, results = operands_for("a", a), []
    for own in described[len(tensors) :]:
        result, address = operands.allocate(own["shape"], own["element_type"])
        results.append(result)
        addresses.append(address)
    arguments = [own | {"address": at} for own, at in zip(described, addresses, strict=True)]
    _native.launch(kernel, arguments + scalars, options, operands)
    return results


def _empty_fused(tensors: list[Tensor], text: str) -> list[Tensor]:
    fused, a = Fused.parse(text), tensors[0]
    shape, dtype = (a.shape[0], fused.width), DTYPES[fused.result_type]
    return [a.new_empty(shape, dtype=dtype) for _ in range(fused.results)]


# These come after autograd, so they can do without the wrappers of `custom_op`, and their cost.
_library = torch.library.Library("tilegemm", "FRAGMENT")


def define(name: str, schema: str, run: Any, fake: Any) -> Any:
    _library.define(name + schema, tags=[torch.Tag.flexible_layout])
    _library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"tilegemm::{name}", fake, lib=_library)
    return getattr(torch.ops.tilegemm, name).default


plain = define(
    "_plain",
    "(Tensor[] tensors, ScalarType dtype, str operator, str options, float alpha, float beta) "
    "-> Tensor",
    _run_plain,
    _empty_plain,
)
fused = define("_fused", "(Tensor[] tensors, str kernel) -> Tensor[]", run_fused, _empty_fused)

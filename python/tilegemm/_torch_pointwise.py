"""Writes ATen's pointwise ops as the scalar ops of an epilogue's region.

Floats are computed in f32 whatever their dtype, as in Inductor's own kernels.
"""

import ctypes
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.fx import Node

aten = torch.ops.aten
CAST = torch.ops.prims.convert_element_type.default
FLOATS = {torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32"}
# A store rounds to these, so nothing in a region may follow a cast to one.
STORED_ONLY = torch.float8_e4m3fn, torch.float8_e5m2


class Value(NamedTuple):
    name: str
    is_bool: bool = False


# A Python number is a constant.
Operand = Value | float


class Body:
    """The text of a region."""

    def __init__(self, may_approximate: bool) -> None:
        self._arguments: list[str] = []
        self._lines: list[str] = []
        self._fast = " fastmath<afn>" if may_approximate else ""

    def take(self, dtype: Any) -> Value:
        """The region's next argument, which is a sum or an element of a tensor."""
        name, kind = f"%in{len(self._arguments)}", FLOATS.get(dtype, "i32")
        self._arguments.append(f"{name}: {kind}")
        if dtype is torch.bool:
            return self.emit(f"arith.trunci {name} : i32 to i1", is_bool=True)
        convert = "arith.sitofp" if kind == "i32" else "arith.extf"
        return Value(name) if kind == "f32" else self.emit(f"{convert} {name} : {kind} to f32")

    def finish(self, results: list[Value]) -> str:
        names, kinds = ", ".join(own.name for own in results), ", ".join("f32" for _ in results)
        lines = f"^bb0({', '.join(self._arguments)}):", *self._lines
        return "\n".join((*lines, f"gemm.yield {names} : {kinds}"))

    def emit(self, op: str, is_bool: bool = False) -> Value:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {op}")
        return Value(name, is_bool)

    def real(self, x: Operand) -> str:
        if not isinstance(x, Value):
            bits = struct.pack(">f", ctypes.c_float(x).value).hex()
            return self.emit(f"arith.constant 0x{bits} : f32").name
        return self.select(x, 1, 0).name if x.is_bool else x.name

    def truth(self, x: Operand) -> str:
        return x.name if isinstance(x, Value) and x.is_bool else self.compare("une", x, 0).name

    def apply(self, op: str, *operands: Operand) -> Value:
        fast = self._fast if op in _APPROXIMATED else ""
        return self.emit(f"{op} {', '.join(map(self.real, operands))}{fast} : f32")

    def compare(self, predicate: str, x: Operand, y: Operand) -> Value:
        return self.emit(f"arith.cmpf {predicate}, {self.real(x)}, {self.real(y)} : f32", True)

    def select(self, condition: Operand, x: Operand, y: Operand) -> Value:
        operands = self.truth(condition), self.real(x), self.real(y)
        return self.emit(f"arith.select {', '.join(operands)} : f32")

    def times(self, x: Operand, factor: float) -> Operand:
        return x if factor == 1 else self.apply("arith.mulf", x, factor)

    def rounded(self, x: Value, dtype: Any) -> Value:
        if dtype not in (torch.float16, torch.bfloat16):
            return x
        narrow = self.emit(f"arith.truncf {x.name} : f32 to {FLOATS[dtype]}")
        return self.emit(f"arith.extf {narrow.name} : {FLOATS[dtype]} to f32")

    def translate(self, node: Node, value_of: Callable[[Node], Operand]) -> Value:
        """Takes a node for which `is_supported` holds."""
        operands = [value_of(own) if isinstance(own, Node) else own for own in _operands(node)]
        keywords = {"alpha": node.kwargs["alpha"]} if "alpha" in node.kwargs else {}
        result = _RULES[node.target.overloadpacket](self, *operands, **keywords)
        is_bool = node.meta["val"].dtype is torch.bool
        return Value(self.truth(result) if is_bool else self.real(result), is_bool)


# Their approximations err by much less than a result of 16 bits is rounded.
_APPROXIMATED = "arith.divf", "math.exp", "math.exp2", "math.rsqrt", "math.tanh", "math.erf"


def _power(body: Body, x: Operand, exponent: Operand) -> Operand:
    if exponent in (2, 3):
        square = body.apply("arith.mulf", x, x)
        return square if exponent == 2 else body.apply("arith.mulf", square, x)
    return x if exponent == 1 else body.apply("math.powf", x, exponent)


def _sigmoid(body: Body, x: Operand) -> Value:
    power = body.apply("math.exp", body.apply("arith.negf", x))
    return body.apply("arith.divf", 1, body.apply("arith.addf", power, 1))


def _direct(op: str) -> Callable[..., Value]:
    return lambda body, *operands: body.apply(op, *operands)


def _with_alpha(op: str) -> Callable[..., Value]:
    return lambda body, x, y, alpha=1: body.apply(op, x, body.times(y, alpha))


def _comparison(predicate: str) -> Callable[..., Value]:
    return lambda body, x, y: body.compare(predicate, x, y)


def _logical(op: str) -> Callable[..., Value]:
    return lambda body, x, y: body.emit(f"{op} {body.truth(x)}, {body.truth(y)} : i1", True)


_MATH = "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt tanh erf erfc floor ceil"
_MATH += " sin cos tan asin acos atan atan2 sinh cosh asinh acosh atanh"
_PREDICATES = {"gt": "ogt", "ge": "oge", "lt": "olt", "le": "ole", "eq": "oeq", "ne": "une"}
_RULES: dict[Any, Callable[..., Operand]] = {
    **{getattr(aten, name): _direct(f"math.{name}") for name in _MATH.split()},
    **{getattr(aten, name): _comparison(own) for name, own in _PREDICATES.items()},
    **dict.fromkeys((aten.maximum, aten.clamp_min), _direct("arith.maximumf")),
    **dict.fromkeys((aten.minimum, aten.clamp_max), _direct("arith.minimumf")),
    **dict.fromkeys((aten.logical_and, aten.bitwise_and), _logical("arith.andi")),
    **dict.fromkeys((aten.logical_or, aten.bitwise_or), _logical("arith.ori")),
    **dict.fromkeys((aten.logical_not, aten.bitwise_not), lambda own, x: own.compare("oeq", x, 0)),
    **dict.fromkeys((CAST.overloadpacket, aten.clone, aten.alias), lambda body, x: x),
    aten.add: _with_alpha("arith.addf"),
    aten.sub: _with_alpha("arith.subf"),
    aten.mul: _direct("arith.mulf"),
    aten.div: _direct("arith.divf"),
    aten.neg: _direct("arith.negf"),
    aten.abs: _direct("math.absf"),
    aten.round: _direct("math.roundeven"),
    aten.reciprocal: lambda body, x: body.apply("arith.divf", 1, x),
    aten.relu: lambda body, x: body.apply("arith.maximumf", x, 0),
    aten.where: Body.select,
    aten.pow: _power,
    aten.sigmoid: _sigmoid,
}


def _operands(node: Node) -> tuple[Any, ...]:
    operands: tuple[Any, ...] = node.args[:1] if node.target is CAST else node.args
    return operands


def is_supported(node: Node) -> bool:
    if getattr(node.target, "overloadpacket", None) not in _RULES:
        return False
    if dtype_of(node) not in (*FLOATS, *STORED_ONLY, torch.bool):
        return False
    # A rounding mode or a number of decimals changes the op.
    keywords = dict(node.kwargs)
    keywords.pop("memory_format", None)
    if not isinstance(keywords.pop("alpha", 1), int | float) or keywords:
        return False
    return all(
        dtype_of(own) in (*FLOATS, torch.bool, torch.int32)
        if isinstance(own, Node)
        else isinstance(own, int | float)
        for own in _operands(node)
    )


def dtype_of(node: Node) -> Any:
    """None unless the node gives a tensor."""
    return getattr(node.meta.get("val"), "dtype", None)


def constant_of(node: Node) -> float | None:
    """The number that fills the node's tensor, if it is known."""
    place = {aten.full.default: 1, aten.scalar_tensor.default: 0}.get(node.target)
    if place is None or not isinstance(node.args[place], int | float):
        return None
    with torch.utils._python_dispatch._disable_current_modes():
        wide = torch.tensor(node.args[place], dtype=torch.float64, device="cpu")
        return float(wide.to(dtype_of(node)))

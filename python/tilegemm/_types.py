"""Element types, and the form in which the compiler takes a tensor."""

import math
import sys
from typing import TypedDict

from tilegemm import _native


class Tensor(TypedDict):
    """A framework's tensor of any rank. A class of its own would take twice as long to make."""

    # That of its first element.
    address: int
    element_type: str
    shape: tuple[int, ...]
    # In elements. They may be left empty for a row-major tensor without gaps.
    strides: tuple[int, ...]


# The compiler's name for each type, by its name in PyTorch, NumPy and ml_dtypes.
SHORT_NAMES = {long: short for short, long, _ in _native.element_types() if long}
LONG_NAMES = {short: long for long, short in SHORT_NAMES.items()}
BITS = {short: int(bits) for short, _, bits in _native.element_types()}
FOUR_BIT = tuple(short for short, bits in BITS.items() if bits == 4)
# The arguments that say where groups or rows lie.
INDICES = ("offsets", "counts", "layers", "a_rows", "out_rows")


def strides_of(tensor: Tensor) -> tuple[int, ...]:
    shape = tensor["shape"]
    return tensor["strides"] or tuple(math.prod(shape[i + 1 :]) for i in range(len(shape)))


def merge_rows(tensor: Tensor) -> Tensor | None:
    """A matrix of all its rows, if they are evenly spaced."""
    *leading, columns = tensor["shape"]
    *pitches, step = strides_of(tensor)
    rows, pitch = 1, columns
    for size, stride in zip(reversed(leading), reversed(pitches), strict=True):
        if rows == 1:
            pitch = stride
        elif size > 1 and rows and stride != rows * pitch:
            return None
        rows *= size
    return tensor | {"shape": (rows, columns), "strides": (pitch, step)}


def unpair(argument: str, pairs: Tensor) -> Tensor:
    """The e2m1 codes in a tensor of bytes. They pair up along its contiguous dimension."""
    shape, strides = list(pairs["shape"]), list(strides_of(pairs))
    contiguous = [dim for dim in range(len(shape))[-2:] if strides[dim] == 1]
    if not contiguous:
        raise ValueError(
            f"{argument} holds pairs of e2m1 and has the strides {tuple(strides)}; "
            "expected contiguous rows or columns, along which the pairs lie"
        )
    # A dimension of size 1 may have any stride. Where that leaves both, the pairs lie along K.
    paired = max(contiguous[:: 1 if argument[0] == "b" else -1], key=lambda dim: shape[dim] > 1)
    strides = [2 * stride for stride in strides]
    shape[paired], strides[paired] = 2 * shape[paired], 1
    return pairs | {"element_type": "e2m1", "shape": tuple(shape), "strides": tuple(strides)}


def parse_dtype(argument: str, dtype: object) -> str:
    """The compiler's name for a type that is given by name or as a framework's dtype."""
    if name := _native.find_type(str(getattr(dtype, "__name__", dtype))):
        return name
    error = ValueError if isinstance(dtype, str) else TypeError
    raise error(
        f"{argument} is {dtype!r}; expected one of {', '.join(BITS)}, "
        "or the PyTorch or NumPy dtype of one"
    )


def unsupported_dtype(argument: str, dtype: object) -> TypeError:
    if argument in (*INDICES, "expert_ids"):
        return TypeError(f"{argument} has dtype {dtype}; expected int32 or int64")
    if _native.find_type(str(dtype)) in FOUR_BIT:
        return TypeError(
            f"{argument} has dtype {dtype}, which takes a byte for each element; pack 4-bit data "
            "two to a byte, the first in the low bits, and pass an object whose __dlpack__ gives "
            "it as 4-bit integers, with sizes and strides in elements. To emulate, pass a NumPy "
            "array of ml_dtypes.int4 or uint4"
        )
    return TypeError(
        f"{argument} has dtype {dtype}; expected one of {', '.join(SHORT_NAMES)} "
        "(4-bit types from ml_dtypes, or packed through DLPack)"
    )


def is_a(module: str, name: str, tensor: object) -> bool:
    """Like isinstance, without importing a framework that the caller does not use."""
    return isinstance(tensor, getattr(sys.modules.get(module), name, ()))


def describe_class(value: object) -> str:
    """Such as "a list" or "a torch.Tensor", for an error message."""
    kind = type(value)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"

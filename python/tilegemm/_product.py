"""A product as the native module reads it."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

from tilegemm import _native
from tilegemm._alternating import alternating_parameters
from tilegemm._operands import Operands
from tilegemm._options import Options, real, text
from tilegemm._types import Tensor, parse_dtype
from tilegemm._weights import Packing, Weights

_result_type = functools.cache(_native.result_type)


# A check against an abstract class takes several times as long as a lookup.
_is_number: Callable[[type], bool] = functools.cache(lambda kind: issubclass(kind, numbers.Real))


GATED = ("swiglu", "geglu", "geglu_tanh", "swiglu_oai")


def activation_name(activation: str | None) -> str | None:
    """As the engine spells it, however the caller does."""
    return activation and activation.strip().lower().replace("-", "_")


def result_width(n: int, activation: str | None) -> int:
    """The result's columns, where B has `n`."""
    name = activation_name(activation)
    if name not in GATED:
        return n
    if n % 2:
        raise ValueError(f"b has {n} columns; {name} halves them, so expected an even count")
    return n // 2


def check_activations(argument: str, a: Tensor) -> None:
    if a["element_type"] not in ("f16", "bf16"):
        raise TypeError(
            f"{argument} holds {a['element_type']}; expected f16 or bf16 beside quantised weights"
        )


def read_auxiliary(operands: Operands, keyword: str, given: Any, index: str = "") -> Tensor:
    return (operands.write if keyword == "aux" else operands.read)(keyword + index, given)


def check_shapes(tensors: dict[str, Any], shape: tuple[int, ...], n: int) -> None:
    """Those that must cover the result's `shape`, or the sums, which have `n` columns."""
    for keyword, wanted in ("residual", shape), ("aux", (*shape[:-1], n)):
        if keyword in tensors and tuple(tensors[keyword]["shape"]) != wanted:
            raise ValueError(
                f"{keyword} has shape {tuple(tensors[keyword]['shape'])}; expected {wanted}"
            )


class Product:
    """`activation(alpha * a @ b + beta * out + bias) + residual`, with any scales.

    The engine reads `tensors`, `packing`, `alpha`, `beta`, `activation` and `options`. The other
    attributes serve to fill `tensors`.
    """

    __slots__ = (
        "_default_type",
        "_is_microscaled",
        "_is_scaled",
        "_out_type",
        "activation",
        "alpha",
        "auxiliaries",
        "beta",
        "options",
        "packing",
        "tensors",
        "weights",
    )

    def __init__(
        self,
        options: Options,
        activation: str | None = None,
        alpha: float = 1.0,
        beta: float = 0.0,
        out_dtype: object = None,
    ) -> None:
        self.options = options
        # The framework's own tensors for all but A, B, the result and the offsets, by keyword.
        self.auxiliaries: dict[str, Any] = {}
        # Every operand by its keyword, once it has been read.
        self.tensors: dict[str, Tensor | list[Tensor] | float] = {}
        # If B is quantised, its weights, or those of each member of a list.
        self.weights: tuple[Weights, ...] = ()
        self.packing: Packing | None = None
        self.alpha = alpha if type(alpha) is float else real("alpha", alpha)
        self.beta = beta if type(beta) is float else real("beta", beta)
        if activation is not None and type(activation) is not str:
            text("activation", activation, "gelu")
        self.activation = activation
        self._out_type = None if out_dtype is None else parse_dtype("out_dtype", out_dtype)
        self._default_type: str | None = None
        self._is_scaled = self._is_microscaled = False

    def add(self, auxiliaries: dict[str, Any]) -> None:
        """Adds those that are not None. A scale that is a number joins alpha."""
        for keyword, given in auxiliaries.items():
            if given is None:
                continue
            is_scale = keyword in ("scale_a", "scale_b")
            self._is_scaled |= is_scale
            is_microscale = keyword in ("microscale_a", "microscale_b")
            self._is_microscaled |= is_microscale
            if not _is_number(type(given)):
                self.auxiliaries[keyword] = given
            elif is_scale:
                self.alpha *= float(given)
            else:
                sizes = (
                    "with a scale for each block" if is_microscale else "which may have one element"
                )
                raise TypeError(f"{keyword} is a number; expected a tensor, {sizes}")

    def default_result(self, element_type: str) -> None:
        """Gives a new result this type, unless the caller has asked for one."""
        self._default_type = element_type

    def read_weights(self, a: Tensor) -> Tensor:
        """Puts the operands of a quantised B into `tensors`, and returns B itself."""
        check_activations("a", a)
        (weights,) = self.weights
        self.packing = weights.packing
        self.tensors |= weights.tensors
        if activation_name(self.activation) == "swiglu_oai":
            self.tensors |= alternating_parameters(weights)
        return weights.tensors["b"]

    def result(
        self,
        operands: Operands,
        argument: str,
        out: Any,
        shape: tuple[int, ...],
        a: Tensor,
        b: Tensor,
    ) -> tuple[Tensor, Any]:
        """The result of `a` by `b`, and the framework's tensor for it: `out`, or a new one."""
        accumulator, asked = self.options.accumulator, self._out_type
        a_type, b_type = a["element_type"], b["element_type"]
        if self._is_microscaled:
            # The engine checks the codes' own types beside their scales.
            a_type = b_type = "bf16"
        if out is None:
            if self.beta != 0:
                raise ValueError(f"beta is {self.beta}, but there is no out for it to scale")
            asked = asked or self._default_type
            out_type = _result_type(a_type, b_type, accumulator, asked)
            if self._is_scaled and out_type == "s32" and not asked:
                out_type = "bf16"
            out, address = operands.allocate(shape, out_type)
            return {
                "address": address,
                "element_type": out_type,
                "shape": shape,
                "strides": (),
            }, out
        result = operands.write(argument, out)
        if result["shape"] != shape:
            raise ValueError(
                f"{argument} has shape {tuple(result['shape'])}; "
                f"expected {shape}, that of the result"
            )
        if asked and asked != result["element_type"]:
            raise ValueError(
                f"out_dtype is {asked}, but {argument} holds {result['element_type']}; "
                "leave out_dtype out"
            )
        _result_type(a_type, b_type, accumulator, result["element_type"])
        return result, out

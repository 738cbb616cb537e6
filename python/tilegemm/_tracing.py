"""Lets `torch.compile` and `torch.export` take a product, without importing PyTorch."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def traceable(function: _Function) -> _Function:
    """For a function whose arguments are all among those of the operator `_product`."""
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(function.__kwdefaults__ or {})
    names = frozenset((*positional, *defaults))

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is None or not torch.compiler.is_compiling():
            return function(*arguments, **keywords)
        given = defaults | dict(zip(positional, arguments, strict=False)) | keywords
        # Real tensors may be multiplied while an export runs.
        kind = (
            torch.Tensor if torch.compiler.is_dynamo_compiling() else torch._subclasses.FakeTensor
        )
        is_valid = len(arguments) <= len(positional) and all(name in names for name in keywords)
        if not (is_valid and isinstance(given.get("a"), kind) and "b" in given):
            return function(*arguments, **keywords)
        from tilegemm._torch_product import trace

        return trace(given)

    return cast(_Function, call)

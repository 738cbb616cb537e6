"""Serves PyTorch's own products from the native module."""

import collections
import threading
import warnings
from dataclasses import dataclass
from typing import Any

import torch

from tilegemm import _native, _torch_ops
from tilegemm._options import Emulation, Options, Path, kernel_options
from tilegemm._plan import plan

# The stable ABI cannot carry their alpha and beta. Each has the product that it adds to.
_ADDING = {"addmm": "mm", "baddbmm": "bmm"}

_lock = threading.Lock()
# Those in force, of which the last decides the options.
_scopes: list["Enabled"] = []
_libraries: list[Any] = []
# The native module keeps each object that it is given, so equal options share one.
_interned: dict[str, Options] = {}


@dataclass(frozen=True)
class Report:
    """The number of calls, by the operator's name."""

    served: dict[str, int]
    # Those that went to PyTorch's own kernel, by the operator's name and the reason.
    declined: dict[tuple[str, str], int]

    def __str__(self) -> str:
        rows = [(name, count, "served") for name, count in self.served.items()]
        rows += [(name, n, f"left to PyTorch: {why}") for (name, why), n in self.declined.items()]
        lines = (f"{name:<12}{count:>10}  {outcome}" for name, count, outcome in sorted(rows))
        return "\n".join(lines) or "no products were called"


class Enabled:
    """What `enable` returns. As a context manager, it undoes that call when the block ends."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._start = _count_calls()
        self._end: collections.Counter[tuple[str, str]] | None = None

    def report(self) -> Report:
        """The products of all threads, from the call of `enable` until it was undone."""
        return _report_of((_count_calls() if self._end is None else self._end) - self._start)

    def disable(self) -> None:
        """Undoes this call of `enable`. Any other stays in force."""
        with _lock:
            if self in _scopes:
                _scopes.remove(self)
                self._end = _count_calls()
                _apply()

    def __enter__(self) -> "Enabled":
        return self

    def __exit__(self, *exception: object) -> None:
        self.disable()


def enable(
    *,
    batch_invariant: bool = False,
    tuning: Path | None = None,
    target: str | None = None,
    sm_count: int | None = None,
) -> Enabled:
    """Sends PyTorch's own products on CUDA to tilegemm, in all threads, from now on.

    They are `mm`, `addmm`, `bmm`, `baddbmm`, `_scaled_mm`, `_int_mm` and `_grouped_mm`. A call
    that no kernel takes goes to PyTorch's own. The keywords are those of `tilegemm.matmul`.
    """
    keywords = {
        "batch_invariant": batch_invariant,
        "tuning": tuning,
        "target": target,
        "sm_count": sm_count,
    }
    scope = Enabled(checked_options(keywords))
    with _lock:
        _scopes.append(scope)
        try:
            _apply()
        except BaseException:
            _scopes.pop()
            _apply()
            raise
    return scope


def disable() -> None:
    """Undoes every call of `enable`."""
    for scope in _scopes[::-1]:
        scope.disable()


def report() -> Report:
    """What has been served since the process started, what has not, and why."""
    return _report_of(_count_calls())


def is_enabled() -> bool:
    return bool(_scopes)


def checked_options(keywords: dict[str, Any]) -> Options:
    """A fault in them would otherwise only send each product to PyTorch."""
    emulation = Emulation() if _torch_ops.device_type == "cpu" else None
    options = kernel_options(**keywords, emulation=emulation)
    if any(keywords.values()):
        plan(8, 8, 8, dtype="f16", tuning=keywords.get("tuning"), target=keywords.get("target"))
    return _interned.setdefault(repr(options), options)


def _count_calls() -> collections.Counter[tuple[str, str]]:
    return collections.Counter({(name, why): n for name, why, n in _native.torch_calls()})


def _report_of(calls: collections.Counter[tuple[str, str]]) -> Report:
    served = {name: count for (name, why), count in calls.items() if not why}
    return Report(served, {call: count for call, count in calls.items() if call[1]})


def _apply() -> None:
    _torch_ops.is_batch_invariant = bool(_scopes) and _scopes[-1]._options.is_batch_invariant
    if not _scopes:
        _native.torch_disable()
        while _libraries:
            _libraries.pop()._destroy()
        return
    _native.torch_configure(_scopes[-1]._options)
    if not _libraries:
        # PyTorch warns once of a replaced kernel, and only in Python can that be filtered.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            _register_adding_kernels(_torch_ops.device_type.upper())
        _native.torch_enable()


def _register_adding_kernels(key: str) -> None:
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    for name, product in _ADDING.items():
        for overload in name, f"{name}_", f"{name}.out", f"{name}.dtype":
            if torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{overload}", key):
                stock = torch.library.get_kernel(f"aten::{overload}", key).call_boxed
                kernel = _native.torch_add_kernel(product, overload.endswith("_"), stock)
                library.impl(overload, kernel, key, with_keyset=True, allow_override=True)

"""What would serve a call to `matmul`, without launching it. For the benchmark and the tests."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tilegemm import _native
from tilegemm._describe import describe_any, operands_of
from tilegemm._groups import launches_of
from tilegemm._options import Emulation, kernel_options
from tilegemm._product import Product
from tilegemm._unwrap import unwrap


@dataclass
class _Unattached:
    """A GPU without a framework, which another process can use too."""

    device: int
    stream: int = 0

    def borrow_scratch(self, size: int, capture: int) -> int:
        return 0

    def empty_cache(self) -> None:
        pass


class Inspector:
    """Takes the arguments of `matmul` or `grouped_matmul`. The tensors must outlive it."""

    def __init__(
        self,
        a: Any,
        b: Any,
        offsets: Any = None,
        *,
        out: Any,
        acc_dtype: object = None,
        tf32: bool = False,
        target: str | None = None,
        sm_count: int | None = None,
        config: str | None = None,
        fast_accum: bool = False,
        emulate: bool = False,
        alpha: float = 1.0,
        beta: float = 0.0,
        activation: str | None = None,
        **auxiliaries: Any,
    ) -> None:
        emulation = Emulation() if emulate else None
        options = kernel_options(
            tf32, acc_dtype, target, sm_count, config, None, fast_accum, emulation
        )
        product = Product(options, activation, alpha, beta)
        product.add(auxiliaries)
        a, b = unwrap(product, a, b, offsets)
        tensors = {"a": a, "b": b, "offsets": offsets, "out": out}
        self._operands = operands_of(tensors | product.auxiliaries, emulate)
        describe_any(product, self._operands, a, b, offsets, out)
        self._held = tensors, product.auxiliaries
        product = launches_of(product)[0]
        # These have been read, and a loader must not pickle their elements.
        product.auxiliaries, product.weights = {}, ()
        self._call = product, _Unattached(self._operands.device)

    def candidates(self) -> dict[str, float]:
        """Every legal config with its predicted microseconds, the fastest first."""
        return dict(_native.rank_candidates(*self._call))

    def pick(self) -> str:
        """The config that runs. It need not be the fastest: many shapes share one kernel."""
        return _native.choose_config(*self._call)

    def loader(self) -> Callable[[], object]:
        """Compiles and loads the kernel. It can be pickled, and run in another process."""
        return functools.partial(_native.workspace_bytes, *self._call)

    def choice_microseconds(self) -> float:
        """The engine's mean time to find a kernel, over every M up to this call's."""
        return _native.time_choice(*self._call)

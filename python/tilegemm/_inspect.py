"""What would serve a call to `matmul`, without launching it. For the benchmark and the tests."""

import functools
from collections.abc import Callable
from typing import Any

from tilegemm import _native
from tilegemm._matmul import describe_call, operands_of
from tilegemm._options import kernel_options


class Inspector:
    """Takes the arguments of `matmul`. The tensors must outlive it."""

    def __init__(
        self,
        a: Any,
        b: Any,
        *,
        out: Any,
        acc_dtype: object = None,
        tf32: bool = False,
        target: str | None = None,
        sm_count: int | None = None,
        config: str | None = None,
        emulate: bool = False,
    ) -> None:
        options = kernel_options(tf32, acc_dtype, target, sm_count, config, None)
        self._operands = operands_of(a, b, out, None, emulate)
        matrices, _ = describe_call(self._operands, a, b, out, None, options[1])
        emulation = (0, _native.DEFAULT_EMULATION_LIMIT) if emulate else None
        self._call = matrices, options, self._operands.device, emulation

    def candidates(self) -> dict[str, float]:
        """Every legal config with its predicted microseconds, the fastest first."""
        return dict(_native.rank_candidates(*self._call))

    def pick(self) -> str:
        """The config that runs. It need not be the fastest: a range of M shares one kernel."""
        return _native.choose_config(*self._call)

    def loader(self) -> Callable[[], object]:
        """Compiles and loads the kernel. It can be pickled, and run in another process."""
        matrices, options, device, emulation = self._call
        a, b, c = ((at, kind, (*sizes,), (*strides,)) for at, kind, sizes, strides in matrices)
        return functools.partial(_native.workspace_bytes, (a, b, c), options, device, emulation)

    def choice_microseconds(self) -> float:
        """The engine's mean time to find a kernel, over every M up to this call's."""
        return _native.time_choice(*self._call)

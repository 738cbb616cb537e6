"""Checks the keywords that choose a kernel, and puts them in the compiler's form."""

import numbers
import operator
import os
import sys
from dataclasses import dataclass
from typing import SupportsIndex

from tilegemm import _native
from tilegemm._types import describe_class, parse_dtype

Path = str | os.PathLike[str]

MAX_INT32 = 2**31 - 1
# To the planner it is one more pin.
_BATCH_INVARIANT = ",batch_invariant=1"


@dataclass(slots=True)
class Emulation:
    seed: int = 0
    limit: int = _native.DEFAULT_EMULATION_LIMIT


@dataclass(slots=True)
class Options:
    """How a kernel is chosen, and where it runs. None or an empty string means the default."""

    tf32: bool = False
    fast_accum: bool = False
    accumulator: str | None = None
    target: str = ""
    sm_count: int | None = None
    config: str = ""
    tuning: str = ""
    emulation: Emulation | None = None

    @property
    def is_batch_invariant(self) -> bool:
        return self.config.endswith(_BATCH_INVARIANT)


_DEFAULT_OPTIONS = Options()


def kernel_options(
    tf32: bool = False,
    acc_dtype: object = None,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
    fast_accum: bool = False,
    emulation: Emulation | None = None,
    batch_invariant: bool = False,
) -> Options:
    is_unpinned = target is config is None and sm_count is None and tuning is None
    if (
        is_unpinned
        and acc_dtype is emulation is None
        and tf32 is fast_accum is batch_invariant is False
    ):
        return _DEFAULT_OPTIONS
    for name, flag in (
        ("tf32", tf32),
        ("fast_accum", fast_accum),
        ("batch_invariant", batch_invariant),
    ):
        if flag not in (False, True):
            raise TypeError(f"{name} is {flag!r}; expected True or False")
    pins = "" if config is None else text("config", config, "tile=128x128x64,stages=3")
    return Options(
        tf32=tf32,
        fast_accum=fast_accum,
        accumulator=None if acc_dtype is None else parse_dtype("acc_dtype", acc_dtype),
        target="" if target is None else text("target", target, "sm_80"),
        sm_count=None if sm_count is None else integer("sm_count", sm_count, 1, MAX_INT32),
        config=pins + _BATCH_INVARIANT if batch_invariant else pins,
        tuning="" if tuning is None else file_path("tuning", tuning),
        emulation=emulation,
    )


def emulation_options(seed: int, limit: int | None, workspace: object = None) -> Emulation:
    if workspace is not None:
        raise ValueError("workspace is given, but emulate=True supplies its own; leave it out")
    emulation = Emulation(seed=integer("emulate_seed", seed, 0, sys.maxsize))
    if limit is not None:
        emulation.limit = integer("emulate_limit", limit, 0, sys.maxsize)
    return emulation


def text(argument: str, value: object, example: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} is {value!r}; expected a string such as {example!r}")
    return value


def integer(argument: str, value: object, lowest: int, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{argument} is {value!r}; expected an integer")
    number = operator.index(value)
    if not lowest <= number <= highest:
        raise ValueError(f"{argument} is {number}; expected {lowest} to {highest}")
    return number


def real(argument: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{argument} is {describe_class(value)}; expected a number")
    return float(value)


def file_path(argument: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{argument} is {value!r}; expected the path of a file")
    return os.fsdecode(value)

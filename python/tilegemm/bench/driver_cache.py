"""The driver compiles one kernel at a time in each process, but all processes share its cache."""

import contextlib
import functools
import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

# Fewer kernels take less time than starting the processes.
_FEW = 16


@functools.cache
def _pool() -> ProcessPoolExecutor:
    workers = min(len(os.sched_getaffinity(0)), 16)
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


def _load(loader: Callable[[], object]) -> None:
    # The benchmark meets the same error when it loads the kernel itself.
    with contextlib.suppress(ValueError, RuntimeError):
        loader()


def fill_driver_cache(loaders: Sequence[Callable[[], object]]) -> None:
    if len(loaders) > _FEW:
        list(_pool().map(_load, loaders))

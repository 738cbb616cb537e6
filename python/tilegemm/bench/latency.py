"""What a call costs the host: the first time, once warm, and as M changes."""

import functools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

import tilegemm
from tilegemm import _native
from tilegemm.bench.cases import Case
from tilegemm.bench.report import CsvReport
from tilegemm.bench.workload import Memory, Workload

# Each needs a kernel of its own.
_NEW_PROBLEMS = (
    Case("latency", "bf16", "nt", 4096, 4096, 4096),
    Case("latency", "bf16", "nn", 4096, 4096, 4096),
    Case("latency", "bf16", "nt", 16, 4096, 4096),
    Case("latency", "e4m3", "nt", 1024, 4096, 4096),
    Case("latency", "bf16", "nt", 4095, 4095, 4095),
    Case("latency", "bf16", "nt", 4096, 4096, 4096, target="sm_80"),
)
_WARM_CALL = Case("latency", "bf16", "nt", 64, 64, 64)
_DYNAMIC_M = Case("latency", "f16", "nt", 8192, 4096, 4096)
_RANDOM = Case("latency", "bf16", "nt", 16384, 16384, 16384)
_RANDOM_SHAPES = 1000
# Llama-8B's attention, MLP and head. Layers of one shape need the same kernels.
_WARM_UP = """
import time, torch, tilegemm.torch
shapes = (4096, 4096), (4096, 1024), (4096, 14336), (14336, 4096), (4096, 128256)
layers = [torch.nn.Linear(*own, False, "cuda", torch.bfloat16) for own in shapes]
torch.cuda.synchronize()
started = time.perf_counter()
tilegemm.torch.warmup(torch.nn.ModuleList(layers), 8192)
print(time.perf_counter() - started)
"""


def report_latency(report: CsvReport) -> None:
    def show(case: Case, figure: str, value: float, unit: str) -> None:
        print(f"{case!s:38} {figure:34} {value:8.3g} {unit}", flush=True)
        report.add(case, figure=figure, value=value, unit=unit)

    memory = Memory([*_NEW_PROBLEMS, _WARM_CALL, _DYNAMIC_M])
    torch.cuda.synchronize()
    for case in _NEW_PROBLEMS:
        workload = Workload(case, memory)
        started = time.perf_counter()
        workload.prepare(None)
        show(case, "new problem to loaded kernel", time.perf_counter() - started, "s")

    workload = Workload(_WARM_CALL, memory)
    a, b = workload.operands()
    for name, multiply in ("tilegemm.matmul", tilegemm.matmul), ("torch.mm", torch.mm):
        for suffix, out in ("", None), (" with out", workload.out):
            microseconds = _host_us(functools.partial(multiply, a, b, out=out))
            show(_WARM_CALL, f"warm {name}{suffix}", microseconds, "us")

    workload = Workload(_DYNAMIC_M, memory)
    kernels = _kernels_for_every_m(workload)
    show(_DYNAMIC_M, f"compiled for M from 1 to {_DYNAMIC_M.m}", kernels, "kernels")
    choice_us = statistics.median(workload.inspect(None).choice_microseconds() for _ in range(9))
    show(_DYNAMIC_M, "warm choice of a kernel for M", choice_us, "us")

    kernels, new_shape_us = _share_among_random_shapes()
    show(_RANDOM, f"compiled for {_RANDOM_SHAPES} random shapes", kernels, "kernels")
    show(_RANDOM, "new shape that compiles nothing", new_shape_us, "us")
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"TILEGEMM_CACHE_DIR": cache, "TILEGEMM_CACHE_MIB": ""}
        for state in "cold", "warm":
            seconds = subprocess.check_output([sys.executable, "-c", _WARM_UP], env=environment)
            show(_DYNAMIC_M, f"{state} warm-up of Llama-8B", float(seconds), "s")


def _share_among_random_shapes() -> tuple[int, float]:
    rng, most = random.Random(0), _RANDOM.m
    x, w, y = (torch.zeros(most * most, dtype=torch.bfloat16, device="cuda") for _ in range(3))
    calls = []
    for _ in range(_RANDOM_SHAPES):
        m, n, k = (round(most ** rng.random()) for _ in range(3))
        a, b, out = x[: m * k].view(m, k), w[: n * k].view(n, k).t(), y[: m * n].view(m, n)
        calls.append(functools.partial(tilegemm.matmul, a, b, out=out))
    before = _native.compiled_kernels()
    _native.compile_ahead(lambda: [call() for call in calls])
    times = []
    for call in calls:
        torch.cuda.synchronize()
        started = time.perf_counter()
        call()
        times.append((time.perf_counter() - started) * 1e6)
    return _native.compiled_kernels() - before, statistics.median(times)


def _host_us(call: Callable[[], object]) -> float:
    calls = 500  # Too few to fill the stream's queue, which would make the host wait.
    times = []
    for _ in range(9):
        torch.cuda.synchronize()
        started = time.perf_counter()
        for _ in range(calls):
            call()
        times.append((time.perf_counter() - started) * 1e6 / calls)
    return statistics.median(times)


def _kernels_for_every_m(workload: Workload) -> int:
    a, b = workload.operands()

    def prepare(m: int) -> None:
        tilegemm.workspace_bytes(a[:m], b, out=workload.out[:m])

    before = _native.compiled_kernels()
    with ThreadPoolExecutor() as pool:  # Compiles most of them side by side.
        list(pool.map(prepare, (2**power for power in range(workload.case.m.bit_length()))))
    for m in range(1, workload.case.m + 1):
        prepare(m)
    return _native.compiled_kernels() - before

"""The problems that the benchmark times."""

import csv
import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any, NamedTuple


class InputType(NamedTuple):
    storage: str
    result: str
    # Peak operations a second on Hopper, over those of f16.
    rate: float
    # The error allowed in a sum, over the size of a typical sum.
    tolerance: float


INPUT_TYPES = {
    "f16": InputType("f16", "f16", 1, 2e-3),
    "bf16": InputType("bf16", "bf16", 1, 2e-3),
    "f32": InputType("f32", "f32", 1 / 12, 2e-4),
    "tf32": InputType("f32", "f32", 1 / 2, 5e-3),
    "f64": InputType("f64", "f64", 1 / 12, 1e-12),
    "e4m3": InputType("e4m3", "bf16", 2, 1e-2),
    "e5m2": InputType("e5m2", "bf16", 2, 1e-2),
    "s8": InputType("s8", "s32", 2, 0),
    "u8": InputType("u8", "s32", 2, 0),
}
BYTES = {"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "e4m3": 1, "e5m2": 1, "s8": 1, "u8": 1, "s32": 4}
LAYOUTS = ("nn", "nt", "tn", "tt")
# The bits that a weight takes in each kind of quantised B, with its share of scales and zeros.
WEIGHT_BITS = {
    "int4": 4 + 16 / 128,
    "int4_zeros": 4 + 24 / 128,
    "mxfp4": 4 + 8 / 32,
    "nvfp4": 4 + 8 / 16,
    "int8": 8,
    "fp8": 8,
    "fp8_blocks": 8 + 16 / 128,
    "e4m3": 8,
}
GROUP_SIZE = 128

# The suites of blocks.py.
BLOCK_SUITES = ("mlp", "moe", "moe_train", "mxfp4_moe")
# Those of layers.py, and then those.
LAYER_SUITES = (
    "grouped",
    "list",
    "attention",
    "tiny",
    "fused",
    "swiglu",
    "fp8",
    "fast_accum",
    "blocks",
    "mxfp4_experts",
    *BLOCK_SUITES,
)
_TRAINED = "vit", "lora", "llama", "lengths"
# Those of the suite `models`.
WORKLOADS = (
    *(f"{mode}_{model}" for mode in ("eager", "compiled") for model in _TRAINED),
    "eager_mixture",
    *(f"decode_{model}_{batch}" for model in ("llama8b", "qwen3", "mixture") for batch in (1, 32)),
    "decode_llama8b_int4",
    "prefill_llama8b",
)

# N and K of the projections into and out of attention, and into and out of the MLP. DeepSeek-V3's
# first two are those of its latent attention, and its last two those of one expert.
_MODEL_WEIGHTS = {
    "llama70b": ((10240, 8192), (8192, 8192), (57344, 8192), (8192, 28672)),
    "qwen3": ((10240, 5120), (5120, 8192), (51200, 5120), (5120, 25600)),
    "deepseek": ((24576, 1536), (7168, 16384), (4096, 7168), (7168, 2048)),
}
_ODD_ROWS = (7, 43, 171, 601, 1777)

_LLAMA_WEIGHTS = ((4096, 4096), (28672, 4096), (4096, 14336), (8192, 8192))
# From the models above, gpt-oss, a quarter of Qwen2 72B's MLP, and DeepSeek-V2-Lite.
_OTHER_WEIGHTS = (
    *((10240, 8192), (5120, 25600), (7168, 2048)),
    *((5760, 2880), (2880, 4096)),
    *((7392, 8192), (8192, 7392)),
    *((10944, 2048), (2048, 10944)),
)
_ALL_ROWS = (1, 8, 16, 32, 64, 128, 256, 1024, 4096)
_SOME_ROWS = (1, 16, 64, 256, 4096)
# For each suite, its N and K, and the values of M for each kind of weights.
_QUANTIZED_SUITES: dict[str, tuple[Sequence[tuple[int, int]], dict[str, Sequence[int]]]] = {
    "int4": (_LLAMA_WEIGHTS, {"int4": _ALL_ROWS}),
    "fp4": (_LLAMA_WEIGHTS, {"mxfp4": _ALL_ROWS, "nvfp4": _ALL_ROWS}),
    "8bit": (
        _LLAMA_WEIGHTS,
        {"int8": _ALL_ROWS, "fp8": _SOME_ROWS, "fp8_blocks": _SOME_ROWS, "e4m3": _SOME_ROWS},
    ),
    "other_weights": (
        _OTHER_WEIGHTS,
        {"int4": (1, 7, 43, 171, 1777), "mxfp4": (7, 171), "int8": (7, 171)},
    ),
}

SWEEP_SIZES = range(4080, 4113)
# Each line of the sweep: the size that varies, and M where that is not it.
SWEEP_LINES = (*((size, m) for size in "nk" for m in (1, 16, 4096)), ("m", 4096))
_WIDEST_ACCESS_BYTES = 16


@dataclass(frozen=True)
class Case:
    suite: str
    dtype: str
    layout: str
    m: int
    n: int
    k: int
    target: str | None = None
    sm_count: int | None = None
    # One of WEIGHT_BITS, if B is quantised. `dtype` is then that of A and the result.
    weights: str | None = None

    def __str__(self) -> str:
        shape = f"{self.m}x{self.n}x{self.k}"
        words = [self.suite, self.dtype, self.weights or self.layout, shape, self.target]
        return " ".join(filter(None, [*words, f"{self.sm_count} SMs" if self.sm_count else None]))

    @property
    def type(self) -> InputType:
        return INPUT_TYPES[self.dtype]

    @property
    def keywords(self) -> dict[str, Any]:
        """What `tilegemm.matmul` needs beside the tensors."""
        return {"tf32": self.dtype == "tf32", "target": self.target, "sm_count": self.sm_count}

    def aligned(self, sizes: str) -> "Case":
        """With each of `sizes`, such as "nk", rounded up to a multiple of 16 bytes."""
        unit = _WIDEST_ACCESS_BYTES // BYTES[self.type.storage]
        return replace(self, **{size: -(-getattr(self, size) // unit) * unit for size in sizes})

    def padded(self) -> "Case":
        """The least case around this one in which every row or column is aligned."""
        along_a = "k" if self.layout[0] == "n" else "m"
        along_b = "n" if self.layout[1] == "n" else "k"
        return self.aligned(along_a + along_b + "n")

    def floor_us(self, peak_tflops: float, gigabytes_per_second: float) -> float:
        """The time of the arithmetic, of the memory traffic or of a launch, whichever is most."""
        arithmetic = 2 * self.m * self.n * self.k / (peak_tflops * self.type.rate * 1e6)
        a_bytes = BYTES[self.type.storage]
        b_bytes = WEIGHT_BITS[self.weights] / 8 if self.weights else a_bytes
        inputs = (self.m * a_bytes + self.n * b_bytes) * self.k
        result = self.m * self.n * BYTES[self.type.result]
        return max(arithmetic, (inputs + result) / (gigabytes_per_second * 1e3), 1.0)


def parse_shape(text: str) -> tuple[int, int, int]:
    """Takes 256x4096x4096, and the same with X, a times sign, *, a comma or a space between."""
    sizes = re.split(r"\s*[x\N{MULTIPLICATION SIGN}*,]\s*|\s+", text.strip("()[] \t\r\n").lower())
    if len(sizes) != 3 or not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise ValueError(f"'{text}' is not MxNxK with each size above zero, such as 256x4096x4096")
    m, n, k = map(int, sizes)
    return m, n, k


def load_suites() -> dict[str, list[Case]]:
    suites: dict[str, list[Case]] = {}
    table = resources.files("tilegemm.bench").joinpath("shapes.csv").read_text()
    for row in csv.DictReader(table.splitlines()):
        m, n, k = (int(row[size]) for size in "mnk")
        case = Case(row["suite"], row["dtype"], row["layout"], m, n, k, row["target"] or None)
        suites.setdefault(case.suite, []).append(case)
    sweep = (case for line in SWEEP_LINES for case in sweep_line(*line))
    suites["sweep"] = list(dict.fromkeys(sweep))
    suites["random"] = _random_suite()
    for model, weights in _MODEL_WEIGHTS.items():
        suites[model] = [Case(model, "bf16", "nt", m, *nk) for nk in weights for m in _ODD_ROWS]
    for suite, (shapes, rows) in _QUANTIZED_SUITES.items():
        suites[suite] = [
            Case(suite, "bf16", "nt", m, *nk, weights=kind)
            for nk in shapes
            for kind in rows
            for m in rows[kind]
        ]
    return suites


def sweep_line(size: str, m: int) -> list[Case]:
    centre = {"m": m, "n": 4096, "k": 4096}
    shapes = (centre | {size: value} for value in SWEEP_SIZES)
    return [Case("sweep", "bf16", "nt", shape["m"], shape["n"], shape["k"]) for shape in shapes]


def _log_uniform(rng: random.Random, least: int, most: int, unit: int = 1) -> int:
    return unit * round(math.exp(rng.uniform(math.log(least), math.log(most))) / unit)


def _random_suite() -> list[Case]:
    rng = random.Random(0)

    def size() -> int:
        return _log_uniform(rng, 1, 8192)

    return [Case("random", "bf16", rng.choice(LAYOUTS), size(), size(), size()) for _ in range(200)]


def sample_unaligned_cases(count: int, seed: int, layouts: Sequence[str]) -> list[Case]:
    """Each size is odd or else fully aligned, so that one kernel still serves many shapes."""
    rng = random.Random(f"unaligned {seed}")

    def size() -> int:
        drawn = _log_uniform(rng, 1, 8192)
        return drawn | 1 if rng.random() < 0.8 else drawn + -drawn % 8

    shapes = ((size(), size(), size()) for _ in range(count))
    return [Case("unaligned", "bf16", rng.choice(layouts), *shape) for shape in shapes]


def sample_cases(
    count: int, seed: int, dtypes: Sequence[str], layouts: Sequence[str]
) -> list[Case]:
    """Shapes for the cost model. They are aligned, so that one kernel serves many of them."""
    rng = random.Random(seed)
    cases: list[Case] = []
    while len(cases) < count:
        dtype, layout = rng.choice(dtypes), rng.choice(layouts)
        m = _log_uniform(rng, 2, 8192) if layout[0] == "n" else _log_uniform(rng, 16, 8192, 16)
        n, k = (_log_uniform(rng, 64, 16384, 16) for _ in range(2))
        if m * n * k <= 2**37:  # Larger ones would take most of the time, and teach little.
            cases.append(Case("sample", dtype, layout, m, n, k))
    return cases

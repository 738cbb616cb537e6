"""Explains and tunes a call, by making it without launching its product."""

import functools
import json
import os
from collections.abc import Callable
from typing import Any

from tilegemm import _native
from tilegemm._groups import is_list
from tilegemm._matmul import grouped_matmul, matmul
from tilegemm._options import MAX_INT32, Path, file_path, integer
from tilegemm._types import INDICES, is_a


class Explanation(dict[str, Any]):
    """A plan with the keys of `plan`. It prints as a table of the candidates."""

    table: str

    def __str__(self) -> str:
        return self.table


def explain(a: Any, b: Any, offsets: Any = None, **keywords: Any) -> Explanation:
    """The plan that `matmul` or `grouped_matmul` runs for these arguments, with its reasons.

    It launches nothing and writes nothing. Arrays in host memory imply `emulate=True`.
    """
    keywords.setdefault("emulate", _is_on_host(a))
    described, table = _native.explain(_call(a, b, offsets, keywords))
    explanation = Explanation(json.loads(described))
    explanation.table = table
    return explanation


def tune(
    a: Any,
    b: Any,
    offsets: Any = None,
    *,
    tuning: Path,
    count: int = _native.USUAL_TUNED_CANDIDATES,
    **keywords: Any,
) -> dict[str, Any]:
    """Times the best candidates for a call of `matmul` or `grouped_matmul`, and stores the fastest.

    They run on copies of the tensors, so `out` keeps its values.

    Args:
        tuning: The file to add to, which need not exist. Pass it to later calls.
        count: How many of the planner's best to time, beside the kernel that runs untuned.

    Returns:
        The fastest's "config", "predicted_us" and "measured_us", and under "candidates" those
        three for each that was timed.
    """
    if keywords.get("emulate") or _is_on_host(a):
        raise ValueError("tune times kernels, which the emulator cannot; pass tensors on a GPU")
    path = os.fsencode(file_path("tuning", tuning))
    count = integer("count", count, 1, MAX_INT32)
    timed: list[dict[str, Any]] = [
        {"config": config, "predicted_us": predicted, "measured_us": measured}
        for config, predicted, measured in _native.tune(_call(a, b, offsets, keywords), path, count)
        if measured is not None
    ]
    return min(timed, key=lambda trial: trial["measured_us"]) | {"candidates": timed}


def _is_on_host(a: Any) -> bool:
    first = a[0] if is_list(a) and a else a
    return is_a("numpy", "ndarray", first) or (is_a("torch", "Tensor", first) and first.is_cpu)


def _call(a: Any, b: Any, offsets: Any, keywords: dict[str, Any]) -> Callable[[], Any]:
    if offsets is not None or is_list(a) or keywords.keys() & INDICES:
        return functools.partial(grouped_matmul, a, b, offsets, **keywords)
    return functools.partial(matmul, a, b, **keywords)

"""What the planner makes of a problem."""

import json
from typing import Any

from tilegemm import _native
from tilegemm._options import Path, integer, kernel_options, text
from tilegemm._types import parse_dtype


def plan(
    m: int,
    n: int,
    k: int,
    *,
    dtype: object,
    layout: str = "nn",
    b_dtype: object = None,
    out_dtype: object = None,
    acc_dtype: object = None,
    fast_accum: bool = False,
    batch_invariant: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
) -> dict[str, Any]:
    """The plan for a dense M x N x K product, as `gemm-compile --emit plan` prints it.

    It compiles nothing and needs no GPU. The other keywords are those of `matmul`.

    Args:
        dtype: The inputs' type: a name such as "bf16" or "tf32", or a framework's dtype.
        layout: A letter for A, then one for B: "n" is row-major, "t" is stored transposed.
        b_dtype: The type of B, where it differs from that of A.
    """
    m = integer("m", m, 0, _native.MAX_EXTENT)
    n = integer("n", n, 0, _native.MAX_EXTENT)
    k = integer("k", k, 0, _native.MAX_EXTENT)
    options = kernel_options(
        False, acc_dtype, target, sm_count, config, tuning, fast_accum, None, batch_invariant
    )
    a_type = parse_dtype("dtype", dtype)
    b_type = a_type if b_dtype is None else parse_dtype("b_dtype", b_dtype)
    asked = None if out_dtype is None else parse_dtype("out_dtype", out_dtype)
    described = _native.plan(
        m=m,
        n=n,
        k=k,
        a_type=a_type,
        b_type=b_type,
        out_type=_native.result_type(a_type, b_type, options.accumulator, asked),
        layout=text("layout", layout, "nt"),
        options=options,
    )
    report: dict[str, Any] = json.loads(described)
    return report

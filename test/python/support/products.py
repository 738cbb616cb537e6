"""A product to run on a backend, and its check against NumPy."""

from dataclasses import dataclass, replace

import numpy as np

from support.matrices import DENSE, DTYPES, FP8, INTEGERS, Matrix, View, small_integers
from tilegemm._inspect import Inspector


@dataclass(frozen=True)
class Product:
    shape: tuple[int, int, int]
    target: str
    dtype: str = "f16"
    b_dtype: str | None = None
    acc_dtype: str | None = None
    out_dtype: str | None = None
    a: View = DENSE
    b: View = DENSE
    out: View = DENSE
    config: str | None = None
    sm_count: int | None = None
    # Picks the random values, and the emulator's order of blocks and warps.
    seed: int = 0

    def with_layout(self, layout):
        return replace(self, a=replace(self.a, order=layout[0]), b=replace(self.b, order=layout[1]))

    @property
    def keywords(self):
        return {
            "tf32": self.dtype == "tf32",
            "acc_dtype": self.acc_dtype,
            "target": self.target,
            "sm_count": self.sm_count,
            "config": self.config,
        }

    def matrices(self, a=None, b=None):
        """A, B and a poisoned result. The inputs default to small random integers."""
        m, n, k = self.shape
        rng = np.random.default_rng(self.seed)

        def operand(dtype, shape, view, values):
            values = small_integers(rng, dtype, shape) if values is None else values
            return Matrix(dtype, shape, view, values)

        return (
            operand(self.dtype, (m, k), self.a, a),
            operand(self.b_dtype or self.dtype, (k, n), self.b, b),
            Matrix(self.out_dtype or default_result(self.dtype), (m, n), self.out),
        )

    def candidates(self):
        """The legal configs that agree with this one's pins. It compiles nothing."""
        a, b, out = (matrix.array for matrix in self.matrices(0, 0))
        return list(Inspector(a, b, out=out, emulate=True, **self.keywords).candidates())

    def run(self, backend, a=None, b=None):
        """Returns the three matrices, once it has checked the result's guards."""
        matrices = self.matrices(a, b)
        backend.matmul(*matrices, seed=self.seed, **self.keywords)
        assert not matrices[2].damaged_guards()[:10], f"wrote outside the result of {self}"
        return matrices

    def check(self, backend, a=None, b=None):
        """Checks that the result is the exact product, rounded once, and returns its values."""
        lhs, rhs, out = self.run(backend, a, b)
        # f64 holds these sums exactly, and NumPy is far faster in it than in int64.
        exact = lhs.values().astype(np.float64) @ rhs.values().astype(np.float64)
        if self.dtype in INTEGERS:
            exact = exact.astype(np.int64).astype(np.int32)
        expected = exact.astype(DTYPES[out.dtype]).astype(np.float64)
        np.testing.assert_array_equal(out.values(), expected, err_msg=str(self))
        return out.values()


def default_result(dtype):
    if dtype in INTEGERS:
        return "s32"
    return "bf16" if dtype in FP8 else dtype

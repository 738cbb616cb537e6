"""A batch or groups of products with an epilogue, and its check against NumPy in f64."""

import math
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

import tilegemm
from support.backends import Emulator
from support.matrices import DENSE, DTYPES, INTEGERS, Matrix, View, small_integers
from support.products import Product, default_result
from tilegemm._inspect import Inspector

BLOCK = 128
MICROSCALES = ("microscale_a", "microscale_b")
# The elements that share a value, along each dimension. None stands for all of them.
SPREADS = {
    "tensor": (None, None),
    "row": (1, None),
    "column": (None, 1),
    "element": (1, 1),
    "1x128": (1, BLOCK),
    "128x128": (BLOCK, BLOCK),
}
# The codes along K that share a microscale of each type.
MICROSCALE_BLOCKS = {"e8m0": 32, "e4m3": 16}


def _silu(x):
    return x * (1 + np.tanh(x / 2)) / 2


ACTIVATIONS = {
    None: lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "silu": _silu,
    "swiglu": lambda x: _silu(x[:, : x.shape[1] // 2]) * x[:, x.shape[1] // 2 :],
}


@dataclass(frozen=True)
class Layer(Product):
    """`shape` is that of the whole for offsets, and is not used for a list."""

    # "dense", "batch", "rows", "k" or "list".
    form: str = "dense"
    # A batch's count, the offsets, or a list's shapes.
    groups: object = None
    # The tensors that all groups share.
    shared: tuple[str, ...] = ()
    alpha: float = 1.0
    beta: float = 0.0
    activation: str | None = None
    # Keys of SPREADS.
    bias: str | None = None
    scale_a: str | None = None
    scale_b: str | None = None
    bias_dtype: str = "f32"
    scale_dtypes: tuple[str, str] = ("f32", "f32")
    offsets_dtype: str = "s32"
    inputs: View = DENSE
    fast_accum: bool = False
    # A key of MICROSCALE_BLOCKS, and how those of A and of B lie.
    microscales: str | None = None
    microscale_views: tuple[View, View] = (DENSE, View("t"))
    # Those of MICROSCALES that the product gets tiled.
    tiled: tuple[str, ...] = ()

    def arguments(self):
        rng = np.random.default_rng(self.seed)
        if self.form == "list":
            each = [self._tensors(rng, *shape) for shape in self.groups]
            tensors = {name: [member[name] for member in each] for name in each[0]}
        else:
            tensors = self._tensors(rng, *self.shape)
        if self.form in ("rows", "k"):
            tensors["offsets"] = Matrix(self.offsets_dtype, (len(self.groups),), values=self.groups)
        scalars = {"alpha": self.alpha, "beta": self.beta, "activation": self.activation}
        return tensors | scalars | self.keywords | {"fast_accum": self.fast_accum}

    def _tensors(self, rng, m, n, k):
        count = self.groups if self.form == "batch" else len(self.groups or ())
        stacked = {
            "batch": ("a", "b", "out", "bias", "scale_a", "scale_b", *MICROSCALES),
            "rows": (
                "b",
                "scale_b",
                "microscale_b",
                *(["bias"] if self.bias in ("column", "tensor") else []),
            ),
            "k": ("out", "bias", "scale_a", "scale_b"),
        }.get(self.form, ())

        def matrix(name, dtype, shape, view, draw):
            if name in stacked:
                shape = (1 if name in self.shared else count, *shape)
            return Matrix(dtype, shape, view, draw and draw(dtype, shape))

        def integers(dtype, shape):
            return small_integers(rng, dtype if dtype not in ("s32", "f64") else "f32", shape)

        # Powers of two keep every sum exact.
        def scales(_, shape):
            return 2.0 ** rng.integers(-3, 1, shape)

        out = m, n // 2 if self.activation == "swiglu" else n
        result = self.out_dtype or default_result(self.dtype)
        tensors = {
            "a": matrix("a", self.dtype, (m, k), self.a, integers),
            "b": matrix("b", self.b_dtype or self.dtype, (k, n), self.b, integers),
            "out": matrix("out", result, out, self.out, integers if self.beta else None),
        }
        for name, dtype, whole, draw in (
            ("bias", self.bias_dtype, (m, n), integers),
            ("scale_a", self.scale_dtypes[0], (m, k), scales),
            ("scale_b", self.scale_dtypes[1], (k, n), scales),
        ):
            if spread := SPREADS.get(getattr(self, name)):
                shape = (-(-s // b) if b else 1 for s, b in zip(whole, spread, strict=True))
                tensors[name] = matrix(name, dtype, tuple(shape), self.inputs, draw)
        if self.microscales:
            blocks = -(-k // MICROSCALE_BLOCKS[self.microscales])
            shapes = (m, blocks), (blocks, n)
            for name, shape, view in zip(MICROSCALES, shapes, self.microscale_views, strict=True):
                tensors[name] = matrix(name, self.microscales, shape, view, scales)
        return tensors

    def _with_tiled(self, arguments):
        def tile(name, plain):
            if isinstance(plain, list):
                return [tile(name, member) for member in plain]
            side = MICROSCALES.index(name)
            values = tilegemm.tile_microscales(plain.array.mT if side else plain.array)
            values = values.mT if side else values
            view = self.microscale_views[side]
            # Lines of tiled scales differ, even if the plain ones are all the same.
            view = replace(view, direction=view.direction or 1)
            return Matrix(plain.dtype, values.shape, view, values)

        return arguments | {name: tile(name, arguments[name]) for name in self.tiled}

    @property
    def function(self):
        return tilegemm.matmul if self.form in ("dense", "batch") else tilegemm.grouped_matmul

    def candidates(self):
        found = []

        def inspect(emulate_seed, **arguments):
            found.extend(Inspector(**arguments).candidates())

        Emulator().call(inspect, **self._with_tiled(self.arguments()))
        return found

    def check(self, backend, arguments=None):
        """Returns the results' values."""
        arguments = arguments or self.arguments()
        outs = arguments["out"] if self.form == "list" else [arguments["out"]]
        expected = self._expected(arguments)
        backend.call(self.function, seed=self.seed, **self._with_tiled(arguments))
        for out, values in zip(outs, expected, strict=True):
            assert not out.damaged_guards()[:10], f"wrote outside the result of {self}"
            self._compare(out, values)
        return [out.values() for out in outs]

    def _expected(self, arguments):
        known = "a", "b", "out", "bias", "scale_a", "scale_b", *MICROSCALES
        names = [name for name in known if name in arguments]
        if self.form == "list":
            members = zip(*(arguments[name] for name in names), strict=True)
            return [
                self._product(**self._spread(dict(zip(names, m, strict=True)))) for m in members
            ]
        whole = self._spread({name: arguments[name] for name in names})
        if self.form == "dense":
            return [self._product(**whole)]

        def group(g):
            return {n: x[g % len(x)] if x.ndim == 3 else x for n, x in whole.items()}

        if self.form == "batch":
            return [np.array([self._product(**group(g)) for g in range(self.groups)])]
        total = self.shape[0 if self.form == "rows" else 2]
        ends = np.maximum.accumulate(np.clip([0, *self.groups], 0, total))
        result = np.array(whole["out"])
        for g, cut in enumerate(map(slice, ends, ends[1:])):
            own = group(g)
            if self.form == "rows":
                own |= {n: own[n][cut] for n in ("a", "out", "bias", "scale_a") if n in own}
                result[cut] = self._product(**own)
            else:
                own |= {n: own[n][:, cut] for n in ("a", "scale_a") if n in own}
                own |= {n: own[n][cut] for n in ("b", "scale_b") if n in own}
                result[g] = self._product(**own)
        if self.form == "rows":
            left = whole["out"][ends[-1] :]
            nothing = np.zeros((len(left), 0)), np.zeros((0, self.shape[1]))
            result[ends[-1] :] = self._product(*nothing, left)
        return [result]

    def _spread(self, matrices):
        """Their values, with a scale and a bias for each element."""
        values = {name: matrix.values().astype(np.float64) for name, matrix in matrices.items()}
        (m, k), n = values["a"].shape[-2:], values["b"].shape[-1]
        for name, whole in ("bias", (m, n)), ("scale_a", (m, k)), ("scale_b", (k, n)):
            if spread := SPREADS.get(getattr(self, name)):
                rows, columns = (
                    np.arange(s) // (b or 2**40) for s, b in zip(whole, spread, strict=True)
                )
                values[name] = values[name][..., rows[:, None], columns]
        if self.microscales:
            blocks = np.arange(k) // MICROSCALE_BLOCKS[self.microscales]
            values["a"] = values["a"] * values.pop("microscale_a")[..., blocks]
            values["b"] = values["b"] * values.pop("microscale_b")[..., blocks, :]
        return values

    def _product(self, a, b, out, bias=0.0, scale_a=1.0, scale_b=1.0):
        x = self.alpha * ((a * scale_a) @ (b * scale_b)) + bias
        return ACTIVATIONS[self.activation](x + self.beta * out if self.beta else x)

    def _compare(self, out, exact):
        dtype = DTYPES[out.dtype]
        # Tensor cores and the epilogue round sums that f32 does not hold.
        is_exact = self.activation in (None, "relu") and self.dtype not in INTEGERS
        slack = 0.0 if is_exact else 1e-5 * (abs(exact) + 1)
        if self.dtype in INTEGERS or self.activation == "swiglu":
            slack = slack + 1e-6 * np.max(abs(np.nan_to_num(exact)), initial=0)
        low, high = (_saturate(exact + sign * slack, dtype) for sign in (-1, 1))
        actual = out.values().reshape(exact.shape)
        wrong = ~((low <= actual) & (actual <= high) | np.isnan(exact) & np.isnan(actual))
        assert not wrong.any(), (
            f"{wrong.sum()} wrong, from {np.argwhere(wrong)[:4].tolist()}: "
            f"{actual[wrong][:4]} for {exact[wrong][:4]} in {self}"
        )


def _saturate(values, dtype):
    if np.issubdtype(dtype, np.integer):
        return np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)
    if np.dtype(dtype).itemsize == 1:
        most = float(ml_dtypes.finfo(dtype).max)
        values = np.clip(values, -most, most)
    with np.errstate(over="ignore"):
        return values.astype(dtype).astype(np.float64)

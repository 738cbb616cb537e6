"""Any mix of indices, counts, layers, a norm and aux, with any legal pins, agrees with NumPy.

To search further: pytest test/python/test_layer_properties.py --examples=200 --hypothesis-seed=1
"""

import re

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from support.backends import MAIN_LOOPS
from support.matrices import Matrix, View, small_integers
from support.product_ops import launch

pytestmark = pytest.mark.kernel

TYPES = [("bf16", "bf16")] * 4 + [("f16", "f16"), ("f32", "f32"), ("e4m3", "e4m3")]
TYPES += [("bf16", "s4"), ("f16", "e4m3"), ("s8", "f16")]
VIEWS = [View(aligned=True)] * 4 + [View("t", aligned=True)] * 2
VIEWS += [View(), View("t"), View(offset=2, padding=2), View(step=2, direction=-1)]
PINS = [
    ["swap=0", "swap=1"],
    ["tile=64x64x64", "tile=16x128x64", "tile=128x128x64", "tile=24x128x128", "stages=2"],
    [f"schedule={name}" for name in ("persistent", "stream_k", "data_parallel", "ping_pong")]
    + ["schedule=split_k,split_k=3", "schedule=cluster_split_k,split_k=2", "cluster=2"],
    ["atom=mma", "atom=mma,main_loop=warp_specialized", "pdl=0", "load_b=realign"],
]


class Case:
    """A product's operands, and what it must leave in its results."""

    def __init__(self, rng):
        self.rng, self.numbers = rng, np.random.default_rng(rng.getrandbits(32))
        self.operands, self.inputs = {}, []
        self.n, self.k = rng.choice([8, 40, 72, 128, 137]), rng.choice([8, 64, 96, 202, 328])
        self.layers = self.draw_groups()
        self.draw_matrices()

    def chance(self, probability):
        return self.rng.random() < probability

    def matrix(self, dtype, shape, view=None):
        view = view or self.rng.choice(VIEWS)
        return Matrix(dtype, shape, view, small_integers(self.numbers, dtype, shape))

    def add_indices(self, name, values, count=None):
        """With a `count`, some become indices that are not under it."""
        dtype = self.rng.choice(["s32", "s64"])
        if count is not None:
            strays = [-1, count, 2**31 - 1, -(2**31)] + [2**32, 1 - 2**32] * (dtype == "s64")
            values = [self.rng.choice(strays) if self.chance(0.12) else x for x in values]
        view = View(step=self.rng.choice([1, 1, 3]))
        self.operands[name] = Matrix(dtype, (len(values),), view, np.array(values, np.int64))
        return values

    def draw_groups(self):
        """Gives B's layers. Each of `self.groups` is a range of rows, and a layer or None."""
        self.m = self.rng.choice([1, 5, 16, 70, 150])
        kind, count = self.rng.choice(["none", "by", "by", "counts"]), self.rng.choice([1, 3, 9])
        if kind == "none":
            self.groups = [(range(self.m), 0)]
            return 1
        if kind == "by":
            ends = self.add_indices("by", sorted(self.numbers.integers(0, self.m + 1, count)))
            ranges = list(map(range, [0, *ends], ends))
        else:
            share = -(-self.m // count)
            self.m = share * count
            live = self.add_indices("counts", self.numbers.integers(0, share + 1, count), share + 1)
            ranges = [range(i * share, i * share + min(x, share)) for i, x in enumerate(live)]
        layers, names = count, range(count)
        if self.chance(0.4):
            layers = self.rng.choice([1, 2, 5])
            names = self.add_indices("layers", self.numbers.integers(0, layers, count), layers)
        self.groups = [(rows, i) for rows, i in zip(ranges, names, strict=True) if 0 <= i < layers]
        if self.operands.keys() == {"by"}:
            self.groups.append((range(ranges[-1].stop, self.m), None))
        return layers

    def draw_matrices(self):
        m, n, k, operands = self.m, self.n, self.k, self.operands
        a_type, b_type = self.rng.choice(TYPES)
        stack = (self.layers,) if operands else ()
        a_rows = c_rows = m
        self.sources = self.places = range(m)
        if self.chance(0.6):
            a_rows = self.rng.choice([1, 7, 200])
            self.sources = self.add_indices("a_rows", self.numbers.integers(0, a_rows, m), a_rows)
        if self.chance(0.5):
            c_rows = self.rng.choice([m, m + 9, m // 2 + 1])
            order = self.numbers.permutation(max(m, c_rows))[:m]
            self.places = self.add_indices("c_rows", order, c_rows)
        b_view = self.rng.choice(VIEWS[:6] if b_type == "s4" else VIEWS)
        self.a, self.b = (
            self.matrix(a_type, (a_rows, k)),
            self.matrix(b_type, (*stack, k, n), b_view),
        )
        if self.chance(0.35):
            operands["up"] = self.matrix(b_type, (*stack, k, n), b_view)
        if a_type == "bf16" and self.chance(0.5):
            operands["norm_weight"] = self.matrix(self.rng.choice(["bf16", "f32"]), (k,))
            operands["norm_epsilon"] = self.rng.choice([1e-6, 2.0])
        c_view = self.rng.choice(VIEWS)
        self.c = Matrix("f32", (c_rows, n), c_view)
        for name in ["aux", "aux_up"][: self.chance(0.4) * (1 + ("up" in operands))]:
            operands[name] = Matrix("f32", (c_rows, n), c_view)
        if self.chance(0.3):
            self.c = self.matrix("f32", (c_rows, n), c_view)
            self.inputs.append(self.c)
        if self.chance(0.4):
            self.inputs.append(
                self.matrix("f32", self.rng.choice([(m, 1), (m, n), (*stack, 1, n)]))
            )

    def results(self):
        return [self.c, *(self.operands[x] for x in ("aux", "aux_up") if x in self.operands)]

    def region(self):
        """C is the sum of all that the region takes, and the others are its first values."""
        count = 1 + ("up" in self.operands) + len(self.inputs)
        lines = ["^bb0(" + ", ".join(f"%x{i}: f32" for i in range(count)) + "):"]
        total = "%x0"
        for i in range(1, count):
            lines.append(f"%sum{i} = arith.addf {total}, %x{i} : f32")
            total = f"%sum{i}"
        yielded = [total, "%x0", "%x1"][: len(self.results())]
        lines.append(f"gemm.yield {', '.join(yielded)} : {', '.join('f32' for _ in yielded)}")
        return "{\n" + "\n".join(lines) + "\n}"

    def lhs(self):
        a = self.a.values().astype(np.float64)
        x = np.array([a[i] if 0 <= i < len(a) else 0 * a[0] for i in self.sources])
        if weight := self.operands.get("norm_weight"):
            mean = (x * x).mean(-1, keepdims=True)
            return x * weight.values() / np.sqrt(mean + self.operands["norm_epsilon"])
        return x

    def expected(self):
        results, lhs = [result.values() for result in self.results()], self.lhs()
        stacks = [self.b, *filter(None, [self.operands.get("up")])]
        stacks = [stack.values().reshape(-1, self.k, self.n) for stack in stacks]
        added = sum(given.values() for given in self.inputs if given is not self.c)
        added = np.broadcast_to(added, (self.layers, self.m, self.n))
        updates = any(given is self.c for given in self.inputs)
        for rows, layer in self.groups:
            is_live = layer is not None
            for row in rows:
                if not 0 <= (place := self.places[row]) < len(results[0]):
                    continue
                sums = [is_live * lhs[row] @ stack[layer or 0] for stack in stacks]
                total = sum(sums) + is_live * added[layer or 0, row]
                total += results[0][place] if updates else 0
                for result, values in zip(results, [total, *sums], strict=False):
                    result[place] = values
        return results


@pytest.mark.parametrize("target", [*MAIN_LOOPS, "sm_100f"])
@given(rng=st.randoms(use_true_random=True))
def test_any_mix_of_operands(backend, target, rng):
    case = Case(rng)
    pins = [rng.choice(choices) for choices in PINS if rng.random() < 0.45]
    sm_count, expected = rng.choice([2, 5, 40]), case.expected()
    note(f"{case.m}x{case.n}x{case.k}, {case.a.dtype} by {case.b.dtype}, {list(case.operands)}")
    for count in range(len(pins), -1, -1):
        options = {"target": target, "config": ",".join(pins[:count]), "sm_count": sm_count}
        note(options)
        try:
            keywords = {"inputs": case.inputs, "region": case.region(), "options": options}
            launch(backend, case.a, case.b, case.c, **keywords, **case.operands)
            break
        except ValueError as error:
            if count == 0 or not re.search("cannot work|has no atom", str(error)):
                raise
    # Only a norm makes sums that are not whole numbers. Poison is NaN, and must stay.
    tolerance = 2e-3 if "norm_weight" in case.operands else 0
    for result, values in zip(case.results(), expected, strict=True):
        np.testing.assert_allclose(result.values(), values, rtol=0, atol=tolerance)

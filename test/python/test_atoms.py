"""Each instruction, and each type's way to one."""

from typing import NamedTuple

import numpy as np
import pytest

from support.backends import Emulator
from support.matrices import DTYPES, FP8, INPUT_TYPES, INTEGERS, View
from support.products import Product


class Atom(NamedTuple):
    name: str
    a: str
    b: str
    accumulator: str | None = None


def atoms(name, *types):
    """The atom for each pair of `types`."""
    return [Atom(name, a, b) for a in types for b in types]


def half_atoms(name):
    return [Atom(name, "f16", "f16", "f32"), Atom(name, "f16", "f16", "f16")]


ATOMS = {
    "sm_75": [
        *half_atoms("m16n8k8"),
        *atoms("m8n8k16", "s8", "u8"),
        *atoms("m8n8k32", "s4", "u4"),
        *atoms("fma", "f32"),
        *atoms("fma", "f64"),
    ],
    "sm_80": [
        *half_atoms("m16n8k16"),
        *atoms("m16n8k16", "bf16"),
        *atoms("m16n8k8", "tf32"),
        *atoms("m8n8k4", "f64"),
        *atoms("m16n8k32", "s8", "u8"),
        *atoms("m16n8k64", "s4", "u4"),
    ],
    "sm_89": atoms("m16n8k32", *FP8),
    "sm_90a": [
        *half_atoms("m64nNk16"),
        *atoms("m64nNk16", "bf16"),
        *atoms("m64nNk8", "tf32"),
        *atoms("m64nNk32", *FP8),
        *atoms("m64nNk32", "s8", "u8"),
    ],
}
each_atom = pytest.mark.parametrize(
    ("target", "atom"),
    [(target, atom) for target, row in ATOMS.items() for atom in row],
    ids=lambda value: value if isinstance(value, str) else "-".join(filter(None, value)),
)
each_type_on_each_kind_of_target = pytest.mark.parametrize(
    ("target", "dtype"),
    [(target, dtype) for target in ("sm_75", "sm_89", "sm_90a") for dtype in INPUT_TYPES],
)


def product_for(target, atom):
    return Product(
        (136, 80, 352),
        target,
        dtype=atom.a,
        b_dtype=atom.b,
        acc_dtype=atom.accumulator,
        out_dtype="s32" if atom.a in INTEGERS else "f32",
        b=View("t"),
        config=f"atom={atom.name},split_k=1",
    )


@pytest.mark.kernel
@each_atom
def test_atom_is_exact(backend, target, atom):
    product_for(target, atom).check(backend)


@pytest.mark.gpu
@each_atom
def test_emulator_and_gpu_agree(gpu, target, atom):
    product = product_for(target, atom)
    on_gpu, emulated = (product.run(backend)[2] for backend in (gpu, Emulator()))
    np.testing.assert_array_equal(on_gpu.values(), emulated.values())


@pytest.mark.kernel
@each_type_on_each_kind_of_target
def test_no_bit_of_an_input_is_lost(backend, target, dtype):
    """Small integers use few of a float's bits. Any values times the identity use them all."""
    rng = np.random.default_rng(0)
    storage = np.dtype(DTYPES[dtype])
    if dtype in INTEGERS:
        values = None
    elif storage.itemsize <= 2:
        patterns = rng.integers(256, size=(64, 64 * storage.itemsize), dtype=np.uint8)
        with np.errstate(invalid="ignore"):
            values = np.nan_to_num(patterns.view(storage).astype(np.float64), posinf=0, neginf=0)
    else:
        values = rng.standard_normal((64, 64)).astype(np.float16 if dtype == "tf32" else storage)
    out_dtype = "s32" if dtype in INTEGERS else "f64" if dtype == "f64" else "f32"
    Product((64, 64, 64), target, dtype, out_dtype=out_dtype).check(backend, values, np.eye(64))


@pytest.mark.kernel
@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_90a"])
@pytest.mark.parametrize(("dtype", "error"), [("f16", 1e-5), ("f32", 1e-5), ("f64", 1e-14)])
def test_sums_are_as_accurate_as_the_accumulator(backend, target, dtype, error):
    rng = np.random.default_rng(0)
    product = Product((48, 40, 1024), target, dtype, out_dtype="f64", config="split_k=4")
    a, b, out = product.run(backend, rng.random((48, 1024)), rng.random((1024, 40)))
    np.testing.assert_allclose(out.values(), a.values() @ b.values(), rtol=error)

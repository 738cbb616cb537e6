"""The compiler's own table of atoms, so that a new row is tested at once."""

from typing import NamedTuple

import pytest

from tilegemm import _native


class Atom(NamedTuple):
    name: str
    a: str
    b: str
    accumulator: str
    # The type of its microscales, or empty.
    scale: str

    @property
    def is_tcgen05(self):
        return self.name.startswith("m128")


def _each_atom_that(is_wanted):
    """Each is on the oldest target that has it."""
    return pytest.mark.parametrize(
        ("target", "atom"),
        [(target, Atom(*row)) for target, *row in _native.atoms() if is_wanted(Atom(*row))],
        ids=lambda value: value if isinstance(value, str) else "-".join(filter(None, value)),
    )


# Vector kernels take other shapes, and have other tests.
each_atom = _each_atom_that(lambda atom: "vector" not in atom.name and not atom.scale)
each_scaled_atom = _each_atom_that(lambda atom: atom.scale)
each_scaled_mma_sync = _each_atom_that(lambda atom: atom.scale and not atom.is_tcgen05)
each_tcgen05_atom = _each_atom_that(lambda atom: atom.is_tcgen05 and not atom.scale)
each_scaled_tcgen05_atom = _each_atom_that(lambda atom: atom.is_tcgen05 and atom.scale)

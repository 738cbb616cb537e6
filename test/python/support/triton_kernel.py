"""Kernels of Triton's, which need their names at the top of a file."""

import triton
import triton.language as tl


@triton.jit
def double(values, count: tl.constexpr):
    places = values + tl.arange(0, count)
    tl.store(places, tl.load(places) * 2)


@triton.jit
def scaled_product(
    a, b, c, a_scales, b_scales, a_type: tl.constexpr, b_type: tl.constexpr, sizes: tl.constexpr
):
    """One tile. All inputs are K-major, with `width` bytes of codes and `blocks` scales a line."""
    m: tl.constexpr = sizes[0]
    n: tl.constexpr = sizes[1]
    width: tl.constexpr = sizes[2]
    blocks: tl.constexpr = sizes[3]
    rows, columns = tl.arange(0, m)[:, None], tl.arange(0, n)
    lhs = tl.load(a + rows * width + tl.arange(0, width)[None, :])
    rhs = tl.load(b + columns[None, :] * width + tl.arange(0, width)[:, None])
    of_lhs = tl.load(a_scales + rows * blocks + tl.arange(0, blocks)[None, :])
    of_rhs = tl.load(b_scales + columns[:, None] * blocks + tl.arange(0, blocks)[None, :])
    product = tl.dot_scaled(lhs, of_lhs, a_type, rhs, of_rhs, b_type)
    tl.store(c + rows * n + columns[None, :], product)


@triton.jit
def product(a, b, c, sizes: tl.constexpr, strides: tl.constexpr):
    """One tile. The `strides` are A's two, and then B's."""
    rows, columns = tl.arange(0, sizes[0])[:, None], tl.arange(0, sizes[1])[None, :]
    depths = tl.arange(0, sizes[2])
    lhs = tl.load(a + rows * strides[0] + depths[None, :] * strides[1])
    rhs = tl.load(b + depths[:, None] * strides[2] + columns * strides[3])
    tl.store(c + rows * sizes[1] + columns, tl.dot(lhs, rhs))

"""The order in which tcgen05 reads microscales."""

from tilegemm._arrays import Array, arrays_of, ceil_div, dtype_name

# A chunk has 4 scales for each of 128 rows.
CHUNK_ROWS = 128
_CHUNK_SCALES = 4


def tile_microscales(scales: Array) -> Array:
    """Returns a copy of microscales in the order that `tcgen05` reads, which every target takes.

    The bytes are those that cuBLAS and CUTLASS take for MXFP8, MXFP4 and NVFP4.

    Args:
        scales: A PyTorch tensor or a NumPy array of 8-bit scales, with the shape (..., R, S). It
            has a row for each row of `a`, or for each column of `b`, and S scales along K.

    Returns:
        The shape is (..., ceil(R / 128), 512 * ceil(S / 4)), and the padding is zero. Pass it as
        `microscale_a`, or with its last two dimensions swapped as `microscale_b`.
    """
    arrays = arrays_of(scales, "scales")
    if scales.itemsize != 1:
        raise TypeError(f"scales holds {dtype_name(scales)}; expected e8m0, e4m3 or their bytes")
    if scales.ndim < 2:
        raise ValueError(
            f"scales has shape {tuple(scales.shape)}; expected a matrix, or a batch of them"
        )
    *batch, rows, count = scales.shape
    down, along = ceil_div(rows, CHUNK_ROWS), ceil_div(count, _CHUNK_SCALES)
    padded = arrays.zeros((*batch, down * CHUNK_ROWS, along * _CHUNK_SCALES), "uint8")
    padded[..., :rows, :count] = arrays.view(arrays.plain(scales), "uint8")
    chunks = padded.reshape(*batch, down, 4, 32, along, _CHUNK_SCALES).swapaxes(-4, -2)
    tiled = arrays.copy(chunks).reshape(*batch, down, along * CHUNK_ROWS * _CHUNK_SCALES)
    return tiled.view(scales.dtype)

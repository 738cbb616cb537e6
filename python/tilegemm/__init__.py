"""Matrix multiplication on NVIDIA GPUs, compiled just in time."""

from tilegemm._compile import Kernel, compile
from tilegemm._explain import explain, tune
from tilegemm._matmul import grouped_matmul, matmul, workspace_bytes
from tilegemm._microscales import tile_microscales
from tilegemm._moe import moe
from tilegemm._native import __version__
from tilegemm._plan import plan
from tilegemm._quantized import QuantizedTensor, quantize
from tilegemm._rowwise import quantize_rows

__all__ = [
    "Kernel",
    "QuantizedTensor",
    "__version__",
    "compile",
    "explain",
    "grouped_matmul",
    "matmul",
    "moe",
    "plan",
    "quantize",
    "quantize_rows",
    "tile_microscales",
    "tune",
    "workspace_bytes",
]

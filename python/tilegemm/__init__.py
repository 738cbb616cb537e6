"""Matrix multiplication on NVIDIA GPUs, compiled just in time."""

from tilegemm._matmul import matmul, workspace_bytes
from tilegemm._native import __version__
from tilegemm._plan import plan

__all__ = ["__version__", "matmul", "plan", "workspace_bytes"]

"""The product of two matrices. This checks arguments; the native engine does all the rest."""

import functools
import importlib
import math
import sys
from collections.abc import Callable
from typing import Any

from tilegemm import _native
from tilegemm._dlpack import DLPackOperands
from tilegemm._operands import Operands
from tilegemm._options import Path, integer, kernel_options
from tilegemm._types import Matrix, parse_dtype

_NO_WORKSPACE = (0, 0)
_result_type = functools.cache(_native.result_type)


def matmul(
    a: Any,
    b: Any,
    *,
    out: Any = None,
    out_dtype: object = None,
    acc_dtype: object = None,
    tf32: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
    workspace: Any = None,
    emulate: bool = False,
    emulate_seed: int = 0,
    emulate_limit: int | None = None,
) -> Any:
    """Returns `a @ b`, enqueued on the current stream of the GPU that holds them.

    Args:
        a: An M x K tensor with any strides, from any framework that supports DLPack.
        b: A K x N tensor.
        out: An M x N tensor to write and return. It may not overlap `a` or `b`.
        out_dtype: The result's type. By default that of `out`, or else that of the inputs;
            fp8 gives bf16, and integers give s32.
        acc_dtype: The type of the sums. By default f32; f64 for f64, and s32 for integers.
        tf32: Whether f32 inputs may be rounded to tf32, for the tensor cores.
        target: An architecture such as "sm_80" or a device such as "a10". By default the GPU's
            own, or sm_90a on the emulator.
        sm_count: The number of SMs to plan for, in place of all that the device has.
        config: Choices to take from the planner, such as "tile=128x128x64,stages=3".
        tuning: A file that `gemm-run --tune` wrote.
        workspace: A contiguous uint8 tensor for partial sums and repacked operands, in place of
            the runtime's own. See `workspace_bytes`.
        emulate: Whether to run the kernel on the CPU. The tensors are then NumPy arrays.
        emulate_seed: Picks the order in which the emulator runs blocks and warps.
        emulate_limit: The most multiply-adds that the emulator takes on.

    Raises:
        TypeError, ValueError: An argument is not accepted.
        RuntimeError: The driver failed, or the emulator found a fault in the kernel.
    """
    options = kernel_options(tf32, acc_dtype, target, sm_count, config, tuning)
    emulation = _emulation(emulate_seed, emulate_limit, workspace) if emulate else None
    operands = operands_of(a, b, out, workspace, emulate)
    matrices, out = describe_call(operands, a, b, out, out_dtype, options[1])
    scratch = _NO_WORKSPACE if workspace is None else _scratch(operands, workspace)
    _native.matmul(matrices, options, operands.device, emulation, operands.stream, scratch)
    return out


def workspace_bytes(
    a: Any,
    b: Any,
    *,
    out: Any = None,
    out_dtype: object = None,
    acc_dtype: object = None,
    tf32: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
) -> int:
    """The size of the `workspace` that `matmul` needs for the same arguments; often zero.

    Zero a workspace once, before its first use. It may then serve any calls that do not run
    at the same time. This function compiles and loads the kernel, but launches nothing.
    """
    options = kernel_options(tf32, acc_dtype, target, sm_count, config, tuning)
    operands = operands_of(a, b, out, None, emulate=False)
    matrices, out = describe_call(operands, a, b, out, out_dtype, options[1])
    return _native.workspace_bytes(matrices, options, operands.device, None)


def operands_of(a: Any, b: Any, out: Any, workspace: Any, emulate: bool) -> Operands:
    if emulate:
        from tilegemm._numpy import NumPyOperands

        return NumPyOperands()
    # If the caller has not imported PyTorch, these are not its tensors.
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    if (
        isinstance(a, tensor)
        and isinstance(b, tensor)
        and (out is None or isinstance(out, tensor))
        and (workspace is None or isinstance(workspace, tensor))
    ):
        return _torch_operands()("a", a)
    return DLPackOperands({"a": a, "b": b, "out": out, "workspace": workspace})


@functools.cache
def _torch_operands() -> Callable[[str, Any], Operands]:
    """An import statement would cost each call a microsecond."""
    return importlib.import_module("tilegemm._torch").TorchOperands  # type: ignore[no-any-return]


def describe_call(
    operands: Operands, a: Any, b: Any, out: Any, out_dtype: object, accumulator: str
) -> tuple[tuple[Matrix, Matrix, Matrix], Any]:
    """The matrices A, B and C, and the tensor that holds C: `out`, or a new one."""
    lhs = operands.read("a", a)
    rhs = operands.read("b", b)
    _, a_type, a_shape, _ = lhs
    _, b_type, b_shape, _ = rhs
    if len(a_shape) != 2 or len(b_shape) != 2 or a_shape[1] != b_shape[0]:
        raise ValueError(
            f"a has shape {tuple(a_shape)} and b has shape {tuple(b_shape)}; "
            "expected two matrices, (M, K) and (K, N)"
        )
    shape = m, n = a_shape[0], b_shape[1]
    asked = "" if out_dtype is None else parse_dtype("out_dtype", out_dtype)

    if out is None:
        out_type = _result_type(a_type, b_type, accumulator, asked)
        out, address = operands.allocate(m, n, out_type)
        return (lhs, rhs, (address, out_type, shape, (n, 1))), out

    result = operands.write("out", out)
    _, out_type, out_shape, _ = result
    if out_shape != shape:
        raise ValueError(f"out has shape {tuple(out_shape)}; expected {shape}, that of a @ b")
    if asked and asked != out_type:
        raise ValueError(f"out_dtype is {asked}, but out holds {out_type}; leave out_dtype out")
    _result_type(a_type, b_type, accumulator, out_type)
    return (lhs, rhs, result), out


def _emulation(seed: int, limit: int | None, workspace: object) -> tuple[int, int]:
    if workspace is not None:
        raise ValueError("workspace is given, but emulate=True supplies its own; leave it out")
    if limit is None:
        limit = _native.DEFAULT_EMULATION_LIMIT
    return (
        integer("emulate_seed", seed, 0, sys.maxsize),
        integer("emulate_limit", limit, 0, sys.maxsize),
    )


def _scratch(operands: Operands, workspace: Any) -> tuple[int, int]:
    address, element_type, sizes, strides = operands.write("workspace", workspace)
    size = math.prod(sizes)
    if element_type != "u8" or len(sizes) != 1 or (size > 1 and strides[0] != 1):
        raise ValueError(
            f"workspace holds {element_type} with shape {tuple(sizes)} and strides "
            f"{tuple(strides)}; expected a contiguous, one-dimensional uint8 tensor"
        )
    if address % 16:
        raise ValueError(f"workspace starts at {address:#x}; expected a multiple of 16")
    return address, size

"""Products of matrices. This checks arguments; the native engine does all the rest."""

from typing import Any

from tilegemm import _native, _prologue, _rowwise
from tilegemm._describe import describe_any, describe_grouped, describe_matmul, operands_of
from tilegemm._groups import is_list, launches_of
from tilegemm._operands import Operands
from tilegemm._options import Path, emulation_options, kernel_options
from tilegemm._product import Product
from tilegemm._quantized import QuantizedTensor
from tilegemm._tracing import traceable
from tilegemm._types import Tensor, parse_dtype
from tilegemm._unwrap import unwrap


@traceable
def matmul(
    a: Any,
    b: Any,
    *,
    out: Any = None,
    out_dtype: object = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    bias: Any = None,
    activation: str | None = None,
    scale_a: Any = None,
    scale_b: Any = None,
    microscale_a: Any = None,
    microscale_b: Any = None,
    rms_norm: tuple[Any, float] | None = None,
    residual: Any = None,
    aux: Any = None,
    quantize_a: str | None = None,
    quantize_out: str | None = None,
    acc_dtype: object = None,
    tf32: bool = False,
    fast_accum: bool = False,
    batch_invariant: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
    workspace: Any = None,
    emulate: bool = False,
    emulate_seed: int = 0,
    emulate_limit: int | None = None,
) -> Any:
    """Returns `activation(alpha * a @ b + beta * out + bias) + residual`.

    It is enqueued on the current stream of the GPU that holds the tensors. With JAX's arrays it
    is also waited for.

    Args:
        a: An M x K tensor with any strides, from any framework that supports DLPack. Leading
            dimensions make a batch, and broadcast among all tensors as in NumPy.
        b: A K x N tensor, or a view of a `QuantizedTensor` beside an `a` of f16 or bf16.
        out: An M x N tensor to write and return. It may not overlap another argument.
        out_dtype: The result's type. By default that of `out`, or else that of the inputs;
            fp8 gives bf16, and integers give s32, or bf16 if they are scaled.
        alpha: A factor for the product.
        beta: A factor for what `out` holds. If it is 0, `out` is not read.
        bias: A tensor that broadcasts to the shape of `a @ b`.
        activation: "relu", "gelu", "gelu_tanh" or "silu"; or "swiglu", "geglu", "geglu_tanh" or
            "swiglu_oai", which take half of the columns as gates, and so give N / 2.
        scale_a: Multiplies `a`. A number, or a tensor of f32, f16 or bf16 with one element, one
            for each row (M, or M x 1), or one for each block of 1 x 128 (M x ceil(K / 128)).
        scale_b: Likewise, for each column (N, or 1 x N), or for each block of 128 x 128.
        microscale_a: With `microscale_b`, the scales of MXFP8, MXFP4 or NVFP4 codes in `a`: e8m0
            (M x ceil(K / 32)), or e4m3 (M x ceil(K / 16)); or what `tile_microscales` makes of
            them. The result is bf16 by default.
        microscale_b: Likewise for `b`, with a column for each of its N.
        rms_norm: A weight of the shape (K,) and an epsilon. Each row of `a` is normalised first, as
            by `torch.nn.functional.rms_norm`.
        residual: A tensor of the result's shape. It may be `out` itself.
        aux: A tensor of the result's type and the shape of `a @ b`, which gets the values before
            the activation.
        quantize_a: "row" or "block". `a` is first quantised to the type of `b`, which is e4m3, e5m2
            or s8, with a scale for each row or each block of 1 x 128.
        quantize_out: Likewise for the result, whose type is `out_dtype` or else e4m3. The call then
            returns its codes and their scales.
        acc_dtype: The accumulator's type. By default f32; f64 for f64, and s32 for integers.
        tf32: Whether f32 inputs may be rounded to tf32, for the tensor cores.
        fast_accum: Whether fp8 may accumulate in the tensor cores, which keep fewer bits.
        batch_invariant: Whether a row's bits must not depend on the other rows or their number.
        target: An architecture such as "sm_80" or a device such as "a10". By default the GPU's
            own, or sm_90a on the emulator.
        sm_count: The number of SMs to plan for, in place of all that the device has.
        config: Choices to take from the planner, such as "tile=128x128x64,stages=3".
        tuning: A file that `tune` or `gemm-run --tune` wrote.
        workspace: A contiguous uint8 tensor for partial sums and repacked operands, in place of
            memory from the framework's allocator. See `workspace_bytes`.
        emulate: Whether to run the kernel on the CPU. The tensors are then NumPy arrays, or
            PyTorch's in host memory.
        emulate_seed: Picks the order in which the emulator runs blocks and warps.
        emulate_limit: The most multiply-adds that the emulator takes on.

    Raises:
        TypeError, ValueError: An argument is not accepted.
        RuntimeError: The driver failed, or the emulator found a fault in the kernel.
    """
    emulation = emulation_options(emulate_seed, emulate_limit, workspace) if emulate else None
    options = kernel_options(
        tf32, acc_dtype, target, sm_count, config, tuning, fast_accum, emulation, batch_invariant
    )
    quantized = None
    if quantize_out is not None:
        quantized = _parse_quantized_result(quantize_out, out, out_dtype, aux)
        # Its scales are known only when all of a row is, so it is first stored in 16 bits.
        out_dtype = "bf16"
    product = Product(options, activation, alpha, beta, out_dtype)
    if not (scale_a is scale_b is bias is residual is aux is None):
        product.add(
            {"scale_a": scale_a, "scale_b": scale_b, "bias": bias, "residual": residual, "aux": aux}
        )
    if microscale_a is not None or microscale_b is not None:
        product.add({"microscale_a": microscale_a, "microscale_b": microscale_b})
    if rms_norm is not None or quantize_a is not None:
        a = _prologue.prepare(product, a, b, rms_norm, quantize_a)
    if isinstance(b, QuantizedTensor) or isinstance(a, QuantizedTensor):
        a, b = unwrap(product, a, b)
    tensors = {"a": a, "b": b, "out": out, "workspace": workspace}
    if product.auxiliaries:
        tensors |= product.auxiliaries
    operands = operands_of(tensors, emulate)
    out = describe_matmul(product, operands, operands.read("a", a), operands.read("b", b), out)
    _native.matmul(product, operands, None if workspace is None else _scratch(operands, workspace))
    if quantized:
        out = _rowwise.quantize("out", operands.read("out", out), *quantized, operands, options)
    operands.finish()
    return out


@traceable
def grouped_matmul(
    a: Any,
    b: Any,
    offsets: Any = None,
    *,
    out: Any = None,
    out_dtype: object = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    bias: Any = None,
    activation: str | None = None,
    scale_a: Any = None,
    scale_b: Any = None,
    microscale_a: Any = None,
    microscale_b: Any = None,
    residual: Any = None,
    aux: Any = None,
    counts: Any = None,
    layers: Any = None,
    a_rows: Any = None,
    out_rows: Any = None,
    acc_dtype: object = None,
    tf32: bool = False,
    fast_accum: bool = False,
    batch_invariant: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
    workspace: Any = None,
    emulate: bool = False,
    emulate_seed: int = 0,
    emulate_limit: int | None = None,
) -> Any:
    """Multiplies groups of different sizes in one launch. The keywords are those of `matmul`.

    | a | b | result | A group has |
    | --- | --- | --- | --- |
    | a list | a list | a list | one matrix of each |
    | T x K | G x K x N | T x N | the rows of `a` up to its offset |
    | M x T | T x N | G x M x N | the columns of `a` and the rows of `b` up to its offset |
    | G x M x K | G x K x N | G x M x N | as many of its member's rows as its count |

    Args:
        offsets: G int32s or int64s on the GPU, the end of each group along T. They are read when
            the kernel runs, so a captured graph follows them. Rows past the last are zero.
        counts: In place of offsets, the live rows of each member of a batch. The others are not
            written.
        layers: For each group of rows, the layer of `b` that it takes, and of the scales and the
            bias. Rows past the last offset, or whose layer is out of range, are not written.
        a_rows: For each of the T rows, the row of `a` that it takes. Out of range, it takes zeros.
        out_rows: For each of the T rows, the row of `out` that it becomes. Out of range, it is
            dropped. No two may be the same.
    """
    emulation = emulation_options(emulate_seed, emulate_limit, workspace) if emulate else None
    options = kernel_options(
        tf32, acc_dtype, target, sm_count, config, tuning, fast_accum, emulation, batch_invariant
    )
    product = Product(options, activation, alpha, beta, out_dtype)
    product.add(
        {"scale_a": scale_a, "scale_b": scale_b, "bias": bias, "residual": residual, "aux": aux}
    )
    product.add({"microscale_a": microscale_a, "microscale_b": microscale_b})
    product.add({"counts": counts, "layers": layers, "a_rows": a_rows, "out_rows": out_rows})
    if is_list(a) and is_list(b) and not a and not b:
        return []
    a, b = unwrap(product, a, b, offsets)
    tensors = {"a": a, "b": b, "offsets": offsets, "out": out, "workspace": workspace}
    operands = operands_of(tensors | product.auxiliaries, emulate)
    out = describe_grouped(product, operands, a, b, offsets, out)
    scratch = None if workspace is None else _scratch(operands, workspace)
    for launch in launches_of(product):
        _native.matmul(launch, operands, scratch)
    operands.finish()
    return out


def workspace_bytes(
    a: Any,
    b: Any,
    offsets: Any = None,
    *,
    out: Any = None,
    out_dtype: object = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    bias: Any = None,
    activation: str | None = None,
    scale_a: Any = None,
    scale_b: Any = None,
    microscale_a: Any = None,
    microscale_b: Any = None,
    rms_norm: tuple[Any, float] | None = None,
    residual: Any = None,
    aux: Any = None,
    quantize_a: str | None = None,
    counts: Any = None,
    layers: Any = None,
    a_rows: Any = None,
    out_rows: Any = None,
    acc_dtype: object = None,
    tf32: bool = False,
    fast_accum: bool = False,
    batch_invariant: bool = False,
    target: str | None = None,
    sm_count: int | None = None,
    config: str | None = None,
    tuning: Path | None = None,
) -> int:
    """The size of the `workspace` that a product needs for the same arguments; often zero.

    Zero a workspace once, before its first use. It may then serve any calls that do not run
    at the same time. This function compiles and loads the kernel, but launches nothing, except
    what `rms_norm` or `quantize_a` runs before it.
    """
    options = kernel_options(
        tf32, acc_dtype, target, sm_count, config, tuning, fast_accum, None, batch_invariant
    )
    product = Product(options, activation, alpha, beta, out_dtype)
    product.add(
        {"scale_a": scale_a, "scale_b": scale_b, "bias": bias, "residual": residual, "aux": aux}
    )
    product.add({"microscale_a": microscale_a, "microscale_b": microscale_b})
    product.add({"counts": counts, "layers": layers, "a_rows": a_rows, "out_rows": out_rows})
    if rms_norm is not None or quantize_a is not None:
        a = _prologue.prepare(product, a, b, rms_norm, quantize_a)
    a, b = unwrap(product, a, b, offsets)
    tensors = {"a": a, "b": b, "offsets": offsets, "out": out}
    operands = operands_of(tensors | product.auxiliaries, emulate=False)
    out = describe_any(product, operands, a, b, offsets, out)
    return max(_native.workspace_bytes(launch, operands) for launch in launches_of(product))


def _parse_quantized_result(per: str, out: Any, out_dtype: object, aux: Any) -> tuple[str, str]:
    code_type = "e4m3" if out_dtype is None else parse_dtype("out_dtype", out_dtype)
    if code_type not in _rowwise.GREATEST_CODES:
        raise TypeError(f"out_dtype is {code_type}; with quantize_out, expected e4m3, e5m2 or s8")
    if out is not None or aux is not None:
        raise TypeError("quantize_out returns new tensors; pass neither out nor aux")
    return code_type, _rowwise.parse_granularity("quantize_out", per)


def _scratch(operands: Operands, workspace: Any) -> Tensor:
    scratch = operands.write("workspace", workspace)
    shape, strides = tuple(scratch["shape"]), scratch["strides"]
    if scratch["element_type"] != "u8" or len(shape) != 1 or (shape[0] > 1 and strides[0] != 1):
        raise ValueError(
            f"workspace holds {scratch['element_type']} with shape {shape} and strides "
            f"{strides}; expected a contiguous, one-dimensional uint8 tensor"
        )
    if scratch["address"] % 16:
        raise ValueError(f"workspace starts at {scratch['address']:#x}; expected a multiple of 16")
    return scratch

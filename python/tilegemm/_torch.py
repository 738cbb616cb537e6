"""PyTorch's tensors, read through their attributes: `__dlpack__` alone takes microseconds."""

import functools

import torch

from tilegemm._operands import in_host_memory, on_other_gpu
from tilegemm._types import FOUR_BIT, LONG_NAMES, Tensor, unpair, unsupported_dtype

# PyTorch's own 4-bit types take a byte for each element, and its older releases have no e8m0.
DTYPES = {
    short: getattr(torch, long)
    for short, long in LONG_NAMES.items()
    if short not in FOUR_BIT and hasattr(torch, long)
}
_NAMES = {dtype: short for short, dtype in DTYPES.items()}
_E2M1_PAIRS = getattr(torch, "float4_e2m1fn_x2", None)


class TorchOperands:
    """Tensors on the GPU that holds `first`, used on PyTorch's current stream there."""

    __slots__ = ("_first", "_scratch", "device", "stream")

    def __init__(self, argument: str, first: torch.Tensor) -> None:
        if not first.is_cuda:
            raise _off_gpu(argument, first)
        self._first = first
        self.device: int = first.get_device()
        # torch.cuda.current_stream builds an object, which costs as much as the launch.
        self.stream: int = torch._C._cuda_getCurrentRawStream(self.device)

    def read(self, argument: str, tensor: torch.Tensor) -> Tensor:
        if tensor is not self._first:
            self._check_place(argument, tensor)
        if tensor.is_nested:
            raise _not_dense(argument)
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{argument} requires grad, which this call does not record; "
                f"use tilegemm.torch, pass {argument}.detach() or call it under torch.no_grad()"
            )
        if tensor.is_neg():
            raise ValueError(f"{argument} is a lazily negated view; pass {argument}.resolve_neg()")
        element_type = _NAMES.get(tensor.dtype)
        if element_type is None:
            if tensor.dtype is _E2M1_PAIRS:
                return unpair(argument, self.read(argument, tensor.view(torch.uint8)))
            raise unsupported_dtype(argument, tensor.dtype)
        try:
            return {
                "address": tensor.data_ptr(),
                "element_type": element_type,
                "shape": tensor.shape,
                "strides": tensor.stride(),
            }
        except RuntimeError:
            if tensor.layout is not torch.strided:
                raise _not_dense(argument) from None
            raise

    def write(self, argument: str, tensor: torch.Tensor) -> Tensor:
        described = self.read(argument, tensor)
        # If autograd saved this tensor for a backward pass, it must learn of the change.
        torch._C._increment_version((tensor,))
        return described

    def allocate(self, shape: tuple[int, ...], element_type: str) -> tuple[torch.Tensor, int]:
        # PyTorch is slow to parse a keyword, or sizes in a tuple.
        first, dtype = self._first, DTYPES[element_type]
        is_alike = dtype is first.dtype
        result = first.new_empty(*shape) if is_alike else first.new_empty(*shape, dtype=dtype)
        return result, result.data_ptr()

    def borrow_scratch(self, size: int, capture: int) -> int:
        if capture and not _is_captured_by_torch(capture, self.device):
            return 0
        # The allocator lends it again only to work that follows ours on this stream.
        self._scratch = None
        self._scratch = self._first.new_empty(size, dtype=torch.uint8)
        address: int = self._scratch.data_ptr()
        return address

    def empty_cache(self) -> None:
        # Freeing memory would end a capture.
        if not torch.cuda.is_current_stream_capturing():
            torch.cuda.empty_cache()

    def finish(self) -> None:
        pass

    def _check_place(self, argument: str, tensor: torch.Tensor) -> None:
        if tensor is None:
            raise TypeError(f"{argument} is None; expected a tensor")
        if not tensor.is_cuda:
            raise _off_gpu(argument, tensor)
        if tensor.get_device() != self.device:
            raise on_other_gpu(argument, tensor.get_device(), self.device)


class HostTorchOperands(TorchOperands):
    """Tensors in host memory, for the emulator."""

    __slots__ = ()

    def __init__(self, argument: str, first: torch.Tensor) -> None:
        self._check_place(argument, first)
        self._first, self.device, self.stream = first, 0, 0

    def _check_place(self, argument: str, tensor: torch.Tensor) -> None:
        if not (isinstance(tensor, torch.Tensor) and tensor.is_cpu):
            raise TypeError(
                f"{argument} is not a PyTorch tensor in host memory; emulate=True takes either "
                "such tensors or plain NumPy arrays, and no mix of the two"
            )


@functools.lru_cache(maxsize=16)
def _is_captured_by_torch(capture: int, device: int) -> bool:
    """Whether the allocator keeps what it lends now for the graph, as under `torch.cuda.graph`.

    If another library began the capture, it would lend the graph's scratch to others.
    """
    if torch.cuda.get_allocator_backend() != "native":
        return False
    probe = torch.empty(1, device=torch.device("cuda", device))
    return any(
        0 <= probe.data_ptr() - segment["address"] < segment["total_size"]
        for segment in torch.cuda.memory_snapshot()
        if tuple(segment["segment_pool_id"]) != (0, 0)
    )


def _not_dense(argument: str) -> TypeError:
    return TypeError(f"{argument} is sparse or nested; expected a dense, strided tensor")


def _off_gpu(argument: str, tensor: torch.Tensor) -> ValueError:
    if tensor.is_cpu:
        return in_host_memory(argument)
    return ValueError(f"{argument} is on the device '{tensor.device}'; expected a CUDA device")

"""The two places where a kernel can run. Both multiply `Matrix` objects in host memory."""

import importlib.util

import numpy as np

import tilegemm
from support.dlpack import ForeignTensor
from support.matrices import FOUR_BIT
from tilegemm import _native

TARGETS = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_100", "sm_120")
# A target for each kind of main loop: through registers, with cp.async, and with TMA.
MAIN_LOOPS = ("sm_75", "sm_80", "sm_90a")


class Emulator:
    # The runs that it takes to show that a result does not depend on the order of the blocks.
    repeats = 5

    def runs(self, target):
        return True

    def matmul(self, a, b, out, seed=0, **keywords):
        tilegemm.matmul(
            a.array, b.array, out=out.array, emulate=True, emulate_seed=seed, **keywords
        )


class Gpu:
    repeats = 100

    def __init__(self):
        import torch

        self._torch = torch
        self._version = _native.describe_gpu(0)[1]
        torch.zeros(1, device="cuda")

    def runs(self, target):
        version = int(target.removeprefix("sm_").removesuffix("a"))
        return version == self._version or (version < self._version and target[-1] != "a")

    def matmul(self, a, b, out, seed=0, **keywords):
        buffers = [self._upload(matrix) for matrix in (a, b, out)]
        lhs, rhs, result = (
            ForeignTensor(buffer.data_ptr(), m.dtype, m.array.shape, m.strides, m.first)
            for buffer, m in zip(buffers, (a, b, out), strict=True)
        )
        tilegemm.matmul(lhs, rhs, out=result, **keywords)
        out.buffer.view(np.uint8)[...] = buffers[2].cpu().numpy()

    def _upload(self, matrix):
        raw = matrix.buffer.view(np.uint8)
        if matrix.dtype in FOUR_BIT:
            nibbles = np.resize(raw & 0xF, len(raw) + len(raw) % 2)
            raw = nibbles[0::2] | nibbles[1::2] << 4
        return self._torch.from_numpy(raw).cuda()


def why_no_gpu():
    """None if the GPU tests can run."""
    try:
        _native.describe_gpu(0)
    except RuntimeError as error:
        return f"needs a GPU: {error}"
    return None if importlib.util.find_spec("torch") else "needs PyTorch, for the GPU's memory"

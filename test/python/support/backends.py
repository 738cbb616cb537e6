"""The two places where a kernel can run. Both multiply `Matrix` objects in host memory."""

import numpy as np

import tilegemm
from support.dlpack import ForeignTensor
from support.matrices import FOUR_BIT, Matrix
from tilegemm import _native

TARGETS = tuple(name for name, _ in _native.archs())
# A target for each kind of main loop: through registers, with cp.async, and with TMA.
MAIN_LOOPS = ("sm_75", "sm_80", "sm_90a")


def _replace_matrices(value, by):
    if isinstance(value, dict):
        return {name: _replace_matrices(item, by) for name, item in value.items()}
    if isinstance(value, list):
        return [_replace_matrices(item, by) for item in value]
    return by(value) if isinstance(value, Matrix) else value


class Backend:
    def matmul(self, a, b, out, **keywords):
        self.call(tilegemm.matmul, a=a, b=b, out=out, **keywords)


class Emulator(Backend):
    # The runs that it takes to show that a result does not depend on the order of the blocks.
    repeats = 5

    def runs(self, target):
        return True

    def call(self, function, seed=0, **arguments):
        arguments = _replace_matrices(arguments, lambda matrix: matrix.array)
        function(emulate=True, emulate_seed=seed, **arguments)

    def launch(self, source, *arguments, seed=0, **keywords):
        """Compiles MLIR text with `keywords`, and calls it."""
        kernel = tilegemm.compile(source, emulate=True, emulate_seed=seed, **keywords)
        kernel(*_replace_matrices(list(arguments), lambda matrix: matrix.array))


class Gpu(Backend):
    repeats = 100

    def __init__(self):
        import torch

        self._torch = torch
        self._version = _native.describe_gpu(0)[1]
        torch.zeros(1, device="cuda")

    def runs(self, target):
        version = int(target.removeprefix("sm_").rstrip("af"))
        if target[-1] == "f" and version // 10 != self._version // 10:
            return False
        return version == self._version or (version < self._version and target[-1] != "a")

    def call(self, function, seed=0, **arguments):
        buffers = {}
        function(**self._uploaded(arguments, buffers))
        out = arguments["out"]
        self._download(out if isinstance(out, list) else [out], buffers)

    def launch(self, source, *arguments, seed=0, **keywords):
        buffers = {}
        tilegemm.compile(source, **keywords)(*self._uploaded(list(arguments), buffers))
        self._download(buffers, buffers)

    def _uploaded(self, arguments, buffers):
        def upload(m):
            if m not in buffers:
                buffers[m] = self._upload(m)
            return ForeignTensor(buffers[m].data_ptr(), m.dtype, m.array.shape, m.strides, m.first)

        return _replace_matrices(arguments, upload)

    def _download(self, matrices, buffers):
        for matrix in matrices:
            if matrix.dtype not in FOUR_BIT:  # No result has 4 bits.
                matrix.buffer.view(np.uint8)[...] = buffers[matrix].cpu().numpy()

    def _upload(self, matrix):
        raw = matrix.buffer.view(np.uint8)
        if matrix.dtype in FOUR_BIT:
            nibbles = np.resize(raw & 0xF, len(raw) + len(raw) % 2)
            raw = nibbles[0::2] | nibbles[1::2] << 4
        return self._torch.from_numpy(raw).cuda()

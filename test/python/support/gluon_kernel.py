"""Kernels in Gluon, the part of Triton that lets a program name its layouts."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import blackwell, hopper


@gluon.jit
def _load_lines(source, lines: gl.constexpr, length: gl.constexpr, layout: gl.constexpr):
    starts = gl.arange(0, lines, gl.SliceLayout(1, layout))[:, None] * length
    return gl.load(source + starts + gl.arange(0, length, gl.SliceLayout(0, layout))[None, :])


@gluon.jit
def _store_sums(c, sums, held: gl.constexpr):
    m: gl.constexpr = sums.shape[0]
    n: gl.constexpr = sums.shape[1]
    starts = gl.arange(0, m, gl.SliceLayout(1, held))[:, None] * n
    gl.store(c + starts + gl.arange(0, n, gl.SliceLayout(0, held))[None, :], sums.load(held))


@gluon.jit
def _stage_codes(source, lines: gl.constexpr):
    codes = _load_lines(source, lines, 128, gl.BlockedLayout([1, 16], [4, 8], [4, 1], [1, 0]))
    return gl.allocate_shared_memory(codes.dtype, [lines, 128], gl.NVMMASharedLayout(128, 8), codes)


@gluon.jit
def _stage_scales(source):
    """Each bit of a byte's place in the chunk stands for a step along the rows, or along K."""
    chunk: gl.constexpr = gl.SharedLinearLayout(
        [[0, 1], [0, 2], [32, 0], [64, 0], [1, 0], [2, 0], [4, 0], [8, 0], [16, 0]]
    )
    scales = _load_lines(source, 128, 4, gl.BlockedLayout([1, 4], [32, 1], [4, 1], [1, 0]))
    return gl.allocate_shared_memory(scales.dtype, [128, 4], chunk, scales)


@gluon.jit
def product_of_copied_scales(a, b, c, a_scales, b_scales):
    """MXFP8 of 128x128x128, whose scales reach tensor memory by tcgen05.cp."""
    lhs, rhs = _stage_codes(a, 128), _stage_codes(b, 128).permute((1, 0))
    staged_a, staged_b = _stage_scales(a_scales), _stage_scales(b_scales)
    of_a = blackwell.allocate_tensor_memory(
        gl.uint8, [128, 4], blackwell.TensorMemoryScalesLayout()
    )
    of_b = blackwell.allocate_tensor_memory(
        gl.uint8, [128, 4], blackwell.TensorMemoryScalesLayout()
    )
    layout: gl.constexpr = blackwell.TensorMemoryLayout((128, 128), 1)
    sums = blackwell.allocate_tensor_memory(gl.float32, [128, 128], layout)
    done = gl.allocate_shared_memory(gl.int64, [1], hopper.mbarrier.MBarrierLayout())
    hopper.mbarrier.init(done, count=1)
    hopper.fence_async_shared()
    blackwell.tcgen05_copy(staged_a, of_a)
    blackwell.tcgen05_copy(staged_b, of_b)
    blackwell.tcgen05_mma_scaled(
        lhs, rhs, sums, of_a, of_b, "e4m3", "e4m3", use_acc=False, mbarriers=[done]
    )
    hopper.mbarrier.wait(done, 0, deps=[lhs, rhs, staged_a, staged_b])
    _store_sums(c, sums, blackwell.get_tmem_reg_layout(gl.float32, (128, 128), layout, 4))


@gluon.jit
def paired_product(a, b, c, n: gl.constexpr):
    """256 x n x 64 of 16 bits, by two blocks that each stage half of A and half of B."""
    halves: gl.constexpr = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0], [[1, 0]])
    staged: gl.constexpr = gl.NVMMASharedLayout(128, 16, cga_layout=[[1, 0]])
    rows, columns = _load_lines(a, 256, 64, halves), _load_lines(b, n, 64, halves)
    lhs = gl.allocate_shared_memory(rows.dtype, [256, 64], staged, rows)
    rhs = gl.allocate_shared_memory(columns.dtype, [n, 64], staged, columns).permute((1, 0))
    layout: gl.constexpr = blackwell.TensorMemoryLayout((128, n), 1, (2, 1), two_ctas=True)
    sums = blackwell.allocate_tensor_memory(gl.float32, [256, n], layout)
    done = gl.allocate_shared_memory(gl.int64, [1], gl.SwizzledSharedLayout(1, 1, 1, [0], [[0]]))
    hopper.mbarrier.init(done, count=1)
    hopper.fence_async_shared(cluster=True)
    blackwell.tcgen05_mma(lhs, rhs, sums, use_acc=False, mbarriers=[done])
    hopper.mbarrier.wait(done, 0, deps=[lhs, rhs])
    held: gl.constexpr = blackwell.get_tmem_reg_layout(
        gl.float32, (256, n), layout, 4, cga_layout=[[1, 0]]
    )
    _store_sums(c, sums, held)

"""`tilegemm.compile` runs a kernel or a product from MLIR text, with the source's arguments."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilegemm
from support import commands
from support.backends import MAIN_LOOPS
from support.matrices import Matrix, View, small_integers

TILE_KERNEL = (commands.ROOT / "examples/tile_kernel.mlir").read_text()

# The function lists its arguments in another order than the product, and has one to spare.
FUSED = """
!x = memref<Mx64xf16>
!w = memref<64x48xf16, strided<[1, 64]>>
!y = memref<Mx48xf32>
func.func @fused(%shift: i32, %bias: memref<48xf32>, %y: !y, %unused: index, %w: !w,
                 %gain: memref<f32>, %x: !x, %alpha: f32) {
  gemm.matmul %x, %w into %y
      with(%alpha, %y, %gain, %bias, %shift : f32, !y, memref<f32>, memref<48xf32>, i32)
      : !x, !w into !y {
  ^bb0(%sum: f32, %a: f32, %old: f32, %g: f32, %b: f32, %s: i32):
    %linear = math.fma %sum, %a, %b : f32
    %updated = math.fma %old, %g, %linear : f32
    %offset = arith.sitofp %s : i32 to f32
    %result = arith.subf %updated, %offset : f32
    gemm.yield %result : f32
  }
  return
}
"""


def fused(m):
    return FUSED.replace("<Mx", f"<{m}x")


def function(parameters, body):
    return f"func.func @f({parameters}) {{\n{body}\nreturn\n}}"


@pytest.fixture
def matrix():
    """Makes matrices whose products are exact."""
    rng = np.random.default_rng(0)

    def make(dtype, *shape, order="n"):
        return Matrix(dtype, shape, View(order), small_integers(rng, dtype, shape))

    return make


def check(result, expected):
    assert np.array_equal(result.values(), expected)
    assert not result.damaged_guards()


def check_fused(backend, matrix, source, m, **keywords):
    x, w, y = matrix("f16", m, 64), matrix("f16", 64, 48, order="t"), matrix("f32", m, 48)
    bias, gain = matrix("f32", 48), Matrix("f32", (), values=3)
    expected = 0.5 * x.values() @ w.values() + bias.values() + 3 * y.values() + 7
    backend.launch(source, -7, bias, y, None, w, gain, x, 0.5, **keywords)
    check(y, expected)


@pytest.mark.kernel
@pytest.mark.parametrize("target", MAIN_LOOPS)
def test_tile_kernel(backend, matrix, target):
    a, b, c = matrix("f16", 136, 72), matrix("f16", 72, 40), Matrix("f16", (136, 40))
    backend.launch(TILE_KERNEL, a, b, c, target=target)
    check(c, np.maximum(a.values() @ b.values(), 0))


@pytest.mark.kernel
@pytest.mark.parametrize("config", ["swap=0", "swap=1", "tile=64x16x32,split_k=2"])
def test_arguments_are_in_the_order_of_the_function(backend, matrix, config):
    check_fused(backend, matrix, fused(40), 40, config=config)


@pytest.mark.kernel
def test_dynamic_m(backend, matrix):
    for m in 1, 0, 300, 1:
        check_fused(backend, matrix, fused("?"), m)


@pytest.mark.kernel
def test_one_argument_as_both_operands(backend, matrix):
    source = "!m = memref<32x32xf16>\n" + function(
        "%c: !m, %a: !m", "gemm.matmul %a, %a into %c : !m, !m into !m"
    )
    a, c = matrix("f16", 32, 32), Matrix("f16", (32, 32))
    backend.launch(source, c, a)
    check(c, a.values() @ a.values())


@pytest.mark.kernel
def test_groups_of_rows(backend, matrix):
    source = "!x = memref<50x32xf16>\n!w = memref<3x32x24xf16>\n!y = memref<50x24xf32>\n"
    source += function(
        "%ends: memref<3xi64>, %w: !w, %x: !x, %y: !y",
        "gemm.grouped_matmul %x, %w into %y by(%ends : memref<3xi64>) : !x, !w into !y",
    )
    x, w, y = matrix("f16", 50, 32), matrix("f16", 3, 32, 24), Matrix("f32", (50, 24))
    backend.launch(source, Matrix("s64", (3,), values=[7, 7, 50]), w, x, y)
    check(y, np.vstack([x.values()[:7] @ w.values()[0], x.values()[7:] @ w.values()[2]]))


LISTS = "!l = memref<?x?x?xf16, strided<[?, ?, 1], offset: ?>, #gemm.list>\n" + function(
    "%c: !l, %a: !l, %b: !l", "gemm.grouped_matmul %a, %b into %c : !l, !l into !l"
)
SMALL_TILE = "tile=64x32x32,schedule=persistent"


@pytest.mark.kernel
def test_lists(backend, matrix):
    shapes = (5, 9, 17), (70, 3, 8)
    a = [matrix("f16", m, k) for m, _, k in shapes]
    b = [matrix("f16", k, n) for _, n, k in shapes]
    c = [Matrix("f16", (m, n)) for m, n, _ in shapes]
    backend.launch(LISTS, c, a, b, config=SMALL_TILE)
    for lhs, rhs, result in zip(a, b, c, strict=True):
        check(result, lhs.values() @ rhs.values())


def test_bad_lists():
    kernel = tilegemm.compile(LISTS, config=SMALL_TILE, emulate=True)
    assert kernel([], [], []) is None
    a, c = np.ones((2, 2), np.float16), np.ones((2, 2), np.float16)
    with pytest.raises(TypeError, match=r"argument 1 is a numpy\.ndarray; expected a list"):
        kernel([c], a, [a])
    with pytest.raises(ValueError, match="B has 2 matrices; it must have as many as A"):
        kernel([c], [a], [a, a])
    with pytest.raises(TypeError, match=r"argument 2\[1\] holds f32; expected f16"):
        kernel([c], [a], [a, a.astype(np.float32)])


LINALG = """
func.func @f(%y: memref<24x40xf32>, %w: memref<40x32xf16>, %x: memref<24x32xf16>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<24x40xf32>)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : memref<24x32xf16>, memref<40x32xf16>) outs(%y : memref<24x40xf32>)
  return
}
"""


@pytest.mark.kernel
def test_linalg_product_with_a_transposed_argument(backend, matrix):
    x, w, y = matrix("f16", 24, 32), matrix("f16", 40, 32), Matrix("f32", (24, 40))
    backend.launch(LINALG, y, w, x)
    check(y, x.values() @ w.values().T)


@pytest.mark.kernel
def test_pytorch_tensors(torch, device, random):
    kernel = tilegemm.compile(TILE_KERNEL, target="sm_80", emulate=device == "cpu")
    a, b = random(40, 64), random(64, 24)
    c = torch.full((40, 24), torch.nan, dtype=a.dtype, device=device)
    kernel(a, b, c)
    assert torch.equal(c.double(), (a.double() @ b.double()).relu())


@pytest.mark.gpu
def test_first_call_in_a_graph_with_scratch(torch, random):
    kernel = tilegemm.compile(fused(64), config="tile=64x16x32,schedule=split_k,split_k=2")
    x, w = random(64, 64), random(48, 64)
    y, bias, gain = (random(*shape, dtype=torch.float32) for shape in [(64, 48), (48,), ()])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel(1, bias, y, None, w.t(), gain, x, 2.0)
    for _ in range(2):
        x.copy_(random(64, 64))
        expected = 2 * x.double() @ w.double().t() + bias + gain * y - 1
        graph.replay()
        assert torch.equal(y.double(), expected)


def test_threads_share_a_kernel():
    def run(m):
        c = np.zeros((m, 8), np.float16)
        kernel = tilegemm.compile(TILE_KERNEL, target="a10", emulate=True)
        kernel(np.ones((m, 16), np.float16), np.ones((16, 8), np.float16), c)
        return (c == 16).all()

    with ThreadPoolExecutor(2) as threads:
        assert all(threads.map(run, range(1, 200, 40)))


ON_MOCK = """
import sys, tilegemm
from support.dlpack import ForeignTensor
a, b, c = (ForeignTensor(i << 20, "f16", (64, 64), (64, 1)) for i in (1, 2, 3))
tilegemm.compile(sys.stdin.read(), target="sm_80")(a, b, c)
"""


@pytest.mark.usefixtures("mock_gpu")
def test_second_process_takes_the_kernel_from_the_disk(tmp_path):
    path = os.pathsep.join([str(commands.ROOT / "test/python"), *sys.path])
    environment = os.environ | {"TILEGEMM_CACHE_DIR": str(tmp_path), "PYTHONPATH": path}
    environment["TILEGEMM_PTXAS"] = commands.find("ptxas")

    def entries():
        command = [sys.executable, "-c", ON_MOCK]
        subprocess.run(command, input=TILE_KERNEL, text=True, env=environment, check=True)
        return [entry.stat().st_ino for entry in tmp_path.glob("kernels/llvmcache-*")]

    # An entry that is written again is renamed into place, and so gets a new inode.
    first = entries()
    assert len(first) == 2  # The PTX and its machine code.
    assert entries() == first


RETURNS_A_TENSOR = """
!t = tensor<8x8xf32>
func.func @f(%a: !t, %b: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %c = linalg.matmul ins(%a, %b : !t, !t) outs(%zeros : !t) -> !t
  return %c : !t
}
"""
BAD_SOURCES = [
    (b"", {}, TypeError, "source is a bytes; expected MLIR text"),
    ("", {}, ValueError, "source has 0 gemm.matmul or gemm.kernel ops"),
    ("\n\n  kernel.mlir", {}, ValueError, "source:3:3: "),
    (fused(8).replace("<8x64", "<8x32"), {}, ValueError, "source:7:3: .* two values for K"),
    (RETURNS_A_TENSOR, {}, ValueError, "source:7:.* is not an argument of its function"),
    (TILE_KERNEL, {"config": "tile=64x64x64"}, ValueError, r"source:\d+:3: .* fixes tile="),
    (TILE_KERNEL, {"config": "tiles=1"}, ValueError, "unknown config field 'tiles'"),
    (TILE_KERNEL, {"target": "sm_70"}, ValueError, "unknown target 'sm_70'"),
]


@pytest.mark.parametrize("emulate", [False, True])
@pytest.mark.parametrize(
    ("source", "keywords", "error", "message"), BAD_SOURCES, ids=[row[3] for row in BAD_SOURCES]
)
def test_bad_source(source, keywords, error, message, emulate):
    with pytest.raises(error, match=message):
        tilegemm.compile(source, emulate=emulate, **keywords)


def ones(dtype, *shape, order="n"):
    return Matrix(dtype, shape, View(order), values=1).array


Y = ones("f32", 40, 48)
GOOD = [0, ones("f32", 48), Y, None, ones("f16", 64, 48, order="t"), ones("f32")]
GOOD += [ones("f16", 40, 64), 1.0]
BAD_CALLS = [
    (0, 1.5, TypeError, "argument 0 is 1.5; expected an integer"),
    (0, 2**31, ValueError, "argument 0 is 2147483648; expected -2147483648 to 2147483647"),
    (7, Y, TypeError, "argument 7 is a numpy.ndarray; expected a number"),
    (1, 1.0, TypeError, "argument 1 is a float; emulate=True takes plain NumPy arrays"),
    (1, [Y], TypeError, "argument 1 is a list; expected a tensor"),
    (1, ones("f16", 48), TypeError, "argument 1 holds f16; expected f32"),
    (1, ones("f32", 1, 48), ValueError, r"argument 1 has shape \(1, 48\); expected \(48,\)"),
    (6, ones("f16", 40, 32), ValueError, r"argument 6 has shape \(40, 32\); expected \(40, 64\)"),
    (1, ones("f32", 96)[::2], ValueError, r"argument 1 \(.* must have a stride of 1"),
    (1, Y[3], ValueError, r"C \(.* is written, but overlaps argument 1 "),
    (2, np.broadcast_to(Y, Y.shape), ValueError, "argument 2 is read-only"),
    (4, ones("f16", 64, 48), ValueError, r"B \(.* must have a stride of 1 between its rows"),
]


@pytest.mark.parametrize(
    ("index", "value", "error", "message"), BAD_CALLS, ids=[row[3] for row in BAD_CALLS]
)
def test_bad_argument(index, value, error, message):
    kernel = tilegemm.compile(fused(40), config="swap=0", emulate=True)
    with pytest.raises(error, match=message):
        kernel(*GOOD[:index], value, *GOOD[index + 1 :])


def test_wrong_count_of_arguments():
    kernel = tilegemm.compile(fused(40), config="swap=0", emulate=True)
    with pytest.raises(TypeError, match="the kernel takes 8 arguments, but was given 7"):
        kernel(*GOOD[:-1])


def test_host_memory_needs_the_emulator():
    with pytest.raises(ValueError, match=r"argument 0 is in host memory; .* emulate=True"):
        tilegemm.compile(TILE_KERNEL, target="sm_80")(Y, Y, Y)


@pytest.mark.kernel
@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize("cluster", ["2x1", "1x2"])
def test_a_clusters_spare_tile_is_not_stored(torch, device, target, cluster):
    """The work covers only a corner of C."""
    source = """
    !m = memref<128x128xf16>
    !sums = !gemm.tile<64x64xf32>
    !copy = !gemm.shared<64x64xf16>
    gemm.kernel @corner(%a: !m, %b: !m, %c: !m) {
      %c64 = arith.constant 64 : index
      %zero = arith.constant 0.0 : f32
      gemm.for_each_work (%row, %col, %begin, %end) in (%c64, %c64, %c64) tile [64, 64, 64] {
        %zeros = gemm.splat %zero : !sums
        %last = scf.for %k = %begin to %end step %c64 iter_args(%sums = %zeros) -> !sums {
          %x = gemm.copy %a[%row, %k] : !m -> !copy
          %y = gemm.copy %b[%k, %col] : !m -> !copy
          %next = gemm.dot %x, %y, %sums : !copy, !copy -> !sums
          scf.yield %next : !sums
        }
        gemm.store %last, %c[%row, %col] : !sums, !m
      }
    }"""
    a, b = (torch.randint(-2, 3, (128, 128), device=device).half() for _ in "ab")
    c = torch.full_like(a, 77)
    expected = c.clone()
    expected[:64, :64] = a[:64, :64].double() @ b[:64, :64].double()
    keywords = {"target": target, "config": f"cluster={cluster}", "emulate": device == "cpu"}
    tilegemm.compile(source, **keywords)(a, b, c)
    assert c.equal(expected)

"""Scratch memory comes from the allocator of the framework that holds the tensors."""

import ctypes
import gc
import subprocess
import sys

import pytest

import tilegemm
from support.tensors import is_product

pytestmark = pytest.mark.gpu

REPACK = "load_a=repack,load_b=repack"
MIB = 2**20

FULL_CACHE = """
import torch, tilegemm
x = torch.ones(8192, 8191, dtype=torch.bfloat16, device="cuda")
out = torch.empty(8192, 8192, dtype=torch.float32, device="cuda")
held = []
for size in 2**30, 2**26, 2**21:
    try:
        while True:
            held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        pass
del held
assert torch.cuda.mem_get_info()[0] < 2**26
tilegemm.matmul(x, x.t(), out=out)
tilegemm.matmul(x[:64], x[:64].t(), out=out[:64, :64], config="schedule=split_k,split_k=4")
assert out.min() == out.max() == 8191
"""


@pytest.mark.alone
def test_product_while_pytorch_caches_all_the_memory():
    subprocess.run([sys.executable, "-c", FULL_CACHE], check=True)


@pytest.mark.alone
def test_graphs_of_one_pool_share_their_scratch_and_free_it(torch, random):
    x, w = random(512, 4095), random(14336, 4095)
    out = tilegemm.matmul(x, w.t(), config=REPACK)
    scratch = tilegemm.workspace_bytes(x, w.t(), config=REPACK)
    assert scratch > 100 * MIB

    def free_bytes():
        gc.collect()
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]

    before, pool = free_bytes(), torch.cuda.graph_pool_handle()
    graphs = [torch.cuda.CUDAGraph() for _ in range(50)]
    for graph in graphs:
        with torch.cuda.graph(graph, pool=pool):
            tilegemm.matmul(x, w.t(), out=out, config=REPACK)
    assert before - free_bytes() < 2 * scratch
    for graph in graphs[::7]:
        x.copy_(random(512, 4095))
        graph.replay()
        assert is_product(out.cpu()[:8], x.cpu()[:8], w.cpu().t())
    del graph, graphs
    # The driver keeps some tens of MiB of its own once graphs have been made.
    assert before - free_bytes() < scratch


def test_scratch_is_pytorchs(torch, random):
    a, b = random(1024, 1023), random(1023, 1025)
    c = tilegemm.matmul(a, b, config=REPACK)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    tilegemm.matmul(a, b, out=c.fill_(torch.nan), config=REPACK)
    assert torch.cuda.max_memory_allocated() - before >= a.nbytes + b.nbytes
    assert torch.cuda.memory_allocated() == before
    assert is_product(c, a, b)


def test_graph_that_pytorch_does_not_know_of_keeps_its_own_scratch(torch, random):
    cuda, graph, executable = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    a, b = random(1024, 1023), random(1023, 1025)
    c = tilegemm.matmul(a, b, config=REPACK).fill_(torch.nan)
    size = tilegemm.workspace_bytes(a, b, config=REPACK)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        assert cuda.cuStreamBeginCapture_v2(stream, 0) == 0
        tilegemm.matmul(a, b, out=c, config=REPACK)
        assert cuda.cuStreamEndCapture(stream, ctypes.byref(graph)) == 0
        flags = ctypes.c_uint64(0)
        assert cuda.cuGraphInstantiateWithFlags(ctypes.byref(executable), graph, flags) == 0
        # These would get the memory that the allocator had lent to the graph.
        bystanders = [torch.full((size // 2,), 7, dtype=torch.uint8, device="cuda") for _ in "abcd"]
        assert cuda.cuGraphLaunch(executable, stream) == 0
        assert is_product(c, a, b)
        assert all((tensor == 7).all() for tensor in bystanders)
    assert cuda.cuGraphExecDestroy(executable) == cuda.cuGraphDestroy(graph) == 0


def test_scratch_is_cupys(gpu):
    cupy = pytest.importorskip("cupy")
    pool = cupy.cuda.MemoryPool()
    a, c = cupy.ones((1024, 1023), "float16"), cupy.zeros((1024, 1024), "float16")
    with cupy.cuda.using_allocator(pool.malloc):
        tilegemm.matmul(a, a.T, out=c, config=REPACK)
    assert pool.total_bytes() >= 2 * a.nbytes
    assert pool.used_bytes() == 0
    assert (c == 1023).all()

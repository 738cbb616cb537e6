"""What only a GPU has: streams, graphs, workspaces, other frameworks, and room for large sizes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import tilegemm
from support.backends import MAIN_LOOPS
from support.tensors import is_product

pytestmark = pytest.mark.gpu

SPLIT = "schedule=split_k,split_k=4"
REPACK = "load_a=repack,load_b=repack"
# Tens of milliseconds.
LONG_WAIT_CLOCKS = 50_000_000


def test_cupy_arrays(gpu):
    cupy = pytest.importorskip("cupy")
    numpy = pytest.importorskip("numpy")
    host = numpy.random.default_rng(0).integers(-3, 4, (40, 56)).astype("float32")
    a = cupy.asarray(host)
    c = tilegemm.matmul(a, a.T)
    assert isinstance(c, cupy.ndarray)
    assert (c.get() == host @ host.T).all()
    backwards = tilegemm.matmul(a[:, ::-1], a[::-1].T)
    assert (backwards.get() == host[:, ::-1] @ host[::-1].T).all()


@pytest.mark.parametrize("target", MAIN_LOOPS)
@pytest.mark.parametrize(
    "shape", [(4096, 4096, 4096), (2177, 3001, 1535), (16, 14336, 4096)], ids=str
)
def test_sizes_that_fill_the_gpu(random, target, shape):
    m, n, k = shape
    x, w = random(m, k), random(n, k)
    assert is_product(tilegemm.matmul(x, w.t(), target=target), x, w.t())


@pytest.mark.parametrize("target", MAIN_LOOPS)
def test_row_stride_past_32_bit_offsets(torch, random, target):
    a = torch.empty_strided((3, 16), (2**30, 1), dtype=torch.int8, device="cuda")
    a.copy_(random(3, 16))
    b = random(16, 16, dtype=torch.int8).t()
    assert is_product(tilegemm.matmul(a, b, target=target), a, b)
    del a
    torch.cuda.empty_cache()


@pytest.mark.parametrize("target", MAIN_LOOPS)
def test_result_past_32_bit_offsets(torch, random, target):
    a, b = random(16744, 16), random(16, 128256)
    if torch.cuda.mem_get_info()[0] < 6e9:
        pytest.skip("needs 6 GB of free memory")
    c = torch.full((16744, 128256), torch.nan, dtype=a.dtype, device="cuda")
    tilegemm.matmul(a, b, out=c, target=target)
    wrong = sum((c[i : i + 1024] != a[i : i + 1024] @ b).any() for i in range(0, len(a), 1024))
    assert int(wrong) == 0
    del c
    torch.cuda.empty_cache()


def test_call_from_a_new_thread(random):
    a, b = random(100, 64), random(64, 72)
    with ThreadPoolExecutor(1) as thread:
        assert is_product(thread.submit(tilegemm.matmul, a, b).result(), a, b)


def test_call_runs_on_the_current_stream(torch, random):
    late, b = random(64, 64), random(64, 64)
    a, c = torch.zeros_like(late), tilegemm.matmul(late, b).zero_()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # On any other stream the product would be of the zeros.
        torch.cuda._sleep(LONG_WAIT_CLOCKS)
        a.copy_(late)
        tilegemm.matmul(a, b, out=c)
    torch.cuda.synchronize()
    assert is_product(c, late, b)


def test_threads_split_at_once_on_their_own_streams(torch, random):
    # More streams than the runtime has workspaces.
    pairs = [(random(32, 4096), random(4096, 64)) for _ in range(20)]
    torch.cuda.synchronize()

    def multiply(pair):
        with torch.cuda.stream(torch.cuda.Stream()):
            return [tilegemm.matmul(*pair, config=SPLIT) for _ in range(20)]

    with ThreadPoolExecutor(len(pairs)) as threads:
        results = list(threads.map(multiply, pairs))
    torch.cuda.synchronize()
    for (a, b), products in zip(pairs, results, strict=True):
        stacked = torch.stack(products)
        assert is_product(stacked, a.expand(len(products), -1, -1), b)


def test_stream_k_counters_survive_two_streams(torch, random):
    a, b = random(7, 128, 16384), random(16384, 128)
    expected = (a.double() @ b.double()).half()
    launches = 10_000
    c = torch.full((launches, 128, 128), torch.nan, dtype=a.dtype, device="cuda")
    streams = torch.cuda.Stream(), torch.cuda.Stream()
    torch.cuda.synchronize()
    for i in range(launches):
        with torch.cuda.stream(streams[i % 2]):
            tilegemm.matmul(a[i % 7], b, out=c[i], config="schedule=stream_k")
    torch.cuda.synchronize()
    assert all((c[i::7] == expected[i]).all() for i in range(7))


@pytest.mark.parametrize("target", ["sm_90a"])
def test_dependent_launch_waits_for_the_kernel_before(torch, target):
    """Each product reads what the last one wrote, and overwrites what that one read."""
    size, steps = 1024, 200
    shift = torch.eye(size, dtype=torch.float16, device="cuda").roll(1, dims=1)
    start = torch.randn(size, size, device="cuda").half()
    x, y = start.clone(), torch.empty_like(start)
    keywords = {"target": target, "config": "pdl=1"}
    tilegemm.matmul(x, shift, out=y, **keywords)
    torch.cuda._sleep(LONG_WAIT_CLOCKS)  # The launches queue up behind it.
    for _ in range(steps // 2):
        tilegemm.matmul(x, shift, out=y, **keywords)
        tilegemm.matmul(shift, y, out=x, **keywords)
    assert x.equal(start.roll((-steps // 2, steps // 2), dims=(0, 1)))


@pytest.mark.parametrize("target", ["sm_90a"])
@pytest.mark.parametrize(
    ("rows", "size", "pins"),
    [
        pytest.param(128, 256, "atom=wgmma,load_a=direct,load_b=direct", id="tma"),
        pytest.param(128, 255, "atom=mma,load_a=realign,load_b=realign", id="realign"),
        pytest.param(128, 255, "load_a=repack,load_b=realign", id="repack-a"),
        pytest.param(128, 255, REPACK, id="repack"),
        pytest.param(1, 255, "atom=vector", id="vector"),
    ],
)
def test_chain_of_small_dependent_products(torch, target, rows, size, pins):
    """Each kernel starts while the product before is still writing one of its operands."""
    steps = 200
    shift = torch.eye(size, dtype=torch.float16, device="cuda").roll(1, dims=1)
    start = torch.randn(rows, size, device="cuda").half()
    x, y = start.clone(), torch.empty_like(start)
    keywords = {"target": target, "config": f"pdl=1,{pins}"}
    tilegemm.matmul(x, shift, out=y, **keywords)
    torch.cuda._sleep(LONG_WAIT_CLOCKS)  # The launches queue up behind it.
    for _ in range(steps // 2):
        tilegemm.matmul(x, shift, out=y, **keywords)
        tilegemm.matmul(y, shift, out=x, **keywords)
    assert x.equal(start.roll(steps, dims=1))


def test_graph_repacks_at_each_replay(torch, random):
    a, b = random(130, 257), random(257, 131)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = tilegemm.matmul(a, b, config=REPACK)
    for _ in range(3):
        a.copy_(random(130, 257))
        b.copy_(random(257, 131))
        graph.replay()
        assert is_product(c, a, b)


def test_graph_keeps_its_workspace(torch, random):
    a, b = (torch.ones(s, dtype=torch.float16, device="cuda") for s in [(16, 8192), (8192, 128)])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        # No other test uses this config, so the kernel is compiled under capture.
        c = tilegemm.matmul(a, b, config="schedule=split_k,split_k=11")
    x, y = random(512, 8192), random(8192, 512)
    larger = tilegemm.matmul(x, y, config=SPLIT)
    bystanders = [torch.full((2**power,), 7.0, device="cuda") for power in range(10, 24)]
    for scale in 1, 2:
        a.fill_(scale)
        graph.replay()
        assert (c == 8192 * scale).all()
    assert is_product(larger, x, y)
    assert all((tensor == 7).all() for tensor in bystanders)


@pytest.mark.sanitize
def test_callers_workspace(torch, random):
    a, b = random(64, 4096), random(4096, 96)
    size = tilegemm.workspace_bytes(a, b, config=SPLIT)
    assert tilegemm.workspace_bytes(a, b, config="split_k=1,load_a=direct,load_b=direct") == 0
    memory = torch.zeros(size + 4096, dtype=torch.uint8, device="cuda")
    for _ in range(3):
        a = random(64, 4096)
        c = tilegemm.matmul(a, b, config=SPLIT, workspace=memory[:size])
        assert is_product(c.cpu(), a.cpu(), b.cpu())  # cuBLAS is slow to load under the sanitizer.
    assert memory[:size].any()
    assert not memory[size:].any()
    with pytest.raises(ValueError, match=f"has {size - 16} bytes but this launch needs {size}"):
        tilegemm.matmul(a, b, config=SPLIT, workspace=memory[: size - 16])
    with pytest.raises(ValueError, match="multiple of 16"):
        tilegemm.matmul(a, b, config=SPLIT, workspace=memory[1:])


def test_host_memory_is_refused(torch, random):
    a = random(16, 16)
    with pytest.raises(ValueError, match="b is in host memory"):
        tilegemm.matmul(a, a.cpu())
    with pytest.raises(ValueError, match="offsets is in host memory"):
        tilegemm.grouped_matmul(a, a[None], torch.tensor([16]))

"""What a busy server meets on a real GPU: a shared cache, full memory, and very many calls."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tilegemm
from support.tensors import is_product

pytestmark = pytest.mark.gpu

SPLIT = "schedule=split_k,split_k=4"
WORKER = """
import tilegemm, torch
a, b = (torch.randint(-1, 2, shape).half() for shape in [(100, 512), (512, 72)])
c = torch.full((100, 72), torch.nan, dtype=torch.float16, device="cuda")
tilegemm.matmul(a.cuda(), b.cuda(), out=c)
assert c.cpu().double().equal(a.double() @ b.double())
"""


def integers(torch, *shape, device="cuda"):
    return torch.randint(-1, 2, shape, device=device).half()


def test_processes_share_the_cache_and_mend_it(tmp_path):
    def run(count):
        environment = {**os.environ, "TILEGEMM_CACHE_DIR": str(tmp_path), "TILEGEMM_PTXAS": ""}
        command = [sys.executable, "-c", WORKER]
        workers = [subprocess.Popen(command, env=environment) for _ in range(count)]
        assert [worker.wait() for worker in workers] == [0] * count
        (entry,) = tmp_path.glob("kernels/llvmcache-*")
        return entry, entry.stat().st_ino, entry.read_bytes()

    entry, inode, contents = run(3)
    assert run(1) == (entry, inode, contents)
    entry.write_bytes(contents.replace(b"add.s32", b"sub.s32"))
    assert entry.read_bytes() != contents
    assert run(1)[2] == contents


def test_out_of_memory_is_an_ordinary_error(torch):
    a, b = integers(torch, 64, 4096), integers(torch, 4096, 96)
    assert is_product(tilegemm.matmul(a, b, config=SPLIT), a, b)
    # Rows that share their memory cost nothing until they are copied: then 2 TiB.
    huge = integers(torch, 1, 2**20).expand(2**20 - 1, -1)
    with pytest.raises(torch.OutOfMemoryError):
        tilegemm.matmul(huge, integers(torch, 2**20, 16), config="atom=mma,load_a=repack")
    assert is_product(tilegemm.matmul(a, b, config=SPLIT), a, b)


def test_a_million_calls_leave_memory_flat(torch):
    a, b = integers(torch, 64, 256), integers(torch, 256, 64)
    c = torch.full_like(a[:, :64], torch.nan)
    calls = [(a[:m], c[:m]) for m in range(15, 65)]

    def resident_bytes_after(count):
        for _ in range(count // len(calls)):
            for rows, out in calls:
                tilegemm.matmul(rows, b, out=out, config="tile=64x64x64,schedule=split_k,split_k=2")
        torch.cuda.synchronize()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    before = resident_bytes_after(20_000)
    assert resident_bytes_after(1_000_000) - before < 8_000_000
    assert is_product(c, a, b)


def test_several_gpus(torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    for device in [*range(torch.cuda.device_count())] * 2:
        a, b = (integers(torch, *shape, device=device) for shape in [(64, 4096), (4096, 96)])
        assert is_product(tilegemm.matmul(a, b, config=SPLIT), a, b)
        assert torch.cuda.current_device() == 0

"""One suite for two backends: tests marked `kernel` run on the one that --backend names."""

import functools

import hypothesis
import pytest
from hypothesis import HealthCheck, Phase

import tilegemm
from support import commands
from support.backends import TARGETS, Emulator, Gpu
from tilegemm import _native


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=10, help="for each property")
    parser.addoption("--shrink", action="store_true", help="shrink a failing example")
    parser.addoption("--kernels", default="0:24", help="the seeds of random kernels, as FIRST:END")


def pytest_configure(config):
    hypothesis.settings.register_profile(
        "tilegemm",
        max_examples=config.getoption("examples"),
        derandomize=config.getoption("hypothesis_seed") is None,
        database=None,
        deadline=None,
        # Each attempt compiles a kernel, so shrinking takes minutes.
        phases=[Phase.generate, Phase.shrink] if config.getoption("shrink") else [Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    hypothesis.settings.load_profile("tilegemm")


@pytest.fixture(scope="session")
def gpu():
    return Gpu()


@pytest.fixture(scope="session")
def backend(request):
    return request.getfixturevalue("gpu") if request.config.option.backend == "gpu" else Emulator()


@pytest.fixture(scope="session")
def torch():
    import torch

    return torch


@pytest.fixture
def device(request):
    """Where PyTorch's tensors lie. Kernels on those of "cpu" are emulated."""
    needs_gpu = request.node.get_closest_marker("gpu") or request.config.option.backend == "gpu"
    return "cuda" if needs_gpu else "cpu"


@pytest.fixture
def matmul(device):
    return functools.partial(tilegemm.matmul, emulate=device == "cpu")


@pytest.fixture
def grouped_matmul(device):
    return functools.partial(tilegemm.grouped_matmul, emulate=device == "cpu")


@pytest.fixture
def torch_on_the_backend(torch, monkeypatch, device):
    """Seeds PyTorch, and has `tilegemm.torch` take tensors on `device`."""
    torch.manual_seed(0)
    monkeypatch.setattr("tilegemm._torch_ops.device_type", device)


@pytest.fixture
def random(torch, device):
    """Makes PyTorch's tensors of -1, 0 and 1, whose products are exact."""
    torch.manual_seed(0)

    def make(*shape, dtype=torch.float16):
        return torch.randint(-1, 2, shape, device=device).to(dtype)

    return make


@pytest.fixture
def launches(monkeypatch):
    """The kind of each launch so far."""
    seen = []
    for name in "matmul", "launch":

        def spy(*arguments, name=name, call=getattr(_native, name)):  # noqa: B008
            seen.append(name)
            return call(*arguments)

        monkeypatch.setattr(_native, name, spy)
    return seen


@pytest.fixture
def one_rank(torch, device):
    """A mesh for FSDP and DTensor that holds only this process, and opens no socket."""
    from torch.distributed.device_mesh import init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=1)
    yield init_device_mesh(device, (1,))
    torch.distributed.destroy_process_group()


@pytest.fixture
def mock_gpu(monkeypatch):
    """For child processes: a driver whose kernels do nothing, in a microsecond for each block."""
    folder = commands.ROOT / "build/test/unit/mock"
    if not folder.exists():
        pytest.skip("needs the mock driver, which is built with the unit tests")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))


@pytest.fixture(params=TARGETS)
def target(request):
    """Every target, unless the test is parametrized with its own."""
    return request.param


@pytest.fixture(autouse=True)
def _skip_target_that_cannot_run(request):
    node = request.node
    target = hasattr(node, "callspec") and node.callspec.params.get("target")
    on_gpu = node.get_closest_marker("gpu") or (
        node.get_closest_marker("kernel") and request.config.option.backend == "gpu"
    )
    if target and on_gpu and not request.getfixturevalue("gpu").runs(target):
        pytest.skip(f"this GPU cannot run {target}")

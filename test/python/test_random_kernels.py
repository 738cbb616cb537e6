"""Random tile kernels against the interpreter. For more of them, add --kernels=0:500."""

import re

import pytest

from support import commands
from support.backends import Emulator
from support.random_kernels import generate

CONFIGS = {
    "sm_75": ("sm_75", ""),
    "sm_86": ("sm_86", ""),
    "sm_90a": ("sm_90a", ""),
    "sm_90a-mma": ("sm_90a", "main_loop=warp_specialized,atom=mma"),
    "sm_100f": ("sm_100f", ""),
    "sm_120f-tma": ("sm_120f", "main_loop=warp_specialized"),
}
# Keywords of `generate`, and the step between the seeds that also run with them.
FEATURES = [(["dequantizes"], 4), (["indexes"], 3), (["dequantizes", "indexes"], 16)]
VIEW_USERS = ["copy", "load", "store", "gather", "scatter"]
# The generator does not know of these limits, which few of its kernels meet.
LIMITS = "must start at a whole byte|a thread needs about|main_loop=multistage would be legal"


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        seeds = range(*map(int, metafunc.config.option.kernels.split(":")))
        cases = [pytest.param(seed, [], id=str(seed)) for seed in seeds]
        cases += [
            pytest.param(seed, features, id="-".join([str(seed), *features]))
            for features, step in FEATURES
            for seed in seeds[::step]
        ]
        metafunc.parametrize(("seed", "features"), cases)


@pytest.mark.kernel
@pytest.mark.parametrize(("target", "config"), CONFIGS.values(), ids=CONFIGS)
def test_agrees_with_the_interpreter(tmp_path, backend, seed, features, target, config):
    kernel = generate(seed, **dict.fromkeys(features, True))
    if not kernel.has_tensor_cores:
        config = config.removesuffix(",atom=mma")
    path = tmp_path / "kernel.mlir"
    path.write_text(kernel.source)
    flags = ["--shape", kernel.shape, "--seed", seed, "--target", target, f"--config={config}"]
    flags += ["--emulate"] if isinstance(backend, Emulator) else []
    done = commands.attempt("gemm-run", path, "--check", *flags)
    if limit := re.search(LIMITS, done.stderr):
        pytest.skip(limit[0])
    if done.returncode or "check passed" not in done.stdout:
        report = [f"seed {seed}", kernel.source, " ".join(done.args), done.stdout, done.stderr]
        pytest.fail("\n".join(report), pytrace=False)

    # Bounds that allow anything would let every kernel pass. Those of fp8 sums are always wide.
    compared = int(re.search(r"check passed: (\d+) of \1 ", done.stdout)[1])
    loose = re.search(r"(\d+) of them have loose bounds", done.stdout)
    if loose and not re.search(r"gemm\.dot .*f8", kernel.source):
        assert int(loose[1]) <= compared / 2, f"seed {seed}\n{kernel.source}"


def test_a_seed_gives_one_kernel():
    assert generate(5) == generate(5) != generate(6)


def test_kernels_are_valid_and_cover_the_language(tmp_path):
    sources = "\n".join(generate(seed).source for seed in range(200))
    sources += "\n".join(generate(seed, dequantizes=True).source for seed in range(200, 260))
    indexed = [generate(seed, indexes=True).source for seed in range(260, 360)]
    assert any("gemm.dot" not in source for source in indexed)
    sources += "\n".join(indexed)
    (tmp_path / "all.mlir").write_text(sources)
    commands.run("gemm-opt", tmp_path / "all.mlir", "-o", tmp_path / "printed.mlir")
    ops = "broadcast combine copy dot gather iota load map reduce scatter splat store"
    patterns = [rf"gemm\.{op} " for op in ops.split()] + [
        r"memref\.load",
        r"memref\.transpose",
        r"= scf\.if",
        r"  scf\.if",
        r"  scf\.for",
        r"iter_args.*-> \(.*, index\)",
        r"gemm\.dot .*: !gemm\.tile<\w+>, !gemm\.shared",
        r"gemm\.dot .*: !gemm\.shared<\w+>, !gemm\.tile",
        r"gemm\.dot .*f16>, !gemm\.shared<\w+i4>",
        r"gemm\.map .*: !gemm\.shared",
        r"gemm\.dequantize %\w+ :",
        r"gemm\.dequantize .*scale.*zero.*interleaved = 0",
        r"gemm\.dequantize .*E8M0.*interleaved = 1",
        r"(%\w+) = gemm\.dequantize .*(\n.*){1,12}gemm\.dot \1,",
        r"(%\w+) = gemm\.dequantize .*\n.*gemm\.dot %\w+, \1\b",
        r"(%\w+) = gemm\.dequantize .*\n.*gemm\.map \1 ",
        *(rf"gemm\.index_select .* along {dim}" for dim in (0, 1)),
        *(rf"gemm\.{op} .*_{view}\[" for op in VIEW_USERS for view in ("s", "s_t")),
        r"gemm\.gather .*xi64",
        r"gemm\.store .*<1x",
        r"gemm\.store .*x1x",
    ]
    assert [pattern for pattern in patterns if not re.search(pattern, sources)] == []

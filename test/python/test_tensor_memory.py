"""Products by tcgen05, and the emulator's rules for tensor memory."""

import functools
import re

import numpy as np
import pytest

import tilegemm
from support import commands
from support.layers import Layer
from support.matrices import View
from support.products import Product


def plan(target, dtype="bf16", shape=(4096, 4096, 4096), **keywords):
    return tilegemm.plan(*shape, dtype=dtype, layout="nt", target=target, **keywords)


def test_only_its_targets_opt_into_tcgen05():
    assert plan("sm_100f")["atom"] == plan("sm_100a")["atom"] == "m128nNk16"
    assert (plan("sm_100f", "s8")["atom"], plan("sm_100a", "s8")["atom"]) == (
        "m16n8k32",
        "m128nNk32",
    )
    assert plan("b200")["atom"] == "m16n8k16"
    assert "the target sm_100f has tcgen05" in plan("b200")["fallback"]
    assert "the target sm_100a has tcgen05" in plan("b200", "s8")["fallback"]
    assert "fallback" not in plan("b200", "f64")


@pytest.mark.parametrize(
    ("target", "dtype", "offer"),
    [
        ("thor", "bf16", "compute capability 10.x, the target sm_100f has tcgen05"),
        ("sm_100f", "s8", "compute capability 10.0, the target sm_100a has tcgen05"),
        ("rtx5090", "bf16", "compute capability 12.x, the target sm_120f has TMA"),
    ],
)
def test_a_remark_names_the_target_and_its_gpus(target, dtype, offer):
    assert offer in plan(target, dtype)["fallback"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--target sm_100a --dtype e4m3 --scales block", "for e4m3 by e4m3 with block scales;"),
        ("--target sm_100a --acc-dtype f16", "for f16 by f16 with sums in f16;"),
        ("--target sm_100a --dtype bf16 --with norm", "with a norm;"),
        ("--target b200", "or, on a GPU of compute capability 10.x, the target sm_100f"),
        ("--target sm_100f --dtype s8", "compute capability 10.0, the target sm_100a"),
    ],
)
def test_a_pinned_tcgen05_is_refused_with_the_cause(flags, complaint):
    problem = "--shape=256x256x256", "--layout=nt", "--config=atom=tcgen05"
    assert complaint in commands.attempt("gemm-compile", *problem, *flags.split()).stderr


def test_a_pair_needs_two_sms():
    with pytest.raises(ValueError, match="a cluster has at most 1 blocks"):
        plan("sm_100f", config="cluster=2x1", sm_count=1)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("tile=256x256x64", "columns of tensor memory, and there are 512"),
        ("atom=tcgen05,tile=64x64x64", "not a multiple of the atom"),
        ("schedule=ping_pong", "ping_pong needs wgmma"),
        ("cluster=2x1,atom=mma", "sm_100f has no clusters but the pairs of tcgen05"),
        ("cluster=4x1", "the only cluster of tcgen05 is a pair"),
        ("cluster=2x1,swap=1", "the only cluster of tcgen05 is a pair"),
        ("schedule=cluster_split_k", "the only cluster of tcgen05 is a pair"),
        ("cluster=2x1,swap=0,schedule=stream_k", "a pair of blocks cannot also split K"),
        ("cluster=2x1,swap=0,tile=128x48x64", "needs its N to be a multiple of 32"),
        ("atom=tcgen05,main_loop=multistage", "does not take main_loop=multistage"),
    ],
)
def test_configs_that_cannot_work(config, complaint):
    with pytest.raises(ValueError, match=complaint):
        plan("sm_100f", config=config)


@pytest.mark.kernel
@pytest.mark.parametrize("target", ["sm_100f"])
@pytest.mark.parametrize("layout", ["nt", "nn", "tn"])
@pytest.mark.parametrize(
    "tiling", ["128x16x64", "128x256x64,warps=4x2", "256x80x32,warps=4x1", "256x128x64,warps=8x1"]
)
def test_buffers_take_many_turns(backend, target, layout, tiling):
    config = f"tile={tiling},swap=0,cluster=1x1,schedule=persistent,stages=2"
    product = Product((520, 296, 200), target, out_dtype="f32", config=config, sm_count=1)
    product.with_layout(layout).check(backend)


@pytest.mark.kernel
@pytest.mark.parametrize("target", ["sm_100f"])
def test_an_empty_k_leaves_nothing_of_the_tile_before(backend, target):
    config = "tile=128x32x64,swap=0,schedule=persistent"
    groups = {"form": "k", "groups": [64, 128, 128, 128, 200]}
    Layer((128, 32, 200), target, a=View("t"), config=config, sm_count=1, **groups).check(backend)


def test_large_products_are_paired():
    large = plan("sm_100f")
    assert large["cluster"] == ([1, 2] if large["swap"] else [2, 1])
    assert plan("sm_100f", config=large["config"])["config"] == large["config"]
    # Each block stages half of B, so the ring can be deeper.
    stages = [
        plan("sm_100f", config=f"tile=128x256x64,swap=0,schedule=persistent,cluster={own}")[
            "stages"
        ]
        for own in ("1x1", "2x1")
    ]
    assert stages[0] < stages[1]


@pytest.mark.kernel
@pytest.mark.parametrize("target", ["sm_100f"])
@pytest.mark.parametrize("layout", ["nt", "nn", "tn"])
@pytest.mark.parametrize(
    "tiling", ["128x32x64", "128x256x64,warps=4x2", "256x96x32,warps=4x1", "256x128x64,warps=8x1"]
)
def test_pairs_take_many_turns(backend, target, layout, tiling):
    """The last pair's second block has no rows, and at times no columns of B."""
    config = f"tile={tiling},swap=0,cluster=2x1,schedule=persistent,stages=2"
    product = Product((520, 296, 200), target, out_dtype="f32", config=config, sm_count=2)
    product.with_layout(layout).check(backend)


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_kernels_own_first_accumulators_are_added(blocks):
    """Its work has only half of the rows, so a pair's second block must store nothing."""
    source = """
    !a = memref<256x128xf16>
    !c = memref<256x32xf32>
    !sums = !gemm.tile<128x32xf32>
    gemm.kernel @from_c(%a: !a, %b: memref<128x32xf16>, %c: !c) {
      %c32 = arith.constant 32 : index
      %c128 = arith.constant 128 : index
      gemm.for_each_work (%row, %col, %begin, %end) in (%c128, %c32, %c128) tile [128, 32, 32] {
        %first = gemm.load %c[%row, %col] block [1, 1] : !c -> !sums
        %last = scf.for %k = %begin to %end step %c32 iter_args(%sums = %first) -> !sums {
          %x = gemm.copy %a[%row, %k] : !a -> !gemm.shared<128x32xf16>
          %y = gemm.copy %b[%k, %col] : memref<128x32xf16> -> !gemm.shared<32x32xf16>
          %next = gemm.dot %x, %y, %sums
              : !gemm.shared<128x32xf16>, !gemm.shared<32x32xf16> -> !sums
          scf.yield %next : !sums
        }
        gemm.store %last, %c[%row, %col] : !sums, !c
      }
    }"""
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-3, 4, shape) for shape in ((256, 128), (128, 32), (256, 32)))
    out = c.astype(np.float32)
    kernel = tilegemm.compile(
        source, target="sm_100f", config=f"atom=tcgen05,cluster={blocks}x1", emulate=True
    )
    kernel(a.astype(np.float16), b.astype(np.float16), out)
    c[:128] += a[:128] @ b
    np.testing.assert_array_equal(out, c)


@pytest.fixture(scope="module")
def kernel():
    """One block takes four tiles, so it uses each buffer twice."""
    problem = "--shape=128x128x256", "--layout=nt", "--target=sm_100f", "--sm-count=1"
    config = "--config=tile=128x32x64,warps=4x1,swap=0,stages=2,schedule=persistent"
    return commands.run("gemm-compile", *problem, config, "--emit=mlir").stdout


def verdict(folder, text):
    path = folder / "kernel.mlir"
    path.write_text(text)
    result = commands.attempt("gemm-run", path, "--emulate", "--check")
    return result.stdout + result.stderr


def test_the_kernel_passes_as_it_is(tmp_path, kernel):
    assert "check passed" in verdict(tmp_path, kernel)


def without(pattern, index=None):
    """Drops each line that matches, or only one of them."""

    def edit(text):
        lines = list(re.finditer(rf"(?m)^ *{pattern}.*\n", text))
        for line in reversed(lines if index is None else [lines[index]]):
            text = text[: line.start()] + text[line.end() :]
        return text

    return edit


def replacing(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text)


def with_operand(op, position, value):
    """Gives each `op` a new operand, whose definition `value` makes from the old one."""

    def edit(match):
        operands, name = match[2].split(", "), f"%edited{match.start()}"
        definition = f"{name} = {value(operands[position])}"
        operands[position] = name
        return f"{definition}\n{match[1]}{', '.join(operands)}"

    return replacing(rf"((?:%\w+ = )?{op} )(%[\w#.-]+(?:, %[\w#.-]+)*)", edit)


def constant(number, kind="i32"):
    return lambda _: f"arith.constant {number} : {kind}"


def moved(by):
    return lambda old: f"llvm.getelementptr {old}[{by}] : (!llvm.ptr<6>) -> !llvm.ptr<6>, i8"


def unwaited(text):
    """The loads' results go on without their wait."""
    for wait in re.finditer(r"(%\w+):2 = gemm\.tcgen05_wait_ld (%\w+), (%\w+).*", text):
        text = text.replace(wait[0], "")
        text = text.replace(f"{wait[1]}#0", wait[2]).replace(f"{wait[1]}#1", wait[3])
    return text


def read_early(text):
    """The wait stays, but the registers are read without it."""
    wait = re.search(r"(%\w+):2 = gemm\.tcgen05_wait_ld (%\w+), (%\w+)", text)
    return text.replace(f"{wait[1]}#0", wait[2])


FENCE_AFTER, FENCE_BEFORE = r"nvvm\.tcgen05\.fence <after>", r"nvvm\.tcgen05\.fence <before>"
ALLOC = r"nvvm\.tcgen05\.alloc .*"
# The text has the producer, the issuer and the consumers in that order.
BREACHES = {
    "no wait for the sums": (
        without(r"gemm\.mbarrier_wait", -1),
        "still be writing|not all allocated",
    ),
    "no fence before a load": (without(FENCE_AFTER, 1), "needs a tcgen05.fence::after_thread_sync"),
    "no wait for a load": (unwaited, "it needs a tcgen05.wait"),
    "registers read before the wait": (read_early, "check failed"),
    "no fence after a load": (without(FENCE_BEFORE), "needs a tcgen05.fence::before_thread_sync"),
    "no fence before an mma": (without(FENCE_AFTER, 0), "this thread needs a tcgen05.fence::after"),
    "no wait for the buffer": (without(r"gemm\.mbarrier_wait", 1), "race|arrives 1 times"),
    "no wait for the stage": (without(r"gemm\.mbarrier_wait", 2), "race|check failed"),
    "a stage freed while it is read": (
        replacing(r"nvvm\.tcgen05\.commit", "nvvm.mbarrier.arrive"),
        "may still be (reading|writing)",
    ),
    "another warp's lanes": (with_operand(r"nvvm\.tcgen05\.ld", 0, moved(32 << 16)), "only lanes"),
    "columns that are not its own": (
        with_operand(r"nvvm\.tcgen05\.mma", 0, moved(-64)),
        "are not all allocated",
    ),
    "not freed": (without(r"nvvm\.tcgen05\.dealloc"), "is not freed when the block exits"),
    "freed too early": (without(r"nvvm\.barrier id"), "may still be using|not all allocated"),
    "half freed": (
        with_operand(r"nvvm\.tcgen05\.dealloc", 1, constant(32)),
        "no tcgen05.alloc gave",
    ),
    "96 columns": (with_operand(r"nvvm\.tcgen05\.alloc", 1, constant(96)), "use a power of two"),
    "no permit": (
        replacing(rf"({ALLOC})\n(.*relinquish.*)", r"\2\n\1"),
        "after tcgen05.relinquish_alloc_permit",
    ),
    "a larger request": (
        replacing(
            r"(nvvm\.tcgen05\.alloc (%\w+), .*)",
            r"%few = arith.constant 32 : i32\n"
            r"nvvm.tcgen05.alloc \2, %few : !llvm.ptr<3>, i32\n\1",
        ),
        "no request may be larger",
    ),
    "all ones": (with_operand(r"nvvm\.tcgen05\.mma", 3, constant(-1)), "input format 7"),
    "the descriptor of a wgmma": (
        with_operand(r"nvvm\.tcgen05\.mma", 1, constant(0x4000004000010040, "i64")),
        "bits 46 to 48",
    ),
    "integers on sm_100f": (
        replacing("mma_kind<f16>", "mma_kind<i8>"),
        "has no tcgen05.mma of the",
    ),
    "the portable target": (replacing('"sm_100f"', '"sm_100"'), "sm_100 has no tensor memory"),
}


@pytest.mark.parametrize("breach", BREACHES)
def test_each_breach_is_caught(tmp_path, kernel, breach):
    edit, complaint = BREACHES[breach]
    assert re.search(complaint, verdict(tmp_path, edit(kernel)))


@pytest.fixture(scope="module")
def scaled_kernel():
    """Each stage's columns of scales are used twice."""
    problem = "--shape=128x32x512", "--microscaled=mxfp4", "--target=sm_100f"
    config = "--config=tile=128x32x128,warps=4x1,swap=0,stages=2,schedule=persistent"
    return commands.run("gemm-compile", *problem, config, "--emit=mlir").stdout


def test_the_scaled_kernel_passes_as_it_is(tmp_path, scaled_kernel):
    assert "check passed" in verdict(tmp_path, scaled_kernel)


COPY, SCALED = r"nvvm\.tcgen05\.cp", r"nvvm\.tcgen05\.mma\.block_scale"
# The descriptor of the first of its multiplies.
MXFP4 = 0x08880480


def with_descriptor(bits):
    return with_operand(SCALED, 3, constant(bits))


def copying_again(text):
    """The last copy is repeated after the first multiply that reads its columns."""
    copy = re.findall(rf"{COPY} .*", text)[-1]
    return re.sub(rf"({SCALED} .*)", rf"\1\n{copy}", text, count=1)


SCALED_BREACHES = {
    "scales overwritten while they are read": (copying_again, "still be writing or reading"),
    "no fence before a copy": (without(FENCE_AFTER, 0), "needs a tcgen05.fence::after_thread_sync"),
    "no fence after cp.async": (without(r"nvvm\.fence\.proxy", 0), "no fence.proxy.async"),
    "no copy": (without(COPY), "check failed"),
    "a copy to other columns": (with_operand(COPY, 0, moved(-256)), "are not all allocated"),
    "a copy to some lanes": (with_operand(COPY, 0, moved(32 << 16)), "cannot start at lane 32"),
    "scales in other columns": (with_operand(SCALED, 6, moved(-256)), "are not all allocated"),
    "scales of A at an odd byte": (with_descriptor(MXFP4 | 1 << 29), "cannot start at byte 1"),
    "scales of B at an odd byte": (with_descriptor(MXFP4 | 3 << 4), "cannot start at byte 3"),
    "ue4m3 for blocks of 32": (with_descriptor(MXFP4 ^ 1 << 23), "only for blocks of 16"),
    "the format of e2m1 in another kind": (with_descriptor(MXFP4 | 5 << 7), "input format 5"),
    "transposed codes of 4 bits": (with_descriptor(MXFP4 | 1 << 16), "transpose only inputs of 16"),
    "64 rows": (with_descriptor(MXFP4 ^ 12 << 24), "with an M of 128"),
}


@pytest.mark.parametrize("breach", SCALED_BREACHES)
def test_each_breach_with_scales_is_caught(tmp_path, scaled_kernel, breach):
    edit, complaint = SCALED_BREACHES[breach]
    assert re.search(complaint, verdict(tmp_path, edit(scaled_kernel)))


@pytest.fixture(scope="module")
def paired_kernel():
    """One pair takes four tiles."""
    problem = "--shape=256x128x256", "--layout=nt", "--target=sm_100f", "--sm-count=2"
    config = "--config=tile=128x32x64,warps=4x1,swap=0,stages=2,schedule=persistent,cluster=2x1"
    return commands.run("gemm-compile", *problem, config, "--emit=mlir").stdout


def test_the_paired_kernel_passes_as_it_is(tmp_path, paired_kernel):
    assert "check passed" in verdict(tmp_path, paired_kernel)


def in_turn(*edits):
    return lambda text: functools.reduce(lambda text, edit: edit(text), edits, text)


def by_rank(first, second):
    """An i32 that differs between the blocks."""
    return lambda _: (
        f"""scf.execute_region -> i32 {{
        %rank = nvvm.read.ptx.sreg.cluster.ctarank : i32
        %is_second = arith.trunci %rank : i32 to i1
        %first = arith.constant {first} : i32
        %second = arith.constant {second} : i32
        %own = arith.select %is_second, %second, %first : i32
        scf.yield %own : i32
    }}"""
    )


def with_ranks_exchanged(text):
    """The blocks change places, both where they read their ranks and where they name one."""

    def other(rank):
        return f"""scf.execute_region -> i32 {{
            %one = arith.constant 1 : i32
            %other = arith.xori {rank}, %one : i32
            scf.yield %other : i32
        }}"""

    text = re.sub(
        r"(%\w+) = (nvvm\.read\.ptx\.sreg\.cluster\.ctarank.*)",
        lambda op: f"%rank{op.start()} = {op[2]}\n{op[1]} = {other(f'%rank{op.start()}')}",
        text,
    )
    return with_operand(r"nvvm\.mapa", 1, other)(text)


MMA = r"nvvm\.tcgen05\.mma"
# The descriptor of its multiplies.
PAIRED = 0x10080010
PAIRED_BREACHES = {
    "two groups": (
        replacing("ctaGroup = #nvvm.cta_group<cta_2>", "ctaGroup = #nvvm.cta_group<cta_1>"),
        "a kernel keeps to one",
    ),
    "no cluster": (replacing("cluster_m = 2", "cluster_m = 1"), "is in no cluster of two"),
    "no meeting before the allocation": (
        in_turn(without(r"nvvm\.cluster\.arrive", 0), without(r"nvvm\.cluster\.wait", 0)),
        "may not have started",
    ),
    "unequal requests": (
        with_operand(r"nvvm\.tcgen05\.alloc", 1, by_rank(64, 128)),
        "and the other block of its pair",
    ),
    "no meeting before the columns are freed": (
        without(r"gemm\.mbarrier_wait", -1),
        "of the other block may still be using",
    ),
    "the second block issues": (with_ranks_exchanged, "only the first block of a pair may issue"),
    "the M of one block": (with_operand(MMA, 3, constant(PAIRED ^ 24 << 24)), "128 for each block"),
    "an N of 24": (with_operand(MMA, 3, constant(PAIRED ^ 7 << 17)), "N of 24 is illegal"),
    "commits to one block": (
        replacing(r", multicast_mask = %\w+(.*), i16", r"\1"),
        "deadlock",
    ),
    "no wait for the second block's stage": (
        without(r"gemm\.mbarrier_wait", 2),
        "race|check failed|arrives 1 times",
    ),
}


@pytest.mark.parametrize("breach", PAIRED_BREACHES)
def test_each_breach_of_a_pair_is_caught(tmp_path, paired_kernel, breach):
    edit, complaint = PAIRED_BREACHES[breach]
    assert re.search(complaint, verdict(tmp_path, edit(paired_kernel)))

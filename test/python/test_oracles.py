"""The emulator's Blackwell and f64 instructions, against two readings of the ISA that are not ours.

No GPU has run those instructions for us, and one misreading would go into both the emulator and the
lowering. So they must also agree with Triton's kernels, and with CuTe's layouts and descriptors.
"""

import re
from pathlib import Path

import numpy as np
import pytest

import tilegemm
from support import commands, foreign
from support.atoms import Atom, each_scaled_mma_sync, each_scaled_tcgen05_atom, each_tcgen05_atom
from support.layers import MICROSCALE_BLOCKS

CUTE = (Path(__file__).parent / "data/cute_layouts.txt").read_text()
TRITON_TYPES = {"f16": "fp16", "bf16": "bf16", "tf32": "fp32", "f32": "fp32", "e4m3": "fp8e4nv"}
TRITON_TYPES |= {"e5m2": "fp8e5", "e2m1": "u8", "e8m0": "u8"}


def verdicts(folder, module):
    """Those of gemm-run, on small integers and on any values."""
    path = folder / "kernel.mlir"
    path.write_text(module)
    flags = path, "--target", re.search(r'arch = "(\w+)"', module)[1], "--emulate"
    runs = (commands.attempt("gemm-run", *flags, check) for check in ("--integers", "--check"))
    return [run.stdout + run.stderr for run in runs]


def assert_right(folder, module):
    exact, rounded = verdicts(folder, module)
    assert "all exact" in exact
    assert "check passed" in rounded


def codes_per_byte(atom):
    return 2 if atom.a == "e2m1" else 1


@pytest.fixture
def from_triton(tmp_path, monkeypatch):
    """Compiles one of Triton's kernels. It gives the body, the threads and the shared memory."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    triton = pytest.importorskip("triton")
    from triton.experimental.gluon._runtime import GluonASTSource

    from support import gluon_kernel, triton_kernel

    def compile_(name, version, types, blocks=1, **constants):
        is_gluon = hasattr(gluon_kernel, name)
        function = getattr(gluon_kernel if is_gluon else triton_kernel, name)
        source = GluonASTSource if is_gluon else triton.compiler.ASTSource
        kinds = [f"*{TRITON_TYPES[own]}" for own in types] + ["constexpr"] * len(constants)
        aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(types)) if version == 100}
        signature = dict(zip(function.arg_names, kinds, strict=True))
        kernel = triton.compile(
            source(function, signature, constants, aligned),
            target=triton.backends.compiler.GPUTarget("cuda", version, 32),
            options={"num_ctas": blocks},
        )
        body = foreign.body_of_llvm_ir(kernel.asm["llir"], tmp_path)
        return body, 32 * kernel.metadata.num_warps, kernel.metadata.shared

    return compile_


@each_scaled_mma_sync
def test_tritons_scaled_kernel_is_exact(tmp_path, from_triton, target, atom):
    m, n, k = shape = 32, 32, 128
    types = atom.a, atom.b, "f32", atom.scale, atom.scale
    sizes = m, n, k // codes_per_byte(atom), k // MICROSCALE_BLOCKS[atom.scale]
    constants = {"a_type": atom.a, "b_type": atom.b, "sizes": sizes}
    body, *launch = from_triton("scaled_product", 120, types, **constants)
    assert f"#gemm.atom<{atom.name}, {atom.a}, {atom.b}, f32>" in body
    assert_right(tmp_path, foreign.module_of(body, target, atom, shape, *launch))


# Between them, they have swizzles of 32, 64 and 128 bytes, along K and across it.
@pytest.mark.parametrize(
    ("a", "b", "layout", "n", "k"),
    [
        ("bf16", "bf16", "nt", 64, 128),
        ("f16", "f16", "nt", 32, 32),
        ("f16", "f16", "nn", 16, 16),
        ("bf16", "bf16", "tn", 32, 32),
        ("f16", "f16", "tn", 128, 64),
        ("tf32", "tf32", "nt", 32, 32),
        ("e4m3", "e5m2", "nt", 32, 128),
    ],
)
def test_tritons_tcgen05_kernel_is_exact(tmp_path, from_triton, a, b, layout, n, k):
    m, atom = 128, Atom("", a, b, "f32", "")
    strides = *((k, 1) if layout[0] == "n" else (1, m)), *((n, 1) if layout[1] == "n" else (1, k))
    body, *launch = from_triton("product", 100, (a, b, "f32"), sizes=(m, n, k), strides=strides)
    assert "nvvm.tcgen05.mma" in body
    assert_right(tmp_path, foreign.module_of(body, "sm_100f", atom, (m, n, k), *launch, layout))


@pytest.mark.parametrize(
    ("a", "b", "scale", "n", "k"),
    [
        ("e4m3", "e5m2", "e8m0", 256, 128),
        ("e5m2", "e4m3", "e8m0", 64, 128),
        ("e2m1", "e2m1", "e8m0", 128, 256),
        ("e2m1", "e2m1", "e4m3", 128, 128),
    ],
)
def test_tritons_scaled_tcgen05_kernel_is_exact(tmp_path, from_triton, a, b, scale, n, k):
    """Its threads store the scales to tensor memory."""
    atom = Atom("", a, b, "f32", scale)
    sizes = 128, n, k // codes_per_byte(atom), k // MICROSCALE_BLOCKS[scale]
    types = a, b, "f32", scale, scale
    body, *launch = from_triton("scaled_product", 100, types, a_type=a, b_type=b, sizes=sizes)
    assert "nvvm.tcgen05.mma.block_scale" in body
    assert_right(tmp_path, foreign.module_of(body, "sm_100f", atom, (128, n, k), *launch))


def test_scales_must_be_in_every_quarter_of_the_lanes(tmp_path, from_triton):
    """Here each thread stores its own index among them."""
    atom, types = Atom("", "e4m3", "e4m3", "f32", "e8m0"), ("e4m3", "e4m3", "f32", "e8m0", "e8m0")
    constants = {"a_type": "e4m3", "b_type": "e4m3", "sizes": (128, 128, 128, 4)}
    body, *launch = from_triton("scaled_product", 100, types, **constants)
    body = re.sub(
        r"(nvvm\.tcgen05\.st %\w+), %\w+( .* : vector<4xi32>)",
        r"%id = nvvm.read.ptx.sreg.tid.x : i32\n"
        r"%ids = vector.broadcast %id : i32 to vector<4xi32>\n\1, %ids\2",
        body,
    )
    module = foreign.module_of(body, "sm_100f", atom, (128, 128, 128), *launch)
    assert "must be the same in all four quarters" in verdicts(tmp_path, module)[0]


def test_tritons_copy_of_scales_is_exact(tmp_path, from_triton):
    atom, types = Atom("", "e4m3", "e4m3", "f32", "e8m0"), ("e4m3", "e4m3", "f32", "e8m0", "e8m0")
    body, *launch = from_triton("product_of_copied_scales", 100, types)
    assert "nvvm.tcgen05.cp" in body
    assert_right(tmp_path, foreign.module_of(body, "sm_100f", atom, (128, 128, 128), *launch))


@pytest.mark.parametrize("n", [64, 256])
def test_tritons_pair_of_blocks_is_exact(tmp_path, from_triton, n):
    atom = Atom("", "bf16", "bf16", "f32", "")
    body, *launch = from_triton("paired_product", 100, ("bf16", "bf16", "f32"), blocks=2, n=n)
    assert "ctaGroup = #nvvm.cta_group<cta_2>" in body
    module = foreign.module_of(body, "sm_100f", atom, (256, n, 64), *launch, blocks=2)
    assert_right(tmp_path, module)


def from_cute(name):
    return re.search(rf"^{name} (.*)$", CUTE, re.MULTILINE)[1]


def cute_layout(name, rows=32):
    """The index that it gives each lane, or other row, and each of its values."""
    sizes, strides = (np.array(re.findall(r"\d+", own), int) for own in from_cute(name).split(":"))
    digits = np.unravel_index(np.arange(sizes.prod()), sizes, order="F")
    return (strides @ np.array(digits)).reshape((rows, -1), order="F")


def cute_layouts(atom):
    """For each operand, lane and value: its row of A or C, or column of B, and its place there."""
    return {
        operand: np.divmod(cute_layout(f"{atom.name} {operand}"), 8 if operand[0] == "b" else 16)[
            ::-1
        ]
        for operand in ("a", "b", "a_scales", "b_scales", "c")
    }


def one_instruction(atom, layouts):
    """Each lane loads and stores what `layouts` give it."""
    per_byte, block = codes_per_byte(atom), MICROSCALE_BLOCKS[atom.scale]
    k, lines = 32 * per_byte, ["%lane = nvvm.read.ptx.sreg.tid.x : i32"]

    def address(argument, offsets):
        """`offsets` has a count of bytes for each lane."""
        name = f"%at{len(lines)}"
        lines.append(f"""
            {name}_all = arith.constant dense<{offsets.tolist()}> : vector<32xi32>
            {name}_own = llvm.extractelement {name}_all[%lane : i32] : vector<32xi32>
            {name} = llvm.getelementptr %arg{argument}[{name}_own]
                : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8""")
        return name

    def load(argument, offsets, bits=32):
        at = address(argument, offsets)
        lines.append(f"{at}_bits = gemm.ld_global {at} if %always : !llvm.ptr<1> -> i{bits}")
        if bits == 32:
            return f"{at}_bits"
        lines.append(f"{at}_word = arith.extui {at}_bits : i{bits} to i32")
        return f"{at}_word"

    def registers(argument, operand):
        line, place = layouts[operand]
        words = (line * k + place).reshape(32, -1, 4 * per_byte)
        assert (np.diff(words) == 1).all(), "a register holds neighbours along K"
        return ", ".join(load(argument, first // per_byte) for first in words[..., 0].T)

    def scales(argument, operand):
        """CuTe gives a lane one line's scale for each of its codes."""
        line, place = layouts[operand]
        assert (place == np.arange(k)).all()
        return load(argument, line[:, 0] * k // block, 8 * k // block)

    lines.append(f"""
        %a = vector.from_elements {registers(0, "a")} : vector<4xi32>
        %b = vector.from_elements {registers(1, "b")} : vector<2xi32>
        %zeros = arith.constant dense<0.0> : vector<4xf32>
        %sums = gemm.mma_sync #gemm.atom<{atom.name}, {atom.a}, {atom.b}, f32> %a, %b, %zeros
            scales({scales(3, "a_scales")}, {scales(4, "b_scales")})
            : vector<4xi32>, vector<2xi32>, vector<4xf32>
        %bits = vector.bitcast %sums : vector<4xf32> to vector<4xi32>""")
    row, column = layouts["c"]
    for i, offsets in enumerate((4 * (8 * row + column)).T):
        at = address(2, offsets)
        lines.append(f"""
            %sum{i} = vector.extract %bits[{i}] : i32 from vector<4xi32>
            gemm.st_global %sum{i}, {at} if %always : i32, !llvm.ptr<1>""")
    return foreign.module_of("\n".join(lines), "sm_120f", atom, (16, 8, k), threads=32)


@each_scaled_mma_sync
def test_registers_lie_as_cute_says(tmp_path, target, atom):
    assert_right(tmp_path, one_instruction(atom, cute_layouts(atom)))


@pytest.mark.parametrize("operand", ["a", "b", "a_scales", "b_scales", "c"])
def test_a_misread_layout_would_be_caught(tmp_path, operand):
    atom = Atom("m16n8k64_nv", "e2m1", "e2m1", "f32", "e4m3")
    layouts = cute_layouts(atom)
    layouts[operand] = tuple(np.roll(own, 1, axis=0) for own in layouts[operand])
    for verdict in verdicts(tmp_path, one_instruction(atom, layouts)):
        assert "check failed" in verdict


def test_f64_registers_lie_as_cute_says(tmp_path):
    lines = ["%lane = nvvm.read.ptx.sreg.tid.x : i32"]
    for argument, (operand, count, pitch) in enumerate([("a", 16, 4), ("b", 8, 4), ("c", 16, 8)]):
        place, line = np.divmod(cute_layout(f"m16n8k4 {operand}"), count)
        for i, offsets in enumerate((line * pitch + place).T):
            own = f"%{operand}{i}"
            lines.append(f"""
                {own}_all = arith.constant dense<{offsets.tolist()}> : vector<32xi32>
                {own}_own = llvm.extractelement {own}_all[%lane : i32] : vector<32xi32>
                {own}_at = llvm.getelementptr %arg{argument}[{own}_own]
                    : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f64""")
    lines += [
        f"""%{own}_bits = gemm.ld_global %{own}_at if %always : !llvm.ptr<1> -> vector<2xi32>
            %{own} = llvm.bitcast %{own}_bits : vector<2xi32> to f64"""
        for own in ("a0", "a1", "b0")
    ]
    lines.append("""
        %a = vector.from_elements %a0, %a1 : vector<2xf64>
        %b = vector.from_elements %b0 : vector<1xf64>
        %zeros = arith.constant dense<0.0> : vector<4xf64>
        %sums = gemm.mma_sync #gemm.atom<m16n8k4, f64, f64, f64> %a, %b, %zeros
            : vector<2xf64>, vector<1xf64>, vector<4xf64>""")
    lines += [
        f"""%c{i} = vector.extract %sums[{i}] : f64 from vector<4xf64>
            %c{i}_bits = llvm.bitcast %c{i} : f64 to vector<2xi32>
            gemm.st_global %c{i}_bits, %c{i}_at if %always : vector<2xi32>, !llvm.ptr<1>"""
        for i in range(4)
    ]
    atom = Atom("m16n8k4", "f64", "f64", "f64", "")
    assert_right(tmp_path, foreign.module_of("\n".join(lines), "sm_90a", atom, (16, 8, 4), 32))


def our_kernel(target, atom, layout, tile, blocks=1):
    flags = f"--dtype={atom.a}", f"--b-dtype={atom.b}", f"--layout={layout}", f"--target={target}"
    if atom.scale:
        flags = *flags, f"--microscaled={'nvfp4' if atom.scale == 'e4m3' else 'mxfp8'}"
    config = f"--config=atom=tcgen05,tile={tile},warps=4x1,swap=0,cluster={blocks}x1"
    return commands.run("gemm-compile", "--shape=512x512x512", *flags, config, "--emit=mlir").stdout


def constants_of(*kernel):
    """The integers in our own kernel."""
    text = our_kernel(*kernel)
    return {int(number) % 2**64 for number in re.findall(r"arith.constant (-?\d+) : i", text)}


@each_tcgen05_atom
def test_instruction_descriptors_are_cutes(target, atom):
    for layout in ("nt", "tn", "nn") if atom.a.endswith("f16") else ("nt",):
        wanted = int(from_cute(f"instruction {atom.a} {atom.b} {layout}"), 16)
        assert wanted in constants_of(target, atom, layout, "128x48x64")


@each_scaled_tcgen05_atom
def test_scaled_instruction_descriptors_are_cutes(target, atom):
    wanted = from_cute(f"instructions {atom.name} {atom.a} {atom.b}").split()
    assert {int(bits, 16) for bits in wanted} <= constants_of(target, atom, "nt", "128x48x128")


@pytest.mark.parametrize(
    "atom", [Atom("", "bf16", "bf16", "f32", ""), Atom("", "e2m1", "e2m1", "f32", "e4m3")]
)
def test_a_pairs_instruction_descriptors_are_cutes(atom):
    wanted = int(from_cute(f"paired {atom.a}"), 16)
    assert wanted in constants_of("sm_100f", atom, "nt", "128x96x64", 2)


def test_each_block_of_a_pair_has_the_scales_of_a_lone_one():
    """So CuTe says, for shared and for tensor memory. Triton has no pairs with scales."""
    assert from_cute("scales_of_block 2") == from_cute("scales_of_block 1")
    atom = Atom("", "e4m3", "e4m3", "f32", "e8m0")
    for blocks in 1, 2:
        text = our_kernel("sm_100f", atom, "nt", "128x192x128", blocks)
        assert 512 * text.count("nvvm.tcgen05.cp") == int(from_cute("scale_bytes_of_block"))


def test_tiled_scales_lie_as_cute_says():
    scales = np.random.default_rng(0).integers(1, 256, (200, 11), np.uint8)
    places = cute_layout("tiled_scales", rows=256)[:200, : 11 * 32 : 32]
    wanted = np.zeros(256 * 12, np.uint8)
    wanted[places] = scales
    np.testing.assert_array_equal(tilegemm.tile_microscales(scales), wanted.reshape(2, -1))


@pytest.mark.parametrize("width", [32, 64, 128])
@pytest.mark.parametrize("layout", ["nt", "nn"])
def test_matrix_descriptors_are_cutes(width, layout):
    """The upper word has B's swizzle, its stride and the version. Triton vouches for the lower."""
    tile = f"128x64x{width // 2}" if layout == "nt" else f"128x{width // 2}x16"
    wanted = int(from_cute(f"matrix {layout[1]} {width}"), 16) >> 32 << 32
    assert wanted in constants_of("sm_100f", Atom("", "f16", "f16", "f32", ""), layout, tile)


def test_loads_from_tensor_memory_lie_as_cute_says(tmp_path):
    """An outer product is stored as Triton's kernels do it, and loaded as ours do it."""
    # CuTe counts the bits of 16 lanes of 16 columns, which lie as the rows of C do.
    places = cute_layout("load_16x256b_x2")[:, ::32] // 32
    stores = "".join(
        f"""
        %all{h}{i} = arith.constant dense<{(places[:, i] + 256 * h).tolist()}> : vector<32xi32>
        %own{h}{i} = llvm.extractelement %all{h}{i}[%lane : i32] : vector<32xi32>
        %to{h}{i} = llvm.getelementptr %rows[%own{h}{i}] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
        %word{h}{i} = vector.extract %done#{h}[{i}] : i32 from vector<8xi32>
        gemm.st_global %word{h}{i}, %to{h}{i} if %always : i32, !llvm.ptr<1>"""
        for h in range(2)
        for i in range(8)
    )
    body = (Path(__file__).parent / "data/outer_product.mlir").read_text() + stores
    atom = Atom("", "f32", "f32", "f32", "")
    assert_right(tmp_path, foreign.module_of(body, "sm_100f", atom, (128, 16, 1), 128, 16))

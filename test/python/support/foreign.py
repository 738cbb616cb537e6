"""Kernels that tilegemm did not lower, as the thread-level source that the emulator runs."""

import itertools
import re
from typing import ClassVar

from support import commands
from support.layers import MICROSCALE_BLOCKS

_FOREIGN_OP = re.compile(
    r'^ *(?:(?P<result>%\w+) = )?llvm\.(?:inline_asm|call_intrinsic)[^"]*"(?P<text>[^"]*)"'
    r'(?:, "[^"]*")?(?P<operands>[^:]*): \((?P<types>.*)\) -> (?P<type>.*)$',
    re.MULTILINE,
)
# A branch around one block.
_TRIANGLE = re.compile(
    r"llvm\.cond_br (%\w+), (\^\w+), (\^\w+)\n *\2:[^\n]*\n(.*?)llvm\.br \3\n *\3:[^\n]*", re.DOTALL
)
_MATRICES = (
    "layout = #nvvm.mma_layout<row>, eltType = #nvvm.ld_st_matrix_elt_type<b16>, "
    "shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>"
)
# Triton leaves out these fences, which the ISA and the emulator ask for.
_BEFORE, _AFTER = "nvvm.tcgen05.fence <before>", "nvvm.tcgen05.fence <after>"


def _argument(part, dtype, shape, order):
    major, strides = (
        ("row_major", [shape[1], 1]) if order == "n" else ("column_major", [1, shape[0]])
    )
    return (
        f'{{part = "{part}", form = "matrix", type = "{dtype}", major = "{major}", '
        f"sizes = {list(shape)}, strides = {strides}, align_bits = 8, extent_bits = 8, "
        f'layers = "?", layer_stride = "?", written = {str(part == "c").lower()}}}'
    )


def module_of(body, target, atom, shape, threads, shared_bytes=0, layout="nt", blocks=1):
    """A product by one cluster. Its `%arg`s point at A, B, C and any microscales of A and of B.

    None has gaps. C is row-major, and the microscales are K-major.
    """
    m, n, k = shape
    a, b = (dtype.replace("tf32", "f32") for dtype in (atom.a, atom.b))
    arguments = [
        _argument("a", a, (m, k), layout[0]),
        _argument("b", b, (k, n), layout[1]),
        _argument("c", atom.accumulator, (m, n), "n"),
    ]
    if block := MICROSCALE_BLOCKS.get(atom.scale):
        arguments.append(_argument("microscale_a", atom.scale, (m, k // block), "n"))
        arguments.append(_argument("microscale_b", atom.scale, (k // block, n), "t"))
    params = ", ".join(f'{{kind = "pointer", argument = {i}}}' for i in range(len(arguments)))
    pointers = ", ".join(f"%arg{i}: !llvm.ptr<1>" for i in range(len(arguments)))
    return f"""
llvm.mlir.global external @global_smem() {{addr_space = 3 : i32}} : !llvm.array<0 x i8>
llvm.func @foreign({pointers}) attributes {{nvvm.kernel, gemm.manifest = #gemm.manifest<{{
    arch = "{target}", entry = "foreign", threads = {threads}, shared_bytes = {shared_bytes},
    is_matmul = true, arguments = [{", ".join(arguments)}], params = [{params}],
    extents = [{{constant = {m}}}, {{constant = {n}}}, {{constant = {k}}}],
    grid = {{schedule = "data_parallel", grouping = "none", tile_m = {m // blocks}, tile_n = {n},
        tile_k = {k}, split_k = 1, cluster_m = {blocks}, cluster_n = 1, resident_blocks = 2}},
    repacks = [], repack_launch = {{entry = "", params = []}}}}>}} {{
  %always = arith.constant true
{body}
  llvm.return
}}"""


def _group(blocks):
    return f"{{group = #nvvm.cta_group<cta_{blocks}>}}"


def _as(text):
    return lambda translation: translation._lines.append(text)


class _Translation:
    """Our ops for one piece of inline PTX, or for one intrinsic."""

    def __init__(self, op, names, has_tensor_memory):
        self._names, self._has_tensor_memory = names, has_tensor_memory
        self._result, self._type = op["result"], op["type"]
        self._operands = re.findall(r"%\w+", op["operands"])
        self._types = op["types"].split(", ")
        self._lines = []
        text = op["text"]
        if guard := re.match(r"@\$(\d+) ", text):
            self._lines.append(f"scf.if {self._operands[int(guard[1])]} {{")
        for pattern, emit in self._FORMS.items():
            if form := re.search(pattern, text):
                emit(self, *form.groups())
                self.text = "\n".join(self._lines) + "\n}" * bool(guard)
                return
        raise NotImplementedError(f"no op stands for '{text}'")

    def _define(self, text, name=None):
        name = name or next(self._names)
        self._lines.append(f"{name} = {text}")
        return name

    def _vector(self, first, count):
        """Of the operands from `first` on, and its type."""
        own = f"vector<{count}x{self._types[first]}>"
        elements = ", ".join(self._operands[first : first + count])
        return self._define(f"vector.from_elements {elements} : {own}"), own

    def _give(self, values):
        """Makes the op's struct."""
        struct = self._define(f"llvm.mlir.poison : {self._type}")
        for i, value in values.items():
            name = self._result if i == max(values) else None
            struct = self._define(f"llvm.insertvalue {value}, {struct}[{i}] : {self._type}", name)

    def _give_elements(self, vector, count, element):
        where = f"{element} from vector<{count}x{element}>"
        self._give(
            {i: self._define(f"vector.extract {vector}[{i}] : {where}") for i in range(count)}
        )

    def _in_tensor_memory(self, index, offset=0):
        address = self._define(f"arith.addi {self._operands[index]}, {self._i32(offset)} : i32")
        return self._define(f"llvm.inttoptr {address} : i32 to !llvm.ptr<6>")

    def _i32(self, value):
        return self._define(f"arith.constant {value} : i32")

    def _synchronize(self, text):
        self._lines += [_BEFORE, text, _AFTER] if self._has_tensor_memory else [text]

    def _scaled_mma(self, shape, a, b, scale):
        (sums, _), (lhs, _), (rhs, _) = self._vector(0, 4), self._vector(4, 4), self._vector(8, 2)
        atom = f"#gemm.atom<{shape}_{'mx' if scale == 'e8m0' else 'nv'}, {a}, {b}, f32>"
        product = self._define(
            f"gemm.mma_sync {atom} {lhs}, {rhs}, {sums} scales({', '.join(self._operands[10:])}) "
            ": vector<4xi32>, vector<2xi32>, vector<4xf32>"
        )
        self._give_elements(product, 4, "f32")

    def _load_matrices(self, count):
        load = f"nvvm.ldmatrix {self._operands[0]} {{num = {count} : i32, {_MATRICES}}}"
        self._define(f"{load} : (!llvm.ptr<3>) -> {self._type}", self._result)

    def _store_matrices(self):
        operands, types = ", ".join(self._operands), ", ".join(self._types)
        self._lines.append(f"nvvm.stmatrix {operands} {{{_MATRICES}}} : {types}")

    def _load(self, vector):
        load = f"gemm.ld_global {self._operands[0]} if %always : !llvm.ptr<1> ->"
        if not vector:
            self._define(f"{load} {self._type}", self._result)
        else:
            self._give_elements(self._define(f"{load} vector<{vector}xi32>"), int(vector), "i32")

    def _store(self, vector):
        value, own = self._vector(0, int(vector)) if vector else (self._operands[0], "i32")
        address = self._operands[-1]
        self._lines.append(f"gemm.st_global {value}, {address} if %always : {own}, !llvm.ptr<1>")

    def _shuffle(self):
        self._define(f"nvvm.shfl.sync idx {', '.join(self._operands)} : i32 -> i32", self._result)

    def _elect(self):
        self._give({1: self._define("nvvm.elect.sync -> i1")})

    def _init_mbarrier(self, count):
        operands = f"{self._operands[1]}, {self._i32(count)}"
        self._lines.append(f"nvvm.mbarrier.init {operands} : !llvm.ptr<3>, i32")

    def _wait_for_mbarrier(self):
        self._synchronize(f"gemm.mbarrier_wait {', '.join(self._operands)} : !llvm.ptr<3>")

    def _allocate(self, name, group, columns):
        # Triton does not have a pair meet first, as the emulator asks. All threads do so here.
        if group == "2":
            self._lines[:0] = _BEFORE, "nvvm.cluster.arrive", "nvvm.cluster.wait", _AFTER
        operands = f"{self._operands[1]}, {self._i32(columns)}"
        self._lines.append(
            f"nvvm.tcgen05.{name} {operands} {_group(group)} : {self._types[1]}, i32"
        )

    def _relinquish(self, group):
        self._lines.append(f"nvvm.tcgen05.relinquish_alloc_permit {_group(group)}")

    def _multiply(self, group, kind):
        operands = ", ".join([self._in_tensor_memory(0), *self._operands[1:5]])
        self._lines.append(
            f"nvvm.tcgen05.mma {operands} {{kind = #nvvm.tcgen05_mma_kind<{kind}>, "
            f"ctaGroup = #nvvm.cta_group<cta_{group}>}} : (!llvm.ptr<6>, i64, i64, i32, i1)"
        )

    def _multiply_scaled(self, kind, count):
        sums, of_a, of_b = map(self._in_tensor_memory, (0, 4, 5))
        operands = ", ".join([sums, *self._operands[1:4], self._operands[6], of_a, of_b])
        self._lines.append(
            f"nvvm.tcgen05.mma.block_scale {operands} {{kind = #nvvm.block_scale_kind<{kind}>, "
            f"blockScale = #nvvm.tcgen05_mma_block_scale<block{16 if count == '4' else 32}>, "
            "ctaGroup = #nvvm.cta_group<cta_1>} "
            ": (!llvm.ptr<6>, i64, i64, i32, i1, !llvm.ptr<6>, !llvm.ptr<6>)"
        )

    def _copy_scales(self):
        self._lines.append(
            f"nvvm.tcgen05.cp {self._in_tensor_memory(0)}, {self._operands[1]} "
            "{shape = #nvvm.tcgen05_cp_shape<shape_32x128b>, "
            "multicast = #nvvm.tcgen05_cp_multicast<warpx4>}"
        )

    def _commit(self):
        self._lines.append(f"nvvm.tcgen05.commit {self._operands[1]} : !llvm.ptr<3>")

    def _commit_in_pair(self):
        operands = f"{self._operands[1]}, multicast_mask = {self._operands[2]}"
        self._lines.append(f"nvvm.tcgen05.commit {operands} {_group(2)} : !llvm.ptr<3>, i16")

    def _read_rank(self):
        self._define("nvvm.read.ptx.sreg.cluster.ctarank : i32", self._result)

    def _load_columns(self, count, offset):
        """Its wait follows at once, but does not name the registers."""
        words = f"vector<{count}xi32>"
        loaded = self._define(
            f"nvvm.tcgen05.ld {self._in_tensor_memory(0, offset)} "
            f"{{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}} : {words}"
        )
        done = self._define(f"gemm.tcgen05_wait_ld {loaded} : {words}")
        self._give_elements(done, int(count), "i32")

    def _store_columns(self, count, offset):
        floats, own = self._vector(2, int(count))
        words = self._define(f"vector.bitcast {floats} : {own} to vector<{count}xi32>")
        self._lines.append(
            f"nvvm.tcgen05.st {self._in_tensor_memory(1, offset)}, {words} "
            f"{{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}} : vector<{count}xi32>"
        )

    _FORMS: ClassVar = {
        # The emulator takes only selectors of zero.
        r"mma\.sync\.aligned\.(m16n8k\d+)\.row\.col\.kind::\w+\.block_scale\.scale_vec::\dX"
        r"\.f32\.(\w+)\.(\w+)\.f32\.u(\w+) .*, \$14, \{ 0, 0 \}, \$15, \{ 0, 0 \};": _scaled_mma,
        r"ldmatrix\.sync\.aligned\.m8n8\.x(\d)\.b16": _load_matrices,
        r"stmatrix\.sync\.aligned\.m8n8\.x\d\.b16": _store_matrices,
        r"ld\.global(?:\.v(\d))?\.b\d+ .* \+ 0 \];": _load,
        r"st\.global(?:\.v(\d))?\.b32 \[ \$\d \+ 0 \]": _store,
        r"shfl\.sync\.idx\.i32": _shuffle,
        r"elect\.sync": _elect,
        r"barrier\.cta\.sync\.aligned\.all": lambda self: self._synchronize("nvvm.barrier0"),
        r"fence\.proxy\.async\.shared::(?:cta|cluster)": _as(
            "nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, "
            "space = #nvvm.shared_space<cta>}"
        ),
        r"mbarrier\.init\.shared::cta\.b64 \[\$1\], (\d+)": _init_mbarrier,
        r"mbarrier\.try_wait\.parity": _wait_for_mbarrier,
        r"mbarrier\.inval": _as(""),
        r"tcgen05\.((?:de)?alloc)\.cta_group::(\d)\..*, (\d+);": _allocate,
        r"tcgen05\.relinquish_alloc_permit\.cta_group::(\d)": _relinquish,
        r"tcgen05\.mma\.cta_group::(\d)\.kind::(\w+) \[ \$0 \+ 0 \], "
        r"\$1, \$2, \$3, \$4;": _multiply,
        r"tcgen05\.mma\.cta_group::1\.kind::(\w+)\.block_scale\.scale_vec::(\d)X \[ \$0 \+ 0 \], "
        r"\$1, \$2, \$3, \[ \$4 \+ 0 \], \[ \$5 \+ 0 \], \$6;": _multiply_scaled,
        r"tcgen05\.cp\.cta_group::1\.warpx4\.32x128b \[ \$0 \+ 0 \], \$1;": _copy_scales,
        r"tcgen05\.commit\.cta_group::1": _commit,
        r"tcgen05\.commit\.cta_group::2\..*multicast": _commit_in_pair,
        r"sreg\.cluster\.ctarank": _read_rank,
        r"barrier\.cluster\.arrive": _as(f"{_BEFORE}\nnvvm.cluster.arrive"),
        r"barrier\.cluster\.wait": _as(f"nvvm.cluster.wait\n{_AFTER}"),
        r"tcgen05\.ld\.sync\.aligned\.32x32b\.x(\d+)\.b32 .* \+ (\d+)\];": _load_columns,
        r"tcgen05\.st\.sync\.aligned\.32x32b\.x(\d+)\.b32 \[\$1 \+ (\d+)\]": _store_columns,
        r"tcgen05\.wait\.ld": _as("nvvm.tcgen05.wait <load>"),
        r"tcgen05\.wait\.st": _as("nvvm.tcgen05.wait <store>"),
    }


def body_of_llvm_ir(text, folder):
    """That of the only function, which must have no loops."""
    path = folder / "kernel.ll"
    path.write_text(text)
    imported = commands.run("mlir-translate-22", "--import-llvm", path).stdout
    body = re.search(r"ptx_kernelcc .*?\n(.*)\n *llvm\.return", imported, re.DOTALL)[1]
    body = _TRIANGLE.sub(r"scf.if \1 {\n\4}", body)
    names = (f"%new{i}" for i in itertools.count())
    return _FOREIGN_OP.sub(lambda op: _Translation(op, names, "tcgen05" in body).text, body)

//===- GemmAttrs.td - Targets, decisions and layouts -------*- tablegen -*-===//

#ifndef GEMM_ATTRS
#define GEMM_ATTRS

include "tilegemm/Dialect/IR/GemmDialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class Gemm_Attr<string name, string attrMnemonic>
    : AttrDef<Gemm_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Gemm_ReductionKind : I32EnumAttr<"ReductionKind", "add, max or min", [
    I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Max", 1, "max">,
    I32EnumAttrCase<"Min", 2, "min">]> {
  let cppNamespace = "::tilegemm::gemm";
}

def Gemm_TargetAttr : Gemm_Attr<"Target", "target"> {
  let summary = "An architecture, and the figures of one device";
  let description = [{
    Stands on the module as `gemm.target`. `bandwidth` is in GB/s, and
    `mma_rate` counts f16 multiply-adds into f32 per SM and clock, or is 0
    without tensor cores. With `halves_f32_accumulation`, as on a GeForce card,
    f16 and s32 accumulators run at twice the rate that follows from it.

    ```mlir
    module attributes {gemm.target = #gemm.target<arch = "sm_86", sm_count = 72,
        l2_kib = 6144, bandwidth = 600, clock_mhz = 1695, mma_rate = 512>} {
    }
    ```
  }];
  let parameters = (ins StringRefParameter<"the architecture">:$arch,
                        "int":$sm_count, "int":$l2_kib, "int":$bandwidth,
                        "int":$clock_mhz, "int":$mma_rate,
                        DefaultValuedParameter<"bool", "false">:$leaves_sms_free,
                        DefaultValuedParameter<"bool", "false">:$halves_f32_accumulation);
  let assemblyFormat = "`<` struct(params) `>`";
  let builders = [AttrBuilder<(ins "const Target &":$target)>];
  let extraClassDeclaration = [{ Target getTarget() const; }];
  let genVerifyDecl = 1;
}

def Gemm_ConfigAttr : Gemm_Attr<"Config", "config"> {
  let summary = "The choices that the user has made for a kernel";
  let description = [{
    Holds the string that `--config` takes. Its fields are pins, and the planner
    makes the other choices.

    ```mlir
    #gemm.config<"tile=128x128x64,stages=3">
    ```
  }];
  let parameters = (ins StringRefParameter<"the fields">:$text);
  let assemblyFormat = "`<` $text `>`";
  let builders = [AttrBuilder<(ins "const Config &":$config)>];
  let extraClassDeclaration = [{ Config getConfig() const; }];
  let genVerifyDecl = 1;
}

def Gemm_AtomAttr : Gemm_Attr<"Atom", "atom"> {
  let summary = "A row of the table of multiply instructions";
  let description = [{
    The shape, then the types of the lhs, the rhs and the accumulators.

    ```mlir
    #gemm.atom<m16n8k32, s8, u8, s32>
    ```
  }];
  let parameters = (ins "const Atom *":$row);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    const Atom &getAtom() const { return *getRow(); }
  }];
}

def Gemm_ListAttr : Gemm_Attr<"List", "list"> {
  let summary = "The memory space of a list of matrices";
  let description = [{
    Each layer of such a memref has its own address, sizes and strides. Only a
    stride of 1, and the argument's promises, hold for them all.

    ```mlir
    memref<?x?x?xf16, strided<[?, ?, 1]>, #gemm.list>
    ```
  }];
}

class Gemm_KeywordParameter<string type> : AttrOrTypeParameter<type, ""> {
  let parser = "parseKeywordOf<" # type # ">($_parser)";
  let printer = "$_printer << keywordOf($_self)";
}

class Gemm_NamedParameter<string type, string names> : AttrOrTypeParameter<type, ""> {
  let parser = "parseNamed<" # type # ">($_parser, " # names # ")";
  let printer = "$_printer << " # names # "[static_cast<size_t>($_self)]";
}

class Gemm_SizesParameter<string type> : AttrOrTypeParameter<type, ""> {
  let parser = "parseSizes<" # type # ">($_parser)";
  let printer = "$_printer << concat($_self)";
}

class Gemm_Unless<string type, string usual> : DefaultValuedParameter<type, usual>;

def Gemm_PlanAttr : Gemm_Attr<"Plan", "plan"> {
  let summary = "Every decision that makes a kernel";
  let description = [{
    `gemm-select-config` sets it, and no later pass asks the planner. It speaks
    of the kernel's own lhs and rhs: with `swap`, those are Bᵀ and Aᵀ. `halves`
    says how a gated product's tile holds its two accumulators.

    ```mlir
    #gemm.plan<atom = <m16n8k16, f16, f16, f32>, tile = 128x128x32, warps = 2x2,
               halves = 1x1, main_loop = multistage, stages = 3,
               schedule = data_parallel, cluster = 1x1, lhs_load = direct,
               rhs_load = direct, blocks_per_sm = 2>
    ```
  }];
  let parameters = (ins "AtomAttr":$atom, Gemm_SizesParameter<"Shape">:$tile,
      Gemm_SizesParameter<"Grid">:$warps, Gemm_SizesParameter<"Grid">:$halves,
      Gemm_NamedParameter<"MainLoop", "kMainLoopNames">:$main_loop, "int":$stages,
      Gemm_NamedParameter<"Schedule", "kScheduleNames">:$schedule,
      Gemm_Unless<"int", "1">:$split_k, Gemm_SizesParameter<"Grid">:$cluster,
      Gemm_NamedParameter<"Load", "kLoadNames">:$lhs_load,
      Gemm_NamedParameter<"Load", "kLoadNames">:$rhs_load, "int":$blocks_per_sm,
      Gemm_Unless<"int", "1">:$result_buffers, Gemm_Unless<"bool", "false">:$swap,
      Gemm_Unless<"bool", "false">:$dependent_launch,
      Gemm_Unless<"bool", "false">:$stages_scales,
      Gemm_Unless<"bool", "false">:$loads_inputs_first);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{ WarpTiling getTiling() const; }];
  let genVerifyDecl = 1;
}

def Gemm_ManifestAttr : Gemm_Attr<"Manifest", "manifest"> {
  let summary = "All that is needed to launch a kernel";
  let description = [{
    `gemm-lower-schedule` sets it on the kernel, as `gemm.manifest`, and each later
    pass adds what it has settled. It is written with the fields that a
    [bundle](bundles.md) stores. A dynamic value is `"?"`, and zeros are left out.

    ```mlir
    #gemm.manifest<{arch = "sm_80", entry = "k", threads = 128, params = [],
        arguments = [ {part = "input", form = "matrix", type = "f16", written = true,
            major = "row_major", sizes = ["?", 64], strides = [64, 1], align_bits = 128,
            extent_bits = 128, layers = "?", layer_stride = "?"} ],
        extents = [ {constant = "?"}, {constant = 64}, {constant = 64} ],
        grid = {schedule = "data_parallel", grouping = "none", tile_m = 64, tile_n = 64,
            tile_k = 32, split_k = 1, cluster_m = 1, cluster_n = 1, resident_blocks = 108,
            partial_bytes = 16384, counters_per_tile = 4},
        repacks = [], repack_launch = {entry = "", params = []}}>
    ```
  }];
  let parameters = (ins AttrParameter<"Manifest", "", "const Manifest &">:$manifest);
  let hasCustomAssemblyFormat = 1;
}

def Gemm_TransferAttr : Gemm_Attr<"Transfer", "transfer"> {
  let summary = "How a tile travels between global and shared memory";
  let description = [{
    By `tma`, by `async` copies or through `registers`, and then what is done
    about an [unaligned matrix](architecture.md#unaligned-matrices).

    ```mlir
    #gemm.transfer<tma, direct>
    ```
  }];
  let parameters = (ins Gemm_NamedParameter<"CopyMethod", "kCopyMethodNames">:$method,
                        Gemm_NamedParameter<"Load", "kLoadNames">:$load);
  let assemblyFormat = "`<` $method `,` $load `>`";
}

def Gemm_FragmentsAttr : Gemm_Attr<"Fragments", "fragments"> {
  let summary = "How a tile is spread over the registers of a block's threads";
  let description = [{
    The tile's role (`lhs`, `rhs` or `acc`), the atom and the grid of warps fix
    which thread holds which element: they name a `RegisterLayout`. A tile with
    one row or one column lies as a reduction leaves it. With the atoms `vector`
    and `vector_mma`, the elements are dealt out to the threads in row-major order.

    ```mlir
    #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 4>
    ```
  }];
  let parameters = (ins Gemm_KeywordParameter<"Role">:$role, "AtomAttr":$atom,
                        "int":$warpsM, "int":$warpsN);
  let assemblyFormat = [{
    `<` $role `,` $atom `,` `warps` `=` $warpsM `by` $warpsN `>`
  }];
  let genVerifyDecl = 1;
}

def Gemm_SwizzleAttr : Gemm_Attr<"Swizzle", "swizzle"> {
  let summary = "How a tile lies in shared memory";
  let description = [{
    The tile's lines, `row_major` or `column_major`, are cut into panels of
    `width` bytes. Within a line, pieces of `unit` bytes are permuted so that
    neighbouring lines fall in different banks. Nothing is permuted if the unit
    is the width. With `tiled`, panels of 4 bytes hold microscales in [the order that
    `tcgen05` reads](microscaling.md#tiled-scales).

    ```mlir
    #gemm.swizzle<row_major, width = 128, unit = 16>
    ```
  }];
  let parameters = (ins Gemm_KeywordParameter<"Major">:$major, "int":$width,
                        "int":$unit, Gemm_Unless<"bool", "false">:$tiled);
  let assemblyFormat = "`<` $major `,` struct($width, $unit, $tiled) `>`";
  let genVerifyDecl = 1;
}

#endif // GEMM_ATTRS

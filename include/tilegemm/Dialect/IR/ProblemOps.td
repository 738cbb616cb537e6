//===- ProblemOps.td - What to compute ---------------------*- tablegen -*-===//

#ifndef GEMM_PROBLEM_OPS
#define GEMM_PROBLEM_OPS

include "tilegemm/Dialect/IR/GemmTypes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Gemm_PlannedOpInterface : OpInterface<"PlannedOpInterface"> {
  let cppNamespace = "::tilegemm::gemm";
  let description = [{ An op that becomes one kernel, and holds its decisions. }];
  let methods = [
    InterfaceMethod<"", "AtomAttr", "getAtomAttr">,
    InterfaceMethod<"", "void", "setAtomAttr", (ins "AtomAttr":$atom)>,
    InterfaceMethod<"", "ConfigAttr", "getConfigAttr">,
    InterfaceMethod<"", "void", "setConfigAttr", (ins "ConfigAttr":$config)>,
    InterfaceMethod<"", "void", "setBlocksPerSm",
                    (ins "::std::optional<uint32_t>":$blocks)>,
  ];
}

defvar Gemm_Decisions = (ins
  OptionalAttr<Gemm_Written<Gemm_AtomAttr,
      "an atom, written as #gemm.atom<m16n8k16, f16, f16, f32>">>:$atom,
  OptionalAttr<Gemm_Written<Gemm_ConfigAttr,
      "a config, written as #gemm.config<\"stages=3\">">>:$config,
  OptionalAttr<ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<32>]>>:$blocks_per_sm);

def Gemm_MatmulOp : Gemm_Op<"matmul", [Gemm_PlannedOpInterface]> {
  let summary = "C[M,N] = A[M,K] · B[K,N]";
  let description = [{
    Overwrites `c`, which must not overlap `a` or `b`. Sizes may be dynamic, and
    the layouts come from the strides: `strided<[1, ?]>` is stored transposed.

    Products are summed in `accumulator`: by default `f32` for floats, `f64` for
    `f64` and `i32`, which wraps, for integers. The sums are rounded to `c`'s
    type, to nearest even. With `tf32`, `f32` inputs are first rounded to ten
    bits of mantissa, and so can use tensor cores.

    `config` pins any of the compiler's choices. The op compiles when it is the
    whole body of a `func.func` in the outermost module, and its operands are
    that function's arguments.

    ```mlir
    func.func @linear(%x: memref<?x4096xbf16>,
                      %w: memref<4096x1024xbf16, strided<[1, 4096]>>,
                      %y: memref<?x1024xbf16>) {
      gemm.matmul %x, %w into %y {config = #gemm.config<"stages=3">}
          : memref<?x4096xbf16>, memref<4096x1024xbf16, strided<[1, 4096]>>
          into memref<?x1024xbf16>
      return
    }
    ```
  }];
  let arguments = !con((ins Arg<Gemm_Matrix, "", [MemRead]>:$a,
                            Arg<Gemm_Matrix, "", [MemRead]>:$b,
                            Arg<Gemm_Matrix, "", [MemWrite]>:$c,
                            OptionalAttr<Gemm_Written<TypeAttr,
                                "a type, written as f32">>:$accumulator,
                            Gemm_Flag:$tf32), Gemm_Decisions);
  let assemblyFormat = [{
    $a `,` $b `into` $c attr-dict `:` type($a) `,` type($b) `into` type($c)
  }];
  let extraClassDeclaration = [{ Problem getProblem(); }];
  let hasVerifier = 1;
}

#endif // GEMM_PROBLEM_OPS

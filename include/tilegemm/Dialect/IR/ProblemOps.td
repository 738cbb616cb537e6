//===- ProblemOps.td - What to compute ---------------------*- tablegen -*-===//

#ifndef GEMM_PROBLEM_OPS
#define GEMM_PROBLEM_OPS

include "tilegemm/Dialect/IR/GemmTypes.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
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
    InterfaceMethod<"", "PlanAttr", "getPlanAttr">,
    InterfaceMethod<"", "void", "setPlanAttr", (ins "PlanAttr":$plan)>,
  ];
}

defvar Gemm_Decisions = (ins
  OptionalAttr<Gemm_Written<Gemm_AtomAttr,
      "an atom, written as #gemm.atom<m16n8k16, f16, f16, f32>">>:$atom,
  OptionalAttr<Gemm_Written<Gemm_ConfigAttr,
      "a config, written as #gemm.config<\"stages=3\">">>:$config,
  OptionalAttr<Gemm_PlanAttr>:$plan);

defvar Gemm_GroupSize = Gemm_Written<I32Attr, "a count, written as 128 : i32">;

def Gemm_ProductOpInterface
    : OpInterface<"ProductOpInterface", [Gemm_PlannedOpInterface]> {
  let cppNamespace = "::tilegemm::gemm";
  let description = [{ A `gemm.matmul` or a `gemm.grouped_matmul`. }];
  let extraClassDeclaration = [{ Product getProduct(); }];
}

class Gemm_ProductOp<string mnemonic, dag offsets, dag laterGroups, string groupsFormat>
    : Gemm_Op<mnemonic, [AttrSizedOperandSegments, IsolatedFromAbove,
          Gemm_ProductOpInterface, DestinationStyleOpInterface,
          DeclareOpInterfaceMethods<ConditionallySpeculatable>,
          DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                    ["reifyResultShapes"]>,
          DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = !con(
    (ins Gemm_Matrices:$a, Gemm_Matrices:$b, Gemm_Matrices:$c), offsets,
    (ins Optional<Gemm_Matrices>:$up, Optional<Gemm_Matrices>:$scale_a,
         Optional<Gemm_Matrices>:$scale_b, Optional<Gemm_Matrices>:$scale_up,
         Optional<Gemm_Matrices>:$weight_scale, Optional<Gemm_Matrices>:$weight_zero,
         Optional<Gemm_Matrices>:$weight_scale_up,
         Optional<Gemm_Matrices>:$weight_zero_up,
         Optional<Gemm_Matrices>:$microscale_a, Optional<Gemm_Matrices>:$microscale_b,
         Optional<Gemm_Matrices>:$microscale_up), laterGroups,
    (ins Optional<Gemm_Indices>:$a_rows, Optional<Gemm_Indices>:$c_rows,
         Optional<Gemm_EpilogueInput>:$norm_weight, Optional<F32>:$norm_epsilon,
         Optional<Gemm_Matrices>:$aux, Optional<Gemm_Matrices>:$aux_up,
         Variadic<Gemm_EpilogueInput>:$inputs,
         OptionalAttr<Gemm_Written<TypeAttr,
             "a type, written as f32">>:$accumulator,
         Gemm_Flag:$tf32, Gemm_Flag:$fast_accum,
         OptionalAttr<Gemm_GroupSize>:$group_size, Gemm_Flag:$interleaved,
         Gemm_Flag:$tiled_microscale_a, Gemm_Flag:$tiled_microscale_b),
    Gemm_Decisions);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let regions = (region MaxSizedRegion<1>:$epilogue);
  let assemblyFormat = "$a `,` $b `into` $c " # groupsFormat # [{
    oilist(`up` `(` $up `:` type($up) `)`
         | `scale_a` `(` $scale_a `:` type($scale_a) `)`
         | `scale_b` `(` $scale_b `:` type($scale_b) `)`
         | `scale_up` `(` $scale_up `:` type($scale_up) `)`
         | `weight_scale` `(` $weight_scale `:` type($weight_scale) `)`
         | `weight_zero` `(` $weight_zero `:` type($weight_zero) `)`
         | `weight_scale_up` `(` $weight_scale_up `:` type($weight_scale_up) `)`
         | `weight_zero_up` `(` $weight_zero_up `:` type($weight_zero_up) `)`
         | `microscale_a` `(` $microscale_a `:` type($microscale_a) `)`
         | `microscale_b` `(` $microscale_b `:` type($microscale_b) `)`
         | `microscale_up` `(` $microscale_up `:` type($microscale_up) `)`
         | `a_rows` `(` $a_rows `:` type($a_rows) `)`
         | `c_rows` `(` $c_rows `:` type($c_rows) `)`
         | `norm_weight` `(` $norm_weight `:` type($norm_weight) `)`
         | `norm_epsilon` `(` $norm_epsilon `)`
         | `aux` `(` $aux `:` type($aux) `)`
         | `aux_up` `(` $aux_up `:` type($aux_up) `)`
         | `with` `(` $inputs `:` type($inputs) `)`)
    attr-dict `:` type($a) `,` type($b) `into` type($c) (`->` type($result)^)?
    ($epilogue^)?
  }];
  let builders = [OpBuilder<(ins "const Product &":$product)>];
  let extraClassDeclaration = [{
    Product getProduct();
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getCMutable(); }
  }];
  let hasRegionVerifier = 1;
  let hasCanonicalizer = 1;
  let hasFolder = 1;
}

def Gemm_MatmulOp : Gemm_ProductOp<"matmul", (ins), (ins), ""> {
  let summary = "C[M,N] = A[M,K] · B[K,N], alone or in a batch";
  let description = [{
    Overwrites `c`, which must not overlap another operand. Sizes may be dynamic,
    and the layouts come from the strides: `strided<[1, ?]>` is stored transposed.
    If `c` has a batch dimension, the op is a batch, which shares each operand
    that has none, or one of size 1.

    Products are summed in `accumulator`: by default `f32`, but `f64` for `f64`,
    and `i32`, which wraps, if both inputs are integers. With `tf32`, `f32` inputs are first
    rounded to ten bits of mantissa, and so can use tensor cores. With
    `fast_accum`, fp8 accumulates in the tensor cores, which keep fewer bits.

    `config` pins any of the compiler's choices; `atom` and `blocks_per_sm` are for
    the passes to set. The op becomes a kernel when it
    is the whole body of a `func.func` in the outermost module, and its operands
    are that function's arguments.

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

    The operands may all be tensors instead. The op then returns the result, and
    `c` gives only its type and sizes, and a buffer that bufferization may reuse.
    `gemm.view` transposes a tensor without a copy.

    ```mlir
    %y = gemm.matmul %x, %w into %empty
        : tensor<?x64xf16>, tensor<64x32xf16> into tensor<?x32xf32> -> tensor<?x32xf32>
    ```

    The region, if there is one, runs once for each element of `c`. It takes the
    whole sum and an element of each input in `with`, and may use scalar `arith`
    and `math` ops. An input is a scalar, `c` itself, or a memref that broadcasts
    to `c`: a dimension that is missing or has the static size 1 is repeated.
    Elements of 8 bits arrive as `f32` or `i32`.

    What the region yields, or else the sum, is rounded to `c`'s type, to nearest
    even. Integer and fp8 results saturate.

    ```mlir
    func.func @biased(%x: memref<?x64xf16>, %w: memref<64x32xf16>,
                      %y: memref<?x32xf16>, %bias: memref<32xf32>, %alpha: f32) {
      gemm.matmul %x, %w into %y with(%bias, %alpha : memref<32xf32>, f32)
          : memref<?x64xf16>, memref<64x32xf16> into memref<?x32xf16> {
      ^bb0(%sum: f32, %offset: f32, %factor: f32):
        %result = math.fma %sum, %factor, %offset : f32
        gemm.yield %result : f32
      }
      return
    }
    ```

    | Operand | Shape | Does |
    | --- | --- | --- |
    | `up` | as `b` | gives the region a second sum, of A · up, after the first |
    | `scale_a` | M × ⌈K/128⌉ | scales each 1×128 block of an 8-bit A |
    | `scale_b`, `scale_up` | ⌈K/128⌉ × ⌈N/128⌉ | scales each 128×128 block of an 8-bit B or `up` |

    Scales are `f32`, `f16` or `bf16`, and make the accumulators `f32`. Those of a whole tensor, row or
    column are inputs of the region.

    Beside an A of `f16` or `bf16`, B may hold the codes of [quantised
    weights](quantized.md): integers or floats of 4 or 8 bits. Each weight is
    `(code - zero) * scale`, as in `gemm.dequantize`. A group is `group_size` codes
    along K, a power of two from 16 to 16384, or all of K without that attribute.
    Codes that are [`interleaved`](quantized.md#the-interleaved-order) load faster.

    | Operand | Shape | Holds |
    | --- | --- | --- |
    | `weight_scale`, `weight_scale_up` | ⌈K/`group_size`⌉ × N | each group's scale, as `f16`, `bf16`, `f32`, `f8E4M3FN` or `f8E8M0FNU` |
    | `weight_zero`, `weight_zero_up` | the same | each group's zero, as `i8` for signed codes and `ui8` for unsigned ones |

    ```mlir
    func.func @int4(%x: memref<?x4096xf16>, %w: memref<4096x1024xi4, strided<[1, 4096]>>,
                    %y: memref<?x1024xf16>, %scales: memref<32x1024xf16>) {
      gemm.matmul %x, %w into %y weight_scale(%scales : memref<32x1024xf16>)
          {group_size = 128 : i32}
          : memref<?x4096xf16>, memref<4096x1024xi4, strided<[1, 4096]>>
          into memref<?x1024xf16>
      return
    }
    ```

    In a [microscaled](microscaling.md) product, A and B both hold codes, and each block
    of them along K has a scale. Blocks are 32 codes with scales of `f8E8M0FNU`, and 16
    with `f8E4M3FN`.

    | Operand | Shape | Scales |
    | --- | --- | --- |
    | `microscale_a` | M × ⌈K/block⌉ | the blocks of each row of A |
    | `microscale_b`, `microscale_up` | ⌈K/block⌉ × N | those of each column of B or `up` |

    ```mlir
    gemm.matmul %x, %w into %y microscale_a(%x_scales : memref<?x256xf8E4M3FN>)
        microscale_b(%w_scales : memref<256x1024xf8E4M3FN, strided<[1, 256]>>)
        : memref<?x4096xf4E2M1FN>, memref<4096x1024xf4E2M1FN, strided<[1, 4096]>>
        into memref<?x1024xbf16>
    ```

    With the flag `tiled_microscale_a`, those scales are in [the order that `tcgen05`
    reads](microscaling.md#tiled-scales), as ⌈M/128⌉ × 512⌈K/(4·block)⌉ bytes.
    `tiled_microscale_b` says the same of `microscale_b` and `microscale_up`, transposed.

    These take in what stands around a product in a [layer](layers.md):

    | Operand | Shape | Does |
    | --- | --- | --- |
    | `a_rows` | M | says which row of `a` each of the product's rows takes; out of range, it takes zeros |
    | `c_rows` | M | says which row of `c`, `aux` and `aux_up` each becomes; out of range, it is dropped |
    | `norm_weight`, `norm_epsilon` | K, and a scalar | divide each row of a `bf16` A by √(the mean of its squares + epsilon), and multiply it by the weight |
    | `aux`, `aux_up` | as `c` | hold the second and the third value that the region yields |

    Scales and inputs other than `c` have the product's M rows, whatever the indices
    are. No two of `c_rows` may be the same row. A batch takes no row indices.
    `aux` and `aux_up` have `c`'s type, layout and alignment.

    ```mlir
    func.func @normed(%x: memref<?x64xbf16>, %w: memref<64x32xbf16>, %y: memref<?x32xbf16>,
                      %weight: memref<64xbf16>, %epsilon: f32, %before: memref<?x32xbf16>) {
      gemm.matmul %x, %w into %y norm_weight(%weight : memref<64xbf16>)
          norm_epsilon(%epsilon) aux(%before : memref<?x32xbf16>)
          : memref<?x64xbf16>, memref<64x32xbf16> into memref<?x32xbf16> {
      ^bb0(%sum: f32):
        %after = math.tanh %sum : f32
        gemm.yield %after, %sum : f32, f32
      }
      return
    }
    ```
  }];
}

def Gemm_GroupedMatmulOp : Gemm_ProductOp<"grouped_matmul",
    (ins Optional<Gemm_Indices>:$offsets),
    (ins Optional<Gemm_Indices>:$counts, Optional<Gemm_Indices>:$layers), [{
      (`by` `(` $offsets^ `:` type($offsets) `)`)?
      (`counts` `(` $counts^ `:` type($counts) `)`)?
      (`layers` `(` $layers^ `:` type($layers) `)`)?
    }]> {
  let summary = "Products of different sizes, in one launch";
  let description = [{
    | `a` | `b` | `c` | A group has |
    | --- | --- | --- | --- |
    | T×K | G×K×N | T×N | some rows of `a` and `c` |
    | M×T | T×N | G×M×N | some columns of `a` and rows of `b` |
    | list | list | list | a matrix of each, with its own sizes and strides |

    `offsets` holds where each of the G groups ends along T, and is read when the
    kernel runs. An offset below an earlier one, or below zero, makes an empty
    group. One past T counts as T. In rows that belong to no group, the accumulators and
    all inputs but scalars and `c` are zero.

    Groups of rows may have `counts` in place of offsets. Each group then has an equal
    share of the T rows, of which only its first `counts` are multiplied. With `layers`,
    each group takes the layer that it names of `b`, which may then have any number, and
    of every other operand that has a batch dimension. A group whose layer is out of range
    is left out. With either, rows that are not multiplied are not written.

    The rest is as in `gemm.matmul`. Scales and inputs with a batch dimension
    have a layer for each group, and beside lists they are lists too. Groups
    along K take no block scales, microscales, or scales and zeros of weights, and they
    and lists take neither row indices nor a norm.

    ```mlir
    func.func @experts(%x: memref<?x64xbf16>, %w: memref<8x64x32xbf16>,
                       %y: memref<?x32xbf16>, %ends: memref<8xi32>) {
      gemm.grouped_matmul %x, %w into %y by(%ends : memref<8xi32>)
          : memref<?x64xbf16>, memref<8x64x32xbf16> into memref<?x32xbf16>
      return
    }
    ```
  }];
}

#endif // GEMM_PROBLEM_OPS

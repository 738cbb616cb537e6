//===- TileOps.td - What one block does --------------------*- tablegen -*-===//

#ifndef GEMM_TILE_OPS
#define GEMM_TILE_OPS

include "tilegemm/Dialect/IR/ProblemOps.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/IR/OpAsmInterface.td"

defvar Gemm_Dimension = ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1>]>;

defvar Gemm_Pair = ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<2>]>;

def Gemm_AnyTile : AnyTypeOf<[Gemm_SharedType, Gemm_TileType]>;

def Gemm_KernelOp : Gemm_Op<"kernel", [
    FunctionOpInterface, IsolatedFromAbove, NoTerminator, SingleBlock,
    Gemm_PlannedOpInterface, OpAsmOpInterface, HasParent<"::mlir::ModuleOp">]> {
  let summary = "The program of each block of one launch";
  let description = [{
    The arguments are matrices, and scalars of `f32`, `f64` or `i32`. Matrices of indices
    may also hold `i64`. The body has
    one `gemm.for_each_work`, and ends without a `return`. The compiler chooses the
    atoms, the warps and the layouts, and pipelines the loops; `config` may pin
    those choices. [The guide](kernels.md) has the whole language.

    With `parts`, which names the operand that each argument is, the kernel is a
    product, and a launch checks that their sizes agree. It may then have groups.
    `group_size` is as for `gemm.matmul`, and serves that check.

    ```mlir
    gemm.kernel @nothing(%a: memref<?x?xf16> {gemm.align = 16})
        attributes {config = #gemm.config<"stages=3">} {
    }
    ```
  }];
  let arguments = !con((ins SymbolNameAttr:$sym_name,
                            TypeAttrOf<FunctionType>:$function_type,
                            OptionalAttr<DictArrayAttr>:$arg_attrs,
                            OptionalAttr<DictArrayAttr>:$res_attrs,
                            OptionalAttr<StrArrayAttr>:$parts,
                            OptionalAttr<Gemm_GroupSize>:$group_size), Gemm_Decisions);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name,
                                 "::mlir::TypeRange":$matrices)>];
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return {}; }
    ::mlir::Region *getCallableRegion() { return &getRegion(); }
    /// What an argument of a product's kernel is for.
    Part getPart(unsigned index);
    /// Null if it has none.
    ::mlir::BlockArgument getArgumentFor(Part part);
    void setPartsOf(::llvm::ArrayRef<Part> parts);

    /// Lets a stray `return` parse, so that the verifier can explain it.
    static ::llvm::StringRef getDefaultDialect() { return "func"; }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Gemm_ForEachWorkOp : Gemm_Op<"for_each_work", [
    RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "Runs its body for each piece of work that falls to this block";
  let description = [{
    Cuts an M×N×K problem into tiles, and gives the body a tile's first row and
    column and a range of K that starts at a multiple of the tile's K. The
    schedule decides which block gets what, and in which order. The range is all
    of K unless the body has a `gemm.combine`.

    The bounds are constants, or `memref.dim`s of the kernel's arguments.
    `iter_args` carries indices from one piece of work to the next.

    In a kernel with `parts` and `groups`, the body also gets the tile's group, and
    where that starts and how far it reaches along the dimension that offsets cut.
    The row, the column and K then count from the group's start.

    ```mlir
    gemm.for_each_work (%row, %col, %k_begin, %k_end) in (%m, %n, %k)
        tile [128, 128, 32] {
    }
    ```
  }];
  let arguments = (ins Index:$m, Index:$n, Index:$k, Variadic<Index>:$inits,
      ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<3>,
          DenseArrayStrictlyPositive<DenseI32ArrayAttr>]>:$tile,
      OptionalAttr<StrAttr>:$groups);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$bounds, "Shape":$tile,
                                 "Grouping":$grouping,
                                 CArg<"::mlir::ValueRange", "{}">:$inits)>];
  let extraClassDeclaration = [{
    Grouping getGrouping();
    unsigned getNumWorkArguments() { return getGroups() ? 7 : 4; }
    ::mlir::Value getRow() { return getRegion().getArgument(0); }
    ::mlir::Value getCol() { return getRegion().getArgument(1); }
    ::mlir::Value getKBegin() { return getRegion().getArgument(2); }
    ::mlir::Value getKEnd() { return getRegion().getArgument(3); }
    ::mlir::ValueRange getIterArgs() {
      return getRegion().getArguments().drop_front(getNumWorkArguments());
    }
    /// The group, its start and its size; or nothing.
    ::mlir::ValueRange getGroup() {
      return getRegion().getArguments().slice(4, getNumWorkArguments() - 4);
    }
    Shape getTileShape();
    /// As in a kernel.
    static ::llvm::StringRef getDefaultDialect() { return "func"; }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Gemm_YieldOp : Gemm_Op<"yield", [
    Pure, Terminator,
    ParentOneOf<["ForEachWorkOp", "MapOp", "MatmulOp", "GroupedMatmulOp"]>]> {
  let summary = "Ends the body of an epilogue, a `gemm.map` or a `gemm.for_each_work`";
  let description = [{
    ```mlir
    %same = gemm.map %tile : !gemm.tile<64x64xf32> -> !gemm.tile<64x64xf32> {
    ^bb0(%x: f32):
      gemm.yield %x : f32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Gemm_SplatOp : Gemm_Op<"splat", [Pure,
    TypesMatchWith<"value has the tile's element type", "result", "value",
                   "::llvm::cast<TileType>($_self).getElementType()">]> {
  let summary = "A tile with the same value everywhere";
  let description = [{
    ```mlir
    %zeros = gemm.splat %zero : !gemm.tile<128x128xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[F16, BF16, F32, F64, I32]>:$value);
  let results = (outs Gemm_TileType:$result);
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
}

def Gemm_IotaOp : Gemm_Op<"iota", [Pure]> {
  let summary = "A tile that holds each element's row, or its column";
  let description = [{
    The rows count from 0 along dimension 0, and the columns along dimension 1.
    A `gemm.map` makes a mask or a position of them.

    ```mlir
    %columns = gemm.iota along 1 : !gemm.tile<64x64xi32>
    ```
  }];
  let arguments = (ins Gemm_Dimension:$along);
  let results = (outs Gemm_TileType:$result);
  let assemblyFormat = "`along` $along attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

/// The matrix and the first element of the tile that an op reads from it.
defvar Gemm_SourceTile = (ins Arg<Gemm_Matrix, "", [MemRead]>:$source,
                              Index:$row, Index:$col);

/// The same for an op that acts on the ring or on L2. One that only read would
/// count as dead.
defvar Gemm_CopiedTile = (ins Gemm_Matrix:$source, Index:$row, Index:$col);

def Gemm_CopyOp : Gemm_Op<"copy"> {
  let summary = "Copies a tile of a matrix to shared memory";
  let description = [{
    Elements beyond the matrix's edges read as zero. The result's elements have
    the matrix's type. `gemm-assign-layouts` widens them if the atom needs that,
    and sets `transfer`.

    With `unspecified_past`, what lies past the end of that dimension may read as
    anything. That is faster with TMA, and right where no result depends on it.

    ```mlir
    %tile = gemm.copy %a[%row, %k] : memref<?x?xf16> -> !gemm.shared<128x32xf16>
    ```
  }];
  let arguments = !con(Gemm_SourceTile, (ins
      OptionalAttr<Gemm_Dimension>:$unspecified_past,
      OptionalAttr<Gemm_TransferAttr>:$transfer));
  let results = (outs Gemm_SharedType:$result);
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` attr-dict
    `:` type($source) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

class Gemm_DotOpBase<string mnemonic, list<Trait> traits = []>
    : Gemm_Op<mnemonic, traits # [OptionalTypesMatchWith<
          "acc has the result's type", "result", "acc", "$_self">]> {
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $acc^)? attr-dict `:` qualified(type($lhs)) `,`
    qualified(type($rhs)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_DotOp : Gemm_DotOpBase<"dot", [Pure]> {
  let summary = "lhs · rhs + acc, on tiles";
  let description = [{
    The accumulator has the result's element type, and starts at zero without
    `acc`. Either operand may be in registers. An integer operand of 8 bits or
    fewer may meet a float one, and is converted exactly. `tf32` and `fast_accum`
    are as for `gemm.matmul`. `gemm-select-config` sets `atom` where it is not
    the plan's.

    ```mlir
    %next = gemm.dot %lhs, %rhs, %acc
        : !gemm.shared<128x32xf16>, !gemm.shared<32x64xf16>
        -> !gemm.tile<128x64xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Gemm_SharedType, Gemm_TileType]>:$lhs,
                       AnyTypeOf<[Gemm_SharedType, Gemm_TileType]>:$rhs,
                       Optional<Gemm_TileType>:$acc, Gemm_Flag:$tf32,
                       Gemm_Flag:$fast_accum, OptionalAttr<Gemm_AtomAttr>:$atom);
  let results = (outs Gemm_TileType:$result);
}

def Gemm_CombineOp : Gemm_Op<"combine", [
    RecursiveMemoryEffects, NoTerminator, SingleBlock,
    HasParent<"ForEachWorkOp">]> {
  let summary = "Adds up the parts of a tile's K, and runs its body once";
  let description = [{
    Lets the schedule split K among blocks. Each block gives its `partial` sums,
    which must have started at zero, and the body runs on their total. The parts
    are added in a fixed order, in the accumulator's type.

    ```mlir
    gemm.for_each_work (%row, %col, %k_begin, %k_end) in (%m, %n, %k)
        tile [64, 64, 32] {
      gemm.combine %acc : !gemm.tile<64x64xf32> {
      ^bb0(%total: !gemm.tile<64x64xf32>):
        gemm.store %total, %c[%row, %col] : !gemm.tile<64x64xf32>, memref<?x?xf16>
      }
    }
    ```
  }];
  let arguments = (ins Gemm_TileType:$partial);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$partial attr-dict `:` qualified(type($partial)) $region";
  let hasRegionVerifier = 1;
}

def Gemm_MapOp : Gemm_Op<"map", [
    RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Applies a scalar function to each element";
  let description = [{
    The body takes one element of each input and yields one of the result. It
    may use `arith` ops other than `remf`, all [`math` ops](numerics.md), and
    scalars from outside. An input may be in shared memory. If its elements have
    8 bits or fewer, the body gets them as `f32` or `i32`.

    ```mlir
    %relu = gemm.map %acc : !gemm.tile<64x64xf32> -> !gemm.tile<64x64xf32> {
    ^bb0(%x: f32):
      %y = arith.maximumf %x, %zero : f32
      gemm.yield %y : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Gemm_AnyTile>:$inputs);
  let results = (outs Gemm_TileType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $inputs attr-dict `:` qualified(type($inputs)) `->` qualified(type($result))
    $region
  }];
  let hasRegionVerifier = 1;
}

def Gemm_DequantizeOp : Gemm_Op<"dequantize", [Pure, AttrSizedOperandSegments]> {
  let summary = "Turns a copy of packed codes into a tile of f16 or bf16";
  let description = [{
    Each element is `(code - zero) * scale`. The difference is exact, and both the
    scale and the product are rounded to the result's type, to nearest even. The
    codes are integers or floats of 4 or 8 bits, and stay so until they are in
    registers.

    `scale` and `zero` are optional copies with an element for each block of the
    codes, so their sizes divide the codes'. A scale is `f16`, `bf16`, `f32`,
    `f8E4M3FN` or `f8E8M0FNU`. Only integer codes have zeros, which are `i8` if they
    are signed and `ui8` if not. Beside 4-bit codes only a zero's low 4 bits count.

    With `interleaved`, each 16 bytes of codes along that dimension are in [the order
    that loads fastest](quantized.md#the-interleaved-order). The passes set `origin`,
    to take only the slice that starts there.

    With `over_128`, each element is divided by 128, which is exact and saves a multiply.
    It is for NVFP4 alone: `f4E2M1FN` codes with an `f8E4M3FN` scale.

    ```mlir
    %weights = gemm.dequantize %codes scale(%scales : !gemm.shared<64x2xf16>)
        {interleaved = 1 : i32} : !gemm.shared<64x128xi4> -> !gemm.tile<64x128xf16>
    ```
  }];
  let arguments = (ins Gemm_SharedType:$codes, Optional<Gemm_SharedType>:$scale,
                       Optional<Gemm_SharedType>:$zero,
                       OptionalAttr<Gemm_Dimension>:$interleaved,
                       OptionalAttr<Gemm_Pair>:$origin, Gemm_Flag:$over_128);
  let results = (outs Gemm_TileType:$result);
  let assemblyFormat = [{
    $codes oilist(`scale` `(` $scale `:` qualified(type($scale)) `)`
                | `zero` `(` $zero `:` qualified(type($zero)) `)`)
    attr-dict `:` qualified(type($codes)) `->` qualified(type($result))
  }];
  let extraClassDeclaration = [{
    /// Where the result starts among the codes.
    Coord getFirstCode();
    /// The codes that share an element of `parameter`, the scale or the zero.
    Coord getBlockOf(::mlir::Value parameter);
  }];
  let hasVerifier = 1;
}

def Gemm_ReduceOp : Gemm_Op<"reduce", [Pure]> {
  let summary = "The sum, the greatest or the least of each row or column";
  let description = [{
    Along dimension 1 each row becomes one element, and along dimension 0 each
    column does. The kind is `add`, `max` or `min`. Sums are in the tile's own
    type, in an order that is fixed for a plan. `max` and `min` ignore NaN unless
    all elements are NaN, and take integers as signed.

    ```mlir
    %greatest = gemm.reduce max %tile along 1
        : !gemm.tile<64x64xf32> -> !gemm.tile<64x1xf32>
    ```
  }];
  let arguments = (ins Gemm_ReductionKind:$kind, Gemm_TileType:$source,
                       Gemm_Dimension:$along, OptionalAttr<I32Attr>:$offset);
  let results = (outs Gemm_TileType:$result);
  let assemblyFormat = [{
    $kind $source `along` $along attr-dict
    `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_BroadcastOp : Gemm_Op<"broadcast", [Pure]> {
  let summary = "Repeats a tile's one column, or its one row";
  let description = [{
    ```mlir
    %everywhere = gemm.broadcast %column : !gemm.tile<64x1xf32> -> !gemm.tile<64x64xf32>
    ```
  }];
  let arguments = (ins Gemm_TileType:$source);
  let results = (outs Gemm_TileType:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_StoreOp : Gemm_Op<"store"> {
  let summary = "Writes a tile to a matrix";
  let description = [{
    Elements beyond the matrix's edges are dropped. The others are rounded to
    the matrix's type, to nearest even, and saturate if it is an integer or fp8.
    They pass through shared memory, unless the tile has one row or one column.
    The passes set `transfer` and `offset`.

    ```mlir
    gemm.store %acc, %c[%row, %col] : !gemm.tile<64x64xf32>, memref<?x?xf16>
    ```
  }];
  let arguments = (ins Gemm_TileType:$value,
                       Arg<Gemm_Matrix, "", [MemWrite]>:$dest, Index:$row,
                       Index:$col, OptionalAttr<Gemm_TransferAttr>:$transfer,
                       OptionalAttr<I32Attr>:$offset);
  let assemblyFormat = [{
    $value `,` $dest `[` $row `,` $col `]` attr-dict
    `:` qualified(type($value)) `,` type($dest)
  }];
  let extraClassDeclaration = [{
    /// The op must have a `transfer`.
    Staging getStaging();
  }];
  let hasVerifier = 1;
}

#endif // GEMM_TILE_OPS

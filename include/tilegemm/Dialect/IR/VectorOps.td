//===- VectorOps.td - The K loop of a matrix-vector product -*- tablegen -*-==//
//
// The kernel's config and the layout of the lhs fix which thread takes what.
//
//===----------------------------------------------------------------------===//

#ifndef GEMM_VECTOR_OPS
#define GEMM_VECTOR_OPS

include "tilegemm/Dialect/IR/TileOps.td"

def Gemm_ThreadAccumulators : FixedVectorOfRankAndType<[1], [F16, F32, F64, I32]>;

def Gemm_DotDirectOp : Gemm_Op<"dot_direct",
    [AllTypesMatch<["accumulators", "result"]>]> {
  let summary = "One K step that loads its operands straight into registers";
  let description = [{
    Each thread multiplies its share of the tiles at (`row`, `k`) and (`k`,
    `col`), and adds that to accumulators of its own. Unless it is `masked`, both tiles
    must lie wholly inside their matrices. The exception is a column-major lhs
    whose realigned lines are rotated: one row inside is enough.

    ```mlir
    %next = gemm.dot_direct %a[%row, %k], %b[%col], %own {masked}
        : memref<64x4095xf16>, memref<4095x1xf16>, vector<8xf32>
    ```
  }];
  let arguments = (ins Arg<Gemm_Matrix, "", [MemRead]>:$lhs, Index:$row, Index:$k,
                       Arg<Gemm_Matrix, "", [MemRead]>:$rhs, Index:$col,
                       Gemm_ThreadAccumulators:$accumulators, UnitAttr:$masked, UnitAttr:$tf32,
                       UnitAttr:$realign_lhs, UnitAttr:$realign_rhs);
  let results = (outs Gemm_ThreadAccumulators:$result);
  let assemblyFormat = [{
    $lhs `[` $row `,` $k `]` `,` $rhs `[` $col `]` `,` $accumulators attr-dict
    `:` type($lhs) `,` type($rhs) `,` type($accumulators)
  }];
}

def Gemm_SumThreadsOp : Gemm_Op<"sum_threads", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "Adds up the threads' accumulators of `gemm.dot_direct` into a tile";
  let description = [{
    Gives `acc` plus the accumulators: by shuffles within a warp, and then through the
    shared memory that `gemm-allocate-shared` puts at `offset`.

    ```mlir
    %total = gemm.sum_threads %own of %a, %acc
        : vector<8xf32> of memref<64x4095xf16>, !acc
    ```
  }];
  let arguments = (ins Gemm_ThreadAccumulators:$accumulators, Gemm_Matrix:$lhs,
                       Gemm_LaidOutTile:$acc, UnitAttr:$realign_lhs,
                       OptionalAttr<I32Attr>:$offset);
  let results = (outs Gemm_LaidOutTile:$result);
  let assemblyFormat = [{
    $accumulators `of` $lhs `,` $acc attr-dict
    `:` type($accumulators) `of` type($lhs) `,` qualified(type($acc))
  }];
}

def Gemm_DotStreamedOp : Gemm_Op<"dot_streamed",
    [AttrSizedOperandSegments, AllTypesMatch<["acc", "result"]>]> {
  let summary = "The whole K loop of the atom `vector_mma`";
  let description = [{
    Gives `acc` plus the product of the tiles at `row` and `col`, over K from `k_begin` to
    `k_end`. The loads of as many steps as the plan has stages are in flight at once. The
    warps then add their sums through the shared memory that `gemm-allocate-shared` puts at
    `offset`. Columns past the rhs's end read as anything.

    `lhs` has a matrix for each half of the tile, and so have any `scales` and `zeros`,
    which apply as in `gemm.dequantize`, as does `over_128`. With `norm_weight`, the rhs is
    multiplied by that column first, and `squares` has the sum of each of its columns' own squares.

    ```mlir
    %total = gemm.dot_streamed (%w : memref<?x4096xi4>) scales(%s : memref<?x32xf16>)
        by %x : memref<4096x?xf16> at [%row, %col] from %begin to %end, %acc
        {group_size = 128 : i32, interleaved} : !acc
    ```
  }];
  let arguments = (ins Arg<Variadic<Gemm_Matrix>, "", [MemRead]>:$lhs,
                       Arg<Variadic<Gemm_Matrix>, "", [MemRead]>:$scales,
                       Arg<Variadic<Gemm_Matrix>, "", [MemRead]>:$zeros,
                       Arg<Gemm_Matrix, "", [MemRead]>:$rhs,
                       Arg<Optional<Gemm_Matrix>, "", [MemRead]>:$norm_weight,
                       Index:$row, Index:$col, Index:$k_begin, Index:$k_end,
                       Gemm_LaidOutTile:$acc, DefaultValuedAttr<I32Attr, "0">:$group_size,
                       UnitAttr:$interleaved, UnitAttr:$over_128,
                       OptionalAttr<I32Attr>:$offset);
  let results = (outs Gemm_LaidOutTile:$result, Optional<Gemm_LaidOutTile>:$squares);
  let assemblyFormat = [{
    ` ` `(` $lhs `:` type($lhs) `)` (`scales` `(` $scales^ `:` type($scales) `)`)?
    (`zeros` `(` $zeros^ `:` type($zeros) `)`)? `by` $rhs `:` type($rhs)
    (`norm_weight` `(` $norm_weight^ `:` type($norm_weight) `)`)?
    `at` ` ` `[` $row `,` $col `]` `from` $k_begin `to` $k_end `,` $acc attr-dict
    `:` qualified(type($acc)) (`,` qualified(type($squares))^)?
  }];
}

#endif // GEMM_VECTOR_OPS

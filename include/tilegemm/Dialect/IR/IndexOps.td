//===- IndexOps.td - Places that are read from memory ------*- tablegen -*-===//

#ifndef GEMM_INDEX_OPS
#define GEMM_INDEX_OPS

include "tilegemm/Dialect/IR/TileOps.td"

def Gemm_IndexSelectOp : Gemm_Op<"index_select", [Pure]> {
  let summary = "A view of the rows, or the columns, that indices name";
  let description = [{
    Row `i` of the view is row `indices[0, i]` of the source, and along dimension 1
    the same holds for columns. It moves no data: each copy, load or store of the view
    reads the indices that it needs. One that is out of range reads as zeros, and is
    not written. Both operands are arguments of the kernel.

    The view has the source's strides in its type. Accesses are as wide as the
    source's if its selected rows or columns are contiguous, but never use TMA.

    ```mlir
    gemm.kernel @selects(%x: memref<?x64xf16>, %rows: memref<1x?xi32>) {
      %tokens = gemm.index_select %x[%rows] along 0
          : memref<?x64xf16>[memref<1x?xi32>] to memref<?x64xf16>
    }
    ```
  }];
  let arguments = (ins Gemm_Matrix:$source, Gemm_IndexMatrix:$indices,
                       Gemm_Dimension:$along);
  let results = (outs Gemm_Matrix:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` `along` $along attr-dict
    `:` type($source) `[` type($indices) `]` `to` type($result)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$source, "::mlir::Value":$indices,
                                 "int":$along)>];
  let hasVerifier = 1;
}

def Gemm_UntileOp : Gemm_Op<"untile", [Pure, HasParent<"KernelOp">]> {
  let summary = "A view of tiled microscales as plain ones";
  let description = [{
    The source is an argument that the kernel's `parts` name as microscales, in [the
    order that `tcgen05` reads](microscaling.md#tiled-scales). The view has a row for
    each row of A, or a column for each column of B, and includes the padding. It moves
    no data, and serves only the copies of a microscaled product's scales.

    ```mlir
    gemm.kernel @scaled(%a: memref<?x?xf8E4M3FN>, %b: memref<?x?xf8E4M3FN>, %c: memref<?x?xf32>,
                        %of_a: memref<?x?xf8E8M0FNU>, %of_b: memref<?x?xf8E8M0FNU>)
        attributes {parts = ["a", "b", "c", "microscale_a", "microscale_b"]} {
      %scales = gemm.untile %of_a : memref<?x?xf8E8M0FNU>
          to memref<?x?xf8E8M0FNU, strided<[?, ?], offset: ?>>
    }
    ```
  }];
  let arguments = (ins Gemm_BufferOfMatrices:$source);
  let results = (outs Gemm_BufferOfMatrices:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let builders = [OpBuilder<(ins "::mlir::Value":$source)>];
  let extraClassDeclaration = [{
    /// The dimension of each matrix that runs along K.
    int getDimOfK();
  }];
  let hasVerifier = 1;
}

def Gemm_GatherOp : Gemm_Op<"gather", [AllTypesMatch<["rows", "cols"]>]> {
  let summary = "Reads each element of a tile from a place of its own";
  let description = [{
    A place outside the matrix reads as zero. Elements of 8 bits are widened, as by
    `gemm.load`, and those of `i64` saturate to `i32`. Each takes a load of its own, so
    `gemm.index_select` is faster for whole rows.

    ```mlir
    %places = gemm.iota along 0 : !gemm.tile<64x64xi32>
    %diagonal = gemm.gather %a[%places, %places]
        : memref<64x64xf16>[!gemm.tile<64x64xi32>] -> !gemm.tile<64x64xf16>
    ```
  }];
  let arguments = (ins
      Arg<AnyTypeOf<[Gemm_Matrix, Gemm_IndexMatrix], "", "::mlir::MemRefType">,
          "", [MemRead]>:$source,
      Gemm_TileType:$rows, Gemm_TileType:$cols);
  let results = (outs Gemm_TileType:$result);
  let assemblyFormat = [{
    $source `[` $rows `,` $cols `]` attr-dict
    `:` type($source) `[` qualified(type($rows)) `]` `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_ScatterOp : Gemm_Op<"scatter", [AllTypesMatch<["rows", "cols"]>]> {
  let summary = "Writes each element of a tile to a place of its own";
  let description = [{
    An element whose place is outside the matrix is dropped, and the others are rounded
    as by `gemm.store`. Of several with one place, any may land.

    ```mlir
    %places = gemm.iota along 0 : !gemm.tile<64x64xi32>
    gemm.scatter %tile, %a[%places, %places]
        : !gemm.tile<64x64xf32>, memref<64x64xf16>[!gemm.tile<64x64xi32>]
    ```
  }];
  let arguments = (ins Gemm_TileType:$value, Arg<Gemm_Matrix, "", [MemWrite]>:$dest,
                       Gemm_TileType:$rows, Gemm_TileType:$cols);
  let assemblyFormat = [{
    $value `,` $dest `[` $rows `,` $cols `]` attr-dict
    `:` qualified(type($value)) `,` type($dest) `[` qualified(type($rows)) `]`
  }];
  let hasVerifier = 1;
}

#endif // GEMM_INDEX_OPS

//===- Matrices.h - Between MLIR's types and the hardware's -----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_IR_MATRICES_H
#define TILEGEMM_DIALECT_IR_MATRICES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "tilegemm/Problem/Signature.h"

namespace tilegemm::gemm {

std::optional<ElementType> toElementType(mlir::Type type);
/// `type` must be one that a matrix or a tile may hold.
ElementType elementTypeOf(mlir::Type type);
/// Signed integers are signless.
mlir::Type toMlirType(mlir::MLIRContext *context, ElementType type);

/// For a tensor, the row-major memref that may hold it. Any other type as it
/// is.
mlir::Type asBuffer(mlir::Type type);

/// Whether `type` is a memref whose memory space says that it is on the GPU.
bool isOnGpu(mlir::Type type);

/// Whether `type` is a memref that the dialect can take as a matrix.
bool isMatrix(mlir::Type type);
/// Or as a stack or a list of them.
bool isMatrices(mlir::Type type);
/// Or as a row, an element or a scalar.
bool isArgument(mlir::Type type);
/// Whether it can say where groups or rows lie: a strided memref of i32 or of
/// i64.
bool isIndices(mlir::Type type);
/// Whether it also has two dimensions.
bool isIndexMatrix(mlir::Type type);

/// With leading dimensions of size 1, if it has fewer than two.
mlir::MemRefType asMatrices(mlir::MemRefType type);

/// Whether a gemm.map or an epilogue may give it.
bool isMappable(mlir::Type element);

/// What a tile or an epilogue gets of a matrix's element: 8 bits are widened.
mlir::Type loadedType(mlir::Type element);

/// A matrix as an argument of a function, seen through any gemm.member,
/// memref.transpose, and gemm.repack, gemm.index_select or gemm.untile.
struct MatrixView {
  /// Null if the matrix comes from anywhere else.
  mlir::BlockArgument argument;
  bool isTransposed = false;
  /// The gemm.repack whose copy stands in for the argument, if any.
  mlir::Operation *repack = nullptr;
  /// The gemm.member that picks a group of it, if any.
  mlir::Operation *member = nullptr;
  /// The gemm.index_select that picks its rows or columns, if any.
  mlir::Operation *select = nullptr;
  /// The gemm.untile that shows its tiled microscales as plain ones, if any.
  mlir::Operation *untile = nullptr;

  static MatrixView of(mlir::Value matrix);
  /// The argument's dimension that is the view's `dim`.
  int argumentDim(int dim) const {
    return isTransposed && dim != kGroupDim ? 1 - dim : dim;
  }
  /// The indices that give the view's places along `dim`, or null.
  mlir::Value indicesAlong(int dim) const;
};

/// The dimension of a matrix, or kGroupDim, that a memref's `index` is.
inline int dimAt(mlir::Value matrices, int64_t index) {
  int64_t rank = llvm::cast<mlir::MemRefType>(matrices.getType()).getRank();
  return index < rank - 2 ? kGroupDim : static_cast<int>(index - (rank - 2));
}

/// The matrix that `op` itself reads, and the one that it writes. Either may be
/// null.
mlir::Value matrixReadBy(mlir::Operation *op);
mlir::Value matrixWrittenBy(mlir::Operation *op);

mlir::Value transposeView(mlir::ImplicitLocOpBuilder &builder,
                          mlir::Value matrix);

/// What the matrix's type, and the promises on its argument, let us assume.
/// With `tf32`, an f32 matrix is to be rounded.
MatrixTraits traitsOf(mlir::Value matrix, bool tf32 = false);

/// All that a function's argument says of itself, in a product whose weights
/// have groups of `groupSize`.
ArgumentSpec specOf(mlir::Value argument, Part part,
                    int groupSize = kWholeAxis);

} // namespace tilegemm::gemm

#endif // TILEGEMM_DIALECT_IR_MATRICES_H

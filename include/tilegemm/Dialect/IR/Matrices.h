//===- Matrices.h - Between MLIR's types and the hardware's -----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_IR_MATRICES_H
#define TILEGEMM_DIALECT_IR_MATRICES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "tilegemm/Hardware/Matrix.h"

namespace tilegemm::gemm {

std::optional<ElementType> toElementType(mlir::Type type);
/// `type` must be one that a matrix or a tile may hold.
ElementType elementTypeOf(mlir::Type type);
/// Signed integers are signless.
mlir::Type toMlirType(mlir::MLIRContext *context, ElementType type);

/// Whether `type` is a memref that the dialect can take as a matrix.
bool isMatrix(mlir::Type type);

/// A matrix as an argument of a function, seen through any memref.transpose
/// and gemm.repack.
struct MatrixView {
  /// Null if the matrix comes from anywhere else.
  mlir::BlockArgument argument;
  bool isTransposed = false;
  /// The gemm.repack whose copy stands in for the argument, if any.
  mlir::Operation *repack = nullptr;

  static MatrixView of(mlir::Value matrix);
  /// The argument's dimension that is the view's `dim`.
  int argumentDim(int dim) const { return isTransposed ? 1 - dim : dim; }
};

mlir::Value transposeView(mlir::ImplicitLocOpBuilder &builder,
                          mlir::Value matrix);

/// What the matrix's type, and the promises on its argument, let us assume.
/// With `tf32`, an f32 matrix is to be rounded.
MatrixTraits traitsOf(mlir::Value matrix, bool tf32 = false);

} // namespace tilegemm::gemm

#endif // TILEGEMM_DIALECT_IR_MATRICES_H

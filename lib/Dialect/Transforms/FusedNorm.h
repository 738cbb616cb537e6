//===- FusedNorm.h - An RMS norm inside a product ---------------*- C++ -*-===//
//
// The norm of x is x · weight / √(mean(x²) + ε). The root is the same along a
// row, so the K loop multiplies by x · weight and adds up the squares as it
// goes, and the sums are divided afterwards. So x is read only once.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_DIALECT_TRANSFORMS_FUSEDNORM_H
#define TILEGEMM_LIB_DIALECT_TRANSFORMS_FUSEDNORM_H

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/Utils/Emitter.h"

namespace tilegemm::gemm {

/// It takes x as the rhs, with a column for each of its rows. The squares then
/// lie as the accumulators do, and their sums need no change of layout.
class FusedNorm {
public:
  /// `weight` is a column, and `step` is the shape of each copy of x.
  FusedNorm(Emitter &e, mlir::Value weight, Coord step)
      : e(e), weight(weight), step(step) {}

  /// What the loop starts to carry.
  mlir::Value noSquares();
  /// The dot's operand for `copy`, the step of x at `k`, and `squares` with
  /// that step's added.
  std::pair<mlir::Value, mlir::Value> weigh(mlir::Value copy, mlir::Value k,
                                            mlir::Value squares);
  /// Finishes the `sums` of a product whose K is `depth`.
  mlir::Value divide(mlir::Value sums, mlir::Value squares, mlir::Value depth,
                     mlir::Value epsilon);

  /// The copies of x and of the weight, and what adds up the loop's squares.
  struct Parts {
    CopyOp values, weight;
    ReduceOp totals;
  };
  /// Those of the norm whose `weigh` gave `dot` its rhs, if one did.
  static std::optional<Parts> partsOf(DotOp dot);

private:
  TileType tileOf(Coord shape) const;

  Emitter &e;
  mlir::Value weight;
  Coord step;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_DIALECT_TRANSFORMS_FUSEDNORM_H

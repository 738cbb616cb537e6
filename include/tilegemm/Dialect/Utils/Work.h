//===- Work.h - A kernel's work, and indices within it ----------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_UTILS_WORK_H
#define TILEGEMM_DIALECT_UTILS_WORK_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Manifest/Manifest.h"

namespace tilegemm::gemm {

/// The gemm.for_each_work of a kernel that has not been pipelined yet. If there
/// is none, it says so.
mlir::FailureOr<ForEachWorkOp> workOf(KernelOp kernel);

/// Whether `op` is a loop over the work's own range of K, in the work's steps.
bool isLoopOverK(mlir::Operation *op);

/// Whether `copy`, in such a loop, takes the work's own tile of a lhs or a rhs.
bool isAtWork(CopyOp copy, Role role);

/// The ops that give an operand of a dot: one, or the halves of a gemm.join.
/// There are none unless each is an `Op`.
template <typename Op>
llvm::SmallVector<Op, 2> makersOf(mlir::Value operand) {
  auto join = operand.getDefiningOp<JoinOp>();
  llvm::SmallVector<Op, 2> makers;
  for (mlir::Value tile :
       join ? mlir::ValueRange(join->getOperands()) : mlir::ValueRange(operand))
    if (!makers.emplace_back(tile.getDefiningOp<Op>()))
      return {};
  return makers;
}

inline llvm::SmallVector<CopyOp, 2> copiesOf(mlir::Value operand) {
  return makersOf<CopyOp>(operand);
}

/// Those copies, or if the operand is dequantised, all that it is made from.
llvm::SmallVector<CopyOp, 2> copiesBehind(mlir::Value operand);

/// Whether `dot` is that of a product with microscales. Each operand then comes
/// from a gemm.dequantize with a scale for each block along K, which an atom
/// may apply.
bool isMicroscaled(DotOp dot);

/// A gemm.map of `tiles`. `body` takes an element of each, and gives an
/// `element`.
mlir::Value emitMap(Emitter &e, mlir::Type element, mlir::ValueRange tiles,
                    llvm::function_ref<mlir::Value(mlir::ValueRange)> body);

/// Whether `tile` is a gemm.splat of zero.
bool isZeros(mlir::Value tile);

/// Whether `map` gives its first input, plus its second times a factor that
/// depends on neither. It may then take a dot a slice of K at a time.
bool addsScaled(MapOp map);

/// The largest power of two, up to 2^16, that is known to divide `index`.
int knownDivisor(mlir::Value index);

/// The memref and its dimension that count the groups of a product's kernel.
/// The memref is null if the kernel lacks it.
std::pair<mlir::Value, int> groupCounter(KernelOp kernel, Grouping grouping);

/// The constant or the argument's size that `bound` is, if it is either.
std::optional<Extent> extentOf(mlir::Value bound);

} // namespace tilegemm::gemm

#endif // TILEGEMM_DIALECT_UTILS_WORK_H

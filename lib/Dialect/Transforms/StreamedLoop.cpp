//===- StreamedLoop.cpp - The K loop of the atom vector_mma ---------------===//

#include "StreamedLoop.h"

#include "FusedNorm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tilegemm/Dialect/Utils/Work.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// The matrices of a lhs, with one for each half.
struct Weights {
  Values codes, scales, zeros;
  std::optional<int64_t> groupSize;
  std::optional<bool> isInterleaved, isOver128;

  bool addCodes(Value tile);
  bool addGroups(DequantizeOp op, Value tile, Values &matrices);
  bool add(DequantizeOp op);
};
} // namespace

/// Sets `known` if it is not, and says whether it is `value`.
template <typename T>
static bool agrees(std::optional<T> &known, T value) {
  return std::exchange(known, value).value_or(value) == value;
}

bool Weights::addCodes(Value tile) {
  auto copy = tile.getDefiningOp<CopyOp>();
  if (!copy || !isAtWork(copy, Role::Lhs))
    return false;
  codes.push_back(copy.getSource());
  return true;
}

/// `tile` must hold the groups of the step's codes, for each of their rows.
bool Weights::addGroups(DequantizeOp op, Value tile, Values &matrices) {
  if (!tile)
    return true;
  auto copy = tile.getDefiningOp<CopyOp>(),
       ofCodes = op.getCodes().getDefiningOp<CopyOp>();
  if (!copy || copy.getRow() != ofCodes.getRow())
    return false;
  std::optional<int64_t> size;
  if (isZeroInteger(copy.getCol()))
    size = 0;
  else if (auto group = copy.getCol().getDefiningOp<arith::DivUIOp>();
           group && group.getLhs() == ofCodes.getCol())
    size = getConstantIntValue(group.getRhs());
  auto [rows, depth] = shapeOf(ofCodes.getType());
  if (!size || !isGroupSize(*size) || !agrees(groupSize, *size) ||
      shapeOf(copy.getType()) !=
          Coord{rows, Quantization{.groupSize = int(*size)}.groupsIn(depth)})
    return false;
  matrices.push_back(copy.getSource());
  return true;
}

bool Weights::add(DequantizeOp op) {
  return op.getInterleaved() != 0 && !op.getOrigin() &&
         agrees(isInterleaved, op.getInterleaved().has_value()) &&
         agrees(isOver128, op.getOver_128()) && addCodes(op.getCodes()) &&
         addGroups(op, op.getScale(), scales) &&
         addGroups(op, op.getZero(), zeros);
}

static std::optional<Weights> weightsOf(Value lhs) {
  Weights weights;
  bool suits = llvm::all_of(copiesOf(lhs),
                            [&](CopyOp op) { return weights.addCodes(op); }) &&
               llvm::all_of(makersOf<DequantizeOp>(lhs),
                            [&](DequantizeOp op) { return weights.add(op); });
  return suits && !weights.codes.empty() ? std::optional(weights)
                                         : std::nullopt;
}

LogicalResult gemm::streamLoop(DotOp dot) {
  auto loop = dyn_cast<scf::ForOp>(dot->getParentOp());
  std::optional<Weights> weights = weightsOf(dot.getLhs());
  std::optional<FusedNorm::Parts> norm = FusedNorm::partsOf(dot);
  CopyOp rhs = norm ? norm->values : dot.getRhs().getDefiningOp<CopyOp>();
  if (!weights || !rhs || !isAtWork(rhs, Role::Rhs) ||
      rhs.getUnspecifiedPast() != 1 || !loop ||
      loop.getNumResults() != 1u + norm.has_value() ||
      dot.getAcc() != loop.getRegionIterArg(0) ||
      loop.getYieldedValues().front() != dot)
    return failure();

  auto work = cast<ForEachWorkOp>(loop->getParentOp());
  Emitter e(dot.getLoc(), loop);
  auto streamed = DotStreamedOp::create(
      e, dot.getType(), norm ? norm->totals.getType() : Type(), weights->codes,
      weights->scales, weights->zeros, rhs.getSource(),
      norm ? norm->weight.getSource() : Value(), work.getRow(), work.getCol(),
      work.getKBegin(), work.getKEnd(), loop.getInitArgs().front(),
      static_cast<uint32_t>(weights->groupSize.value_or(0)),
      weights->isInterleaved.value_or(false),
      weights->isOver128.value_or(false), /*offset=*/nullptr);
  loop.getResult(0).replaceAllUsesWith(streamed.getResult());
  Operation *noSquares = norm ? loop.getInitArgs()[1].getDefiningOp() : nullptr;
  if (norm) {
    norm->totals.replaceAllUsesWith(streamed.getSquares());
    norm->totals.erase();
  }
  loop.erase();
  if (noSquares && isOpTriviallyDead(noSquares))
    noSquares->erase();
  return success();
}

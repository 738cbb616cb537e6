//===- FusedNorm.cpp - An RMS norm inside a product -----------------------===//

#include "FusedNorm.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "tilegemm/Dialect/Utils/Work.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

TileType FusedNorm::tileOf(Coord shape) const {
  return e.getType<TileType>(shape.row, shape.col, e.getF32Type(),
                             FragmentsAttr());
}

Value FusedNorm::noSquares() {
  return SplatOp::create(e, tileOf(step), e.zero(e.getF32Type()));
}

std::pair<Value, Value> FusedNorm::weigh(Value copy, Value k, Value squares) {
  Type f32 = e.getF32Type(), narrow = tileElementOf(copy.getType());
  auto widen = [&](ValueRange x) -> Value {
    return x[0].getType() == f32 ? x[0] : arith::ExtFOp::create(e, f32, x[0]);
  };
  Value weights = CopyOp::create(
      e,
      e.getType<SharedType>(step.row, 1, getElementTypeOrSelf(weight),
                            SwizzleAttr()),
      weight, k, e.index(0), /*unspecified_past=*/nullptr,
      /*transfer=*/nullptr);
  weights =
      BroadcastOp::create(e, tileOf(step), emitMap(e, f32, weights, widen));
  Value values = emitMap(e, f32, copy, widen);
  Value added = emitMap(e, f32, {values, squares}, [&](ValueRange x) {
    return math::FmaOp::create(e, x[0], x[0], x[1]);
  });
  Value weighed = emitMap(e, narrow, {values, weights}, [&](ValueRange x) {
    return arith::TruncFOp::create(e, narrow,
                                   arith::MulFOp::create(e, x[0], x[1]));
  });
  return {weighed, added};
}

Value FusedNorm::divide(Value sums, Value squares, Value depth, Value epsilon) {
  Type f32 = e.getF32Type();
  Value count = arith::SIToFPOp::create(e, f32, max(e(depth), 1).i32());
  // Empty sums stay zero, even if epsilon is.
  epsilon = select(e(depth) > 0, e(epsilon), count);
  Value totals =
      ReduceOp::create(e, tileOf({1, step.col}), ReductionKind::Add, squares,
                       /*along=*/0, /*offset=*/nullptr);
  Value factors = emitMap(e, f32, totals, [&](ValueRange x) {
    return math::RsqrtOp::create(e,
                                 e.emit<arith::DivFOp>(x[0], count) + epsilon);
  });
  factors = BroadcastOp::create(e, sums.getType(), factors);
  return emitMap(e, f32, {sums, factors}, [&](ValueRange x) {
    return arith::MulFOp::create(e, x[0], x[1]);
  });
}

std::optional<FusedNorm::Parts> FusedNorm::partsOf(DotOp dot) {
  auto loop = dyn_cast<scf::ForOp>(dot->getParentOp());
  if (!dot->getParentOfType<KernelOp>().getArgumentFor(Part::NormWeight) ||
      !loop || loop.getNumResults() != 2 || !loop.getResult(1).hasOneUse())
    return std::nullopt;
  // Follows each op's first operand, from one of the weighing map's.
  auto copyBehind = [&](unsigned input) {
    auto weighed = dot.getRhs().getDefiningOp<MapOp>();
    Operation *op = weighed && input < weighed.getNumOperands()
                        ? weighed.getOperand(input).getDefiningOp()
                        : nullptr;
    while (isa_and_present<MapOp, BroadcastOp>(op))
      op = op->getOperand(0).getDefiningOp();
    return dyn_cast_if_present<CopyOp>(op);
  };
  Parts parts = {copyBehind(0), copyBehind(1),
                 dyn_cast<ReduceOp>(*loop.getResult(1).user_begin())};
  return parts.values && parts.weight && parts.totals ? std::optional(parts)
                                                      : std::nullopt;
}

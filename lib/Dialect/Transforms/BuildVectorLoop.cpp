//===- BuildVectorLoop.cpp - The K loop of a matrix-vector product --------===//

#include "StreamedLoop.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Hardware/VectorTiling.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMBUILDVECTORLOOP
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// Where an operand ends along `dim`, and the work's bound and tile along it.
struct Edge {
  Value matrix;
  int dim;
  Value bound;
  int64_t tile;

  /// Whether no tile of the work can reach past it.
  bool isNeverCrossed() const {
    int64_t size = cast<MemRefType>(matrix.getType()).getDimSize(dim);
    int64_t extent = extentOf(bound).value_or(Extent()).constant;
    return size != kDynamic && extent != kDynamic &&
           roundUp(extent, tile) <= size;
  }
  Val size(Emitter &e) const { return e.emit<memref::DimOp>(matrix, dim); }
};
} // namespace

/// Where the steps that need no masks end, or null if none needs any.
static Value endOfInnerSteps(Emitter &e, ForEachWorkOp work, Value lhs,
                             Value rhs, const VectorTiling &tiling) {
  Shape tile = work.getTileShape();
  Val end = e(work.getKEnd());
  for (Edge edge :
       {Edge{lhs, 1, work.getK(), tile.k}, Edge{rhs, 0, work.getK(), tile.k}})
    if (!edge.isNeverCrossed())
      end = min(end, edge.size(e) / tile.k * tile.k);
  auto require = [&](const Edge &edge, Value first, int64_t inside) {
    if (!edge.isNeverCrossed())
      end = select(edge.size(e) - first >= inside, end, 0);
  };
  require({lhs, 0, work.getM(), tile.m}, work.getRow(),
          tiling.toleratesLastRows ? 1 : tile.m);
  require({rhs, 1, work.getN(), tile.n}, work.getCol(), tile.n);
  return Value(end) == work.getKEnd() ? Value() : max(end, work.getKBegin());
}

/// Whether `dot` only adds the work's own tiles to what its loop carries.
static bool isPlainStep(DotOp dot) {
  auto lhs = dot.getLhs().getDefiningOp<CopyOp>(),
       rhs = dot.getRhs().getDefiningOp<CopyOp>();
  auto loop = dyn_cast<scf::ForOp>(dot->getParentOp());
  return lhs && rhs && isAtWork(lhs, Role::Lhs) && isAtWork(rhs, Role::Rhs) &&
         loop && loop.getNumResults() == 1 &&
         dot.getAcc() == loop.getRegionIterArg(0) &&
         loop.getYieldedValues().front() == dot;
}

static LogicalResult buildVectorLoop(KernelOp kernel) {
  FailureOr<Decisions> decisions = decisionsOf(kernel);
  if (failed(decisions))
    return failure();
  if (decisions->mainLoop() != MainLoop::Direct)
    return success();
  FailureOr<ForEachWorkOp> laidOut = laidOutWorkOf(kernel);
  if (failed(laidOut))
    return failure();
  ForEachWorkOp work = *laidOut;
  SmallVector<DotOp> dots;
  work.walk([&](DotOp dot) { dots.push_back(dot); });
  if (decisions->tiling.atom->isVectorMma()) {
    // Only a product's K is known to end where its operands do.
    if (kernel.getParts() && dots.size() == 1 &&
        succeeded(streamLoop(dots.front())))
      return success();
    return work.emitOpError("does not suit the atom vector_mma, which is for "
                            "gemm.matmul and gemm.grouped_matmul; pin another");
  }
  if (dots.size() != 1 || !isPlainStep(dots.front()))
    return work.emitOpError(
        "does not suit the atom vector; run gemm-select-config again");

  DotOp dot = dots.front();
  auto loop = cast<scf::ForOp>(dot->getParentOp());
  Value lhs = dot.getLhs().getDefiningOp<CopyOp>().getSource();
  Value rhs = dot.getRhs().getDefiningOp<CopyOp>().getSource();
  bool realignsLhs = decisions->loadOf(Role::Lhs) == Load::Realign;
  bool realignsRhs = decisions->loadOf(Role::Rhs) == Load::Realign;
  Emitter e(dot.getLoc(), loop);
  auto multiply = [&](Value begin, Value end, Value accumulators, bool masked) {
    return e
        .forLoop(begin, end, decisions->tiling.tile.k, accumulators,
                 [&](Val k, ValueRange carried) -> Values {
                   return {DotDirectOp::create(e, lhs, work.getRow(), k, rhs,
                                               work.getCol(), carried.front(),
                                               masked, dot.getTf32(),
                                               realignsLhs, realignsRhs)};
                 })
        .front();
  };
  VectorTiling tiling(decisions->tiling, traitsOf(lhs), realignsLhs);
  if (!tiling.isWhole)
    return work.emitOpError(
        "does not suit its plan; run gemm-select-config again");
  Value accumulators = e.zero(VectorType::get(tiling.accumulatorsPerThread(),
                                              dot.getType().getElementType()));
  Value innerEnd = endOfInnerSteps(e, work, lhs, rhs, tiling);
  accumulators = multiply(work.getKBegin(),
                          innerEnd ? innerEnd : work.getKEnd(), accumulators,
                          /*masked=*/false);
  if (innerEnd)
    accumulators =
        multiply(innerEnd, work.getKEnd(), accumulators, /*masked=*/true);

  Value total =
      SumThreadsOp::create(e, accumulators, lhs, loop.getInitArgs().front(),
                           realignsLhs, /*offset=*/nullptr);
  loop.getResult(0).replaceAllUsesWith(total);
  loop.erase();
  return success();
}

namespace {
struct BuildVectorLoopPass
    : gemm::impl::GemmBuildVectorLoopBase<BuildVectorLoopPass> {
  void runOnOperation() override {
    if (failed(buildVectorLoop(getOperation())))
      signalPassFailure();
  }
};
} // namespace

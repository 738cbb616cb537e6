//===- Preconditions.cpp - What the earlier passes must have done ---------===//

#include "Lowering.h"
#include "tilegemm/Dialect/Utils/ScalarOps.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"
#include "tilegemm/Hardware/VectorTiling.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static bool suitsPlan(Type type, const Decisions &decisions) {
  auto tile = dyn_cast<TileType>(type);
  if (!tile || !tile.getLayout())
    return true;
  const WarpTiling &tiling = decisions.tiling;
  WarpTiling own = tile.getTiling();
  if (tile.getLayout().getRole() != Role::Acc)
    return own.warps == tiling.warps && !own.atom->isVector() &&
           own.atom->existsOn(*decisions.target.arch);
  // Threads and blocks add up partial results by the plan's tile.
  auto hasShapeOf = [&](const Shape &shape) {
    return own.tile.m == shape.m && own.tile.n == shape.n;
  };
  bool takesAnyShape =
      !tiling.atom->isVector() && keepsKWhole(decisions.grid.schedule);
  return own.atom == tiling.atom && own.warps == tiling.warps &&
         (takesAnyShape || hasShapeOf(tiling.tile) ||
          hasShapeOf(tiling.result().tile) ||
          (tiling.atom->isVectorMma() && hasShapeOf({1, tiling.tile.n})));
}

static bool suitsPlan(DotStreamedOp op, const WarpTiling &tiling) {
  if (!tiling.atom->isVectorMma() || std::ssize(op.getLhs()) != tiling.halves.m)
    return false;
  MatrixTraits rhs = traitsOf(op.getRhs());
  ElementType codes = traitsOf(op.getLhs().front()).type;
  auto isEach = [&](ValueRange matrices, auto suits) {
    return matrices.empty() ||
           (matrices.size() == op.getLhs().size() &&
            llvm::all_of(matrices, [&](Value matrix) {
              MatrixTraits own = traitsOf(matrix);
              return own.type == traitsOf(matrices.front()).type && suits(own);
            }));
  };
  bool isPacked = codes != rhs.type;
  Value weight = op.getNormWeight();
  Coord tile = {static_cast<int>(tiling.tile.m),
                static_cast<int>(tiling.tile.n)};
  return isEach(op.getLhs(),
                [&](const MatrixTraits &lhs) {
                  return whyNotStreamed(tiling, lhs, rhs).empty();
                }) &&
         isEach(op.getScales(),
                [&](const MatrixTraits &scale) {
                  return isPacked && isWeightScaleType(scale.type);
                }) &&
         isEach(op.getZeros(),
                [&](const MatrixTraits &zero) {
                  return isInteger(codes) && bitsOf(zero.type) == 8;
                }) &&
         isGroupSize(op.getGroupSize()) && (isPacked || !op.getInterleaved()) &&
         shapeOf(op.getAcc().getType()) == tile &&
         op.getAcc().getType().getElementType().isF32() &&
         bool(weight) == bool(op.getSquares()) &&
         (!weight || (traitsOf(weight).type == rhs.type &&
                      hasRunsAlong(traitsOf(weight), 0) &&
                      op.getSquares().getType().getElementType().isF32()));
}

/// Checks that registers hold what the plan says they do, since every lowering
/// indexes them by it.
static LogicalResult checkRegisters(KernelOp kernel,
                                    const Decisions &decisions) {
  int producers = producersOf(kernel);
  auto holdsShare = [&](auto op, SharedType dest) {
    Staging staging = {CopyMethod::Registers,
                       op.getRealign() ? Load::Realign : Load::Direct,
                       traitsOf(op.getSource()), dest.getSharedLayout()};
    return op.getWords().getType().getNumElements() ==
           ThreadCopy(staging,
                      producers ? producers : decisions.tiling.threads())
               .wordsPerThread();
  };
  auto holdsOwnAccumulators = [&](auto op) {
    if (decisions.tiling.atom->kind != AtomKind::Vector)
      return false;
    VectorTiling tiling(decisions.tiling, traitsOf(op.getLhs()),
                        op.getRealignLhs());
    return tiling.isWhole && op.getAccumulators().getType().getNumElements() ==
                                 tiling.accumulatorsPerThread();
  };
  auto check = [&](Operation *op) -> WalkResult {
    bool suits =
        TypeSwitch<Operation *, bool>(op)
            .Case([&](FetchOp fetch) {
              return holdsShare(fetch, fetch.getDestType());
            })
            .Case([&](StashOp stash) {
              return holdsShare(stash, stash.getDest().getType());
            })
            .Case<DotDirectOp, SumThreadsOp>(holdsOwnAccumulators)
            .Case([&](DotStreamedOp dot) {
              return suitsPlan(dot, decisions.tiling);
            })
            .Case([&](JoinOp) { return !decisions.tiling.atom->isVector(); })
            .Case([&](RingOp ring) {
              return static_cast<int>(ring.getProducers().value_or(0)) ==
                     producers;
            })
            .Case([&](TmemDotOp dot) {
              const Shape &tile = decisions.tiling.tile;
              return dot.getAtom() == decisions.plan.getAtom() &&
                     dot.getRow() % kTensorMemoryLanes == 0 &&
                     int64_t{dot.getRow()} + dot.getLhs().getType().getRows() <=
                         tile.m &&
                     dot.getRhs().getType().getCols() *
                             decisions.grid.clusterM ==
                         tile.n;
            })
            .Case([&](ForwardOp) { return decisions.isPaired(); })
            .Case<TmemAcquireOp, TmemCommitOp, TmemCopyOp>(
                [&](auto) { return decisions.tiling.atom->usesTensorMemory(); })
            .Default(true);
    if (suits && llvm::all_of(op->getResultTypes(), [&](Type type) {
          return suitsPlan(type, decisions);
        }))
      return WalkResult::advance();
    return op->emitOpError("has registers that do not suit the kernel's plan "
                           "and matrices; compile it again from its source");
  };
  return failure(kernel.walk(check).wasInterrupted());
}

/// The pass that would have removed or finished `op`, if it has not run.
static StringRef missedPass(Operation *op) {
  auto unless = [](bool isDone, StringRef pass) { return isDone ? "" : pass; };
  auto isSlice = [](Value operand, int dim) {
    auto tile = dyn_cast<TileType>(operand.getType());
    return tile && tile.getLayout() && holdsOperands(tile) &&
           shapeOf(tile)[dim] == tile.getLayout().getAtom().getAtom().k;
  };
  if (llvm::any_of(op->getOperands(), [](Value operand) {
        return isa<RingType>(operand.getType()) &&
               !operand.getDefiningOp<RingOp>();
      }))
    return "gemm-pipeline";
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([](CopyOp) { return "gemm-pipeline"; })
      .Case([&](DotOp dot) {
        return unless(isSlice(dot.getLhs(), 1) && isSlice(dot.getRhs(), 0),
                      "gemm-pipeline");
      })
      .Case([&](MapOp map) {
        return unless(
            llvm::all_of(map.getOperandTypes(), llvm::IsaPred<TileType>),
            "gemm-assign-layouts");
      })
      .Case([&](DequantizeOp dequantize) {
        auto hasLayout = [](Type type) {
          return bool(cast<SharedType>(type).getLayout());
        };
        return unless(dequantize.getType().getLayout() &&
                          !dequantize.getType().getTiling().atom->isVector() &&
                          llvm::all_of(op->getOperandTypes(), hasLayout),
                      "gemm-assign-layouts");
      })
      .Case([&](StoreOp store) {
        return unless(store.getTransfer().has_value(), "gemm-assign-layouts");
      })
      .Default(StringRef());
}

LogicalResult gemm::checkPreconditions(KernelOp op, const Decisions &decisions,
                                       const Manifest &manifest) {
  auto check = [](Operation *inner) -> WalkResult {
    StringRef pass = missedPass(inner);
    return pass.empty() ? success()
                        : LogicalResult(inner->emitOpError()
                                        << "cannot be lowered yet; run " << pass
                                        << " first");
  };
  if (op.walk(check).wasInterrupted())
    return failure();
  if (manifest.sharedBytes == 0)
    return op.emitOpError(
        "has no shared memory; run gemm-allocate-shared first");
  auto stop = [](NVVM::GriddepcontrolOp) { return WalkResult::interrupt(); };
  if (manifest.dependentLaunch && !op.walk(stop).wasInterrupted())
    return op.emitOpError("has pdl=1, but does not wait for the kernel before "
                          "it; run gemm-overlap-launches first");
  if (failed(checkIsExpanded(op)))
    return failure();
  return checkRegisters(op, decisions);
}

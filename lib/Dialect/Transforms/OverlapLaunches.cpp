//===- OverlapLaunches.cpp - Start beside the kernel before ---------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/KernelForm.h"
#include "tilegemm/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMOVERLAPLAUNCHES
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// An operand, as one of the pipelined ops loads it.
struct Loaded {
  Value matrix;
  bool isRhs;
  /// The tile that TMA fills, if it is TMA that loads it.
  SharedType box;
};
} // namespace

/// Each matrix that the K loop in `work` reads.
static SmallVector<Loaded> operandsOf(ForEachWorkOp work) {
  SmallVector<Loaded> operands;
  auto add = [&](Value matrix, bool isRhs, SharedType box = {}) {
    if (llvm::none_of(operands, [&](const Loaded &known) {
          return known.matrix == matrix && known.isRhs == isRhs;
        }))
      operands.push_back({matrix, isRhs, box});
  };
  work.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](CopyTmaOp copy) {
          add(copy.getSource(), copy.getRow() != work.getRow(),
              copy.getDest().getType());
        })
        .Case<CopyAsyncOp, CopySyncOp, FetchOp>([&](auto copy) {
          add(copy.getSource(), copy.getRow() != work.getRow());
        })
        .Case([&](DotDirectOp dot) {
          add(dot.getLhs(), false);
          add(dot.getRhs(), true);
        });
  });
  return operands;
}

static Val staysInL2(Emitter &e, ForEachWorkOp work, ArrayRef<Loaded> operands,
                     const Target &target) {
  int64_t elements =
      target.prefetchedBytes() * 8 / bitsOf(traitsOf(operands[0].matrix).type);
  Val each =
      (e(work.getM()).i64() + e(work.getN()).i64()) * e(work.getK()).i64();
  if (work.getGrouping() == Grouping::None)
    return each < elements;
  auto [counter, dim] =
      groupCounter(work->getParentOfType<KernelOp>(), work.getGrouping());
  return min(each, elements) * e.emit<memref::DimOp>(counter, dim).i64() <
         elements;
}

/// Whether the larger of the two tiles is realigned on its way to the ring.
static bool realignsMost(const Decisions &decisions) {
  const Shape &tile = decisions.tiling.tile;
  return !decisions.tiling.atom->isVector() &&
         ((decisions.lhsLoad == Load::Realign && tile.m >= tile.n) ||
          (decisions.rhsLoad == Load::Realign && tile.n >= tile.m));
}

/// Memory idles while a kernel reads what was prefetched, so of large operands
/// it asks for only as much as fills the pause between two kernels.
static int64_t depthForLargeOperands(const Decisions &decisions) {
  const Atom &atom = *decisions.tiling.atom;
  const Shape &tile = decisions.tiling.tile;
  if (atom.isVector())
    return tile.k / 4;
  if (!atom.isAsync())
    return 0;
  int64_t stepBits = std::max(tile.m, tile.n) * tile.k * bitsOf(atom.a);
  int64_t steps = ceilDiv(decisions.target.prefetchedBytes() * 8,
                          decisions.target.smCount * stepBits);
  return std::min<int64_t>(steps, decisions.stages / 2) * tile.k;
}

/// How far along K.
static Val depthToPrefetch(Emitter &e, ForEachWorkOp work,
                           ArrayRef<Loaded> operands,
                           const Decisions &decisions) {
  // The kernel before may be writing the offsets that tell where to look.
  if (isRagged(work.getGrouping()))
    return e.index(0);
  int64_t ring = std::max(decisions.stages, 2) * decisions.tiling.tile.k;
  // Realigning leaves the memory idle for part of every step anyway.
  if (realignsMost(decisions))
    return e.index(ring);
  return select(staysInL2(e, work, operands, decisions.target), ring,
                depthForLargeOperands(decisions));
}

/// Of the blocks that want the same tile, one asks for it.
static void prefetchFirstTiles(Emitter &e, ForEachWorkOp main,
                               ArrayRef<Loaded> operands, Val wanted) {
  OpBuilder::InsertionGuard guard(e);
  Shape tile = main.getTileShape();
  auto work = ForEachWorkOp::create(e, main.getOperands().take_front(3), tile,
                                    main.getGrouping());
  work.setOnlyFirst(true);
  e.setInsertionPointToStart(work.getBody());
  e.setInsertionPoint(YieldOp::create(e));

  Val row = e(work.getRow()), col = e(work.getCol()), k = e(work.getKBegin());
  // An empty part of a split may begin past K's end.
  Val depth = min(max(work.getKEnd() - k, 0), wanted);
  for (auto [matrix, isRhs, box] : operands) {
    matrix = cloneView(e, matrix, main, work);
    if (MatrixView::of(matrix).repack || traitsOf(matrix).major == Major::None)
      continue;
    Values where = isRhs ? Values{matrix, k, col, depth, e.index(tile.n)}
                         : Values{matrix, row, k, e.index(tile.m), depth};
    e.ifThen(equal(isRhs ? row : col, 0), [&] {
      gemm::PrefetchOp::create(e, TypeRange(), where)
          .setBox(box ? std::optional(box) : std::nullopt);
    });
  }
}

static LogicalResult overlapLaunches(KernelOp kernel) {
  FailureOr<Decisions> decisions = decisionsOf(kernel);
  if (failed(decisions))
    return failure();
  if (!decisions->dependentLaunch)
    return success();
  if (!kernel.getOps<NVVM::GriddepcontrolOp>().empty())
    return kernel.emitOpError("already waits for the kernel before it; run "
                              "gemm-overlap-launches only once");
  // If there is a producer, its loop is the first.
  ForEachWorkOp work;
  kernel.walk([&](ForEachWorkOp found) { work = work ? work : found; });
  SmallVector<Loaded> operands =
      work ? operandsOf(work) : SmallVector<Loaded>();
  if (operands.size() < 2)
    return kernel.emitOpError(
        "has no pipelined K loop; run gemm-pipeline first");

  Emitter e(kernel.getBody()->findAncestorOpInBlock(*work));
  Val depth = depthToPrefetch(e, work, operands, *decisions);
  e.ifThen(depth > 0, [&] { prefetchFirstTiles(e, work, operands, depth); });
  NVVM::GriddepcontrolOp::create(e, NVVM::GridDepActionKind::wait);
  // The next kernel's prefetches are to follow a producer's loads, not to
  // compete with them.
  if (decisions->tiling.atom->isAsync())
    e.setInsertionPoint(work.getBody()->getTerminator());
  NVVM::GriddepcontrolOp::create(e, NVVM::GridDepActionKind::launch_dependents);
  return success();
}

namespace {
struct OverlapLaunchesPass
    : gemm::impl::GemmOverlapLaunchesBase<OverlapLaunchesPass> {
  void runOnOperation() override {
    if (failed(overlapLaunches(getOperation())))
      signalPassFailure();
  }
};
} // namespace

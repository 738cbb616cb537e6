//===- OverlapLaunches.cpp - Start beside the kernel before ---------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMOVERLAPLAUNCHES
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// From here on, the accumulators of four warps take most of their registers.
static constexpr int kLargeTileElements = 128 * 128;

namespace {
/// An operand, as a copy loads it.
struct Loaded {
  Value matrix;
  bool isRhs;
  /// The tile that TMA fills, if it is TMA that loads it.
  SharedType box;
};
} // namespace

/// The matrices whose first tiles are known before the work starts: those that
/// a dot takes at the work's own row or column.
static SmallVector<Loaded> operandsOf(ForEachWorkOp work) {
  SmallVector<Loaded> operands;
  work.walk([&](DotOp dot) {
    for (Role role : {Role::Lhs, Role::Rhs})
      for (CopyOp copy : copiesBehind(dot.getOperand(role == Role::Rhs)))
        if (isAtWork(copy, role))
          operands.push_back(
              {copy.getSource(), role == Role::Rhs,
               copy.getTransferAttr().getMethod() == CopyMethod::Tma
                   ? copy.getType()
                   : SharedType()});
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
         ((decisions.loadOf(Role::Lhs) == Load::Realign && tile.m >= tile.n) ||
          (decisions.loadOf(Role::Rhs) == Load::Realign && tile.n >= tile.m));
}

/// Memory idles while a kernel reads what was prefetched, so of large operands
/// it asks for only as much as fills the pause between two kernels.
static int64_t depthForLargeOperands(const Decisions &decisions,
                                     const Loaded &first) {
  const Atom &atom = *decisions.tiling.atom;
  const Shape &tile = decisions.tiling.tile;
  if (atom.isVector())
    return tile.k / 4;
  if (decisions.mainLoop() == MainLoop::Multistage)
    return 0;
  int lhsBits = bitsOf(decisions.loadOf(Role::Lhs) == Load::Packed
                           ? traitsOf(first.matrix).type
                           : atom.a);
  int64_t stepBits =
      std::max(tile.m * lhsBits, tile.n * bitsOf(atom.a)) * tile.k;
  int64_t steps = ceilDiv(decisions.target.prefetchedBytes() * 8,
                          decisions.target.smCount * stepBits);
  return std::min<int64_t>(steps, decisions.plan.getStages() / 2) * tile.k;
}

/// How far along K.
static Val depthToPrefetch(Emitter &e, ForEachWorkOp work,
                           ArrayRef<Loaded> operands,
                           const Decisions &decisions) {
  // The kernel before may be writing the offsets that tell where to look.
  if (isRagged(work.getGrouping()))
    return e.index(0);
  // Its first loads are already many steps deep, and would wait behind these.
  if (decisions.tiling.atom->isVectorMma())
    return e.index(0);
  int64_t ring =
      std::max(decisions.plan.getStages(), 2) * decisions.tiling.tile.k;
  // Realigning leaves the memory idle for part of every step anyway.
  if (realignsMost(decisions))
    return e.index(ring);
  return select(staysInL2(e, work, operands, decisions.target), ring,
                depthForLargeOperands(decisions, operands.front()));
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
    // The kernel before may be writing a repack or a view's indices.
    if (MatrixTraits traits = traitsOf(matrix); MatrixView::of(matrix).repack ||
                                                traits.isIndexed ||
                                                traits.major == Major::None)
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
  if (!decisions->plan.getDependentLaunch())
    return success();
  if (!kernel.getOps<NVVM::GriddepcontrolOp>().empty())
    return kernel.emitOpError("already waits for the kernel before it; run "
                              "gemm-overlap-launches only once");
  FailureOr<ForEachWorkOp> laidOut = laidOutWorkOf(kernel);
  if (failed(laidOut))
    return failure();
  ForEachWorkOp work = *laidOut;

  // The wait comes before the first read of global memory.
  Operation &first = *llvm::find_if(
      *kernel.getBody(), llvm::IsaPred<ForEachWorkOp, memref::LoadOp>);
  Emitter e(&first);
  // The three roles of tcgen05 would keep the sizes that a prefetch has worked
  // out, and ptxas spills those where the registers are shared tightly.
  const WarpTiling &tiling = decisions->tiling;
  bool wouldSpill =
      tiling.atom->usesTensorMemory() &&
      (tiling.warps.size() > kWarpgroupWarps || tiling.repeats().m > 1 ||
       tiling.tile.m * tiling.tile.n >= kLargeTileElements);
  if (SmallVector<Loaded> operands = operandsOf(work);
      !operands.empty() && &first == work && !wouldSpill) {
    Val depth = depthToPrefetch(e, work, operands, *decisions);
    e.ifThen(depth > 0, [&] { prefetchFirstTiles(e, work, operands, depth); });
  }
  NVVM::GriddepcontrolOp::create(e, NVVM::GridDepActionKind::wait);
  // The next kernel's prefetches are to follow a producer's loads, not to
  // compete with them.
  if (decisions->mainLoop() == MainLoop::WarpSpecialized)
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

//===- SetUp.cpp - Before a kernel's body, and after it -------------------===//

#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// An SM initialises one barrier at a time. With an address for each lane,
/// ptxas makes a loop with a fence in every turn, so one thread takes them all.
/// Each kind has its own warp.
static void initBarriers(ThreadEmitter &e, Barrier kind, int first, int count,
                         Term arrivals, Value bytes = {}) {
  int warp = llvm::to_underlying(kind) % e.kernel.decisions.tiling.warps.size();
  e.ifThen(equal(e.thread(), warp * kWarpSize), [&] {
    for (int index : llvm::seq(first, first + count))
      NVVM::MBarrierInitOp::create(e, e.barrier(kind, index),
                                   e.materialize(arrivals, e.getI32Type()),
                                   Value());
    for (int index : llvm::seq(first, bytes ? first + count : first))
      NVVM::MBarrierArriveExpectTxOp::create(e, Type(), e.barrier(kind, index),
                                             bytes, NVVM::MemScopeKind::CTA,
                                             /*relaxed=*/false, Value());
  });
}

static void prefetchTensorMaps(ThreadEmitter &e, Val condition) {
  for (const Param &param : e.kernel.manifest.params)
    if (param.kind == ParamKind::TensorMap &&
        !e.kernel.manifest.isTabled(param))
      NVVM::PrefetchOp::create(e, nullptr, nullptr, e.param(param), condition,
                               /*tensormap=*/true);
}

static void setUpBarriers(ThreadEmitter &e) {
  KernelState &kernel = e.kernel;
  const WarpTiling &tiling = kernel.decisions.tiling;
  const WorkGrid &grid = kernel.manifest.grid;
  int producers = kernel.producers;
  bool hasInbox = grid.schedule == Schedule::ClusterSplitK;
  bool isPaired = kernel.decisions.isPaired();
  if (!producers && !hasInbox)
    return;

  if (producers)
    prefetchTensorMaps(e, equal(e.thread(), tiling.consumerThreads()));
  for (auto [first, stages, awaitsCpAsync] : kernel.rings) {
    int own = (producers == kWarpgroupSize ? producers : 1) +
              (awaitsCpAsync ? producers : 0);
    // The first block of a pair also waits for the second's stage.
    initBarriers(e, Barrier::Full, first, stages,
                 isPaired ? Term((own + 1 - e.rankInCluster()).i32()) : own);
    initBarriers(e, Barrier::Empty, first, stages,
                 tiling.atom->usesTensorMemory()
                     ? 1
                     : tiling.warps.size() * kernel.sharers());
  }
  if (tiling.atom->usesTensorMemory()) {
    initBarriers(e, Barrier::Turn, 0, kAccumulatorBuffers, 1);
    initBarriers(e, Barrier::Turn, kAccumulatorBuffers, kAccumulatorBuffers,
                 tiling.warps.size() * kernel.sharers());
    if (isPaired)
      initBarriers(e, Barrier::Turn, kPairsBarrier, 1, 1);
    else
      allocateTensorMemory(e);
  }
  if (tiling.consumers > 1)
    initBarriers(e, Barrier::Turn, 0, tiling.consumers, tiling.warps.size());
  // The fewest parts need the most slots.
  if (hasInbox)
    initBarriers(e, Barrier::Inbox, 0, tiling.inboxSlots(/*parts=*/2), 1,
                 (e(e.param({ParamKind::SplitCount})) - 1) *
                     tiling.partialBytesPerWarp());
  NVVM::FenceMbarrierInitOp::create(e);
  NVVM::Barrier0Op::create(e);

  // No block may touch another's barriers before they exist. Partial sums are
  // sent much later, so gemm.sum_in_cluster does that wait.
  if (grid.clusterSize() > 1)
    NVVM::ClusterArriveRelaxedOp::create(e, UnitAttr());
  if (kernel.sharers() > 1)
    NVVM::ClusterWaitOp::create(e, UnitAttr());
  // A pair allocates together, so both of its blocks must have started.
  if (isPaired) {
    allocateTensorMemory(e);
    e.syncWarp();
    NVVM::Barrier0Op::create(e);
  }
}

void gemm::emitSetUpAndTearDown(KernelState &kernel) {
  ThreadEmitter e(kernel, kernel.op.getLoc(), OpBuilder(kernel.op));
  e.setInsertionPointAfter(kernel.lastDefinition);
  setUpBarriers(e);

  // Shared memory must outlive TMA's reads of it, and other blocks' arrivals.
  e.setInsertionPointToEnd(kernel.op.getBody());
  if (kernel.producers)
    NVVM::CpAsyncBulkWaitGroupOp::create(e, 0, /*read=*/e.getUnitAttr());
  // Nothing says that a tcgen05.mma may outlive the thread that issued it.
  if (kernel.decisions.tiling.atom->usesTensorMemory()) {
    e.syncWarp();
    NVVM::Barrier0Op::create(e);
  }
  if (kernel.sharers() > 1) {
    e.syncWarp();
    NVVM::ClusterArriveRelaxedOp::create(e, UnitAttr());
    NVVM::ClusterWaitOp::create(e, UnitAttr());
  }
}

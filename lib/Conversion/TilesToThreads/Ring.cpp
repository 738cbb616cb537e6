//===- Ring.cpp - Stages, their barriers and the warps' roles -------------===//
//
// With producers, each stage has a `full` mbarrier, which completes a phase in
// each lap when the stage is filled, and an `empty` one for when it is read.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Val gemm::stageAt(ThreadEmitter &e, Val position) {
  int stages = e.kernel.decisions.stages;
  return e.kernel.producers
             ? select(position >= stages, position - stages, position)
             : position;
}

static Val lapParity(ThreadEmitter &e, Val position) {
  return (position >= e.kernel.decisions.stages).i32();
}

static void arrive(Lowering &e, Value barrier) {
  NVVM::MBarrierArriveOp::create(e, Type(), barrier, Value());
}

static void lowerRing(Lowering &e, RingOp) { e.yield({}); }

static void lowerStage(Lowering &e, StageOp op) {
  RingType ring = op.getRing().getType();
  Val lhs = e.offset(e.shared(e.kernel.ringOffset),
                     stageAt(e, e[op.getPosition()]) * ring.getStageBytes());
  e.yield(lhs);
  e.yield(e.offset(lhs, ring.getLhs().getSharedLayout().allocatedBytes()));
}

static void lowerAcquire(Lowering &e, AcquireOp op) {
  if (!e.kernel.producers)
    return;
  // A new barrier counts as having completed an odd phase, so lap 0 goes on.
  Val position = e[op.getPosition()];
  MbarrierWaitOp::create(e, e.barrier(Barrier::Empty, stageAt(e, position)),
                         lapParity(e, position) ^ 1);
}

static void lowerCommit(Lowering &e, CommitOp op) {
  if (!e.kernel.producers) {
    if (e.kernel.manifest.arch->hasAsyncCopy())
      NVVM::CpAsyncCommitGroupOp::create(e);
    return;
  }
  Val full = e.barrier(Barrier::Full, stageAt(e, e[op.getPosition()]));
  Val bytes = e.i32(0);
  for (Value copied : op.getTmaBytes())
    bytes = bytes + e[copied].i32();
  // Each thread arrives once more, when its scales have landed.
  if (e.kernel.scalesOffset)
    NVVM::CpAsyncMBarrierArriveOp::create(e, full, /*noinc=*/true);
  auto announce = [&](Val expected) {
    NVVM::MBarrierArriveExpectTxOp::create(e, Type(), full, expected,
                                           NVVM::MemScopeKind::CTA,
                                           /*relaxed=*/false, Value());
  };
  if (e.kernel.producers == 1)
    return announce(bytes);
  Val isFirst = equal(e.thread() % kWarpgroupSize, 0);
  if (e.kernel.producers == kWarpSize)
    return e.ifThen(isFirst, [&] { announce(bytes); });
  e.fenceForAsyncReads();
  announce(select(isFirst, bytes, 0));
}

/// Waits for all but the `pending` latest stages of every thread.
static void syncCopies(Lowering &e, int pending) {
  if (e.kernel.manifest.arch->hasAsyncCopy())
    NVVM::CpAsyncWaitGroupOp::create(e, pending);
  NVVM::Barrier0Op::create(e);
}

static void lowerWait(Lowering &e, WaitOp op) {
  if (!e.kernel.producers)
    return syncCopies(e, op.getRing().getType().getStages() - 2);
  Val position = e[op.getPosition()];
  MbarrierWaitOp::create(e, e.barrier(Barrier::Full, stageAt(e, position)),
                         lapParity(e, position));
}

static void lowerDrain(Lowering &e, DrainOp) { syncCopies(e, 0); }

/// Each warp tells every block that copies into the stage.
static void lowerRelease(Lowering &e, ReleaseOp op) {
  if (!e.kernel.producers)
    return;
  Val empty = e.barrier(Barrier::Empty, stageAt(e, e[op.getPosition()]));
  int sharers = e.kernel.sharers();
  e.ifThen(e.lane() < sharers, [&] {
    arrive(e, sharers > 1 ? e.inBlock(empty, e.lane()) : empty);
  });
}

static void lowerTeam(Lowering &e, TeamOp) {
  e.yield(e.warp() / e.kernel.decisions.tiling.warps.size());
}

/// Each team has a barrier, of which the other completes a phase in each turn.
/// A new one counts as having completed an odd phase, so turn 0 goes on.
static void lowerBeginTurn(Lowering &e, BeginTurnOp op) {
  Val turn = e[op.getTurn()];
  MbarrierWaitOp::create(e, e.barrier(Barrier::Turn, turn % 2),
                         ((turn + 3) / 2 % 2).i32());
}

static void lowerEndTurn(Lowering &e, EndTurnOp op) {
  Val next = e.barrier(Barrier::Turn, (e[op.getTurn()] + 1) % 2);
  e.ifThen(equal(e.lane(), 0), [&] { arrive(e, next); });
}

static void lowerRoles(Lowering &e, RolesOp op) {
  const Decisions &decisions = e.kernel.decisions;
  int consumers = decisions.tiling.threadsOfAllTeams();
  int consumerWarps = consumers / kWarpSize;
  RegisterShares shares =
      shareRegisters(consumers, e.kernel.producers == kWarpgroupSize);
  auto setRegisters = [&](int count, NVVM::SetMaxRegisterAction action) {
    if (decisions.blocksPerSm == 1 && count != shares.even)
      NVVM::SetMaxRegisterOp::create(e, count, action);
  };
  auto inlineHere = [&](Region &region) {
    e.rewriter.inlineBlockBefore(&region.front(), e.getBlock(),
                                 e.getInsertionPoint());
  };
  auto produce = [&] { inlineHere(op.getProducer()); };

  e.ifElse(
      e.warp() >= consumerWarps,
      [&] {
        setRegisters(shares.producer, NVVM::SetMaxRegisterAction::decrease);
        if (e.kernel.producers == kWarpgroupSize)
          return produce();
        e.ifThen(equal(e.warp(), consumerWarps), [&] {
          e.kernel.producers > 1 ? produce() : e.ifElected(produce);
        });
      },
      [&] {
        setRegisters(shares.consumer, NVVM::SetMaxRegisterAction::increase);
        inlineHere(op.getConsumer());
      });
}

void gemm::addRingLowerings(Lowerings &lowerings) {
  lowerings.add(lowerRing, lowerStage, lowerAcquire, lowerCommit, lowerWait,
                lowerDrain, lowerRelease, lowerTeam, lowerBeginTurn,
                lowerEndTurn, lowerRoles);
}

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

static RingOp ringOf(Value ring) { return ring.getDefiningOp<RingOp>(); }

static Val stageAt(Lowering &e, Value ring, Value position) {
  int stages = ringOf(ring).getType().getStages();
  return e.kernel.producers
             ? select(e[position] >= stages, e[position] - stages, e[position])
             : e[position];
}

Val gemm::barrierOfStage(Lowering &e, Barrier kind, Value ring,
                         Value position) {
  return e.barrier(kind, stageAt(e, ring, position) +
                             ringOf(ring).getFirstBarrier().value_or(0));
}

static Val barrierOf(Lowering &e, Barrier kind, auto op) {
  return barrierOfStage(e, kind, op.getRing(), op.getPosition());
}

static Val lapParity(Lowering &e, auto op) {
  return (e[op.getPosition()] >= op.getRing().getType().getStages()).i32();
}

static void arrive(Lowering &e, Value barrier) {
  NVVM::MBarrierArriveOp::create(e, Type(), barrier, Value());
}

static void lowerRing(Lowering &e, RingOp) { e.yield({}); }

static void lowerStage(Lowering &e, StageOp op) {
  RingOp ring = ringOf(op.getRing());
  Val stage = stageAt(e, ring, op.getPosition());
  // Tiles with one stride share the arithmetic, and lie a constant apart.
  for (size_t tile : llvm::seq(op.getTiles().size())) {
    auto [first, stride] = ring.getType().getPlace(tile);
    e.yield(e.offset(
        e.offset(e.shared(ring.getOffset().value_or(0)), stage * stride),
        first));
  }
}

static void lowerAcquire(Lowering &e, AcquireOp op) {
  if (!e.kernel.producers)
    return;
  // A new barrier counts as having completed an odd phase, so lap 0 goes on.
  Val empty = barrierOf(e, Barrier::Empty, op);
  MbarrierWaitOp::create(e, empty, lapParity(e, op) ^ 1);
}

static void lowerCommit(Lowering &e, CommitOp op) {
  if (!e.kernel.producers) {
    if (e.kernel.manifest.arch->hasAsyncCopy())
      NVVM::CpAsyncCommitGroupOp::create(e);
    return;
  }
  Val full = barrierOf(e, Barrier::Full, op);
  Val bytes = e.i32(0);
  for (Value copied : op.getTmaBytes())
    bytes = bytes + e[copied].i32();
  // Each thread arrives once more, when its cp.async have landed.
  if (ringOf(op.getRing()).awaitsCpAsync())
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
  if (!ringOf(op.getRing()).getCpAsync())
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
    return syncCopies(e, std::max(op.getRing().getType().getStages() - 2, 0));
  Val full = barrierOf(e, Barrier::Full, op);
  MbarrierWaitOp::create(e, full, lapParity(e, op),
                         /*cluster=*/e.kernel.decisions.isPaired());
  if (ringOf(op.getRing()).getCpAsync())
    e.fenceForAsyncReads();
}

/// An arrival that released to the cluster would wait for global memory too.
static void lowerForward(Lowering &e, ForwardOp op) {
  NVVM::FenceSyncRestrictOp::create(e, NVVM::MemOrderKind::RELEASE);
  NVVM::MBarrierArriveOp::create(
      e, Type(), e.inBlock(barrierOf(e, Barrier::Full, op), e.index(0)),
      Value(), NVVM::MemScopeKind::CLUSTER, /*relaxed=*/true);
}

static void lowerDrain(Lowering &e, DrainOp) { syncCopies(e, 0); }

/// Each warp tells every block that copies into the stage. For tcgen05, the
/// tensor cores do, once they have read it.
static void lowerRelease(Lowering &e, ReleaseOp op) {
  if (!e.kernel.producers)
    return;
  Val empty = barrierOf(e, Barrier::Empty, op);
  if (e.kernel.decisions.tiling.atom->usesTensorMemory())
    return commitMultiplies(e, empty);
  int sharers = e.kernel.sharers();
  auto inBlock = [&](Val rank) {
    return sharers > 1 ? e.inBlock(empty, rank) : empty;
  };
  Val tells = e.lane() < sharers;
  if (op.getCondition())
    ArriveIfOp::create(e, inBlock(e.lane() % sharers),
                       tells & e[op.getCondition()]);
  else
    e.ifThen(tells, [&] { arrive(e, inBlock(e.lane())); });
}

static void lowerTeam(Lowering &e, TeamOp) {
  e.yield(e.warp() / e.kernel.decisions.tiling.warps.size());
}

/// Each consumer has a barrier, of which the other completes a phase in each
/// turn. A new one counts as having completed an odd phase, so turn 0 goes on.
static void lowerBeginTurn(Lowering &e, BeginTurnOp op) {
  Val turn = e[op.getTurn()];
  MbarrierWaitOp::create(e, e.barrier(Barrier::Turn, turn % 2),
                         ((turn + 3) / 2 % 2).i32());
}

static void lowerEndTurn(Lowering &e, EndTurnOp op) {
  Val next = e.barrier(Barrier::Turn, (e[op.getTurn()] + 1) % 2);
  ArriveIfOp::create(e, next, equal(e.lane(), 0) & e[op.getCondition()]);
}

static void emitRole(Lowering &e, RolesOp op, size_t role, int firstWarp) {
  using enum NVVM::SetMaxRegisterAction;
  if (int count = op.getRegisters()[role])
    NVVM::SetMaxRegisterOp::create(
        e, count,
        count > registersPerThread(e.kernel.manifest.threads) ? increase
                                                              : decrease);
  auto run = [&] {
    e.rewriter.inlineBlockBefore(&op.getRoles()[role].front(), e.getBlock(),
                                 e.getInsertionPoint());
    // Not after the roles, since ptxas spills what is live where they meet.
    if (role == 0 && e.kernel.decisions.tiling.atom->usesTensorMemory())
      freeTensorMemory(e);
  };
  int threads = op.getThreads()[role];
  if (threads == op.getWarps()[role] * kWarpSize)
    return run();
  e.ifThen(equal(e.warp(), firstWarp),
           [&] { threads > 1 ? run() : e.ifElected(run); });
}

static void emitRolesFrom(Lowering &e, RolesOp op, size_t role, int firstWarp) {
  if (role + 1 == op.getRoles().size())
    return emitRole(e, op, role, firstWarp);
  int next = firstWarp + op.getWarps()[role];
  e.ifElse(
      e.warp() >= next, [&] { emitRolesFrom(e, op, role + 1, next); },
      [&] { emitRole(e, op, role, firstWarp); });
}

static void lowerRoles(Lowering &e, RolesOp op) {
  emitRolesFrom(e, op, /*role=*/0, /*firstWarp=*/0);
}

void gemm::addRingLowerings(Lowerings &lowerings) {
  lowerings.add(lowerRing, lowerStage, lowerAcquire, lowerCommit, lowerWait,
                lowerForward, lowerDrain, lowerRelease, lowerTeam,
                lowerBeginTurn, lowerEndTurn, lowerRoles);
}

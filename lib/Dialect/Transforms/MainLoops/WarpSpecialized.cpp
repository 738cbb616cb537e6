//===- WarpSpecialized.cpp - A producer copies, and consumers multiply ----===//
//
// Both roles follow the work's loops and branches, which depend on scalars
// alone. So the stages of each ring are filled and read in the same order.
//
//===----------------------------------------------------------------------===//

#include "CarriedIndices.h"
#include "MainLoops.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
class Specializer {
public:
  Specializer(ForEachWorkOp work, const Decisions &decisions);
  LogicalResult run();
  LogicalResult runWithIssuer();

private:
  void produce(Block *block, IRMapping &mapping);
  void produceControlFlow(Operation *op, IRMapping &mapping);
  void fill(int index, IRMapping &mapping);
  void emitProducer();
  void consume(int index);
  void releaseLate(int index, scf::ForOp loop, DotAsyncOp dot);
  void takeTurns(scf::ForOp loop);
  void emitConsumers();

  ForEachWorkOp work;
  const Decisions &decisions;
  Emitter e;
  int producers = 1;
  /// Ring `i` has variable `i` for its position, in each role.
  SmallVector<Ring> rings;
  CarriedIndices positions;
  /// The last of each ring's members in the text. All are copied there.
  DenseMap<Operation *, int> lastMembers;
  /// The copy of which each block of a pair takes half of the columns.
  CopyOp halved;
  /// The wait for the kernel before, if each role does its own.
  Operation *deferredWait = nullptr;
  /// A ping-pong consumer's, in the work's body.
  Value turn;
};
} // namespace

static bool isTile(Type type) { return isa<TileType, SharedType>(type); }

static bool isBefore(Operation *x, Operation *y) {
  return x->isBeforeInBlock(y);
}

Specializer::Specializer(ForEachWorkOp work, const Decisions &decisions)
    : work(work), decisions(decisions), e(work) {
  bool stagesScales = decisions.plan.getStagesScales();
  producers = stagesScales ? kWarpSize : 1;
  work.walk([&](CopyOp copy) {
    if (copy.getTransferAttr().getMethod() != CopyMethod::Tma)
      producers = kWarpgroupSize;
  });
  for (const CopyGroup &group : groupCopies(work->getParentOfType<KernelOp>(),
                                            MainLoop::WarpSpecialized)) {
    Operation *last = group.copies.back();
    SmallVector<LoadOp> vectors;
    if (stagesScales && group.isDeep)
      vectors = llvm::to_vector(last->getBlock()->getOps<LoadOp>());
    if (!vectors.empty())
      last = std::max<Operation *>(last, vectors.back(), isBefore);
    lastMembers[last] = static_cast<int>(rings.size());
    rings.emplace_back(e, group, decisions.plan.getStages(), producers,
                       vectors);
  }
}

//===----------------------------------------------------------------------===//
// The producer runs the work's scalar code and its control flow, and its
// copies.
//===----------------------------------------------------------------------===//

void Specializer::fill(int index, IRMapping &mapping) {
  const Ring &ring = rings[index];
  Value position = positions.read(e, index);
  AcquireOp::create(e, ring.value, position);
  if (deferredWait)
    e.clone(*deferredWait);
  Values tmaBytes;
  for (CopyOp copy : ring.copies) {
    Value source = mapping.lookupOrDefault(copy.getSource()),
          row = mapping.lookupOrDefault(copy.getRow()),
          col = mapping.lookupOrDefault(copy.getCol()),
          dest = ring.destOf(e, copy, position);
    if (copy == halved)
      col = e(col) + rankInPair(e) * shapeOf(dest.getType()).col;
    TransferAttr transfer = copy.getTransferAttr();
    if (transfer.getMethod() == CopyMethod::Async) {
      CopyAsyncOp::create(e, copy.getLoc(), source, row, col, dest,
                          e.boolean(true));
      continue;
    }
    if (transfer.getMethod() == CopyMethod::Registers) {
      CopySyncOp::create(e, copy.getLoc(), source, row, col, dest,
                         transfer.getLoad() == Load::Realign);
      continue;
    }
    // Blocks that are neighbours along N want the same lhs.
    const WorkGrid &grid = decisions.grid;
    IntegerAttr multicast;
    if (grid.clusterN > 1 && isAtWork(copy, Role::Lhs))
      multicast = e.getI32IntegerAttr(1);
    else if (grid.clusterM > 1 && !halved && isAtWork(copy, Role::Rhs))
      multicast = e.getI32IntegerAttr(0);
    tmaBytes.push_back(CopyTmaOp::create(e, copy.getLoc(), source, row, col,
                                         dest, ring.value, position, multicast,
                                         copy.getUnspecifiedPastAttr()));
  }
  for (Value member : ring.members())
    if (auto load = member.getDefiningOp<LoadOp>())
      CopyVectorOp::create(e, mapping.lookupOrDefault(load.getSource()),
                           mapping.lookupOrDefault(load.getRow()),
                           mapping.lookupOrDefault(load.getCol()),
                           load.getBlock(), ring.destOf(e, load, position),
                           load.getType());
  CommitOp::create(e, ring.value, position, tmaBytes);
  positions.write(e, index, ring.after(e, position));
}

static Values scalarsOf(ValueRange values) {
  return llvm::filter_to_vector(
      values, [](Value value) { return !isTile(value.getType()); });
}

void Specializer::produceControlFlow(Operation *op, IRMapping &mapping) {
  auto own = [&](ValueRange values) {
    return llvm::map_to_vector(scalarsOf(values), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  };
  auto produceBody = [&](Block *block) {
    produce(block, mapping);
    scf::YieldOp::create(e, own(block->back().getOperands()));
  };
  Values results = scalarsOf(op->getResults());
  if (results.empty() && !hasCopies(op))
    return;
  OpBuilder::InsertionGuard guard(e);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Values bounds = own(loop.getOperands().take_front(3));
    auto clone = scf::ForOp::create(
        e, bounds[0], bounds[1], bounds[2], own(loop.getInitArgs()),
        [](OpBuilder &, Location, Value, ValueRange) {});
    mapping.map(scalarsOf(loop.getBody()->getArguments()),
                clone.getBody()->getArguments());
    mapping.map(results, clone.getResults());
    e.setInsertionPointToEnd(clone.getBody());
    return produceBody(loop.getBody());
  }
  auto clone = scf::IfOp::create(e, ValueRange(results).getTypes(),
                                 own(op->getOperands()).front());
  mapping.map(results, clone.getResults());
  for (auto [from, to] : llvm::zip(op->getRegions(), clone->getRegions())) {
    if (from.empty())
      continue;
    e.createBlock(&to);
    produceBody(&from.front());
  }
}

void Specializer::produce(Block *block, IRMapping &mapping) {
  for (Operation &op : block->without_terminator()) {
    if (auto last = lastMembers.find(&op); last != lastMembers.end())
      fill(last->second, mapping);
    else if (isa<scf::ForOp, scf::IfOp>(op))
      produceControlFlow(&op, mapping);
    else if (isa<MemberOp>(op) || !isa<GemmDialect>(op.getDialect()))
      e.clone(op, mapping);
  }
}

void Specializer::emitProducer() {
  positions = {};
  for (size_t i = 0; i < rings.size(); ++i)
    positions.add(e.index(0));
  auto own = ForEachWorkOp::create(e, work.getOperands(), work.getTileShape(),
                                   work.getGrouping());
  IRMapping mapping;
  mapping.map(work.getBody()->getArguments(), own.getBody()->getArguments());
  e.setInsertionPointToStart(own.getBody());
  produce(work.getBody(), mapping);
  YieldOp::create(e);
  positions.resolve(own);
  // It is the producer that lets the next kernel start.
  for (auto start :
       llvm::make_early_inc_range(work.getOps<NVVM::GriddepcontrolOp>()))
    start.erase();
}

//===----------------------------------------------------------------------===//
// The consumers run the work as it was written, but wait for stages in place of
// the copies.
//===----------------------------------------------------------------------===//

/// Where the result of a dot goes, once all its pieces have been started.
static OpOperand &useOfWhole(DotAsyncOp piece) {
  auto next = dyn_cast<DotAsyncOp>(*piece->user_begin());
  return next ? useOfWhole(next) : *piece->use_begin();
}

/// A step's dot stays in flight, so it releases the stage of the step before.
/// It can once its own first piece, `dot`, is all that is pending.
void Specializer::releaseLate(int index, scf::ForOp loop, DotAsyncOp dot) {
  const Ring &ring = rings[index];
  auto releaseLastIf = [&](Val hasOne) {
    Value position = positions.read(e, index);
    auto release = [&](Value condition) {
      ReleaseOp::create(e, ring.value, ring.before(e, position), condition);
    };
    if (isa<SharedType>(dot.getLhs().getType()))
      return e.ifThen(hasOne, [&] { release(Value()); });
    // A branch among wgmmas that read registers makes ptxas wait for each.
    NVVM::SyncWarpOp::create(e, e.i32(-1));
    release(hasOne);
  };
  e.setInsertionPointAfter(dot->getNextNode());
  releaseLastIf(e(loop.getInductionVar()) > loop.getLowerBound());
  Value result = loop.getResult(useOfWhole(dot).getOperandNumber());
  e.setInsertionPointAfter(*result.user_begin());
  releaseLastIf(e(loop.getLowerBound()) < loop.getUpperBound());
}

void Specializer::consume(int index) {
  const Ring &ring = rings[index];
  Block *block = ring.copies.front()->getBlock();
  // A wgmma reads its operands until it is waited for, and a vector is read in
  // the place of its load.
  SmallVector<Operation *> readers;
  DotAsyncOp inFlight;
  bool isReadByThreads = false;
  for (Value member : ring.members()) {
    if (auto load = member.getDefiningOp<LoadOp>()) {
      readers.push_back(load);
      continue;
    }
    for (Operation *user : member.getUsers()) {
      readers.push_back(block->findAncestorOpInBlock(*user));
      auto dot = dyn_cast<DotAsyncOp>(user);
      isReadByThreads |= !dot;
      if (!dot)
        continue;
      if (Operation *end = useOfWhole(dot).getOwner(); isa<DotWaitOp>(end))
        readers.push_back(block->findAncestorOpInBlock(*end));
      else if (!inFlight || isBefore(dot, inFlight))
        inFlight = dot;
    }
  }
  auto [first, last] = std::ranges::minmax(readers, isBefore);

  e.setInsertionPoint(first);
  e.setLoc(first->getLoc());
  Value position = positions.read(e, index);
  WaitOp::create(e, ring.value, position);
  if (turn) {
    auto loop = cast<scf::ForOp>(block->getParentOp());
    EndTurnOp::create(e, turn,
                      e(loop.getInductionVar()) + loop.getStep() >=
                          loop.getUpperBound());
  }
  auto stage = StageOp::create(e, ring.value, position);
  if (inFlight) {
    releaseLate(index, cast<scf::ForOp>(block->getParentOp()), inFlight);
    e.setInsertionPoint(block->getTerminator());
  } else {
    e.setInsertionPointAfter(last);
    // One lane releases the stage for its whole warp.
    if (isReadByThreads)
      NVVM::SyncWarpOp::create(e, e.i32(-1));
    ReleaseOp::create(e, ring.value, position, /*condition=*/Value());
  }
  positions.write(e, index, ring.after(e, position));

  ring.replaceMembers(stage);
}

/// Two consumers read one ring, so each finds its position from its turn.
void Specializer::takeTurns(scf::ForOp loop) {
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(work);
  int turns = positions.add(e.emit<TeamOp>()), count = rings.front().positions;
  e.setInsertionPoint(loop);
  turn = positions.read(e, turns);
  // Only the tiles of left-over rows may have fewer steps, and they come last.
  Val steps = divideUp(e(work.getK()), decisions.tiling.tile.k);
  positions.write(e, 0, e(turn) % count * (steps % count) % count);
  BeginTurnOp::create(e, turn);
  // Any other turn ends in its last step.
  EndTurnOp::create(e, turn, e(loop.getLowerBound()) >= loop.getUpperBound());
  e.setInsertionPointAfter(loop);
  positions.write(e, turns, e(turn) + decisions.tiling.consumers);
}

void Specializer::emitConsumers() {
  positions = {};
  for (size_t i = 0; i < rings.size(); ++i)
    positions.add(e.index(0));
  work->moveBefore(e.getBlock(), e.getBlock()->end());
  if (decisions.tiling.consumers > 1)
    takeTurns(cast<scf::ForOp>(rings.front().copies.front()->getParentOp()));
  for (int index : llvm::seq(static_cast<int>(rings.size())))
    consume(index);
  positions.resolve(work);
}

/// Finding the first tile takes the producer long, so it does that while the
/// kernel before ends, unless it must read global memory for it.
static Operation *waitToDefer(ForEachWorkOp work) {
  auto stop = [](memref::LoadOp) { return WalkResult::interrupt(); };
  if (isRagged(work.getGrouping()) ||
      work->getParentOp()->walk(stop).wasInterrupted())
    return nullptr;
  auto waits = work->getBlock()->getOps<NVVM::GriddepcontrolOp>();
  return waits.empty() ? nullptr : *waits.begin();
}

LogicalResult Specializer::run() {
  if (decisions.tiling.consumers > 1 &&
      (rings.size() != 1 || !isLoopOverK(rings[0].copies[0]->getParentOp())))
    return work.emitOpError(
        "does not suit the schedule ping_pong; run gemm-select-config again");
  int consumers = decisions.tiling.consumerThreads();
  RegisterShares shares =
      shareRegisters(decisions.tiling, producers == kWarpgroupSize);
  auto changed = [&](int count) {
    return decisions.blocksPerSm == 1 && count != shares.even ? count : 0;
  };
  if (producers == 1)
    deferredWait = waitToDefer(work);
  auto roles = RolesOp::create(
      e, ArrayRef{consumers / kWarpSize, kWarpgroupWarps},
      ArrayRef{consumers, producers},
      ArrayRef{changed(shares.consumer), changed(shares.producer)},
      /*rolesCount=*/2);
  e.createBlock(&roles.getRoles()[1]);
  emitProducer();
  e.createBlock(&roles.getRoles()[0]);
  if (deferredWait)
    deferredWait->moveBefore(e.getBlock(), e.getBlock()->end());
  emitConsumers();
  return success();
}

LogicalResult Specializer::runWithIssuer() {
  scf::ForOp loop = loopForTensorMemory(work, rings);
  if (!loop)
    return work.emitOpError(
        "does not suit tcgen05; run gemm-select-config again");
  if (decisions.isPaired())
    halved = shareRhs(loop, rings.front());
  int consumers = decisions.tiling.consumerThreads();
  auto [even, producer, consumer, issuer] =
      shareRegisters(decisions.tiling, producers == kWarpgroupSize);
  auto roles = RolesOp::create(
      e, ArrayRef{consumers / kWarpSize, kWarpgroupWarps, kWarpgroupWarps},
      ArrayRef{consumers, 1, producers},
      ArrayRef{consumer == even ? 0 : consumer, issuer,
               producer == even ? 0 : producer},
      /*rolesCount=*/3);
  e.createBlock(&roles.getRoles()[2]);
  emitProducer();
  e.createBlock(&roles.getRoles()[1]);
  emitIssuer(e, work, loop, rings.front(), decisions);
  Block *first = e.createBlock(&roles.getRoles()[0]);
  work->moveBefore(first, first->end());
  takeAccumulators(work, loop, decisions);
  return success();
}

LogicalResult gemm::specializeWarps(ForEachWorkOp work,
                                    const Decisions &decisions) {
  // Rings order their members by the dots' operands, so they come first.
  Specializer specializer(work, decisions);
  if (decisions.tiling.atom->usesTensorMemory())
    return specializer.runWithIssuer();
  SmallVector<DotOp> dots;
  work.walk([&](DotOp dot) { dots.push_back(dot); });
  for (DotOp dot : dots)
    expandDot(dot, decisions);
  return specializer.run();
}

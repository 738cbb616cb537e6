//===- ProducerConsumer.cpp - The K loop of wgmma -------------------------===//

#include "MainLoop.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// A producer fills the ring, and runs ahead of the consumers into later tiles.
class ProducerConsumer : MainLoop {
public:
  ProducerConsumer(KernelForm form, const Decisions &decisions)
      : MainLoop(form, decisions) {}
  void run();

private:
  int offsetOf(LoadOp scales);
  void copyScales(ForEachWorkOp work, IRMapping mapping, Val k, Value position);
  void emitProducer();
  void emitConsumer();
  Value multiplyOverlapped(Value sums, Value position, Val k);
  Value multiplyAndPromote(Value sums, Value position, Val k);
};
} // namespace

void ProducerConsumer::run() {
  bool onlyTma = llvm::all_of(operands, [](const Operand &operand) {
    return operand.staging.method == CopyMethod::Tma;
  });
  createRing(e.getI32IntegerAttr(!onlyTma       ? kWarpgroupSize
                                 : form.scaling ? kWarpSize
                                                : 1));
  auto roles = RolesOp::create(e, ring);
  e.createBlock(&roles.getProducer());
  emitProducer();
  e.createBlock(&roles.getConsumer());
  emitConsumer();
}

/// Each load of scales has a word for each line of its tile along which it
/// varies.
int ProducerConsumer::offsetOf(LoadOp scales) {
  int offset = 0;
  for (LoadOp earlier : form.loop.getBody()->getOps<LoadOp>()) {
    if (earlier == scales)
      break;
    TileType tile = earlier.getType();
    offset += 4 * (earlier.getBlock()[0] ? tile.getRows() : tile.getCols());
  }
  return offset;
}

/// `mapping` gives the producer's own views of the scales.
void ProducerConsumer::copyScales(ForEachWorkOp work, IRMapping mapping, Val k,
                                  Value position) {
  mapping.map(form.work.getBody()->getArguments(),
              work.getBody()->getArguments());
  mapping.map(form.loop.getInductionVar(), k);
  for (Operation &op : form.loop.getBody()->without_terminator()) {
    if (auto load = dyn_cast<LoadOp>(op))
      CopyScalesOp::create(e, mapping.lookup(load.getSource()),
                           mapping.lookupOrDefault(load.getRow()),
                           mapping.lookupOrDefault(load.getCol()),
                           load.getBlock(), ring, position, offsetOf(load),
                           load.getType());
    else if (llvm::all_of(op.getResultTypes(), llvm::IsaPred<IndexType>))
      e.clone(op, mapping);
  }
}

void ProducerConsumer::emitProducer() {
  auto work = ForEachWorkOp::create(e, form.work.getOperands(),
                                    form.work.getTileShape(),
                                    form.work.getGrouping(), e.index(0));
  e.setInsertionPointToStart(work.getBody());
  Values sources;
  for (const Operand &operand : operands)
    sources.push_back(cloneView(e, operand.copy.getSource(), form.work, work));
  IRMapping scales;
  for (LoadOp load : form.loop.getBody()->getOps<LoadOp>())
    scales.map(load.getSource(),
               cloneView(e, load.getSource(), form.work, work));
  auto fill = [&](Val k, ValueRange carried) -> Values {
    Value position = carried.front();
    AcquireOp::create(e, ring, position);
    auto stage = StageOp::create(e, ring, position);
    Values tmaBytes;
    for (auto [operand, source] : llvm::zip(operands, sources)) {
      auto [row, col] = operand.origin(work, k);
      Location loc = operand.copy.getLoc();
      if (operand.staging.method != CopyMethod::Tma) {
        CopySyncOp::create(e, loc, source, row, col, operand.in(e, stage),
                           operand.realigns());
        continue;
      }
      // Blocks that are neighbours along N want the same lhs.
      const WorkGrid &grid = decisions.grid;
      int sharers = operand.role == Role::Lhs ? grid.clusterN : grid.clusterM;
      // A matmul's operands end where its result does, so the sums that come
      // from past those ends are never stored.
      IntegerAttr trim;
      if (work->getParentOfType<KernelOp>().getFromMatmul())
        trim = e.getI32IntegerAttr(operand.role == Role::Lhs ? 0 : 1);
      tmaBytes.push_back(CopyTmaOp::create(e, loc, source, row, col,
                                           operand.in(e, stage), ring, position,
                                           /*multicast=*/sharers > 1, trim));
    }
    if (form.scaling)
      copyScales(work, scales, k, position);
    CommitOp::create(e, ring, position, tmaBytes);
    return {after(position)};
  };
  YieldOp::create(e, e.forLoop(work.getKBegin(), work.getKEnd(), tileK,
                               work.getIterArgs(), fill));
}

/// Leaves this step's dot in flight, and releases the stage of the last one.
Value ProducerConsumer::multiplyOverlapped(Value sums, Value position, Val k) {
  auto stage = StageOp::create(e, ring, position);
  sums = DotAsyncOp::create(e, sumsType, stage.getLhs(), stage.getRhs(), sums);
  DotWaitOp::create(e, TypeRange(), /*pending=*/1, ValueRange());
  e.ifThen(k > form.work.getKBegin(),
           [&] { ReleaseOp::create(e, ring, before(position)); });
  return sums;
}

/// Sums one step on its own, and adds that into true accumulators.
Value ProducerConsumer::multiplyAndPromote(Value sums, Value position, Val k) {
  auto stage = StageOp::create(e, ring, position);
  Value step =
      DotAsyncOp::create(e, sumsType, stage.getLhs(), stage.getRhs(), Value());
  // Read any earlier, the scales would hold up the wgmmas.
  IRMapping scales = emitScales(k, [&](LoadOp load, IRMapping &) {
    return StagedScalesOp::create(e, load.getType(), load.getBlock(), ring,
                                  position, offsetOf(load));
  });
  step = DotWaitOp::create(e, sumsType, /*pending=*/0, step).getResult(0);
  ReleaseOp::create(e, ring, position);

  if (form.scaling)
    return addScaled(scales, sums, step);

  auto add = MapOp::create(e, sumsType, Values{sums, step});
  OpBuilder::InsertionGuard guard(e);
  Type element = sumsType.getElementType();
  Block *body = e.createBlock(&add.getRegion(), {}, {element, element},
                              {e.getLoc(), e.getLoc()});
  YieldOp::create(e, e(body->getArgument(0)) + e(body->getArgument(1)));
  return add;
}

void ProducerConsumer::emitConsumer() {
  // The old work loop becomes the consumers'. It carries their position, or
  // the turn that a team finds its position from.
  ForEachWorkOp work = form.work;
  int teams = decisions.tiling.teams;
  work.getInitsMutable().append(teams > 1 ? e.emit<TeamOp>() : e.index(0));
  work->moveBefore(e.getBlock(), e.getBlock()->end());
  Val carried = e(work.getBody()->addArgument(e.getIndexType(), work.getLoc()));

  e.setInsertionPoint(form.loop);
  e.setLoc(form.dot.getLoc());
  Val start = carried;
  if (teams > 1) {
    // Only the tiles of left-over rows may have fewer steps, and they come
    // last.
    Val steps = divideUp(e(work.getK()), tileK);
    start = carried % positions * (steps % positions) % positions;
    BeginTurnOp::create(e, carried);
  }
  bool promotes = form.problem().promotesSums(*decisions.tiling.atom);
  Values last =
      e.forLoop(work.getKBegin(), work.getKEnd(), tileK,
                Values{form.loop.getInitArgs().front(), start},
                [&](Val k, ValueRange state) -> Values {
                  Value sums = state[0], position = state[1];
                  WaitOp::create(e, ring, position);
                  return {promotes ? multiplyAndPromote(sums, position, k)
                                   : multiplyOverlapped(sums, position, k),
                          after(position)};
                });
  Value sums = last[0], position = last[1];
  if (teams > 1)
    EndTurnOp::create(e, carried);
  if (!promotes) {
    sums = DotWaitOp::create(e, sumsType, /*pending=*/0, sums).getResult(0);
    e.ifThen(e(work.getKBegin()) < work.getKEnd(),
             [&] { ReleaseOp::create(e, ring, before(position)); });
  }
  work.getBody()->getTerminator()->setOperands(
      teams > 1 ? Value(carried + teams) : position);
  replaceLoop(sums);
}

void gemm::buildProducerAndConsumers(KernelForm form,
                                     const Decisions &decisions) {
  ProducerConsumer(form, decisions).run();
}

//===- Multistage.cpp - Every thread copies ahead, and multiplies ---------===//

#include "MainLoops.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
class Multistage {
public:
  Multistage(ForEachWorkOp work, const CopyGroup &group,
             const Decisions &decisions)
      : decisions(decisions), e(work),
        ring(e, group, decisions.plan.getStages(), /*producers=*/0),
        loop(group.isDeep
                 ? cast<scf::ForOp>(group.copies.front()->getParentOp())
                 : nullptr) {}

  /// Each takes the place of the copies. The last also takes that of `dot`.
  void copyInPlace();
  void copyAhead();
  void interleave(DotOp dot, MapOp scaling);

  /// The loop's dot if it is all that reads the ring and all that the loop adds
  /// up, and the map that adds it, unless it adds itself.
  std::pair<DotOp, MapOp> findSoleDot();

private:
  Value valueAt(Value value, IRMapping &step);
  IRMapping stepAt(Value index);
  Val isNeeded(Value index);
  void copyAsync(ArrayRef<CopyOp> copies, Value position, Value index);
  Values fetch(Value index);
  void stash(ValueRange words, Value position);
  Values loadSlice(DotOp dot, Value position, int slice);
  Values emitStep(DotOp dot, MapOp scaling, Val index, ValueRange carried);

  const Decisions &decisions;
  Emitter e;
  Ring ring;
  /// Null if the copies do not run ahead.
  scf::ForOp loop;
  int64_t step = loop ? *getConstantIntValue(loop.getStep()) : 0;
};
} // namespace

static bool isAsync(CopyOp copy) {
  return copy.getTransferAttr().getMethod() == CopyMethod::Async;
}
static bool realigns(CopyOp copy) {
  return copy.getTransferAttr().getLoad() == Load::Realign;
}

IRMapping Multistage::stepAt(Value index) {
  IRMapping mapping;
  if (loop)
    mapping.map(loop.getInductionVar(), index);
  return mapping;
}

/// What `value`, of the loop's body, is in another step.
Value Multistage::valueAt(Value value, IRMapping &other) {
  if (!loop || other.contains(value) || loop.isDefinedOutsideOfLoop(value))
    return other.lookupOrDefault(value);
  for (Value operand : value.getDefiningOp()->getOperands())
    valueAt(operand, other);
  e.clone(*value.getDefiningOp(), other);
  return other.lookup(value);
}

Val Multistage::isNeeded(Value index) {
  return loop ? e(index) < loop.getUpperBound() : e.boolean(true);
}

void Multistage::copyAsync(ArrayRef<CopyOp> copies, Value position,
                           Value index) {
  IRMapping other = stepAt(index);
  for (CopyOp copy : llvm::make_filter_range(copies, isAsync)) {
    Value row = valueAt(copy.getRow(), other),
          col = valueAt(copy.getCol(), other);
    Value dest = ring.destOf(e, copy, position);
    CopyAsyncOp::create(e, copy.getLoc(), valueAt(copy.getSource(), other), row,
                        col, dest, isNeeded(index));
  }
}

/// The loaded words of each copy that goes through registers.
Values Multistage::fetch(Value index) {
  IRMapping other = stepAt(index);
  Values words;
  for (CopyOp copy : ring.copies) {
    if (isAsync(copy))
      continue;
    ThreadCopy share(
        {CopyMethod::Registers, realigns(copy) ? Load::Realign : Load::Direct,
         traitsOf(copy.getSource()), copy.getType().getSharedLayout()},
        decisions.tiling.threads());
    Value row = valueAt(copy.getRow(), other),
          col = valueAt(copy.getCol(), other);
    words.push_back(
        FetchOp::create(e, copy.getLoc(),
                        VectorType::get(share.wordsPerThread(), e.getI32Type()),
                        valueAt(copy.getSource(), other), row, col,
                        isNeeded(index), copy.getType(), realigns(copy)));
  }
  return words;
}

void Multistage::stash(ValueRange words, Value position) {
  for (CopyOp copy : ring.copies) {
    if (isAsync(copy))
      continue;
    StashOp::create(e, copy.getLoc(), words.front(), copy.getSource(),
                    ring.destOf(e, copy, position), realigns(copy));
    words = words.drop_front();
  }
}

void Multistage::copyInPlace() {
  e.setInsertionPoint(ring.copies.front());
  e.setLoc(ring.copies.front().getLoc());
  Value position = e.index(0);
  Values words = fetch(Value());
  DrainOp::create(e, ring.value);
  copyAsync(ring.copies, position, Value());
  CommitOp::create(e, ring.value, position, ValueRange());
  stash(words, position);
  WaitOp::create(e, ring.value, position);
  ring.replaceMembers(StageOp::create(e, ring.value, position));
}

/// Each step waits for its own stage, and refills the one that the last read.
void Multistage::copyAhead() {
  e.setInsertionPoint(loop);
  e.setLoc(loop.getLoc());
  auto start = [&](Value position, Value index) {
    Values words = fetch(index);
    copyAsync(ring.copies, position, index);
    CommitOp::create(e, ring.value, position, ValueRange());
    return words;
  };
  DrainOp::create(e, ring.value);
  for (int ahead = 0; ahead < ring.stages - 1; ++ahead) {
    Value position = e.index(ahead);
    stash(start(position, e(loop.getLowerBound()) + ahead * step), position);
  }

  IRRewriter rewriter(e.getContext());
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
      rewriter, e.index(0),
      /*replaceInitOperandUsesInLoop=*/false));
  Value position = loop.getRegionIterArgs().back();
  e.setInsertionPointToStart(loop.getBody());
  WaitOp::create(e, ring.value, position);
  Value refilled = ring.before(e, position);
  Values words =
      start(refilled, e(loop.getInductionVar()) + (ring.stages - 1) * step);
  auto stage = StageOp::create(e, ring.value, position);

  e.setInsertionPoint(loop.getBody()->getTerminator());
  stash(words, refilled);
  loop.getYieldedValuesMutable()->back().set(ring.after(e, position));
  e.setInsertionPointAfter(loop);
  DrainOp::create(e, ring.value);
  ring.replaceMembers(stage);
}

std::pair<DotOp, MapOp> Multistage::findSoleDot() {
  if (!loop || loop.getNumResults() != 1 ||
      !loop.getRegionIterArg(0).hasOneUse())
    return {};
  Value next = loop.getYieldedValues().front();
  auto scaling = next.getDefiningOp<MapOp>();
  if (scaling && (!addsScaled(scaling) ||
                  scaling.getOperand(0) != loop.getRegionIterArg(0)))
    return {};
  auto dot = (scaling ? scaling.getOperand(1) : next).getDefiningOp<DotOp>();
  int dots = 0;
  loop.walk([&](DotOp) { ++dots; });
  if (!dot || dots != 1 || dot->getParentOp() != loop || !dot->hasOneUse() ||
      !next.hasOneUse() ||
      dot.getAcc() != (scaling ? Value() : loop.getRegionIterArg(0)))
    return {};
  if (isMicroscaled(dot)
          ? ring.copies.size() != copiesBehind(dot.getLhs()).size() +
                                      copiesBehind(dot.getRhs()).size()
          : !llvm::equal(ring.members(), dot.getOperands().take_front(2)))
    return {};
  return {dot, scaling};
}

Values Multistage::loadSlice(DotOp dot, Value position, int slice) {
  auto stage = StageOp::create(e, ring.value, position);
  if (isMicroscaled(dot)) {
    IRMapping tiles;
    tiles.map(ring.members(), stage.getTiles());
    return loadMicroscaledSlice(e, dot, decisions, tiles, slice);
  }
  return gemm::loadSlice(e, dot, decisions, stage.getResult(0),
                         stage.getResult(1), slice);
}

/// Multiplies the stage at `position`, whose first slice is in `fragments`.
/// cp.async refills the stage before it, and `words` fill the one after it.
Values Multistage::emitStep(DotOp dot, MapOp scaling, Val index,
                            ValueRange carried) {
  Value acc = carried[0], position = carried[1];
  size_t count = decisions.atomOf(dot).scale ? 4 : 2;
  Values fragments = carried.slice(2, count), laterWords;
  ValueRange words = carried.drop_front(2 + count);
  int slices = slicesOf(dot, decisions);
  Value refilled = ring.before(e, position);
  Val later = index + (ring.stages - 1) * step;
  // Spread cp.async among the multiplies.
  int rhsSlice = slices > 2 ? 1 : 0;

  IRMapping rest = stepAt(index);
  for (Operation &op : loop.getBody()->without_terminator())
    if (&op != scaling && &op != dot && &op != dot.getLhs().getDefiningOp() &&
        !isa<DequantizeOp>(op) &&
        llvm::none_of(op.getResultTypes(), llvm::IsaPred<SharedType>))
      e.clone(op, rest);
  for (int slice = 0; slice < slices; ++slice) {
    Values next;
    if (slice < slices - 1)
      next = loadSlice(dot, position, slice + 1);
    if (slice == 0)
      copyAsync(copiesBehind(dot.getLhs()), refilled, later);
    if (slice == rhsSlice) {
      copyAsync(copiesBehind(dot.getRhs()), refilled, later);
      CommitOp::create(e, ring.value, refilled, ValueRange());
    }
    if (slice == slices - 1) {
      position = ring.after(e, position);
      stash(words, position);
      // ptxas would sink the loads down to their stores, but not past a
      // barrier.
      laterWords = fetch(index + 2 * step);
      WaitOp::create(e, ring.value, position);
      next = loadSlice(dot, position, 0);
    }
    Value product = multiplySlice(e, dot, fragments, scaling ? Value() : acc);
    IRMapping own = rest;
    own.map(loop.getRegionIterArg(0), acc);
    own.map(dot.getResult(), product);
    acc = scaling ? e.clone(*scaling, own)->getResult(0) : product;
    fragments = next;
  }
  Values results = {acc, position};
  results.append(fragments);
  results.append(laterWords);
  return results;
}

/// Fragments are loaded one slice ahead, across the steps too, and the copies
/// start among the multiplies.
void Multistage::interleave(DotOp dot, MapOp scaling) {
  e.setInsertionPoint(loop);
  e.setLoc(dot.getLoc());
  Val begin = e(loop.getLowerBound());
  Value first = e.index(0);

  DrainOp::create(e, ring.value);
  Values words = fetch(begin);
  for (int ahead = 0; ahead < ring.stages - 1; ++ahead) {
    Value position = e.index(ahead);
    for (Value operand : {dot.getLhs(), dot.getRhs()})
      copyAsync(copiesBehind(operand), position, begin + ahead * step);
    CommitOp::create(e, ring.value, position, ValueRange());
  }
  stash(words, first);
  words = fetch(begin + step);
  WaitOp::create(e, ring.value, first);

  Values inits = {loop.getInitArgs().front(), first};
  inits.append(loadSlice(dot, first, 0));
  inits.append(words);
  Values last = e.forLoop(begin, loop.getUpperBound(), step, inits,
                          [&](Val index, ValueRange carried) {
                            return emitStep(dot, scaling, index, carried);
                          });
  DrainOp::create(e, ring.value);
  loop.getResult(0).replaceAllUsesWith(last.front());
  loop.erase();
}

void gemm::buildMultistageLoops(ForEachWorkOp work,
                                const Decisions &decisions) {
  llvm::SetVector<Operation *> dots;
  work.walk([&](DotOp dot) { dots.insert(dot); });
  for (const CopyGroup &group :
       groupCopies(work->getParentOfType<KernelOp>(), MainLoop::Multistage)) {
    Multistage multistage(work, group, decisions);
    if (auto [dot, scaling] = multistage.findSoleDot(); dot) {
      dots.remove(dot);
      multistage.interleave(dot, scaling);
    } else if (group.isDeep) {
      multistage.copyAhead();
    } else {
      multistage.copyInPlace();
    }
  }
  for (Operation *dot : dots)
    expandDot(cast<DotOp>(dot), decisions);
}

//===- TensorMemory.cpp - A role that only issues multiplies --------------===//
//
// With tcgen05, the K loop moves from the consumers to one thread of a third
// role. That issuer reads the producer's ring, and fills the two buffers of
// tensor memory in turn. So the consumers store one tile while the next is
// summed.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Hardware/TensorMemory.h"
#include "CarriedIndices.h"
#include "MainLoops.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static Val nextTurn(Val turn) { return (turn + 1) % (2 * kAccumulatorBuffers); }

scf::ForOp gemm::loopForTensorMemory(ForEachWorkOp work, ArrayRef<Ring> rings) {
  SmallVector<DotOp> dots;
  work.walk([&](DotOp dot) { dots.push_back(dot); });
  if (dots.size() != 1 || rings.size() != 1 ||
      !isLoopOverK(dots[0]->getParentOp()))
    return {};
  DotOp dot = dots.front();
  auto loop = cast<scf::ForOp>(dot->getParentOp());
  auto isOwn = [&](Operation &op) {
    return isa<CopyOp, JoinOp, DotOp>(op) || isPure(&op) ||
           op.hasTrait<OpTrait::IsTerminator>();
  };
  bool onlySums =
      loop.getNumResults() == 1 && !dot.getAtom() &&
      dot.getAcc() == loop.getRegionIterArg(0) &&
      loop.getYieldedValues().front() == dot &&
      rings[0].copies[0]->getParentOp() == loop &&
      llvm::equal(rings[0].members(), dot.getOperands().take_front(2)) &&
      llvm::all_of(*loop.getBody(), isOwn);
  return onlySums ? loop : nullptr;
}

void gemm::emitIssuer(Emitter &e, ForEachWorkOp work, const Ring &ring,
                      const Decisions &decisions) {
  Value zero = e.index(0);
  auto own = ForEachWorkOp::create(e, work.getOperands().take_front(3),
                                   work.getTileShape(), work.getGrouping(),
                                   Values{zero, zero});
  e.setInsertionPointToStart(own.getBody());
  Value turn = own.getIterArgs()[1];
  TmemAcquireOp::create(e, turn);
  Values last = e.forLoop(
      own.getKBegin(), own.getKEnd(), work.getTileShape().k,
      own.getIterArgs().take_front(), [&](Val k, ValueRange carried) -> Values {
        Value position = carried.front();
        WaitOp::create(e, ring.value, position);
        auto stage = StageOp::create(e, ring.value, position);
        TmemDotOp::create(e, decisions.plan.getAtom(), stage.getResult(0),
                          stage.getResult(1), turn, k > own.getKBegin());
        ReleaseOp::create(e, ring.value, position, /*condition=*/Value());
        return {ring.after(e, position)};
      });
  TmemCommitOp::create(e, turn);
  YieldOp::create(e, Values{last.front(), nextTurn(e(turn))});
}

void gemm::takeAccumulators(ForEachWorkOp work, scf::ForOp loop) {
  Emitter e(work);
  CarriedIndices turns;
  int variable = turns.add(e.index(0));
  e.setInsertionPoint(loop);
  e.setLoc(loop.getLoc());
  Val turn = turns.read(e, variable);
  Value first = loop.getInitArgs().front();
  Value sums = TmemTakeOp::create(
      e, first.getType(), turn, e(loop.getLowerBound()) < loop.getUpperBound());
  turns.write(e, variable, nextTurn(turn));
  if (!isZeros(first))
    sums = emitMap(e, tileElementOf(sums.getType()), {first, sums},
                   [&](ValueRange terms) { return e(terms[0]) + e(terms[1]); });
  loop.getResult(0).replaceAllUsesWith(sums);
  loop.erase();
  turns.resolve(work);
}

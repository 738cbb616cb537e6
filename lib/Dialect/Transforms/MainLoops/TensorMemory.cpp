//===- TensorMemory.cpp - A role that only issues multiplies --------------===//
//
// With tcgen05, the K loop moves from the consumers to one thread of a third
// role. That issuer reads the producer's ring, and fills the buffers of tensor
// memory in turn. So the consumers store one tile while the next is summed.
//
// In a pair, the first block's issuer multiplies for both. Each producer fills
// its own block's ring, by any method, and the second block's issuer only
// passes on that a stage is full.
//
//===----------------------------------------------------------------------===//

#include "CarriedIndices.h"
#include "MainLoops.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static Val nextTurn(Val turn, const Decisions &decisions) {
  return (turn + 1) % (2 * decisions.tensorMemory().buffers);
}

/// The tiles in shared memory that `dot` reads.
static Values tilesOf(DotOp dot) {
  if (!isMicroscaled(dot))
    return dot.getOperands().take_front(2);
  Values tiles;
  for (Value operand : {dot.getLhs(), dot.getRhs()})
    for (DequantizeOp half : makersOf<DequantizeOp>(operand))
      llvm::append_range(tiles, half.getOperands());
  return tiles;
}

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
      std::ranges::is_permutation(rings[0].members(), tilesOf(dot)) &&
      llvm::all_of(*loop.getBody(), isOwn);
  return onlySums ? loop : nullptr;
}

CopyOp gemm::shareRhs(scf::ForOp loop, Ring &ring) {
  DotOp dot = *loop.getOps<DotOp>().begin();
  CopyOp copy = copiesBehind(dot.getRhs()).front();
  auto types = llvm::to_vector(cast<RingType>(ring.value.getType()).getTiles());
  for (auto [member, type] : llvm::zip(ring.members(), types))
    if (member == copy)
      type = SharedType::get(loop.getContext(),
                             shareOfPair(type.getSharedLayout()));
  ring.value.setType(RingType::get(loop.getContext(), ring.stages, types));
  return copy;
}

Val gemm::rankInPair(Emitter &e) {
  return e.emit<NVVM::ClusterId>(e.getI32Type()).index();
}

/// Starts `dot` on the stage at `position`.
static void issueStep(Emitter &e, DotOp dot, const Ring &ring, Val position,
                      Value turn, Value adds, const Decisions &decisions) {
  IRMapping stage;
  stage.map(ring.members(),
            StageOp::create(e, ring.value, position).getTiles());
  auto multiply = [&](Value lhs, Value rhs, ValueRange scales, int row) {
    TmemDotOp::create(e, decisions.plan.getAtom(), stage.lookup(lhs),
                      stage.lookup(rhs), turn, adds, scales, row);
  };
  if (!isMicroscaled(dot))
    return multiply(dot.getLhs(), dot.getRhs(), {}, 0);

  TensorMemoryMap map = decisions.tensorMemory();
  Val column = position % ring.stages * map.stageColumns + map.firstOfScales();
  auto copyScales = [&](DequantizeOp op) {
    TmemCopyOp::create(e, stage.lookup(op.getScale()), column);
    SharedLayout layout = op.getScale().getType().getSharedLayout();
    return std::exchange(
        column, column + columnsOfScales(layout.lines(), layout.lineBytes()));
  };
  auto rhs = dot.getRhs().getDefiningOp<DequantizeOp>();
  Val ofRhs = copyScales(rhs);
  int row = 0;
  for (DequantizeOp half : makersOf<DequantizeOp>(dot.getLhs())) {
    multiply(half.getCodes(), rhs.getCodes(), Values{copyScales(half), ofRhs},
             row);
    row += half.getType().getRows();
  }
}

void gemm::emitIssuer(Emitter &e, ForEachWorkOp work, scf::ForOp loop,
                      const Ring &ring, const Decisions &decisions) {
  DotOp dot = *loop.getOps<DotOp>().begin();
  Value zero = e.index(0);
  Val issues = decisions.isPaired() ? equal(rankInPair(e), 0) : e.boolean(true);
  auto own = ForEachWorkOp::create(e, work.getOperands().take_front(3),
                                   work.getTileShape(), work.getGrouping(),
                                   Values{zero, zero});
  e.setInsertionPointToStart(own.getBody());
  Value turn = own.getIterArgs()[1];
  e.ifThen(issues, [&] { TmemAcquireOp::create(e, turn); });
  Values last = e.forLoop(
      own.getKBegin(), own.getKEnd(), work.getTileShape().k,
      own.getIterArgs().take_front(), [&](Val k, ValueRange carried) -> Values {
        Value position = carried.front();
        WaitOp::create(e, ring.value, position);
        auto issue = [&] {
          issueStep(e, dot, ring, e(position), turn, k > own.getKBegin(),
                    decisions);
          ReleaseOp::create(e, ring.value, position, /*condition=*/Value());
        };
        if (decisions.isPaired())
          e.ifElse(issues, issue,
                   [&] { ForwardOp::create(e, ring.value, position); });
        else
          issue();
        return {ring.after(e, position)};
      });
  e.ifThen(issues, [&] { TmemCommitOp::create(e, turn); });
  YieldOp::create(e, Values{last.front(), nextTurn(e(turn), decisions)});
}

void gemm::takeAccumulators(ForEachWorkOp work, scf::ForOp loop,
                            const Decisions &decisions) {
  Emitter e(work);
  CarriedIndices turns;
  int variable = turns.add(e.index(0));
  e.setInsertionPoint(loop);
  e.setLoc(loop.getLoc());
  Val turn = turns.read(e, variable);
  Value first = loop.getInitArgs().front();
  Value sums = TmemTakeOp::create(
      e, first.getType(), turn, e(loop.getLowerBound()) < loop.getUpperBound());
  turns.write(e, variable, nextTurn(turn, decisions));
  if (!isZeros(first))
    sums = emitMap(e, tileElementOf(sums.getType()), {first, sums},
                   [&](ValueRange terms) { return e(terms[0]) + e(terms[1]); });
  loop.getResult(0).replaceAllUsesWith(sums);
  loop.erase();
  turns.resolve(work);
}

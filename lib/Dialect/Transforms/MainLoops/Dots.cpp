//===- Dots.cpp - From a dot to its atom's steps --------------------------===//

#include "MainLoops.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

int gemm::slicesOf(DotOp dot, const Decisions &decisions) {
  return shapeOf(dot.getLhs().getType()).col / decisions.atomOf(dot).k;
}

TileType gemm::sliceType(DotOp dot, const Decisions &decisions, Role role) {
  const Atom &atom = decisions.atomOf(dot);
  auto [m, n] = shapeOf(dot.getType());
  Grid warps = decisions.tiling.warps;
  ElementType element = atom.typeOf(role);
  if (dot.getTf32() && element == ElementType::F32)
    element = ElementType::TF32;
  Builder b(dot);
  return b.getType<TileType>(
      role == Role::Lhs ? m : atom.k, role == Role::Lhs ? atom.k : n,
      toMlirType(b.getContext(), element),
      b.getAttr<FragmentsAttr>(role, b.getAttr<AtomAttr>(&atom), warps.m,
                               warps.n));
}

Values gemm::loadSlice(Emitter &e, DotOp dot, const Decisions &decisions,
                       Value lhs, Value rhs, int slice, int lhsBegin) {
  int k = slice * decisions.atomOf(dot).k;
  return {FragmentsOp::create(e, sliceType(dot, decisions, Role::Lhs), lhs,
                              k - lhsBegin),
          FragmentsOp::create(e, sliceType(dot, decisions, Role::Rhs), rhs, k)};
}

Value gemm::multiplySlice(Emitter &e, DotOp dot, ValueRange fragments,
                          Value acc) {
  if (fragments.size() > 2)
    return DotScaledOp::create(e, dot.getType(), fragments[0], fragments[1],
                               fragments[2], fragments[3], acc);
  return DotOp::create(e, dot.getType(), fragments[0], fragments[1], acc,
                       /*tf32=*/false, dot.getFastAccum(), /*atom=*/nullptr);
}

/// How much of K a dot takes from its lhs at once. That is all of it, unless
/// the lhs is dequantised for this dot alone.
static int depthOfLhs(DotOp dot) {
  Value lhs = dot.getLhs();
  auto halves = makersOf<DequantizeOp>(lhs);
  auto isOwn = [&](Operation *op) {
    return op->hasOneUse() && op->getBlock() == dot->getBlock();
  };
  if (halves.empty() || !isOwn(lhs.getDefiningOp()) ||
      !llvm::all_of(halves, isOwn) ||
      halves.front().getType().getLayout().getRole() != Role::Lhs)
    return shapeOf(lhs.getType()).col;
  return dequantizedDepth(cast<TileType>(lhs.getType()).getTiling());
}

static TileType withDepth(Value tile, int depth) {
  auto whole = cast<TileType>(tile.getType());
  return TileType::get(whole.getContext(), whole.getRows(), depth,
                       whole.getElementType(), whole.getLayout());
}

/// Repeats the ops that dequantise `lhs`, or each half of it, for `depth` of
/// its columns from `k` on.
static Values dequantizePiece(Emitter &e, Value lhs, int k, int depth) {
  Values halves;
  for (DequantizeOp whole : makersOf<DequantizeOp>(lhs)) {
    auto piece = cast<DequantizeOp>(e.clone(*whole));
    piece.getResult().setType(withDepth(whole, depth));
    piece.setOrigin(ArrayRef{0, k});
    halves.push_back(piece);
  }
  return halves;
}

/// Calls `multiply` with each piece of the lhs, and where along K that begins
/// and ends. A piece's codes are loaded before the one before it is multiplied.
static void forEachLhs(Emitter &e, DotOp dot,
                       function_ref<void(Value, int, int)> multiply) {
  Value lhs = dot.getLhs();
  int depth = depthOfLhs(dot), end = shapeOf(lhs.getType()).col;
  if (depth == end)
    return multiply(lhs, 0, end);
  Values next = dequantizePiece(e, lhs, 0, depth);
  for (int k = 0; k < end; k += depth) {
    Values halves = next;
    if (k + depth < end)
      next = dequantizePiece(e, lhs, k + depth, depth);
    // A piece's registers are written at its first use. Any earlier, the last
    // step's wgmma might still be reading them.
    Value piece = halves.front();
    if (halves.size() > 1)
      piece = JoinOp::create(e, withDepth(lhs, depth), piece, halves.back());
    multiply(piece, k, k + depth);
  }
}

static Value multiplySlices(Emitter &e, DotOp dot, const Decisions &decisions) {
  Value acc = dot.getAcc();
  int depth = decisions.atomOf(dot).k;
  forEachLhs(e, dot, [&](Value lhs, int begin, int end) {
    for (int slice = begin / depth; slice < end / depth; ++slice) {
      Values fragments =
          loadSlice(e, dot, decisions, lhs, dot.getRhs(), slice, begin);
      acc = multiplySlice(e, dot, fragments, acc);
    }
  });
  return acc;
}

/// Whether `op` may run while a wgmma is in flight.
static bool mayOverlap(Operation *op) {
  return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         (!isa<GemmDialect>(op->getDialect()) ||
          isa<CopyOp, LoadOp, DequantizeOp, JoinOp, FromSharedOp, SplatOp>(op));
}

/// Whether `dot` is all that its loop does with tiles, so that it may stay in
/// flight while the next step's starts.
static bool overlapsNextStep(DotOp dot) {
  auto loop = dyn_cast<scf::ForOp>(dot->getParentOp());
  auto carried = dyn_cast_if_present<BlockArgument>(dot.getAcc());
  if (!loop || !carried || carried.getOwner() != loop.getBody() ||
      !carried.hasOneUse() || !dot->hasOneUse() ||
      loop.getTiedLoopYieldedValue(carried)->get() != dot)
    return false;
  // A step may not write the registers that the wgmma in flight reads, so a lhs
  // in registers must come in pieces.
  if (auto lhs = dyn_cast<TileType>(dot.getLhs().getType());
      (lhs && depthOfLhs(dot) == lhs.getCols()))
    return false;
  SmallVector<CopyOp, 2> lhs = copiesBehind(dot.getLhs()),
                         rhs = copiesOf(dot.getRhs());
  auto copies = llvm::to_vector(llvm::concat<CopyOp>(lhs, rhs));
  auto isOwn = [&](CopyOp copy) { return copy->getParentOp() == loop; };
  return !lhs.empty() && !rhs.empty() && llvm::all_of(copies, isOwn) &&
         llvm::all_of(loop.getBody()->without_terminator(), [&](Operation &op) {
           return &op == dot ||
                  (isa<CopyOp>(op) ? llvm::is_contained(copies, &op)
                                   : mayOverlap(&op));
         });
}

static Value add(Emitter &e, Value x, Value y) {
  return emitMap(e, tileElementOf(x.getType()), {x, y},
                 [&](ValueRange terms) { return e(terms[0]) + e(terms[1]); });
}

static Value multiplyFromShared(Emitter &e, DotOp dot, const Atom &atom) {
  // A short sum is made on its own, and added into a true accumulator.
  bool promotes =
      atom.truncatesAccumulator && !dot.getFastAccum() && dot.getAcc();
  bool staysInFlight = !promotes && overlapsNextStep(dot);
  Value started = promotes ? Value() : dot.getAcc();
  int depth = shapeOf(dot.getLhs().getType()).col;
  forEachLhs(e, dot, [&](Value lhs, int begin, int end) {
    started = DotAsyncOp::create(
        e, dot.getType(), lhs, dot.getRhs(), started, dot.getAtomAttr(),
        end - begin < depth ? e.getI32IntegerAttr(begin) : nullptr);
    if (staysInFlight || end < depth)
      DotWaitOp::create(e, TypeRange(), /*pending=*/1, ValueRange());
  });
  if (staysInFlight) {
    auto loop = cast<scf::ForOp>(dot->getParentOp());
    Value last = loop.getTiedLoopResult(cast<BlockArgument>(dot.getAcc()));
    e.setInsertionPointAfter(loop);
    auto wait = DotWaitOp::create(e, last.getType(), /*pending=*/0, last);
    last.replaceAllUsesExcept(wait.getResult(0), wait);
    return started;
  }
  Operation *next = dot->getNextNode();
  while (mayOverlap(next) &&
         !llvm::is_contained(next->getOperands(), dot.getResult()))
    next = next->getNextNode();
  e.setInsertionPoint(next);
  Value done =
      DotWaitOp::create(e, dot.getType(), /*pending=*/0, started).getResult(0);
  return promotes ? add(e, dot.getAcc(), done) : done;
}

void gemm::expandDot(DotOp dot, const Decisions &decisions) {
  if (isMicroscaled(dot))
    return expandMicroscaledDot(dot, decisions);
  Emitter e(dot);
  const Atom &atom = decisions.atomOf(dot);
  dot.getResult().replaceAllUsesWith(atom.readsShared()
                                         ? multiplyFromShared(e, dot, atom)
                                         : multiplySlices(e, dot, decisions));
  // What was dequantised in pieces is left without a use.
  Value lhs = dot.getLhs();
  llvm::SetVector<Operation *> whole;
  for (DequantizeOp half : makersOf<DequantizeOp>(lhs))
    whole.insert_range(ArrayRef<Operation *>{lhs.getDefiningOp(), half});
  dot.erase();
  for (Operation *op : whole)
    if (op->use_empty())
      op->erase();
}

//===- MicroscaledDots.cpp - The slices of a dot with microscales ---------===//
//
// Such a dot multiplies two gemm.dequantize. An atom that takes scales gets
// their codes and scales as they are. For any other, each slice is dequantised.
//
//===----------------------------------------------------------------------===//

#include "MainLoops.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// The fragments, of `type`, of the tile that `op` gives from `k` on.
static Value loadHalf(Emitter &e, DequantizeOp op, const IRMapping &tiles,
                      TileType type, int k) {
  FragmentsAttr layout = type.getLayout();
  Value codes = tiles.lookupOrDefault(op.getCodes());
  if (layout.getAtom().getAtom().scale)
    return FragmentsOp::create(e, type, codes, k);
  auto slice = DequantizeOp::create(
      e,
      e.getType<TileType>(type.getRows(), type.getCols(),
                          op.getType().getElementType(), layout),
      codes, tiles.lookupOrDefault(op.getScale()), /*zero=*/Value(),
      /*interleaved=*/nullptr,
      e.getDenseI32ArrayAttr(layout.getRole() == Role::Lhs ? std::array{0, k}
                                                           : std::array{k, 0}),
      op.getOver_128());
  return FragmentsOp::create(e, type, slice, 0);
}

Values gemm::loadMicroscaledSlice(Emitter &e, DotOp dot,
                                  const Decisions &decisions,
                                  const IRMapping &tiles, int slice) {
  const Atom &atom = decisions.atomOf(dot);
  int k = slice * atom.k;
  Values fragments, scales;
  for (Role role : {Role::Lhs, Role::Rhs}) {
    auto halves = makersOf<DequantizeOp>(dot.getOperand(role == Role::Rhs));
    TileType whole = sliceType(dot, decisions, role);
    auto half = e.getType<TileType>(
        whole.getRows() / static_cast<int>(halves.size()), whole.getCols(),
        whole.getElementType(), whole.getLayout());
    Values loaded, sources;
    for (DequantizeOp op : halves) {
      loaded.push_back(loadHalf(e, op, tiles, half, k));
      sources.push_back(tiles.lookupOrDefault(op.getScale()));
    }
    fragments.push_back(halves.size() == 1
                            ? loaded.front()
                            : JoinOp::create(e, whole, loaded[0], loaded[1]));
    if (!atom.scale)
      continue;
    Grid repeats = whole.getTiling().repeats();
    scales.push_back(FragmentScalesOp::create(
        e,
        VectorType::get(role == Role::Lhs ? repeats.m : repeats.n,
                        e.getI32Type()),
        sources, k, whole.getLayout()));
  }
  fragments.append(scales);
  return fragments;
}

void gemm::expandMicroscaledDot(DotOp dot, const Decisions &decisions) {
  Emitter e(dot);
  Value acc = dot.getAcc();
  for (int slice : llvm::seq(slicesOf(dot, decisions)))
    acc = multiplySlice(
        e, dot, loadMicroscaledSlice(e, dot, decisions, IRMapping(), slice),
        acc);
  dot.getResult().replaceAllUsesWith(acc);

  // Each comes before the ops that it uses.
  llvm::SetVector<Operation *> unused;
  unused.insert(dot);
  for (Value operand : {dot.getLhs(), dot.getRhs()}) {
    unused.insert(operand.getDefiningOp());
    unused.insert_range(makersOf<DequantizeOp>(operand));
  }
  for (Operation *op : unused)
    op->erase();
}

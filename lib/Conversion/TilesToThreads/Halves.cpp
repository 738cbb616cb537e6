//===- Halves.cpp - The gate's half of a tile, and the other --------------===//

#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// Which half each of a thread's elements of `whole` is in.
static SmallVector<bool> halvesOf(TileType whole, TileType half) {
  int rowsOfWarps = half.getTiling().rows();
  return llvm::map_to_vector(placesOf(whole), [&](Coord place) {
    return place.row >= rowsOfWarps || place.col >= half.getCols();
  });
}

static void lowerSplit(Lowering &e, SplitOp op) {
  if (auto half = dyn_cast<SharedType>(op.getFirst().getType())) {
    e.yield(e[op.getWhole()]);
    e.yield(e.offset(e[op.getWhole()], half.getSharedLayout().bytes()));
    return;
  }
  auto half = cast<TileType>(op.getFirst().getType());
  // Each half of such a tile is dealt out by itself.
  if (WarpTiling tiling = half.getTiling(); tiling.atom->isVector()) {
    Values whole = e.unpack(e.registers(op.getWhole()));
    size_t count = whole.size() / 2;
    for (size_t first : {size_t{0}, count}) {
      Values elements(ArrayRef(whole).slice(first, count));
      elements.resize(tiling.accumulatorsPerThread(), whole[first]);
      e.yield(e.packAs(half, elements));
    }
    return;
  }
  std::array<Values, 2> halves;
  for (auto [isSecond, element] :
       llvm::zip(halvesOf(cast<TileType>(op.getWhole().getType()), half),
                 e.unpack(e.registers(op.getWhole()))))
    halves[isSecond].push_back(element);
  for (const Values &elements : halves)
    e.yield(e.packAs(half, elements));
}

/// Only tiles in registers are still joined once the K loop is pipelined.
static void lowerJoin(Lowering &e, JoinOp op) {
  auto whole = cast<TileType>(op.getType());
  // The fragments of one slice of a lhs follow each other, and stay in their
  // words.
  if (FragmentsAttr layout = whole.getLayout();
      layout.getRole() == Role::Lhs && holdsOperands(whole) &&
      whole.getCols() == layout.getAtom().getAtom().k &&
      whole.getElementType().getIntOrFloatBitWidth() <= 8) {
    Values fragments = e.registers(op.getFirst());
    llvm::append_range(fragments, e.registers(op.getSecond()));
    return e.yield(fragments);
  }
  std::array halves = {e.elements(cast<TypedValue<TileType>>(op.getFirst())),
                       e.elements(cast<TypedValue<TileType>>(op.getSecond()))};
  std::array<size_t, 2> taken = {};
  Values elements;
  for (bool isSecond : halvesOf(whole, cast<TileType>(op.getFirst().getType())))
    elements.push_back(halves[isSecond][taken[isSecond]++]);
  e.yield(e.packAs(whole, elements));
}

void gemm::addHalfLowerings(Lowerings &lowerings) {
  lowerings.add(lowerSplit, lowerJoin);
}

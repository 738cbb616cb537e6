//===- Prefetch.cpp - Asking L2 for a part of a matrix --------------------===//

#include "Addresses.h"
#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// The least piece that L2 fetches from memory.
static constexpr int kFetchedBits = 512;

/// A bulk prefetch would take a line at once, but an SM starts those too slowly
/// for a tile of many short lines.
static void prefetchLines(Lowering &e, PrefetchOp op, Point origin,
                          Point size) {
  MatrixTraits traits = traitsOf(op.getSource());
  int stride = kFetchedBits / bitsOf(traits.type);
  // A line need not start where a piece does.
  Val perLine = divideUp(size.col, stride) + 1;
  auto prefetchPiece = [&](Val piece, ValueRange) {
    GlobalCursor line(e, op.getSource(), traits.major,
                      origin + Point{piece / perLine, e.index(0)});
    Val last = min(line.elementsLeft({}), size.col) - 1;
    e.ifThen(line.isInside({}) & (last >= 0), [&] {
      Val place = min(piece % perLine * stride, last);
      PrefetchGlobalOp::create(e, line.movedAlongLine(place).address({}));
    });
    return Values();
  };
  // A producer does not run the consumers' prefetches.
  int threads = e.kernel.decisions.tiling.consumerThreads();
  e.rolledLoop(e.thread(), size.row * perLine, threads, {}, prefetchPiece);
}

static void lowerPrefetch(Lowering &e, PrefetchOp op) {
  Major major = traitsOf(op.getSource()).major;
  Point origin = Point{e[op.getRow()], e[op.getCol()]}.inLines(major);
  Point size = Point{e[op.getRows()], e[op.getCols()]}.inLines(major);
  if (major != Major::None && !traitsOf(op.getSource()).isIndexed)
    prefetchLines(e, op, origin, size);
}

void gemm::addPrefetchLowerings(Lowerings &lowerings) {
  lowerings.add(lowerPrefetch);
}

//===- Prefetch.cpp - Asking L2 for a part of a matrix --------------------===//

#include "Addresses.h"
#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kChunkBytes = kMaxAccessBits / 8;

static void prefetchBoxes(Lowering &e, PrefetchOp op, const SharedLayout &box,
                          Point origin, Point size) {
  Val map = tensorMapOf(e, op.getSource(), box, box.lines());
  e.ifThen(equal(e.warp(), 0), [&] {
    e.ifElected([&] {
      e.forLoop(0, size.row, box.lines(), [&](Val line) {
        e.forLoop(0, size.col, box.panelElements(), [&](Val place) {
          NVVM::CpAsyncBulkTensorPrefetchOp::create(
              e, map,
              Values{(origin.col + place).i32(), (origin.row + line).i32()},
              ValueRange(), NVVM::TMALoadMode::TILE, /*l2CacheHint=*/Value());
        });
      });
    });
  });
}

/// The whole chunks of each line. A warp's lanes take turns at the instruction,
/// so neighbouring lines go to different warps.
static void prefetchLines(Lowering &e, PrefetchOp op, Point origin,
                          Point size) {
  MatrixTraits traits = traitsOf(op.getSource());
  int threads = e.kernel.manifest.threads;
  e.forLoop(
      e.lane() * (threads / kWarpSize) + e.warp(), size.row, threads,
      [&](Val line) {
        GlobalCursor cursor(e, op.getSource(), traits.major,
                            origin + Point{line, e.index(0)});
        Val start = cursor.address({});
        Val skipped = (0 - e.bitsOfAddress(start).i32()) % kChunkBytes;
        Val inLine = min(max(cursor.elementsLeft({}), 0), size.col).i32() *
                     bitsOf(traits.type) / 8;
        Val bytes = (inLine - skipped) & -kChunkBytes;
        e.ifThen(cursor.isInside({}) & (bytes > 0), [&] {
          NVVM::CpAsyncBulkPrefetchOp::create(e, e.offset(start, skipped),
                                              bytes, /*l2CacheHint=*/Value());
        });
      });
}

static void lowerPrefetch(Lowering &e, PrefetchOp op) {
  Major major = traitsOf(op.getSource()).major;
  Point origin = Point{e[op.getRow()], e[op.getCol()]}.inLines(major);
  Point size = Point{e[op.getRows()], e[op.getCols()]}.inLines(major);
  if (std::optional<SharedType> box = op.getBox())
    prefetchBoxes(e, op, box->getSharedLayout(), origin, size);
  else if (major != Major::None)
    prefetchLines(e, op, origin, size);
}

void gemm::addPrefetchLowerings(Lowerings &lowerings) {
  lowerings.add(lowerPrefetch);
}

//===- Copies.cpp - From global memory to a stage of the ring -------------===//

#include "Lowering.h"
#include "Units.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static Units unitsOf(Lowering &e, Value source, SharedType dest, bool realigns,
                     CopyMethod method = CopyMethod::Registers) {
  int threads = e.kernel.producers ? e.kernel.producers
                                   : e.kernel.decisions.tiling.threads();
  return {e,
          {method, realigns ? Load::Realign : Load::Direct, traitsOf(source),
           dest.getSharedLayout()},
          threads};
}

static Point originOf(Lowering &e, auto op) {
  return {e[op.getRow()], e[op.getCol()]};
}

static void lowerFetch(Lowering &e, FetchOp op) {
  Units units = unitsOf(e, op.getSource(), op.getDestType(), op.getRealign());
  GlobalCursor cursor = units.cursorIn(op.getSource(), originOf(e, op));
  cursor.requireThat(e[op.getNeeded()]);
  e.yield(e.pack(units.load(cursor)));
}

static void lowerStash(Lowering &e, StashOp op) {
  unitsOf(e, op.getSource(), op.getDest().getType(), op.getRealign())
      .store(e.unpack(e[op.getWords()]), e[op.getDest()]);
}

/// The largest divisor of `count` that is at most `limit`, or 1.
static int largestDivisor(int count, int limit) {
  int divisor = std::clamp(limit, 1, count);
  while (count % divisor != 0)
    --divisor;
  return divisor;
}

static void lowerCopySync(Lowering &e, CopySyncOp op) {
  SharedLayout layout = op.getDest().getType().getSharedLayout();
  Units all =
      unitsOf(e, op.getSource(), op.getDest().getType(), op.getRealign());
  Units batch = all;
  int limit = kProducerWordsInFlight / all.wordsPerUnit();
  // Each gathered element has an address of its own, and with three roles there
  // are too few registers for more than a unit of those.
  if (MatrixTraits source = traitsOf(op.getSource());
      source.isIndexed && source.major == Major::None &&
      e.kernel.decisions.tiling.atom->usesTensorMemory())
    limit = 1;
  batch.passes = largestDivisor(all.passes, limit);
  batch.panels = largestDivisor(all.panels, limit / batch.passes);

  e.forLoop(0, all.passes, batch.passes, [&](Val pass) {
    e.forLoop(0, all.panels, batch.panels, [&](Val panel) {
      batch.first = all.first + Point{pass * all.linesPerPass,
                                      panel * layout.panelElements()};
      batch.store(batch.load(batch.cursorIn(op.getSource(), originOf(e, op))),
                  e[op.getDest()]);
    });
  });
}

static void lowerCopyAsync(Lowering &e, CopyAsyncOp op) {
  MatrixTraits traits = traitsOf(op.getSource());
  Units units = unitsOf(e, op.getSource(), op.getDest().getType(),
                        /*realigns=*/false, CopyMethod::Async);
  GlobalCursor source = units.cursorIn(op.getSource(), originOf(e, op));
  source.requireThat(e[op.getNeeded()]);
  int bytes = units.unitElements * bitsOf(traits.type) / 8;
  // Only 16-byte copies can pass L1 by.
  auto cache = bytes == 16 ? NVVM::LoadCacheModifierKind::CG
                           : NVVM::LoadCacheModifierKind::CA;

  units.forEachIn(e[op.getDest()], [&](Coord step, SharedCursor &dest, int) {
    // What is not read is filled with zeros.
    Val inLine = traits.extentBits >= 8 * bytes
                     ? e.index(bytes)
                     : min(source.elementsLeft(step), units.unitElements) *
                           bitsOf(traits.type) / 8;
    Val read = select(source.isInside(step), inLine, 0);
    NVVM::CpAsyncOp::create(e, dest.address(step), source.address(step), bytes,
                            cache, read.i32());
  });
}

/// By one thread, which is slow, but is only for an empty matrix.
static void fillWithZeros(Lowering &e, Value tile, const SharedLayout &layout) {
  e.rolledLoop(
      0, layout.bytes(), kMaxAccessBits / 8, {}, [&](Val byte, ValueRange) {
        e.storeShared(e.zero(e.bitsType(kMaxAccessBits)), e.offset(tile, byte));
        return Values();
      });
  e.fenceForAsyncReads();
}

namespace {
/// The blocks that want one tile.
struct Multicast {
  int sharers;
  /// This block's place among them.
  Val share;
  /// A bit for the rank of each, or null if this block is alone.
  Value receivers;
};
} // namespace

static Multicast multicastOf(Lowering &e, CopyTmaOp op) {
  if (!op.getMulticast())
    return {1, e.index(0), {}};
  // Ranks run along M first.
  const WorkGrid &grid = e.kernel.manifest.grid;
  auto [sharers, stride] = *op.getMulticast() == 0
                               ? std::pair(grid.clusterM, 1)
                               : std::pair(grid.clusterN, grid.clusterM);
  int mask = 0;
  for (int i : llvm::seq(sharers))
    mask |= 1 << (i * stride);
  Val rank = e.rankInCluster();
  if (sharers == e.kernel.sharers())
    return {sharers, rank, e.materialize(mask, e.getI16Type())};
  Val share = rank / stride % sharers;
  return {sharers, share,
          (e.index(mask) << (rank - share * stride)).to(e.getI16Type())};
}

static void lowerCopyTma(Lowering &e, CopyTmaOp op) {
  SharedLayout layout = op.getDest().getType().getSharedLayout();
  auto [sharers, share, receivers] = multicastOf(e, op);
  int lines = layout.lines() / sharers;
  Val firstLine = share * lines;

  Point origin = originOf(e, op),
        wanted = {e.index(layout.rows), e.index(layout.cols)};
  std::optional<int> trim = op.getTrim();
  // The next group's lines do as well as zeros, and come faster.
  auto member = op.getSource().getDefiningOp<MemberOp>();
  bool runsOn = trim && member && member.getAlong() == trim;
  if (runsOn)
    trim = std::nullopt;
  Val size = trim ? sizeOf(e, op.getSource(), *trim) : Val();
  if (trim == 0)
    wanted.row = min(max(size - origin.row, 0), layout.rows);
  if (trim == 1)
    wanted.col = min(max(size - origin.col, 0), layout.cols);
  origin = origin.inLines(layout.major);
  wanted = wanted.inLines(layout.major);
  Val isMapped = hasTensorMap(e, op.getSource());
  Val panels =
      select(isMapped, divideUp(wanted.col, layout.panelElements()), 0);
  e.yield(wanted.row * panels * layout.width);

  Val full = barrierOfStage(e, Barrier::Full, op.getRing(), op.getPosition());
  Val dest = e.offset(e[op.getDest()], firstLine * layout.width);
  // On sm_120, ptxas calls a routine of the driver for a copy that names the
  // cluster's window. Elsewhere a block's own addresses are in that window too.
  bool isCtaOnly = !e.kernel.manifest.arch->hasClusters();
  if (!isCtaOnly)
    dest = e.emit<LLVM::IntToPtrOp>(
        e.pointerTo(NVVM::NVVMMemorySpace::SharedCluster),
        e.emit<LLVM::PtrToIntOp>(e.getI32Type(), dest), nullptr);
  auto copyBoxes = [&](bool isLast) {
    using enum TensorMap::Box;
    TensorMap map(e, op.getSource(), layout, lines,
                  runsOn   ? Unclipped
                  : isLast ? Last
                           : Whole);
    for (int panel = 0; panel < layout.panels(); ++panel) {
      e.ifThen(panels > panel, [&] {
        Values corner = map.coordinates(
            origin + Point{firstLine, e.index(panel * layout.panelElements())});
        NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
            e, e.offset(dest, panel * layout.panelBytes()), map.address, corner,
            full, ValueRange(), receivers, /*l2CacheHint=*/Value(),
            NVVM::TMALoadMode::TILE, isCtaOnly, nullptr, Value());
      });
    }
  };

  auto copyTile = [&] {
    e.ifThen(isMapped ^ 1, [&] { fillWithZeros(e, e[op.getDest()], layout); });
    if (trim != (layout.major == Major::Row ? 0 : 1))
      return copyBoxes(/*isLast=*/false);
    Val own = wanted.row - firstLine;
    e.ifElse(
        own >= lines, [&] { copyBoxes(/*isLast=*/false); },
        [&] {
          e.ifThen((size % lines > 0) & (own > 0),
                   [&] { copyBoxes(/*isLast=*/true); });
        });
  };
  if (e.kernel.producers == 1)
    return copyTile();
  // Unless a thread is elected, ptxas loops over the active lanes, and version
  // 13.0 can then lose a coordinate of a conditional copy.
  e.ifThen(equal(e.warp() % kWarpgroupWarps, 0),
           [&] { e.ifElected(copyTile); });
  // Another lane may commit the stage that this one has filled with zeros.
  e.ifThen(isMapped ^ 1, [&] { e.syncWarp(); });
}

void gemm::addCopyLowerings(Lowerings &lowerings) {
  lowerings.add(lowerFetch, lowerStash, lowerCopySync, lowerCopyAsync,
                lowerCopyTma);
}

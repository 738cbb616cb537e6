//===- Copies.cpp - From global memory to a stage of the ring -------------===//

#include "Addresses.h"
#include "Lowering.h"
#include "Numerics.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// The words that a producer loads before it stores any.
static constexpr int kProducerWordsInFlight = 32;

namespace {
/// One thread's units of a tile. Positions are in the lines of shared memory.
class Units : public ThreadCopy {
public:
  Units(ThreadEmitter &e, Value source, const Staging &staging, int threads)
      : ThreadCopy(staging, traitsOf(source), threads), e(e), source(source),
        layout(staging.layout) {
    Val thread = e.thread() % threads;
    first = {thread / threadsPerLine * unitLines,
             thread % threadsPerLine * unitElements};
  }

  /// From the thread's first unit to each of its others.
  SmallVector<Coord> steps() const;
  GlobalCursor cursorIn(Point tileOrigin) const {
    return {e, source, layout.major, tileOrigin.inLines(layout.major) + first};
  }
  /// Calls `write` with each unit, unless it is past the tile's last line.
  void forEachIn(Value tile,
                 function_ref<void(Coord, SharedCursor &, int)> write) const;

  Values load(const GlobalCursor &cursor) const;
  void store(ValueRange words, Value tile) const;

  Point first;

private:
  Values loadOne(const GlobalCursor &cursor, Coord step) const;
  Values lineOfUnit(ValueRange words, int line) const;

  ThreadEmitter &e;
  Value source;
  SharedLayout layout;
  ElementType type = traitsOf(source).type;
  bool hasRaggedPass = layout.lines() % linesPerPass != 0;
};
} // namespace

SmallVector<Coord> Units::steps() const {
  SmallVector<Coord> steps;
  for (int pass = 0; pass < passes; ++pass)
    for (int panel = 0; panel < panels; ++panel)
      steps.push_back({pass * linesPerPass, panel * layout.panelElements()});
  return steps;
}

void Units::forEachIn(
    Value tile, function_ref<void(Coord, SharedCursor &, int)> write) const {
  SharedCursor cursor(e, tile, layout, first);
  for (auto [index, step] : llvm::enumerate(steps())) {
    if (!hasRaggedPass) {
      write(step, cursor, static_cast<int>(index));
      continue;
    }
    e.ifThen(first.row < layout.lines() - step.row, [&] {
      SharedCursor inBranch(e, tile, layout, first);
      write(step, inBranch, static_cast<int>(index));
    });
  }
}

Values Units::loadOne(const GlobalCursor &cursor, Coord step) const {
  int bits = loadElements * bitsOf(type);
  Type loaded = bits < 32 ? e.getIntegerType(std::max(bits, 8))
                          : e.wordsType(wordsPerLoad);
  Val value = e.emit<LdGlobalOp>(loaded, cursor.address(step),
                                 cursor.isInside(step), /*coherent=*/false);
  if (bits >= 32)
    return e.unpack(value);
  return {bits >= 8 ? value.i32()
                    : (value.i32() >> cursor.bitInByte(step)) & 0xf};
}

Values Units::load(const GlobalCursor &cursor) const {
  Coord next = transposes ? Coord{0, 1} : Coord{0, loadElements};
  Values words;
  for (Coord step : steps())
    for (int i = 0; i < loadsPerUnit(); ++i, step = step + next)
      words.append(loadOne(cursor, step));
  return words;
}

/// The source's elements for one line of a unit, packed into words.
Values Units::lineOfUnit(ValueRange words, int line) const {
  int bits = bitsOf(type);
  if (unitLines == 1)
    return packWords(e, words, std::min(loadElements * bits, 32));
  Values elements;
  for (Value across : words)
    elements.push_back(elementOf(e, across, line, bits));
  return packWords(e, elements, bits);
}

void Units::store(ValueRange words, Value tile) const {
  forEachIn(tile, [&](Coord step, SharedCursor &cursor, int index) {
    ValueRange unit =
        words.slice(size_t(index) * wordsPerUnit(), wordsPerUnit());
    for (int line = 0; line < unitLines; ++line)
      e.storeShared(e.pack(widen(e, lineOfUnit(unit, line), unitElements, type,
                                 layout.type)),
                    cursor.address(step + Coord{line, 0}));
  });
}

static Units unitsOf(Lowering &e, Value source, SharedType dest,
                     CopyMethod method = CopyMethod::Registers) {
  int threads = e.kernel.producers ? e.kernel.producers
                                   : e.kernel.decisions.tiling.threads();
  return {e, source, {method, dest.getSharedLayout()}, threads};
}

static Point originOf(Lowering &e, auto op) {
  return {e[op.getRow()], e[op.getCol()]};
}

static void lowerFetch(Lowering &e, FetchOp op) {
  Units units = unitsOf(e, op.getSource(), op.getDestType());
  GlobalCursor cursor = units.cursorIn(originOf(e, op));
  cursor.requireThat(e[op.getNeeded()]);
  e.yield(e.pack(units.load(cursor)));
}

static void lowerStash(Lowering &e, StashOp op) {
  unitsOf(e, op.getSource(), op.getDest().getType())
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
  Units all = unitsOf(e, op.getSource(), op.getDest().getType());
  Units batch = all;
  int limit = kProducerWordsInFlight / all.wordsPerUnit();
  batch.passes = largestDivisor(all.passes, limit);
  batch.panels = largestDivisor(all.panels, limit / batch.passes);

  e.forLoop(0, all.passes, batch.passes, [&](Val pass) {
    e.forLoop(0, all.panels, batch.panels, [&](Val panel) {
      batch.first = all.first + Point{pass * all.linesPerPass,
                                      panel * layout.panelElements()};
      batch.store(batch.load(batch.cursorIn(originOf(e, op))), e[op.getDest()]);
    });
  });
}

static void lowerCopyAsync(Lowering &e, CopyAsyncOp op) {
  MatrixTraits traits = traitsOf(op.getSource());
  Units units =
      unitsOf(e, op.getSource(), op.getDest().getType(), CopyMethod::Async);
  GlobalCursor source = units.cursorIn(originOf(e, op));
  source.requireThat(e[op.getNeeded()]);
  int bytes = traits.alignBits / 8;
  // Only 16-byte copies can pass L1 by.
  auto cache = bytes == 16 ? NVVM::LoadCacheModifierKind::CG
                           : NVVM::LoadCacheModifierKind::CA;

  units.forEachIn(e[op.getDest()], [&](Coord step, SharedCursor &dest, int) {
    // What is not read is filled with zeros.
    Val read =
        traits.extentBits >= traits.alignBits
            ? select(source.isInside(step), bytes, 0)
            : min(max(source.elementsLeft(step), 0), units.unitElements) *
                  bitsOf(traits.type) / 8;
    NVVM::CpAsyncOp::create(e, dest.address(step), source.address(step), bytes,
                            cache, read.i32());
  });
}

static void lowerCopyTma(Lowering &e, CopyTmaOp op) {
  SharedLayout layout = op.getDest().getType().getSharedLayout();
  int sharers = op.getMulticast() ? e.kernel.sharers() : 1;
  int lines = layout.lines() / sharers;
  Val firstLine = sharers > 1 ? e.rankInCluster() * lines : e.index(0);
  Value receivers =
      sharers > 1 ? e.materialize((1 << sharers) - 1, e.getI16Type()) : Value();

  Point origin = originOf(e, op).inLines(layout.major);
  Val map = tensorMapOf(e, op.getSource(), layout, lines);
  Val full = e.barrier(Barrier::Full, stageAt(e, e[op.getPosition()]));
  Val dest = e.offset(e[op.getDest()], firstLine * layout.width);
  // A block's own shared addresses are also addresses in its cluster's window.
  Val inCluster = e.emit<LLVM::IntToPtrOp>(
      e.pointerTo(NVVM::NVVMMemorySpace::SharedCluster),
      e.emit<LLVM::PtrToIntOp>(e.getI32Type(), dest), nullptr);

  Val isFirstProducer = e.kernel.producers > 1
                            ? equal(e.thread() % kWarpgroupSize, 0)
                            : e.boolean(true);
  e.ifThen(isFirstProducer, [&] {
    for (int panel = 0; panel < layout.panels(); ++panel) {
      Values corner = {(origin.col + panel * layout.panelElements()).i32(),
                       (origin.row + firstLine).i32()};
      NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
          e, e.offset(inCluster, panel * layout.panelBytes()), map, corner,
          full, ValueRange(), receivers, /*l2CacheHint=*/Value(),
          NVVM::TMALoadMode::TILE, /*isCTAOnly=*/false, nullptr, Value());
    }
  });
}

void gemm::addCopyLowerings(Lowerings &lowerings) {
  lowerings.add(lowerFetch, lowerStash, lowerCopySync, lowerCopyAsync,
                lowerCopyTma);
}

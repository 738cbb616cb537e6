//===- Runs.cpp - Loading neighbouring elements at any alignment ----------===//
//
// Realigning is bound by integer instructions, so a thread's runs share all
// that they can: addresses, shifts, masks and the test for the matrix's ends.
//
//===----------------------------------------------------------------------===//

#include "Runs.h"

#include "Numerics.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// One word if the piece has under 32 bits.
static Values loadPiece(ThreadEmitter &e, const RunLoad &run,
                        const GlobalCursor &cursor, Coord step) {
  int bits = run.pieceBits();
  Val piece =
      e.emit<LdGlobalOp>(e.bitsType(std::max(bits, 8)), cursor.address(step),
                         cursor.isInside(step), /*coherent=*/false);
  if (bits >= 32)
    return e.unpack(piece);
  return {bits >= 8 ? piece.i32()
                    : (piece.i32() >> cursor.bitInByte(step)) & 0xf};
}

/// A word whose lowest `count` bits are set, for any count.
static Val lowBits(ThreadEmitter &e, Val count) {
  Val ones = e.materialize(-1, e.getI64Type());
  return (ones << min(max(count, 0), 32).i64()).i32() ^ -1;
}

/// What lies past a line's end may be a NaN, which no zero cancels.
static void keepLowBits(ThreadEmitter &e, Values &words, Val count) {
  for (auto [i, word] : llvm::enumerate(words))
    word = word & lowBits(e, count - 32 * i);
}

Values gemm::shiftDown(ThreadEmitter &e, ValueRange both, Val shift,
                       int granule) {
  Values words = both;
  size_t count = words.size() / 2;
  for (size_t distance = count / 2;
       distance > 0 && granule <= 32 * int(distance); distance /= 2) {
    Val moves = (shift & 32 * distance) > 0;
    for (size_t i = 0; i < count + distance; ++i)
      words[i] = select(moves, words[i + distance], words[i]);
  }
  if (granule < 32)
    for (size_t i = 0; i < count; ++i)
      words[i] = LLVM::FshrOp::create(e, words[i + 1], words[i], shift);
  words.truncate(count);
  return words;
}

Runs::Runs(ThreadEmitter &e, const RunLoad &run, SmallVector<Coord> steps)
    : e(e), run(run), steps(std::move(steps)) {
  for (Coord step : this->steps)
    reach = std::max(reach, step.col + run.elements);
}

//===----------------------------------------------------------------------===//
// Starting
//===----------------------------------------------------------------------===//

SmallVector<Runs::Chunk> Runs::lowChunks(const GlobalCursor &cursor) const {
  int bytes = run.bits() / 8;
  std::map<int, Chunk> inPeriod;
  SmallVector<Chunk> chunks;
  for (Coord step : steps) {
    int line = step.row % run.period;
    Chunk &first = inPeriod[line];
    if (!first.address) {
      Val start = e.bitsOfAddress(cursor.address({line, 0}));
      Val inByte = run.elementBits < 8 ? cursor.bitInByte({line, 0}) : e.i32(0);
      first = run.shifts
                  ? Chunk{start & -bytes, start.i32() % bytes * 8 + inByte}
                  : Chunk{start, e.i32(0)};
    }
    chunks.push_back({first.address + cursor.bytesOfLines(step.row - line) +
                          step.col * run.elementBits / 8,
                      first.shift});
  }
  return chunks;
}

/// A chunk may reach into the lines on either side, but not past the matrix's
/// ends. Only the two chunks that hold those ends can, and the low bits of an
/// address tell them well enough: a false alarm only takes narrow loads.
Val Runs::reachesPastAnEnd(const GlobalCursor &cursor,
                           ArrayRef<Chunk> chunks) const {
  constexpr int kNoChunk = 1;
  int bytes = run.bits() / 8;
  auto straddling = [&](Val end) {
    Val bits = e.bitsOfAddress(end).i32();
    return select(equal(bits % bytes, 0), kNoChunk, bits & -bytes);
  };
  auto [begin, end] = cursor.span();
  Val first = straddling(begin), last = straddling(end);

  Val isNear = (cursor.elementsBefore() < run.elements) |
               (cursor.elementsLeft({}) < reach + run.elements);
  auto compare = [&]() -> Values {
    Val reaches = e.boolean(false);
    for (const Chunk &chunk : chunks) {
      Val low = chunk.address.i32();
      reaches = reaches | equal(low, last);
      if (run.shifts)
        reaches = reaches | equal(low, first) | equal(low, last - bytes);
    }
    return {reaches};
  };
  return e(e.valuesIf(isNear, compare, e.boolean(false)).front());
}

Values Runs::loadChunks(const GlobalCursor &cursor,
                        ArrayRef<Chunk> chunks) const {
  Values words;
  auto load = [&](Val address, Val isNeeded) {
    words.append(e.unpack(e.emit<LdGlobalOp>(e.wordsType(run.words()),
                                             e.globalAddress(address), isNeeded,
                                             /*coherent=*/false)));
  };
  for (auto [step, low] : llvm::zip(steps, chunks)) {
    load(low.address, cursor.isInside(step));
    if (!run.shifts)
      continue;
    Val inLow = run.elements - (low.shift / run.elementBits).index();
    Val inHigh = select(low.shift > 0, cursor.elementsLeft({}) - inLow, 0);
    Val hasHigh = inHigh > step.col;
    // To load the low chunk again is cheaper than to fill in zeros.
    if (cursor.masks())
      load(low.address + run.bits() / 8,
           cursor.isInside({step.row, 0}) & hasHigh);
    else
      load(low.address + select(hasHigh, run.bits() / 8, 0).i64(),
           e.boolean(true));
    words.push_back(low.shift);
  }
  return words;
}

/// The same words, as if each run were aligned. It is rare, so it is a loop.
Values Runs::loadNarrowly(const GlobalCursor &cursor) const {
  Values runs = e.rolledLoop(
      0, run.elements, run.pieceElements,
      Values(steps.size() * run.words(), e.i32(0)),
      [&](Val place, ValueRange carried) {
        GlobalCursor piece = cursor.movedAlongLine(place);
        piece.setMasks(true);
        Values shifted;
        for (auto [index, step] : llvm::enumerate(steps)) {
          Values words = carried.slice(index * run.words(), run.words());
          words.append(loadPiece(e, run, piece, step));
          for (int i = 0; i < run.words(); ++i)
            shifted.push_back(
                run.pieceBits() >= 32
                    ? words[i + run.pieceBits() / 32]
                    : LLVM::FshrOp::create(e, words[i + 1], words[i],
                                           e.i32(run.pieceBits())));
        }
        return shifted;
      });
  Values words;
  for (ValueRange left = runs; !left.empty();
       left = left.drop_front(run.words())) {
    llvm::append_range(words, left.take_front(run.words()));
    if (run.shifts)
      words.append(run.words() + 1, e.i32(0));
  }
  return words;
}

Values Runs::start(const GlobalCursor &cursor) const {
  Values pending;
  if (!run.realigns) {
    for (Coord step : steps)
      for (int place = 0; place < run.elements; place += run.pieceElements)
        pending.append(loadPiece(e, run, cursor, step + Coord{0, place}));
    return pending;
  }

  SmallVector<Chunk> chunks = lowChunks(cursor);
  size_t each = run.loadedWords() + run.shifts;
  Values loaded = e.valuesIfElse(
      reachesPastAnEnd(cursor, chunks),
      SmallVector<Type>(each * steps.size(), e.getI32Type()),
      [&] { return loadNarrowly(cursor); },
      [&] { return loadChunks(cursor, chunks); });
  for (size_t index = 0; index < steps.size(); ++index) {
    llvm::append_range(pending, ArrayRef(loaded).slice(index * each, each));
    if (run.masks)
      pending.push_back(cursor.elementsLeft({}).i32());
  }
  return pending;
}

//===----------------------------------------------------------------------===//
// Finishing
//===----------------------------------------------------------------------===//

ValueRange Runs::loadedBy(ValueRange pending, size_t index) const {
  return pending.slice(index * run.pendingWords(), run.loadedWords());
}

/// Taking what runs share from the first of them saves the others' registers.
Val Runs::shiftOf(ValueRange pending, size_t index) const {
  const Coord *first = llvm::find_if(steps, [&](Coord step) {
    return (step.row - steps[index].row) % run.period == 0;
  });
  return e(pending[(first - steps.begin()) * run.pendingWords() +
                   run.loadedWords()]);
}

Val Runs::bitsInside(ValueRange pending, size_t index) const {
  Val left = min(e(pending[run.pendingWords() - 1]), reach);
  return (left - steps[index].col) * run.elementBits;
}

SmallVector<Values> Runs::finish(ValueRange pending) const {
  SmallVector<Values> runs(steps.size());
  for (auto [index, words] : llvm::enumerate(runs)) {
    words = loadedBy(pending, index);
    if (!run.realigns)
      words = packWords(e, words, std::min(run.pieceBits(), 32));
    if (run.shifts)
      words = shiftDown(e, words, shiftOf(pending, index), run.pieceBits());
    if (run.masks)
      keepLowBits(e, words, bitsInside(pending, index));
  }
  return runs;
}

SmallVector<Values> Runs::finishRotated(ValueRange pending) const {
  SmallVector<Values> runs(steps.size());
  for (auto [index, words] : llvm::enumerate(runs)) {
    Val shift = shiftOf(pending, index);
    Values loaded = loadedBy(pending, index);
    if (run.masks)
      keepLowBits(e, loaded, shift + bitsInside(pending, index));
    for (int i = 0; i < run.words(); ++i) {
      Val fromHigh = lowBits(e, shift - 32 * i);
      words.push_back((loaded[i] & (fromHigh ^ -1)) |
                      (loaded[run.words() + i] & fromHigh));
    }
  }
  return runs;
}

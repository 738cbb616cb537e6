//===- Runs.cpp - Loading neighbouring elements at any alignment ----------===//

#include "Runs.h"

#include "Numerics.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// A word for each piece of under 32 bits, else the words of each.
static Values loadPieces(ThreadEmitter &e, const RunLoad &run,
                         const GlobalCursor &cursor, Coord step) {
  int bits = run.pieceElements * run.elementBits;
  Type type = e.bitsType(std::max(bits, 8));
  Values words;
  for (int i = 0; i < run.pieces(); ++i, step.col += run.pieceElements) {
    Val piece = e.emit<LdGlobalOp>(type, cursor.address(step),
                                   cursor.isInside(step), /*coherent=*/false);
    if (bits >= 32)
      words.append(e.unpack(piece));
    else
      words.push_back(bits >= 8
                          ? piece.i32()
                          : (piece.i32() >> cursor.bitInByte(step)) & 0xf);
  }
  return words;
}

static Values packPieces(ThreadEmitter &e, const RunLoad &run,
                         ValueRange pieces) {
  return packWords(e, pieces,
                   std::min(run.pieceElements * run.elementBits, 32));
}

namespace {
/// The aligned chunks that hold a run. They are the same one if it suffices.
struct Chunks {
  Val low, high, shift;
};
} // namespace

static Chunks chunksOf(ThreadEmitter &e, const RunLoad &run,
                       const GlobalCursor &cursor, Coord step) {
  Val start = e.bitsOfAddress(cursor.address(step));
  if (!run.shifts)
    return {start, start, e.i32(0)};
  int bytes = run.bits() / 8;
  Val inByte = run.elementBits < 8 ? cursor.bitInByte(step) : e.i32(0);
  Val elements = cursor.masks()
                     ? min(cursor.elementsLeft(step), run.elements).i32()
                     : e.i32(run.elements);
  Val lastByte = (inByte + elements * run.elementBits - 1) / 8;
  return {start & -bytes, (start + lastByte.i64()) & -bytes,
          start.i32() % bytes * 8 + inByte};
}

/// A chunk may reach into the lines on either side, but not past the matrix's
/// ends. Only the two chunks that hold those ends can, and the low bits of an
/// address tell them well enough: a false alarm only takes narrow loads.
static Val reachesPastAnEnd(ThreadEmitter &e, const RunLoad &run,
                            const GlobalCursor &cursor, ArrayRef<Chunks> all) {
  int bytes = run.bits() / 8;
  auto straddling = [&](Val end) {
    Val bits = e.bitsOfAddress(end).i32();
    return select(equal(bits % bytes, 0), 1, bits & -bytes);
  };
  auto [begin, end] = cursor.span();
  Val first = straddling(begin), last = straddling(end);
  Val reaches = e.boolean(false);
  for (const Chunks &chunks : all) {
    reaches = reaches | equal(chunks.high.i32(), last);
    if (run.shifts)
      reaches = reaches | equal(chunks.low.i32(), first);
  }
  return reaches;
}

Values gemm::startRuns(ThreadEmitter &e, const RunLoad &run,
                       const GlobalCursor &cursor, ArrayRef<Coord> steps) {
  Values pending;
  if (!run.realigns) {
    for (Coord step : steps)
      pending.append(loadPieces(e, run, cursor, step));
    return pending;
  }

  SmallVector<Chunks> chunks;
  std::map<std::pair<int, int>, Chunks> inPeriod;
  for (Coord step : steps) {
    int line = step.row % run.period;
    Chunks &first = inPeriod[{line, step.col}];
    if (!first.low)
      first = chunksOf(e, run, cursor, {line, step.col});
    Val skipped = cursor.bytesOfLines(step.row - line);
    chunks.push_back({first.low + skipped, first.high + skipped, first.shift});
  }
  auto loadChunks = [&] {
    Values words;
    for (auto [step, at] : llvm::zip(steps, chunks)) {
      for (Value chunk : run.shifts ? Values{at.low, at.high} : Values{at.low})
        words.append(e.unpack(
            e.emit<LdGlobalOp>(e.wordsType(run.words()), e.globalAddress(chunk),
                               cursor.isInside(step), /*coherent=*/false)));
      if (run.shifts)
        words.push_back(at.shift);
    }
    return words;
  };
  auto loadNarrowly = [&] {
    Values words;
    for (Coord step : steps) {
      words.append(packPieces(e, run, loadPieces(e, run, cursor, step)));
      if (run.shifts)
        words.append(run.words() + 1, e.i32(0));
    }
    return words;
  };
  size_t each = run.loadedWords() + run.shifts;
  Values loaded =
      e.valuesIfElse(reachesPastAnEnd(e, run, cursor, chunks),
                     SmallVector<Type>(each * steps.size(), e.getI32Type()),
                     loadNarrowly, loadChunks);
  for (auto [index, step] : llvm::enumerate(steps)) {
    llvm::append_range(pending, ArrayRef(loaded).slice(index * each, each));
    if (run.masks)
      pending.push_back(cursor.elementsLeft(step).i32());
  }
  return pending;
}

/// A word whose lowest `count` bits are set, for any count.
static Val lowBits(ThreadEmitter &e, Val count) {
  return select(count >= 32, -1, (e.i32(1) << (max(count, 0) & 31)) - 1);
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

Values gemm::finishRotated(ThreadEmitter &e, const RunLoad &run,
                           ValueRange pending, Val shift) {
  Values words;
  for (int i = 0; i < run.words(); ++i) {
    Val fromHigh = lowBits(e, shift - 32 * i);
    words.push_back((pending[i] & (fromHigh ^ -1)) |
                    (pending[run.words() + i] & fromHigh));
  }
  return words;
}

Values gemm::finishRun(ThreadEmitter &e, const RunLoad &run,
                       ValueRange pending) {
  if (!run.realigns)
    return packPieces(e, run, pending);
  Values words = pending.take_front(run.loadedWords());
  if (run.shifts)
    words = shiftDown(e, words, e(pending[run.loadedWords()]),
                      run.pieceElements * run.elementBits);
  if (!run.masks)
    return words;
  // What lies past the line's end may be a NaN, which no zero cancels.
  Val inside = min(max(e(pending.back()), 0), run.elements) * run.elementBits;
  for (auto [index, word] : llvm::enumerate(words))
    word = word & lowBits(e, inside - 32 * index);
  return words;
}

//===- Vectors.cpp - A matrix-vector product's steps, sums and store ------===//
//
// A thread's sums go by row, then by column. Once they are reduced to a tile,
// its elements in that same order are dealt out to the block's threads.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Numerics.h"
#include "Runs.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tilegemm/Hardware/VectorTiling.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// A thread's first row and its first K, in the tile.
static Point threadOrigin(Lowering &e, const VectorTiling &tiling) {
  Point inLines = {e.thread() / tiling.threadsPerLine * tiling.linesPerThread,
                   e.thread() % tiling.threadsPerLine * tiling.unitElements};
  return tiling.isAlongK ? inLines : inLines.transposed();
}

//===----------------------------------------------------------------------===//
// A step
//===----------------------------------------------------------------------===//

/// The elements of the run `index` of `pending`, in the type of the sums.
static Values valuesOf(Lowering &e, DotDirectOp op, const RunLoad &run,
                       ElementType from, ValueRange pending, size_t index) {
  Type element = op.getType().getElementType();
  size_t each = run.pendingWords();
  Values words = finishRun(e, run, pending.slice(index * each, each));
  ElementType to = from == ElementType::F32 && op.getTf32()
                       ? ElementType::TF32
                       : elementTypeOf(element);
  Val packed = e.pack(widen(e, words, run.elements, from, to));
  int64_t count =
      32 * cast<VectorType>(packed.getType()).getNumElements() / bitsOf(to);
  Values values = e.unpack(packed.as(VectorType::get(count, element)));
  values.truncate(run.elements);
  return values;
}

static void lowerDotDirect(Lowering &e, DotDirectOp op) {
  MatrixTraits lhs = traitsOf(op.getLhs()), rhs = traitsOf(op.getRhs());
  if (!op.getMasked())
    lhs.extentBits = rhs.extentBits = kMaxAccessBits;
  VectorTiling tiling(e.kernel.decisions.tiling, lhs);
  RunLoad lhsRun = tiling.lhsRun(lhs, op.getRealignLhs());
  RunLoad rhsRun = tiling.rhsRun(rhs, op.getRealignRhs());

  Point origin = threadOrigin(e, tiling) + Point{e[op.getRow()], e[op.getK()]};
  Major major = tiling.isAlongK ? Major::Row : Major::Column;
  GlobalCursor matrix(e, op.getLhs(), major, origin.inLines(major));
  GlobalCursor vectors(e, op.getRhs(), Major::Column,
                       {e[op.getCol()], origin.col});
  if (!op.getMasked()) {
    matrix.assumeInside();
    vectors.assumeInside();
  }
  SmallVector<Coord> lines, columns;
  for (int line = 0; line < tiling.linesPerThread; ++line)
    lines.push_back({line, 0});
  for (int col = 0; col < tiling.vectors; ++col)
    for (int k = 0; k < tiling.depthPerThread(); k += rhsRun.elements)
      columns.push_back({col, k});
  Values lhsWords = startRuns(e, lhsRun, matrix, lines);
  Values rhsWords = startRuns(e, rhsRun, vectors, columns);

  Values factors;
  for (size_t run = 0; run < columns.size(); ++run)
    factors.append(valuesOf(e, op, rhsRun, rhs.type, rhsWords, run));
  Values sums = e.unpack(e[op.getSums()]);
  for (size_t line = 0; line < lines.size(); ++line) {
    for (auto [place, value] :
         llvm::enumerate(valuesOf(e, op, lhsRun, lhs.type, lhsWords, line))) {
      auto [row, k] =
          tiling.isAlongK ? std::pair(line, place) : std::pair(place, line);
      for (int col = 0; col < tiling.vectors; ++col) {
        Value &sum = sums[row * tiling.vectors + col];
        Value factor = factors[size_t(col) * tiling.depthPerThread() + k];
        sum = isInteger(lhs.type) ? e(value) * factor + sum
                                  : e.emit<math::FmaOp>(value, factor, sum);
      }
    }
  }
  e.yield(e.pack(sums));
}

//===----------------------------------------------------------------------===//
// The sums
//===----------------------------------------------------------------------===//

namespace {
/// The neighbouring sums that a thread is left with.
struct WarpSums {
  Values sums;
  /// The first one's index in the tile.
  Val first;
  /// False in a lane that only repeats another.
  Val isOwner;
};
} // namespace

/// Lanes that hold the same rows pair up, again and again. While it can, each
/// of a pair takes half of the sums, which halves the shuffles that remain.
static WarpSums addWithinWarp(Lowering &e, const VectorTiling &tiling,
                              Values sums) {
  Val first = threadOrigin(e, tiling).row * tiling.vectors;
  Val isOwner = e.boolean(true);
  int inLine = std::min(tiling.threadsPerLine, kWarpSize);
  auto [bit, end] =
      tiling.isAlongK ? std::pair(1, inLine) : std::pair(inLine, kWarpSize);
  for (; bit < end; bit *= 2) {
    Val isLower = equal(e.lane() & bit, 0);
    if (sums.size() % 2 != 0) {
      for (Value &sum : sums)
        sum = sum + e.exchange(e(sum), bit);
      isOwner = isOwner & isLower;
      continue;
    }
    size_t half = sums.size() / 2;
    for (size_t i = 0; i < half; ++i)
      sums[i] = select(isLower, sums[i], sums[i + half]) +
                e.exchange(select(isLower, sums[i + half], sums[i]), bit);
    sums.truncate(half);
    first = first + select(isLower, 0, half);
  }
  return {sums, first, isOwner};
}

static void lowerReduce(Lowering &e, ReduceOp op) {
  TileType type = op.getType();
  VectorTiling tiling(e.kernel.decisions.tiling, traitsOf(op.getLhs()));
  Type element = type.getElementType();
  int elements = type.getRows() * type.getCols();
  int bytes = static_cast<int>(element.getIntOrFloatBitWidth()) / 8;
  auto slot = [&](Term part, Val index) {
    return e.offset(e.shared(op.getOffset().value_or(0)),
                    (e.materialize(part) * elements + index) * bytes);
  };

  WarpSums own = addWithinWarp(e, tiling, e.unpack(e[op.getSums()]));
  Val part = tiling.isAlongK
                 ? e.thread() % tiling.threadsPerLine / kWarpSize
                 : e.thread() / std::max(tiling.threadsPerLine, kWarpSize);
  // The last tile's sums may still be being read.
  if (e.kernel.manifest.grid.takesTurns())
    NVVM::Barrier0Op::create(e);
  e.ifThen(own.isOwner, [&] {
    for (auto [i, sum] : llvm::enumerate(own.sums))
      e.storeShared(sum, slot(part, own.first + i));
  });
  NVVM::Barrier0Op::create(e);

  Values totals = e.unpack(e.registers(op.getAcc()));
  for (auto [i, total] : llvm::enumerate(totals))
    for (int from = 0; from < tiling.sumsAcrossWarps(); ++from)
      total =
          total +
          e.loadShared(element, slot(from, min(e.thread() + i * tiling.threads,
                                               elements - 1)));
  e.yield(e.packAs(type, totals));
}

void gemm::storeVectors(Lowering &e, StoreOp op) {
  TileType type = op.getValue().getType();
  Type element = op.getDest().getType().getElementType();
  int bits = static_cast<int>(element.getIntOrFloatBitWidth());
  for (auto [i, sum] : llvm::enumerate(e.unpack(e.registers(op.getValue())))) {
    Val index = e.thread() + i * type.getTiling().threads();
    GlobalCursor cursor(e, op.getDest(), Major::Row,
                        {e[op.getRow()] + index / type.getCols(),
                         e[op.getCol()] + index % type.getCols()});
    cursor.requireThat(index < type.getRows() * type.getCols());
    StGlobalOp::create(e, convertSums(e, e(sum), element).as(e.bitsType(bits)),
                       cursor.address({}), cursor.isInside({}));
  }
}

void gemm::addVectorLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDotDirect, lowerReduce);
}

//===- Vectors.cpp - A matrix-vector product's steps and store ------------===//
//
// A thread's accumulators go by row, then by column. Once they are reduced to a
// tile, its elements in that same order are dealt out to the block's threads.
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

//===----------------------------------------------------------------------===//
// A step
//===----------------------------------------------------------------------===//

namespace {
class Step {
public:
  Step(Lowering &e, DotDirectOp op);
  Values multiply();

private:
  MatrixTraits traitsIn(Value matrix) {
    MatrixTraits traits = traitsOf(matrix);
    if (!op.getMasked())
      traits.extentBits = kMaxAccessBits;
    return traits;
  }
  int lineStep() const { return tiling.rotates ? tiling.lineGroups() : 1; }
  Runs lhsRuns();
  Runs rhsRuns();
  Values start(const Runs &runs, Value matrix, Major major, Point at);
  Values decode(ValueRange words, int count, ElementType from);
  /// For each column of the rhs, its values at the thread's K.
  SmallVector<Values> finishFactors();
  /// Adds to `rows` the products of `column` and some of the lines.
  void accumulate(Values &rows, ArrayRef<Values> lines, ValueRange column,
                  int firstLine = 0, int stride = 1);
  void accumulateRotated(Values &rows, ArrayRef<Values> lines,
                         ValueRange column, int rotation);

  Lowering &e;
  DotDirectOp op;
  MatrixTraits lhs = traitsIn(op.getLhs()), rhs = traitsIn(op.getRhs());
  VectorTiling tiling = {e.kernel.decisions.tiling, lhs, op.getRealignLhs()};
  RunLoad lhsRun = tiling.lhsRun(lhs, op.getRealignLhs());
  RunLoad rhsRun = tiling.rhsRun(rhs, op.getRealignRhs());
  Values lhsPending, rhsPending;
  /// How many of the thread's rows exist, if the loads do not mask the rest.
  Val rowsInside;
};
} // namespace

/// Starts all of the step's loads.
Step::Step(Lowering &e, DotDirectOp op) : e(e), op(op) {
  Major major = tiling.isAlongK ? Major::Row : Major::Column;
  Point inTile = {e.thread() / tiling.threadsPerLine *
                      (tiling.rotates ? 1 : tiling.linesPerThread),
                  e.thread() % tiling.threadsPerLine * tiling.unitElements};
  Point origin = inTile.inLines(major) + Point{e[op.getRow()], e[op.getK()]};

  if (tiling.toleratesLastRows && !op.getMasked()) {
    Val rows = sizeOf(e, op.getLhs(), 0);
    rowsInside = rows - origin.row;
    // At the matrix's end, a narrow load must stop with its line.
    lhsRun.pieceElements =
        tiling.lhsRun(traitsOf(op.getLhs()), /*realigns=*/true).pieceElements;
    origin.row =
        min(origin.row, (rows - 1) / tiling.unitElements * tiling.unitElements);
  }

  auto startLhs = [&] {
    lhsPending = start(lhsRuns(), op.getLhs(), major, origin.inLines(major));
  };
  // At an odd K the rhs ends in narrow loads, which are not to hold up the lhs.
  bool isLhsFirst = tiling.isAlongK && lhsRun.shifts;
  if (isLhsFirst)
    startLhs();
  rhsPending = start(rhsRuns(), op.getRhs(), Major::Column,
                     {e[op.getCol()], origin.col});
  if (!isLhsFirst)
    startLhs();
}

Runs Step::lhsRuns() {
  SmallVector<Coord> lines;
  for (int line = 0; line < tiling.linesPerThread; ++line)
    lines.push_back({line * lineStep(), 0});
  return {e, lhsRun, lines};
}

Runs Step::rhsRuns() {
  SmallVector<Coord> columns;
  for (int col = 0; col < tiling.vectors; ++col)
    for (int k = 0; k < tiling.depthPerThread(); k += rhsRun.elements)
      columns.push_back({col, k * (tiling.isAlongK ? 1 : lineStep())});
  return {e, rhsRun, columns};
}

Values Step::start(const Runs &runs, Value matrix, Major major, Point at) {
  GlobalCursor cursor(e, matrix, major, at);
  cursor.setMasks(op.getMasked());
  return runs.start(cursor);
}

/// The elements of `words`, in the type of the accumulators.
Values Step::decode(ValueRange words, int count, ElementType from) {
  Type element = op.getType().getElementType();
  ElementType to = from == ElementType::F32 && op.getTf32()
                       ? ElementType::TF32
                       : elementTypeOf(element);
  Values wide = widen(e, words, count, from, to);
  Values values = e.unpack(e.pack(wide).as(
      VectorType::get(32 * std::ssize(wide) / bitsOf(to), element)));
  values.truncate(count);
  return values;
}

SmallVector<Values> Step::finishFactors() {
  SmallVector<Values> factors(tiling.vectors);
  SmallVector<Values> runs = rhsRuns().finish(rhsPending);
  for (auto [index, words] : llvm::enumerate(runs))
    factors[index * tiling.vectors / runs.size()].append(
        decode(words, rhsRun.elements, rhs.type));
  return factors;
}

/// Moves each value down by `places`, and the first ones round to the end.
static void rotateDown(Values &values, Val places) {
  for (size_t distance = 1; distance < values.size(); distance *= 2) {
    Values before = values;
    Val moves = (places & distance) > 0;
    for (auto [i, value] : llvm::enumerate(values))
      value = select(moves, before[(i + distance) % before.size()], value);
  }
}

void Step::accumulate(Values &rows, ArrayRef<Values> lines, ValueRange column,
                      int firstLine, int stride) {
  for (size_t line = firstLine; line < lines.size(); line += stride) {
    for (auto [place, value] : llvm::enumerate(lines[line])) {
      auto [row, k] =
          tiling.isAlongK ? std::pair(line, place) : std::pair(place, line);
      rows[row] = isInteger(lhs.type)
                      ? e(value) * column[k] + rows[row]
                      : e.emit<math::FmaOp>(value, column[k], rows[row]);
    }
  }
}

/// The lines are rotated up, so their factors or their accumulators must be
/// too.
void Step::accumulateRotated(Values &rows, ArrayRef<Values> lines,
                             ValueRange column, int rotation) {
  Val places = lhsRuns().shiftOf(lhsPending, rotation) / lhsRun.elementBits;
  if (tiling.isAlongK) {
    Values rotated = column;
    rotateDown(rotated, 0 - places);
    return accumulate(rows, lines, rotated, rotation, tiling.rotations);
  }
  Values added(rows.size(), e.zero(rows[0].getType()));
  accumulate(added, lines, column, rotation, tiling.rotations);
  rotateDown(added, places);
  for (auto [row, sum] : llvm::enumerate(rows))
    sum = rowsInside ? select(rowsInside > row, e(sum) + added[row], sum)
                     : e(sum) + added[row];
}

Values Step::multiply() {
  SmallVector<Values> factors = finishFactors();
  SmallVector<Values> lines = tiling.rotates
                                  ? lhsRuns().finishRotated(lhsPending)
                                  : lhsRuns().finish(lhsPending);
  for (Values &line : lines)
    line = decode(line, lhsRun.elements, lhs.type);

  Values accumulators = e.unpack(e[op.getAccumulators()]);
  for (auto [col, column] : llvm::enumerate(factors)) {
    Values rows;
    for (size_t i = col; i < accumulators.size(); i += tiling.vectors)
      rows.push_back(accumulators[i]);
    if (!tiling.rotates)
      accumulate(rows, lines, column);
    else
      for (int rotation = 0; rotation < tiling.rotations; ++rotation)
        accumulateRotated(rows, lines, column, rotation);
    for (auto [row, sum] : llvm::enumerate(rows))
      accumulators[row * tiling.vectors + col] = sum;
  }
  return accumulators;
}

static void lowerDotDirect(Lowering &e, DotDirectOp op) {
  e.yield(e.pack(Step(e, op).multiply()));
}

//===----------------------------------------------------------------------===//
// The accumulators
//===----------------------------------------------------------------------===//

namespace {
/// The neighbouring accumulators that a thread is left with.
struct WarpSums {
  Values accumulators;
  /// The first one's index among those of all threads.
  Val first;
  /// False in a lane that only repeats another.
  Val isOwner;
};
} // namespace

/// Lanes that hold the same rows pair up, again and again. While it can, each
/// of a pair takes half of the accumulators, which halves the shuffles that
/// remain.
static WarpSums addWithinWarp(Lowering &e, const VectorTiling &tiling,
                              Values accumulators) {
  Val group = tiling.isAlongK ? e.thread() / tiling.threadsPerLine
                              : e.thread() % tiling.threadsPerLine;
  Val first = group * tiling.accumulatorsPerThread();
  Val isOwner = e.boolean(true);
  int inLine = std::min(tiling.threadsPerLine, kWarpSize);
  auto [bit, end] =
      tiling.isAlongK ? std::pair(1, inLine) : std::pair(inLine, kWarpSize);
  for (; bit < end; bit *= 2) {
    Val isLower = equal(e.lane() & bit, 0);
    if (accumulators.size() % 2 != 0) {
      for (Value &sum : accumulators)
        sum = sum + e.exchange(e(sum), bit);
      isOwner = isOwner & isLower;
      continue;
    }
    size_t half = accumulators.size() / 2;
    for (size_t i = 0; i < half; ++i)
      accumulators[i] =
          select(isLower, accumulators[i], accumulators[i + half]) +
          e.exchange(select(isLower, accumulators[i + half], accumulators[i]),
                     bit);
    accumulators.truncate(half);
    first = first + select(isLower, 0, half);
  }
  return {accumulators, first, isOwner};
}

static void lowerSumThreads(Lowering &e, SumThreadsOp op) {
  TileType type = op.getType();
  VectorTiling tiling(e.kernel.decisions.tiling, traitsOf(op.getLhs()),
                      op.getRealignLhs());
  Type element = type.getElementType();
  int elements = type.getRows() * type.getCols();
  int bytes = static_cast<int>(element.getIntOrFloatBitWidth()) / 8;
  auto slot = [&](Term part, Val index) {
    return e.offset(e.shared(op.getOffset().value_or(0)),
                    (e.materialize(part) * elements + index) * bytes);
  };

  WarpSums own = addWithinWarp(e, tiling, e.unpack(e[op.getAccumulators()]));
  Val part = tiling.isAlongK
                 ? e.thread() % tiling.threadsPerLine / kWarpSize
                 : e.thread() / std::max(tiling.threadsPerLine, kWarpSize);
  // The last tile's accumulators may still be being read.
  if (e.kernel.manifest.grid.takesTurns())
    NVVM::Barrier0Op::create(e);
  e.ifThen(own.isOwner, [&] {
    for (auto [i, sum] : llvm::enumerate(own.accumulators))
      e.storeShared(sum, slot(part, own.first + i));
  });
  NVVM::Barrier0Op::create(e);

  Values totals = e.unpack(e.registers(op.getAcc()));
  for (auto [i, total] : llvm::enumerate(totals)) {
    Val index = min(e.thread() + i * tiling.threads, elements - 1);
    if (tiling.rotates && tiling.isAlongK) {
      Val row = index / tiling.vectors;
      index = row % tiling.lineGroups() * tiling.accumulatorsPerThread() +
              row / tiling.lineGroups() * tiling.vectors +
              index % tiling.vectors;
    }
    for (int from = 0; from < tiling.sumsAcrossWarps(); ++from)
      total = total + e.loadShared(element, slot(from, index));
  }
  e.yield(e.packAs(type, totals));
}

void gemm::storeVectors(Lowering &e, StoreOp op) {
  TileType type = op.getValue().getType();
  ElementType element = traitsOf(op.getDest()).type;
  for (auto [i, sum] : llvm::enumerate(e.unpack(e.registers(op.getValue())))) {
    int first = static_cast<int>(i) * type.getTiling().threads();
    if (first >= type.getRows() * type.getCols())
      break;
    Val index = e.thread() + first;
    GlobalCursor cursor(e, op.getDest(), Major::Row,
                        {e[op.getRow()] + index / type.getCols(),
                         e[op.getCol()] + index % type.getCols()});
    cursor.requireThat(index < type.getRows() * type.getCols());
    StGlobalOp::create(
        e, roundResults(e, e(sum), element).as(e.bitsType(bitsOf(element))),
        cursor.address({}), cursor.isInside({}));
  }
}

void gemm::addVectorLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDotDirect, lowerSumThreads);
}

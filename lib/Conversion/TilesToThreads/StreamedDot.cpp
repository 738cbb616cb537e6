//===- StreamedDot.cpp - The K loop of the atom vector_mma ----------------===//
//
// VectorMmaTiling.h says which thread loads what. A quad's rows of each half
// are neighbours, so their scales are too. The loop is unrolled over its
// stages, so that what a step has loaded stays in its registers until its turn.
//
//===----------------------------------------------------------------------===//

#include "Addresses.h"
#include "Codes.h"
#include "Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kQuadLanes = VectorMmaTiling::kQuadLanes,
                     kQuads = VectorMmaTiling::kQuads;
static constexpr int kWordsPerLoad = kMaxAccessBits / 32;

namespace {
class StreamedDot {
public:
  StreamedDot(Lowering &e, DotStreamedOp op);
  /// Gives the accumulators, by row pair and then by column, and then those of
  /// a norm's squares.
  Values runLoop();
  void addWarps(ValueRange accumulators);

private:
  /// The values that one step loads, in this order.
  struct Step {
    ValueRange lhs, scales, zeros, rhs, normWeights;
  };
  Step partsOf(ValueRange loaded);
  Values load(Val k, bool masks);
  Values startStep(Val k);

  /// The K, within a run, of the two elements that a register of the atom gets.
  std::array<int, 2> depthsOfPair(int pair);
  /// Each gives a word for each pair in a run.
  Values lhsPairs(const Step &step, int row, ValueRange scales,
                  ValueRange zeros);
  Values inOrderOfLhs(ValueRange loads);
  Values spread(ValueRange loaded, function_ref<Val(Value, Value)> decode);
  Values multiply(const Step &step, Values accumulators);

  Lowering &e;
  DotStreamedOp op;
  const WarpTiling &block = e.kernel.decisions.tiling;
  ElementType codes = traitsOf(op.getLhs().front()).type, wide = block.atom->b;
  Decoding decoding = {codes, wide, op.getOver_128()};
  VectorMmaTiling tiling = {block, codes};
  int rowsPerHalf = tiling.rowsPerThread / block.halves.m;
  int pairsPerWord = 16 / bitsOf(codes);
  int groupsPerRun =
      Quantization{.groupSize = int(op.getGroupSize())}.groupsIn(tiling.run);
  Val quad = e.lane() / kQuadLanes, laneInQuad = e.lane() % kQuadLanes;
  Val firstRow = e[op.getRow()] + quad * rowsPerHalf;
  /// Where the warp's loads stay inside every matrix, up to some K.
  Val unmaskedEnd;
  /// At the start of K.
  SmallVector<GlobalCursor> lhs, rhs;
};
} // namespace

StreamedDot::StreamedDot(Lowering &e, DotStreamedOp op) : e(e), op(op) {
  Val start = e.index(0), rowsEnd = e[op.getRow()] + kQuads * rowsPerHalf;
  unmaskedEnd = min(e[op.getKEnd()], sizeOf(e, op.getRhs(), 0));
  auto stayInside = [&](ValueRange matrices, int groupSize) {
    for (Value matrix : matrices) {
      Val columns = sizeOf(e, matrix, 1);
      Val end = groupSize
                    ? min(columns, divideUp(unmaskedEnd, groupSize)) * groupSize
                    : select(columns > 0, unmaskedEnd, 0);
      unmaskedEnd =
          select(sizeOf(e, matrix, 0) >= rowsEnd, min(unmaskedEnd, end), 0);
    }
  };
  stayInside(op.getLhs(), 1);
  stayInside(op.getScales(), static_cast<int>(op.getGroupSize()));
  stayInside(op.getZeros(), static_cast<int>(op.getGroupSize()));
  for (Value matrix : op.getLhs())
    lhs.emplace_back(e, matrix, Major::Row, Point{firstRow, start});

  // A column that is not there repeats the last, which needs no mask.
  Val last = sizeOf(e, op.getRhs(), 1) - 1;
  unmaskedEnd = select(last >= 0, unmaskedEnd, 0);
  for (int i = 0; i < tiling.columnsPerThread; ++i) {
    Val column = e[op.getCol()] + (quad + i * kQuads) % block.tile.n;
    rhs.emplace_back(e, op.getRhs(), Major::Column,
                     Point{max(min(column, last), 0), start});
  }
  if (Value weight = op.getNormWeight()) {
    unmaskedEnd = min(unmaskedEnd, sizeOf(e, weight, 0));
    rhs.emplace_back(e, weight, Major::Column, Point{start, start});
  }
}

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

StreamedDot::Step StreamedDot::partsOf(ValueRange loaded) {
  auto take = [&](size_t count) {
    return std::exchange(loaded, loaded.drop_front(count)).take_front(count);
  };
  size_t perMatrix = size_t(rowsPerHalf) * groupsPerRun;
  return {take(tiling.rowsPerThread), take(op.getScales().size() * perMatrix),
          take(op.getZeros().size() * perMatrix),
          take(size_t(tiling.columnsPerThread) * tiling.loadsPerColumn()),
          loaded};
}

/// `k` is where the warp's share of the step starts.
Values StreamedDot::load(Val k, bool masks) {
  k = k + laneInQuad * tiling.run;
  Values loaded;
  auto add = [&](GlobalCursor cursor, Coord step, int bits) {
    cursor.setMasks(masks);
    cursor.requireThat(k < e[op.getKEnd()]);
    loaded.push_back(LdGlobalOp::create(
        e, e.bitsType(bits), cursor.address(step), cursor.isInside(step),
        /*coherent=*/false));
  };
  for (const GlobalCursor &half : lhs)
    for (int row = 0; row < rowsPerHalf; ++row)
      add(half.movedAlongLine(k), {row, 0}, kMaxAccessBits);
  Val group = op.getGroupSize() ? k / op.getGroupSize() : e.index(0);
  for (Value matrix : llvm::concat<Value>(op.getScales(), op.getZeros())) {
    GlobalCursor cursor(e, matrix, Major::Row, {firstRow, group});
    for (int row = 0; row < rowsPerHalf; ++row)
      for (int i = 0; i < groupsPerRun; ++i)
        add(cursor, {row, i}, bitsOf(traitsOf(matrix).type));
  }
  for (const GlobalCursor &column : rhs)
    for (int i = 0; i < tiling.loadsPerColumn(); ++i)
      add(column.movedAlongLine(k), {0, i * kMaxAccessBits / bitsOf(wide)},
          kMaxAccessBits);
  return loaded;
}

/// A masked load must first fill its registers with zeros, which would take a
/// tenth of a step's instructions.
Values StreamedDot::startStep(Val k) {
  SmallVector<Type> types(tiling.rowsPerThread, e.wordsType(kWordsPerLoad));
  for (Value matrix : llvm::concat<Value>(op.getScales(), op.getZeros()))
    types.append(size_t(rowsPerHalf) * groupsPerRun,
                 e.bitsType(bitsOf(traitsOf(matrix).type)));
  types.append(rhs.size() * tiling.loadsPerColumn(),
               e.wordsType(kWordsPerLoad));
  return e.valuesIfElse(
      unmaskedEnd - k >= tiling.depthOfWarp(), types,
      [&] { return load(k, /*masks=*/false); },
      [&] { return load(k, /*masks=*/true); });
}

//===----------------------------------------------------------------------===//
// Multiplying
//===----------------------------------------------------------------------===//

/// They are those that lie at the same bit of a word's two halves.
std::array<int, 2> StreamedDot::depthsOfPair(int pair) {
  if (op.getInterleaved())
    return {2 * pair, 2 * pair + 1};
  int low = pair / pairsPerWord * 2 * pairsPerWord + pair % pairsPerWord;
  return {low, low + pairsPerWord};
}

/// Gives each element that was `loaded` in both halves of a pair.
Values StreamedDot::spread(ValueRange loaded,
                           function_ref<Val(Value, Value)> decode) {
  Values pairs;
  for (size_t i = 0; i < loaded.size(); i += 2)
    for (Value element :
         e.unpack(decode(e(loaded[i]).i32(), e(loaded[i + 1]).i32())))
      pairs.push_back(e.pack({element, element}));
  return pairs;
}

Values StreamedDot::lhsPairs(const Step &step, int row, ValueRange scales,
                             ValueRange zeros) {
  Values words = e.unpack(step.lhs[row]), pairs;
  if (codes == wide)
    return words;
  for (int pair = 0; pair < tiling.run / 2; ++pair) {
    int k = depthsOfPair(pair)[0];
    int bit =
        (op.getInterleaved() ? interleavedPlace(k, codes) : k) * bitsOf(codes);
    int group = row * groupsPerRun + k * groupsPerRun / tiling.run;
    Val weights = dequantize(e, {e(words[bit / 32]), bit % 32}, decoding,
                             zeros.empty() ? Value() : zeros[group],
                             scales.empty() ? Value() : scales[group]);
    pairs.push_back(weights.as(e.getI32Type()));
  }
  return pairs;
}

Values StreamedDot::inOrderOfLhs(ValueRange loads) {
  Values words = e.unpack(loads), pairs;
  for (int pair = 0; pair < tiling.run / 2; ++pair) {
    auto [low, high] = depthsOfPair(pair);
    int bytes = (low % 2 ? 0x32 : 0x10) | (high % 2 ? 0x7600 : 0x5400);
    pairs.push_back(high == low + 1 ? words[low / 2]
                                    : NVVM::PermuteOp::create(
                                          e, e.getI32Type(), words[low / 2],
                                          words[high / 2], e.i32(bytes),
                                          NVVM::PermuteMode::DEFAULT));
  }
  return pairs;
}

Values StreamedDot::multiply(const Step &step, Values accumulators) {
  auto atom = AtomAttr::get(e.getContext(),
                            findAtom("m16n8k16", wide, wide, ElementType::F32));
  auto mma = [&](ValueRange upper, ValueRange lower, ValueRange column, int i,
                 Value &sum) {
    sum = MmaSyncOp::create(
        e, atom, e.pack({upper[i], lower[i], upper[i + 1], lower[i + 1]}),
        e.pack({column[i], column[i + 1]}), sum);
  };
  int pairs = tiling.run / 2, each = tiling.loadsPerColumn();

  SmallVector<Values> columns;
  for (int i = 0; i < tiling.columnsPerThread; ++i) {
    Values &column =
        columns.emplace_back(inOrderOfLhs(step.rhs.slice(i * each, each)));
    if (step.normWeights.empty())
      continue;
    // The squares' sums are the diagonal of the rhs's product with itself.
    for (int pair = 0; pair < pairs; pair += 2)
      mma(column, column, column, pair,
          accumulators[accumulators.size() - tiling.columnsPerThread + i]);
    auto floats = VectorType::get(2, toMlirType(e.getContext(), wide));
    for (auto [word, weight] :
         llvm::zip(column, inOrderOfLhs(step.normWeights)))
      word = e.emit<arith::MulFOp>(e(word).as(floats), e(weight).as(floats))
                 .as(e.getI32Type());
  }

  Values scales = spread(step.scales, [&](Value low, Value high) {
    return decodeScales(e, low, high, traitsOf(op.getScales().front()).type,
                        decoding);
  });
  Values zeros = spread(step.zeros, [&](Value low, Value high) {
    return decodeBiased(e, pairUp(e, low, high), codes, wide);
  });
  SmallVector<Values> rows;
  for (int row = 0; row < tiling.rowsPerThread; ++row)
    rows.push_back(lhsPairs(step, row, scales, zeros));
  for (int pair = 0; pair < pairs; pair += 2)
    for (int row = 0; row < tiling.rowsPerThread; row += 2)
      for (auto [i, column] : llvm::enumerate(columns))
        mma(rows[row], rows[row + 1], column, pair,
            accumulators[row / 2 * columns.size() + i]);
  return accumulators;
}

Values StreamedDot::runLoop() {
  int stages = e.kernel.decisions.plan.getStages();
  int64_t depth = block.tile.k;
  // The shuffle tells ptxas that the branches are uniform.
  Val first = e[op.getKBegin()] +
              e.fromFirstLane(e.warp().i32()).index() * tiling.depthOfWarp();
  Val end = e[op.getKEnd()];
  size_t count = size_t(tiling.columnsPerThread) *
                 (tiling.rowsPerThread / 2 + bool(op.getNormWeight()));
  Values inits(count, e.zero(VectorType::get(4, e.getF32Type())));
  for (int stage = 0; stage < stages; ++stage)
    inits.append(startStep(first + stage * depth));
  size_t each = (inits.size() - count) / stages;

  auto round = [&](Val k, ValueRange carried) {
    Values accumulators = carried.take_front(count), next;
    for (int stage = 0; stage < stages; ++stage) {
      Val own = k + stage * depth;
      ValueRange loaded = carried.slice(count + stage * each, each);
      accumulators = e.valuesIf(
          own < end, [&] { return multiply(partsOf(loaded), accumulators); },
          accumulators);
      Val later = own + stages * depth;
      next.append(
          e.valuesIf(later < end, [&] { return startStep(later); }, loaded));
    }
    accumulators.append(next);
    return accumulators;
  };
  Values last = e.rolledLoop(first, end, stages * depth, inits, round);
  last.truncate(count);
  return last;
}

//===----------------------------------------------------------------------===//
// The sums
//===----------------------------------------------------------------------===//

/// Each warp has a tile in shared memory, with the squares as its last row.
void StreamedDot::addWarps(ValueRange accumulators) {
  auto rows = static_cast<int>(block.tile.m),
       cols = static_cast<int>(block.tile.n);
  int perWarp = (rows + 1) * cols, perHalf = rows * cols / block.halves.m;
  auto slot = [&](Val index) {
    return e.offset(e.shared(op.getOffset().value_or(0)), index * 4);
  };
  Val own = e.warp() * perWarp;
  // The last tile's sums may still be being read.
  if (e.kernel.manifest.grid.takesTurns())
    NVVM::Barrier0Op::create(e);
  for (int i = 0; i < tiling.columnsPerThread; ++i) {
    Val col = i * kQuads + 2 * laneInQuad;
    e.ifThen(col < cols, [&] {
      for (int row = 0; row < tiling.rowsPerThread; ++row) {
        Values sums =
            e.unpack(accumulators[row / 2 * tiling.columnsPerThread + i]);
        Val first = own + row / rowsPerHalf * perHalf +
                    (quad * rowsPerHalf + row % rowsPerHalf) * cols + col;
        e.storeShared(
            e.pack(ArrayRef(sums).slice(row % 2 * 2, std::min(cols, 2))),
            slot(first));
      }
    });
    if (!op.getSquares())
      continue;
    Values squares =
        e.unpack(accumulators.take_back(tiling.columnsPerThread)[i]);
    Val diagonal = i * kQuads + quad;
    e.ifThen(equal(laneInQuad, quad / 2) & (diagonal < cols), [&] {
      e.storeShared(select(equal(quad % 2, 0), squares[0], squares[1]),
                    slot(own + rows * cols + diagonal));
    });
  }
  NVVM::Barrier0Op::create(e);

  auto addUp = [&](Value total, Val index) {
    for (int warp = 0; warp < block.warps.size(); ++warp)
      total =
          total + e.loadShared(e.getF32Type(), slot(index + warp * perWarp));
    return total;
  };
  Values totals = e.unpack(e.registers(op.getAcc()));
  size_t each = totals.size() / block.halves.m;
  for (auto [i, total] : llvm::enumerate(totals))
    total =
        addUp(total, min(e.thread() + i % each * block.threads(), perHalf - 1) +
                         i / each * perHalf);
  e.yield(e.packAs(op.getAcc().getType(), totals));
  if (TypedValue<TileType> squares = op.getSquares()) {
    Value total =
        addUp(e.zero(e.getF32Type()), e.thread() % cols + rows * cols);
    e.yield(e.pack(
        Values(squares.getType().getTiling().accumulatorsPerThread(), total)));
  }
}

static void lowerDotStreamed(Lowering &e, DotStreamedOp op) {
  StreamedDot dot(e, op);
  dot.addWarps(dot.runLoop());
}

void gemm::addStreamedDotLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDotStreamed);
}

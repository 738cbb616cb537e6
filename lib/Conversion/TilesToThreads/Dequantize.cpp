//===- Dequantize.cpp - From packed codes to a tile in registers ----------===//
//
// A thread works on its elements two at a time. All loads stand in the op's
// place, and all arithmetic where the result is first used, so that a main loop
// can put other work between them.
//
//===----------------------------------------------------------------------===//

#include "Addresses.h"
#include "Codes.h"
#include "Lowering.h"

#include <set>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
class Dequantizer {
public:
  Dequantizer(Lowering &e, DequantizeOp op);
  Values run();

private:
  /// Where each of the thread's elements lies in the codes' lines.
  Coord inLines(size_t element) const {
    return layout.inLines(places[element]);
  }
  bool holdsNeighbours() const;
  bool holdsMatrices();
  Val loadElement(SharedCursor &cursor, Coord step, ElementType type);

  /// Each gives the thread's codes, from the fastest way to the most general.
  SmallVector<Pair> loadInterleaved();
  SmallVector<Pair> loadNeighbours();
  SmallVector<Pair> loadApart();

  /// For each pair of codes, its elements of `parameter` as `decode` gives
  /// them.
  Values spread(TypedValue<SharedType> parameter,
                function_ref<Val(Value, Value)> decode);
  Values scales();
  Values zeros();

  Lowering &e;
  ThreadEmitter loads;
  DequantizeOp op;
  SharedLayout layout = op.getCodes().getType().getSharedLayout();
  RegisterLayout held = op.getType().getRegisterLayout();
  ElementType wide = elementTypeOf(op.getType().getElementType());
  Decoding decoding = {layout.type, wide, op.getOver_128()};
  Point origin = loads.threadOrigin(held);
  /// Among the codes, for thread 0. The last stands twice if the count is odd.
  SmallVector<Coord> places;
};
} // namespace

Dequantizer::Dequantizer(Lowering &e, DequantizeOp op)
    : e(e), loads(e.kernel, e.getLoc(), e), op(op) {
  for (Coord place : placesOf(op.getType()))
    places.push_back(op.getFirstCode() + place);
  if (places.size() % 2)
    places.push_back(Coord(places.back()));

  for (Operation *next = op; next; next = next->getNextNode()) {
    if (llvm::any_of(op->getUsers(),
                     [&](Operation *user) { return next->isAncestor(user); })) {
      e.setInsertionPoint(next);
      break;
    }
  }
}

/// Whether each pair lies side by side in a line, from an even place on.
bool Dequantizer::holdsNeighbours() const {
  for (size_t i = 0; i < places.size(); i += 2)
    if (inLines(i).col % 2 || inLines(i + 1) != inLines(i) + Coord{0, 1})
      return false;
  return llvm::all_of(held.threads.modes(), [&](const Mode &mode) {
    return layout.inLines(mode.step).col % 2 == 0;
  });
}

/// Whether each warp holds whole 8x8 blocks as an atom's operand does, with the
/// interleaved dimension for K.
bool Dequantizer::holdsMatrices() {
  if (op.getInterleaved() != (layout.major == Major::Row) || !holdsNeighbours())
    return false;
  for (int thread : llvm::seq(held.threads.size())) {
    int lane = thread % kWarpSize;
    Coord ofWarp = layout.inLines(held.threads.at(thread - lane));
    if (layout.inLines(held.threads.at(thread)) !=
        Coord{ofWarp.row + lane / 4, lane % 4 * 2})
      return false;
  }
  return llvm::all_of(
      places, [&](Coord place) { return layout.inLines(place).col % 8 < 2; });
}

/// The element, or the byte that holds it, in the low bits of a word.
Val Dequantizer::loadElement(SharedCursor &cursor, Coord step,
                             ElementType type) {
  return e(loads.loadShared(loads.bitsType(std::max(bitsOf(type), 8)),
                            cursor.address(step)))
      .i32();
}

SmallVector<Pair> Dequantizer::loadInterleaved() {
  int chunk = codesPerChunk(layout.type);
  auto cornerOf = [&](size_t element) {
    return Coord{inLines(element).row, inLines(element).col / chunk * chunk};
  };
  std::set<int> allLines, starts;
  for (size_t i : llvm::seq(places.size())) {
    allLines.insert(cornerOf(i).row);
    starts.insert(cornerOf(i).col);
  }
  Point warpOrigin = {origin.inLines(layout.major).row - loads.lane() / 4,
                      loads.index(0)};
  std::map<Coord, Value> words;
  SmallVector<int> lines(allLines.begin(), allLines.end());
  for (size_t first = 0; first < lines.size(); first += 2) {
    SmallVector<Coord> corners;
    for (int start : starts)
      for (int line : ArrayRef(lines).drop_front(first).take_front(2))
        corners.push_back({line, start});
    for (auto [corner, word] : llvm::zip(
             corners, loadMatrices(loads, e[op.getCodes()], layout, warpOrigin,
                                   corners, /*transposes=*/false)))
      words[corner] = word;
  }
  SmallVector<Pair> pairs;
  for (size_t i = 0; i < places.size(); i += 2)
    pairs.push_back({e(words.at(cornerOf(i))),
                     interleavedPlace(inLines(i).col % chunk, layout.type) *
                         bitsOf(layout.type)});
  return pairs;
}

SmallVector<Pair> Dequantizer::loadNeighbours() {
  SharedCursor cursor(loads, e[op.getCodes()], layout,
                      origin.inLines(layout.major));
  int bits = bitsOf(layout.type);
  auto load = [&](size_t first) {
    return e(loads.loadShared(loads.bitsType(2 * bits),
                              cursor.address(inLines(first))));
  };
  SmallVector<Pair> pairs;
  if (bits == 4) {
    // This puts each code at the top of its half, where a float's sign goes.
    int shift = isInteger(layout.type) ? 0 : 12;
    for (size_t i = 0; i < places.size(); i += 2)
      pairs.push_back({load(i).i32() * (0x1001 << shift), shift});
    return pairs;
  }
  // One prmt interleaves two pairs.
  for (size_t i = 0; i < places.size(); i += 4) {
    Val first = load(i).i32(),
        second = i + 2 < places.size() ? load(i + 2).i32() : first;
    Val word =
        e.emit<NVVM::PermuteOp>(e.getI32Type(), first, second, e.i32(0x5140),
                                NVVM::PermuteMode::DEFAULT);
    pairs.append({{word, 0}, {word, bits}});
  }
  pairs.truncate(places.size() / 2);
  return pairs;
}

SmallVector<Pair> Dequantizer::loadApart() {
  std::optional<int> dim = op.getInterleaved();
  SharedCursor common(loads, e[op.getCodes()], layout,
                      origin.inLines(layout.major));
  auto load = [&](Coord place) {
    Point at = origin + place;
    if (dim)
      (*dim ? at.col : at.row) = interleavedPlace(at[*dim], layout.type);
    at = at.inLines(layout.major);
    SharedCursor own(loads, e[op.getCodes()], layout, at);
    Val byte = dim ? loadElement(own, {}, layout.type)
                   : loadElement(common, layout.inLines(place), layout.type);
    return bitsOf(layout.type) < 8 ? byte >> (at.col % 2 * 4).i32() : byte;
  };
  SmallVector<Pair> pairs;
  for (size_t i = 0; i < places.size(); i += 2) {
    Val low = load(places[i]);
    pairs.push_back(pairUp(e, low, load(places[i + 1])));
  }
  return pairs;
}

Values Dequantizer::spread(TypedValue<SharedType> parameter,
                           function_ref<Val(Value, Value)> decode) {
  SharedLayout own = parameter.getType().getSharedLayout();
  Coord block = op.getBlockOf(parameter), reach;
  for (const Mode &mode : held.threads.modes())
    reach = reach + mode.step * (mode.size - 1);
  // Elements that are in the same block for every thread share its load.
  auto isFixed = [&](Coord place, int dim) {
    return place[dim] % block[dim] + reach[dim] < block[dim];
  };
  auto firstOf = [&](Coord place) {
    return place - Coord{isFixed(place, 0) * (place.row % block.row),
                         isFixed(place, 1) * (place.col % block.col)};
  };

  std::map<Coord, SharedCursor> cursors;
  std::map<Coord, size_t> indices;
  Values loaded;
  for (Coord first : llvm::map_range(places, firstOf)) {
    if (!indices.emplace(first, loaded.size()).second)
      continue;
    Coord rest = {first.row % block.row, first.col % block.col};
    Point at = {(origin.row + rest.row) / block.row,
                (origin.col + rest.col) / block.col};
    SharedCursor &cursor =
        cursors
            .try_emplace(rest, loads, e[parameter], own, at.inLines(own.major))
            .first->second;
    loaded.push_back(loadElement(
        cursor, own.inLines({first.row / block.row, first.col / block.col}),
        own.type));
  }

  Values decoded, pairs;
  for (size_t i = 0; i < loaded.size(); i += 2)
    decoded.append(e.unpack(
        decode(loaded[i], loaded[std::min(i + 1, loaded.size() - 1)])));
  std::map<std::pair<size_t, size_t>, Value> known;
  for (size_t i = 0; i < places.size(); i += 2) {
    size_t low = indices.at(firstOf(places[i])),
           high = indices.at(firstOf(places[i + 1]));
    Value &pair = known[{low, high}];
    if (!pair)
      pair = e.pack({decoded[low], decoded[high]});
    pairs.push_back(pair);
  }
  return pairs;
}

Values Dequantizer::scales() {
  ElementType type = elementTypeOf(op.getScale().getType().getElementType());
  return spread(op.getScale(), [&](Value low, Value high) {
    return decodeScales(e, low, high, type, decoding);
  });
}

/// They have the bias that the codes get.
Values Dequantizer::zeros() {
  return spread(op.getZero(), [&](Value low, Value high) {
    return decodeBiased(e, pairUp(e, low, high), layout.type, wide);
  });
}

Values Dequantizer::run() {
  SmallVector<Pair> codes = holdsMatrices() ? loadInterleaved()
                            : holdsNeighbours() && !op.getInterleaved()
                                ? loadNeighbours()
                                : loadApart();
  Values subtracted = op.getZero() ? zeros() : Values(codes.size());
  Values factors = op.getScale() ? scales() : Values(codes.size());
  Values elements;
  for (auto [pair, zero, scale] : llvm::zip(codes, subtracted, factors))
    elements.append(e.unpack(dequantize(e, pair, decoding, zero, scale)));
  elements.truncate(held.values.size());
  return e.packAs(op.getType(), elements);
}

static void lowerDequantize(Lowering &e, DequantizeOp op) {
  e.yield(Dequantizer(e, op).run());
}

void gemm::addDequantizeLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDequantize);
}

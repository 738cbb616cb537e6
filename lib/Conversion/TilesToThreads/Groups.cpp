//===- Groups.cpp - Finding a tile among ragged groups --------------------===//
//
// Only the GPU knows the groups' sizes. So one warp of each block first walks
// them all, and notes in a directory where every few of them start. A search
// bisects the directory, and walks on from there.
//
//===----------------------------------------------------------------------===//

#include "Addresses.h"
#include "Lowering.h"
#include "tilegemm/Dialect/Utils/TileCounts.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kEntriesPerLane = kDirectoryEntries / kWarpSize;

namespace {
/// What comes before a group. As Values, it is in this order.
struct Place {
  Val tiles, steps, start, group;

  Place(Val tiles, Val steps, Val start, Val group)
      : tiles(tiles), steps(steps), start(start), group(group) {}
  Place(Emitter &e, ValueRange values)
      : Place(e(values[0]), e(values[1]), e(values[2]), e(values[3])) {}
  Values values() const { return {tiles, steps, start, group}; }
};

class Directory {
public:
  explicit Directory(Lowering &e);
  void write();
  Val entry(Term index, int field);
  Place find(Val wanted, bool byStep);
  /// The M, N and K of the group at `place`.
  std::array<Val, 3> sizesAt(const Place &place);
  /// What `group` takes of each stack.
  Val layerOf(Val group);

private:
  Val extent(int index, Val group);
  Val offsetOf(Val group);
  Val endOf(const Place &place);
  Val isMultiplied(Val group);
  Place after(const Place &place);
  Val address(Term index);

  Lowering &e;
  const Manifest &manifest = e.kernel.manifest;
  Grouping grouping = manifest.grid.grouping;
  /// Which of M, N and K offsets cut.
  int cut = llvm::to_underlying(grouping) - llvm::to_underlying(Grouping::M);
  /// Either may be null.
  Value counts = e.kernel.op.getArgumentFor(Part::Counts),
        layers = e.kernel.op.getArgumentFor(Part::Layers);
  Val groups, groupsPerEntry;
  /// With counts, the lines from one group's start to the next one's.
  Val share;
};
} // namespace

Directory::Directory(Lowering &e) : e(e), groups(groupCount(e)) {
  groupsPerEntry = divideUp(groups + hasLeftOvers(grouping), kDirectoryEntries);
  if (counts)
    share = extent(cut, e.index(0)) / max(groups, 1);
}

Val Directory::address(Term index) {
  return e.offset(
      e.shared(manifest.sharedBytes - kBarrierBytes - kDirectoryBytes),
      e.materialize(index) * kDirectoryEntryBytes);
}

Val Directory::entry(Term index, int field) {
  return e.loadShared(e.getI32Type(), e.offset(address(index), 4 * field))
      .index();
}

Val Directory::extent(int index, Val group) {
  const Extent &bound = manifest.extents[index];
  if (bound.constant != kDynamic)
    return e.index(bound.constant);
  return paramOfGroup(e, {ParamKind::Size, bound.argument, bound.dim},
                      min(group, groups - 1))
      .index();
}

/// Zero past the last one.
Val Directory::offsetOf(Val group) {
  Val offset = loadIndex(e, e.kernel.op.getArgumentFor(Part::Offsets), group);
  return min(offset.index(), extent(cut, group));
}

/// It may lie before the group's start.
Val Directory::endOf(const Place &place) {
  if (!counts)
    return offsetOf(place.group);
  return place.start +
         min(max(loadIndex(e, counts, place.group), 0).index(), share);
}

Val Directory::layerOf(Val group) {
  return layers ? loadIndex(e, layers, group).index() : group;
}

/// Only for groups of lines of the result. Any others are empty past the last.
Val Directory::isMultiplied(Val group) {
  if (!hasLeftOvers(grouping) || e.kernel.fillsLeftOvers())
    return e.boolean(true);
  if (!layers)
    return group < groups;
  Val layer = loadIndex(e, layers, group);
  return (group < groups) & (layer >= 0) &
         (layer <
          sizeOf(e, e.kernel.op.getArgumentFor(Part::B), kGroupDim).i32());
}

std::array<Val, 3> Directory::sizesAt(const Place &place) {
  std::array<Val, 3> sizes;
  for (int index : {0, 1, 2})
    sizes[index] = extent(index, place.group);
  Val exists = place.group < groups;
  if (hasOffsets(grouping))
    sizes[cut] = max(select(exists, endOf(place), sizes[cut]), place.start) -
                 place.start;
  if (hasLeftOvers(grouping))
    sizes[2] = select(exists, sizes[2], 0);
  else
    sizes[0] = select(exists, sizes[0], 0);
  return sizes;
}

Place Directory::after(const Place &place) {
  std::array<Val, 3> sizes = sizesAt(place);
  TileCounts own(manifest.grid, sizes[0], sizes[1], sizes[2]);
  return {place.tiles + select(isMultiplied(place.group), own.tiles(), 0),
          variesK(grouping) ? place.steps + own.tiles() * own.steps
                            : place.steps,
          hasOffsets(grouping) ? place.start + (counts ? share : sizes[cut])
                               : place.start,
          place.group + 1};
}

/// What `combine` makes of the values of the lanes before this one, and of all.
static std::pair<Val, Val> scanWarp(Lowering &e, Val value,
                                    Val (*combine)(Term, Term)) {
  Val before = e.i32(0), all = value.i32();
  for (int bit = 1; bit < kWarpSize; bit *= 2) {
    Val other = e.exchange(all, bit);
    before = select((e.lane() & bit) > 0, combine(before, other), before);
    all = combine(all, other);
  }
  return {before.index(), all.index()};
}

void Directory::write() {
  Val zero = e.index(0), count = groupsPerEntry * kEntriesPerLane;
  Place place = {zero, zero, zero, e.lane() * count};
  if (counts) {
    place.start = min(place.group, groups) * share;
  } else if (hasOffsets(grouping)) {
    // A group starts at the highest offset before it, so none overlap.
    Values highest = e.forLoop(
        0, count, kEntriesPerLane, zero, [&](Val i, ValueRange carried) {
          Val most = e(carried.front());
          for (int next = 0; next < kEntriesPerLane; ++next)
            most = max(most, offsetOf(place.group + i + next));
          return Values{most};
        });
    place.start = select(place.group > groups, extent(cut, zero),
                         scanWarp(e, e(highest.front()), max).first);
  }

  SmallVector<Place> entries;
  for (int i = 0; i < kEntriesPerLane; ++i) {
    entries.push_back(place);
    place = {e, e.rolledLoop(0, groupsPerEntry, 1, place.values(),
                             [&](Val, ValueRange carried) {
                               return after({e, carried}).values();
                             })};
  }
  auto [tilesBefore, tiles] = scanWarp(e, place.tiles, operator+);
  auto [stepsBefore, steps] = variesK(grouping)
                                  ? scanWarp(e, place.steps, operator+)
                                  : std::pair(zero, zero);
  auto store = [&](Term index, const Place &entry) {
    Values words = entry.values();
    for (Value &word : words)
      word = e(word).i32();
    e.storeShared(e.pack(words), address(index));
  };
  for (auto [i, own] : llvm::enumerate(entries))
    store(e.lane() * kEntriesPerLane + i,
          {own.tiles + tilesBefore, own.steps + stepsBefore, own.start,
           own.group});
  e.ifThen(equal(e.lane(), 0),
           [&] { store(kDirectoryEntries, {tiles, steps, zero, zero}); });
}

Place Directory::find(Val wanted, bool byStep) {
  Val index = e.index(0);
  for (int half = kDirectoryEntries / 2; half > 0; half /= 2)
    index = select(wanted >= entry(index + half, byStep), index + half, index);
  Values start = e.unpack(e.loadShared(e.wordsType(4), address(index)));
  for (Value &word : start)
    word = e(word).index();
  auto walkOn = [&](Val, ValueRange here) {
    Values next = after({e, here}).values();
    Val moves = wanted >= next[byStep];
    for (auto [value, old] : llvm::zip(next, here))
      value = select(moves, value, old);
    return next;
  };
  return {e, e.rolledLoop(1, groupsPerEntry, 1, start, walkOn)};
}

/// The first layers and row indices are read only once the offsets have come,
/// and each would be another trip to memory.
static void prefetchIndices(Lowering &e) {
  for (Part part : {Part::Layers, Part::ARows}) {
    Value indices = e.kernel.op.getArgumentFor(part);
    if (!indices)
      continue;
    GlobalCursor cursor(e, indices, Major::Row, {e.index(0), e.lane() * 8});
    e.ifThen(cursor.isInside({}),
             [&] { PrefetchGlobalOp::create(e, cursor.address({})); });
  }
}

static void lowerTallyGroups(Lowering &e, TallyGroupsOp) {
  Directory directory(e);
  e.ifThen(equal(e.warp(), 0), [&] {
    prefetchIndices(e);
    directory.write();
  });
  NVVM::Barrier0Op::create(e);
  // The shuffle tells ptxas that the work loop's bounds are uniform.
  for (int field : {0, 1})
    e.yield(e.fromFirstLane(directory.entry(kDirectoryEntries, field).i32())
                .index());
}

static void lowerFindGroup(Lowering &e, FindGroupOp op) {
  Directory directory(e);
  Place place = directory.find(e[op.getPlace()], op.getByStep());
  for (Val value :
       {directory.layerOf(place.group), place.tiles, place.steps, place.start})
    e.yield(value);
  for (Val size : directory.sizesAt(place))
    e.yield(size);
}

void gemm::addGroupLowerings(Lowerings &lowerings) {
  lowerings.add(lowerTallyGroups, lowerFindGroup);
}

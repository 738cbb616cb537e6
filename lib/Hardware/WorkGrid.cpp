//===- WorkGrid.cpp - How a problem's tiles are shared among blocks -------===//

#include "tilegemm/Hardware/WorkGrid.h"

#include "tilegemm/Support/Math.h"
#include "tilegemm/Support/Text.h"

#include <algorithm>
#include <array>
#include <cmath>

using namespace tilegemm;

/// Leaves room to step past the last index without overflow.
static constexpr int64_t kMaxWorkIndex = int64_t{1} << 30;

std::ostream &tilegemm::operator<<(std::ostream &out, const Shape &shape) {
  auto spell = [](int64_t size) {
    return size == kDynamic ? "?" : std::to_string(size);
  };
  return out << spell(shape.m) + "x" + spell(shape.n) + "x" + spell(shape.k);
}

std::string_view tilegemm::nameOf(Schedule schedule) {
  return kScheduleNames[static_cast<size_t>(schedule)];
}

Result<Schedule> tilegemm::parseSchedule(std::string_view name) {
  std::string wanted = normalizeName(name);
  std::ranges::replace(wanted, '-', '_');
  const auto *found = std::ranges::find(kScheduleNames, wanted);
  if (found == kScheduleNames.end())
    return makeError("unknown schedule '", name, "'; the schedules are ",
                     commaSeparated(kScheduleNames, std::identity()));
  return static_cast<Schedule>(found - kScheduleNames.begin());
}

int WorkGrid::bandRows() const {
  auto area = static_cast<double>(residentBlocks * tile.m * tile.n);
  double rows = std::sqrt(area) / static_cast<double>(tile.m * clusterM);
  // The nearest power of two, which makes the kernel's division a shift.
  return 1 << std::lround(std::log2(std::max(rows, 1.0)));
}

Work WorkGrid::workOf(const Shape &problem, int64_t groups) const {
  // Each offset may add a part of a tile, or of a step.
  auto count = [&](int64_t size, int64_t unit, Grouping cutBy) {
    return double(
        std::min(ceilDiv(size, unit) + (grouping == cutBy ? groups : 0), size));
  };
  double tiles = count(problem.m, tile.m * clusterM, Grouping::M) *
                 count(problem.n, tile.n * clusterN, Grouping::N);
  double steps = std::max(double(ceilDiv(problem.k, tile.k)), 1.0);
  if (hasLeftOvers(grouping))
    return {tiles, tiles * steps};
  auto copies = double(groups);
  return {tiles * copies,
          tiles * (grouping == Grouping::K ? steps + copies : steps * copies)};
}

Result<GridSize> tilegemm::sizeGrid(const WorkGrid &grid, const Work &work) {
  int64_t sharing = int64_t{grid.clusterM} * grid.clusterN;
  int64_t resident = std::max<int64_t>(grid.residentBlocks / sharing, 1);
  auto tooLarge = [&](std::string_view what, std::string_view fix) {
    return makeError("in tiles of ", grid.tile, " the problem has too many ",
                     what, "; use ", fix);
  };
  if (work.tiles * double(grid.splitK * sharing) > kMaxWorkIndex)
    return tooLarge("tiles", "a larger tile or a smaller problem");
  auto tiles = static_cast<int64_t>(work.tiles);
  if (tiles == 0)
    return GridSize();

  GridSize size;
  int64_t splitTiles = 0, partials = 0;
  switch (grid.schedule) {
  case Schedule::DataParallel:
  case Schedule::ClusterSplitK:
    size.blocks = tiles * grid.clusterSize();
    break;
  case Schedule::Persistent:
  case Schedule::PingPong:
    size.blocks = std::min(tiles, resident) * sharing;
    break;
  case Schedule::SplitK:
    splitTiles = tiles;
    partials = tiles * grid.splitK;
    size.blocks = std::min(partials, resident);
    break;
  case Schedule::StreamK:
    // At most one split tile starts in each block, and another ends in it.
    splitTiles = resident;
    partials = 2 * resident;
    size.blocks = resident;
    if (work.steps * (variesK(grid.grouping)
                          ? 1
                          : std::min(double(resident) / work.tiles, 1.0)) >
        kMaxWorkIndex)
      return tooLarge("K steps for stream-K", "schedule=persistent");
    break;
  }
  size.partialBytes = partials * grid.partialBytes;
  size.counters = splitTiles * grid.countersPerTile;
  if (size.counters > kMaxCounters)
    return tooLarge("tiles to split", "split_k=1");
  return size;
}

//===- WorkGrid.cpp - How a problem's tiles are shared among blocks -------===//

#include "tilegemm/Hardware/WorkGrid.h"

#include "tilegemm/Support/Math.h"
#include "tilegemm/Support/Text.h"

#include <algorithm>
#include <array>
#include <cmath>

using namespace tilegemm;

/// In the order of Schedule.
static constexpr std::array<std::string_view, 5> kScheduleNames = {
    "data_parallel", "persistent", "split_k", "cluster_split_k", "stream_k"};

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

int64_t WorkGrid::clusterTiles(const Shape &problem) const {
  return ceilDiv(problem.m, tile.m * clusterM) *
         ceilDiv(problem.n, tile.n * clusterN);
}

int WorkGrid::bandRows() const {
  double area = static_cast<double>(residentBlocks * tile.m * tile.n) / splitK;
  double rows = std::sqrt(area) / static_cast<double>(tile.m * clusterM);
  // The nearest power of two, which makes the kernel's division a shift.
  return 1 << std::lround(std::log2(std::max(rows, 1.0)));
}

Result<GridSize> tilegemm::sizeGrid(const WorkGrid &grid,
                                    const Shape &problem) {
  int64_t tiles = grid.clusterTiles(problem);
  int64_t steps = ceilDiv(problem.k, grid.tile.k);
  int64_t sharing = int64_t{grid.clusterM} * grid.clusterN;
  int64_t resident = std::max<int64_t>(grid.residentBlocks / sharing, 1);
  auto tooLarge = [&](std::string_view what, std::string_view fix) {
    return makeError(problem, " in tiles of ", grid.tile, " has too many ",
                     what, "; use ", fix);
  };
  if (tiles > kMaxWorkIndex / (grid.splitK * sharing))
    return tooLarge("tiles", "a larger tile or a smaller problem");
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
    size.blocks = std::min(tiles, resident) * sharing;
    break;
  case Schedule::SplitK:
    splitTiles = tiles;
    partials = tiles * grid.splitK;
    size.blocks = std::min(partials, resident);
    break;
  case Schedule::StreamK:
    splitTiles = tiles % resident;
    partials = splitTiles + resident;
    size.blocks = resident;
    if (splitTiles * steps > kMaxWorkIndex)
      return tooLarge("K steps for stream-K", "schedule=persistent");
    break;
  }
  size.partialBytes = partials * grid.partialBytes;
  size.counters = splitTiles * grid.countersPerTile;
  if (size.counters > kMaxCounters)
    return tooLarge("tiles to split", "split_k=1");
  return size;
}

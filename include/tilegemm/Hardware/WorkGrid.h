//===- WorkGrid.h - How a problem's tiles are shared among blocks -*- C++ -*-=//
//
// The planner, the compiler and the runtime must agree on how many blocks a
// schedule has and how much workspace it needs. All three ask here.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_WORKGRID_H
#define TILEGEMM_HARDWARE_WORKGRID_H

#include "tilegemm/Support/Result.h"

#include <array>
#include <cstdint>
#include <string_view>

namespace tilegemm {

/// The most that a tile may measure in any direction.
inline constexpr int kMaxTileExtent = 16384;

/// Sizes along M, N and K.
struct Shape {
  int64_t m = 0, n = 0, k = 0;
  auto operator<=>(const Shape &) const = default;
};

std::ostream &operator<<(std::ostream &out, const Shape &shape);

enum class Schedule : uint8_t {
  /// A block for each tile.
  DataParallel,
  /// As many blocks as are resident at once, each taking tiles in turn.
  Persistent,
  /// Persistent over the parts of each tile's K, summed in the workspace.
  SplitK,
  /// A cluster for each tile, summing its parts in distributed shared memory.
  ClusterSplitK,
  /// Whole waves as in Persistent; the K steps of the tiles that are left over
  /// are shared evenly among all blocks. If K varies, those of all tiles are.
  StreamK,
  /// As Persistent, but two consumer warpgroups take a block's tiles in turn,
  /// so that one stores while the other multiplies.
  PingPong,
};

inline constexpr std::array<std::string_view, 6> kScheduleNames = {
    "data_parallel",   "persistent", "split_k",
    "cluster_split_k", "stream_k",   "ping_pong"};

/// The sets of warps in a block that each multiply tiles of their own.
constexpr int consumersOf(Schedule schedule) {
  return schedule == Schedule::PingPong ? 2 : 1;
}

/// Whether each tile's K stays with one block.
constexpr bool keepsKWhole(Schedule schedule) {
  return schedule == Schedule::DataParallel ||
         schedule == Schedule::Persistent || schedule == Schedule::PingPong;
}

std::string_view nameOf(Schedule schedule);
Result<Schedule> parseSchedule(std::string_view name);

/// How one launch holds several products.
enum class Grouping : uint8_t {
  None,
  /// Layers of one size.
  Batch,
  /// Offsets on the GPU cut that dimension into groups.
  M,
  N,
  K,
  /// Matrices that each have their own sizes, strides and address.
  List,
};

/// As the IR, bundles and plans spell them.
inline constexpr std::array<std::string_view, 6> kGroupingNames = {
    "none", "batch", "m", "n", "k", "list"};

constexpr bool hasOffsets(Grouping grouping) {
  return grouping >= Grouping::M && grouping <= Grouping::K;
}

/// Whether only the kernel finds out which tiles there are.
constexpr bool isRagged(Grouping grouping) { return grouping >= Grouping::M; }

/// Whether tiles differ in their K steps.
constexpr bool variesK(Grouping grouping) { return grouping >= Grouping::K; }

/// Whether the lines past the last offset are one more group, with an empty K.
constexpr bool hasLeftOvers(Grouping grouping) {
  return hasOffsets(grouping) && !variesK(grouping);
}

constexpr Grouping transposed(Grouping grouping) {
  if (!hasLeftOvers(grouping))
    return grouping;
  return grouping == Grouping::M ? Grouping::N : Grouping::M;
}

/// Each block of a ragged launch notes in shared memory where so many evenly
/// spaced groups start, and where the last one ends.
inline constexpr int kDirectoryEntries = 128, kDirectoryEntryBytes = 16;
inline constexpr int kDirectoryBytes =
    (kDirectoryEntries + 1) * kDirectoryEntryBytes;

/// The tiles of a launch, those of one cluster counting as one, and the K steps
/// of them all. Where offsets decide them, they are upper bounds.
struct Work {
  double tiles = 0, steps = 0;
};

/// A kernel's schedule. All but `splitK` is fixed when it is compiled.
struct WorkGrid {
  Schedule schedule = Schedule::DataParallel;
  Shape tile;
  int splitK = 1;
  /// The neighbouring tiles that one cluster computes, sharing their operands.
  int clusterM = 1, clusterN = 1;
  /// The blocks that the device holds at once.
  int residentBlocks = 1;
  /// The bytes of one tile of partial sums, and the counters that guard it.
  int partialBytes = 0, countersPerTile = 0;
  Grouping grouping = Grouping::None;

  /// The blocks of one cluster.
  int clusterSize() const {
    return schedule == Schedule::ClusterSplitK ? splitK : clusterM * clusterN;
  }

  /// `problem` is each group's, but for the dimension that offsets cut.
  Work workOf(const Shape &problem, int64_t groups) const;
  /// The rasterisation takes tiles in bands of this many rows, a column at a
  /// time, so that those in flight form a square and share their operands in
  /// L2.
  int bandRows() const;
  /// Whether a block may get more than one piece of work.
  bool takesTurns() const {
    return schedule != Schedule::DataParallel &&
           schedule != Schedule::ClusterSplitK;
  }
  bool usesWorkspace() const {
    return schedule == Schedule::SplitK || schedule == Schedule::StreamK;
  }

  bool operator==(const WorkGrid &) const = default;
};

/// The largest cluster that every GPU with clusters can launch.
inline constexpr int kMaxClusterSize = 8;

/// Stream-K gives a block at least this many K steps, or none.
inline constexpr int kMinStreamedSteps = 4;

/// The most counters that one launch may use.
inline constexpr int64_t kMaxCounters = 65536;

/// What a schedule needs for one problem.
struct GridSize {
  /// Zero if the result is empty: there is nothing to launch.
  int64_t blocks = 0;
  /// Scratch for partial sums, 16-byte aligned. Its contents do not matter.
  int64_t partialBytes = 0;
  /// 32-bit counters, which are zero before a launch and again after it.
  int64_t counters = 0;
  /// What only a Binding knows of: the copies of repacked operands, and the
  /// table that describes the members of lists.
  int64_t repackedBytes = 0, tableBytes = 0;
};

/// Fails if the work is too much for the kernel's 32-bit indices.
Result<GridSize> sizeGrid(const WorkGrid &grid, const Work &work);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_WORKGRID_H

//===- SplitCounts.cpp - One kernel for many splits of K ------------------===//

#include "SplitCounts.h"

#include "Candidates.h"
#include "ExpectedWork.h"

using namespace tilegemm;

Plan tilegemm::withRoomToSplit(const Plan &plan, const Problem &problem,
                               const Target &target, const Config &pins) {
  if (plan.grid.splitK == 1)
    return plan;
  // All counts give one kernel for the workspace, so the least stands for them.
  std::vector<int> counts = {2};
  if (plan.grid.schedule == Schedule::ClusterSplitK) {
    for (int count = 3; count <= kMaxClusterSize; ++count)
      counts.push_back(count);
    std::ranges::sort(counts, std::greater(), [&](int count) {
      return std::pair(plan.tiling.inboxBytes(count), count);
    });
  }
  Config config = merge(plan.config(), pins);
  for (int count : counts) {
    config.splitK = count;
    for (const Plan &other : fastestPlans(problem, target, config, 1))
      if (other.blocksPerSm == plan.blocksPerSm &&
          other.resultBuffers == plan.resultBuffers)
        return other;
  }
  return plan;
}

std::vector<int> tilegemm::usefulSplits(const Plan &plan,
                                        const Problem &problem,
                                        const Target &target) {
  int64_t steps = ceilDiv(problem.shape.k, plan.grid.tile.k);
  int64_t tiles = std::max<int64_t>(expectedTiles(problem, plan.grid), 1);
  int64_t mostBlocks =
      int64_t{plan.tiling.atom->isVector() ? 16 : 4} * target.smCount;
  std::vector<int> counts;
  for (int count : {2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 128})
    if (count <= steps && tiles * count <= mostBlocks)
      counts.push_back(count);
  // The split that just fills the device.
  int64_t filling = target.smCount / tiles;
  if (filling > 1 && filling <= steps &&
      std::ranges::count(counts, filling) == 0)
    counts.push_back(static_cast<int>(filling));
  return counts;
}

bool tilegemm::hasRoomToSplit(const Plan &plan, int count,
                              const Target &target) {
  return plan.grid.schedule != Schedule::ClusterSplitK ||
         (count <= std::min(kMaxClusterSize, target.smCount) &&
          plan.tiling.inboxBytes(count) <=
              plan.tiling.inboxBytes(plan.grid.splitK));
}

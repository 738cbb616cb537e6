//===- SharedMap.cpp - Where a kernel's buffers lie -----------------------===//

#include "tilegemm/Hardware/SharedMap.h"

#include "tilegemm/Hardware/InputLoads.h"
#include "tilegemm/Hardware/VectorTiling.h"

using namespace tilegemm;

static bool sendsSeveralBoxes(const WarpTiling &tiling, const Staging &result) {
  return result.method == CopyMethod::Tma &&
         (tiling.repeats().m > 1 || result.layout.cols < tiling.cols());
}

SharedMap::SharedMap(const Arch &arch, const WorkGrid &grid,
                     const SharedNeeds &needs) {
  const WarpTiling &tiling = needs.tiling;
  int ring = needs.stages * needs.stageBytes;
  if (needs.stagesScales)
    ring += scaleBytesOfRing(tiling, needs.stages);
  // Without a producer that runs ahead, results can reuse the ring.
  bool hasProducer = tiling.atom->isAsync();
  results = hasProducer ? ring : 0;

  bool sumsInCluster = grid.schedule == Schedule::ClusterSplitK;
  int directory = isRagged(grid.grouping) ? kDirectoryBytes : 0;
  int rest = (sumsInCluster ? tiling.inboxBytes(grid.splitK) : 0) + directory +
             (hasProducer || sumsInCluster || directory ? kBarrierBytes : 0);
  auto endWith = [&](int buffers) {
    if (tiling.atom->isVector())
      return reductionBytes(tiling, needs.lhs);
    int64_t pieces = int64_t{tiling.teams} * tiling.warps.size() * buffers *
                     needs.result.layout.bytes();
    return std::max(
        ring, results + static_cast<int>(roundUp(pieces, kSharedAlignment)));
  };
  if (sendsSeveralBoxes(tiling.result(), needs.result)) {
    lacksResultBuffer = endWith(2) + rest > arch.sharedBytes;
    resultBuffers = lacksResultBuffer ? 1 : 2;
  }
  inbox = endWith(resultBuffers);
  bytes = inbox + rest;
}

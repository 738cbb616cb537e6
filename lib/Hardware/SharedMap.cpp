//===- SharedMap.cpp - The shared memory that a product needs -------------===//

#include "tilegemm/Hardware/SharedMap.h"

#include "tilegemm/Hardware/InputLoads.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"
#include "tilegemm/Hardware/VectorTiling.h"

using namespace tilegemm;

static bool sendsSeveralBoxes(const WarpTiling &tiling, const Staging &result) {
  return result.method == CopyMethod::Tma &&
         (tiling.repeats().m > 1 || result.layout.cols < tiling.cols());
}

int tilegemm::fixedSharedBytes(const WorkGrid &grid, MainLoop loop) {
  int directory = isRagged(grid.grouping) ? kDirectoryBytes : 0;
  bool hasBarriers = loop == MainLoop::WarpSpecialized ||
                     grid.schedule == Schedule::ClusterSplitK;
  return directory + (hasBarriers || directory ? kBarrierBytes : 0);
}

int tilegemm::resultBytes(const WarpTiling &tiling, const Staging &result,
                          int buffers) {
  return static_cast<int>(
      roundUp(int64_t{tiling.consumers} * tiling.warps.size() * buffers *
                  result.layout.bytes(),
              kSharedAlignment));
}

SharedMap::SharedMap(const Arch &arch, const WorkGrid &grid,
                     const SharedNeeds &needs) {
  const WarpTiling &tiling = needs.tiling;
  int ring = needs.stages * needs.stageBytes;
  if (needs.stagesScales)
    ring += scaleBytesOfRing(tiling, needs.stages);
  int rest = fixedSharedBytes(grid, needs.loop) + needs.otherBytes;
  if (grid.schedule == Schedule::ClusterSplitK)
    rest += tiling.inboxBytes(grid.splitK);
  auto totalWith = [&](int buffers) {
    if (tiling.atom->isVectorMma())
      return streamedSumBytes(tiling) + rest;
    if (needs.loop == MainLoop::Direct)
      return reductionBytes(tiling, needs.lhs) + rest;
    int results = resultBytes(tiling, needs.result, buffers);
    return rest + (needs.loop == MainLoop::Multistage ? std::max(ring, results)
                                                      : ring + results);
  };
  if (sendsSeveralBoxes(tiling.result(), needs.result)) {
    lacksResultBuffer = totalWith(2) > arch.sharedBytes;
    resultBuffers = lacksResultBuffer ? 1 : 2;
  }
  bytes = totalWith(resultBuffers);
}

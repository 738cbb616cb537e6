//===- BankConflicts.h - Counting passes over the banks ---------*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_BANKCONFLICTS_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_BANKCONFLICTS_H

#include "tilegemm/Hardware/Atom.h"

#include <vector>

namespace tilegemm::emulator {

struct BankCount {
  int64_t accesses = 0, conflicts = 0;
};

/// Each lane's offset into shared memory, or 0 if it takes no part.
using LaneOffsets = std::array<uint32_t, kWarpSize>;

/// Counts one access by a warp, of `bytes` for each lane.
void countAccess(BankCount &count, const LaneOffsets &offsets, uint32_t bytes);

/// Lanes run one after another, so a warp's access is known only later. This
/// puts together each lane's n-th visit to an op since the warp last met.
class AccessLog {
public:
  void record(uint32_t site, int lane, uint32_t offset, uint32_t bytes);
  /// Adds what was recorded to its site's count, and forgets it.
  void flush(std::span<BankCount> counts);

private:
  struct Visits {
    uint32_t bytes = 0;
    std::array<uint32_t, kWarpSize> byLane = {};
    std::vector<LaneOffsets> offsets;
  };
  /// For each site, one more than its index in `visits`, or 0.
  std::vector<uint32_t> slots;
  std::vector<Visits> visits;
  std::vector<uint32_t> visitedSites;
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_BANKCONFLICTS_H

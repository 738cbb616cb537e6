//===- BankConflicts.cpp - Counting passes over the banks -----------------===//

#include "Device/BankConflicts.h"

#include <algorithm>

using namespace tilegemm;
using namespace tilegemm::emulator;

static constexpr uint32_t kBanks = 32, kBankBytes = 4;

/// The passes that these lanes need beyond the first. Lanes that want the same
/// word share it. An aligned access collides in all its banks or in none, so
/// its first word speaks for it.
static int extraPasses(std::span<const uint32_t> offsets) {
  uint32_t words[kBanks][kWarpSize];
  uint8_t depths[kBanks] = {};
  int deepest = 1;
  for (uint32_t offset : offsets) {
    if (!offset)
      continue;
    uint32_t word = offset / kBankBytes, bank = word % kBanks;
    uint32_t *end = words[bank] + depths[bank];
    if (std::find(words[bank], end, word) != end)
      continue;
    *end = word;
    deepest = std::max<int>(deepest, ++depths[bank]);
  }
  return deepest - 1;
}

void emulator::countAccess(BankCount &count, const LaneOffsets &offsets,
                           uint32_t bytes) {
  // Wide accesses go by halves or quarters of the warp.
  uint32_t lanes = kBanks * kBankBytes / std::max(bytes, kBankBytes);
  for (uint32_t first = 0; first < kWarpSize; first += lanes)
    count.conflicts += extraPasses(std::span(offsets).subspan(first, lanes));
  ++count.accesses;
}

void AccessLog::record(uint32_t site, int lane, uint32_t offset,
                       uint32_t bytes) {
  if (site >= slots.size())
    slots.resize(site + 1);
  if (!slots[site]) {
    visitedSites.push_back(site);
    slots[site] = visitedSites.size();
    visits.resize(std::max(visits.size(), visitedSites.size()));
  }
  Visits &log = visits[slots[site] - 1];
  uint32_t visit = log.byLane[lane]++;
  if (visit == log.offsets.size())
    log.offsets.emplace_back();
  log.offsets[visit][lane] = offset;
  log.bytes = bytes;
}

void AccessLog::flush(std::span<BankCount> counts) {
  for (uint32_t site : visitedSites) {
    Visits &log = visits[std::exchange(slots[site], 0) - 1];
    for (const LaneOffsets &offsets : log.offsets)
      countAccess(counts[site], offsets, log.bytes);
    log.offsets.clear();
    log.byLane = {};
  }
  visitedSites.clear();
}

//===- Memory.cpp - Loads and stores that take effect at once -------------===//

#include "Instructions/Instructions.h"

#include <bit>

namespace tilegemm::emulator {

Bits loadGlobal(Thread &thread, const std::byte *address, uint32_t bytes,
                bool mask, bool coherent) {
  Bits bits = {};
  if (!mask)
    return bits;
  thread.launch().global.checkRead(thread, address, bytes, coherent);
  checkGlobalAlignment(thread, address, bytes);
  std::memcpy(bits.data(), address, bytes);
  return bits;
}

void storeGlobal(Thread &thread, std::byte *address, uint32_t bytes, bool mask,
                 Bits bits) {
  if (!mask)
    return;
  thread.launch().global.checkWrite(thread, address, bytes);
  checkGlobalAlignment(thread, address, bytes);
  std::memcpy(address, bits.data(), bytes);
}

void prefetch(Thread &thread, const std::byte *address) {
  thread.launch().global.checkPrefetch(thread, address);
}

uint32_t incrementAtomically(Thread &thread, std::byte *address,
                             uint32_t limit) {
  uint32_t old;
  thread.launch().global.checkWrite(thread, address, sizeof(old));
  checkGlobalAlignment(thread, address, sizeof(old));
  std::memcpy(&old, address, sizeof(old));
  uint32_t next = old >= limit ? 0 : old + 1;
  std::memcpy(address, &next, sizeof(next));
  return old;
}

uint64_t addressOfShared(Thread &thread) {
  return std::bit_cast<uint32_t>(
      SharedAddress{SharedAddress::kFirstOffset, thread.block->rank});
}

uint64_t mapToBlock(Thread &thread, SharedAddress address, uint32_t rank) {
  // A bad rank is an error only once the address is used.
  address.rank = std::min(rank, 255u);
  return std::bit_cast<uint32_t>(address);
}

Bits loadShared(Thread &thread, SharedAddress address, uint32_t bytes) {
  Bits bits;
  uint32_t offset = thread.localOffset(address);
  thread.block->shared.load(thread, offset, bits.data(), bytes);
  thread.warp->accesses.record(thread.siteIndex(), thread.lane(), offset,
                               bytes);
  return bits;
}

void storeShared(Thread &thread, SharedAddress address, uint32_t bytes,
                 Bits bits) {
  uint32_t offset = thread.localOffset(address);
  thread.block->shared.store(thread, offset, bits.data(), bytes);
  thread.warp->accesses.record(thread.siteIndex(), thread.lane(), offset,
                               bytes);
}

namespace {
/// Up to four 8×8 matrices of 16-bit elements. Lane `l` gives the address of
/// row `l % 8` of matrix `l / 8`.
struct Matrices {
  static constexpr int kSide = 8;
  enum { kAddress = 2, kFirstRegister };

  /// The element in one half of the register that `lane` has of `matrix`.
  uint16_t &element(int matrix, int lane, int half, bool transpose) {
    int row = lane / 4, column = lane % 4 * 2 + half;
    if (transpose)
      std::swap(row, column);
    return rows[matrix * kSide + row][column];
  }

  /// Calls `access(lane, offset, row)` for each row of `count` matrices.
  template <typename Access>
  void forEachRow(Thread &thread, uint32_t count, Access access) {
    requireAllThreads(thread, thread.warp->rendezvous, kWarpSize);
    LaneOffsets offsets = {};
    for (uint32_t i = 0; i < count * kSide; ++i) {
      Thread &lane = thread.warp->threads[i];
      offsets[i] = lane.localOffset(lane.operand<SharedAddress>(kAddress));
      access(lane, offsets[i], rows[i]);
    }
    countAccess(thread.launch().bankCounts[thread.siteIndex()], offsets,
                kChunkBytes);
  }

  uint16_t rows[kWarpSize][kSide];
};
} // namespace

void loadMatrices(Thread &thread, uint32_t count, bool transpose) {
  Matrices matrices;
  matrices.forEachRow(thread, count, [](Thread &lane, uint32_t at, void *row) {
    lane.block->shared.load(lane, at, row, kChunkBytes);
  });
  for (Thread &lane : thread.warp->threads) {
    std::array<uint16_t, 8> halves = {};
    for (uint32_t i = 0; i < 2 * count; ++i)
      halves[i] = matrices.element(i / 2, lane.lane(), i % 2, transpose);
    lane.setResult(halves);
  }
}

void storeMatrices(Thread &thread, uint32_t count, bool transpose) {
  Matrices matrices;
  for (Thread &lane : thread.warp->threads)
    for (uint32_t i = 0; i < 2 * count; ++i)
      matrices.element(i / 2, lane.lane(), i % 2, transpose) =
          lane.operand<uint32_t>(Matrices::kFirstRegister + i / 2) >>
          i % 2 * 16;
  matrices.forEachRow(thread, count, [](Thread &lane, uint32_t at, void *row) {
    lane.block->shared.store(lane, at, row, kChunkBytes);
  });
}

} // namespace tilegemm::emulator

//===- SharedMemory.h - One block's shared memory ---------------*- C++ -*-===//
//
// Besides the bytes, this tracks what asynchronous operations are doing to
// them. A GPU may run such an operation at any moment between its issue and its
// wait; the emulator makes sure that no choice of moment would change the
// result.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_SHAREDMEMORY_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_SHAREDMEMORY_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tilegemm::emulator {

class Thread;

/// All ones are a NaN in every floating-point type.
inline constexpr std::byte kPoison{0xff};

/// The unit of swizzles, of ldmatrix's rows and of hazard tracking.
inline constexpr uint32_t kChunkBytes = 16;

/// An address in `.shared::cta` or `.shared::cluster`. The first is the part of
/// the second that has the block's own rank.
struct SharedAddress {
  /// The driver keeps the first KiB, so a kernel's memory does not start at 0.
  static constexpr uint32_t kFirstOffset = 1024;

  uint32_t offset : 24;
  uint32_t rank : 8;
};

/// Where a swizzle that is `width` bytes wide, or 0 for none, puts `offset`.
constexpr uint32_t swizzle(uint32_t offset, uint32_t width) {
  return width ? offset ^ (offset / 128 * kChunkBytes & (width - 1)) : offset;
}

/// Each access fails its thread if it is out of bounds, misaligned or a hazard.
class SharedMemory {
public:
  explicit SharedMemory(uint32_t bytes);

  void checkAccess(Thread &thread, uint32_t offset, uint32_t bytes,
                   uint32_t alignment) const;

  /// Ordinary accesses, of a power of two up to 16 bytes.
  void load(Thread &thread, uint32_t offset, void *to, uint32_t bytes) const;
  void store(Thread &thread, uint32_t offset, const void *from, uint32_t bytes);

  /// An asynchronous write leaves poison from its beginning to its end.
  enum class Proxy : uint8_t { Generic, Async };
  void beginWrite(Thread &thread, uint32_t offset, uint32_t bytes,
                  uint32_t alignment);
  void endWrite(uint32_t offset, std::span<const std::byte> bytes, Proxy proxy);

  /// A read of one chunk by wgmma or TMA. Nothing may write it until the end.
  const std::byte *beginRead(Thread &thread, uint32_t offset);
  void endRead(uint32_t offset);

  /// Makes the ordinary stores so far visible to wgmma and TMA.
  void fenceAsyncProxy() { ++fences; }

private:
  struct Chunk {
    /// The value of `fences` at the last ordinary store.
    uint32_t storedAt = 0;
    /// The asynchronous operations in flight.
    uint32_t readers = 0, writers = 0;
  };
  std::span<Chunk> chunksOf(uint32_t offset, uint32_t bytes);
  void checkNoReaders(Thread &thread, uint32_t offset, uint32_t bytes);

  std::vector<std::byte> data;
  std::vector<Chunk> chunks;
  uint32_t fences = 1;
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_SHAREDMEMORY_H

//===- TensorMemory.h - Where tcgen05 keeps its sums ------------*- C++ -*-===//
//
// An SM's tensor memory is 128 lanes by 512 columns of 32 bits. Row m of a tile
// lies in lane m % 128, and each 128 rows take their own run of columns. A
// kernel holds two tiles, so that one is summed while the other is read:
//
//     columns:  | rows 0-127 | rows 128-255 | rows 0-127 | rows 128-255 |
//               |       the first tile      |      the second tile      |
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_TENSORMEMORY_H
#define TILEGEMM_HARDWARE_TENSORMEMORY_H

#include "tilegemm/Hardware/WarpTiling.h"

#include <bit>

namespace tilegemm {

inline constexpr int kTensorMemoryLanes = 128, kTensorMemoryColumns = 512;
/// The tiles of accumulators that take turns.
inline constexpr int kAccumulatorBuffers = 2;

inline int64_t columnsOfBuffer(const Shape &tile) {
  return tile.m / kTensorMemoryLanes * tile.n;
}

/// What a kernel allocates: a power of two, from 32 up.
inline int64_t allocatedColumns(const Shape &tile) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(
      std::max<int64_t>(kAccumulatorBuffers * columnsOfBuffer(tile), 32))));
}

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_TENSORMEMORY_H

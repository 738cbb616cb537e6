//===- TensorMemory.h - Where tcgen05 keeps its sums ------------*- C++ -*-===//
//
// An SM's tensor memory is 128 lanes by 512 columns of 32 bits. Row m of a tile
// lies in lane m % 128, and each 128 rows take their own run of columns. A
// kernel holds two tiles, so that one is summed while the other is read:
//
//     columns:  | rows 0-127 | rows 128-255 | rows 0-127 | rows 128-255 |
//               |       the first tile      |      the second tile      |
//
// Microscales follow, in 4 columns for each chunk. The ISA does not order a
// copy after the multiplies that read its columns before, so each stage of the
// ring has columns of its own, which the ring's barriers guard.
//
// A pair of blocks takes two tiles that are neighbours along M. One instruction
// sums both, each in its own block's tensor memory. So each block stages only
// half of the rhs's columns, but all of their scales.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_TENSORMEMORY_H
#define TILEGEMM_HARDWARE_TENSORMEMORY_H

#include "tilegemm/Hardware/SharedLayout.h"
#include "tilegemm/Hardware/WarpTiling.h"

namespace tilegemm {

inline constexpr int kTensorMemoryLanes = 128, kTensorMemoryColumns = 512;
/// The most tiles of accumulators that take turns.
inline constexpr int kAccumulatorBuffers = 2;
/// A column has a word of scales for each of 32 lines.
inline constexpr int kColumnsOfChunk = kChunkLines / 32;

/// The columns that so many `lines` of `scales` each take.
inline int columnsOfScales(int64_t lines, int64_t scales) {
  return static_cast<int>(ceilDiv(lines, kChunkLines) *
                          (scales / kChunkScales) * kColumnsOfChunk);
}

inline constexpr int kPairBlocks = 2;
/// The width of a pair's tile is a multiple of this.
inline constexpr int kPairColumns = 32;

/// Whether the blocks of each of the grid's clusters multiply together.
inline bool isPaired(const Atom &atom, const WorkGrid &grid) {
  return atom.usesTensorMemory() && grid.clusterM == kPairBlocks;
}

/// The layout of what one block of a pair stages of the tile `rhs`.
SharedLayout shareOfPair(SharedLayout rhs);

struct TensorMemoryMap {
  TensorMemoryMap(const Atom &atom, const Shape &tile, int stages);

  /// The first column of stage 0's scales.
  int firstOfScales() const { return buffers * bufferColumns; }
  bool fits() const { return columns <= kTensorMemoryColumns; }
  /// What a kernel allocates: a power of two, from 32 up.
  int allocatedColumns() const;

  /// Of one tile of accumulators, of one stage's scales, and of all.
  int bufferColumns, stageColumns = 0, columns;
  /// There is only one if scales leave no room for a second.
  int buffers = kAccumulatorBuffers;
};

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_TENSORMEMORY_H

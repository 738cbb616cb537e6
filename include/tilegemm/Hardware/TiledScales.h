//===- TiledScales.h - The order of tcgen05's microscales -------*- C++ -*-===//
//
// A line is the scales of one row of a lhs, or of one column of a rhs. Tiled
// scales are cut into chunks of 128 lines by 4 scales. A chunk is 32 runs of 16
// bytes, and each run has the word of every 32nd line:
//
//     | line 0 | line 32 | line 64 | line 96 | line 1 | line 33 | ...
//
// In global memory, the chunks of 128 lines follow each other along K, and so
// make one line of a matrix of bytes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_TILEDSCALES_H
#define TILEGEMM_HARDWARE_TILEDSCALES_H

namespace tilegemm {

inline constexpr int kChunkLines = 128, kChunkScales = 4;
inline constexpr int kScaleChunkBytes = kChunkLines * kChunkScales;

/// The byte of its chunk that holds scale `place` of `line`. Each is a number,
/// or a value that emits its arithmetic.
auto placeInChunk(auto line, auto place) {
  return line % 32 * 16 + line / 32 % 4 * kChunkScales + place % kChunkScales;
}

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_TILEDSCALES_H

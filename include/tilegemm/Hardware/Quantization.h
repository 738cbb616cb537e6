//===- Quantization.h - Weights that stay packed ----------------*- C++ -*-===//
//
// Quantised weights are codes of 4 or 8 bits. Each group of them along K has a
// scale, and perhaps a zero: a weight is (code - zero) * scale. The codes pass
// through shared memory as they are, and threads dequantise them in registers.
// Only there can a wgmma take its lhs, so the weights are always the lhs.
//
// Each register of a lhs holds two neighbours along K, and a thread's registers
// are 8 apart. ldmatrix deals each 16 bytes of a row out to four threads, a
// word to each. So interleaved codes have in that word just what the thread
// needs, with each pair at the same bit of the word's two halves:
//
//     word t, from its lowest 4 bits up:  2t, 8+2t, 16+2t, 24+2t,
//                                         2t+1, 9+2t, 17+2t, 25+2t
//
// One shift and one mask then take a pair.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_QUANTIZATION_H
#define TILEGEMM_HARDWARE_QUANTIZATION_H

#include "tilegemm/Hardware/WarpTiling.h"

#include <bit>

namespace tilegemm {

/// A group is a power of two in this range, or all of K, whose size is 0.
inline constexpr int kMinGroupSize = 16, kMaxGroupSize = kMaxTileExtent;

inline bool isGroupSize(int64_t size) {
  return size == 0 || (kMinGroupSize <= size && size <= kMaxGroupSize &&
                       std::has_single_bit(static_cast<uint64_t>(size)));
}

/// A code's bits, set in a 16-bit float, are its value over a power of two. An
/// NVFP4 scale has room for all of that power but this much, which the
/// accumulator then takes. So one multiply decodes a code and scales it.
inline constexpr int kNvfp4Divisor = 128;

constexpr bool isNvfp4(ElementType codes, ElementType scale) {
  return codes == ElementType::E2M1 && scale == ElementType::E4M3;
}

/// What makes weights of an operand's codes.
struct Quantization {
  /// Each has an element for each group of each of the operand's lines.
  std::optional<MatrixTraits> scale = {}, zero = {};
  int groupSize = 0;
  bool isInterleaved = false;

  Quantization transposed() const;
  /// The groups that a step of `depth` along K meets.
  int groupsIn(int64_t depth) const {
    return groupSize ? static_cast<int>(ceilDiv(depth, groupSize)) : 1;
  }
  auto operator<=>(const Quantization &) const = default;
};

/// The codes that are interleaved among each other: 16 bytes of them.
inline int codesPerChunk(ElementType codes) {
  return kMaxAccessBits / bitsOf(codes);
}

/// Where the code with the index `k` lies among interleaved ones. The index is
/// a number, or a value of the IR.
template <typename Index>
Index interleavedPlace(Index k, ElementType codes) {
  int chunk = codesPerChunk(codes), pairsPerWord = chunk / 8;
  return k / chunk * chunk + k % 8 / 2 * (2 * pairsPerWord) +
         k % 2 * pairsPerWord + k % chunk / 8;
}

/// How much of a step's K threads dequantise at once. They multiply one such
/// slice while they dequantise the next, so a step has two or more if it can.
int dequantizedDepth(const WarpTiling &tiling);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_QUANTIZATION_H

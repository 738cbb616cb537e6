//===- Math.h - Integer helpers for code that links no LLVM -----*- C++ -*-===//

#ifndef TILEGEMM_SUPPORT_MATH_H
#define TILEGEMM_SUPPORT_MATH_H

#include <cstdint>
#include <limits>

namespace tilegemm {

/// A size or stride that is known only at launch. Equals MLIR's kDynamic.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

constexpr int64_t ceilDiv(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t roundUp(int64_t value, int64_t multiple) {
  return ceilDiv(value, multiple) * multiple;
}

/// The largest power of two that divides `value`, up to the power of two `cap`.
constexpr int powerOfTwoDivisor(uint64_t value, int cap) {
  value |= cap;
  return static_cast<int>(value & -value);
}

} // namespace tilegemm

#endif // TILEGEMM_SUPPORT_MATH_H

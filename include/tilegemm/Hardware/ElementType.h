//===- ElementType.h - The types that a matrix may hold ---------*- C++ -*-===//

#ifndef TILEGEMM_HARDWARE_ELEMENTTYPE_H
#define TILEGEMM_HARDWARE_ELEMENTTYPE_H

#include "tilegemm/Support/Result.h"

#include <cstdint>
#include <string_view>

namespace tilegemm {

/// TF32 is stored as F32, and rounded to ten mantissa bits before it is
/// multiplied. 4-bit types pack two to a byte, the first in the low bits.
enum class ElementType : uint8_t {
  F16,
  BF16,
  F32,
  TF32,
  F64,
  E4M3,
  E5M2,
  S8,
  U8,
  S4,
  U4,
  /// The 4-bit float of MXFP4 and NVFP4.
  E2M1,
  /// Only for scales: 2^(b - 127) for a byte b, but 255 is NaN.
  E8M0,
  S32,
  /// Only for offsets.
  S64,
};

inline constexpr int kElementTypeCount = static_cast<int>(ElementType::S64) + 1;

/// Our own name, such as "f16".
std::string_view nameOf(ElementType type);
/// The name in PyTorch, NumPy and ml_dtypes, such as "float16". TF32 has none.
std::string_view frameworkNameOf(ElementType type);
/// Takes either of those, or another in common use, such as "fp16" or "half".
Result<ElementType> parseElementType(std::string_view name);

/// The bits that one element takes in memory.
int bitsOf(ElementType type);
/// The bits of a float's mantissa that are stored.
int mantissaBitsOf(ElementType type);
bool isInteger(ElementType type);
bool isSigned(ElementType type);

/// Whether a scale may have this type.
inline bool isScaleType(ElementType type) {
  return type == ElementType::F32 || type == ElementType::F16 ||
         type == ElementType::BF16;
}

/// Whether the scale of a group of quantised weights may.
inline bool isWeightScaleType(ElementType type) {
  return isScaleType(type) || type == ElementType::E4M3 ||
         type == ElementType::E8M0;
}

/// How many neighbours along K share a microscale of this type: 32 in the MX
/// formats, and 16 in NVFP4. It is 0 for a type that no microscale has.
constexpr int microscaleBlock(ElementType type) {
  return type == ElementType::E8M0 ? 32 : type == ElementType::E4M3 ? 16 : 0;
}

/// Whether there is a format of these codes with microscales of type `scale`.
inline bool isMicroscaledFormat(ElementType codes, ElementType scale) {
  using enum ElementType;
  return codes == E2M1 ? microscaleBlock(scale) > 0
                       : (codes == E4M3 || codes == E5M2) && scale == E8M0;
}

/// Whether threads can turn elements of `codes` into `wide` ones, two at once.
inline bool dequantizesTo(ElementType codes, ElementType wide) {
  return bitsOf(codes) <= 8 && codes != ElementType::E8M0 &&
         (wide == ElementType::F16 || wide == ElementType::BF16);
}

/// The type in memory: F32 for TF32, else `type` itself.
ElementType storageOf(ElementType type);

/// Whether every value of `narrow` is also a value of `wide`.
bool holdsExactly(ElementType wide, ElementType narrow);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_ELEMENTTYPE_H

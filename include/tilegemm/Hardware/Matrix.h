//===- Matrix.h - How a matrix lies in global memory ------------*- C++ -*-===//

#ifndef TILEGEMM_HARDWARE_MATRIX_H
#define TILEGEMM_HARDWARE_MATRIX_H

#include "tilegemm/Hardware/ElementType.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

namespace tilegemm {

/// The widest access of one thread, and so the most that alignment matters.
inline constexpr int kMaxAccessBits = 128;
inline constexpr int kCacheLineBits = 1024;

/// The largest M, N or K. Kernels hold coordinates in 32 bits.
inline constexpr int64_t kMaxExtent = (int64_t{1} << 31) - (1 << 16);

/// Which stride is 1: a row-major matrix has contiguous rows.
enum class Major : uint8_t { Row, Column, None };

/// As the IR, bundles and tuning files spell them.
inline constexpr std::array<std::string_view, 3> kMajorNames = {
    "row_major", "column_major", "strided"};

constexpr Major transposed(Major major) {
  if (major == Major::None)
    return major;
  return major == Major::Row ? Major::Column : Major::Row;
}

/// All that a kernel assumes of a matrix. A "line" is a row of a row-major
/// matrix, or a column of a column-major one.
struct MatrixTraits {
  ElementType type = ElementType::F16;
  Major major = Major::Row;
  /// Every line starts at a multiple of this many bits.
  int alignBits = kMaxAccessBits;
  /// Every line's length is a multiple of this many bits.
  int extentBits = kMaxAccessBits;
  /// Whether indices in memory say where its lines are, so that only threads
  /// can find them.
  bool isIndexed = false;
  /// Whether it is a view of tiled microscales; see TiledScales.h. It is then
  /// aligned to more than a word only if it starts with a whole chunk.
  bool isTiled = false;

  /// The widest access that is aligned and never straddles a line's end.
  int accessBits() const { return std::min(alignBits, extentBits); }
  MatrixTraits transposed() const {
    return {type,      tilegemm::transposed(major),
            alignBits, extentBits,
            isIndexed, isTiled};
  }
  /// Those of any part of the matrix that is cut from it along `dim`.
  MatrixTraits cutAlong(int dim) const {
    if (isTiled)
      return {type, major, accessBits(), extentBits, false, true};
    if (major != (dim == 0 ? Major::Column : Major::Row))
      return *this;
    return {type, major, bitsOf(type), bitsOf(type), isIndexed};
  }
  /// Those of a view whose places along `dim` are given by indices.
  MatrixTraits indexedAlong(int dim) const {
    if (major == (dim == 0 ? Major::Row : Major::Column))
      return {type, major, alignBits, extentBits, true};
    return {type, Major::None, bitsOf(type), bitsOf(type), true};
  }
  /// Those of the microscales that this matrix holds tiled, with K along `dim`.
  MatrixTraits untiledAlong(int dim) const {
    if (major == (dim == 1 ? Major::Row : Major::Column))
      return {type, major, alignBits, 32, false, true};
    return {type, Major::None, bitsOf(type), bitsOf(type), false, true};
  }
  auto operator<=>(const MatrixTraits &) const = default;
};

/// A matrix in memory. Strides count elements, and may be zero or negative.
struct MatrixRef {
  void *data = nullptr;
  ElementType type = ElementType::F16;
  std::array<int64_t, 2> sizes = {};
  std::array<int64_t, 2> strides = {};
  /// A stack of such matrices has a layer for each group, or one for them all.
  int64_t layers = 1, layerStride = 0;

  bool empty() const { return sizes[0] == 0 || sizes[1] == 0 || layers == 0; }
  bool operator==(const MatrixRef &) const = default;
};

/// The most that a kernel may assume of `matrix`. The stride of a dimension of
/// size 0 or 1 is never used, so it counts against neither layout nor
/// alignment. Lines that overlap or run backwards get an `alignBits` of one
/// element, since TMA cannot describe them.
MatrixTraits traitsOf(const MatrixRef &matrix);

/// Likewise in a given layout, if the matrix can be seen in it.
std::optional<MatrixTraits> traitsAs(const MatrixRef &matrix, Major major);

/// The most that holds for each of `matrices`, of which there is at least one.
MatrixTraits commonTraits(std::span<const MatrixRef> matrices);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_MATRIX_H

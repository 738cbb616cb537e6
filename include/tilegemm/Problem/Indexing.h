//===- Indexing.h - How a tensor lies over a product's axes -----*- C++ -*-===//
//
// Each tensor of a product has an element for each block of two of its axes.
// A has one for each 1x1 block of (M, K), and A's block scales have one for
// each 1x128 block. A bias has one for each column of (M, N), so its blocks are
// all of M by 1. Every check and allocation derives a tensor's sizes from that.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PROBLEM_INDEXING_H
#define TILEGEMM_PROBLEM_INDEXING_H

#include "tilegemm/Hardware/WorkGrid.h"

#include <optional>

namespace tilegemm {

/// What a tensor's rows or columns run along. An axis of None has the size 1.
enum class Axis : uint8_t { None, M, N, K, Groups };
using Axes = std::array<Axis, 2>;

/// How many indices along each axis share an element, or kWholeAxis.
using BlockShape = std::array<int, 2>;
inline constexpr int kWholeAxis = 0;

/// The sizes of a call; see WorkGrid::workOf.
struct Sizes {
  Shape shape;
  int64_t groups = 1;

  int64_t along(Axis axis) const;
  auto operator<=>(const Sizes &) const = default;
};

struct Indexing {
  Axes axes = {Axis::None, Axis::None};
  BlockShape block = {1, 1};
  /// The tensor's rows and columns for each block.
  BlockShape each = {1, 1};

  /// The tensor's rows and columns in a product of these static sizes.
  std::array<int64_t, 2> sizesIn(const Sizes &sizes) const;
  /// The dimension that runs along K, which one must.
  int dimOfK() const { return axes[1] == Axis::K; }
  /// The dimension that the offsets of `grouping` cut into groups, if any.
  std::optional<int> dimCutBy(Grouping grouping) const;
};

} // namespace tilegemm

#endif // TILEGEMM_PROBLEM_INDEXING_H

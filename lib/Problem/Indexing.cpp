//===- Indexing.cpp - How a tensor lies over a product's axes -------------===//

#include "tilegemm/Problem/Indexing.h"

#include "tilegemm/Support/Math.h"

using namespace tilegemm;

int64_t Sizes::along(Axis axis) const {
  switch (axis) {
  case Axis::M:
    return shape.m;
  case Axis::N:
    return shape.n;
  case Axis::K:
    return shape.k;
  case Axis::Groups:
    return groups;
  case Axis::None:
    break;
  }
  return 1;
}

std::array<int64_t, 2> Indexing::sizesIn(const Sizes &sizes) const {
  std::array<int64_t, 2> own = {1, 1};
  for (int dim : {0, 1})
    if (block[dim] != kWholeAxis)
      own[dim] = ceilDiv(sizes.along(axes[dim]), block[dim]) * each[dim];
  return own;
}

std::optional<int> Indexing::dimCutBy(Grouping grouping) const {
  for (int dim : {0, 1})
    if ((axes[dim] == Axis::M && grouping == Grouping::M) ||
        (axes[dim] == Axis::N && grouping == Grouping::N) ||
        (axes[dim] == Axis::K && grouping == Grouping::K))
      return dim;
  return std::nullopt;
}

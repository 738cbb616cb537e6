//===- Overlap.h - Whether strided matrices share memory --------*- C++ -*-===//

#ifndef TILEGEMM_LIB_RUNTIME_OVERLAP_H
#define TILEGEMM_LIB_RUNTIME_OVERLAP_H

#include "tilegemm/Problem/Signature.h"

#include <optional>

namespace tilegemm {

inline int64_t sizeAlong(const MatrixRef &matrix, int dim) {
  return dim == kGroupDim ? matrix.layers : matrix.sizes[dim];
}

/// The stride along `dim`, or zero if no step is ever taken along it.
inline int64_t usedStride(const MatrixRef &matrix, int dim) {
  if (sizeAlong(matrix, dim) <= 1 || matrix.empty())
    return 0;
  return dim == kGroupDim ? matrix.layerStride : matrix.strides[dim];
}

/// Whether two of the matrix's elements have one address. Of a stack, also
/// if its dimensions interleave.
bool overlapsItself(const MatrixRef &matrix);

/// From its lowest byte to its highest.
std::span<std::byte> memoryOf(const MatrixRef &matrix);

/// False for matrices that lie apart, and for disjoint slices of one array.
/// True if they share memory, or interleave with no common period.
bool mayOverlap(const MatrixRef &first, const MatrixRef &second);

/// A matrix that is read or written, and the caller's number for it.
struct Access {
  const MatrixRef *matrix;
  bool isWritten;
  size_t index;
};

/// Two that may overlap, of which the first is written. For slices of a few
/// arrays, the time is nearly in proportion to their count.
std::optional<std::pair<Access, Access>>
findOverlap(std::vector<Access> accesses);

} // namespace tilegemm

#endif // TILEGEMM_LIB_RUNTIME_OVERLAP_H

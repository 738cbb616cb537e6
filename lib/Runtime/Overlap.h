//===- Overlap.h - Whether strided matrices share memory --------*- C++ -*-===//

#ifndef TILEGEMM_LIB_RUNTIME_OVERLAP_H
#define TILEGEMM_LIB_RUNTIME_OVERLAP_H

#include "tilegemm/Hardware/Matrix.h"

namespace tilegemm {

inline bool isEmpty(const MatrixRef &matrix) {
  return matrix.sizes[0] == 0 || matrix.sizes[1] == 0;
}

/// The stride along `dim`, or zero if no step is ever taken along it.
inline int64_t usedStride(const MatrixRef &matrix, int dim) {
  return matrix.sizes[dim] > 1 && !isEmpty(matrix) ? matrix.strides[dim] : 0;
}

/// Whether two of the matrix's elements have one address.
bool overlapsItself(const MatrixRef &matrix);

/// False for matrices that lie apart, and for disjoint slices of one array.
/// True if they share memory, or interleave with no common period.
bool mayOverlap(const MatrixRef &first, const MatrixRef &second);

} // namespace tilegemm

#endif // TILEGEMM_LIB_RUNTIME_OVERLAP_H

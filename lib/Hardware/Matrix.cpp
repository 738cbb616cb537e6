//===- Matrix.cpp - How a matrix lies in global memory --------------------===//

#include "tilegemm/Hardware/Matrix.h"

#include "tilegemm/Support/Math.h"

using namespace tilegemm;

MatrixTraits tilegemm::traitsOf(const MatrixRef &matrix) {
  const auto &[data, type, sizes, strides] = matrix;
  int bits = bitsOf(type);
  if (sizes[0] == 0 || sizes[1] == 0)
    return {type, Major::Row};

  // A contiguous vector is one long line, not many lines of one element.
  int inner = 0;
  if (strides[1] == 1 && sizes[1] > 1)
    inner = 1;
  else if (strides[0] == 1 && sizes[0] > 1)
    inner = 0;
  else if (sizes[0] == 1 || sizes[1] == 1)
    inner = sizes[1] == 1 ? 1 : 0;
  else
    return {type, Major::None, bits, bits};

  int outer = 1 - inner;
  auto alignOf = [](uint64_t count, int unitBits) {
    return powerOfTwoDivisor(count * unitBits, kMaxAccessBits);
  };
  int alignBits = alignOf(reinterpret_cast<uintptr_t>(data), 8);
  if (sizes[outer] > 1)
    alignBits = std::min(alignBits, strides[outer] < sizes[inner]
                                        ? bits
                                        : alignOf(strides[outer], bits));
  return {type, inner == 1 ? Major::Row : Major::Column, alignBits,
          alignOf(sizes[inner], bits)};
}

//===- Check.h - Random inputs, and the result they must give ---*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_CHECK_H
#define TILEGEMM_TOOLS_GEMM_RUN_CHECK_H

#include "HostMatrix.h"

#include <functional>

namespace tilegemm::tools {

/// What a kernel is meant to compute.
struct Arithmetic {
  bool roundsToTf32 = false;
  ElementType accumulator = ElementType::F32;
  /// Whether the inputs are small integers, whose sums are exact in any type.
  bool smallIntegers = false;
  /// What becomes of each sum before it is stored. Empty for a plain matmul.
  std::function<Result<double>(double)> epilogue;
};

/// Fills `matrix` with random values of the type `values`, which is its own or
/// TF32. Floats lie between -1 and 1, and integers span their type.
void randomize(HostMatrix &matrix, ElementType values, bool smallIntegers,
               std::mt19937_64 &random);

struct CheckSummary {
  /// Fewer than all elements for a large problem.
  int64_t compared = 0;
  /// Whether no error at all was allowed.
  bool exact = false;
};

/// Compares C with a product of A and B in f64, which is exact for integers,
/// and verifies that nothing around C was written. This overwrites C.
Result<CheckSummary> checkProduct(const HostMatrix &a, const HostMatrix &b,
                                  HostMatrix &c, const Arithmetic &arithmetic,
                                  std::mt19937_64 &random);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_CHECK_H

//===- Check.h - Whether a launch gave the right result ---------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_CHECK_H
#define TILEGEMM_TOOLS_GEMM_RUN_CHECK_H

#include "Epilogue.h"
#include "Operands.h"

namespace tilegemm::tools {

/// What a kernel is meant to compute.
struct Arithmetic {
  Precision precision;
  /// Whether the inputs are small integers, whose sums are exact in any type.
  bool smallIntegers = false;
  Epilogue epilogue;
  /// Of `aux` and `aux_up`.
  std::array<Epilogue, 2> auxEpilogues = {};
  /// Whether `epilogue` computes in f64 what the kernel may compute in f32.
  bool epilogueRoundsLess = false;
  /// Whether B's codes are in the interleaved order.
  bool isInterleaved = false;
  /// Bounds the reference's work, and so the sample of a large result.
  int64_t multiplyAdds = 1 << 29;
};

struct CheckSummary {
  /// Fewer than all `elements` for a large problem.
  int64_t compared = 0, elements = 0;
  /// Whether no error at all was allowed.
  bool exact = true;
};

/// Runs `launch`, compares each result with a product in f64, which is exact
/// for integers, and verifies that nothing else was written. This overwrites
/// the results.
Result<CheckSummary> checkProduct(std::span<Operand> operands,
                                  const RunSizes &sizes,
                                  const Arithmetic &arithmetic,
                                  std::mt19937_64 &random,
                                  const std::function<Status()> &launch);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_CHECK_H

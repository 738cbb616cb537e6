//===- Family.h - The kernels that calls of any size share ------*- C++ -*-===//
//
// A call cannot wait for a search, nor for a kernel of its own. So all calls
// with the same types, layouts and epilogue choose among one family of kernels.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PLANNER_FAMILY_H
#define TILEGEMM_PLANNER_FAMILY_H

#include "tilegemm/Planner/Planner.h"

namespace tilegemm {

/// The signature of the family's kernels for a call. It assumes no more than
/// `signature`, and forgets the alignment that is not worth other kernels.
Signature sharedSignature(Signature signature, const Sizes &sizes);

/// What one call runs.
struct CallPlan {
  Plan plan;
  /// The pins of its kernel. They differ from the plan's at most in `split_k`,
  /// since a kernel learns that from its launch.
  Config compiled;
};

/// The plan for one call of a kernel whose sizes are dynamic. It depends on
/// the arguments alone. Thread-safe; it takes microseconds, except that the
/// first call in each region of sizes plans that region's kernels.
Result<CallPlan> chooseForCall(const Problem &problem, const Target &target,
                               const Config &pins);

/// The least M, from `rows` up, that chooseForCall tells from the next one.
int64_t representativeRows(int64_t rows);

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_FAMILY_H

//===- Fit.h - The constants that explain some timings best -----*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_FIT_FIT_H
#define TILEGEMM_TOOLS_GEMM_FIT_FIT_H

#include "tilegemm/Planner/CostModel.h"
#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <vector>

namespace tilegemm {

struct Timing {
  Plan plan;
  double measuredUs;
};

/// The timings of one problem on one target.
struct Case {
  std::vector<Timing> timings;
  /// The largest of their files'.
  double weight = 0;
};
using Cases = std::map<std::pair<Problem, Target>, Case>;

struct Score {
  double loss = 0;
  /// The mean and the least of the best time over that of the model's pick.
  double pickSpeed = 0, worstPickSpeed = 0;
};
Score scoreOf(const Cases &cases, const CostConstants &constants);

using Constant = double CostConstants::*;
/// Starts from the present constants, and moves those that are `free`.
CostConstants fit(const Cases &cases, llvm::ArrayRef<Constant> free);

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_GEMM_FIT_FIT_H

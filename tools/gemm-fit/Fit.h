//===- Fit.h - The constants that explain some timings best -----*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_FIT_FIT_H
#define TILEGEMM_TOOLS_GEMM_FIT_FIT_H

#include "tilegemm/Planner/CostModel.h"

#include <map>
#include <vector>

namespace tilegemm {

struct Timing {
  Plan plan;
  double measuredUs;
};

/// The timings of each problem on each target.
using Cases = std::map<std::pair<Problem, Target>, std::vector<Timing>>;

struct Score {
  double loss = 0;
  /// The mean of the best time over that of the model's pick.
  double pickSpeed = 0;
};
Score scoreOf(const Cases &cases, const CostConstants &constants);

/// Starts from the present constants.
CostConstants fit(const Cases &cases);

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_GEMM_FIT_FIT_H

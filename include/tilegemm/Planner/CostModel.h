//===- CostModel.h - How long a plan will take ------------------*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_COSTMODEL_H
#define TILEGEMM_PLANNER_COSTMODEL_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

struct CostConstants {
#define TILEGEMM_COST(name, value) double name = value;
#include "tilegemm/Planner/CostConstants.def"
};

/// Where a plan's time goes.
struct Estimate {
  /// The rounds in which blocks take their work, the last perhaps in part.
  double waves = 0;
  /// The share of the multiplying that falls on padding.
  double padding = 0;
  /// The launch, any repacking, and filling the pipeline.
  double startUs = 0;
  double mainLoopUs = 0;
  double combineUs = 0;
  double storeUs = 0;

  double totalUs() const { return startUs + mainLoopUs + combineUs + storeUs; }
};

/// `problem` is in its own orientation, and has no dynamic size.
Estimate estimate(const Problem &problem, const Target &target,
                  const Plan &plan, const CostConstants &constants = {});

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_COSTMODEL_H

//===- StreamedLhs.h - Plans with the atom vector_mma -----------*- C++ -*-===//
//
// Each function takes the problem in the plan's orientation.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_STREAMEDLHS_H
#define TILEGEMM_LIB_PLANNER_STREAMEDLHS_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// The most steps whose loads a thread has in flight.
inline constexpr int kMaxStreamedStages = 4;

/// Empty if the atom can serve `problem` with the plan's tile and loads.
std::string whyNotStreamed(const Problem &problem, const Plan &plan);

/// Sets the plan's `lhs`, `rhs` and `converting`.
void streamOperands(const Problem &problem, Plan &plan);

/// For each thread, with the plan's stages or else one.
int streamingRegisters(const Plan &plan);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_STREAMEDLHS_H

//===- Microscaled.h - Plans with scales on both operands -------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_MICROSCALED_H
#define TILEGEMM_LIB_PLANNER_MICROSCALED_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// Whether `atom` can multiply the operands of `problem`: as codes and scales
/// if it takes scales, and otherwise as their products.
bool suitsMicroscales(const Atom &atom, const Problem &problem);

/// The depths of a step that are worth scoring.
std::vector<int64_t> microscaledSteps(const Problem &problem);

/// Empty if `plan` can apply the microscales that `problem` may have, or else
/// why not.
std::string whyNotMicroscaled(const Problem &problem, const Plan &plan);

/// Sets both operands of `plan`, and what their scales add. Returns the bytes
/// of a stage.
int stageMicroscaledOperands(const Arch &arch, const Problem &problem,
                             Plan &plan);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_MICROSCALED_H

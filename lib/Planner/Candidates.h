//===- Candidates.h - The plans that are worth scoring ----------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_CANDIDATES_H
#define TILEGEMM_LIB_PLANNER_CANDIDATES_H

#include "tilegemm/Planner/Planner.h"

namespace tilegemm {

inline bool choosesDependentLaunch(const Target &target, const Config &pins) {
  // Blocks that start early would wait on the SMs that must stay free.
  return pins.pdl.value_or(target.arch->hasDependentLaunch() &&
                           !target.leavesSmsFree);
}

/// Adds to `ranking` the legal plans for `atom` that agree with `pins`,
/// unscored and perhaps none. A pinned field may take any legal value; the
/// others take those that could be the fastest.
void enumeratePlans(const Problem &problem, const Target &target,
                    const Atom &atom, const Config &pins, Ranking &ranking);

/// The first `count` of rankPlans that differ in their tile or their schedule,
/// without the work of ranking the rest or of saying why there is none.
std::vector<Plan> fastestPlans(const Problem &problem, const Target &target,
                               const Config &pins, size_t count);

/// Whether a plan that was made for other sizes can serve `problem`, which is
/// in the plan's orientation.
bool suitsSizes(const Plan &plan, const Problem &problem, const Target &target,
                const Config &pins);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_CANDIDATES_H

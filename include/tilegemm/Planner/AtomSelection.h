//===- AtomSelection.h - The instruction for a problem's types --*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_ATOMSELECTION_H
#define TILEGEMM_PLANNER_ATOMSELECTION_H

#include "tilegemm/Planner/Config.h"
#include "tilegemm/Planner/Problem.h"

namespace tilegemm {

/// The atom of `arch` that widens the inputs least and agrees with `pins`.
/// FMA is the last resort.
Result<const Atom *> selectAtom(const Problem &problem, const Arch &arch,
                                const Config &pins);

/// Says how the inputs are widened or why they miss the tensor cores. Empty if
/// `atom` multiplies them as they are.
std::string describeFallback(const Problem &problem, const Atom &atom);

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_ATOMSELECTION_H

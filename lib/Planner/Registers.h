//===- Registers.h - How many registers a plan needs ------------*- C++ -*-===//
//
// Only ptxas knows for certain. These estimates keep the planner's own choices
// clear of spills, which the tests check.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_REGISTERS_H
#define TILEGEMM_LIB_PLANNER_REGISTERS_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// For each thread that multiplies, in the K loop.
int mainLoopRegisters(const Plan &plan, const Arch &arch);
/// For the epilogue's inputs, whose loads are all in flight at once.
int inputRegisters(const Plan &plan, std::span<const EpilogueInput> inputs);

/// For the accumulators and their addresses, after the K loop.
int storeRegisters(const Plan &plan);

/// What the work loop keeps alive across the K loop, for the stores after it.
int workLoopRegisters(const Plan &plan);
/// What such a thread may have if its block is alone on the SM.
int registerLimit(const Plan &plan);

/// Drops the plans in which ptxas is likely to spill, although the estimates
/// above allow them. It never drops them all, so such a plan can be pinned.
void dropRiskyPlans(std::vector<Plan> &plans, const Arch &arch,
                    bool hasEpilogueInputs);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_REGISTERS_H

//===- TensorMemoryPlans.h - Plans with tcgen05 -----------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_TENSORMEMORYPLANS_H
#define TILEGEMM_LIB_PLANNER_TENSORMEMORYPLANS_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// Empty if tensor memory, should `plan` use it, holds its accumulators and the
/// scales of so many `stages`, or else why not.
std::string whyNotInTensorMemory(const Plan &plan, int stages);

/// The most stages that are worth their columns of tensor memory.
int stagesForTensorMemory(const Plan &plan);

/// How long the multiplies stand still after each tile, because its
/// accumulators have no second buffer.
double bufferStallClocks(const Plan &plan);

/// What a step's copies of microscales into their tiled order take of L1.
double scatteringClocks(const Plan &plan);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_TENSORMEMORYPLANS_H

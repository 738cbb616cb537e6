//===- TensorMemoryPlans.h - Plans with tcgen05 -----------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_TENSORMEMORYPLANS_H
#define TILEGEMM_LIB_PLANNER_TENSORMEMORYPLANS_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// Empty if tensor memory, should `plan` use it, holds its accumulators and the
/// scales of so many `stages`, or else why not.
std::string whyNotInTensorMemory(const Plan &plan, int stages);

/// Whether its blocks multiply in pairs. A plan has that cluster from the
/// moment that it has its tile, since it halves what each stage holds of the
/// rhs.
bool isPaired(const Plan &plan);

/// How many blocks are worth scoring for each multiply with `tiling`. The
/// problem and the pins are in its orientation.
std::vector<int> pairings(const Problem &problem, const Config &pins,
                          const WarpTiling &tiling);

/// If `plan` is paired, leaves each block its half of the rhs.
void shareRhs(Plan &plan);

/// Empty if tcgen05 can have the cluster of `plan`, or else why not.
std::string whyNotPaired(const Plan &plan);

/// What a stage waits longer because a pair's blocks tell each other of it.
double forwardingClocks(const Plan &plan);

/// The most stages that are worth their columns of tensor memory.
int stagesForTensorMemory(const Plan &plan);

/// How long the multiplies stand still after each tile, because its
/// accumulators have no second buffer.
double bufferStallClocks(const Plan &plan);

/// What a step's copies of microscales into their tiled order take of L1.
double scatteringClocks(const Plan &plan);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_TENSORMEMORYPLANS_H

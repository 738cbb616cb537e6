//===- SplitCounts.h - One kernel for many splits of K ----------*- C++ -*-===//
//
// A kernel that splits K learns the number of parts from its launch. Any number
// suits the workspace. A cluster's inbox must have room for it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_SPLITCOUNTS_H
#define TILEGEMM_LIB_PLANNER_SPLITCOUNTS_H

#include "tilegemm/Planner/Planner.h"

namespace tilegemm {

/// `plan` with the number of parts whose kernel can take the most others, and
/// as many blocks on an SM.
Plan withRoomToSplit(const Plan &plan, const Problem &problem,
                     const Target &target, const Config &pins);

/// Whether the kernel of `plan` can be launched with `count` parts.
bool hasRoomToSplit(const Plan &plan, int count, const Target &target);

/// The numbers of parts that may be the fastest for `problem`, which is in the
/// plan's orientation.
std::vector<int> usefulSplits(const Plan &plan, const Problem &problem,
                              const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_SPLITCOUNTS_H

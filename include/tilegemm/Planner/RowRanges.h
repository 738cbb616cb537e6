//===- RowRanges.h - Plans for every M, made ahead of time ------*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_ROWRANGES_H
#define TILEGEMM_PLANNER_ROWRANGES_H

#include "tilegemm/Planner/Planner.h"

#include <functional>
#include <map>

namespace tilegemm {

/// The pins for a problem of one size.
using PinsOf = std::function<Result<Config>(const Problem &)>;

/// Few configs for all M, at the N and K of `problem`. Each serves the Ms above
/// the key before it, up to its own. The last key is kMaxExtent.
Result<std::map<int64_t, Config>>
chooseForAllRows(Problem problem, const Target &target, const PinsOf &pinsOf);

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_ROWRANGES_H

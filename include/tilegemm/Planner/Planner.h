//===- Planner.h - Choosing the best plan for a problem ---------*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_PLANNER_H
#define TILEGEMM_PLANNER_PLANNER_H

#include "tilegemm/Hardware/Target.h"
#include "tilegemm/Planner/Config.h"
#include "tilegemm/Planner/Problem.h"

#include <vector>

namespace tilegemm {

/// A legal kernel for a problem, and what the cost model makes of it.
struct Candidate {
  /// Every field is pinned, so that Program::lower gives exactly this kernel.
  Config config;
  double predictedUs = 0;
};

/// The legal candidates that agree with `pins`, the fastest first. Fails, with
/// a legal value for the pin at fault, if there is none.
Result<std::vector<Candidate>>
rankCandidates(const Problem &problem, const Target &target, const Config &pins);

/// The config for one call of a kernel whose sizes are dynamic. Calls that
/// differ only in M get few distinct configs. Thread-safe; it takes
/// microseconds or, for a new N and K, milliseconds.
Result<Config> chooseForCall(const Problem &problem, const Target &target,
                             const Config &pins);

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_PLANNER_H

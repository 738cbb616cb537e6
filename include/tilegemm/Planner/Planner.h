//===- Planner.h - Choosing the best plan for a problem ---------*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_PLANNER_H
#define TILEGEMM_PLANNER_PLANNER_H

#include "tilegemm/Planner/Plan.h"

#include <vector>

namespace tilegemm {

/// The candidates that broke one rule.
struct Rejection {
  int count = 0;
  /// The first of them, and what was wrong with it.
  Shape tile;
  std::string reason;
};

struct Ranking {
  /// The sizes that were planned for: a dynamic one counts as kTypicalExtent.
  Shape shape;
  /// Never empty; the fastest first.
  std::vector<Plan> plans;
  std::vector<Rejection> rejections;
};

inline constexpr int64_t kTypicalExtent = 4096, kTypicalGroups = 8;

/// With a typical value for each dynamic size.
Problem withTypicalSizes(Problem problem);

/// Scores every legal plan that agrees with `pins`. Fails, with a legal value
/// for the pin at fault, if there is none.
Result<Ranking> rankPlans(const Problem &problem, const Target &target,
                          const Config &pins);

/// The rule that rankPlans would blame for having no plan, if there is one.
std::optional<Rejection> nearestRejection(const Problem &problem,
                                          const Target &target,
                                          const Config &pins);

/// A legal kernel for a problem, and what the cost model makes of it.
struct Candidate {
  /// Every field is pinned, so that Program::lower gives exactly this kernel.
  Config config;
  double predictedUs = 0;
};

/// The plans of rankPlans, as configs.
Result<std::vector<Candidate>> rankCandidates(const Problem &problem,
                                              const Target &target,
                                              const Config &pins);

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_PLANNER_H

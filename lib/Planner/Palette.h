//===- Palette.h - A few plans that serve many sizes ------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_PALETTE_H
#define TILEGEMM_LIB_PLANNER_PALETTE_H

#include "tilegemm/Planner/Planner.h"

namespace tilegemm {

/// The best plan changes every few rows or columns, and each plan is a kernel
/// to compile. A palette has the few that together serve a range of sizes best.
class Palette {
public:
  /// A shape that calls may have, and how likely it is.
  struct Sample {
    Shape shape;
    double weight = 1;
  };

  /// Takes up to `count` of the plans that are fastest for `planned`, so that
  /// `judged` lose the least time. The shape of `problem` is ignored.
  Palette(const Problem &problem, const Target &target, const Config &pins,
          std::span<const Shape> planned, std::span<const Sample> judged,
          size_t count);

  /// The one that is predicted to be fastest. Null if none can run `problem`.
  const Plan *fastestFor(const Problem &problem, const Target &target) const;

private:
  double timeOf(const Plan &plan, const Problem &problem,
                const Target &target) const;

  Config pins;
  std::vector<Plan> plans;
};

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_PALETTE_H

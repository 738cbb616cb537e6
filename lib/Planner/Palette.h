//===- Palette.h - A few plans that serve many sizes ------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_PALETTE_H
#define TILEGEMM_LIB_PLANNER_PALETTE_H

#include "tilegemm/Planner/Family.h"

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

  /// Whether each launch can choose how many parts a kernel splits K into.
  enum class Splits : uint8_t { Fixed, ByLaunch };

  /// Takes up to `count` of the plans that are fastest for `planned`, so that
  /// `judged` lose the least time. The shape of `problem` is ignored.
  Palette(const Problem &problem, const Target &target, const Config &pins,
          std::span<const Shape> planned, std::span<const Sample> judged,
          size_t count, Splits splits);

  /// The one that is predicted to be fastest. Nothing if none can run
  /// `problem`.
  std::optional<CallPlan> fastestFor(const Problem &problem,
                                     const Target &target) const;

private:
  struct Run {
    double us;
    int splitK;
  };
  /// With the number of parts that suits `problem` best.
  Run fastestRun(const Plan &plan, const Problem &problem,
                 const Target &target) const;

  Config pins;
  Splits splits;
  std::vector<Plan> plans;
};

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_PALETTE_H

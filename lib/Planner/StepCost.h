//===- StepCost.h - What one K step of one block takes ----------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_STEPCOST_H
#define TILEGEMM_LIB_PLANNER_STEPCOST_H

#include "tilegemm/Planner/CostModel.h"

#include <array>
#include <cmath>

namespace tilegemm {

/// Times are in SM clocks.
struct StepCost {
  /// Of the SM's busiest unit, which blocks on one SM take in turn.
  double smClocks = 0;
  /// What its power adds to that when every SM is as busy, and clocks drop.
  double throttleClocks = 0;
  /// What its warps take once their operands are there, with the SM to itself.
  double ownClocks = 0;
  /// The part of the memory's latency that the step cannot hide.
  double waitClocks = 0;
  /// What it asks of L2 for the lhs, and for the rhs.
  std::array<double, 2> l2Bytes = {};
  /// Whether SMs that want the same line of each at once may ask L2 only once.
  std::array<bool, 2> isMerged = {};
  /// What memory moves for each byte that the step uses of it.
  double memoryOverhead = 1;
};

/// `shape` is in the plan's orientation, and is not empty.
StepCost stepCost(const Shape &shape, const Target &target, const Plan &plan,
                  const CostConstants &constants);

/// Multiply-adds for each SM and clock.
double multiplyRate(const Target &target, const Atom &atom,
                    const CostConstants &constants);

inline double bytesOf(ElementType type) { return bitsOf(type) / 8.0; }

/// Limits that are close get in each other's way, so this is a soft maximum:
/// the norm of order 2 to the `Squarings`.
template <int Squarings>
double slowest(std::initializer_list<double> limits) {
  double sum = 0;
  for (double limit : limits) {
    for (int i = 0; i < Squarings; ++i)
      limit *= limit;
    sum += limit;
  }
  for (int i = 0; i < Squarings; ++i)
    sum = std::sqrt(sum);
  return sum;
}

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_STEPCOST_H

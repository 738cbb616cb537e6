//===- Fit.cpp - The constants that explain some timings best -------------===//
//
// Levenberg-Marquardt steps on the constants' logarithms. Each step weighs the
// squared errors anew, so that what is minimised is their size, and one wild
// timing cannot pull the fit.
//
//===----------------------------------------------------------------------===//

#include "Fit.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

using namespace tilegemm;

using Vector = std::vector<double>;

static constexpr std::array kMembers = {
#define TILEGEMM_COST(name, value) &CostConstants::name,
#include "tilegemm/Planner/CostConstants.def"
};

/// What two timings of one kernel differ by.
static constexpr double kNoise = 0.015;
/// An error that all of a case's candidates share changes no pick.
static constexpr double kSharedErrorWeight = 0.2;
/// Holds the constants in place that the timings say little about.
static constexpr double kPull = 2e-4;
static constexpr int kSteps = 40;

static double dot(const Vector &a, const Vector &b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

static Vector predictionsOf(const Cases::value_type &entry,
                            const CostConstants &constants) {
  const auto &[problem, target] = entry.first;
  Vector predicted;
  for (const Timing &timing : entry.second)
    predicted.push_back(
        estimate(problem, target, timing.plan, constants).totalUs());
  return predicted;
}

static double bestUs(const std::vector<Timing> &timings) {
  return std::ranges::min(timings, {}, &Timing::measuredUs).measuredUs;
}

/// For each case, the weight of its shared error and then of each candidate's
/// own. Long cases count most, as a share of their time is worth more, and so
/// do candidates that are fast or are predicted to be.
static Vector weightsOf(const Cases &cases, const CostConstants &constants) {
  Vector weights;
  for (const auto &entry : cases) {
    Vector predicted = predictionsOf(entry, constants), own;
    double best = bestUs(entry.second), least = std::ranges::min(predicted);
    for (auto [timing, us] : llvm::zip(entry.second, predicted))
      own.push_back(
          std::pow(std::max(best / timing.measuredUs, least / us), 6));
    double ofCase = std::cbrt(best),
           total = std::reduce(own.begin(), own.end());
    weights.push_back(kSharedErrorWeight * ofCase);
    for (double weight : own)
      weights.push_back(weight / total * ofCase);
  }
  double total = std::reduce(weights.begin(), weights.end());
  for (double &weight : weights)
    weight /= total;
  return weights;
}

/// The errors in the times' logarithms, in the order of `weights`.
static Vector errorsOf(const Cases &cases, const Vector &weights,
                       const CostConstants &constants) {
  Vector errors;
  for (const auto &entry : cases) {
    Vector own = predictionsOf(entry, constants);
    double shared = 0, total = 0;
    for (auto [i, error] : llvm::enumerate(own)) {
      error = std::log(error / entry.second[i].measuredUs);
      double weight = weights[errors.size() + 1 + i];
      shared += weight * error;
      total += weight;
    }
    shared /= total;
    errors.push_back(shared);
    for (double error : own)
      errors.push_back(error - shared);
  }
  return errors;
}

static double lossOf(const Cases &cases, const Vector &weights,
                     const CostConstants &constants) {
  double loss = 0;
  for (auto [weight, error] :
       llvm::zip(weights, errorsOf(cases, weights, constants)))
    loss += weight * std::hypot(error, kNoise);
  return loss;
}

Score tilegemm::scoreOf(const Cases &cases, const CostConstants &constants) {
  Score score = {.loss = lossOf(cases, weightsOf(cases, constants), constants)};
  for (const auto &entry : cases) {
    Vector predicted = predictionsOf(entry, constants);
    ptrdiff_t pick = std::ranges::min_element(predicted) - predicted.begin();
    score.pickSpeed += bestUs(entry.second) / entry.second[pick].measuredUs /
                       double(cases.size());
  }
  return score;
}

/// The present constants, each scaled by the exponential of its `drift`.
static CostConstants constantsAt(const Vector &drift) {
  CostConstants constants;
  for (auto [member, by] : llvm::zip(kMembers, drift))
    constants.*member *= std::exp(by);
  return constants;
}

namespace {
/// The loss near one point, as far as the errors are linear in the drift.
struct Quadratic {
  Quadratic(const Cases &cases, const Vector &weights, const Vector &drift);
  /// The step towards the least loss. More `damping` makes it shorter.
  Vector step(double damping) const;

  Vector gradient;
  std::vector<Vector> curvature;
};
} // namespace

Quadratic::Quadratic(const Cases &cases, const Vector &weights,
                     const Vector &drift) {
  // Wide enough to see past the corners of the model's minima and maxima.
  constexpr double kNudge = 0.02;
  Vector errors = errorsOf(cases, weights, constantsAt(drift)), scales;
  for (auto [weight, error] : llvm::zip(weights, errors))
    scales.push_back(std::sqrt(weight / std::hypot(error, kNoise)));

  std::vector<Vector> slopes;
  for (size_t i = 0; i < drift.size(); ++i) {
    Vector nudged = drift;
    nudged[i] += kNudge;
    slopes.push_back(errorsOf(cases, weights, constantsAt(nudged)));
    for (auto [slope, error, scale] : llvm::zip(slopes[i], errors, scales))
      slope = (slope - error) / kNudge * scale;
  }
  for (auto [error, scale] : llvm::zip(errors, scales))
    error *= scale;
  for (auto [i, slope] : llvm::enumerate(slopes)) {
    gradient.push_back(dot(slope, errors) + 2 * kPull * drift[i]);
    curvature.emplace_back();
    for (const Vector &other : slopes)
      curvature[i].push_back(dot(slope, other));
    curvature[i][i] += 2 * kPull;
  }
}

Vector Quadratic::step(double damping) const {
  constexpr int kGaussSeidelSweeps = 2000;
  Vector step(gradient.size());
  for (int sweep = 0; sweep < kGaussSeidelSweeps; ++sweep)
    for (auto [i, row] : llvm::enumerate(curvature))
      step[i] -= (gradient[i] + dot(row, step) + damping * step[i]) /
                 (row[i] + damping);
  return step;
}

CostConstants tilegemm::fit(const Cases &cases) {
  Vector drift(kMembers.size());
  for (int i = 0; i < kSteps; ++i) {
    Vector weights = weightsOf(cases, constantsAt(drift));
    Quadratic near(cases, weights, drift);
    std::vector<Vector> tried = {drift};
    for (double damping : {1e-4, 1e-3, 1e-2, 1e-1, 1.0}) {
      tried.push_back(near.step(damping));
      for (auto [next, last] : llvm::zip(tried.back(), drift))
        next += last;
    }
    Vector best = std::ranges::min(tried, {}, [&](const Vector &at) {
      return lossOf(cases, weights, constantsAt(at)) + kPull * dot(at, at);
    });
    if (best == drift)
      break;
    drift = best;
  }
  return constantsAt(drift);
}

//===- Fit.cpp - The constants that explain some timings best -------------===//
//
// The fit moves the constants' logarithms. The model is slow to evaluate, so
// each round takes it to be linear near the present point, and has NLopt
// minimise the loss within a radius that shrinks from round to round.
//
//===----------------------------------------------------------------------===//

#include "Fit.h"

#include "Loss.h"
#include "tilegemm/Support/Parallel.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <nlopt.h>
#include <numeric>

using namespace tilegemm;
using llvm::ArrayRef;

using Vector = std::vector<double>;

/// Holds the constants in place that the timings say little about.
static constexpr double kPull = 2e-4;
/// A share of a shorter time than this is worth less.
static constexpr double kLongUs = 20;
static constexpr int kRounds = 16, kEvaluationsPerRound = 120;
static constexpr double kFirstRadius = 0.27, kLastRadius = 0.03;

namespace {
/// The logarithms of the times of all cases' candidates, case after case.
class Times {
public:
  explicit Times(const Cases &cases);
  Vector predicted(const CostConstants &constants) const;
  Loss loss(ArrayRef<double> predicted) const;
  Vector pickSpeeds(ArrayRef<double> predicted) const;

private:
  struct Span {
    size_t first, size;
    double weight;
  };
  const Cases &cases;
  std::vector<Span> spans;
  Vector measured;
};
} // namespace

Times::Times(const Cases &cases) : cases(cases) {
  double total = 0;
  for (const Case &timed : llvm::make_second_range(cases)) {
    double best =
        std::ranges::min(timed.timings, {}, &Timing::measuredUs).measuredUs;
    spans.push_back({measured.size(), timed.timings.size(),
                     timed.weight * std::cbrt(std::min(best, kLongUs))});
    total += spans.back().weight;
    for (const Timing &timing : timed.timings)
      measured.push_back(std::log(timing.measuredUs));
  }
  for (Span &span : spans)
    span.weight /= total;
}

Vector Times::predicted(const CostConstants &constants) const {
  Vector times;
  for (const auto &[key, timed] : cases)
    for (const Timing &timing : timed.timings)
      times.push_back(std::log(
          estimate(key.first, key.second, timing.plan, constants).totalUs()));
  return times;
}

Loss Times::loss(ArrayRef<double> predicted) const {
  Loss total;
  for (auto [first, size, weight] : spans) {
    Loss own = lossOf(predicted.slice(first, size),
                      ArrayRef(measured).slice(first, size));
    total.value += weight * own.value;
    for (double slope : own.slopes)
      total.slopes.push_back(weight * slope);
  }
  return total;
}

Vector Times::pickSpeeds(ArrayRef<double> predicted) const {
  Vector speeds;
  for (const Span &span : spans) {
    ArrayRef<double> guesses = predicted.slice(span.first, span.size);
    ArrayRef<double> times = ArrayRef(measured).slice(span.first, span.size);
    ptrdiff_t pick = std::ranges::min_element(guesses) - guesses.begin();
    speeds.push_back(std::exp(std::ranges::min(times) - times[pick]));
  }
  return speeds;
}

Score tilegemm::scoreOf(const Cases &cases, const CostConstants &constants) {
  Times times(cases);
  Vector predicted = times.predicted(constants);
  Vector speeds = times.pickSpeeds(predicted);
  return {times.loss(predicted).value,
          std::reduce(speeds.begin(), speeds.end()) / double(speeds.size()),
          std::ranges::min(speeds)};
}

/// The present constants, each scaled by the exponential of its `drift`.
static CostConstants constantsAt(ArrayRef<Constant> free, const Vector &drift) {
  CostConstants constants;
  for (auto [constant, by] : llvm::zip(free, drift))
    constants.*constant *= std::exp(by);
  return constants;
}

namespace {
/// The model near one point, as far as it is linear in the drift.
class Tangent {
public:
  Tangent(const Times &times, ArrayRef<Constant> free, const Vector &origin);
  /// The loss at `drift`. It fills in `gradient`, unless that is null.
  double lossAt(ArrayRef<double> drift, double *gradient) const;

private:
  const Times &times;
  Vector origin, predicted;
  /// Of all predictions, with respect to each constant.
  std::vector<Vector> slopes;
};
} // namespace

Tangent::Tangent(const Times &times, ArrayRef<Constant> free,
                 const Vector &origin)
    : times(times), origin(origin),
      predicted(times.predicted(constantsAt(free, origin))) {
  // Wide enough to see past the corners of the model's minima and maxima.
  constexpr double kNudge = 0.03;
  slopes.resize(free.size());
  parallelFor(free.size(), [&](size_t i) {
    Vector nudged = origin;
    nudged[i] += kNudge;
    slopes[i] = times.predicted(constantsAt(free, nudged));
    for (auto [slope, time] : llvm::zip(slopes[i], predicted))
      slope = (slope - time) / kNudge;
  });
}

double Tangent::lossAt(ArrayRef<double> drift, double *gradient) const {
  Vector moved = predicted;
  for (auto [ofConstant, to, from] : llvm::zip(slopes, drift, origin))
    for (auto [time, slope] : llvm::zip(moved, ofConstant))
      time += slope * (to - from);
  Loss loss = times.loss(moved);
  for (auto [i, by] : llvm::enumerate(drift)) {
    loss.value += kPull * by * by;
    if (gradient)
      gradient[i] = std::inner_product(slopes[i].begin(), slopes[i].end(),
                                       loss.slopes.begin(), 2 * kPull * by);
  }
  return loss.value;
}

/// The best point that it finds within `radius` of `drift`.
static Vector descend(Tangent tangent, Vector drift, double radius) {
  std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(
      nlopt_create(NLOPT_LD_MMA, drift.size()), nlopt_destroy);
  for (auto [i, by] : llvm::enumerate(drift)) {
    nlopt_set_lower_bound(optimiser.get(), static_cast<int>(i), by - radius);
    nlopt_set_upper_bound(optimiser.get(), static_cast<int>(i), by + radius);
  }
  nlopt_set_maxeval(optimiser.get(), kEvaluationsPerRound);
  nlopt_set_min_objective(
      optimiser.get(),
      [](unsigned size, const double *at, double *gradient, void *model) {
        return static_cast<Tangent *>(model)->lossAt({at, size}, gradient);
      },
      &tangent);
  double loss = 0;
  nlopt_optimize(optimiser.get(), drift.data(), &loss);
  return drift;
}

CostConstants tilegemm::fit(const Cases &cases, ArrayRef<Constant> free) {
  Times times(cases);
  Vector drift(free.size());
  for (int round = 0; round < kRounds; ++round)
    drift = descend(
        Tangent(times, free, drift), drift,
        std::lerp(kFirstRadius, kLastRadius, double(round) / (kRounds - 1)));
  return constantsAt(free, drift);
}

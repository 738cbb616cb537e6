//===- Loss.cpp - How badly predictions serve the planner -----------------===//
//
// The loss has two parts. The regret is the time that the model's pick loses to
// the best candidate, which is what users feel. The error of the predictions
// keeps the constants meaningful, so that they hold for other shapes.
//
//===----------------------------------------------------------------------===//

#include "Loss.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

using namespace tilegemm;
using llvm::ArrayRef;

using Vector = std::vector<double>;

/// Predictions this close count as a toss-up, which gives the regret a slope.
static constexpr double kTossUp = 0.008;
/// A regret of this size counts double at the margin, up to the second size.
static constexpr double kPainfulRegret = 0.03, kWildRegret = 0.1;
/// What two timings of one kernel differ by.
static constexpr double kNoise = 0.015;
/// How far behind the best a candidate's error still matters.
static constexpr double kContention = 0.125;
/// An error that all of a problem's candidates share changes no pick.
static constexpr double kSharedErrorWeight = 0.2;

static double dot(ArrayRef<double> a, ArrayRef<double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

static Vector lagsOf(ArrayRef<double> times) {
  double least = std::ranges::min(times);
  Vector lags;
  for (double time : times)
    lags.push_back(time - least);
  return lags;
}

/// Shares that add up to one, and fall by a factor of e with each `width`.
static Vector sharesOf(Vector lags, double width) {
  for (double &lag : lags)
    lag = std::exp(-lag / width);
  double total = std::reduce(lags.begin(), lags.end());
  for (double &share : lags)
    share /= total;
  return lags;
}

static void addRegret(ArrayRef<double> predicted, ArrayRef<double> measured,
                      Loss &loss) {
  Vector lags = lagsOf(measured);
  Vector chances = sharesOf(lagsOf(predicted), kTossUp);
  double regret = dot(chances, lags), tamed = std::min(regret, kWildRegret);
  loss.value += regret + tamed * (regret - tamed / 2) / kPainfulRegret;
  for (auto [slope, chance, lag] : llvm::zip(loss.slopes, chances, lags))
    slope += (1 + tamed / kPainfulRegret) * chance * (regret - lag) / kTossUp;
}

/// Counts the errors' sizes and not their squares, so that one wild timing
/// cannot pull the fit. The weights are taken to be fixed.
static void addError(ArrayRef<double> predicted, ArrayRef<double> measured,
                     Loss &loss) {
  Vector lags = lagsOf(measured);
  for (auto [lag, predictedLag] : llvm::zip(lags, lagsOf(predicted)))
    lag = std::min(lag, predictedLag);
  Vector weights = sharesOf(lags, kContention);

  double shared = dot(weights, predicted) - dot(weights, measured);
  double sharedSize = std::hypot(shared, kNoise);
  double sharedSlope = kSharedErrorWeight * shared / sharedSize;
  loss.value += kSharedErrorWeight * sharedSize;
  for (auto [i, weight] : llvm::enumerate(weights)) {
    double own = predicted[i] - measured[i] - shared;
    double size = std::hypot(own, kNoise);
    loss.value += weight * size;
    loss.slopes[i] += weight * own / size;
    sharedSlope -= weight * own / size;
  }
  for (auto [slope, weight] : llvm::zip(loss.slopes, weights))
    slope += weight * sharedSlope;
}

Loss tilegemm::lossOf(ArrayRef<double> predicted, ArrayRef<double> measured) {
  Loss loss = {.slopes = Vector(predicted.size())};
  addRegret(predicted, measured, loss);
  addError(predicted, measured, loss);
  return loss;
}

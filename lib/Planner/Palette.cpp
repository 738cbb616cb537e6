//===- Palette.cpp - A few plans that serve many sizes --------------------===//

#include "Palette.h"

#include "Candidates.h"
#include "SplitCounts.h"
#include "tilegemm/Planner/CostModel.h"
#include "tilegemm/Support/Parallel.h"

#include <cmath>
#include <limits>
#include <set>
#include <tuple>

using namespace tilegemm;

/// A plan that is second best at many sizes may be the best at none.
static constexpr size_t kPlansOfEachShape = 4;
static constexpr double kNever = std::numeric_limits<double>::infinity();
/// Stands for kNever in a sum of losses.
static constexpr double kWorstLoss = 1000;

static Plan withSplit(Plan plan, int count) {
  plan.grid.splitK = count;
  return plan;
}

Palette::Run Palette::fastestRun(const Plan &plan, const Problem &problem,
                                 const Target &target) const {
  Problem oriented = plan.swap ? problem.transposed() : problem;
  Run fastest = {kNever, plan.grid.splitK};
  auto consider = [&](const Plan &own) {
    if (!suitsSizes(own, oriented, target, pins))
      return;
    if (double us = estimate(problem, target, own).totalUs(); us < fastest.us)
      fastest = {us, own.grid.splitK};
  };
  if (splits == Splits::Fixed || plan.grid.splitK == 1) {
    consider(plan);
    return fastest;
  }
  for (int count : usefulSplits(plan, oriented, target))
    if (hasRoomToSplit(plan, count, target))
      consider(withSplit(plan, count));
  return fastest;
}

static Problem withShape(Problem problem, const Shape &shape) {
  problem.shape = shape;
  return problem;
}

/// In the order of `planned`, whichever thread finds each.
static std::vector<Plan> goodPlans(const Problem &problem, const Target &target,
                                   const Config &pins,
                                   std::span<const Shape> planned,
                                   Palette::Splits splits) {
  std::vector<std::vector<Plan>> fastest(planned.size());
  parallelFor(planned.size(), [&](size_t i) {
    Problem sized = withShape(problem, planned[i]);
    fastest[i] = fastestPlans(sized, target, pins, kPlansOfEachShape);
    if (splits == Palette::Splits::ByLaunch)
      for (Plan &plan : fastest[i])
        plan = withRoomToSplit(plan, sized, target, pins);
  });
  std::vector<Plan> plans;
  std::set<Config> seen;
  for (const std::vector<Plan> &own : fastest)
    for (const Plan &plan : own)
      if (seen.insert(plan.config()).second)
        plans.push_back(plan);
  return plans;
}

/// For each sample, what each plan loses there to the fastest.
using Losses = std::vector<std::vector<double>>;

/// The plan that takes the most from the loss of `chosen`, if any takes some.
static std::optional<size_t> bestAddition(const Losses &losses,
                                          std::span<const size_t> chosen) {
  std::vector<double> gains(losses.front().size());
  for (const std::vector<double> &ofSample : losses) {
    double least = 2 * kWorstLoss;
    for (size_t plan : chosen)
      least = std::min(least, ofSample[plan]);
    for (size_t plan = 0; plan < gains.size(); ++plan)
      gains[plan] += std::max(least - ofSample[plan], 0.0);
  }
  auto best = std::ranges::max_element(gains);
  if (best == gains.end() || *best == 0)
    return std::nullopt;
  return best - gains.begin();
}

Palette::Palette(const Problem &problem, const Target &target,
                 const Config &pins, std::span<const Shape> planned,
                 std::span<const Sample> judged, size_t count, Splits splits)
    : pins(pins), splits(splits) {
  std::vector<Plan> good = goodPlans(problem, target, pins, planned, splits);
  Losses losses(judged.size());
  parallelFor(judged.size(), [&](size_t i) {
    Problem sized = withShape(problem, judged[i].shape);
    double least = kNever;
    for (const Plan &plan : good)
      least = std::min(
          least, losses[i].emplace_back(fastestRun(plan, sized, target).us));
    // By the square, one cliff counts for more than several small losses.
    for (double &time : losses[i])
      time = time == kNever
                 ? kWorstLoss
                 : std::min(judged[i].weight * (std::pow(time / least, 2) - 1),
                            kWorstLoss);
  });

  // The first choices are compromises, so each is made again beside the rest.
  constexpr size_t kRounds = 3;
  std::vector<size_t> chosen;
  for (size_t turn = 0; turn < kRounds * count; ++turn) {
    if (chosen.size() == count)
      chosen.erase(chosen.begin());
    if (std::optional<size_t> plan = bestAddition(losses, chosen))
      chosen.push_back(*plan);
  }
  for (size_t plan : chosen)
    plans.push_back(good[plan]);
}

std::optional<CallPlan> Palette::fastestFor(const Problem &problem,
                                            const Target &target) const {
  const Plan *fastest = nullptr;
  Run least = {kNever, 1};
  for (const Plan &plan : plans)
    if (Run run = fastestRun(plan, problem, target); run.us < least.us)
      std::tie(fastest, least) = std::pair(&plan, run);
  if (!fastest)
    return std::nullopt;
  return CallPlan{withSplit(*fastest, least.splitK), fastest->config()};
}

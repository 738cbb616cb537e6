//===- Planner.cpp - Choosing the best plan for a problem -----------------===//

#include "tilegemm/Planner/Planner.h"

#include "Candidates.h"
#include "ProgramPlans.h"
#include "Registers.h"
#include "SummationOrder.h"
#include "tilegemm/Planner/AtomSelection.h"
#include "tilegemm/Planner/CostModel.h"
#include "tilegemm/Support/Try.h"

#include <tuple>

using namespace tilegemm;

Problem tilegemm::withTypicalSizes(Problem problem) {
  for (int64_t *size : {&problem.shape.m, &problem.shape.n, &problem.shape.k})
    if (*size == kDynamic)
      *size = kTypicalExtent;
  if (problem.groups == kDynamic)
    problem.groups = kTypicalGroups;
  return problem;
}

static constexpr size_t kUsualMostPlans = 1 << 15;

/// The legal plans with their times, in no order and perhaps none.
static Result<Ranking> score(const Problem &problem, const Target &target,
                             const Config &given) {
  TILEGEMM_TRY_ASSIGN(Config pins, pinSummationOrder(problem, target, given));
  Ranking ranking;
  if (problem.program) {
    TILEGEMM_TRY(enumerateProgramPlans(problem, target, pins, ranking));
  } else {
    TILEGEMM_TRY_ASSIGN(auto atoms, selectAtoms(problem, target, pins));
    // Growing by steps would spend up to a third of the time on copies.
    ranking.plans.reserve(kUsualMostPlans);
    for (const Atom *atom : atoms)
      enumeratePlans(problem, target, *atom, pins, ranking);
    dropRiskyPlans(ranking.plans, *target.arch, !problem.inputs.empty());
  }
  Problem sized = withTypicalSizes(problem);
  for (Plan &plan : ranking.plans)
    plan.predictedUs = estimate(sized, target, plan).totalUs();
  return ranking;
}

std::vector<Plan> tilegemm::fastestPlans(const Problem &problem,
                                         const Target &target,
                                         const Config &pins, size_t count) {
  Result<Ranking> ranking = score(problem, target, pins);
  auto kindOf = [](const Plan &plan) {
    return std::tuple(plan.swap, plan.grid.tile.m, plan.grid.tile.n,
                      plan.grid.schedule);
  };
  std::vector<Plan> fastest;
  while (ranking && fastest.size() < count) {
    const Plan *next = nullptr;
    for (const Plan &plan : ranking->plans)
      if ((!next || plan.predictedUs < next->predictedUs) &&
          !std::ranges::count(fastest, kindOf(plan), kindOf))
        next = &plan;
    if (!next)
      break;
    fastest.push_back(*next);
  }
  return fastest;
}

static std::optional<Plan> bestPlan(const Problem &problem,
                                    const Target &target, const Config &pins) {
  std::vector<Plan> fastest = fastestPlans(problem, target, pins, 1);
  return fastest.empty() ? std::nullopt : std::optional(fastest.front());
}

std::optional<Rejection> tilegemm::nearestRejection(const Problem &problem,
                                                    const Target &target,
                                                    const Config &pins) {
  Result<Ranking> ranking = score(problem, target, pins);
  if (!ranking || !ranking->plans.empty())
    return std::nullopt;
  return ranking->rejections.front();
}

/// Finds a pin whose change alone makes the rest legal, and a value for it.
static std::string suggestFix(const Problem &problem, const Target &target,
                              const Config &pins) {
  std::string fix;
  auto tryFreeing = [&](auto field) {
    Config freed = pins;
    freed.*field = std::nullopt;
    if constexpr (std::is_same_v<decltype(field), decltype(&Config::warps)>)
      if (field == &Config::warps)
        freed.warpCount = std::nullopt;
    if (freed == pins)
      return false;
    std::optional<Plan> best = bestPlan(problem, target, freed);
    if (!best)
      return false;
    Config legal;
    legal.*field = best->config().*field;
    if (legal == Config())
      legal.mainLoop = best->mainLoop;
    fix = toString(legal);
    return true;
  };
  if (tryFreeing(&Config::pdl) || tryFreeing(&Config::mainLoop) ||
      tryFreeing(&Config::cluster) || tryFreeing(&Config::splitK) ||
      tryFreeing(&Config::schedule) || tryFreeing(&Config::stages) ||
      tryFreeing(&Config::warps) || tryFreeing(&Config::loadA) ||
      tryFreeing(&Config::loadB) || tryFreeing(&Config::swap) ||
      tryFreeing(&Config::tile))
    return "; " + fix + " would be legal";

  std::optional<Plan> unpinned = bestPlan(problem, target, Config());
  return unpinned ? "; a legal config is " + toString(unpinned->config()) : "";
}

Result<Ranking> tilegemm::rankPlans(const Problem &problem,
                                    const Target &target, const Config &pins) {
  Result<Ranking> ranking = score(problem, target, pins);
  if (ranking)
    std::ranges::sort(ranking->plans, {}, &Plan::predictedUs);
  if (!ranking || !ranking->plans.empty())
    return ranking;
  const Rejection &nearest = ranking->rejections.front();
  return makeError(pins == Config() ? "no config can work"
                                    : concat("the config '", toString(pins),
                                             "' cannot work"),
                   " on ", target.arch->name, ": for the tile ", nearest.tile,
                   ", ", nearest.reason, suggestFix(problem, target, pins));
}

Result<std::vector<Candidate>> tilegemm::rankCandidates(const Problem &problem,
                                                        const Target &target,
                                                        const Config &pins) {
  Result<Ranking> ranking = rankPlans(problem, target, pins);
  if (!ranking)
    return ranking.error();
  std::vector<Candidate> candidates;
  candidates.reserve(ranking->plans.size());
  for (const Plan &plan : ranking->plans)
    candidates.push_back({plan.config(), plan.predictedUs});
  return candidates;
}

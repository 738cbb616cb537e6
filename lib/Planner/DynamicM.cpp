//===- DynamicM.cpp - Few kernels for an M that changes at each call ------===//
//
// The best plan changes every few rows, and each plan is a kernel to compile.
// So a problem gets a palette: the best plans at a ladder of row counts. A call
// takes whichever of them the cost model prefers at its own M.
//
//===----------------------------------------------------------------------===//

#include "Candidates.h"
#include "tilegemm/Planner/CostModel.h"

#include <map>
#include <memory>
#include <mutex>

using namespace tilegemm;

/// Finer where a step in M changes the time most.
static constexpr std::array<int64_t, 16> kLadder = {
    8,   16,  32,  64,   96,   128,  192,  256,
    384, 512, 768, 1024, 1536, 2048, 4096, 8192};

/// A program that never repeats a shape must not fill the memory.
static constexpr size_t kMaxPalettes = 4096;

using Palette = std::vector<Plan>;

static Palette makePalette(Problem problem, const Target &target,
                           const Config &pins) {
  Palette palette;
  for (int64_t rows : kLadder) {
    problem.shape.m = rows;
    if (Result<Ranking> ranking = rankPlans(problem, target, pins))
      palette.push_back(ranking->plans.front());
  }
  return palette;
}

static std::shared_ptr<const Palette>
paletteFor(Problem problem, const Target &target, const Config &pins) {
  static std::mutex mutex;
  static std::map<std::tuple<Problem, Target, Config>,
                  std::shared_ptr<const Palette>>
      palettes;
  problem.shape.m = kDynamic;
  std::tuple key(problem, target, pins);
  {
    std::scoped_lock lock(mutex);
    if (auto found = palettes.find(key); found != palettes.end())
      return found->second;
  }
  auto palette =
      std::make_shared<const Palette>(makePalette(problem, target, pins));
  std::scoped_lock lock(mutex);
  if (palettes.size() >= kMaxPalettes)
    palettes.clear();
  return palettes.emplace(key, palette).first->second;
}

Result<Config> tilegemm::chooseForCall(const Problem &problem,
                                       const Target &target,
                                       const Config &pins) {
  // A pinned tile leaves few plans, and an M beyond the ladder is rare.
  if (!pins.tile && problem.shape.m <= kLadder.back()) {
    std::shared_ptr<const Palette> palette = paletteFor(problem, target, pins);
    const Plan *best = nullptr;
    double bestUs = std::numeric_limits<double>::max();
    for (const Plan &plan : *palette) {
      Shape shape = (plan.swap ? problem.transposed() : problem).shape;
      if (!sizeGrid(plan.grid, shape) || !keepsSmsFree(plan, shape, target))
        continue;
      double us = estimate(problem, target, plan).totalUs();
      if (us < bestUs)
        std::tie(best, bestUs) = std::pair(&plan, us);
    }
    if (best)
      return best->config();
  }
  Result<Ranking> ranking = rankPlans(problem, target, pins);
  if (!ranking)
    return ranking.error();
  return ranking->plans.front().config();
}

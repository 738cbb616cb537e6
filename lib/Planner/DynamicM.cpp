//===- DynamicM.cpp - Few kernels for an M that changes at each call ------===//
//
// The best plan changes every few rows, and each plan is a kernel to compile.
// So a problem gets a palette: of the best plans at many row counts, the few
// that together serve all of them best. A call takes whichever of those the
// cost model prefers at its own M.
//
//===----------------------------------------------------------------------===//

#include "Candidates.h"
#include "ExpectedWork.h"
#include "tilegemm/Planner/CostModel.h"
#include "tilegemm/Planner/RowRanges.h"
#include "tilegemm/Support/Try.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

using namespace tilegemm;

static constexpr size_t kPaletteSize = 16;
static constexpr int64_t kMaxPaletteRows = 8192;
/// A program that never repeats a shape must not fill the memory.
static constexpr size_t kMaxPalettes = 4096;
static constexpr size_t kMaxThreads = 16;
static constexpr std::array<int64_t, kPaletteSize> kLadder = {
    1,   4,   8,   16,   32,   64,   128,  192,
    256, 512, 768, 1024, 1536, 2048, 4096, kMaxPaletteRows};

using Palette = std::vector<Plan>;

/// Row counts with `perDoubling` of them from each power of two to the next,
/// but no finer than the narrowest atom. A square result is common, so N is
/// one.
static std::vector<int64_t> rowCounts(int64_t perDoubling, int64_t n) {
  std::vector<int64_t> counts = {1, 2, 4};
  for (int64_t rows = 8; rows <= kMaxPaletteRows;
       rows += std::max<int64_t>(
           static_cast<int64_t>(std::bit_floor(uint64_t(rows))) / perDoubling,
           8))
    counts.push_back(rows);
  if (n > 0 && n <= kMaxPaletteRows && std::ranges::count(counts, n) == 0)
    counts.push_back(n);
  return counts;
}

/// Of one of 16 row counts in each doubling. M is taken to be log-uniform, as
/// likely a power of two or N as not, and most often a small one.
static double likelihoodOf(int64_t rows, int64_t n) {
  if (rows <= 32 && std::has_single_bit(uint64_t(rows)))
    return 4;
  if (std::has_single_bit(uint64_t(rows)) || rows == n)
    return 1;
  return std::max(8.0 / double(rows), 1.0 / 16);
}

/// Infinite if the plan cannot run the problem.
static double timeOf(const Plan &plan, const Problem &problem,
                     const Target &target) {
  Problem oriented = plan.swap ? problem.transposed() : problem;
  if (!plan.sizeGrid(oriented) || !keepsSmsFree(plan, oriented, target))
    return std::numeric_limits<double>::infinity();
  return estimate(problem, target, plan).totalUs();
}

/// Keeps three significant bits.
static int64_t roughly(int64_t size) {
  int dropped = std::max<int>(std::bit_width(uint64_t(size)), 3) - 3;
  return size >> dropped << dropped;
}

/// The row counts whose best plans are to serve `problem`. Unaligned operands
/// have too many candidates to plan for all at once, so they take the nearest
/// rungs of a ladder that is as short as the palette.
static std::vector<int64_t> rowCountsFor(const Problem &problem) {
  // A row for each group is unlike the row counts around it.
  if (problem.grouping == Grouping::K || hasRowForEachGroup(problem))
    return {problem.shape.m};
  if (problem.shape.m > kMaxPaletteRows)
    return {roughly(problem.shape.m)};
  if (std::min(problem.a.alignBits, problem.b.alignBits) == kMaxAccessBits)
    return rowCounts(4, problem.shape.n);
  const int64_t *above = std::ranges::lower_bound(kLadder, problem.shape.m);
  return {std::max(above - 1, kLadder.begin()),
          std::min(above + 2, kLadder.end())};
}

/// In the order of `planned`, whichever thread finds each.
static Palette bestPlans(const Problem &problem, const Target &target,
                         const Config &pins,
                         const std::vector<int64_t> &planned) {
  std::vector<std::optional<Plan>> best(planned.size());
  std::atomic<size_t> next = 0;
  auto work = [&, sized = problem]() mutable {
    for (size_t i = next++; i < planned.size(); i = next++) {
      sized.shape.m = planned[i];
      best[i] = bestPlan(sized, target, pins);
    }
  };
  std::vector<std::future<void>> workers(
      std::min<size_t>({planned.size(), kMaxThreads,
                        std::max(std::thread::hardware_concurrency(), 1u)}));
  for (std::future<void> &worker : workers)
    worker = std::async(work);
  for (std::future<void> &worker : workers)
    worker.get();

  Palette palette;
  for (const std::optional<Plan> &plan : best)
    if (plan)
      palette.push_back(*plan);
  return palette;
}

static Palette makePalette(Problem problem, const Target &target,
                           const Config &pins,
                           const std::vector<int64_t> &planned) {
  Palette palette = bestPlans(problem, target, pins, planned);

  // times[i][j] is that of plan j at the ith row count.
  std::vector<int64_t> counts = rowCounts(16, problem.shape.n);
  std::vector<std::vector<double>> times;
  for (int64_t rows : counts) {
    problem.shape.m = rows;
    times.emplace_back();
    for (const Plan &plan : palette)
      times.back().push_back(timeOf(plan, problem, target));
  }

  // Drop the plan that is missed least, until few enough are left.
  while (palette.size() > kPaletteSize) {
    std::vector<double> missed(palette.size());
    for (size_t i = 0; i < counts.size(); ++i) {
      std::array<double, 2> fastest;
      std::ranges::partial_sort_copy(times[i], fastest);
      if (std::isfinite(fastest[0]))
        missed[std::ranges::find(times[i], fastest[0]) - times[i].begin()] +=
            likelihoodOf(counts[i], problem.shape.n) *
            std::log(fastest[1] / fastest[0]);
    }
    ptrdiff_t dropped = std::ranges::min_element(missed) - missed.begin();
    palette.erase(palette.begin() + dropped);
    for (std::vector<double> &row : times)
      row.erase(row.begin() + dropped);
  }
  return palette;
}

static std::shared_ptr<const Palette>
paletteFor(Problem problem, const Target &target, const Config &pins) {
  static std::mutex mutex;
  static std::map<std::tuple<Problem, Target, Config, std::vector<int64_t>>,
                  std::shared_ptr<const Palette>>
      palettes;
  std::vector<int64_t> planned = rowCountsFor(problem);
  problem.shape.m = kDynamic;
  if (problem.grouping == Grouping::K)
    problem.shape.k = roughly(problem.shape.k);
  std::tuple key(problem, target, pins, planned);
  {
    std::scoped_lock lock(mutex);
    if (auto found = palettes.find(key); found != palettes.end())
      return found->second;
  }
  auto palette = std::make_shared<const Palette>(
      makePalette(problem, target, pins, planned));
  std::scoped_lock lock(mutex);
  if (palettes.size() >= kMaxPalettes)
    palettes.clear();
  return palettes.emplace(key, palette).first->second;
}

/// A pinned tile leaves few plans, and a larger M is rare. In a batch or a
/// list, M seldom changes alone.
static bool hasPalette(const Problem &problem, const Config &pins) {
  return !pins.tile && problem.shape.m <= kMaxPaletteRows &&
         (problem.grouping == Grouping::None ||
          problem.grouping == Grouping::M);
}

Result<Config> tilegemm::chooseForCall(const Problem &problem,
                                       const Target &target,
                                       const Config &pins) {
  // The total that offsets cut changes at each call, so its plan is kept too.
  if (hasPalette(problem, pins) ||
      (hasOffsets(problem.grouping) && !pins.tile)) {
    std::shared_ptr<const Palette> palette = paletteFor(problem, target, pins);
    auto time = [&](const Plan &plan) { return timeOf(plan, problem, target); };
    auto best = std::ranges::min_element(*palette, {}, time);
    if (best != palette->end() && std::isfinite(time(*best)))
      return best->config();
  }
  Result<Ranking> ranking = rankPlans(problem, target, pins);
  if (!ranking)
    return ranking.error();
  return ranking->plans.front().config();
}

/// The best plan just past the palette whose needs do not grow with M.
static Result<Config> chooseForManyRows(Problem problem, const Target &target,
                                        const PinsOf &pinsOf) {
  problem.shape.m = 2 * kMaxPaletteRows;
  TILEGEMM_TRY_ASSIGN(Config pins, pinsOf(problem));
  TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(problem, target, pins));
  auto best = std::ranges::find_if(ranking.plans, [&](const Plan &plan) {
    return plan.grid.schedule != Schedule::SplitK &&
           (plan.grid.takesTurns() || !target.leavesSmsFree);
  });
  return (best == ranking.plans.end() ? ranking.plans.front() : *best).config();
}

Result<std::map<int64_t, Config>>
tilegemm::chooseForAllRows(Problem problem, const Target &target,
                           const PinsOf &pinsOf) {
  problem.shape.m = kDynamic;
  TILEGEMM_TRY_ASSIGN(Config usual, pinsOf(problem));
  problem = withTypicalSizes(problem);
  std::map<int64_t, Config> ranges;
  auto extend = [&](int64_t maxRows, const Config &config) {
    if (!ranges.empty() && ranges.rbegin()->second == config)
      ranges.erase(std::prev(ranges.end()));
    ranges[maxRows] = config;
  };
  for (int64_t rows = 1; rows <= kMaxPaletteRows; ++rows) {
    problem.shape.m = rows;
    TILEGEMM_TRY_ASSIGN(Config pins, pinsOf(problem));
    // Without a palette each M costs a search, and may cost a kernel.
    if (pins == usual && !hasPalette(problem, pins) &&
        !std::ranges::binary_search(kLadder, rows))
      continue;
    TILEGEMM_TRY_ASSIGN(Config config, chooseForCall(problem, target, pins));
    extend(rows, config);
  }
  TILEGEMM_TRY_ASSIGN(Config last, chooseForManyRows(problem, target, pinsOf));
  extend(kMaxExtent, last);
  return ranges;
}

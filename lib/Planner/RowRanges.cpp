//===- RowRanges.cpp - Plans for every M, made ahead of time --------------===//

#include "tilegemm/Planner/RowRanges.h"

#include "Palette.h"
#include "tilegemm/Support/Try.h"

#include <bit>

using namespace tilegemm;

static constexpr size_t kPaletteSize = 16;
static constexpr int64_t kMaxPaletteRows = 8192;
static constexpr std::array<int64_t, kPaletteSize> kLadder = {
    1,   4,   8,   16,   32,   64,   128,  192,
    256, 512, 768, 1024, 1536, 2048, 4096, kMaxPaletteRows};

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

/// A pinned tile leaves few plans. In a batch or a list, M seldom changes
/// alone.
static std::optional<Palette>
makePalette(const Problem &problem, const Target &target, const Config &pins) {
  if (pins.tile ||
      (problem.grouping != Grouping::None && problem.grouping != Grouping::M))
    return std::nullopt;
  const auto &[m, n, k] = problem.shape;
  // Unaligned operands have many more candidates.
  std::vector<Shape> planned;
  for (int64_t rows :
       std::min(problem.a.alignBits, problem.b.alignBits) == kMaxAccessBits
           ? rowCounts(4, n)
           : std::vector(kLadder.begin(), kLadder.end()))
    planned.push_back({rows, n, k});
  std::vector<Palette::Sample> judged;
  for (int64_t rows : rowCounts(16, n))
    judged.push_back({{rows, n, k}, likelihoodOf(rows, n)});
  return Palette(problem, target, pins, planned, judged, kPaletteSize,
                 Palette::Splits::Fixed);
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
  std::optional<Palette> palette = makePalette(problem, target, usual);
  for (int64_t rows = 1; rows <= kMaxPaletteRows; ++rows) {
    problem.shape.m = rows;
    TILEGEMM_TRY_ASSIGN(Config pins, pinsOf(problem));
    if (std::optional<CallPlan> own = palette && pins == usual
                                          ? palette->fastestFor(problem, target)
                                          : std::nullopt) {
      extend(rows, own->compiled);
    } else if (pins != usual || std::ranges::binary_search(kLadder, rows)) {
      // Each of these costs a search, and may cost a kernel.
      TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(problem, target, pins));
      extend(rows, ranking.plans.front().config());
    }
  }
  TILEGEMM_TRY_ASSIGN(Config last, chooseForManyRows(problem, target, pinsOf));
  extend(kMaxExtent, last);
  return ranges;
}

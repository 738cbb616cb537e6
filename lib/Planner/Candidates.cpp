//===- Candidates.cpp - The plans that are worth scoring ------------------===//

#include "Candidates.h"

#include "ExpectedWork.h"
#include "Legality.h"
#include "Microscaled.h"
#include "SplitCounts.h"
#include "StreamedLhs.h"
#include "SummationOrder.h"
#include "TensorMemoryPlans.h"
#include "VectorTiles.h"
#include "tilegemm/Hardware/VectorTiling.h"

#include <cmath>

using namespace tilegemm;

/// The rows or columns of the result that must share an operand to repack it.
static constexpr int64_t kLeastReuse = 64;
/// Bounds the workspace that the planner asks for unless a repack is pinned.
static constexpr int64_t kMaxRepackedElements = int64_t{1} << 30;

namespace {
/// How far the search strays from the values that are usually best. It widens
/// only when the pins or the problem leave nothing legal.
enum class Breadth : uint8_t {
  /// No tile is larger than one that covers the problem, swapped or not.
  Snug,
  /// No tile is larger than one that covers the problem in its orientation.
  Covering,
  /// Any tile and any grid of warps.
  Anything,
};

/// Enumerates the plans of one orientation, a choice at a time.
struct Enumerator {
  /// The problem and the pins are in the kernel's orientation.
  const Problem &problem;
  const Config &pins;
  const Target &target;
  const Atom &atom;
  Breadth breadth;
  /// Whether the lhs stays packed.
  bool packs;
  Legality &legality;
  std::vector<Plan> &plans;
  MainLoop loop;

  /// Up to far more than can be launched, so that multiples do not overflow.
  std::vector<int64_t> sizesAlong(int64_t extent, int64_t unit,
                                  std::vector<int64_t> sizes) const;
  std::vector<Shape> tiles() const;
  std::vector<int64_t> packedSteps() const;
  std::vector<Grid> warpGrids(const Shape &tile) const;
  std::vector<int> consumerCounts(const Shape &tile, Grid warps) const;
  std::vector<Load> loads(const Plan &plan, Role role) const;
  std::vector<Grid> multicastClusters(const Shape &tile) const;
  std::vector<int> splits(const Plan &plan, Schedule schedule) const;
  std::vector<int> stageCounts(const Plan &plan) const;

  void chooseTiling(Plan plan);
  void chooseLoads(Plan plan);
  void chooseSchedule(Plan plan);
  void chooseRing(Plan plan);
};
} // namespace

/// Whether the plan stays off the SMs that must be left free.
static bool keepsSmsFree(const Plan &plan, const Problem &problem,
                         const Target &target) {
  if (!target.leavesSmsFree)
    return true;
  Result<GridSize> size = plan.sizeGrid(problem);
  return size && size->blocks <= target.smCount;
}

/// Those of `sizes` that fall short of `extent`, and the least multiple of
/// `unit` that covers it.
std::vector<int64_t> Enumerator::sizesAlong(int64_t extent, int64_t unit,
                                            std::vector<int64_t> sizes) const {
  int64_t largest = sizes.back();
  int64_t cover = roundUp(std::max<int64_t>(extent, 1), unit);
  std::erase_if(sizes, [&](int64_t size) {
    return size % unit || size == cover ||
           (size > cover && breadth != Breadth::Anything);
  });
  if (cover <= largest)
    sizes.push_back(cover);
  return sizes;
}

/// Powers of two, as the groups are, up to a cache line of 4-bit codes.
std::vector<int64_t> Enumerator::packedSteps() const {
  std::vector<int64_t> steps = {loop == MainLoop::WarpSpecialized ? 64 : 32};
  while (steps.back() < std::min<int64_t>(problem.shape.k, kCacheLineBits / 4))
    steps.push_back(2 * steps.back());
  return steps;
}

std::vector<Shape> Enumerator::tiles() const {
  if (pins.tile)
    return {*pins.tile};
  if (atom.isVector())
    return vectorTiles(problem, atom,
                       /*triesAll=*/breadth == Breadth::Anything);
  const Shape &shape = problem.shape;
  std::vector<int64_t> widths = {8, 16, 32, 64, 96, 128, 192, 256};
  std::vector<int64_t> rows =
      sizesAlong(shape.m, int64_t{atom.m} * problem.halves.m, widths);
  // One wgmma has any width, and an odd one often fills the last wave.
  if (atom.readsShared())
    widths = {8,   16,  24,  32,  48,  64,  80,  96,  112,
              128, 144, 160, 176, 192, 208, 224, 240, 256};
  std::vector<int64_t> cols =
      sizesAlong(shape.n, int64_t{atom.n} * problem.halves.n, widths);

  // A K step is one row of the banks, or its neighbour in size.
  int64_t line = kBankRowBytes * 8 / bitsOf(atom.a);
  std::vector<int64_t> steps = {line / 4, line / 2, line};
  // Loads into registers wait out the memory's latency at each step.
  if (std::min(problem.a.alignBits, problem.b.alignBits) < kMaxAccessBits)
    steps = {line / 2, line, 2 * line};
  if (loop == MainLoop::WarpSpecialized)
    steps = {line, problem.promotesAccumulator(atom) ? line : 2 * line};
  if (packs)
    steps = packedSteps();
  if (problem.microscales)
    steps = microscaledSteps(problem);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  if (std::optional<int64_t> step = invariantStep(problem, atom, pins))
    steps = {*step};
  else if (!packs && !problem.microscales)
    steps = sizesAlong(shape.k, atom.depthUnit(), steps);

  // Other widths would meet the scales' blocks at ever different places.
  if (problem.hasBlockScales && breadth != Breadth::Anything)
    std::erase_if(cols, [&](int64_t n) {
      return n < shape.n && n % (kScaleBlock / 2) && kScaleBlock % n;
    });

  std::vector<Shape> tiles;
  for (int64_t m : rows) {
    // Swapped, these rows would be columns, which come in finer steps.
    if (breadth == Breadth::Snug &&
        m > roundUp(std::max<int64_t>(shape.m, 1), atom.n))
      continue;
    for (int64_t n : cols)
      for (int64_t k : steps)
        tiles.push_back({m, n, k});
  }
  return tiles;
}

std::vector<Grid> Enumerator::warpGrids(const Shape &tile) const {
  if (pins.warps)
    return {*pins.warps};
  if (atom.isVectorMma() && !pins.warpCount)
    return {
        {static_cast<int>(ceilDiv(tile.k, streamedDepthOfWarp(problem, atom))),
         1}};
  std::vector<int> counts = {1, 2, 4, 8};
  if (loop == MainLoop::WarpSpecialized)
    counts = {4, 8, 12};
  if (atom.usesTensorMemory())
    counts = {4, 8};
  if (atom.isVector())
    counts = {1, 2, 4, 8, 16};
  if (breadth == Breadth::Anything)
    counts = {1, 2, 3, 4, 6, 8, 12, 16};
  if (pins.warpCount)
    counts = {*pins.warpCount};

  // For each count, the grid whose warps read the least from shared memory.
  std::vector<Grid> grids;
  for (int count : counts) {
    Grid best = {count, 1};
    if (atom.isVector()) {
      grids.push_back(best);
      continue;
    }
    double leastRead = std::numeric_limits<double>::max();
    for (int m = count; m > 0; --m) {
      int n = count / m;
      if (m * n != count || m % atom.warps() ||
          (problem.halves.m > 1 && m != atom.warps() && !packs &&
           !problem.microscales) ||
          (problem.halves.n > 1 && n != 1) ||
          tile.m % (int64_t{m} * atom.warpRows() * problem.halves.m) ||
          tile.n % (int64_t{n} * atom.n))
        continue;
      // Each wgmma reads its whole rhs, however the rows are shared out.
      // With FMA, a thread holds an eighth of its warp's rows, but a quarter of
      // its columns.
      int rhsReads = atom.readsShared() ? 0 : atom.usesTensorCores() ? 1 : 2;
      auto read = static_cast<double>(tile.m * n + rhsReads * tile.n * m);
      if (read < leastRead)
        std::tie(best, leastRead) = std::pair(Grid{m, n}, read);
    }
    grids.push_back(best);
  }
  return grids;
}

std::vector<int> Enumerator::consumerCounts(const Shape &tile,
                                            Grid warps) const {
  if (pins.schedule)
    return {consumersOf(*pins.schedule)};
  // A second consumer needs a second tile.
  if (atom.kind == AtomKind::Wgmma && warps.size() == kWarpgroupWarps &&
      !variesK(problem.grouping) &&
      expectedWork(problem, {.tile = tile, .grouping = problem.grouping})
              .tiles > target.smCount)
    return {1, consumersOf(Schedule::PingPong)};
  return {1};
}

std::vector<Load> Enumerator::loads(const Plan &plan, Role role) const {
  bool isLhs = role == Role::Lhs;
  if (std::optional<Load> pinned = isLhs ? pins.loadA : pins.loadB)
    return {*pinned};
  if (isLhs && packs)
    return {Load::Packed};
  const MatrixTraits &source = isLhs ? problem.a : problem.b;
  if (source.isIndexed || problem.microscales || (problem.norm && !isLhs))
    return {Load::Direct};
  Staging direct =
      stageOperand(*target.arch, loop, plan.tiling, role, source, Load::Direct);
  bool isWide = direct.method == CopyMethod::Registers
                    ? source.accessBits() == kMaxAccessBits
                    : source.alignBits == kMaxAccessBits;
  bool crossesLines = !atom.isVector() && source.major != direct.layout.major;
  bool isWidened = !atom.isVector() &&
                   storageOf(source.type) != storageOf(direct.layout.type);

  std::vector<Load> loads = {Load::Direct};
  if (!isWide && !crossesLines && source.major != Major::None)
    loads.push_back(Load::Realign);
  // A copy pays only if it is read again, or is small beside the other operand.
  const Shape &shape = problem.shape;
  auto [own, other] =
      isLhs ? std::pair(shape.m, shape.n) : std::pair(shape.n, shape.m);
  if ((!isWide || crossesLines || isWidened) && !atom.isVector() &&
      problem.grouping == Grouping::None &&
      other >= std::min(own, kLeastReuse) &&
      own * shape.k <= kMaxRepackedElements)
    loads.push_back(Load::Repack);
  return loads;
}

std::vector<int> Enumerator::splits(const Plan &plan, Schedule schedule) const {
  if (pins.splitK)
    return {*pins.splitK};
  if (schedule != Schedule::SplitK && schedule != Schedule::ClusterSplitK)
    return {1};

  std::vector<int> counts = usefulSplits(plan, problem, target);
  if (counts.empty() && pins.schedule)
    counts.push_back(2);
  return counts;
}

std::vector<int> Enumerator::stageCounts(const Plan &plan) const {
  if (pins.stages)
    return {*pins.stages};
  if (atom.isVector())
    return {std::max(plan.stages, 1)};
  // Loads into registers run one step ahead, however deep the ring is.
  bool runsAhead = plan.hasProducer() || plan.lhs.method == CopyMethod::Async ||
                   plan.rhs.method == CopyMethod::Async;
  int useful = !runsAhead ? 2 : plan.hasProducer() ? 12 : 4;
  int alone = std::clamp(legality.stagesThatFit(plan, 1), 2, useful);
  std::vector<int> counts = {alone};
  // Only a short ring may want a stage more than the results want a buffer.
  if (alone > 2 && legality.sharedMap(plan, alone).lacksResultBuffer)
    counts = alone > 4 ? std::vector{alone - 1} : std::vector{alone, alone - 1};
  if (int paired = legality.stagesThatFit(plan, 2);
      paired >= 3 && paired < counts.back())
    counts.push_back(paired);
  return counts;
}

void Enumerator::chooseTiling(Plan plan) {
  plan.mainLoop = loop;
  plan.stages = pins.stages.value_or(0);
  for (const Shape &tile : tiles()) {
    for (Grid warps : warpGrids(tile)) {
      for (int consumers : consumerCounts(tile, warps)) {
        plan.tiling = {&atom, tile, warps, problem.halves, consumers};
        if (!atom.isVectorMma() || pins.stages) {
          for (int blocks : pairings(problem, pins, plan.tiling)) {
            plan.grid.clusterM = blocks;
            chooseLoads(plan);
          }
          continue;
        }
        // These stages are registers, which all later choices depend on.
        int64_t steps = std::max<int64_t>(ceilDiv(problem.shape.k, tile.k), 1);
        for (plan.stages = 1;
             plan.stages <= std::min<int64_t>(steps, kMaxStreamedStages);
             ++plan.stages)
          chooseLoads(plan);
      }
    }
  }
}

/// Twice the warps with half the loads each are faster, and fit as well.
static bool overloadsThreads(const WarpTiling &tiling,
                             const MatrixTraits &lhs) {
  VectorTiling vector(tiling, lhs, /*realigns=*/true);
  return vector.linesPerThread * vector.lhsRun(lhs, /*realigns=*/true).loads() >
         kMaxLinesPerThread;
}

void Enumerator::chooseLoads(Plan plan) {
  for (Load lhs : loads(plan, Role::Lhs)) {
    if (atom.isVector() && lhs == Load::Realign && !pins.tile &&
        overloadsThreads(plan.tiling, problem.a))
      continue;
    for (Load rhs : loads(plan, Role::Rhs)) {
      plan.lhsLoad = lhs;
      plan.rhsLoad = rhs;
      if (!legality.settleTiling(problem, plan))
        continue;
      // A producer pays only if copies pass its few registers by.
      bool isUnusual = !pins.mainLoop && loop != usualMainLoop(atom);
      if (!isUnusual || (plan.lhs.method != CopyMethod::Registers &&
                         plan.rhs.method != CopyMethod::Registers))
        chooseSchedule(plan);
    }
  }
}

/// Clusters of more than two leave SMs idle, so they are for a single wave.
static bool suitsMulticast(const WorkGrid &grid, const Problem &problem,
                           const Target &target) {
  int sharers = grid.clusterM * grid.clusterN;
  return sharers <= 2 || expectedWork(problem, grid).tiles * sharers <=
                             target.residentBlocks(1, sharers);
}

std::vector<Grid> Enumerator::multicastClusters(const Shape &tile) const {
  std::vector<Grid> clusters = {{2, 1}, {1, 2}};
  if (problem.grouping == Grouping::None && !packs)
    clusters.insert(clusters.end(), {{2, 2}, {4, 2}, {2, 4}});
  std::erase_if(clusters, [&](Grid cluster) {
    WorkGrid grid = {
        .tile = tile, .clusterM = cluster.m, .clusterN = cluster.n};
    return problem.shape.m <= (cluster.m - 1) * tile.m ||
           problem.shape.n <= (cluster.n - 1) * tile.n ||
           !suitsMulticast(grid, problem, target);
  });
  return clusters;
}

void Enumerator::chooseSchedule(Plan plan) {
  using enum Schedule;
  // With a producer that runs ahead, a persistent block hides each tile's
  // start. Without one, the hardware balances whole tiles better.
  bool persists =
      plan.hasProducer() || target.leavesSmsFree || isRagged(problem.grouping);
  std::vector<Schedule> schedules = {persists ? Persistent : DataParallel,
                                     SplitK, StreamK};
  if (target.arch->hasClusters())
    schedules.push_back(ClusterSplitK);
  if (plan.tiling.consumers > 1)
    schedules = {PingPong};
  if (pins.schedule)
    schedules = {*pins.schedule};

  plan.dependentLaunch = choosesDependentLaunch(target, pins);
  WorkGrid &grid = plan.grid;
  Grid pairing = {grid.clusterM, 1};
  for (Schedule schedule : schedules) {
    // A pinned split_k=1 asks that K stay whole.
    if (schedule == StreamK && pins.splitK && !pins.schedule)
      continue;
    std::vector<Grid> clusters = {pins.cluster.value_or(pairing)};
    if (!pins.cluster && (schedule == Persistent || schedule == PingPong) &&
        atom.kind == AtomKind::Wgmma)
      std::ranges::copy(multicastClusters(grid.tile),
                        std::back_inserter(clusters));
    grid.schedule = schedule;
    grid.clusterM = grid.clusterN = 1;
    for (int split : splits(plan, schedule)) {
      for (Grid cluster : clusters) {
        grid.splitK = split;
        grid.clusterM = cluster.m;
        grid.clusterN = cluster.n;
        if (legality.settleSchedule(plan))
          chooseRing(plan);
      }
    }
  }
}

void Enumerator::chooseRing(Plan plan) {
  for (int stages : stageCounts(plan)) {
    plan.stages = stages;
    if (!legality.settleRing(problem, plan))
      continue;
    const WorkGrid &grid = plan.grid;
    bool streamsNothing =
        grid.schedule == Schedule::StreamK &&
        ((!isRagged(grid.grouping) &&
          expectedTiles(problem, plan.grid) % grid.residentBlocks == 0) ||
         problem.shape.k <= kMinStreamedSteps * grid.tile.k);
    if (!pins.schedule &&
        (streamsNothing || !keepsSmsFree(plan, problem, target)))
      continue;
    // Blocks that start early crowd the first SMs to have room. That shows
    // after a repack, and with wide types, whose time is the fullest SM's.
    int64_t units = expectedTiles(problem, plan.grid) * grid.clusterM *
                    grid.clusterN * grid.splitK;
    bool isWide = bitsOf(atom.a) >= 32 && !atom.isVector();
    bool wouldCrowd = isWide ? plan.blocksPerSm > 1
                             : plan.loadsEitherBy(Load::Repack) &&
                                   units > target.smCount &&
                                   units < grid.residentBlocks;
    plans.emplace_back(plan).dependentLaunch &= pins.pdl || !wouldCrowd;
  }
}

/// Whether to keep the lhs packed. Where a copy can widen it instead, a pinned
/// tile asks for that, as a kernel without a gemm.dequantize does.
static std::vector<bool> packings(const Problem &problem, const Atom &atom,
                                  const Config &pins) {
  if (pins.loadA)
    return {pins.loadA == Load::Packed};
  // Legality explains a pin that makes quantised weights the rhs.
  if (problem.isQuantized())
    return problem.canPackLhs() || pins.swap ? std::vector{true}
                                             : std::vector<bool>();
  if (atom.isVectorMma())
    return {problem.canPackLhs()};
  if (problem.canPackLhs() && atom.usesTensorCores() &&
      !atom.usesTensorMemory() && !pins.tile)
    return {false, true};
  return {false};
}

/// A complete config names only an unusual main loop, so a pinned tile asks for
/// the usual one.
static std::vector<MainLoop> mainLoops(const Arch &arch, const Atom &atom,
                                       const Config &pins) {
  if (arch.feedsMmaByTma && atom.usesTensorCores() && !pins.mainLoop &&
      !pins.tile)
    return {MainLoop::Multistage, MainLoop::WarpSpecialized};
  return {pins.mainLoop.value_or(usualMainLoop(atom))};
}

void tilegemm::enumeratePlans(const Problem &asked, const Target &target,
                              const Atom &atom, const Config &pins,
                              Ranking &ranking) {
  Problem problem = withTypicalSizes(asked);
  ranking.shape = problem.shape;
  size_t known = ranking.plans.size();
  for (Breadth breadth :
       {Breadth::Snug, Breadth::Covering, Breadth::Anything}) {
    Legality legality(target, problem == asked,
                      /*toleratesSpills=*/breadth == Breadth::Anything);
    for (bool swap : {false, true}) {
      if (pins.swap == !swap)
        continue;
      Plan plan;
      plan.swap = swap;
      Problem oriented = swap ? problem.transposed() : problem;
      Config own = swap ? pins.transposed() : pins;
      for (bool packs : packings(oriented, atom, own))
        for (MainLoop loop : mainLoops(*target.arch, atom, pins))
          Enumerator{oriented, own,   target,   swap ? atom.swapped() : atom,
                     breadth,  packs, legality, ranking.plans,
                     loop}
              .chooseTiling(plan);
    }
    // Only the first atom that serves needs the widest search.
    if (ranking.plans.size() > known ||
        breadth == (known ? Breadth::Covering : Breadth::Anything)) {
      std::ranges::move(legality.rejections(),
                        std::back_inserter(ranking.rejections));
      return;
    }
  }
}

bool tilegemm::suitsSizes(const Plan &plan, const Problem &problem,
                          const Target &target, const Config &pins) {
  const auto &[m, n, k] = problem.shape;
  // The cost model knows nothing of K splits without a step.
  return plan.sizeGrid(problem) && keepsSmsFree(plan, problem, target) &&
         (pins.cluster || suitsMulticast(plan.grid, problem, target)) &&
         plan.grid.splitK <=
             std::max<int64_t>(ceilDiv(k, plan.grid.tile.k), 1) &&
         (plan.lhsLoad != Load::Repack || m * k <= kMaxRepackedElements) &&
         (plan.rhsLoad != Load::Repack || n * k <= kMaxRepackedElements);
}

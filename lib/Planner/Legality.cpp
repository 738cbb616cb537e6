//===- Legality.cpp - Whether a plan can work -----------------------------===//

#include "Legality.h"

#include "Microscaled.h"
#include "NormalizedRhs.h"
#include "PackedLhs.h"
#include "Registers.h"
#include "StreamedLhs.h"
#include "TensorMemoryPlans.h"
#include "tilegemm/Hardware/VectorTiling.h"

#include <ranges>

using namespace tilegemm;

static constexpr int kMaxStagedLines = 1024;
static constexpr int kWgmmaOverhead = 32;
static constexpr int kMaxSpills = 96;

template <typename... Parts>
bool Legality::reject(Rule rule, const Plan &plan, const Parts &...reason) {
  Rejection &rejection = broken[rule];
  ++rejection.count;
  if (rejection.reason.empty()) {
    Config config = plan.config();
    rejection.tile = config.tile.value_or(Shape());
    rejection.reason = concat(reason...);
  }
  return false;
}

std::vector<Rejection> Legality::rejections() const {
  std::vector<Rejection> all;
  all.reserve(broken.size());
  for (const auto &[rule, rejection] : broken)
    all.push_back(rejection);
  return all;
}

bool Legality::checkVectorTile(const Problem &problem, const Plan &plan) {
  constexpr Rule kRule = Rule::InstructionLimits;
  if (problem.halves != Grid() || problem.hasBlockScales)
    return reject(kRule, plan,
                  "the atom vector takes neither a gate nor block scaling");
  if (problem.hasIndexedMatrix())
    return reject(kRule, plan, "the atom vector takes no row indices");
  if (plan.tiling.tile.n > kMaxVectors)
    return reject(kRule, plan, "the atom vector takes at most ", kMaxVectors,
                  plan.swap ? " rows" : " columns");
  if (VectorTiling tiling(plan.tiling, problem.a); !tiling.isWhole)
    return reject(Rule::WarpsDivideTile, plan,
                  "the matrix's tile must be powers of two that give each of ",
                  tiling.threads, " threads ", tiling.unitElements,
                  " elements of 1 to ", kMaxLinesPerThread, " lines");
  if (plan.loadsEitherBy(Load::Repack))
    return reject(
        kRule, plan,
        "the atom vector reads its matrix once, so it repacks nothing");
  return true;
}

bool Legality::checkInstructionLimits(const Problem &problem,
                                      const Plan &plan) {
  const auto &[atom, tile, warps, halves, consumers] = plan.tiling;
  constexpr Rule kRule = Rule::InstructionLimits;
  if (warps.size() > kMaxMultiplyingWarps)
    return reject(kRule, plan, warps.size(), " warps are more than the ",
                  kMaxMultiplyingWarps, " that may multiply");
  if (std::string why = whyNotFed(plan.mainLoop, *target.arch, *atom, warps);
      !why.empty())
    return reject(kRule, plan, why);
  if (consumers > 1 && variesK(problem.grouping))
    return reject(kRule, plan,
                  "the schedule ping_pong needs one K for all tiles");
  if (consumers > 1 && atom->kind != AtomKind::Wgmma)
    return reject(kRule, plan,
                  "the schedule ping_pong needs wgmma, which takes sm_90a and ",
                  "tiles of a multiple of 64 rows");
  if (consumers > 1 && warps.size() != kWarpgroupWarps)
    return reject(
        kRule, plan,
        "the schedule ping_pong needs warps=4 for each of its two consumers");
  if (std::string why = whyNotMicroscaled(problem, plan); !why.empty())
    return reject(kRule, plan, why);
  if (std::string why = whyNotPacked(problem, plan); !why.empty())
    return reject(kRule, plan, why);
  if (std::string why =
          atom->isVectorMma() ? whyNotStreamed(problem, plan) : "";
      !why.empty())
    return reject(kRule, plan, why);
  if (std::string why = whyNotNormalized(problem, plan); !why.empty())
    return reject(kRule, plan, why);
  if ((problem.a.isIndexed && plan.lhsLoad != Load::Direct &&
       !plan.packsLhs()) ||
      (problem.b.isIndexed && plan.rhsLoad != Load::Direct))
    return reject(
        kRule, plan,
        "an operand with row indices is neither realigned nor repacked");
  if (atom->isVectorMma())
    return true;
  if (atom->isVector())
    return checkVectorTile(problem, plan);
  if (problem.grouping != Grouping::None && plan.loadsEitherBy(Load::Repack))
    return reject(kRule, plan, "groups and batches are not repacked");
  if (problem.hasBlockScales && kScaleBlock % tile.k)
    return reject(kRule, plan, "its K must divide the scales' blocks of ",
                  kScaleBlock);
  if (tile.k > int64_t{kMaxAtomsAlongK} * atom->depthUnit() &&
      !(problem.microscales && tile.k == microscaledSteps(problem).front()))
    return reject(kRule, plan, "its K is more than ", kMaxAtomsAlongK,
                  " atoms, which is ", kMaxAtomsAlongK * atom->depthUnit());
  // The ring would fit on no GPU, and the sizes below cannot overflow.
  if (std::max(tile.m, tile.n) > kMaxStagedLines)
    return reject(kRule, plan, "it is more than ", kMaxStagedLines,
                  " rows or columns");
  if (!atom->readsShared())
    return true;
  if (std::max({tile.m, tile.n, tile.k}) > kMaxBoxLines)
    return reject(kRule, plan, nameOf(atom->kind), " tiles are at most ",
                  kMaxBoxLines, " in each direction");
  if (atom->usesTensorMemory())
    return true;
  // ptxas holds one instruction to the registers that the kernel starts with.
  int registers = registersPerThread(blockThreads(plan.tiling, plan.mainLoop));
  int widest =
      2 * (registers - kWgmmaOverhead) * 32 / bitsOf(atom->accumulator);
  if (plan.tiling.cols() > widest)
    return reject(kRule, plan, "with ", warps.size(),
                  " warps a wgmma is at most ", widest, " wide");
  if (problem.promotesAccumulator(*atom) &&
      tile.k * bitsOf(atom->a) / 8 > kMaxTruncatedBytes)
    return reject(kRule, plan,
                  "an fp8 accumulator loses bits over a K of more than ",
                  kMaxTruncatedBytes);
  return true;
}

/// Each thread must hold both accumulators of its results, and each half of the
/// operand's tile must be a tile of its own.
bool Legality::checkHalves(const Plan &plan) {
  const auto &[atom, tile, warps, halves, consumers] = plan.tiling;
  if (halves == Grid())
    return true;
  bool isLhs = halves.m > 1;
  Grid repeats = plan.tiling.repeats();
  // Each warp dequantises its own rows of both halves, wherever they lie.
  if (isLhs
          ? (warps.m != atom->warps() && plan.lhsTiles() == 1) || repeats.m % 2
          : warps.n != 1 || repeats.n % 2)
    return reject(Rule::WarpsDivideTile, plan,
                  "a gated product's warps must each span the tile's N, in an "
                  "even number of atoms");
  if (plan.lhsTiles() > 1)
    return true;
  const SharedLayout &whole = (isLhs ? plan.lhs : plan.rhs).layout;
  SharedLayout half = halfOf(whole, isLhs ? Role::Lhs : Role::Rhs);
  if (half.lines() == whole.lines() ? half.width < half.unit
                                    : whole.panels() > 1)
    return reject(Rule::InstructionLimits, plan,
                  "a gated product's tile must be wider, or its K a power of "
                  "two of at most ",
                  kBankRowBytes, " bytes");
  return true;
}

bool Legality::checkRegisters(const Plan &plan, int registers) {
  // A few spills only cost time, except for accumulators that a wgmma has in
  // flight.
  int limit = registerLimit(plan);
  int spills =
      toleratesSpills && !plan.tiling.atom->readsShared() ? kMaxSpills : 0;
  // Four awkward matrices may leave no plan with fewer.
  if (plan.isMicroscaled)
    spills *= 3;
  if (registers <= limit + spills)
    return true;
  // The nearest miss says more than the first, which has the fewest warps.
  if (registers - limit < leastExcessRegisters) {
    leastExcessRegisters = registers - limit;
    broken[Rule::Registers].reason.clear();
  }
  return reject(Rule::Registers, plan, "with warps=", plan.tiling.warps.size(),
                " a thread needs about ", registers,
                " registers, and the limit is ", limit);
}

bool Legality::stageOperands(const Problem &problem, Plan &plan) {
  const WarpTiling &tiling = plan.tiling;
  if (plan.isMicroscaled) {
    plan.stageBytes = stageMicroscaledOperands(*target.arch, problem, plan);
  } else if (plan.packsLhs()) {
    plan.stageBytes = stagePackedLhs(*target.arch, problem, plan);
  } else {
    plan.lhs = stageOperand(*target.arch, plan.mainLoop, tiling, Role::Lhs,
                            problem.a, plan.lhsLoad);
    plan.stageBytes = plan.lhs.layout.allocatedBytes();
  }
  if (problem.norm) {
    plan.stageBytes += stageNormalizedRhs(*target.arch, problem, plan);
  } else if (!plan.isMicroscaled) {
    plan.rhs = stageOperand(*target.arch, plan.mainLoop, tiling, Role::Rhs,
                            problem.b, plan.rhsLoad);
    plan.stageBytes += plan.rhs.layout.allocatedBytes();
  }
  shareRhs(plan);
  return checkHalves(plan);
}

bool Legality::settleTiling(const Problem &problem, Plan &plan) {
  const WarpTiling &tiling = plan.tiling;
  const auto &[atom, tile, warps, halves, consumers] = tiling;
  Shape unit = plan.swap ? Shape{atom->n, atom->m, atom->depthUnit()}
                         : Shape{atom->m, atom->n, atom->depthUnit()};
  if (tile.m % atom->m || tile.n % atom->n || tile.k % unit.k)
    return reject(Rule::AtomDividesTile, plan,
                  "it is not a multiple of the atom, which is ", unit);
  if (!atom->isVector() && (warps.m % atom->warps() ||
                            tile.m % (int64_t{warps.m} * atom->warpRows()) ||
                            tile.n % (int64_t{warps.n} * atom->n)))
    return reject(Rule::WarpsDivideTile, plan, "a grid of ",
                  plan.swap ? warps.transposed() : warps,
                  " warps does not divide it into whole atoms of ", unit,
                  atom->readsShared() ? ", four warps to each" : "");
  if (!checkInstructionLimits(problem, plan))
    return false;

  plan.converting = {};
  plan.isMicroscaled = problem.microscales.has_value();
  if (atom->isVectorMma())
    streamOperands(problem, plan);
  else if (!stageOperands(problem, plan))
    return false;
  plan.result = stageResult(plan.mainLoop, tiling.result(), problem.c);
  plan.promotes = problem.promotesAccumulator(*atom);
  plan.hasBlockScales = problem.hasBlockScales;
  plan.normalizes = problem.norm.has_value();
  plan.grid.grouping = problem.grouping;
  plan.threads = blockThreads(tiling, plan.mainLoop);
  if (!checkSharedMemory(Rule::TileMemory, plan,
                         std::max(plan.stages, kMinStages)))
    return false;
  plan.registers = mainLoopRegisters(plan, *target.arch);
  int inputs = inputRegisters(plan, problem.inputs);
  plan.loadsInputsFirst =
      (plan.hasProducer() || atom->isVector()) &&
      plan.registers + inputs + (problem.grouping != Grouping::None) * 16 <=
          registerLimit(plan);
  if (plan.loadsInputsFirst)
    plan.registers += inputs;
  else if (inputs && !toleratesSpills)
    plan.registers = std::max(plan.registers, storeRegisters(plan) + inputs);
  if (!checkRegisters(plan, plan.registers))
    return false;

  plan.grid.tile = tile;
  plan.grid.partialBytes = tiling.partialBytes();
  plan.grid.countersPerTile = warps.size();
  return true;
}

bool Legality::checkCluster(const Plan &plan) {
  const WorkGrid &grid = plan.grid;
  constexpr Rule kRule = Rule::Cluster;
  bool wantsPair =
      plan.tiling.atom->usesTensorMemory() && grid.clusterSize() > 1;
  if (grid.clusterSize() > 1 && !wantsPair && !target.arch->hasClusters())
    return reject(kRule, plan, target.arch->name, " has no clusters",
                  target.arch->hasTensorMemory ? " but the pairs of tcgen05"
                                               : "");
  if (grid.clusterSize() > std::min(kMaxClusterSize, target.smCount))
    return reject(kRule, plan, "a cluster has at most ",
                  std::min(kMaxClusterSize, target.smCount), " blocks");
  if (std::string why = wantsPair ? whyNotPaired(plan) : ""; !why.empty())
    return reject(kRule, plan, why);

  int sharing = grid.clusterM * grid.clusterN;
  if (sharing == 1 || isPaired(plan))
    return true;
  if (!keepsKWhole(grid.schedule))
    return reject(kRule, plan, "a multicast cluster cannot also split K");
  if (!plan.tiling.atom->readsShared() || plan.copiesByThreads())
    return reject(kRule, plan, "a multicast cluster needs wgmma, and operands ",
                  "that TMA can load");
  // Each block loads an equal share of a common operand, in whole swizzles.
  for (auto [role, sharers, common] :
       {std::tuple(Role::Lhs, grid.clusterN, plan.lhs.layout),
        std::tuple(Role::Rhs, grid.clusterM, plan.rhs.layout)}) {
    if (plan.tiling.halvesTileOf(role) &&
        (role == Role::Rhs || !plan.packsLhs()))
      common = halfOf(common, role);
    if (sharers > 1 && common.lines() % (8 * sharers))
      return reject(kRule, plan, "a multicast cluster shares out each common ",
                    "tile in multiples of 8 lines");
  }
  return true;
}

bool Legality::settleSchedule(Plan &plan) {
  const WorkGrid &grid = plan.grid;
  bool splits = grid.schedule == Schedule::SplitK ||
                grid.schedule == Schedule::ClusterSplitK;
  if (splits != (grid.splitK > 1))
    return reject(Rule::SplitSuitsSchedule, plan, "the schedule ",
                  nameOf(grid.schedule), " needs a split_k of ",
                  splits ? "2 or more" : "1");
  if (plan.normalizes && !keepsKWhole(grid.schedule))
    return reject(Rule::SplitSuitsSchedule, plan,
                  "a norm needs all of K in one block");
  if (plan.dependentLaunch && !target.arch->hasDependentLaunch())
    return reject(Rule::DependentLaunch, plan, target.arch->name,
                  " has no programmatic dependent launch");
  return checkCluster(plan) &&
         (toleratesSpills ||
          checkRegisters(plan, plan.registers + workLoopRegisters(plan)));
}

SharedMap Legality::sharedMap(const Plan &plan, int stages) const {
  return {*target.arch,
          plan.grid,
          {plan.tiling, plan.mainLoop, stages, plan.stageBytes,
           plan.stagesScales(), plan.lhs.matrix, plan.result,
           plan.converting.sharedBytes}};
}

bool Legality::checkSharedMemory(Rule rule, const Plan &plan, int stages) {
  if (stages > kMaxStages)
    return reject(Rule::StageCount, plan, "a ring has at most ", kMaxStages,
                  " stages");
  if (std::string why = whyNotInTensorMemory(plan, stages); !why.empty())
    return reject(rule, plan, why);
  int bytes = sharedMap(plan, stages).bytes;
  return bytes <= target.arch->sharedBytes ||
         reject(rule, plan, "with ", stages, " stages it needs ", bytes,
                " bytes of shared memory, and the limit on ", target.arch->name,
                " is ", target.arch->sharedBytes);
}

int Legality::stagesThatFit(const Plan &plan, int blocks) const {
  const Arch &arch = *target.arch;
  int reserved = arch.sharedBytesPerSm - arch.sharedBytes;
  auto stages = std::views::iota(1, kMaxStages + 1);
  auto fit = [&](int count) {
    return count <= stagesForTensorMemory(plan) &&
           (sharedMap(plan, count).bytes + reserved) * blocks <=
               arch.sharedBytesPerSm;
  };
  return static_cast<int>(std::ranges::partition_point(stages, fit) -
                          stages.begin());
}

int Legality::blocksPerSm(const Plan &plan) const {
  // More blocks than SMs would spread to the SMs that must stay free.
  if (target.leavesSmsFree)
    return 1;
  // Its three roles share all of an SM's registers.
  if (plan.tiling.atom->usesTensorMemory())
    return 1;
  const Arch &arch = *target.arch;
  int reserved = arch.sharedBytesPerSm - arch.sharedBytes;
  const Atom &atom = *plan.tiling.atom;
  int blocks = std::min({arch.sharedBytesPerSm / (plan.sharedBytes + reserved),
                         arch.threadsPerSm / plan.threads,
                         plan.hasProducer() ? 2
                         : atom.isVector()  ? 16
                                            : 4});
  // The estimate is rough, and the kernel is held to its share: leave slack.
  int registers = plan.registers + workLoopRegisters(plan);
  if (!arch.spillsEarly())
    registers += atom.isVector() ? 8 : 24;
  else
    registers += atom.kind == AtomKind::Vector ? 2 * registers : 40;
  registers = std::min(registers, 255);
  if (plan.copiesThroughRegisters() && !atom.isVector())
    registers = std::max(registers, 128);
  while (blocks > 1 && registersPerThread(blocks * plan.threads) < registers)
    --blocks;
  return blocks;
}

bool Legality::settleRing(const Problem &problem, Plan &plan) {
  if (plan.tiling.atom->isVectorMma() && plan.stages > kMaxStreamedStages)
    return reject(Rule::StageCount, plan, "the atom vector_mma has at most ",
                  kMaxStreamedStages, " stages");
  if (plan.tiling.atom->kind == AtomKind::Vector && plan.stages != 1)
    return reject(Rule::StageCount, plan, "the atom vector has 1 stage");
  if (!plan.tiling.atom->isVector() && plan.stages < kMinStages)
    return reject(Rule::StageCount, plan, "a ring has at least ", kMinStages,
                  " stages");
  if (!checkSharedMemory(Rule::RingMemory, plan, plan.stages))
    return false;
  SharedMap map = sharedMap(plan, plan.stages);
  plan.sharedBytes = map.bytes;
  plan.lacksResultBuffer = map.lacksResultBuffer;
  plan.resultBuffers = map.resultBuffers;
  plan.blocksPerSm = blocksPerSm(plan);
  plan.grid.residentBlocks = target.smCount * plan.blocksPerSm;
  // A grid for sizes that are only typical is checked at each launch instead.
  if (Result<GridSize> size = plan.sizeGrid(problem); !size && hasStaticSizes)
    return reject(Rule::GridSize, plan, size.error().message);
  return true;
}

//===- Legality.cpp - Whether a plan can work -----------------------------===//

#include "Legality.h"

using namespace tilegemm;

/// A TMA box, and so a tile, spans at most this many lines.
static constexpr int kMaxBoxLines = 256;
static constexpr int kWgmmaOverhead = 32;
static constexpr int kMinStages = 2;
static constexpr int kMaxMultiplyingWarps = 16;
/// The largest cluster that every GPU with clusters can launch.
static constexpr int kMaxClusterSize = 8;
/// Bounds the unrolled main loop, and so the time that it takes to compile.
static constexpr int kMaxAtomsAlongK = 16;
/// The bytes of K over which a truncated sum stays accurate.
static constexpr int kMaxTruncatedBytes = 128;

template <typename... Parts>
bool Legality::reject(Rule rule, const Plan &plan, const Parts &...reason) {
  Rejection &rejection = broken[rule];
  if (rejection.count++ == 0) {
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

static bool copiesThroughRegisters(const Plan &plan) {
  return plan.lhs.method == CopyMethod::Registers ||
         plan.rhs.method == CopyMethod::Registers;
}

/// The registers that hold a warp's operands for one atom's worth of K.
static int fragmentRegisters(const WarpTiling &tiling) {
  const Atom &atom = *tiling.atom;
  int values = tiling.repeats().m * atom.fragment(Role::Lhs).values() +
               tiling.repeats().n * atom.fragment(Role::Rhs).values();
  return values * bitsOf(atom.a) / 32;
}

/// The registers that a thread's share of a copy keeps busy in the main loop.
static int copyRegisters(const Staging &staging, const MatrixTraits &source,
                         int threads) {
  ThreadCopy copy(staging, source, threads);
  int units = copy.panels * copy.passes;
  if (staging.method == CopyMethod::Async)
    return units * (source.extentBits < source.alignBits ? 3 : 2);
  // Loads from the same line share an address.
  bool sharesLines = !copy.transposes && source.major != Major::None;
  constexpr int kConverting = 12;
  return copy.wordsPerThread() +
         (copy.transposes || source.type != staging.layout.type ? kConverting : 0) +
         2 * units * (sharesLines ? 1 : copy.loadsPerUnit());
}

static int estimateRegisters(const Problem &problem, const Plan &plan) {
  constexpr int kLoopAndAddresses = 36;
  const WarpTiling &tiling = plan.tiling;
  const Atom &atom = *tiling.atom;
  int sums = tiling.sumsPerThread() * bitsOf(atom.accumulator) / 32;
  if (atom.isAsync())
    return kLoopAndAddresses + (atom.truncatesSums ? 2 * sums : sums);
  return kLoopAndAddresses + sums + (atom.truncatesSums ? 16 : 0) +
         2 * fragmentRegisters(tiling) +
         copyRegisters(plan.lhs, problem.a, tiling.threads()) +
         copyRegisters(plan.rhs, problem.b, tiling.threads());
}

static int registerLimit(const Plan &plan) {
  if (!plan.tiling.atom->isAsync())
    return registersPerThread(plan.threads);
  return shareRegisters(plan.tiling.threads(), copiesThroughRegisters(plan)).consumer;
}

/// What a work loop keeps alive across the K loop, for the stores after it.
static int workLoopRegisters(const Plan &plan) {
  bool loops = plan.grid.schedule != Schedule::DataParallel &&
               plan.grid.schedule != Schedule::ClusterSplitK;
  return (loops && !plan.tiling.atom->isAsync() ? 16 : 0) +
         (plan.grid.usesWorkspace() ? 16 : 0);
}

bool Legality::maySpill(const Plan &plan) {
  return plan.registers + workLoopRegisters(plan) > registerLimit(plan);
}

bool Legality::checkInstructionLimits(const Plan &plan) {
  const auto &[atom, tile, warps] = plan.tiling;
  constexpr Rule kRule = Rule::InstructionLimits;
  if (warps.size() > kMaxMultiplyingWarps)
    return reject(kRule, plan, warps.size(), " warps are more than the ",
                  kMaxMultiplyingWarps, " that may multiply");
  if (tile.k > int64_t{kMaxAtomsAlongK} * atom->k)
    return reject(kRule, plan, "its K is more than ", kMaxAtomsAlongK,
                  " atoms, which is ", kMaxAtomsAlongK * atom->k);
  if (!atom->isAsync())
    return true;
  if (std::max({tile.m, tile.n, tile.k}) > kMaxBoxLines)
    return reject(kRule, plan, "wgmma tiles are at most ", kMaxBoxLines,
                  " in each direction");
  // ptxas holds one instruction to the registers that the kernel starts with.
  int registers = registersPerThread(plan.tiling.blockThreads());
  int widest = 2 * (registers - kWgmmaOverhead) * 32 / bitsOf(atom->accumulator);
  if (plan.tiling.cols() > widest)
    return reject(kRule, plan, "with ", warps.size(), " warps a wgmma is at most ",
                  widest, " wide");
  if (atom->truncatesSums && tile.k * bitsOf(atom->a) / 8 > kMaxTruncatedBytes)
    return reject(kRule, plan, "fp8 sums lose bits over a K of more than ",
                  kMaxTruncatedBytes);
  return true;
}

bool Legality::settleTiling(const Problem &problem, Plan &plan) {
  const WarpTiling &tiling = plan.tiling;
  const auto &[atom, tile, warps] = tiling;
  Shape unit = plan.swap ? Shape{atom->n, atom->m, atom->k}
                         : Shape{atom->m, atom->n, atom->k};
  if (tile.m % atom->m || tile.n % atom->n || tile.k % atom->k)
    return reject(Rule::AtomDividesTile, plan,
                  "it is not a multiple of the atom, which is ", unit);
  if (warps.m % atom->warps() ||
      tile.m % (int64_t{warps.m} * atom->warpRows()) ||
      tile.n % (int64_t{warps.n} * atom->n))
    return reject(Rule::WarpsDivideTile, plan, "a grid of ",
                  plan.swap ? warps.transposed() : warps,
                  " warps does not divide it into whole atoms of ", unit,
                  atom->isAsync() ? ", four warps to each" : "");
  if (!checkInstructionLimits(plan))
    return false;

  plan.lhs = stageOperand(*target.arch, tiling, Role::Lhs, problem.a);
  plan.rhs = stageOperand(*target.arch, tiling, Role::Rhs, problem.b);
  plan.result = stageResult(tiling, problem.c);
  plan.threads = tiling.blockThreads();
  if (!checkSharedMemory(plan, std::max(plan.stages, kMinStages)))
    return false;
  plan.registers = estimateRegisters(problem, plan);
  int limit = registerLimit(plan);
  if (plan.registers > limit)
    return reject(Rule::Registers, plan, "with ", warps.size(),
                  " warps a thread needs about ", plan.registers,
                  " registers, and the limit is ", limit);

  plan.grid.tile = tile;
  plan.grid.partialBytes = tiling.partialBytes();
  plan.grid.countersPerTile = warps.size();
  return true;
}

bool Legality::checkCluster(const Plan &plan) {
  const WorkGrid &grid = plan.grid;
  constexpr Rule kRule = Rule::Cluster;
  if (grid.clusterSize() > 1 && !target.arch->hasClusters())
    return reject(kRule, plan, target.arch->name, " has no clusters");
  if (grid.clusterSize() > std::min(kMaxClusterSize, target.smCount))
    return reject(kRule, plan, "a cluster has at most ",
                  std::min(kMaxClusterSize, target.smCount), " blocks");

  int sharing = grid.clusterM * grid.clusterN;
  if (sharing == 1)
    return true;
  if (grid.schedule != Schedule::Persistent &&
      grid.schedule != Schedule::DataParallel)
    return reject(kRule, plan, "a multicast cluster cannot also split K");
  if (!plan.tiling.atom->isAsync() || copiesThroughRegisters(plan))
    return reject(kRule, plan, "a multicast cluster needs wgmma, and operands ",
                  "that TMA can load");
  // Each block loads an equal share of the common operand, in whole swizzles.
  const SharedLayout &common = (grid.clusterM > 1 ? plan.rhs : plan.lhs).layout;
  if (std::min(grid.clusterM, grid.clusterN) > 1 ||
      common.lines() % (8 * sharing))
    return reject(kRule, plan, "a multicast cluster lies along M or N alone, ",
                  "and shares the other's tile in multiples of 8 lines");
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
  if (plan.dependentLaunch && !target.arch->hasDependentLaunch())
    return reject(Rule::DependentLaunch, plan, target.arch->name,
                  " has no programmatic dependent launch");
  return checkCluster(plan);
}

int Legality::sharedBytes(const Plan &plan, int stages) const {
  int ring = stages * (plan.lhs.layout.allocatedBytes() +
                       plan.rhs.layout.allocatedBytes());
  int results = resultStagingBytes(plan.tiling, plan.result);
  bool sumsInCluster = plan.grid.schedule == Schedule::ClusterSplitK;
  int inbox = sumsInCluster ? plan.tiling.inboxBytes(plan.grid.splitK) : 0;
  // Without a producer that runs ahead, results can reuse the ring.
  if (plan.tiling.atom->isAsync())
    return ring + results + inbox + kBarrierBytes;
  return std::max(ring, results) + (sumsInCluster ? inbox + kBarrierBytes : 0);
}

bool Legality::checkSharedMemory(const Plan &plan, int stages) {
  if (stages > kMaxStages)
    return reject(Rule::StageCount, plan, "a ring has at most ", kMaxStages,
                  " stages");
  int bytes = sharedBytes(plan, stages);
  return bytes <= target.arch->sharedBytes ||
         reject(Rule::SharedMemory, plan, "with ", stages, " stages it needs ",
                bytes, " bytes of shared memory, and the limit on ",
                target.arch->name, " is ", target.arch->sharedBytes);
}

int Legality::stagesThatFit(const Plan &plan, int blocks) const {
  const Arch &arch = *target.arch;
  int reserved = arch.sharedBytesPerSm - arch.sharedBytes;
  int stages = kMaxStages;
  while (stages > 0 && (sharedBytes(plan, stages) + reserved) * blocks >
                           arch.sharedBytesPerSm)
    --stages;
  return stages;
}

int Legality::blocksPerSm(const Plan &plan) const {
  // More blocks than SMs would spread to the SMs that must stay free.
  if (target.leavesSmsFree)
    return 1;
  const Arch &arch = *target.arch;
  int reserved = arch.sharedBytesPerSm - arch.sharedBytes;
  int blocks = std::min({arch.sharedBytesPerSm / (plan.sharedBytes + reserved),
                         arch.threadsPerSm / plan.threads,
                         plan.tiling.atom->isAsync() ? 2 : 4});
  // The estimate is rough, and the kernel is held to its share: leave slack.
  int registers = std::min(plan.registers + workLoopRegisters(plan) + 24, 255);
  if (copiesThroughRegisters(plan))
    registers = std::max(registers, 128);
  while (blocks > 1 && registersPerThread(blocks * plan.threads) < registers)
    --blocks;
  return blocks;
}

bool Legality::settleRing(const Problem &problem, Plan &plan) {
  if (plan.stages < kMinStages)
    return reject(Rule::StageCount, plan, "a ring has at least ", kMinStages,
                  " stages");
  if (!checkSharedMemory(plan, plan.stages))
    return false;
  plan.sharedBytes = sharedBytes(plan, plan.stages);
  plan.blocksPerSm = blocksPerSm(plan);
  plan.grid.residentBlocks = target.smCount * plan.blocksPerSm;
  // A grid for sizes that are only typical is checked at each launch instead.
  if (Result<GridSize> size = sizeGrid(plan.grid, problem.shape);
      !size && hasStaticSizes)
    return reject(Rule::GridSize, plan, size.error().message);
  return true;
}

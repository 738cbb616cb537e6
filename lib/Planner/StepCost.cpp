//===- StepCost.cpp - What one K step of one block takes ------------------===//
//
// A step uses five things of its SM: the multipliers, shared memory, the issue
// slots, L1 and the port to L2. The busiest sets the pace.
//
//===----------------------------------------------------------------------===//

#include "StepCost.h"

#include "TensorMemoryPlans.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"
#include "tilegemm/Hardware/VectorTiling.h"

#include <tuple>

using namespace tilegemm;

/// Each has its own share of the SM's units.
static constexpr double kSchedulers = 4;

namespace {
/// What one thread does to load its share of a step.
struct Loading {
  double loads = 0, instructions = 0, words = 0;
  bool transposes = false;

  void add(double runs, const RunLoad &run, ElementType from, ElementType to,
           const CostConstants &c) {
    double widening = from == ElementType::E4M3 ? 8
                      : bitsOf(from) == 16      ? 1
                                                : 2;
    loads += runs * run.loads();
    words += runs * run.pendingWords();
    instructions +=
        runs * (run.loads() * c.loadCost + run.shifts * c.shiftCost +
                (storageOf(from) != storageOf(to)) * run.elements * widening);
  }
};
} // namespace

static Loading vectorLoading(const Plan &plan, const CostConstants &c) {
  const Atom &atom = *plan.tiling.atom;
  MatrixTraits a = plan.lhs.matrix, b = plan.rhs.matrix;
  // Only the last step meets the end of the rhs's columns.
  b.extentBits = kMaxAccessBits;
  VectorTiling tiling(plan.tiling, a, plan.lhsLoad == Load::Realign);
  RunLoad lhs = tiling.lhsRun(a, plan.lhsLoad == Load::Realign);
  RunLoad rhs = tiling.rhsRun(b, plan.rhsLoad == Load::Realign);
  Loading loading;
  loading.add(tiling.linesPerThread, lhs, a.type, atom.a, c);
  loading.add(1.0 * tiling.vectors * tiling.depthPerThread() / rhs.elements,
              rhs, b.type, atom.b, c);
  if (tiling.rotates)
    loading.instructions -=
        (tiling.linesPerThread - tiling.rotations) * c.shiftCost;
  return loading;
}

static Loading stagedLoading(const Plan &plan, int threads,
                             const CostConstants &c) {
  Loading loading;
  for (auto [staging, tiles] :
       {std::pair(plan.lhs, plan.lhsTiles()), std::pair(plan.rhs, 1)}) {
    if (staging.method == CopyMethod::Tma)
      continue;
    ThreadCopy copy(staging, threads);
    if (staging.method == CopyMethod::Async)
      copy.run.pieceElements = copy.run.elements;
    loading.transposes |= copy.transposes;
    double before = loading.loads;
    loading.add(tiles * copy.units() * copy.runsPerUnit, copy.run,
                staging.matrix.type, staging.layout.type, c);
    // The narrower a panel is, the more cache lines each load of a warp
    // touches.
    double panels = std::min(copy.panels, kBankRowBytes / staging.layout.width);
    loading.loads += (loading.loads - before) * (panels - 1) * c.narrowLoadCost;
  }
  return loading;
}

/// Multiply-adds per clock.
double tilegemm::multiplyRate(const Target &target, const Atom &atom,
                              const CostConstants &c) {
  const Arch &arch = *target.arch;
  if (atom.accumulator == ElementType::F64)
    return atom.rate *
           (atom.usesTensorCores() ? arch.f64MmaRate : arch.f64FmaRate);
  if (!atom.usesTensorCores() || !target.hasTensorCores())
    return atom.rate * arch.fmaRate;
  double share = c.mmaShare * (atom.readsShared() ? 1 : arch.mmaSyncShare);
  if (!atom.readsShared() &&
      (atom.a == ElementType::E4M3 || atom.a == ElementType::E5M2))
    share *= arch.widenedFp8Share;
  // An estimate: atoms with scales are reported not to be halved either.
  if (target.halvesF32Accumulation &&
      (atom.accumulator != ElementType::F32 || atom.scale))
    share *= 2;
  return atom.rate * target.mmaRate * share;
}

/// The columns of the rhs that a block stages.
static int64_t stagedColumns(const Plan &plan) {
  return isPaired(plan) ? plan.rhs.layout.cols : plan.tiling.tile.n;
}

static double sharedMemoryBytes(const Plan &plan) {
  const auto &[atom, tile, warps, halves, consumers] = plan.tiling;
  if (atom->isVector())
    return 0;
  int64_t rhsReaders = atom->readsShared() ? tile.m / atom->m : warps.m;
  int lhsReaders = atom->usesTensorMemory() ? 1 : warps.n;
  return double(tile.m * (1 + lhsReaders) * tile.k) *
             bytesOf(plan.packsLhs() ? plan.lhs.layout.type : atom->a) +
         double(stagedColumns(plan) * (1 + rhsReaders) * tile.k) *
             bytesOf(atom->a);
}

/// Sets the times of a step with the atom vector_mma.
static void timeStreamedStep(StepCost &cost, const Shape &shape,
                             const Plan &plan, double portBytes,
                             const CostConstants &c) {
  VectorMmaTiling tiling(plan.tiling, plan.lhs.matrix.type);
  double warps = plan.tiling.warps.size();
  double instructions = c.streamedStepCost + plan.converting.instructions +
                        tiling.loads() * c.streamedLoadCost +
                        tiling.atomsPerStep();
  // L1 looks up each cache line that a warp's load touches.
  double lines = double(plan.tiling.tile.m) +
                 double(std::min(plan.tiling.tile.n, shape.n)) *
                     tiling.loadsPerColumn() *
                     double(ceilDiv(16 * tiling.depthOfWarp(), kCacheLineBits));
  cost.smClocks = slowest<3>(
      {instructions * c.streamedIssueClocks * warps / kSchedulers,
       lines * warps * c.streamedLineClocks, portBytes / c.portRate});
  cost.memoryOverhead += !plan.packsLhs() * c.streamedPlainLoss;
  cost.ownClocks = instructions * c.streamedInstructionLatency;
  cost.waitClocks = (c.streamedLatency + cost.ownClocks) / plan.stages;
}

StepCost tilegemm::stepCost(const Shape &shape, const Target &target,
                            const Plan &plan, const CostConstants &c) {
  const WarpTiling &tiling = plan.tiling;
  const auto &[atom, tile, warps, halves, consumers] = tiling;
  StepCost cost;

  // Tiles are read only as far as the matrices reach.
  double portBytes = 0, boxLines = 0, used = 0, wasted = 0;
  for (auto [staging, alongK, size, across, sharers] :
       {std::tuple(plan.lhs, Major::Row, shape.m, tile.m, plan.grid.clusterN),
        std::tuple(plan.rhs, Major::Column, shape.n, stagedColumns(plan),
                   isPaired(plan) ? 1 : plan.grid.clusterM)}) {
    const MatrixTraits &matrix = staging.matrix;
    auto rows = double(std::min(across, size)),
         depth = double(std::min(tile.k, shape.k));
    double bytes = rows * depth * bytesOf(matrix.type);
    double lines = matrix.major == Major::None ? rows * depth
                   : matrix.major == alongK    ? rows
                                               : depth;
    // The stride is not known here, but is most often the line's length.
    int64_t lineBits =
        (matrix.major == alongK ? shape.k : size) * bitsOf(matrix.type);
    bool straddles =
        staging.load != Load::Repack && lineBits % kCacheLineBits != 0;

    double moved = bytes + lines * straddles * c.straddleOverhead;
    double requested = moved;
    if (staging.method == CopyMethod::Tma) {
      // Lines of zeros past the end of K are the slowest that TMA writes.
      double panels = std::ceil(bytes / lines / staging.layout.width);
      double zeros = 1 - double(shape.k) / double(roundUp(shape.k, tile.k));
      boxLines += lines * panels * (1 + zeros * c.zeroLineCost) / sharers;
      // Each narrow panel asks L2 for a part of the same cache lines.
      requested += lines * (panels - 1) * c.narrowPanelCost *
                   (kBankRowBytes - staging.layout.width);
    }
    portBytes += moved;
    bool isRhs = alongK == Major::Column;
    cost.l2Bytes[isRhs] =
        requested * std::lerp(1.0 / sharers, 1.0, c.multicastLoss);
    cost.isMerged[isRhs] = sharers == 1 && !straddles;
    used += bytes;
    wasted +=
        lines * (c.memoryLineOverhead + straddles * c.memoryStraddleOverhead);
    if (atom->kind == AtomKind::Vector && matrix.major == alongK &&
        tile.k < shape.k)
      wasted += lines * c.resumedLineOverhead;
  }
  portBytes += plan.converting.bytes;
  cost.l2Bytes[0] += plan.converting.bytes;
  cost.memoryOverhead = 1 + (wasted + plan.converting.bytes) / used;
  if (atom->isVectorMma()) {
    timeStreamedStep(cost, shape, plan, portBytes, c);
    return cost;
  }

  int loaders = plan.hasProducer() ? kWarpgroupSize : tiling.threads();
  Loading loading = atom->isVector() ? vectorLoading(plan, c)
                                     : stagedLoading(plan, loaders, c);
  double products = double(tile.m * tile.n * tile.k);
  double perInstruction =
      atom->usesTensorCores() ? atom->m * atom->n * atom->k : kWarpSize;
  double multiplies =
      atom->readsShared() ? 0 : products / perInstruction / warps.size();
  double instructions = c.stepCost + loading.instructions + multiplies;
  double issueClocks = (c.stepCost + loading.instructions) * c.issueClocks;
  if (atom->kind == AtomKind::Fma) {
    // A thread loads its rows' and its columns' operands for each k.
    double operands =
        double(tile.k) * (tiling.rows() / 8.0 + tiling.cols() / 4.0);
    issueClocks += multiplies * c.fmaClocks + operands * c.fmaOperandClocks;
  } else {
    issueClocks +=
        multiplies * (atom->isVector() ? c.fmaClocks : c.issueClocks);
  }
  double loadingWarps = 1.0 * loaders / kWarpSize;

  double multiplying = products / multiplyRate(target, *atom, c);
  double sharedBytes = sharedMemoryBytes(plan);
  double converting = plan.converting.instructions;
  double convertingClocks =
      converting * c.dequantizeClocks * warps.size() / kSchedulers;
  cost.throttleClocks = sharedBytes / c.sharedPowerRate;
  multiplying += plan.stagesScales() * c.blockScalesGap;
  // A gathered line is one row of the banks.
  double gathered =
      double(plan.lhs.matrix.isIndexed * std::min(tile.m, shape.m) +
             plan.rhs.matrix.isIndexed * std::min(tile.n, shape.n)) *
      double(tile.k) * bytesOf(atom->a) / kBankRowBytes;
  multiplying += plan.hasProducer() * gathered * c.gatheredLineGap;
  cost.smClocks =
      slowest<3>(
          {multiplying, sharedBytes / c.sharedRate,
           issueClocks * loadingWarps / kSchedulers + convertingClocks,
           loading.loads * loadingWarps * c.l1Clocks + scatteringClocks(plan),
           portBytes / c.portRate, boxLines * c.boxLineClocks}) +
      c.unhiddenShare * std::min(multiplying, convertingClocks);

  int64_t wgmmas = tiling.repeats().m * tile.k / atom->k;
  cost.ownClocks =
      c.stepLatency + (instructions + converting) * c.instructionLatency;
  if (atom->readsShared())
    cost.ownClocks += c.wgmmaLatency * double(wgmmas);
  else
    cost.ownClocks =
        std::max(cost.ownClocks, multiplying * kSchedulers / warps.size());

  // A warpgroup that promotes its accumulators waits for its own wgmmas first.
  if (atom->readsShared() && plan.promotes)
    cost.ownClocks += c.promoteLatency * tiling.accumulatorsPerThread();

  // A stage is released a step late, unless its accumulators are promoted at
  // once.
  bool releasesLate = !plan.promotes || !atom->readsShared();
  if (!plan.copiesThroughRegisters())
    cost.waitClocks = (c.ringLatency + forwardingClocks(plan) +
                       portBytes / c.fillRate + !releasesLate * cost.smClocks) /
                      (plan.stages - releasesLate);
  else if (plan.hasProducer())
    cost.waitClocks =
        (1 + loading.transposes * c.transposingCost) *
        (c.registerLatency * std::ceil(loading.words / kProducerWordsInFlight) +
         cost.ownClocks);
  else
    cost.waitClocks =
        c.registerLatency +
        c.instructionLatency *
            (atom->isVector() ? instructions : loading.instructions);
  return cost;
}

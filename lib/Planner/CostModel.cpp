//===- CostModel.cpp - How long a plan will take --------------------------===//
//
// Blocks work in waves. A wave lasts as long as the slowest of four things
// takes: an SM's throughput, a block's latency, L2 and memory. Round the waves
// come the start, the adding of partial sums, and the stores.
//
// All times in this file are in SM clocks.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Planner/CostModel.h"

#include "tilegemm/Hardware/VectorTiling.h"

#include <cmath>

using namespace tilegemm;

namespace {
class Model {
public:
  Model(const Problem &problem, const Target &target, const Plan &plan,
        const CostConstants &constants);
  Estimate estimate() const;

private:
  double slowest(std::initializer_list<double> limits) const;
  double operandBytes(double rows, double cols, double depth) const;
  double multiplyClocks() const;
  double sharedMemoryClocks() const;
  double copyClocks() const;
  double loadInstructions(const RunLoad &run, ElementType to,
                          ElementType from) const;
  double vectorClocks() const;
  double repackClocks() const;
  double memoryBytes() const;
  double waveClocks(double blocks, double stepsEach) const;
  double combineClocks(double parts) const;
  double storeClocks() const;

  /// In the plan's orientation.
  Problem original, problem;
  const Target &target;
  const Plan &plan;
  const CostConstants &c;
  const Atom &atom = *plan.tiling.atom;
  const WorkGrid &grid = plan.grid;

  double m, n, k, tileM, tileN, tileK;
  double tiles, steps;
  /// The SMs that the plan can use, and the blocks that they hold.
  double sms, slots;
  double memoryRate;
  /// What one K step of one block takes from its SM, from L2 and from memory.
  double stepClocks, stepL2Bytes, stepMemoryBytes;
};
} // namespace

static double bytesOf(ElementType type) { return bitsOf(type) / 8.0; }

Model::Model(const Problem &asked, const Target &target, const Plan &plan,
             const CostConstants &constants)
    : original(plan.swap ? asked.transposed() : asked), problem(original),
      target(target), plan(plan), c(constants) {
  problem.a = plan.lhs.matrix;
  problem.b = plan.rhs.matrix;
  auto real = [](int64_t size) { return std::max(1.0, double(size)); };
  m = real(problem.shape.m), tileM = real(grid.tile.m);
  n = real(problem.shape.n), tileN = real(grid.tile.n);
  k = real(problem.shape.k), tileK = real(grid.tile.k);
  tiles = real(grid.clusterTiles({int64_t(m), int64_t(n)})) * grid.clusterM *
          grid.clusterN;
  steps = std::ceil(k / tileK);

  // A cluster lies within one group of SMs, and groups have SMs left over.
  double cluster = grid.clusterSize();
  double lost = target.leavesSmsFree || cluster <= 2 ? 0 : c.clusterLoss;
  sms = std::max(std::floor(target.smCount * (1 - lost) / cluster), 1.0) *
        cluster;
  slots = sms * plan.blocksPerSm;
  memoryRate = 1e3 * target.bandwidth / target.clockMHz * c.memoryShare;

  double rows = std::min(tileM, m), cols = std::min(tileN, n);
  stepClocks = slowest(
      {atom.isVector()
           ? vectorClocks()
           : slowest({multiplyClocks(), sharedMemoryClocks(), copyClocks()}),
       operandBytes(rows, cols, tileK) / c.portRate});
  stepL2Bytes = operandBytes(rows / grid.clusterN, cols / grid.clusterM, tileK);
  stepMemoryBytes = memoryBytes() / (tiles * steps);
}

/// Limits that are close get in each other's way, so this is a soft maximum.
double Model::slowest(std::initializer_list<double> limits) const {
  double sum = 0;
  for (double limit : limits)
    sum += std::pow(limit, c.overlap);
  return std::pow(sum, 1 / c.overlap);
}

double Model::operandBytes(double rows, double cols, double depth) const {
  return depth *
         (rows * bytesOf(problem.a.type) + cols * bytesOf(problem.b.type));
}

double Model::multiplyClocks() const {
  double rate = target.mmaRate * c.mmaShare;
  if (!atom.usesTensorCores())
    rate = target.arch->fmaRate;
  else if (atom.kind == AtomKind::MmaSync)
    rate = target.mmaRate * std::min(c.mmaShare, target.arch->mmaSyncShare);
  // Each of an SM's four schedulers has its own share of the units.
  double busy =
      std::min(plan.tiling.warps.size() * plan.blocksPerSm / 4.0, 1.0);
  return tileM * tileN * tileK / (rate * atom.rate * busy);
}

double Model::sharedMemoryClocks() const {
  Grid warps = plan.tiling.warps;
  double rhsReaders = atom.isAsync() ? tileM / atom.m : warps.m;
  double lines = tileM * warps.n + tileN * rhsReaders + tileM + tileN;
  return lines * tileK * bytesOf(atom.a) / c.sharedRate;
}

double Model::loadInstructions(const RunLoad &run, ElementType to,
                               ElementType from) const {
  double widening = storageOf(from) == storageOf(to) ? 0
                    : from == ElementType::E4M3      ? 8
                    : bitsOf(from) == 16             ? 1
                                                     : 2;
  return run.loads() * c.loadCost + (run.shifts ? c.shiftCost : 0) +
         run.elements * widening;
}

/// The issue slots that threads spend on copying, on each scheduler.
double Model::copyClocks() const {
  auto instructions = [&](const Staging &staging) {
    if (staging.method == CopyMethod::Tma)
      return 0.0;
    ThreadCopy copy(staging, kWarpgroupSize);
    if (staging.method == CopyMethod::Async)
      return copy.units() * c.loadCost;
    return copy.units() * copy.runsPerUnit *
           loadInstructions(copy.run, staging.layout.type, staging.matrix.type);
  };
  return instructions(plan.lhs) + instructions(plan.rhs);
}

double Model::vectorClocks() const {
  VectorTiling tiling(plan.tiling, problem.a, plan.lhsLoad == Load::Realign);
  RunLoad lhs = tiling.lhsRun(problem.a, plan.lhsLoad == Load::Realign);
  lhs.shifts &= !tiling.rotates;
  RunLoad rhs = tiling.rhsRun(problem.b, plan.rhsLoad == Load::Realign);
  double loads =
      tiling.linesPerThread * loadInstructions(lhs, atom.a, problem.a.type) +
      tileN * tiling.depthPerThread() / rhs.elements *
          loadInstructions(rhs, atom.b, problem.b.type);
  return loads * plan.tiling.warps.size() / 4 + multiplyClocks();
}

double Model::repackClocks() const {
  double bytes = 0;
  if (plan.lhsLoad == Load::Repack)
    bytes += m * k * (bytesOf(original.a.type) + bytesOf(problem.a.type));
  if (plan.rhsLoad == Load::Repack)
    bytes += n * k * (bytesOf(original.b.type) + bytesOf(problem.b.type));
  return bytes > 0 ? c.launch + bytes / memoryRate : 0;
}

/// Operands are read again for each wave or band that L2 cannot bridge.
double Model::memoryBytes() const {
  double kept = 1024.0 * target.l2KiB * c.l2Share;
  double bandRows = std::min(m, tileM * grid.clusterM * grid.bandRows());
  double bands = std::ceil(m / bandRows);
  double wavesPerBand = std::max(tiles * grid.splitK / slots / bands, 1.0);
  auto reads = [&](double bytes, double uses) {
    return 1 + (uses - 1) * std::clamp(bytes / kept - 1, 0.0, 1.0);
  };
  double lhs = operandBytes(m, 0, k), rhs = operandBytes(0, n, k);
  return lhs * reads(operandBytes(bandRows, 0, k), wavesPerBand) +
         rhs * reads(rhs, bands) + m * n * bytesOf(problem.c.type);
}

double Model::waveClocks(double blocks, double stepsEach) const {
  double latency =
      plan.copiesThroughRegisters()
          ? c.loadLatency + (atom.isVector() ? stepClocks : copyClocks())
          : std::max(c.loadLatency / (plan.stages - 1), c.stepLatency);
  if (plan.copiesThroughRegisters() && atom.isAsync())
    latency = c.loadLatency *
              std::ceil(((plan.lhs.method == CopyMethod::Registers
                              ? ThreadCopy(plan.lhs, 128).wordsPerThread()
                              : 0) +
                         (plan.rhs.method == CopyMethod::Registers
                              ? ThreadCopy(plan.rhs, 128).wordsPerThread()
                              : 0)) /
                        40.0);
  return stepsEach *
         slowest({std::ceil(blocks / sms) * stepClocks, latency,
                  blocks * stepL2Bytes / (memoryRate * c.l2OverMemory),
                  blocks * stepMemoryBytes / memoryRate});
}

double Model::combineClocks(double parts) const {
  if (grid.schedule == Schedule::ClusterSplitK)
    return c.clusterLatency +
           plan.tiling.inboxBytes(grid.splitK) / c.clusterRate;
  // Every block writes its part, and the last to arrive reads them all.
  return c.workspaceLatency + (1 + parts) * grid.partialBytes / c.workspaceRate;
}

double Model::storeClocks() const {
  double bytes = tileM * tileN * bytesOf(problem.c.type);
  double stores = plan.result.load == Load::Realign
                      ? 2
                      : std::max(1.0, 64.0 / problem.c.accessBits());
  return c.storeLatency + bytes * stores / c.storeRate;
}

Estimate Model::estimate() const {
  double units = tiles * grid.splitK;
  double stepsEach = std::ceil(steps / grid.splitK);
  double wholeWaves = std::floor(units / slots);
  double lastBlocks = units - wholeWaves * slots, lastSteps = stepsEach;
  double rounds = std::ceil(units / slots);
  double combine = grid.splitK > 1 ? rounds * combineClocks(grid.splitK) : 0;

  if (grid.schedule == Schedule::StreamK && lastBlocks > 0) {
    double streamed = lastBlocks * steps;
    lastSteps = std::max(std::ceil(streamed / slots), 1.0 * kMinStreamedSteps);
    lastBlocks = std::ceil(streamed / lastSteps);
    combine = combineClocks(steps / lastSteps + 1);
  }
  double mainLoop = wholeWaves * waveClocks(slots, stepsEach) +
                    (lastBlocks > 0 ? waveClocks(lastBlocks, lastSteps) : 0);

  // A producer fills the ring for the next tile during this one's stores.
  bool refills = !atom.isAsync() || grid.schedule == Schedule::ClusterSplitK ||
                 grid.schedule == Schedule::DataParallel;
  double start = c.launch + repackClocks() +
                 (atom.isVector() ? 0 : c.loadLatency * (refills ? rounds : 1));
  if (grid.clusterSize() > 1)
    start += c.clusterLaunch;
  if (plan.dependentLaunch && 2 * units <= slots)
    start -= c.earlyStart;

  double us = 1.0 / target.clockMHz;
  return {.waves = units / slots,
          .padding = 1 - m * n * k / (tiles * tileM * tileN * steps * tileK),
          .startUs = start * us,
          .mainLoopUs = mainLoop * us,
          .combineUs = combine * us,
          .storeUs = rounds * storeClocks() * us};
}

Estimate tilegemm::estimate(const Problem &problem, const Target &target,
                            const Plan &plan, const CostConstants &constants) {
  return Model(problem, target, plan, constants).estimate();
}

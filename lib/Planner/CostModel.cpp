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

#include "ExpectedWork.h"
#include "ProgramPlans.h"
#include "StepCost.h"
#include "StreamedLhs.h"
#include "TensorMemoryPlans.h"
#include "tilegemm/Hardware/VectorTiling.h"

using namespace tilegemm;

namespace {
class Model {
public:
  Model(const Problem &asked, const Target &target, const Plan &plan,
        const CostConstants &constants);
  Estimate estimate() const;

private:
  double lhsBytes(double rows) const {
    return rows * k * bytesOf(plan.lhs.matrix.type);
  }
  double rhsBytes(double cols) const {
    return cols * k * bytesOf(plan.rhs.matrix.type);
  }
  double keptBytes() const { return 1024 * c.l2Share * target.l2KiB; }
  /// Of `bytes` that are read again.
  double missedShare(double bytes) const {
    return std::clamp(bytes / keptBytes() - 1, 0.0, 1.0);
  }
  /// Whether an SM's other blocks keep the memory busy as one ends or starts.
  bool overlapsRounds() const {
    return atom.isVector() && plan.blocksPerSm > 1;
  }
  double memoryBytes() const;
  std::array<double, 2> readers(double blocks) const;
  double mergedL2Bytes(double blocks) const;
  double streamedMemoryBytes(double blocks, double stepsEach) const;
  double waveClocks(double blocks, double stepsEach,
                    bool isStreamed = false) const;
  double startClocks(double blocks) const;
  double repackClocks() const;
  double combineClocks(double parts) const;
  double storeClocks(double blocksOnSm) const;

  /// In the plan's orientation.
  Problem problem;
  const Target &target;
  const Plan &plan;
  const CostConstants &c;
  const Atom &atom = *plan.tiling.atom;
  const WorkGrid &grid = plan.grid;
  int tilesDownBand = grid.bandRows();

  /// The sizes are those of one group, and the tiles those of them all.
  double groups, m, n, k, tiles, steps;
  /// The SMs that the plan can use, and the blocks that they hold.
  double sms, slots;
  double memoryRate, l2Rate;
  StepCost step;
  double stepMemoryBytes;
};
} // namespace

Model::Model(const Problem &asked, const Target &target, const Plan &plan,
             const CostConstants &constants)
    : problem(plan.swap ? asked.transposed() : asked), target(target),
      plan(plan), c(constants) {
  Shape &shape = problem.shape;
  for (int64_t *size : {&shape.m, &shape.n, &shape.k})
    *size = std::max<int64_t>(*size, 1);
  ExpectedWork work = expectedWork(problem, grid);
  groups = work.groups, m = work.m, n = work.n, k = work.k;
  tiles = work.tiles * grid.clusterM * grid.clusterN;
  steps = work.steps;

  slots = target.residentBlocks(plan.blocksPerSm, grid.clusterSize());
  sms = std::min<double>(target.smCount,
                         target.residentBlocks(2, grid.clusterSize()) / 2.0);
  memoryRate = 1e3 * target.bandwidth / target.clockMHz * c.memoryShare;

  // SMs that are left free leave their share of L2 to the others. Its rate
  // follows its size, unless it is large to make up for slow memory.
  l2Rate = std::max(c.l2Rate * target.smCount,
                    std::min(c.l2RatePerMib * target.l2KiB / 1024,
                             c.l2OverMemory * memoryRate));
  step = stepCost(shape, target, plan, c);
  stepMemoryBytes = groups * memoryBytes() / (tiles * steps);
}

/// Of one group. Operands are read again for each wave or band that L2 cannot
/// bridge.
double Model::memoryBytes() const {
  double bandRows =
      std::min(m, double(grid.tile.m * grid.clusterM * tilesDownBand));
  double bands = std::ceil(m / bandRows);
  double wavesPerBand =
      std::max(tiles / groups * grid.splitK / slots / bands, 1.0);
  auto reads = [&](double bytes, double uses) {
    return 1 + (uses - 1) * missedShare(bytes);
  };
  // Blocks that miss L2 for the same line at once do not quite share the miss.
  auto shared = [&](double size, int64_t clusterTile) {
    return 1 +
           c.sharedMissCost * (1 - 1 / std::ceil(size / double(clusterTile)));
  };
  return step.memoryOverhead *
             (lhsBytes(m) * reads(lhsBytes(bandRows), wavesPerBand) *
                  shared(n, grid.tile.n * grid.clusterN) +
              rhsBytes(n) * reads(rhsBytes(n), bands) *
                  shared(m, grid.tile.m * grid.clusterM)) +
         m * n * bytesOf(problem.c.type);
}

/// How many of a wave's blocks read each tile of the lhs, and each of the rhs.
std::array<double, 2> Model::readers(double blocks) const {
  double clusters = blocks / (grid.clusterM * grid.clusterN * grid.splitK);
  double cols = std::ceil(n / double(grid.tile.n * grid.clusterN));
  double rows = std::ceil(m / double(grid.tile.m * grid.clusterM));
  rows = std::min(rows, std::max(1.0 * tilesDownBand, clusters / cols));
  return {std::min(cols, clusters / rows), rows};
}

/// A GPC asks once for a tile that several of them want at once.
double Model::mergedL2Bytes(double blocks) const {
  std::array<double, 2> counts = readers(blocks);
  // Blocks are in step in the first wave alone, and never in clusters.
  double inStep =
      grid.clusterSize() > 1 ? 0 : std::min(slots / (tiles * grid.splitK), 1.0);
  // Only Hopper is known to merge.
  double merging = target.arch->hasClusters() * c.coalescingSms /
                   target.smCount * std::lerp(c.driftedShare, 1.0, inStep);
  double bytes = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    double merged = step.isMerged[i] * merging * counts[i];
    bytes += step.l2Bytes[i] / std::sqrt(1 + merged * merged);
  }
  return bytes;
}

/// Of one step. The blocks that start a tile share their reads, as do those
/// that end one. Beyond that, a block finds only what L2 has kept since its
/// last use.
double Model::streamedMemoryBytes(double blocks, double stepsEach) const {
  double asked = step.l2Bytes[0] + step.l2Bytes[1];
  // Where all tiles are streamed, blocks are far apart and share nothing.
  if (variesK(grid.grouping))
    return std::lerp(stepMemoryBytes, asked,
                     missedShare(groups * (lhsBytes(m) + rhsBytes(n))));
  double total = blocks * stepsEach * asked, bytes = 0;
  double atAnEnd = std::min(stepsEach / steps, 1.0);
  std::array<double, 2> counts = readers(blocks * atAnEnd);
  for (size_t i = 0; i < counts.size(); ++i)
    bytes +=
        step.l2Bytes[i] *
        std::lerp(1.0, std::min(2 / counts[i], 1.0), atAnEnd) *
        std::max(1 - c.streamedShare * keptBytes() * counts[i] / total, 0.0);
  return std::max(bytes, stepMemoryBytes);
}

double Model::waveClocks(double blocks, double stepsEach,
                         bool isStreamed) const {
  double onSm = std::min<double>(std::ceil(blocks / sms), plan.blocksPerSm);
  double latency = std::max(step.ownClocks, step.waitClocks);
  // Few streamed blocks want the same tile at once.
  double l2Bytes =
      isStreamed ? step.l2Bytes[0] + step.l2Bytes[1] : mergedL2Bytes(blocks);
  double bytes =
      isStreamed ? streamedMemoryBytes(blocks, stepsEach) : stepMemoryBytes;
  double throttle = blocks / sms * step.throttleClocks *
                    (1 + isStreamed * c.streamedThrottle);
  // An SM and L2 hardly slow each other until one of them is the limit.
  double onChip =
      slowest<3>({onSm * step.smClocks + throttle, blocks * l2Bytes / l2Rate});
  double memory = blocks * bytes / memoryRate;
  // Loads into registers come in bursts, between which memory idles.
  double idle = (plan.copiesThroughRegisters() && !atom.isVector()) *
                c.burstShare * std::min(latency, memory);
  return stepsEach * (slowest<2>({onChip, latency, memory}) + idle);
}

double Model::repackClocks() const {
  double bytes = 0;
  if (plan.lhsLoad == Load::Repack)
    bytes += m * k * bytesOf(problem.a.type) + lhsBytes(m);
  if (plan.rhsLoad == Load::Repack)
    bytes += n * k * bytesOf(problem.b.type) + rhsBytes(n);
  // What L2 keeps of the copies is neither written to memory nor read from it.
  bytes -= std::min(bytes / 2, 2 * keptBytes());
  double rate = std::min(memoryRate, target.smCount * c.portRate);
  return bytes > 0 ? c.repackLaunch + bytes / rate : 0;
}

double Model::startClocks(double blocks) const {
  double starting = overlapsRounds() ? std::min(blocks, slots) : blocks;
  // A vector atom has no later step in flight to hide a second trip behind.
  double realigning = atom.isVector()
                          ? c.realignStart * ((plan.lhsLoad == Load::Realign) +
                                              (plan.rhsLoad == Load::Realign))
                          : plan.loadsEitherBy(Load::Realign) *
                                c.realignStartSteps * step.ownClocks;
  int lateWarps = plan.packsLhs() * std::max(plan.tiling.warps.size() - 8, 0);
  return c.launch + repackClocks() + lateWarps * c.packedWarpStart +
         plan.hasProducer() *
             (c.producerStart + grid.takesTurns() * c.workLoopStart) +
         (grid.clusterSize() > 1) * c.clusterStart +
         starting / sms * c.blockStart +
         std::ceil(starting / sms) * plan.threads / kWarpSize * c.warpStart +
         realigning;
}

double Model::combineClocks(double parts) const {
  if (grid.schedule == Schedule::ClusterSplitK)
    return parts * c.clusterPart +
           (plan.tiling.inboxBytes(grid.splitK) + grid.partialBytes) /
               c.clusterRate;
  // Every block writes its part, and the last to arrive reads them all.
  return c.workspaceLatency + (1 + parts) * grid.partialBytes / c.workspaceRate;
}

double Model::storeClocks(double blocksOnSm) const {
  // The warps of a vector atom first add up what their threads hold.
  if (atom.isVectorMma())
    return c.storeLatency +
           c.reduceSumLatency * plan.tiling.warps.size() *
               double(ceilDiv(grid.tile.m * grid.tile.n, plan.threads));
  if (atom.isVector())
    return c.reduceSumLatency *
           VectorTiling(plan.tiling, plan.lhs.matrix).accumulatorsPerThread();
  double accumulators = plan.tiling.result().accumulatorsPerThread();
  double bits = accumulators * bitsOf(problem.c.type);
  double bytes = plan.tiling.threads() * bits / 8;
  double warps = plan.tiling.warps.size();
  const SharedLayout &piece = plan.result.layout;
  double ownClocks = 0, smClocks = bytes / c.storeRate;
  double pieces = std::ceil(bytes / warps / piece.bytes());
  bool usesTma = plan.result.method == CopyMethod::Tma;
  ownClocks += pieces * (usesTma ? c.boxLatency : c.pieceLatency);
  if (usesTma) {
    ownClocks += pieces * plan.lacksResultBuffer * c.bufferLatency;
    smClocks += bytes / piece.width * c.storedBoxLineClocks;
  } else if (plan.result.load == Load::Realign) {
    double lines = pieces * piece.lines();
    ownClocks += lines * c.realignedLineLatency;
    smClocks += lines * warps * c.realignedLineClocks;
  } else {
    double stores = bits / problem.c.accessBits();
    ownClocks += stores * c.threadStoreLatency;
    smClocks += bytes / piece.lineBytes() * c.storedLineClocks;
  }
  return c.storeLatency + ownClocks + blocksOnSm * smClocks;
}

Estimate Model::estimate() const {
  double units = tiles * grid.splitK;
  double stepsEach = std::lerp(steps / grid.splitK,
                               std::ceil(steps / grid.splitK), c.unevenShare);
  bool streams = grid.schedule == Schedule::StreamK;
  // How full the last wave of ragged groups is, is a matter of chance.
  double wholeWaves = isRagged(grid.grouping) && units > slots
                          ? units / slots - 0.5
                          : std::floor(units / slots);
  if (streams && variesK(grid.grouping))
    wholeWaves = 0;
  double lastBlocks = units - wholeWaves * slots, lastSteps = stepsEach;
  // A launch ends with its longest tile.
  if (variesK(grid.grouping))
    lastSteps *= 1 + std::log(std::min(groups, slots)) / 2;
  double rounds = isRagged(grid.grouping) && units > slots
                      ? units / slots + 0.5
                      : std::ceil(units / slots);
  double combine = grid.splitK > 1 ? rounds * combineClocks(grid.splitK) : 0;

  if (streams && lastBlocks > 0) {
    double streamed = lastBlocks * steps;
    lastSteps = std::max(std::ceil(streamed / slots), 1.0 * kMinStreamedSteps);
    lastBlocks = std::ceil(streamed / lastSteps);
    combine = combineClocks(steps / lastSteps + 1);
  }
  // Memory idles meanwhile, and dequantising has no slack to catch up.
  if (plan.packsLhs() && !atom.isVector() && grid.usesWorkspace())
    combine += c.packedCombine * (streams ? 2 : rounds);
  double mainLoop =
      wholeWaves * waveClocks(slots, stepsEach) +
      (lastBlocks > 0 ? waveClocks(lastBlocks, lastSteps, streams) : 0);

  // A producer fills the ring for the next tile during this one's stores.
  double fill =
      plan.copiesThroughRegisters() && !atom.isVectorMma() ? 0 : c.firstLatency;
  // Code that runs for the first time comes from memory.
  double coldCode =
      step.ownClocks * c.coldCodeShare * (atom.isVectorMma() ? plan.stages : 1);
  if (!plan.hasProducer() && !atom.isVector())
    fill += plan.stages * c.stageStart +
            plan.copiesThroughRegisters() * step.ownClocks;
  // Most streamed shares straddle two tiles.
  double fills = plan.hasProducer() && grid.takesTurns() ? 1 : rounds + streams;
  double blocks = streams             ? slots
                  : grid.takesTurns() ? std::min(units, slots)
                                      : units;

  double store = storeClocks(std::ceil(std::min(units, slots) / sms));
  // A consumer's store runs beside the other's K loop, and its own next one
  // waits. The same is taken as an estimate for tensor memory's two buffers.
  double earlierStore = plan.tiling.consumers > 1 || atom.usesTensorMemory()
                            ? store * c.hiddenStoreShare +
                                  std::max(store - mainLoop / rounds, 0.0) / 2
                            : store;
  earlierStore += bufferStallClocks(plan);
  if (overlapsRounds())
    earlierStore *= c.hiddenStoreShare;

  double us = 1.0 / target.clockMHz;
  const Shape &tile = grid.tile;
  return {.waves = units / slots,
          .padding = 1 - groups * m * n * k /
                             (tiles * steps * double(tile.m * tile.n * tile.k)),
          .startUs = (startClocks(blocks) + coldCode + fills * fill) * us,
          .mainLoopUs = mainLoop * us,
          .combineUs = combine * us,
          .storeUs = ((rounds - 1) * earlierStore + store) * us};
}

Estimate tilegemm::estimate(const Problem &problem, const Target &target,
                            const Plan &plan, const CostConstants &constants) {
  if (problem.program)
    return estimateProgram(problem, target, plan, constants);
  return Model(problem, target, plan, constants).estimate();
}

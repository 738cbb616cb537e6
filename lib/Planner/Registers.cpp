//===- Registers.cpp - How many registers a plan needs --------------------===//

#include "Registers.h"

#include "StreamedLhs.h"
#include "tilegemm/Hardware/VectorTiling.h"

#include <algorithm>

using namespace tilegemm;

static int accumulatorRegisters(const WarpTiling &tiling) {
  return tiling.accumulatorsPerThread() * bitsOf(tiling.atom->accumulator) / 32;
}

static int slicesPerStep(const WarpTiling &tiling) {
  return static_cast<int>(tiling.tile.k) / tiling.atom->depthUnit();
}

/// The registers that hold a warp's operands for one atom's worth of K.
static int fragmentRegisters(const WarpTiling &tiling) {
  const Atom &atom = *tiling.atom;
  int values = tiling.repeats().m * atom.fragment(Role::Lhs).values() +
               tiling.repeats().n * atom.fragment(Role::Rhs).values();
  return values * bitsOf(atom.a) / 32;
}

/// The registers that a thread's share of a copy keeps busy in the main loop.
static int copyRegisters(const Staging &staging, int threads) {
  ThreadCopy copy(staging, threads);
  const MatrixTraits &source = staging.matrix;
  // Each line that an index selects has an address and a mask of its own.
  int selected = source.isIndexed ? copy.passes * 2 : 0;
  if (staging.method == CopyMethod::Async)
    return selected +
           copy.units() * (source.extentBits < source.alignBits ? 3 : 2);
  // Loads from the same line share an address.
  int addresses =
      copy.runsPerUnit * (source.major == Major::None ? copy.run.loads() : 1);
  bool converts = copy.transposes || copy.run.realigns ||
                  source.type != staging.layout.type;
  return copy.units() *
             (copy.runsPerUnit * copy.run.loadedWords() + 2 * addresses) +
         (converts ? 16 : 0) + selected;
}

/// A slice's codes are loaded while the one before it is dequantised, and a
/// wgmma still reads the one before that.
static int dequantizingRegisters(const Plan &plan) {
  if (!plan.packsLhs())
    return 0;
  const WarpTiling &tiling = plan.tiling;
  int slice = tiling.repeats().m * dequantizedDepth(tiling) / 4;
  return slice * (1 + tiling.atom->readsShared()) +
         slice * bitsOf(plan.lhs.matrix.type) / 16;
}

static int vectorRegisters(const Plan &plan) {
  constexpr int kLoopAndAddresses = 16;
  VectorTiling tiling(plan.tiling, plan.lhs.matrix,
                      plan.lhsLoad == Load::Realign);
  RunLoad lhs = tiling.lhsRun(plan.lhs.matrix, plan.lhsLoad == Load::Realign);
  RunLoad rhs = tiling.rhsRun(plan.rhs.matrix, plan.rhsLoad == Load::Realign);
  int sumWords = std::max(bitsOf(plan.tiling.atom->accumulator) / 32, 1);
  int depth = tiling.depthPerThread();
  return kLoopAndAddresses + tiling.accumulatorsPerThread() * sumWords +
         tiling.linesPerThread * (lhs.pendingWords() + 1) +
         tiling.vectors * std::max(depth / rhs.elements * rhs.pendingWords(),
                                   depth * sumWords);
}

int tilegemm::mainLoopRegisters(const Plan &plan, const Arch &arch) {
  constexpr int kLoopAndAddresses = 36;
  const WarpTiling &tiling = plan.tiling;
  const Atom &atom = *tiling.atom;
  if (atom.isVectorMma())
    return streamingRegisters(plan);
  if (atom.isVector())
    return vectorRegisters(plan);
  int accumulators = accumulatorRegisters(tiling);
  int converting = dequantizingRegisters(plan) + plan.converting.registers;
  if (atom.readsShared())
    return kLoopAndAddresses + converting +
           (plan.promotes ? 2 * accumulators : accumulators);
  int shortSums =
      16 + (arch.widensFp8 ? accumulators : 0) + fragmentRegisters(tiling);
  // ptxas starts the later slices of a step early, where their work is long.
  int perSlice = plan.promotes ? 13 : atom.usesTensorCores() ? 0 : 3;
  // Two addresses, and a scale for each row that a thread holds.
  int scales = plan.hasBlockScales ? 4 + 2 * tiling.repeats().m : 0;
  // A second half has the first one's offsets.
  int secondHalf = (plan.lhsTiles() - 1) *
                   ThreadCopy(plan.lhs, tiling.threads()).wordsPerThread();
  int copies = copyRegisters(plan.lhs, tiling.threads()) + secondHalf +
               copyRegisters(plan.rhs, tiling.threads()) +
               2 * plan.converting.copiedWords;
  // A consumer copies nothing, but scales a whole step's product at once.
  return kLoopAndAddresses + accumulators + scales + converting +
         (plan.promotes ? shortSums : 0) + slicesPerStep(tiling) * perSlice +
         2 * fragmentRegisters(tiling) +
         (plan.hasProducer() ? plan.hasBlockScales * accumulators : copies);
}

int tilegemm::inputRegisters(const Plan &plan,
                             std::span<const EpilogueInput> inputs) {
  int registers = 0;
  for (const EpilogueInput &input : inputs)
    registers += inputRegisters(plan.tiling.result(), input);
  return registers;
}

int tilegemm::storeRegisters(const Plan &plan) {
  constexpr int kAddresses = 24;
  return kAddresses + accumulatorRegisters(plan.tiling);
}

int tilegemm::workLoopRegisters(const Plan &plan) {
  return (isRagged(plan.grid.grouping) ? 16 : 0) +
         (plan.grid.takesTurns() && !plan.hasProducer() ? 16 : 0) +
         (plan.grid.usesWorkspace() ? 16 : 0) +
         (plan.grid.schedule == Schedule::StreamK &&
                  plan.copiesThroughRegisters()
              ? 24
              : 0);
}

int tilegemm::registerLimit(const Plan &plan) {
  if (!plan.hasProducer())
    return registersPerThread(plan.threads);
  return shareRegisters(plan.tiling, plan.copiesByThreads()).consumer;
}

static bool widensFp8(const Staging &staging) {
  return bitsOf(staging.matrix.type) == 8 && bitsOf(staging.layout.type) > 8;
}

static int marginOfTcgen05(const Plan &plan, bool hasEpilogueInputs) {
  // ptxas loads partial sums while accumulators still come from tensor memory.
  int margin = plan.grid.usesWorkspace() ? 32 + 16 * hasEpilogueInputs : 8;
  // Any epilogue of such a result is in f64. With inputs, ptxas widens all sums
  // at once.
  if (plan.result.matrix.type == ElementType::S32)
    margin += hasEpilogueInputs ? 2 * accumulatorRegisters(plan.tiling) : 16;
  if (hasEpilogueInputs)
    margin += plan.result.method == CopyMethod::Tma ? 8 : 32;
  return margin;
}

/// What ptxas needs around mma.sync or FMAs for Blackwell, beyond what it does
/// for the GPUs before it.
static int marginOnBlackwell(const Plan &plan, bool hasEpilogueInputs) {
  // It widens all sums to f64 at once.
  bool widens =
      hasEpilogueInputs && plan.result.matrix.type == ElementType::S32;
  int sums = accumulatorRegisters(plan.tiling), margin = widens ? sums : 0;
  // It works out the addresses of an epilogue's inputs and of realigned stores
  // early, and a large FMA tile gives each thread many rows.
  if (hasEpilogueInputs || plan.result.load == Load::Realign)
    margin += !plan.tiling.atom->usesTensorCores() && sums > 64 ? 32 : 8;
  // It starts all of a step's short sums before it promotes the first.
  if (plan.promotes)
    margin += 6 * slicesPerStep(plan.tiling);
  // It starts on the next step's copies before it has finished with these.
  for (const Staging *staging : {&plan.lhs, &plan.rhs})
    if (staging->method == CopyMethod::Registers)
      margin += copyRegisters(*staging, plan.tiling.threads());
  return margin;
}

/// The producer of tcgen05 has too few registers to transpose codes of 4 or 8
/// bits beside two warpgroups of consumers, or several panels a byte at a time.
static bool overloadsProducer(const Plan &plan) {
  auto overloads = [&](const Staging &staging) {
    if (bitsOf(staging.matrix.type) > 8 ||
        staging.matrix.major == staging.layout.major)
      return false;
    return plan.tiling.warps.size() > kWarpgroupWarps ||
           (staging.matrix.accessBits() <= 8 && staging.layout.panels() > 1);
  };
  return overloads(plan.lhs) || overloads(plan.rhs);
}

/// Three warpgroups of consumers leave the producer too few registers to follow
/// a share of stream-K.
static bool starvesStreamK(const Plan &plan) {
  return plan.hasProducer() && plan.grid.schedule == Schedule::StreamK &&
         shareRegisters(plan.tiling, plan.copiesByThreads()).producer < 40;
}

// The margins are set by what ptxas 13.0 reports for plans drawn at random.
static bool risksSpills(const Plan &plan, const Arch &arch,
                        bool hasEpilogueInputs) {
  const WarpTiling &tiling = plan.tiling;
  // ptxas works on several rows at once if it dequantises them, and for
  // Blackwell it always does.
  if (tiling.atom->isVector()) {
    int registers = plan.registers + workLoopRegisters(plan);
    if (tiling.atom->isVectorMma())
      return registers * 4 / 3 > registersPerThread(kWarpSize);
    // For Blackwell it also holds an address for each result that it stores.
    // The margin was set with this count rounded down.
    int64_t stores = tiling.tile.m * tiling.tile.n / tiling.threads();
    return arch.spillsEarly() &&
           (registers + stores) * 5 / 3 > registersPerThread(plan.threads);
  }
  // Dequantising spills close to the most that any thread can have, and close
  // to its own share with many rows for each warp, or beside a producer that
  // gathers.
  int limit = tiling.repeats().m > 2 || plan.rhs.matrix.isIndexed
                  ? registerLimit(plan)
                  : registersPerThread(kWarpSize);
  if (plan.packsLhs() && plan.registers + workLoopRegisters(plan) + 16 > limit)
    return true;
  // In place of a spill, ptxas may wait for each wgmma, which halves the speed.
  if (plan.packsLhs() && tiling.atom->kind == AtomKind::Wgmma &&
      plan.registers + 8 * tiling.repeats().m > registerLimit(plan))
    return true;
  if (tiling.atom->usesTensorMemory())
    return overloadsProducer(plan) ||
           plan.registers + workLoopRegisters(plan) +
                   marginOfTcgen05(plan, hasEpilogueInputs) >
               registerLimit(plan);
  // Threads that store columns need an address for each, which ptxas keeps for
  // all of a warp's rows.
  if (tiling.atom->readsShared())
    return plan.result.method != CopyMethod::Tma &&
           plan.result.layout.major == Major::Column &&
           plan.registers + (tiling.repeats().m > 1 ? tiling.cols() / 2 : 16) >
               registerLimit(plan);
  int margin = widensFp8(plan.lhs) || widensFp8(plan.rhs) ? 4 : 0;
  // ptxas decodes several slices of microscaled codes at once.
  if (plan.isMicroscaled)
    margin += tiling.atom->scale ? 24 : 48;
  // For sm_75, ptxas holds most of a step's products until their scales arrive,
  // and works on more of an epilogue at once than fits.
  if (!arch.hasAsyncCopy() && tiling.atom->usesTensorCores())
    margin += plan.hasBlockScales ? accumulatorRegisters(tiling) * 3 / 4
                                  : hasEpilogueInputs * 24;
  // An epilogue in f64, or one before realigned stores, has long chains at
  // once.
  ElementType result = plan.result.matrix.type;
  if (hasEpilogueInputs &&
      (result == ElementType::S32 || result == ElementType::F64 ||
       plan.result.load == Load::Realign))
    margin += 24;
  if (arch.spillsEarly()) {
    if (starvesStreamK(plan))
      return true;
    margin += marginOnBlackwell(plan, hasEpilogueInputs);
  }
  bool takesFromProducer = arch.feedsMmaByTma && plan.blocksPerSm == 1;
  return plan.registers + workLoopRegisters(plan) + margin >
         (takesFromProducer
              ? registerLimit(plan)
              : registersPerThread(plan.threads * plan.blocksPerSm));
}

void tilegemm::dropRiskyPlans(std::vector<Plan> &plans, const Arch &arch,
                              bool hasEpilogueInputs) {
  auto dropUnlessAll = [&](auto isRisky) {
    if (std::ranges::all_of(plans, isRisky))
      return false;
    std::erase_if(plans, isRisky);
    return true;
  };
  bool restAreSafe = dropUnlessAll([&](const Plan &plan) {
    return risksSpills(plan, arch, hasEpilogueInputs);
  });
  // For Blackwell, the other atoms' margins are the more cautious.
  if (!restAreSafe && arch.spillsEarly())
    dropUnlessAll(
        [](const Plan &plan) { return plan.tiling.atom->isVector(); });
}

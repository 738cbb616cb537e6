//===- TensorMemoryPlans.cpp - Plans with tcgen05 -------------------------===//
//
// No GPU has run these plans, so each constant here is an estimate.
//
//===----------------------------------------------------------------------===//

#include "TensorMemoryPlans.h"

#include "tilegemm/Hardware/TensorMemory.h"

using namespace tilegemm;

/// A ring of fewer stages costs more than a second buffer gains.
static constexpr int kLeastStagesBesideBuffers = 4;
/// To load one column into registers, and to hand a buffer over and back.
static constexpr double kColumnClocks = 2, kHandOverClocks = 300;
/// Each scattered word is a look-up in L1, and a store with bank conflicts.
static constexpr double kScatteredWordClocks = 2;
/// From one block's mbarrier to the other's.
static constexpr double kForwardingClocks = 300;

static TensorMemoryMap mapOf(const Plan &plan, int stages) {
  return {*plan.tiling.atom, plan.tiling.tile, stages};
}

std::string tilegemm::whyNotInTensorMemory(const Plan &plan, int stages) {
  const Atom &atom = *plan.tiling.atom;
  if (!atom.usesTensorMemory() || mapOf(plan, stages).fits())
    return "";
  return concat(atom.scale ? concat("it and the scales of ", stages, " stages")
                           : "two such tiles",
                " need ", mapOf(plan, stages).columns,
                " columns of tensor memory, and there are ",
                kTensorMemoryColumns);
}

bool tilegemm::isPaired(const Plan &plan) {
  return isPaired(*plan.tiling.atom, plan.grid);
}

std::vector<int> tilegemm::pairings(const Problem &problem, const Config &pins,
                                    const WarpTiling &tiling) {
  if (!tiling.atom->usesTensorMemory())
    return {1};
  if (pins.cluster)
    return {pins.cluster->m};
  if (problem.shape.m > tiling.tile.m && tiling.tile.n % kPairColumns == 0)
    return {1, kPairBlocks};
  return {1};
}

void tilegemm::shareRhs(Plan &plan) {
  if (!isPaired(plan))
    return;
  plan.stageBytes -= plan.rhs.layout.allocatedBytes();
  plan.rhs.layout = shareOfPair(plan.rhs.layout);
  plan.stageBytes += plan.rhs.layout.allocatedBytes();
}

std::string tilegemm::whyNotPaired(const Plan &plan) {
  if (!isPaired(plan) || plan.grid.clusterN > 1)
    return "the only cluster of tcgen05 is a pair, which is cluster=2x1 with "
           "swap=0, or cluster=1x2 with swap=1";
  if (!keepsKWhole(plan.grid.schedule))
    return "a pair of blocks cannot also split K";
  if (plan.tiling.tile.n % kPairColumns)
    return concat("a pair of blocks needs its ", plan.swap ? "M" : "N",
                  " to be a multiple of ", kPairColumns);
  if (plan.tiling.halves.n > 1)
    return "a gated product needs swap=1 for a pair of blocks";
  return "";
}

double tilegemm::forwardingClocks(const Plan &plan) {
  return isPaired(plan) ? kForwardingClocks : 0;
}

int tilegemm::stagesForTensorMemory(const Plan &plan) {
  if (!plan.tiling.atom->usesTensorMemory() || !plan.tiling.atom->scale)
    return kMaxStages;
  TensorMemoryMap map = mapOf(plan, kLeastStagesBesideBuffers);
  return (kTensorMemoryColumns - map.firstOfScales()) / map.stageColumns;
}

double tilegemm::bufferStallClocks(const Plan &plan) {
  if (!plan.tiling.atom->usesTensorMemory())
    return 0;
  TensorMemoryMap map = mapOf(plan, plan.stages);
  return map.buffers > 1 ? 0
                         : map.bufferColumns * kColumnClocks + kHandOverClocks;
}

double tilegemm::scatteringClocks(const Plan &plan) {
  return plan.converting.scatteredWords * kScatteredWordClocks;
}

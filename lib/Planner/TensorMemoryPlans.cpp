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
/// Each scattered word is a look-up in L1.
static constexpr double kScatteredWordClocks = 1;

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

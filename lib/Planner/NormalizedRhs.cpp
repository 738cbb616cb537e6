//===- NormalizedRhs.cpp - Plans with a norm in the K loop ----------------===//

#include "NormalizedRhs.h"

#include "tilegemm/Hardware/Layout.h"

using namespace tilegemm;

/// Estimates: to load, square, weigh and store an element, and two block
/// barriers.
static constexpr int kInstructionsPerElement = 4, kTripInstructions = 40;

static Coord stepOfRhs(const WarpTiling &tiling) {
  return {static_cast<int>(tiling.tile.k), static_cast<int>(tiling.tile.n)};
}

/// Threads weigh a step of the rhs in the layout of accumulators; see
/// FusedNorm.h.
static std::optional<RegisterLayout> layoutOfStep(const WarpTiling &tiling) {
  return RegisterLayout::of(*tiling.atom, tiling.warps, Role::Acc,
                            stepOfRhs(tiling));
}

std::string tilegemm::whyNotNormalized(const Problem &problem,
                                       const Plan &plan) {
  if (!problem.norm)
    return "";
  if (problem.norm->operand != Role::Rhs)
    return "a norm needs swap=1";
  if (plan.tiling.atom->kind == AtomKind::Vector || plan.tiling.consumers > 1)
    return "a norm takes neither the atom vector nor the schedule ping_pong";
  if (plan.rhsLoad != Load::Direct)
    return "an operand with a norm is neither realigned nor repacked";
  if (!plan.tiling.atom->isVector() && !layoutOfStep(plan.tiling))
    return concat("with a norm, its K must be a multiple of ",
                  plan.tiling.warps.m * plan.tiling.atom->warpRows());
  return "";
}

int tilegemm::stageNormalizedRhs(const Arch &arch, const Problem &problem,
                                 Plan &plan) {
  const WarpTiling &tiling = plan.tiling;
  Coord step = stepOfRhs(tiling);
  plan.rhs = stageTile(arch, plan.mainLoop, step, problem.b);
  Staging weight =
      stageTile(arch, plan.mainLoop, {step.row, 1}, problem.norm->weight);
  RegisterLayout layout = *layoutOfStep(tiling);

  plan.addSideTiles(weight, 1);
  Converting &own = plan.converting;
  own.instructions +=
      kInstructionsPerElement * layout.values.size() + kTripInstructions;
  // The squares, and a step's elements in pairs.
  own.registers += layout.values.size() * 3 / 2;
  own.sharedBytes += layoutOfTrip(tiling, Role::Rhs).allocatedBytes() +
                     reductionBytes(layout, step, 0);
  return plan.rhs.layout.allocatedBytes() + weight.layout.allocatedBytes();
}

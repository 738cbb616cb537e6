//===- SummationOrder.cpp - Plans whose bits do not depend on M -----------===//

#include "SummationOrder.h"

#include "Legality.h"
#include "tilegemm/Planner/AtomSelection.h"
#include "tilegemm/Support/Text.h"
#include "tilegemm/Support/Try.h"

using namespace tilegemm;

std::optional<int64_t> tilegemm::invariantStep(const Problem &problem,
                                               const Atom &atom,
                                               const Config &pins) {
  if (!pins.batchInvariant || !problem.promotesAccumulator(atom))
    return std::nullopt;
  return std::min(kBankRowBytes * 8 / bitsOf(atom.a),
                  kMaxAtomsAlongK * atom.depthUnit());
}

Result<Config> tilegemm::pinSummationOrder(const Problem &problem,
                                           const Target &target,
                                           const Config &pins) {
  if (!pins.batchInvariant)
    return pins;
  if (problem.norm)
    return makeError(
        "batch_invariant takes no norm, whose squares are summed in "
        "an order that follows the tile; normalise A first");
  TILEGEMM_TRY_ASSIGN(auto atoms, selectAtoms(problem, target, Config()));
  const Atom &atom = *atoms.front();
  Config order;
  order.atom = normalizeName(atom.name());
  order.splitK = 1;
  // Weights that can stay packed must be the lhs, as must a gate with
  // microscales.
  bool packs = atom.usesTensorCores() && !atom.usesTensorMemory();
  if (problem.isQuantized() || packs) {
    if (problem.canPackLhs())
      order.loadA = Load::Packed;
    else if (dequantizesTo(problem.b.type, problem.a.type))
      order.loadB = Load::Packed;
  }
  order.swap = order.loadB || (problem.microscales && problem.halves.n > 1);

  Config own = pins;
  if (own.atom == nameOf(atom.kind) || own.atom == atom.name())
    own.atom = order.atom;
  std::optional<int64_t> step = invariantStep(problem, atom, pins);
  if (merge(own, order) != merge(order, own) ||
      (pins.schedule && !keepsKWhole(*pins.schedule)) ||
      (step && pins.tile && pins.tile->k != step))
    return makeError("the config '", toString(pins),
                     "' would sum in another order than batch_invariant does; "
                     "that has ",
                     toString(order), ", a schedule that keeps K whole",
                     step ? concat(", and a tile whose K is ", *step) : "");
  return merge(own, order);
}

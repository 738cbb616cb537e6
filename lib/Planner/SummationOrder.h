//===- SummationOrder.h - Plans whose bits do not depend on M ---*- C++ -*-===//
//
// An element's bits follow from the instruction that sums it, from which
// operand is that instruction's lhs, and from where K is cut into parts that
// are summed apart. They do not follow from the tile's M or N, the warps, the
// ring or the order of the tiles, which stay free to suit M.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_SUMMATIONORDER_H
#define TILEGEMM_LIB_PLANNER_SUMMATIONORDER_H

#include "tilegemm/Planner/Planner.h"

namespace tilegemm {

/// `pins`, and with `batch_invariant` those that fix the order of summation
/// from the types and the target. Fails if `pins` ask for another order.
Result<Config> pinSummationOrder(const Problem &problem, const Target &target,
                                 const Config &pins);

/// The K that a tile must have under `pins`, if its steps are summed apart.
std::optional<int64_t> invariantStep(const Problem &problem, const Atom &atom,
                                     const Config &pins);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_SUMMATIONORDER_H

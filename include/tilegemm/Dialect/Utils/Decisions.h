//===- Decisions.h - What has been chosen for a kernel ----------*- C++ -*-===//
//
// Each function emits an error when it fails.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_DIALECT_UTILS_DECISIONS_H
#define TILEGEMM_DIALECT_UTILS_DECISIONS_H

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Hardware/TensorMemory.h"

namespace tilegemm::gemm {

/// The target on `module` itself. Its absence is no error.
std::optional<Target> attachedTarget(mlir::Operation *module);

/// The target of the module that holds `op`.
mlir::FailureOr<Target> targetOf(mlir::Operation *op);

/// A kernel's plan, and what follows from it on its target.
struct Decisions {
  Target target;
  PlanAttr plan;
  WarpTiling tiling;
  WorkGrid grid;
  int blocksPerSm = 0;

  MainLoop mainLoop() const { return plan.getMainLoop(); }
  Load loadOf(Role role) const {
    return role == Role::Lhs ? plan.getLhsLoad() : plan.getRhsLoad();
  }
  /// If the atom is tcgen05.
  TensorMemoryMap tensorMemory() const {
    return {*tiling.atom, tiling.tile, plan.getStages()};
  }
  bool isPaired() const { return tilegemm::isPaired(*tiling.atom, grid); }
  const Atom &atomOf(DotOp dot) const {
    return dot.getAtom().value_or(plan.getAtom()).getAtom();
  }
};
mlir::FailureOr<Decisions> decisionsOf(KernelOp kernel);

/// As workOf, and asks that gemm-assign-layouts has run.
mlir::FailureOr<ForEachWorkOp> laidOutWorkOf(KernelOp kernel);

} // namespace tilegemm::gemm

#endif // TILEGEMM_DIALECT_UTILS_DECISIONS_H

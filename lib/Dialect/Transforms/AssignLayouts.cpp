//===- AssignLayouts.cpp - Give every tile its layout ---------------------===//

#include "mlir/IR/AttrTypeSubElements.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/KernelForm.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMASSIGNLAYOUTS
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static LogicalResult assignLayouts(KernelOp kernel) {
  if (failed(decisionsOf(kernel)))
    return failure();
  // The config is complete, so this checks it and finds its one plan.
  FailureOr<Ranking> ranking = rankingOf(kernel);
  if (failed(ranking))
    return failure();
  const Plan &plan = ranking->plans.front();
  KernelForm form = *KernelForm::match(kernel);

  MLIRContext *context = kernel.getContext();
  if (!plan.tiling.atom->isVector()) {
    form.lhs.getResult().setType(SharedType::get(context, plan.lhs.layout));
    form.rhs.getResult().setType(SharedType::get(context, plan.rhs.layout));
  }

  // Every tile in registers lies as the sums do.
  kernel.setAtomAttr(AtomAttr::get(context, plan.tiling.atom));
  auto sums = FragmentsAttr::get(context, Role::Acc, kernel.getAtomAttr(),
                                 plan.tiling.warps.m, plan.tiling.warps.n);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](TileType tile) -> Type {
    return TileType::get(context, tile.getRows(), tile.getCols(),
                         tile.getElementType(), sums);
  });
  replacer.recursivelyReplaceElementsIn(kernel, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  return success();
}

namespace {
struct AssignLayouts : gemm::impl::GemmAssignLayoutsBase<AssignLayouts> {
  void runOnOperation() override {
    if (failed(assignLayouts(getOperation())))
      signalPassFailure();
  }
};
} // namespace

//===- AttachTarget.cpp - Put the target on the module --------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMATTACHTARGET
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static Result<Target> chooseTarget(TargetAttr attached, StringRef name,
                                   std::optional<int> smCount) {
  if (!name.empty())
    return resolveTarget(name, /*gpu=*/nullptr, smCount);
  if (!attached)
    return makeError("the module has no target; give one, as in target=sm_80");
  return smCount ? withSmCount(attached.getTarget(), *smCount)
                 : attached.getTarget();
}

namespace {
struct AttachTarget : gemm::impl::GemmAttachTargetBase<AttachTarget> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Result<Target> chosen = chooseTarget(
        module->getAttrOfType<TargetAttr>(GemmDialect::kTargetAttrName), target,
        smCount != 0 ? std::optional<int>(smCount) : std::nullopt);
    if (!chosen) {
      emitError(module.getLoc(), chosen.error().message);
      return signalPassFailure();
    }
    module->setAttr(GemmDialect::kTargetAttrName,
                    TargetAttr::get(&getContext(), *chosen));
  }
};
} // namespace

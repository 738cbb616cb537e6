//===- AttachTarget.cpp - Put the target on the module --------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/ManifestAttr.h"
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

/// A kernel that has a manifest is past the point where a target matters.
static LogicalResult checkLoweredKernels(ModuleOp module, const Arch &arch) {
  for (Operation &op : *module.getBody()) {
    if (!op.hasAttr(GemmDialect::kManifestAttrName))
      continue;
    if (const Arch *own = getManifest(&op)->arch; own != &arch)
      return emitError(op.getLoc(),
                       concat("the kernel has already been lowered for ",
                              own->name, "; for ", arch.name,
                              ", start from its source"));
  }
  return success();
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
    if (failed(checkLoweredKernels(module, *chosen->arch)))
      return signalPassFailure();
    module->setAttr(GemmDialect::kTargetAttrName,
                    TargetAttr::get(&getContext(), *chosen));
  }
};
} // namespace

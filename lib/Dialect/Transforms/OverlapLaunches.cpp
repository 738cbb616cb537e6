//===- OverlapLaunches.cpp - Start beside the kernel before ---------------===//

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMOVERLAPLAUNCHES
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static LogicalResult overlapLaunches(KernelOp kernel) {
  FailureOr<Decisions> decisions = decisionsOf(kernel);
  if (failed(decisions))
    return failure();
  if (!decisions->plan.getDependentLaunch())
    return success();
  if (!kernel.getOps<NVVM::GriddepcontrolOp>().empty())
    return kernel.emitOpError("already waits for the kernel before it; run "
                              "gemm-overlap-launches only once");
  FailureOr<ForEachWorkOp> laidOut = laidOutWorkOf(kernel);
  if (failed(laidOut))
    return failure();
  ForEachWorkOp work = *laidOut;

  // The wait comes before the first read of global memory.
  Emitter e(&*llvm::find_if(*kernel.getBody(),
                            llvm::IsaPred<ForEachWorkOp, memref::LoadOp>));
  NVVM::GriddepcontrolOp::create(e, NVVM::GridDepActionKind::wait);
  // The next kernel's set-up is to follow a producer's loads, not to compete
  // with them.
  if (decisions->mainLoop() == MainLoop::WarpSpecialized)
    e.setInsertionPoint(work.getBody()->getTerminator());
  NVVM::GriddepcontrolOp::create(e, NVVM::GridDepActionKind::launch_dependents);
  return success();
}

namespace {
struct OverlapLaunchesPass
    : gemm::impl::GemmOverlapLaunchesBase<OverlapLaunchesPass> {
  void runOnOperation() override {
    if (failed(overlapLaunches(getOperation())))
      signalPassFailure();
  }
};
} // namespace

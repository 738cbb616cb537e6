//===- StartManifest.cpp - What a kernel's launch needs -------------------===//

#include "StartManifest.h"

#include "tilegemm/Dialect/IR/Matrices.h"
#include "tilegemm/Dialect/Utils/Work.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

FailureOr<Manifest> gemm::startManifest(KernelOp kernel, ForEachWorkOp work,
                                        const Decisions &decisions) {
  Manifest manifest;
  manifest.entry = kernel.getName();
  manifest.arch = decisions.target.arch;
  for (BlockArgument argument : kernel.getArguments())
    manifest.arguments.push_back(
        specOf(argument, kernel.getPart(argument.getArgNumber()),
               static_cast<int>(kernel.getGroupSize().value_or(kWholeAxis))));
  for (UntileOp untile : kernel.getOps<UntileOp>())
    manifest.arguments[MatrixView::of(untile).argument.getArgNumber()].isTiled =
        true;
  kernel.walk([&](Operation *op) {
    Value matrix = matrixWrittenBy(op);
    if (BlockArgument dest = matrix ? MatrixView::of(matrix).argument : nullptr)
      manifest.arguments[dest.getArgNumber()].written = true;
  });
  kernel.walk([&](gemm::LoadOp load) {
    if (BlockArgument source = MatrixView::of(load.getSource()).argument) {
      ArgumentSpec &spec = manifest.arguments[source.getArgNumber()];
      spec.updated = spec.written;
    }
  });
  for (auto [extent, bound] : llvm::zip(manifest.extents, work.getOperands())) {
    std::optional<Extent> known = extentOf(bound);
    if (!known)
      return work.emitOpError("needs bounds that are constants or sizes");
    extent = *known;
  }
  manifest.grid = decisions.grid;
  manifest.threads = blockThreads(decisions.tiling, decisions.mainLoop());
  manifest.dependentLaunch = decisions.plan.getDependentLaunch();
  manifest.isMatmul = kernel.getParts().has_value();
  for (RepackOp repack : kernel.getOps<RepackOp>())
    manifest.repacks.push_back(
        {static_cast<int>(
             cast<BlockArgument>(repack.getSource()).getArgNumber()),
         traitsOf(repack).type, repack.getMajor()});
  return manifest;
}

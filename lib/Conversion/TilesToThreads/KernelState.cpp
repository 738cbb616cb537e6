//===- KernelState.cpp - What all of a kernel's lowerings share -----------===//

#include "KernelState.h"

#include "ThreadEmitter.h"
#include "tilegemm/Dialect/Utils/Work.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

int gemm::producersOf(KernelOp kernel) {
  int producers = 0;
  for (RolesOp roles : kernel.getOps<RolesOp>())
    producers = roles.getThreads().back();
  return producers;
}

KernelState::KernelState(KernelOp op, const Decisions &decisions,
                         Manifest manifest)
    : op(op), decisions(decisions), manifest(std::move(manifest)) {
  for (RingOp ring : op.getOps<RingOp>())
    if (std::optional<int> first = ring.getFirstBarrier())
      rings.push_back(
          {*first, ring.getType().getStages(), ring.awaitsCpAsync()});
  op.walk([&](LoadOp load) {
    loadDivisors[load] = {knownDivisor(load.getRow()),
                          knownDivisor(load.getCol())};
  });
  ThreadEmitter e(*this, op.getLoc(), OpBuilder::atBlockBegin(op.getBody()));
  auto range =
      e.getAttr<LLVM::ConstantRangeAttr>(32, 0, this->manifest.threads);
  thread = e.emit<NVVM::ThreadIdXOp>(e.getI32Type(), range).index();
  lane = e(thread) % kWarpSize;
  // The shuffle tells ptxas that the index is uniform, as wgmma's operands are.
  warp = e(thread) / kWarpSize;
  if (producers)
    warp = e.fromFirstLane(e(warp).i32()).index();
  sharedMemory = LLVM::AddressOfOp::create(
      e, e.pointerTo(NVVM::NVVMMemorySpace::Shared), kSharedSymbol);
  lastDefinition = sharedMemory.getDefiningOp();

  for (int index : llvm::seq(static_cast<int>(op.getNumArguments())))
    if (this->manifest.arguments[index].form == Form::Scalar)
      op.getArgument(index).replaceAllUsesWith(
          param({ParamKind::Scalar, index}));
}

static Type typeOf(const Param &param, const Manifest &manifest,
                   MLIRContext *context) {
  switch (manifest.isTabled(param) ? ParamKind::Pointer : param.kind) {
  case ParamKind::Scalar:
    return toMlirType(context, manifest.arguments[param.argument].traits.type);
  case ParamKind::Size:
  case ParamKind::SplitCount:
    return IntegerType::get(context, 32);
  case ParamKind::Stride:
  case ParamKind::SplitReciprocal:
    return IntegerType::get(context, 64);
  case ParamKind::TensorMap:
    return LLVM::LLVMPointerType::get(context);
  case ParamKind::Pointer:
  case ParamKind::Partials:
  case ParamKind::Counters:
    return LLVM::LLVMPointerType::get(
        context, llvm::to_underlying(NVVM::NVVMMemorySpace::Global));
  }
  llvm_unreachable("unknown kind of parameter");
}

Value KernelState::param(const Param &param) {
  // The parameters follow the matrices, which they will replace.
  std::vector<Param> &params = manifest.params;
  size_t index = llvm::find(params, param) - params.begin();
  if (index == params.size()) {
    params.push_back(param);
    op.getBody()->addArgument(typeOf(param, manifest, op.getContext()),
                              op.getLoc());
  }
  return op.getBody()->getArgument(manifest.arguments.size() + index);
}

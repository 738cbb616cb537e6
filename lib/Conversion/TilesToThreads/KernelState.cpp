//===- KernelState.cpp - What all of a kernel's lowerings share -----------===//

#include "KernelState.h"

#include "ThreadEmitter.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

KernelState::KernelState(KernelOp op, const Decisions &decisions,
                         Manifest manifest)
    : op(op), decisions(decisions), manifest(std::move(manifest)) {
  for (RingOp ring : op.getOps<RingOp>()) {
    ringOffset = static_cast<int>(ring.getOffset().value_or(0));
    producers = static_cast<int>(ring.getProducers().value_or(0));
  }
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
}

static Type typeOf(ParamKind kind, MLIRContext *context) {
  switch (kind) {
  case ParamKind::Size:
    return IntegerType::get(context, 32);
  case ParamKind::Stride:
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
    op.getBody()->addArgument(typeOf(param.kind, op.getContext()), op.getLoc());
  }
  return op.getBody()->getArgument(manifest.arguments.size() + index);
}

//===- TilesToThreads.cpp - From a gemm.kernel to an llvm.func ------------===//

#include "Lowering.h"
#include "Unrolling.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tilegemm/Dialect/IR/ManifestAttr.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMLOWERTOTHREADS
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static void addTypeConversions(TypeConverter &converter) {
  converter.addConversion([](Type type) { return type; });
  converter.addConversion(
      [](RingType, SmallVectorImpl<Type> &) { return success(); });
  converter.addConversion([](SharedType tile) {
    return LLVM::LLVMPointerType::get(
        tile.getContext(), llvm::to_underlying(NVVM::NVVMMemorySpace::Shared));
  });
  converter.addConversion([](TileType tile, SmallVectorImpl<Type> &types) {
    if (tile.getLayout())
      types.append(registerTypes(tile));
    return success(tile.getLayout() != nullptr);
  });
}

static LogicalResult lowerBody(KernelState &kernel) {
  MLIRContext *context = kernel.op.getContext();
  TypeConverter converter;
  addTypeConversions(converter);

  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalDialect<memref::MemRefDialect>();
  target.addDynamicallyLegalDialect<GemmDialect>(
      [](Operation *op) { return op->hasTrait<ThreadLevel>(); });
  target.addLegalOp<KernelOp, memref::TransposeOp, MemberOp, RepackOp,
                    IndexSelectOp, UntileOp>();

  RewritePatternSet patterns(context);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  Lowerings lowerings(converter, kernel, patterns);
  addRingLowerings(lowerings);
  addCopyLowerings(lowerings);
  addDequantizeLowerings(lowerings);
  addFragmentLowerings(lowerings);
  addDotLowerings(lowerings);
  addElementwiseLowerings(lowerings);
  addGroupLowerings(lowerings);
  addHalfLowerings(lowerings);
  addIndexLowerings(lowerings);
  addInputLowerings(lowerings);
  addPartialSumLowerings(lowerings);
  addPrefetchLowerings(lowerings);
  addReductionLowerings(lowerings);
  addSharedTileLowerings(lowerings);
  addStoreLowerings(lowerings);
  addStreamedDotLowerings(lowerings);
  addTensorMemoryLowerings(lowerings);
  addVectorLowerings(lowerings);
  return applyPartialConversion(kernel.op, target, std::move(patterns));
}

/// ptxas may unroll a K loop whose count of steps is a constant. It then starts
/// the loads of several steps at once, in registers that were not planned for.
static void keepMainLoopRolled(const KernelState &kernel) {
  const Atom &atom = *kernel.decisions.tiling.atom;
  auto isLhs = [](const ArgumentSpec &spec) { return spec.part == Part::A; };
  auto lhs = llvm::find_if(kernel.manifest.arguments, isLhs);
  if (atom.readsShared() || atom.isVector() ||
      (lhs != kernel.manifest.arguments.end() && lhs->sizes[1] == kDynamic))
    return;
  kernel.op->walk([](Operation *op) {
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    if (loop && isa<MmaSyncOp, math::FmaOp>(op))
      forbidUnrolling(loop);
  });
}

static void declareSharedMemory(ModuleOp module, SymbolTable &symbols) {
  if (symbols.lookup(kSharedSymbol))
    return;
  ImplicitLocOpBuilder e(module.getLoc(), module.getContext());
  symbols.insert(LLVM::GlobalOp::create(
                     e, LLVM::LLVMArrayType::get(e.getI8Type(), 0),
                     /*isConstant=*/false, LLVM::Linkage::External,
                     kSharedSymbol, Attribute(), kSharedAlignment,
                     llvm::to_underlying(NVVM::NVVMMemorySpace::Shared)),
                 module.getBody()->begin());
}

static LogicalResult lowerKernel(KernelOp op, SymbolTable &symbols) {
  FailureOr<Decisions> decisions = decisionsOf(op);
  if (failed(decisions))
    return failure();
  FailureOr<Manifest> manifest = getManifest(op);
  if (failed(manifest))
    return failure();
  if (failed(checkPreconditions(op, *decisions, *manifest)))
    return failure();
  if (!manifest->repacks.empty())
    manifest->repackLaunch =
        addRepackFunction(op, *decisions, *manifest, symbols);

  KernelState kernel(op, *decisions, *manifest);
  if (failed(lowerBody(kernel)))
    return failure();
  hoistIndexLoads(kernel);
  // Elsewhere, the order that ptxas finds needs no more registers than there
  // are.
  const Atom &atom = *decisions->tiling.atom;
  auto isInF64 = [](Operation *own) {
    return own->getResult(0).getType().isF64();
  };
  if (atom.usesTensorMemory() || (atom.accumulator == ElementType::S32 &&
                                  llvm::any_of(kernel.mapped, isInF64)))
    sinkMaps(kernel);
  keepMainLoopRolled(kernel);
  emitSetUpAndTearDown(kernel);
  LLVM::LLVMFuncOp function = replaceByFunction(kernel, symbols);
  setManifest(function, kernel.manifest);
  return success();
}

namespace {
struct LowerToThreads : gemm::impl::GemmLowerToThreadsBase<LowerToThreads> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto kernels = llvm::to_vector(module.getOps<KernelOp>());
    SymbolTable symbols(module);
    for (KernelOp kernel : kernels)
      if (failed(lowerKernel(kernel, symbols)))
        return signalPassFailure();
    if (!kernels.empty())
      declareSharedMemory(module, symbols);
  }
};
} // namespace

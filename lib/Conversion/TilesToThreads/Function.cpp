//===- Function.cpp - From a lowered body to an llvm.func -----------------===//

#include "Lowering.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kTensorMapAlignment = 64;

/// A name that PTX takes as an identifier, whatever the user's symbol holds.
static std::string entryName(StringRef symbol) {
  std::string name = "tilegemm_";
  for (char c : symbol)
    name += llvm::isAlnum(c) ? c : '_';
  return name;
}

static void describeLaunch(LLVM::LLVMFuncOp function,
                           const KernelState &kernel) {
  using NVVM::NVVMDialect;
  Builder builder(function);
  const Manifest &manifest = kernel.manifest;
  function->setAttr(NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function->setAttr(NVVMDialect::getMaxntidAttrName(),
                    builder.getDenseI32ArrayAttr({manifest.threads, 1, 1}));
  function->setAttr(NVVMDialect::getMinctasmAttrName(),
                    builder.getI32IntegerAttr(kernel.decisions.blocksPerSm));
  // Zeros leave the size of a cluster that splits K to the launch.
  if (int cluster = manifest.grid.clusterSize(); cluster > 1)
    function->setAttr(NVVMDialect::getClusterDimAttrName(),
                      kernel.sharers() > 1
                          ? builder.getDenseI32ArrayAttr({cluster, 1, 1})
                          : builder.getDenseI32ArrayAttr({0, 0, 0}));

  auto map = LLVM::LLVMArrayType::get(builder.getI8Type(), kTensorMapBytes);
  for (auto [index, param] : llvm::enumerate(manifest.params))
    if (param.kind == ParamKind::TensorMap && !manifest.isTabled(param))
      function.setArgAttrs(
          index,
          {{LLVM::LLVMDialect::getByValAttrName(), TypeAttr::get(map)},
           {LLVM::LLVMDialect::getAlignAttrName(),
            builder.getI32IntegerAttr(kTensorMapAlignment)},
           {NVVMDialect::getGridConstantAttrName(), builder.getUnitAttr()}});
}

LLVM::LLVMFuncOp gemm::replaceByFunction(KernelState &kernel,
                                         SymbolTable &symbols) {
  Block *body = kernel.op.getBody();
  body->walk([](MemberOp member) { member.erase(); });
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isa<memref::TransposeOp, RepackOp, IndexSelectOp, UntileOp>(op))
      op.erase();
  body->eraseArguments(0, kernel.manifest.arguments.size());
  auto e = ImplicitLocOpBuilder::atBlockEnd(kernel.op.getLoc(), body);
  LLVM::ReturnOp::create(e, ValueRange());

  e.clearInsertionPoint();
  auto function = LLVM::LLVMFuncOp::create(
      e, entryName(kernel.op.getName()),
      LLVM::LLVMFunctionType::get(e.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(body->getArgumentTypes())));
  function.getBody().takeBody(kernel.op.getRegion());
  kernel.manifest.entry =
      symbols.insert(function, kernel.op->getIterator()).str();
  describeLaunch(function, kernel);
  symbols.erase(kernel.op);
  return function;
}

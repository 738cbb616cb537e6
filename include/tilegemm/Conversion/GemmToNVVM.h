//===- GemmToNVVM.h - The last conversion -----------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_GEMMTONVVM_H
#define TILEGEMM_CONVERSION_GEMMTONVVM_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::gemm {

/// Converts the arith, math, scf and vector ops of the thread level to the llvm
/// dialect, with indices of 32 bits. The emulator shares it with the compiler.
mlir::LogicalResult lowerUpstreamOpsToLLVM(mlir::ModuleOp module);

} // namespace tilegemm::gemm

#endif // TILEGEMM_CONVERSION_GEMMTONVVM_H

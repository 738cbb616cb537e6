//===- BuildMatmul.h - The IR for a signature -------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_COMPILER_BUILDMATMUL_H
#define TILEGEMM_LIB_COMPILER_BUILDMATMUL_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tilegemm/Problem/Signature.h"

namespace tilegemm {

/// See Program::build.
mlir::OwningOpRef<mlir::ModuleOp> buildMatmul(mlir::MLIRContext *context,
                                              const Signature &signature,
                                              llvm::StringRef name);

} // namespace tilegemm

#endif // TILEGEMM_LIB_COMPILER_BUILDMATMUL_H

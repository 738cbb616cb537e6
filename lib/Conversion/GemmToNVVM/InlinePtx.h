//===- InlinePtx.h - The thread ops as inline PTX ---------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_CONVERSION_GEMMTONVVM_INLINEPTX_H
#define TILEGEMM_LIB_CONVERSION_GEMMTONVVM_INLINEPTX_H

#include "mlir/IR/Operation.h"

namespace tilegemm::gemm {

/// Replaces each of the dialect's thread ops under `root`.
void convertToInlinePtx(mlir::Operation *root);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_GEMMTONVVM_INLINEPTX_H

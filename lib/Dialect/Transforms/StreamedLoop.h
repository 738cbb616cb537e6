//===- StreamedLoop.h - The K loop of the atom vector_mma -------*- C++ -*-===//

#ifndef TILEGEMM_LIB_DIALECT_TRANSFORMS_STREAMEDLOOP_H
#define TILEGEMM_LIB_DIALECT_TRANSFORMS_STREAMEDLOOP_H

#include "tilegemm/Dialect/IR/Gemm.h"

namespace tilegemm::gemm {

/// Replaces the loop around `dot` by a gemm.dot_streamed. It fails, and changes
/// nothing, unless the loop is as gemm-lower-to-tiles writes it.
mlir::LogicalResult streamLoop(DotOp dot);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_DIALECT_TRANSFORMS_STREAMEDLOOP_H

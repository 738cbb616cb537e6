//===- Pipelines.h - The passes in their order ------------------*- C++ -*-===//

#ifndef TILEGEMM_COMPILER_PIPELINES_H
#define TILEGEMM_COMPILER_PIPELINES_H

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace tilegemm::gemm {

/// The gemm dialect, and the upstream ones that its programs use.
void registerDialects(mlir::DialectRegistry &registry);

/// Each pass, and the pipeline `gemm-to-nvvm`.
void registerPassesAndPipelines();

/// From the problem or tile level to the thread level, on a module that has its
/// target.
void buildGemmToThreadsPipeline(mlir::OpPassManager &passes);

} // namespace tilegemm::gemm

#endif // TILEGEMM_COMPILER_PIPELINES_H

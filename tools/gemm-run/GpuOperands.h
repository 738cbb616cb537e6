//===- GpuOperands.h - A kernel's arguments on the GPU ----------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_GPUOPERANDS_H
#define TILEGEMM_TOOLS_GEMM_RUN_GPUOPERANDS_H

#include "Operands.h"
#include "tilegemm/Runtime/Kernel.h"

namespace tilegemm::tools {

/// A copy of all operands on the GPU.
struct GpuOperands {
  static Result<GpuOperands> upload(const Device &device,
                                    std::span<const Operand> operands);

  /// One for each matrix, in order.
  std::vector<DeviceBuffer> buffers;
  /// For each operand, its matrices.
  std::vector<std::vector<MatrixRef>> refs;
  std::vector<Argument> arguments;
};

/// Runs `kernel` once on copies of `operands`, and copies all of them back with
/// their guards.
Status runOnce(const Device &device, const Kernel &kernel,
               std::span<Operand> operands);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_GPUOPERANDS_H

//===- GpuOperands.cpp - A kernel's arguments on the GPU ------------------===//

#include "GpuOperands.h"

#include "tilegemm/Support/Try.h"

using namespace tilegemm;
using namespace tilegemm::tools;

Result<GpuOperands> GpuOperands::upload(const Device &device,
                                        std::span<const Operand> operands) {
  GpuOperands copy;
  copy.refs.reserve(operands.size());
  for (const Operand &operand : operands) {
    std::vector<MatrixRef> &refs = copy.refs.emplace_back();
    for (const HostMatrix &matrix : operand.matrices) {
      TILEGEMM_TRY_ASSIGN(
          auto buffer, DeviceBuffer::allocate(device, matrix.bytes().size()));
      TILEGEMM_TRY(buffer.write(matrix.bytes()));
      refs.push_back(matrix.refWithin(buffer.data()));
      copy.buffers.push_back(std::move(buffer));
    }
    copy.arguments.push_back(operand.at(refs));
  }
  return copy;
}

Status tools::runOnce(const Device &device, const Kernel &kernel,
                      std::span<Operand> operands) {
  TILEGEMM_TRY_ASSIGN(auto copy, GpuOperands::upload(device, operands));
  TILEGEMM_TRY(kernel.launch(copy.arguments, /*stream=*/nullptr));
  TILEGEMM_TRY(device.synchronize());
  auto buffer = copy.buffers.begin();
  for (Operand &operand : operands)
    for (HostMatrix &matrix : operand.matrices)
      TILEGEMM_TRY(buffer++->read(matrix.bytes()));
  return {};
}

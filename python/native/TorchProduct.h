//===- TorchProduct.h - One of PyTorch's own products -----------*- C++ -*-===//
//
// An error here is a reason to leave the call to PyTorch, which then computes
// it or raises its own error. No reason names a size, so there are few.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PYTHON_TORCHPRODUCT_H
#define TILEGEMM_PYTHON_TORCHPRODUCT_H

#include "Call.h"
#include "TorchShim.h"

namespace tilegemm::python::torch {

/// Each stands for the operator of its name, and the first two also for addmm
/// and baddbmm.
enum class Operator { Mm, Bmm, IntMm, ScaledMm, GroupedMm };

/// out = alpha · (scaleA · A) · (scaleB · B) + beta · addend. What the call
/// lacks is null.
struct Product {
  Operator op = Operator::Mm;
  Handle a = nullptr, b = nullptr, out = nullptr, addend = nullptr;
  Handle scaleA = nullptr, scaleB = nullptr, scaleResult = nullptr;
  Handle offsets = nullptr;
  double alpha = 1, beta = 1;
  /// The dtype that the call asks for.
  std::optional<int32_t> outType;
  /// Whether the call lets `out` hold f32 beside operands of 16 bits.
  bool mayWiden = false;
  bool fastAccumulation = false;

  /// As PyTorch spells it.
  std::string_view name() const;
};

/// The type, the sizes and the strides that PyTorch gives the result.
Result<Tensor> describeResult(const Product &product);

/// Launches `product`, whose `out` is set, on PyTorch's current stream. It does
/// not need the GIL.
Status multiply(const Product &product, Options options);

} // namespace tilegemm::python::torch

#endif // TILEGEMM_PYTHON_TORCHPRODUCT_H

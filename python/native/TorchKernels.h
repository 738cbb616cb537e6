//===- TorchKernels.h - Kernels for PyTorch's dispatcher --------*- C++ -*-===//

#ifndef TILEGEMM_PYTHON_TORCHKERNELS_H
#define TILEGEMM_PYTHON_TORCHKERNELS_H

#include "TorchProduct.h"

namespace tilegemm::python::torch {

/// Runs `product` as tilegemm.torch.enable has asked, and counts it. It must be
/// called without the GIL.
Status serve(const Product &product);

/// Counts a call that goes to PyTorch's own kernel.
void decline(const Product &product, const Error &reason);

/// Gives `library` a kernel for each operator whose arguments the stable ABI
/// can carry. `device` is "cuda" or "cpu".
Status addKernels(Library library, std::string_view device);

} // namespace tilegemm::python::torch

#endif // TILEGEMM_PYTHON_TORCHKERNELS_H

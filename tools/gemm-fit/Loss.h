//===- Loss.h - How badly predictions serve the planner ---------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_FIT_LOSS_H
#define TILEGEMM_TOOLS_GEMM_FIT_LOSS_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace tilegemm {

struct Loss {
  double value = 0;
  /// With respect to each prediction.
  std::vector<double> slopes;
};

/// Of the candidates of one problem. Both are logarithms of their times.
Loss lossOf(llvm::ArrayRef<double> predicted, llvm::ArrayRef<double> measured);

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_GEMM_FIT_LOSS_H

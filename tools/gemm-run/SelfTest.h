//===- SelfTest.h - Checking every atom and main loop -----------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_SELFTEST_H
#define TILEGEMM_TOOLS_GEMM_RUN_SELFTEST_H

#include "CommandQueue.h"

namespace tilegemm::tools {

struct SelfTestOptions {
  /// If it is empty, the GPU's own target is tested, and then those to opt
  /// into.
  std::string target;
  int device = 0;
  bool emulates = false;
  /// For each kernel, in seconds.
  double timeout = 0;
  uint64_t seed = 0;
};

/// Prints a report, and fails if any kernel does. A fault or a hang fails only
/// its own kernel. CUDA must not have started.
Status selfTest(const SelfTestOptions &options, RunCommand run);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_SELFTEST_H

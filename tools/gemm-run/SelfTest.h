//===- SelfTest.h - Checking every atom and main loop -----------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_SELFTEST_H
#define TILEGEMM_TOOLS_GEMM_RUN_SELFTEST_H

#include "tilegemm/Support/Result.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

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

/// Runs gemm-run with this command line.
using RunCommand = llvm::function_ref<Status(llvm::ArrayRef<const char *>)>;

/// Prints a report, and fails if any kernel does. Each runs in a child process,
/// so that a fault or a hang ends only that one. CUDA must not have started.
Status selfTest(const SelfTestOptions &options, RunCommand run);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_SELFTEST_H

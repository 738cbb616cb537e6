//===- Job.h - The kernel that a command line asks for ----------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_COMMON_JOB_H
#define TILEGEMM_TOOLS_COMMON_JOB_H

#include "tilegemm/Compiler/HostProgram.h"
#include "tilegemm/Support/Decimal.h"
#include "tilegemm/Tuning/TuningTable.h"

#include "llvm/Support/CommandLine.h"

namespace tilegemm::tools {

/// The two groups of flags that --help shows.
llvm::cl::OptionCategory &kernelCategory();
llvm::cl::OptionCategory &toolCategory();

/// The flags that gemm-compile and gemm-run share. Constructing them registers
/// them, so a library that holds several tools has only one tool's flags.
struct KernelFlags {
  KernelFlags();

  llvm::cl::opt<std::string> input, shape, layout;
  llvm::cl::opt<std::string> dtype, bDtype, accDtype, outDtype;
  llvm::cl::opt<std::string> weights;
  DecimalFlag<int64_t> groupSize;
  llvm::cl::opt<bool> zeroPoint;
  llvm::cl::opt<std::string> weightOrder, microscaled;
  DecimalFlag<int64_t> batch, mGroups, kGroups;
  llvm::cl::opt<double> alpha, beta;
  llvm::cl::opt<std::string> bias, activation, scales, with;
  llvm::cl::opt<bool> fastAccum, batchInvariant, dynamic;
  llvm::cl::opt<std::string> target;
  DecimalFlag<int> smCount;
  llvm::cl::opt<std::string> config, tuning;
  llvm::cl::opt<bool> strict, onGpu;
};

struct Job {
  /// `gpu` is the one that will run the kernel, if any will. With
  /// `wantsHostCode`, a function of only one product has host code too.
  static Result<Job> load(const KernelFlags &flags, const DeviceInfo *gpu,
                          bool wantsHostCode = false);

  /// A new program, not yet lowered. Threads may call these two at once.
  Result<Program> open() const;
  /// A new program, lowered with `config` as its pins.
  Result<Program> lower(const Config &config) const;

  /// Adds to `pins` what a tuning file, if `path` names one, has for `tuned`.
  Status applyTuning(std::string_view path, const Problem &tuned);

  /// Set if the input file has host code.
  std::shared_ptr<HostProgram> host;
  /// The input file, if there is one; or the only kernel of `host`.
  std::optional<std::string> source;
  std::string sourceName;
  /// Without a file, what the flags describe.
  Signature signature;
  /// Without a file, whether the sizes and strides are constants.
  bool dense = true;

  /// An error for thread-level source, whose choices have been made, and for
  /// several kernels.
  Result<Problem> problem;
  Target target;
  /// Those of --config over those of the source.
  Config pins;
};

/// Reads a tuning file, and prints its warnings to standard error.
Result<TuningTable> loadTuning(std::string_view path);

/// Prints the program's remarks to standard error.
void printRemarks(const Program &program);
void printRemarks(HostProgram &program);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_COMMON_JOB_H

//===- Emulator.h - Run any target's kernel on the CPU ----------*- C++ -*-===//
//
// The emulator compiles the thread-level IR that would become PTX for the host,
// and launches it from the same manifest. It is stricter than a GPU; see
// docs/emulator.md. This header includes no MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EMULATOR_EMULATOR_H
#define TILEGEMM_EMULATOR_EMULATOR_H

#include "tilegemm/Manifest/Manifest.h"

#include <memory>
#include <span>

namespace tilegemm {

class Program;

/// About ten seconds of emulation.
inline constexpr int64_t kDefaultEmulationLimit = int64_t{1} << 32;

struct EmulatorOptions {
  /// Picks the order in which blocks and warps run.
  uint64_t seed = 0;
  /// The most multiply-adds to take on, with M, N and K padded to whole tiles.
  int64_t limit = kDefaultEmulationLimit;
};

/// Refuses a problem that is over the limit, and says how to raise it. Call it
/// before allocating or compiling anything.
Status checkEmulationLimit(const Sizes &sizes, Grouping grouping,
                           const EmulatorOptions &options);

/// What one op that touches shared memory did, over the whole launch.
struct SharedAccessCount {
  /// Such as "nvvm.ldmatrix", and "file.mlir:12:3".
  std::string op, location;
  /// Whether the op is in the innermost loop around a multiplication.
  bool inMainLoop = false;
  /// The times that a warp ran it.
  int64_t accesses = 0;
  /// The passes over the banks beyond those that its width needs.
  int64_t conflicts = 0;
};

struct EmulationReport {
  int64_t blocks = 0;
  /// Sums over `sharedAccesses`: all of them, and those in the main loop.
  int64_t bankConflicts = 0, mainLoopBankConflicts = 0;
  /// In the kernel's order, without the ops that never ran.
  std::vector<SharedAccessCount> sharedAccesses;
};

/// A kernel compiled for the host. It does not refer to its Program.
class EmulatedKernel {
public:
  /// `program` has been lowered, and is not changed.
  static Result<EmulatedKernel> compile(const Program &program);

  EmulatedKernel(EmulatedKernel &&other) noexcept;
  EmulatedKernel &operator=(EmulatedKernel &&other) noexcept;
  ~EmulatedKernel();

  /// See Kernel::withSplit.
  EmulatedKernel withSplit(int count) const;

  const Manifest &manifest() const;

  /// Runs the kernel on arguments in host memory, as the manifest
  /// lists them. Checks the limit too. Several threads may call it at once.
  Result<EmulationReport> run(std::span<const Argument> arguments,
                              const EmulatorOptions &options = {}) const;

private:
  struct State;
  explicit EmulatedKernel(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace tilegemm

#endif // TILEGEMM_EMULATOR_EMULATOR_H

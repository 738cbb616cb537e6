//===- Engine.h - Matmuls, compiled just in time ----------------*- C++ -*-===//
//
// The engine plans, compiles and launches a kernel for the matrices of a call.
// Its kernels take any sizes, so calls that lead to the same config share one.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_ENGINE_ENGINE_H
#define TILEGEMM_ENGINE_ENGINE_H

#include "tilegemm/Emulator/Emulator.h"
#include "tilegemm/Engine/Tuner.h"
#include "tilegemm/Planner/Report.h"
#include "tilegemm/Runtime/Call.h"
#include "tilegemm/Runtime/Kernel.h"

namespace tilegemm {

class SourceKernel;

/// The strings need to live only as long as the call.
struct MatmulOptions {
  /// As `--target`. Empty means the GPU's own, or sm_90a when emulating.
  std::string_view target;
  std::optional<int> smCount;
  /// As `--config`.
  std::string_view config;
  /// The path of a tuning file, which is read when a call first names it.
  std::string_view tuningFile;

  /// The ordinal of the GPU that holds the matrices.
  int device = 0;
  Stream stream = nullptr;
  /// See Kernel::launch.
  std::span<std::byte> workspace;
  ScratchAllocator allocate;

  /// If set, the matrices are in host memory and the kernel is emulated.
  std::optional<EmulatorOptions> emulate;
};

/// Any number of threads may call an engine at once. Destroying it unloads its
/// kernels, so it must outlive their launches and the graphs that hold them.
class Engine {
public:
  Engine();
  ~Engine();

  /// On a GPU the call is enqueued on the stream and not waited for.
  Status matmul(const Call &call, const MatmulOptions &options = {});

  /// The bytes of workspace that this call would need. It compiles the kernel.
  Result<int64_t> workspaceBytes(const Call &call,
                                 const MatmulOptions &options = {});

  /// The plan that `matmul` would run.
  Result<Plan> choose(const Call &call, const MatmulOptions &options = {});
  /// Likewise, with its reasons. Empty if the result is, and so no kernel runs.
  Result<std::optional<Explanation>> explain(const Call &call,
                                             const MatmulOptions &options = {});

  /// Times the `count` best candidates for a call on a GPU, and the kernel that
  /// runs untuned. Adds the fastest to the tuning file of `options`, which
  /// later calls then read again. Empty if the result is.
  Result<std::vector<Trial>> tune(const Call &call,
                                  const MatmulOptions &options, size_t count);

  /// Notes that this call's kernel will be needed.
  Status request(const Call &call, const MatmulOptions &options = {});
  /// Compiles and loads all such kernels, on several threads.
  Status compileRequested();

  /// As SourceKernel::compile, but the engine owns the kernel, and gives the
  /// same one again for the same source and options.
  Result<SourceKernel *> compile(std::string_view source,
                                 const MatmulOptions &options = {});

  /// The kernels for matmul that this engine has compiled, or taken from the
  /// disk cache.
  int64_t compiledKernels() const;

private:
  struct State;
  std::unique_ptr<State> state;
};

/// The target that the engine takes for a call.
Result<Target> targetOfCall(const MatmulOptions &options);

/// As chooseTarget, but if the request wants a GPU's own target and gives no
/// GPU, it looks for GPU number `device`.
Result<Target> detectTarget(TargetRequest request, int device = 0);

} // namespace tilegemm

#endif // TILEGEMM_ENGINE_ENGINE_H

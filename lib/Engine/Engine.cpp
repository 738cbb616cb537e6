//===- Engine.cpp - Matmuls, compiled just in time ------------------------===//
//
// A call goes through three tables. Its options give a Setup, which holds
// them parsed; the setup remembers the kernel of each recent problem; and a
// new problem is planned, which usually leads to a kernel that exists already.
// One that does not is taken from the disk cache, or else compiled.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Engine/Engine.h"

#include "tilegemm/Compiler/Program.h"
#include "tilegemm/Engine/DiskCache.h"
#include "tilegemm/Engine/SourceKernel.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Runtime/Binding.h"
#include "tilegemm/Runtime/Kernel.h"
#include "tilegemm/Support/Try.h"
#include "tilegemm/Tuning/TuningTable.h"

#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

using namespace tilegemm;

/// Room for every M up to 8192 at a model's few Ns and Ks, in about 7 MB.
static constexpr size_t kMaxRememberedProblems = 1 << 16;

Result<Target> tilegemm::detectTarget(TargetRequest request, int device) {
  bool isNative = isNativeTarget(request.name);
  bool wantsGpu = isNative || (request.name.empty() && !request.ofSource);
  if (request.gpu || !wantsGpu)
    return chooseTarget(request);
  Result<DeviceInfo> gpu = Device::describe(device);
  if (!gpu && isNative)
    return makeError(
        "the target 'native' needs a GPU, but ", gpu.error().message,
        "; name an architecture or a device, such as sm_90a or h100");
  request.gpu = gpu ? &*gpu : nullptr;
  return chooseTarget(request);
}

Result<Target> tilegemm::targetOfCall(const MatmulOptions &options) {
  TargetRequest request = {options.target, options.smCount};
  // By default, an emulation is the same on every machine.
  if (options.emulate)
    return request.name.empty() ? chooseTarget(request)
                                : detectTarget(request, options.device);
  TILEGEMM_TRY_ASSIGN(const Device *device,
                      Device::open(options.device, options.stream));
  request.gpu = &device->info();
  return chooseTarget(request);
}

namespace {
/// A kernel for a GPU or for the emulator, or neither until it is compiled.
struct CompiledKernel {
  /// Held while compiling, so that other kernels can be launched meanwhile.
  std::mutex mutex;
  std::optional<Kernel> loaded;
  std::optional<EmulatedKernel> emulated;
};

/// What the options of a call come to.
struct Setup {
  /// Null when emulating.
  Device *device = nullptr;
  Target target;
  Config pins;
  TuningTable tuning;
  std::map<Signature, std::map<Sizes, const CompiledKernel *>> recent;
  size_t remembered = 0;
};

/// The device, SM count, target, config and tuning file of a call. It is stored
/// with strings, and looked up with views.
template <typename Text>
using SetupKey = std::tuple<Device *, std::optional<int>, Text, Text, Text>;

using KernelKey = std::tuple<Device *, Target, Signature, Config>;

/// The source, the target, the SM count, the config, and whether to emulate.
using SourceKey =
    std::tuple<std::string, std::string, std::optional<int>, std::string, bool>;
} // namespace

static Result<Setup> makeSetup(Device *device, const MatmulOptions &options) {
  Setup setup;
  setup.device = device;
  TILEGEMM_TRY_ASSIGN(setup.pins, parseConfig(options.config));
  if (!options.tuningFile.empty()) {
    TILEGEMM_TRY_ASSIGN(setup.tuning, TuningTable::load(options.tuningFile));
  }
  TILEGEMM_TRY_ASSIGN(setup.target, targetOfCall(options));
  if (device)
    TILEGEMM_TRY(device->checkRuns(*setup.target.arch));
  return setup;
}

static Result<Program> lower(const KernelKey &key) {
  const auto &[device, target, signature, config] = key;
  TILEGEMM_TRY_ASSIGN(auto program, Program::build(signature));
  // A call on a GPU is waiting. The emulator is there to check all it can.
  if (device)
    program.skipVerifying();
  TILEGEMM_TRY(program.lower(target, config));
  return program;
}

static Status compile(const KernelKey &key, CompiledKernel &kernel) {
  const auto &[device, target, signature, config] = key;
  if (!device) {
    TILEGEMM_TRY_ASSIGN(Program program, lower(key));
    TILEGEMM_TRY_ASSIGN(kernel.emulated, EmulatedKernel::compile(program));
    return {};
  }
  auto compileAnew = [&]() -> Result<Variant> {
    TILEGEMM_TRY_ASSIGN(Program program, lower(key));
    return variantOf(program, target);
  };
  TILEGEMM_TRY_ASSIGN(DiskCache cache, DiskCache::fromEnvironment());
  TILEGEMM_TRY_ASSIGN(
      Variant variant,
      cache.findOrCompile(keyOf(signature, target, config), compileAnew));
  const auto &[manifest, ptx] = variant.kernels.front();
  TILEGEMM_TRY_ASSIGN(kernel.loaded, Kernel::load(*device, manifest, ptx));
  return {};
}

struct Engine::State {
  /// Null if the result is empty.
  Result<const CompiledKernel *> kernelFor(const Arrangement &call,
                                           const MatmulOptions &options);
  /// Needs `mutex` to be held.
  Result<Setup *> setupFor(const MatmulOptions &options);
  /// Needs `mutex` not to be held.
  Result<const CompiledKernel *> planAndCompile(const Setup &setup,
                                                const Signature &signature,
                                                const Problem &problem);

  /// Guards the tables. Setups and kernels are never removed.
  std::mutex mutex;
  std::map<SetupKey<std::string>, Setup, std::less<>> setups;
  std::map<KernelKey, CompiledKernel> kernels;
  std::map<SourceKey, std::unique_ptr<SourceKernel>> sources;
  std::atomic<int64_t> compiled = 0;
};

Result<Setup *> Engine::State::setupFor(const MatmulOptions &options) {
  Device *device = nullptr;
  if (!options.emulate) {
    TILEGEMM_TRY_ASSIGN(device, Device::open(options.device, options.stream));
  }
  SetupKey<std::string_view> key = {device, options.smCount, options.target,
                                    options.config, options.tuningFile};
  if (auto found = setups.find(key); found != setups.end())
    return &found->second;
  TILEGEMM_TRY_ASSIGN(Setup setup, makeSetup(device, options));
  return &setups.emplace(key, std::move(setup)).first->second;
}

Result<const CompiledKernel *>
Engine::State::planAndCompile(const Setup &setup, const Signature &signature,
                              const Problem &problem) {
  TILEGEMM_TRY_ASSIGN(Config pins,
                      setup.tuning.refine(problem, setup.target, setup.pins));
  TILEGEMM_TRY_ASSIGN(auto config, chooseForCall(problem, setup.target, pins));
  KernelKey key = {setup.device, setup.target, signature, config};

  std::unique_lock lock(mutex);
  CompiledKernel &kernel = kernels[key];
  lock.unlock();

  std::lock_guard compiling(kernel.mutex);
  if (!kernel.loaded && !kernel.emulated) {
    TILEGEMM_TRY(::compile(key, kernel));
    ++compiled;
  }
  return &kernel;
}

Result<const CompiledKernel *>
Engine::State::kernelFor(const Arrangement &call,
                         const MatmulOptions &options) {
  const Signature &signature = call.signature;
  Sizes sizes =
      sizesOf(signature.grouping, signature.arguments, call.arguments);
  std::unique_lock lock(mutex);
  TILEGEMM_TRY_ASSIGN(Setup * setup, setupFor(options));
  if (auto known = setup->recent.find(signature); known != setup->recent.end())
    if (auto found = known->second.find(sizes); found != known->second.end())
      return found->second;
  lock.unlock();

  // Refuse what we can before compiling. A launch checks the matrices again.
  TILEGEMM_TRY(checkCall(call));
  if (std::ranges::all_of(matricesOf(call.arguments[positionOf(Part::C)]),
                          &MatrixRef::empty))
    return nullptr;
  Problem problem = problemOf(signature, sizes);
  TILEGEMM_TRY(checkTypes(problem));
  if (options.emulate)
    TILEGEMM_TRY(
        checkEmulationLimit(sizes, signature.grouping, *options.emulate));
  TILEGEMM_TRY_ASSIGN(const auto *kernel,
                      planAndCompile(*setup, signature, problem));

  lock.lock();
  if (++setup->remembered > kMaxRememberedProblems) {
    setup->recent.clear();
    setup->remembered = 1;
  }
  return setup->recent[signature][sizes] = kernel;
}

Engine::Engine() : state(std::make_unique<State>()) {}
Engine::~Engine() = default;

Status Engine::matmul(const Call &call, const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrange(call));
  TILEGEMM_TRY_ASSIGN(const auto *kernel, state->kernelFor(arranged, options));
  if (!kernel)
    return {};
  auto launch = [&]() -> Status {
    if (!options.emulate)
      return kernel->loaded->launch(arranged.arguments, options.stream,
                                    options.workspace, options.allocate);
    TILEGEMM_TRY(kernel->emulated->run(arranged.arguments, *options.emulate));
    return {};
  };
  Status launched = launch();
  // The kernel's own checks do not know the caller's names for its arguments.
  if (!launched)
    TILEGEMM_TRY(checkCall(arranged));
  return launched;
}

Result<int64_t> Engine::workspaceBytes(const Call &call,
                                       const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrange(call));
  TILEGEMM_TRY_ASSIGN(const auto *kernel, state->kernelFor(arranged, options));
  if (!kernel)
    return 0;
  const Manifest &manifest = options.emulate ? kernel->emulated->manifest()
                                             : kernel->loaded->manifest();
  TILEGEMM_TRY_ASSIGN(Binding binding,
                      bindArguments(manifest, arranged.arguments));
  return tilegemm::workspaceBytes(binding.size);
}

Result<SourceKernel *> Engine::compile(std::string_view source,
                                       const MatmulOptions &options) {
  SourceKey key(source, options.target, options.smCount, options.config,
                options.emulate.has_value());
  std::unique_lock lock(state->mutex);
  if (auto found = state->sources.find(key); found != state->sources.end())
    return found->second.get();
  lock.unlock();
  TILEGEMM_TRY_ASSIGN(auto kernel, SourceKernel::compile(source, options));
  lock.lock();
  // Another thread may have compiled it meanwhile.
  return state->sources.try_emplace(key, std::move(kernel)).first->second.get();
}

int64_t Engine::compiledKernels() const { return state->compiled; }

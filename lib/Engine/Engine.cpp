//===- Engine.cpp - Matmuls, compiled just in time ------------------------===//
//
// A call goes through three tables. Its options give a Setup, which holds
// them parsed; the setup remembers the kernel of each recent problem; and a
// new problem takes a kernel of its family, which usually exists already.
// One that does not is taken from the disk cache, or else compiled.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Engine/Engine.h"

#include "tilegemm/Compiler/Program.h"
#include "tilegemm/Engine/DiskCache.h"
#include "tilegemm/Engine/SourceKernel.h"
#include "tilegemm/Planner/Family.h"
#include "tilegemm/Runtime/Binding.h"
#include "tilegemm/Runtime/Kernel.h"
#include "tilegemm/Support/Parallel.h"
#include "tilegemm/Support/Try.h"
#include "tilegemm/Tuning/TuningTable.h"
#include "llvm/Support/FileSystem.h"

#include <atomic>
#include <map>
#include <mutex>
#include <set>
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
using KernelKey = std::tuple<Device *, Target, Signature, Config>;

/// A kernel for a GPU or for the emulator.
struct Launcher {
  std::optional<Kernel> loaded;
  std::optional<EmulatedKernel> emulated;

  Launcher withSplit(int count) const {
    if (loaded)
      return {loaded->withSplit(count), {}};
    return {{}, emulated->withSplit(count)};
  }
};

struct CompiledKernel {
  const KernelKey *key = nullptr;
  std::string name;
  /// Held while compiling, so that other kernels can be launched meanwhile.
  std::mutex mutex;
  /// By the parts that they split K into. Empty until it is compiled.
  std::map<int, Launcher> launchers;
};

/// What the options of a call come to.
struct Setup {
  /// Null when emulating.
  Device *device = nullptr;
  Target target;
  Config pins;
  /// Tuning replaces it while other threads may be reading it.
  std::shared_ptr<const TuningTable> tuning;
  std::map<Signature, std::map<Sizes, const Launcher *>> recent;
  size_t remembered = 0;
};

/// The kernel for a call, before it is compiled.
struct Choice {
  Signature signature;
  Problem problem;
  CallPlan chosen;
  ChosenBy chosenBy;
};

/// The device, SM count, target, config and tuning file of a call. It is stored
/// with strings, and looked up with views.
template <typename Text>
using SetupKey = std::tuple<Device *, std::optional<int>, Text, Text, Text>;

/// The source, the target, the SM count, the config, and whether to emulate.
using SourceKey =
    std::tuple<std::string, std::string, std::optional<int>, std::string, bool>;
} // namespace

static Result<std::shared_ptr<const TuningTable>>
loadTuning(std::string_view path) {
  TILEGEMM_TRY_ASSIGN(auto table,
                      path.empty() ? TuningTable() : TuningTable::load(path));
  return std::make_shared<const TuningTable>(std::move(table));
}

static Result<Setup> makeSetup(Device *device, const MatmulOptions &options) {
  Setup setup;
  setup.device = device;
  TILEGEMM_TRY_ASSIGN(setup.pins, parseConfig(options.config));
  TILEGEMM_TRY_ASSIGN(setup.tuning, loadTuning(options.tuningFile));
  TILEGEMM_TRY_ASSIGN(setup.target, targetOfCall(options));
  if (device)
    TILEGEMM_TRY(device->checkRuns(*setup.target.arch));
  return setup;
}

static Sizes sizesOfCall(const Arrangement &call) {
  return sizesOf(call.signature.grouping, call.signature.arguments,
                 call.arguments);
}

static bool hasEmptyResult(const Arrangement &call) {
  return std::ranges::all_of(matricesOf(call.arguments[positionOf(Part::C)]),
                             &MatrixRef::empty);
}

static Result<Program> lower(const KernelKey &key, std::string_view name) {
  const auto &[device, target, signature, config] = key;
  TILEGEMM_TRY_ASSIGN(auto program, Program::build(signature, name));
  // A call on a GPU is waiting. The emulator is there to check all it can.
  if (device)
    program.skipVerifying();
  TILEGEMM_TRY(program.lower(target, config));
  return program;
}

static Result<Kernel> load(const KernelKey &key, std::string_view name) {
  const auto &[device, target, signature, config] = key;
  auto compileAnew = [&]() -> Result<Variant> {
    TILEGEMM_TRY_ASSIGN(Program program, lower(key, name));
    return variantOf(program, target);
  };
  std::optional<Kernel> kernel;
  auto loadKernel = [&](const Variant &variant) -> Status {
    const auto &[manifest, code] = variant.kernels.front();
    TILEGEMM_TRY_ASSIGN(kernel, Kernel::load(*device, manifest, code));
    return {};
  };
  TILEGEMM_TRY_ASSIGN(DiskCache cache, DiskCache::fromEnvironment());
  TILEGEMM_TRY(cache.load(keyOf(signature, target, config), device->info(),
                          compileAnew, loadKernel));
  return std::move(*kernel);
}

struct Engine::State {
  /// Null if the result is empty.
  Result<const Launcher *> kernelFor(const Arrangement &call,
                                     const MatmulOptions &options);
  /// Needs `mutex` to be held. The others need it not to be.
  Result<Setup *> findSetup(const MatmulOptions &options);
  Result<Setup *> setupFor(const MatmulOptions &options) {
    std::scoped_lock lock(mutex);
    return findSetup(options);
  }
  /// `call` has passed checkCall.
  Result<Choice> choose(const Setup &setup, const Arrangement &call);
  CompiledKernel *findKernel(const Setup &setup, const Choice &choice);
  Status compile(CompiledKernel &kernel);

  /// Guards the tables. Setups and kernels are never removed.
  std::mutex mutex;
  std::map<SetupKey<std::string>, Setup, std::less<>> setups;
  std::map<KernelKey, CompiledKernel> kernels;
  std::map<SourceKey, std::unique_ptr<SourceKernel>> sources;
  std::set<CompiledKernel *> requested;
  std::atomic<int64_t> compiled = 0;
};

Result<Setup *> Engine::State::findSetup(const MatmulOptions &options) {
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

Result<Choice> Engine::State::choose(const Setup &setup,
                                     const Arrangement &call) {
  std::unique_lock lock(mutex);
  std::shared_ptr<const TuningTable> tuning = setup.tuning;
  lock.unlock();

  Sizes sizes = sizesOfCall(call);
  Choice choice = {
      call.signature, problemOf(call.signature, sizes), {}, ChosenBy::Family};
  TILEGEMM_TRY(checkTypes(choice.problem));
  TILEGEMM_TRY_ASSIGN(Config pins,
                      tuning->refine(choice.problem, setup.target, setup.pins));
  // Pins may rely on the very alignment that the call has.
  Config unpinned;
  unpinned.batchInvariant = pins.batchInvariant;
  if (pins == unpinned) {
    choice.signature = sharedSignature(call.signature, sizes);
    choice.problem = problemOf(choice.signature, sizes);
  } else if (pins.tile) {
    choice.chosenBy = pins == setup.pins ? ChosenBy::Pins : ChosenBy::Tuning;
  }
  TILEGEMM_TRY_ASSIGN(choice.chosen,
                      chooseForCall(choice.problem, setup.target, pins));
  return choice;
}

CompiledKernel *Engine::State::findKernel(const Setup &setup,
                                          const Choice &choice) {
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = kernels.try_emplace(
      {setup.device, setup.target, choice.signature, choice.chosen.compiled});
  if (isNew) {
    entry->second.key = &entry->first;
    entry->second.name = kernelName(choice.problem, choice.chosen.plan);
  }
  return &entry->second;
}

Status Engine::State::compile(CompiledKernel &kernel) {
  std::scoped_lock compiling(kernel.mutex);
  if (!kernel.launchers.empty())
    return {};
  Launcher launcher;
  if (std::get<Device *>(*kernel.key)) {
    TILEGEMM_TRY_ASSIGN(launcher.loaded, load(*kernel.key, kernel.name));
  } else {
    TILEGEMM_TRY_ASSIGN(Program program, lower(*kernel.key, kernel.name));
    TILEGEMM_TRY_ASSIGN(launcher.emulated, EmulatedKernel::compile(program));
  }
  kernel.launchers[*std::get<Config>(*kernel.key).splitK] = std::move(launcher);
  ++compiled;
  return {};
}

static const Launcher *launcherOf(CompiledKernel &kernel, int splitK) {
  std::scoped_lock lock(kernel.mutex);
  std::map<int, Launcher> &launchers = kernel.launchers;
  if (!launchers.contains(splitK))
    launchers.emplace(splitK, launchers.begin()->second.withSplit(splitK));
  return &launchers[splitK];
}

Result<const Launcher *>
Engine::State::kernelFor(const Arrangement &call,
                         const MatmulOptions &options) {
  const Signature &signature = call.signature;
  Sizes sizes = sizesOfCall(call);
  std::unique_lock lock(mutex);
  TILEGEMM_TRY_ASSIGN(Setup * setup, findSetup(options));
  if (auto known = setup->recent.find(signature); known != setup->recent.end())
    if (auto found = known->second.find(sizes); found != known->second.end())
      return found->second;
  lock.unlock();

  // Refuse what we can before compiling. A launch checks the matrices again.
  TILEGEMM_TRY(checkCall(call));
  if (hasEmptyResult(call))
    return nullptr;
  if (options.emulate)
    TILEGEMM_TRY(
        checkEmulationLimit(sizes, signature.grouping, *options.emulate));
  TILEGEMM_TRY_ASSIGN(Choice choice, choose(*setup, call));
  CompiledKernel *kernel = findKernel(*setup, choice);
  TILEGEMM_TRY(compile(*kernel));
  const Launcher *launcher =
      launcherOf(*kernel, choice.chosen.plan.grid.splitK);

  lock.lock();
  if (++setup->remembered > kMaxRememberedProblems) {
    setup->recent.clear();
    setup->remembered = 1;
  }
  return setup->recent[signature][sizes] = launcher;
}

static Result<Arrangement> arrangeAndCheck(const Call &call) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrange(call));
  TILEGEMM_TRY(checkCall(arranged));
  return arranged;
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

Result<Plan> Engine::choose(const Call &call, const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrangeAndCheck(call));
  TILEGEMM_TRY_ASSIGN(const Setup *setup, state->setupFor(options));
  TILEGEMM_TRY_ASSIGN(Choice choice, state->choose(*setup, arranged));
  return choice.chosen.plan;
}

Result<std::optional<Explanation>>
Engine::explain(const Call &call, const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrangeAndCheck(call));
  if (hasEmptyResult(arranged))
    return std::optional<Explanation>();
  TILEGEMM_TRY_ASSIGN(const Setup *setup, state->setupFor(options));
  TILEGEMM_TRY_ASSIGN(Choice choice, state->choose(*setup, arranged));
  TILEGEMM_TRY_ASSIGN(Explanation explanation,
                      explainChoice(choice.problem, setup->target, setup->pins,
                                    choice.chosen.plan, choice.chosenBy));
  return std::optional(std::move(explanation));
}

Result<std::vector<Trial>>
Engine::tune(const Call &call, const MatmulOptions &options, size_t count) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrangeAndCheck(call));
  if (hasEmptyResult(arranged))
    return std::vector<Trial>();
  // A damaged file should not come to light only after the timing.
  std::string_view path = options.tuningFile;
  if (llvm::sys::fs::exists(path))
    TILEGEMM_TRY(TuningTable::load(path));
  MatmulOptions untuned = options;
  untuned.tuningFile = {};
  TILEGEMM_TRY_ASSIGN(const Setup *setup, state->setupFor(untuned));
  TILEGEMM_TRY_ASSIGN(Choice usual, state->choose(*setup, arranged));

  Problem problem = problemOf(arranged.signature, sizesOfCall(arranged));
  TILEGEMM_TRY_ASSIGN(auto candidates,
                      rankCandidates(problem, setup->target, setup->pins));
  candidates.resize(std::min(count, candidates.size()));
  if (!std::ranges::count(candidates, usual.chosen.plan.config(),
                          &Candidate::config))
    if (auto same =
            rankCandidates(problem, setup->target, usual.chosen.plan.config()))
      candidates.push_back(same->front());
  TILEGEMM_TRY_ASSIGN(auto stopwatch,
                      Stopwatch::create(*setup->device, arranged.arguments));
  auto loadCandidate = [&](const Config &config) -> Result<Kernel> {
    TILEGEMM_TRY_ASSIGN(CallPlan own,
                        chooseForCall(problem, setup->target, config));
    return load({setup->device, setup->target, arranged.signature, config},
                kernelName(problem, own.plan));
  };
  TILEGEMM_TRY_ASSIGN(auto trials,
                      runTrials(candidates, stopwatch, loadCandidate));
  const auto &[fastest, us] = fastestOf(trials);
  TILEGEMM_TRY(TuningTable::record(path, problem, setup->target,
                                   merge(fastest.config, setup->pins), *us));

  TILEGEMM_TRY_ASSIGN(auto table, loadTuning(path));
  std::scoped_lock lock(state->mutex);
  for (auto &[key, other] : state->setups) {
    if (llvm::sys::fs::equivalent(std::get<4>(key), path)) {
      other.tuning = table;
      other.recent.clear();
    }
  }
  return trials;
}

Status Engine::request(const Call &call, const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrangeAndCheck(call));
  if (hasEmptyResult(arranged))
    return {};
  TILEGEMM_TRY_ASSIGN(const Setup *setup, state->setupFor(options));
  TILEGEMM_TRY_ASSIGN(Choice choice, state->choose(*setup, arranged));
  CompiledKernel *kernel = state->findKernel(*setup, choice);
  std::scoped_lock lock(state->mutex);
  state->requested.insert(kernel);
  return {};
}

Status Engine::compileRequested() {
  std::unique_lock lock(state->mutex);
  std::vector kernels(state->requested.begin(), state->requested.end());
  lock.unlock();
  std::vector<Status> outcomes(kernels.size());
  parallelFor(kernels.size(),
              [&](size_t i) { outcomes[i] = state->compile(*kernels[i]); });
  // Until now, another thread that has requested one of them waits for it too.
  lock.lock();
  for (CompiledKernel *kernel : kernels)
    state->requested.erase(kernel);
  for (const Status &outcome : outcomes)
    TILEGEMM_TRY(outcome);
  return {};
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

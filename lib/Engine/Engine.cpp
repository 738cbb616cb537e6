//===- Engine.cpp - Matmuls, compiled just in time ------------------------===//
//
// A call goes through three tables. Its options give a Session, which holds
// them parsed; the session remembers the kernel of each recent problem; and a
// new problem is planned, which usually leads to a kernel that exists already.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Engine/Engine.h"

#include "tilegemm/Compiler/Program.h"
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

static constexpr std::string_view kTargetWithoutGpu = "sm_90a";
/// Room for every M up to 8192 at a model's few Ns and Ks, in about 7 MB.
static constexpr size_t kMaxRememberedProblems = 1 << 16;

Result<Target> tilegemm::chooseTarget(std::string_view name,
                                      std::optional<int> smCount, int device) {
  if (!name.empty() && !isNativeTarget(name))
    return resolveTarget(name, nullptr, smCount);
  Result<DeviceInfo> gpu = Device::describe(device);
  if (gpu)
    return resolveTarget("native", &*gpu, smCount);
  if (name.empty())
    return resolveTarget(kTargetWithoutGpu, nullptr, smCount);
  return makeError(
      "the target 'native' needs a GPU, but ", gpu.error().message,
      "; name an architecture or a device, such as sm_90a or h100");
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
struct Session {
  /// Null when emulating.
  Device *device = nullptr;
  Target target;
  Config pins;
  TuningTable tuning;
  std::map<Problem, const CompiledKernel *> recent;
};

/// The device, SM count, target, config and tuning file of a call. It is stored
/// with strings, and looked up with views.
template <typename Text>
using SessionKey =
    std::tuple<std::optional<int>, std::optional<int>, Text, Text, Text>;

/// The problem's sizes are all dynamic.
using KernelKey = std::tuple<Device *, Target, Problem, Config>;
} // namespace

static Result<Session> openSession(const MatmulOptions &options) {
  Session session;
  TILEGEMM_TRY_ASSIGN(session.pins, parseConfig(options.config));
  if (!options.tuningFile.empty()) {
    TILEGEMM_TRY_ASSIGN(session.tuning, TuningTable::load(options.tuningFile));
  }
  std::string_view name = options.target;
  if (options.emulate) {
    TILEGEMM_TRY_ASSIGN(session.target,
                        chooseTarget(name.empty() ? kTargetWithoutGpu : name,
                                     options.smCount, options.device));
    return session;
  }
  TILEGEMM_TRY_ASSIGN(session.device, Device::open(options.device));
  TILEGEMM_TRY_ASSIGN(session.target,
                      resolveTarget(name.empty() ? "native" : name,
                                    &session.device->info(), options.smCount));
  TILEGEMM_TRY(session.device->checkRuns(*session.target.arch));
  return session;
}

static Problem problemOf(const MatrixRef &a, const MatrixRef &b,
                         const MatrixRef &c, const MatmulOptions &options) {
  Problem problem = {
      {a.sizes[0], b.sizes[1], a.sizes[1]},
      traitsOf(a),
      traitsOf(b),
      traitsOf(c),
      options.accumulator.value_or(defaultAccumulator(a.type, b.type))};
  for (ElementType *type : {&problem.a.type, &problem.b.type})
    if (options.tf32 && *type == ElementType::F32)
      *type = ElementType::TF32;
  return problem;
}

static Status compile(const KernelKey &key, CompiledKernel &kernel) {
  const auto &[device, target, problem, config] = key;
  TILEGEMM_TRY_ASSIGN(auto program, Program::build(problem, /*dense=*/false));
  TILEGEMM_TRY(program.lower(target, config));
  if (!device) {
    TILEGEMM_TRY_ASSIGN(kernel.emulated, EmulatedKernel::compile(program));
    return {};
  }
  TILEGEMM_TRY_ASSIGN(std::string ptx, program.emitPtx());
  TILEGEMM_TRY_ASSIGN(kernel.loaded,
                      Kernel::load(*device, program.manifest(), ptx));
  return {};
}

struct Engine::State {
  /// Null if the result is empty.
  Result<const CompiledKernel *> kernelFor(const MatrixRef &a,
                                           const MatrixRef &b,
                                           const MatrixRef &c,
                                           const MatmulOptions &options);
  /// Needs `mutex` to be held.
  Result<Session *> sessionFor(const MatmulOptions &options);
  /// Needs `mutex` not to be held.
  Result<const CompiledKernel *> planAndCompile(const Session &session,
                                                Problem problem);

  /// Guards the three tables. Sessions and kernels are never removed.
  std::mutex mutex;
  std::map<SessionKey<std::string>, Session, std::less<>> sessions;
  std::map<KernelKey, CompiledKernel> kernels;
  std::atomic<int64_t> compiled = 0;
};

Result<Session *> Engine::State::sessionFor(const MatmulOptions &options) {
  SessionKey<std::string_view> key = {
      options.emulate ? std::nullopt : std::optional(options.device),
      options.smCount, options.target, options.config, options.tuningFile};
  if (auto found = sessions.find(key); found != sessions.end())
    return &found->second;
  TILEGEMM_TRY_ASSIGN(Session session, openSession(options));
  return &sessions.emplace(key, std::move(session)).first->second;
}

Result<const CompiledKernel *>
Engine::State::planAndCompile(const Session &session, Problem problem) {
  TILEGEMM_TRY_ASSIGN(Config pins, session.tuning.refine(
                                       problem, session.target, session.pins));
  TILEGEMM_TRY_ASSIGN(auto config,
                      chooseForCall(problem, session.target, pins));
  problem.shape = {kDynamic, kDynamic, kDynamic};
  KernelKey key = {session.device, session.target, problem, config};

  std::unique_lock lock(mutex);
  CompiledKernel &kernel = kernels[key];
  lock.unlock();

  std::lock_guard compiling(kernel.mutex);
  if (!kernel.loaded && !kernel.emulated) {
    TILEGEMM_TRY(compile(key, kernel));
    ++compiled;
  }
  return &kernel;
}

Result<const CompiledKernel *>
Engine::State::kernelFor(const MatrixRef &a, const MatrixRef &b,
                         const MatrixRef &c, const MatmulOptions &options) {
  Problem problem = problemOf(a, b, c, options);
  std::unique_lock lock(mutex);
  TILEGEMM_TRY_ASSIGN(Session * session, sessionFor(options));
  if (auto found = session->recent.find(problem);
      found != session->recent.end())
    return found->second;
  lock.unlock();

  // Refuse what we can before compiling. A launch checks the matrices again.
  TILEGEMM_TRY(checkMatmul(a, b, c));
  TILEGEMM_TRY(checkTypes(problem.a.type, problem.b.type, problem.accumulator,
                          problem.c.type));
  if (problem.shape.m == 0 || problem.shape.n == 0)
    return nullptr;
  if (options.emulate)
    TILEGEMM_TRY(checkEmulationLimit(problem.shape, *options.emulate));
  TILEGEMM_TRY_ASSIGN(const auto *kernel, planAndCompile(*session, problem));

  lock.lock();
  if (session->recent.size() >= kMaxRememberedProblems)
    session->recent.clear();
  return session->recent[problem] = kernel;
}

Engine::Engine() : state(std::make_unique<State>()) {}
Engine::~Engine() = default;

Status Engine::matmul(const MatrixRef &a, const MatrixRef &b,
                      const MatrixRef &c, const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(const auto *kernel, state->kernelFor(a, b, c, options));
  if (!kernel)
    return {};
  std::array arguments = {a, b, c};
  if (!options.emulate)
    return kernel->loaded->launch(arguments, options.stream, options.workspace);
  TILEGEMM_TRY(kernel->emulated->run(arguments, *options.emulate));
  return {};
}

Result<int64_t> Engine::workspaceBytes(const MatrixRef &a, const MatrixRef &b,
                                       const MatrixRef &c,
                                       const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(const auto *kernel, state->kernelFor(a, b, c, options));
  if (!kernel)
    return 0;
  const Manifest &manifest = options.emulate ? kernel->emulated->manifest()
                                             : kernel->loaded->manifest();
  std::array arguments = {a, b, c};
  TILEGEMM_TRY_ASSIGN(Binding binding, bindArguments(manifest, arguments));
  return tilegemm::workspaceBytes(binding.size);
}

int64_t Engine::compiledKernels() const { return state->compiled; }

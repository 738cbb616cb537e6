//===- SourceKernel.cpp - Any kernel from MLIR text, just in time ---------===//
//
// On a GPU this is a bundle that is never written out. It is compiled ahead for
// the first GPU, and again only if a call comes from a context with another
// target. The emulator compiles the kernel for a range of M when it is needed.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Engine/SourceKernel.h"

#include "tilegemm/Engine/Bundler.h"
#include "tilegemm/Engine/DiskCache.h"
#include "tilegemm/Runtime/Binding.h"
#include "tilegemm/Runtime/LoadedBundle.h"
#include "tilegemm/Support/Try.h"

#include <map>
#include <mutex>

using namespace tilegemm;

struct SourceKernel::State {
  Status compile(const MatmulOptions &options);
  Status describeParameters();
  Result<Target> targetOn(const DeviceInfo *gpu) const;

  /// These three need `mutex` to be held, once other threads may call.
  Result<const Variant *> variantFor(const Target &target);
  Result<const LoadedBundle *> loadedOn(const Device &device);
  Result<const EmulatedKernel *> emulatedFor(const Config &config);

  Status launch(std::span<const Argument> ordered,
                const MatmulOptions &options);
  Status emulate(std::span<const Argument> ordered,
                 const EmulatorOptions &options);

  std::string text, targetName;
  std::optional<int> smCount;
  Config pins;
  Source source;
  /// That of one of its kernels, which all take the same arguments.
  Manifest manifest;
  std::vector<std::optional<Parameter>> parameters;
  std::vector<ArgumentOrigin> origins;
  /// What the emulator runs; see chooseForAllRows.
  Target emulatedTarget;
  std::map<int64_t, Config> configsByRows;

  /// Guards the three tables, from which nothing is removed.
  std::mutex mutex;
  std::map<Target, Variant> variants;
  std::map<const Device *, LoadedBundle> loaded;
  std::map<Config, EmulatedKernel> emulated;
};

Result<Target> SourceKernel::State::targetOn(const DeviceInfo *gpu) const {
  return detectTarget({targetName, smCount, source.attachedTarget, gpu});
}

Result<const Variant *> SourceKernel::State::variantFor(const Target &target) {
  if (auto found = variants.find(target); found != variants.end())
    return &found->second;
  auto compileAnew = [&] { return source.compile(target, pins); };
  TILEGEMM_TRY_ASSIGN(DiskCache cache, DiskCache::fromEnvironment());
  TILEGEMM_TRY_ASSIGN(
      Variant variant,
      cache.findOrCompile(keyOf(text, target, pins), compileAnew));
  return &variants.emplace(target, std::move(variant)).first->second;
}

Result<const LoadedBundle *>
SourceKernel::State::loadedOn(const Device &device) {
  if (auto found = loaded.find(&device); found != loaded.end())
    return &found->second;
  TILEGEMM_TRY_ASSIGN(Target target, targetOn(&device.info()));
  TILEGEMM_TRY_ASSIGN(const Variant *variant, variantFor(target));
  // The bundle's own refusal would speak of the tools' flags.
  for (const KernelImage &image : variant->kernels)
    TILEGEMM_TRY(device.checkRuns(image.manifest));
  auto loadBundle = [&](const Variant &own) -> Status {
    TILEGEMM_TRY_ASSIGN(auto bundle, LoadedBundle::load(device, {{own}}));
    loaded.emplace(&device, std::move(bundle));
    return {};
  };
  TILEGEMM_TRY_ASSIGN(DiskCache cache, DiskCache::fromEnvironment());
  TILEGEMM_TRY(cache.load(
      keyOf(text, target, pins), device.info(),
      [&] { return Result<Variant>(*variant); }, loadBundle));
  return &loaded.at(&device);
}

Result<const EmulatedKernel *>
SourceKernel::State::emulatedFor(const Config &config) {
  if (auto found = emulated.find(config); found != emulated.end())
    return &found->second;
  TILEGEMM_TRY_ASSIGN(Program program, source.lower(emulatedTarget, config));
  TILEGEMM_TRY_ASSIGN(auto kernel, EmulatedKernel::compile(program));
  return &emulated.emplace(config, std::move(kernel)).first->second;
}

Status SourceKernel::State::compile(const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(pins, parseConfig(options.config));
  TILEGEMM_TRY_ASSIGN(source, Source::open(text, "source"));
  source.describesKernels = true;
  if (!options.emulate) {
    Result<DeviceInfo> gpu = Device::describe(options.device);
    TILEGEMM_TRY_ASSIGN(Target target, targetOn(gpu ? &*gpu : nullptr));
    TILEGEMM_TRY_ASSIGN(const Variant *variant, variantFor(target));
    manifest = variant->kernels.front().manifest;
    return {};
  }
  // By default, an emulation is the same on every machine.
  TILEGEMM_TRY_ASSIGN(emulatedTarget,
                      targetName.empty()
                          ? chooseTarget({"", smCount, source.attachedTarget})
                          : targetOn(nullptr));
  TILEGEMM_TRY_ASSIGN(configsByRows, source.configs(emulatedTarget, pins));
  TILEGEMM_TRY_ASSIGN(const EmulatedKernel *first,
                      emulatedFor(configsByRows.begin()->second));
  manifest = first->manifest();
  return {};
}

Status SourceKernel::State::describeParameters() {
  TILEGEMM_TRY(source.arguments);
  origins = source.arguments->origins;
  parameters.resize(source.arguments->count);
  for (size_t i = 0; i < origins.size(); ++i) {
    ArgumentSpec spec = manifest.arguments[i];
    if (origins[i].isTransposed) {
      spec.traits = spec.traits.transposed();
      std::ranges::reverse(spec.sizes);
      std::ranges::reverse(spec.strides);
    }
    std::optional<Parameter> &parameter = parameters[origins[i].position];
    if (!parameter || spec.written)
      parameter = Parameter{spec, origins[i].rank};
  }
  return {};
}

Status SourceKernel::State::launch(std::span<const Argument> ordered,
                                   const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(const Device *device,
                      Device::open(options.device, options.stream));
  std::unique_lock lock(mutex);
  TILEGEMM_TRY_ASSIGN(const LoadedBundle *bundle, loadedOn(*device));
  lock.unlock();
  TILEGEMM_TRY_ASSIGN(const Kernel *kernel, bundle->kernelFor(ordered));
  return kernel->launch(ordered, options.stream, options.workspace,
                        options.allocate);
}

Status SourceKernel::State::emulate(std::span<const Argument> ordered,
                                    const EmulatorOptions &options) {
  TILEGEMM_TRY(checkArguments(manifest, ordered));
  int64_t rows =
      configsByRows.size() == 1
          ? 0
          : sizesOf(manifest.grid.grouping, manifest.arguments, ordered)
                .shape.m;
  std::unique_lock lock(mutex);
  TILEGEMM_TRY_ASSIGN(const EmulatedKernel *kernel,
                      emulatedFor(configsByRows.lower_bound(rows)->second));
  lock.unlock();
  TILEGEMM_TRY(kernel->run(ordered, options));
  return {};
}

SourceKernel::SourceKernel(std::unique_ptr<State> state)
    : state(std::move(state)) {}
SourceKernel::~SourceKernel() = default;

Result<std::unique_ptr<SourceKernel>>
SourceKernel::compile(std::string_view source, const MatmulOptions &options) {
  auto state = std::make_unique<State>();
  state->text = source;
  state->targetName = options.target;
  state->smCount = options.smCount;
  TILEGEMM_TRY(state->compile(options));
  TILEGEMM_TRY(state->describeParameters());
  return std::unique_ptr<SourceKernel>(new SourceKernel(std::move(state)));
}

std::span<const std::optional<SourceKernel::Parameter>>
SourceKernel::parameters() const {
  return state->parameters;
}

Status SourceKernel::launch(std::span<const Argument> arguments,
                            const MatmulOptions &options) {
  assert(options.emulate.has_value() == !state->configsByRows.empty() &&
         "it was compiled for the other backend");
  if (arguments.size() != state->parameters.size())
    return makeError("the kernel takes ", state->parameters.size(),
                     " arguments but was given ", arguments.size());
  std::vector<Argument> ordered;
  ordered.reserve(state->origins.size());
  for (const ArgumentOrigin &origin : state->origins) {
    auto *matrix = std::get_if<MatrixRef>(
        &ordered.emplace_back(arguments[origin.position]));
    if (matrix && origin.isTransposed) {
      std::ranges::reverse(matrix->sizes);
      std::ranges::reverse(matrix->strides);
    }
  }
  Status launched = options.emulate ? state->emulate(ordered, *options.emulate)
                                    : state->launch(ordered, options);
  if (launched)
    return {};
  // The kernel's own checks number the arguments in its order.
  std::vector<int> positions(ordered.size());
  std::ranges::transform(state->origins, positions.begin(),
                         &ArgumentOrigin::position);
  TILEGEMM_TRY(checkArguments(state->manifest, ordered, positions));
  return launched;
}

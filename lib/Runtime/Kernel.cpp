//===- Kernel.cpp - Loading and launching a kernel ------------------------===//

#include "tilegemm/Runtime/Kernel.h"

#include "Driver.h"
#include "EarlyStart.h"
#include "Module.h"
#include "Overlap.h"
#include "TensorMap.h"
#include "WorkspacePool.h"
#include "tilegemm/Runtime/Binding.h"

#include <cassert>
#include <cstring>
#include <map>

using namespace tilegemm;

/// Parameters are staged on the stack. A matmul has about a dozen.
static constexpr size_t kMaxParams = 128;

int64_t tilegemm::workspaceBytes(const GridSize &size) {
  if (size.partialBytes == 0 && size.counters == 0 && size.repackedBytes == 0 &&
      size.tableBytes == 0)
    return 0;
  return kCounterBytes + size.partialBytes + size.repackedBytes +
         (size.tableBytes ? size.tableBytes + kTensorMapBytes : 0);
}

namespace {
/// A CUlaunchConfig, with the attributes that it points to.
class LaunchConfig : public CUlaunchConfig {
public:
  LaunchConfig(const Manifest &manifest, int64_t blocks, CUstream stream)
      : CUlaunchConfig{} {
    gridDimX = blocks;
    blockDimX = manifest.threads;
    gridDimY = gridDimZ = blockDimY = blockDimZ = 1;
    sharedMemBytes = manifest.sharedBytes;
    hStream = stream;
    attrs = attributes.data();
    if (unsigned size = manifest.grid.clusterSize(); size > 1)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {size, 1, 1};
  }
  LaunchConfig(const LaunchConfig &) = delete;

  void allowDependentLaunch() {
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        .programmaticStreamSerializationAllowed = 1;
  }

private:
  CUlaunchAttributeValue &add(CUlaunchAttributeID id) {
    attributes[numAttrs].id = id;
    return attributes[numAttrs++].value;
  }
  std::array<CUlaunchAttribute, 2> attributes = {};
};
} // namespace

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

/// The kernel in each context that has launched it.
class Kernel::Modules {
public:
  explicit Modules(std::string ptx) : ptx(std::move(ptx)) {}

  Result<const Module *> in(const Device &device, const Manifest &manifest) {
    std::lock_guard lock(mutex);
    if (auto found = loaded.find(&device); found != loaded.end())
      return &found->second;
    TILEGEMM_TRY_ASSIGN(Module module, Module::load(device, manifest, ptx));
    return &loaded.emplace(&device, std::move(module)).first->second;
  }

private:
  std::string ptx;
  std::mutex mutex;
  std::map<const Device *, Module> loaded;
};

Kernel::Kernel(int ordinal, Manifest manifest, const std::string &ptx)
    : ordinal(ordinal), description(std::move(manifest)),
      modules(std::make_shared<Modules>(ptx)) {
  if (!description.repacks.empty())
    repacking = repackManifest(description);
}

Kernel Kernel::withSplit(int count) const {
  assert(count > 1 &&
         std::ranges::any_of(description.params, &Param::isOfSplit));
  Kernel other = *this;
  other.description.grid.splitK = count;
  return other;
}

/// A cluster lies within one GPC, so some SMs may be left over. Persistent
/// clusters beyond those that fit would run as a second wave.
static Status limitToResidentClusters(Manifest &manifest, CUfunction function) {
  WorkGrid &grid = manifest.grid;
  int clusterSize = grid.clusterSize();
  if (clusterSize == 1 || !grid.takesTurns())
    return {};
  int clusters = 0;
  LaunchConfig config(manifest, clusterSize, nullptr);
  TILEGEMM_TRY(
      driver().cuOccupancyMaxActiveClusters(&clusters, function, &config));
  grid.residentBlocks =
      std::min(grid.residentBlocks, std::max(clusters, 1) * clusterSize);
  return {};
}

Result<Kernel> Kernel::load(const Device &device, Manifest manifest,
                            const std::string &ptx) {
  TILEGEMM_TRY(device.checkRuns(manifest));
  if (std::max(manifest.params.size(), manifest.repackLaunch.params.size()) >
      kMaxParams)
    return makeError("the kernel has ", manifest.params.size(),
                     " parameters and the limit is ", kMaxParams,
                     "; give it fewer matrices, or static sizes");

  const Driver &cuda = driver();
  ContextScope scope(device);
  RelaxedCaptureScope relaxed;
  Kernel kernel(device.ordinal(), std::move(manifest), ptx);
  TILEGEMM_TRY_ASSIGN(const Module *module,
                      kernel.modules->in(device, kernel.description));
  TILEGEMM_TRY(cuda.cuFuncGetAttribute(
      &kernel.registerCount, CU_FUNC_ATTRIBUTE_NUM_REGS, module->function));
  TILEGEMM_TRY(cuda.cuFuncGetAttribute(&kernel.localByteCount,
                                       CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                       module->function));
  TILEGEMM_TRY(limitToResidentClusters(kernel.description, module->function));
  return kernel;
}

//===----------------------------------------------------------------------===//
// Launching
//===----------------------------------------------------------------------===//

template <typename Scalar>
static Status encodeAs(Scalar value, std::byte *into) {
  std::memcpy(into, static_cast<const void *>(&value), sizeof(value));
  return {};
}

static Status encodeAs(const TensorMapDesc &map, std::byte *into) {
  return encodeTensorMap(map, into);
}

static Status encode(const ParamValue &value, std::byte *into) {
  return std::visit([&](const auto &held) { return encodeAs(held, into); },
                    value);
}

/// `scratch` holds all that follows the counters in a workspace.
static WorkspaceRef partsOf(std::byte *counters, std::byte *scratch,
                            const GridSize &size) {
  if (!scratch)
    return {};
  std::byte *repacked = scratch + size.partialBytes;
  std::byte *table = repacked + size.repackedBytes;
  return {scratch, counters, repacked,
          table + -toDevicePointer(table) % kTensorMapBytes};
}

/// Copies the table of a launch's lists to `parts.table`, or moves that.
static Status sendTable(const Device &device, const Binding &binding,
                        CUstream stream, WorkspaceRef &parts) {
  WorkspacePool::Table table(binding.size.tableBytes / kTensorMapBytes);
  TILEGEMM_TRY(
      binding.writeTable(reinterpret_cast<std::byte *>(table.data()), encode));
  TILEGEMM_TRY_ASSIGN(parts.table, device.workspaces().upload(
                                       stream, std::move(table), parts.table));
  return {};
}

static Status enqueue(CUfunction function, const Manifest &manifest,
                      const Binding &binding, int64_t blocks, CUstream stream,
                      const WorkspaceRef &parts, bool mayStartEarly) {
  // Each slot is large enough for any kind of parameter.
  std::array<CUtensorMap, kMaxParams> slots;
  std::array<void *, kMaxParams> params;
  for (size_t i = 0; i < manifest.params.size(); ++i) {
    params[i] = &slots[i];
    TILEGEMM_TRY(encode(binding.valueOf(manifest.params[i], parts),
                        static_cast<std::byte *>(params[i])));
  }
  LaunchConfig config(manifest, blocks, stream);
  std::optional<EarlyStart> early;
  if (manifest.dependentLaunch)
    early.emplace(stream);
  if (early && mayStartEarly && early->mayPay())
    config.allowDependentLaunch();
  return driver().cuLaunchKernelEx(&config, function, params.data(), nullptr);
}

static Status checkWorkspace(std::span<std::byte> workspace, size_t needed,
                             std::span<const Argument> arguments) {
  if (workspace.size() < needed)
    return makeError("the workspace has ", workspace.size(),
                     " bytes but this launch needs ", needed);
  if (toDevicePointer(workspace.data()) % 16 != 0)
    return makeError("the workspace must start at a multiple of 16 bytes");
  MatrixRef used = {workspace.data(),
                    ElementType::U8,
                    {1, static_cast<int64_t>(needed)},
                    {0, 1}};
  for (const Argument &argument : arguments)
    for (const MatrixRef &matrix : matricesOf(argument))
      if (mayOverlap(used, matrix))
        return makeError(
            "the workspace overlaps an argument; give it memory of its own");
  return {};
}

/// The framework's code runs in the caller's own context, which it may set.
static Result<std::byte *> borrow(const ScratchAllocator &allocate,
                                  size_t bytes, const Device &device,
                                  CUstream stream) {
  Capture capture;
  {
    ContextScope scope(device);
    TILEGEMM_TRY_ASSIGN(capture, captureOf(stream));
  }
  RelaxedCaptureScope relaxed;
  return allocate(bytes, capture.id);
}

Status Kernel::launch(std::span<const Argument> arguments, Stream stream,
                      std::span<std::byte> workspace,
                      const ScratchAllocator &allocate) const {
  TILEGEMM_TRY_ASSIGN(Binding binding, bindArguments(description, arguments));
  if (binding.size.blocks == 0)
    return {};
  TILEGEMM_TRY_ASSIGN(const Device *device, Device::open(ordinal, stream));
  TILEGEMM_TRY_ASSIGN(const Module *module, modules->in(*device, description));

  size_t needed = workspaceBytes(binding.size);
  std::byte *borrowed = nullptr;
  if (needed > 0 && workspace.data()) {
    TILEGEMM_TRY(checkWorkspace(workspace, needed, arguments));
  } else if (needed > 0 && allocate) {
    TILEGEMM_TRY_ASSIGN(
        borrowed, borrow(allocate, needed - kCounterBytes, *device, stream));
  }
  // The counters stay zero between launches, so they cannot be borrowed.
  if (borrowed)
    needed = binding.size.counters > 0 ? kCounterBytes : 0;

  ContextScope scope(*device);
  auto launchWith = [&](std::byte *memory) -> Status {
    WorkspaceRef parts =
        partsOf(memory, borrowed || !memory ? borrowed : memory + kCounterBytes,
                binding.size);
    if (binding.size.tableBytes > 0)
      TILEGEMM_TRY(sendTable(*device, binding, stream, parts));
    // Blocks that start early crowd the first SMs to be free. That slows a
    // repack whose blocks take turns by more than its start takes.
    bool takesTurns =
        binding.repackBlocks == description.repackLaunch.maxBlocks;
    if (binding.repackBlocks > 0)
      TILEGEMM_TRY(enqueue(module->repackFunction, repacking, binding,
                           binding.repackBlocks, stream, parts, !takesTurns));
    return enqueue(module->function, description, binding, binding.size.blocks,
                   stream, parts, /*mayStartEarly=*/true);
  };
  if (needed == 0)
    return launchWith(nullptr);
  if (workspace.data())
    return launchWith(workspace.data());
  // A std::function holds a reference without allocating.
  return device->workspaces().lend(stream, needed, std::ref(launchWith));
}

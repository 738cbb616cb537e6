//===- Kernel.cpp - Loading and launching a kernel ------------------------===//

#include "tilegemm/Runtime/Kernel.h"

#include "Driver.h"
#include "Overlap.h"
#include "TensorMap.h"
#include "WorkspacePool.h"
#include "tilegemm/Runtime/Binding.h"

#include <cstring>

using namespace tilegemm;

/// Parameters are staged on the stack. A matmul has about a dozen.
static constexpr size_t kMaxParams = 128;
/// CU_JIT_SPLIT_COMPILE, which headers and drivers know from this version on.
static constexpr auto kSplitCompile = static_cast<CUjit_option>(34);
static constexpr int kSplitCompileVersion = 13000;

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

static Result<CUmodule> compileModule(const std::string &ptx,
                                      const Manifest &manifest) {
  const Arch &arch = *manifest.arch;
  std::array<char, 4096> log = {};
  std::vector options = {CU_JIT_ERROR_LOG_BUFFER,
                         CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::vector<void *> values = {log.data(),
                                reinterpret_cast<void *>(log.size() - 1)};
  // The kernel and its repack get a thread each.
  int version = 0;
  TILEGEMM_TRY(driver().cuDriverGetVersion(&version));
  if (!manifest.repacks.empty() && version >= kSplitCompileVersion) {
    options.push_back(kSplitCompile);
    values.push_back(reinterpret_cast<void *>(size_t{2}));
  }
  CUmodule module = nullptr;
  CUresult code = driver().cuModuleLoadDataEx.unchecked(
      &module, ptx.c_str(), options.size(), options.data(), values.data());
  if (code == CUDA_SUCCESS)
    return module;

  Error error = driverError("cuModuleLoadDataEx", code);
  if (code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    error.message += concat("; ", arch.name, " needs PTX ",
                            arch.ptxVersion / 10, ".", arch.ptxVersion % 10,
                            ", so update the driver or choose an older target");
  if (log[0])
    error.message += concat("\n", log.data());
  return error;
}

Kernel::Kernel(const Device &device, Manifest manifest, CUmodule module)
    : device(&device), description(std::move(manifest)),
      module(module, Unload{&device}) {}

void Kernel::Unload::operator()(CUmodule module) const {
  ContextScope scope(*device);
  RelaxedCaptureScope relaxed;
  driver().cuModuleUnload.unchecked(module);
}

Result<Kernel> Kernel::load(const Device &device, Manifest manifest,
                            const std::string &ptx) {
  TILEGEMM_TRY(device.checkRuns(manifest));
  if (std::max(manifest.params.size(), manifest.repackLaunch.params.size()) >
      kMaxParams)
    return makeError("the kernel has ", manifest.params.size(),
                     " parameters and the limit is ", kMaxParams,
                     "; give it fewer matrices, or static sizes");

  ContextScope scope(device);
  RelaxedCaptureScope relaxed;
  TILEGEMM_TRY_ASSIGN(CUmodule module, compileModule(ptx, manifest));
  Kernel kernel(device, std::move(manifest), module);
  TILEGEMM_TRY(kernel.prepare());
  return kernel;
}

Status Kernel::prepare() {
  const Driver &cuda = driver();
  TILEGEMM_TRY(cuda.cuModuleGetFunction(&function, module.get(),
                                        description.entry.c_str()));
  if (!description.repacks.empty()) {
    repacking = repackManifest(description);
    TILEGEMM_TRY(cuda.cuModuleGetFunction(&repackFunction, module.get(),
                                          repacking.entry.c_str()));
  }
  TILEGEMM_TRY(cuda.cuFuncGetAttribute(&registerCount,
                                       CU_FUNC_ATTRIBUTE_NUM_REGS, function));
  TILEGEMM_TRY(cuda.cuFuncGetAttribute(
      &localByteCount, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
  TILEGEMM_TRY(cuda.cuFuncSetAttribute(
      function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      description.sharedBytes));

  WorkGrid &grid = description.grid;
  int clusterSize = grid.clusterSize();
  if (clusterSize == 1 || !grid.takesTurns())
    return {};

  // A cluster lies within one GPC, so some SMs may be left over. Persistent
  // clusters beyond those that fit would run as a second wave.
  int clusters = 0;
  LaunchConfig config(description, clusterSize, nullptr);
  TILEGEMM_TRY(cuda.cuOccupancyMaxActiveClusters(&clusters, function, &config));
  grid.residentBlocks =
      std::min(grid.residentBlocks, std::max(clusters, 1) * clusterSize);
  return {};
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

static WorkspaceRef partsOf(std::byte *workspace, const GridSize &size) {
  if (!workspace)
    return {};
  std::byte *partials = workspace + kCounterBytes;
  std::byte *repacked = partials + size.partialBytes;
  std::byte *table = repacked + size.repackedBytes;
  return {partials, workspace, repacked,
          table + -toDevicePointer(table) % kTensorMapBytes};
}

/// Copies the table of a launch's lists to `parts.table`, or moves that.
static Status sendTable(const Device &device, const Binding &binding,
                        CUstream stream, WorkspaceRef &parts) {
  std::vector<CUtensorMap> table(binding.size.tableBytes / kTensorMapBytes);
  TILEGEMM_TRY(
      binding.writeTable(reinterpret_cast<std::byte *>(table.data()), encode));
  TILEGEMM_TRY_ASSIGN(
      parts.table, device.workspaces().upload(
                       stream, std::as_bytes(std::span(table)), parts.table));
  return {};
}

static Status enqueue(CUfunction function, const Manifest &manifest,
                      const Binding &binding, int64_t blocks, CUstream stream,
                      const WorkspaceRef &parts, bool startsEarly) {
  // Each slot is large enough for any kind of parameter.
  std::array<CUtensorMap, kMaxParams> slots;
  std::array<void *, kMaxParams> params;
  for (size_t i = 0; i < manifest.params.size(); ++i) {
    params[i] = &slots[i];
    TILEGEMM_TRY(encode(binding.valueOf(manifest.params[i], parts),
                        static_cast<std::byte *>(params[i])));
  }
  LaunchConfig config(manifest, blocks, stream);
  if (startsEarly)
    config.allowDependentLaunch();
  return driver().cuLaunchKernelEx(&config, function, params.data(), nullptr);
}

Status Kernel::launch(std::span<const Argument> arguments, Stream stream,
                      std::span<std::byte> workspace) const {
  TILEGEMM_TRY_ASSIGN(Binding binding, bindArguments(description, arguments));
  if (binding.size.blocks == 0)
    return {};

  ContextScope scope(*device);
  auto launchWith = [&](std::byte *memory) -> Status {
    WorkspaceRef parts = partsOf(memory, binding.size);
    if (binding.size.tableBytes > 0)
      TILEGEMM_TRY(sendTable(*device, binding, stream, parts));
    // Blocks that start early crowd the first SMs to be free. That slows a
    // repack whose blocks take turns by more than its start takes.
    bool takesTurns =
        binding.repackBlocks == description.repackLaunch.maxBlocks;
    if (binding.repackBlocks > 0)
      TILEGEMM_TRY(enqueue(repackFunction, repacking, binding,
                           binding.repackBlocks, stream, parts,
                           description.dependentLaunch && !takesTurns));
    return enqueue(function, description, binding, binding.size.blocks, stream,
                   parts, description.dependentLaunch);
  };
  size_t needed = workspaceBytes(binding.size);
  if (needed == 0)
    return launchWith(nullptr);
  // A std::function holds a reference without allocating.
  if (!workspace.data())
    return device->workspaces().lend(stream, needed, std::ref(launchWith));

  if (workspace.size() < needed)
    return makeError("the workspace has ", workspace.size(),
                     " bytes but this launch needs ", needed);
  if (toDevicePointer(workspace.data()) % 16 != 0)
    return makeError("the workspace must start at a multiple of 16 bytes");
  MatrixRef scratch = {workspace.data(),
                       ElementType::U8,
                       {1, static_cast<int64_t>(needed)},
                       {0, 1}};
  for (const Argument &argument : arguments)
    for (const MatrixRef &matrix : matricesOf(argument))
      if (mayOverlap(scratch, matrix))
        return makeError(
            "the workspace overlaps an argument; give it memory of its own");
  return launchWith(workspace.data());
}

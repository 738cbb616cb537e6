//===- Kernel.cpp - Loading and launching a kernel ------------------------===//

#include "tilegemm/Runtime/Kernel.h"

#include "Driver.h"
#include "WorkspacePool.h"
#include "tilegemm/Runtime/Binding.h"

#include <cstring>

using namespace tilegemm;

/// Parameters are staged on the stack. A matmul has about a dozen.
static constexpr size_t kMaxParams = 64;
static constexpr int kMaxPortableCluster = 8;

int64_t tilegemm::workspaceBytes(const GridSize &size) {
  if (size.partialBytes == 0 && size.counters == 0 && size.repackedBytes == 0)
    return 0;
  return kCounterBytes + size.partialBytes + size.repackedBytes;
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
                                      const Arch &arch) {
  std::array<char, 4096> log = {};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER,
                        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void *, 2> values = {log.data(),
                                  reinterpret_cast<void *>(log.size() - 1)};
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
  TILEGEMM_TRY(device.checkRuns(*manifest.arch));
  if (std::max(manifest.params.size(), manifest.repackLaunch.params.size()) >
      kMaxParams)
    return makeError("the kernel has ", manifest.params.size(),
                     " parameters and the limit is ", kMaxParams,
                     "; give it fewer matrices, or static sizes");

  ContextScope scope(device);
  RelaxedCaptureScope relaxed;
  TILEGEMM_TRY_ASSIGN(CUmodule module, compileModule(ptx, *manifest.arch));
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
  if (Status granted = cuda.cuFuncSetAttribute(
          function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
          description.sharedBytes);
      !granted)
    return makeError(device->info().name, " cannot give a block ",
                     description.sharedBytes,
                     " bytes of shared memory; use the target 'native' or pin "
                     "fewer stages (",
                     granted.error().message, ")");

  WorkGrid &grid = description.grid;
  int clusterSize = grid.clusterSize();
  if (clusterSize > kMaxPortableCluster)
    TILEGEMM_TRY(cuda.cuFuncSetAttribute(
        function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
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

/// TMA only moves bits, unless it is to round them.
static CUtensorMapDataType dataTypeOf(const TensorMapDesc &map) {
  switch (bitsOf(map.type)) {
  case 8:
    return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  case 16:
    return CU_TENSOR_MAP_DATA_TYPE_UINT16;
  case 32:
    return map.roundToTf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                           : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  default:
    return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  }
}

static CUtensorMapSwizzle swizzleOf(const TensorMapDesc &map) {
  switch (map.swizzleBytes) {
  case 32:
    return CU_TENSOR_MAP_SWIZZLE_32B;
  case 64:
    return CU_TENSOR_MAP_SWIZZLE_64B;
  case 128:
    return CU_TENSOR_MAP_SWIZZLE_128B;
  default:
    return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

/// Writes a parameter into `slot`, which is large enough for any kind.
template <typename Scalar>
static Status encode(Scalar value, CUtensorMap &slot) {
  std::memcpy(&slot, static_cast<const void *>(&value), sizeof(value));
  return {};
}

static Status encode(const TensorMapDesc &map, CUtensorMap &slot) {
  if (map.empty()) {
    slot = {};
    return {};
  }
  std::array<cuuint64_t, 2> extents;
  std::array<cuuint32_t, 2> box, steps = {1, 1};
  std::ranges::copy(map.extents, extents.begin());
  std::ranges::copy(map.box, box.begin());
  cuuint64_t stride = map.strideBytes;
  // A box's line that straddles two cache lines would fetch up to four.
  auto promotion = stride * 8 % kCacheLineBits
                       ? CU_TENSOR_MAP_L2_PROMOTION_L2_128B
                       : CU_TENSOR_MAP_L2_PROMOTION_L2_256B;
  return driver().cuTensorMapEncodeTiled(
      &slot, dataTypeOf(map), extents.size(), map.address, extents.data(),
      &stride, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      swizzleOf(map), promotion, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static Status enqueue(CUfunction function, const Manifest &manifest,
                      const Binding &binding, int64_t blocks, CUstream stream,
                      std::byte *workspace) {
  WorkspaceRef parts;
  if (workspace)
    parts = {.partials = workspace + kCounterBytes,
             .counters = workspace,
             .repacked = workspace + kCounterBytes + binding.size.partialBytes};

  std::array<CUtensorMap, kMaxParams> slots;
  std::array<void *, kMaxParams> params;
  for (size_t i = 0; i < manifest.params.size(); ++i) {
    params[i] = &slots[i];
    TILEGEMM_TRY(
        std::visit([&](const auto &value) { return encode(value, slots[i]); },
                   binding.valueOf(manifest.params[i], parts)));
  }

  LaunchConfig config(manifest, blocks, stream);
  if (manifest.dependentLaunch)
    config.allowDependentLaunch();
  return driver().cuLaunchKernelEx(&config, function, params.data(), nullptr);
}

Status Kernel::launch(std::span<const MatrixRef> arguments, Stream stream,
                      std::span<std::byte> workspace) const {
  TILEGEMM_TRY_ASSIGN(Binding binding, bindArguments(description, arguments));
  if (binding.size.blocks == 0)
    return {};

  ContextScope scope(*device);
  auto launchWith = [&](std::byte *memory) -> Status {
    if (binding.repackBlocks > 0)
      TILEGEMM_TRY(enqueue(repackFunction, repacking, binding,
                           binding.repackBlocks, stream, memory));
    return enqueue(function, description, binding, binding.size.blocks, stream,
                   memory);
  };
  size_t needed = workspaceBytes(binding.size);
  if (needed == 0)
    return launchWith(nullptr);
  // A std::function holds a reference without allocating.
  if (workspace.empty())
    return device->workspaces().lend(stream, needed, std::ref(launchWith));

  if (workspace.size() < needed)
    return makeError("the workspace has ", workspace.size(),
                     " bytes but this launch needs ", needed);
  if (toDevicePointer(workspace.data()) % 16 != 0)
    return makeError("the workspace must start at a multiple of 16 bytes");
  return launchWith(workspace.data());
}

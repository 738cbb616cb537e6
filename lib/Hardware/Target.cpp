//===- Target.cpp - The architectures, and choosing a target --------------===//

#include "tilegemm/Hardware/Target.h"

#include "tilegemm/Hardware/Devices.h"
#include "tilegemm/Support/Text.h"

#include <algorithm>

using namespace tilegemm;

static constexpr int kKiB = 1024;
static constexpr std::string_view kTargetWithoutGpu = "sm_90a";

// The oldest first.
// clang-format off
static constexpr Arch kArchs[] = {
  {.name = "sm_75", .version = 75,
   .ptxVersion = 65, .cudaVersion = 12000, .driverRelease = 525,
   .sharedBytes = 64 * kKiB, .sharedBytesPerSm = 64 * kKiB,
   .threadsPerSm = 1024, .fmaRate = 64, .f64FmaRate = 2,
   .typicalDevice = "t4"},
  {.name = "sm_80", .version = 80,
   .ptxVersion = 70, .cudaVersion = 12000, .driverRelease = 525,
   .sharedBytes = 163 * kKiB, .sharedBytesPerSm = 164 * kKiB,
   .threadsPerSm = 2048, .fmaRate = 64, .f64FmaRate = 32, .f64MmaRate = 64,
   .typicalDevice = "a100"},
  {.name = "sm_86", .version = 86,
   .ptxVersion = 71, .cudaVersion = 12000, .driverRelease = 525,
   .sharedBytes = 99 * kKiB, .sharedBytesPerSm = 100 * kKiB,
   .threadsPerSm = 1536, .fmaRate = 128, .f64FmaRate = 2, .f64MmaRate = 2,
   .typicalDevice = "a10"},
  {.name = "sm_89", .version = 89,
   .ptxVersion = 84, .cudaVersion = 12040, .driverRelease = 550,
   .sharedBytes = 99 * kKiB, .sharedBytesPerSm = 100 * kKiB,
   .threadsPerSm = 1536, .fmaRate = 128, .f64FmaRate = 2, .f64MmaRate = 2,
   .typicalDevice = "l4"},
  {.name = "sm_90a", .version = 90,
   .ptxVersion = 84, .cudaVersion = 12040, .driverRelease = 550,
   .sharedBytes = 227 * kKiB, .sharedBytesPerSm = 228 * kKiB,
   .threadsPerSm = 2048, .fmaRate = 128, .f64FmaRate = 64, .f64MmaRate = 64,
   .mmaSyncShare = 0.67, .widensFp8 = true, .clusters = true,
   .typicalDevice = "h100"},
  {.name = "sm_100", .version = 100,
   .ptxVersion = 86, .cudaVersion = 12070, .driverRelease = 565,
   .sharedBytes = 227 * kKiB, .sharedBytesPerSm = 228 * kKiB,
   .threadsPerSm = 2048, .fmaRate = 128, .f64FmaRate = 64, .f64MmaRate = 64,
   .mmaSyncShare = 0.25, .widenedFp8Share = 0.5, .widensFp8 = true,
   .typicalDevice = "b200"},
  {.name = "sm_100f", .version = 100,
   .ptxVersion = 88, .cudaVersion = 12090, .driverRelease = 575,
   .sharedBytes = 227 * kKiB, .sharedBytesPerSm = 228 * kKiB,
   .threadsPerSm = 2048, .fmaRate = 128, .f64FmaRate = 64, .f64MmaRate = 64,
   .mmaSyncShare = 0.25, .widenedFp8Share = 0.5, .widensFp8 = true,
   .hasTensorMemory = true, .isOptIn = true,
   .typicalDevice = "b200"},
  {.name = "sm_100a", .version = 100,
   .ptxVersion = 88, .cudaVersion = 12090, .driverRelease = 575,
   .sharedBytes = 227 * kKiB, .sharedBytesPerSm = 228 * kKiB,
   .threadsPerSm = 2048, .fmaRate = 128, .f64FmaRate = 64, .f64MmaRate = 64,
   .mmaSyncShare = 0.25, .widenedFp8Share = 0.5, .widensFp8 = true,
   .hasTensorMemory = true, .hasIntegerTcgen05 = true, .isOptIn = true,
   .typicalDevice = "b200"},
  {.name = "sm_120", .version = 120,
   .ptxVersion = 87, .cudaVersion = 12080, .driverRelease = 570,
   .sharedBytes = 99 * kKiB, .sharedBytesPerSm = 100 * kKiB,
   .threadsPerSm = 1536, .fmaRate = 128, .f64FmaRate = 2, .f64MmaRate = 2,
   .typicalDevice = "rtx5090"},
  {.name = "sm_120f", .version = 120,
   .ptxVersion = 88, .cudaVersion = 12090, .driverRelease = 575,
   .sharedBytes = 99 * kKiB, .sharedBytesPerSm = 100 * kKiB,
   .threadsPerSm = 1536, .fmaRate = 128, .f64FmaRate = 2, .f64MmaRate = 2,
   .hasScaledMma = true, .feedsMmaByTma = true, .isOptIn = true,
   .typicalDevice = "rtx5090"},
  {.name = "sm_120a", .version = 120,
   .ptxVersion = 87, .cudaVersion = 12080, .driverRelease = 570,
   .sharedBytes = 99 * kKiB, .sharedBytesPerSm = 100 * kKiB,
   .threadsPerSm = 1536, .fmaRate = 128, .f64FmaRate = 2, .f64MmaRate = 2,
   .hasScaledMma = true, .feedsMmaByTma = true, .isOptIn = true,
   .typicalDevice = "rtx5090"},
};
// clang-format on

std::span<const Arch> tilegemm::allArchs() { return kArchs; }

const Arch *tilegemm::findArch(std::string_view name) {
  const Arch *arch = std::ranges::find(kArchs, name, &Arch::name);
  return arch == std::end(kArchs) ? nullptr : arch;
}

const Arch *tilegemm::newestArchFor(int gpuVersion) {
  const Arch *newest = nullptr;
  for (const Arch &arch : kArchs)
    if (!arch.isOptIn && arch.runsOn(gpuVersion))
      newest = &arch;
  return newest;
}

const Arch *tilegemm::optInArchFor(int gpuVersion) {
  for (const Arch &arch : kArchs)
    if (arch.isOptIn && arch.runsOn(gpuVersion))
      return &arch;
  return nullptr;
}

std::string tilegemm::describeOptIn(const Arch &arch) {
  return concat("on a GPU of compute capability ", arch.version / 10, ".",
                arch.name.ends_with('f') ? "x" : concat(arch.version % 10),
                ", the target ", arch.name);
}

bool tilegemm::isNativeTarget(std::string_view name) {
  return normalizeName(name) == "native";
}

namespace {
/// An architecture, and the device whose figures stand for it.
struct Capability {
  const Arch *arch = nullptr;
  const DeviceModel *device = nullptr;
};
} // namespace

/// Takes "sm_90a", "sm90", "compute_90", "9.0" or "90". For any other name,
/// both members are null.
static Capability findCapability(std::string_view spelling) {
  std::string name = lettersAndDigits(spelling);
  for (std::string_view prefix : {"sm", "compute", "cc"})
    if (name.starts_with(prefix))
      name.erase(0, prefix.size());
  for (const Arch &arch : kArchs)
    if ("sm_" + name == arch.name || name == std::to_string(arch.version))
      return {&arch, findDeviceModel(arch.typicalDevice)};
  for (const DeviceModel &device : allDevices())
    if (name == std::to_string(device.version))
      return {&device.arch(), &device};
  return {};
}

std::optional<int> tilegemm::versionOfTarget(std::string_view name) {
  for (const DeviceModel *device :
       {findDeviceModel(name), findCapability(name).device})
    if (device)
      return device->version;
  return std::nullopt;
}

static Target targetOf(const DeviceModel &device) {
  return {.arch = &device.arch(),
          .smCount = device.smCount,
          .l2KiB = device.l2KiB,
          .bandwidth = device.bandwidth,
          .clockMHz = device.clockMHz,
          .mmaRate = device.mmaRate,
          .halvesF32Accumulation =
              device.kind == DeviceModel::Kind::GeForce && device.mmaRate > 0};
}

static Target targetOn(const Arch &arch, const DeviceInfo &reported) {
  DeviceInfo gpu = withPlausibleFigures(reported);
  Target target = targetOf(modelOf(gpu));
  target.arch = &arch;
  target.smCount = gpu.smCount;
  target.l2KiB = gpu.l2KiB;
  target.bandwidth = gpu.bandwidth;
  target.clockMHz = gpu.clockMHz;
  return target;
}

static Result<Target> lookUpTarget(std::string_view name,
                                   const DeviceInfo *gpu) {
  if (isNativeTarget(name)) {
    if (!gpu)
      return makeError("target 'native' needs a GPU; name an architecture or "
                       "a device, such as sm_90a or h100");
    const Arch *arch = newestArchFor(gpu->version);
    if (!arch)
      return makeError(gpu->name, " is sm_", gpu->version,
                       ", and the oldest supported is ", kArchs[0].name);
    return targetOn(*arch, *gpu);
  }
  if (const DeviceModel *device = findDeviceModel(name))
    return targetOf(*device);
  if (auto [arch, typical] = findCapability(name); arch) {
    if (gpu && arch->runsOn(gpu->version))
      return targetOn(*arch, *gpu);
    Target target = targetOf(*typical);
    target.arch = arch;
    return target;
  }

  if (isMigSlice(name))
    return makeError("the target '", name,
                     "' is a MIG slice, whose name does not give its SMs; use "
                     "native on it, or name its device and give an SM count");
  auto nameOfRow = [](const auto &row) { return row.name; };
  return makeError("unknown target '", name, "'; use native, one of ",
                   commaSeparated(kArchs, nameOfRow), ", or one of ",
                   commaSeparated(allDevices(), nameOfRow));
}

Result<Target> tilegemm::withSmCount(Target target, int smCount) {
  if (smCount < 1 || smCount > kMaxSmCount)
    return makeError("the SM count is ", smCount, "; it must be from 1 to ",
                     kMaxSmCount);
  target.leavesSmsFree |= smCount < target.smCount;
  target.smCount = smCount;
  return target;
}

Result<Target> tilegemm::resolveTarget(std::string_view name,
                                       const DeviceInfo *gpu,
                                       std::optional<int> smCount) {
  Result<Target> target = lookUpTarget(name, gpu);
  if (!target || !smCount)
    return target;
  // An architecture alone has no count of its own to fall short of.
  if (!gpu && !findDeviceModel(name))
    target->smCount = *smCount;
  return withSmCount(*target, *smCount);
}

Result<Target> tilegemm::chooseTarget(const TargetRequest &request) {
  const auto &[name, smCount, ofSource, gpu] = request;
  if (!name.empty())
    return resolveTarget(name, gpu, smCount);
  if (ofSource)
    return smCount ? withSmCount(*ofSource, *smCount) : *ofSource;
  return resolveTarget(gpu ? "native" : kTargetWithoutGpu, gpu, smCount);
}

int Target::residentBlocks(int blocksPerSm, int clusterSize) const {
  if (clusterSize <= 2 || leavesSmsFree)
    return smCount * blocksPerSm;
  // A cluster lies within one GPC. Those hold about this many SMs, and take
  // about this share of them. The driver does not tell.
  constexpr int kSmsPerGpc = 16;
  constexpr double kShareInGpcs = 0.91;
  int clustersPerGpc = kSmsPerGpc * blocksPerSm / clusterSize;
  auto clusters =
      static_cast<int>(smCount * kShareInGpcs / kSmsPerGpc * clustersPerGpc);
  return std::max(clusters, 1) * clusterSize;
}

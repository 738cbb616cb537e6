//===- Target.h - What a GPU can do, and how fast ---------------*- C++ -*-===//
//
// Passes ask a target for a feature or a figure, never for its name.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_TARGET_H
#define TILEGEMM_HARDWARE_TARGET_H

#include "tilegemm/Support/Result.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tilegemm {

/// An instruction set, with the limits that all of its GPUs share.
struct Arch {
  std::string_view name;
  /// Ten times the compute capability.
  int version;
  /// Ten times the PTX ISA version that kernels for it declare.
  int ptxVersion;
  /// The oldest driver that reads that PTX and has the runtime's functions: its
  /// CUDA version as cuDriverGetVersion gives it, and its own number.
  int cudaVersion, driverRelease;
  /// The most shared memory that one block may use.
  int sharedBytes;
  int sharedBytesPerSm;
  int threadsPerSm;
  /// f32 multiply-adds per SM and clock, without tensor cores.
  int fmaRate;
  /// f64 multiply-adds per SM and clock: plain ones, and by mma.sync.
  int f64FmaRate, f64MmaRate = 0;
  /// The share of the tensor cores' f16 rate that mma.sync can reach.
  double mmaSyncShare = 1;
  /// The share of the fp8 atoms' rate that is left once ptxas has widened them.
  double widenedFp8Share = 1;
  /// Whether ptxas widens the fp8 operands of an mma.sync to f16.
  bool widensFp8 = false;
  /// Whether kernels for it may use clusters.
  bool clusters = false;
  /// Whether it has tensor memory and tcgen05, and that instruction's integers.
  bool hasTensorMemory = false, hasIntegerTcgen05 = false;
  /// Whether it has the forms of mma.sync that apply microscales.
  bool hasScaledMma = false;
  /// Whether the planner also scores warp specialisation around mma.sync.
  bool feedsMmaByTma = false;
  /// Whether it is used only where it is named, since no GPU has run it yet.
  bool isOptIn = false;
  /// The device whose figures stand in when only the architecture is named.
  std::string_view typicalDevice;

  bool hasAsyncCopy() const { return version >= 80; }
  bool hasTf32Rounding() const { return version >= 80; }
  bool hasFp8Rounding() const { return version >= 89; }
  bool hasStMatrix() const { return version >= 90; }
  bool hasClusters() const { return clusters; }
  /// Whether it has TMA, and lets warps hand each other registers.
  bool hasWarpSpecialization() const { return !isPortable(); }
  bool hasDependentLaunch() const { return version >= 90; }
  /// Whether ptxas keeps more values live for it than it does up to Hopper.
  bool spillsEarly() const { return version >= 100; }

  /// Whether all later GPUs run its PTX. An `a` stands for one chip, and an `f`
  /// for the later chips of its family too.
  bool isPortable() const {
    return !name.ends_with('a') && !name.ends_with('f');
  }
  /// Whether a GPU of compute capability `gpuVersion` runs this PTX.
  bool runsOn(int gpuVersion) const {
    if (name.ends_with('f') && gpuVersion / 10 != version / 10)
      return false;
    return name.ends_with('a') ? gpuVersion == version : gpuVersion >= version;
  }
};

std::span<const Arch> allArchs();
/// Null unless `name` is exactly that of an architecture.
const Arch *findArch(std::string_view name);
/// The newest whose PTX a GPU of compute capability `gpuVersion` runs, if any.
/// It is never one to opt into.
const Arch *newestArchFor(int gpuVersion);
/// The first that such a GPU runs only if it is named, if there is one.
const Arch *optInArchFor(int gpuVersion);
/// Names such a target for a message, with the GPUs that run it: later ones run
/// the same portable kernels, but not these.
std::string describeOptIn(const Arch &arch);

inline constexpr int kMaxSmCount = 1024;

/// An architecture on one device.
struct Target {
  const Arch *arch = nullptr;
  int smCount = 0;
  int l2KiB = 0;
  /// Memory bandwidth in GB/s.
  int bandwidth = 0;
  int clockMHz = 0;
  /// f16 multiply-adds into f32, per SM and clock; 0 without tensor cores.
  int mmaRate = 0;
  /// The device has more SMs than `smCount`, and the others must stay idle.
  bool leavesSmsFree = false;
  /// As on GeForce cards, accumulating in f32 halves the tensor cores' speed.
  /// `mmaRate` is the halved rate, so f16 and s32 accumulators get twice that.
  bool halvesF32Accumulation = false;

  bool hasTensorCores() const { return mmaRate > 0; }
  /// The blocks that run at once in clusters of this size.
  int residentBlocks(int blocksPerSm, int clusterSize) const;
  auto operator<=>(const Target &) const = default;
};

/// What the driver says of a GPU.
struct DeviceInfo {
  std::string name;
  /// Ten times the compute capability.
  int version = 0;
  int smCount = 0;
  int l2KiB = 0;
  /// In GB/s.
  int bandwidth = 0;
  int clockMHz = 0;
};

/// Resolves a compute capability such as "sm_86" or "8.6", a device's name or
/// "native". `gpu`, the GPU that is at hand, gives "native" its meaning and a
/// compute capability its figures.
/// `smCount` replaces the device's own count; below that of a real or named
/// device, it leaves the other SMs free.
Result<Target> resolveTarget(std::string_view name,
                             const DeviceInfo *gpu = nullptr,
                             std::optional<int> smCount = std::nullopt);

/// All that may have a say in the target.
struct TargetRequest {
  /// As `--target`, or empty.
  std::string_view name = {};
  std::optional<int> smCount = std::nullopt;
  /// The one that the source has attached.
  std::optional<Target> ofSource = std::nullopt;
  /// The GPU that is at hand.
  const DeviceInfo *gpu = nullptr;
};

/// The target that is named, else the source's, else the GPU's, else sm_90a.
Result<Target> chooseTarget(const TargetRequest &request);

/// `target` on that many SMs, leaving any others free.
Result<Target> withSmCount(Target target, int smCount);

/// Ten times the compute capability of the GPU that `name` stands for. It may
/// be above its target's own: "sm_87" and "agx-orin" run the PTX of sm_86.
std::optional<int> versionOfTarget(std::string_view name);

/// Whether `name` means "native".
bool isNativeTarget(std::string_view name);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_TARGET_H

//===- MainLoop.h - How copies overlap with multiplying ---------*- C++ -*-===//

#ifndef TILEGEMM_HARDWARE_MAINLOOP_H
#define TILEGEMM_HARDWARE_MAINLOOP_H

#include "tilegemm/Hardware/WarpTiling.h"

namespace tilegemm {

enum class MainLoop : uint8_t {
  /// Every thread starts the copies of a later step, and then multiplies.
  Multistage,
  /// A producer warpgroup fills the rings, by TMA where it can, for the
  /// consumers. It runs ahead of them into later tiles. With tcgen05, a third
  /// warpgroup issues the multiplies, and the consumers only run the epilogue.
  WarpSpecialized,
  /// The atom vector loads its operands straight into registers.
  Direct,
};

/// As `main_loop=` takes them.
inline constexpr std::array<std::string_view, 3> kMainLoopNames = {
    "multistage", "warp_specialized", "direct"};

inline std::string_view nameOf(MainLoop loop) {
  return kMainLoopNames[static_cast<size_t>(loop)];
}

/// The one that `atom` gets unless another is pinned.
inline MainLoop usualMainLoop(const Atom &atom) {
  if (atom.isVector())
    return MainLoop::Direct;
  return atom.readsShared() ? MainLoop::WarpSpecialized : MainLoop::Multistage;
}

/// Empty if `loop` can feed `atom` for a grid of `warps`, or else why not.
std::string whyNotFed(MainLoop loop, const Arch &arch, const Atom &atom,
                      Grid warps);

inline int blockThreads(const WarpTiling &tiling, MainLoop loop) {
  return tiling.consumerThreads() +
         (loop == MainLoop::WarpSpecialized ? kWarpgroupSize : 0) +
         (tiling.atom->usesTensorMemory() ? kWarpgroupSize : 0);
}

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_MAINLOOP_H

//===- Config.h - The choices that make a kernel ----------------*- C++ -*-===//

#ifndef TILEGEMM_PROBLEM_CONFIG_H
#define TILEGEMM_PROBLEM_CONFIG_H

#include "tilegemm/Hardware/Staging.h"

#include <optional>
#include <string>

namespace tilegemm {

/// The choices that a user pinned; the planner makes the rest. All are in the
/// problem's own orientation, whether or not the operands are swapped.
struct Config {
  /// An instruction's shape such as "m16n8k16", or its kind, such as "mma"; see
  /// AtomKind.
  std::optional<std::string> atom;
  std::optional<Shape> tile;
  /// The warps that multiply: `warps=2x4` is a grid, `warps=8` only a count.
  std::optional<Grid> warps;
  std::optional<int> warpCount;
  std::optional<int> stages;
  std::optional<Grid> cluster;
  std::optional<int> splitK;
  std::optional<Schedule> schedule;
  /// Left out of a complete config if it is the atom's usual one.
  std::optional<MainLoop> mainLoop;
  /// Whether to compute Cᵀ = Bᵀ · Aᵀ.
  std::optional<bool> swap;
  /// Whether to use programmatic dependent launch.
  std::optional<bool> pdl;
  /// What to do about an A or a B that is unaligned, or in an awkward layout.
  std::optional<Load> loadA, loadB;
  /// Pins the order of summation to one that does not depend on M.
  bool batchInvariant = false;

  /// The same choices for the transposed problem.
  Config transposed() const;
  auto operator<=>(const Config &) const = default;
};

/// Parses what `--config` takes: "tile=128x128x64,stages=3,split_k=2".
Result<Config> parseConfig(std::string_view text);
/// The inverse of parseConfig.
std::string toString(const Config &config);

/// The pins of both; where both pin a field, that of `strong`.
Config merge(const Config &strong, const Config &weak);

} // namespace tilegemm

#endif // TILEGEMM_PROBLEM_CONFIG_H

//===- WarpTiling.h - How warps divide a block's tile -----------*- C++ -*-===//

#ifndef TILEGEMM_HARDWARE_WARPTILING_H
#define TILEGEMM_HARDWARE_WARPTILING_H

#include "tilegemm/Hardware/Atom.h"
#include "tilegemm/Hardware/Matrix.h"
#include "tilegemm/Hardware/WorkGrid.h"
#include "tilegemm/Support/Math.h"
#include "tilegemm/Support/Text.h"

namespace tilegemm {

/// Counts along M and N.
struct Grid {
  int m = 1, n = 1;
  int size() const { return m * n; }
  Grid transposed() const { return {n, m}; }
  auto operator<=>(const Grid &) const = default;
};

inline std::ostream &operator<<(std::ostream &out, const Grid &grid) {
  return out << concat(grid.m, "x", grid.n);
}

/// How a block's warps divide its tile. The warps that issue an atom together
/// own a rectangle, and repeat the atom across it.
struct WarpTiling {
  const Atom *atom = nullptr;
  Shape tile;
  Grid warps;
  /// The tile of a gated product is two halves, which each thread's
  /// accumulators share equally: 1x2, or 2x1 if the operands are swapped.
  Grid halves = {};
  /// How many such grids of warps the block has; see consumersOf.
  int consumers = 1;

  /// The tiling of what is stored: one of the halves.
  WarpTiling result() const {
    return {atom, {tile.m / halves.m, tile.n / halves.n, tile.k}, warps};
  }
  bool halvesTileOf(Role role) const {
    return (role == Role::Lhs ? halves.m : halves.n) > 1;
  }

  /// The rectangle's size.
  int rows() const {
    return static_cast<int>(tile.m) / warps.m * atom->warps();
  }
  int cols() const { return static_cast<int>(tile.n) / warps.n; }
  /// How often the atom repeats along M and N. One wgmma spans all columns.
  Grid repeats() const { return {rows() / atom->m, cols() / atom->n}; }
  int threads() const { return warps.size() * kWarpSize; }
  int consumerThreads() const { return consumers * threads(); }
  int accumulatorsPerThread() const {
    // Elements that are dealt out may be fewer than the threads, and each half
    // of a gated tile still needs registers of its own.
    return static_cast<int>(roundUp(ceilDiv(tile.m * tile.n, threads()),
                                    atom->isVectorMma() ? 2 : 1));
  }
  /// A thread's accumulators as they are sent to another block, in 16-byte
  /// words.
  int partialWords() const {
    return static_cast<int>(
        ceilDiv(int64_t{accumulatorsPerThread()} * bitsOf(atom->accumulator),
                kMaxAccessBits));
  }
  int partialBytesPerWarp() const { return partialWords() * 16 * kWarpSize; }
  int partialBytes() const { return warps.size() * partialBytesPerWarp(); }
  /// The warps that a block finishes when a cluster of `parts` blocks splits K,
  /// and the shared memory in which it receives their partial sums.
  int inboxSlots(int parts) const {
    return static_cast<int>(ceilDiv(warps.size(), parts));
  }
  int inboxBytes(int parts) const {
    return inboxSlots(parts) * (parts - 1) * partialBytesPerWarp();
  }
};

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_WARPTILING_H

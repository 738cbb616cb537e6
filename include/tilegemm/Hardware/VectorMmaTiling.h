//===- VectorMmaTiling.h - Vector products on tensor cores ------*- C++ -*-===//
//
// As in VectorTiling.h, the lhs goes from global memory straight to registers.
// An mma.sync may take K in any order, if both of its operands agree. So each
// thread loads the same run of 16 bytes from a few rows, and the rhs at those
// K, and passes them to the atom as they lie. The warps divide a step's K:
//
//             warp 0            warp 1
//           |t0 |t1 |t2 |t3 | |t0 |t1 |t2 |t3 | ...    rows of lanes 0 to 3
//           |t4 |t5 |t6 |t7 | |t4 |t5 |t6 |t7 | ...    rows of lanes 4 to 7
//
// After the K loop, they add up their sums in shared memory.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_VECTORMMATILING_H
#define TILEGEMM_HARDWARE_VECTORMMATILING_H

#include "tilegemm/Hardware/WarpTiling.h"

namespace tilegemm {

/// The most columns that the rhs of a tile may have.
inline constexpr int kMaxMmaVectors = 16;

struct VectorMmaTiling {
  /// A quad of lanes holds the same rows and columns, and a warp has 8 quads.
  static constexpr int kQuadLanes = 4, kQuads = kWarpSize / kQuadLanes;

  VectorMmaTiling(const WarpTiling &tiling, ElementType lhs)
      : run(kMaxAccessBits / bitsOf(lhs)),
        rowsPerThread(static_cast<int>(tiling.tile.m) / kQuads),
        columnsPerThread(static_cast<int>(ceilDiv(tiling.tile.n, kQuads))) {}

  /// The K of one thread's step, and of its warp's.
  int run;
  int depthOfWarp() const { return kQuadLanes * run; }
  /// Of both halves.
  int rowsPerThread, columnsPerThread;

  /// The 16-byte loads of a thread's step: of the lhs, and of each rhs column.
  int loadsPerColumn() const { return run / 8; }
  int loads() const {
    return rowsPerThread + columnsPerThread * loadsPerColumn();
  }
  int atomsPerStep() const {
    return rowsPerThread / 2 * columnsPerThread * run / 4;
  }
};

/// Whether threads can load `matrix` in whole runs, if K runs along `dim`.
inline bool hasRunsAlong(const MatrixTraits &matrix, int dim) {
  return matrix.major == (dim ? Major::Row : Major::Column) &&
         matrix.accessBits() == kMaxAccessBits;
}

/// Empty if the atom vector_mma can multiply these in tiles of `tiling`.
std::string whyNotStreamed(const WarpTiling &tiling, const MatrixTraits &lhs,
                           const MatrixTraits &rhs);

/// The shared memory through which the warps add their sums, and a row of a
/// norm's squares.
int streamedSumBytes(const WarpTiling &tiling);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_VECTORMMATILING_H

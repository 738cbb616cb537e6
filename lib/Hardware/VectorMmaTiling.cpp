//===- VectorMmaTiling.cpp - Vector products on tensor cores --------------===//

#include "tilegemm/Hardware/VectorMmaTiling.h"

#include "tilegemm/Hardware/SharedLayout.h"

#include <bit>

using namespace tilegemm;

/// Bounds the unrolled step, and so the time that it takes to compile.
static constexpr int kMaxRows = 128;

std::string tilegemm::whyNotStreamed(const WarpTiling &tiling,
                                     const MatrixTraits &lhs,
                                     const MatrixTraits &rhs) {
  const auto &[atom, tile, warps, halves, consumers] = tiling;
  if (!hasRunsAlong(lhs, 1) || !hasRunsAlong(rhs, 0) || lhs.isIndexed ||
      rhs.type != atom->b ||
      (lhs.type != atom->a && !dequantizesTo(lhs.type, atom->a)))
    return "the atom vector_mma needs K-major operands in whole, aligned runs "
           "of 16 bytes, and widens only packed weights";
  if (tile.n > kMaxMmaVectors || !std::has_single_bit(uint64_t(tile.n)) ||
      halves.n > 1)
    return concat("the atom vector_mma takes 1, 2, 4, 8 or ", kMaxMmaVectors,
                  " vectors");
  if (int unit = atom->m * halves.m; tile.m % unit || tile.m > kMaxRows)
    return concat("the matrix's tile must have a multiple of ", unit,
                  " lines, and at most ", kMaxRows);
  int depth = VectorMmaTiling(tiling, lhs.type).depthOfWarp();
  if (warps.n != 1 || tile.k != int64_t{warps.m} * depth)
    return concat("the warps must lie in a line, and its K must be ", depth,
                  " for each");
  return "";
}

int tilegemm::streamedSumBytes(const WarpTiling &tiling) {
  int64_t sums = tiling.warps.size() * (tiling.tile.m + 1) * tiling.tile.n;
  return static_cast<int>(roundUp(4 * sums, kSharedAlignment));
}

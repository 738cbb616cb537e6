//===- Quantization.cpp - Weights that stay packed ------------------------===//

#include "tilegemm/Hardware/Quantization.h"

using namespace tilegemm;

Quantization Quantization::transposed() const {
  Quantization other = *this;
  for (std::optional<MatrixTraits> *traits : {&other.scale, &other.zero})
    if (*traits)
      **traits = (*traits)->transposed();
  return other;
}

int tilegemm::dequantizedDepth(const WarpTiling &tiling) {
  // One ldmatrix loads 64 codes of 4 bits from each of a warp's 16 rows.
  int depth = tiling.repeats().m > 1 ? 32 : 64;
  while (depth > tiling.atom->depthUnit() &&
         (tiling.tile.k % depth || tiling.tile.k == depth))
    depth /= 2;
  return depth;
}

//===- VectorTiles.cpp - The tiles of the vector atoms --------------------===//

#include "VectorTiles.h"

#include "ExpectedWork.h"
#include "Legality.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"
#include "tilegemm/Hardware/VectorTiling.h"

#include <bit>

using namespace tilegemm;

int tilegemm::streamedDepthOfWarp(const Problem &problem, const Atom &atom) {
  return VectorMmaTiling({&atom, {}, {}}, problem.a.type).depthOfWarp();
}

/// Powers of two, from one load for each thread of a warp to a few for a block.
static std::vector<Shape> plainTiles(const Problem &problem, bool triesAll) {
  const Shape &shape = problem.shape;
  if (shape.n > kMaxVectors && !triesAll)
    return {};
  int64_t unit = kMaxAccessBits / bitsOf(problem.a.type);
  int64_t least = kWarpSize * unit, most = 128 * least;
  bool isAlongK = problem.a.major != Major::Column;
  // Lines of one load would each use only half of a 32-byte sector.
  int64_t leastLine = shape.m > unit ? 2 * unit : unit;
  int64_t leastM = isAlongK ? 1 : leastLine, leastK = isAlongK ? unit : 1;

  std::vector<Shape> tiles;
  for (int64_t m = leastM; m <= most; m *= 2) {
    for (int64_t k = leastK; m * k <= most; k *= 2) {
      bool halfCovers =
          (m > leastM && m / 2 >= shape.m) || (k > leastK && k / 2 >= shape.k);
      if (m * k == least || (m * k > least && !halfCovers))
        tiles.push_back({m, std::clamp<int64_t>(shape.n, 1, kMaxVectors), k});
    }
  }
  return tiles;
}

/// A few rows for each quad, and a step for each count of warps.
static std::vector<Shape> streamedTiles(const Problem &problem,
                                        const Atom &atom, bool triesAll) {
  int64_t vectors = rowsPerGroup(problem.transposed());
  if (vectors > kMaxMmaVectors && !triesAll)
    return {};
  vectors = static_cast<int64_t>(
      std::bit_ceil(uint64_t(std::clamp<int64_t>(vectors, 1, kMaxMmaVectors))));
  // Fewer columns than the atom has save only a little, unless they are one.
  vectors = vectors == 1 ? 1 : std::max<int64_t>(vectors, 8);
  int64_t depth = streamedDepthOfWarp(problem, atom);
  std::vector<Shape> tiles;
  for (int64_t m = int64_t{atom.m} * problem.halves.m; m <= 64; m *= 2)
    for (int64_t warps = 1; warps <= kMaxMultiplyingWarps; warps *= 2)
      if (warps == 1 || triesAll || warps / 2 * depth < problem.shape.k)
        tiles.push_back({m, vectors, warps * depth});
  return tiles;
}

std::vector<Shape> tilegemm::vectorTiles(const Problem &problem,
                                         const Atom &atom, bool triesAll) {
  return atom.isVectorMma() ? streamedTiles(problem, atom, triesAll)
                            : plainTiles(problem, triesAll);
}

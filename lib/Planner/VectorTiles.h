//===- VectorTiles.h - The tiles of the vector atoms ------------*- C++ -*-===//
//
// Each function takes the problem in the plan's orientation.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_VECTORTILES_H
#define TILEGEMM_LIB_PLANNER_VECTORTILES_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// Those that are worth scoring. Unless it `triesAll`, there are none for more
/// vectors than the atom takes at once.
std::vector<Shape> vectorTiles(const Problem &problem, const Atom &atom,
                               bool triesAll);

/// What each warp of the atom vector_mma takes of a tile's K.
int streamedDepthOfWarp(const Problem &problem, const Atom &atom);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_VECTORTILES_H

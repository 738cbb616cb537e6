//===- ExpectedWork.h - The tiles of a problem ------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_PLANNER_EXPECTEDWORK_H
#define TILEGEMM_LIB_PLANNER_EXPECTEDWORK_H

#include "tilegemm/Problem/Problem.h"

namespace tilegemm {

struct ExpectedWork {
  /// Those that are not empty, and the mean sizes of one.
  double groups, m, n, k;
  /// Of all groups, those of one cluster counting as one.
  double tiles;
  /// Of one tile.
  double steps;
};

/// Exact unless offsets cut the problem. The planner cannot see them, so it
/// takes the groups' sizes to be geometrically distributed, unless there is
/// just a row for each.
ExpectedWork expectedWork(const Problem &problem, const WorkGrid &grid);

/// Whether offsets cut as many rows as there are groups, in either orientation.
/// That is how a few tokens reach their experts without a sort.
bool hasRowForEachGroup(const Problem &problem);

/// The M of a typical group, or kDynamic.
int64_t rowsPerGroup(const Problem &problem);

/// The tiles of expectedWork, capped so that the count can be multiplied.
int64_t expectedTiles(const Problem &problem, const WorkGrid &grid);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_EXPECTEDWORK_H

//===- ExpectedWork.cpp - The tiles of a problem --------------------------===//

#include "ExpectedWork.h"

#include <cmath>

using namespace tilegemm;

ExpectedWork tilegemm::expectedWork(const Problem &problem,
                                    const WorkGrid &grid) {
  double groups = std::max(double(problem.groups), 1.0);
  // A dimension's mean size in a group, and the units that cover it.
  auto cover = [&](int64_t size, int64_t unit, Grouping cutBy) {
    double whole = std::max(double(size), 1.0);
    double units = std::ceil(whole / double(unit));
    if (problem.grouping == Grouping::List)
      return std::pair(whole, std::max(whole / double(unit) + 0.25, 1.0));
    if (problem.grouping != cutBy || groups == 1)
      return std::pair(whole, units);
    if (hasRowForEachGroup(problem))
      return std::pair(1.0, 1.0);
    // The chance that a group has one more line.
    double more = whole / (whole + groups);
    if (cutBy != Grouping::K)
      groups = std::max(groups * more, 1.0);
    return std::pair(whole / groups,
                     std::min(1 / (1 - std::pow(more, unit)), units));
  };
  const auto &[m, n, k] = problem.shape;
  auto [rows, down] = cover(m, grid.tile.m * grid.clusterM, Grouping::M);
  auto [cols, across] = cover(n, grid.tile.n * grid.clusterN, Grouping::N);
  auto [depth, steps] = cover(k, grid.tile.k, Grouping::K);
  return {groups, rows, cols, depth, groups * down * across, steps};
}

bool tilegemm::hasRowForEachGroup(const Problem &problem) {
  return (problem.grouping == Grouping::M &&
          problem.shape.m == problem.groups) ||
         (problem.grouping == Grouping::N && problem.shape.n == problem.groups);
}

int64_t tilegemm::rowsPerGroup(const Problem &problem) {
  if (problem.grouping != Grouping::M || problem.shape.m == kDynamic ||
      problem.groups == kDynamic)
    return problem.shape.m;
  // Most groups that have any rows have fewer than twice their mean.
  int64_t mean = ceilDiv(problem.shape.m, std::max<int64_t>(problem.groups, 1));
  return hasRowForEachGroup(problem) ? 1 : std::min(2 * mean, problem.shape.m);
}

int64_t tilegemm::expectedTiles(const Problem &problem, const WorkGrid &grid) {
  return std::llround(std::min(expectedWork(problem, grid).tiles, 0x1p32));
}

//===- Report.h - A plan and its reasons, for people and programs -*- C++ -*-=//

#ifndef TILEGEMM_PLANNER_REPORT_H
#define TILEGEMM_PLANNER_REPORT_H

#include "tilegemm/Planner/Planner.h"

namespace tilegemm {

/// What `--emit plan` prints: one JSON object.
Result<std::string> planAsJson(const Problem &problem, const Target &target,
                               const Config &pins);

/// What `--explain` prints: the candidates as a table.
Result<std::string> planAsTable(const Problem &problem, const Target &target,
                                const Config &pins);

/// Both of those, for a call whose plan is not always the fastest.
struct Explanation {
  std::string json, table;
};

/// Why a call runs the plan that it does.
enum class ChosenBy : uint8_t { Family, Pins, Tuning };

/// Puts `plan` first, before the best of those that `pins` allow.
Result<Explanation> explainChoice(const Problem &problem, const Target &target,
                                  const Config &pins, const Plan &plan,
                                  ChosenBy chosenBy);

/// What a profiler shows of a kernel: its kind, its types and its tile.
std::string kernelName(const Problem &problem, const Plan &plan);

/// Such as "512x64x64 in 8 groups along M".
std::string describe(const Sizes &sizes, Grouping grouping);

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_REPORT_H

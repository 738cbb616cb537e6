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

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_REPORT_H

//===- Tune.h - Timing the planner's best candidates ------------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_TUNE_H
#define TILEGEMM_TOOLS_GEMM_RUN_TUNE_H

#include "common/Job.h"
#include "tilegemm/Engine/Tuner.h"
#include "tilegemm/Tuning/TuningTable.h"

namespace tilegemm::tools {

Result<Kernel> loadKernel(const Device &device, const Program &program);

/// Times the `count` candidates that the cost model ranks first for `problem`,
/// which is the job's with all its sizes known, and prints them as a table.
/// The times are those in a model, which is where the winner will run.
Result<TuningTable::Winner> tune(const Job &job, const Problem &problem,
                                 size_t count, const Device &device,
                                 const Stopwatch &stopwatch);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_TUNE_H

//===- Tune.cpp - Timing the planner's best candidates --------------------===//

#include "Tune.h"

#include "tilegemm/Support/Try.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace tilegemm;
using namespace tilegemm::tools;
using llvm::formatv;

Result<Kernel> tools::loadKernel(const Device &device, const Program &program) {
  TILEGEMM_TRY_ASSIGN(std::string ptx, program.emitPtx());
  return Kernel::load(device, program.manifest(), ptx);
}

static Result<Kernel> compile(const Job &job, const Config &config,
                              const Device &device) {
  TILEGEMM_TRY_ASSIGN(Program program, job.lower(config));
  return loadKernel(device, program);
}

Result<TuningTable::Winner> tools::tune(const Job &job, const Problem &problem,
                                        size_t count, const Device &device,
                                        const Stopwatch &stopwatch) {
  TILEGEMM_TRY_ASSIGN(auto candidates,
                      rankCandidates(problem, job.target, job.pins));
  count = std::min(count, candidates.size());
  llvm::outs() << formatv("tune: timing the best {0} of {1} candidates\n",
                          count, candidates.size());
  llvm::outs().flush();

  candidates.resize(count);
  TILEGEMM_TRY_ASSIGN(
      auto trials, runTrials(candidates, stopwatch, [&](const Config &config) {
        return compile(job, config, device);
      }));
  llvm::outs() << "rank  predicted us  measured us  config\n";
  for (auto [i, trial] : llvm::enumerate(trials)) {
    const auto &[config, predictedUs] = trial.candidate;
    if (trial.measuredUs)
      llvm::outs() << formatv("{0,4}  {1,12:f2}  {2,11:f2}  {3}\n", i + 1,
                              predictedUs, *trial.measuredUs, toString(config));
    else
      llvm::WithColor::warning() << "skipping " << toString(config) << ": "
                                 << trial.measuredUs.error().message << "\n";
  }
  const auto &[fastest, us] = fastestOf(trials);
  llvm::outs() << formatv("tune: the fastest, at {0:f2} us, is {1}\n", *us,
                          toString(fastest.config));
  return TuningTable::Winner{fastest.config, *us};
}

//===- Tune.cpp - Timing the planner's best candidates --------------------===//

#include "Tune.h"

#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Support/Try.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"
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

  // All are loaded first, since loading one would disturb another's timing.
  std::vector<std::optional<Result<Kernel>>> kernels(count);
  llvm::DefaultThreadPool threads;
  for (size_t i = 0; i < count; ++i)
    threads.async(
        [&, i] { kernels[i] = compile(job, candidates[i].config, device); });
  threads.wait();

  llvm::outs() << "rank  predicted us  measured us  config\n";
  std::optional<TuningTable::Winner> winner;
  for (size_t i = 0; i < count; ++i) {
    const auto &[config, predictedUs] = candidates[i];
    const Result<Kernel> &kernel = *kernels[i];
    if (!kernel) {
      llvm::WithColor::warning() << "skipping " << toString(config) << ": "
                                 << kernel.error().message << "\n";
      continue;
    }
    TILEGEMM_TRY_ASSIGN(double us, stopwatch.measure(*kernel));
    llvm::outs() << formatv("{0,4}  {1,12:f2}  {2,11:f2}  {3}\n", i + 1,
                            predictedUs, us, toString(config));
    llvm::outs().flush();
    if (!winner || us < winner->measuredUs)
      winner = {config, us};
  }
  if (!winner)
    return makeError("no candidate could be compiled");
  llvm::outs() << formatv("tune: the fastest, at {0:f2} us, is {1}\n",
                          winner->measuredUs, toString(winner->config));
  return *winner;
}

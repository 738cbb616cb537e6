//===- Tuner.cpp - Timing the planner's best candidates -------------------===//

#include "tilegemm/Engine/Tuner.h"

#include "tilegemm/Support/Parallel.h"
#include "tilegemm/Support/Try.h"

#include <cmath>

using namespace tilegemm;

Result<std::vector<Trial>>
tilegemm::runTrials(std::span<const Candidate> candidates,
                    const Stopwatch &stopwatch,
                    const std::function<Result<Kernel>(const Config &)> &load) {
  // All are loaded first, since loading one would disturb another's timing.
  std::vector<std::optional<Result<Kernel>>> kernels(candidates.size());
  parallelFor(candidates.size(),
              [&](size_t i) { kernels[i] = load(candidates[i].config); });

  std::vector<Trial> trials;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Result<Kernel> &kernel = *kernels[i];
    if (!kernel) {
      trials.push_back({candidates[i], kernel.error()});
      continue;
    }
    TILEGEMM_TRY_ASSIGN(double us, stopwatch.measure(*kernel));
    trials.push_back({candidates[i], us});
  }
  if (const Result<double> &best = fastestOf(trials).measuredUs; !best)
    return makeError(best.error().kind,
                     "no candidate could be compiled: ", best.error().message);
  return trials;
}

const Trial &tilegemm::fastestOf(std::span<const Trial> trials) {
  return *std::ranges::min_element(trials, {}, [](const Trial &trial) {
    return trial.measuredUs ? *trial.measuredUs : HUGE_VAL;
  });
}

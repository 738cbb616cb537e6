//===- Tuner.h - Timing the planner's best candidates -----------*- C++ -*-===//

#ifndef TILEGEMM_ENGINE_TUNER_H
#define TILEGEMM_ENGINE_TUNER_H

#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Runtime/Stopwatch.h"

namespace tilegemm {

inline constexpr unsigned kUsualTunedCandidates = 24;

struct Trial {
  Candidate candidate;
  /// An error if it could not be compiled.
  Result<double> measuredUs;
};

/// Loads each of `candidates`, on several threads, and then times it as in a
/// model. Fails if none could be loaded.
Result<std::vector<Trial>>
runTrials(std::span<const Candidate> candidates, const Stopwatch &stopwatch,
          const std::function<Result<Kernel>(const Config &)> &load);

const Trial &fastestOf(std::span<const Trial> trials);

} // namespace tilegemm

#endif // TILEGEMM_ENGINE_TUNER_H

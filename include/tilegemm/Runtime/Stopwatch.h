//===- Stopwatch.h - Timing kernels with a cold L2 --------------*- C++ -*-===//

#ifndef TILEGEMM_RUNTIME_STOPWATCH_H
#define TILEGEMM_RUNTIME_STOPWATCH_H

#include "tilegemm/Runtime/Kernel.h"
#include "tilegemm/Runtime/Timing.h"

namespace tilegemm {

/// Times kernels on copies of their arguments, which rotate through more memory
/// than L2 holds.
class Stopwatch {
public:
  /// `arguments` are in the GPU's memory, and are only read.
  static Result<Stopwatch> create(const Device &device,
                                  std::span<const Argument> arguments);

  /// The median time of one launch, in microseconds. It is that in a model,
  /// where someone else's kernel runs between two launches.
  Result<double> measure(const Kernel &kernel) const;
  /// Likewise, with nothing between them.
  Result<double> measureBackToBack(const Kernel &kernel) const;

private:
  Result<Argument> copyOf(const Argument &argument);
  Result<double> measureWith(decltype(timeLaunches) &time,
                             const Kernel &kernel) const;

  const Device *device = nullptr;
  /// Those of each launch of a round, and what they refer to.
  std::vector<std::vector<Argument>> copies;
  std::vector<std::vector<MatrixRef>> lists;
  std::vector<DeviceBuffer> buffers;
};

} // namespace tilegemm

#endif // TILEGEMM_RUNTIME_STOPWATCH_H

//===- Timing.h - How long launches take on the GPU -------------*- C++ -*-===//

#ifndef TILEGEMM_RUNTIME_TIMING_H
#define TILEGEMM_RUNTIME_TIMING_H

#include "tilegemm/Runtime/Device.h"

#include <functional>

namespace tilegemm {

/// Captures `launch(0, stream)` to `launch(count - 1, stream)` in a graph,
/// replays it, and returns the median time of one launch in microseconds.
Result<double> timeLaunches(const Device &device, int count,
                            const std::function<Status(int, Stream)> &launch);

} // namespace tilegemm

#endif // TILEGEMM_RUNTIME_TIMING_H

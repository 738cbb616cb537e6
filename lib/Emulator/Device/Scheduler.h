//===- Scheduler.h - Running a grid -----------------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_SCHEDULER_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_SCHEDULER_H

#include "Device/GlobalMemory.h"
#include "Device/Kernel.h"
#include "tilegemm/Emulator/Emulator.h"
#include "tilegemm/Runtime/Binding.h"

namespace tilegemm::emulator {

/// Runs the clusters one at a time, in an order that `seed` picks.
Result<EmulationReport> runGrid(const Kernel &kernel, const Manifest &manifest,
                                const Binding &binding, int64_t blocks,
                                GlobalMemory memory, uint64_t seed);

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_SCHEDULER_H

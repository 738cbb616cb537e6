//===- Stopwatch.cpp - Timing kernels with a cold L2 ----------------------===//

#include "tilegemm/Runtime/Stopwatch.h"

#include "Driver.h"
#include "Overlap.h"

using namespace tilegemm;

static constexpr int64_t kRotatedBytes = 200'000'000;
/// The launches of one graph. Operands under 100 kB may thus stay in L2.
static constexpr int64_t kMinLaunches = 8, kMaxLaunches = 2048;
/// That of a DeviceBuffer.
static constexpr size_t kAlignment = 256;

Result<Argument> Stopwatch::copyOf(const Argument &argument) {
  if (std::holds_alternative<double>(argument))
    return argument;
  std::vector<MatrixRef> &matrices = lists.emplace_back();
  for (MatrixRef matrix : matricesOf(argument)) {
    if (std::span<std::byte> memory = memoryOf(matrix); !memory.empty()) {
      // The copy is as unaligned as the matrix.
      size_t skipped = toDevicePointer(memory.data()) % kAlignment;
      TILEGEMM_TRY_ASSIGN(auto buffer, DeviceBuffer::allocate(
                                           *device, skipped + memory.size()));
      std::byte *start =
          buffers.emplace_back(std::move(buffer)).data() + skipped;
      TILEGEMM_TRY(driver().cuMemcpyDtoD(toDevicePointer(start),
                                         toDevicePointer(memory.data()),
                                         memory.size()));
      matrix.data =
          start + (static_cast<std::byte *>(matrix.data) - memory.data());
    }
    matrices.push_back(matrix);
  }
  if (std::holds_alternative<MatrixRef>(argument))
    return Argument(matrices.front());
  return Argument(std::span<const MatrixRef>(matrices));
}

Result<Stopwatch> Stopwatch::create(const Device &device,
                                    std::span<const Argument> arguments) {
  int64_t bytes = 1;
  for (const Argument &argument : arguments)
    for (const MatrixRef &matrix : matricesOf(argument))
      bytes += std::ssize(memoryOf(matrix));
  int64_t rotated =
      std::max(kRotatedBytes, int64_t{3} * 1024 * device.info().l2KiB);

  // Other streams may be writing the arguments, and will be reading the copies.
  ContextScope scope(device);
  TILEGEMM_TRY(device.synchronize());
  Stopwatch stopwatch;
  stopwatch.device = &device;
  stopwatch.copies.resize(std::min(ceilDiv(rotated, bytes), kMaxLaunches));
  for (std::vector<Argument> &copy : stopwatch.copies)
    for (const Argument &argument : arguments) {
      TILEGEMM_TRY_ASSIGN(copy.emplace_back(), stopwatch.copyOf(argument));
    }
  TILEGEMM_TRY(device.synchronize());
  return stopwatch;
}

Result<double> Stopwatch::measure(const Kernel &kernel) const {
  return measureWith(timeLaunchesInModel, kernel);
}

Result<double> Stopwatch::measureBackToBack(const Kernel &kernel) const {
  return measureWith(timeLaunches, kernel);
}

Result<double> Stopwatch::measureWith(decltype(timeLaunches) &time,
                                      const Kernel &kernel) const {
  auto launches = static_cast<int>(roundUp(kMinLaunches, std::ssize(copies)));
  return time(*device, launches, [&](int i, Stream stream) {
    return kernel.launch(copies[i % copies.size()], stream);
  });
}

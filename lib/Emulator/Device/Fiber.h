//===- Fiber.h - A stack that can be paused ---------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_FIBER_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_FIBER_H

#include "tilegemm/Support/Result.h"

#include <cstddef>
#include <memory>
#include <span>

namespace tilegemm::emulator {

/// A fiber owns nothing, so one that is suspended may simply be dropped. That
/// is how a launch stops at an error, since JIT code cannot be unwound.
class Fiber {
public:
  /// Makes the next resume() call `body(argument)`, which must not return.
  void start(std::span<std::byte> stack, void (*body)(void *), void *argument);
  /// From outside: runs the fiber until it suspends.
  void resume();
  /// From inside: returns to the caller of resume().
  void suspend();

private:
  /// Where the side that is not running will go on.
  void *other = nullptr;
  void (*body)(void *) = nullptr;
  void *argument = nullptr;
};

/// The stacks that one cluster after another runs on. Pages that are never
/// touched cost nothing.
class StackPool {
public:
  static Result<StackPool> create(size_t count, size_t stackBytes);

  std::span<std::byte> operator[](size_t index) const {
    return {memory.get() + index * stride, stride};
  }

private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte *memory) const;
  };
  std::unique_ptr<std::byte, Unmap> memory;
  size_t stride = 0;
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_FIBER_H

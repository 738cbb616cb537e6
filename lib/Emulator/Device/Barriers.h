//===- Barriers.h - The ways that threads wait ------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_BARRIERS_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_BARRIERS_H

#include "Device/Kernel.h"
#include "Device/SharedMemory.h"

#include <functional>

namespace tilegemm::emulator {

/// A woken thread checks again what it waits for, so waking is always safe.
class WaitList {
public:
  void wait(Thread &thread);
  void wakeAll();

private:
  std::vector<Thread *> threads;
};

/// Where a warp or a warpgroup gathers for an instruction.
class Rendezvous {
public:
  explicit Rendezvous(int threads) : live(threads) {}

  /// Returns once all live threads have come, and one has run the instruction.
  void meet(Thread &thread);
  void noteExit();
  int liveThreads() const { return live; }

private:
  int live, arrived = 0;
  const Thread *first = nullptr;
  bool executing = false;
  uint64_t meetings = 0;
  WaitList waiting;
};

/// A barrier that counts arrivals: of warps in a block, or threads in a
/// cluster.
class CountingBarrier {
public:
  /// Returns the phase that the arrival counts towards.
  uint64_t arrive(int expected);
  void wait(Thread &thread, uint64_t phase);
  /// Ends the phase if `expected` have arrived.
  void tryComplete(int expected);
  /// Takes back an arrival, unless its phase has ended.
  void withdraw(uint64_t phase);
  bool hasEverCompleted() const { return currentPhase > 0; }

private:
  int arrived = 0;
  uint64_t currentPhase = 0;
  WaitList waiting;
};

/// An mbarrier object. The writes that complete on it land as late as they may:
/// when all arrivals are in and a thread is waiting.
class Mbarrier {
public:
  struct Write {
    const Site *site;
    uint32_t offset;
    std::vector<std::byte> bytes;
    SharedMemory::Proxy proxy;
  };

  explicit Mbarrier(int arrivals) : expected(arrivals), pending(arrivals) {}

  void arrive(Thread &thread, int count, int64_t expectedBytes);
  /// One arrival that is as late as a write is. `before` runs first.
  void arriveLate(std::function<void()> before);
  /// `write` has begun in the barrier's block.
  void track(Write write);
  /// Likewise for one that no arrival has announced.
  void trackUnannounced(Write write);
  void wait(Thread &thread, bool parity);
  std::span<const Write> writesInFlight() const { return writes; }

private:
  void landWrites(Thread &thread);
  void tryComplete();

  int expected, pending;
  int64_t pendingBytes = 0;
  bool currentParity = false;
  std::vector<Write> writes;
  std::vector<std::function<void()>> lateArrivals;
  WaitList waiting;
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_BARRIERS_H

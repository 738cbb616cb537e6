//===- Device.h - Threads, warps, blocks and clusters -----------*- C++ -*-===//
//
// The state of the emulated GPU. One cluster exists at a time, and each of its
// threads is a fiber that runs until it must wait for another.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_DEVICE_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_DEVICE_H

#include "Device/AsyncGroups.h"
#include "Device/BankConflicts.h"
#include "Device/Barriers.h"
#include "Device/Fiber.h"
#include "Device/GlobalMemory.h"

#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <random>

namespace tilegemm::emulator {

struct Block;
struct Cluster;
class TensorMemory;
struct Warp;

/// What the clusters of one launch have in common.
struct Launch {
  const Kernel &kernel;
  const Manifest &manifest;
  uint32_t blocks;
  GlobalMemory global;
  std::vector<uint64_t> params;
  StackPool stacks;
  std::mt19937_64 random;
  /// One for each of the kernel's sites.
  std::vector<BankCount> bankCounts;
};

/// The most that one thread moves at once.
using Bits = std::array<std::byte, kChunkBytes>;

struct AsyncCopy {
  uint32_t offset, bytes;
  Bits bits;
};

/// The chunks of shared memory that a wgmma or a TMA store is reading.
struct AsyncRead {
  const Site *site;
  std::vector<uint32_t> offsets;
  /// The memory, unless it is that of the thread's own block.
  SharedMemory *remote = nullptr;

  const std::byte *add(Thread &thread, uint32_t offset);
  void end(SharedMemory &shared) const;
};

struct AsyncGlobalWrite {
  std::byte *address;
  std::vector<std::byte> bytes;

  void land() const { std::ranges::copy(bytes, address); }
};

/// The registers that a chain of wgmmas is summing into.
struct AccumulatorsInFlight {
  /// Each thread's in turn.
  std::vector<std::byte> bytes;
  /// The number of the last wgmma of the chain.
  uint32_t wgmma;
};

struct Warpgroup {
  explicit Warpgroup(std::span<Thread> threads);

  std::span<Thread> threads;
  Rendezvous rendezvous;
  AsyncGroups<AsyncRead> wgmmas;
  uint32_t issued = 0, retired = 0;
  std::vector<AccumulatorsInFlight> accumulators;
  /// Whether wgmma.fence came after the last time that threads read
  /// accumulators.
  bool fenced = false;
};

class Thread {
public:
  /// Not defaulted, so that the registers are not cleared.
  Thread() {}

  void start(std::span<std::byte> stack);
  void resume() { fiber.resume(); }
  /// Stops until wake().
  void sleep() { fiber.suspend(); }
  void wake();

  int lane() const { return id % kWarpSize; }
  Launch &launch() const;
  uint32_t siteIndex() const { return site - launch().kernel.sites.data(); }

  std::byte *operandBytes(int index) {
    return registers.operands + index * Registers::kOperandBytes;
  }
  template <typename T>
  T operand(int index) {
    T value;
    std::memcpy(static_cast<void *>(&value), operandBytes(index), sizeof(T));
    return value;
  }
  template <typename T>
  void setResult(const T &value) {
    std::memcpy(registers.result, &value, sizeof(T));
  }

  /// The block of the cluster that has `rank`, which must not have exited.
  Block &peer(uint32_t rank);
  /// The offset of an address that must be in this thread's block.
  uint32_t localOffset(SharedAddress address);

  /// Ends the launch with an error about the op that this thread is at.
  template <typename... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
    setError(concat(parts...));
    // This frame is never left, so free what the parts hold now.
    ((void)Parts(std::move(parts)), ...);
    for (;;)
      sleep();
  }
  /// Such as "a.mlir:3:5: 'nvvm.barrier0' in block 2, thread 7".
  std::string describe() const;

  int id = 0;
  Warp *warp = nullptr;
  Warpgroup *warpgroup = nullptr;
  Block *block = nullptr;
  /// The op that the thread is at, or was at last.
  const Site *site = nullptr;
  bool exited = false;

  AsyncGroups<AsyncCopy> copies;
  /// A TMA store is in both: a wait may be for its reads alone.
  AsyncGroups<AsyncRead> bulkReads;
  AsyncGroups<AsyncGlobalWrite> bulkWrites;
  /// The cluster barrier's phase, between arriving and waiting.
  std::optional<uint64_t> clusterPhase;

  Registers registers;

private:
  void setError(const std::string &message);
  void exit();

  Fiber fiber;
};

struct Warp {
  explicit Warp(std::span<Thread> threads) : threads(threads) {}

  std::span<Thread> threads;
  Rendezvous rendezvous{kWarpSize};
  /// A bit for each lane that can run now, or when the warp next has a turn.
  uint32_t runnable = ~0u, yielded = 0;
  AccessLog accesses;
};

struct Block {
  static constexpr uint32_t kBarriers = 16;
  struct NamedBarrier : CountingBarrier {
    /// Whether its arrivals named no count, so that exits count as arrivals.
    bool isForAllWarps = false;
  };

  Block(Cluster &cluster, uint32_t id, uint32_t rank);

  /// Fails `thread` if there is no mbarrier at `offset`.
  Mbarrier &mbarrierAt(Thread &thread, uint32_t offset);

  Cluster &cluster;
  uint32_t id, rank;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<Warpgroup> warpgroups;
  int liveWarps;
  bool earlierKernelMayRun;
  SharedMemory shared;
  std::array<NamedBarrier, kBarriers> barriers;
  std::map<uint32_t, Mbarrier> mbarriers;
};

struct Cluster {
  Cluster(Launch &launch, uint32_t index);
  ~Cluster();

  Launch &launch;
  std::deque<Block> blocks;
  int liveThreads;
  CountingBarrier barrier;
  /// Null unless the target has it and the kernel has used it.
  std::unique_ptr<TensorMemory> tensorMemory;
  /// The iterations that while loops have made.
  int64_t spins = 0;
  std::optional<Error> error;
};

inline Launch &Thread::launch() const { return block->cluster.launch; }

inline void Thread::wake() { warp->runnable |= 1u << lane(); }

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_DEVICE_H

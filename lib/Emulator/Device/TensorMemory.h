//===- TensorMemory.h - A cluster's tensor memory ---------------*- C++ -*-===//
//
// tcgen05's instructions are asynchronous, so one may follow another on the
// same cells only if the kernel has ordered them:
//
// - After an mma or a cp, anything but an mma needs a commit to an mbarrier, a
//   wait for that, and a fence::after.
// - After a load or a store, an mma, a cp or a dealloc needs a wait::ld or
//   wait::st, a fence::before, a barrier and a fence::after.
//
// A vector clock checks those chains. It counts each block's multiplies, among
// which are its copies, and each warp's loads and stores. Barriers pass it from
// thread to thread.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_TENSORMEMORY_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_TENSORMEMORY_H

#include "Device/Device.h"

#include <ranges>

namespace tilegemm::emulator {

struct TensorAddress {
  uint16_t column, lane;
};

/// That of one block, or of each block of a pair. Each function fails its
/// thread if the ISA forbids what it is asked.
class TensorMemory {
public:
  static constexpr uint32_t kLanes = 128, kColumns = 512, kMaxBlocks = 2;

  explicit TensorMemory(const Cluster &cluster);

  /// An instruction has this `cta_group`, which the next functions then follow.
  void useGroup(Thread &thread, uint32_t blocks);
  /// The ranks of the blocks that an instruction of that group acts on.
  auto ranksOf(const Thread &thread) const {
    uint32_t first = group > 1 ? 0 : thread.block->rank;
    return std::views::iota(first, first + group);
  }

  TensorAddress allocate(Thread &thread, uint32_t count);
  void deallocate(Thread &thread, TensorAddress address, uint32_t count);
  void relinquishPermit(Thread &thread) { bankOf(thread).mayAllocate = false; }
  /// For a block's last thread.
  void checkIsFree(Thread &thread);

  uint32_t &at(uint32_t rank, uint32_t lane, uint32_t column) {
    return banks[rank].cells[lane * kColumns + column];
  }

  /// An mma into `count` columns, which holds its operands until it has ended.
  void beginMultiply(Thread &thread, TensorAddress address, uint32_t count,
                     std::vector<AsyncRead> operands);
  /// That mma also uses these columns, as it does for its scales.
  void useColumns(Thread &thread, TensorAddress address, uint32_t count);
  /// As beginMultiply, for a cp.
  void beginCopy(Thread &thread, TensorAddress address, uint32_t count,
                 std::vector<AsyncRead> sources);
  /// Has `barrier` get an arrival once the thread's multiplies so far have
  /// ended.
  void commit(Thread &thread, Mbarrier &barrier);

  /// A load or a store of so many lanes and columns, by the thread's warp.
  void beginAccess(Thread &thread, TensorAddress address, uint32_t lanes,
                   uint32_t count);
  void waitForAccesses(Thread &thread);
  /// What the thread has loaded, and has not been handed by a wait yet.
  std::map<uint32_t, std::vector<uint32_t>> &loadedBy(Thread &thread) {
    return stateOf(thread).loaded;
  }

  void fenceBeforeSync(Thread &thread);
  void fenceAfterSync(Thread &thread);
  /// The thread arrives at a barrier of any kind, or has waited for it.
  void release(Thread &thread, const void *barrier);
  void acquire(Thread &thread, const void *barrier);

private:
  /// Each block has an element for each warp, and a last for its multiplies.
  static constexpr int kMultiplies = 32, kElements = kMultiplies + 1;
  using Clock = std::array<uint32_t, size_t{kMaxBlocks} * kElements>;

  struct ThreadState {
    /// What it has learnt to be over, and the part of that before its last
    /// fence.
    Clock known = {}, fenced = {};
    std::map<uint32_t, std::vector<uint32_t>> loaded;
  };
  struct Column {
    /// The numbers of the last multiply, and of each warp's last access.
    Clock used = {};
    bool isAllocated = false;
  };
  struct Allocation {
    uint32_t count;
    const Site *site;
  };
  /// One block's.
  struct Bank {
    std::vector<uint32_t> cells;
    std::vector<Column> columns{kColumns};
    /// By their first columns.
    std::map<uint32_t, Allocation> allocations;
    bool mayAllocate = true;
    uint32_t lastRequest = kColumns;

    std::vector<ThreadState> threads;
    const Thread *issuer = nullptr;
    /// The operands of its last multiplies, which have not ended.
    std::deque<std::vector<AsyncRead>> running;
  };

  Bank &bankOf(const Thread &thread) { return banks[thread.block->rank]; }
  ThreadState &stateOf(const Thread &thread) {
    return bankOf(thread).threads[thread.id];
  }
  /// The clock's elements for the thread's warp, and its block's multiplies.
  static int warpOf(const Thread &thread);
  static int multipliesOf(const Thread &thread);

  std::span<Column> columnsAt(Thread &thread, uint32_t rank,
                              TensorAddress address, uint32_t count);
  void checkMultiplyIsOver(Thread &thread, const Column &column);
  void checkAccessesAreOver(Thread &thread, const Column &column);
  /// In a pair, waits for the other block's warp, which must name `count` too.
  void meetPeer(Thread &thread, uint32_t count);

  std::vector<Bank> banks;
  /// It is 0 until an instruction has named one.
  uint32_t group = 0;
  CountingBarrier pairing;
  std::optional<uint32_t> countOfPeer;

  std::map<const void *, Clock> barriers;
  Clock issued = {}, waited = {};
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_TENSORMEMORY_H

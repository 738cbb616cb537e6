//===- Tcgen05.cpp - tcgen05, but for its multiplies ----------------------===//
//
// A copy is made as it is issued, and TensorMemory makes sure that no later
// moment would give another result. A load gives the threads poison,
// marked with its number, until its wait hands them the words.
//
//===----------------------------------------------------------------------===//

#include "Instructions/Instructions.h"
#include "Instructions/SharedOperand.h"

namespace tilegemm::emulator {

/// With a number in its low half, the first word of a load in flight. It is a
/// NaN.
static constexpr uint32_t kLoadMark = 0x7fed0000;

TensorMemory &tensorMemoryOf(Thread &thread) {
  if (const Arch &arch = *thread.launch().manifest.arch; !arch.hasTensorMemory)
    thread.fail(arch.name, " has no tensor memory");
  Cluster &cluster = thread.block->cluster;
  if (cluster.blocks.size() > TensorMemory::kMaxBlocks)
    thread.fail("tensor memory is emulated only for clusters of up to ",
                TensorMemory::kMaxBlocks, " blocks");
  if (!cluster.tensorMemory)
    cluster.tensorMemory = std::make_unique<TensorMemory>(cluster);
  return *cluster.tensorMemory;
}

/// For an instruction of a whole warp, whose first `uniform` operands must
/// agree.
static TensorMemory &memoryOfWarp(Thread &thread, int uniform = 0) {
  requireAllThreads(thread, thread.warp->rendezvous, kWarpSize);
  for (Thread &lane : thread.warp->threads)
    for (int i = 0; i < uniform; ++i)
      if (lane.operand<uint32_t>(i) != thread.operand<uint32_t>(i))
        thread.fail("divergence: its operands differ from thread ", lane.id,
                    "'s");
  return tensorMemoryOf(thread);
}

void allocateColumns(Thread &thread, SharedAddress to, uint32_t count,
                     uint32_t group) {
  TensorMemory &memory = memoryOfWarp(thread, 2);
  memory.useGroup(thread, group);
  TensorAddress address = memory.allocate(thread, count);
  thread.block->shared.store(thread, thread.localOffset(to), &address,
                             sizeof(address));
}

void freeColumns(Thread &thread, TensorAddress address, uint32_t count,
                 uint32_t group) {
  TensorMemory &memory = memoryOfWarp(thread, 2);
  memory.useGroup(thread, group);
  memory.deallocate(thread, address, count);
}

void relinquishPermit(Thread &thread, uint32_t group) {
  TensorMemory &memory = memoryOfWarp(thread);
  memory.useGroup(thread, group);
  memory.relinquishPermit(thread);
}

/// In a pair, each block's own shared memory goes to its own tensor memory.
void copyToColumns(Thread &thread, TensorAddress to, uint64_t from,
                   uint32_t group) {
  constexpr uint32_t kColumns = kChunkBytes / sizeof(uint32_t);
  TensorMemory &memory = tensorMemoryOf(thread);
  memory.useGroup(thread, group);
  Descriptor descriptor = tcgen05Descriptor(thread, from);
  std::vector<AsyncRead> reads;
  const std::byte *rows[TensorMemory::kMaxBlocks][kWarpSize] = {};
  for (uint32_t rank : memory.ranksOf(thread)) {
    reads.push_back({thread.site, {}, &thread.peer(rank).shared});
    for (int row = 0; row < kWarpSize; ++row)
      rows[rank][row] =
          reads.back().add(thread, descriptor.kMajorOffset(row, 0));
  }
  memory.beginCopy(thread, to, kColumns, std::move(reads));
  for (uint32_t rank : memory.ranksOf(thread))
    for (uint32_t lane = 0; lane < TensorMemory::kLanes; ++lane)
      std::memcpy(&memory.at(rank, lane, to.column),
                  rows[rank][lane % kWarpSize], kChunkBytes);
}

static void commitIn(Thread &thread, uint32_t rank, SharedAddress mbarrier,
                     uint32_t group) {
  TensorMemory &memory = tensorMemoryOf(thread);
  memory.useGroup(thread, group);
  memory.commit(thread, thread.peer(rank).mbarrierAt(
                            thread, thread.localOffset(mbarrier)));
}

void commitTcgen05(Thread &thread, SharedAddress mbarrier, uint32_t group) {
  commitIn(thread, thread.block->rank, mbarrier, group);
}

void multicastCommit(Thread &thread, SharedAddress mbarrier, uint32_t group,
                     uint16_t ranks) {
  for (uint32_t rank = 0; ranks >> rank; ++rank)
    if (ranks >> rank & 1)
      commitIn(thread, rank, mbarrier, group);
}

void fenceTcgen05(Thread &thread, bool isBeforeSync) {
  if (isBeforeSync)
    tensorMemoryOf(thread).fenceBeforeSync(thread);
  else
    tensorMemoryOf(thread).fenceAfterSync(thread);
}

/// Calls `visit` with each thread of the warp, each index of its words, and
/// their cell.
static void forEachCell(Thread &thread, TensorAddress address, uint32_t lanes,
                        uint32_t words, auto visit) {
  TensorMemory &memory = memoryOfWarp(thread, 1);
  memory.beginAccess(thread, address, lanes, words * kWarpSize / lanes);
  for (Thread &own : thread.warp->threads) {
    for (uint32_t i = 0, t = own.lane(); i < words; ++i) {
      // In 16x256b, four threads share 8 columns of a lane, and of the lane 8
      // further.
      auto [lane, column] =
          lanes == kWarpSize
              ? std::pair(t, i)
              : std::pair(t / 4 + i / 2 % 2 * 8, i / 4 * 8 + t % 4 * 2 + i % 2);
      visit(own, i,
            memory.at(thread.block->rank, address.lane + lane,
                      address.column + column));
    }
  }
}

void loadColumns(Thread &thread, TensorAddress address, uint32_t lanes,
                 uint32_t words) {
  TensorMemory &memory = tensorMemoryOf(thread);
  const auto &earlier = memory.loadedBy(thread);
  uint32_t handle = earlier.empty() ? kLoadMark : earlier.rbegin()->first + 1;
  forEachCell(thread, address, lanes, words,
              [&](Thread &own, uint32_t, uint32_t cell) {
                memory.loadedBy(own)[handle].push_back(cell);
              });
  for (Thread &own : thread.warp->threads) {
    std::fill_n(own.registers.result, words * sizeof(uint32_t), kPoison);
    own.setResult(handle);
  }
}

void storeColumns(Thread &thread, TensorAddress address, uint32_t lanes,
                  uint32_t words) {
  enum { kWords = 3 };
  forEachCell(thread, address, lanes, words,
              [&](Thread &own, uint32_t i, uint32_t &cell) {
                std::memcpy(&cell, own.operandBytes(kWords) + i * sizeof(cell),
                            sizeof(cell));
              });
}

void waitForColumns(Thread &thread) {
  memoryOfWarp(thread).waitForAccesses(thread);
}

void collectColumns(Thread &thread, uint32_t words) {
  enum { kLoaded = 1 };
  for (Thread &own : thread.warp->threads) {
    auto load = tensorMemoryOf(thread).loadedBy(own).extract(
        own.operand<uint32_t>(kLoaded));
    bool isLoad = load && load.mapped().size() == words;
    std::memcpy(own.registers.result,
                isLoad ? static_cast<void *>(load.mapped().data())
                       : own.operandBytes(kLoaded),
                words * sizeof(uint32_t));
  }
}

} // namespace tilegemm::emulator

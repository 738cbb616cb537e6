//===- TensorMemory.cpp - A cluster's tensor memory -----------------------===//

#include "Device/TensorMemory.h"

#include <bit>

using namespace tilegemm;
using namespace tilegemm::emulator;

static constexpr uint32_t kPoisonWord = ~0u, kLeastColumns = 32;

static void merge(auto &clock, const auto &other) {
  std::ranges::transform(clock, other, clock.begin(), std::ranges::max);
}

TensorMemory::TensorMemory(const Cluster &cluster)
    : banks(cluster.blocks.size()) {
  for (Bank &bank : banks) {
    bank.cells.assign(size_t{kLanes} * kColumns, kPoisonWord);
    bank.threads.resize(cluster.launch.manifest.threads);
  }
}

int TensorMemory::warpOf(const Thread &thread) {
  return static_cast<int>(thread.block->rank) * kElements +
         thread.id / kWarpSize;
}

int TensorMemory::multipliesOf(const Thread &thread) {
  return static_cast<int>(thread.block->rank) * kElements + kMultiplies;
}

void TensorMemory::useGroup(Thread &thread, uint32_t blocks) {
  if (blocks > banks.size())
    thread.fail("has cta_group::2, but its block is in no cluster of two");
  if (group && group != blocks)
    thread.fail("has cta_group::", blocks, " after cta_group::", group,
                "; a kernel keeps to one");
  group = blocks;
  // This fails if the other block has exited.
  for (uint32_t rank : ranksOf(thread))
    thread.peer(rank);
}

void TensorMemory::meetPeer(Thread &thread, uint32_t count) {
  if (group == 1)
    return;
  if (countOfPeer.value_or(count) != count)
    thread.fail("names ", count, " columns, and the other block of its pair ",
                *countOfPeer);
  countOfPeer = countOfPeer ? std::nullopt : std::optional(count);
  pairing.wait(thread, pairing.arrive(kMaxBlocks));
}

TensorAddress TensorMemory::allocate(Thread &thread, uint32_t count) {
  Bank &bank = bankOf(thread);
  if (!std::has_single_bit(count) || count < kLeastColumns || count > kColumns)
    thread.fail("asks for ", count,
                " columns of tensor memory; use a power of two from ",
                kLeastColumns, " to ", kColumns);
  if (!bank.mayAllocate)
    thread.fail(
        "allocates tensor memory after tcgen05.relinquish_alloc_permit");
  if (count > bank.lastRequest)
    thread.fail("asks for ", count, " columns of tensor memory after ",
                bank.lastRequest,
                "; no request may be larger than an earlier one");
  if (group > 1 && !thread.block->cluster.barrier.hasEverCompleted())
    thread.fail("race: the other block of its pair may not have started; wait "
                "at the cluster barrier first");
  bank.lastRequest = count;
  meetPeer(thread, count);
  // From the top down, so that a kernel cannot take the address for zero.
  for (uint32_t end = kColumns; end > 0; end -= count) {
    auto own = std::span(bank.columns).subspan(end - count, count);
    if (std::ranges::any_of(own, &Column::isAllocated))
      continue;
    std::ranges::fill(own, Column{.isAllocated = true});
    bank.allocations[end - count] = {count, thread.site};
    return {static_cast<uint16_t>(end - count), 0};
  }
  thread.fail("deadlock: waits for ", count,
              " columns of tensor memory that its own block holds");
}

void TensorMemory::deallocate(Thread &thread, TensorAddress address,
                              uint32_t count) {
  Bank &bank = bankOf(thread);
  auto found = bank.allocations.find(address.column);
  if (address.lane || found == bank.allocations.end() ||
      found->second.count != count)
    thread.fail("frees ", count, " columns of tensor memory from column ",
                address.column, ", which no tcgen05.alloc gave");
  // Either block of a pair may be the one that frees the columns of both.
  for (uint32_t rank : ranksOf(thread)) {
    for (Column &column : columnsAt(thread, rank, address, count)) {
      checkAccessesAreOver(thread, column);
      checkMultiplyIsOver(thread, column);
    }
  }
  meetPeer(thread, count);
  uint32_t rank = thread.block->rank;
  for (Column &column : columnsAt(thread, rank, address, count))
    column.isAllocated = false;
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    std::fill_n(&at(rank, lane, address.column), count, kPoisonWord);
  bank.allocations.erase(found);
}

void TensorMemory::checkIsFree(Thread &thread) {
  const auto &allocations = bankOf(thread).allocations;
  if (allocations.empty())
    return;
  thread.site = allocations.begin()->second.site;
  thread.fail("its tensor memory is not freed when the block exits; add a "
              "tcgen05.dealloc");
}

std::span<TensorMemory::Column> TensorMemory::columnsAt(Thread &thread,
                                                        uint32_t rank,
                                                        TensorAddress address,
                                                        uint32_t count) {
  if (address.column + count <= kColumns)
    if (auto own =
            std::span(banks[rank].columns).subspan(address.column, count);
        std::ranges::all_of(own, &Column::isAllocated))
      return own;
  thread.fail("out of bounds: columns ", address.column, " to ",
              address.column + count - 1,
              " of tensor memory are not all allocated");
}

void TensorMemory::checkMultiplyIsOver(Thread &thread, const Column &column) {
  const ThreadState &own = stateOf(thread);
  for (size_t i = kMultiplies; i < column.used.size(); i += kElements) {
    if (column.used[i] > own.known[i])
      thread.fail("race: a tcgen05.mma or cp may still be writing or reading "
                  "this tensor memory; commit it to an mbarrier, and wait for "
                  "that");
    if (column.used[i] > own.fenced[i])
      thread.fail("race: needs a tcgen05.fence::after_thread_sync after the "
                  "wait for the tcgen05.mma");
  }
}

void TensorMemory::checkAccessesAreOver(Thread &thread, const Column &column) {
  const ThreadState &own = stateOf(thread);
  for (size_t i = 0; i < banks.size() * kElements; ++i) {
    uint32_t last = column.used[i];
    if (last <= own.fenced[i] || i % kElements == kMultiplies)
      continue;
    thread.fail("race: warp ", i % kElements,
                i / kElements == thread.block->rank ? ""
                                                    : " of the other block",
                " may still be using this tensor memory; ",
                last > waited[i] ? "it needs a tcgen05.wait"
                : last > own.known[i]
                    ? "it needs a tcgen05.fence::before_thread_sync, and then "
                      "a barrier with this thread"
                    : "this thread needs a tcgen05.fence::after_thread_sync "
                      "after their barrier");
  }
}

void TensorMemory::beginMultiply(Thread &thread, TensorAddress address,
                                 uint32_t count,
                                 std::vector<AsyncRead> operands) {
  Bank &bank = bankOf(thread);
  if (group > 1 && thread.block->rank)
    thread.fail("only the first block of a pair may issue it");
  if (bank.issuer && bank.issuer != &thread)
    thread.fail("the emulator takes tcgen05.mma and tcgen05.cp from only one "
                "thread of a block, and thread ",
                bank.issuer->id, " has issued one");
  bank.issuer = &thread;
  ++issued[multipliesOf(thread)];
  bank.running.push_back(std::move(operands));
  useColumns(thread, address, count);
}

void TensorMemory::useColumns(Thread &thread, TensorAddress address,
                              uint32_t count) {
  if (address.lane)
    thread.fail("out of bounds: its ", kLanes,
                " lanes of tensor memory cannot start at lane ", address.lane);
  for (uint32_t rank : ranksOf(thread)) {
    for (Column &column : columnsAt(thread, rank, address, count)) {
      checkAccessesAreOver(thread, column);
      column.used[multipliesOf(thread)] = issued[multipliesOf(thread)];
    }
  }
}

void TensorMemory::beginCopy(Thread &thread, TensorAddress address,
                             uint32_t count, std::vector<AsyncRead> sources) {
  for (uint32_t rank : ranksOf(thread))
    for (const Column &column : columnsAt(thread, rank, address, count))
      checkMultiplyIsOver(thread, column);
  beginMultiply(thread, address, count, std::move(sources));
}

void TensorMemory::commit(Thread &thread, Mbarrier &barrier) {
  int own = multipliesOf(thread);
  uint32_t last = bankOf(thread).issuer == &thread ? issued[own] : 0;
  barrier.arriveLate([this, own, last, &barrier, &thread] {
    auto &running = bankOf(thread).running;
    for (; issued[own] - running.size() < last; running.pop_front())
      for (const AsyncRead &read : running.front())
        read.end(thread.block->shared);
    uint32_t &over = barriers[&barrier][own];
    over = std::max(over, last);
  });
}

void TensorMemory::beginAccess(Thread &thread, TensorAddress address,
                               uint32_t lanes, uint32_t count) {
  int warp = thread.id / kWarpSize;
  uint32_t first = warp % kWarpgroupWarps * kWarpSize;
  if (address.lane < first || address.lane + lanes > first + kWarpSize)
    thread.fail("out of bounds: warp ", warp, " may reach only lanes ", first,
                " to ", first + kWarpSize - 1, " of tensor memory, and not ",
                lanes, " from lane ", address.lane);
  ++issued[warpOf(thread)];
  for (Column &column : columnsAt(thread, thread.block->rank, address, count)) {
    checkMultiplyIsOver(thread, column);
    column.used[warpOf(thread)] = issued[warpOf(thread)];
  }
}

void TensorMemory::waitForAccesses(Thread &thread) {
  waited[warpOf(thread)] = issued[warpOf(thread)];
}

void TensorMemory::fenceBeforeSync(Thread &thread) {
  stateOf(thread).known[warpOf(thread)] = waited[warpOf(thread)];
}

void TensorMemory::fenceAfterSync(Thread &thread) {
  stateOf(thread).fenced = stateOf(thread).known;
}

void TensorMemory::release(Thread &thread, const void *barrier) {
  merge(barriers[barrier], stateOf(thread).known);
}

void TensorMemory::acquire(Thread &thread, const void *barrier) {
  merge(stateOf(thread).known, barriers[barrier]);
}

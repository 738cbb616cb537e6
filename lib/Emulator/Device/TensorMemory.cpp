//===- TensorMemory.cpp - One block's tensor memory -----------------------===//

#include "Device/TensorMemory.h"

#include <bit>

using namespace tilegemm;
using namespace tilegemm::emulator;

static constexpr uint32_t kPoisonWord = ~0u, kLeastColumns = 32;

static int warpOf(const Thread &thread) { return thread.id / kWarpSize; }

static void merge(auto &clock, const auto &other) {
  std::ranges::transform(clock, other, clock.begin(), std::ranges::max);
}

TensorMemory::TensorMemory(size_t threads)
    : cells(size_t{kLanes} * kColumns, kPoisonWord), threads(threads) {}

TensorAddress TensorMemory::allocate(Thread &thread, uint32_t count) {
  if (!std::has_single_bit(count) || count < kLeastColumns || count > kColumns)
    thread.fail("asks for ", count,
                " columns of tensor memory; use a power of two from ",
                kLeastColumns, " to ", kColumns);
  if (!mayAllocate)
    thread.fail(
        "allocates tensor memory after tcgen05.relinquish_alloc_permit");
  if (count > lastRequest)
    thread.fail("asks for ", count, " columns of tensor memory after ",
                lastRequest, "; no request may be larger than an earlier one");
  lastRequest = count;
  // From the top down, so that a kernel cannot take the address for zero.
  for (uint32_t end = kColumns; end > 0; end -= count) {
    auto own = std::span(columns).subspan(end - count, count);
    if (std::ranges::any_of(own, &Column::isAllocated))
      continue;
    std::ranges::fill(own, Column{.isAllocated = true});
    allocations[end - count] = {count, thread.site};
    return {static_cast<uint16_t>(end - count), 0};
  }
  thread.fail("deadlock: waits for ", count,
              " columns of tensor memory that its own block holds");
}

void TensorMemory::deallocate(Thread &thread, TensorAddress address,
                              uint32_t count) {
  auto found = allocations.find(address.column);
  if (address.lane || found == allocations.end() ||
      found->second.count != count)
    thread.fail("frees ", count, " columns of tensor memory from column ",
                address.column, ", which no tcgen05.alloc gave");
  for (Column &column : columnsAt(thread, address, count)) {
    checkAccessesAreOver(thread, column);
    checkMultiplyIsOver(thread, column);
    column.isAllocated = false;
  }
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    std::fill_n(&at(lane, address.column), count, kPoisonWord);
  allocations.erase(found);
}

void TensorMemory::checkIsFree(Thread &thread) const {
  if (allocations.empty())
    return;
  thread.site = allocations.begin()->second.site;
  thread.fail("its tensor memory is not freed when the block exits; add a "
              "tcgen05.dealloc");
}

std::span<TensorMemory::Column>
TensorMemory::columnsAt(Thread &thread, TensorAddress address, uint32_t count) {
  if (address.column + count <= kColumns)
    if (auto own = std::span(columns).subspan(address.column, count);
        std::ranges::all_of(own, &Column::isAllocated))
      return own;
  thread.fail("out of bounds: columns ", address.column, " to ",
              address.column + count - 1,
              " of tensor memory are not all allocated");
}

void TensorMemory::checkMultiplyIsOver(Thread &thread,
                                       const Column &column) const {
  const ThreadState &own = threads[thread.id];
  uint32_t last = column.used[kMultiplies];
  if (last > own.known[kMultiplies])
    thread.fail("race: a tcgen05.mma or cp may still be writing or reading "
                "this tensor memory; "
                "commit it to an mbarrier, and wait for that");
  if (last > own.fenced[kMultiplies])
    thread.fail(
        "race: needs a tcgen05.fence::after_thread_sync after the wait for the "
        "tcgen05.mma");
}

void TensorMemory::checkAccessesAreOver(Thread &thread,
                                        const Column &column) const {
  const ThreadState &own = threads[thread.id];
  for (int warp = 0; warp < kMultiplies; ++warp) {
    uint32_t last = column.used[warp];
    if (last <= own.fenced[warp])
      continue;
    thread.fail("race: warp ", warp, " may still be using this tensor memory; ",
                last > waited[warp] ? "it needs a tcgen05.wait"
                : last > own.known[warp]
                    ? "it needs a tcgen05.fence::before_thread_sync, and then "
                      "a barrier with this thread"
                    : "this thread needs a tcgen05.fence::after_thread_sync "
                      "after their barrier");
  }
}

void TensorMemory::beginMultiply(Thread &thread, TensorAddress address,
                                 uint32_t count, AsyncRead operands) {
  if (issuer && issuer != &thread)
    thread.fail("the emulator takes tcgen05.mma and tcgen05.cp from only one "
                "thread of a block, and thread ",
                issuer->id, " has issued one");
  issuer = &thread;
  ++issued[kMultiplies];
  running.push_back(std::move(operands));
  useColumns(thread, address, count);
}

void TensorMemory::useColumns(Thread &thread, TensorAddress address,
                              uint32_t count) {
  if (address.lane)
    thread.fail("out of bounds: its ", kLanes,
                " lanes of tensor memory cannot start at lane ", address.lane);
  for (Column &column : columnsAt(thread, address, count)) {
    checkAccessesAreOver(thread, column);
    column.used[kMultiplies] = issued[kMultiplies];
  }
}

void TensorMemory::beginCopy(Thread &thread, TensorAddress address,
                             uint32_t count, AsyncRead source) {
  for (const Column &column : columnsAt(thread, address, count))
    checkMultiplyIsOver(thread, column);
  beginMultiply(thread, address, count, std::move(source));
}

void TensorMemory::commit(Thread &thread, Mbarrier &barrier) {
  uint32_t last = issuer == &thread ? issued[kMultiplies] : 0;
  barrier.arriveLate([this, last, &barrier, &shared = thread.block->shared] {
    for (; issued[kMultiplies] - running.size() < last; running.pop_front())
      running.front().end(shared);
    uint32_t &over = barriers[&barrier][kMultiplies];
    over = std::max(over, last);
  });
}

void TensorMemory::beginAccess(Thread &thread, TensorAddress address,
                               uint32_t lanes, uint32_t count) {
  int warp = warpOf(thread);
  uint32_t first = warp % kWarpgroupWarps * kWarpSize;
  if (address.lane < first || address.lane + lanes > first + kWarpSize)
    thread.fail("out of bounds: warp ", warp, " may reach only lanes ", first,
                " to ", first + kWarpSize - 1, " of tensor memory, and not ",
                lanes, " from lane ", address.lane);
  ++issued[warp];
  for (Column &column : columnsAt(thread, address, count)) {
    checkMultiplyIsOver(thread, column);
    column.used[warp] = issued[warp];
  }
}

void TensorMemory::waitForAccesses(Thread &thread) {
  waited[warpOf(thread)] = issued[warpOf(thread)];
}

void TensorMemory::fenceBeforeSync(Thread &thread) {
  threads[thread.id].known[warpOf(thread)] = waited[warpOf(thread)];
}

void TensorMemory::fenceAfterSync(Thread &thread) {
  threads[thread.id].fenced = threads[thread.id].known;
}

void TensorMemory::release(Thread &thread, const void *barrier) {
  merge(barriers[barrier], threads[thread.id].known);
}

void TensorMemory::acquire(Thread &thread, const void *barrier) {
  merge(threads[thread.id].known, barriers[barrier]);
}

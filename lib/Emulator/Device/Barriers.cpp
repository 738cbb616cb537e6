//===- Barriers.cpp - The ways that threads wait --------------------------===//

#include "Device/Barriers.h"

#include "Device/Device.h"

using namespace tilegemm;
using namespace tilegemm::emulator;

void WaitList::wait(Thread &thread) {
  threads.push_back(&thread);
  thread.sleep();
}

void WaitList::wakeAll() {
  for (Thread *thread : threads)
    thread->wake();
  threads.clear();
}

void Rendezvous::meet(Thread &thread) {
  if (arrived++ == 0)
    first = &thread;
  else if (first->site != thread.site)
    thread.fail("divergence: thread ", first->id, " is at '", first->site->op,
                "' (", first->site->location,
                "), but the two must issue the same instruction");

  uint64_t meeting = meetings;
  while (meeting == meetings && (arrived < live || executing))
    waiting.wait(thread);
  if (meeting != meetings)
    return;

  executing = true;
  thread.warp->accesses.flush(thread.launch().bankCounts);
  thread.site->instruction.execute(thread);
  executing = false;
  arrived = 0;
  ++meetings;
  waiting.wakeAll();
}

void Rendezvous::noteExit() {
  if (--live == arrived)
    waiting.wakeAll();
}

uint64_t CountingBarrier::arrive(int expected) {
  uint64_t phase = currentPhase;
  ++arrived;
  tryComplete(expected);
  return phase;
}

void CountingBarrier::wait(Thread &thread, uint64_t phase) {
  while (phase == currentPhase)
    waiting.wait(thread);
}

void CountingBarrier::tryComplete(int expected) {
  if (arrived == 0 || arrived < expected)
    return;
  arrived = 0;
  ++currentPhase;
  waiting.wakeAll();
}

void CountingBarrier::withdraw(uint64_t phase) {
  if (phase == currentPhase)
    --arrived;
}

void Mbarrier::arrive(Thread &thread, int count, int64_t expectedBytes) {
  if (count < 1 || count > pending)
    thread.fail("arrives ", count, " times at an mbarrier whose phase lacks ",
                pending, " of its ", expected,
                " arrivals; wait for a phase before arriving for the next");
  pending -= count;
  pendingBytes += expectedBytes;
  tryComplete();
}

void Mbarrier::arriveLate(std::function<void()> before) {
  lateArrivals.push_back(std::move(before));
  waiting.wakeAll();
}

void Mbarrier::track(Write write) {
  writes.push_back(std::move(write));
  tryComplete();
}

void Mbarrier::trackUnannounced(Write write) {
  pendingBytes += std::ssize(write.bytes);
  track(std::move(write));
}

void Mbarrier::wait(Thread &thread, bool parity) {
  while (parity == currentParity) {
    if (pending == 0 && !writes.empty()) {
      landWrites(thread);
    } else if (!lateArrivals.empty()) {
      for (const auto &before : std::exchange(lateArrivals, {})) {
        before();
        arrive(thread, 1, 0);
      }
    } else {
      waiting.wait(thread);
    }
  }
}

void Mbarrier::landWrites(Thread &thread) {
  for (const Write &write : writes) {
    thread.block->shared.endWrite(write.offset, write.bytes, write.proxy);
    pendingBytes -= write.bytes.size();
  }
  writes.clear();
  if (pendingBytes < 0)
    thread.fail("the mbarrier gets ", -pendingBytes,
                " bytes more than expect_tx announced");
  tryComplete();
}

void Mbarrier::tryComplete() {
  if (pending > 0)
    return;
  if (pendingBytes == 0) {
    currentParity = !currentParity;
    pending = expected;
  }
  // Even if bytes are missing: it is the waiters that land the writes.
  waiting.wakeAll();
}

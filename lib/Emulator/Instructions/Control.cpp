//===- Control.cpp - Special registers, barriers and shuffles -------------===//

#include "Device/TensorMemory.h"
#include "Instructions/Instructions.h"

namespace tilegemm::emulator {

void requireAllThreads(Thread &thread, const Rendezvous &rendezvous, int size) {
  if (rendezvous.liveThreads() != size)
    thread.fail("divergence: ", size,
                " threads must issue it together, but "
                "only ",
                rendezvous.liveThreads(), " are left");
}

uint32_t readThreadId(Thread &thread) { return thread.id; }
uint32_t readBlockId(Thread &thread) { return thread.block->id; }
uint32_t readGridSize(Thread &thread) { return thread.launch().blocks; }
uint32_t readClusterRank(Thread &thread) { return thread.block->rank; }

void doNothing(Thread &thread) {}

void waitForEarlierKernel(Thread &thread) {
  thread.block->earlierKernelMayRun = false;
}

void spin(Thread &thread) {
  constexpr int64_t kMaxSpins = 1 << 23;
  if (++thread.block->cluster.spins > kMaxSpins)
    thread.fail("deadlock: the cluster's while loops are still going after ",
                kMaxSpins,
                " iterations; do not wait for another cluster, "
                "which need not be resident");
  thread.warp->yielded |= 1u << thread.lane();
  thread.sleep();
}

void syncBlock(Thread &thread, uint32_t id, uint32_t threads) {
  if (id >= Block::kBarriers)
    thread.fail("there is no barrier ", id, "; use 0 to ",
                Block::kBarriers - 1);
  if (threads % kWarpSize)
    thread.fail("the count ", threads, " is not a multiple of ", kWarpSize);
  Block::NamedBarrier &barrier = thread.block->barriers[id];
  barrier.isForAllWarps = threads == 0;
  int warps = threads ? threads / kWarpSize : thread.block->liveWarps;
  if (const auto &memory = thread.block->cluster.tensorMemory)
    for (Thread &lane : thread.warp->threads)
      memory->release(lane, &barrier);
  barrier.wait(thread, barrier.arrive(warps));
  if (const auto &memory = thread.block->cluster.tensorMemory)
    for (Thread &lane : thread.warp->threads)
      memory->acquire(lane, &barrier);
}

void syncWarp(Thread &thread, uint32_t mask) {
  if (mask != ~0u)
    thread.fail("the emulator takes only a member mask of all 32 lanes");
}

void elect(Thread &thread, uint32_t mask) {
  syncWarp(thread, mask);
  bool first = true;
  for (Thread &lane : thread.warp->threads)
    if (!lane.exited)
      lane.setResult(std::exchange(first, false));
}

/// The lane that `lane` reads from, given the instruction's operands b and c.
static int sourceLane(ShuffleMode mode, int lane, uint32_t b, uint32_t c) {
  int step = b & 31, clamp = c & 31, segmentMask = (c >> 8) & 31;
  int segment = lane & segmentMask, bound = segment | (clamp & ~segmentMask);
  if (mode == ShuffleMode::Up)
    return lane - step >= bound ? lane - step : lane;
  int source = mode == ShuffleMode::Down ? lane + step
               : mode == ShuffleMode::Butterfly
                   ? lane ^ step
                   : segment | (step & ~segmentMask);
  return source <= bound ? source : lane;
}

void shuffle(Thread &thread, ShuffleMode mode, uint32_t mask) {
  enum { kValue = 2, kStep, kClamp };
  syncWarp(thread, mask);
  std::span<Thread> lanes = thread.warp->threads;
  for (Thread &lane : lanes) {
    if (lane.exited)
      continue;
    Thread &source =
        lanes[sourceLane(mode, lane.lane(), lane.operand<uint32_t>(kStep),
                         lane.operand<uint32_t>(kClamp))];
    if (source.exited)
      lane.fail("reads from lane ", source.lane(), ", which has exited");
    lane.setResult(source.operand<uint32_t>(kValue));
  }
}

void arriveAtCluster(Thread &thread) {
  if (thread.clusterPhase)
    thread.fail("arrives at the cluster barrier twice without waiting");
  Cluster &cluster = thread.block->cluster;
  if (cluster.tensorMemory)
    cluster.tensorMemory->release(thread, &cluster.barrier);
  thread.clusterPhase = cluster.barrier.arrive(cluster.liveThreads);
}

void waitForCluster(Thread &thread) {
  if (!thread.clusterPhase)
    thread.fail("waits at the cluster barrier without having arrived");
  Cluster &cluster = thread.block->cluster;
  cluster.barrier.wait(thread, *thread.clusterPhase);
  if (cluster.tensorMemory)
    cluster.tensorMemory->acquire(thread, &cluster.barrier);
  thread.clusterPhase.reset();
}

/// The most arrivals, and the most bytes, that an mbarrier can count.
static constexpr uint32_t kMaxMbarrierCount = (1 << 20) - 1;

void initMbarrier(Thread &thread, SharedAddress address, uint32_t arrivals) {
  if (arrivals < 1 || arrivals > kMaxMbarrierCount)
    thread.fail("the count ", arrivals, " is not from 1 to ",
                kMaxMbarrierCount);
  Block &block = *thread.block;
  uint32_t offset = thread.localOffset(address);
  block.shared.checkAccess(thread, offset, sizeof(uint64_t), sizeof(uint64_t));
  if (!block.mbarriers.try_emplace(offset, arrivals).second)
    thread.fail("initialises an mbarrier that is already in use");
}

void arriveAtMbarrier(Thread &thread, SharedAddress address, uint32_t count,
                      uint32_t expectedBytes) {
  if (expectedBytes > kMaxMbarrierCount)
    thread.fail("expects ", expectedBytes, " bytes; the most is ",
                kMaxMbarrierCount);
  Mbarrier &barrier =
      thread.peer(address.rank).mbarrierAt(thread, address.offset);
  if (const auto &memory = thread.block->cluster.tensorMemory)
    memory->release(thread, &barrier);
  barrier.arrive(thread, count, expectedBytes);
}

void waitForMbarrier(Thread &thread, SharedAddress address, uint32_t parity) {
  if (parity > 1)
    thread.fail("the parity ", parity, " is neither 0 nor 1");
  Mbarrier &barrier =
      thread.block->mbarrierAt(thread, thread.localOffset(address));
  barrier.wait(thread, parity);
  if (const auto &memory = thread.block->cluster.tensorMemory)
    memory->acquire(thread, &barrier);
}

} // namespace tilegemm::emulator

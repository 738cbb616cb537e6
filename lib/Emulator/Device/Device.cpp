//===- Device.cpp - Threads, warps, blocks and clusters -------------------===//

#include "Device/Device.h"

#include "Device/TensorMemory.h"

using namespace tilegemm;
using namespace tilegemm::emulator;

Cluster::Cluster(Launch &launch, uint32_t index) : launch(launch) {
  uint32_t size = launch.manifest.grid.clusterSize();
  liveThreads = size * launch.manifest.threads;
  for (uint32_t rank = 0; rank < size; ++rank)
    blocks.emplace_back(*this, index * size + rank, rank);
}

Block::Block(Cluster &cluster, uint32_t id, uint32_t rank)
    : cluster(cluster), id(id), rank(rank),
      threads(cluster.launch.manifest.threads),
      liveWarps(threads.size() / kWarpSize),
      earlierKernelMayRun(cluster.launch.manifest.dependentLaunch),
      shared(cluster.launch.manifest.sharedBytes) {
  std::span all(threads);
  for (size_t first = 0; first < all.size(); first += kWarpSize)
    warps.emplace_back(all.subspan(first, kWarpSize));
  for (size_t first = 0; first < all.size(); first += kWarpgroupSize)
    warpgroups.emplace_back(all.subspan(
        first, std::min<size_t>(kWarpgroupSize, all.size() - first)));

  for (size_t i = 0; i < all.size(); ++i) {
    Thread &thread = all[i];
    thread.id = i;
    thread.warp = &warps[i / kWarpSize];
    thread.warpgroup = &warpgroups[i / kWarpgroupSize];
    thread.block = this;
    thread.start(cluster.launch.stacks[rank * all.size() + i]);
  }
}

Cluster::~Cluster() = default;

Warpgroup::Warpgroup(std::span<Thread> threads)
    : threads(threads), rendezvous(threads.size()) {}

Mbarrier &Block::mbarrierAt(Thread &thread, uint32_t offset) {
  shared.checkAccess(thread, offset, sizeof(uint64_t), sizeof(uint64_t));
  auto found = mbarriers.find(offset);
  if (found == mbarriers.end())
    thread.fail("no mbarrier has been initialised at byte ",
                offset - SharedAddress::kFirstOffset, " of block ", id,
                "'s shared memory; synchronise after mbarrier.init");
  return found->second;
}

const std::byte *AsyncRead::add(Thread &thread, uint32_t offset) {
  offsets.push_back(offset);
  return (remote ? *remote : thread.block->shared).beginRead(thread, offset);
}

void AsyncRead::end(SharedMemory &shared) const {
  for (uint32_t offset : offsets)
    (remote ? *remote : shared).endRead(offset);
}

void Thread::start(std::span<std::byte> stack) {
  auto body = [](void *self) {
    auto &thread = *static_cast<Thread *>(self);
    Launch &launch = thread.launch();
    launch.kernel.entry(&thread, &thread.registers, launch.params.data());
    thread.exit();
    thread.sleep();
  };
  fiber.start(stack, body, this);
}

/// Fails `thread` because the operation from `site` outlives its block.
[[noreturn]] static void failInFlight(Thread &thread, const Site *site) {
  thread.site = site;
  thread.fail("may still be using shared memory when the thread exits; wait "
              "for it first");
}

void Thread::exit() {
  if (!bulkReads.empty())
    failInFlight(*this, bulkReads.oldest().site);
  if (!warpgroup->wgmmas.empty())
    failInFlight(*this, warpgroup->wgmmas.oldest().site);
  bulkWrites.commit();
  bulkWrites.wait(0, [](const AsyncGlobalWrite &write) { write.land(); });

  exited = true;
  warp->rendezvous.noteExit();
  warpgroup->rendezvous.noteExit();
  Cluster &cluster = block->cluster;
  if (clusterPhase)
    cluster.barrier.withdraw(*clusterPhase);
  cluster.barrier.tryComplete(--cluster.liveThreads);
  if (warp->rendezvous.liveThreads() > 0)
    return;

  warp->accesses.flush(launch().bankCounts);
  --block->liveWarps;
  for (Block::NamedBarrier &barrier : block->barriers)
    if (barrier.isForAllWarps)
      barrier.tryComplete(block->liveWarps);
  if (block->liveWarps > 0)
    return;

  if (cluster.tensorMemory)
    cluster.tensorMemory->checkIsFree(*this);
  for (const auto &[offset, mbarrier] : block->mbarriers)
    if (!mbarrier.writesInFlight().empty())
      failInFlight(*this, mbarrier.writesInFlight().front().site);
}

Block &Thread::peer(uint32_t rank) {
  std::deque<Block> &blocks = block->cluster.blocks;
  if (rank >= blocks.size())
    fail("out of bounds: no block has rank ", rank, " in a cluster of ",
         blocks.size());
  if (blocks[rank].liveWarps == 0)
    fail("touches the shared memory of block ", blocks[rank].id,
         ", which has exited; keep it alive with a cluster barrier");
  return blocks[rank];
}

uint32_t Thread::localOffset(SharedAddress address) {
  if (address.rank != block->rank)
    fail("out of bounds: the address is not in this block's shared memory");
  return address.offset;
}

std::string Thread::describe() const {
  return concat(site->location, ": '", site->op, "' in block ", block->id,
                ", thread ", id);
}

void Thread::setError(const std::string &message) {
  block->cluster.error = makeError(ErrorKind::Fault, describe(), ": ", message);
}

void emulator::executeSite(Thread *thread, uint32_t index) {
  thread->site = &thread->launch().kernel.sites[index];
  const Instruction &instruction = thread->site->instruction;
  switch (instruction.scope) {
  case Scope::Thread:
    return instruction.execute(*thread);
  case Scope::Warp:
    return thread->warp->rendezvous.meet(*thread);
  case Scope::Warpgroup:
    return thread->warpgroup->rendezvous.meet(*thread);
  }
}

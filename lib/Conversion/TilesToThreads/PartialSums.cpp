//===- PartialSums.cpp - Adding the parts of a split K --------------------===//
//
// Accumulators travel as they lie in registers, 16 bytes from each lane at a
// time, so every access is coalesced and no warp needs another of its block.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kChunkBytes = kMaxAccessBits / 8;
/// From a lane's chunk to its next one.
static constexpr int kChunkStride = kChunkBytes * kWarpSize;

/// A thread's accumulators as vectors of 16 bytes, the last padded with zeros.
static Values toChunks(Lowering &e, TypedValue<TileType> tile) {
  Type element = tile.getType().getElementType();
  size_t length = kMaxAccessBits / element.getIntOrFloatBitWidth();
  Values accumulators = e.unpack(e.registers(tile));
  accumulators.resize(llvm::alignTo(accumulators.size(), length),
                      e.zero(element));
  Values chunks;
  for (size_t i = 0; i < accumulators.size(); i += length)
    chunks.push_back(e.pack(ValueRange(accumulators).slice(i, length)));
  return chunks;
}

static Values fromChunks(Lowering &e, TileType type, ValueRange chunks) {
  Values accumulators = e.unpack(chunks);
  accumulators.truncate(type.getTiling().accumulatorsPerThread());
  return e.packAs(type, accumulators);
}

/// Counts this warp in, and says whether it was the last. The counter wraps to
/// zero, ready for the next launch.
static Val arrivesLast(Lowering &e, Value counter, Val parts) {
  auto fence = [&] {
    LLVM::FenceOp::create(e, LLVM::AtomicOrdering::acq_rel, "device");
  };
  Val last = (parts - 1).i32();
  e.syncWarp();
  Values before = e.valuesIf(
      equal(e.lane(), 0),
      [&]() -> Values {
        fence();
        Value count = LLVM::AtomicRMWOp::create(
            e, LLVM::AtomicBinOp::uinc_wrap, counter, last,
            LLVM::AtomicOrdering::monotonic, "device");
        fence();
        return {count};
      },
      last);
  e.syncWarp();
  return equal(e.fromFirstLane(before.front()), last);
}

static void lowerSumInWorkspace(Lowering &e, SumInWorkspaceOp op) {
  TileType type = op.getPartial().getType();
  WarpTiling tiling = type.getTiling();
  Val parts = e[op.getParts()];
  Values own = toChunks(e, op.getPartial());

  auto chunkAt = [&](Val part, size_t chunk) {
    Val slot = (e[op.getFirst()] + part).i64() * tiling.partialBytes();
    Val inSlot =
        e.warp() * tiling.partialBytesPerWarp() + e.lane() * kChunkBytes;
    return e.offset(
        e.offset(e.param({ParamKind::Partials}), slot + inSlot.i64()),
        chunk * kChunkStride);
  };
  auto addAll = [&] {
    int batch =
        std::max<int>(kPartialLoadsInFlight / static_cast<int>(own.size()), 1);
    Values zeros(own.size(), e.zero(own.front().getType()));
    return e.forLoop(
        0, parts, batch, zeros, [&](Val first, ValueRange carried) {
          Values loaded, accumulators = carried;
          for (int i = 0; i < batch; ++i)
            for (size_t chunk = 0; chunk < accumulators.size(); ++chunk)
              loaded.push_back(LdGlobalOp::create(
                  e, e.wordsType(4), chunkAt(first + i, chunk),
                  i == 0 ? e.boolean(true) : first + i < parts,
                  /*coherent=*/true));
          for (auto [i, words] : llvm::enumerate(loaded)) {
            Value &sum = accumulators[i % accumulators.size()];
            sum = e(sum) + e(words).as(sum.getType());
          }
          return accumulators;
        });
  };

  Values finishes = e.valuesIf(
      parts > 1,
      [&]() -> Values {
        for (auto [chunk, accumulators] : llvm::enumerate(own))
          StGlobalOp::create(e, e(accumulators).as(e.wordsType(4)),
                             chunkAt(e[op.getPart()], chunk), e.boolean(true));
        Val counter = e[op.getTile()] * tiling.warps.size() + e.warp();
        return {arrivesLast(
            e, e.offset(e.param({ParamKind::Counters}), counter * 4), parts)};
      },
      e.boolean(true));
  Values total = e.valuesIf((parts > 1) & finishes.front(), addAll, own);
  e.yield(fromChunks(e, type, total));
  e.yield(finishes);
}

static Val splitCount(Lowering &e) {
  return e(e.param({ParamKind::SplitCount})).index();
}

static void lowerSplitCount(Lowering &e, SplitCountOp) {
  e.yield(splitCount(e));
  e.yield(e.param({ParamKind::SplitReciprocal}));
}

static void lowerSumInCluster(Lowering &e, SumInClusterOp op) {
  TileType type = op.getPartial().getType();
  int warpBytes = type.getTiling().partialBytesPerWarp();
  Val parts = splitCount(e);
  Values own = toChunks(e, op.getPartial());

  Val slot =
      divideWithReciprocal(e.warp(), e.param({ParamKind::SplitReciprocal}));
  Val rank = e.rankInCluster(), owner = e.warp() - slot * parts;
  Val barrier = e.barrier(Barrier::Inbox, slot);
  Val inbox =
      e.offset(e.shared(op.getOffset().value_or(0)),
               slot * ((parts - 1) * warpBytes) + e.lane() * kChunkBytes);
  Val finishes = equal(rank, owner);

  NVVM::ClusterWaitOp::create(e, UnitAttr());
  e.ifThen(finishes ^ 1, [&] {
    Val sender = select(rank > owner, rank - 1, rank);
    Val dest = e.inBlock(e.offset(inbox, sender * warpBytes), owner);
    Val signal = e.inBlock(barrier, owner);
    for (auto [chunk, accumulators] : llvm::enumerate(own))
      StAsyncOp::create(e, e(accumulators).as(e.wordsType(4)),
                        e.offset(dest, chunk * kChunkStride), signal);
  });
  auto addOthers = [&] {
    MbarrierWaitOp::create(e, barrier, e.i32(0));
    return e.rolledLoop(
        0, parts - 1, 1, own, [&](Val sender, ValueRange carried) {
          Val source = e.offset(inbox, sender * warpBytes);
          Values accumulators = carried;
          for (auto [chunk, sum] : llvm::enumerate(accumulators))
            sum = e(sum) + e.loadShared(sum.getType(),
                                        e.offset(source, chunk * kChunkStride));
          return accumulators;
        });
  };
  e.yield(fromChunks(e, type, e.valuesIf(finishes, addOthers, own)));
  e.yield(finishes);
}

void gemm::addPartialSumLowerings(Lowerings &lowerings) {
  lowerings.add(lowerSumInWorkspace, lowerSplitCount, lowerSumInCluster);
}

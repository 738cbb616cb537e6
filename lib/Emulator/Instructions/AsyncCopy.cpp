//===- AsyncCopy.cpp - cp.async, st.async and TMA -------------------------===//

#include "Instructions/Instructions.h"

namespace tilegemm::emulator {

using Proxy = SharedMemory::Proxy;

void copyAsync(Thread &thread, SharedAddress to, const std::byte *from,
               uint32_t bytes, uint32_t sourceBytes) {
  if (sourceBytes > bytes)
    thread.fail("the source size ", sourceBytes, " is over the copy's ", bytes);
  AsyncCopy copy{thread.localOffset(to), bytes, {}};
  if (sourceBytes) {
    thread.launch().global.checkRead(thread, from, sourceBytes,
                                     /*coherent=*/false);
    checkGlobalAlignment(thread, from, bytes);
    std::memcpy(copy.bits.data(), from, sourceBytes);
  }
  thread.block->shared.beginWrite(thread, copy.offset, bytes, bytes);
  thread.warp->accesses.record(thread.siteIndex(), thread.lane(), copy.offset,
                               bytes);
  thread.copies.add(copy);
}

void trackCopies(Thread &thread, SharedAddress mbarrier) {
  Mbarrier &barrier =
      thread.block->mbarrierAt(thread, thread.localOffset(mbarrier));
  thread.copies.commit();
  thread.copies.wait(0, [&](const AsyncCopy &copy) {
    barrier.trackUnannounced(
        {thread.site,
         copy.offset,
         {copy.bits.begin(), copy.bits.begin() + copy.bytes},
         Proxy::Generic});
  });
}

void commitCopies(Thread &thread) { thread.copies.commit(); }

void waitForCopies(Thread &thread, uint32_t pending) {
  thread.copies.wait(pending, [&](const AsyncCopy &copy) {
    thread.block->shared.endWrite(
        copy.offset, std::span(copy.bits).first(copy.bytes), Proxy::Generic);
  });
}

/// Starts a write to the block with `rank`, to complete on an mbarrier there.
static void send(Thread &thread, uint32_t rank, uint32_t mbarrier,
                 Mbarrier::Write write, uint32_t alignment) {
  Block &block = thread.peer(rank);
  block.shared.beginWrite(thread, write.offset, write.bytes.size(), alignment);
  block.mbarrierAt(thread, mbarrier).track(std::move(write));
}

static void checkSameBlock(Thread &thread, SharedAddress to,
                           SharedAddress mbarrier) {
  if (to.rank != mbarrier.rank)
    thread.fail("the mbarrier must be in the same block as the destination");
}

void storeAsync(Thread &thread, SharedAddress to, SharedAddress mbarrier,
                Bits bits) {
  checkSameBlock(thread, to, mbarrier);
  send(thread, to.rank, mbarrier.offset,
       {thread.site, to.offset, {bits.begin(), bits.end()}, Proxy::Generic},
       kChunkBytes);
}

namespace {
/// The part of a tensor that one TMA instruction moves. In shared memory its
/// rows follow each other, and then the addresses are swizzled.
class Box {
public:
  static constexpr uint32_t kAlignment = 128;

  Box(Thread &thread, const TensorMapDesc &map, int32_t inner, int32_t outer,
      int32_t layer, int32_t lap)
      : map(map), elementBytes(bitsOf(map.type) / 8),
        rowBytes(map.box[0] * elementBytes), inner(inner), outer(outer),
        layer(layer), lap(lap) {
    if (map.empty())
      thread.fail("uses the tensor map of an empty matrix");
    thread.launch().global.checkPrefetch(thread,
                                         static_cast<std::byte *>(map.address));
    if (std::ranges::min(map.box) < 1 || std::ranges::max(map.box) > 256 ||
        rowBytes == 0 || rowBytes % kChunkBytes)
      thread.fail("a box of ", map.box[0], " by ", map.box[1],
                  " is illegal; "
                  "extents go from 1 to 256, and rows by 16 bytes");
    if (map.swizzleBytes && map.swizzleBytes != rowBytes)
      thread.fail("the box's rows have ", rowBytes,
                  " bytes, but its swizzle "
                  "is ",
                  map.swizzleBytes, " wide; make them equal");
    if (this->inner * elementBytes % kChunkBytes)
      thread.fail("misaligned: the inner coordinate ", inner,
                  " is not at a multiple of 16 bytes");
  }

  uint32_t bytes() const { return rowBytes * map.box[1]; }

  /// Calls `visit(start, address, bytes)` for the part of each row that is in
  /// the tensor, where `start` counts from the box's first byte.
  template <typename Visit>
  void forEachRow(Visit visit) const {
    int64_t first = std::max<int64_t>(inner, 0);
    int64_t last = std::min(inner + map.box[0], map.extents[0]);
    int64_t endRow = std::min(outer + map.box[1], map.extents[1]);
    auto isOutside = [](int64_t index, int64_t extent) {
      return index < 0 || index >= std::max<int64_t>(extent, 1);
    };
    if (first >= last || isOutside(layer, map.layers) ||
        isOutside(lap, map.laps))
      return;
    // Addresses wrap.
    uint64_t start = uint64_t(lap) * map.lapStrideBytes +
                     uint64_t(layer) * map.layerStrideBytes;
    for (int64_t row = std::max<int64_t>(outer, 0); row < endRow; ++row)
      visit((row - outer) * rowBytes + (first - inner) * elementBytes,
            static_cast<std::byte *>(map.address) +
                static_cast<int64_t>(start + uint64_t(row) * map.strideBytes) +
                first * elementBytes,
            (last - first) * elementBytes);
  }

private:
  const TensorMapDesc &map;
  int elementBytes, rowBytes;
  int64_t inner, outer, layer, lap;
};
} // namespace

static void roundToTf32(std::span<std::byte> floats) {
  for (size_t i = 0; i < floats.size(); i += sizeof(uint32_t)) {
    uint32_t bits;
    std::memcpy(&bits, &floats[i], sizeof(bits));
    bits = nearestEvenTf32(bits);
    std::memcpy(&floats[i], &bits, sizeof(bits));
  }
}

/// What a TMA load will write at `offset`.
static Mbarrier::Write fetchBox(Thread &thread, uint32_t offset,
                                const TensorMapDesc &map, int32_t inner,
                                int32_t outer, int32_t layer, int32_t lap) {
  Box box(thread, map, inner, outer, layer, lap);
  thread.block->shared.checkAccess(thread, offset, box.bytes(),
                                   Box::kAlignment);
  std::vector<std::byte> rows(box.bytes());
  box.forEachRow([&](int64_t start, const std::byte *address, int64_t bytes) {
    thread.launch().global.checkRead(thread, address, bytes, /*coherent=*/true);
    std::memcpy(&rows[start], address, bytes);
  });
  if (map.roundToTf32)
    roundToTf32(rows);

  std::vector<std::byte> swizzled(rows.size());
  for (uint32_t i = 0; i < rows.size(); i += kChunkBytes)
    std::memcpy(&swizzled[swizzle(offset + i, map.swizzleBytes) - offset],
                &rows[i], kChunkBytes);
  return {thread.site, offset, std::move(swizzled), Proxy::Async};
}

void loadTensor(Thread &thread, SharedAddress to, const TensorMapDesc *map,
                int32_t inner, int32_t outer, int32_t layer, int32_t lap,
                SharedAddress mbarrier) {
  checkSameBlock(thread, to, mbarrier);
  send(thread, to.rank, mbarrier.offset,
       fetchBox(thread, to.offset, *map, inner, outer, layer, lap),
       Box::kAlignment);
}

void multicastTensor(Thread &thread, SharedAddress to, const TensorMapDesc *map,
                     int32_t inner, int32_t outer, int32_t layer, int32_t lap,
                     SharedAddress mbarrier, uint16_t ranks) {
  Mbarrier::Write write =
      fetchBox(thread, to.offset, *map, inner, outer, layer, lap);
  for (uint32_t rank = 0; ranks >> rank; ++rank)
    if (ranks >> rank & 1)
      send(thread, rank, mbarrier.offset, write, Box::kAlignment);
}

void storeTensor(Thread &thread, SharedAddress from, const TensorMapDesc *map,
                 int32_t inner, int32_t outer, int32_t layer, int32_t lap) {
  if (inner < 0 || outer < 0 || layer < 0)
    thread.fail("out of bounds: a TMA store cannot start at (", inner, ", ",
                outer, ")");
  Box box(thread, *map, inner, outer, layer, lap);
  uint32_t offset = thread.localOffset(from);
  thread.block->shared.checkAccess(thread, offset, box.bytes(),
                                   Box::kAlignment);

  AsyncRead read{thread.site, {}};
  std::vector<std::byte> rows(box.bytes());
  for (uint32_t i = 0; i < rows.size(); i += kChunkBytes)
    std::memcpy(&rows[i],
                read.add(thread, swizzle(offset + i, map->swizzleBytes)),
                kChunkBytes);
  thread.bulkReads.add(std::move(read));

  box.forEachRow([&](int64_t start, std::byte *address, int64_t bytes) {
    thread.launch().global.checkWrite(thread, address, bytes);
    thread.bulkWrites.add({address, {&rows[start], &rows[start] + bytes}});
  });
}

void commitBulkCopies(Thread &thread) {
  thread.bulkReads.commit();
  thread.bulkWrites.commit();
}

void waitForBulkCopies(Thread &thread, uint32_t pending, bool readsOnly) {
  thread.bulkReads.wait(
      pending, [&](const AsyncRead &read) { read.end(thread.block->shared); });
  if (!readsOnly)
    thread.bulkWrites.wait(pending,
                           [](const AsyncGlobalWrite &write) { write.land(); });
}

void fenceAsyncProxy(Thread &thread) { thread.block->shared.fenceAsyncProxy(); }

} // namespace tilegemm::emulator

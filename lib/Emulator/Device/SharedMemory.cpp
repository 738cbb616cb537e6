//===- SharedMemory.cpp - One block's shared memory -----------------------===//

#include "Device/SharedMemory.h"

#include "Device/Device.h"

using namespace tilegemm;
using namespace tilegemm::emulator;

/// An offset as the kernel sees it: from the start of its own memory.
static int64_t byteOf(uint32_t offset) {
  return int64_t{offset} - SharedAddress::kFirstOffset;
}

SharedMemory::SharedMemory(uint32_t bytes)
    : data(SharedAddress::kFirstOffset + bytes, kPoison),
      chunks(ceilDiv(data.size(), kChunkBytes)) {}

void SharedMemory::checkAccess(Thread &thread, uint32_t offset, uint32_t bytes,
                               uint32_t alignment) const {
  if (byteOf(offset) < 0 || uint64_t{offset} + bytes > data.size())
    thread.fail("out of bounds: ", bytes, " bytes at byte ", byteOf(offset),
                " of shared memory, which has ", byteOf(data.size()), " bytes");
  if (offset & (alignment - 1))
    thread.fail("misaligned: byte ", byteOf(offset),
                " of shared memory is not a multiple of ", alignment);
}

std::span<SharedMemory::Chunk> SharedMemory::chunksOf(uint32_t offset,
                                                      uint32_t bytes) {
  return {chunks.data() + offset / kChunkBytes,
          chunks.data() + ceilDiv(offset + bytes, kChunkBytes)};
}

void SharedMemory::checkNoReaders(Thread &thread, uint32_t offset,
                                  uint32_t bytes) {
  for (const Chunk &chunk : chunksOf(offset, bytes))
    if (chunk.readers)
      thread.fail("race: overwrites byte ",
                  byteOf((&chunk - chunks.data()) * kChunkBytes),
                  " of shared memory, which a wgmma, a tcgen05.mma or a TMA "
                  "store may still "
                  "be reading; wait for that first");
}

void SharedMemory::load(Thread &thread, uint32_t offset, void *to,
                        uint32_t bytes) const {
  checkAccess(thread, offset, bytes, bytes);
  std::memcpy(to, &data[offset], bytes);
}

void SharedMemory::store(Thread &thread, uint32_t offset, const void *from,
                         uint32_t bytes) {
  checkAccess(thread, offset, bytes, bytes);
  checkNoReaders(thread, offset, bytes);
  chunks[offset / kChunkBytes].storedAt = fences;
  std::memcpy(&data[offset], from, bytes);
}

void SharedMemory::beginWrite(Thread &thread, uint32_t offset, uint32_t bytes,
                              uint32_t alignment) {
  checkAccess(thread, offset, bytes, alignment);
  checkNoReaders(thread, offset, bytes);
  for (Chunk &chunk : chunksOf(offset, bytes))
    ++chunk.writers;
  std::fill_n(&data[offset], bytes, kPoison);
}

void SharedMemory::endWrite(uint32_t offset, std::span<const std::byte> bytes,
                            Proxy proxy) {
  for (Chunk &chunk : chunksOf(offset, bytes.size())) {
    --chunk.writers;
    chunk.storedAt = proxy == Proxy::Generic ? fences : 0;
  }
  std::ranges::copy(bytes, &data[offset]);
}

const std::byte *SharedMemory::beginRead(Thread &thread, uint32_t offset) {
  checkAccess(thread, offset, kChunkBytes, kChunkBytes);
  Chunk &chunk = chunks[offset / kChunkBytes];
  if (chunk.writers)
    thread.fail("race: reads byte ", byteOf(offset),
                " of shared memory, which a copy may still be writing; wait "
                "for the copy first");
  if (chunk.storedAt == fences)
    thread.fail("race: reads byte ", byteOf(offset),
                " of shared memory with no fence.proxy.async since an "
                "ordinary store to it");
  ++chunk.readers;
  return &data[offset];
}

void SharedMemory::endRead(uint32_t offset) {
  --chunks[offset / kChunkBytes].readers;
}

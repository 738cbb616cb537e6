//===- SharedOperand.h - What wgmma and tcgen05 read ------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_INSTRUCTIONS_SHAREDOPERAND_H
#define TILEGEMM_LIB_EMULATOR_INSTRUCTIONS_SHAREDOPERAND_H

#include "Device/Device.h"
#include "Instructions/Arithmetic.h"

namespace tilegemm::emulator {

/// Where a matrix lies in shared memory. It is made of core matrices: eight
/// lines of one chunk each, or of the swizzle's width.
struct Descriptor {
  Descriptor(Thread &thread, uint64_t bits)
      : start(field(bits, 0)), leading(field(bits, 16)),
        stride(field(bits, 32)),
        swizzleBytes(bits >> 62 ? 256 >> (bits >> 62) : 0) {
    if (bits >> 49 & 7)
      thread.fail("the emulator takes only descriptors with a base offset of "
                  "0; align the tile to eight times its swizzle");
  }

  /// The chunk that is `byte` along K in row (or column) `mn`.
  uint32_t kMajorOffset(uint32_t mn, uint32_t byte) const {
    if (!swizzleBytes)
      return start + mn / 8 * stride + mn % 8 * kChunkBytes +
             byte / kChunkBytes * leading;
    return swizzle(start + mn / 8 * stride + mn % 8 * swizzleBytes + byte,
                   swizzleBytes);
  }

  /// The chunk that is `byte` along M (or N) at depth `k`.
  uint32_t mnMajorOffset(uint32_t k, uint32_t byte) const {
    if (!swizzleBytes)
      return start + k / 8 * leading + k % 8 * kChunkBytes +
             byte / kChunkBytes * stride;
    return swizzle(start + k / 8 * stride + k % 8 * swizzleBytes +
                       byte / swizzleBytes * leading + byte % swizzleBytes,
                   swizzleBytes);
  }

  static uint32_t field(uint64_t bits, int first) {
    return (bits >> first & 0x3fff) * kChunkBytes;
  }

  uint32_t start, leading, stride, swizzleBytes;
};

/// Its fields are those of a wgmma's, if its swizzle is one of theirs.
inline Descriptor tcgen05Descriptor(Thread &thread, uint64_t bits) {
  if ((bits >> 46 & 7) != 1)
    thread.fail("bits 46 to 48 of a matrix descriptor must hold 1");
  if (bits >> 52 & 0x3ff)
    thread.fail("bits 52 to 61 of a matrix descriptor are emulated only as 0");
  return {thread, bits};
}

/// An operand as floats. Element (mn, k) is at `mn * mnStep + k * kStep`.
struct Operand {
  ElementType type;
  bool mnMajor;
  int mn, k, mnStep, kStep;

  void load(Thread &thread, Descriptor descriptor, AsyncRead &read,
            float *values) const {
    int perChunk = kChunkBytes * 8 / bitsOf(type);
    int lines = mnMajor ? k : mn, length = mnMajor ? mn : k;
    int lineStep = mnMajor ? kStep : mnStep, step = mnMajor ? mnStep : kStep;
    for (int line = 0; line < lines; ++line) {
      for (int first = 0; first < length; first += perChunk) {
        uint32_t byte = first / perChunk * kChunkBytes;
        uint32_t offset = mnMajor ? descriptor.mnMajorOffset(line, byte)
                                  : descriptor.kMajorOffset(line, byte);
        float chunk[2 * kChunkBytes];
        decode(type, read.add(thread, offset), perChunk, chunk);
        for (int i = 0; i < perChunk; ++i)
          values[line * lineStep + (first + i) * step] = chunk[i];
      }
    }
  }
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_INSTRUCTIONS_SHAREDOPERAND_H

//===- Instructions.h - The GPU's instructions, on the host -----*- C++ -*-===//
//
// One function for each instruction, written from the PTX ISA and not from the
// compiler's tables, so that the two check each other. A function that serves a
// whole warp or warpgroup gets the operands of one thread, and finds the
// others' in their Registers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_EMULATOR_INSTRUCTIONS_INSTRUCTIONS_H
#define TILEGEMM_LIB_EMULATOR_INSTRUCTIONS_INSTRUCTIONS_H

#include "Device/TensorMemory.h"

namespace tilegemm::emulator {

/// Makes an instruction of a function whose parameters after the thread are its
/// operands, and whose value, if it has one, is its result.
template <auto Function>
constexpr Instruction instruction(Scope scope) {
  auto execute = [](Thread &thread) {
    [&]<typename Value, typename... Operands>(
        Value (*)(Thread &, Operands...)) {
      [&]<size_t... Index>(std::index_sequence<Index...>) {
        if constexpr (std::is_void_v<Value>)
          Function(thread, thread.operand<Operands>(Index)...);
        else
          thread.setResult(
              Function(thread, thread.operand<Operands>(Index)...));
      }(std::index_sequence_for<Operands...>());
    }(Function);
  };
  return {scope, execute};
}

/// Fails unless all the `size` threads that an `.aligned` op needs are there.
void requireAllThreads(Thread &thread, const Rendezvous &rendezvous, int size);

//===----------------------------------------------------------------------===//
// Control.cpp
//===----------------------------------------------------------------------===//

uint32_t readThreadId(Thread &thread);
uint32_t readBlockId(Thread &thread);
uint32_t readGridSize(Thread &thread);
uint32_t readClusterRank(Thread &thread);

/// For hints, and for fences that threads which take turns do not need.
void doNothing(Thread &thread);
void waitForEarlierKernel(Thread &thread);
/// An iteration of a while loop, which may be waiting for another thread.
void spin(Thread &thread);

/// Warp. With no `threads`, it is for all the warps that have not exited.
void syncBlock(Thread &thread, uint32_t id, uint32_t threads);
/// Warp.
void syncWarp(Thread &thread, uint32_t mask);
/// Warp.
void elect(Thread &thread, uint32_t mask);
enum class ShuffleMode : uint32_t { Up, Down, Butterfly, Index };
/// Warp; then each lane's value, source lane, and clamp.
void shuffle(Thread &thread, ShuffleMode mode, uint32_t mask);

void arriveAtCluster(Thread &thread);
void waitForCluster(Thread &thread);

void initMbarrier(Thread &thread, SharedAddress address, uint32_t arrivals);
void arriveAtMbarrier(Thread &thread, SharedAddress address, uint32_t count,
                      uint32_t expectedBytes);
void waitForMbarrier(Thread &thread, SharedAddress address, uint32_t parity);

//===----------------------------------------------------------------------===//
// Memory.cpp
//===----------------------------------------------------------------------===//

Bits loadGlobal(Thread &thread, const std::byte *address, uint32_t bytes,
                bool mask, bool coherent);
void storeGlobal(Thread &thread, std::byte *address, uint32_t bytes, bool mask,
                 Bits bits);
void prefetch(Thread &thread, const std::byte *address);
uint32_t incrementAtomically(Thread &thread, std::byte *address,
                             uint32_t limit);

/// As wide as a host pointer, like the next.
uint64_t addressOfShared(Thread &thread);
uint64_t mapToBlock(Thread &thread, SharedAddress address, uint32_t rank);

Bits loadShared(Thread &thread, SharedAddress address, uint32_t bytes);
void storeShared(Thread &thread, SharedAddress address, uint32_t bytes,
                 Bits bits);
/// Warp; then each lane's address.
void loadMatrices(Thread &thread, uint32_t count, bool transpose);
/// Warp; then each lane's address and its `count` registers.
void storeMatrices(Thread &thread, uint32_t count, bool transpose);

//===----------------------------------------------------------------------===//
// AsyncCopy.cpp
//===----------------------------------------------------------------------===//

void copyAsync(Thread &thread, SharedAddress to, const std::byte *from,
               uint32_t bytes, uint32_t sourceBytes);
/// The mbarrier's phase also waits for the thread's copies so far.
void trackCopies(Thread &thread, SharedAddress mbarrier);
void commitCopies(Thread &thread);
void waitForCopies(Thread &thread, uint32_t pending);

void storeAsync(Thread &thread, SharedAddress to, SharedAddress mbarrier,
                Bits bits);

void loadTensor(Thread &thread, SharedAddress to, const TensorMapDesc *map,
                int32_t inner, int32_t outer, int32_t layer, int32_t lap,
                SharedAddress mbarrier);
void multicastTensor(Thread &thread, SharedAddress to, const TensorMapDesc *map,
                     int32_t inner, int32_t outer, int32_t layer, int32_t lap,
                     SharedAddress mbarrier, uint16_t ranks);
void storeTensor(Thread &thread, SharedAddress from, const TensorMapDesc *map,
                 int32_t inner, int32_t outer, int32_t layer, int32_t lap);
void commitBulkCopies(Thread &thread);
void waitForBulkCopies(Thread &thread, uint32_t pending, bool readsOnly);
void fenceAsyncProxy(Thread &thread);

//===----------------------------------------------------------------------===//
// Mma.cpp and Wgmma.cpp
//===----------------------------------------------------------------------===//

/// The qualifiers of a multiplication, which fit one 64-bit operand.
struct MmaForm {
  uint16_t n;
  uint8_t m, k;
  ElementType a, b, accumulator;
  bool transposeA : 1 = false, transposeB : 1 = false,
                    hasAccumulator : 1 = true;
  bool hasAInRegisters : 1 = false;
  uint8_t unused : 4 = 0;
};

/// Each bit is that of `table` whose index has the bits of a, b and c.
uint32_t lookUpBits(Thread &thread, uint32_t a, uint32_t b, uint32_t c,
                    uint32_t table);
/// Each 4 bits of `selector` pick one of the eight bytes, or its sign.
uint32_t permuteBytes(Thread &thread, uint32_t low, uint32_t high,
                      uint32_t selector);
uint32_t convertToTf32(Thread &thread, uint32_t bits);
/// Rounds to the nearest tf32, and ties to the even one, as TMA does.
uint32_t nearestEvenTf32(uint32_t bits);
uint32_t convertToEvenTf32(Thread &thread, uint32_t bits);
/// To the nearest finite value, and ties to even.
uint16_t convertToFp8(Thread &thread, ElementType type, float high, float low);

/// Fails if it is a negative e4m3.
float decodeScale(Thread &thread, ElementType type, std::byte bits);

/// Warp; then each lane's A, B and C.
void mmaSync(Thread &thread, MmaForm form);
/// Warp; then each lane's A, B and C, its scales of A and of B, and their type.
void mmaSyncScaled(Thread &thread, MmaForm form);

/// Warpgroup, like the rest; then each thread's accumulators, if it has them.
void wgmma(Thread &thread, MmaForm form, uint64_t a, uint64_t b);
void fenceWgmma(Thread &thread);
void commitWgmmas(Thread &thread);
void waitForWgmmas(Thread &thread, uint32_t pending);
/// Then each thread's accumulators, which a wait is passing through.
void collectSums(Thread &thread, uint32_t bytes);

//===----------------------------------------------------------------------===//
// Tcgen05.cpp and Tcgen05Mma.cpp
//===----------------------------------------------------------------------===//

/// Fails if the target has none.
TensorMemory &tensorMemoryOf(Thread &thread);

/// Warp, like the next two. Each `group` is the count of a `cta_group`.
void allocateColumns(Thread &thread, SharedAddress to, uint32_t count,
                     uint32_t group);
void freeColumns(Thread &thread, TensorAddress address, uint32_t count,
                 uint32_t group);
void relinquishPermit(Thread &thread, uint32_t group);

enum class Tcgen05Kind : uint8_t { F16, Tf32, F8, I8, MxF8, MxF4, MxF4NvF4 };
/// The qualifiers of a tcgen05.mma, which fit one 32-bit operand.
struct Tcgen05Form {
  Tcgen05Kind kind;
  /// The codes that share a scale, or 0 if the instruction does not say.
  uint8_t block = 0;
  uint16_t group = 1;
};
/// Only the kinds with scales read the last two.
void tcgen05Mma(Thread &thread, Tcgen05Form form, TensorAddress sums,
                uint64_t a, uint64_t b, uint32_t instruction, bool adds,
                TensorAddress scalesOfA, TensorAddress scalesOfB);
/// A tcgen05.cp of the shape 32x128b, to all four quarters of the lanes.
void copyToColumns(Thread &thread, TensorAddress to, uint64_t from,
                   uint32_t group);
void commitTcgen05(Thread &thread, SharedAddress mbarrier, uint32_t group);
void multicastCommit(Thread &thread, SharedAddress mbarrier, uint32_t group,
                     uint16_t ranks);
void fenceTcgen05(Thread &thread, bool isBeforeSync);

/// Warp, like the rest. The shape is 16x256b if it has 16 `lanes`, and else
/// 32x32b.
void loadColumns(Thread &thread, TensorAddress address, uint32_t lanes,
                 uint32_t words);
/// Then each lane's words.
void storeColumns(Thread &thread, TensorAddress address, uint32_t lanes,
                  uint32_t words);
void waitForColumns(Thread &thread);
/// Then each lane's result of a load, which a wait is passing through.
void collectColumns(Thread &thread, uint32_t words);

//===----------------------------------------------------------------------===//
// Approximations.cpp
//===----------------------------------------------------------------------===//

enum class Approximation : uint8_t { Exp2, Log2, Reciprocal, Rsqrt };

/// Of an f32. If it `flushes`, subnormal arguments and results are zeros.
uint32_t approximate(Thread &thread, Approximation function, uint32_t flushes,
                     uint32_t bits);

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_INSTRUCTIONS_INSTRUCTIONS_H

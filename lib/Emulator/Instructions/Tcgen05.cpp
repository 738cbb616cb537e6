//===- Tcgen05.cpp - tcgen05, for one block and 128 rows ------------------===//
//
// A multiply is worked out as it is issued, and TensorMemory makes sure that no
// later moment would give another result. A load gives the threads poison,
// marked with its number, until its wait hands them the words.
//
//===----------------------------------------------------------------------===//

#include "Instructions/Instructions.h"
#include "Instructions/SharedOperand.h"

#include <bit>

namespace tilegemm::emulator {

static constexpr int kM = 128, kMaxN = 256, kBytesOfK = 32;
/// With a number in its low half, the first word of a load in flight. It is a
/// NaN.
static constexpr uint32_t kLoadMark = 0x7fed0000;

static TensorMemory &memoryOf(Thread &thread) {
  if (const Arch &arch = *thread.launch().manifest.arch; !arch.hasTensorMemory)
    thread.fail(arch.name, " has no tensor memory");
  Block &block = *thread.block;
  if (!block.tensorMemory)
    block.tensorMemory = std::make_unique<TensorMemory>(block.threads.size());
  return *block.tensorMemory;
}

/// For an instruction of a whole warp, whose first `uniform` operands must
/// agree.
static TensorMemory &memoryOfWarp(Thread &thread, int uniform = 0) {
  requireAllThreads(thread, thread.warp->rendezvous, kWarpSize);
  for (Thread &lane : thread.warp->threads)
    for (int i = 0; i < uniform; ++i)
      if (lane.operand<uint32_t>(i) != thread.operand<uint32_t>(i))
        thread.fail("divergence: its operands differ from thread ", lane.id,
                    "'s");
  return memoryOf(thread);
}

void allocateColumns(Thread &thread, SharedAddress to, uint32_t count) {
  TensorAddress address = memoryOfWarp(thread, 2).allocate(thread, count);
  thread.block->shared.store(thread, thread.localOffset(to), &address,
                             sizeof(address));
}

void freeColumns(Thread &thread, TensorAddress address, uint32_t count) {
  memoryOfWarp(thread, 2).deallocate(thread, address, count);
}

void relinquishPermit(Thread &thread) {
  memoryOfWarp(thread).relinquishPermit();
}

static ElementType inputType(Thread &thread, Tcgen05Kind kind,
                             uint32_t format) {
  using enum ElementType;
  if (kind == Tcgen05Kind::I8 &&
      !thread.launch().manifest.arch->hasIntegerTcgen05)
    thread.fail(thread.launch().manifest.arch->name,
                " has no tcgen05.mma of the kind i8");
  if (kind == Tcgen05Kind::Tf32 ? format != 2 : format > 1)
    thread.fail("its descriptor's input format ", format,
                " is not emulated for its kind");
  constexpr ElementType kTypes[][3] = {
      {F16, BF16}, {TF32, TF32, TF32}, {E4M3, E5M2}, {U8, S8}};
  return kTypes[static_cast<int>(kind)][format];
}

/// Its fields are those of a wgmma's, if its swizzle is one of theirs.
static Descriptor matrixDescriptor(Thread &thread, uint64_t bits) {
  if ((bits >> 46 & 7) != 1)
    thread.fail("bits 46 to 48 of a matrix descriptor must hold 1");
  if (bits >> 52 & 0x3ff)
    thread.fail("bits 52 to 61 of a matrix descriptor are emulated only as 0");
  return {thread, bits};
}

void tcgen05Mma(Thread &thread, Tcgen05Kind kind, TensorAddress sums,
                uint64_t a, uint64_t b, uint32_t instruction, bool adds) {
  TensorMemory &memory = memoryOf(thread);
  auto field = [&](int first, int bits) -> int {
    return instruction >> first & ((1 << bits) - 1);
  };
  ElementType typeA = inputType(thread, kind, field(7, 3)),
              typeB = inputType(thread, kind, field(10, 3));
  bool sumsIntegers = kind == Tcgen05Kind::I8, transposesA = field(15, 1),
       transposesB = field(16, 1);
  int n = 8 * field(17, 6), k = kBytesOfK * 8 / bitsOf(typeA);
  if (n < 8 || n > kMaxN || (sumsIntegers && n > 32 && n % 16))
    thread.fail("its descriptor's N of ", n, " is illegal");
  if (kind == Tcgen05Kind::F16 && typeA != typeB)
    thread.fail("its descriptor mixes f16 and bf16");
  if (16 * field(24, 5) != kM || field(4, 2) != 1 + sumsIntegers ||
      field(0, 4) || field(6, 1) || field(13, 2) || field(23, 1) ||
      field(29, 3) ||
      ((transposesA || transposesB) && kind != Tcgen05Kind::F16))
    thread.fail("the emulator takes only plain, dense descriptors with an M of "
                "128 and sums of 32 bits, which transpose only inputs of 16");

  float lhs[kM * kBytesOfK], rhs[kBytesOfK * kMaxN];
  AsyncRead read{thread.site, {}};
  Operand{typeA, transposesA, kM, k, k, 1}.load(
      thread, matrixDescriptor(thread, a), read, lhs);
  Operand{typeB, transposesB, n, k, 1, n}.load(
      thread, matrixDescriptor(thread, b), read, rhs);
  memory.beginMultiply(thread, sums, n, std::move(read));

  constexpr int kRows = 16;
  for (int first = 0; first < kM; first += kRows) {
    float product[kRows * kMaxN];
    multiply(lhs + first * k, rhs, product, kRows, n, k);
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < n; ++column) {
        uint32_t &cell = memory.at(first + row, sums.column + column);
        uint32_t before = adds ? cell : 0;
        float term = product[row * n + column];
        cell =
            sumsIntegers
                ? before + static_cast<int>(term)
                : std::bit_cast<uint32_t>(std::bit_cast<float>(before) + term);
      }
    }
  }
}

void commitTcgen05(Thread &thread, SharedAddress mbarrier) {
  memoryOf(thread).commit(
      thread, thread.block->mbarrierAt(thread, thread.localOffset(mbarrier)));
}

void fenceTcgen05(Thread &thread, bool isBeforeSync) {
  if (isBeforeSync)
    memoryOf(thread).fenceBeforeSync(thread);
  else
    memoryOf(thread).fenceAfterSync(thread);
}

/// Calls `visit` with each thread of the warp, each index of its words, and
/// their cell.
static void forEachCell(Thread &thread, TensorAddress address, uint32_t lanes,
                        uint32_t words, auto visit) {
  TensorMemory &memory = memoryOfWarp(thread, 1);
  memory.beginAccess(thread, address, lanes, words * kWarpSize / lanes);
  for (Thread &own : thread.warp->threads) {
    for (uint32_t i = 0, t = own.lane(); i < words; ++i) {
      // In 16x256b, four threads share 8 columns of a lane, and of the lane 8
      // further.
      auto [lane, column] =
          lanes == kWarpSize
              ? std::pair(t, i)
              : std::pair(t / 4 + i / 2 % 2 * 8, i / 4 * 8 + t % 4 * 2 + i % 2);
      visit(own, i, memory.at(address.lane + lane, address.column + column));
    }
  }
}

void loadColumns(Thread &thread, TensorAddress address, uint32_t lanes,
                 uint32_t words) {
  TensorMemory &memory = memoryOf(thread);
  const auto &earlier = memory.loadedBy(thread);
  uint32_t handle = earlier.empty() ? kLoadMark : earlier.rbegin()->first + 1;
  forEachCell(thread, address, lanes, words,
              [&](Thread &own, uint32_t, uint32_t cell) {
                memory.loadedBy(own)[handle].push_back(cell);
              });
  for (Thread &own : thread.warp->threads) {
    std::fill_n(own.registers.result, words * sizeof(uint32_t), kPoison);
    own.setResult(handle);
  }
}

void storeColumns(Thread &thread, TensorAddress address, uint32_t lanes,
                  uint32_t words) {
  enum { kWords = 3 };
  forEachCell(thread, address, lanes, words,
              [&](Thread &own, uint32_t i, uint32_t &cell) {
                std::memcpy(&cell, own.operandBytes(kWords) + i * sizeof(cell),
                            sizeof(cell));
              });
}

void waitForColumns(Thread &thread) {
  memoryOfWarp(thread).waitForAccesses(thread);
}

void collectColumns(Thread &thread, uint32_t words) {
  enum { kLoaded = 1 };
  for (Thread &own : thread.warp->threads) {
    auto load =
        memoryOf(thread).loadedBy(own).extract(own.operand<uint32_t>(kLoaded));
    bool isLoad = load && load.mapped().size() == words;
    std::memcpy(own.registers.result,
                isLoad ? static_cast<void *>(load.mapped().data())
                       : own.operandBytes(kLoaded),
                words * sizeof(uint32_t));
  }
}

} // namespace tilegemm::emulator

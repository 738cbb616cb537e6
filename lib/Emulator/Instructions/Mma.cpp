//===- Mma.cpp - mma.sync -------------------------------------------------===//
//
// In every form, lane l is thread l % 4 of group l / 4. A group holds one row
// of A, or one column of B, in each register, and its threads hold neighbouring
// stretches of K. With 16 rows, A's odd registers hold the lower eight.
//
//===----------------------------------------------------------------------===//

#include "Instructions/Arithmetic.h"
#include "Instructions/Instructions.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace tilegemm::emulator {

uint32_t lookUpBits(Thread &thread, uint32_t a, uint32_t b, uint32_t c,
                    uint32_t table) {
  uint32_t result = 0;
  for (int index = 0; index < 8; ++index)
    if (table >> index & 1)
      result |=
          (index & 4 ? a : ~a) & (index & 2 ? b : ~b) & (index & 1 ? c : ~c);
  return result;
}

uint32_t permuteBytes(Thread &thread, uint32_t low, uint32_t high,
                      uint32_t selector) {
  uint64_t bytes = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (int place = 0; place < 4; ++place, selector >>= 4) {
    uint32_t byte = bytes >> (selector & 7) * 8 & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << place * 8;
  }
  return result;
}

uint32_t convertToTf32(Thread &thread, uint32_t bits) {
  bool isNan = (bits & 0x7fffffff) > 0x7f800000;
  return (isNan ? 0x7fffffff : bits + 0x1000) & ~0x1fffu;
}

uint32_t nearestEvenTf32(uint32_t bits) {
  bool isNan = (bits & 0x7fffffff) > 0x7f800000;
  return (isNan ? 0x7fffffff : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffu;
}

uint32_t convertToEvenTf32(Thread &thread, uint32_t bits) {
  return nearestEvenTf32(bits);
}

static int nearestFp8(ElementType type, float value) {
  if (std::isnan(value))
    return 0x7f;
  auto valueOf = [&](int code) {
    auto byte = static_cast<std::byte>(code);
    float decoded = 0;
    decode(type, &byte, 1, &decoded);
    return decoded;
  };
  auto roundsAbove = [&](int code) {
    float middle = (valueOf(code) + valueOf(code + 1)) / 2;
    return std::abs(value) > middle || (std::abs(value) == middle && code % 2);
  };
  auto codes = std::views::iota(0, type == ElementType::E4M3 ? 0x7e : 0x7b);
  auto code = std::ranges::partition_point(codes, roundsAbove) - codes.begin();
  return static_cast<int>(code) | (std::signbit(value) ? 0x80 : 0);
}

uint16_t convertToFp8(Thread &thread, ElementType type, float high, float low) {
  return nearestFp8(type, high) << 8 | nearestFp8(type, low);
}

enum {
  kOperandA = 1,
  kOperandB,
  kOperandC,
  kScalesOfA,
  kScalesOfB,
  kScaleType
};
static constexpr int kMaxM = 16, kN = 8, kMaxK = 64;

/// Collects the bits of an operand's `lines` rows or columns, each of which is
/// `lineRegisters` registers long and runs along K.
template <typename Register>
static void gather(Warp &warp, int operand, int lines, int lineRegisters,
                   Register *matrix) {
  for (int line = 0; line < lines; ++line) {
    for (int i = 0; i < lineRegisters; ++i) {
      Thread &lane = warp.threads[line % 8 * 4 + i % 4];
      int index = i / 4 * (lines / 8) + line / 8;
      std::memcpy(matrix++,
                  lane.operandBytes(operand) + index * sizeof(Register),
                  sizeof(Register));
    }
  }
}

/// A chain of fused multiply-adds, as the hardware's is.
static void mmaSyncF64(Warp &warp, MmaForm form) {
  double a[kMaxM * kMaxK], b[kN * kMaxK];
  gather(warp, kOperandA, form.m, form.k, a);
  gather(warp, kOperandB, kN, form.k, b);
  for (Thread &lane : warp.threads) {
    auto accumulators = lane.operand<std::array<double, 4>>(kOperandC);
    for (int i = 0; i < form.m / 4; ++i) {
      int row = lane.lane() / 4 + i / 2 * 8;
      int column = lane.lane() % 4 * 2 + i % 2;
      for (int k = 0; k < form.k; ++k)
        accumulators[i] = std::fma(a[row * form.k + k], b[column * form.k + k],
                                   accumulators[i]);
    }
    lane.setResult(accumulators);
  }
}

static void gatherFloats(Warp &warp, int operand, ElementType type, int lines,
                         int k, float *matrix) {
  uint32_t registers[kMaxM * kMaxK];
  gather(warp, operand, lines, k * bitsOf(type) / 32, registers);
  decode(type, reinterpret_cast<std::byte *>(registers), lines * k, matrix);
}

static void addToAccumulators(Warp &warp, MmaForm form, const float *product) {
  for (Thread &lane : warp.threads) {
    lane.setResult(lane.operand<Bits>(kOperandC));
    accumulate(form.accumulator, lane.registers.result, form.m / 4, product, kN,
               lane.lane());
  }
}

void mmaSync(Thread &thread, MmaForm form) {
  Warp &warp = *thread.warp;
  requireAllThreads(thread, warp.rendezvous, kWarpSize);
  if (form.a == ElementType::F64)
    return mmaSyncF64(warp, form);

  float a[kMaxM * kMaxK], columns[kN * kMaxK], b[kMaxK * kN];
  gatherFloats(warp, kOperandA, form.a, form.m, form.k, a);
  gatherFloats(warp, kOperandB, form.b, kN, form.k, columns);
  for (int k = 0; k < form.k; ++k)
    for (int n = 0; n < kN; ++n)
      b[k * kN + n] = columns[n * form.k + k];

  float product[kMaxM * kN];
  multiply(a, b, product, form.m, kN, form.k);
  addToAccumulators(warp, form, product);
}

float decodeScale(Thread &thread, ElementType type, std::byte bits) {
  float scale = 0;
  decode(type, &bits, 1, &scale);
  if (std::signbit(scale))
    thread.fail(
        "an e4m3 microscale is negative, but the instruction's ue4m3 has "
        "no sign; put the sign in the codes");
  return scale;
}

/// The first `count` bytes of a lane's register of scales, in the warp of
/// `thread`.
static std::array<float, 4> scalesIn(Thread &thread, int lane, int operand,
                                     int count) {
  std::array<float, 4> scales = {};
  for (int i = 0; i < count; ++i)
    scales[i] =
        decodeScale(thread, thread.operand<ElementType>(kScaleType),
                    thread.warp->threads[lane].operandBytes(operand)[i]);
  return scales;
}

/// With selectors of zero, a group's first thread has the scales of its column,
/// and of its upper row. Its second thread has those of its lower row.
void mmaSyncScaled(Thread &thread, MmaForm form) {
  Warp &warp = *thread.warp;
  requireAllThreads(thread, warp.rendezvous, kWarpSize);
  int block =
      thread.operand<ElementType>(kScaleType) == ElementType::E8M0 ? 32 : 16;
  int blocks = form.k / block;

  float a[kMaxM * kMaxK], b[kN * kMaxK], product[kMaxM * kN];
  gatherFloats(warp, kOperandA, form.a, form.m, form.k, a);
  gatherFloats(warp, kOperandB, form.b, kN, form.k, b);
  std::array<float, 4> ofColumns[kN];
  for (int n = 0; n < kN; ++n)
    ofColumns[n] = scalesIn(thread, 4 * n, kScalesOfB, blocks);
  for (int m = 0; m < form.m; ++m) {
    auto ofRow = scalesIn(thread, m % 8 * 4 + m / 8, kScalesOfA, blocks);
    for (int n = 0; n < kN; ++n) {
      double sum = 0;
      for (int i = 0; i < blocks; ++i) {
        const float *row = a + m * form.k + i * block;
        sum += std::transform_reduce(row, row + block,
                                     b + n * form.k + i * block, 0.0f) *
               double(ofRow[i]) * ofColumns[n][i];
      }
      product[m * kN + n] = static_cast<float>(sum);
    }
  }
  addToAccumulators(warp, form, product);
}

} // namespace tilegemm::emulator

//===- Arithmetic.cpp - The numbers inside a tensor core ------------------===//

#include "Instructions/Arithmetic.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <functional>

namespace tilegemm::emulator {

float widenHalf(uint16_t bits) {
  uint32_t sign = (bits & 0x8000u) << 16, magnitude = bits & 0x7fff;
  uint32_t wide = (magnitude << 13) + ((127 - 15) << 23);
  if (magnitude >= 0x7c00)
    wide |= 0x7f800000;
  if (magnitude < 0x400)
    wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24f);
  return std::bit_cast<float>(sign | wide);
}

/// Rounds to the 16-bit IEEE format that has this many bits of mantissa.
template <int MantissaBits>
static uint16_t roundToSixteenBits(double value) {
  constexpr int kBias = (1 << (14 - MantissaBits)) - 1;
  constexpr int kInfinity = (2 * kBias + 1) << MantissaBits;
  if (std::isnan(value))
    return 0x7fff;
  auto bits = std::bit_cast<uint64_t>(value);
  int exponent = std::clamp(static_cast<int>(bits >> 52 & 0x7ff) - 1023,
                            1 - kBias, kBias + 1);
  // In units of the last place; a carry out of them runs into the exponent.
  auto scale =
      std::bit_cast<double>(uint64_t(1023 + MantissaBits - exponent) << 52);
  long units = std::lrint(std::min(std::abs(value) * scale, 0x1p16));
  long magnitude = ((exponent + kBias - 1) << MantissaBits) + units;
  return (bits >> 63 << 15) | std::min<long>(magnitude, kInfinity);
}

uint16_t roundToHalf(double value) { return roundToSixteenBits<10>(value); }

uint16_t roundToBfloat(double value) { return roundToSixteenBits<7>(value); }

/// e4m3 has no infinities, and one NaN of each sign.
static float widenE4M3(uint8_t bits) {
  if ((bits & 0x7f) == 0x7f)
    return NAN;
  return widenHalf((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 0x1p8f;
}

template <typename Storage, typename Widen>
static void decodeEach(const std::byte *bytes, int count, float *values,
                       Widen widen) {
  for (int i = 0; i < count; ++i) {
    Storage bits;
    std::memcpy(&bits, bytes + i * sizeof(bits), sizeof(bits));
    values[i] = widen(bits);
  }
}

static void decodeNibbles(const std::byte *bytes, int count, float *values,
                          int signBit) {
  for (int i = 0; i < count; ++i) {
    int nibble = std::to_integer<int>(bytes[i / 2]) >> i % 2 * 4 & 15;
    values[i] = (nibble ^ signBit) - signBit;
  }
}

static void decodeE2M1(const std::byte *bytes, int count, float *values) {
  constexpr float kMagnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (int i = 0; i < count; ++i) {
    int code = std::to_integer<int>(bytes[i / 2]) >> i % 2 * 4;
    values[i] = code & 8 ? -kMagnitudes[code & 7] : kMagnitudes[code & 7];
  }
}

void decode(ElementType type, const std::byte *bytes, int count,
            float *values) {
  switch (type) {
  case ElementType::F16:
    return decodeEach<uint16_t>(bytes, count, values, widenHalf);
  case ElementType::BF16:
    return decodeEach<uint16_t>(bytes, count, values, [](uint32_t bits) {
      return std::bit_cast<float>(bits << 16);
    });
  case ElementType::TF32:
    return decodeEach<uint32_t>(bytes, count, values, [](uint32_t bits) {
      return std::bit_cast<float>(bits & ~0x1fffu);
    });
  case ElementType::E4M3:
    return decodeEach<uint8_t>(bytes, count, values, widenE4M3);
  case ElementType::E5M2:
    return decodeEach<uint8_t>(bytes, count, values, [](uint8_t bits) {
      return widenHalf(bits << 8);
    });
  case ElementType::S8:
    return decodeEach<int8_t>(bytes, count, values, std::identity());
  case ElementType::U8:
    return decodeEach<uint8_t>(bytes, count, values, std::identity());
  case ElementType::S4:
    return decodeNibbles(bytes, count, values, /*signBit=*/8);
  case ElementType::U4:
    return decodeNibbles(bytes, count, values, /*signBit=*/0);
  case ElementType::E2M1:
    return decodeE2M1(bytes, count, values);
  case ElementType::E8M0:
    return decodeEach<uint8_t>(bytes, count, values, [](uint8_t bits) {
      return bits == 0xff ? NAN : std::ldexp(1.0f, bits - 127);
    });
  case ElementType::F32:
  case ElementType::F64:
  case ElementType::S32:
  case ElementType::S64:
    assert(false && "no tensor core multiplies this type as floats");
  }
}

void multiply(const float *a, const float *b, float *product, int m, int n,
              int k) {
  // Four rows by eight columns of accumulators fill half of the vector
  // registers.
  constexpr int kRows = 4, kColumns = 8;
  using Row = float __attribute__((vector_size(kColumns * sizeof(float))));
  for (int row = 0; row < m; row += kRows) {
    for (int column = 0; column < n; column += kColumns) {
      Row accumulators[kRows] = {};
      for (int i = 0; i < k; ++i) {
        Row values;
        std::memcpy(&values, b + i * n + column, sizeof(Row));
        for (int r = 0; r < kRows; ++r)
          accumulators[r] += a[(row + r) * k + i] * values;
      }
      for (int r = 0; r < kRows; ++r)
        std::memcpy(product + (row + r) * n + column, &accumulators[r],
                    sizeof(Row));
    }
  }
}

template <typename Storage, typename Add>
static void accumulateEach(std::byte *accumulators, int count,
                           const float *product, int n, int lane, Add add) {
  for (int i = 0; i < count; ++i) {
    int row = lane / 4 + i / 2 % 2 * 8;
    int column = i / 4 * 8 + lane % 4 * 2 + i % 2;
    Storage sum;
    std::memcpy(&sum, accumulators + i * sizeof(sum), sizeof(sum));
    sum = add(sum, product[row * n + column]);
    std::memcpy(accumulators + i * sizeof(sum), &sum, sizeof(sum));
  }
}

void accumulate(ElementType type, std::byte *accumulators, int count,
                const float *product, int n, int lane) {
  if (type == ElementType::F16)
    return accumulateEach<uint16_t>(accumulators, count, product, n, lane,
                                    [](uint16_t sum, double term) {
                                      return roundToHalf(widenHalf(sum) + term);
                                    });
  if (type == ElementType::S32)
    return accumulateEach<uint32_t>(
        accumulators, count, product, n, lane,
        [](uint32_t sum, float term) { return sum + static_cast<int>(term); });
  accumulateEach<float>(accumulators, count, product, n, lane, std::plus());
}

} // namespace tilegemm::emulator

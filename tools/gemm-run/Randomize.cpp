//===- Randomize.cpp - Random inputs --------------------------------------===//

#include "Randomize.h"

#include "Elements.h"

#include <cmath>

using namespace tilegemm;
using namespace tilegemm::tools;

void tools::randomize(Operand &operand, ElementType values, bool smallIntegers,
                      std::mt19937_64 &random, double largest) {
  // Encoding is slow, so elements are drawn from a few thousand values.
  std::vector<uint64_t> palette(4096);
  for (uint64_t &bits : palette) {
    if (values == ElementType::S32)
      // Larger ones would drown the sums that they are added to.
      bits = encode(values, static_cast<int16_t>(random()));
    else if (isInteger(values) ||
             (values == ElementType::E2M1 && !smallIntegers))
      bits = random() >> (64 - bitsOf(values));
    else if (values == ElementType::E8M0)
      bits = encode(values, smallIntegers ? 1 << random() % 2
                                          : largest / (1 << random() % 6));
    else if (smallIntegers)
      bits = encode(values, std::uniform_int_distribution(-2, 2)(random));
    else
      // An odd f32 is never a tie for tf32, which GPUs break in different ways.
      bits = encode(values,
                    std::uniform_real_distribution(-largest, largest)(random)) |
             (values == ElementType::F32);
  }
  // A microscale has no sign.
  if (kindOf(operand.spec.part) == PartKind::Microscale)
    for (uint64_t &bits : palette)
      bits = encode(values, std::abs(decode(values, bits)));
  // A factor of zero would hide all the rest.
  operand.scalar =
      decode(values, *std::ranges::find_if(palette, [&](uint64_t bits) {
               return std::abs(decode(values, bits)) >= largest / 4;
             }));
  for (HostMatrix &matrix : operand.matrices)
    matrix.fill(palette, random);
}

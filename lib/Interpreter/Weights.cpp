//===- Weights.cpp - What quantised weights stand for ---------------------===//

#include "tilegemm/Interpreter/Weights.h"

using namespace tilegemm;
using namespace tilegemm::interpreter;

/// Within its 16 bytes, the code for k = 8 j + 2 t + h is in the word t, at the
/// bit 16 h + bits * j.
int64_t interpreter::storedIndexOf(int64_t k, int bits) {
  int64_t within = k % (128 / bits);
  int64_t j = within / 8, t = within / 2 % 4, h = within % 2;
  return k - within + (32 * t + 16 * h + bits * j) / bits;
}

Tile interpreter::dequantize(const PackedTile &packed, const Format &result) {
  const auto &[codes, format, bits, interleavedDim, scale, zero, factor] =
      packed;
  Function weightOf = [&](const std::array<Number, 3> &x) {
    return (x[0] - x[1]) * x[2] * packed.factor;
  };
  Tile weights(codes.rows, codes.cols);
  for (int row = 0; row < codes.rows; ++row)
    for (int col = 0; col < codes.cols; ++col) {
      auto ofBlock = [&](const Tile &parameters) {
        return parameters.at(row / (codes.rows / parameters.rows),
                             col / (codes.cols / parameters.cols));
      };
      std::array at = {row, col};
      if (interleavedDim)
        at[*interleavedDim] =
            static_cast<int>(storedIndexOf(at[*interleavedDim], bits));
      // A zero wraps to the codes' type, which keeps its low bits.
      std::array operands = {
          codes.at(at[0], at[1]),
          zero ? convert(ofBlock(*zero), format) : Interval::of(0),
          scale ? convert(ofBlock(*scale), result) : Interval::of(1)};
      weights.at(row, col) =
          convert(interpreter::apply(weightOf, operands), result);
    }
  return weights;
}

//===- Weights.h - What quantised weights stand for -------------*- C++ -*-===//
//
// This follows the documents, and shares no formula with the lowering.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_INTERPRETER_WEIGHTS_H
#define TILEGEMM_INTERPRETER_WEIGHTS_H

#include "tilegemm/Interpreter/Interval.h"

#include <cstdint>
#include <optional>

namespace tilegemm::interpreter {

/// The index at which interleaved codes of `bits` bits hold the one for `k`.
int64_t storedIndexOf(int64_t k, int bits);

/// The operands of a gemm.dequantize.
struct PackedTile {
  const Tile &codes;
  /// Of the codes.
  Format format;
  int bits;
  std::optional<int> interleavedDim = {};
  /// Either may be null.
  const Tile *scale = nullptr, *zero = nullptr;
  /// A power of two that every weight is multiplied by.
  double factor = 1;
};

Tile dequantize(const PackedTile &packed, const Format &result);

} // namespace tilegemm::interpreter

#endif // TILEGEMM_INTERPRETER_WEIGHTS_H

//===- Randomize.h - Random inputs ------------------------------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_RANDOMIZE_H
#define TILEGEMM_TOOLS_GEMM_RUN_RANDOMIZE_H

#include "Operands.h"

namespace tilegemm::tools {

/// Gives `operand` random values of the type `values`, which is its own or
/// TF32. Floats are at most `largest` in magnitude, but e2m1 spans its type, as
/// integers span theirs, or 16 bits.
void randomize(Operand &operand, ElementType values, bool smallIntegers,
               std::mt19937_64 &random, double largest = 1);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_RANDOMIZE_H

//===- Codes.h - Decoding two narrow elements at once -----------*- C++ -*-===//
//
// Conversion instructions are slow, and take one element. These formulas place
// bits in both halves of a word, and leave the rest to 16-bit arithmetic, which
// works on both halves at once. Each gives a vector of two `wide` floats.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_CODES_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_CODES_H

#include "ThreadEmitter.h"

namespace tilegemm::gemm {

/// Two elements that start at bit `shift` of the two halves of a word. The
/// word's other bits may be anything.
struct Pair {
  Val word;
  int shift = 0;
};

/// What a gemm.dequantize makes of what.
struct Decoding {
  ElementType codes, wide;
  bool isOver128 = false;
};

/// The elements in the low bits of two words.
Pair pairUp(ThreadEmitter &e, mlir::Value low, mlir::Value high);

/// Two integers, each plus a bias that depends only on the types. The
/// difference of two such results is exact.
Val decodeBiased(ThreadEmitter &e, Pair pair, ElementType type,
                 ElementType wide);

/// The scales in the low bits of two words, rounded to nearest even, in the
/// form that dequantize takes.
Val decodeScales(ThreadEmitter &e, mlir::Value low, mlir::Value high,
                 ElementType type, const Decoding &decoding);

/// Two weights. `zeros` come from decodeBiased and `scales` from decodeScales,
/// and either may be null.
Val dequantize(ThreadEmitter &e, Pair codes, const Decoding &decoding,
               mlir::Value zeros, mlir::Value scales);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_CODES_H

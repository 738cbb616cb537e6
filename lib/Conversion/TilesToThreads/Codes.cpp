//===- Codes.cpp - Decoding two narrow elements at once -------------------===//

#include "Codes.h"

#include "Numerics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "tilegemm/Hardware/Quantization.h"

#include <cmath>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kSignBit = 0x8000;
/// The operands of a lop3, for writing its table.
static constexpr int kFirst = 0xf0, kSecond = 0xcc, kThird = 0xaa;

/// The word with `half` in both of its halves.
static int64_t twice(int half) { return int64_t{half} * 0x10001; }

static VectorType pairOf(ThreadEmitter &e, ElementType type) {
  return VectorType::get(2, toMlirType(e.getContext(), type));
}

static int exponentBiasOf(ElementType type) {
  int exponentBits = bitsOf(type) - 1 - mantissaBitsOf(type);
  return (1 << (exponentBits - 1)) - 1;
}

/// The word with its elements at bit `shift` instead.
static Val movedTo(Pair pair, int shift) {
  return shift >= pair.shift ? pair.word << (shift - pair.shift)
                             : pair.word >> (pair.shift - shift);
}

/// The bits that a narrow float's exponent and mantissa take, if they end where
/// those of `wide` do.
static int magnitudeMask(ElementType type, ElementType wide) {
  return ((1 << (bitsOf(type) - 1)) - 1)
         << (mantissaBitsOf(wide) - mantissaBitsOf(type));
}

/// Signs and magnitudes move by different distances. The word has room to do
/// that for two pairs at once, which then share three of their instructions.
static Val fieldsOfNibbles(ThreadEmitter &e, Pair pair, ElementType wide) {
  int mask = magnitudeMask(ElementType::E2M1, wide);
  int apart = mask & kSignBit >> 4 ? 8 : 4;
  Pair upper = {pair.word, pair.shift | apart};
  Val both = e.emit<Lop3Op>(
      e.getI32Type(), e.i32(twice(kSignBit | kSignBit >> apart)),
      movedTo(upper, 12), movedTo(upper, std::countr_zero(unsigned(mask))),
      (kFirst & kSecond) | (~kFirst & kThird));
  return (both << (upper.shift - pair.shift)) & twice(kSignBit | mask);
}

static Val fieldsOfBytes(Pair pair, ElementType type, ElementType wide) {
  int mask = magnitudeMask(type, wide),
      shift = std::countr_zero(unsigned(mask));
  Val fields = (movedTo(pair, shift) & twice(mask)) |
               (movedTo(pair, 8) & twice(kSignBit));
  // A code that is not finite needs the exponent's other bits set. Only such a
  // code carries out of them, if the rest of the way to the sign is added.
  int64_t otherBits = twice(kSignBit - (0x80 << shift));
  int leastSpecial = type == ElementType::E4M3 ? 0x7f : 0x7c;
  Val sum = fields + twice(kSignBit - (leastSpecial << shift));
  return fields | ((sum & otherBits) ^ otherBits);
}

static Val times(ThreadEmitter &e, Val pair, double factor) {
  auto floats = cast<VectorType>(pair.getType());
  auto factors = DenseElementsAttr::get(
      floats, Attribute(e.getFloatAttr(floats.getElementType(), factor)));
  return e.emit<arith::MulFOp>(pair, arith::ConstantOp::create(e, factors));
}

/// The fields of a narrow float, set where those of `wide` end, are its value
/// over a power of two. That holds for subnormals too.
static Val fieldsOf(ThreadEmitter &e, Pair pair, ElementType type,
                    ElementType wide) {
  return (bitsOf(type) == 4 ? fieldsOfNibbles(e, pair, wide)
                            : fieldsOfBytes(pair, type, wide))
      .as(pairOf(e, wide));
}

static double powerOfFields(ElementType type, ElementType wide) {
  return std::ldexp(1.0, exponentBiasOf(wide) - exponentBiasOf(type));
}

static Val decodeFloats(ThreadEmitter &e, Pair pair, ElementType type,
                        ElementType wide) {
  return times(e, fieldsOf(e, pair, type, wide), powerOfFields(type, wide));
}

/// `(word & mask) ^ flips`, in one instruction unless it is a constant.
static Val maskAndFlip(ThreadEmitter &e, Val word, int64_t mask,
                       int64_t flips) {
  if (matchPattern(word, m_Constant()))
    return (word & mask) ^ flips;
  return e.emit<Lop3Op>(e.getI32Type(), word, e.i32(mask), e.i32(flips),
                        (kFirst & kSecond) ^ kThird);
}

/// The least float whose last place is 1 takes an integer in its mantissa.
Val gemm::decodeBiased(ThreadEmitter &e, Pair pair, ElementType type,
                       ElementType wide) {
  int mantissaBits = mantissaBitsOf(wide), top = 1 << (bitsOf(type) - 1);
  int least = (exponentBiasOf(wide) + mantissaBits) << mantissaBits;
  auto place = [&](int mask, int flipped) {
    return maskAndFlip(e, movedTo(pair, 0), twice(mask), twice(least | flipped))
        .as(pairOf(e, wide));
  };
  if (bitsOf(type) <= mantissaBits)
    return place(2 * top - 1, isSigned(type) ? top : 0);
  // The top bit falls in the exponent, where it doubles that float.
  return e.emit<arith::SubFOp>(place(top - 1, 0),
                               place(top, isSigned(type) ? 0 : top));
}

/// An e8m0 is the exponent of a bf16, but for its least and its greatest.
static Val decodeExponents(ThreadEmitter &e, Pair pair) {
  constexpr int kShift = 7, kLeast = 1 << (kShift - 1);
  VectorType halves = VectorType::get(2, e.getI16Type()),
             floats = pairOf(e, ElementType::BF16);
  Val exponents = movedTo(pair, kShift) & twice(0xff << kShift);
  Val powers = e.emit<arith::MaxUIOp>(exponents.as(halves),
                                      e.i32(twice(kLeast)).as(halves))
                   .as(floats);
  // Only an infinity changes, to NaN.
  return e.emit<math::FmaOp>(powers, e.zero(floats), powers);
}

Pair gemm::pairUp(ThreadEmitter &e, Value low, Value high) {
  Type half = e.getI16Type();
  return {e.pack({e(low).to(half), e(high).to(half)}).as(e.getI32Type())};
}

Val gemm::decodeScales(ThreadEmitter &e, Value low, Value high,
                       ElementType type, const Decoding &decoding) {
  const auto &[codes, wide, isOver128] = decoding;
  if (type == ElementType::F32)
    return roundResults(e, e.pack({low, high}).as(pairOf(e, type)), wide);
  Pair pair = pairUp(e, low, high);
  if (type == ElementType::E4M3) {
    Val scales = decodeFloats(e, pair, type, wide);
    return isOver128
               ? times(e, scales, powerOfFields(codes, wide) / kNvfp4Divisor)
               : scales;
  }
  return roundResults(e,
                      type == ElementType::E8M0 ? decodeExponents(e, pair)
                                                : pair.word.as(pairOf(e, type)),
                      wide);
}

Val gemm::dequantize(ThreadEmitter &e, Pair codes, const Decoding &decoding,
                     Value zeros, Value scales) {
  const auto &[type, wide, isOver128] = decoding;
  Val weights;
  if (isInteger(type)) {
    // Without zeros, the codes' bias must still go.
    Value bias = zeros ? zeros : decodeBiased(e, {e.i32(0)}, type, wide);
    weights = e.emit<arith::SubFOp>(decodeBiased(e, codes, type, wide), bias);
  } else {
    weights = (isOver128 ? fieldsOf : decodeFloats)(e, codes, type, wide);
  }
  return scales ? e.emit<arith::MulFOp>(weights, scales) : weights;
}

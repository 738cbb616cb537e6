//===- Numerics.cpp - From one element type to another --------------------===//

#include "Numerics.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Val gemm::roundToTf32(ThreadEmitter &e, Val bits) {
  // Ties go where TMA would send them, so the bits do not depend on the copy.
  const Arch &arch = *e.kernel.manifest.arch;
  if (arch.hasTf32Rounding())
    return e.emit<NVVM::ConvertFloatToTF32Op>(
        e.getI32Type(), bits.as(e.getF32Type()),
        arch.hasWarpSpecialization() ? NVVM::FPRoundingMode::RN
                                     : NVVM::FPRoundingMode::RNA);
  Val isNan = (bits & 0x7fffffff) > 0x7f800000;
  return select(isNan, bits, (bits + 0x1000) & 0xffffe000);
}

Val gemm::elementOf(ThreadEmitter &e, ValueRange words, int index, int bits) {
  int first = index * bits;
  return (e(words[first / 32]) >> first % 32) & ((int64_t{1} << bits) - 1);
}

Values gemm::packWords(ThreadEmitter &e, ValueRange pieces, int bits) {
  Values words;
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    if (size_t shift = index * bits % 32)
      words.back() = e(words.back()) | (e(piece) << shift);
    else
      words.push_back(piece);
  }
  return words;
}

/// The value of a float's bits, as an f16 if that holds it, else as an f32.
static Val decodeFloat(ThreadEmitter &e, Val bits, ElementType type) {
  auto half = [&](Val word) {
    return word.to(e.getI16Type()).as(e.getF16Type());
  };
  switch (type) {
  case ElementType::F16:
    return half(bits);
  case ElementType::E5M2:
    return half(bits << 8);
  case ElementType::E4M3: {
    // The same fields in an f16 have 2⁻⁸ of the value, subnormals included.
    Val magnitude = bits & 0x7f;
    Val fields = (bits & 0x80) << 8 |
                 select(equal(magnitude, 0x7f), 0x7fff, magnitude << 7);
    return e.emit<arith::MulFOp>(
        half(fields), arith::ConstantOp::create(e, e.getF16FloatAttr(256)));
  }
  case ElementType::E2M1:
    return e.emit<arith::MulFOp>(
        half((bits & 8) << 12 | (bits & 7) << 9),
        arith::ConstantOp::create(e, e.getF16FloatAttr(0x1p14F)));
  case ElementType::E8M0:
    // The least is a subnormal and the greatest a NaN, by the same bit.
    return (bits << 23 | select(equal(bits % 0xff, 0), e.i32(1 << 22), 0))
        .as(e.getF32Type());
  case ElementType::BF16:
    return (bits << 16).as(e.getF32Type());
  default:
    return bits.as(e.getF32Type());
  }
}

/// Rounds a scalar or a vector to a float type of 16 bits or more.
static Val toFloat(ThreadEmitter &e, Val accumulators, Type element) {
  Type from = getElementTypeOrSelf(accumulators);
  if (from == element)
    return accumulators;
  auto vector = dyn_cast<VectorType>(accumulators.getType());
  Type type = vector ? vector.clone(element) : element;
  if (from.isInteger())
    return e.emit<arith::SIToFPOp>(type, accumulators);
  if (from.getIntOrFloatBitWidth() > element.getIntOrFloatBitWidth())
    return e.emit<arith::TruncFOp>(type, accumulators);
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return e.emit<arith::ExtFOp>(type, accumulators);
  return toFloat(e, toFloat(e, accumulators, e.getF32Type()), element);
}

/// The bits of one element as `to`: one piece, or two words for an f64.
static Values widenElement(ThreadEmitter &e, Val bits, ElementType from,
                           ElementType to) {
  if (isInteger(from)) {
    Val unused = e.i32(32 - bitsOf(from));
    Val value =
        isSigned(from) ? e.emit<arith::ShRSIOp>(bits << unused, unused) : bits;
    return {value & ((int64_t{1} << bitsOf(to)) - 1)};
  }
  if (storageOf(from) == ElementType::F32 && to == ElementType::TF32)
    return {roundToTf32(e, bits)};

  Val value = decodeFloat(e, bits, from);
  if (to == ElementType::F16)
    return {value.as(e.getI16Type()).i32()};
  if (to == ElementType::F64)
    return e.unpack(toFloat(e, value, e.getF64Type()).as(e.wordsType(2)));
  Val single = toFloat(e, value, e.getF32Type()).as(e.getI32Type());
  return {to == ElementType::BF16 ? single >> 16 : single};
}

/// Gives each of the four 4-bit elements in the low half of `word` a byte.
static Val spreadNibbles(Val word, bool extendsSign) {
  word = (word | (word << 8)) & 0x00ff00ff;
  word = (word | (word << 4)) & 0x0f0f0f0f;
  // 0x08 times 0x1e is 0xf0, so no byte carries into the next.
  return extendsSign ? word | ((word & 0x08080808) * 0x1e) : word;
}

/// The four e2m1 in the low half of `word` as fp8. Each magnitude picks its
/// byte.
static Val widenToFp8(ThreadEmitter &e, Val word, ElementType to) {
  bool isE4M3 = to == ElementType::E4M3;
  Val magnitudes = e.emit<NVVM::PermuteOp>(
      e.getI32Type(), e.i32(isE4M3 ? 0x3c383000 : 0x3e3c3800),
      e.i32(isE4M3 ? 0x4c484440 : 0x46444240), word & 0x7777,
      NVVM::PermuteMode::DEFAULT);
  return magnitudes | spreadNibbles(word & 0x8888, /*extendsSign=*/false) << 4;
}

Values gemm::widen(ThreadEmitter &e, ValueRange words, int count,
                   ElementType from, ElementType to) {
  if (from == to)
    return words;
  Values pieces;
  if (bitsOf(from) == 4 && bitsOf(to) == 8 && count % 4 == 0) {
    for (int i = 0; i < count / 4; ++i) {
      Val four = elementOf(e, words, i, 16);
      pieces.push_back(isInteger(from) ? spreadNibbles(four, isSigned(from))
                                       : widenToFp8(e, four, to));
    }
    return pieces;
  }
  for (int i = 0; i < count; ++i)
    pieces.append(
        widenElement(e, elementOf(e, words, i, bitsOf(from)), from, to));
  return packWords(e, pieces, std::min(bitsOf(to), 32));
}

static Val constantLike(ThreadEmitter &e, Val like, double number) {
  return e(
      arith::ConstantOp::create(e, e.getFloatAttr(like.getType(), number)));
}

static Val compare(ThreadEmitter &e, arith::CmpFPredicate predicate, Val a,
                   Val b) {
  return e.emit<arith::CmpFOp>(predicate, a, b);
}

/// A NaN becomes zero.
static Val saturateInteger(ThreadEmitter &e, Val sum, ElementType type) {
  int64_t most = (int64_t{1} << (bitsOf(type) - isSigned(type))) - 1;
  int64_t least = isSigned(type) ? -most - 1 : 0;
  if (sum.getType().isFloat()) {
    using enum arith::CmpFPredicate;
    Val whole = e.emit<math::RoundEvenOp>(
        sum.getType().isF64() ? sum : toFloat(e, sum, e.getF32Type()));
    Val fits = e.emit<arith::FPToSIOp>(
        e.getI32Type(),
        e.emit<arith::MaxNumFOp>(whole, constantLike(e, whole, double(least))));
    sum = select(compare(e, OGE, whole, constantLike(e, whole, double(most))),
                 most, select(compare(e, UNO, whole, whole), 0, fits));
  } else if (type != ElementType::S32) {
    sum = min(max(sum, least), most);
  }
  return sum.to(e.getIntegerType(bitsOf(type)));
}

/// What cvt.rn.satfinite does, for the targets that lack it.
static Val saturateFp8(ThreadEmitter &e, Val single, ElementType type) {
  bool isE4M3 = type == ElementType::E4M3;
  int digits = isE4M3 ? 3 : 2, bias = isE4M3 ? 7 : 15, dropped = 23 - digits;
  auto bitsOfFloat = [](float number) {
    return llvm::bit_cast<int32_t>(number);
  };
  Val bits = single.as(e.getI32Type());
  Val size = min(bits & 0x7fffffff, bitsOfFloat(isE4M3 ? 448 : 57344));
  Val normal = ((size + ((1 << (dropped - 1)) - 1) + ((size >> dropped) & 1)) >>
                dropped) -
               ((127 - bias) << digits);
  // Beside this number, an f32's last place is the least subnormal.
  float pivot = std::ldexp(1.0F, dropped + 1 - bias);
  Val subnormal = (size.as(e.getF32Type()) + constantLike(e, single, pivot))
                      .as(e.getI32Type()) -
                  bitsOfFloat(pivot);
  Val code =
      select(size < bitsOfFloat(std::ldexp(1.0F, 1 - bias)), subnormal, normal);
  return select((bits & 0x7fffffff) > 0x7f800000, 0x7f,
                code | ((bits >> 24) & 0x80))
      .to(e.getI8Type());
}

Val gemm::roundResults(ThreadEmitter &e, Val accumulators, ElementType type) {
  Type element = toMlirType(e.getContext(), type);
  if (!isInteger(type) && bitsOf(type) > 8)
    return toFloat(e, accumulators, element);
  if (getElementTypeOrSelf(accumulators) == element)
    return accumulators;
  Values each =
      e.unpack(isInteger(type) ? accumulators
                               : toFloat(e, accumulators, e.getF32Type()));
  if (!isInteger(type) && each.size() == 2 &&
      e.kernel.manifest.arch->hasFp8Rounding())
    return e
        .emit<NVVM::ConvertF32x2ToF8x2Op>(
            e.getI16Type(), each[1], each[0], NVVM::FPRoundingMode::RN,
            NVVM::SaturationMode::SATFINITE, /*relu=*/false, element)
        .as(VectorType::get(2, e.getI8Type()));
  for (Value &sum : each)
    sum = (isInteger(type) ? saturateInteger : saturateFp8)(e, e(sum), type);
  return isa<VectorType>(accumulators.getType()) ? e.pack(each)
                                                 : e(each.front());
}

Val gemm::toOperand(ThreadEmitter &e, Val value, ElementType type) {
  value = roundResults(e, value, storageOf(type));
  return type == ElementType::TF32
             ? roundToTf32(e, value.as(e.getI32Type())).as(e.getF32Type())
             : value;
}

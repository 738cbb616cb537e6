//===- Numerics.cpp - From one element type to another --------------------===//

#include "Numerics.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Val gemm::roundToTf32(ThreadEmitter &e, Val bits) {
  if (e.kernel.manifest.arch->hasTf32Rounding())
    return e.emit<NVVM::ConvertFloatToTF32Op>(
        e.getI32Type(), bits.as(e.getF32Type()), NVVM::FPRoundingMode::RNA);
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
  case ElementType::BF16:
    return (bits << 16).as(e.getF32Type());
  default:
    return bits.as(e.getF32Type());
  }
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
    return e.unpack(convertSums(e, value, e.getF64Type()).as(e.wordsType(2)));
  Val single = convertSums(e, value, e.getF32Type()).as(e.getI32Type());
  return {to == ElementType::BF16 ? single >> 16 : single};
}

Values gemm::widen(ThreadEmitter &e, ValueRange words, int count,
                   ElementType from, ElementType to) {
  if (from == to)
    return words;
  Values pieces;
  for (int i = 0; i < count; ++i)
    pieces.append(
        widenElement(e, elementOf(e, words, i, bitsOf(from)), from, to));
  return packWords(e, pieces, std::min(bitsOf(to), 32));
}

Val gemm::convertSums(ThreadEmitter &e, Val sums, Type element) {
  Type from = getElementTypeOrSelf(sums);
  if (from == element || element.isInteger())
    return sums;
  auto vector = dyn_cast<VectorType>(sums.getType());
  Type type = vector ? vector.clone(element) : element;
  if (from.isInteger())
    return e.emit<arith::SIToFPOp>(type, sums);
  if (from.getIntOrFloatBitWidth() > element.getIntOrFloatBitWidth())
    return e.emit<arith::TruncFOp>(type, sums);
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return e.emit<arith::ExtFOp>(type, sums);
  return convertSums(e, convertSums(e, sums, e.getF32Type()), element);
}

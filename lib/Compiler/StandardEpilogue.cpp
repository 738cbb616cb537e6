//===- StandardEpilogue.cpp - Scales, bias and activation -----------------===//

#include "StandardEpilogue.h"

#include "Activations.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static Val toFloat(Emitter &e, Value value, Type type) {
  if (value.getType().isInteger())
    return e.emit<arith::SIToFPOp>(type, value);
  if (value.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return e.emit<arith::TruncFOp>(type, value);
  return value.getType() == type ? e(value)
                                 : e.emit<arith::ExtFOp>(type, value);
}

/// `up` is null unless the activation is gated.
static Val activate(Emitter &e, Val x, Val up, Activation activation,
                    int resultBits) {
  auto gated = [&](Val gate) {
    return up ? e.emit<arith::MulFOp>(gate, up) : gate;
  };
  switch (activation) {
  case Activation::None:
    return x;
  case Activation::Relu:
    return e.emit<arith::MaximumFOp>(x, e.zero(x.getType()));
  case Activation::Gelu:
  case Activation::GeGlu:
    return gated(emitGelu(e, x, resultBits));
  case Activation::GeluTanh:
  case Activation::GeGluTanh:
    return gated(emitGeluTanh(e, x, resultBits));
  case Activation::Silu:
  case Activation::SwiGlu:
    return gated(emitSilu(e, x, resultBits));
  case Activation::SwiGluOai:
    return emitSwiGluOai(e, x, up, resultBits);
  }
  llvm_unreachable("unknown activation");
}

/// Whether there are only integers to add, and at most a ReLU.
static bool staysIntegral(const Signature &signature, const Product &product) {
  auto isTerm = [](const ArgumentSpec &spec) {
    return (spec.part == Part::Bias || spec.part == Part::Residual) &&
           spec.traits.type == ElementType::S32;
  };
  return product.sumType().isInteger(32) && product.results().size() == 1 &&
         signature.find(Part::C)->traits.type == ElementType::S32 &&
         llvm::is_contained({Activation::None, Activation::Relu},
                            signature.activation) &&
         llvm::all_of(signature.arguments, [&](const ArgumentSpec &spec) {
           return !isStandardEpilogueInput(spec.part) || isTerm(spec);
         });
}

/// It gives what f64 would, which converts slowly and takes many registers.
static Val addIntegers(Emitter &e, PerPart<Val> &of, Activation activation) {
  Val sum = of[Part::Bias] ? of[Part::B] + of[Part::Bias] : of[Part::B];
  if (activation == Activation::Relu)
    sum = max(sum, 0);
  if (of[Part::Residual])
    sum = sum + of[Part::Residual];
  return min(max(sum, INT32_MIN), INT32_MAX).i32();
}

void tilegemm::buildStandardEpilogue(Emitter &e, Region &region,
                                     const Signature &signature,
                                     const Product &product) {
  Block *body = e.createBlock(&region);
  Type type = toMlirType(e.getContext(), signature.epilogueType());
  bool isIntegral = staysIntegral(signature, product);
  auto take = [&](Type given) {
    Value value = body->addArgument(given, e.getLoc());
    return isIntegral ? e.emit<arith::ExtSIOp>(e.getI64Type(), value)
                      : toFloat(e, value, type);
  };
  // What the product lacks is null.
  PerPart<Val> of;
  of[Part::B] = take(product.sumType());
  if (product.up)
    of[Part::Up] = take(product.sumType());
  for (const ArgumentSpec &spec : signature.arguments)
    if (isStandardEpilogueInput(spec.part))
      of[spec.part] =
          take(loadedType(toMlirType(e.getContext(), spec.traits.type)));
  if (signature.find(Part::C)->updated)
    of[of[Part::Beta] ? Part::C : Part::Residual] =
        take(loadedType(getElementTypeOrSelf(product.c)));

  if (isIntegral) {
    YieldOp::create(e, addIntegers(e, of, signature.activation));
    return;
  }
  auto times = [&](Val x, Val y) {
    return x && y ? e.emit<arith::MulFOp>(x, y) : x ? x : y;
  };
  auto timesPlus = [&](Val x, Val factor, Val term) {
    if (x && factor && term)
      return e.emit<math::FmaOp>(x, factor, term);
    Val scaled = times(x, factor);
    return scaled && term ? scaled + term : scaled ? scaled : term;
  };
  // Factors are multiplied first, since many accumulators share their product.
  Val common = times(of[Part::Alpha], of[Part::FactorA]);
  Val added = timesPlus(of[Part::C], of[Part::Beta], of[Part::Bias]);
  Val gate = timesPlus(of[Part::B], times(common, of[Part::FactorB]), added),
      up;
  if (product.up)
    up = timesPlus(of[Part::Up], times(common, of[Part::FactorUp]),
                   of[Part::BiasUp]);
  Val result = activate(e, gate, up, signature.activation,
                        bitsOf(signature.find(Part::C)->traits.type));
  Values results = {of[Part::Residual] ? result + of[Part::Residual] : result,
                    gate, up};
  results.truncate(product.results().size());
  YieldOp::create(e, results);
}

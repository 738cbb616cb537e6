//===- ReferenceEpilogue.cpp - What a kernel does to one sum --------------===//
//
// Upstream's folders do the arithmetic, so a check of a hand-written kernel
// shares nothing with its lowering.
//
//===----------------------------------------------------------------------===//

#include "Source.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tilegemm/Dialect/Utils/KernelForm.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static std::optional<double> toNumber(Attribute constant) {
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    return real.getValueAsDouble();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant))
    return integer.getValue().signedRoundToDouble();
  return std::nullopt;
}

/// Does in f64 the ops whose folders decline some types, or any rounding.
static std::optional<double> computeInF64(Operation *op,
                                          ArrayRef<Attribute> operands) {
  auto at = [&](int index) { return toNumber(operands[index]).value_or(NAN); };
  if (isa<arith::TruncFOp, arith::ExtFOp>(op))
    return at(0);
  if (isa<math::SqrtOp>(op))
    return std::sqrt(at(0));
  if (isa<math::TruncOp>(op))
    return std::trunc(at(0));
  if (isa<math::RoundEvenOp>(op))
    return std::nearbyint(at(0));
  if (isa<math::FmaOp>(op))
    return std::fma(at(0), at(1), at(2));
  return std::nullopt;
}

namespace {
/// Evaluates tiles and scalars at one element, whose product is `product`. A
/// value is null once an error has been emitted.
class Evaluator {
public:
  Evaluator(KernelForm form, double product) : form(form), product(product) {}

  std::optional<double> result() {
    return toNumber(evaluate(form.store.getValue()));
  }

private:
  Attribute evaluate(Value value);
  Attribute compute(Value value);
  Attribute sums();
  Attribute fold(OpResult result, ArrayRef<Attribute> operands);

  KernelForm form;
  double product;
  DenseMap<Value, Attribute> known;
};
} // namespace

Attribute Evaluator::evaluate(Value value) {
  if (Attribute constant = known.lookup(value))
    return constant;
  Attribute constant = compute(value);
  return known[value] = constant;
}

Attribute Evaluator::sums() {
  std::optional<double> start = toNumber(evaluate(form.loop.getInitArgs()[0]));
  Type type = form.dot.getType().getElementType();
  if (!start)
    return {};
  if (type.isFloat())
    return FloatAttr::get(type, *start + product);
  return IntegerAttr::get(type,
                          APInt(64, std::llround(*start + product)).trunc(32));
}

Attribute Evaluator::compute(Value value) {
  Operation *op = value.getDefiningOp();
  if (op == form.loop ||
      (!op && value.getParentBlock()->getParentOp() == form.combine))
    return sums();
  if (!op) {
    form.store.emitOpError("cannot be checked, since what it stores depends on "
                           "a position or a size; run it without --check");
    return {};
  }
  // A select may guard an op that is not defined for every value.
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    std::optional<double> holds = toNumber(evaluate(select.getCondition()));
    if (!holds)
      return {};
    return evaluate(*holds != 0 ? select.getTrueValue()
                                : select.getFalseValue());
  }
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(evaluate(operand)))
      return {};
  if (isa<SplatOp>(op))
    return operands.front();
  if (auto map = dyn_cast<MapOp>(op)) {
    for (auto [argument, operand] :
         llvm::zip(map.getBody()->getArguments(), operands))
      known[argument] = operand;
    return evaluate(map.getBody()->back().getOperand(0));
  }
  return fold(cast<OpResult>(value), operands);
}

Attribute Evaluator::fold(OpResult result, ArrayRef<Attribute> operands) {
  Operation *op = result.getOwner();
  if (std::optional<double> number = computeInF64(op, operands))
    return FloatAttr::get(result.getType(), *number);

  // A folder may rewrite its op or look through its operands, so it gets a copy
  // whose operands are opaque.
  Block arguments;
  OwningOpRef<Operation *> copy = op->clone();
  for (OpOperand &operand : copy.get()->getOpOperands())
    operand.set(arguments.addArgument(operand.get().getType(), op->getLoc()));
  SmallVector<OpFoldResult> folded;
  if (succeeded(copy.get()->fold(operands, folded)) && !folded.empty()) {
    OpFoldResult own = folded[result.getResultNumber()];
    if (auto value = dyn_cast<Value>(own))
      return operands[cast<BlockArgument>(value).getArgNumber()];
    if (toNumber(cast<Attribute>(own)))
      return cast<Attribute>(own);
  }
  op->emitOpError() << "has no defined result for (" << operands
                    << "), which it gets where the sum is " << concat(product)
                    << "; guard it with an arith.select, or run it without "
                       "--check";
  return {};
}

FailureOr<EpilogueFolder> tilegemm::foldEpilogue(KernelOp kernel) {
  FailureOr<KernelForm> form = KernelForm::match(kernel);
  if (failed(form))
    return failure();
  Value matrices[] = {form->lhs.getSource(), form->rhs.getSource(),
                      form->store.getDest()};
  if (!llvm::equal(kernel.getArguments(), matrices))
    return kernel.emitOpError("can be checked only if its arguments are the A, "
                              "B and C of its gemm.dot, in that order");
  return EpilogueFolder([form = *form](double product) {
    return Evaluator(form, product).result();
  });
}

//===- ReferenceEpilogue.cpp - What a kernel does to one sum --------------===//
//
// Upstream's folders do the arithmetic, so a check of a hand-written kernel
// shares nothing with its lowering.
//
//===----------------------------------------------------------------------===//

#include "Source.h"

#include "tilegemm/Dialect/Utils/KernelForm.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// Evaluates tiles and scalars at one element, whose product is `product`.
class Evaluator {
public:
  Evaluator(KernelForm form, double product) : form(form), product(product) {}

  std::optional<double> result() {
    return toNumber(evaluate(form.store.getValue()));
  }

private:
  static std::optional<double> toNumber(Attribute constant);
  Attribute evaluate(Value value);
  Attribute compute(Value value);
  Attribute sums();

  KernelForm form;
  double product;
  DenseMap<Value, Attribute> known;
};
} // namespace

std::optional<double> Evaluator::toNumber(Attribute constant) {
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    return real.getValueAsDouble();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant))
    return integer.getValue().signedRoundToDouble();
  return std::nullopt;
}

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
  if (!op)
    return {};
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

  // A folder may rewrite its op, and the program must stay as it is.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  if (failed(copy.get()->fold(operands, folded)) || folded.empty())
    return {};
  OpFoldResult result = folded[cast<OpResult>(value).getResultNumber()];
  return isa<Value>(result) ? evaluate(cast<Value>(result))
                            : cast<Attribute>(result);
}

FailureOr<std::function<double(double)>>
tilegemm::foldEpilogue(KernelOp kernel) {
  FailureOr<KernelForm> form = KernelForm::match(kernel);
  if (failed(form))
    return failure();
  Value matrices[] = {form->lhs.getSource(), form->rhs.getSource(),
                      form->store.getDest()};
  if (!llvm::equal(kernel.getArguments(), matrices))
    return kernel.emitOpError("can be checked only if its arguments are the A, "
                              "B and C of its gemm.dot, in that order");
  if (!Evaluator(*form, 1).result())
    return form->store.emitOpError("cannot be checked, since what it stores "
                                   "does not fold from the sums and constants");
  return std::function<double(double)>([form = *form](double product) {
    return Evaluator(form, product).result().value_or(NAN);
  });
}

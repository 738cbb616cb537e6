//===- Product.cpp - The operands of a matmul -----------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

SmallVector<std::pair<Part, Value>> Product::arguments() const {
  SmallVector<std::pair<Part, Value>> all;
  for (const PartInfo &info : kParts)
    if (!isEpilogueInput(info.part) && (*this)[info.part])
      all.emplace_back(info.part, (*this)[info.part]);
  for (Value input : inputs)
    if (input != c)
      all.emplace_back(Part::Input, input);
  return all;
}

void Product::setArguments(ValueRange values) {
  Value result = c;
  auto next = values.begin();
  for (auto [part, value] : arguments())
    if (part != Part::Input)
      (*this)[part] = *next++;
  for (Value &input : inputs)
    input = input == result ? c : *next++;
}

SmallVector<Value> Product::results() const {
  SmallVector<Value> all;
  for (auto [part, value] : arguments())
    if (kindOf(part) == PartKind::Result)
      all.push_back(value);
  return all;
}

Grouping Product::grouping() const {
  Form form = specOf(c, Part::C).form;
  if (form == Form::List)
    return Grouping::List;
  if (offsets || counts)
    return form == Form::Stack ? Grouping::K : Grouping::M;
  return form == Form::Stack ? Grouping::Batch : Grouping::None;
}

Signature Product::signature() const {
  Signature signature = {
      .arguments = {}, .grouping = grouping(), .isInterleaved = isInterleaved};
  for (auto [part, value] : arguments()) {
    signature.arguments.push_back(specOf(value, part, groupSize));
    signature.arguments.back().isTiled = isTiled(part);
    signature.arguments.back().updated =
        part == Part::C && llvm::is_contained(inputs, c);
  }
  signature.precision = {
      accumulator ? elementTypeOf(accumulator)
                  : defaultAccumulator(traitsOf(a).type, traitsOf(b).type),
      tf32, fastAccumulation};
  return signature;
}

Problem Product::problem() const {
  Signature own = signature();
  const ArgumentSpec &lhs = *own.find(Part::A), &rhs = *own.find(Part::B),
                     &result = *own.find(Part::C);
  // A size that is static in either operand is static.
  auto rowsOf = [&](const ArgumentSpec &spec) {
    const ArgumentSpec *indices = own.find(*rowIndicesOf(spec.part));
    return indices ? indices->sizes[1] : spec.sizes[0];
  };
  Sizes sizes = {{std::max(rowsOf(lhs), rowsOf(result)),
                  std::max(rhs.sizes[1], result.sizes[1]),
                  std::max(lhs.sizes[1], rhs.sizes[0])}};
  if (own.grouping != Grouping::None)
    sizes.groups =
        hasOffsets(own.grouping)
            ? own.find(offsets ? Part::Offsets : Part::Counts)->sizes[1]
            : result.layers;
  Problem problem = problemOf(own, sizes);
  // An epilogue may turn float accumulators to integers. Only their width
  // matters.
  if (problem.c.type == ElementType::S32 && !isInteger(problem.accumulator))
    problem.c.type = ElementType::F32;
  return problem;
}

Type Product::sumType() const {
  return toMlirType(a.getContext(), scaleA || scaleB
                                        ? ElementType::F32
                                        : signature().precision.accumulator);
}

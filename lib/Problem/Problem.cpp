//===- Problem.cpp - A matmul, as the planner sees it ---------------------===//

#include "tilegemm/Problem/Problem.h"

#include "Parsing.h"

#include <tuple>

using namespace tilegemm;

Problem Problem::transposed() const {
  Problem other = *this;
  std::swap(other.shape.m, other.shape.n);
  other.a = b.transposed();
  other.b = a.transposed();
  other.c = c.transposed();
  other.grouping = tilegemm::transposed(grouping);
  other.halves = halves.transposed();
  other.quantization = quantization.transposed();
  if (norm)
    other.norm = norm->transposed();
  if (microscales)
    other.microscales = microscales->transposed();
  for (EpilogueInput &input : other.inputs)
    input = {input.traits.transposed(), {input.repeats[1], input.repeats[0]}};
  return other;
}

Problem tilegemm::problemOf(const Signature &signature, const Sizes &sizes) {
  const Precision &precision = signature.precision;
  auto traitsOfGroup = [&](const ArgumentSpec &spec) {
    MatrixTraits own = spec.traits;
    if (precision.tf32 && kindOf(spec.part) == PartKind::Multiplicand &&
        own.type == ElementType::F32)
      own.type = ElementType::TF32;
    if (hasRowIndices(signature.arguments, spec.part))
      own = own.indexedAlong(0);
    if (spec.isTiled)
      own = own.untiledAlong(spec.indexing().dimOfK());
    std::optional<int> cut = spec.indexing().dimCutBy(signature.grouping);
    return cut ? own.cutAlong(*cut) : own;
  };
  Problem problem = {sizes.shape,
                     traitsOfGroup(*signature.find(Part::A)),
                     traitsOfGroup(*signature.find(Part::B)),
                     traitsOfGroup(*signature.find(Part::C)),
                     precision.accumulator,
                     signature.grouping,
                     sizes.groups};
  problem.fastAccumulation = precision.fastAccumulation;
  Quantization &quantization = problem.quantization;
  quantization.isInterleaved = signature.isInterleaved;
  for (auto [part, traits] : {std::pair(Part::WeightScale, &quantization.scale),
                              {Part::WeightZero, &quantization.zero}}) {
    if (const ArgumentSpec *spec = signature.find(part)) {
      *traits = spec->traits;
      quantization.groupSize = spec->groupSize;
    }
  }
  if (const ArgumentSpec *ofA = signature.find(Part::MicroscaleA),
      *ofB = signature.find(Part::MicroscaleB);
      ofA && ofB)
    problem.microscales = {traitsOfGroup(*ofA), traitsOfGroup(*ofB)};
  for (const ArgumentSpec &spec : signature.arguments) {
    BlockShape block = spec.indexing().block;
    if (spec.part == Part::Up)
      problem.halves.n = 2;
    else if (spec.part == Part::NormWeight)
      problem.norm = Norm{Role::Lhs, spec.traits};
    else if (kindOf(spec.part) == PartKind::BlockScale)
      problem.hasBlockScales = true;
    // ptxas starts on C while another result is still leaving, which takes
    // about as many registers as an input of that size.
    else if (spec.updated || spec.part == Part::Aux ||
             spec.part == Part::AuxUp ||
             (isEpilogueInput(spec.part) && spec.form != Form::Scalar))
      problem.inputs.push_back(
          {traitsOfGroup(spec),
           {block[0] == kWholeAxis, block[1] == kWholeAxis}});
  }
  if (problem.shape.n != kDynamic)
    problem.shape.n *= problem.halves.n;
  return problem;
}

std::pair<ElementType, ElementType> tilegemm::multipliedTypes(ElementType a,
                                                              ElementType b) {
  auto isCodes = [](ElementType own, ElementType other) {
    return (isInteger(own) || bitsOf(own) == 4) && dequantizesTo(own, other);
  };
  return {isCodes(a, b) ? b : a, isCodes(b, a) ? a : b};
}

ElementType tilegemm::defaultAccumulator(ElementType a, ElementType b) {
  if (isInteger(a) && isInteger(b))
    return ElementType::S32;
  return a == ElementType::F64 || b == ElementType::F64 ? ElementType::F64
                                                        : ElementType::F32;
}

ElementType tilegemm::defaultResult(ElementType a, ElementType b) {
  using enum ElementType;
  std::tie(a, b) = multipliedTypes(a, b);
  if (isInteger(a))
    return S32;
  if (bitsOf(a) == 8 && bitsOf(b) == 8)
    return BF16;
  if (holdsExactly(a, b))
    return storageOf(a);
  return holdsExactly(b, a) ? storageOf(b) : F32;
}

Status tilegemm::checkTypes(ElementType a, ElementType b,
                            ElementType accumulator, ElementType result) {
  using enum ElementType;
  std::string inputs = concat(nameOf(a), " by ", nameOf(b));
  if (a == S32 || b == S32 || a == S64 || b == S64)
    return makeError("cannot multiply ", inputs,
                     "; the integer inputs are s8, u8, s4 and u4");
  if (a == E8M0 || b == E8M0 || result == E8M0)
    return makeError("e8m0 is only for the scales of quantised weights");
  std::tie(a, b) = multipliedTypes(a, b);
  if (a == E2M1 || b == E2M1)
    return makeError(
        "cannot multiply ", inputs,
        "; the other input must be f16 or bf16, unless both have microscales");
  if (isInteger(a) != isInteger(b))
    return makeError("cannot multiply ", inputs,
                     "; both must be floats or both integers, unless the float "
                     "is f16 or bf16");
  if (a != b && storageOf(a) == storageOf(b))
    return makeError("cannot multiply ", inputs,
                     "; both must be f32 or both tf32");

  bool isSumType = accumulator == F16 || accumulator == F32 ||
                   accumulator == F64 || accumulator == S32;
  if (!isSumType || !holdsExactly(accumulator, storageOf(a)) ||
      !holdsExactly(accumulator, storageOf(b)) ||
      (accumulator == F64 && (a == TF32 || b == TF32)))
    return makeError("cannot sum ", inputs, " in ", nameOf(accumulator),
                     "; use ", nameOf(defaultAccumulator(a, b)));

  // An f64 would be rounded twice on its way to 8 bits.
  if (bitsOf(result) < (accumulator == F64 ? 16 : 8) || result == TF32 ||
      result == S64 || (result == S32 && !isInteger(a)))
    return makeError("cannot store ", inputs, " as ", nameOf(result),
                     "; use f16, bf16, f32 or f64",
                     accumulator == F64 ? "" : ", e4m3, e5m2, s8 or u8",
                     isInteger(a) ? ", or s32" : "");
  return {};
}

Status tilegemm::checkTypes(const Problem &problem) {
  auto typeOf = [&](const MatrixTraits &operand) {
    return problem.microscales ? kScaledCodeType : operand.type;
  };
  return checkTypes(typeOf(problem.a), typeOf(problem.b), problem.accumulator,
                    problem.c.type);
}

Result<Shape> tilegemm::parseShape(std::string_view text) {
  std::string name = normalizeName(text);
  // The docs print sizes with the multiplication sign, which people then paste.
  constexpr std::string_view kTimes = "×";
  for (size_t at = name.find(kTimes); at != name.npos; at = name.find(kTimes))
    name.replace(at, kTimes.size(), "x");
  std::vector<std::string> parts =
      split(name, name.find('x') == name.npos ? ',' : 'x');
  std::array<int64_t, 3> sizes = {};
  for (size_t i = 0; i < sizes.size(); ++i) {
    std::optional<int64_t> size;
    if (parts.size() == sizes.size())
      size = parts[i] == "?" ? kDynamic : parseCount(parts[i], 0, kMaxExtent);
    if (!size)
      return makeError("'", text, "' is not a shape; write MxNxK, such as ",
                       "256x4096x4096, with each size from 0 to ", kMaxExtent);
    sizes[i] = *size;
  }
  return Shape{sizes[0], sizes[1], sizes[2]};
}

static MatrixTraits denseTraits(ElementType type, int64_t rows, int64_t cols,
                                bool isTransposed) {
  Major major = isTransposed ? Major::Column : Major::Row;
  if ((isTransposed ? rows : cols) == kDynamic)
    return {type, major, bitsOf(type), bitsOf(type)};
  // Any count of lines but one has the same traits.
  rows = rows == kDynamic ? 2 : rows;
  cols = cols == kDynamic ? 2 : cols;
  return traitsOf({nullptr,
                   type,
                   {rows, cols},
                   {isTransposed ? 1 : cols, isTransposed ? rows : 1}});
}

Result<Problem> tilegemm::denseProblem(const Shape &shape,
                                       std::string_view layout, ElementType a,
                                       ElementType b, ElementType result) {
  std::string letters = normalizeName(layout);
  if (letters.size() != 2 || letters.find_first_not_of("nt") != letters.npos)
    return makeError("unknown layout '", layout, "'; use nn, nt, tn or tt");
  for (int64_t size : {shape.m, shape.n, shape.k})
    if (size != kDynamic && (size < 0 || size > kMaxExtent))
      return makeError("the shape is ", shape, "; each size must be from 0 to ",
                       kMaxExtent);
  return Problem{shape, denseTraits(a, shape.m, shape.k, letters[0] == 't'),
                 denseTraits(b, shape.k, shape.n, letters[1] == 't'),
                 denseTraits(result, shape.m, shape.n, false),
                 defaultAccumulator(a, b)};
}

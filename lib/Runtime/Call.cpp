//===- Call.cpp - From a call to its arguments ----------------------------===//

#include "tilegemm/Runtime/Call.h"

#include "Checks.h"
#include "Overlap.h"
#include "tilegemm/Hardware/TiledScales.h"
#include "tilegemm/Support/Try.h"

#include <functional>

using namespace tilegemm;

namespace {
class Arranger {
public:
  explicit Arranger(const Call &call) : call(call) {}
  Result<Arrangement> run();

private:
  void add(Part part, const Argument &argument, BlockShape block = {1, 1});
  void addScalar(Part part, double value);
  Result<MatrixRef> halfOf(MatrixRef whole, bool isSecond) const;
  Status addHalves(Part first, const Argument &argument, BlockShape block);
  Shape shapeOfMember(size_t index);
  bool areTiled(Part part, const Argument &microscales);
  Status addTiled(Part part, const Argument &microscales);
  Result<Granularity> granularityOf(Part given, const Argument &argument);
  Status addAuxiliary(Part given, const Argument &argument);
  Form formOf(Part part, const Argument &argument) const;
  void addResidual(const Argument &residual);
  Status moveAlike(std::initializer_list<Part> parts);
  bool isGated() const { return tilegemm::isGated(call.activation); }
  bool isGiven(Part part) const {
    return std::ranges::count(call.auxiliaries, part,
                              &std::pair<Part, Argument>::first);
  }

  struct Operand {
    ArgumentSpec spec;
    Argument argument;
  };

  const Call &call;
  PerPart<std::optional<Operand>> operands;
  Arrangement result;
};
} // namespace

Form Arranger::formOf(Part part, const Argument &argument) const {
  if (call.grouping == Grouping::List)
    return Form::List;
  if (call.grouping == Grouping::None || kindOf(part) == PartKind::Indices)
    return Form::Matrix;
  // What offsets cut has no layers.
  if (isMainMatrix(part))
    return infoOf(part).indexing.dimCutBy(call.grouping) ? Form::Matrix
                                                         : Form::Stack;
  const auto *matrix = std::get_if<MatrixRef>(&argument);
  return matrix && matrix->layers != 1 ? Form::Stack : Form::Matrix;
}

/// The widest access that a kernel makes to a scale, an input or indices.
static int widestAccessBits(Part part, BlockShape block, ElementType type) {
  if (!isEpilogueInput(part) || block == BlockShape{kWholeAxis, kWholeAxis})
    return bitsOf(type);
  return block == BlockShape{1, 1} ? kMaxAccessBits : 2 * bitsOf(type);
}

void Arranger::add(Part part, const Argument &argument, BlockShape block) {
  ArgumentSpec spec = {.traits = {},
                       .written = kindOf(part) == PartKind::Result,
                       .updated = part == Part::C && call.beta != 0,
                       .part = part,
                       .form = formOf(part, argument)};
  if (std::span<const MatrixRef> matrices = matricesOf(argument);
      !matrices.empty())
    spec.traits = commonTraits(matrices);
  for (int dim : {0, 1})
    if (block[dim] == kWholeAxis)
      spec.sizes[dim] = 1;
  if (kindOf(part) == PartKind::GroupParameter)
    spec.groupSize = call.groupSize;
  // More than is used would only multiply the kernels.
  if (!isStaged(part)) {
    spec.traits.alignBits = spec.traits.extentBits =
        std::min(spec.traits.accessBits(),
                 widestAccessBits(part, block, spec.traits.type));
    spec.offset = kDynamic;
  }
  operands[part] = Operand{spec, argument};
}

void Arranger::addScalar(Part part, double value) {
  operands[part] = Operand{
      {.traits = {ElementType::F32}, .part = part, .form = Form::Scalar},
      value};
}

Result<MatrixRef> Arranger::halfOf(MatrixRef whole, bool isSecond) const {
  std::string_view name = nameOf(call.activation);
  int64_t n = whole.sizes[1], between = alternates(call.activation) ? 1 : n / 2;
  int64_t bits = between * whole.strides[1] * bitsOf(whole.type);
  if (n % 2)
    return makeError(name, " halves N, which must be even");
  if (bits % 8)
    return makeError(
        name,
        " needs the second half of a 4-bit B to start "
        "at a whole byte",
        alternates(call.activation)
            ? "; "
            : concat(", and N is ", n, "; make N a multiple of 4, or "),
        "store B by columns with an even stride");
  whole.sizes[1] /= 2;
  whole.strides[1] *= alternates(call.activation) ? 2 : 1;
  if (isSecond && whole.data)
    whole.data = static_cast<std::byte *>(whole.data) + bits / 8;
  return whole;
}

/// Adds the gate's half of `argument` as `first`, and the other as its partner.
Status Arranger::addHalves(Part first, const Argument &argument,
                           BlockShape block) {
  if (!isGated() || !infoOf(first).up || isGiven(*infoOf(first).up)) {
    add(first, argument, block);
    return {};
  }
  Part second = *infoOf(first).up;
  if (block[1] == kWholeAxis) {
    for (Part part : {first, second})
      add(part, argument, block);
    return {};
  }
  for (Part part : {first, second}) {
    std::vector<MatrixRef> &half = result.halves.emplace_back();
    for (const MatrixRef &whole : matricesOf(argument)) {
      TILEGEMM_TRY_ASSIGN(half.emplace_back(), halfOf(whole, part == second));
    }
    add(part,
        std::holds_alternative<MatrixRef>(argument)
            ? Argument(half.front())
            : Argument(std::span<const MatrixRef>(half)),
        block);
  }
  return {};
}

/// Gives those of `parts` that there are the traits that hold for all of them.
Status Arranger::moveAlike(std::initializer_list<Part> parts) {
  const ArgumentSpec &first = operands[*parts.begin()]->spec;
  std::vector<MatrixRef> all;
  for (Part part : parts) {
    if (!operands[part])
      continue;
    if (ElementType own = operands[part]->spec.traits.type;
        own != first.traits.type)
      return makeError(infoOf(part).name, " holds ", nameOf(own), "; expected ",
                       nameOf(first.traits.type), ", as in ",
                       infoOf(first.part).name);
    std::ranges::copy(matricesOf(operands[part]->argument),
                      std::back_inserter(all));
  }
  for (Part part : parts)
    if (operands[part] && !all.empty())
      operands[part]->spec.traits = commonTraits(all);
  return {};
}

Shape Arranger::shapeOfMember(size_t index) {
  const MatrixRef &a = matricesOf(call.a)[index],
                  &b = matricesOf(call.b)[index];
  const std::optional<Operand> &rows = operands[Part::ARows];
  return {rows ? matricesOf(rows->argument)[0].sizes[1] : a.sizes[0],
          b.sizes[1], a.sizes[1]};
}

/// Their sizes tell, since a chunk is far longer than the scales of its lines.
bool Arranger::areTiled(Part part, const Argument &microscales) {
  std::span<const MatrixRef> own = matricesOf(microscales);
  size_t count = std::min(
      {own.size(), matricesOf(call.a).size(), matricesOf(call.b).size()});
  for (size_t i = 0; i < count; ++i) {
    ArgumentSpec spec = {.traits = {own[i].type}, .part = part};
    auto plain = spec.indexing().sizesIn({shapeOfMember(i)});
    spec.isTiled = true;
    int depth = spec.indexing().dimOfK();
    if (own[i].sizes != plain &&
        own[i].sizes[depth] ==
            spec.indexing().sizesIn({shapeOfMember(i)})[depth])
      return true;
  }
  return false;
}

Status Arranger::addTiled(Part part, const Argument &microscales) {
  std::optional<Part> up = isGated() ? infoOf(part).up : std::nullopt;
  if (up && alternates(call.activation))
    return makeError(nameOf(call.activation), " takes every other column, so ",
                     infoOf(part).name, " cannot be tiled; pass plain scales");
  for (const MatrixRef &b : matricesOf(call.b))
    if (up && b.sizes[1] % (int64_t{2} * kChunkLines))
      return makeError(nameOf(call.activation), " halves N, which is ",
                       b.sizes[1], "; with a tiled ", infoOf(part).name,
                       " it must be a multiple of ", 2 * kChunkLines);
  TILEGEMM_TRY(addHalves(part, microscales, {1, 1}));
  for (Part half : {part, up.value_or(part)})
    operands[half]->spec.isTiled = true;
  return {};
}

/// The first granularity that all matrices of `argument` have.
Result<Granularity> Arranger::granularityOf(Part given,
                                            const Argument &argument) {
  std::string_view name = infoOf(given).name;
  std::span<const MatrixRef> own = matricesOf(argument);
  std::span<const MatrixRef> as = matricesOf(call.a), bs = matricesOf(call.b);
  if (own.size() != as.size() || own.size() != bs.size())
    return makeError(name, " has ", own.size(), " matrices, A has ", as.size(),
                     " and B has ", bs.size(), "; they must agree");
  auto sizesAt = [&](const Granularity &granularity, size_t i) {
    return granularity.indexing().sizesIn({shapeOfMember(i)});
  };
  // The member that gets furthest before it fails is the one at fault.
  size_t fault = 0;
  for (const Granularity &granularity : kGranularities) {
    if (granularity.given != given)
      continue;
    size_t i = 0;
    while (i < own.size() && own[i].sizes == sizesAt(granularity, i))
      ++i;
    if (i == own.size())
      return granularity;
    fault = std::max(fault, i);
  }
  std::vector<std::string> accepted;
  for (const Granularity &granularity : kGranularities) {
    auto [rows, cols] = sizesAt(granularity, fault);
    if (granularity.given == given)
      accepted.push_back(concat(rows, "x", cols, " for ", granularity.meaning));
  }
  return makeError(name, own.size() > 1 ? concat("[", fault, "]") : "", " is ",
                   own[fault].sizes[0], "x", own[fault].sizes[1],
                   "; expected one of ",
                   commaSeparated(accepted, std::identity()),
                   own.size() > 1 ? ", the same kind throughout the list" : "");
}

void Arranger::addResidual(const Argument &residual) {
  // Each element of C is read before it is written, by the same thread.
  if (call.beta == 0 && !isGiven(Part::CRows) &&
      std::ranges::equal(matricesOf(residual), matricesOf(call.c)))
    operands[Part::C]->spec.updated = true;
  else
    add(Part::Residual, residual);
}

Status Arranger::addAuxiliary(Part given, const Argument &argument) {
  if (given == Part::Residual) {
    addResidual(argument);
    return {};
  }
  if (const double *scalar = std::get_if<double>(&argument)) {
    addScalar(given, *scalar);
    return {};
  }
  if (kindOf(given) == PartKind::Microscale && areTiled(given, argument))
    return addTiled(given, argument);
  if (!std::ranges::count(kGranularities, given, &Granularity::given))
    return addHalves(given, argument,
                     {given == Part::NormWeight ? kWholeAxis : 1, 1});
  TILEGEMM_TRY_ASSIGN(Granularity granularity, granularityOf(given, argument));
  if (alternates(call.activation) && granularity.part == Part::ScaleB)
    return makeError(nameOf(call.activation),
                     " takes every other column, so B ",
                     "cannot have block scales; use QuantizedTensor.from_fp8");
  // No block may lie across the two halves.
  int multiple = 2 * std::max(granularity.block[1], 1);
  if (isGated() && infoOf(granularity.part).up)
    for (const MatrixRef &b : matricesOf(call.b))
      if (b.sizes[1] % multiple)
        return makeError(nameOf(call.activation), " halves N, which is ",
                         b.sizes[1], "; with this ", infoOf(given).name,
                         " it must be a multiple of ", multiple);
  return addHalves(granularity.part, argument, granularity.block);
}

Result<Arrangement> Arranger::run() {
  if (isGated() && call.beta != 0)
    return makeError(nameOf(call.activation),
                     " halves N, so beta cannot add the result to the "
                     "product; leave beta at 0");
  result.signature = {{}, call.grouping, call.precision, call.activation};
  // Without codes there is no order, and no layout to check.
  result.signature.isInterleaved =
      call.isInterleaved &&
      !std::ranges::all_of(matricesOf(call.b), &MatrixRef::empty);
  add(Part::A, call.a);
  TILEGEMM_TRY(addHalves(Part::B, call.b, {1, 1}));
  add(Part::C, call.c);
  // The shapes that the others may have depend on the indices.
  for (const auto &[given, argument] : call.auxiliaries)
    if (kindOf(given) == PartKind::Indices)
      add(given, argument, {kWholeAxis, 1});
  for (const auto &[given, argument] : call.auxiliaries)
    if (kindOf(given) != PartKind::Indices)
      TILEGEMM_TRY(addAuxiliary(given, argument));
  for (Part part :
       {Part::B, Part::WeightScale, Part::WeightZero, Part::MicroscaleB})
    if (operands[part] && operands[*infoOf(part).up])
      TILEGEMM_TRY(moveAlike({part, *infoOf(part).up}));
  if (operands[Part::Aux])
    TILEGEMM_TRY(moveAlike({Part::C, Part::Aux, Part::AuxUp}));
  if (call.alpha != 1)
    addScalar(Part::Alpha, call.alpha);
  if (call.beta != 0)
    addScalar(Part::Beta, call.beta);

  result.signature.arguments.reserve(4);
  result.arguments.reserve(4);
  for (const PartInfo &info : kParts) {
    if (const std::optional<Operand> &operand = operands[info.part]) {
      result.signature.arguments.push_back(operand->spec);
      result.arguments.push_back(operand->argument);
    }
  }
  for (ArgumentSpec &spec : result.signature.arguments)
    if (kindOf(spec.part) == PartKind::Coefficient)
      spec.traits.type = result.signature.epilogueType();
  return std::move(result);
}

Result<Arrangement> tilegemm::arrange(const Call &call) {
  return Arranger(call).run();
}

Status tilegemm::checkCall(const Arrangement &call) {
  Checks checks = {call.signature.arguments, call.arguments};
  TILEGEMM_TRY(checks.checkForms());
  TILEGEMM_TRY(checkMicroscales(call.signature));
  TILEGEMM_TRY(checkQuantization(call.signature));
  TILEGEMM_TRY(checkIndices(call.signature));
  TILEGEMM_TRY(checkNorm(call.signature));
  TILEGEMM_TRY(checks.checkSizesAgree(call.signature.grouping));
  TILEGEMM_TRY(checks.checkWritable());
  TILEGEMM_TRY(checks.checkAssumptions());
  return checkAuxiliaryTypes(call.signature);
}

Status tilegemm::checkApart(std::span<const Arrangement> launches) {
  std::vector<Named> names;
  std::vector<Access> accesses;
  for (const Arrangement &launch : launches) {
    Checks checks = {launch.signature.arguments, launch.arguments};
    TILEGEMM_TRY(checks.checkForms());
    for (size_t i = 0; i < checks.specs.size(); ++i) {
      for (const MatrixRef &matrix : matricesOf(checks.arguments[i])) {
        accesses.push_back({&matrix, checks.specs[i].written, names.size()});
        names.push_back(checks.named(i, matrix));
      }
    }
  }
  auto overlap = findOverlap(std::move(accesses));
  if (!overlap)
    return {};
  const auto &[written, other] = *overlap;
  if (other.isWritten)
    return makeError(names[written.index],
                     " is written, but some of its elements share memory along "
                     "the batch; give it strides that keep them apart");
  return makeError(names[written.index], " is written, but overlaps ",
                   names[other.index],
                   " somewhere in the batch; give it memory of its own");
}

//===- Signature.cpp - What a kernel takes --------------------------------===//

#include "tilegemm/Problem/Signature.h"

#include "tilegemm/Hardware/Quantization.h"
#include "tilegemm/Hardware/TiledScales.h"
#include "tilegemm/Support/Text.h"
#include "tilegemm/Support/Try.h"

#include <bit>
#include <cmath>
#include <functional>

using namespace tilegemm;

/// In the order of Activation.
static constexpr std::array<std::string_view, 9> kActivationNames = {
    "none",   "relu",  "gelu",       "gelu_tanh", "silu",
    "swiglu", "geglu", "geglu_tanh", "swiglu_oai"};

std::string_view tilegemm::nameOf(Activation activation) {
  return kActivationNames[static_cast<size_t>(activation)];
}

Result<Activation> tilegemm::parseActivation(std::string_view name) {
  std::string wanted = normalizeName(name);
  std::ranges::replace(wanted, '-', '_');
  const auto *found = std::ranges::find(kActivationNames, wanted);
  if (found == kActivationNames.end())
    return makeError("unknown activation '", name, "'; the activations are ",
                     commaSeparated(kActivationNames, std::identity()));
  return static_cast<Activation>(found - kActivationNames.begin());
}

std::span<const MatrixRef> tilegemm::matricesOf(const Argument &argument) {
  if (const auto *matrix = std::get_if<MatrixRef>(&argument))
    return {matrix, 1};
  const auto *list = std::get_if<std::span<const MatrixRef>>(&argument);
  return list ? *list : std::span<const MatrixRef>();
}

Indexing ArgumentSpec::indexing() const {
  Indexing own = infoOf(part).indexing;
  for (int dim : {0, 1})
    if (isEpilogueInput(part) && sizes[dim] == 1)
      own.block[dim] = kWholeAxis;
  if (kindOf(part) == PartKind::GroupParameter)
    own.block[0] = groupSize;
  if (kindOf(part) != PartKind::Microscale)
    return own;
  int depth = own.dimOfK();
  own.block[depth] = std::max(microscaleBlock(traits.type), 1);
  if (isTiled) {
    own.block[1 - depth] = kChunkLines;
    own.block[depth] *= kChunkScales;
    own.each[depth] = kScaleChunkBytes;
  }
  return own;
}

std::optional<size_t> tilegemm::findPart(std::span<const ArgumentSpec> specs,
                                         Part part) {
  auto found = std::ranges::find(specs, part, &ArgumentSpec::part);
  if (found == specs.end())
    return std::nullopt;
  return found - specs.begin();
}

bool tilegemm::hasRowIndices(std::span<const ArgumentSpec> specs, Part part) {
  std::optional<Part> indices = rowIndicesOf(part);
  return indices && findPart(specs, *indices);
}

const ArgumentSpec *Signature::find(Part part) const {
  std::optional<size_t> index = findPart(arguments, part);
  return index ? &arguments[*index] : nullptr;
}

ElementType Signature::epilogueType() const {
  using enum ElementType;
  return precision.accumulator == F64 || find(Part::C)->traits.type == S32 ||
                 find(Part::C)->traits.type == F64
             ? F64
             : F32;
}

Status tilegemm::checkBlockScales(const Signature &signature) {
  ElementType a = signature.find(Part::A)->traits.type,
              b = signature.find(Part::B)->traits.type;
  if (ElementType wider = bitsOf(a) < bitsOf(b) ? b : a;
      bitsOf(wider) > 8 && !dequantizesTo(b, a))
    return makeError("block scaling is for inputs of at most 8 bits, not ",
                     nameOf(wider), "; beside such a B, A may be f16 or bf16");
  if (bitsOf(signature.precision.accumulator) != 32)
    return makeError("block scaling needs an accumulator of f32 or s32, not ",
                     nameOf(signature.precision.accumulator));
  if (signature.grouping == Grouping::K)
    return makeError("groups along K may cut the scales' blocks; scale the "
                     "tensors, or the rows of A and the columns of B");
  return {};
}

static Status checkGroupParameter(const ArgumentSpec &spec, ElementType codes) {
  ElementType type = spec.traits.type;
  std::string_view name = infoOf(spec.part).name;
  if (!isGroupSize(spec.groupSize))
    return makeError("the group size is ", spec.groupSize,
                     "; it must be a power of two from ", kMinGroupSize, " to ",
                     kMaxGroupSize, ", or 0 for all of K");
  if (spec.part == Part::WeightScale && !isWeightScaleType(type))
    return makeError(name, " holds ", nameOf(type),
                     "; expected f16, bf16, f32, e4m3 or e8m0");
  if (spec.part != Part::WeightZero)
    return {};
  if (!isInteger(codes))
    return makeError(name, " is for integer codes, but B holds ",
                     nameOf(codes));
  ElementType zeros = isSigned(codes) ? ElementType::S8 : ElementType::U8;
  if (type != zeros)
    return makeError(name, " holds ", nameOf(type), "; beside codes of ",
                     nameOf(codes), " it must hold ", nameOf(zeros));
  return {};
}

Status tilegemm::checkQuantization(const Signature &signature) {
  const MatrixTraits &a = signature.find(Part::A)->traits,
                     &b = signature.find(Part::B)->traits;
  if (!signature.isInterleaved && !signature.find(Part::WeightScale) &&
      !signature.find(Part::WeightZero))
    return {};
  if (!dequantizesTo(b.type, a.type))
    return makeError("quantised weights take an A of f16 or bf16 and a B of 4 "
                     "or 8 bits, not ",
                     nameOf(a.type), " by ", nameOf(b.type));
  if (signature.grouping == Grouping::K)
    return makeError("groups along K would cut the groups of quantised "
                     "weights; dequantise B first");
  if (signature.isInterleaved &&
      (b.major != Major::Column || b.accessBits() < kMaxAccessBits))
    return makeError("an interleaved B must have contiguous columns that start "
                     "at multiples of 16 bytes, and a K that is a multiple of ",
                     codesPerChunk(b.type));
  for (Part part : {Part::WeightScale, Part::WeightZero})
    if (const ArgumentSpec *spec = signature.find(part))
      TILEGEMM_TRY(checkGroupParameter(*spec, b.type));
  return {};
}

Status tilegemm::checkMicroscales(const Signature &signature) {
  const ArgumentSpec *ofA = signature.find(Part::MicroscaleA),
                     *ofB = signature.find(Part::MicroscaleB);
  if (!ofA && !ofB)
    return {};
  if (!ofA || !ofB)
    return makeError("a product takes both microscale_a and microscale_b, or "
                     "neither; beside an A of 16 bits, B is quantised weights");
  ElementType scale = ofA->traits.type;
  if (!microscaleBlock(scale) || ofB->traits.type != scale)
    return makeError("microscale_a holds ", nameOf(scale), " and microscale_b ",
                     nameOf(ofB->traits.type),
                     "; expected e8m0 in both for MXFP8 and MXFP4, or e4m3 in "
                     "both for NVFP4");
  for (Part part : {Part::A, Part::B})
    if (ElementType codes = signature.find(part)->traits.type;
        !isMicroscaledFormat(codes, scale))
      return makeError(infoOf(part).name, " holds ", nameOf(codes),
                       "; beside microscales of ", nameOf(scale), ", expected ",
                       scale == ElementType::E8M0 ? "e4m3, e5m2 or " : "",
                       "e2m1");
  if (signature.precision.accumulator != ElementType::F32)
    return makeError("a product with microscales sums in f32, not ",
                     nameOf(signature.precision.accumulator));
  if (signature.grouping == Grouping::K)
    return makeError("groups along K would cut the microscales' blocks; use a "
                     "list of products instead");
  if (signature.find(Part::ScaleA) || signature.find(Part::ScaleB))
    return makeError(
        "microscales cannot be combined with scales for blocks of ",
        kScaleBlock,
        "; scale the tensors, or the rows of A and the columns of B");
  return {};
}

Status tilegemm::checkIndices(const Signature &signature) {
  Grouping grouping = signature.grouping;
  if (signature.find(Part::Offsets) && signature.find(Part::Counts))
    return makeError("groups have either offsets or counts, not both");
  for (Part part : {Part::Counts, Part::Layers})
    if (signature.find(part) && grouping != Grouping::M)
      return makeError(infoOf(part).name, " are only for groups of rows, ",
                       "where A and C have no batch dimension");
  for (Part part : {Part::A, Part::C}) {
    if (!hasRowIndices(signature.arguments, part))
      continue;
    if (grouping != Grouping::None && grouping != Grouping::M)
      return makeError("row indices are only for one product or for groups of "
                       "rows; gather the rows of ",
                       infoOf(part).name, " first");
    if (ElementType type = signature.find(part)->traits.type; bitsOf(type) < 8)
      return makeError("row indices need elements of 8 bits or more, but ",
                       infoOf(part).name, " holds ", nameOf(type));
  }
  return {};
}

Status tilegemm::checkNorm(const Signature &signature) {
  const ArgumentSpec *weight = signature.find(Part::NormWeight);
  if (bool(weight) != bool(signature.find(Part::NormEpsilon)))
    return makeError("a norm needs both its weight and its epsilon");
  if (!weight)
    return {};
  // A is multiplied by the weight before its rows' scales are known, which
  // takes more range than f16 has.
  if (signature.find(Part::A)->traits.type != ElementType::BF16 ||
      signature.precision.accumulator != ElementType::F32)
    return makeError(
        "a product with a norm takes an A of bf16, and sums in f32; "
        "normalise any other A first");
  if (!isScaleType(weight->traits.type))
    return makeError(infoOf(Part::NormWeight).name, " holds ",
                     nameOf(weight->traits.type),
                     "; expected f32, f16 or bf16");
  if (variesK(signature.grouping) || signature.find(Part::ScaleB))
    return makeError(
        "a product with a norm takes neither block scaling, lists nor "
        "groups along K; normalise A first");
  return {};
}

Status tilegemm::checkAuxiliaryTypes(const Signature &signature) {
  for (const ArgumentSpec &spec : signature.arguments) {
    ElementType type = spec.traits.type;
    PartKind kind = kindOf(spec.part);
    std::string_view name = infoOf(spec.part).name;
    if ((kind == PartKind::BlockScale || kind == PartKind::Factor) &&
        !isScaleType(type))
      return makeError(name, " holds ", nameOf(type),
                       "; scales are f32, f16 or bf16");
    if (kind == PartKind::Indices && type != ElementType::S32 &&
        type != ElementType::S64)
      return makeError(name, " hold ", nameOf(type), "; expected s32 or s64");
    if (kind == PartKind::Addend &&
        (bitsOf(type) < 8 || type == ElementType::S64))
      return makeError(name, " holds ", nameOf(type),
                       "; expected a float, or an integer of 8 or 32 bits");
    if (kind == PartKind::BlockScale)
      TILEGEMM_TRY(checkBlockScales(signature));
  }
  return {};
}

/// To the nearest number of three significant bits.
static int64_t coarsen(double value) {
  int unit = std::max(std::ilogb(value) - 2, 0);
  return std::clamp<int64_t>(std::llround(std::ldexp(value, -unit)) << unit, 1,
                             kMaxExtent);
}

/// The geometric mean of each size, in which a member counts by its work.
static Sizes typicalSizes(std::span<const MatrixRef> as,
                          std::span<const MatrixRef> bs) {
  // However thin a member is, it costs as much as a small tile.
  auto workOf = [](const std::array<double, 3> &sizes) {
    double work = 1;
    for (double size : sizes)
      work *= std::max(size, 32.0);
    return work;
  };
  std::array<double, 3> mean = {};
  double total = 0;
  for (size_t i = 0; i < std::min(as.size(), bs.size()); ++i) {
    std::array sizes = {double(as[i].sizes[0]), double(bs[i].sizes[1]),
                        std::max(double(as[i].sizes[1]), 1.0)};
    if (sizes[0] < 1 || sizes[1] < 1)
      continue;
    total += workOf(sizes);
    for (int dim : {0, 1, 2})
      mean[dim] += workOf(sizes) * std::log(sizes[dim]);
  }
  if (total == 0)
    return {};
  for (double &size : mean)
    size = std::exp(size / total);
  return {{coarsen(mean[0]), coarsen(mean[1]), coarsen(mean[2])},
          coarsen(total / workOf(mean))};
}

Sizes tilegemm::sizesOf(Grouping grouping, std::span<const ArgumentSpec> specs,
                        std::span<const Argument> arguments) {
  auto matrices = [&](Part part) {
    return matricesOf(arguments[positionOf(part)]);
  };
  if (grouping == Grouping::List)
    return typicalSizes(matrices(Part::A), matrices(Part::B));
  const MatrixRef &a = matrices(Part::A)[0], &b = matrices(Part::B)[0];
  Sizes sizes = {{a.sizes[0], b.sizes[1], a.sizes[1]},
                 matrices(Part::C)[0].layers};
  // From the last to the first, so that offsets and counts prevail over layers.
  for (size_t i = specs.size(); i-- > 0;) {
    if (specs[i].part == Part::ARows)
      sizes.shape.m = matricesOf(arguments[i])[0].sizes[1];
    else if (describesGroups(specs[i].part))
      sizes.groups = matricesOf(arguments[i])[0].sizes[1];
  }
  return sizes;
}

//===- ProductFlags.cpp - The product that flags describe -----------------===//
//
// The flags become a call on matrices that have no memory, so they lead to the
// signature that the same call from Python would.
//
//===----------------------------------------------------------------------===//

#include "common/ProductFlags.h"

#include "common/WeightFlags.h"
#include "tilegemm/Runtime/Call.h"
#include "tilegemm/Support/Text.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <ranges>
#include <set>

using namespace tilegemm;
using namespace tilegemm::tools;
namespace cl = llvm::cl;

Result<GivenSizes> tools::readSizes(const KernelFlags &flags) {
  GivenSizes sizes;
  // Commas part the sizes of one shape, as in 64,64,64, or else a list's
  // shapes.
  if (Result<Shape> only = parseShape(flags.shape))
    sizes.shapes = {*only};
  else if (flags.shape.find_first_not_of("0123456789?, ") != std::string::npos)
    for (llvm::StringRef text : llvm::split(flags.shape, ',')) {
      TILEGEMM_TRY_ASSIGN(sizes.shapes.emplace_back(), parseShape(text));
    }
  else if (flags.shape.getNumOccurrences())
    return only.error();
  if (sizes.shapes.size() > 1)
    sizes.grouping = Grouping::List;
  for (auto [flag, grouping] : {std::pair(&flags.batch, Grouping::Batch),
                                std::pair(&flags.mGroups, Grouping::M),
                                std::pair(&flags.kGroups, Grouping::K)}) {
    if (!flag->getNumOccurrences())
      continue;
    if (sizes.grouping != Grouping::None)
      return makeError("give only one of --batch, --m-groups, --k-groups and a "
                       "list of shapes");
    sizes.grouping = grouping;
    sizes.groups = *flag;
    if (sizes.groups < 1 || sizes.groups > kMaxGroups)
      return makeError("--", flag->ArgStr.str(), " is ", sizes.groups,
                       "; it must be from 1 to ", kMaxGroups);
  }
  return sizes;
}

/// The type that `flag` names, or `fallback` if it was not given.
static Result<ElementType> typeOf(const cl::opt<std::string> &flag,
                                  ElementType fallback) {
  if (!flag.getNumOccurrences())
    return fallback;
  Result<ElementType> type = parseElementType(flag);
  if (!type)
    return makeError("--", flag.ArgStr.str(), ": ", type.error().message);
  return type;
}

Result<std::string> tools::wordOf(const cl::opt<std::string> &flag,
                                  llvm::ArrayRef<std::string_view> words) {
  std::string word = normalizeName(flag);
  if (flag.getNumOccurrences() && !llvm::is_contained(words, word))
    return makeError("--", flag.ArgStr.str(), " is '", flag.getValue(),
                     "'; use one of ", commaSeparated(words, std::identity()));
  return word;
}

std::string tools::layoutOf(const KernelFlags &flags) {
  if (flags.layout.getNumOccurrences())
    return normalizeName(flags.layout);
  return flags.weights.getNumOccurrences() ||
                 flags.microscaled.getNumOccurrences()
             ? "nt"
             : "nn";
}

/// The parts that --with names.
static Result<std::set<Part>> readWith(const KernelFlags &flags) {
  static const std::map<std::string, Part> kWords = {
      {"a_rows", Part::ARows},    {"c_rows", Part::CRows},
      {"counts", Part::Counts},   {"layers", Part::Layers},
      {"norm", Part::NormWeight}, {"residual", Part::Residual},
      {"aux", Part::Aux}};
  std::set<Part> parts;
  if (!flags.with.getNumOccurrences())
    return parts;
  for (llvm::StringRef word : llvm::split(flags.with, ',')) {
    auto known = kWords.find(normalizeName(word.trim()));
    if (known == kWords.end())
      return makeError(
          "--with has '", word.str(), "'; use any of ",
          commaSeparated(std::views::keys(kWords), std::identity()));
    parts.insert(known->second);
  }
  return parts;
}

/// The types alone, of a product with --microscaled. Its scales lie as its
/// codes do, unless they are tiled.
static Result<Problem> microscaledProblem(const KernelFlags &flags) {
  using enum ElementType;
  TILEGEMM_TRY_ASSIGN(
      std::string word,
      wordOf(flags.microscaled, {"mxfp8", "mxfp4", "nvfp4", "mxfp8-tiled",
                                 "mxfp4-tiled", "nvfp4-tiled"}));
  auto [format, order] = llvm::StringRef(word).split('-');
  if (flags.weights.getNumOccurrences())
    return makeError(
        "--microscaled is for A and B, and --weights for B alone; drop one");
  TILEGEMM_TRY_ASSIGN(auto a,
                      typeOf(flags.dtype, format == "mxfp8" ? E4M3 : E2M1));
  TILEGEMM_TRY_ASSIGN(auto b,
                      typeOf(flags.bDtype, format == "mxfp8" ? E4M3 : E2M1));
  TILEGEMM_TRY_ASSIGN(auto c, typeOf(flags.outDtype, BF16));
  TILEGEMM_TRY_ASSIGN(Problem problem,
                      denseProblem({}, layoutOf(flags), a, b, storageOf(c)));
  TILEGEMM_TRY_ASSIGN(problem.accumulator, typeOf(flags.accDtype, F32));
  MatrixTraits scales = {format == "nvfp4" ? E4M3 : E8M0};
  scales.isTiled = !order.empty();
  problem.microscales = {scales, scales};
  TILEGEMM_TRY(checkTypes(problem));
  return problem;
}

/// The types alone.
static Result<Problem> bareProblem(const KernelFlags &flags,
                                   const std::optional<Weights> &weights) {
  if (flags.microscaled.getNumOccurrences())
    return microscaledProblem(flags);
  TILEGEMM_TRY_ASSIGN(auto a, typeOf(flags.dtype, ElementType::F16));
  TILEGEMM_TRY_ASSIGN(auto b,
                      typeOf(flags.bDtype, weights ? weights->codes : a));
  if (weights && !dequantizesTo(b, a))
    return makeError("--dtype is ", nameOf(a),
                     ", but beside --weights it is that of A; use f16 or bf16");
  bool isScaled = isInteger(a) && flags.scales.getNumOccurrences();
  TILEGEMM_TRY_ASSIGN(auto c,
                      typeOf(flags.outDtype, isScaled ? ElementType::BF16
                                                      : defaultResult(a, b)));
  TILEGEMM_TRY_ASSIGN(Problem problem,
                      denseProblem({}, layoutOf(flags), a, b, storageOf(c)));
  TILEGEMM_TRY_ASSIGN(problem.accumulator,
                      typeOf(flags.accDtype, problem.accumulator));
  TILEGEMM_TRY(checkTypes(a, b, problem.accumulator, problem.c.type));
  return problem;
}

namespace {
/// Makes the call that the flags describe. It holds the call's lists.
class CallBuilder {
public:
  CallBuilder(const KernelFlags &flags, const GivenSizes &sizes)
      : flags(flags), sizes(sizes) {}
  Result<Arrangement> build();

private:
  Shape withStandIns(Shape shape) const;
  void addMember(const Shape &shape);
  void addWeightParameters(const Shape &shape);
  void addNeighbours(const Shape &shape);
  void add(Part part, ElementType type, std::array<int64_t, 2> own,
           bool isStack, bool isTransposed = false);
  Argument argumentOf(Part part);
  bool hasTiledScales() const {
    return bare.microscales && bare.microscales->a.isTiled;
  }

  const KernelFlags &flags;
  const GivenSizes &sizes;
  std::optional<Weights> weights;
  Problem bare;
  std::string bias, scales;
  std::set<Part> with;
  Activation activation = Activation::None;
  PerPart<std::vector<MatrixRef>> matrices;
};
} // namespace

/// A dynamic size stands as one that is as unaligned as it may be.
Shape CallBuilder::withStandIns(Shape shape) const {
  constexpr int64_t kOdd = 2 * kScaleBlock + 1;
  if (shape.n == kDynamic && isGated(activation))
    shape.n =
        2 * kOdd * (scales == "block" || hasTiledScales() ? kScaleBlock : 1);
  if (shape.k == kDynamic && weights && weights->isInterleaved)
    shape.k = kOdd * codesPerChunk(weights->codes);
  if (shape.k == kDynamic && bare.microscales)
    shape.k = kOdd * bare.microscales->block();
  for (int64_t *size : {&shape.m, &shape.n, &shape.k})
    if (*size == kDynamic)
      *size = kOdd;
  return shape;
}

void CallBuilder::add(Part part, ElementType type, std::array<int64_t, 2> own,
                      bool isStack, bool isTransposed) {
  auto [rows, cols] = own;
  MatrixRef &matrix = matrices[part].emplace_back();
  matrix.type = storageOf(type);
  matrix.sizes = {rows, cols};
  matrix.strides = {isTransposed ? 1 : cols, isTransposed ? rows : 1};
  if (isStack && sizes.groups != kDynamic) {
    matrix.layers = sizes.groups;
    matrix.layerStride = rows * cols;
  }
}

void CallBuilder::addWeightParameters(const Shape &shape) {
  Indexing ofGroups = {{Axis::K, Axis::N}, {weights->groupSize, 1}};
  for (auto [part, type] : {std::pair(Part::WeightScale, weights->scale),
                            std::pair(Part::WeightZero, weights->zero)})
    if (type)
      add(part, *type, ofGroups.sizesIn({shape}), true);
  // --scales gives B such a factor already.
  if (weights->hasColumnScales && scales.empty())
    add(Part::ScaleB, ElementType::F32, {1, shape.n}, true);
}

/// Adds what --with names, and any offsets.
void CallBuilder::addNeighbours(const Shape &shape) {
  if (hasOffsets(sizes.grouping) && !with.contains(Part::Counts))
    add(Part::Offsets, ElementType::S32, {1, sizes.groups}, false);
  MatrixRef like = matrices[Part::C].back();
  // A residual at C's own address would be C itself.
  alignas(kMaxAccessBits / 8) static std::byte elsewhere;
  like.data = &elsewhere;
  for (Part part : with) {
    if (part == Part::Residual || part == Part::Aux)
      matrices[part].push_back(like);
    else
      add(part, part == Part::NormWeight ? bare.a.type : ElementType::S32,
          infoOf(part).indexing.sizesIn({shape, sizes.groups}), false);
  }
  if (isGated(activation))
    matrices[Part::AuxUp] = matrices[Part::Aux];
}

/// Each group has its own of whatever offsets do not cut.
void CallBuilder::addMember(const Shape &shape) {
  using enum ElementType;
  auto [m, n, k] = shape;
  bool cutsM = sizes.grouping == Grouping::M,
       cutsK = sizes.grouping == Grouping::K;
  std::string layout = layoutOf(flags);
  // The matrix behind row indices has rows even if the product has none.
  auto rowsBehind = [&](Part indices) {
    return shape.m == 0 && flags.dynamic && with.contains(indices) ? 2
                                                                   : shape.m;
  };
  add(Part::A, bare.a.type, {rowsBehind(Part::ARows), k}, !cutsM && !cutsK,
      layout[0] == 't');
  add(Part::B, bare.b.type, {k, n}, !cutsK, layout[1] == 't');
  add(Part::C, bare.c.type,
      {rowsBehind(Part::CRows), isGated(activation) ? n / 2 : n}, !cutsM);
  if (weights)
    addWeightParameters(shape);
  if (bare.microscales) {
    ElementType type = bare.microscales->a.type;
    auto addScales = [&](Part part, bool isStack, bool isTransposed) {
      ArgumentSpec spec = {
          .traits = {type}, .part = part, .isTiled = hasTiledScales()};
      add(part, type, spec.indexing().sizesIn({shape}), isStack, isTransposed);
    };
    addScales(Part::MicroscaleA, !cutsM, layout[0] == 't' && !hasTiledScales());
    addScales(Part::MicroscaleB, true, layout[1] == 't' || hasTiledScales());
  }
  if (scales == "block") {
    add(Part::ScaleA, F32, infoOf(Part::ScaleA).indexing.sizesIn({shape}),
        !cutsM);
    add(Part::ScaleB, F32, infoOf(Part::ScaleB).indexing.sizesIn({shape}),
        true);
  } else if (!scales.empty()) {
    add(Part::ScaleA, F32, {scales == "row" ? m : 1, 1}, !cutsM);
    add(Part::ScaleB, F32, {1, scales == "row" ? n : 1}, true);
  }
  if (!bias.empty())
    add(Part::Bias, bitsOf(bare.c.type) > 8 ? bare.c.type : F32,
        {bias == "column" ? 1 : m, bias == "row" ? 1 : n},
        !cutsM || bias == "column");
  addNeighbours(shape);
}

Argument CallBuilder::argumentOf(Part part) {
  std::span<const MatrixRef> members = matrices[part];
  return sizes.grouping == Grouping::List ? Argument(members)
                                          : Argument(members.front());
}

Result<Arrangement> CallBuilder::build() {
  TILEGEMM_TRY_ASSIGN(weights, readWeights(flags, sizes));
  TILEGEMM_TRY_ASSIGN(bare, bareProblem(flags, weights));
  TILEGEMM_TRY_ASSIGN(bias, wordOf(flags.bias, {"column", "row", "element"}));
  TILEGEMM_TRY_ASSIGN(scales, wordOf(flags.scales, {"tensor", "row", "block"}));
  TILEGEMM_TRY_ASSIGN(activation, parseActivation(flags.activation));
  TILEGEMM_TRY_ASSIGN(with, readWith(flags));
  for (const Shape &shape : sizes.shapes)
    addMember(withStandIns(shape));
  bool tf32 =
      bare.a.type == ElementType::TF32 || bare.b.type == ElementType::TF32;
  std::vector<std::pair<Part, Argument>> auxiliaries;
  for (const PartInfo &info : kParts)
    if (!llvm::is_contained({Part::A, Part::B, Part::C}, info.part) &&
        !matrices[info.part].empty())
      auxiliaries.emplace_back(info.part, argumentOf(info.part));
  // The kernel takes its value at launch.
  if (with.contains(Part::NormWeight))
    auxiliaries.emplace_back(Part::NormEpsilon, 0.0);
  TILEGEMM_TRY_ASSIGN(
      Arrangement call,
      arrange({.a = argumentOf(Part::A),
               .b = argumentOf(Part::B),
               .c = argumentOf(Part::C),
               .grouping = sizes.grouping,
               .auxiliaries = auxiliaries,
               .alpha = flags.alpha,
               .beta = flags.beta,
               .activation = activation,
               .precision = {bare.accumulator, tf32, flags.fastAccum},
               .groupSize = weights ? weights->groupSize : kWholeAxis,
               .isInterleaved = weights && weights->isInterleaved}));
  if (scales == "block")
    TILEGEMM_TRY(checkBlockScales(call.signature));
  TILEGEMM_TRY(checkMicroscales(call.signature));
  TILEGEMM_TRY(checkIndices(call.signature));
  TILEGEMM_TRY(checkNorm(call.signature));
  return call;
}

/// Makes constants of the sizes, and packs each argument closely, unless it is
/// every other element of a matrix.
static void fixSizes(Arrangement &call) {
  for (auto [spec, argument] :
       llvm::zip_equal(call.signature.arguments, call.arguments)) {
    const auto *matrix = std::get_if<MatrixRef>(&argument);
    if (!matrix)
      continue;
    auto [rows, cols] = spec.sizes = matrix->sizes;
    bool isSpread = spec.traits.major == Major::None;
    spec.strides = isSpread ? matrix->strides
                   : spec.traits.major == Major::Row
                       ? std::array{cols, int64_t{1}}
                       : std::array{int64_t{1}, rows};
    spec.offset = 0;
    if (spec.form == Form::Stack) {
      spec.layers = matrix->layers;
      spec.layerStride = isSpread ? matrix->layerStride : rows * cols;
    }
  }
}

Status tools::readProduct(const KernelFlags &flags, Job &job) {
  TILEGEMM_TRY_ASSIGN(GivenSizes given, readSizes(flags));
  if (given.shapes.empty())
    return makeError("give an .mlir file, or a problem such as --shape "
                     "256x4096x4096 --dtype bf16; --help lists the flags");
  bool isList = given.grouping == Grouping::List;
  bool isOpen = llvm::any_of(given.shapes, [](const Shape &shape) {
    return std::min({shape.m, shape.n, shape.k}) == kDynamic;
  });
  if (isList && isOpen)
    return makeError("a list is planned for its members' sizes; give a number "
                     "for each '?'");
  CallBuilder builder(flags, given);
  TILEGEMM_TRY_ASSIGN(Arrangement call, builder.build());
  job.dense = !flags.dynamic && !isOpen && !isList;
  if (job.dense)
    fixSizes(call);
  job.signature = call.signature;
  if (job.dense) {
    TILEGEMM_TRY_ASSIGN(Program program, job.open());
    TILEGEMM_TRY_ASSIGN(auto request, program.request());
    job.problem = request.first;
    return {};
  }
  Sizes sizes =
      sizesOf(given.grouping, call.signature.arguments, call.arguments);
  for (auto size : {&Shape::m, &Shape::n, &Shape::k})
    if (given.shapes.front().*size == kDynamic)
      sizes.shape.*size = kDynamic;
  job.problem = problemOf(job.signature, sizes);
  return {};
}

//===- RunSizes.cpp - The sizes and the offsets to run with ---------------===//

#include "RunSizes.h"

#include "common/ProductFlags.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace tilegemm;
using namespace tilegemm::tools;

static constexpr Shape kOpen = {kDynamic, kDynamic, kDynamic};
/// For the dynamic sizes of a list that --shape does not give.
static constexpr Shape kDefaultList[] = {
    {kDefaultSize, kDefaultSize, kDefaultSize}, {32, 160, 96}, {96, 32, 352}};

namespace {
/// What a kernel's types say of its sizes. N covers both halves of a gate.
struct FixedSizes {
  Shape shape = kOpen;
  Grouping grouping = Grouping::None;
  int64_t groups = kDynamic;
  int halves = 1;
  bool hasCounts = false;
  /// Those of the stacks, if the kernel has `layers`.
  std::optional<int64_t> layers = std::nullopt;
};
} // namespace

/// Takes the first three arguments to be A, B and C.
static FixedSizes fixedSizesOf(const Manifest &manifest) {
  FixedSizes fixed;
  // A kernel with swapped operands has its groups along N.
  fixed.grouping = hasLeftOvers(manifest.grid.grouping)
                       ? Grouping::M
                       : manifest.grid.grouping;
  auto &[m, n, k] = fixed.shape;
  // kDynamic is less than any size.
  auto note = [](int64_t &size, int64_t own, bool mayRepeat = false) {
    if (!mayRepeat || own != 1)
      size = std::max(size, own);
  };
  fixed.hasCounts = findPart(manifest.arguments, Part::Counts).has_value();
  if (findPart(manifest.arguments, Part::Layers))
    fixed.layers = kDynamic;
  for (auto [index, spec] : llvm::enumerate(manifest.arguments)) {
    Part part = index < 3 ? kParts[index].part : spec.part;
    bool isInput = part == Part::Input && manifest.isMatmul;
    bool isResult = kindOf(part) == PartKind::Result;
    if ((part == Part::A || isResult || part == Part::ScaleA ||
         (part == Part::MicroscaleA && !spec.isTiled) || isInput) &&
        !hasRowIndices(manifest.arguments, part))
      note(m, spec.sizes[0], isInput);
    if (part == Part::ARows || part == Part::CRows)
      note(m, spec.sizes[1]);
    if (part == Part::B || isResult || part == Part::Up ||
        (part == Part::MicroscaleB && !spec.isTiled) ||
        kindOf(part) == PartKind::GroupParameter || isInput)
      note(n, spec.sizes[1], isInput);
    if (part == Part::B || part == Part::Up)
      note(k, spec.sizes[0]);
    if (part == Part::A || part == Part::NormWeight)
      note(k, spec.sizes[1]);
    if (describesGroups(part))
      note(fixed.groups, spec.sizes[1]);
    if (fixed.layers)
      note(*fixed.layers, spec.layers, part != Part::B);
    else
      note(fixed.groups, spec.layers, !isResult);
    fixed.halves += part == Part::Up;
  }
  if (n != kDynamic)
    n *= fixed.halves;
  return fixed;
}

static Result<FixedSizes> fixedSizesOf(const Job &job) {
  if (!job.source)
    return FixedSizes{.grouping = job.signature.grouping,
                      .halves = job.problem->halves.n,
                      .hasCounts = job.signature.find(Part::Counts) != nullptr,
                      .layers = job.signature.find(Part::Layers)
                                    ? std::optional(kDynamic)
                                    : std::nullopt};
  TILEGEMM_TRY_ASSIGN(Program program, job.lower(job.pins));
  FixedSizes fixed = fixedSizesOf(program.manifest());
  if (job.problem && !program.manifest().isMatmul)
    fixed.shape = job.problem->shape;
  return fixed;
}

static Result<Shape> chooseShape(const Job &job, const FixedSizes &fixed,
                                 const Shape &given, const Shape &fallback) {
  Shape shape;
  for (auto size : {&Shape::m, &Shape::n, &Shape::k}) {
    if (fixed.shape.*size != kDynamic && given.*size != kDynamic &&
        fixed.shape.*size != given.*size)
      return makeError("--shape is ", given, " but ", job.sourceName,
                       " is for ", fixed.shape,
                       "; change only the sizes that are '?'");
    shape.*size = std::max(fixed.shape.*size, given.*size);
  }
  if (shape.n != kDynamic && shape.n % fixed.halves)
    return makeError("--shape is ", given,
                     ", but its N counts both halves of "
                     "a gated product; make it even");
  return Shape{shape.m == kDynamic ? fallback.m : shape.m,
               shape.n == kDynamic ? fallback.n : shape.n / fixed.halves,
               shape.k == kDynamic ? fallback.k : shape.k};
}

static Result<std::vector<int64_t>> parseOffsets(llvm::StringRef text,
                                                 int64_t total) {
  std::vector<int64_t> offsets;
  for (llvm::StringRef word : llvm::split(text, ',')) {
    int64_t start = offsets.empty() ? 0 : offsets.back(), end = 0;
    if (word.trim().getAsInteger(10, end) || end < start || end > total)
      return makeError("--offsets has '", word.str(), "' where it needs ",
                       start, " to ", total,
                       ", since offsets never decrease or pass the end");
    offsets.push_back(end);
  }
  return offsets;
}

/// The groups' shares follow a Dirichlet(0.5), so many are small.
static std::vector<int64_t> drawOffsets(int64_t groups, int64_t total,
                                        std::mt19937_64 &random) {
  std::vector<double> ends(groups);
  std::gamma_distribution share(0.5);
  for (double &end : ends)
    end = share(random);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int64_t> offsets;
  offsets.reserve(groups);
  for (double end : ends)
    offsets.push_back(std::llround(end / ends.back() * double(total)));
  return offsets;
}

static std::string_view spell(Grouping grouping) {
  constexpr std::array kNames = {"one product",    "a batch",
                                 "groups along M", "groups along N",
                                 "groups along K", "a list"};
  return kNames[static_cast<size_t>(grouping)];
}

Result<RunSizes> tools::chooseSizes(const Job &job, const KernelFlags &flags,
                                    const std::optional<std::string> &offsets,
                                    std::mt19937_64 &random) {
  TILEGEMM_TRY_ASSIGN(GivenSizes given, readSizes(flags));
  TILEGEMM_TRY_ASSIGN(FixedSizes fixed, fixedSizesOf(job));
  if (given.grouping != Grouping::None && given.grouping != fixed.grouping)
    return makeError("the flags ask for ", spell(given.grouping), ", but ",
                     job.sourceName, " is for ", spell(fixed.grouping));
  if (offsets && !hasOffsets(fixed.grouping))
    return makeError("--offsets needs groups along M or K, and this is ",
                     spell(fixed.grouping), "; see --m-groups and --k-groups");
  if (offsets && fixed.hasCounts)
    return makeError("--offsets is not for groups with counts; drop it");

  RunSizes sizes = {fixed.grouping, {}};
  bool isList = fixed.grouping == Grouping::List;
  if (given.shapes.empty())
    given.shapes.assign(isList ? std::size(kDefaultList) : 1, kOpen);
  for (auto [index, shape] : llvm::enumerate(given.shapes)) {
    TILEGEMM_TRY_ASSIGN(
        sizes.shapes.emplace_back(),
        chooseShape(job, fixed, shape,
                    kDefaultList[index % std::size(kDefaultList)]));
  }
  sizes.groups = std::ssize(sizes.shapes);
  if (isList || fixed.grouping == Grouping::None)
    return sizes;

  Shape &shape = sizes.shapes.front();
  int64_t total = fixed.grouping == Grouping::M ? shape.m : shape.k;
  int64_t listed = kDynamic;
  if (offsets) {
    TILEGEMM_TRY_ASSIGN(sizes.offsets, parseOffsets(*offsets, total));
    listed = std::ssize(sizes.offsets);
  }
  sizes.groups = std::max({fixed.groups, given.groups, listed});
  for (int64_t count : {fixed.groups, given.groups, listed})
    if (count != kDynamic && count != sizes.groups)
      return makeError("the groups number both ", count, " and ", sizes.groups,
                       "; the flags, the offsets and any file must agree");
  if (sizes.groups == kDynamic)
    sizes.groups =
        fixed.hasCounts ? std::gcd(shape.m, kTypicalGroups) : kTypicalGroups;
  if (sizes.groups > kMaxGroups)
    return makeError(job.sourceName, " has ", sizes.groups,
                     " groups, and gemm-run takes at most ", kMaxGroups);
  if (fixed.layers)
    sizes.layerCount = *fixed.layers == kDynamic ? sizes.groups : *fixed.layers;
  if (!fixed.hasCounts && hasOffsets(fixed.grouping) && !offsets)
    sizes.offsets = drawOffsets(sizes.groups, total, random);
  // Counts give each group an equal share.
  if (fixed.hasCounts && sizes.groups > 0 &&
      std::max(fixed.shape.m, given.shapes.front().m) == kDynamic)
    shape.m = roundUp(shape.m, sizes.groups);
  return sizes;
}

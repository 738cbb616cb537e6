//===- Family.cpp - The kernels that calls of any size share --------------===//
//
// Sizes fall into a few regions, which want different kernels. Each region has
// a palette, made when a call first needs it from shapes spread over the
// region.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Planner/Family.h"

#include "ExpectedWork.h"
#include "Palette.h"
#include "tilegemm/Support/Try.h"

#include <bit>
#include <cmath>
#include <map>
#include <mutex>
#include <tuple>

using namespace tilegemm;

namespace {
enum class Region : uint8_t {
  /// K is 1.
  Outer,
  /// M and N are small, and K is small too or is not.
  Small,
  Deep,
  /// B is far the largest matrix.
  Row,
  FewRows,
  /// A is.
  Column,
  FewColumns,
  Large,
  /// As FewRows and Large, for the widths of most models' layers.
  LayerOfFewRows,
  Layer,
};

/// Sizes are log-uniform between each two of these, and the three parts hold a
/// sixth, two thirds and a sixth of them.
using Spread = std::array<int64_t, 4>;

struct RegionInfo {
  Spread m, n, k;
  /// The kernels for a signature in which all, some or none of A, B and C are
  /// aligned.
  size_t ofAll, ofSome = 0, ofNone = 0;
  /// Those for quantised weights, which are large and seldom meet many rows.
  size_t ofWeights = 0;
};
} // namespace

static constexpr int64_t kSmall = 256, kFew = 128, kWidthUnit = 512;
static constexpr Spread kOne = {1, 1, 1, 1}, kAny = {2, 32, 8192, 65536},
                        kSmallSizes = {2, 8, 208, kSmall},
                        kFewSizes = {2, 6, 96, kFew},
                        kTokens = {kFew, 192, 4096, 65536},
                        kFeatures = {kFew, 640, 16384, 65536},
                        kDepths = {8, 640, 16384, 65536},
                        kWidths = {2 * kWidthUnit, 2048, 16384, 65536},
                        kWeightSides = {256, 2048, 28672, 65536},
                        kGradientSides = {kFew, 576, 8192, 65536},
                        kGradientDepths = {8, 2048, 32768, 65536};

/// In the order of Region. Random shapes seldom have a layer's widths, and no K
/// or N of 1 is aligned. The others of each kind add up to at most 80.
static constexpr std::array<RegionInfo, 10> kRegions = {{
    {kAny, kAny, kOne, 1, 2, 2, 1},
    {kSmallSizes, kSmallSizes, kSmallSizes, 4, 4, 4, 2},
    {kSmallSizes, kSmallSizes, {kSmall, 512, 16384, 65536}, 8, 4, 4, 2},
    {kOne, kDepths, kDepths, 6, 4, 4, 10},
    {kFewSizes, kFeatures, kDepths, 20, 4, 9, 38},
    {kAny, kOne, kAny, 2, 2, 2, 1},
    {kTokens, kFewSizes, kDepths, 6, 2, 7, 2},
    {kTokens, kFeatures, kDepths, 33, 6, 8, 26},
    {kFewSizes, kWidths, kWidths, 28},
    {kTokens, kWidths, kWidths, 34},
}};
/// Groups have a count as well as sizes, and a family for each power of two.
static constexpr size_t kKernelsForGroups = 16;
/// The shapes that are planned, and those that are judged, for each kernel.
static constexpr size_t kPlannedShapes = 3, kJudgedShapes = 48;

/// The sizes of a typical group.
static Shape shapeOfGroup(const Sizes &sizes, Grouping grouping) {
  auto [m, n, k] = sizes.shape;
  int64_t groups = std::max<int64_t>(sizes.groups, 1);
  return {grouping == Grouping::M ? ceilDiv(m, groups) : m, n,
          grouping == Grouping::K ? ceilDiv(k, groups) : k};
}

static Region regionOf(const Shape &shape) {
  auto [m, n, k] = shape;
  m = representativeRows(m);
  if (k == 1)
    return Region::Outer;
  if (m == 1 || n == 1)
    return m == 1 ? Region::Row : Region::Column;
  if (std::max(m, n) <= kSmall)
    return k <= kSmall ? Region::Small : Region::Deep;
  if (m <= kFew)
    return Region::FewRows;
  return n <= kFew ? Region::FewColumns : Region::Large;
}

int64_t tilegemm::representativeRows(int64_t rows) {
  // No tile but a vector's is finer than 8 rows, and seven bits tell the waves.
  constexpr int kFinest = 8, kBits = 7;
  if (rows <= kFinest)
    return rows;
  auto unit =
      static_cast<int64_t>(std::bit_floor(uint64_t(rows))) >> (kBits - 1);
  return std::min(roundUp(rows, std::max<int64_t>(unit, kFinest)), kMaxExtent);
}

//===----------------------------------------------------------------------===//
// Signatures
//===----------------------------------------------------------------------===//

static bool isAligned(const MatrixTraits &traits) {
  return traits.accessBits() == kMaxAccessBits;
}

/// Whether a kernel for unaligned matrices can take these operands too.
static bool hasPlainOperands(const Problem &problem) {
  return !problem.isQuantized() && !problem.microscales && !problem.norm;
}

Signature tilegemm::sharedSignature(Signature signature, const Sizes &sizes) {
  // Odd and even M would else have a family each.
  for (ArgumentSpec &spec : signature.arguments)
    if (isEpilogueInput(spec.part) && spec.sizes[1] == 1)
      spec.traits.alignBits = spec.traits.extentBits = bitsOf(spec.traits.type);

  Problem problem = problemOf(signature, sizes);
  bool a = isAligned(problem.a), b = isAligned(problem.b),
       c = isAligned(problem.c);
  // Groups are never repacked, so they need all the alignment that they have.
  if (problem.grouping != Grouping::None || !hasPlainOperands(problem) ||
      (a && b && c))
    return signature;

  // Alignment is kept where a matrix is large, or where both operands have it.
  using enum Region;
  Region region = regionOf(problem.shape);
  bool isTiny = region <= Deep;
  bool keepsA = !isTiny && (region >= Column || (a && b)),
       keepsB = !isTiny && (region <= FewRows || region == Large || (a && b)),
       keepsC = region == Large && c;
  const auto &[m, n, k] = sizes.shape;
  for (ArgumentSpec &spec : signature.arguments) {
    if (spec.form == Form::Scalar ||
        !(isMainMatrix(spec.part) || isEpilogueInput(spec.part)))
      continue;
    bool isOperand = kindOf(spec.part) == PartKind::Multiplicand;
    bool keeps = !isOperand ? keepsC : spec.part == Part::A ? keepsA : keepsB;
    if (keeps && !isOperand)
      continue;
    MatrixTraits &traits = spec.traits;
    for (int *bits : {&traits.alignBits, &traits.extentBits})
      if (!keeps || *bits < kMaxAccessBits)
        *bits = std::min(*bits, std::max(bitsOf(traits.type), 8));
    // A vector is also a matrix whose lines have one element.
    if (traits.major != Major::None && isMainMatrix(spec.part) &&
        (isOperand ? k : n) == 1 && bitsOf(traits.type) >= 8)
      traits.major =
          isOperand && spec.part != Part::A ? Major::Column : Major::Row;
  }
  return signature;
}

//===----------------------------------------------------------------------===//
// Palettes
//===----------------------------------------------------------------------===//

/// The size at `place`, from 0 to 1, among those of `spread`, rounded to so
/// many significant bits.
static int64_t sizeAt(const Spread &spread, double place, int bits) {
  constexpr std::array kPlaces = {0.0, 1.0 / 6, 5.0 / 6, 1.0};
  size_t part = std::ranges::upper_bound(kPlaces, place) - kPlaces.begin() - 1;
  double logSize =
      std::lerp(std::log2(spread[part]), std::log2(spread[part + 1]),
                (place - kPlaces[part]) / (kPlaces[part + 1] - kPlaces[part]));
  double unit = std::exp2(std::max(std::floor(logSize) + 1 - bits, 0.0));
  return std::llround(std::round(std::exp2(logSize) / unit) * unit);
}

/// The shape number `index` of a sequence that spreads evenly over `region`.
static Shape sampleOf(const Problem &problem, const RegionInfo &region,
                      size_t index) {
  auto place = [&](double prime) {
    return std::fmod(0.5 + double(index) * std::sqrt(prime), 1.0);
  };
  // Half of a model's sizes are powers of two. Its widths have few significant
  // bits, but it may get any number of tokens.
  auto draw = [&](const Spread &spread, double prime, double other, int bits) {
    return sizeAt(spread, place(prime), place(other) < 0.5 ? 1 : bits);
  };
  Shape shape = {draw(region.m, 2, 7, 7), draw(region.n, 3, 11, 4),
                 draw(region.k, 5, 13, 4)};
  // A few have lines that straddle the cache's, and want more multicast.
  constexpr double kStraddlingShare = 0.2;
  if (place(19) < kStraddlingShare && !problem.isQuantized() &&
      region.n != kWidths)
    for (int64_t *size : {&shape.n, &shape.k})
      *size += *size > kSmall ? 16 : 0;
  if (region.n == kWidths)
    for (int64_t *size : {&shape.n, &shape.k})
      *size = roundUp(*size, kWidthUnit);
  // The members of a batch are often cubes, whatever their size.
  if (problem.grouping == Grouping::Batch && region.m == region.k && index % 2)
    shape.n = shape.k = shape.m;
  // As many rows as groups are taken to be a row for each.
  if (hasRowForEachGroup(problem))
    shape.m = problem.groups;
  else if (problem.grouping == Grouping::M)
    shape.m = shape.m * problem.groups -
              std::llround(place(17) * double(problem.groups - 1));
  else if (problem.grouping == Grouping::K)
    shape.k *= problem.groups;

  // The cost model takes a line's length for its stride.
  for (auto [traits, rows, cols] : {std::tuple(problem.a, &shape.m, &shape.k),
                                    {problem.b, &shape.k, &shape.n},
                                    {problem.c, &shape.m, &shape.n}})
    if (int64_t &length = *(traits.major == Major::Row ? cols : rows);
        !isAligned(traits) && length > 2 && length % 2 == 0)
      --length;
  return shape;
}

static int alignedMatrices(const Problem &problem) {
  return isAligned(problem.a) + isAligned(problem.b) + isAligned(problem.c);
}

static size_t kernelsFor(const Problem &problem, const RegionInfo &region) {
  if (problem.grouping != Grouping::None)
    return kKernelsForGroups;
  if (problem.isQuantized())
    return region.ofWeights;
  int aligned = alignedMatrices(problem);
  if (aligned == 3 || !hasPlainOperands(problem))
    return region.ofAll;
  return aligned > 0 ? region.ofSome : region.ofNone;
}

/// The region with the sizes that such operands are likely to have.
static RegionInfo likelySizes(const Problem &problem, Region region) {
  RegionInfo info = kRegions[static_cast<size_t>(region)];
  if (info.k != kDepths)
    return info;
  if (region == Region::Large && problem.a.major == Major::Column) {
    // A weight's gradient has features on both sides, and sums over the tokens.
    info.m = info.n = kGradientSides;
    info.k = kGradientDepths;
  } else if (problem.isQuantized() && problem.grouping == Grouping::None &&
             region != Region::FewColumns) {
    info.n = info.k = kWeightSides;
  }
  return info;
}

static Palette makePalette(const Problem &problem, Region region,
                           const Target &target, const Config &pins) {
  RegionInfo info = likelySizes(problem, region);
  size_t count = kernelsFor(problem, info);
  // Where a few kernels must span the widest region, long products come first.
  bool favoursLong = region == Region::Large && alignedMatrices(problem) < 3;
  std::vector<Shape> planned;
  std::vector<Palette::Sample> judged;
  for (size_t i = 0; i < kJudgedShapes * count; ++i) {
    Shape shape = sampleOf(problem, info, i);
    double work = double(shape.m) * double(shape.n * shape.k) / 0x1p40;
    judged.push_back({shape, favoursLong ? std::pow(work, 0.2) : 1});
    if (i < kPlannedShapes * count)
      planned.push_back(shape);
  }
  return {problem,
          target,
          pins,
          planned,
          judged,
          count,
          pins.splitK ? Palette::Splits::Fixed : Palette::Splits::ByLaunch};
}

/// A model runs its few widths for long, so they are worth kernels that fill
/// the GPU closely.
static bool isLayer(const Problem &problem) {
  auto isWidth = [](int64_t size) {
    return size > kWidthUnit && size % kWidthUnit == 0;
  };
  return isWidth(problem.shape.n) && isWidth(problem.shape.k) &&
         problem.grouping == Grouping::None && hasPlainOperands(problem) &&
         problem.a.major == Major::Row && alignedMatrices(problem) == 3;
}

/// Palettes are never removed, and are no more than the kernels that they lead
/// to.
static const Palette &paletteFor(Problem problem, const Target &target,
                                 const Config &pins) {
  struct Entry {
    std::once_flag once;
    std::optional<Palette> palette;
  };
  static std::mutex mutex;
  // Another thread may be choosing while the process exits.
  static auto &entries =
      *new std::map<std::tuple<Region, Problem, Target, Config>, Entry>();

  Region region =
      regionOf(shapeOfGroup({problem.shape, problem.groups}, problem.grouping));
  if (region == Region::FewRows && isLayer(problem))
    region = Region::LayerOfFewRows;
  else if (region == Region::Large && isLayer(problem))
    region = Region::Layer;
  bool hasRowForEach = hasRowForEachGroup(problem);
  problem.groups = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(problem.groups)));
  problem.shape = {hasRowForEach ? problem.groups : kDynamic, kDynamic,
                   kDynamic};
  std::unique_lock lock(mutex);
  Entry &entry = entries[{region, problem, target, pins}];
  lock.unlock();
  std::call_once(entry.once, [&] {
    entry.palette = makePalette(problem, region, target, pins);
  });
  return *entry.palette;
}

Result<CallPlan> tilegemm::chooseForCall(const Problem &problem,
                                         const Target &target,
                                         const Config &pins) {
  // A pinned tile leaves few plans.
  if (!pins.tile) {
    Problem rounded = problem;
    // Rounding must neither make nor unmake a row for each group.
    if (!hasRowForEachGroup(problem)) {
      rounded.shape.m = representativeRows(problem.shape.m);
      rounded.shape.m += hasRowForEachGroup(rounded);
    }
    if (std::optional<CallPlan> plan =
            paletteFor(rounded, target, pins).fastestFor(rounded, target))
      return *plan;
  }
  TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(problem, target, pins));
  return CallPlan{ranking.plans.front(), ranking.plans.front().config()};
}

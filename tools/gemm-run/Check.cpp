//===- Check.cpp - Random inputs, and the result they must give -----------===//

#include "Check.h"

#include "Elements.h"
#include "tilegemm/Interpreter/Weights.h"
#include "tilegemm/Runtime/Call.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <iomanip>

using namespace tilegemm;
using namespace tilegemm::tools;

void tools::randomize(Operand &operand, ElementType values, bool smallIntegers,
                      std::mt19937_64 &random, double largest) {
  // Encoding is slow, so elements are drawn from a few thousand values.
  std::vector<uint64_t> palette(4096);
  for (uint64_t &bits : palette) {
    if (values == ElementType::S32)
      // Larger ones would drown the sums that they are added to.
      bits = encode(values, static_cast<int16_t>(random()));
    else if (isInteger(values) ||
             (values == ElementType::E2M1 && !smallIntegers))
      bits = random() >> (64 - bitsOf(values));
    else if (values == ElementType::E8M0)
      bits = encode(values, smallIntegers ? 1 << random() % 2
                                          : largest / (1 << random() % 6));
    else if (smallIntegers)
      bits = encode(values, std::uniform_int_distribution(-2, 2)(random));
    else
      // An odd f32 is never a tie for tf32, which GPUs break in different ways.
      bits = encode(values,
                    std::uniform_real_distribution(-largest, largest)(random)) |
             (values == ElementType::F32);
  }
  // A microscale has no sign.
  if (kindOf(operand.spec.part) == PartKind::Microscale)
    for (uint64_t &bits : palette)
      bits = encode(values, std::abs(decode(values, bits)));
  // A factor of zero would hide all the rest.
  operand.scalar =
      decode(values, *std::ranges::find_if(palette, [&](uint64_t bits) {
               return std::abs(decode(values, bits)) >= largest / 4;
             }));
  for (HostMatrix &matrix : operand.matrices)
    matrix.fill(palette, random);
}

namespace {
/// The elements of a group to compare: those where these rows and columns
/// cross. Rows are the product's, and count through all groups.
struct Sample {
  Group group;
  std::vector<int64_t> rows, cols;
};

struct Sum {
  double value = 0;
  /// The sum of the products' magnitudes, which rounding errors scale with.
  double magnitude = 0;
};

/// B or its second half, and those of its scales and zeros that it has.
struct Rhs {
  const Operand *codes, *blockScale, *weightScale, *weightZero;
};

struct Interval {
  double low, high;
  /// Whether it straddles the edge of the epilogue's domain.
  bool allowsAnything = false;

  bool contains(double value) const {
    return allowsAnything || (std::isnan(low) ? std::isnan(value)
                                              : low <= value && value <= high);
  }
};

/// Compares samples of one result with what the other operands should give.
class Reference {
public:
  /// `before` is what C held, if the kernel reads that.
  Reference(std::span<const Operand> operands, const Operand &result,
            const Operand &before, const Arithmetic &arithmetic)
      : operands(operands), result(result), before(before),
        arithmetic(arithmetic) {}

  /// Fails only if the epilogue does.
  Status compare(const Sample &sample);
  /// The result's row for one of the product's, unless that is dropped.
  std::optional<int64_t> resultRowOf(int64_t row) const {
    return selectedRow(cRows, result, row);
  }
  bool hasEpilogue() const { return !!epilogue.compute; }

  CheckSummary summary;
  int64_t wrong = 0;
  std::string firstWrong;

private:
  static std::optional<int64_t> selectedRow(const Operand *indices,
                                            const Operand &matrix, int64_t row);
  const Operand *find(Part part) const;
  /// A product has block scales or microscales, and never both.
  const Operand *findScale(Part ofBlocks, Part micro) const {
    return find(ofBlocks) ? find(ofBlocks) : find(micro);
  }
  double lhsAt(const Group &group, int64_t row, int64_t k) const;
  double normOf(const Group &group, int64_t row) const;
  double read(const Operand &matrix, const Group &group, int64_t row,
              int64_t col) const;
  double weightAt(const Rhs &rhs, const Group &group, int64_t k,
                  int64_t col) const;
  std::vector<Sum> multiply(const Sample &sample, const Rhs &rhs) const;
  double toleranceOf(int64_t k) const;
  Interval around(Sum sum, double tolerance) const;
  std::vector<double> inputsAt(const Group &group, int64_t row,
                               int64_t col) const;
  Result<Interval> throughEpilogue(std::vector<double> values, Interval sum,
                                   Interval upSum) const;

  std::span<const Operand> operands;
  const Operand &result, &before;
  const Arithmetic &arithmetic;
  const Operand &a = operands[0], &b = operands[1], &c = operands[2];
  const Operand *up = find(Part::Up),
                *scaleA = findScale(Part::ScaleA, Part::MicroscaleA);
  const Operand *aRows = find(Part::ARows), *cRows = find(Part::CRows);
  const Operand *normWeight = find(Part::NormWeight);
  const Epilogue &epilogue =
      &result == &c ? arithmetic.epilogue
                    : arithmetic.auxEpilogues[result.spec.part == Part::AuxUp];
  bool sumsIntegers = isInteger(arithmetic.precision.accumulator) && !scaleA &&
                      !find(Part::ScaleB);
};
} // namespace

/// One index from each of `count` equal parts of `size`, with both ends.
static std::vector<int64_t> spread(int64_t size, int64_t count,
                                   std::mt19937_64 &random) {
  std::vector<int64_t> indices(count);
  for (int64_t part = 0; part < count; ++part)
    indices[part] = std::uniform_int_distribution(
        part * size / count, (part + 1) * size / count - 1)(random);
  indices.front() = 0;
  indices.back() = size - 1;
  return indices;
}

/// All of a small result, and so many `multiplyAdds` of a large one, of which
/// this group gets one of `shares`.
static Sample chooseSample(const Group &group, int64_t shares, bool hasEpilogue,
                           int64_t multiplyAdds, std::mt19937_64 &random) {
  const Shape &shape = group.shape;
  // An epilogue is interpreted for each element.
  int64_t most = hasEpilogue ? 1 << 16 : 1 << 20;
  int64_t budget = std::max<int64_t>(
      std::min(multiplyAdds / (shape.k + 1), most) / shares, 4);
  auto side = static_cast<int64_t>(std::sqrt(budget));
  int64_t rows = std::min(shape.m, std::max(side, budget / shape.n));
  int64_t cols = std::min(shape.n, budget / rows);
  Sample sample = {group, spread(shape.m, rows, random),
                   spread(shape.n, cols, random)};
  for (int64_t &row : sample.rows)
    row += group.firstRow;
  return sample;
}

const Operand *Reference::find(Part part) const {
  for (const Operand &operand : operands)
    if (operand.spec.part == part)
      return &operand;
  return nullptr;
}

/// The same as ofBlock, for tiled microscales. It is written from NVIDIA's
/// description, and shares nothing with the compiler.
static double ofTiledBlock(const Operand &scales, const Group &group,
                           int64_t row, int64_t col) {
  bool isOfA = scales.spec.part == Part::MicroscaleA;
  int64_t line = isOfA ? row : col,
          block =
              (isOfA ? col : row) / microscaleBlock(scales.spec.traits.type);
  int64_t byte =
      block / 4 * 512 + line % 32 * 16 + line % 128 / 32 * 4 + block % 4;
  return isOfA ? scales.valueAt(group, line / 128, byte)
               : scales.valueAt(group, byte, line / 128);
}

/// The element of `parameters` for the block that holds this row and column.
static double ofBlock(const Operand &parameters, const Group &group,
                      int64_t row, int64_t col) {
  if (parameters.spec.isTiled)
    return ofTiledBlock(parameters, group, row, col);
  auto [rows, cols] = parameters.spec.indexing().block;
  return parameters.valueAt(group, rows == kWholeAxis ? 0 : row / rows,
                            col / cols);
}

double Reference::read(const Operand &matrix, const Group &group, int64_t row,
                       int64_t col) const {
  double value = matrix.valueAt(group, row, col);
  return arithmetic.precision.tf32 ? roundTo(ElementType::TF32, value) : value;
}

std::optional<int64_t> Reference::selectedRow(const Operand *indices,
                                              const Operand &matrix,
                                              int64_t row) {
  if (!indices)
    return row;
  double index = indices->valueAt({}, 0, row);
  if (index < 0 || index >= double(matrix.refs.front().sizes[0]))
    return std::nullopt;
  return static_cast<int64_t>(index);
}

double Reference::lhsAt(const Group &group, int64_t row, int64_t k) const {
  std::optional<int64_t> own = selectedRow(aRows, a, row);
  return own ? read(a, group, *own, k) : 0;
}

/// What the RMS norm divides a row by.
double Reference::normOf(const Group &group, int64_t row) const {
  double squares = 0;
  for (int64_t k = 0; k < group.shape.k; ++k)
    squares += std::pow(lhsAt(group, row, k), 2);
  return std::sqrt(squares / double(group.shape.k) +
                   find(Part::NormEpsilon)->scalar);
}

/// The op defines how a weight is rounded, so no margin has to allow for that.
double Reference::weightAt(const Rhs &rhs, const Group &group, int64_t k,
                           int64_t col) const {
  ElementType codes = b.spec.traits.type, wide = a.spec.traits.type;
  int64_t row = arithmetic.isInterleaved
                    ? interpreter::storedIndexOf(k, bitsOf(codes))
                    : k;
  double weight = read(*rhs.codes, group, row, col);
  // A zero wraps to the codes' type, which keeps its low bits.
  if (rhs.weightZero)
    weight -= roundTo(codes, ofBlock(*rhs.weightZero, group, k, col));
  if (rhs.weightScale)
    weight = roundTo(
        wide, weight * roundTo(wide, ofBlock(*rhs.weightScale, group, k, col)));
  return rhs.blockScale ? weight * ofBlock(*rhs.blockScale, group, k, col)
                        : weight;
}

/// The sample's sums, by rows. K goes in steps, which bounds the memory.
std::vector<Sum> Reference::multiply(const Sample &sample,
                                     const Rhs &rhs) const {
  constexpr int64_t kStep = 64;
  const auto &[group, rows, cols] = sample;
  size_t width = cols.size();
  std::vector<Sum> sums(rows.size() * width);
  std::vector<double> step, norms;
  if (normWeight && group.shape.k > 0)
    for (int64_t row : rows)
      norms.push_back(normOf(group, row));
  int64_t last = group.firstK + group.shape.k;
  for (int64_t begin = group.firstK; begin < last; begin += kStep) {
    int64_t end = std::min(begin + kStep, last);
    step.clear();
    for (int64_t k = begin; k < end; ++k)
      for (int64_t col : cols)
        step.push_back(weightAt(rhs, group, k, col));
    for (size_t i = 0; i < rows.size(); ++i)
      for (int64_t k = begin; k < end; ++k) {
        double lhs = lhsAt(group, rows[i], k) *
                     (scaleA ? ofBlock(*scaleA, group, rows[i], k) : 1);
        // An element is weighed in f32, and multiplied in its own type.
        if (normWeight)
          lhs = roundTo(a.spec.traits.type,
                        float(lhs * normWeight->valueAt(group, 0, k))) /
                norms[i];
        for (size_t j = 0; j < width; ++j) {
          double product = lhs * step[(k - begin) * width + j];
          sums[i * width + j].value += product;
          sums[i * width + j].magnitude += std::abs(product);
        }
      }
  }
  return sums;
}

/// How far a sum of `k` products may be off, as a share of their magnitudes.
double Reference::toleranceOf(int64_t k) const {
  using enum ElementType;
  ElementType lhs = a.spec.traits.type, rhs = b.spec.traits.type;
  ElementType sum = arithmetic.precision.accumulator;
  // Integers span their type, so their sums soon outgrow the digits of f16.
  bool isTooNarrow = sum == F16 && (isInteger(lhs) || isInteger(rhs));
  if (sumsIntegers || (arithmetic.smallIntegers && !isInteger(sum) &&
                       !isTooNarrow && !normWeight))
    return 0;
  // Block scaling makes the accumulator of integers f32.
  if (isInteger(sum))
    sum = F32;
  // Tensor cores truncate, so their errors do not cancel. With f16 sums the
  // same margin would hide real faults.
  double margin = sum == F16 ? 1 : 8;
  // A norm's sum of squares may be as far off again.
  double tolerance =
      margin * epsilonOf(sum) * (2 + std::sqrt(k) / 4) * (normWeight ? 2 : 1);
  if (isInteger(lhs) || bitsOf(lhs) > 8 || bitsOf(rhs) > 8)
    return tolerance;
  // Hopper keeps about 14 bits of each short sum of fp8 products.
  return tolerance + 0x1p-10 +
         (arithmetic.precision.fastAccumulation ? 0x1p-15 * std::sqrt(k) : 0);
}

Interval Reference::around(Sum sum, double tolerance) const {
  if (sumsIntegers)
    sum.value = roundTo(ElementType::S32, sum.value);
  double error = tolerance * sum.magnitude;
  // An epilogue in f32 rounds even an exact sum, and its product by a factor.
  if (arithmetic.epilogueRoundsLess)
    error += 0x1p-21 * std::abs(sum.value);
  // Subnormal sums lose a fixed amount, not a share.
  if (tolerance > 0 && arithmetic.precision.accumulator == ElementType::F16)
    error += 0x1p-20;
  return {sum.value - error, sum.value + error};
}

std::vector<double> Reference::inputsAt(const Group &group, int64_t row,
                                        int64_t col) const {
  std::vector<double> values(operands.size());
  if (auto own = selectedRow(cRows, c, row); own && c.spec.updated)
    values[2] = before.valueAt(group, *own, col);
  for (size_t i = 3; i < operands.size(); ++i)
    if (const ArgumentSpec &spec = operands[i].spec;
        isEpilogueInput(spec.part) &&
        (spec.form == Form::Scalar || !group.isLeftOver))
      values[i] = operands[i].valueAt(group, row, col);
  return values;
}

/// What the epilogue may make of sums within these bounds.
Result<Interval> Reference::throughEpilogue(std::vector<double> values,
                                            Interval sum,
                                            Interval upSum) const {
  std::vector<double> samples;
  auto take = [&](double first, double second) -> Status {
    values[1] = first;
    if (up)
      values[up - operands.data()] = second;
    TILEGEMM_TRY_ASSIGN(samples.emplace_back(), epilogue.compute(values));
    return {};
  };
  TILEGEMM_TRY(take((sum.low + sum.high) / 2, (upSum.low + upSum.high) / 2));
  for (double first : {sum.low, sum.high}) {
    TILEGEMM_TRY(take(first, upSum.low));
    if (up)
      TILEGEMM_TRY(take(first, upSum.high));
  }
  if (auto nans = std::ranges::count_if(
          samples, [](double sample) { return std::isnan(sample); }))
    return Interval{NAN, NAN, /*allowsAnything=*/nans < std::ssize(samples)};

  auto [low, high] = std::ranges::minmax(samples);
  double size = std::max(std::abs(low), std::abs(high));
  if (epilogue.givesIntegers || !std::isfinite(size))
    return Interval{low, high};
  // The function may turn between the samples, as |x| does at zero. And the GPU
  // may fuse two ops, and so round less often than the reference.
  double slack = high - low + 0x1p-20 * (size + 1);
  if (ElementType type = result.spec.traits.type;
      !isInteger(type) && bitsOf(type) > 8)
    slack += 2 * epsilonOf(type) * size;
  return Interval{low - slack, high + slack};
}

/// A hand-written kernel's arguments have no parts.
static std::string_view nameOf(const Operand &result) {
  return result.spec.part == Part::Input || result.spec.part == Part::C
             ? "C"
             : infoOf(result.spec.part).keyword;
}

static std::string nameOf(const Operand &result, const Group &group,
                          int64_t row, int64_t col) {
  return concat(
      nameOf(result),
      result.spec.form == Form::Matrix ? "" : concat("[", group.index, "]"),
      "[", row, ",", col, "]");
}

Status Reference::compare(const Sample &sample) {
  std::vector<Sum> sums =
      multiply(sample, {&b, findScale(Part::ScaleB, Part::MicroscaleB),
                        find(Part::WeightScale), find(Part::WeightZero)});
  std::vector<Sum> upSums;
  if (up)
    upSums =
        multiply(sample, {up, findScale(Part::ScaleUp, Part::MicroscaleUp),
                          find(Part::WeightScaleUp), find(Part::WeightZeroUp)});
  double tolerance = toleranceOf(sample.group.shape.k);
  summary.exact &= tolerance == 0 && !epilogue.compute;
  for (size_t i = 0; i < sums.size(); ++i) {
    int64_t row = sample.rows[i / sample.cols.size()],
            col = sample.cols[i % sample.cols.size()];
    std::optional<int64_t> stored = resultRowOf(row);
    if (!stored)
      continue;
    ++summary.compared;
    Interval allowed = around(sums[i], tolerance);
    if (epilogue.compute) {
      TILEGEMM_TRY_ASSIGN(
          allowed, throughEpilogue(inputsAt(sample.group, row, col), allowed,
                                   around(up ? upSums[i] : Sum(), tolerance)));
    }
    allowed.low = storedAs(result.spec.traits.type, allowed.low);
    allowed.high = storedAs(result.spec.traits.type, allowed.high);
    double actual = result.valueAt(sample.group, *stored, col);
    if (allowed.contains(actual) || wrong++ > 0)
      continue;
    firstWrong = concat(std::setprecision(10),
                        nameOf(result, sample.group, *stored, col), " is ",
                        actual, " and should be ", allowed.low);
    if (allowed.low < allowed.high)
      firstWrong += concat(std::setprecision(10), " to ", allowed.high);
  }
  return {};
}

namespace {
/// A row of one of a launch's products.
struct Source {
  int64_t product, row;
};
} // namespace

/// What each row of a result that is one matrix gets, if anything.
static std::vector<std::optional<Source>>
sourcesOf(const Operand &result, const RunSizes &sizes,
          const Reference &reference) {
  if (result.spec.form != Form::Matrix || result.refs.front().empty())
    return {};
  std::vector<std::optional<Source>> sources(result.refs.front().sizes[0]);
  for (int64_t i = 0; i < sizes.productCount(); ++i) {
    Group group = sizes.product(i);
    for (int64_t row :
         llvm::seq(group.firstRow, group.firstRow + group.shape.m))
      if (std::optional<int64_t> stored = reference.resultRowOf(row))
        sources[*stored] = {i, row};
  }
  return sources;
}

/// Rows that get nothing must be as they were. They then lose their poison.
static Status checkKeptRows(Operand &result, const Operand &before,
                            std::span<const std::optional<Source>> sources,
                            CheckSummary &summary) {
  HostMatrix &matrix = result.matrices.front();
  for (Element at; at.row < std::ssize(sources); ++at.row) {
    if (sources[at.row])
      continue;
    for (at.col = 0; at.col < matrix.ref().sizes[1]; ++at.col) {
      if (matrix.bitsAt(at) != before.matrices.front().bitsAt(at))
        return makeError("check failed: ", nameOf(result, {}, at.row, at.col),
                         " has changed, but its row is not to be written");
      matrix.setBits(at, 0);
      ++summary.compared;
    }
  }
  return {};
}

/// Poison outside the samples is wrong too, unless it is the right value.
static Status checkAllWritten(const Operand &result, const RunSizes &sizes,
                              std::span<const std::optional<Source>> sources,
                              Reference &reference) {
  for (size_t member = 0; member < result.matrices.size(); ++member) {
    std::optional<Element> at = result.matrices[member].findPoison();
    if (!at)
      continue;
    Source source =
        sources.empty()
            ? Source{static_cast<int64_t>(member) + at->layer, at->row}
            : *sources[at->row];
    Group group = sizes.product(source.product);
    TILEGEMM_TRY(reference.compare({group, {source.row}, {at->col}}));
    if (reference.wrong > 0)
      return makeError(
          "check failed: ", nameOf(result, group, at->row, at->col),
          " was never written");
  }
  return {};
}

static Result<CheckSummary> compareAll(Reference &reference,
                                       const RunSizes &sizes,
                                       int64_t multiplyAdds,
                                       std::mt19937_64 &random) {
  auto elementsOf = [&](int64_t index) {
    Shape shape = sizes.product(index).shape;
    return shape.m * shape.n;
  };
  int64_t elements = 0;
  for (int64_t i = 0; i < sizes.productCount(); ++i)
    elements += elementsOf(i);
  for (int64_t i = 0; i < sizes.productCount(); ++i)
    if (int64_t own = elementsOf(i))
      TILEGEMM_TRY(reference.compare(
          chooseSample(sizes.product(i), elements / own,
                       reference.hasEpilogue(), multiplyAdds, random)));
  if (reference.wrong > 0)
    return makeError("check failed: ", reference.wrong, " of the ",
                     reference.summary.compared,
                     " elements compared are wrong; ", reference.firstWrong);
  return reference.summary;
}

/// `before` is what `result` held, and `beforeC` what C did.
static Result<CheckSummary> checkResult(std::span<const Operand> operands,
                                        Operand &result, const Operand &before,
                                        const Operand &beforeC,
                                        const RunSizes &sizes,
                                        const Arithmetic &arithmetic,
                                        std::mt19937_64 &random) {
  Reference reference(operands, result, beforeC, arithmetic);
  TILEGEMM_TRY_ASSIGN(
      CheckSummary summary,
      compareAll(reference, sizes, arithmetic.multiplyAdds, random));
  auto sources = sourcesOf(result, sizes, reference);
  TILEGEMM_TRY(checkKeptRows(result, before, sources, summary));
  TILEGEMM_TRY(checkAllWritten(result, sizes, sources, reference));
  for (HostMatrix &matrix : result.matrices) {
    const MatrixRef &ref = matrix.ref();
    summary.elements += ref.sizes[0] * ref.sizes[1] * ref.layers;
    if (std::optional<int64_t> byte = matrix.findDamagedGuard())
      return makeError("check failed: the kernel wrote outside ",
                       nameOf(result), ", at byte ", *byte,
                       " from its first element");
  }
  return summary;
}

static bool isResult(std::span<const Operand> operands,
                     const Operand &operand) {
  return &operand == &operands[2] ||
         kindOf(operand.spec.part) == PartKind::Result;
}

/// Of all that the kernel only reads, with the guards.
static std::vector<uint64_t> hashInputs(std::span<const Operand> operands) {
  std::vector<uint64_t> hashes;
  for (const Operand &operand : operands)
    for (const HostMatrix &matrix : operand.matrices)
      if (!isResult(operands, operand))
        hashes.push_back(llvm::xxh3_64bits(llvm::ArrayRef(
            reinterpret_cast<const uint8_t *>(matrix.bytes().data()),
            matrix.bytes().size())));
  return hashes;
}

Result<CheckSummary>
tools::checkProduct(std::span<Operand> operands, const RunSizes &sizes,
                    const Arithmetic &arithmetic, std::mt19937_64 &random,
                    const std::function<Status()> &launch) {
  Operand &c = operands[2];
  // The launch of a hand-written kernel does not ask that its sizes agree.
  if (c.spec.part != Part::C) {
    TILEGEMM_TRY_ASSIGN(
        Arrangement call,
        arrange({operands[0].refs[0], operands[1].refs[0], c.refs[0]}));
    TILEGEMM_TRY(checkCall(call));
  }
  bool keepsRows = sizes.counts || sizes.layers ||
                   std::ranges::any_of(operands, [](const Operand &operand) {
                     return operand.spec.part == Part::CRows;
                   });
  std::vector<Operand> before;
  for (const Operand &operand : operands) {
    Operand &copy = before.emplace_back(operand.spec);
    if (isResult(operands, operand) && (operand.spec.updated || keepsRows))
      for (const HostMatrix &matrix : operand.matrices) {
        TILEGEMM_TRY_ASSIGN(copy.matrices.emplace_back(), matrix.clone());
      }
  }
  std::vector<uint64_t> inputs = hashInputs(operands);
  TILEGEMM_TRY(launch());
  if (inputs != hashInputs(operands))
    return makeError("check failed: the kernel wrote in or around an input");

  CheckSummary summary;
  for (auto [operand, old] : llvm::zip(operands, before)) {
    if (!isResult(operands, operand))
      continue;
    TILEGEMM_TRY_ASSIGN(CheckSummary own,
                        checkResult(operands, operand, old, before[2], sizes,
                                    arithmetic, random));
    summary.compared += own.compared;
    summary.elements += own.elements;
    summary.exact &= own.exact;
  }
  return summary;
}

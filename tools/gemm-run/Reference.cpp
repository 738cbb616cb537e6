//===- Reference.cpp - A product in f64, and its error bounds -------------===//

#include "Reference.h"

#include "Elements.h"
#include "tilegemm/Interpreter/Weights.h"
#include "tilegemm/Support/Try.h"

#include <iomanip>

using namespace tilegemm;
using namespace tilegemm::tools;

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

Bounds Reference::around(Sum sum, double tolerance) const {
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
Result<Bounds> Reference::throughEpilogue(std::vector<double> values,
                                          Bounds sum, Bounds upSum) const {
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
    return Bounds{NAN, NAN, /*allowsAnything=*/nans < std::ssize(samples)};

  auto [low, high] = std::ranges::minmax(samples);
  double size = std::max(std::abs(low), std::abs(high));
  if (epilogue.givesIntegers || !std::isfinite(size))
    return Bounds{low, high};
  // The function may turn between the samples, as |x| does at zero. And the GPU
  // may fuse two ops, and so round less often than the reference.
  double slack = high - low + 0x1p-20 * (size + 1);
  // In its negative tail, an activation errs by a share of what it gives in the
  // positive one. The second half multiplies both.
  if (up) {
    TILEGEMM_TRY(take(-sum.low, upSum.low));
    if (std::isfinite(samples.back()))
      slack += 0x1p-20 * std::abs(samples.back());
  }
  if (ElementType type = result.spec.traits.type;
      !isInteger(type) && bitsOf(type) > 8)
    slack += 2 * epsilonOf(type) * size;
  return Bounds{low - slack, high + slack};
}

/// A hand-written kernel's arguments have no parts.
std::string_view tools::nameOfResult(const Operand &result) {
  return result.spec.part == Part::Input || result.spec.part == Part::C
             ? "C"
             : infoOf(result.spec.part).keyword;
}

std::string tools::nameOfResult(const Operand &result, const Group &group,
                                int64_t row, int64_t col) {
  return concat(
      nameOfResult(result),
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
    Bounds allowed = around(sums[i], tolerance);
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
                        nameOfResult(result, sample.group, *stored, col),
                        " is ", actual, " and should be ", allowed.low);
    if (allowed.low < allowed.high)
      firstWrong += concat(std::setprecision(10), " to ", allowed.high);
  }
  return {};
}

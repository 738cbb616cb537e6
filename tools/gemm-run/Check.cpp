//===- Check.cpp - Whether a launch gave the right result -----------------===//

#include "Check.h"

#include "Reference.h"
#include "tilegemm/Runtime/Call.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/xxhash.h"

using namespace tilegemm;
using namespace tilegemm::tools;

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
        return makeError(
            "check failed: ", nameOfResult(result, {}, at.row, at.col),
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
          "check failed: ", nameOfResult(result, group, at->row, at->col),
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
                       nameOfResult(result), ", at byte ", *byte,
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

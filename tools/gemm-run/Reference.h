//===- Reference.h - A product in f64, and its error bounds -----*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_REFERENCE_H
#define TILEGEMM_TOOLS_GEMM_RUN_REFERENCE_H

#include "Check.h"

#include <cmath>

namespace tilegemm::tools {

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

struct Bounds {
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
  Bounds around(Sum sum, double tolerance) const;
  std::vector<double> inputsAt(const Group &group, int64_t row,
                               int64_t col) const;
  Result<Bounds> throughEpilogue(std::vector<double> values, Bounds sum,
                                 Bounds upSum) const;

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

/// As messages call a result, and one of its elements.
std::string_view nameOfResult(const Operand &result);
std::string nameOfResult(const Operand &result, const Group &group, int64_t row,
                         int64_t col);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_REFERENCE_H

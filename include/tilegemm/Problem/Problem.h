//===- Problem.h - A matmul, as the planner sees it -------------*- C++ -*-===//

#ifndef TILEGEMM_PROBLEM_PROBLEM_H
#define TILEGEMM_PROBLEM_PROBLEM_H

#include "tilegemm/Hardware/InputLoads.h"
#include "tilegemm/Hardware/Matrix.h"
#include "tilegemm/Hardware/Quantization.h"
#include "tilegemm/Hardware/WorkGrid.h"
#include "tilegemm/Problem/Signature.h"
#include "tilegemm/Problem/TileProgram.h"
#include "tilegemm/Support/Math.h"

namespace tilegemm {

/// The RMS norm of an operand along K.
struct Norm {
  Role operand = Role::Lhs;
  MatrixTraits weight;

  Norm transposed() const {
    return {operand == Role::Lhs ? Role::Rhs : Role::Lhs, weight.transposed()};
  }
  auto operator<=>(const Norm &) const = default;
};

/// The scales of both operands in MXFP8, MXFP4 or NVFP4. They have one type.
struct Microscales {
  MatrixTraits a, b;

  int block() const { return microscaleBlock(a.type); }
  Microscales transposed() const { return {b.transposed(), a.transposed()}; }
  auto operator<=>(const Microscales &) const = default;
};

/// What holds a code times its microscale, where no atom takes them apart.
inline constexpr ElementType kScaledCodeType = ElementType::BF16;

/// C[M,N] = A[M,K] · B[K,N], summed in `accumulator`.
struct Problem {
  /// A size may be kDynamic.
  Shape shape;
  /// The type of A and B is TF32 where f32 may be rounded.
  MatrixTraits a, b, c;
  ElementType accumulator = ElementType::F32;
  /// `shape` is each group's, but for the dimension that offsets cut.
  Grouping grouping = Grouping::None;
  int64_t groups = 1;
  /// As in WarpTiling. `shape` covers both halves.
  Grid halves = {};
  bool fastAccumulation = false, hasBlockScales = false;
  std::vector<EpilogueInput> inputs = {};
  /// Set for a kernel that is more than one product. The fields above then hold
  /// the bounds of its work, and the types of its main dot.
  std::optional<TileProgram> program = std::nullopt;
  /// Of the narrower operand.
  Quantization quantization = {};
  std::optional<Norm> norm = std::nullopt;
  std::optional<Microscales> microscales = std::nullopt;

  /// Whether A can stay packed until it is in registers.
  bool canPackLhs() const { return dequantizesTo(a.type, b.type); }
  /// Whether an operand has to, since no copy can widen it.
  bool isQuantized() const {
    return quantization != Quantization() ||
           isInteger(a.type) != isInteger(b.type);
  }

  /// Whether a packed lhs is dequantised to its value over kNvfp4Divisor. A
  /// narrower accumulator would lose bits by that.
  bool dividesLhs() const {
    return quantization.scale && isNvfp4(a.type, quantization.scale->type) &&
           accumulator == ElementType::F32;
  }

  bool hasIndexedMatrix() const {
    return a.isIndexed || b.isIndexed || c.isIndexed;
  }

  /// Whether each K step is summed apart, and then added to the true
  /// accumulators.
  bool promotesAccumulator(const Atom &atom) const {
    return hasBlockScales || (atom.truncatesAccumulator && !fastAccumulation);
  }

  /// The same product as Cᵀ = Bᵀ · Aᵀ.
  Problem transposed() const;
  auto operator<=>(const Problem &) const = default;
};

/// `sizes` has the result's N.
Problem problemOf(const Signature &signature, const Sizes &sizes);

/// Integers and 4-bit floats that meet f16 or bf16 are multiplied as that.
std::pair<ElementType, ElementType> multipliedTypes(ElementType a,
                                                    ElementType b);

/// s32 if both are integers, f64 if either is f64, and otherwise f32.
ElementType defaultAccumulator(ElementType a, ElementType b);
/// The wider input's type; bf16 if both are fp8, s32 if both are integers.
ElementType defaultResult(ElementType a, ElementType b);

/// Whether `a` and `b` can be summed in `accumulator` and stored as `result`.
Status checkTypes(ElementType a, ElementType b, ElementType accumulator,
                  ElementType result);
/// The same for the types of `problem`, once its microscales are applied.
Status checkTypes(const Problem &problem);

/// Parses "MxNxK" or "M,N,K".
Result<Shape> parseShape(std::string_view text);

/// A problem on dense matrices in aligned buffers, with the default accumulator
/// and a row-major result. `layout` is "nn", "nt", "tn" or "tt".
Result<Problem> denseProblem(const Shape &shape, std::string_view layout,
                             ElementType a, ElementType b, ElementType result);

} // namespace tilegemm

#endif // TILEGEMM_PROBLEM_PROBLEM_H

//===- Signature.h - What a kernel takes ------------------------*- C++ -*-===//

#ifndef TILEGEMM_PROBLEM_SIGNATURE_H
#define TILEGEMM_PROBLEM_SIGNATURE_H

#include "tilegemm/Hardware/Matrix.h"
#include "tilegemm/Problem/Part.h"
#include "tilegemm/Support/Math.h"

#include <variant>
#include <vector>

namespace tilegemm {

/// The dimension of a stack's layers, or of a list's members.
inline constexpr int kGroupDim = 2;

/// How an argument holds the groups: one matrix serves them all, or is cut
/// among them; a stack has a layer for each, and a list a member.
enum class Form : uint8_t { Matrix, Stack, List, Scalar };

/// Something that the caller gives, and what the kernel assumes of it.
struct ArgumentSpec {
  /// Its type is a storage type, never TF32.
  MatrixTraits traits;
  /// kDynamic where any value will do. An input of size 1 is repeated.
  std::array<int64_t, 2> sizes = {kDynamic, kDynamic};
  std::array<int64_t, 2> strides = {kDynamic, kDynamic};
  /// The elements from the caller's buffer to the first one, as the memref's
  /// type gives them. A MatrixRef already points at the first element.
  int64_t offset = 0;
  bool written = false;
  /// Whether what is written depends on what was there.
  bool updated = false;
  Part part = Part::Input;
  Form form = Form::Matrix;
  int64_t layers = kDynamic, layerStride = kDynamic;
  /// Of a GroupParameter: the weights along K that share an element.
  int groupSize = kWholeAxis;
  /// Whether microscales lie as TiledScales.h says. The traits and the sizes
  /// are then those of the bytes that hold them.
  bool isTiled = false;

  /// Its axes and block shape, as an operand of a product.
  Indexing indexing() const;
  auto operator<=>(const ArgumentSpec &) const = default;
};

/// A matrix or a stack, a list, or a scalar.
using Argument = std::variant<MatrixRef, std::span<const MatrixRef>, double>;

/// None for a scalar, and one for a stack.
std::span<const MatrixRef> matricesOf(const Argument &argument);

/// A gated one has two sums for each result: the gate, of A · B, and A · Up.
enum class Activation : uint8_t {
  None,
  Relu,
  Gelu,
  GeluTanh,
  Silu,
  // Each of these is that function of the gate, times the other sum.
  SwiGlu,
  GeGlu,
  GeGluTanh,
  /// gpt-oss's: g · sigmoid(1.702 g) · (u + 1), where g is the gate, at most 7,
  /// and u is the other sum, clamped to ±7.
  SwiGluOai,
};

inline constexpr double kOaiSlope = 1.702, kOaiLimit = 7;

constexpr bool isGated(Activation activation) {
  return activation >= Activation::SwiGlu;
}

/// Whether a caller's even columns are the gates, and not its first half.
constexpr bool alternates(Activation activation) {
  return activation == Activation::SwiGluOai;
}

std::string_view nameOf(Activation activation);
Result<Activation> parseActivation(std::string_view name);

/// How a product's terms are rounded and summed.
struct Precision {
  ElementType accumulator = ElementType::F32;
  /// Whether f32 operands may be rounded to tf32.
  bool tf32 = false;
  /// Whether an fp8 product may accumulate in the tensor cores, which keep
  /// fewer bits.
  bool fastAccumulation = false;

  auto operator<=>(const Precision &) const = default;
};

/// The index of `part` among `specs`, if they have it.
std::optional<size_t> findPart(std::span<const ArgumentSpec> specs, Part part);

/// Whether indices among `specs` say which rows of `part` the product takes.
bool hasRowIndices(std::span<const ArgumentSpec> specs, Part part);

/// All that a product's kernel is compiled from, but for its target and config.
/// Its result is activation(alpha · factors · A · B + beta · C + bias), plus
/// the residual. If C is updated and there is no beta, C is that residual.
struct Signature {
  /// In the order of kParts.
  std::vector<ArgumentSpec> arguments;
  Grouping grouping = Grouping::None;
  Precision precision = {};
  Activation activation = Activation::None;
  /// Whether B's codes are in the order that Quantization.h describes.
  bool isInterleaved = false;

  /// Null if it has none.
  const ArgumentSpec *find(Part part) const;
  /// What the standard epilogue computes in: f32, or f64 where that would lose
  /// bits of the accumulators or of the result.
  ElementType epilogueType() const;
  auto operator<=>(const Signature &) const = default;
};

/// Whether a product with this signature can have block scaling.
Status checkBlockScales(const Signature &signature);

/// Whether B, and its groups' scales and zeros if it has any, make weights.
Status checkQuantization(const Signature &signature);

/// Whether A, B and their microscales, if it has any, are of known formats.
Status checkMicroscales(const Signature &signature);

/// Whether its counts, its layers and its row indices suit its groups.
Status checkIndices(const Signature &signature);

/// Whether it can take the norm of A's rows, if it has one.
Status checkNorm(const Signature &signature);

/// Whether the scales, the indices and the bias have types that they may have.
Status checkAuxiliaryTypes(const Signature &signature);

/// Of a product's `arguments`. A list stands as so many copies of a typical
/// member, roughly, so that similar lists have the same sizes.
Sizes sizesOf(Grouping grouping, std::span<const ArgumentSpec> specs,
              std::span<const Argument> arguments);

} // namespace tilegemm

#endif // TILEGEMM_PROBLEM_SIGNATURE_H

//===- Part.h - The operands that a product may have ------------*- C++ -*-===//
//
// This is the one place that gives their order, their names and their axes. The
// Python bindings, the ops, the manifest and the launch's checks all read it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PROBLEM_PART_H
#define TILEGEMM_PROBLEM_PART_H

#include "tilegemm/Problem/Indexing.h"

#include <algorithm>
#include <cassert>
#include <string_view>

namespace tilegemm {

/// The side of the blocks that share a scale.
inline constexpr int kScaleBlock = 128;

/// Which of a product's operands an argument is. Its row of kParts says more.
enum class Part : uint8_t {
  A,
  B,
  C,
  Offsets,
  Up,
  ScaleA,
  ScaleB,
  ScaleUp,
  WeightScale,
  WeightZero,
  WeightScaleUp,
  WeightZeroUp,
  MicroscaleA,
  MicroscaleB,
  MicroscaleUp,
  Counts,
  Layers,
  ARows,
  CRows,
  NormWeight,
  NormEpsilon,
  Aux,
  AuxUp,
  /// Any input of an epilogue, or any argument of a hand-written kernel.
  Input,
  // The inputs of the standard epilogue. In its kernel, each is an Input.
  FactorA,
  FactorB,
  FactorUp,
  Bias,
  BiasUp,
  Residual,
  Alpha,
  Beta,
};

enum class PartKind : uint8_t {
  Multiplicand,
  Result,
  /// A vector of integers that says where groups or rows lie.
  Indices,
  /// A scale that varies along K, and so applies in the main loop.
  BlockScale,
  /// The scale or the zero of each group of quantised weights. Its blocks are
  /// as deep as its ArgumentSpec says.
  GroupParameter,
  /// A scale for each few codes along K of a row of A, or of a column of B. Its
  /// type says how many.
  Microscale,
  /// Of the RMS norm of A's rows.
  Norm,
  Input,
  /// A scale of a tensor, of rows or of columns, which the epilogue applies.
  Factor,
  /// The bias or the residual.
  Addend,
  Coefficient,
};

struct PartInfo {
  Part part;
  PartKind kind;
  /// As the IR and bundles spell it.
  std::string_view keyword;
  /// As errors call it. An Input goes by its number instead.
  std::string_view name;
  Indexing indexing;
  /// In a gated product, the operand that holds this one's second half.
  std::optional<Part> up;
};

/// In the order of a product's arguments, and of its op's operands.
inline constexpr auto kParts = [] {
  using enum Axis;
  using P = Part;
  using Kind = PartKind;
  constexpr int kSide = kScaleBlock;
  constexpr Indexing kOfGroups = {{K, N}, {kWholeAxis, 1}};
  // clang-format off
  return std::to_array<PartInfo>({
    {P::A,        Kind::Multiplicand, "a",         "A",                     {{M, K}},                 {}},
    {P::B,        Kind::Multiplicand, "b",         "B",                     {{K, N}},                 P::Up},
    {P::C,        Kind::Result,       "c",         "C",                     {{M, N}},                 {}},
    {P::Offsets,  Kind::Indices,      "offsets",   "offsets",               {{None, Groups}},         {}},
    {P::Up,       Kind::Multiplicand, "up",        "B's second half",       {{K, N}},                 {}},
    {P::ScaleA,   Kind::BlockScale,   "scale_a",   "scale_a",               {{M, K}, {1, kSide}},     {}},
    {P::ScaleB,   Kind::BlockScale,   "scale_b",   "scale_b",               {{K, N}, {kSide, kSide}}, P::ScaleUp},
    {P::ScaleUp,  Kind::BlockScale,   "scale_up",  "scale_b's second half", {{K, N}, {kSide, kSide}}, {}},

    {P::WeightScale,   Kind::GroupParameter, "weight_scale",    "weight_scale",               kOfGroups, P::WeightScaleUp},
    {P::WeightZero,    Kind::GroupParameter, "weight_zero",     "weight_zero",                kOfGroups, P::WeightZeroUp},
    {P::WeightScaleUp, Kind::GroupParameter, "weight_scale_up", "weight_scale's second half", kOfGroups, {}},
    {P::WeightZeroUp,  Kind::GroupParameter, "weight_zero_up",  "weight_zero's second half",  kOfGroups, {}},

    {P::MicroscaleA,  Kind::Microscale, "microscale_a",  "microscale_a",               {{M, K}}, {}},
    {P::MicroscaleB,  Kind::Microscale, "microscale_b",  "microscale_b",               {{K, N}}, P::MicroscaleUp},
    {P::MicroscaleUp, Kind::Microscale, "microscale_up", "microscale_b's second half", {{K, N}}, {}},

    {P::Counts,      Kind::Indices, "counts",       "counts",             {{None, Groups}}, {}},
    {P::Layers,      Kind::Indices, "layers",       "layers",             {{None, Groups}}, {}},
    {P::ARows,       Kind::Indices, "a_rows",       "A's row indices",    {{None, M}},      {}},
    {P::CRows,       Kind::Indices, "c_rows",       "C's row indices",    {{None, M}},      {}},
    {P::NormWeight,  Kind::Norm,    "norm_weight",  "the norm's weight",  {{None, K}},      {}},
    {P::NormEpsilon, Kind::Norm,    "norm_epsilon", "the norm's epsilon", {},               {}},
    {P::Aux,         Kind::Result,  "aux",          "aux",                {{M, N}},         P::AuxUp},
    {P::AuxUp,       Kind::Result,  "aux_up",       "aux's second half",  {{M, N}},         {}},

    {P::Input,    Kind::Input,        "input",     "",                      {{M, N}},                 {}},
    {P::FactorA,  Kind::Factor,       "factor_a",  "scale_a",               {{M, N}},                 {}},
    {P::FactorB,  Kind::Factor,       "factor_b",  "scale_b",               {{M, N}},                 P::FactorUp},
    {P::FactorUp, Kind::Factor,       "factor_up", "scale_b's second half", {{M, N}},                 {}},
    {P::Bias,     Kind::Addend,       "bias",      "bias",                  {{M, N}},                 P::BiasUp},
    {P::BiasUp,   Kind::Addend,       "bias_up",   "bias's second half",    {{M, N}},                 {}},
    {P::Residual, Kind::Addend,       "residual",  "residual",              {{M, N}},                 {}},
    {P::Alpha,    Kind::Coefficient,  "alpha",     "alpha",                 {},                       {}},
    {P::Beta,     Kind::Coefficient,  "beta",      "beta",                  {},                       {}},
  });
  // clang-format on
}();

/// A value for each operand.
template <typename T>
class PerPart {
public:
  T &operator[](Part part) { return values[static_cast<size_t>(part)]; }

private:
  std::array<T, kParts.size()> values = {};
};

constexpr const PartInfo &infoOf(Part part) {
  return kParts[static_cast<size_t>(part)];
}
static_assert(std::ranges::all_of(kParts,
                                  [](const PartInfo &info) {
                                    return &infoOf(info.part) == &info;
                                  }),
              "kParts must be in the order of Part");

constexpr PartKind kindOf(Part part) { return infoOf(part).kind; }

/// Whether it is a multiplicand or a result.
constexpr bool isMainMatrix(Part part) {
  return kindOf(part) == PartKind::Multiplicand ||
         kindOf(part) == PartKind::Result;
}

/// Whether its tiles pass through shared memory, so that its alignment matters.
constexpr bool isStaged(Part part) {
  return isMainMatrix(part) || kindOf(part) == PartKind::GroupParameter ||
         kindOf(part) == PartKind::Microscale || part == Part::NormWeight;
}

/// Whether it is one of the vectors that have an element for each group.
constexpr bool describesGroups(Part part) {
  return infoOf(part).indexing.axes[1] == Axis::Groups;
}

/// The operand that may say which of this one's rows the product takes.
constexpr std::optional<Part> rowIndicesOf(Part part) {
  if (kindOf(part) == PartKind::Result)
    return Part::CRows;
  return part == Part::A ? std::optional(Part::ARows) : std::nullopt;
}

/// Whether it is a scale, a zero, a part of the norm, or an input of the
/// epilogue.
constexpr bool isAuxiliary(Part part) {
  return !isMainMatrix(part) && kindOf(part) != PartKind::Indices;
}

constexpr bool isStandardEpilogueInput(Part part) {
  return kindOf(part) == PartKind::Factor || kindOf(part) == PartKind::Addend ||
         kindOf(part) == PartKind::Coefficient;
}

/// Any other operand has a name of its own in a product's op.
constexpr bool isEpilogueInput(Part part) {
  return part == Part::Input || isStandardEpilogueInput(part);
}

/// Where A, B or C is among a product's arguments. The place of any other
/// operand depends on which ones the product has.
constexpr size_t positionOf(Part part) {
  assert((part == Part::A || part == Part::B || part == Part::C) &&
         "it has no fixed position");
  return &infoOf(part) - kParts.data();
}

/// A shape in which a caller may give a scale or the bias.
struct Granularity {
  /// What the caller gives it as, and what it becomes if it has this shape.
  Part given, part;
  BlockShape block;
  std::string_view meaning;

  Indexing indexing() const { return {infoOf(part).indexing.axes, block}; }
};

/// Where the sizes allow several, the first applies.
inline constexpr auto kGranularities = [] {
  using enum Part;
  constexpr int kAll = kWholeAxis;
  return std::to_array<Granularity>({
      {ScaleA, FactorA, {kAll, kAll}, "the tensor"},
      {ScaleA, FactorA, {1, kAll}, "each row"},
      {ScaleA, ScaleA, infoOf(ScaleA).indexing.block, "blocks of 1x128"},
      {ScaleB, FactorB, {kAll, kAll}, "the tensor"},
      {ScaleB, FactorB, {kAll, 1}, "each column"},
      {ScaleB, ScaleB, infoOf(ScaleB).indexing.block, "blocks of 128x128"},
      {Bias, Bias, {kAll, 1}, "each column"},
      {Bias, Bias, {1, kAll}, "each row"},
      {Bias, Bias, {1, 1}, "each element"},
      {Bias, Bias, {kAll, kAll}, "all"},
  });
}();

} // namespace tilegemm

#endif // TILEGEMM_PROBLEM_PART_H

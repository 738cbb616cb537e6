//===- CheckTest.cpp - What gemm-run --check lets through -----------------===//

#include "Check.h"

#include "Elements.h"
#include "Expect.h"
#include "Randomize.h"
#include "tilegemm/Hardware/Quantization.h"

using namespace tilegemm;
using namespace tilegemm::tools;
using enum ElementType;

namespace {
/// Random operands, with B transposed, and a result that a test computes.
struct Product {
  Product(ElementType input, ElementType result, Shape shape = {9, 7, 96})
      : shape(shape), sizes{Grouping::None, {shape}} {
    Manifest manifest;
    manifest.arguments.resize(3);
    manifest.arguments[0].traits = {storageOf(input), Major::Row};
    manifest.arguments[1].traits = {storageOf(input), Major::Column};
    manifest.arguments[2].traits = {result, Major::Row};
    operands = std::move(*allocateOperands(manifest, sizes));
    for (int i : {0, 1})
      randomize(operands[i], storageOf(input), /*smallIntegers=*/false, random);
    arithmetic.precision.tf32 = input == TF32;
    arithmetic.precision.accumulator = isInteger(input) ? S32
                                       : input == F64   ? F64
                                                        : F32;
  }

  /// Sums the first `depth` products, rounding as a kernel would.
  Product &compute(int64_t depth) {
    auto read = [&](int matrix, int64_t row, int64_t col) {
      double value = operands[matrix].valueAt({}, row, col);
      return arithmetic.precision.tf32 ? roundTo(TF32, value) : value;
    };
    for (int64_t row = 0; row < shape.m; ++row)
      for (int64_t col = 0; col < shape.n; ++col) {
        double sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum = roundTo(arithmetic.precision.accumulator,
                        sum + read(0, row, k) * read(1, k, col));
        c().setBits({row, col}, encode(c().ref().type, sum));
      }
    return *this;
  }

  HostMatrix &c() { return operands[2].matrices[0]; }
  Result<CheckSummary> check() {
    return checkProduct(operands, sizes, arithmetic, random,
                        [] { return Status(); });
  }

  Shape shape;
  RunSizes sizes;
  std::mt19937_64 random;
  std::vector<Operand> operands;
  Arithmetic arithmetic;
};
} // namespace

TEST(CheckTest, EncodesAsTheFormatsSay) {
  EXPECT_EQ(encode(F16, 1.5), 0x3E00u);
  EXPECT_EQ(encode(BF16, -2), 0xC000u);
  EXPECT_EQ(encode(E4M3, 448), 0x7Eu);
  EXPECT_EQ(encode(E5M2, 3), 0x42u);
  EXPECT_EQ(decode(E2M1, 0xF), -6);
  EXPECT_EQ(decode(E8M0, 0), 0x1p-127);
  EXPECT_EQ(encode(E8M0, 0.25), 125u);
  EXPECT_EQ(decode(S4, 0x9), -7);
  EXPECT_EQ(decode(U4, 0x9), 9);
  EXPECT_EQ(roundTo(TF32, 1 + 3 * 0x1p-12), 1 + 0x1p-10);
  EXPECT_EQ(roundTo(S32, 0x1p31), -0x1p31);
  EXPECT_EQ(storedAs(S32, 0x1p31), 0x1p31 - 1);
  EXPECT_EQ(storedAs(U8, -3), 0);
  EXPECT_EQ(storedAs(S8, 2.5), 2);
  EXPECT_EQ(storedAs(E4M3, -1e9), -448);
}

TEST(CheckTest, PassesARightResultAndNoticesOneLostProduct) {
  for (auto [input, result] : {std::pair{F16, F16},
                               {BF16, BF16},
                               {F32, F32},
                               {TF32, F32},
                               {F64, F64},
                               {E4M3, BF16},
                               {E5M2, F32},
                               {S8, S32},
                               {U8, F32},
                               {S4, S32},
                               {U4, S32}}) {
    SCOPED_TRACE(nameOf(input));
    EXPECT_TRUE(succeeds(Product(input, result).compute(96).check()));
    EXPECT_TRUE(
        failsWith(Product(input, result).compute(95).check(), "are wrong"));
  }
}

TEST(CheckTest, TellsTf32FromF32) {
  Product product(TF32, F32);
  product.compute(96).arithmetic.precision.tf32 = false;
  EXPECT_TRUE(failsWith(product.check(), "are wrong"));
}

TEST(CheckTest, AppliesTheEpilogue) {
  Product product(F16, F16);
  product.compute(96).arithmetic.epilogue.compute = [](auto values) {
    return std::max(values[1], 0.0);
  };
  EXPECT_TRUE(failsWith(product.check(), "and should be"));
}

TEST(CheckTest, PassesOnTheEpiloguesError) {
  Product product(F16, F16);
  product.compute(96).arithmetic.epilogue.compute = [](auto) -> Result<double> {
    return makeError("no result");
  };
  EXPECT_TRUE(failsWith(product.check(), "no result"));
}

TEST(CheckTest, NoticesAWriteOutsideTheResult) {
  // The last of these lies in the gap after a row of seven.
  for (int64_t col : {-1, 9 * 8, 7}) {
    Product product(F16, F16);
    product.compute(96).c().setBits({0, col}, 0);
    EXPECT_TRUE(
        failsWith(product.check(), concat("outside C, at byte ", 2 * col)));
  }
}

TEST(CheckTest, NoticesAnUnwrittenElementOutsideTheSample) {
  Product product(S8, S32, {1, 1 << 18, 0});
  product.arithmetic.epilogue.compute = [](auto values) { return values[1]; };
  // Of the first four columns, only column 0 is sampled.
  product.compute(0).c().setBits({0, 1}, 0xA5A5A5A5);
  EXPECT_TRUE(failsWith(product.check(), "C[0,1] was never written"));
}

namespace {
/// C = A · B + C in s8, with rows 0 to 2 and 3 to 6 as groups of 9 rows.
struct RowGroups {
  RowGroups() {
    Manifest manifest;
    manifest.arguments = {
        {.traits = {S8}, .part = Part::A},
        {.traits = {S8}, .part = Part::B, .form = Form::Stack},
        {.traits = {S32}, .written = true, .updated = true, .part = Part::C},
        {.traits = {S32}, .part = Part::Offsets}};
    operands = std::move(*allocateOperands(manifest, sizes));
    for (int i : {0, 1, 2})
      randomize(operands[i], operands[i].spec.traits.type, false, random);
    arithmetic.precision.accumulator = S32;
    arithmetic.epilogue = {[](auto values) { return values[1] + values[2]; },
                           /*givesIntegers=*/true};
  }

  /// `layers` has that of B for each row, or -1 for none.
  Result<CheckSummary> check(std::array<int64_t, 9> layers,
                             bool writesOffsets = false) {
    return checkProduct(operands, sizes, arithmetic, random, [&] {
      HostMatrix &a = operands[0].matrices[0], &b = operands[1].matrices[0],
                 &c = operands[2].matrices[0];
      for (int64_t row = 0; row < 9; ++row) {
        double sum = c.valueAt({row, 0});
        for (int64_t k = 0; k < 16 && layers[row] >= 0; ++k)
          sum += a.valueAt({row, k}) * b.valueAt({k, 0, layers[row]});
        c.setBits({row, 0}, encode(S32, sum));
      }
      if (writesOffsets)
        operands[3].matrices[0].setBits({0, 2}, 0);
      return Status();
    });
  }

  RunSizes sizes = {Grouping::M, {{9, 1, 16}}, 2, {3, 7}};
  std::mt19937_64 random;
  std::vector<Operand> operands;
  Arithmetic arithmetic;
};
} // namespace

TEST(CheckTest, NoticesARowInTheWrongGroup) {
  EXPECT_TRUE(succeeds(RowGroups().check({0, 0, 0, 1, 1, 1, 1, -1, -1})));
  EXPECT_TRUE(failsWith(RowGroups().check({0, 0, 0, 0, 1, 1, 1, -1, -1}),
                        "1 of the 9 elements compared are wrong; C[3,0]"));
  EXPECT_TRUE(failsWith(RowGroups().check({0, 0, 0, 1, 1, 1, 1, 1, -1}),
                        "1 of the 9 elements compared are wrong; C[7,0]"));
}

TEST(CheckTest, NoticesAWriteBesideAnInput) {
  EXPECT_TRUE(failsWith(RowGroups().check({0, 0, 0, 1, 1, 1, 1, -1, -1}, true),
                        "in or around an input"));
}

/// Checks s8 with indices, counts and `aux`, after `spoil` has had C and `aux`.
static Result<CheckSummary> checkScattered(auto spoil) {
  Manifest manifest;
  manifest.arguments = {{.traits = {S8}, .part = Part::A},
                        {.traits = {S8}, .part = Part::B, .form = Form::Stack},
                        {.traits = {S32}, .written = true, .part = Part::C},
                        {.traits = {S32}, .part = Part::ARows},
                        {.traits = {S32}, .part = Part::CRows},
                        {.traits = {S32}, .written = true, .part = Part::Aux}};
  RunSizes sizes = {Grouping::M, {{4, 1, 1}}, 2};
  sizes.counts = {1, 7};
  std::vector<Operand> operands = std::move(*allocateOperands(manifest, sizes));
  auto set = [&](int operand, Element at, double value) {
    HostMatrix &matrix = operands[operand].matrices[0];
    matrix.setBits(at, encode(matrix.ref().type, value));
  };
  for (int i : {0, 1, 2, 3}) {
    set(0, {i, 0}, 10 + i);
    set(1, {0, 0, i % 2}, 2 + i % 2);
    set(3, {0, i}, std::array{3, 0, -1, 1}[i]);
    set(4, {0, i}, std::array{7, 6, 5, -1}[i]);
  }
  Arithmetic arithmetic;
  arithmetic.precision.accumulator = S32;
  std::mt19937_64 random;
  return checkProduct(operands, sizes, arithmetic, random, [&] {
    for (int result : {2, 5}) {
      set(result, {7, 0}, 13 * 2);
      set(result, {5, 0}, 0);
    }
    spoil(operands[2].matrices[0], operands[5].matrices[0]);
    return Status();
  });
}

TEST(CheckTest, FollowsIndicesIntoEachResult) {
  EXPECT_TRUE(succeeds(checkScattered([](auto &, auto &) {})));
  EXPECT_TRUE(
      failsWith(checkScattered([](auto &c, auto &) { c.setBits({6, 0}, 20); }),
                "C[6,0] has changed"));
  EXPECT_TRUE(failsWith(
      checkScattered([](auto &, auto &aux) { aux.setBits({7, 0}, 20); }),
      "aux[7,0] is 20 and should be 26"));
  EXPECT_TRUE(failsWith(
      checkScattered([](auto &, auto &aux) { aux.setBits({-1, 0}, 0); }),
      "wrote outside aux"));
}

namespace {
enum class Fault : uint8_t { None, Zero, Group, Order };
} // namespace

/// Checks f16 by interleaved u4 with zeros, where one group of one column may
/// have a fault.
static Result<CheckSummary> checkWeights(Fault fault) {
  constexpr int kGroupSize = 32;
  constexpr Shape kShape = {4, 3, 4096};
  Manifest manifest;
  manifest.arguments = {
      {.traits = {F16}, .part = Part::A},
      {.traits = {U4, Major::Column}, .part = Part::B},
      {.traits = {F16}, .written = true, .part = Part::C},
      {.traits = {BF16}, .part = Part::WeightScale, .groupSize = kGroupSize},
      {.traits = {U8}, .part = Part::WeightZero, .groupSize = kGroupSize}};
  RunSizes sizes = {Grouping::None, {kShape}};
  std::vector<Operand> operands = std::move(*allocateOperands(manifest, sizes));
  std::mt19937_64 random;
  for (int i : {0, 1, 3, 4})
    randomize(operands[i], operands[i].spec.traits.type, false, random);
  auto at = [&](int place, int64_t row, int64_t col) {
    return operands[place].valueAt({}, row, col);
  };

  for (int64_t row = 0; row < kShape.m; ++row)
    for (int64_t col = 0; col < kShape.n; ++col) {
      double sum = 0;
      for (int64_t k = 0; k < kShape.k; ++k) {
        int64_t group = k / kGroupSize;
        Fault own = group == 5 && col == 2 ? fault : Fault::None;
        double code =
            at(1, own == Fault::Order ? k : interleavedPlace(k, U4), col);
        double zero = std::fmod(at(4, group, col), 16) + (own == Fault::Zero);
        double scale = at(3, group + (own == Fault::Group), col);
        sum = roundTo(
            F32, sum + at(0, row, k) *
                           roundTo(F16, (code - zero) * roundTo(F16, scale)));
      }
      operands[2].matrices[0].setBits({row, col}, encode(F16, sum));
    }
  Arithmetic arithmetic;
  arithmetic.isInterleaved = true;
  return checkProduct(operands, sizes, arithmetic, random,
                      [] { return Status(); });
}

TEST(CheckTest, NoticesAFaultInOneGroupOfWeights) {
  EXPECT_TRUE(succeeds(checkWeights(Fault::None)));
  for (Fault fault : {Fault::Zero, Fault::Group, Fault::Order})
    EXPECT_TRUE(failsWith(checkWeights(fault), "are wrong"));
}

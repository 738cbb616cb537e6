//===- CheckTest.cpp - What gemm-run --check lets through -----------------===//

#include "Check.h"

#include "Elements.h"
#include "Expect.h"

using namespace tilegemm;
using namespace tilegemm::tools;
using enum ElementType;

namespace {
/// Random operands, with B transposed, and a result that a test computes.
struct Product {
  Product(ElementType input, ElementType result, Shape shape = {9, 7, 96})
      : shape(shape) {
    Manifest manifest;
    manifest.arguments.resize(3);
    manifest.arguments[0].traits = {storageOf(input), Major::Row};
    manifest.arguments[1].traits = {storageOf(input), Major::Column};
    manifest.arguments[2].traits = {result, Major::Row};
    matrices = std::move(*allocateArguments(manifest, shape));
    for (int i : {0, 1})
      randomize(matrices[i], storageOf(input), /*smallIntegers=*/false, random);
    arithmetic.roundsToTf32 = input == TF32;
    arithmetic.accumulator = isInteger(input) ? S32 : input == F64 ? F64 : F32;
  }

  /// Sums the first `depth` products, rounding as a kernel would.
  Product &compute(int64_t depth) {
    auto read = [&](int matrix, int64_t row, int64_t col) {
      double value = matrices[matrix].valueAt(row, col);
      return arithmetic.roundsToTf32 ? roundTo(TF32, value) : value;
    };
    for (int64_t row = 0; row < shape.m; ++row)
      for (int64_t col = 0; col < shape.n; ++col) {
        double sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum = roundTo(arithmetic.accumulator,
                        sum + read(0, row, k) * read(1, k, col));
        c().setBits(row, col, encode(c().ref().type, sum));
      }
    return *this;
  }

  HostMatrix &c() { return matrices[2]; }
  Result<CheckSummary> check() {
    return checkProduct(matrices[0], matrices[1], c(), arithmetic, random);
  }

  Shape shape;
  std::mt19937_64 random;
  std::vector<HostMatrix> matrices;
  Arithmetic arithmetic;
};
} // namespace

TEST(CheckTest, EncodesAsTheFormatsSay) {
  EXPECT_EQ(encode(F16, 1.5), 0x3E00u);
  EXPECT_EQ(encode(BF16, -2), 0xC000u);
  EXPECT_EQ(encode(E4M3, 448), 0x7Eu);
  EXPECT_EQ(encode(E5M2, 3), 0x42u);
  EXPECT_EQ(decode(S4, 0x9), -7);
  EXPECT_EQ(decode(U4, 0x9), 9);
  EXPECT_EQ(roundTo(TF32, 1 + 3 * 0x1p-12), 1 + 0x1p-10);
  EXPECT_EQ(roundTo(S32, 0x1p31), -0x1p31);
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
  product.compute(96).arithmetic.roundsToTf32 = false;
  EXPECT_TRUE(failsWith(product.check(), "are wrong"));
}

TEST(CheckTest, AppliesTheEpilogue) {
  Product product(F16, F16);
  product.compute(96).arithmetic.epilogue = [](double sum) {
    return std::max(sum, 0.0);
  };
  EXPECT_TRUE(failsWith(product.check(), "and should be"));
}

TEST(CheckTest, PassesOnTheEpiloguesError) {
  Product product(F16, F16);
  product.compute(96).arithmetic.epilogue = [](double) -> Result<double> {
    return makeError("no result");
  };
  EXPECT_TRUE(failsWith(product.check(), "no result"));
}

TEST(CheckTest, NoticesAWriteOutsideTheResult) {
  // The last of these lies in the gap after a row of seven.
  for (int64_t col : {-1, 9 * 8, 7}) {
    Product product(F16, F16);
    product.compute(96).c().setBits(0, col, 0);
    EXPECT_TRUE(
        failsWith(product.check(), concat("outside C, at byte ", 2 * col)));
  }
}

TEST(CheckTest, NoticesAnUnwrittenElementOutsideTheSample) {
  Product product(S8, S32, {1, 1 << 18, 0});
  product.arithmetic.epilogue = [](double sum) { return sum; };
  // Of the first four columns, only column 0 is sampled.
  product.compute(0).c().setBits(0, 1, 0xA5A5A5A5);
  EXPECT_TRUE(failsWith(product.check(), "C[0,1] was never written"));
}

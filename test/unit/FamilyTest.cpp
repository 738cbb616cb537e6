//===- FamilyTest.cpp - The kernels that calls of any size share ----------===//

#include "tilegemm/Planner/Family.h"
#include "tilegemm/Runtime/Call.h"

#include <cmath>
#include <gtest/gtest.h>
#include <random>
#include <set>

using namespace tilegemm;

namespace {
struct Shared {
  Signature signature;
  Config config;
  auto operator<=>(const Shared &) const = default;
};
} // namespace

static const Target &h100() {
  static const Target target = *resolveTarget("h100");
  return target;
}

static Arrangement denseCall(const Shape &shape, std::string_view layout) {
  auto matrix = [](int64_t rows, int64_t cols, char letter) {
    return MatrixRef{nullptr,
                     ElementType::BF16,
                     {rows, cols},
                     {letter == 't' ? 1 : cols, letter == 't' ? rows : 1}};
  };
  const auto &[m, n, k] = shape;
  return *arrange(
      {matrix(m, k, layout[0]), matrix(k, n, layout[1]), matrix(m, n, 'n')});
}

static Shared kernelFor(const Shape &shape, std::string_view layout) {
  Signature signature =
      sharedSignature(denseCall(shape, layout).signature, {shape, 1});
  return {
      signature,
      chooseForCall(problemOf(signature, {shape, 1}), h100(), {})->compiled};
}

/// Sizes up to 16384 that are multiples of `unit`.
static std::vector<Shape> randomShapes(bool isLogUniform, int64_t unit) {
  std::mt19937 random(1); // NOLINT: a test must repeat.
  auto size = [&] {
    double place = double(random()) / 0x1p32;
    double drawn = isLogUniform ? std::pow(16384, place) : 1 + 16383 * place;
    return roundUp(std::llround(drawn), unit);
  };
  std::vector<Shape> shapes(1000);
  for (Shape &shape : shapes)
    shape = {size(), size(), size()};
  return shapes;
}

TEST(Family, AThousandRandomShapesShareAtMost80Kernels) {
  for (std::string_view layout : {"nt", "nn", "tn", "tt"})
    for (bool isLogUniform : {false, true})
      for (int64_t unit : {1, 8, 64, 512}) {
        std::set<Shared> kernels;
        for (const Shape &shape : randomShapes(isLogUniform, unit))
          kernels.insert(kernelFor(shape, layout));
        EXPECT_LE(kernels.size(), 80u)
            << layout << " " << isLogUniform << " " << unit;
        EXPECT_GT(kernels.size(), 8u);
      }
}

TEST(Family, AlignedWidthsShareAtMost80KernelsWithAnyNumberOfRows) {
  std::vector<Shape> rows = randomShapes(/*isLogUniform=*/true, 1);
  for (std::string_view layout : {"nt", "nn"}) {
    std::set<Shared> kernels;
    for (const Shape &shape : rows)
      kernels.insert(kernelFor(
          {shape.m, roundUp(shape.n, 8), roundUp(shape.k, 8)}, layout));
    EXPECT_LE(kernels.size(), 80u) << layout;
  }
}

TEST(Family, APinnedClusterKeepsItsFamily) {
  std::set<Config> configs;
  for (const Shape &shape : randomShapes(/*isLogUniform=*/false, 512)) {
    if (std::min(shape.n, shape.k) == 512)
      continue;
    Problem problem = problemOf(denseCall(shape, "nt").signature, {shape, 1});
    configs.insert(
        chooseForCall(problem, h100(), *parseConfig("cluster=4x1"))->compiled);
  }
  EXPECT_LE(configs.size(), 34u);
}

TEST(Family, AKernelAssumesNoMoreThanItsCallHas) {
  for (std::string_view layout : {"nt", "nn", "tn", "tt"})
    for (const Shape &shape : randomShapes(/*isLogUniform=*/true, 1)) {
      Arrangement call = denseCall(shape, layout);
      Signature shared = sharedSignature(call.signature, {shape, 1});
      for (size_t i = 0; i < call.arguments.size(); ++i) {
        const MatrixTraits &assumed = shared.arguments[i].traits;
        std::optional<MatrixTraits> own =
            traitsAs(std::get<MatrixRef>(call.arguments[i]), assumed.major);
        ASSERT_TRUE(own && own->alignBits >= assumed.alignBits &&
                    own->extentBits >= assumed.extentBits)
            << shape << " " << layout << " " << i;
      }
    }
}

TEST(Family, LargeAlignedOperandsKeepTheirAlignmentBesideOthers) {
  auto alignments = [](const Shape &shape, std::string_view layout) {
    std::vector<int> bits;
    for (const ArgumentSpec &spec :
         kernelFor(shape, layout).signature.arguments)
      bits.push_back(spec.traits.accessBits());
    return bits;
  };
  EXPECT_EQ(alignments({16, 50257, 768}, "nt"), std::vector({128, 128, 16}));
  EXPECT_EQ(alignments({1, 4096, 4095}, "nn"), std::vector({16, 128, 16}));
  EXPECT_EQ(alignments({2048, 768, 50258}, "nn"), std::vector({16, 128, 128}));
}

TEST(Family, OddAndEvenRowsShareKernelsThatScaleEachRow) {
  auto signatureFor = [](int64_t m) {
    auto matrix = [](ElementType type, int64_t rows, int64_t cols) {
      return MatrixRef{nullptr, type, {rows, cols}, {cols, 1}};
    };
    Call call = {matrix(ElementType::E4M3, m, 512),
                 matrix(ElementType::E4M3, 512, 512),
                 matrix(ElementType::BF16, m, 512)};
    call.auxiliaries = {{Part::ScaleA, matrix(ElementType::F32, m, 1)}};
    return sharedSignature(arrange(call)->signature, {{m, 512, 512}, 1});
  };
  EXPECT_EQ(signatureFor(300), signatureFor(301));
}

TEST(Family, LosesLittleOnTheSizesOfModels) {
  double logSum = 0, worst = 1;
  int count = 0;
  for (int64_t m : {1, 16, 64, 256, 1024, 4096})
    for (int64_t n : {2048, 5120, 11008})
      for (int64_t k : {1536, 8192}) {
        Shared own = kernelFor({m, n, k}, "nt");
        Problem problem = problemOf(own.signature, {{m, n, k}, 1});
        auto timeWith = [&](const Config &pins) {
          return rankPlans(problem, h100(), pins)->plans.front().predictedUs;
        };
        double speed =
            timeWith({}) /
            timeWith(chooseForCall(problem, h100(), {})->plan.config());
        logSum += std::log(speed);
        worst = std::min(worst, speed);
        ++count;
      }
  EXPECT_GT(std::exp(logSum / count), 0.97);
  EXPECT_GT(worst, 0.85);
}

TEST(Family, RowsThatShareARepresentativeShareAKernel) {
  for (int64_t m = 1; m <= 10000; ++m) {
    int64_t same = representativeRows(m);
    ASSERT_TRUE(m <= same && same <= m + std::max<int64_t>(m / 64, 7));
    ASSERT_EQ(kernelFor({m, 4096, 1024}, "nt"),
              kernelFor({same, 4096, 1024}, "nt"))
        << m;
  }
}

//===- BundleTest.cpp - The bundle's format, and the choice of a kernel ---===//

#include "Expect.h"
#include "MockDriver.h"
#include "Runtime/Encoding.h"
#include "tilegemm/Planner/RowRanges.h"
#include "tilegemm/Runtime/LoadedBundle.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"

#include <fstream>
#include <random>

using namespace tilegemm;
using mock::gpu;

static constexpr size_t kHeaderBytes = 24;

/// `body` under a true header, as docs/bundles.md describes it.
static std::string seal(const std::string &body, uint32_t version = 1) {
  auto crc = [](const std::string &bytes) {
    return llvm::crc32(llvm::arrayRefFromStringRef(bytes));
  };
  std::string header = "\x89TGB\r\n\x1A\n";
  for (size_t word :
       {size_t{version}, kHeaderBytes + body.size(), size_t{crc(body)}})
    appendWord(header, word);
  appendWord(header, crc(header));
  return header + body;
}

static std::optional<ErrorKind> faultOf(std::string_view bytes) {
  Result<Bundle> bundle = decodeBundle(bytes);
  return bundle ? std::nullopt : std::optional(bundle.error().kind);
}

namespace {
/// data/version-1.tgb is never to be written again. It came from
///   gemm-compile --shape '?x256x1001' --layout nt --target h100 --emit bundle
///     --config tile=64x128x64,stages=4,swap=0,load_a=repack,load_b=repack
class BundleTest : public testing::Test {
protected:
  void SetUp() override {
    mock::reset();
    Result<Bundle> read = readBundle(TILEGEMM_TEST_DATA "/version-1.tgb");
    ASSERT_TRUE(succeeds(read));
    stored = *read;
    // Without the bulk of its PTX, it is quick to damage everywhere.
    small = stored;
    for (KernelImage &image : small.variants.at(0).kernels)
      image.ptx = ".entry";
    bytes = encodeBundle(small);
  }

  static Status launch(const Bundle &bundle, int64_t m, int device = 0) {
    auto at = [](uint64_t index) {
      return reinterpret_cast<void *>(index << 44);
    };
    constexpr auto kF16 = ElementType::F16;
    std::vector<Argument> arguments = {
        MatrixRef{at(1), kF16, {m, 1001}, {1001, 1}},
        MatrixRef{at(2), kF16, {1001, 256}, {1, 1001}},
        MatrixRef{at(3), kF16, {m, 256}, {256, 1}}};
    TILEGEMM_TRY_ASSIGN(auto loaded,
                        LoadedBundle::load(**Device::open(device), bundle));
    TILEGEMM_TRY_ASSIGN(const Kernel *kernel, loaded.kernelFor(arguments));
    return kernel->launch(arguments, nullptr);
  }

  /// Adds a variant of one kernel, whose entry has the name `entry`.
  void addVariant(Bundle &bundle, const char *entry, const char *arch,
                  int smCount, int sharedKiB = 48) const {
    KernelImage image = small.variants[0].kernels[0];
    image.manifest.entry = entry;
    image.manifest.arch = findArch(arch);
    image.manifest.sharedBytes = sharedKiB << 10;
    bundle.variants.push_back({smCount, {image}});
  }

  Bundle stored, small;
  std::string bytes;
};
} // namespace

TEST_F(BundleTest, ReadsAndWritesVersion1) {
  std::ifstream file(TILEGEMM_TEST_DATA "/version-1.tgb", std::ios::binary);
  std::string original(std::istreambuf_iterator<char>(file), {});
  EXPECT_TRUE(encodeBundle(stored) == original);
  EXPECT_TRUE(seal(original.substr(kHeaderBytes)) == original);

  ASSERT_TRUE(succeeds(launch(stored, 100)));
  ASSERT_EQ(gpu().launches.size(), 2u);
  const mock::Launch &seen = gpu().launches[1];
  EXPECT_EQ(std::tuple(seen.entry, seen.blocks, seen.threads, seen.clusterSize),
            std::tuple("tilegemm_matmul", 32u, 384u, 8u));
}

TEST_F(BundleTest, KeepsAGroupSizeAndRefusesOneThatCannotBe) {
  auto withGroupsOf = [&](int size) {
    for (KernelImage &image : small.variants[0].kernels)
      image.manifest.arguments[1].groupSize = size;
    return encodeBundle(small);
  };
  Result<Bundle> read = decodeBundle(withGroupsOf(128));
  ASSERT_TRUE(succeeds(read));
  EXPECT_EQ(read->variants[0].kernels[0].manifest.arguments[1].groupSize, 128);
  EXPECT_EQ(faultOf(withGroupsOf(-1)), ErrorKind::Damaged);
}

TEST_F(BundleTest, EveryPrefixIsCutShort) {
  for (size_t size = 0; size < bytes.size(); ++size)
    ASSERT_EQ(faultOf(bytes.substr(0, size)), ErrorKind::CutShort) << size;
}

TEST_F(BundleTest, EveryChangedByteIsDamage) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] = static_cast<char>(changed[i] ^ 1 << i % 8);
    ASSERT_EQ(faultOf(changed), ErrorKind::Damaged) << i;
  }
  EXPECT_EQ(faultOf(bytes + "\n"), ErrorKind::Damaged);
  EXPECT_EQ(faultOf(seal("")), ErrorKind::Damaged);
}

TEST_F(BundleTest, WhatItDoesNotKnowIsTooNew) {
  std::string body = bytes.substr(kHeaderBytes);
  EXPECT_TRUE(
      failsWith(decodeBundle(seal(body, 2)), "too new: it has version 2"));
  for (auto [known, unknown] : {std::pair("sm_90a", "sm_200"),
                                {"tile_k", "tile_q"},
                                {"tensor_map", "tensor_mop"}}) {
    std::string changed = body;
    changed.replace(body.find(known), strlen(known), unknown);
    EXPECT_EQ(faultOf(seal(changed)), ErrorKind::TooNew);
    EXPECT_TRUE(failsWith(decodeBundle(seal(changed)), unknown));
  }
}

TEST_F(BundleTest, RefusesMoreItemsThanAnyBundleHas) {
  std::string body;
  appendItem(body, "variants");
  appendItem(body, std::string(8 << 20, '\0'));
  EXPECT_TRUE(failsWith(decodeBundle(seal(body)), "too many items"));
}

/// Calls `visit` on each number and enum in `value`.
template <typename T>
static void forEachNumber(T &value, auto &visit) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    visit(value);
  else if constexpr (std::ranges::range<T> && !std::is_same_v<T, std::string>)
    for (auto &item : value)
      forEachNumber(item, visit);
  else if constexpr (std::is_aggregate_v<T>)
    fields(value,
           [&](std::string_view, auto &field) { forEachNumber(field, visit); });
}

TEST_F(BundleTest, SurvivesNonsenseUnderATrueChecksum) {
  gpu().capacity = mock::allocatedBytes() + (16 << 20);
  gpu().recordsLaunches = false;
  std::mt19937 random(
      testing::GTEST_FLAG(random_seed)); // NOLINT: 0 unless given
  constexpr std::array<int64_t, 14> kOdd = {
      0, 1, -1, 2, 3, 4, 5, 8, 24, 128, 256, INT32_MAX, INT64_MAX, kDynamic};
  auto mutate = [&]<typename T>(T &value) {
    if (random() % 100)
      return;
    if constexpr (std::is_same_v<T, ElementType>)
      value = static_cast<T>(random() % (int(ElementType::S32) + 1));
    else if constexpr (std::is_same_v<T, Schedule>)
      value = static_cast<T>(random() % (int(Schedule::StreamK) + 1));
    else if constexpr (std::is_enum_v<T>)
      value = static_cast<T>(random() % keywords(value).size());
    else
      value = static_cast<T>(kOdd[random() % kOdd.size()]);
  };
  int launched = 0, refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string changed = bytes.substr(kHeaderBytes);
    changed[random() % changed.size()] = static_cast<char>(random());
    changed = seal(changed);
    if (round % 2) {
      const std::vector<KernelImage> &images = small.variants[0].kernels;
      KernelImage image = images[random() % images.size()];
      forEachNumber(image.manifest, mutate);
      changed = encodeBundle({{Variant{132, {image}}}});
    }
    Result<Bundle> bundle = decodeBundle(changed);
    ++(bundle && launch(*bundle, round % 300) ? launched : refused);
  }
  EXPECT_GT(std::min(launched, refused), 400);
}

TEST_F(BundleTest, ChoosesTheNewestTargetThatRunsAndThenTheNearestInSize) {
  Bundle bundle;
  addVariant(bundle, "t4", "sm_75", 40);
  addVariant(bundle, "a100", "sm_80", 108, /*sharedKiB=*/160);
  addVariant(bundle, "h20", "sm_90a", 78);
  addVariant(bundle, "h100", "sm_90a", 132);
  addVariant(bundle, "b200", "sm_100", 148);
  auto chosen = [&](int device) {
    Status status = launch(bundle, 1, device);
    return status ? gpu().launches.back().entry : status.error().message;
  };
  EXPECT_EQ(chosen(0), "h100");
  EXPECT_EQ(chosen(2), "t4");
  gpu().cudaVersion = 12020;
  EXPECT_EQ(chosen(0), "a100");

  bundle.variants.erase(bundle.variants.begin());
  EXPECT_TRUE(
      failsWith(launch(bundle, 1, 2),
                "for another GPU: Mock A10 is sm_86 and the kernels are for "
                "sm_80 (with more shared memory), sm_90a"));
  EXPECT_TRUE(failsWith(launch(stored, 1), "install 550 or later"));
}

TEST_F(BundleTest, ChoosesTheKernelOfTheRangeThatHoldsM) {
  Bundle bundle;
  addVariant(bundle, "few", "sm_90a", 132);
  Variant &variant = bundle.variants[0];
  variant.kernels.resize(2, KernelImage(variant.kernels[0]));
  variant.kernels[1].manifest.entry = "some";
  variant.ranges = {{8, 0}, {100, 1}, {kMaxExtent, 0}};
  for (auto [m, entry] :
       {std::pair(8, "few"), {9, "some"}, {100, "some"}, {101, "few"}}) {
    ASSERT_TRUE(succeeds(launch(bundle, m)));
    EXPECT_EQ(gpu().launches.back().entry, entry);
  }
  EXPECT_TRUE(failsWith(launch(bundle, kMaxExtent + 1), "has a size outside"));
}

TEST(RowRanges, AreAtMost16AndNearlyTheFastest) {
  constexpr auto kF16 = ElementType::F16;
  Problem problem =
      *denseProblem({kDynamic, 1024, 4096}, "nt", kF16, kF16, kF16);
  Target target = *resolveTarget("h100");
  auto ranges = chooseForAllRows(problem, target,
                                 [](const Problem &) { return Config(); });
  ASSERT_TRUE(succeeds(ranges));
  EXPECT_GT(ranges->size(), 4u);
  std::set<Config> configs;
  for (const auto &[maxRows, config] : *ranges)
    if (maxRows <= 8192)
      configs.insert(config);
  EXPECT_LE(configs.size(), 16u);
  auto timeWith = [&](const Config &pins) {
    return rankPlans(problem, target, pins)->plans.front().predictedUs;
  };
  for (int64_t &m = problem.shape.m = 1; m <= 8192; m *= 2)
    EXPECT_LT(timeWith(ranges->lower_bound(m)->second), 1.1 * timeWith({}))
        << m;
  problem.shape.m = kMaxExtent;
  EXPECT_TRUE(succeeds(rankPlans(problem, target, ranges->at(kMaxExtent))));
}

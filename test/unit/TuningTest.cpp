//===- TuningTest.cpp - Tuning files --------------------------------------===//

#include "Expect.h"
#include "tilegemm/Tuning/TuningTable.h"

#include <filesystem>
#include <fstream>
#include <thread>

using namespace tilegemm;

namespace {
class TuningTest : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(folder.data())); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string path() const { return folder + "/tuning.json"; }
  void write(const std::string &text) const { std::ofstream(path()) << text; }

  static Problem problemOf(int64_t m, std::string_view layout = "nt") {
    using enum ElementType;
    return *denseProblem({m, 4096, 4096}, layout, BF16, BF16, BF16);
  }
  Status record(int64_t m, std::string_view config) const {
    return TuningTable::record(path(), problemOf(m), a10, *parseConfig(config),
                               12.5);
  }
  std::string refine(const Problem &problem, const Target &target,
                     std::string_view pins = "") const {
    Result<TuningTable> table = TuningTable::load(path());
    if (!table)
      return table.error().message;
    Result<Config> config = table->refine(problem, target, *parseConfig(pins));
    return config ? toString(*config) : config.error().message;
  }

  std::string folder = testing::TempDir() + "tilegemm-XXXXXX";
  Target a10 = *resolveTarget("a10");
};
} // namespace

TEST_F(TuningTest, AnEntryServesOnlyItsProblemAndDevice) {
  ASSERT_TRUE(succeeds(record(256, "tile=128x64x32,stages=3")));
  EXPECT_EQ(refine(problemOf(256), a10), "tile=128x64x32,stages=3");
  EXPECT_EQ(refine(problemOf(512), a10), "");
  EXPECT_EQ(refine(problemOf(256, "nn"), a10), "");
  EXPECT_EQ(refine(problemOf(256), *resolveTarget("rtx3090")), "");
  EXPECT_EQ(refine(problemOf(256), *resolveTarget("l4", nullptr, 72)), "");
}

TEST_F(TuningTest, PinsWinOverAnEntry) {
  ASSERT_TRUE(succeeds(record(256, "warps=2x2,stages=3")));
  EXPECT_EQ(refine(problemOf(256), a10, "stages=3"), "warps=2x2,stages=3");
  EXPECT_EQ(refine(problemOf(256), a10, "stages=4"), "stages=4");
  EXPECT_EQ(refine(problemOf(256), a10, "warps=8"), "warps=8");
  EXPECT_EQ(refine(problemOf(256), a10, "warps=4"), "warps=2x2,stages=3");
}

TEST_F(TuningTest, PinsThatCannotWorkWithAnEntryWin) {
  ASSERT_TRUE(succeeds(record(256, "tile=256x128x32")));
  EXPECT_EQ(refine(problemOf(256), a10, "warps=1"), "warps=1");
}

TEST_F(TuningTest, AFamilyOfAtomsAgreesWithItsMember) {
  ASSERT_TRUE(succeeds(record(256, "atom=m16n8k16,stages=3")));
  EXPECT_EQ(refine(problemOf(256), a10, "atom=mma"), "atom=m16n8k16,stages=3");
  EXPECT_EQ(refine(problemOf(256), a10, "atom=fma"), "atom=fma");
}

TEST_F(TuningTest, AnEntryThatCannotWorkNamesItsFile) {
  ASSERT_TRUE(succeeds(record(256, "stages=1")));
  EXPECT_NE(refine(problemOf(256), a10).find(path()), std::string::npos);
}

TEST_F(TuningTest, ALaterResultReplacesAnEarlierOne) {
  ASSERT_TRUE(succeeds(record(256, "stages=3")));
  ASSERT_TRUE(succeeds(record(256, "stages=4")));
  EXPECT_EQ(refine(problemOf(256), a10), "stages=4");
}

TEST_F(TuningTest, WritersAtOnceLoseNoEntry) {
  constexpr int kWriters = 16;
  {
    std::array<std::jthread, kWriters> writers;
    for (int m = 1; m <= kWriters; ++m)
      writers[m - 1] = std::jthread(
          [&, m] { EXPECT_TRUE(succeeds(record(m, concat("split_k=", m)))); });
  }
  for (int m = 1; m <= kWriters; ++m)
    EXPECT_EQ(refine(problemOf(m), a10), concat("split_k=", m));
}

TEST_F(TuningTest, ADamagedFileIsNeitherReadNorOverwritten) {
  for (const auto &[text, words] : std::map<std::string, std::string>{
           {"", "is damaged"},
           {R"({"version": 1, "entries": [)", "is damaged"},
           {"[]", "'version' is missing"},
           {R"({"version": 3, "entries": []})", "has version 3"},
           {R"({"version": 1, "entries": 3})", "'entries' is not a list"},
           {R"({"version": 1, "entries": [3]})", "in entry 0, 'shape'"},
           {R"({"version": 1, "entries": [{"shape": "1x2"}]})", "not a shape"},
           {std::string(1 << 20, '['), "nests too deeply"}}) {
    write(text);
    EXPECT_TRUE(failsWith(TuningTable::load(path()), words));
    EXPECT_TRUE(failsWith(record(256, "stages=3"), words));
    EXPECT_EQ(std::filesystem::file_size(path()), text.size());
  }
}

TEST_F(TuningTest, NamesAPathThatCannotBeUsed) {
  std::filesystem::remove(folder);
  EXPECT_TRUE(failsWith(TuningTable::load(path()),
                        "cannot read the tuning file '" + path()));
  EXPECT_TRUE(failsWith(record(256, "stages=3"),
                        "cannot write the tuning file '" + path()));
}

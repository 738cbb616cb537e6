//===- TimingTest.cpp - Timing in a model, against a mock driver ----------===//

#include "tilegemm/Runtime/Timing.h"
#include "Expect.h"
#include "MockDriver.h"
#include "tilegemm/Runtime/Kernel.h"

using namespace tilegemm;
using mock::gpu;

namespace {
/// Its kernel is a dependent launch of a block for each 64 rows. The mock takes
/// a microsecond for each block.
class TimingTest : public testing::Test {
protected:
  void SetUp() override {
    mock::reset();
    Result<Device *> opened = Device::open(0);
    ASSERT_TRUE(succeeds(opened));
    device = *opened;

    Manifest manifest;
    manifest.entry = "product";
    manifest.arch = findArch("sm_90a");
    manifest.arguments.resize(1);
    manifest.params = {{.kind = ParamKind::Counters}};
    manifest.extents = {Extent{kDynamic, 0, 0}, Extent{64}, Extent{64}};
    manifest.grid.tile = {64, 64, 64};
    manifest.grid.residentBlocks = 132;
    manifest.threads = 128;
    manifest.dependentLaunch = true;
    Result<Kernel> loaded = Kernel::load(*device, manifest, ".entry product");
    ASSERT_TRUE(succeeds(loaded));
    kernel.emplace(std::move(*loaded));
  }

  Result<double> timeInModel(int count, int64_t blocks) {
    MatrixRef matrix = {reinterpret_cast<void *>(4096),
                        ElementType::F16,
                        {64 * blocks, 64},
                        {64, 1}};
    return timeLaunchesInModel(*device, count, [&](int, Stream stream) {
      return kernel->launch(std::array{Argument(matrix)}, stream);
    });
  }

  Device *device = nullptr;
  std::optional<Kernel> kernel;
};
} // namespace

TEST_F(TimingTest, SubtractsTheNeighbour) {
  for (int64_t blocks : {0, 3, 100}) {
    Result<double> us = timeInModel(7, blocks);
    ASSERT_TRUE(succeeds(us));
    EXPECT_NEAR(*us, static_cast<double>(blocks), 1e-3);
  }
}

TEST_F(TimingTest, LaunchesTheNeighbourPlainlyAfterEachProductAndThenAlone) {
  ASSERT_TRUE(succeeds(timeInModel(2, 3)));
  std::vector<std::string> entries;
  for (const mock::Launch &launch : gpu().launches) {
    entries.push_back(launch.entry);
    EXPECT_EQ(launch.isDependent, entries.size() == 1);
    EXPECT_EQ(launch.stream, gpu().launches.front().stream);
  }
  EXPECT_EQ(entries,
            (std::vector<std::string>{"product", "neighbour", "product",
                                      "neighbour", "neighbour", "neighbour"}));
}

TEST_F(TimingTest, FreesTheNeighbourEvenIfALaunchFails) {
  size_t bytes = mock::allocatedBytes();
  int modules = gpu().modules;
  auto refuse = [](int, Stream) -> Status { return makeError("refused"); };
  EXPECT_TRUE(failsWith(timeLaunchesInModel(*device, 3, refuse), "refused"));
  EXPECT_TRUE(succeeds(timeInModel(3, 1)));
  EXPECT_EQ(mock::allocatedBytes(), bytes);
  EXPECT_EQ(gpu().modules, modules);
}

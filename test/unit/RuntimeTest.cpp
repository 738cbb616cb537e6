//===- RuntimeTest.cpp - The runtime, against a mock driver ---------------===//

#include "Expect.h"
#include "MockDriver.h"
#include "Runtime/Driver.h"
#include "tilegemm/Runtime/Kernel.h"
#include "tilegemm/Runtime/Timing.h"

#include <set>
#include <thread>

using namespace tilegemm;
using mock::gpu;

namespace {
/// Its kernels take one matrix of 64 columns, and have a tile for each 64 rows.
class RuntimeTest : public testing::Test {
protected:
  void SetUp() override {
    mock::reset();
    Result<Device *> opened = Device::open(0);
    ASSERT_TRUE(succeeds(opened));
    device = *opened;

    manifest.entry = "kernel";
    manifest.arch = findArch("sm_90a");
    manifest.arguments.resize(1);
    // The counters start the workspace, so a launch's record shows which it
    // got.
    manifest.params = {{.kind = ParamKind::Counters}};
    manifest.extents = {Extent{kDynamic, 0, 0}, Extent{64}, Extent{4096}};
    manifest.grid = {.schedule = Schedule::SplitK,
                     .tile = {64, 64, 64},
                     .splitK = 2,
                     .residentBlocks = 132,
                     .partialBytes = 16384,
                     .countersPerTile = 1};
    manifest.threads = 128;
    manifest.sharedBytes = 65536;
  }

  Result<Kernel> load() {
    return Kernel::load(*device, manifest, ".entry kernel");
  }

  static Status launch(const Kernel &kernel, Stream stream, int64_t tiles = 1,
                       std::span<std::byte> workspace = {}) {
    MatrixRef matrix = {reinterpret_cast<void *>(4096),
                        ElementType::F16,
                        {64 * tiles, 64},
                        {64, 1}};
    return kernel.launch(std::array{Argument(matrix)}, stream, workspace);
  }

  /// Launches, and returns the workspace that the kernel was given.
  static std::byte *workspaceOf(const Kernel &kernel, Stream stream,
                                int64_t tiles = 1) {
    EXPECT_TRUE(succeeds(launch(kernel, stream, tiles)));
    return gpu().launches.back().firstParam;
  }

  static bool hasZeroCounters(const std::byte *workspace) {
    return std::all_of(workspace, workspace + 4 * kMaxCounters,
                       [](std::byte byte) { return byte == std::byte(0); });
  }

  Device *device = nullptr;
  Manifest manifest;
};

/// Its kernels repack both A[M,K] and B[K,64], and split K in two. The launch
/// that repacks records where A's copy lies, and the kernel where B's does.
class RepackTest : public RuntimeTest {
protected:
  void SetUp() override {
    RuntimeTest::SetUp();
    ArgumentSpec odd = {.traits = {ElementType::F16, Major::Row, 16, 16}};
    manifest.arguments = {odd, odd};
    manifest.extents[2] = {kDynamic, 0, 1};
    manifest.repacks = {{0, ElementType::F16, Major::Row},
                        {1, ElementType::F32, Major::Column}};
    manifest.repackLaunch = {"repack", {{.repacked = 1}}, /*maxBlocks=*/100};
    manifest.params = {{.argument = 1, .repacked = 2}};
  }

  Status multiply(int64_t m, int64_t k, std::span<std::byte> workspace = {}) {
    auto *odd = reinterpret_cast<void *>(4098);
    std::array<MatrixRef, 2> matrices = {
        MatrixRef{odd, ElementType::F16, {m, k}, {k, 1}},
        MatrixRef{odd, ElementType::F16, {k, 64}, {65, 1}}};
    return load()->launch(
        std::vector<Argument>(matrices.begin(), matrices.end()), stream,
        workspace);
  }

  /// For M = 10 and K = 99, whose lines are padded to 256 and to 512 bytes.
  static constexpr size_t kCopyOfA = 4 * kMaxCounters + 2 * 16384,
                          kCopyOfB = kCopyOfA + size_t{10} * 256,
                          kNeeded = kCopyOfB + size_t{64} * 512;
  Stream stream = mock::createStream();
};
} // namespace

TEST_F(RuntimeTest, DescribesTheDevice) {
  const DeviceInfo &info = device->info();
  EXPECT_EQ(std::tuple(info.version, info.smCount, info.l2KiB, info.bandwidth,
                       info.clockMHz),
            std::tuple(90, 132, 51200, 3352, 1980));
  EXPECT_TRUE(failsWith(Device::open(3), "there is no GPU number 3"));
}

TEST_F(RuntimeTest, RefusesAKernelForANewerGpu) {
  manifest.arch = findArch("sm_120");
  EXPECT_TRUE(failsWith(load(), "cannot run a kernel for sm_120"));
}

TEST_F(RuntimeTest, NamesTheDriverThatEachTargetNeeds) {
  gpu().cudaVersion = 12020;
  EXPECT_TRUE(
      failsWith(load(), "CUDA 12.2, is too old for sm_90a; install 550"));
  gpu().cudaVersion = 12040;
  EXPECT_TRUE(succeeds(load()));
  gpu().cudaVersion = 12000;
  manifest.arch = findArch("sm_86");
  EXPECT_TRUE(succeeds(load()));
  gpu().cudaVersion = 12090;
  for (const Arch &arch : allArchs())
    EXPECT_TRUE(succeeds(checkDriverReads(arch)));
}

TEST_F(RuntimeTest, TakesNoMoreThanItNeedsWhenMemoryIsShort) {
  device = *Device::open(1);
  Result<Kernel> kernel = load();
  auto bytesFor = [](size_t tiles) {
    return size_t{4} * kMaxCounters + tiles * 2 * 16384;
  };
  for (bool isCaptured : {false, true}) {
    Stream stream = mock::createStream(device->context());
    if (isCaptured)
      mock::beginCapture(stream);
    gpu().capacity = SIZE_MAX;
    workspaceOf(*kernel, stream, 1000);
    // A stream gives its old buffer back first, and a graph cannot.
    gpu().capacity = mock::allocatedBytes() + bytesFor(1001) -
                     (isCaptured ? 0 : bytesFor(1000));
    EXPECT_EQ(gpu().memory.at(workspaceOf(*kernel, stream, 1001)),
              bytesFor(1001));

    Status refused = launch(*kernel, stream, 1002);
    ASSERT_FALSE(refused);
    EXPECT_EQ(refused.error().kind, ErrorKind::OutOfMemory);
    std::byte *next = workspaceOf(*kernel, stream, 1001);
    EXPECT_TRUE(gpu().memory.contains(next) && hasZeroCounters(next));
    if (isCaptured)
      mock::destroyGraph(mock::endCapture(stream));
  }
}

TEST_F(RuntimeTest, AllocatesWithoutSpoilingAnotherThreadsCapture) {
  Stream stream = mock::createStream();
  mock::beginCapture(stream);
  std::jthread([&] {
    EXPECT_TRUE(succeeds(DeviceBuffer::allocate(*device, 16)));
  }).join();
  mock::destroyGraph(mock::endCapture(stream));
}

TEST_F(RuntimeTest, AConstantOutlivesTheCaptureThatMadeIt) {
  std::array bytes = {std::byte(1), std::byte(2), std::byte(3)};
  Stream stream = mock::createStream();
  mock::beginCapture(stream);
  Result<const std::byte *> copy = device->constant(bytes);
  mock::destroyGraph(mock::endCapture(stream));
  ASSERT_TRUE(succeeds(copy));
  EXPECT_TRUE(std::ranges::equal(std::span(*copy, bytes.size()), bytes));
  EXPECT_EQ(*device->constant(bytes), *copy);
  EXPECT_NE(*(*Device::open(1))->constant(bytes), *copy);
  bytes.back() = std::byte(4);
  EXPECT_NE(*device->constant(bytes), *copy);
}

TEST_F(RuntimeTest, ReportsTheLogOfTheJit) {
  EXPECT_TRUE(failsWith(Kernel::load(*device, manifest, "nonsense"),
                        "no entry in the PTX"));
}

TEST_F(RuntimeTest, ReportsEachFailureToLoadAndLeaksNoModule) {
  int modules = gpu().modules;
  for (const char *call : {"cuModuleLoadDataEx", "cuModuleGetFunction",
                           "cuFuncGetAttribute", "cuFuncSetAttribute"}) {
    gpu().failing = call;
    EXPECT_TRUE(failsWith(load(), concat(call, " failed: mock error")));
    EXPECT_EQ(gpu().modules, modules);
  }
}

TEST_F(RuntimeTest, ReportsEachFailureToLaunchAndRecovers) {
  Result<Kernel> kernel = load();
  for (const char *call :
       {"cuStreamGetCaptureInfo", "cuMemAlloc", "cuMemsetD8Async",
        "cuUserObjectCreate", "cuGraphRetainUserObject", "cuLaunchKernelEx"}) {
    Stream stream = mock::createStream();
    mock::beginCapture(stream);
    gpu().failing = call;
    EXPECT_TRUE(failsWith(launch(*kernel, stream), concat(call, " failed")));
    gpu().failing.clear();
    std::byte *workspace = workspaceOf(*kernel, stream);
    EXPECT_TRUE(gpu().memory.contains(workspace) && hasZeroCounters(workspace))
        << call;
    mock::destroyGraph(mock::endCapture(stream));
  }
}

TEST_F(RuntimeTest, LaunchesAsTheManifestSays) {
  manifest.grid.schedule = Schedule::ClusterSplitK;
  manifest.dependentLaunch = true;
  Stream stream = mock::createStream();
  ASSERT_TRUE(succeeds(launch(*load(), stream, 5)));
  const mock::Launch &seen = gpu().launches.at(0);
  EXPECT_EQ(std::tuple(seen.stream, seen.blocks, seen.threads, seen.sharedBytes,
                       seen.clusterSize, seen.isDependent),
            std::tuple(stream, 10u, 128u, 65536u, 2u, true));
  EXPECT_FALSE(mock::hasCurrentContext());
}

TEST_F(RuntimeTest, StartsEarlyInAGraphOnlyAfterAKernelThatLetsIt) {
  manifest.dependentLaunch = true;
  Result<Kernel> kernel = load();
  Stream stream = mock::createStream();
  auto startsEarly = [&] {
    EXPECT_TRUE(succeeds(launch(*kernel, stream)));
    return gpu().launches.back().isDependent;
  };
  mock::beginCapture(stream);
  mock::captureKernel(stream, /*isDependent=*/false);
  EXPECT_FALSE(startsEarly());
  EXPECT_TRUE(startsEarly());
  mock::captureKernel(stream, /*isDependent=*/true);
  EXPECT_TRUE(startsEarly());
  mock::captureKernel(stream, /*isDependent=*/false);
  EXPECT_FALSE(startsEarly());
  mock::destroyGraph(mock::endCapture(stream));
  EXPECT_TRUE(startsEarly());
}

TEST_F(RuntimeTest, LaunchesNothingForAnEmptyResult) {
  EXPECT_TRUE(succeeds(launch(*load(), nullptr, 0)));
  EXPECT_TRUE(gpu().launches.empty());
}

TEST_F(RuntimeTest, LaunchesOnlyThePersistentClustersThatFit) {
  manifest.grid = {.schedule = Schedule::Persistent,
                   .tile = {64, 64, 64},
                   .clusterM = 4,
                   .residentBlocks = 132};
  gpu().maxActiveClusters = 30;
  ASSERT_TRUE(succeeds(launch(*load(), nullptr, 1000)));
  EXPECT_EQ(gpu().launches.at(0).blocks, 120u);
}

TEST_F(RuntimeTest, OneModuleIsLaunchedWithAnyNumberOfParts) {
  manifest.grid.schedule = Schedule::ClusterSplitK;
  manifest.params = {{.kind = ParamKind::SplitReciprocal}};
  Result<Kernel> kernel = load();
  int modules = gpu().modules;
  ASSERT_TRUE(succeeds(launch(kernel->withSplit(3), nullptr, 5)));
  ASSERT_TRUE(succeeds(launch(*kernel, nullptr, 5)));
  auto describe = [](const mock::Launch &own) {
    return std::tuple(own.blocks, own.clusterSize,
                      reinterpret_cast<uint64_t>(own.firstParam));
  };
  EXPECT_EQ(describe(gpu().launches.at(0)),
            std::tuple(15u, 3u, 0x5555555555555556));
  EXPECT_EQ(describe(gpu().launches.at(1)),
            std::tuple(10u, 2u, 0x8000000000000000));
  EXPECT_EQ(gpu().modules, modules);
}

TEST_F(RuntimeTest, AStreamReusesItsWorkspaceWithoutAMemset) {
  Result<Kernel> kernel = load();
  Stream stream = mock::createStream();
  std::byte *first = workspaceOf(*kernel, stream);
  EXPECT_TRUE(hasZeroCounters(first));
  int memsets = gpu().memsets;
  EXPECT_EQ(workspaceOf(*kernel, stream), first);
  EXPECT_EQ(gpu().memsets, memsets);

  std::byte *grown = workspaceOf(*kernel, stream, 100);
  EXPECT_GE(gpu().memory.at(grown), 4u * kMaxCounters + 200 * 16384);
  EXPECT_TRUE(hasZeroCounters(grown));
}

TEST_F(RuntimeTest, LaunchesThatShareAWorkspaceAreOrdered) {
  Result<Kernel> kernel = load();
  std::vector<Stream> streams(40);
  std::ranges::generate(streams, [] { return mock::createStream(); });
  {
    std::vector<std::jthread> threads;
    threads.reserve(streams.size());
    for (Stream stream : streams)
      threads.emplace_back([&, stream] {
        for (int i = 0; i < 20; ++i)
          EXPECT_TRUE(succeeds(launch(*kernel, stream)));
      });
  }
  ASSERT_EQ(gpu().launches.size(), 800u);
  std::map<std::byte *, size_t> lastUser;
  for (size_t i = 0; i < gpu().launches.size(); ++i) {
    const mock::Launch &seen = gpu().launches[i];
    if (auto last = lastUser.find(seen.firstParam); last != lastUser.end())
      EXPECT_TRUE(std::ranges::count(seen.waitsFor, last->second)) << i;
    lastUser[seen.firstParam] = i;
  }
  EXPECT_GT(lastUser.size(), 1u);
  EXPECT_LE(lastUser.size(), 16u);
}

TEST_F(RuntimeTest, AGraphOwnsItsWorkspacesUntilItIsDestroyed) {
  Stream stream = mock::createStream();
  mock::beginCapture(stream);
  // Even the first call, which loads the kernel, may be captured.
  Result<Kernel> kernel = load();
  ASSERT_TRUE(succeeds(kernel));
  std::byte *small = workspaceOf(*kernel, stream);
  EXPECT_EQ(workspaceOf(*kernel, stream), small);
  std::byte *large = workspaceOf(*kernel, stream, 100);
  CUgraph_st *graph = mock::endCapture(stream);

  mock::beginCapture(stream);
  std::byte *ofOtherGraph = workspaceOf(*kernel, stream);
  CUgraph_st *otherGraph = mock::endCapture(stream);
  std::byte *ofStream = workspaceOf(*kernel, stream, 200);
  std::set all = {small, large, ofOtherGraph, ofStream};
  EXPECT_EQ(all.size(), 4u);
  for (std::byte *workspace : all)
    EXPECT_TRUE(gpu().memory.contains(workspace) && hasZeroCounters(workspace));

  mock::destroyGraph(graph);
  EXPECT_EQ(workspaceOf(*kernel, stream), ofStream);
  EXPECT_FALSE(gpu().memory.contains(small) || gpu().memory.contains(large));
  EXPECT_TRUE(gpu().memory.contains(ofOtherGraph));
  mock::destroyGraph(otherGraph);
}

TEST_F(RuntimeTest, TakesTheCallersWorkspaceIfItWillDo) {
  Result<Kernel> kernel = load();
  size_t needed = 4 * kMaxCounters + 2 * 16384;
  Result<DeviceBuffer> buffer = DeviceBuffer::allocate(*device, needed + 16);
  std::span memory(buffer->data(), buffer->size());
  EXPECT_TRUE(failsWith(launch(*kernel, nullptr, 1, memory.first(needed - 1)),
                        concat("needs ", needed)));
  EXPECT_TRUE(failsWith(launch(*kernel, nullptr, 1, memory.subspan(4)),
                        "multiple of 16"));
  ASSERT_TRUE(succeeds(launch(*kernel, nullptr, 1, memory.first(needed))));
  EXPECT_EQ(gpu().launches.at(0).firstParam, memory.data());
}

TEST_F(RuntimeTest, LaunchesInTheCallersContext) {
  Result<Kernel> kernel = load();
  CUctx_st *green = mock::createContext(64);
  auto contextOf = [&](Stream stream) {
    EXPECT_TRUE(succeeds(launch(*kernel, stream)));
    return gpu().launches.back().context;
  };
  EXPECT_EQ(contextOf(mock::createStream(green)), green);
  mock::pushContext(green);
  EXPECT_EQ(contextOf(nullptr), green);
  EXPECT_EQ(contextOf(mock::createStream(device->context())),
            device->context());
  mock::popContext();

  CUctx_st *ofOtherGpu = (*Device::open(1))->context();
  mock::pushContext(ofOtherGpu);
  EXPECT_EQ(contextOf(nullptr), device->context());
  mock::popContext();
  EXPECT_TRUE(failsWith(launch(*kernel, mock::createStream(ofOtherGpu)),
                        "the stream is on GPU 1; give one of GPU 0"));
}

TEST_F(RuntimeTest, BorrowsAllButTheCounters) {
  Result<Kernel> kernel = load();
  alignas(16) std::array<std::byte, 16> lent;
  std::vector<std::pair<size_t, bool>> asked;
  ScratchAllocator allocate = [&](size_t bytes, uint64_t capture) {
    asked.emplace_back(bytes, capture != 0);
    return lent.data();
  };
  std::array arguments = {Argument(MatrixRef{
      reinterpret_cast<void *>(4096), ElementType::F16, {6400, 64}, {64, 1}})};
  Stream stream = mock::createStream();
  mock::beginCapture(stream);
  ASSERT_TRUE(succeeds(kernel->launch(arguments, stream, {}, allocate)));
  std::byte *counters = gpu().launches.back().firstParam;
  EXPECT_EQ(gpu().memory.at(counters), 4u * kMaxCounters);
  EXPECT_TRUE(hasZeroCounters(counters));
  mock::destroyGraph(mock::endCapture(stream));

  manifest.params = {{.kind = ParamKind::Partials}};
  ASSERT_TRUE(succeeds(load()->launch(arguments, stream, {}, allocate)));
  EXPECT_EQ(gpu().launches.back().firstParam, lent.data());
  EXPECT_EQ(asked,
            decltype(asked)({{200 * 16384, true}, {200 * 16384, false}}));
}

TEST_F(RuntimeTest, TimesOneLaunchOfAGraph) {
  Result<Kernel> kernel = load();
  Result<double> us = timeLaunches(*device, 7, [&](int, Stream stream) {
    return launch(*kernel, stream, 3);
  });
  ASSERT_TRUE(succeeds(us));
  // The mock takes a microsecond for each block.
  EXPECT_NEAR(*us, 6, 1e-3);
}

TEST_F(RuntimeTest, EndsItsCaptureWhenATimedLaunchFails) {
  auto refuse = [](int, Stream) -> Status { return makeError("refused"); };
  EXPECT_TRUE(failsWith(timeLaunches(*device, 3, refuse), "refused"));
  EXPECT_TRUE(succeeds(device->synchronize()));
}

TEST_F(RepackTest, RepacksAndThenMultipliesOnOneStream) {
  manifest.grid.schedule = Schedule::ClusterSplitK;
  manifest.dependentLaunch = true;
  ASSERT_TRUE(succeeds(multiply(10, 99)));
  ASSERT_EQ(gpu().launches.size(), 2u);
  auto describe = [](const mock::Launch &seen) {
    return std::tuple(seen.entry, seen.stream, seen.threads, seen.sharedBytes,
                      seen.clusterSize, seen.isDependent);
  };
  EXPECT_EQ(describe(gpu().launches[0]),
            std::tuple("repack", stream, 256u, 0u, 1u, true));
  EXPECT_EQ(describe(gpu().launches[1]),
            std::tuple("kernel", stream, 128u, 65536u, 2u, true));
}

TEST_F(RepackTest, CompilesBothAtOnceIfTheDriverKnowsHow) {
  constexpr int kSplitCompile = 34;
  for (int version : {12080, 13000}) {
    gpu().cudaVersion = version;
    ASSERT_TRUE(load());
    EXPECT_EQ(std::ranges::count(gpu().jitOptions, kSplitCompile),
              version == 13000);
  }
}

TEST_F(RepackTest, OrdersARepackWhoseKernelFailedToLaunch) {
  // Past the streams that have a workspace of their own.
  for (int i = 0; i < 16; ++i) {
    stream = mock::createStream();
    ASSERT_TRUE(succeeds(multiply(10, 99)));
  }
  gpu().failing = "cuLaunchKernelEx";
  gpu().failingAfter = 1;
  ASSERT_FALSE(multiply(10, 99));
  gpu().failing.clear();
  size_t repack = gpu().launches.size() - 1;
  for (int i = 0; i < 16; ++i) {
    stream = mock::createStream();
    ASSERT_TRUE(succeeds(multiply(10, 99)));
    const mock::Launch &seen = gpu().launches.end()[-2];
    if (seen.firstParam == gpu().launches[repack].firstParam) {
      EXPECT_TRUE(std::ranges::count(seen.waitsFor, repack));
      return;
    }
  }
  FAIL() << "no other stream took that workspace";
}

TEST_F(RepackTest, RepacksWithABlockForEachTileUpToALimit) {
  ASSERT_TRUE(succeeds(multiply(1, 1)));
  EXPECT_EQ(gpu().launches.at(0).blocks, 2u);
  ASSERT_TRUE(succeeds(multiply(640, 4095)));
  EXPECT_EQ(gpu().launches.at(2).blocks, 100u);
}

TEST_F(RepackTest, PutsTheCopiesAfterThePartialSums) {
  ASSERT_TRUE(succeeds(multiply(10, 99)));
  std::byte *workspace = gpu().launches.at(0).firstParam - kCopyOfA;
  ASSERT_TRUE(gpu().memory.contains(workspace));
  EXPECT_GE(gpu().memory.at(workspace), kNeeded);
  EXPECT_EQ(gpu().launches.at(1).firstParam, workspace + kCopyOfB);
}

TEST_F(RepackTest, LaunchesNothingUnlessTheCallersWorkspaceHoldsTheCopies) {
  Result<DeviceBuffer> buffer = DeviceBuffer::allocate(*device, kNeeded);
  std::span memory(buffer->data(), buffer->size());
  EXPECT_TRUE(failsWith(multiply(10, 99, memory.first(kNeeded - 1)),
                        concat("needs ", kNeeded)));
  EXPECT_TRUE(gpu().launches.empty());
  ASSERT_TRUE(succeeds(multiply(10, 99, memory)));
  EXPECT_EQ(gpu().launches.at(0).firstParam, &memory[kCopyOfA]);
  EXPECT_EQ(gpu().launches.at(1).firstParam, &memory[kCopyOfB]);
}

TEST_F(RepackTest, CopiesNeedAWorkspaceEvenIfKIsWhole) {
  manifest.grid = {.tile = {64, 64, 64}, .residentBlocks = 132};
  std::array<std::byte, 16> tiny;
  EXPECT_TRUE(failsWith(multiply(10, 99, tiny),
                        concat("needs ", kNeeded - size_t{2} * 16384)));
}

TEST_F(RepackTest, RepacksNothingOfEmptyOperands) {
  ASSERT_TRUE(succeeds(multiply(0, 99)));
  EXPECT_TRUE(gpu().launches.empty());
  // The kernel still has zeros to write.
  ASSERT_TRUE(succeeds(multiply(10, 0)));
  ASSERT_EQ(gpu().launches.size(), 1u);
  EXPECT_EQ(gpu().launches[0].entry, "kernel");
}

TEST_F(RepackTest, RefusesACopyThatNoGpuCouldHold) {
  manifest.grid = {.tile = {64, 64, 64}, .residentBlocks = 132};
  EXPECT_TRUE(failsWith(multiply(1 << 21, 1 << 21), "too large to repack"));
}

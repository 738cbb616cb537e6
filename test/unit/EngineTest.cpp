//===- EngineTest.cpp - The engine in a server, against a mock driver -----===//

#include "tilegemm/Engine/Engine.h"
#include "tilegemm/Engine/Bundler.h"

#include "OwnCache.h"
#include "tilegemm/Engine/Bundler.h"
#include "tilegemm/Runtime/HostCall.h"

#include <malloc.h>
#include <thread>

using namespace tilegemm;
using mock::gpu;

using EngineTest = OwnCache;

static Call product(int64_t m, int64_t n = 256, int64_t k = 4096) {
  auto dense = [](uintptr_t index, int64_t rows, int64_t columns) {
    return MatrixRef{reinterpret_cast<void *>(index << 40),
                     ElementType::F16,
                     {rows, columns},
                     {columns, 1}};
  };
  return {dense(1, m, k), dense(2, k, n), dense(3, m, n)};
}

/// It needs a workspace.
static MatmulOptions splitting(int device = 0) {
  MatmulOptions options;
  options.config =
      "tile=64x64x64,warps=4x1,stages=3,swap=0,schedule=split_k,split_k=2";
  options.device = device;
  return options;
}

TEST_F(EngineTest, TakesFromDiskWhatAnotherEngineCompiled) {
  ASSERT_TRUE(succeeds(Engine().matmul(product(100))));
  auto written = entries();
  EXPECT_EQ(written.size(), 1u);
  ASSERT_TRUE(succeeds(Engine().matmul(product(100))));
  EXPECT_EQ(entries(), written);
  auto describe = [](const mock::Launch &seen) {
    return std::tuple(seen.entry, seen.blocks, seen.threads, seen.sharedBytes,
                      seen.clusterSize, seen.isDependent);
  };
  EXPECT_EQ(describe(gpu().launches.at(0)), describe(gpu().launches.at(1)));
}

TEST_F(EngineTest, HostCodeKeepsTheRowsThatNoIndexNames) {
  const char *source = R"(
    func.func @f(%a: memref<1x8xf32>, %b: memref<8x8xf32>, %c: memref<2x8xf32>,
                 %to: memref<1xi32>) {
      gemm.matmul %a, %b into %c c_rows(%to : memref<1xi32>)
          : memref<1x8xf32>, memref<8x8xf32> into memref<2x8xf32>
      return
    })";
  Result<Variant> variant = compileSource(source, "f", *detectTarget({"sm_80"}),
                                          *parseConfig("tile=16x16x8"));
  ASSERT_TRUE(succeeds(variant));
  std::string bundle = encodeBundle({{*variant}});
  std::vector<float> a(8), b(64), c(16, 5);
  std::vector<int32_t> to = {-1};
  auto operand = [](auto &elements, int64_t rows) {
    int64_t columns = std::ssize(elements) / rows;
    return HostOperand{reinterpret_cast<uintptr_t>(elements.data()),
                       /*isOnDevice=*/0,
                       {1, rows, columns},
                       {0, columns, 1}};
  };
  std::array operands = {operand(a, 1), operand(b, 8), operand(c, 2),
                         operand(to, 1)};
  static void *slot = nullptr;
  host::launchProduct(&slot, "f", bundle.data(), bundle.size(), operands.data(),
                      HostOrder::Synchronous, nullptr);
  EXPECT_EQ(gpu().launches.size(), 1u);
  EXPECT_EQ(c, std::vector<float>(16, 5));
}

TEST_F(EngineTest, ServesSeveralGpusFromManyThreads) {
  Engine engine;
  {
    std::array<std::jthread, 6> threads;
    for (int id = 0; id < 6; ++id)
      threads[id] = std::jthread([&, id] {
        for (int i = 0; i < 30; ++i)
          EXPECT_TRUE(
              succeeds(engine.matmul(product(100), splitting((id + i) % 3))));
        EXPECT_FALSE(mock::hasCurrentContext());
      });
  }
  for (int device : {0, 1, 2})
    EXPECT_EQ(std::ranges::count(gpu().launches, device, &mock::Launch::device),
              60);
  EXPECT_EQ(engine.compiledKernels(), 3);
  // Two of the GPUs are alike.
  EXPECT_EQ(entries().size(), 2u);
}

TEST_F(EngineTest, WorksAgainAfterRunningOutOfMemory) {
  Engine engine;
  // First the module does not fit, and then the workspace.
  for (int64_t m : {100, 30000}) {
    gpu().capacity = 0;
    Status refused = engine.matmul(product(m), splitting(2));
    ASSERT_FALSE(refused);
    EXPECT_EQ(refused.error().kind, ErrorKind::OutOfMemory);
    gpu().capacity = SIZE_MAX;
    EXPECT_TRUE(succeeds(engine.matmul(product(m), splitting(2))));
  }
  EXPECT_EQ(gpu().launches.size(), 2u);
}

TEST_F(EngineTest, PlansForTheSmsOfAGreenContext) {
  Engine engine;
  MatmulOptions options;
  options.config = "tile=128x256x64,cluster=1x1,schedule=persistent";
  auto blocks = [&] {
    EXPECT_TRUE(succeeds(engine.matmul(product(8192, 8192), options)));
    return gpu().launches.back().blocks;
  };
  CUctx_st *green = mock::createContext(64);
  mock::pushContext(green);
  EXPECT_EQ(blocks(), 64u);
  mock::recreateContext(green, 16);
  EXPECT_EQ(blocks(), 16u);
  mock::popContext();
  EXPECT_EQ(blocks(), 132u);
}

TEST_F(EngineTest, StartsNoBlockEarlyOnSmsThatMustStayFree) {
  MatmulOptions options;
  options.smCount = 100;
  // An odd K is repacked, in a launch of its own.
  ASSERT_TRUE(succeeds(Engine().matmul(product(4096, 4096, 4095), options)));
  ASSERT_EQ(gpu().launches.size(), 2u);
  for (const mock::Launch &seen : gpu().launches) {
    EXPECT_LE(seen.blocks, 100u);
    EXPECT_FALSE(seen.isDependent);
  }
}

TEST_F(EngineTest, KeepsTheTableOfAListUntilItIsCopied) {
  Engine engine;
  Call one = product(100);
  std::array members = {std::get<MatrixRef>(one.a), std::get<MatrixRef>(one.b),
                        std::get<MatrixRef>(one.c)};
  auto list = [&](size_t i) {
    return std::span<const MatrixRef>(&members[i], 1);
  };
  std::vector<std::byte> expected(1 << 24), found(1 << 24);
  auto multiply = [&] {
    MatmulOptions options;
    options.workspace = found;
    return engine.matmul({list(0), list(1), list(2), Grouping::List}, options);
  };
  ASSERT_TRUE(succeeds(multiply()));
  expected = found;
  std::ranges::fill(found, std::byte(0));

  // From now on, the C library overwrites what is freed.
  gpu().defersCopies = true;
  mallopt(M_PERTURB, 0x5A);
  EXPECT_TRUE(succeeds(multiply()));
  EXPECT_TRUE(succeeds(multiply()));
  EXPECT_FALSE(found == expected);
  mock::finishCopies();
  mallopt(M_PERTURB, 0);
  EXPECT_TRUE(found == expected);
}

TEST_F(EngineTest, AMillionCallsLeaveMemoryFlat) {
  gpu().recordsLaunches = false;
  Engine engine;
  MatmulOptions options = splitting();
  options.stream = mock::createStream();
  auto run = [&](int calls) {
    for (int i = 0; i < calls; ++i) {
      bool isCaptured = i % 1000 == 0;
      if (isCaptured)
        mock::beginCapture(options.stream);
      // Some calls are refused.
      bool isValid = i % 100 != 1;
      if (bool(engine.matmul(product(isValid ? 64 - i % 50 : -1), options)) !=
          isValid)
        ADD_FAILURE() << i;
      if (isCaptured)
        mock::destroyGraph(mock::endCapture(options.stream));
    }
    return std::tuple(mallinfo2().uordblks, mock::allocatedBytes(),
                      gpu().modules);
  };
  auto [host, device, modules] = run(2000);
  auto [hostAfter, deviceAfter, modulesAfter] = run(1'000'000);
  // The mock keeps each stream that a graph's workspace was zeroed on.
  EXPECT_LT(hostAfter, host + 200'000);
  EXPECT_EQ(std::pair(deviceAfter, modulesAfter), std::pair(device, modules));
}

TEST(Source, NamesAProductsKernelAfterItsFunctionAndItsPlan) {
  constexpr std::string_view kSource = R"(
    !matrix = memref<256x256xf16>
    func.func @layer(%a: !matrix, %b: !matrix, %c: !matrix) {
      gemm.matmul %a, %b into %c : !matrix, !matrix into !matrix
      return
    })";
  Result<Source> source = Source::open(kSource, "source");
  source->describesKernels = true;
  Result<Variant> variant =
      source->compile(*resolveTarget("h100"),
                      *parseConfig("tile=64x32x64,schedule=persistent"));
  ASSERT_TRUE(succeeds(variant));
  EXPECT_EQ(variant->kernels.front().manifest.entry,
            "tilegemm_layer_mma_f16_f16_f16_64x32x64_persistent");
}

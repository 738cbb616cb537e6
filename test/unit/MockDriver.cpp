//===- MockDriver.cpp - A libcuda that records and runs nothing -----------===//

#include "MockDriver.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <cudaTypedefs.h>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <unistd.h>
#include <utility>

using namespace tilegemm;
using mock::gpu;

struct CUctx_st {
  int device = 0;
  unsigned long long id = device;
  unsigned smCount = 0;
};
struct CUfunc_st {
  std::string name;
  CUcontext context;
};
struct CUmod_st {
  std::list<CUfunc_st> functions;
};

struct CUuserObject_st {
  void *data;
  CUhostFn destroy;
  ~CUuserObject_st() { destroy(data); }
};

struct CUgraphNode_st {
  bool isDependent;
};

struct CUgraph_st {
  cuuint64_t capture = 0;
  std::list<CUgraphNode_st> nodes;
  CUgraphNode last = nullptr;
  /// A launch takes a microsecond for each of its blocks.
  double microseconds = 0;
  std::vector<std::shared_ptr<CUuserObject_st>> objects;
};

struct CUgraphExec_st {
  CUgraph_st graph;
};

struct CUstream_st {
  unsigned long long id = 0;
  CUcontext context = nullptr;
  CUgraph graph = nullptr;
  double microseconds = 0;
  /// The launches that the stream's next one comes after.
  std::vector<size_t> past;
};

struct CUevent_st {
  double microseconds = 0;
  std::vector<size_t> past;
  /// The deferred copies that come before it.
  size_t copies = 0;
};

static std::mutex mutex;
static CUctx_st primaryContexts[] = {{0}, {1}, {2}};
static std::deque<CUstream_st> streams(1);
static cuuint64_t capturesBegun = 0;
static int activeCaptures = 0;
static std::deque<CUctx_st> greenContexts;
static unsigned long long lastContextId = std::size(primaryContexts);
static std::vector<std::function<void()>> deferredCopies;
static size_t finishedCopies = 0;
/// The process that first called cuInit, or 0.
static pid_t starter = 0;
/// Kernels may be unloaded at exit, when a vector would be gone.
static thread_local struct {
  CUcontext stack[4];
  int depth;
} contexts;
static thread_local CUstreamCaptureMode captureMode =
    CU_STREAM_CAPTURE_MODE_GLOBAL;

mock::Gpu &mock::gpu() {
  static Gpu state;
  return state;
}

static CUcontext currentContext() {
  return contexts.depth ? contexts.stack[contexts.depth - 1] : nullptr;
}

bool mock::hasCurrentContext() { return contexts.depth > 0; }

void mock::reset() {
  Gpu fresh;
  fresh.memory = std::move(gpu().memory);
  fresh.modules = gpu().modules;
  gpu() = std::move(fresh);
}

size_t mock::allocatedBytes() {
  size_t sum = 0;
  for (auto [address, bytes] : gpu().memory)
    sum += bytes;
  return sum;
}

CUstream mock::createStream(CUcontext context) {
  CUstream_st &stream = streams.emplace_back();
  stream.id = streams.size();
  stream.context = context;
  return &stream;
}

CUstream mock::createStream() {
  return createStream(currentContext() ? currentContext() : primaryContexts);
}

CUcontext mock::createContext(int smCount) {
  recreateContext(&greenContexts.emplace_back(), smCount);
  return &greenContexts.back();
}

void mock::recreateContext(CUcontext context, int smCount) {
  *context = {0, ++lastContextId, static_cast<unsigned>(smCount)};
}

void mock::pushContext(CUcontext context) {
  contexts.stack[contexts.depth++] = context;
}

void mock::popContext() { --contexts.depth; }

void mock::finishCopies() {
  for (; finishedCopies < deferredCopies.size(); ++finishedCopies)
    deferredCopies[finishedCopies]();
}

void mock::beginCapture(CUstream stream) {
  ++activeCaptures;
  stream->graph = new CUgraph_st;
  stream->graph->capture = ++capturesBegun;
}

CUgraph mock::endCapture(CUstream stream) {
  --activeCaptures;
  return std::exchange(stream->graph, nullptr);
}

void mock::destroyGraph(CUgraph graph) { delete graph; }

static CUstream_st &resolve(CUstream stream) {
  return stream && stream != CU_STREAM_LEGACY ? *stream : streams.front();
}

static std::byte *toHost(CUdeviceptr address) {
  return reinterpret_cast<std::byte *>(address);
}

static CUresult checkUncapturedCall() {
  if (activeCaptures > 0 && captureMode != CU_STREAM_CAPTURE_MODE_RELAXED)
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return contexts.depth == 0 ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t bytes) {
  if (CUresult refusal = checkUncapturedCall())
    return refusal;
  if (mock::allocatedBytes() + bytes > gpu().capacity)
    return CUDA_ERROR_OUT_OF_MEMORY;
  void *memory = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  std::memset(memory, 0xCD, bytes);
  gpu().memory[static_cast<std::byte *>(memory)] = bytes;
  *address = reinterpret_cast<CUdeviceptr>(memory);
  return CUDA_SUCCESS;
}

static CUresult loadModule(CUmodule *module, const void *ptx, unsigned count,
                           CUjit_option *options, void **values) {
  gpu().jitOptions.assign(options, options + count);
  if (CUresult refusal = checkUncapturedCall())
    return refusal;
  std::string_view text = static_cast<const char *>(ptx);
  bool isCubin = text.starts_with("\177ELF");
  // So that a test can tell which of the two a process loads.
  if (getenv(isCubin ? "MOCK_REFUSES_CUBINS" : "MOCK_REFUSES_PTX"))
    return isCubin ? CUDA_ERROR_INVALID_IMAGE
                   : CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  if (!isCubin && text.find(".entry") == text.npos) {
    std::ranges::copy("no entry in the PTX", static_cast<char *>(values[0]));
    return CUDA_ERROR_INVALID_PTX;
  }
  if (mock::allocatedBytes() >= gpu().capacity)
    return CUDA_ERROR_OUT_OF_MEMORY;
  ++gpu().modules;
  *module = new CUmod_st;
  return CUDA_SUCCESS;
}

void mock::captureKernel(CUstream stream, bool isDependent) {
  CUgraph graph = resolve(stream).graph;
  graph->last = &graph->nodes.emplace_back(CUgraphNode_st{isDependent});
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function,
                       void **params, void **) {
  if (currentContext() != function->context)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (!gpu().recordsLaunches)
    return CUDA_SUCCESS;
  CUstream_st &stream = resolve(config->hStream);
  mock::Launch record = {function->name,
                         config->hStream,
                         config->gridDimX,
                         config->blockDimX,
                         config->sharedMemBytes,
                         1,
                         false,
                         nullptr,
                         stream.past,
                         function->context->device,
                         function->context};
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const CUlaunchAttribute &attribute = config->attrs[i];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      record.clusterSize = attribute.value.clusterDim.x;
    record.isDependent |=
        attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  }
  if (record.blocks - 1 >= INT32_MAX || record.threads > 1024 ||
      record.clusterSize > 8 || record.blocks % record.clusterSize != 0)
    return CUDA_ERROR_INVALID_VALUE;
  record.firstParam = *static_cast<std::byte **>(params[0]);
  stream.past = {gpu().launches.size()};
  gpu().launches.push_back(std::move(record));
  if (stream.graph) {
    stream.graph->microseconds += config->gridDimX;
    mock::captureKernel(config->hStream, gpu().launches.back().isDependent);
  }
  return CUDA_SUCCESS;
}

/// The limits that the driver documents.
static CUresult checkTensorMap(CUtensorMap *map, CUtensorMapDataType type,
                               cuuint32_t rank, void *address,
                               const cuuint64_t *extents,
                               const cuuint64_t *strides, const cuuint32_t *box,
                               const cuuint32_t *, CUtensorMapInterleave,
                               CUtensorMapSwizzle swizzle, auto...) {
  unsigned lineBytes = box[0] * (type == CU_TENSOR_MAP_DATA_TYPE_UINT8    ? 1
                                 : type == CU_TENSOR_MAP_DATA_TYPE_UINT16 ? 2
                                 : type == CU_TENSOR_MAP_DATA_TYPE_UINT64 ? 8
                                                                          : 4);
  bool isValid =
      reinterpret_cast<uintptr_t>(map) % 64 == 0 &&
      reinterpret_cast<uintptr_t>(address) % 16 == 0 && lineBytes % 16 == 0 &&
      (swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || lineBytes <= 16u << swizzle);
  for (unsigned i = 0; i < rank; ++i)
    isValid &=
        extents[i] - 1 < 1ull << 32 && box[i] - 1 < 256 &&
        (i == 0 || (strides[i - 1] % 16 == 0 && strides[i - 1] < 1ull << 40));
  return isValid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static int attributeOf(CUdevice_attribute attribute, CUdevice device) {
  static const std::map<CUdevice_attribute, int> ofA10 = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 6},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 72},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 99 << 10}};
  static const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 << 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120}};
  return (device == 2 && ofA10.contains(attribute) ? ofA10 : values)
      .at(attribute);
}

using Functions = std::map<std::pair<std::string, int>, void *>;

/// Gives `Body`, which may return nothing, a driver function's signature.
template <typename Body, typename... Params>
static void *wrap(CUresult (*)(Params...), const char *name, Body) {
  static const char *ownName = name;
  return reinterpret_cast<void *>(+[](Params... params) {
    std::lock_guard lock(mutex);
    if (gpu().failing == ownName) {
      if (gpu().failingAfter == 0)
        return CUDA_ERROR_UNKNOWN;
      --gpu().failingAfter;
    }
    if constexpr (std::is_void_v<decltype(Body()(params...))>)
      return Body()(params...), CUDA_SUCCESS;
    else
      return Body()(params...);
  });
}

#define MOCK(name, version, ...)                                               \
  functions[{#name, version}] =                                                \
      wrap(PFN_##name##_v##version(), #name, __VA_ARGS__)

static void addDeviceFunctions(Functions &functions) {
  // A process cannot use CUDA if the one that forked it had started CUDA.
  MOCK(cuInit, 2000, [](auto) {
    starter = starter ? starter : getpid();
    return starter == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
  });
  MOCK(cuGetErrorName, 6000,
       [](auto, auto name) { *name = "CUDA_ERROR_MOCK"; });
  MOCK(cuGetErrorString, 6000, [](auto, auto text) { *text = "mock error"; });
  MOCK(cuDeviceGetCount, 2000, [](int *count) {
    *count = std::size(primaryContexts);
    return starter == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
  });
  MOCK(cuDriverGetVersion, 2020,
       [](int *version) { *version = gpu().cudaVersion; });
  MOCK(cuDeviceGet, 2000, [](auto device, int ordinal) { *device = ordinal; });
  MOCK(cuDeviceGetName, 2000, [](char *name, int bytes, CUdevice device) {
    std::strncpy(name, device == 2 ? "Mock A10" : "Mock H100", bytes);
  });
  MOCK(cuDeviceGetAttribute, 2000, [](int *value, auto which, auto device) {
    *value = attributeOf(which, device);
  });
  MOCK(cuDevicePrimaryCtxRetain, 7000,
       [](auto context, auto device) { *context = &primaryContexts[device]; });
  MOCK(cuCtxGetCurrent, 4000,
       [](auto context) { *context = currentContext(); });
  MOCK(cuCtxPushCurrent, 4000,
       [](auto context) { mock::pushContext(context); });
  MOCK(cuCtxPopCurrent, 4000, [](auto) { mock::popContext(); });
  MOCK(cuCtxGetId, 12000,
       [](CUcontext context, auto id) { *id = context->id; });
  MOCK(cuCtxGetDevice, 2000,
       [](auto device) { *device = currentContext()->device; });
  MOCK(cuCtxGetDevResource, 12040, [](CUcontext context, auto resource, auto) {
    resource->sm.smCount = context->smCount;
  });
  MOCK(cuCtxSynchronize, 2000, [] {
    ++gpu().waits;
    return checkUncapturedCall();
  });

  MOCK(cuMemAlloc, 3020, [](auto... params) {
    ++gpu().allocations;
    return allocate(params...);
  });
  MOCK(cuPointerGetAttribute, 4000, [](void *data, auto, auto address) {
    auto next = gpu().memory.upper_bound(toHost(address));
    if (next == gpu().memory.begin() ||
        toHost(address) >= std::prev(next)->first + std::prev(next)->second)
      return CUDA_ERROR_INVALID_VALUE;
    *static_cast<CUmemorytype *>(data) = CU_MEMORYTYPE_DEVICE;
    return CUDA_SUCCESS;
  });
  MOCK(cuMemFree, 3020, [](auto address) {
    gpu().memory.erase(toHost(address));
    std::free(toHost(address));
  });
  MOCK(cuMemcpyHtoD, 3020, [](auto to, auto from, auto bytes) {
    ++gpu().copies;
    std::memcpy(toHost(to), from, bytes);
  });
  MOCK(cuMemcpyHtoDAsync, 3020, [](auto to, auto from, auto bytes, auto) {
    ++gpu().copies;
    auto copy = [=] { std::memcpy(toHost(to), from, bytes); };
    if (gpu().defersCopies)
      deferredCopies.emplace_back(copy);
    else
      copy();
  });
  MOCK(cuMemcpyDtoD, 3020, [](auto to, auto from, auto bytes) {
    ++gpu().copies;
    std::memcpy(toHost(to), toHost(from), bytes);
  });
  MOCK(cuMemcpyDtoH, 3020, [](auto to, auto from, auto bytes) {
    ++gpu().copies;
    std::memcpy(to, toHost(from), bytes);
  });
  MOCK(cuMemsetD8Async, 3020, [](auto to, auto value, auto bytes, auto stream) {
    ++gpu().memsets;
    // A captured one would run only on replay.
    if (!resolve(stream).graph)
      std::memset(toHost(to), value, bytes);
  });
}

static void addKernelFunctions(Functions &functions) {
  MOCK(cuModuleLoadDataEx, 2010,
       [](auto... params) { return loadModule(params...); });
  MOCK(cuModuleUnload, 2000, [](CUmodule module) {
    --gpu().modules;
    delete module;
  });
  MOCK(cuModuleGetFunction, 2000,
       [](auto function, CUmodule module, auto name) {
         *function = &module->functions.emplace_back(name, currentContext());
       });
  MOCK(cuFuncGetAttribute, 2020, [](int *value, auto which, auto) {
    *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 128 : 0;
  });
  MOCK(cuFuncSetAttribute, 9000, [](auto...) {});
  MOCK(cuOccupancyMaxActiveClusters, 11070,
       [](int *count, auto...) { *count = gpu().maxActiveClusters; });
  MOCK(cuTensorMapEncodeTiled, 12000,
       [](auto... params) { return checkTensorMap(params...); });
  MOCK(cuLaunchKernelEx, 11060,
       [](auto... params) { return launch(params...); });
}

static void addStreamFunctions(Functions &functions) {
  MOCK(cuStreamCreate, 2000,
       [](auto stream, auto) { *stream = mock::createStream(); });
  MOCK(cuStreamDestroy, 4000, [](auto) {});
  MOCK(cuStreamGetCtx, 9020,
       [](CUstream stream, auto context) { *context = stream->context; });
  MOCK(cuStreamGetId, 12000,
       [](auto stream, auto id) { *id = resolve(stream).id; });
  MOCK(cuStreamSynchronize, 2000, [](auto stream) {
    ++gpu().waits;
    return resolve(stream).graph ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                 : CUDA_SUCCESS;
  });
  MOCK(cuStreamWaitEvent, 3020, [](auto stream, CUevent event, auto) {
    std::ranges::copy(event->past, std::back_inserter(resolve(stream).past));
  });
  MOCK(cuEventCreate, 2000, [](auto event, auto) { *event = new CUevent_st; });
  MOCK(cuEventDestroy, 4000, [](CUevent event) { delete event; });
  MOCK(cuEventRecord, 2000, [](CUevent event, auto stream) {
    *event = {resolve(stream).microseconds, resolve(stream).past,
              deferredCopies.size()};
  });
  MOCK(cuEventQuery, 2000, [](CUevent event) {
    return event->copies > finishedCopies ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
  });
  MOCK(cuEventElapsedTime, 2000, [](float *ms, CUevent from, CUevent to) {
    *ms = static_cast<float>((to->microseconds - from->microseconds) / 1000);
  });
}

static void addGraphFunctions(Functions &functions) {
  MOCK(cuThreadExchangeStreamCaptureMode, 10010,
       [](auto mode) { std::swap(*mode, captureMode); });
  MOCK(cuStreamBeginCapture, 10010,
       [](auto stream, auto) { mock::beginCapture(stream); });
  MOCK(cuStreamEndCapture, 10000,
       [](auto stream, auto graph) { *graph = mock::endCapture(stream); });
  MOCK(cuStreamGetCaptureInfo, 11030,
       [](auto stream, auto status, auto id, CUgraph *graph, auto nodes,
          auto count) {
         *graph = resolve(stream).graph;
         if (*graph && nodes) {
           *nodes = &(*graph)->last;
           *count = (*graph)->last ? 1 : 0;
         }
         if (id)
           *id = *graph ? (*graph)->capture : 0;
         *status = *graph ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                          : CU_STREAM_CAPTURE_STATUS_NONE;
       });
  MOCK(cuGraphNodeGetDependencies, 12030,
       [](CUgraphNode node, auto, auto edge, auto) {
         edge->type = node->isDependent ? CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC
                                        : CU_GRAPH_DEPENDENCY_TYPE_DEFAULT;
       });
  MOCK(cuGraphDestroy, 10000, [](auto graph) { mock::destroyGraph(graph); });
  MOCK(cuGraphInstantiateWithFlags, 11040,
       [](auto executable, CUgraph graph, auto) {
         *executable = new CUgraphExec_st{*graph};
       });
  MOCK(cuGraphExecDestroy, 10000, [](auto executable) { delete executable; });
  MOCK(cuGraphLaunch, 10000, [](CUgraphExec executable, auto stream) {
    resolve(stream).microseconds += executable->graph.microseconds;
  });
  MOCK(cuUserObjectCreate, 11030,
       [](auto object, void *data, auto destroy, auto...) {
         *object = new CUuserObject_st{data, destroy};
       });
  MOCK(cuUserObjectRelease, 11030, [](auto object, auto) { delete object; });
  MOCK(cuGraphRetainUserObject, 11030, [](CUgraph graph, auto object, auto...) {
    graph->objects.emplace_back(object);
  });
}

CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion,
                             cuuint64_t, CUdriverProcAddressQueryResult *) {
  static Functions functions;
  if (functions.empty())
    for (auto add : {addDeviceFunctions, addKernelFunctions, addStreamFunctions,
                     addGraphFunctions})
      add(functions);
  *pfn = functions[{symbol, cudaVersion}];
  return *pfn ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

// What the C example and the tests call without asking for an address.

#define EXPORT(name, version, params, arguments)                               \
  CUresult name params {                                                       \
    void *address = nullptr;                                                   \
    cuGetProcAddress_v2(#name, &address, version, 0, nullptr);                 \
    return reinterpret_cast<PFN_##name##_v##version>(address) arguments;       \
  }

EXPORT(cuDevicePrimaryCtxRetain, 7000, (CUcontext * pctx, CUdevice dev),
       (pctx, dev))
EXPORT(cuCtxPushCurrent, 4000, (CUcontext ctx), (ctx))
EXPORT(cuMemAlloc, 3020, (CUdeviceptr * dptr, size_t bytesize),
       (dptr, bytesize))
EXPORT(cuMemcpyHtoD, 3020, (CUdeviceptr to, const void *from, size_t bytes),
       (to, from, bytes))
EXPORT(cuMemcpyDtoH, 3020, (void *to, CUdeviceptr from, size_t bytes),
       (to, from, bytes))
EXPORT(cuInit, 2000, (unsigned flags), (flags))

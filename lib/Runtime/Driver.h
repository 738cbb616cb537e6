//===- Driver.h - The CUDA driver, loaded at run time -----------*- C++ -*-===//

#ifndef TILEGEMM_LIB_RUNTIME_DRIVER_H
#define TILEGEMM_LIB_RUNTIME_DRIVER_H

#include "tilegemm/Runtime/Device.h"
#include "tilegemm/Support/Try.h"

#include <cudaTypedefs.h>

static_assert(CUDA_VERSION >= 12040, "cuda.h must be of CUDA 12.4 or later");

// Each function, with the CUDA version whose signature we call. Naming versions
// makes a build with any headers run on any driver from CUDA 12.0 on.
#define TILEGEMM_DRIVER_FUNCTIONS(X)                                           \
  X(cuCtxGetCurrent, 4000)                                                     \
  X(cuCtxGetDevice, 2000)                                                      \
  X(cuCtxGetId, 12000)                                                         \
  X(cuCtxPopCurrent, 4000)                                                     \
  X(cuCtxPushCurrent, 4000)                                                    \
  X(cuCtxSynchronize, 2000)                                                    \
  X(cuDeviceGet, 2000)                                                         \
  X(cuDeviceGetAttribute, 2000)                                                \
  X(cuDeviceGetCount, 2000)                                                    \
  X(cuDeviceGetName, 2000)                                                     \
  X(cuDevicePrimaryCtxRetain, 7000)                                            \
  X(cuDriverGetVersion, 2020)                                                  \
  X(cuEventCreate, 2000)                                                       \
  X(cuEventDestroy, 4000)                                                      \
  X(cuEventElapsedTime, 2000)                                                  \
  X(cuEventQuery, 2000)                                                        \
  X(cuEventRecord, 2000)                                                       \
  X(cuFuncGetAttribute, 2020)                                                  \
  X(cuFuncSetAttribute, 9000)                                                  \
  X(cuGetErrorName, 6000)                                                      \
  X(cuGetErrorString, 6000)                                                    \
  X(cuGraphDestroy, 10000)                                                     \
  X(cuGraphExecDestroy, 10000)                                                 \
  X(cuGraphInstantiateWithFlags, 11040)                                        \
  X(cuGraphLaunch, 10000)                                                      \
  X(cuGraphRetainUserObject, 11030)                                            \
  X(cuInit, 2000)                                                              \
  X(cuLaunchKernelEx, 11060)                                                   \
  X(cuMemAlloc, 3020)                                                          \
  X(cuMemFree, 3020)                                                           \
  X(cuMemcpyDtoD, 3020)                                                        \
  X(cuMemcpyDtoH, 3020)                                                        \
  X(cuMemcpyHtoD, 3020)                                                        \
  X(cuMemcpyHtoDAsync, 3020)                                                   \
  X(cuMemsetD8Async, 3020)                                                     \
  X(cuModuleGetFunction, 2000)                                                 \
  X(cuModuleLoadDataEx, 2010)                                                  \
  X(cuModuleUnload, 2000)                                                      \
  X(cuOccupancyMaxActiveClusters, 11070)                                       \
  X(cuPointerGetAttribute, 4000)                                               \
  X(cuStreamBeginCapture, 10010)                                               \
  X(cuStreamCreate, 2000)                                                      \
  X(cuStreamDestroy, 4000)                                                     \
  X(cuStreamEndCapture, 10000)                                                 \
  X(cuStreamGetCaptureInfo, 11030)                                             \
  X(cuStreamGetCtx, 9020)                                                      \
  X(cuStreamGetId, 12000)                                                      \
  X(cuStreamSynchronize, 2000)                                                 \
  X(cuStreamWaitEvent, 3020)                                                   \
  X(cuTensorMapEncodeTiled, 12000)                                             \
  X(cuThreadExchangeStreamCaptureMode, 10010)                                  \
  X(cuUserObjectCreate, 11030)                                                 \
  X(cuUserObjectRelease, 11030)

namespace tilegemm {

/// The name of the call that failed, and the driver's words for `code`.
Error driverError(const char *call, CUresult code);

template <typename Pointer>
struct DriverFunction;

/// Calling it gives a Status; `unchecked` gives the driver's own code.
template <typename... Params>
struct DriverFunction<CUresult (*)(Params...)> {
  const char *name;
  CUresult (*unchecked)(Params...) = nullptr;

  Status operator()(Params... params) const {
    if (CUresult code = unchecked(params...); code != CUDA_SUCCESS)
      return driverError(name, code);
    return {};
  }
};

struct Driver {
#define TILEGEMM_DECLARE(name, version)                                        \
  DriverFunction<PFN_##name##_v##version> name{#name};
  TILEGEMM_DRIVER_FUNCTIONS(TILEGEMM_DECLARE)
#undef TILEGEMM_DECLARE
  /// Null in a driver from before green contexts.
  DriverFunction<PFN_cuCtxGetDevResource_v12040> cuCtxGetDevResource{
      "cuCtxGetDevResource"};
  /// Null in a driver from before a graph's edges had types.
  DriverFunction<PFN_cuGraphNodeGetDependencies_v12030>
      cuGraphNodeGetDependencies{"cuGraphNodeGetDependencies"};
};

/// Finds the driver's functions, once. It does not start CUDA.
Status loadDriver();
/// Whether anyone in this process has called cuInit.
bool hasCudaStarted();
/// Valid once loadDriver has succeeded, as it has wherever there is a Device.
const Driver &driver();

/// Whether the driver is new enough for the PTX of `arch`.
Status checkDriverReads(const Arch &arch);

/// Makes a context current until the end of the scope. If that fails, so does
/// the next call of the driver, which reports it.
class ContextScope {
public:
  explicit ContextScope(CUcontext context);
  explicit ContextScope(const Device &device)
      : ContextScope(device.context()) {}
  ContextScope(const ContextScope &) = delete;
  ~ContextScope();

private:
  bool pushed = false;
};

/// Until the end of the scope, lets this thread make the calls that a graph
/// capture forbids because they would not be replayed, such as allocations.
class RelaxedCaptureScope {
public:
  RelaxedCaptureScope() { swapMode(); }
  RelaxedCaptureScope(const RelaxedCaptureScope &) = delete;
  ~RelaxedCaptureScope() { swapMode(); }

private:
  void swapMode() {
    driver().cuThreadExchangeStreamCaptureMode.unchecked(&mode);
  }
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

struct Capture {
  cuuint64_t id = 0;
  /// Null if there is no capture.
  CUgraph graph = nullptr;
};

/// The graph capture that `stream` is in. Its context must be current.
Result<Capture> captureOf(CUstream stream);

/// A handle that is destroyed at the end of its scope.
template <typename Handle>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

/// A stream of the current context that does not wait for the default stream.
Result<Owned<CUstream>> createStream();
Result<Owned<CUevent>> createEvent(unsigned flags);

inline CUdeviceptr toDevicePointer(const void *address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

} // namespace tilegemm

#endif // TILEGEMM_LIB_RUNTIME_DRIVER_H

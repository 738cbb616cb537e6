//===- Driver.cpp - The CUDA driver, loaded at run time -------------------===//

#include "Driver.h"

#include <dlfcn.h>

using namespace tilegemm;

static constinit Driver functions;

const Driver &tilegemm::driver() { return functions; }

Error tilegemm::driverError(const char *call, CUresult code) {
  const char *name = nullptr, *text = nullptr;
  functions.cuGetErrorName.unchecked(code, &name);
  functions.cuGetErrorString.unchecked(code, &text);
  ErrorKind kind = code == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::OutOfMemory
                                                    : ErrorKind::Driver;
  if (!name || !text)
    return makeError(kind, call, " failed with CUDA error ",
                     static_cast<int>(code));
  return makeError(kind, call, " failed: ", text, " (", name, ")");
}

static Status openDriver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError(ErrorKind::Driver, "no NVIDIA driver could be loaded (",
                     dlerror(), ")");
  auto getAddress = reinterpret_cast<PFN_cuGetProcAddress_v12000>(
      dlsym(library, "cuGetProcAddress_v2"));
  if (!getAddress)
    return makeError(ErrorKind::Driver,
                     "the NVIDIA driver is too old; install 525 or later");

  auto find = [&](auto &function, int version) -> Status {
    void *address = nullptr;
    getAddress(function.name, &address, version, CU_GET_PROC_ADDRESS_DEFAULT,
               nullptr);
    if (!address)
      return makeError(ErrorKind::Driver, "the NVIDIA driver lacks ",
                       function.name, "; install 525 or later");
    function.unchecked =
        reinterpret_cast<decltype(function.unchecked)>(address);
    return {};
  };
#define TILEGEMM_FIND(name, version)                                           \
  TILEGEMM_TRY(find(functions.name, version));
  TILEGEMM_DRIVER_FUNCTIONS(TILEGEMM_FIND)
#undef TILEGEMM_FIND
  // These may be missing.
  (void)find(functions.cuCtxGetDevResource, 12040);
  (void)find(functions.cuGraphNodeGetDependencies, 12030);
  return {};
}

Status tilegemm::loadDriver() {
  static const Status status = openDriver();
  return status;
}

bool tilegemm::hasCudaStarted() {
  int count = 0;
  return functions.cuDeviceGetCount.unchecked(&count) !=
         CUDA_ERROR_NOT_INITIALIZED;
}

Status tilegemm::checkDriverReads(const Arch &arch) {
  int version = 0;
  TILEGEMM_TRY(functions.cuDriverGetVersion(&version));
  if (version >= arch.cudaVersion)
    return {};
  return makeError(ErrorKind::Driver, "the NVIDIA driver, which is for CUDA ",
                   version / 1000, ".", version % 1000 / 10,
                   ", is too old for ", arch.name, "; install ",
                   arch.driverRelease, " or later, or choose an older target");
}

ContextScope::ContextScope(CUcontext context) {
  CUcontext current = nullptr;
  driver().cuCtxGetCurrent.unchecked(&current);
  if (current != context)
    pushed = driver().cuCtxPushCurrent.unchecked(context) == CUDA_SUCCESS;
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed)
    driver().cuCtxPopCurrent.unchecked(&popped);
}

Result<Capture> tilegemm::captureOf(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  Capture capture;
  TILEGEMM_TRY(driver().cuStreamGetCaptureInfo(
      stream, &status, &capture.id, &capture.graph, nullptr, nullptr));
  if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    return makeError(ErrorKind::Driver,
                     "an earlier error has invalidated the stream's graph "
                     "capture; end the capture before launching again");
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? capture : Capture();
}

Result<Owned<CUstream>> tilegemm::createStream() {
  CUstream stream = nullptr;
  TILEGEMM_TRY(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return Owned<CUstream>(stream, driver().cuStreamDestroy.unchecked);
}

Result<Owned<CUevent>> tilegemm::createEvent(unsigned flags) {
  CUevent event = nullptr;
  TILEGEMM_TRY(driver().cuEventCreate(&event, flags));
  return Owned<CUevent>(event, driver().cuEventDestroy.unchecked);
}

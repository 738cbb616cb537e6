//===- Compiler.cpp - Compiling just in time from C -----------------------===//
//
// This library only makes a bundle. The runtime library loads it, so that a
// process has one set of workspaces.
//
//===----------------------------------------------------------------------===//

#include "Errors.h"
#include "tilegemm/Engine/Bundler.h"
#include "tilegemm/Engine/DiskCache.h"
#include "tilegemm/Runtime/Device.h"
#include "tilegemm/Support/Try.h"

using namespace tilegemm;

static Status compile(const char *source, const char *config, int device,
                      tilegemm_kernel **kernel) {
  TILEGEMM_TRY(checkGiven(kernel, "kernel"));
  *kernel = nullptr;
  TILEGEMM_TRY(checkGiven(source, "source"));
  TILEGEMM_TRY_ASSIGN(Config pins, parseConfig(config ? config : ""));
  TILEGEMM_TRY_ASSIGN(DeviceInfo gpu, Device::describe(device));
  TILEGEMM_TRY_ASSIGN(Target target, resolveTarget("native", &gpu));
  TILEGEMM_TRY_ASSIGN(DiskCache cache, DiskCache::fromEnvironment());
  auto load = [&](const Variant &variant) {
    std::string bundle = encodeBundle({{variant}});
    return statusOf(
        tilegemm_load(bundle.data(), bundle.size(), device, kernel));
  };
  return cache.load(
      keyOf(source, target, pins), gpu,
      [&] { return compileSource(source, "source", target, pins); }, load);
}

const tilegemm_error *tilegemm_compile(const char *source, const char *config,
                                       int device, tilegemm_kernel **kernel) {
  return report(compile(source, config, device, kernel));
}

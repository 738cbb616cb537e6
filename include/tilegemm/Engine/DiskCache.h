//===- DiskCache.h - Kernels that outlive the process -----------*- C++ -*-===//
//
// An entry is a bundle that holds its own key. It is renamed into place whole
// and checked on every read, so nobody takes a lock or waits for another.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_ENGINE_DISKCACHE_H
#define TILEGEMM_ENGINE_DISKCACHE_H

#include "tilegemm/Problem/Config.h"
#include "tilegemm/Runtime/Bundle.h"

#include <functional>

namespace tilegemm {

/// A hash of all that a compilation depends on, the compiler's build included.
std::string keyOf(const Signature &signature, const Target &target,
                  const Config &config);
std::string keyOf(std::string_view source, const Target &target,
                  const Config &pins);

struct DiskCache {
  /// Reads TILEGEMM_CACHE_DIR and TILEGEMM_CACHE_MIB.
  static Result<DiskCache> fromEnvironment();

  /// Only `compile` can make it fail. An entry that cannot be read is compiled
  /// again, and one that cannot be written is dropped.
  Result<Variant>
  findOrCompile(const std::string &key,
                const std::function<Result<Variant>()> &compile) const;

  /// Gives `use` the variant with machine code for `gpu` in place of its PTX,
  /// if the cache has that or ptxas can make it. If not, or if `use` then
  /// fails, it gets the PTX, for the driver to compile.
  Status load(const std::string &key, const DeviceInfo &gpu,
              const std::function<Result<Variant>()> &compile,
              const std::function<Status(const Variant &)> &use) const;

  /// Empty if nothing is to be cached.
  std::string folder;
  uint64_t maxBytes = 0;
};

} // namespace tilegemm

#endif // TILEGEMM_ENGINE_DISKCACHE_H

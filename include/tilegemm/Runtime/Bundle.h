//===- Bundle.h - Compiled kernels, as they are stored ----------*- C++ -*-===//
//
// A bundle holds one product, compiled for one or more targets. Its bytes are
// described in docs/bundles.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_BUNDLE_H
#define TILEGEMM_RUNTIME_BUNDLE_H

#include "tilegemm/Manifest/Manifest.h"

namespace tilegemm {

struct KernelImage {
  Manifest manifest;
  /// In the disk cache it may be a cubin instead, which the driver takes alike.
  std::string ptx;
};

/// The Ms above those of the range before it, and the kernel that serves them.
struct RowRange {
  int64_t maxRows = kMaxExtent;
  int kernel = 0;
};

/// The kernels for one target, which all take the same arguments.
struct Variant {
  /// The SMs that they were planned for.
  int smCount = 0;
  std::vector<KernelImage> kernels;
  /// In rising order. The last ends at kMaxExtent.
  std::vector<RowRange> ranges = {RowRange()};

  const Arch &arch() const { return *kernels.front().manifest.arch; }
};

struct Bundle {
  std::vector<Variant> variants;
  /// In an entry of the disk cache, what it is filed under.
  std::string key = {};
};

std::string encodeBundle(Bundle bundle);

/// Its errors are CutShort, Damaged or TooNew, and start with `name`.
Result<Bundle> decodeBundle(std::string_view bytes,
                            std::string_view name = "the bundle");

/// Fails like decodeBundle, or with a File error.
Result<Bundle> readBundle(const std::string &path);

} // namespace tilegemm

#endif // TILEGEMM_RUNTIME_BUNDLE_H

//===- Kernel.h - A kernel that is loaded on a GPU --------------*- C++ -*-===//

#ifndef TILEGEMM_RUNTIME_KERNEL_H
#define TILEGEMM_RUNTIME_KERNEL_H

#include "tilegemm/Manifest/Manifest.h"
#include "tilegemm/Runtime/Device.h"

#include <functional>

namespace tilegemm {

/// The bytes of workspace that a launch of this size needs; zero for most
/// schedules. A buffer that is large enough may serve any kernels in turn.
int64_t workspaceBytes(const GridSize &size);

/// Borrows `bytes` of device memory from a framework's allocator for one launch
/// on the framework's current stream. `capture` is the id of the graph capture
/// that the stream is in, or 0. It gives null to decline.
using ScratchAllocator =
    std::function<Result<std::byte *>(size_t bytes, uint64_t capture)>;

class Kernel {
public:
  /// Has the driver compile `ptx`. A stream may be under capture meanwhile.
  static Result<Kernel> load(const Device &device, Manifest manifest,
                             const std::string &ptx);

  /// Enqueues the kernel on `stream`, from any thread and in any context of its
  /// GPU. The caller's `workspace` is device memory, aligned to 16 bytes,
  /// zeroed before its first use and used by one launch at a time. Without one,
  /// the runtime supplies what `allocate` does not.
  Status launch(std::span<const Argument> arguments, Stream stream,
                std::span<std::byte> workspace = {},
                const ScratchAllocator &allocate = {}) const;

  /// The same code, launched with K in `count` parts. The planner knows which
  /// counts it has room for.
  Kernel withSplit(int count) const;

  const Manifest &manifest() const { return description; }
  /// What one thread uses. Local memory means that registers were spilled.
  int registers() const { return registerCount; }
  int localBytes() const { return localByteCount; }

private:
  class Modules;
  Kernel(int ordinal, Manifest manifest, const std::string &ptx);

  int ordinal;
  Manifest description;
  /// The launch before it, if it repacks an operand.
  Manifest repacking;
  std::shared_ptr<Modules> modules;
  int registerCount = 0, localByteCount = 0;
};

} // namespace tilegemm

#endif // TILEGEMM_RUNTIME_KERNEL_H

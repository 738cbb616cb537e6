//===- EarlyStart.h - Whether a dependent launch pays -----------*- C++ -*-===//
//
// In a graph, a dependent launch saves about 0.6 us after a kernel that lets
// the next one start early, and costs 0.2 us after any other.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_RUNTIME_EARLYSTART_H
#define TILEGEMM_LIB_RUNTIME_EARLYSTART_H

#include "Driver.h"

namespace tilegemm {

/// Lasts for one launch of a kernel that lets the next one start early. The
/// stream's context must be current.
class EarlyStart {
public:
  explicit EarlyStart(CUstream stream);
  EarlyStart(const EarlyStart &) = delete;
  ~EarlyStart();

  /// False if the kernel before is known not to let this one start early. Only
  /// a capture shows that kernel.
  bool mayPay() const;

private:
  /// The one node that a capture's next launch will follow, if there is one.
  struct Tail {
    cuuint64_t capture = 0;
    CUgraphNode node = nullptr;
    bool isCapturing = false;
    bool operator==(const Tail &) const = default;
  };
  Tail currentTail() const;

  static thread_local Tail lastOwn;
  CUstream stream;
  Tail before = currentTail();
};

} // namespace tilegemm

#endif // TILEGEMM_LIB_RUNTIME_EARLYSTART_H

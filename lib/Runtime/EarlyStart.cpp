//===- EarlyStart.cpp - Whether a dependent launch pays -------------------===//

#include "EarlyStart.h"

using namespace tilegemm;

thread_local EarlyStart::Tail EarlyStart::lastOwn;

EarlyStart::EarlyStart(CUstream stream) : stream(stream) {}

EarlyStart::~EarlyStart() {
  if (before.isCapturing)
    lastOwn = currentTail();
}

// The launch itself reports whatever is wrong with the stream.
EarlyStart::Tail EarlyStart::currentTail() const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t capture = 0;
  CUgraph graph = nullptr;
  const CUgraphNode *nodes = nullptr;
  size_t count = 0;
  if (driver().cuStreamGetCaptureInfo.unchecked(
          stream, &status, &capture, &graph, &nodes, &count) != CUDA_SUCCESS ||
      status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return {};
  return {capture, count == 1 ? *nodes : nullptr, /*isCapturing=*/true};
}

bool EarlyStart::mayPay() const {
  auto *edgesTo = driver().cuGraphNodeGetDependencies.unchecked;
  if (!before.node || before == lastOwn || !edgesTo)
    return true;
  // A kernel that starts early itself is likely to let others.
  CUgraphNode earlier = nullptr;
  CUgraphEdgeData edge = {};
  size_t count = 1;
  return edgesTo(before.node, &earlier, &edge, &count) != CUDA_SUCCESS ||
         edge.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
}

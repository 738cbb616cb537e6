//===- Timing.cpp - How long launches take on the GPU ---------------------===//

#include "tilegemm/Runtime/Timing.h"

#include "Driver.h"

#include <algorithm>
#include <array>
#include <vector>

using namespace tilegemm;

static constexpr int kWarmUpRounds = 2, kRounds = 9;

static Result<Owned<CUgraphExec>>
capture(CUstream stream, int count,
        const std::function<Status(int, Stream)> &launch) {
  const Driver &cuda = driver();
  TILEGEMM_TRY(
      cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  Status launched;
  for (int i = 0; i < count && launched; ++i)
    launched = launch(i, stream);
  CUgraph handle = nullptr;
  Status ended = cuda.cuStreamEndCapture(stream, &handle);
  Owned<CUgraph> graph(handle, cuda.cuGraphDestroy.unchecked);
  TILEGEMM_TRY(launched);
  TILEGEMM_TRY(ended);

  CUgraphExec executable = nullptr;
  TILEGEMM_TRY(cuda.cuGraphInstantiateWithFlags(&executable, graph.get(), 0));
  return Owned<CUgraphExec>(executable, cuda.cuGraphExecDestroy.unchecked);
}

Result<double>
tilegemm::timeLaunches(const Device &device, int count,
                       const std::function<Status(int, Stream)> &launch) {
  const Driver &cuda = driver();
  ContextScope scope(device);
  TILEGEMM_TRY_ASSIGN(auto stream, createStream());
  TILEGEMM_TRY_ASSIGN(auto graph, capture(stream.get(), count, launch));

  // All rounds are enqueued at once, so the GPU never waits for the host.
  for (int round = 0; round < kWarmUpRounds; ++round)
    TILEGEMM_TRY(cuda.cuGraphLaunch(graph.get(), stream.get()));
  std::vector<Owned<CUevent>> marks;
  for (int round = 0; round <= kRounds; ++round) {
    TILEGEMM_TRY_ASSIGN(auto mark, createEvent(CU_EVENT_DEFAULT));
    TILEGEMM_TRY(cuda.cuEventRecord(mark.get(), stream.get()));
    marks.push_back(std::move(mark));
    if (round < kRounds)
      TILEGEMM_TRY(cuda.cuGraphLaunch(graph.get(), stream.get()));
  }
  TILEGEMM_TRY(cuda.cuStreamSynchronize(stream.get()));

  std::array<float, kRounds> milliseconds = {};
  for (int round = 0; round < kRounds; ++round)
    TILEGEMM_TRY(cuda.cuEventElapsedTime(
        &milliseconds[round], marks[round].get(), marks[round + 1].get()));
  std::ranges::sort(milliseconds);
  return 1000.0 * milliseconds[kRounds / 2] / count;
}

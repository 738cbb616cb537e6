//===- MockDriver.h - A libcuda that records and runs nothing ---*- C++ -*-===//
//
// GPUs 0 and 1 have the figures of an H100, and GPU 2 the limits of an A10. All
// use host memory. Like the real driver it wants the right context to be
// current, and refuses to allocate during a capture.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TEST_UNIT_MOCKDRIVER_H
#define TILEGEMM_TEST_UNIT_MOCKDRIVER_H

#include <cstddef>
#include <map>
#include <string>
#include <vector>

struct CUctx_st;
struct CUgraph_st;
struct CUstream_st;

namespace tilegemm::mock {

struct Launch {
  std::string entry;
  CUstream_st *stream;
  unsigned blocks, threads, sharedBytes, clusterSize;
  bool isDependent;
  /// The first eight bytes of the first parameter.
  std::byte *firstParam;
  /// The launches that an event orders before this one, by index.
  std::vector<size_t> waitsFor;
  int device;
  CUctx_st *context;
};

struct Gpu {
  /// The name of a function that is to fail.
  std::string failing;
  /// It first works so many times.
  int failingAfter = 0;
  int maxActiveClusters = 1000, cudaVersion = 13000;
  /// An allocation that would take the sum of them past this fails.
  size_t capacity = size_t{4} << 30;
  bool recordsLaunches = true;
  /// Whether an asynchronous copy reads its source only at finishCopies.
  bool defersCopies = false;

  std::vector<Launch> launches;
  /// The size of each live allocation. They start full of garbage.
  std::map<std::byte *, size_t> memory;
  int memsets = 0, modules = 0;
  /// The calls so far that allocate, that copy, and that make the host wait.
  int allocations = 0, copies = 0, waits = 0;
  /// Those of the last module that was loaded.
  std::vector<int> jitOptions;
};

Gpu &gpu();
size_t allocatedBytes();
/// Restores the settings, and forgets the launches.
void reset();
bool hasCurrentContext();

/// What the application would do through the driver.
CUstream_st *createStream();
/// A green context on GPU 0, and a stream of it.
CUctx_st *createContext(int smCount);
CUstream_st *createStream(CUctx_st *context);
/// Destroys it, and makes another that has the same handle.
void recreateContext(CUctx_st *context, int smCount);
void pushContext(CUctx_st *context);
void popContext();
void finishCopies();
void beginCapture(CUstream_st *stream);
void captureKernel(CUstream_st *stream, bool isDependent);
CUgraph_st *endCapture(CUstream_st *stream);
void destroyGraph(CUgraph_st *graph);

} // namespace tilegemm::mock

#endif // TILEGEMM_TEST_UNIT_MOCKDRIVER_H

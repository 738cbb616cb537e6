//===- Parallel.h - A loop on several threads -------------------*- C++ -*-===//

#ifndef TILEGEMM_SUPPORT_PARALLEL_H
#define TILEGEMM_SUPPORT_PARALLEL_H

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace tilegemm {

/// Calls `work` with each index below `count`. Unlike LLVM's, it leaves no
/// thread behind, so the process may fork afterwards.
template <typename Work>
void parallelFor(size_t count, Work work) {
  constexpr size_t kMaxThreads = 16;
  std::atomic<size_t> next = 0;
  auto takeTurns = [&] {
    for (size_t i = next++; i < count; i = next++)
      work(i);
  };
  // Where no thread can start, std::async leaves the work to `get`.
  std::vector<std::future<void>> workers(std::min<size_t>(
      {count, kMaxThreads, std::max(std::thread::hardware_concurrency(), 1u)}));
  for (std::future<void> &worker : workers)
    worker = std::async(takeTurns);
  for (std::future<void> &worker : workers)
    worker.get();
}

} // namespace tilegemm

#endif // TILEGEMM_SUPPORT_PARALLEL_H

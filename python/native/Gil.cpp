//===- Gil.cpp - Working while other threads run Python -------------------===//

#include "Gil.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <pthread.h>
#include <thread>

using namespace std::chrono_literals;

namespace tilegemm::python {

/// Only an emulation takes longer, and that uses no static object.
static constexpr auto kLongestWait = 20s;

/// It grows only in a call from Python, so not for long once that is finalized.
static std::atomic<int> workingThreads = 0;
static thread_local PyThreadState *released = nullptr;

void beginWork() { ++workingThreads; }
void endWork() { --workingThreads; }

void releaseGil() {
  beginWork();
  released = PyEval_SaveThread();
}

void takeGil() {
  endWork();
  PyEval_RestoreThread(released);
}

static void waitForWork() {
  auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (workingThreads > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

void waitForWorkAtExit() {
  static std::once_flag once;
  std::call_once(once, [] {
    Py_AtExit(waitForWork);
    // A forked child has none of the other threads.
    pthread_atfork(nullptr, nullptr, [] { workingThreads = 0; });
  });
}

} // namespace tilegemm::python

//===- CommandQueue.cpp - Running commands that may hang ------------------===//

#include "CommandQueue.h"

#include "tilegemm/Support/Try.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cmath>
#include <csignal>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tilegemm;
using namespace tilegemm::tools;
using llvm::outs;
using llvm::sys::RetryAfterSignal;

/// It follows the output of a command that the child outlives.
static constexpr char kPassed = '\0';

void CommandQueue::runAsChild() const {
  auto microseconds = std::llround(timeout * 1e6);
  itimerval timer = {{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  std::signal(SIGALRM, SIG_DFL);
  for (const Command &command : pending) {
    setitimer(ITIMER_REAL, &timer, nullptr);
    Status done = run(llvm::map_to_vector(
        command, [](const std::string &word) { return word.c_str(); }));
    if (done && &command != &pending.back())
      outs() << kPassed;
    outs().flush();
    if (!done) {
      llvm::errs() << "error: " << done.error().message << "\n";
      std::_Exit(1);
    }
  }
  std::_Exit(0);
}

Status CommandQueue::startChild() {
  outs().flush();
  std::array<int, 2> ends = {};
  child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    return makeError("cannot start a process: ", llvm::sys::StrError());
  if (child == 0) {
    // The child then ends at its next write, if the parent has gone.
    close(ends[0]);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    runAsChild();
  }
  close(ends[1]);
  fromChild = ends[0];
  return {};
}

Result<Outcome> CommandQueue::next() {
  if (child == 0)
    TILEGEMM_TRY(startChild());
  pending = pending.drop_front();
  Outcome outcome;
  char letter = 0;
  while (RetryAfterSignal(-1, read, fromChild, &letter, 1) == 1) {
    if (letter == kPassed)
      return outcome;
    outcome.output += letter;
  }
  close(fromChild);
  if (RetryAfterSignal(-1, waitpid, child, &outcome.status, 0) < 0)
    return makeError("cannot wait for a process: ", llvm::sys::StrError());
  child = 0;
  return outcome;
}

//===- CommandQueue.h - Running commands that may hang ----------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_GEMM_RUN_COMMANDQUEUE_H
#define TILEGEMM_TOOLS_GEMM_RUN_COMMANDQUEUE_H

#include "tilegemm/Support/Result.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>
#include <sys/types.h>
#include <vector>

namespace tilegemm::tools {

using Command = std::vector<std::string>;

/// Runs gemm-run with this command line.
using RunCommand = llvm::function_ref<Status(llvm::ArrayRef<const char *>)>;

/// How a command ended, as waitpid puts it, and all that it printed.
struct Outcome {
  int status = 0;
  std::string output;
};

/// Runs commands in order in a child process. Starting CUDA takes longer than
/// most of them, so the child is replaced only after one fails.
class CommandQueue {
public:
  /// SIGALRM ends a command after `timeout` seconds.
  CommandQueue(llvm::ArrayRef<Command> commands, double timeout, RunCommand run)
      : pending(commands), timeout(timeout), run(run) {}

  /// Waits for the next command. It must be called once for each.
  Result<Outcome> next();

private:
  Status startChild();
  [[noreturn]] void runAsChild() const;

  llvm::ArrayRef<Command> pending;
  double timeout;
  RunCommand run;
  /// Zero while there is none.
  pid_t child = 0;
  int fromChild = -1;
};

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_GEMM_RUN_COMMANDQUEUE_H

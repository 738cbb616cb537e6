//===- Process.h - How a tool starts, writes and ends -----------*- C++ -*-===//

#ifndef TILEGEMM_TOOLS_COMMON_PROCESS_H
#define TILEGEMM_TOOLS_COMMON_PROCESS_H

#include "tilegemm/Support/Result.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilegemm::tools {

/// Makes a closed pipe, a fatal error of LLVM's and a crash each end the
/// process with a message and the status 1, and never with a signal.
void exitOnFatalErrors(const char *argv0);

/// Parses the command line and runs `body`. Returns the exit status.
int runTool(int argc, char **argv, llvm::StringRef overview,
            llvm::function_ref<Status()> body);

/// Writes a whole file, or standard output if `path` is "-".
Status writeOutput(llvm::StringRef path, llvm::StringRef contents);

} // namespace tilegemm::tools

#endif // TILEGEMM_TOOLS_COMMON_PROCESS_H

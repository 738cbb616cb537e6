//===- Process.cpp - How a tool starts, writes and ends -------------------===//

#include "common/Process.h"

#include "common/Job.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <cstdlib>
#include <new>

using namespace tilegemm;

[[noreturn]] static void exitWith(const char *message) {
  llvm::errs() << "error: " << message << "\n";
  std::_Exit(1);
}

void tools::exitOnFatalErrors(const char *argv0) {
  std::signal(SIGPIPE, SIG_IGN);
  auto onFatalError = [](void *, const char *reason, bool) {
    exitWith(reason);
  };
  llvm::install_fatal_error_handler(onFatalError);
  llvm::install_bad_alloc_error_handler(onFatalError);
  std::set_new_handler([] { exitWith("out of memory"); });
  llvm::sys::PrintStackTraceOnErrorSignal(argv0);
  llvm::sys::AddSignalHandler(
      [](void *) {
        exitWith("tilegemm crashed; please report this with the command line "
                 "and the input");
      },
      nullptr);
}

static Status finishWriting(llvm::raw_fd_ostream &out, llvm::StringRef path) {
  out.flush();
  std::error_code code = out.error();
  out.clear_error();
  if (code)
    return makeError("cannot write '", path.str(), "': ", code.message());
  return {};
}

int tools::runTool(int argc, char **argv, llvm::StringRef overview,
                   llvm::function_ref<Status()> body) {
  exitOnFatalErrors(argv[0]);
  llvm::cl::HideUnrelatedOptions({&kernelCategory(), &toolCategory()});
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "tilegemm " TILEGEMM_VERSION "\n"; });
  if (!llvm::cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs()))
    return 1;

  Status done = body();
  Status written = finishWriting(llvm::outs(), "-");
  if (done && written)
    return 0;
  llvm::WithColor::error(llvm::errs(), llvm::sys::path::filename(argv[0]))
      << (done ? written : done).error().message << "\n";
  return 1;
}

Status tools::writeOutput(llvm::StringRef path, llvm::StringRef contents) {
  std::error_code code;
  llvm::raw_fd_ostream out(path, code);
  if (code)
    return makeError("cannot write '", path.str(), "': ", code.message());
  out << contents;
  return finishWriting(out, path);
}
